"""How well a method that assumes no shape does on the same rows."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array, column_ranges
from splinefit_gui.base.errors import InputError
from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.core.method import Method
from splinefit_gui.fitting.core.running import run_method
from splinefit_gui.fitting.core.steps import finish
from splinefit_gui.fitting.preparing.logarithms import log_floor, spans_decades
from splinefit_gui.fitting.preparing.scales import unit_scale
from splinefit_gui.fitting.samples import Samples
from splinefit_gui.models.scaling import Scale, Scaling

MOST_ROWS = 2000
_FEWEST_ROWS = 8


class Yardstick(NamedTuple):
    method: str
    label: str
    size: int
    residuals: Array  # (rows, outputs), weighted
    freedom: float

    @property
    def error(self) -> float:
        """On unseen rows, by generalised cross-validation."""
        return float(np.sqrt(np.mean(self.residuals**2)) / max(1 - self.freedom / len(self.residuals), 0.05))


def measure(method: Method, job: Job, rows: Samples) -> Yardstick | None:
    """None where the method cannot fit these rows."""
    low, high = column_ranges(rows.u)
    used = tuple(np.flatnonzero(high > low).tolist())
    if len(rows) < _FEWEST_ROWS or not used:
        return None
    floors = [log_floor(column) if column.min() >= 0 and spans_decades(column) else None for column in rows.u.T]
    outputs = tuple(Scale(float(y.mean()), float(y.std()) or 1.0) for y in rows.y.T)
    inputs = list(map(unit_scale, low, high, floors))
    for k in rows.categories:
        inputs[k] = Scale(codes=tuple(np.arange(high[k] + 1).tolist()))
    scaling = Scaling(tuple(inputs), outputs, used)
    scaled = Samples(
        scaling.scale_outputs(rows.y), scaling.scale_inputs(rows.u), rows.weights, None, scaling.categories
    )
    try:
        outcome = finish(run_method(method, replace(job.on_part(scaled, method.defaults), scaling=scaling, truth=None)))
    except InputError:
        return None
    residuals = rows.weighted(rows.y - scaling.to_user(outcome.core.predict(scaled.u)))
    return Yardstick(
        method.name,
        outcome.core.label,
        outcome.core.size,
        residuals,
        float(np.mean(outcome.freedom or outcome.core.size)),
    )
