"""The maps between the user's units and the numbers near ±1 that cores work with."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.models.cores.core import finite_array

LARGEST_EXPONENT = 700.0


@dataclass(frozen=True)
class Scale:
    """scaled = (g(value) − centre) / spread, where g is the identity or, given a `log_floor`, the logarithm.

    Below its floor the logarithm continues along its tangent, so that zero still has a prediction.
    """

    centre: float = 0.0
    spread: float = 1.0
    log_floor: float | None = None
    codes: tuple[float, ...] = ()  # for a category. A code is scaled to its place among these, and any other to −1.
    is_clipped: bool = False  # to ±1, for an input that had a wild value

    def to_scaled(self, values: Array, out: Array | None = None) -> Array:
        if self.codes:
            places = np.searchsorted(self.codes[:-1], values)
            values = np.where(np.array(self.codes)[places] == values, places, np.where(np.isnan(values), np.nan, -1.0))
        if floor := self.log_floor:
            values = np.log(np.maximum(values, floor)) + np.minimum(values / floor - 1, 0)
        out = np.subtract(values, self.centre, out=out)
        out *= 1 / self.spread
        return np.clip(out, -1, 1, out=out) if self.is_clipped else out

    @property
    def is_linear(self) -> bool:
        return not (self.codes or self.log_floor or self.is_clipped)

    def to_user(self, scaled: Array, out: Array | None = None) -> Array:
        out = np.multiply(scaled, self.spread, out=out)
        out += self.centre
        return np.exp(np.minimum(out, LARGEST_EXPONENT), out=out) if self.log_floor else out

    def from_scaled(self, scaled: Array) -> Array:
        """The exact inverse of `to_scaled`, for inputs. `to_user`, for outputs, stays positive below the floor."""
        if self.codes:
            return np.array(self.codes)[np.clip(np.rint(scaled), 0, len(self.codes) - 1).astype(int)]
        if not self.log_floor:
            return self.to_user(scaled)
        below = np.minimum(scaled * self.spread + self.centre - math.log(self.log_floor), 0)
        return np.where(below < 0, self.log_floor * (1 + below), self.to_user(scaled))

    def stretch(self, values: Array) -> Array:
        """d(value)/d(scaled) at `values`."""
        return self.spread * (np.maximum(values, self.log_floor) if self.log_floor else np.ones_like(values))


def load_scales(saved: list[dict[str, Any]]) -> tuple[Scale, ...]:
    scales = []
    for entry in saved:
        centre, spread, floor = finite_array([entry["centre"], entry["spread"], entry["log_floor"] or 0], 3).tolist()
        if spread <= 0 or floor < 0:
            raise ValueError("a scale is not positive")
        codes = finite_array(entry["codes"], -1)
        if (np.diff(codes) <= 0).any():
            raise ValueError("the codes do not rise")
        scales.append(Scale(centre, spread, floor or None, tuple(codes.tolist()), bool(entry["is_clipped"])))
    return tuple(scales)


def scale_columns(scales: Sequence[Scale], columns: Sequence[Array], rows: int) -> Array:
    """(rows, columns), stored by column: every later pass reads one column at a time."""
    scaled = np.empty((len(scales), rows))
    for scale, column, out in zip(scales, columns, scaled, strict=True):
        scale.to_scaled(column, out)
    return scaled.T


@dataclass(frozen=True)
class Scaling:
    inputs: tuple[Scale, ...]
    outputs: tuple[Scale, ...]
    used: tuple[int, ...]  # the inputs that the core sees; the others were constant or copies
    lower_limit: float = -math.inf
    upper_limit: float = math.inf

    @property
    def is_identity(self) -> bool:
        """Whether cores see the user's own numbers, or their logarithms where the user asked for those."""
        return all((scale.centre, scale.spread) == (0, 1) for scale in (*self.inputs, *self.outputs))

    @property
    def categories(self) -> tuple[int, ...]:
        """Their positions among the inputs that the core sees."""
        return tuple(position for position, k in enumerate(self.used) if self.inputs[k].codes)

    def scale_inputs(self, x: Array) -> Array:
        return scale_columns([self.inputs[k] for k in self.used], [x[:, k] for k in self.used], len(x))

    def inputs_to_user(self, u: Array) -> Array:
        return np.column_stack([self.inputs[k].from_scaled(column) for k, column in zip(self.used, u.T, strict=True)])

    def scale_outputs(self, y: Array) -> Array:
        return scale_columns(self.outputs, list(y.T), len(y))

    def to_user(self, scaled: Array, out: Array | None = None) -> Array:
        """Scaled outputs in the user's units, within the limits."""
        out = np.empty(scaled.shape) if out is None else out
        for k, scale in enumerate(self.outputs):
            scale.to_user(scaled[:, k], out[:, k])
        if math.isfinite(self.lower_limit) or math.isfinite(self.upper_limit):
            np.clip(out, self.lower_limit, self.upper_limit, out=out)
        return out
