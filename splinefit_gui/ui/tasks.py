"""Work off the GUI thread. Python threads, since Qt's have stacks too small for OpenBLAS on macOS."""

import logging
import math
import threading
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from splinefit_gui.base.arrays import Array, grid_points, thinned
from splinefit_gui.base.errors import FitError, InputError
from splinefit_gui.base.language import tr
from splinefit_gui.base.parallel import Stopped, checkpoint, stoppable
from splinefit_gui.data.dataset import Dataset
from splinefit_gui.data.problem import Problem, usable_groups
from splinefit_gui.fitting.driver import Request, Update, run
from splinefit_gui.fitting.groups.fitting import GroupFit
from splinefit_gui.fitting.groups.grouped import Grouped
from splinefit_gui.fitting.result import Result
from splinefit_gui.fitting.sweep import Cell, Sweep
from splinefit_gui.models.model import Model
from splinefit_gui.project.document import GroupRun

MOST_CHECKPOINTS = 120
_CHECKPOINT_WEIGHTS = 300_000  # for one run


def describe(error: BaseException) -> str:
    if isinstance(error, InputError | FitError):
        return str(error)
    if isinstance(error, MemoryError):
        return tr("There is not enough memory for this.")
    logging.getLogger("splinefit").error("A task failed", exc_info=error)
    return tr(
        "This failed unexpectedly ({error}). Your work is safe, and the log has the details.",
        error=f"{type(error).__name__}: {error}",
    )


class Task:
    """One job on its own thread. It has exactly one ending: a `value`, an `error`, or neither if it was stopped."""

    def __init__(self, work: Callable[["Task"], Any], wake: Callable[[], None]) -> None:
        self.signal, self.wake = threading.Event(), wake
        self.value: Any = None
        self.error: Exception | None = None
        self.progress, self.ended = 0.0, False
        self.thread = threading.Thread(target=self._run, args=(work,), name="splinefit-task", daemon=True)

    def _run(self, work: Callable[["Task"], Any]) -> None:
        try:
            with stoppable(self.signal):
                self.value = work(self)
        except Stopped:
            pass
        except Exception as error:
            self.error = error
        finally:
            self.ended = True
            self.wake()

    def set_progress(self, fraction: float) -> None:
        self.progress = fraction

    def stop(self) -> None:
        self.signal.set()


def glimpsed_points(data: Dataset) -> Array:
    """Where a sweep's fits are sampled for their small pictures: along a curve, over a map, or at some rows."""
    if len(data.inputs) > 2:
        return data.inputs_at(thinned(len(data), 200))
    axes = []
    for column in data.x.T:
        low, high = column.min(), column.max()
        spans_decades = 0 < 50 * low < high and np.median(column) < 0.1 * high
        axes.append((np.geomspace if spans_decades else np.linspace)(low, high, 150 if len(data.inputs) == 1 else 24))
    return grid_points(axes)


class BatchTask(Task):
    """Many fits of one problem. `cells` grows as they finish."""

    def __init__(self, problem: Problem, plan: Sweep, wake: Callable[[], None]) -> None:
        super().__init__(lambda _: self._fit_all(), wake)
        self.problem, self.plan = problem, plan
        self.cells: list[Cell] = []

    def _fit_all(self) -> None:
        for cell in self.plan.run(self.problem.dataset(), glimpsed_points(self.problem.dataset())):
            self.cells.append(cell)
            self.progress = len(self.cells) / math.prod(self.plan.shape)


