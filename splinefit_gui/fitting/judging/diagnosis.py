"""Findings about a fit. They follow from the model and the data, and never from the method's name."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from splinefit_gui.base.arrays import Array, rms, thinned
from splinefit_gui.base.language import phrase
from splinefit_gui.data.dataset import Dataset
from splinefit_gui.fitting.judging.residuals import NEGLIGIBLE, Residuals, neighbour_correlation
from splinefit_gui.fitting.preparing.drift import (
    FEWEST_ROWS,
    evenly_spaced,
    measure_drift,
    series_without_trend,
    wanders_throughout,
)
from splinefit_gui.fitting.splitting.folds import GROUPS, REPEATED_ROWS, SET_POINTS, STRETCHES, SWEEPS
from splinefit_gui.models.model import Model
from splinefit_gui.models.questions.extremes import climb
from splinefit_gui.models.support import squared_distances
from splinefit_gui.reporting.findings import Finding, Remedy, Severity, declare
from splinefit_gui.reporting.numbers import place
from splinefit_gui.reporting.report import Report, StopReason

# The error on unseen points, as a share of the data's spread, at which each word ends
_CLOSE, _SOUND, _WEAK = 0.1, 0.7, 0.97
_MEMORISED = 2.5  # times the training error
_MEMORISED_NOISE = 1.6  # the same for a formula, whose noise is known
_SERIOUS = 0.3  # of the spread
_FEWEST_TESTS = 4
_LUCKY = 1.5  # times the validation error, which a fair test never leaves so far below the training error
_DRIFT_EVIDENCE = -2.0  # a doubt stands unless smooth detail explains the wiggles clearly better
_STREAKY = 0.5  # the correlation of one row's residual with the next row's
_MANY_WIGGLES = 12  # effective weights
_ROWS_IN_WIGGLE = 20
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
_WEAK_FIT = declare(
    "weak", _DOUBT, phrase("A weak fit: it explains only {share:.0f}% of the variation in unseen points.")
)
_NO_BETTER = declare("no_better", _DOUBT, phrase("The fit is no better than the mean."))
_CONSTANT = declare(
    "constant", _DOUBT, phrase("The output is constant, and so is the model. Check the choice of columns.")
)
_UNTESTED = declare("untested", _DOUBT, phrase("The fit follows its rows, but has not been tested on unseen points."))
_FEW_TESTS = declare(
    "few",
    _DOUBT,
    phrase("Too little could be held out to be sure of the error: it rests on {count} of the points or levels."),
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
_PATTERN = declare("pattern", _DOUBT, phrase("A pattern is left in the residuals along {name}."))
_DRIFT = declare(
    "drift",
    _DOUBT,
    phrase(
        "The data wanders from row to row like drifting noise. If that is what it is, the error and the bands are too small."
    ),
)
_NEGATIVE = declare(
    "negative", _DOUBT, phrase("No measured {name} is below zero, but the fit falls to {value:.3g} at {place}.")
)
_SWINGS = declare("swings", _DOUBT, phrase("The fit swings to {value:.3g} at {place}, far beyond any measured {name}."))


@dataclass(frozen=True)
class Case:
    """What there is to go on. Discounted outliers are already left out."""

    data: Dataset
    model: Model
    report: Report
    rows: Residuals  # perhaps a sample
    series: Residuals  # a run of consecutive rows: along a curve, or else in the order of measurement
    freedom: float
    unseen: Residuals | None
    units: int
    at_levels: Residuals | None
    other_method: Remedy | None
    drift_remedy: Remedy | None

    @cached_property
    def shares(self) -> Array:
        """Each output's error as a share of the spread of the same points. Praise needs the fitted rows' too."""
        spread, varies = self.rows.spread, self.rows.spread > 0
        shares = np.divide(self.rows.rms, spread, out=np.zeros(len(spread)), where=varies)
        if self.unseen is None:
            return shares
        # About the mean of all rows, since that is the guess to beat; a few held rows may all lie near it by chance.
        unseen_spread = self.unseen.spread_about(self.rows.mean)
        if self.units < _MANY_WIGGLES:
            unseen_spread = np.maximum(unseen_spread, spread)
        tested = np.divide(self.unseen.rms, unseen_spread, out=1.0 * varies, where=varies & (unseen_spread > 0))
        return tested if self.data.truth else np.where(shares > _SOUND, np.maximum(tested, shares), tested)

    @property
    def worst(self) -> int:
        return int(np.argmax(np.where(self.rows.spread > 0, self.shares, -1)))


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
    is_much_worse = error > _CLOSE * spread and error > (_MEMORISED_NOISE if noise else _MEMORISED) * case.rows.rms[k]
    # Among many inputs, neighbours predict too poorly to be the only yardstick.
    is_serious = case.rows.u.shape[1] > 2 and error > _SERIOUS * spread
    if is_much_worse and (is_serious or error > _neighbours_error(case.rows, k)):
        yield _MEMORISED_FIT(case.other_method)


def _levels(case: Case) -> Iterator[Finding]:
    output = case.report.outputs[case.worst]
    if output.validation and output.at_levels is not None and output.validation.rmse > 2 * output.at_levels:
        if case.shares[case.worst] > _CLOSE:
            yield _SPARSE(between=output.validation.rmse, at=output.at_levels)
        else:
            yield _BETWEEN_LEVELS(at=output.at_levels)


def _pattern_along(u: Array, residuals: Array) -> int | None:
    """The input along which the means of runs of residuals differ by far more than chance allows."""
    size = max(5, len(u) // 60)
    runs = len(u) // size
    if runs < 6 or not u.shape[1]:
        return None
    centred = residuals - residuals.mean()
    shares = []
    for column in u.T:
        means = centred[np.argsort(column)[: runs * size]].reshape(runs, size).mean(axis=1)
        shares.append(float(means @ means) * size / float(centred @ centred or 1.0))
    chance = runs / len(u)
    return int(np.argmax(shares)) if max(shares) > chance * (1 + 5 * np.sqrt(2 / runs)) + 0.15 else None


def _is_path(u: Array) -> bool:
    """Whether every input moves little from one row to the next."""
    return bool((np.diff(u, axis=0).std(axis=0) < _STREAKY * u.std(axis=0)).all())


def _drifts(case: Case, k: int) -> bool:
    series = case.series
    is_accounted_for = case.report.validation_kind in (SET_POINTS, SWEEPS, GROUPS) or case.report.settings["drift"]
    if is_accounted_for or case.data.truth or len(series) < FEWEST_ROWS:
        return False
    streaks = neighbour_correlation(series.errors[:, k])
    u, y = series.u, series.y[:, k]
    if u.shape[1] == 1 and case.data.times is None:
        has_replicates = np.count_nonzero(np.diff(u[:, 0])) < len(u) / 2
        if has_replicates or (streaks <= 0 and case.freedom < _MANY_WIGGLES):
            return False
        wiggles = case.model.core.predict(evenly_spaced(u[:, 0])[:, None])[:, k] + y - series.predicted[:, k]
    elif case.report.validation_kind == STRETCHES:
        return False
    elif streaks > _STREAKY and case.rows.rms[k] > NEGLIGIBLE * case.rows.spread[k]:
        return True
    elif case.model.support.regions and case.freedom > len(case.data) / _ROWS_IN_WIGGLE and _is_path(u):
        wiggles = series_without_trend(u, y)  # along a path through the inputs, a fine grid can follow the drift
    else:
        return False
    return wanders_throughout(wiggles) and measure_drift(wiggles).evidence > _DRIFT_EVIDENCE


def _structure(case: Case) -> Iterator[Finding]:
    """What the residuals, or the data itself, show beyond plain noise."""
    k, rows = case.worst, case.rows
    is_asked_for = case.report.stop_reason == StopReason.GOAL or case.report.settings["drift"]
    along = None
    if rows.rms[k] > NEGLIGIBLE * rows.spread[k] and not is_asked_for:
        along = _pattern_along(rows.u, rows.errors[:, k])
    is_curve = rows.u.shape[1] == 1
    if (along is None or is_curve) and _drifts(case, k):
        yield _DRIFT(case.drift_remedy)
    elif along is not None:
        yield _PATTERN(case.other_method, name=case.model.inputs[case.model.scaling.used[along]])


def _impossible_values(case: Case) -> Iterator[Finding]:
    """Values in range that nothing in the data suggests. No held-out row can reveal these: they lie between rows."""
    model, rows = case.model, case.rows
    x = model.support.sample(_PROBES, np.random.default_rng(0))
    if case.data.truth or not len(x) or len(rows) <= len(model.inputs) + 1:
        return
    values = model.predict_columns(x)
    scaled = model.scaling.scale_outputs(values)
    for k, output in enumerate(case.report.outputs):
        scale, low, high = model.scaling.outputs[k], rows.y[:, k].min(), rows.y[:, k].max()
        beyond = np.maximum(scaled[:, k] - high, low - scaled[:, k])
        if high > low and beyond.max() > _SWING * (high - low):
            where = place(model.inputs, x[beyond.argmax()].tolist(), case.data.dates, 4, most=4)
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
            where = place(model.inputs, at.tolist(), case.data.dates, 4, most=4)
            yield _NEGATIVE(remedy if case.data.y.min() >= 0 else None, name=output.name, value=least, place=where)
            return


def _quality(case: Case) -> Iterator[Finding]:
    share, kind = float(case.shares[case.worst]), case.report.validation_kind
    if share > _WEAK:
        yield _NO_BETTER(case.other_method)
    elif case.unseen is None:
        yield _UNTESTED()
    elif share > _SOUND:
        yield _WEAK_FIT(case.other_method, share=100 * (1 - share**2))
    elif share > _CLOSE:
        yield _SOUND_FIT(share=100 * (1 - share**2))
    else:
        yield _CLOSE_FIT(share=100 * share)
    if kind == REPEATED_ROWS:
        yield _NOTHING_BETWEEN()
    elif case.unseen is not None and case.units < _FEWEST_TESTS:
        yield _FEW_TESTS(count=case.units)
    own = case.report.outputs[case.worst]
    is_large = case.rows.rms[case.worst] > NEGLIGIBLE * case.rows.spread[case.worst]
    if own.validation and not case.data.truth and is_large and own.training.rmse > _LUCKY * own.validation.rmse:
        yield _MISSED_WORST(place=place(case.model.inputs, own.training.where, case.data.dates, 4, most=4))


def diagnose(case: Case) -> list[Finding]:
    """Among doubts, the one that most needs saying comes first."""
    if not case.rows.spread.any():
        return [_CONSTANT()]
    structure = _structure(case) if case.shares[case.worst] <= _WEAK else ()
    return [*_memorising(case), *_levels(case), *structure, *_quality(case), *_impossible_values(case)]
