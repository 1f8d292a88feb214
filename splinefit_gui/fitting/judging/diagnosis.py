"""Findings about a fit. They follow from the model and the data, and never from the method's name."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from splinefit_gui.base.arrays import Array, rms, squared_distances, thinned
from splinefit_gui.base.language import phrase
from splinefit_gui.fitting.judging.case import CLOSE, SOUND, WEAK, Case
from splinefit_gui.fitting.judging.climbing import climb
from splinefit_gui.fitting.judging.residuals import NEGLIGIBLE, Residuals
from splinefit_gui.fitting.judging.structure import diagnose_structure
from splinefit_gui.fitting.splitting.folds import REPEATED_ROWS
from splinefit_gui.reporting.findings import Finding, Remedy, Severity, declare

_MEMORISED = 2.5  # times the training error
_MEMORISED_NOISE = 1.6  # the same for a formula, whose noise is known
_SERIOUS = 0.3  # of the spread
_FEWEST_TESTS = 4
_LUCKY = 1.5  # times the validation error, which a fair test never leaves so far below the training error
_PROBES = 1500
_NEAR_ZERO = 0.05  # of the largest prediction
_SWING = 0.5  # of the data's range

_PRAISE, _DOUBT = Severity.PRAISE, Severity.DOUBT
_CLOSE_FIT = declare(
    "close", _PRAISE, phrase("A close fit: on unseen points, the error is {share:.2g}% of the data's spread.")
)
_SOUND_FIT = declare(
    "sound", _PRAISE, phrase("A sound fit: it explains {share:.3g}% of the variation in unseen points.")
)
_RELATIVE_FIT = declare(
    "relative",
    _PRAISE,
    phrase("A sound fit on the log scale: on unseen points, the typical error is {share:g}% of the value."),
)
_WEAK_FIT = declare(
    "weak", _DOUBT, phrase("A weak fit: it explains only {share:.0f}% of the variation in unseen points.")
)
_NO_BETTER = declare("no_better", _DOUBT, phrase("The fit is no better than the mean."))
_CONSTANT = declare(
    "constant", _DOUBT, phrase("The output is constant, and so is the model. Check the choice of columns.")
)
UNTESTED = declare("untested", _DOUBT, phrase("The fit follows its rows, but has not been tested on unseen points."))
_FEW_TESTS = declare(
    "few",
    _DOUBT,
    phrase("Too few points or levels could be held out ({count}) to be sure of the error."),
)
_MISSED_WORST = declare(
    "missed worst",
    _DOUBT,
    phrase("The held-out rows miss the fit's worst errors, so the true error is larger. The largest is at {place}."),
    "few",
)
_NOTHING_BETWEEN = declare(
    "nothing between", _DOUBT, phrase("Too few distinct points were measured to test the fit between them."), "few"
)
_MEMORISED_FIT = declare(
    "memorised",
    _DOUBT,
    phrase(
        "The fit is much worse on points that it has not seen: it has memorised noise, or the rows are too few for its detail."
    ),
)
_SPARSE = declare(
    "sparse",
    _DOUBT,
    phrase(
        "The fit errs by {between:.3g} at a level that was not measured, but only {at:.3g} at one that was. More levels would help."
    ),
)
_BETWEEN_LEVELS = declare(
    "between levels",
    Severity.NOTE,
    phrase("The error is for a level that was not measured. At one that was, expect {at:.3g}."),
)
_WORST_OUTPUT = declare("worst output", Severity.NOTE, phrase("The verdict is for {name}, the output that fits worst."))
_NEGATIVE = declare(
    "negative", _DOUBT, phrase("No measured {name} is below zero, but the fit falls to {value:.3g} at {place}.")
)
_UNDEFINED = declare(
    "undefined", _DOUBT, phrase("The model has no value at {place}, which lies between the rows."), "swings"
)
_SWINGS = declare("swings", _DOUBT, phrase("The fit swings to {value:.3g} at {place}, far beyond any measured {name}."))


def _neighbours_error(rows: Residuals, output: int) -> float:
    """What averaging each row's nearest others would give. A fit that does worse has learnt something false."""
    asked = thinned(len(rows), 500)
    searched = thinned(len(rows), 4000)
    distances = squared_distances(rows.unit_points[asked], rows.unit_points[searched])
    distances[distances < 1e-12] = np.inf
    nearest = np.argsort(distances, axis=1)[:, :8]
    y = rows.y[:, output]
    return min(rms(y[searched][nearest[:, :count]].mean(axis=1) - y[asked]) for count in (2, 4, 8))


def _memorising(case: Case) -> Iterator[Finding]:
    tested, k = case.at_levels or case.unseen, case.worst
    if tested is None or case.units < _FEWEST_TESTS:
        return
    noise = case.data.noise / case.model.scaling.outputs[k].spread
    error, spread = np.hypot(tested.rms[k], noise), case.rows.spread[k]
    is_much_worse = error > CLOSE * spread and error > (_MEMORISED_NOISE if noise else _MEMORISED) * case.rows.rms[k]
    # Among many inputs, neighbours predict too poorly to be the only yardstick.
    is_serious = case.rows.u.shape[1] > 2 and error > _SERIOUS * spread
    if is_much_worse and (is_serious or error > _neighbours_error(case.rows, k)):
        yield _MEMORISED_FIT(case.other_method)


