"""Predictions for points that the model which made them had not seen. This is written once, for every method."""

from collections.abc import Sequence

import numpy as np

from splinefit_gui.base.arrays import Array, rms
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.parallel import in_parallel
from splinefit_gui.fitting.core.running import fit_fold, predict_on
from splinefit_gui.fitting.core.steps import Outcome, Part, Unseen
from splinefit_gui.fitting.methods.table import METHODS
from splinefit_gui.fitting.preparing.preparation import Prepared
from splinefit_gui.fitting.result import HeldOut, Validation
from splinefit_gui.fitting.splitting.folds import RANDOM_POINTS, Split
from splinefit_gui.models.model import Model


def random_points(prepared: Prepared, count: int) -> tuple[Array, Array]:
    """Points of a formula's domain, and its noise-free values there."""
    box, truth = prepared.box, prepared.data.truth
    assert truth
    x = np.random.default_rng(1).uniform(box.low, box.high, (count, len(box.low)))
    y = truth(x)
    defined = np.isfinite(y[:, 0])
    return x[defined], y[defined]


def against_formula(prepared: Prepared, model: Model) -> Validation:
    x, y = random_points(prepared, 2000 if len(model.inputs) == 1 else 20_000)
    predicted = model.predict_columns(x)
    return Validation(
        HeldOut(RANDOM_POINTS, x, y, predicted, len(x)) if len(x) and np.isfinite(predicted).all() else None
    )


def held_out(prepared: Prepared, unseen: Unseen | None) -> HeldOut | None:
    """`unseen` in the user's units, and as rows of the dataset."""
    if unseen is None or not len(unseen.predicted):
        return None
    data, split = prepared.data, unseen.split
    rows = prepared.data_rows(split.held)
    predicted = prepared.job.scaling.to_user(unseen.predicted)
    kept = 1 - len(rows) / len(split.folds) / len(data)
    return HeldOut(split.kind, data.inputs_at(rows), data.y[rows], predicted, split.units, rows, kept)


def _predict_folds(prepared: Prepared, parts: Sequence[Part], split: Split | None) -> Unseen | None:
    if split is None:
        return None
    job, samples = prepared.job, prepared.splitter.samples

    def predict(task: tuple[int, Part]) -> Array:
        fold, part = split.folds[task[0]], task[1]
        outcome = fit_fold(METHODS[part.method], job, part.settings, fold.training(samples))
        return part.share * predict_on(job.scaling, outcome, samples.take(fold.held).u)

    try:
        shares = in_parallel(predict, [(k, part) for k in range(len(split.folds)) for part in parts])
    except InputError:
        return None  # the method needs every row, as a spline does on a small grid of four inputs
    folds = [np.sum(shares[start : start + len(parts)], axis=0) for start in range(0, len(shares), len(parts))]
    predicted = np.concatenate(folds)
    return Unseen(split, predicted) if np.isfinite(predicted).all() else None


def _is_clearly_harder(test: HeldOut, other: HeldOut) -> bool:
    chance = max(0.25, 3 / np.sqrt(len(test.y)))  # the most by which two tests that are alike would differ
    return bool(rms(test.y - test.predicted) > (1 + chance) * rms(other.y - other.predicted))


def cross_validate(prepared: Prepared, method: str, outcome: Outcome) -> Validation:
    """Fit the folds as the outcome says, unless it has brought their predictions with it."""
    parts, splitter = outcome.parts or [Part(method, outcome.fold_settings)], prepared.splitter
    unseen = outcome.unseen or _predict_folds(prepared, parts, splitter.outer)
    between = held_out(prepared, unseen)
    at_levels = held_out(prepared, unseen and _predict_folds(prepared, parts, splitter.at_levels))
    # An unmeasured level cannot be easier than a measured one. If it seems so, the hard rows are in the end levels.
    if between and at_levels and _is_clearly_harder(at_levels, between):
        has_sweeps = splitter.inner is not splitter.outer
        return Validation(
            held_out(prepared, _predict_folds(prepared, parts, splitter.inner)) if has_sweeps else at_levels
        )
    return Validation(between, at_levels)
