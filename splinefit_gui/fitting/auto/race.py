"""The race: a quick first fit, candidates on shared folds, then the winners on all rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from splinefit_gui.base.arrays import Array, rms, robust_deviation
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import phrase, tr
from splinefit_gui.base.parallel import Batch
from splinefit_gui.fitting import bp
from splinefit_gui.fitting.auto.blending import choose_shares, is_clearly_worse
from splinefit_gui.fitting.auto.candidates import Candidate, allowance, network_candidates, spline_candidates
from splinefit_gui.fitting.core.samples import Samples, Split, split_samples
from splinefit_gui.fitting.core.simplest import run_method
from splinefit_gui.fitting.core.steps import VALIDATION, Entry, Job, Outcome, Step, Steps, Unseen, finish, relay
from splinefit_gui.models.blend import blend, parts_of
from splinefit_gui.models.core import Core

BEST_SO_FAR = phrase("best so far")

_MOST_RACED_ROWS = 12_000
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


def _preview(step: Step, start: float, end: float) -> Step:
    return Step(0, start + (end - start) * step.progress, step.core)


def _refit(job: Job, arena: Race, winners: list[tuple[Runner, float]], budget: float) -> Steps[None]:
    """Train the winning networks on all rows, as committees where the budget allows."""
    networks = [runner for runner, _ in winners if runner.outcome is None]
    most = (
        1 if len(job.samples) > _MOST_RACED_ROWS else max(2, min(2 + job.samples.inputs, 12 // max(len(networks), 1)))
    )
    for runner in networks:
        restarts = int(np.clip(budget / len(networks) / runner.candidate.work(job.samples), 1, most))
        runner.candidate = runner.candidate.having({"restarts": restarts, "combine": "average"})
    with Batch(
        lambda runner: finish(run_method(bp.METHOD, runner.candidate.job(job.unwatched()))), networks
    ) as outcomes:
        for done, (runner, outcome) in enumerate(zip(networks, outcomes, strict=True), 1):
            runner.outcome = replace(outcome, chosen={})
            best = arena.outcome(winners)
            yield Step(arena.finishers, 0.7 + 0.3 * done / len(networks), best.core, best=best)


def race(job: Job) -> Steps[Outcome]:
    every = job.every_row or job.samples
    large = len(every) > _MOST_RACED_ROWS
    samples = every.thinned(_MOST_RACED_ROWS)
    split = job.split if job.split and not large else split_samples(samples, None, job.seed)
    splines = spline_candidates(job)
    opener = splines[0] if splines else Candidate(bp.METHOD, {"hidden": 3, "epochs": 12, "restarts": 1})
    first_job = (
        opener.job(job, probe=None) if splines else opener.job(job, probe=None, samples=job.samples.thinned(2000))
    )
    first = yield from relay(
        run_method(opener.method, first_job), lambda step: _preview(step, 0, 0.2 if splines else 0.02)
    )
    if split is None or (splines and every.is_large_grid and (large or every.inputs > 3)):
        # Too few rows to race on, or a grid on which only the spline can use every row.
        return replace(
            first,
            chosen={},
            refit=(opener.method, {**opener.job(job).settings, **(first.refit[1] if first.refit else {})}),
        )

    arena, folds = Race(job, samples, split, reported=split is job.split), len(split.folds)
    budget = allowance(len(samples)) * (0.5 if splines else 1)
    if splines:
        # On a sample of the rows, the grid chosen for all of them would be no fair test of either.
        arena.runners.append(Runner(opener, replace(first, refit=None) if large else first))
        try:
            yield from arena.run_folds(arena.runners, range(folds), (0.2, 0.3))
        except InputError:
            return replace(first, chosen={})
    exact = splines and arena.losses(arena.runners[0]).mean() < 1e-13
    networks = (
        [] if exact else [Runner(entrant) for entrant in network_candidates(job, arena.training[0], folds, budget)]
    )
    arena.runners += networks
    heat = min(folds, max(2, folds // 3))
    yield from arena.run_folds(networks, range(heat), (0.3, 0.5))
    if heat < folds and networks:
        arena.drop_losers(networks)
        yield from arena.run_folds(
            [runner for runner in networks if not runner.dropped], range(heat, folds), (0.5, 0.7)
        )

    winners = arena.shares(1 if large else 3)
    spent = sum(runner.candidate.work(arena.training[0]) * len(runner.cores) for runner in networks)
    yield from _refit(job, arena, winners, budget - spent)
    outcome = arena.outcome(winners)
    if len(winners) > 1:
        parts = ", ".join(f"{share:.0%} {runner.label}" for runner, share in winners)
        return replace(outcome, notes=[tr("A blend predicted unseen rows best: {parts}.", parts=parts)])
    winner = winners[0][0]
    settings = {
        **winner.candidate.job(job).settings,
        **(first.refit[1] if first.refit and winner.candidate is opener else {}),
    }
    return replace(outcome, refit=(winner.candidate.method, settings))
