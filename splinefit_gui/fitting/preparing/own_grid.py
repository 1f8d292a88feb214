"""The rows that a fit really used, for a method that chooses a grid of its own."""

from dataclasses import replace

import numpy as np

from splinefit_gui.base.arrays import grid_points
from splinefit_gui.data.dataset import Dataset
from splinefit_gui.fitting.core.method import Method
from splinefit_gui.models.model import Model


def rows_used(data: Dataset, method: Method, model: Model) -> Dataset:
    """An exact formula is sampled at the grid's nodes. Of other data, those rows are kept that lie on them."""
    lines, scaling = method.watching.own_grid(model.core), model.scaling
    if lines is None:
        return data
    if data.truth and data.is_exact and len(scaling.used) == len(data.inputs):
        x = np.clip(scaling.inputs_to_user(grid_points(lines)), model.support.low, model.support.high)
        return replace(data, y=data.truth(x), points=x, axes=None, ids=None, dropped=0)
    on_lines = [np.isin(column, line) for column, line in zip(scaling.scale_inputs(data.x).T, lines, strict=True)]
    return data.take(np.flatnonzero(np.all(on_lines, axis=0)))
