"""What the residuals, or the rows themselves, show beyond plain noise."""

from collections.abc import Iterator

import numpy as np

from splinefit_gui.base.arrays import Array, robust_deviation
from splinefit_gui.base.language import phrase
from splinefit_gui.fitting.judging.case import CLOSE, WEAK, Case
from splinefit_gui.fitting.judging.residuals import Residuals, neighbour_correlation, resolution
from splinefit_gui.fitting.preparing.drift import (
    FEWEST_ROWS,
    evenly_spaced,
    is_smoothed_noise,
    measure_drift,
    series_without_trend,
    wanders_throughout,
)
from splinefit_gui.fitting.splitting.folds import GROUPS, SET_POINTS, STRETCHES, SWEEPS
from splinefit_gui.reporting.findings import Finding, Severity, declare
from splinefit_gui.reporting.report import StopReason

_DRIFT_EVIDENCE = -2.0  # a doubt stands unless smooth detail explains the wiggles clearly better
_STREAKY = 0.5  # the correlation of one row's residual with the next row's
_MANY_WIGGLES = 12  # effective weights
_ROWS_IN_WIGGLE = 20
_FAR_OFF = 8  # times the usual miss
_ROWS_IN_STIFF_FIT = 6  # for each parameter
_NEXT_ROWS = 6

_PATTERN = declare("pattern", Severity.DOUBT, phrase("A pattern is left in the residuals along {name}."))
_DRIFT = declare(
    "drift",
    Severity.DOUBT,
    phrase(
        "The data wanders from row to row like drifting noise. If that is what it is, the error and the bands are too small."
    ),
)
_STREAKS = declare(
    "streaks",
    Severity.DOUBT,
    phrase(
        "The residuals follow the order of the rows. Something changed while measuring, as with drift or hysteresis."
    ),
    "drift",
)
_LONE_END = declare(
    "lone end",
    Severity.DOUBT,
    phrase("The row at {place} lies far from the trend of the others, and the fit there rests on it alone."),
    "outliers",
)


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


def _wanders(case: Case, wiggles: Array) -> bool:
    if case.freedom > max(len(case.data) / _ROWS_IN_WIGGLE, 2 * _MANY_WIGGLES) and is_smoothed_noise(wiggles):
        return True
    return wanders_throughout(wiggles) and measure_drift(wiggles).evidence > _DRIFT_EVIDENCE


def _curve_drifts(case: Case, curve: Residuals, k: int) -> bool:
    along, y = curve.u[:, 0], curve.y[:, k]
    has_replicates = np.count_nonzero(np.diff(along)) < len(along) / 2
    is_plain = neighbour_correlation(curve.errors[:, k]) <= 0 and case.freedom < _MANY_WIGGLES
    if has_replicates or is_plain or resolution(y) > np.ptp(y) / 4:
        return False
    return _wanders(case, case.model.core.predict(evenly_spaced(along)[:, None])[:, k] + y - curve.predicted[:, k])


def _dependence(case: Case) -> Finding | None:
    """Rows that err together, where validation has not already kept them together."""
    k, kind, series, curve = case.worst, case.report.validation_kind, case.in_time, case.along_curve
    is_accounted_for = kind in (SWEEPS, GROUPS, STRETCHES) or case.report.settings["drift"]
    if is_accounted_for or case.data.truth or len(series) < FEWEST_ROWS:
        return None
    steps = np.diff(series.u[:, 0])
    is_time_the_input = curve is not None and (steps.min() >= 0 or steps.max() <= 0)
    if not is_time_the_input and case.errs_visibly:
        # What a misfit along the curve would explain is no news about time.
        misfit = 0.0 if curve is None else neighbour_correlation(curve.errors[:, k])
        if neighbour_correlation(series.errors[:, k]) > _STREAKY > misfit:
            return _STREAKS(None if curve else case.drift_remedy)
    if curve is not None:
        return _DRIFT(case.drift_remedy) if kind != SET_POINTS and _curve_drifts(case, curve, k) else None
    if series.categories:
        return None
    # Along a path through the inputs, a fine grid can follow the drift and leave no streak.
    could_follow = case.freedom > len(case.data) / _ROWS_IN_WIGGLE and case.model.support.regions and _is_path(series.u)
    if could_follow and _wanders(case, series_without_trend(series.u, series.y[:, k])):
        return _DRIFT(case.drift_remedy)
    return None


def _lone_end(case: Case) -> Finding | None:
    """A curve's end rows are never held out, and a flexible fit hides their residuals. So they are looked at here."""
    rows, k = case.rows, case.worst
    if case.along_curve is None or case.data.truth or len(rows) < 2 * _NEXT_ROWS:
        return None
    if case.report.parameters and case.freedom * _ROWS_IN_STIFF_FIT < len(rows):
        return None  # a stiff equation reaches its end by its own law, however steep that is
    order = np.argsort(rows.u[:, 0])
    for inwards in (order[:200], order[::-1][:200]):
        u, y = rows.u[inwards, 0], rows.y[inwards, k]
        if u[0] == u[1]:
            continue
        # How far each row lies from the line through two farther in, for the noise that this line has there
        beyond = np.divide(u[:-3] - u[1:-2], u[1:-2] - u[3:], out=np.zeros(len(u) - 3), where=u[1:-2] != u[3:])
        misses = y[:-3] - y[1:-2] - beyond * (y[1:-2] - y[3:])
        scaled = np.abs(misses) / np.hypot(1 + beyond, 1)
        usual = max(robust_deviation(scaled[1:]), scaled[1:_NEXT_ROWS].max() / 2, resolution(rows.y[:, k]) / 2)
        is_followed = abs(y[0] - rows.predicted[inwards[0], k]) < abs(misses[0]) / 2
        if is_followed and scaled[0] > _FAR_OFF * usual and abs(misses[0]) > 3 * CLOSE * rows.spread[k]:
            x = case.model.support.low.copy()
            x[list(case.model.scaling.used)] = case.model.scaling.inputs_to_user(rows.u[inwards[:1]])[0]
            return _LONE_END(
                None if case.report.settings["robust"] else case.robust_remedy, place=case.place(x.tolist())
            )
    return None


def diagnose_structure(case: Case) -> Iterator[Finding]:
    if case.shares[case.worst] <= WEAK:  # a fit that explains nothing leaves everything
        is_asked_for = case.report.stop_reason == StopReason.GOAL or case.report.settings["drift"]
        looks = case.errs_visibly and not is_asked_for
        if looks and (along := _pattern_along(case.rows.u, case.rows.errors[:, case.worst])) is not None:
            yield _PATTERN(case.other_method, name=case.model.inputs[case.model.scaling.used[along]])
        elif dependence := _dependence(case):
            yield dependence
    if lone := _lone_end(case):
        yield lone
