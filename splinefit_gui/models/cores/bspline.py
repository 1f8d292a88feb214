"""The spline network: tensor-product B-spline neurons and their weights."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from splinefit_gui.base.arrays import Array, blocks
from splinefit_gui.models.cores.basis import BLOCK_ROWS, Axis, TensorRows
from splinefit_gui.models.cores.core import Core, finite_array
from splinefit_gui.models.operations import Lowered, Spline, ending_in


@dataclass(frozen=True, eq=False)
class BSpline(Core):
    """One output: f(u) = Σ c[i, j, …] Bᵢ(u₁) Bⱼ(u₂) …"""

    kind = "bspline"
    axes: tuple[Axis, ...]
    coefficients: Array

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

    @cached_property
    def _polynomials(self) -> tuple[list[float], list[list[float]]]:
        return self.axes[0].polynomials(self.coefficients)

    def predict_point(self, u: list[float]) -> list[float]:
        if len(u) > 1:
            return super().predict_point(u)
        edges, cells = self._polynomials
        origin, gain, value, *powers = cells[bisect_left(edges, u[0])]
        place = (u[0] - origin) * gain
        for power in powers:
            value = value * place + power
        return [value]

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

    def knots(self, position: int) -> Array:
        return self.axes[position].breaks

    def lower(self, number: int) -> Lowered:
        knots, degrees = tuple(axis.knots for axis in self.axes), tuple(axis.degree for axis in self.axes)
        return ending_in([Spline(f"spline{number}", knots, degrees, self.coefficients)], 1)

    def to_json(self) -> dict[str, Any]:
        return {
            "axes": [{"degree": axis.degree, "breaks": axis.breaks.tolist()} for axis in self.axes],
            "coefficients": self.coefficients.ravel().tolist(),
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        axes = tuple(Axis(finite_array(axis["breaks"], -1), int(axis["degree"])) for axis in saved["axes"])
        for axis in axes:
            if not (1 <= axis.degree <= 5 and len(axis.breaks) > 1 and (np.diff(axis.breaks) > 0).all()):
                raise ValueError("the knots do not rise")
        coefficients = finite_array(saved["coefficients"], *(axis.count for axis in axes))
        return cls(axes, coefficients)
