"""Starting the app. The window shows first; modules load behind it, and it is built in short turns, so it always answers."""

import gc
import importlib
import sys
import threading
from collections.abc import Iterator, Sequence
from types import TracebackType
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from splinefit_gui.ui.app.log import log
from splinefit_gui.ui.app.warming import start_compiler, warm_up
from splinefit_gui.ui.app.window import MainWindow

if TYPE_CHECKING:
    from splinefit_gui.ui.tabs.fit import FitTab

# These are free of Qt. PySide makes its classes on first use, and crashes if another thread does that.
_ENGINE = ("project.storage", "project.record", "project.lessons", "export.groups", "data.carrying", "data.pairs")
_FIRST_SCREEN = ("ui.scene", "ui.session", "ui.app.opening", "ui.app.exporting", "ui.app.commands", "ui.app.welcome")
_WORKING_SCREEN = ("ui.tabs.curve", "ui.tabs.fit", "ui.tabs.network", "ui.tabs.ask", "ui.app.stage", "ui.app.workspace")
_CLASSES_A_TURN = 100
_HURRIED_SWITCH_SECONDS = (
    5e-5  # building widgets gives up the GIL thousands of times, and waits this long for it each time
)


def _loading(modules: Sequence[str], package: str = "splinefit_gui.") -> Iterator[None]:
    for name in modules:
        importlib.import_module(package + name)
        gc.freeze()  # modules last, and looking through them for cycles would stall the window
        yield


def _loading_plots() -> Iterator[None]:
    """pyqtgraph asks for every class of Qt's as it loads, which alone would be a long stall."""
    for name in ("QtCore", "QtGui", "QtWidgets"):
        module = importlib.import_module(f"PySide6.{name}")
        for position, attribute in enumerate(dir(module), 1):
            getattr(module, attribute, None)
            if position % _CLASSES_A_TURN == 0:
                yield
    yield from _loading(("pyqtgraph",), "")


class Launch(QObject):
    def __init__(self, paths: Sequence[str]) -> None:
        super().__init__()
        self.paths, self.window = list(paths), MainWindow(bare=True)
        self._engine = threading.Thread(target=lambda: list(_loading(_ENGINE)))
        self._timer, turns = QTimer(self, interval=1), self._turns()
        self._timer.timeout.connect(lambda: next(turns, None))
        if sys.platform == "darwin" and (application := QApplication.instance()):
            application.installEventFilter(self)
        self.window.show()
        self._timer.start()
        self._engine.start()
        start_compiler()

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        """macOS delivers a double-clicked file as an event, not as an argument."""
        if isinstance(event, QFileOpenEvent):
            if self._timer.isActive() and not self.window.is_furnished:
                self.paths.append(event.file())
            else:
                self.window.opener.open(event.file())
        return False

    def _turns(self) -> Iterator[None]:
        window, usual = self.window, sys.getswitchinterval()
        sys.setswitchinterval(_HURRIED_SWITCH_SECONDS)
        while self._engine.is_alive():
            yield
        yield from _loading(_FIRST_SCREEN)
        window.furnish()
        sys.excepthook = self._unexpected
        window.session.scene_changed.connect(self._log_first_fit)
        yield
        window.graphics.probe()
        window.projects.offer_recovery()
        yield from _loading_plots()
        yield from _loading(_WORKING_SCREEN)
        while next(window.building, False) is None:  # a new theme would start it afresh
            yield
        yield
        for inputs in (1, 2):
            cast("FitTab", window.workspace.stage.tab("Fit")).view_for(inputs)
            yield
        window.release_drops()
        if self.paths:
            window.opener.open(*self.paths)
        while window.opener.task in window.session.tasks:  # so that the data is drawn with nothing else going on
            yield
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
        self._engine.join()
        self.window.deleteLater()
