"""The race: a quick first fit, candidates on shared folds, then the winners on all rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from splinefit_gui.base.arrays import Array, rms, robust_deviation
from splinefit_gui.base.language import phrase, tr
from splinefit_gui.base.parallel import Batch
from splinefit_gui.fitting.core.samples import Samples, Split, split_samples
from splinefit_gui.fitting.core.simplest import run_method
from splinefit_gui.fitting.core.steps import VALIDATION, Entry, Job, Outcome, Step, Steps, Unseen, finish, relay
from splinefit_gui.fitting.methods import bp
from splinefit_gui.fitting.methods.auto.blending import choose_shares, is_clearly_worse
from splinefit_gui.fitting.methods.auto.candidates import Candidate, allowance, network_candidates, spline_candidate
from splinefit_gui.models.cores.blend import blend, parts_of
from splinefit_gui.models.cores.core import Core

BEST_SO_FAR = phrase("best so far")

_MOST_RACED_ROWS = 12_000
_EXACT = 1e-13  # a scaled mean square error that no network would better
_HOPELESS = 1.6  # times the leader's mean square error; anything nearer may still earn a share of a blend


@dataclass
class Runner:
    candidate: Candidate
    outcome: Outcome | None = None  # on all rows
    cores: list[Core] = field(default_factory=list)  # one for each fold so far
    predictions: list[Array] = field(default_factory=list)
    dropped: bool = False

    @property
    def core(self) -> Core:
        return self.outcome.core if self.outcome else self.cores[0]

    @property
    def label(self) -> str:
        name = parts_of(self.core)[0][0].label if self.candidate.method is bp.METHOD else self.core.label
        return f"{name} {self.candidate.settings.get('activation', '')}".strip()


class Race:
    def __init__(self, job: Job, samples: Samples, split: Split, reported: bool) -> None:
        self.job, self.samples, self.split, self.reported = job, samples, split, reported
        self.held = samples.take(split.held)
        self.training = [fold.training(samples) for fold in split.folds]
        self.runners: list[Runner] = []
        self.finishers = 0

    def residuals(self, runner: Runner) -> Array:
        """Weighted, for the folds run so far: (rows, outputs)."""
        predicted = np.concatenate(runner.predictions)
        held = self.held.take(slice(len(predicted)))
        residuals = (predicted - held.y) * (1 if held.weights is None else np.sqrt(held.weights)[:, None])
        if self.job.settings["robust"]:  # outliers must not pick the winner
            first = self.runners[0].predictions[0]
            limit = 4 * robust_deviation(first - self.held.y[: len(first)])
            residuals = np.clip(residuals, -limit, limit)
        return residuals

    def losses(self, runner: Runner) -> Array:
        return np.mean(self.residuals(runner) ** 2, axis=1)

    @property
    def complete(self) -> list[Runner]:
        return [runner for runner in self.runners if len(runner.cores) == len(self.training)]

    def run_folds(self, runners: Sequence[Runner], folds: range, progress: tuple[float, float]) -> Steps[None]:
        def fit(task: tuple[Runner, int]) -> tuple[Core, Array]:
            runner, fold = task
            refit = runner.outcome and runner.outcome.refit
            candidate = runner.candidate.having(refit[1]) if refit else runner.candidate
            job = candidate.job(
                self.job.unwatched(), samples=self.training[fold], delivered=False, seed=self.job.seed + fold + 1
            )
            core = finish(run_method(candidate.method, job)).core
            return core, core.predict(self.samples.take(self.split.folds[fold].held).u)

        tasks = [(runner, fold) for runner in runners for fold in folds]
        with Batch(fit, tasks) as results:
            for done, ((runner, fold), (core, predicted)) in enumerate(zip(tasks, results, strict=True), 1):
                runner.cores.append(core)
                runner.predictions.append(predicted)
                history = {}
                if fold == len(self.training) - 1:
                    self.finishers += 1
                    errors = {VALIDATION: self.error(runner), BEST_SO_FAR: min(map(self.error, self.complete))}
                    history = {name: np.array([[self.finishers, error]]) for name, error in errors.items()}
                if fold == folds[-1]:
                    yield self.step(progress[0] + (progress[1] - progress[0]) * done / len(tasks), history)

    def error(self, runner: Runner) -> float:
        predicted = self.job.scaling.to_user(np.concatenate(runner.predictions))
        return rms(predicted - self.job.scaling.to_user(self.held.y[: len(predicted)]))

    def drop_losers(self, runners: Sequence[Runner]) -> None:
        losses = {id(runner): self.losses(runner) for runner in self.runners}
        count = min(map(len, losses.values()))
        leader = min((values[:count] for values in losses.values()), key=lambda values: float(values.mean()))
        for runner in runners:
            runner.dropped = is_clearly_worse(losses[id(runner)][:count], leader, _HOPELESS)

    def shares(self, most: int) -> list[tuple[Runner, float]]:
        runners = self.complete
        residuals = np.array([self.residuals(runner).ravel() for runner in runners])
        # Any spline counts as simpler than a network: it has bands, and exports to less code.
        sizes = [runner.cores[0].size * (runner.candidate.method is bp.METHOD) for runner in runners]
        shares = choose_shares(residuals, sizes, most)
        return [(runner, float(share)) for runner, share in zip(runners, shares, strict=True) if share]

    def outcome(self, winners: list[tuple[Runner, float]]) -> Outcome:
        shares = {id(runner): share for runner, share in winners}
        board = [
            Entry(runner.label, runner.candidate.method.name, {**runner.candidate.settings, **(runner.outcome.chosen if runner.outcome else {})},
                  self.error(runner), runner.core.size, shares.get(id(runner), 0.0), runner.dropped)
            for runner in self.runners if runner.cores
        ]  # fmt: skip
        board.sort(key=lambda entry: (entry.dropped, entry.error))
        core = blend(
            [runner.core for runner, _ in winners], np.outer(list(shares.values()), np.ones(self.held.y.shape[1]))
        )
        unseen = None
        if self.reported and self.complete:
            predicted = np.sum([share * np.concatenate(runner.predictions) for runner, share in winners], axis=0)
            unseen = Unseen(self.split.kind, self.split.held, predicted)
        figures = {"leaderboard": [vars(entry) for entry in board]}
        return Outcome(core, "solved", len(board), figures=figures, unseen=unseen, leaderboard=board)

    def step(self, progress: float, history: dict[str, Array]) -> Step:
        started = [runner for runner in self.runners if runner.cores]
        best = self.outcome(self.shares(1) if self.complete else [(min(started, key=self.error), 1.0)])
        return Step(self.finishers, progress, best.core, history, best)


def _preview(share: float, step: Step) -> Step:
    return Step(0, share * step.progress, step.core)


def _refit(job: Job, arena: Race, winners: list[tuple[Runner, float]], budget: float) -> Steps[None]:
    """Train the winning networks on all rows, as committees where the budget allows."""
    networks = [runner for runner, _ in winners if runner.outcome is None]
    for runner in networks:
        affordable = budget / len(networks) / runner.candidate.work(job.samples)
        most = 1 if len(job.samples) > _MOST_RACED_ROWS else min(2 + job.samples.inputs, 12 // len(networks))
        runner.candidate = runner.candidate.having(
            {"restarts": int(np.clip(affordable, 1, most)), "combine": "average"}
        )

    def train(runner: Runner) -> Outcome:
        return finish(run_method(bp.METHOD, runner.candidate.job(job.unwatched())))

    with Batch(train, networks) as outcomes:
        for done, (runner, outcome) in enumerate(zip(networks, outcomes, strict=True), 1):
            runner.outcome = replace(outcome, chosen={})
            best = arena.outcome(winners)
            yield Step(arena.finishers, 0.7 + 0.3 * done / len(networks), best.core, best=best)


def _validated_as(outcome: Outcome, job: Job, candidate: Candidate, own: Outcome) -> Outcome:
    """`outcome`, telling the driver to fit its folds as `candidate`, with what that chose in its `own` fit."""
    settings = {**candidate.job(job).settings, **(own.refit[1] if own.refit else {})}
    return replace(outcome, chosen={}, refit=(candidate.method, settings))


def _error_on_many(samples: Samples, outcome: Outcome) -> float:
    """With rows far outnumbering weights, the training error needs only a small allowance for them."""
    probe, freedom = samples.thinned(100_000), outcome.figures.get("effective_weights", outcome.core.size)
    return probe.mean_square(outcome.core.predict(probe.u) - probe.y) / max(1 - freedom / len(samples), 0.1) ** 2


def _run_networks(arena: Race, budget: float) -> Steps[float]:
    """A first heat on a few folds, then the rest for those still in it. Returns the work that is left."""
    folds, training = len(arena.training), arena.training[0]
    networks = [Runner(entrant) for entrant in network_candidates(arena.job, training, folds, budget)]
    arena.runners += networks
    heat = min(folds, max(2, folds // 3))
    yield from arena.run_folds(networks, range(heat), (0.3, 0.5))
    if heat < folds and networks:
        arena.drop_losers(networks)
        yield from arena.run_folds(
            [runner for runner in networks if not runner.dropped], range(heat, folds), (0.5, 0.7)
        )
    return budget - sum(runner.candidate.work(training) * len(runner.cores) for runner in networks)


def race(job: Job) -> Steps[Outcome]:
    every = job.every_row or job.samples
    large, samples = len(every) > _MOST_RACED_ROWS, every.thinned(_MOST_RACED_ROWS)
    split = job.split if job.split and not large else split_samples(samples, None, job.seed)
    spline = spline_candidate(job)
    opener = spline or Candidate(bp.METHOD, {"hidden": 3, "epochs": 12, "restarts": 1})
    first_job = opener.job(job, probe=None, samples=job.samples if spline else job.samples.thinned(2000))
    first = yield from relay(run_method(opener.method, first_job), partial(_preview, 0.2 if spline else 0.02))
    if split is None or (spline and every.is_large_grid and (large or every.inputs > 3)):
        return _validated_as(first, job, opener, first)  # too few rows to race on, or a grid made for the spline

    arena, budget = Race(job, samples, split, reported=split is job.split), allowance(len(samples))
    if spline:
        # On a sample of the rows, the grid chosen for all of them would be no fair test.
        arena.runners.append(Runner(spline, replace(first, refit=None) if large else first))
        yield from arena.run_folds(arena.runners, range(len(split.folds)), (0.2, 0.3))
    if not (spline and arena.losses(arena.runners[0]).mean() < _EXACT):
        budget = yield from _run_networks(arena, budget / 2 if spline else budget)

    winners = arena.shares(1 if large else 3)
    yield from _refit(job, arena, winners, budget)
    if len(winners) > 1:
        parts = ", ".join(f"{share:.0%} {runner.label}" for runner, share in winners)
        return replace(arena.outcome(winners), notes=[tr("A blend predicted unseen rows best: {parts}.", parts=parts)])
    winner = winners[0][0]
    assert winner.outcome
    # All the rows can show the spline detail that the sample hid.
    if (
        large
        and spline
        and winner.candidate is not spline
        and _error_on_many(every, first) <= _error_on_many(every, winner.outcome)
    ):
        winner = arena.runners[0]
    return _validated_as(
        arena.outcome([(winner, 1.0)]),
        job,
        winner.candidate,
        first if winner.candidate is spline else winner.outcome or first,
    )
