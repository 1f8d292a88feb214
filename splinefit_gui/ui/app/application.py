"""Starting the app: show the window first, and warm up behind it."""

import gc
import logging
import os
import sys
from collections.abc import Sequence
from types import TracebackType

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from splinefit_gui.base.errors import InputError
from splinefit_gui.ui.app.about import notice_for, start_log
from splinefit_gui.ui.app.window import MainWindow


def _require_display() -> None:
    """Qt would abort the process, with a page of text."""
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise InputError("The window needs a display. For commands that need none, see splinefit --help.")


def _collect_garbage() -> None:
    young, middle, old = gc.get_count()
    if young > 2000:
        gc.collect(2 if old > 10 else 1 if middle > 10 else 0)


def prepare_application() -> QApplication:
    application = QApplication.instance()
    if not isinstance(application, QApplication):
        _require_display()
        # macOS sends back, as files to open, any argument that Qt has not been told of.
        application = QApplication(["splinefit", *sys.argv[1:] * (sys.platform == "darwin")])
    application.setApplicationName("SplineFit")
    application.setDesktopFileName("splinefit")
    application.setStyle("Fusion")
    # Left to itself, the cycle collector could destroy a Qt object on a worker thread.
    gc.disable()
    collector = QTimer(application, interval=250)
    collector.timeout.connect(_collect_garbage)
    collector.start()
    # The fit and the screen share the GIL; with the default 5 ms, each would spend its time waiting for the other.
    sys.setswitchinterval(0.0003)
    return application


def _warm_up(_: object) -> None:
    """Load what the first fit will need, and compile its kernels if this is the first launch."""
    import numpy as np

    from splinefit_gui.api.fitting import fit

    x = np.linspace(0, 1, 12)
    fit(x, np.sin(9 * x), "spline", grid=6, validation=0)
    import pandas  # noqa: F401


class _FinderOpens(QObject):
    """macOS delivers a double-clicked file as an event, not as an argument."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self.window = window

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):
            self.window.opener.open(event.file())
        return False


def launch(paths: Sequence[str]) -> MainWindow:
    application, window = prepare_application(), MainWindow()

    def unexpected(_: type[BaseException], error: BaseException, __: TracebackType | None) -> None:
        window.session.noticed.emit(notice_for(error))
        QTimer.singleShot(0, window, window.projects.autosave)  # this hook may be called on any thread

    def settle_in() -> None:
        window.session.start(_warm_up, None)
        window.projects.offer_recovery()
        if paths:
            window.opener.open(*paths)
        window.workspace  # noqa: B018 - builds it
        window.graphics.probe()

    def log_first_fit() -> None:
        if window.session.scene and window.session.scene.model:
            window.session.scene_changed.disconnect(log_first_fit)
            QTimer.singleShot(0, lambda: logging.getLogger("splinefit").info("First fit on screen"))

    window.session.scene_changed.connect(log_first_fit)
    sys.excepthook = unexpected
    if sys.platform == "darwin":
        application.installEventFilter(_FinderOpens(window))
    window.show()
    application.processEvents()
    QTimer.singleShot(0, window, settle_in)
    return window


def open_window(paths: Sequence[str]) -> int:
    start_log()
    window = launch(paths)
    status = QApplication.exec()
    window.deleteLater()
    return status
