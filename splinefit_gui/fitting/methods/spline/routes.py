"""Which way a spline is fitted: interpolation, a tolerance, or the smoothing search; one output at a time."""

from dataclasses import replace

import numpy as np

from splinefit_gui.base.arrays import robust_deviation
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.fitting.core.samples import MOST_SORTED_ROWS, Samples
from splinefit_gui.fitting.core.settings import AUTO, as_list
from splinefit_gui.fitting.core.simplest import fit_plane
from splinefit_gui.fitting.core.steps import Job, Outcome, Step, Steps, delayed, finish, relay
from splinefit_gui.fitting.methods.spline.design import Design, Designer
from splinefit_gui.fitting.methods.spline.gridded import interpolate
from splinefit_gui.fitting.methods.spline.scattered import ScatteredSystem
from splinefit_gui.fitting.methods.spline.search import Search
from splinefit_gui.fitting.methods.spline.tolerance import Attempt, attempt, meet_for_data, meet_for_formula
from splinefit_gui.models.cores.blend import blend
from splinefit_gui.models.cores.bspline import BSpline
from splinefit_gui.models.cores.core import Core

_RECHOSEN_ROWS = 300  # with fewer rows, folds choose their own smoothing, or validation would flatter the fit


def can_fit(job: Job) -> bool:
    samples = job.samples
    plain = samples.weights is None and not any(job.directions) and not job.settings["robust"]
    sampled = job.truth is not None and job.settings.get("tolerance") is not None
    return samples.inputs <= 3 or (samples.inputs == 4 and plain and (samples.axes is not None or sampled))


def _degree(job: Job, automatic: int) -> int:
    return automatic if job.settings["degree"] == AUTO else int(job.settings["degree"])


def _interpolation(job: Job) -> BSpline | None:
    """The spline through the data, where the data is a grid or a curve. Replicates count through their mean."""
    samples = job.samples
    if any(job.directions) or not (samples.axes or samples.inputs == 1):
        return None
    nodes, values = samples.axes, samples.y
    if nodes is None:
        if len(samples) > MOST_SORTED_ROWS:
            samples = samples.take(np.argsort(samples.u[:, 0]))
            groups = np.concatenate([[0], np.cumsum(np.diff(samples.u[:, 0]) > 1e-12)])
        else:
            groups = samples.groups
        weights = np.ones(len(samples)) if samples.weights is None else samples.weights
        places, values = (
            np.bincount(groups, weights * column[:, 0]) / np.bincount(groups, weights)
            for column in (samples.u, samples.y)
        )
        nodes = (places,)
    if min(map(len, nodes)) < 2 or (
        job.settings["grid"] != AUTO and job.per_input("grid") != [len(line) for line in nodes]
    ):
        return None
    return interpolate(nodes, values, _degree(job, 3))


def _discounted(job: Job, design: Design) -> Samples:
    """The samples, weighted down by Tukey's bisquare of their leave-one-out residuals."""
    samples = given = job.samples
    pilot_job = job.unwatched(settings={**job.settings, "smoothing": AUTO, "shrinkage": AUTO, "adaptive": AUTO})
    factors, trial = np.ones(len(given)), None
    for softness in (1, 1, 0, 0, 0):
        trial = Designer(pilot_job, samples.reweighted(np.ones(len(given)))).fit(design, trial)
        assert isinstance(trial.system, ScatteredSystem)
        residuals = trial.system.residuals(trial.penalty, trial.solution)[1] * (
            1 if given.weights is None else np.sqrt(given.weights)
        )
        squares = (residuals / (robust_deviation(residuals) + 1e-9)) ** 2
        # Cauchy's weights first: the bisquare would throw out the neighbours that an outlier has dragged off.
        factors = 1 / (1 + squares / 2.385**2) if softness else np.maximum(1 - squares / 6.0**2, 1e-4) ** 2
        samples = given.reweighted(factors)
    kept = samples.take(np.flatnonzero(factors > 1e-3))
    assert kept.weights is not None
    return replace(kept, weights=kept.weights / kept.weights.mean())


def _robust_samples(job: Job) -> Samples:
    """Weights from a plain pilot, then again from the design that the reweighted rows call for."""
    rows, inputs = len(job.samples), job.samples.inputs
    count = int(np.clip((rows / 2) ** (1 / inputs), 5, {1: 100, 2: 24, 3: 8}[inputs]))
    first = _discounted(job, Design((count,) * inputs, 3, "even", "second"))
    automatic = dict.fromkeys(("grid", "smoothing", "degree", "penalty", "shrinkage", "knots", "adaptive"), AUTO)
    design = finish(Search(Designer(job.unwatched(settings={**job.settings, **automatic}), first)).run()).design
    return _discounted(job, design)


