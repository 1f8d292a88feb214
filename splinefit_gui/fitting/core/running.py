"""Running any method on a job, and on a fold of it."""

from dataclasses import replace
from functools import partial

import numpy as np

from splinefit_gui.base.arrays import Array, column_ranges
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.base.parallel import in_parallel
from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.core.levels import encoded_job, encoded_samples, run_on_indicators, run_on_levels
from splinefit_gui.fitting.core.method import SOLVED, Candidate, Levels, Method
from splinefit_gui.fitting.core.settings import Settings
from splinefit_gui.fitting.core.simplest import constant_outcome, plane_outcome
from splinefit_gui.fitting.core.steps import Outcome, Steps, finish, relay
from splinefit_gui.fitting.samples import Samples
from splinefit_gui.models.cores.core import Core
from splinefit_gui.models.scaling import Scaling, scale_columns
from splinefit_gui.models.spreads import Level, Spread, Variants
from splinefit_gui.reporting.report import StopReason

_MARGIN = 0.2  # of the outputs' range
_STRAIGHT = 0.1  # of the variance: a plane that leaves less shows a trend clear enough to widen the bounds
_REFITS = 16
_MOST_REFITTED_ROWS = 4000


def _spread_by_refitting(method: Method, job: Job, outcome: Outcome) -> Spread:
    """The jackknife: how far the fit moves as each share of the rows is left out in turn."""
    samples = job.samples.thinned(_MOST_REFITTED_ROWS)
    count = min(_REFITS, len(samples))

    def refit(share: int) -> Core:
        kept = samples.take(np.flatnonzero(np.arange(len(samples)) % count != share))
        return finish(run_method(method, job.on_part(kept, outcome.fold_settings))).core

    whole = outcome.core
    if len(samples) < len(job.samples):
        whole = finish(run_method(method, job.on_part(samples, outcome.fold_settings))).core
    spare = max(len(samples) - whole.size / samples.y.shape[1], 1)
    noise = np.sqrt(samples.mean_square(whole.predict(samples.u) - samples.y) * len(samples) / spare)
    if not noise:
        return Level(1.0)
    gain = np.sqrt((count - 1) / count * len(samples) / len(job.samples)) / noise
    return Variants(whole, tuple(in_parallel(refit, range(count))), float(gain))


def output_bounds(job: Job) -> Array:
    """A little beyond the measured outputs. On a log scale, the upper margin is still a share of the plain range."""
    low, high = column_ranges(job.samples.y)
    bounds = np.array([low - _MARGIN * (high - low), high + _MARGIN * (high - low)])
    rows = job.samples.thinned(2000)
    plane = np.column_stack([rows.u, np.ones(len(rows))])
    slopes = np.linalg.lstsq(plane, rows.y, rcond=1e-3)[0]
    is_straight = (plane @ slopes - rows.y).var(axis=0) < _STRAIGHT * rows.y.var(axis=0)
    reach = np.minimum(np.abs(slopes[:-1]).sum(axis=0), high - low)
    for k, scale in enumerate(job.scaling.outputs):
        if is_straight[k] and not scale.log_floor:  # a clear trend goes on into corners that no row reached
            bounds[:, k] = min(bounds[0, k], slopes[-1, k] - reach[k]), max(bounds[1, k], slopes[-1, k] + reach[k])
        if scale.log_floor:
            bounds[1, k] = high[k] + np.log1p(-_MARGIN * np.expm1((low[k] - high[k]) * scale.spread)) / scale.spread
    return bounds


def run_method(method: Method, job: Job) -> Steps[Outcome]:
    """Data too slight for the method gets the simplest model that it supports."""
    samples = job.samples
    varies = np.ptp(samples.y[:100], axis=0).any() or np.ptp(samples.y, axis=0).any()
    if samples.inputs == 0 or not (varies or SOLVED in job.settings):
        return constant_outcome(samples)
    if samples.categories and (way := method.levels(job)) != Levels.ITSELF:
        if way == Levels.REFUSED:
            message = tr(
                "{method} takes no category, such as {name}. Leave that out, or fit a group for each of its levels.",
                method=method.name,
                name=job.names[samples.categories[0]],
            )
            raise InputError(message)
        bring_levels = run_on_indicators if way == Levels.AS_INPUTS else run_on_levels
        return (yield from bring_levels(partial(run_method, method), job))
    if len(samples) < method.fewest_rows(samples.inputs) and job.truth is None:
        return plane_outcome(job)
    outcome = yield from method.run(job)
    if method.is_tamed(job) and job.truth is None:
        outcome = replace(outcome, bounds=output_bounds(job))
    if outcome.spread is None and job.delivered and method.has_bands and outcome.stop_reason != StopReason.DIVERGED:
        outcome = replace(outcome, spread=_spread_by_refitting(method, job, outcome))
    return outcome


def candidates_of(method: Method, job: Job, training: Samples, budget: float) -> list[Candidate]:
    """They are chosen, and their work is reckoned, on the rows as the method will see them."""
    job = job.with_settings(method.defaults)
    if not training.categories or method.levels(job) != Levels.AS_INPUTS:
        return list(method.candidates(job, training, budget))

    def adapted(own: Candidate) -> Candidate:
        return replace(
            own,
            work=lambda rows: own.work(encoded_samples(rows)),
            finale=lambda whole, *rest: own.finale(encoded_job(whole), *rest),
        )

    return list(map(adapted, method.candidates(encoded_job(job), encoded_samples(training), budget)))


def run_within(method: Method, job: Job) -> Steps[Outcome]:
    """Run `method` on a job that was prepared for another, which may have scaled the data when it should not."""
    if method.scales_data(job.settings) or job.scaling.is_identity:
        return (yield from run_method(method, job))
    raw = job.in_user_units()
    outcome = yield from relay(run_method(method, raw), lambda step: replace(step, best=None, scaling=raw.scaling))
    return replace(outcome, scaling=raw.scaling)


def fit_fold(method: Method, job: Job, settings: Settings, training: Samples) -> Outcome:
    return finish(run_within(method, job.on_part(training, settings)))


def predict_on(scaling: Scaling, outcome: Outcome, u: Array) -> Array:
    """The outcome's predictions, with inputs and outputs on `scaling`."""
    own = outcome.scaling
    if own is None:
        predicted = outcome.core.predict(u)
        return predicted if outcome.bounds is None else np.clip(predicted, outcome.bounds[0], outcome.bounds[1])
    own_u = scale_columns([own.inputs[k] for k in own.used], list(scaling.inputs_to_user(u).T), len(u))
    return scaling.scale_outputs(own.to_user(outcome.core.predict(own_u)))
