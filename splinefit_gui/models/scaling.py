"""The maps between the user's units and the numbers near ±1 that cores work with."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from splinefit_gui.base.arrays import Array

LARGEST_EXPONENT = 700.0


@dataclass(frozen=True)
class Scale:
    """scaled = (g(value) − centre) / spread, where g is the identity or, given a `log_floor`, the logarithm.

    Below its floor the logarithm continues along its tangent, so that zero still has a prediction.
    """

    centre: float = 0.0
    spread: float = 1.0
    log_floor: float | None = None

    def to_scaled(self, values: Array, out: Array | None = None) -> Array:
        if floor := self.log_floor:
            values = np.log(np.maximum(values, floor)) + np.minimum(values / floor - 1, 0)
        out = np.subtract(values, self.centre, out=out)
        out *= 1 / self.spread
        return out

    def to_user(self, scaled: Array, out: Array | None = None) -> Array:
        out = np.multiply(scaled, self.spread, out=out)
        out += self.centre
        return np.exp(np.minimum(out, LARGEST_EXPONENT), out=out) if self.log_floor else out

    def stretch(self, values: Array) -> Array:
        """d(value)/d(scaled) at `values`."""
        return self.spread * (np.maximum(values, self.log_floor) if self.log_floor else np.ones_like(values))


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

    def scale_inputs(self, x: Array) -> Array:
        return scale_columns([self.inputs[k] for k in self.used], [x[:, k] for k in self.used], len(x))

    def inputs_to_user(self, u: Array) -> Array:
        return np.column_stack([self.inputs[k].to_user(column) for k, column in zip(self.used, u.T, strict=True)])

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
