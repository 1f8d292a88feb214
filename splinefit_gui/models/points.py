"""Predictions one point at a time, in plain floats: in a caller's loop, arrays cost more than the arithmetic."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.models.cores.core import Core
from splinefit_gui.models.scaling import Scaling


def one_point(x: Any, inputs: int) -> list[float] | None:
    """`x`, if it is plainly one point of finite numbers."""
    if type(x) is np.ndarray and x.size == inputs and x.shape[-1:] in ((), (inputs,)) and x.ndim < 3:
        x = x.ravel().tolist()
    point = x if type(x) in (list, tuple) else [x]
    if len(point) != inputs:
        return None
    for value in point:
        if not (isinstance(value, float) and math.isfinite(value)):
            return None
    return point


@dataclass(frozen=True)
class PointFunction:
    core: Core
    inputs: list[tuple[int, float, float]]  # position, centre and 1/spread
    outputs: list[tuple[float, float, float, float]]  # spread, centre, least and most

    def predict(self, point: list[float]) -> list[float]:
        values = self.core.predict_point([(point[k] - centre) * gain for k, centre, gain in self.inputs])
        for k, (spread, centre, low, high) in enumerate(self.outputs):
            value = values[k] * spread + centre
            values[k] = low if value < low else high if value > high else value
        return values


def point_function(core: Core, scaling: Scaling, bounds: Array | None) -> PointFunction | None:
    """None where a scale is more than a shift and a stretch."""
    if not all(scale.is_linear for scale in (*scaling.inputs, *scaling.outputs)):
        return None
    inputs = [(k, scaling.inputs[k].centre, 1 / scaling.inputs[k].spread) for k in scaling.used]
    ends = scaling.to_user(np.outer([-np.inf, np.inf], np.ones(len(scaling.outputs))) if bounds is None else bounds)
    outputs = [
        (own.spread, own.centre, low, high) for own, (low, high) in zip(scaling.outputs, ends.T.tolist(), strict=True)
    ]
    return PointFunction(core, inputs, outputs)
