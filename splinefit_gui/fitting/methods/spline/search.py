"""The search over grids and penalties, judged on each row as if it had been left out."""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import numpy as np

from splinefit_gui.base.parallel import Batch
from splinefit_gui.fitting.core.settings import AUTO, as_list
from splinefit_gui.fitting.core.steps import Outcome, Step, Steps
from splinefit_gui.fitting.methods.spline.banded import solve_work
from splinefit_gui.fitting.methods.spline.design import FEW_ROWS, Design, Designer, Trial
from splinefit_gui.fitting.methods.spline.knots import is_uneven
from splinefit_gui.fitting.methods.spline.penalty import PENALTIES
from splinefit_gui.reporting.report import StopReason

# Coefficients along an axis, as a geometric mean over the axes.
_LADDERS = {1: tuple(10 * 2**k for k in range(17)), 2: (8, 13, 20, 30, 46, 72, 100), 3: (5, 7, 10, 13, 16)}
_CHEAP_CURVE, _CHEAP_SURFACE = 2560, 20
_HINT, _PROOF = 1.5, 4.0  # standard errors of detail in the residuals that justify a cheap grid, and a dear one
_GRIDDED_LADDER = (40, 150, 500)
_THREADED_WORK = 3e6  # smaller solves spend their time in Python, where a second thread only gets in the way
_STRAINED = 0.4  # the share of its coefficients that a fit may use before the grid is what smooths it
_BEATEN = 0.08  # in merit; a penalty so far behind is not tried on finer grids
_EXACT = 1e-18
_PRECISE = 1e-4
_CHARGE_FOR_SIZE = 0.002  # only enough to break a tie
_CHARGE_FOR_WILDNESS = 0.15