def _smooth(job: Job) -> Steps[Outcome]:
    if (
        as_list(job.settings["smoothing"]) in ([0], [0] * job.samples.inputs)
        and not job.settings["robust"]
        and (spline := _interpolation(job))
    ):
        yield Step(1, 1.0, spline)
        return Outcome(spline, "solved", 1, {"degree": _degree(job, 3)}, swings=_degree(job, 3) > 1)
    designer = Designer(job, job.samples)
    if job.samples.inputs == 4 and not designer.gridded:
        raise InputError(tr("With four inputs, the penalty cannot be a field or adaptive."))
    search = Search(designer)
    spline, trial = designer.deliver((yield from search.run()))
    chosen = {name: value for name, value in trial.chosen.items() if job.settings[name] == AUTO}
    refit = {
        name: value
        for name, value in chosen.items()
        if name not in ("smoothing", "shrinkage") or len(job.samples) > _RECHOSEN_ROWS
    }
    figures = {"effective_weights": round(trial.solution.freedom, 1)}
    return Outcome(spline, "solved", len(search.trials), chosen, (None, refit), figures=figures)


def _miss(job: Job, tried: Attempt, why: str) -> str:
    where = job.scaling.inputs_to_user(tried.u[[tried.errors.argmax()]])[0]
    place = ", ".join(f"{name} = {value:.6g}" for name, value in zip(job.names, where, strict=True))
    return tr("The largest error is {error:.3g}, at {place}: {why}", error=tried.largest, place=place, why=why)


def _within_tolerance(job: Job) -> Steps[Outcome]:
    samples, tolerance = job.samples, job.settings["tolerance"]
    if job.settings["grid"] != AUTO:
        outcome, why = (yield from _smooth(job)), tr("the grid that you set is too coarse.")
    elif job.truth and not any(job.directions):
        degree = _degree(job, 5 if tolerance < 1e-4 * job.unit else 3)
        tried = yield from meet_for_formula(job, degree, tolerance)
        if tried.largest <= tolerance:
            return Outcome(tried.spline, "goal", chosen={"degree": degree})
        why = tr("the formula is not smooth enough there, or the tolerance is near the limit of rounding.")
        return Outcome(tried.spline, "tolerance not met", chosen={"degree": degree}, notes=[_miss(job, tried, why)])
    else:
        degree = _degree(job, 3)
        spline = _interpolation(job) if samples.inputs == 4 else None
        if spline is None:
            tried = yield from meet_for_data(job, degree, tolerance)
            spline = tried.spline if tried.largest <= tolerance else _interpolation(job) if samples.axes else None
        if spline and attempt(job, spline, samples.u, samples.y).largest <= tolerance:
            return Outcome(spline, "goal", chosen={"degree": degree})
        outcome = yield from relay(_smooth(job), lambda step: replace(step, history={}))
        why = tr("the data scatters by more than the tolerance, so a smooth fit is given instead.")
    assert isinstance(outcome.core, BSpline)
    tried = attempt(job, outcome.core, samples.u, samples.y)
    # The search's choices are not reported: typed back in beside a tolerance, they would mean another fit.
    if tried.largest <= tolerance:
        return Outcome(outcome.core, "goal", outcome.iterations)
    return Outcome(
        outcome.core,
        "tolerance not met",
        outcome.iterations,
        refit=(None, {**outcome.chosen, "tolerance": None}),
        notes=[_miss(job, tried, why)],
    )


def _fit_output(job: Job) -> Steps[Outcome]:
    if job.settings["robust"]:
        job = replace(job, samples=_robust_samples(job))
    return (yield from (_smooth if job.settings["tolerance"] is None else _within_tolerance)(job))


def _output_job(job: Job, k: int) -> Job:
    probe = job.probe and job.probe.output(k)
    return replace(
        job,
        samples=job.samples.output(k),
        probe=probe,
        scaling=replace(job.scaling, outputs=job.scaling.outputs[k : k + 1]),
    )


def fit_spline(job: Job) -> Steps[Outcome]:
    if not can_fit(job):
        if any(job.directions):
            raise InputError(tr("A monotone fit takes at most three inputs."))
        raise InputError(tr("spline takes up to three inputs, or four on a full grid without weights. Use bp or auto."))
    count = job.samples.y.shape[1]
    if count == 1:
        return (yield from _fit_output(job))
    # Outputs differ in noise and detail, so each gets its own search. Those still waiting show as their mean.
    cores: list[Core] = [
        fit_plane(job.samples.thinned(1000).output(k), [False] * job.samples.inputs) for k in range(count)
    ]
    outcomes: list[Outcome] = []

    def within_all(step: Step) -> Step:
        k, done = len(outcomes), sum(outcome.iterations for outcome in outcomes)
        core = step.core and blend([*cores[:k], step.core, *cores[k + 1 :]], np.eye(count))
        return replace(delayed(step, done), core=core, best=None, progress=(k + step.progress) / count)

    for k in range(count):
        outcomes.append((yield from relay(_fit_output(_output_job(job, k)), within_all)))
        cores[k] = outcomes[k].core
    shared = {
        name: value
        for name, value in outcomes[0].chosen.items()
        if all(o.chosen == outcomes[0].chosen for o in outcomes)
    }
    reason = max(outcome.stop_reason for outcome in outcomes)
    notes = [note for outcome in outcomes for note in outcome.notes]
    return Outcome(
        blend(cores, np.eye(count)), reason, sum(outcome.iterations for outcome in outcomes), shared, notes=notes
    )
