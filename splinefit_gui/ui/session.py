"""The controller. It owns the document and every running task; panels and views observe it, never each other."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.problem import Problem, Source
from splinefit_gui.fitting.core.settings import Settings
from splinefit_gui.fitting.core.steps import SampleUpdate
from splinefit_gui.fitting.driver import Request, Update
from splinefit_gui.fitting.sweep import Sweep
from splinefit_gui.models.model import Model
from splinefit_gui.project.document import Document, Run, State
from splinefit_gui.project.examples import Example
from splinefit_gui.ui.scene import Scene, cloud_of
from splinefit_gui.ui.tasks import BatchTask, FitTask, Task, describe

FRAME_MILLISECONDS = 31


@dataclass(frozen=True)
class Notice:
    """A sentence across the top of the window, with what can be done about it."""

    text: str
    style: str = "bad"
    actions: Sequence[tuple[str, Callable[[], Any]]] = ()
    lasting: bool = False  # it comes back after other notices, until it is answered or dismissed


class Session(QObject):
    document_changed = Signal()
    scene_changed = Signal()
    activity_changed = Signal()  # a task began, paused or ended, or the pace or a mode changed
    ticked = Signal()  # each frame while any task runs
    noticed = Signal(object)  # a Notice, or None to clear it
    _woken = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.document = Document()
        self.document.observers.append(self._document_changed)
        self.scene: Scene | None = None
        self.fitting: FitTask | None = None
        self.batch: BatchTask | None = None  # the latest, running or ended; views come and go without it
        self.tasks: dict[Task, Callable[[Task], None] | None] = {}  # each with what to do when it ends
        self.failure = ""
        self.live, self.excluding = True, False
        self.pace: float | None = None
        self.output = 0
        self.selected: tuple[int, ...] = ()
        self.compared: tuple[int, ...] = ()
        self.view: dict[str, Any] = {}  # the views' own choices, saved with a project
        self._scrubbed: tuple[int, Model] | None = None
        self._samples: list[SampleUpdate] = []
        self._drawn: Update | None = None
        self._waiting: object = None  # the gesture of an edit whose fit has not begun
        self._timer = QTimer(self, interval=FRAME_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._poll)
        self._woken.connect(self._poll, Qt.ConnectionType.QueuedConnection)

    @property
    def state(self) -> State:
        return self.document.state

    # Tasks

    def _begin(self, task: Task, done: Callable[[Task], None] | None) -> None:
        self.tasks[task] = done
        task.thread.start()
        self._timer.start()
        self.activity_changed.emit()

    def start(self, work: Callable[[Task], Any], done: Callable[[Task], None] | None) -> Task:
        task = Task(work, self._woken.emit)
        self._begin(task, done)
        return task

    def abandon(self, task: Task | None) -> None:
        """Stop `task`, and ignore whatever it still delivers."""
        if task in self.tasks:
            self.tasks[task] = None
            task.stop()

    def close(self) -> None:
        self._timer.stop()
        self.fitting = self._waiting = None
        for task in self.tasks:
            self.abandon(task)
        for task in self.tasks:
            task.thread.join()
        self.tasks.clear()

    def _poll(self) -> None:
        for task in [task for task in self.tasks if task.ended]:
            task.thread.join()
            if done := self.tasks.pop(task, None):
                done(task)
            self.activity_changed.emit()
        if self.fitting and self.fitting.newest is not self._drawn:
            self._samples = []
            self.redraw()
        if self._waiting and (self.fitting is None or self.fitting.newest):
            self.fit(gesture=self._waiting)
        if not self.tasks:
            self._timer.stop()
        self.ticked.emit()

    # Fitting

    def _drop_fit(self) -> None:
        self.abandon(self.fitting)
        self.fitting = self._waiting = self._drawn = self._scrubbed = None
        self._samples, self.failure = [], ""

    def fit(self, paused: bool = False, gesture: object = None) -> None:
        if self.state.problem:
            self._drop_fit()
            self.compared = ()
            self.fitting = FitTask(self.state.problem, self.state.request, self.pace, paused, gesture, self._woken.emit)
            self._begin(self.fitting, self._fit_ended)

    def _fit_ended(self, task: Task) -> None:
        assert isinstance(task, FitTask)
        self.fitting = self._drawn = self._scrubbed = None
        self._samples = []
        if task.value:
            self.document.add_run(
                Run(0, task.problem, task.request, task.value, checkpoints=task.checkpoints), task.gesture
            )
        elif not self._waiting:
            self.failure = describe(task.error) if task.error else tr("The fit was stopped before it had a model.")
            self.redraw()

    @property
    def paused(self) -> bool:
        return bool(self.fitting and self.fitting.paused)

    def pause(self, paused: bool, steps: int = 0) -> None:
        if self.fitting:
            self._scrubbed = None
            self.fitting.steer(paused=paused, pace=self.pace, steps=steps)
            self._drawn = None if not self._samples else self._drawn  # the next poll draws it again, in full detail
        self.activity_changed.emit()

    def step(self) -> None:
        if self.fitting:
            self.pause(True, steps=1)
        else:
            self.fit(paused=True)

    def stop(self) -> None:
        self._waiting = None
        if self.fitting:
            self.fitting.stop()

    def set_pace(self, pace: float | None) -> None:
        self.pace = pace
        self.pause(self.paused)

    def set_mode(self, live: bool | None = None, excluding: bool | None = None) -> None:
        self.live = self.live if live is None else live
        self.excluding = self.excluding if excluding is None else excluding
        self.activity_changed.emit()

    @property
    def can_step_sample(self) -> bool:
        return bool(self.paused and self._drawn and self._drawn.step.next_samples)

    def step_sample(self) -> None:
        if self._drawn and self._drawn.step.next_samples:
            self._samples.append(self._drawn.step.next_samples(len(self._samples)))
            self._scrubbed = None
            self.redraw()

    # Batches

    def start_batch(self, plan: Sweep) -> None:
        """Raises InputError, and starts nothing, if the plan is unsound."""
        plan.check()
        if self.state.problem:
            self.abandon(self.batch)
            self.batch = BatchTask(self.state.problem, plan, self._woken.emit)
            self._begin(self.batch, None)

    # Edits

    def _edited(self, gesture: object, always: bool = False) -> None:
        if not (self.live or always):
            return
        # During a drag, the fit under way may show its first model before the newest value takes over.
        if self.fitting and self.fitting.gesture is gesture and self.fitting.newest is None:
            self._waiting = gesture
        else:
            self.fit(paused=self.paused and not always, gesture=gesture)

    def open(self, problem: Problem, request: Request | None = None, pace: float | None = None) -> None:
        gesture, self.pace = object(), pace
        self.document.change(gesture, problem=problem, request=request or Request())
        self._edited(gesture, always=True)

    def open_example(self, example: Example) -> None:
        self.noticed.emit(None)
        self.open(example.problem, example.request, example.pace)

    def configure(
        self, settings: Settings, method: str | None = None, gesture: object = None, always: bool = False
    ) -> None:
        gesture = gesture or object()
        self.document.configure(settings, method, gesture)
        self._edited(gesture, always)

    def use_request(self, request: Request, always: bool = True) -> None:
        gesture = object()
        self.document.change(gesture, request=request)
        self._edited(gesture, always)

    def change_source(self, source: Source) -> None:
        """Raises InputError, and changes nothing, if the source gives no rows."""
        Problem(source).all_rows()
        gesture = object()
        self.document.change_source(source, gesture)
        self._edited(gesture)

    def toggle_rows(self, ids: Array) -> None:
        if self.state.problem and len(ids):
            gesture = object()
            self.document.change(gesture, problem=self.state.problem.toggled(ids))
            self._edited(gesture)

    def travel(self, move: Callable[[], None]) -> None:
        """Undo, redo or restore: whatever was being fitted no longer applies."""
        self._drop_fit()
        move()
        if not self.state.is_fitted and self.live and not (self.scene and self.scene.result):
            self.fit(gesture=object())
        self.activity_changed.emit()

    def show_runs(self, runs: Sequence[Run]) -> None:
        self._drop_fit()
        self.compared = tuple(run.number for run in runs) if len(runs) > 1 else ()
        if self.state.problem and runs[0].problem.source == self.state.problem.source:
            self.document.show_run(runs[0].number)
        else:
            self.document.restore(runs[0])
        self.activity_changed.emit()

    def _document_changed(self, before: State) -> None:
        if (before.problem and before.problem.source) != (self.state.problem and self.state.problem.source):
            self._drop_fit()
            self.selected, self.output = (), 0
        if self.batch and not (self.state.problem and self.batch.problem.same_rows(self.state.problem)):
            self.abandon(self.batch)
            self.batch = None
        self._scrubbed, self.failure = None, ""
        self.document_changed.emit()
        self.redraw()

    # The scene

    def look_at(self, output: int | None = None, selected: tuple[int, ...] | None = None) -> None:
        self.output = self.output if output is None else output
        self.selected = self.selected if selected is None else selected
        self.redraw()

    @property
    def checkpoints(self) -> Sequence[tuple[int, Model]]:
        return self.fitting.checkpoints if self.fitting else self.state.run.checkpoints if self.state.run else ()

    @property
    def is_scrubbing(self) -> bool:
        return self._scrubbed is not None

    def scrub(self, iteration: float | None) -> None:
        """Show the kept model nearest to `iteration`; with None, the newest again."""
        if self.fitting and iteration is not None:
            self.pause(True)
        self._scrubbed = (
            None
            if iteration is None
            else min(self.checkpoints, key=lambda kept: abs(kept[0] - iteration), default=None)
        )
        self.redraw()

    def _compose(self, problem: Problem) -> Scene:
        state, task, before = self.state, self.fitting, self.scene
        scene = Scene(
            problem, cloud_of(problem.all_rows()), self.output, method=state.request.method, selected=self.selected
        )
        if task and (update := task.newest):
            self._drawn = update
            scene = replace(
                scene,
                model=update.model,
                result=update.result,
                history=task.history(),
                method=task.request.method,
                iteration=update.step.iteration,
                running=True,
                paused=task.paused,
            )
        elif task and before and before.cloud is scene.cloud:  # the old fit stays up until the new one has a model
            scene = replace(
                scene, model=before.model, result=before.result, history=before.history, method=before.method
            )
        elif (run := state.run) and run.problem.source == problem.source:
            compared = tuple(
                other
                for other in state.runs
                if other.number in self.compared and other.problem.source == problem.source
            )
            scene = replace(
                scene,
                model=run.result.model,
                result=run.result,
                history=run.result.history,
                method=run.request.method,
                compared=compared if len(compared) > 1 else (),
            )
        if self._scrubbed:
            scene = replace(scene, iteration=self._scrubbed[0], model=self._scrubbed[1])
        elif self._samples and scene.model:
            scene = replace(scene, sample=self._samples[-1], model=replace(scene.model, core=self._samples[-1].after))
        scales = (*scene.model.scaling.inputs, scene.model.scaling.outputs[self.output]) if scene.model else ()
        return replace(scene, floors=tuple(scale.log_floor for scale in scales))

    def redraw(self) -> None:
        try:
            self.scene = self._compose(self.state.problem) if self.state.problem else None
        except InputError as error:
            self.scene, self.failure = None, str(error)
        self.scene_changed.emit()
