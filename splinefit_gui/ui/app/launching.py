"""Starting the app. The window shows first; modules load behind it, and it is built in short turns, so it always answers."""

import gc
import importlib
import sys
import threading
from collections.abc import Iterator, Sequence
from types import TracebackType

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from splinefit_gui.ui.app.log import log
from splinefit_gui.ui.app.warming import start_compiler, warm_up
from splinefit_gui.ui.app.window import MainWindow

_FIRST_SCREEN = (
    "ui.app.commands",
    "ui.app.exporting",
    "ui.app.opening",
    "ui.app.welcome",
    "ui.app.toolbar",
    "ui.app.notices",
)
_WORKING_SCREEN = ("ui.app.workspace",)
_HURRIED_SWITCH_SECONDS = (
    5e-5  # building widgets gives up the GIL thousands of times, and waits this long for it each time
)


def _load(modules: Sequence[str]) -> None:
    for name in modules:
        importlib.import_module(f"splinefit_gui.{name}")
        gc.freeze()  # modules last, and looking through them for cycles would stall the window


class Launch(QObject):
    def __init__(self, paths: Sequence[str]) -> None:
        super().__init__()
        self.paths, self.window = list(paths), MainWindow(bare=True)
        self._loading: threading.Thread | None = None
        self._timer, turns = QTimer(self, interval=4), self._turns()
        self._timer.timeout.connect(lambda: next(turns, None))
        if sys.platform == "darwin" and (application := QApplication.instance()):
            application.installEventFilter(self)
        self.window.show()
        self._timer.start()
        start_compiler()

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        """macOS delivers a double-clicked file as an event, not as an argument."""
        if isinstance(event, QFileOpenEvent):
            if self._timer.isActive() and not self.window.is_furnished:
                self.paths.append(event.file())
            else:
                self.window.opener.open(event.file())
        return False

    def _loaded(self, modules: Sequence[str]) -> Iterator[None]:
        self._loading = threading.Thread(target=_load, args=[modules])
        self._loading.start()
        while self._loading.is_alive():
            yield

    def _turns(self) -> Iterator[None]:
        window, usual = self.window, sys.getswitchinterval()
        sys.setswitchinterval(_HURRIED_SWITCH_SECONDS)
        yield from self._loaded(_FIRST_SCREEN)
        window.furnish()
        sys.excepthook = self._unexpected
        window.session.scene_changed.connect(self._log_first_fit)
        yield
        window.graphics.probe()
        window.projects.offer_recovery()
        yield from self._loaded(_WORKING_SCREEN)
        while next(window.building, False) is None:  # a new theme would start it afresh
            yield
        yield
        if self.paths:
            window.opener.open(*self.paths)
            while window.opener.task in window.session.tasks:
                yield
        window.session.start(lambda _: warm_up(), None)
        while window.session.tasks:
            yield
        sys.setswitchinterval(usual)
        self._timer.stop()

    def _unexpected(self, _: type[BaseException], error: BaseException, __: TracebackType | None) -> None:
        from splinefit_gui.ui.app.about import notice_for

        self.window.session.noticed.emit(notice_for(error))
        QTimer.singleShot(0, self.window, self.window.projects.autosave)  # this hook may be called on any thread

    def _log_first_fit(self) -> None:
        session = self.window.session
        if session.scene and session.scene.model:
            session.scene_changed.disconnect(self._log_first_fit)
            QTimer.singleShot(0, lambda: log.info("First fit on screen"))

    def end(self) -> None:
        self._timer.stop()
        if self._loading:
            self._loading.join()
        self.window.deleteLater()
