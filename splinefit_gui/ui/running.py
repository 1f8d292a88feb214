"""Starts tasks, and hands what they deliver to the GUI thread. It knows nothing of fits or of the document."""

from collections.abc import Callable
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from splinefit_gui.ui.notice import Notice
from splinefit_gui.ui.tasks import Task, describe

Value = TypeVar("Value")

_FRAME_MILLISECONDS = 31


class TaskRunner(QObject):
    activity_changed = Signal()  # a task began, paused or ended, or the pace or a mode changed
    ticked = Signal()  # each frame while any task runs
    noticed = Signal(object)  # a Notice, or None to clear it
    _woken = Signal()  # from a task's thread, which has news that should not wait for the next frame

    def __init__(self) -> None:
        super().__init__()
        self.tasks: dict[Task, Callable[[Task], None] | None] = {}  # each with what to do when it ends
        self._timer = QTimer(self, interval=_FRAME_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._poll)
        self._woken.connect(self._poll, Qt.ConnectionType.QueuedConnection)

    def _begin(self, task: Task, done: Callable[[Task], None] | None) -> None:
        self.tasks[task] = done
        task.thread.start()
        self._timer.start()
        self.activity_changed.emit()

    def start(self, work: Callable[[Task], Any], done: Callable[[Task], None] | None) -> Task:
        """`work` runs on a thread of its own, and `done` on the GUI's, however the work ended."""
        task = Task(work, self._woken.emit)
        self._begin(task, done)
        return task

    def attempt(self, work: Callable[[], Value], then: Callable[[Value], object] | None = None) -> Task:
        """Like `start`, but a failure becomes a notice, and only success goes on to `then`."""

        def done(task: Task) -> None:
            if task.error:
                self.complain(task.error)
            elif then and not task.signal.is_set():
                then(task.value)

        return self.start(lambda _: work(), done)

    def complain(self, error: BaseException) -> None:
        self.noticed.emit(Notice(describe(error)))

    def abandon(self, task: Task | None) -> None:
        """Stop `task`, and ignore whatever it still delivers."""
        if task in self.tasks:
            self.tasks[task] = None
            task.stop()

    def close(self) -> None:
        self._timer.stop()
        for task in self.tasks:
            self.abandon(task)
        for task in self.tasks:
            task.thread.join()
        self.tasks.clear()

    def _follow_tasks(self) -> None:
        """Called each frame, once the tasks that have ended are dealt with."""

    def _poll(self) -> None:
        for task in [task for task in self.tasks if task.ended]:
            task.thread.join()
            if done := self.tasks.pop(task, None):
                done(task)
            self.activity_changed.emit()
        self._follow_tasks()
        if not self.tasks:
            self._timer.stop()
        self.ticked.emit()
