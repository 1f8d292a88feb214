"""The controller. It owns the document and every running task; panels and views observe it, never each other."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from PySide6.QtCore import Signal

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.problem import Problem, Source, TableSource
from splinefit_gui.fitting.core.settings import Settings
from splinefit_gui.fitting.core.steps import SampleUpdate
from splinefit_gui.fitting.driver import Request, Update
from splinefit_gui.fitting.sweep import Sweep
from splinefit_gui.models.model import Model
from splinefit_gui.project.document import Document, GroupRun, Run, State, Swept
from splinefit_gui.reporting.answers.question import Question
from splinefit_gui.reporting.report import Entry
from splinefit_gui.ui.composing import Carried, Moment, compose
from splinefit_gui.ui.notice import Notice
from splinefit_gui.ui.running import TaskRunner
from splinefit_gui.ui.scene import Scene, chart_of
from splinefit_gui.ui.tasks import BatchTask, FitTask, GroupsTask, Task, describe

_GROUPS_FRAME_SECONDS = 0.6  # many curves take a while to draw

Tool = Literal["", "exclude", "draw"]
_LASTING_VIEW = ("tab", "surface")  # choices that carry over from one set of data to the next


class Session(TaskRunner):
    document_changed = Signal()
    scene_changed = Signal()
    plot_chosen = Signal(object)  # a plot that the user wants to edit
    answer_chosen = Signal(object)  # an answer to be saved
    file_asked = Signal(object)  # a question to be put to every row of a file

    def __init__(self) -> None:
        super().__init__()
        self.document = Document()
        self.document.observers.append(self._document_changed)
        self.scene: Scene | None = None
        self.fitting: FitTask | None = None
        self.grouping: GroupsTask | None = None
        self._groups_drawn: tuple[float, GroupRun | None] = (0.0, None)  # when, and what
        self.batch: BatchTask | None = None  # while it runs; views come and go without it
        self.failure = ""
        self.live = True
        self.tool: Tool = ""
        self.canvas: Any = None  # while drawing, the plot's axes, which stand still under the hand
        self.pace: float | None = None
        self.output = 0
        self.selected: tuple[int, ...] = ()
        self.compared: tuple[int, ...] = ()
        self.view: dict[str, Any] = {}  # the views' own choices, saved with a project
        self._scrubbed: tuple[int, Model] | None = None
        self._carried: Carried | None = None
        self._samples: list[SampleUpdate] = []
        self._drawn: Update | None = None
        self._waiting: object = None  # the gesture of an edit whose fit has not begun
        self._queued: tuple[list[Request], list[Run]] | None = None  # for a comparison: still to fit, and fitted

    @property
    def state(self) -> State:
        return self.document.state

    @property
    def table_source(self) -> TableSource | None:
        """Where the data is a table, and not a formula."""
        source = self.state.problem and self.state.problem.source
        return source if isinstance(source, TableSource) else None

    # Tasks

    def close(self) -> None:
        self.fitting = self.grouping = self._waiting = None
        super().close()

    def _follow_tasks(self) -> None:
        if self.fitting and self.fitting.newest is not self._drawn:
            self._samples = []
            self.redraw()
        if self.grouping and time.monotonic() > self._groups_drawn[0] + _GROUPS_FRAME_SECONDS:
            self._groups_drawn = time.monotonic(), self.grouping.so_far
            self.redraw()
        if self._waiting and (self.fitting is None or self.fitting.newest):
            self.fit(gesture=self._waiting)

    # Fitting

    def _drop_fit(self) -> None:
        self.abandon(self.fitting)
        self.abandon(self.grouping)
        self.fitting = self.grouping = self._waiting = self._drawn = self._scrubbed = self._queued = None
        self._samples, self.failure = [], ""

    def fit(self, paused: bool = False, gesture: object = None, paced: bool = True) -> None:
        problem, request = self.state.problem, self.state.request
        if problem is None or problem.is_blank:
            return
        self._drop_fit()
        self.compared = ()
        if problem.by:
            self.grouping = GroupsTask(problem, request, gesture, self.state.groups, self._woken.emit)
            self._groups_drawn = time.monotonic(), self._finished_groups
            self._begin(self.grouping, self._groups_ended)
        else:
            self.fitting = FitTask(problem, request, self.pace if paced else None, paused, gesture, self._woken.emit)
            self._begin(self.fitting, self._fit_ended)

    def _show_failure(self, task: Task) -> None:
        self.failure = describe(task.error) if task.error else tr("The fit was stopped before it had a model.")
        self.redraw()

    def _fit_ended(self, task: Task) -> None:
        assert isinstance(task, FitTask)
        queued = self._queued
        self.fitting = self._drawn = self._scrubbed = self._carried = self._queued = None
        self._samples = []
        if task.value:
            run = Run(0, task.problem, task.request, task.value, checkpoints=task.checkpoints)
            self.document.add_run(run, task.gesture)
            if queued and self.state.run:
                requests, fitted = queued
                self.compare(requests, [*fitted, self.state.run])
        elif not self._waiting:
            self._show_failure(task)

    def _groups_ended(self, task: Task) -> None:
        assert isinstance(task, GroupsTask)
        self.grouping = self._carried = None
        if (groups := task.so_far) and groups.grouped.fitted:
            self.document.add_groups(groups, task.gesture)
        else:
            self._show_failure(task)

    @property
    def _finished_groups(self) -> GroupRun | None:
        groups, problem = self.state.groups, self.state.problem
        return groups if groups and problem and groups.problem.source == problem.source else None

    @property
    def groups(self) -> GroupRun | None:
        """Of the data on show: those fitted so far, or else the last."""
        return self._groups_drawn[1] if self.grouping else self._finished_groups

    @property
    def shows_all_groups(self) -> bool:
        is_grouped = self.scene and self.state.problem and self.state.problem.by
        return bool(is_grouped and self.view.get("tab", "Fit") == "Fit" and self.view.get("group") != self.group)

    @property
    def group(self) -> str | None:
        """The one whose rows the scene holds."""
        return getattr(self.scene.problem.source, "group", None) if self.scene else None

    @property
    def problem_on_show(self) -> Problem | None:
        return self.state.problem and self.state.problem.of_group(self.group)

    @property
    def run_on_show(self) -> Run | None:
        """Never one left from other data, or one that a running fit is about to replace."""
        run, problem = self.state.run, self.state.problem
        if not problem or self.fitting or self.grouping:
            return None
        if problem.by:
            return self.groups and self.groups.run_of(self.group)
        return run if run and run.problem.source == problem.source else None

    @property
    def exported_run(self) -> Run:
        """The run on show, for commands that are enabled only while there is one."""
        run = self.run_on_show
        assert run
        return run

    def compare(self, requests: Sequence[Request], fitted: Sequence[Run] = ()) -> None:
        """Fit each in turn, at full speed, and then show them together."""
        if not requests:
            self.document.change(request=fitted[0].request)
            self.show_runs(fitted)
            return
        gesture = object()
        self.document.change(gesture, request=requests[0])
        self.fit(gesture=gesture, paced=False)
        self._queued = list(requests[1:]), list(fitted)

    @property
    def paused(self) -> bool:
        return bool(self.fitting and self.fitting.paused)

    def pause(self, paused: bool, steps: int = 0) -> None:
        if self.fitting:
            self._scrubbed = None
            self.fitting.steer(paused=paused, pace=self.pace, steps=steps)
            if not self._samples:
                self._drawn = None  # the next poll draws it again, in full detail
        self.activity_changed.emit()

    def step(self) -> None:
        if self.fitting:
            self.pause(True, steps=1)
        else:
            self.fit(paused=True)

    def stop(self) -> None:
        self._waiting = self._queued = None
        if task := self.fitting or self.grouping:
            task.stop()

    def set_pace(self, pace: float | None) -> None:
        self.pace = pace
        self.pause(self.paused)

    def set_mode(self, live: bool | None = None, tool: Tool | None = None) -> None:
        self.live = self.live if live is None else live
        if tool not in (None, self.tool):
            self.tool, self.canvas = tool or "", None
            self.redraw()
        self.activity_changed.emit()

    @property
    def can_step_sample(self) -> bool:
        return bool(self.paused and self._drawn and self._drawn.step.next_samples)

    def next_sample(self) -> SampleUpdate | None:
        """The update that a paused fit would make next."""
        explain = self._drawn.step.next_samples if self._drawn and self.paused else None
        return explain(len(self._samples)) if explain else None

    def step_sample(self) -> None:
        if sample := self.next_sample():
            self._samples.append(sample)
            self._scrubbed = None
            self.redraw()

    # Batches

    def start_batch(self, plan: Sweep) -> None:
        """Raises InputError, and starts nothing, if the plan is unsound."""
        plan.check()
        if problem := self.problem_on_show:
            self.abandon(self.batch)
            self.batch = BatchTask(problem, plan, self._woken.emit)
            self._begin(self.batch, self._batch_ended)

    def _batch_ended(self, task: Task) -> None:
        assert isinstance(task, BatchTask)
        self.batch = None
        if task.error:
            self.complain(task.error)
        elif task.cells:
            self.document.change(sweep=Swept(task.problem, task.plan, task.cells))

    @property
    def sweep(self) -> Swept | None:
        """The one under way, or else the last, if it is of the data on show."""
        batch, problem = self.batch, self.problem_on_show
        swept = Swept(batch.problem, batch.plan, list(batch.cells)) if batch else self.state.sweep
        return swept if swept and problem and swept.problem.subject == problem.subject else None

    # Edits

    def _edited(self, gesture: object, always: bool = False, paced: bool = True) -> None:
        if not (self.live or always):
            return
        # During a drag, the fit under way may show its first model before the newest value takes over.
        if self.fitting and self.fitting.gesture is gesture and self.fitting.newest is None:
            self._waiting = gesture
        else:
            self.fit(paused=self.paused and not always, gesture=gesture, paced=paced)

    def open(
        self,
        problem: Problem,
        request: Request | None = None,
        pace: float | None = None,
        *,
        lesson: str | None = None,
        view: Mapping[str, Any] | None = None,
        paused: bool = False,
    ) -> None:
        gesture = object()
        before = self.state.problem
        self.pace = pace
        if view is not None or before is None or before.subject != problem.subject:
            kept = {name: self.view[name] for name in _LASTING_VIEW if name in self.view}
            if kept.get("tab") == "Sweep":  # it would be empty
                del kept["tab"]
            self.view = {**kept, **(view or {})}
            self.canvas = None
            self.tool = "draw" if problem.is_blank else ""
        self.compared, self._carried = (), None
        is_alike = before is not None and before.columns == problem.columns  # as the next file of a series is
        questions = self.state.questions if is_alike else ()
        self.document.change(gesture, problem=problem, request=request or Request(), lesson=lesson, questions=questions)
        self.fit(paused, gesture)
        self.activity_changed.emit()

    def configure(
        self, settings: Settings, method: str | None = None, gesture: object = None, always: bool = False
    ) -> None:
        gesture, before = gesture or object(), chart_of(self.state.request)
        self.document.configure(settings, method, gesture)
        after = chart_of(self.state.request)
        if self.pace and after.pace != before.pace:  # its iterations are of another kind
            self.pace = after.pace
        self._edited(gesture, always)

    def use_request(
        self, request: Request, always: bool = True, problem: Problem | None = None, paced: bool = True
    ) -> None:
        gesture = object()
        self.document.change(
            gesture, request=request, problem=problem.of_group(None) if problem else self.state.problem
        )
        self._edited(gesture, always, paced)

    def change_source(self, source: Source, gesture: object = None) -> None:
        """Raises InputError, and changes nothing, if the source gives no rows."""
        problem, scene = Problem(source), self.scene
        problem.require_rows()
        gesture = gesture or object()
        self._carried = Carried(problem, scene) if scene and scene.subject == problem.subject else None
        self.document.change_source(source, gesture)
        self._edited(gesture)

    def add_question(self, question: Question) -> None:
        self.view["question"] = len(self.state.questions)
        self.document.change(questions=(*self.state.questions, question))

    def restyle(self, gesture: object = None, **changes: Any) -> None:
        if (looks := replace(self.state.looks, **changes)) != self.state.looks:
            self.document.change(gesture, looks=looks)

    def toggle_rows(self, ids: Array) -> None:
        if self.scene and self.scene.own_grid:
            self.noticed.emit(
                Notice(tr("This method samples the formula itself, so no point can be left out."), "info")
            )
        elif self.state.problem and len(ids):
            gesture = object()
            self.document.change(gesture, problem=self.state.problem.toggled(ids))
            self._edited(gesture)

    def hold(self, problem: Problem, model: Model | None) -> None:
        """Show what the hand is doing. The document hears of it only from `edit`."""
        if self.scene:
            self._drop_fit()
            self.compared, self._carried = (), Carried(problem, replace(self.scene, model=model), held=True)
            self.redraw()

    def let_go(self) -> None:
        """End a `hold` that no edit has followed."""
        if self._carried and self._carried.held:
            self._carried = None
            self.redraw()

    def edit(self, problem: Problem, settings: Settings | None = None) -> None:
        """Rows or knots changed by hand. The fit follows at full speed. Raises InputError if no row would be usable."""
        if not problem.is_blank:
            problem.dataset()
        gesture, followed = object(), bool(self._carried and self._carried.held)
        self._carried = Carried(problem, self.scene, followed=followed) if self.scene else None
        self.document.change(gesture, problem=problem.of_group(None))
        if settings:
            self.document.configure(settings, gesture=gesture)
        if self.live:
            self.fit(gesture=gesture, paced=False)

    def travel(self, move: Callable[[], None]) -> None:
        """Undo, redo or restore: whatever was being fitted no longer applies."""
        self._drop_fit()
        self._carried = None
        move()
        if not self.state.is_fitted and self.live and not (self.scene and self.scene.result):
            self.fit(gesture=object())
        self.activity_changed.emit()

    def begin_anew(self, state: State, view: dict[str, Any], path: str | None = None) -> None:
        """With nothing left of the work before, not even its undo."""
        self.abandon(self.batch)
        self.view = view
        self.pace = view.get("pace")
        self.tool = ""
        self.compared = ()
        self.batch = self.canvas = self.scene = None
        self.travel(lambda: self.document.reset(state, path))

    def show_runs(self, runs: Sequence[Run]) -> None:
        self._drop_fit()
        self.compared, self._carried = tuple(run.number for run in runs) if len(runs) > 1 else (), None
        if self.state.problem and runs[0].problem.source == self.state.problem.source:
            self.document.show_run(runs[0].number)
        else:
            self.document.restore(runs[0])
        self.activity_changed.emit()

    def _document_changed(self, before: State) -> None:
        old, new = before.problem, self.state.problem
        if (old and old.source) != (new and new.source):
            self._drop_fit()
            self.selected = ()
        if (old and old.subject) != (new and new.subject):
            self.output = 0
            self.abandon(self.batch)
            self.batch = None
        if new and new.is_blank:
            self.tool = "draw"
        self.failure = ""
        if before.run is not self.state.run or before.request != self.state.request:
            self._scrubbed = None
        self.document_changed.emit()
        self.redraw()

    # The scene

    def look_at(self, output: int | None = None, selected: tuple[int, ...] | None = None) -> None:
        self.output = self.output if output is None else output
        self.selected = self.selected if selected is None else selected
        self.redraw()

    def choose_view(self, name: str, value: Any) -> None:
        if self.view.get(name) != value:
            self.view[name] = value
            self.redraw()

    @property
    def checkpoints(self) -> Sequence[tuple[int, Model]]:
        if self.fitting:
            return self.fitting.checkpoints
        run = self.state.run
        return run.checkpoints if run and self.scene and self.scene.result and not self.scene.groups else ()

    @property
    def leaderboard(self) -> Sequence[Entry]:
        """A method's ranking stays in sight while its entries are tried one by one."""
        if (scene := self.scene) and scene.result:
            alike = (run for run in self.state.runs[::-1] if run.request.method == scene.request.method)
            boards = (run.result.summary.leaderboard for run in alike if run.problem.same_rows(scene.problem))
            label = scene.result.model.core.label
            listing = (board for board in boards if any(entry.label == label for entry in board))
            return scene.result.summary.leaderboard or next(listing, ())
        best = self._drawn and self._drawn.step.best
        return best.leaderboard if best else ()

    @property
    def is_scrubbing(self) -> bool:
        return self._scrubbed is not None

    def scrub(self, iteration: float | None) -> None:
        """Show the kept model nearest to `iteration`; with None, the newest again."""
        if self.fitting and iteration is not None:
            self.pause(True)
        kept = () if iteration is None else self.checkpoints
        self._scrubbed = min(kept, key=lambda each: abs(each[0] - (iteration or 0)), default=None)
        self.redraw()

    def redraw(self) -> None:
        self._drawn = self.fitting.newest if self.fitting else None
        sample = self._samples[-1] if self._samples else None
        groups = self.groups, self.view.get("group")
        moment = Moment(self.fitting, self._drawn, self._carried, self._scrubbed, sample, self.compared, *groups)
        try:
            scene = compose(self.state, moment, self.scene, self.output)
            self.scene = scene and replace(
                scene, selected=self.selected, coloured=self.view.get("colour by"), looks=self.state.looks
            )
        except InputError as error:
            self.scene, self.failure = None, str(error)
        self.scene_changed.emit()