class FitTask(Task):
    """Consumes the driver's steps at a pace. The screen reads only `newest`; history and checkpoints are kept apart."""

    def __init__(
        self,
        problem: Problem,
        request: Request,
        pace: float | None,
        paused: bool,
        gesture: object,
        wake: Callable[[], None],
    ) -> None:
        super().__init__(lambda _: self._fit(), wake)
        self.problem, self.request, self.gesture = problem, request, gesture
        self.pace, self.paused = pace, paused
        self.newest: Update | None = None
        self.checkpoints: list[tuple[int, Model]] = []
        self._series: dict[str, list[Array]] = {}
        self._steps_allowed, self._spacing = 0, 1
        self._gate = threading.Condition()

    def steer(self, *, paused: bool, pace: float | None, steps: int = 0) -> None:
        with self._gate:
            self.paused, self.pace = paused, pace
            self._steps_allowed = self._steps_allowed + steps if paused else 0
            self._gate.notify()

    def stop(self) -> None:
        with self._gate:
            super().stop()
            self._gate.notify()

    def history(self) -> dict[str, Array]:
        with self._gate:
            for parts in self._series.values():
                parts[:] = [np.concatenate(parts)]
            return {name: parts[0] for name, parts in self._series.items()}

    @property
    def _iteration(self) -> int:
        return self.newest.step.iteration if self.newest else 0

    def _stride(self) -> int:
        """Short steps at first, so that the scrubber has something to show of the start."""
        if self.paused:
            return 1
        pace = self.pace
        return max(1, round(pace / 60) if pace else self._iteration // 10)

    def _keep(self, update: Update) -> None:
        with self._gate:
            for name, rows in update.step.history.items():
                self._series.setdefault(name, []).append(rows)
        if update.model is None:
            return
        is_first = self.newest is None
        self.newest, self.progress = update, update.step.progress
        if (is_first and self.pace) or update.result or self.paused:  # at full speed the end may be nearer than a frame
            self.wake()
        self._keep_checkpoint(update.step.iteration, update.model)

    def _keep_checkpoint(self, iteration: int, model: Model) -> None:
        """The list is replaced and never changed, since the GUI thread reads it."""
        kept = self.checkpoints
        if not kept or iteration >= kept[-1][0] + min(self._spacing, 1 + iteration // 8):
            self.checkpoints = kept = [*kept, (iteration, model)]
        if len(kept) > min(MOST_CHECKPOINTS, max(8, _CHECKPOINT_WEIGHTS // model.core.size)):
            start = len(kept) // 6  # where most happens, so none of it is dropped
            every_other = kept[start:][::-2][::-1]  # ending with the newest
            self.checkpoints = [*kept[:start], *every_other]
            self._spacing = 2 * max(self._spacing, iteration // len(kept))

    def _wait(self, since: float, iterations: int) -> None:
        with self._gate:
            while not self.signal.is_set():
                if not self.paused:
                    left = since + iterations / self.pace - time.perf_counter() if self.pace else 0.0
                    if left <= 0:
                        return
                    self._gate.wait(left)
                elif self._steps_allowed:
                    self._steps_allowed -= 1
                    return
                else:
                    self._gate.wait()

    def _fit(self) -> Result:
        updates = run(self.problem.dataset(), self.request, self._stride)
        while True:
            since = time.perf_counter()
            stride, before = self._stride(), self._iteration
            try:
                update = next(updates)
            except StopIteration as end:
                result: Result = end.value
                return result
            self._keep(update)
            if update.result is None:
                self._wait(since, min(max(update.step.iteration - before, 1), stride))


class GroupsTask(Task):
    """A fit for each group. `last` lends the results of groups whose rows and settings have not changed."""

    def __init__(
        self, problem: Problem, request: Request, gesture: object, last: GroupRun | None, wake: Callable[[], None]
    ) -> None:
        super().__init__(lambda _: self._fit_all(last), wake)
        self.problem, self.request, self.gesture = problem, request, gesture
        self.fitting: GroupFit | None = None

    @property
    def so_far(self) -> GroupRun | None:
        return (
            GroupRun(self.problem, self.request, self.fitting.so_far, self.value is not None) if self.fitting else None
        )

    def _fit_all(self, last: GroupRun | None) -> Grouped:
        assert self.problem.by
        known = {}
        if last and self.gesture and (last.problem.source, last.request) == (self.problem.source, self.request):
            changed = np.setxor1d(last.problem.excluded, self.problem.excluded)
            rows = usable_groups(self.problem.source)
            fitted = last.grouped.fitted.items()
            known = {name: result for name, result in fitted if not np.isin(rows[name].row_ids(), changed).any()}
        self.fitting = GroupFit(self.problem.groups(), self.problem.by, self.request, known)
        for _ in self.fitting.steps():
            checkpoint()
            self.progress = self.fitting.done / len(self.fitting.groups)
        return self.fitting.so_far
