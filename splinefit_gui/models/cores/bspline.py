"""The spline network: tensor-product B-spline neurons and their weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from splinefit_gui.base.arrays import Array, blocks
from splinefit_gui.models.cores.basis import BLOCK_ROWS, Axis, TensorRows
from splinefit_gui.models.cores.core import Core, finite_array, load_core, save_core


@dataclass(frozen=True, eq=False)
class BSpline(Core):
    """One output: f(u) = Σ c[i, j, …] Bᵢ(u₁) Bⱼ(u₂) …"""

    kind = "bspline"
    axes: tuple[Axis, ...]
    coefficients: Array
    standard_error: Core | None = None  # tabulated, which is far smaller than the covariance
    noise: float = 0.0

    @property
    def size(self) -> int:
        return self.coefficients.size

    @property
    def label(self) -> str:
        return "spline " + "×".join(str(axis.count) for axis in self.axes)

    def _evaluate(self, u: Array, slope_along: int | None = None) -> Array:
        values = np.empty(len(u))
        for block in blocks(len(u), BLOCK_ROWS):
            factors = [axis.basis(u[block, k], k == slope_along) for k, axis in enumerate(self.axes)]
            values[block] = TensorRows(factors, self.coefficients.shape).gather(self.coefficients)
        return values

    def predict(self, u: Array) -> Array:
        return self._evaluate(u)[:, None]

    def predict_grid(self, axes: Sequence[Array]) -> Array:
        """One axis at a time, which takes degree + 1 products a node for each axis instead of their product."""
        from splinefit_gui.models.cores.grid_kernels import multiply_band

        table = self.coefficients
        for k, (axis, nodes) in enumerate(zip(self.axes, axes, strict=True)):
            first, values, _ = axis.basis(nodes)
            table = multiply_band(first, values, table, k)
        return table.reshape(-1, 1)

    def gradient(self, u: Array) -> Array:
        return np.column_stack([self._evaluate(u, k) for k in range(len(self.axes))])[:, None, :]

    def uncertainty(self, u: Array) -> tuple[Array, Array] | None:
        if self.standard_error is None:
            return None
        # Outside the range the band never narrows, and grows at least in proportion to the distance.
        inside = np.clip(u, [axis.breaks[0] for axis in self.axes], [axis.breaks[-1] for axis in self.axes])
        least = self.standard_error.predict(inside) * (1 + np.abs(u - inside).sum(axis=1, keepdims=True))
        return np.maximum(self.standard_error.predict(u), least), np.array([self.noise])

    def to_json(self) -> dict[str, Any]:
        return {
            "axes": [{"degree": axis.degree, "breaks": axis.breaks.tolist()} for axis in self.axes],
            "coefficients": self.coefficients.ravel().tolist(),
            "standard_error": self.standard_error and save_core(self.standard_error),
            "noise": self.noise,
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        axes = tuple(Axis(finite_array(axis["breaks"], -1), int(axis["degree"])) for axis in saved["axes"])
        for axis in axes:
            if not (1 <= axis.degree <= 5 and len(axis.breaks) > 1 and (np.diff(axis.breaks) > 0).all()):
                raise ValueError("the knots do not rise")
        coefficients = finite_array(saved["coefficients"], *(axis.count for axis in axes))
        standard_error = saved["standard_error"] and load_core(saved["standard_error"])
        return cls(axes, coefficients, standard_error, float(saved["noise"]))
