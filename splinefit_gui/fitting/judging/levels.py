"""What the rows say of their categories: of one that is an input, and of one that is not but should be."""

from collections.abc import Iterator

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.language import phrase
from splinefit_gui.data.dataset import Dataset
from splinefit_gui.fitting.comparing import FTest, compare_levels
from splinefit_gui.fitting.judging.residuals import Residuals
from splinefit_gui.models.model import Model
from splinefit_gui.reporting.findings import Finding, Remedy, Severity, declare

_BEYOND_CHANCE = 0.002
_WORTH_SAYING = 0.1  # of the mean square error
_MOST_SPARES = 8
_MOST_COMPARED_INPUTS = 3  # with more, what one polynomial misses would pass for a difference

_POOLED = declare(
    "pooled",
    Severity.DOUBT,
    phrase("The rows differ with {name}, which the fit ignores: it explains {share:.0f}% of what is left."),
)


def _numbers(model: Model, x: Array) -> Array:
    return np.delete(model.support.scaled(x), model.support.categories, axis=1)


def compare_curves(model: Model, x: Array, rows: Residuals) -> tuple[str, FTest] | None:
    """For a model with one category: its name, and whether the curves of its levels differ."""
    if len(rows.categories) != 1 or rows.u.shape[1] > 1 + _MOST_COMPARED_INPUTS or rows.y.shape[1] > 1:
        return None
    test = compare_levels(_numbers(model, x), rows.y, rows.weights, rows.u[:, rows.categories[0]])
    return test and (model.inputs[model.scaling.used[rows.categories[0]]], test)


def ignored_categories(data: Dataset, model: Model, sample: Array, rows: Residuals) -> Iterator[Finding]:
    """`rows` are the dataset's rows `sample`."""
    for name, codes in list(data.spare_categories.items())[:_MOST_SPARES]:
        u, levels = _numbers(model, data.inputs_at(sample)), codes[data.row_ids(sample)]
        if u.shape[1] > _MOST_COMPARED_INPUTS:
            u = u[:, :0]  # only the levels' means are compared
        test = compare_levels(u, rows.y - rows.predicted, rows.weights, levels)
        if test and test.p < _BEYOND_CHANCE:
            share = test.explained
            if share > _WORTH_SAYING and (rows.rms > 1e-9 * rows.spread).any():
                yield _POOLED(Remedy(phrase("Use it as an input"), input=name), name=name, share=100 * share)
