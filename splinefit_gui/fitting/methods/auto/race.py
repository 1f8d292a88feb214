"""The race: a quick first fit, candidates on shared folds, then the winners on all rows."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import phrase, tr
from splinefit_gui.base.parallel import Batch
from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.core.method import Ability, Method, abilities_needed
from splinefit_gui.fitting.core.running import candidates_of, output_bounds, predict_on, run_within
from splinefit_gui.fitting.core.steps import Outcome, Step, Steps, finish, relay
from splinefit_gui.fitting.methods.auto.arena import Arena, Runner, Winners, delivered
from splinefit_gui.fitting.samples import Samples
from splinefit_gui.reporting.findings import Severity, declare

_MOST_RACED_ROWS, _MOST_PREVIEW_ROWS = 12_000, 2000
_FEWEST_TESTS = 6  # fewer held points would pick a winner by luck
_MOST_BLENDED = 3
_USUAL_FOLDS = 5
_TELLING_FOLD = 300  # held rows, which are enough for a first heat
_DECISIVE = 4  # in mean square error
_EXACT = 1e-13  # a scaled mean square error that nothing would better

_BLENDED = declare("blended", Severity.NOTE, phrase("A blend predicted unseen rows best: {parts}."))
_RELATIVE = declare("raced on logs", Severity.NOTE, phrase("The candidates were compared by their relative errors."))


def _allowance(rows: int) -> float:
    """The work that the candidates may do in all."""
    return float(np.interp(np.log(rows), np.log([50, 500, 2000, 10_000]), [6e10, 1.3e11, 4.5e11, 7e11]))


def _entrants(methods: Mapping[str, Method], job: Job, training: Samples, budget: float) -> list[Runner]:
    """The candidates of every method that can do what the problem asks.

    If none can tell drift from a trend, any may enter: folds of whole stretches then favour the smooth ones.
    """
    needed = abilities_needed(job.settings, training.weights is not None)
    for wanted in (needed, needed - {Ability.DRIFT}):
        runners = [
            Runner(method, candidate)
            for method in methods.values()
            if wanted.issubset(method.abilities(method.defaults))
            for candidate in candidates_of(method, job, training, budget)
        ]
        if runners:
            return runners
    raise InputError(tr("No method can fit these rows with these constraints."))


def _preview(share: float, step: Step) -> Step:
    return Step(0, share * step.progress, step.core, scaling=step.scaling)


def _fit_in_view(job: Job, runner: Runner) -> Steps[None]:
    runner.outcome = yield from relay(
        run_within(runner.method, runner.job(replace(job, probe=None))), partial(_preview, 0.2)
    )
    runner.learnt = runner.outcome.fold_settings


def _glimpse(job: Job, runner: Runner) -> Steps[None]:
    """Something to look at while the race begins."""
    quick = replace(job, probe=None, samples=job.samples.thinned(_MOST_PREVIEW_ROWS), delivered=False)
    yield from relay(run_within(runner.method, runner.job(quick, runner.candidate.preview)), partial(_preview, 0.02))


def _learn(arena: Arena, runner: Runner) -> None:
    job = arena.job.unwatched() if arena.is_whole else arena.job.on_part(arena.samples, {})
    outcome = finish(run_within(runner.method, runner.job(job)))
    runner.learnt = runner.finale = outcome.fold_settings
    runner.outcome = outcome if arena.is_whole else None


def _run_heats(arena: Arena, runners: list[Runner], budget: float) -> Steps[float]:
    """A first heat on a few folds, then the rest for those still in it. Returns the work that is left."""
    folds = len(arena.training)
    heat = 1 if len(arena.held) >= _TELLING_FOLD * folds else min(folds, max(2, folds // 3))
    learners = [runner for runner in runners if runner.candidate.learns]
    others = [runner for runner in runners if runner not in learners]
    yield from arena.run_folds(others, range(heat), (0.3, 0.45), [partial(_learn, arena, each) for each in learners])
    yield from arena.run_folds(learners, range(heat), (0.45, 0.5))
    if heat < folds and runners:
        arena.drop_losers(runners, _MOST_BLENDED + (heat > 1))
        yield from arena.run_folds([runner for runner in runners if not runner.dropped], range(heat, folds), (0.5, 0.7))
    return budget - sum(runner.candidate.work(arena.training[0]) * len(arena.predictions[runner]) for runner in runners)


def _between_sweeps(inner: Arena, outer: Arena, winners: Winners) -> Winners:
    """The race chose for points on the sweeps. Users ask between them too, so each method's best is tried there."""
    by_method = {runner.method.name: runner for runner in sorted(inner.complete, key=inner.error, reverse=True)}
    finalists = list(dict.fromkeys([*(runner for runner, _ in winners), *by_method.values()]))
    finish(outer.run_folds(finalists, range(len(outer.training)), (0, 0)))

    def errors(option: Winners) -> tuple[float, float]:
        return float(np.mean(inner.residuals(option) ** 2)), float(np.mean(outer.residuals(option) ** 2))

    # Sweeps are few, so their test is noisy: a rival must win decisively, and lose less in proportion than it gains.
    singles = [[(runner, 1.0)] for runner in finalists]
    rivals = [single for single in singles if _DECISIVE * sum(errors(single)) < sum(errors(winners))]
    return min([winners, *rivals], key=lambda option: math.prod(errors(option)))


