"""Work that a view wants done for whatever it shows now. While one job runs, only the newest request waits."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject
from shiboken6 import isValid

from splinefit_gui.ui.session import Session
from splinefit_gui.ui.tasks import Task, describe


class Latest:
    def __init__(self, session: Session, owner: QObject, arrived: Callable[[], None]) -> None:
        self.session, self._owner, self._arrived = session, owner, arrived
        self.key: Any = None  # what `value` was worked out for
        self.value: Any = None
        self.failure = ""
        self._is_busy = False

    def ask(self, key: object, work: Callable[[], Any]) -> bool:
        """Whether `value` is for `key`. If not, `arrived` is called later, and should ask again."""
        if key != self.key and not self._is_busy:
            self._is_busy = True

            def done(task: Task) -> None:
                self._is_busy, self.key, self.value = False, key, task.value
                self.failure = describe(task.error) if task.error else ""
                if isValid(self._owner):
                    self._arrived()

            self.session.start(lambda _: work(), done)
        return bool(key == self.key)
