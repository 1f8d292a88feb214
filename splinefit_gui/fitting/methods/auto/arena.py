"""Candidates on shared folds: their predictions, their standing and the leaderboard."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from operator import call
from typing import Any

import numpy as np

from splinefit_gui.base.arrays import Array, rms, robust_deviation
from splinefit_gui.base.parallel import Batch
from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.core.method import Candidate, Method
from splinefit_gui.fitting.core.running import fit_fold, predict_on
from splinefit_gui.fitting.core.settings import Settings, complete
from splinefit_gui.fitting.core.steps import BEST_SO_FAR, VALIDATION, Outcome, Part, Step, Steps, Unseen, history_row
from splinefit_gui.fitting.methods.auto.blending import choose_shares, is_clearly_worse
from splinefit_gui.fitting.samples import Samples
from splinefit_gui.fitting.splitting.folds import Split
from splinefit_gui.models.cores.blend import blend
from splinefit_gui.models.spreads import Mixed
from splinefit_gui.reporting.report import Entry, StopReason

_HOPELESS = 0.6  # above the leader's mean square error; anything nearer may still earn a share of a blend
_FEW_TESTS = 500  # with more, a smaller gap tells
_OUTLIER_DEVIATIONS = 4
_TRENDLESS = 0.7  # of the variance, left in unseen rows


@dataclass(eq=False)
class Runner:
    method: Method
    candidate: Candidate
    learnt: Settings = field(default_factory=dict)  # from a leader's search, for its folds
    finale: Settings = field(default_factory=dict)
    outcome: Outcome | None = None  # on all rows
    first_fold: Outcome | None = None
    dropped: bool = False

    def settings(self, *changes: Settings) -> Settings:
        settings = complete(self.method.settings, self.candidate.settings, self.method.name)
        for change in changes:
            settings.update(change)
        return settings

    def job(self, base: Job, *changes: Settings) -> Job:
        return base.with_settings(self.settings(*changes))

    @property
    def best_known(self) -> Outcome:
        known = self.outcome or self.first_fold
        assert known
        return known

    @property
    def label(self) -> str:
        """Of one model, and not of the committee that it may have become."""
        one = self.best_known if self.candidate.leads else self.first_fold or self.best_known
        return f"{one.core.label} {self.candidate.note}".strip()


Winners = list[tuple[Runner, float]]  # each with its share


def _distinct(runners: Iterable[Runner]) -> list[Runner]:
    """The last of each label. A sum that found nothing to bend is the straight line over again."""
    return list({runner.label: runner for runner in runners}.values())


def delivered(winners: Winners, outputs: int) -> Outcome:
    """The winners as one outcome, with the way to fit its folds."""
    parts = [Part(runner.method.name, runner.settings(runner.learnt), share) for runner, share in winners]
    outcomes = [runner.best_known for runner, _ in winners]
    if len(winners) == 1:
        return replace(outcomes[0], stop_reason=StopReason.SOLVED, chosen={}, parts=parts)
    shares = np.outer([share for _, share in winners], np.ones(outputs))
    spreads = tuple(outcome.spread for outcome in outcomes if outcome.spread)
    freedoms = [outcome.freedoms(outputs) for outcome in outcomes]
    return Outcome(
        blend([outcome.core for outcome in outcomes], shares),
        StopReason.SOLVED,
        parts=parts,
        bounds=next((outcome.bounds for outcome in outcomes if outcome.bounds is not None), None),
        spread=Mixed(spreads, shares) if len(spreads) == len(outcomes) else None,
        freedom=(shares * freedoms).sum(axis=0).tolist(),
    )


class Arena:
    def __init__(self, job: Job, samples: Samples, split: Split, is_reported: bool) -> None:
        """`is_reported` says that `split` is the one whose error the driver reports."""
        self.job, self.samples, self.split, self.is_reported = job, samples, split, is_reported
        self.is_whole = job.splitter is not None and samples is job.splitter.samples
        self.held = samples.take(split.held)
        self.training = [fold.training(samples) for fold in split.folds]
        self.predictions: dict[Runner, list[Array]] = {}  # one for each fold so far
        self.finishers = 0

    def predicted(self, winners: Winners) -> Array:
        return np.sum([share * np.concatenate(self.predictions[runner]) for runner, share in winners], axis=0)

    def residuals(self, winners: Winners) -> Array:
        """Weighted, for the folds run so far: (rows, outputs)."""
        predicted = self.predicted(winners)
        held = self.held.take(slice(len(predicted)))
        residuals = held.weighted(predicted - held.y)
        if self.job.settings["robust"]:  # outliers must not pick the winner
            first = next(iter(self.predictions.values()))[0]
            limit = _OUTLIER_DEVIATIONS * robust_deviation(first - self.held.y[: len(first)])
            residuals = np.clip(residuals, -limit, limit)
        return residuals

    def losses(self, runner: Runner) -> Array:
        return np.mean(self.residuals([(runner, 1.0)]) ** 2, axis=1)

    def _misses(self, runner: Runner) -> Array:
        predicted = self.job.scaling.to_user(self.predicted([(runner, 1.0)]))
        return predicted - self.job.scaling.to_user(self.held.y[: len(predicted)])

    def error(self, runner: Runner) -> float:
        return rms(self._misses(runner))

    def standing(self, runner: Runner) -> tuple[float, float]:
        """Its error in the user's units, and the standard error of that."""
        misses = self._misses(runner)
        error = rms(misses)
        shares = np.mean((misses / error) ** 2, axis=1) if 0 < error < np.inf else np.zeros(1)
        return error, float(np.nan_to_num(error * shares.std()) / (2 * np.sqrt(len(shares))))

    @property
    def complete(self) -> list[Runner]:
        return [runner for runner, folds in self.predictions.items() if len(folds) == len(self.training)]

    def _fit_fold(self, runner: Runner, fold: int) -> tuple[Outcome, Array]:
        job = replace(self.job, seed=self.job.seed + fold + 1)
        outcome = fit_fold(runner.method, job, runner.settings(runner.learnt), self.training[fold])
        return outcome, predict_on(job.scaling, outcome, self.samples.take(self.split.folds[fold].held).u)

    def run_folds(
        self,
        runners: Sequence[Runner],
        folds: range,
        progress: tuple[float, float],
        beside: Sequence[Callable[[], None]] = (),
    ) -> Steps[None]:
        """`beside` is other work, which shares the cores."""
        tasks = [(runner, fold) for runner in runners for fold in folds]
        calls: list[Callable[[], Any]] = [*beside, *(partial(self._fit_fold, *task) for task in tasks)]
        with Batch(call, calls) as every:
            results = islice(every, len(beside), None)
            for done, ((runner, fold), (outcome, predicted)) in enumerate(zip(tasks, results, strict=True), 1):
                runner.first_fold = runner.first_fold or outcome
                self.predictions.setdefault(runner, []).append(predicted)
                history = {}
                if fold == len(self.training) - 1:
                    self.finishers += 1
                    errors = {VALIDATION: self.error(runner), BEST_SO_FAR: min(map(self.error, self.complete))}
                    history = history_row(self.finishers, errors)
                if fold == folds[-1]:
                    leaders = self.winners(1) if self.complete else [(min(self.predictions, key=self.error), 1.0)]
                    yield self.step(leaders, progress[0] + (progress[1] - progress[0]) * done / len(tasks), history)

    def drop_losers(self, runners: Sequence[Runner], most: int) -> None:
        losses = {runner: self.losses(runner) for runner in self.predictions}
        count = min(map(len, losses.values()))
        leader = min((values[:count] for values in losses.values()), key=lambda values: float(values.mean()))
        margin = 1 + _HOPELESS * min(1, _FEW_TESTS / count)
        ranked = sorted(runners, key=lambda runner: float(losses[runner][:count].mean()))
        for place, runner in enumerate(ranked):
            runner.dropped = place >= most or is_clearly_worse(losses[runner][:count], leader, margin)

    def _shares(self, runners: list[Runner], most: int) -> Winners:
        residuals = np.array([self.residuals([(runner, 1.0)]).ravel() for runner in runners])
        steady = next((k for k, runner in enumerate(runners) if runner.candidate.is_steady), None)
        shares = choose_shares(residuals, list(map(self._size, runners)), most, steady)
        return [(runner, float(share)) for runner, share in zip(runners, shares, strict=True) if share]

    def _size(self, runner: Runner) -> int:
        """The leader is fitted already and can be steered by hand. Unless it outnumbers the rows, only a plane is simpler."""
        size = (runner.first_fold or runner.best_known).core.size
        plane = (self.samples.inputs + 1) * self.held.y.shape[1]
        return min(size, plane + 1) if runner.candidate.leads and size < self.samples.y.size else size

    def winners(self, most: int) -> Winners:
        """At most `most` runners. A core that works in the user's units cannot be added to those that do not."""
        best = self._shares(self.complete, 1)
        if most == 1 or best[0][0].best_known.scaling:
            return best
        return self._shares(_distinct(runner for runner in self.complete if not runner.best_known.scaling), most)

    @property
    def has_trend(self) -> bool:
        """Whether the simplest candidate, a plane, explains much. If not, there is no slope to carry past the data.

        This asks of unseen rows whether to bound at all. `output_bounds` asks of each output how far the bounds go.
        """
        simplest = min(self.predictions, key=lambda runner: runner.best_known.core.size)
        return bool(self.losses(simplest).mean() < _TRENDLESS * self.held.y.var(axis=0).mean())

    def unseen(self, winners: Winners) -> Unseen | None:
        has_run = all(runner in self.complete for runner, _ in winners)
        return Unseen(self.split, self.predicted(winners)) if self.is_reported and has_run else None

    def outcome(self, winners: Winners) -> Outcome:
        board, shares = [], dict(winners)
        by_share = sorted(self.predictions, key=lambda runner: shares.get(runner, 0.0))  # so that a winner is kept
        for runner in _distinct(by_share):
            chosen = runner.outcome.chosen if runner.outcome and runner.candidate.leads else runner.finale
            settings, size = {**runner.candidate.settings, **chosen}, runner.best_known.core.size
            share = shares.get(runner, 0.0)
            error, doubt = self.standing(runner)
            board.append(Entry(runner.label, runner.method.name, settings, error, size, share, runner.dropped, doubt))
        board.sort(key=lambda entry: (entry.dropped, entry.error))
        outcome = delivered(winners, self.held.y.shape[1])
        return replace(outcome, iterations=len(board), unseen=self.unseen(winners), leaderboard=board)

    def step(self, winners: Winners, progress: float, history: dict[str, Array]) -> Step:
        best = self.outcome(winners)
        return Step(self.finishers, progress, best.core, history, best, scaling=best.scaling)