class Search:
    def __init__(self, designer: Designer) -> None:
        self.designer, self.settings = designer, designer.job.settings
        self.inputs, self.rows = designer.samples.inputs, len(designer.samples) / designer.job.drift_span
        self.trials: list[Trial] = []
        self._progress = 0.0
        self._best: Trial | None = None

    def _setting(self, name: str, automatic: Any) -> Any:
        return automatic if self.settings[name] == AUTO else self.settings[name]

    def _penalties(self) -> list[str]:
        names = ["second", "third"]
        if self.settings["smoothing"] != AUTO:
            names = ["second"]
        elif self.inputs > 1 and not self.designer.gridded:
            names = ["field2", "third", "field3", "second"]
            if self.settings["grid"] != AUTO and self.rows > 5000:
                names = ["field2", "third"]

        def has_rows_for(name: str) -> bool:
            """A plain penalty leaves a polynomial free, which the rows alone must settle, with some to spare."""
            free = PENALTIES[name].order ** self.inputs
            return PENALTIES[name].field or self.rows >= (free + 1 if self.inputs == 1 else 2 * free)

        supported = list(filter(has_rows_for, names))
        return as_list(self._setting("penalty", supported or ["second"]))

    def _merit(self, trial: Trial) -> float:
        """The score, with small charges: for size, for a profile that was itself fitted to the rows, and for running
        wild where nothing was measured, which no left-out row can reveal."""
        size = _CHARGE_FOR_SIZE * min(1, 1000 / self.rows) * math.log(math.prod(trial.design.grid))
        wildness = _CHARGE_FOR_WILDNESS * math.log(max(2 * trial.overshoot, 1))
        # Each thing that is chosen can win by luck: a profile always, and among few rows even a single weight.
        chosen = float(self.inputs) if trial.design.adaptive else 0.0
        if self.rows < FEW_ROWS:
            chosen += 3 * trial.solution.freedom
        return math.log(trial.score) + size + wildness + 2 * chosen / self.rows

    @property
    def best(self) -> Trial:
        assert self._best
        return self._best

    def _grid(self, mean: int, degree: int) -> tuple[int, ...]:
        """More coefficients for an axis that needs less smoothing, but no more than its distinct values can use."""
        most = np.array([len(values) for values in self.designer.levels])
        if self.designer.gridded:
            return tuple(np.minimum(most, mean).tolist())
        if self.inputs == 1 and mean > _CHEAP_CURVE:
            return (min(mean, len(self.designer.samples)),)
        most = 2 * most + degree if self.inputs == 1 else most + degree - 1
        shares = 1 / np.clip(self.best.smoothing, 0.2 / mean, 0.5) ** 0.7 if self.trials else np.ones(self.inputs)
        shares = np.clip(shares / np.exp(np.log(shares).mean()), 0.4, 2.5)
        counts = np.minimum(mean * shares, most)
        if (open_axes := counts < most).any():
            counts[open_axes] *= min((mean**self.inputs / counts.prod()) ** (1 / open_axes.sum()), 2)
        return tuple(np.clip(counts.round(), degree + 1, np.maximum(most, degree + 1)).astype(int).tolist())

    def _try(self, designs: Sequence[Design]) -> Steps[list[Trial]]:
        designs = [design for design in designs if all(design != trial.design for trial in self.trials)]
        nearest = {trial.design.penalty: trial for trial in self.trials if not trial.design.adaptive}
        fallback, found = self.best if self.trials else None, []

        def fit(design: Design) -> Trial:
            trial = self.designer.fit(design, nearest.get(design.penalty, fallback))
            assert trial.score >= 0  # worked out here, on the same thread
            return trial

        for design in designs:
            self.designer.system(design)
        threaded = any(solve_work(design.grid, 4) > _THREADED_WORK for design in designs)
        with Batch(fit, designs) if threaded else nullcontext(map(fit, designs)) as trials:
            for trial in trials:
                self.trials.append(trial)
                found.append(trial)
                self._best = min(self._best or trial, trial, key=self._merit)
                yield self._step(trial)
        return found

    def _step(self, trial: Trial) -> Step:
        best, job = self.best, self.designer.job
        self._progress += (0.95 - self._progress) * 0.12
        # A monotone fit is never shown, or delivered by Stop, without its constraint.
        core = (
            self.designer.deliver(best)[0]
            if any(self.designer.directions) and job.watched
            else best.system.spline(best.solution)
        )
        training, left_out = np.sqrt(trial.errors)
        history = job.errors(len(self.trials), trial.system.spline(trial.solution), training, left_out)
        return Step(
            len(self.trials), self._progress, core, history, Outcome(core, StopReason.STOPPED, chosen=best.chosen)
        )

    def _may_hide_detail(self, leader: Trial, mean: int) -> bool:
        """A ripple shows no gain at all until the grid resolves it, so a curve goes on until it leaves only noise."""
        if self.settings["smoothing"] != AUTO or leader.score <= 1e-12:
            return False
        if self.inputs > 1:
            return self.inputs == 2 and mean < _CHEAP_SURFACE
        is_cheap = mean < _CHEAP_CURVE
        may_go_on = is_cheap or self.designer.job.drift_span == 1
        return may_go_on and self.designer.leaves_detail(leader, _HINT if is_cheap else _PROOF)

    def _climb(self, degree: int, knots: str, penalties: list[str], ladder: Sequence[int]) -> Steps[None]:
        """Refine the grid while that helps, or while the fit uses much of the freedom that it has."""
        adaptive, previous = self.settings["adaptive"] is True, math.inf
        for mean in ladder:
            grid = (
                self._grid(mean, degree)
                if self.settings["grid"] == AUTO
                else tuple(self.designer.job.per_input("grid"))
            )
            size, width = math.prod(grid), max(degree, 3) + 1
            affordable = self.designer.gridded or solve_work(grid, width) < min(3e5 * self.rows, 1.5e9) + 2e7
            if previous < math.inf and not (affordable and size <= 7 * self.rows):
                return
            found = yield from self._try([Design(grid, degree, knots, name, adaptive) for name in penalties])
            if not found:
                return
            leader = min(found, key=self._merit)
            gained = leader.score < previous * (1 - 0.02 * min(1, 3000 / self.rows))
            strained = leader.solution.freedom > _STRAINED * size
            if leader.score < _EXACT or self.settings["grid"] != AUTO:
                return
            if not (gained or strained or self._may_hide_detail(leader, mean)):
                return
            if previous < math.inf:
                penalties = [each.design.penalty for each in found if self._merit(each) < self._merit(leader) + _BEATEN]
            previous = min(previous, leader.score)

    def _try_quintic(self, ladder: Sequence[int]) -> Steps[None]:
        """For very smooth and exact rows, on grids up to about the best so far."""
        is_open = self.settings["degree"] == self.settings["penalty"] == AUTO
        is_smooth = self.best.score < _PRECISE and self.best.penalty.order > 2
        if is_open and is_smooth and self.rows > 3 * 4**self.inputs:
            reached = math.prod(self.best.design.grid) ** (1 / self.inputs)
            rungs = [mean for mean in ladder if reached / 3 < mean <= 1.2 * reached]
            yield from self._climb(5, self.best.design.knots, ["fourth"], rungs)

    def _try_adaptive(self) -> Steps[None]:
        best, plain = self.best.design, self.best.score
        is_open = self.settings["adaptive"] == AUTO and not self.designer.gridded
        if not (is_open and self.rows >= 15 * self.inputs and solve_work(best.grid, 4) < 1e8):
            return
        grid, penalties = best.grid, [best.penalty]
        if self.inputs == 1:  # a curve can afford a finer grid, and every penalty
            grid = max(grid, self._grid(min(2 * grid[0], 640), best.degree))
            penalties += self._penalties()
        for name in dict.fromkeys(penalties):
            found = yield from self._try([replace(best, grid=grid, penalty=name, adaptive=True)])
            if not (found and found[0].score < plain):
                break

    def run(self) -> Steps[Trial]:
        designer, settings = self.designer, self.settings
        ladder = _GRIDDED_LADDER if designer.gridded else _LADDERS[self.inputs]
        # With a grid given, the rest stays plain: such a fit is meant to be quick and predictable.
        searching = settings["grid"] == AUTO and settings["smoothing"] == AUTO
        uneven = searching and not designer.gridded and any(map(is_uneven, designer.levels))
        degree = self._setting("degree", 3)
        knots = self._setting("knots", "data" if uneven and self.inputs == 1 else "even")
        yield from self._climb(degree, knots, self._penalties(), ladder)
        if not searching or self.best.score < _EXACT:
            return self.best
        if uneven and self.inputs > 1 and settings["knots"] == AUTO:
            yield from self._try([replace(self.best.design, knots="data")])
        yield from self._try_quintic(ladder)
        yield from self._try_adaptive()
        return self.best