def _is_worse_between_levels(case: Case) -> bool:
    output = case.report.outputs[case.worst]
    return bool(output.validation and output.at_levels is not None and output.validation.rmse > 2 * output.at_levels)


def _levels(case: Case) -> Iterator[Finding]:
    output = case.report.outputs[case.worst]
    if output.validation and _is_worse_between_levels(case):
        if case.shares[case.worst] > CLOSE:
            yield _SPARSE(between=output.validation.rmse, at=output.at_levels)
        else:
            yield _BETWEEN_LEVELS(at=output.at_levels)


def _swings(case: Case, x: Array, k: int) -> bool:
    """Bounds that hold it back do not make it right, so it is asked without them."""
    model = replace(case.model, bounds=None)
    free, y = model.scaling.scale_outputs(model.predict_columns(x))[:, k], case.rows.y[:, k]
    return bool(max(free.max() - y.max(), y.min() - free.min()) > _SWING * np.ptp(y))


def _impossible_values(case: Case) -> Iterator[Finding]:
    """Values in range that nothing in the data suggests. No held-out row can reveal these: they lie between rows."""
    model, rows = case.model, case.rows
    x = model.support.sample(_PROBES, np.random.default_rng(0))
    if case.data.truth or not len(x) or len(rows) <= len(model.inputs) + 1:
        return
    values = model.predict_columns(x)
    if not (is_defined := np.isfinite(values).all(axis=1)).all():
        yield _UNDEFINED(place=case.place(x[is_defined.argmin()].tolist()))
        return
    scaled = model.scaling.scale_outputs(values)
    for k, output in enumerate(case.report.outputs):
        scale, low, high = model.scaling.outputs[k], rows.y[:, k].min(), rows.y[:, k].max()
        beyond = np.maximum(scaled[:, k] - high, low - scaled[:, k])
        if high > low and _swings(case, x, k):
            where = case.place(x[beyond.argmax()].tolist())
            yield _SWINGS(case.other_method, name=output.name, value=float(values[beyond.argmax(), k]), place=where)
            return
        error = max(output.training.rmse, NEGLIGIBLE * rows.spread[k] * scale.spread)
        at, least = x[values[:, k].argmin()], float(values[:, k].min())
        if scale.log_floor or least > _NEAR_ZERO * values[:, k].max() or case.data.y[:, k].min() < 0:
            continue
        if len(model.inputs) > 1:  # the lowest point tends to hide in a corner
            points, merits = climb(model, k, -1, x[np.argsort(values[:, k])[:8]], rounds=6)
            at, least = points[merits.argmax()], -float(merits.max())
        if least < -error:
            remedy = Remedy(phrase("Set a lower limit of 0"), {"lower_limit": 0})  # a limit holds for every output
            where = case.place(at.tolist())
            yield _NEGATIVE(remedy if case.data.y.min() >= 0 else None, name=output.name, value=least, place=where)
            return


def _quality(case: Case) -> Iterator[Finding]:
    k, share = case.worst, float(case.shares[case.worst])
    scale, fits_its_levels = case.model.scaling.outputs[k], _is_worse_between_levels(case)
    if share > SOUND and fits_its_levels:
        return  # the finding about the levels says it better
    if share > WEAK:
        yield _NO_BETTER(case.other_method)
    elif case.unseen is None:
        yield UNTESTED()
    elif share > SOUND:
        yield _WEAK_FIT(case.other_method, share=100 * (1 - share**2))
    elif scale.log_floor:
        yield _RELATIVE_FIT(share=float(f"{100 * np.expm1(min(case.unseen.rms[k] * scale.spread, 50)):.2g}"))
    elif share > CLOSE:
        yield _SOUND_FIT(share=100 * (1 - share**2))
    else:
        yield _CLOSE_FIT(share=100 * share)


def _test_itself(case: Case) -> Iterator[Finding]:
    """Reasons to doubt the validation error."""
    own = case.report.outputs[case.worst]
    if case.report.validation_kind == REPEATED_ROWS:
        yield _NOTHING_BETWEEN()
    elif own.validation and case.units < _FEWEST_TESTS:
        yield _FEW_TESTS(count=case.units)
    if (
        own.validation
        and not case.data.truth
        and case.errs_visibly
        and own.training.rmse > _LUCKY * own.validation.rmse
    ):
        yield _MISSED_WORST(place=case.place(own.training.where))


def diagnose(case: Case) -> list[Finding]:
    """Among doubts, the one that most needs saying comes first."""
    if not case.rows.spread.any():
        return [_CONSTANT()]
    findings = [*_memorising(case), *_levels(case), *diagnose_structure(case), *_quality(case), *_test_itself(case)]
    if len(case.report.outputs) > 1:
        findings.append(_WORST_OUTPUT(name=case.report.outputs[case.worst].name))
    return [*findings, *_impossible_values(case)]
