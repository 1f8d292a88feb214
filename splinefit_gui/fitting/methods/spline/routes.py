"""Which way a spline is fitted: interpolation, a tolerance, or the smoothing search; one output at a time."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.core.outputs import fit_each_output
from splinefit_gui.fitting.core.robust import outlier_weights
from splinefit_gui.fitting.core.settings import AUTO, as_list
from splinefit_gui.fitting.core.steps import Outcome, Step, Steps, delayed, finish, relay
from splinefit_gui.fitting.methods.spline import claims, uneven
from splinefit_gui.fitting.methods.spline.design import (
    Design,
    Designer,
    Trial,
    pilot_designer,
    plain_design,
    tabulated_spread,
)
from splinefit_gui.fitting.methods.spline.interpolation import interpolation
from splinefit_gui.fitting.methods.spline.knots import given_breaks
from splinefit_gui.fitting.methods.spline.scattered import ScatteredSystem
from splinefit_gui.fitting.methods.spline.search import Search
from splinefit_gui.fitting.methods.spline.sums import fit_sum
from splinefit_gui.fitting.methods.spline.tolerance import (
    CHECKED_POINTS,
    Attempt,
    attempt,
    least_squares_spread,
    meet_for_data,
    meet_for_formula,
)
from splinefit_gui.fitting.methods.spline.uneven import Unevenness
from splinefit_gui.fitting.samples import Samples
from splinefit_gui.models.cores.bspline import BSpline
from splinefit_gui.models.spreads import Level
from splinefit_gui.reporting.findings import Kind
from splinefit_gui.reporting.numbers import place
from splinefit_gui.reporting.report import Figure, StopReason

JOINT, SUM, LINE = "joint", "sum", "line"
_TOLERABLE_LOSS = 1.01  # in mean square error
_RECHOSEN_ROWS = 300  # with fewer rows, folds choose their own smoothing, or validation would flatter the fit


def can_fit(job: Job) -> bool:
    samples = job.samples
    plain = samples.weights is None and not any(job.directions) and not job.settings["robust"]
    sampled = job.truth is not None and job.settings.get("tolerance") is not None
    return samples.inputs <= 3 or (samples.inputs == 4 and plain and (samples.axes is not None or sampled))


def terms_for(job: Job) -> str:
    """Where levels have become inputs, that was for a sum."""
    if job.settings["terms"] != AUTO:
        return str(job.settings["terms"])
    return JOINT if can_fit(job) and not job.owners else SUM


def _degree(job: Job, automatic: int) -> int:
    return automatic if job.settings["degree"] == AUTO else int(job.settings["degree"])


def _discounted(job: Job, design: Design) -> Samples:
    """The samples, weighted down by Tukey's bisquare of their leave-one-out residuals."""
    stiff = replace(design, grid=tuple(max(count // 4, min(count, 8)) for count in design.grid))
    samples = given = job.samples
    factors, trial = np.ones(len(given)), None
    # A fine grid would bend to a run of outliers at once, so a coarse one has the first word.
    for own, is_gentle in [(stiff, True), (stiff, True), (design, True), *[(design, False)] * 3]:
        trial = pilot_designer(job, samples.reweighted(np.ones(len(given)))).fit(own, trial)
        assert isinstance(trial.system, ScatteredSystem)
        left_out = trial.system.residuals(trial.penalty, trial.solution)[1]
        factors = outlier_weights(given.weighted(left_out), is_gentle)
        samples = given.reweighted(factors)
    kept = samples.take(np.flatnonzero(factors > 1e-3))
    assert kept.weights is not None
    return replace(kept, weights=kept.weights / kept.weights.mean())


def _robust_samples(job: Job) -> Samples:
    """Weights from a plain pilot, then again from the design that the reweighted rows call for."""
    settings = job.settings
    if not job.delivered and AUTO not in [settings[name] for name in ("grid", "degree", "knots", "penalty")]:
        # A fold is told the design that all the rows called for.
        return _discounted(
            job, Design(tuple(job.per_input("grid")), settings["degree"], settings["knots"], settings["penalty"])
        )
    first = _discounted(job, plain_design(job.samples))
    design = finish(Search(pilot_designer(job, first)).run()).design
    return _discounted(job, design)


class _Found(NamedTuple):
    designer: Designer
    trial: Trial
    trials: int  # so far, in all
    unevenness: Unevenness | None = None


def _search(job: Job, unevenness: Unevenness | None = None, done: int = 0) -> Steps[_Found]:
    designer = Designer(job, unevenness.weighted(job.samples) if unevenness else job.samples)
    if job.samples.inputs == 4 and not designer.gridded:
        raise InputError(tr("With four inputs, the penalty cannot be a field or adaptive."))
    search = Search(designer)
    trial = yield from relay(search.run(), lambda step: delayed(step, done))
    return _Found(designer, trial, done + len(search.trials), unevenness)


def _search_either_way(job: Job) -> Steps[_Found]:
    """With even noise and, where it looks uneven, with weights too. Those stay unless unseen rows suffer for them."""
    samples, settings = job.samples, job.settings
    can_weigh = samples.weights is None and samples.inputs < 4 and len(samples) >= uneven.FEWEST_ROWS
    if can_weigh and settings["noise"] == "uneven":
        return (yield from _search(job, uneven.find_unevenness(job)))
    even = yield from _search(job)
    is_open = settings["noise"] == settings["smoothing"] == AUTO and job.truth is None and job.drift_span == 1
    if not (can_weigh and is_open and uneven.looks_uneven(even.trial) and (found := uneven.find_unevenness(job))):
        return even
    weighted = yield from _search(job, found, even.trials)
    is_as_good = uneven.unweighted_error(weighted.trial) <= _TOLERABLE_LOSS * uneven.unweighted_error(even.trial)
    return weighted if is_as_good else even._replace(trials=weighted.trials)


def _smooth(job: Job) -> Steps[Outcome]:
    passes_through = set(as_list(job.settings["smoothing"])) == {0} and not job.settings["robust"]
    if passes_through and job.settings["knot_places"] is None and (outcome := interpolation(job)):
        yield Step(1, 1.0, outcome.core)
        return outcome
    designer, trial, trials, unevenness = yield from _search_either_way(job)
    spline, trial = designer.deliver(trial)
    spread = tabulated_spread(trial.system, trial.penalty, trial.solution) if job.delivered else None
    if spread and unevenness:
        spread = unevenness.as_if_even(spread, job.samples)
    choices = {**trial.chosen, "noise": "uneven" if unevenness else "even"}
    chosen = {name: value for name, value in choices.items() if job.settings[name] == AUTO}
    rechosen = ("smoothing", "shrinkage") if len(job.samples) <= _RECHOSEN_ROWS else ()
    return Outcome(
        spline,
        StopReason.SOLVED,
        trials,
        chosen,
        {name: value for name, value in chosen.items() if name not in rechosen},
        spread=spread,
        freedom=trial.solution.freedom,
        figures=[Figure("effective_weights", None, round(trial.solution.freedom, 1))],
    )


def _missed(job: Job, outcome: Outcome, tried: Attempt, kind: Kind) -> Outcome:
    where = job.scaling.inputs_to_user(tried.u[[tried.errors.argmax()]])[0]
    finding = kind(claims.NO_TOLERANCE, error=tried.largest, place=place(job.names, where.tolist(), digits=6))
    return replace(outcome, stop_reason=StopReason.TOLERANCE_MISSED, findings=[finding])


def _formula_within_tolerance(job: Job, tolerance: float) -> Steps[Outcome]:
    degree = _degree(job, 5 if tolerance < 1e-4 * job.unit else 3)
    tried = yield from meet_for_formula(job, degree, tolerance)
    outcome = Outcome(tried.spline, StopReason.GOAL, chosen={"degree": degree}, spread=Level(0.0), freedom=0)
    if tried.largest > tolerance:
        return _missed(job, outcome, tried, claims.FORMULA_TOO_ROUGH)
    spans = np.ptp(job.scaling.inputs_to_user(np.outer([-1, 1], np.ones(job.samples.inputs))), axis=0)
    spacing = place(job.names, (spans / CHECKED_POINTS ** (1 / len(spans))).tolist(), digits=1)
    return replace(outcome, findings=[claims.MET_WHERE_CHECKED(tolerance=tolerance, spacing=spacing)])


def _rows_within_tolerance(job: Job, tolerance: float) -> Steps[Outcome | None]:
    """The smallest spline that meets the tolerance; or else one through the rows, where noise cannot make it swing."""
    samples, degree = job.samples, _degree(job, 3)
    if samples.inputs < 4:
        tried = yield from meet_for_data(job, degree, tolerance)
        if tried.largest <= tolerance:
            spread = least_squares_spread(samples, tried.spline.axes) if job.delivered else None
            freedom = min(tried.spline.size, len(samples))
            return Outcome(tried.spline, StopReason.GOAL, chosen={"degree": degree}, spread=spread, freedom=freedom)
    outcome = interpolation(job) if samples.axes or any(job.directions) else None
    if outcome and _check(job, outcome).largest <= tolerance:
        return replace(outcome, stop_reason=StopReason.GOAL, iterations=0)
    return None


def _check(job: Job, outcome: Outcome) -> Attempt:
    assert isinstance(outcome.core, BSpline)
    return attempt(job, outcome.core, job.samples.u, job.samples.y)


def _within_tolerance(job: Job) -> Steps[Outcome]:
    tolerance = job.settings["tolerance"]
    if job.settings["grid"] != AUTO:
        smooth, why = (yield from _smooth(job)), claims.GRID_TOO_COARSE
    elif job.truth and not any(job.directions):
        return (yield from _formula_within_tolerance(job, tolerance))
    elif outcome := (yield from _rows_within_tolerance(job, tolerance)):
        return outcome
    else:
        smooth = yield from relay(_smooth(job), lambda step: replace(step, history={}))
        why = claims.ROWS_NOT_MONOTONE if any(job.directions) else claims.ROWS_TOO_SCATTERED
    # The search's choices are not reported: typed back in beside a tolerance, they would mean another fit.
    outcome = replace(smooth, chosen={}, refit={**smooth.chosen, "tolerance": None})
    tried = _check(job, smooth)
    if tried.largest <= tolerance:
        return replace(outcome, stop_reason=StopReason.GOAL)
    return _missed(job, outcome, tried, why)


def _fit_output(job: Job) -> Steps[Outcome]:
    if (breaks := given_breaks(job)) is not None:
        degree = _degree(job, 3)
        job = job.with_settings({"grid": len(breaks) - 1 + degree, "degree": degree, "knots": "data"})
    if job.settings["robust"]:
        job = replace(job, samples=_robust_samples(job))
    return (yield from (_smooth if job.settings["tolerance"] is None else _within_tolerance)(job))


def fit_spline(job: Job) -> Steps[Outcome]:
    terms = terms_for(job)
    if terms == JOINT and not can_fit(job):
        raise InputError(tr("One joint surface takes up to three inputs, or four on a full grid without weights."))
    outcome = yield from fit_each_output(_fit_output if terms == JOINT else partial(fit_sum, terms == LINE), job)
    return outcome if terms == JOINT else replace(outcome, chosen={"terms": terms}, refit=outcome.fold_settings)