def _finale(job: Job, arena: Arena, winners: Winners, budget: float) -> Steps[None]:
    """Fit the winners to all rows, with whatever more the work that is left allows them."""
    waiting = [runner for runner, _ in winners if runner.outcome is None]
    for runner in waiting:
        runner.finale = {**runner.finale, **runner.candidate.finale(job, budget / len(waiting), len(waiting))}

    def fit(runner: Runner) -> Outcome:
        return finish(run_within(runner.method, runner.job(job.unwatched(), runner.finale)))

    with Batch(fit, waiting) as outcomes:
        for done, (runner, outcome) in enumerate(zip(waiting, outcomes, strict=True), 1):
            runner.outcome = outcome
            yield arena.step(winners, 0.7 + 0.3 * done / len(waiting), {})


def _error_on_many(job: Job, runner: Runner) -> float:
    """With rows far outnumbering weights, the training error needs only a small allowance for them."""
    outcome, probe = runner.best_known, job.samples.thinned(100_000)
    freedom = outcome.core.size if outcome.freedom is None else np.mean(outcome.freedom)
    squares = probe.mean_square(predict_on(job.scaling, outcome, probe.u) - probe.y)
    return squares / max(1 - float(freedom) / len(job.samples), 0.1) ** 2


def race(methods: Mapping[str, Method], job: Job) -> Steps[Outcome]:
    assert job.splitter
    outputs, budget = job.samples.y.shape[1], _allowance(min(len(job.samples), _MOST_RACED_ROWS))
    entrants = _entrants(methods, job, job.samples, budget / _USUAL_FOLDS)
    leader = next((runner for runner in entrants if runner.candidate.leads), None)
    yield from _fit_in_view(job, leader) if leader else _glimpse(job, entrants[0])
    if leader and (leader.candidate.unrivalled or len(entrants) == 1):
        return delivered([(leader, 1.0)], outputs)
    splitter = job.splitter.thinned(_MOST_RACED_ROWS)
    is_whole, split = splitter is job.splitter, splitter.inner
    if split is None or (leader and split.units < _FEWEST_TESTS):
        if leader is None:
            yield from _fit_in_view(job, leader := entrants[0])
        return delivered([(leader, 1.0)], outputs)

    arena = Arena(job, splitter.samples, split, is_whole and split is splitter.outer)
    if leader:
        # On a sample of the rows, the choices made for all of them would be no fair test.
        learnt = leader.learnt
        if not is_whole:
            leader.learnt = {}
        yield from arena.run_folds([leader], range(len(split.folds)), (0.2, 0.3))
        leader.learnt = learnt
        budget /= 2
    if not (leader and arena.losses(leader).mean() < _EXACT):
        entrants = _entrants(methods, job, arena.training[0], budget / len(split.folds))
        budget = yield from _run_heats(arena, [runner for runner in entrants if not runner.candidate.leads], budget)

    winners = arena.winners(_MOST_BLENDED if is_whole else 1)
    last = arena
    if splitter.outer and splitter.outer is not split:
        last = Arena(job, splitter.samples, splitter.outer, is_whole)
        winners = _between_sweeps(arena, last, winners)
    yield from _finale(job, arena, winners, budget)
    # All the rows can show the leader detail that the sample hid.
    if leader and not is_whole and last is arena and _error_on_many(job, leader) <= _error_on_many(job, winners[0][0]):
        winners = [(leader, 1.0)]
    outcome = replace(arena.outcome(winners), unseen=last.unseen(winners))
    if not (arena.has_trend or outcome.scaling or job.truth):
        outcome = replace(outcome, bounds=output_bounds(job))
    findings = list(outcome.findings)
    if len(winners) > 1:
        findings.append(_BLENDED(parts=", ".join(f"{share:.0%} {runner.label}" for runner, share in winners)))
    if any(scale.log_floor for scale in job.scaling.outputs):
        findings.append(_RELATIVE())
    return replace(outcome, findings=findings)
