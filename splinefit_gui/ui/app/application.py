"""The Qt application, as the window and the tests need it."""

import gc
import os
import sys
from collections.abc import Sequence

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from splinefit_gui.base.errors import InputError
from splinefit_gui.ui.app.launching import Launch
from splinefit_gui.ui.app.log import start_log


def _require_display() -> None:
    """Qt would abort the process, with a page of text."""
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise InputError("The window needs a display. For commands that need none, see splinefit --help.")


def _collect_garbage() -> None:
    young, middle, old = gc.get_count()
    if young <= 2000:
        return
    if old > 10:
        gc.collect(2)
    else:
        gc.collect(1 if middle > 10 else 0)


def prepare_application() -> QApplication:
    application = QApplication.instance()
    if not isinstance(application, QApplication):
        _require_display()
        # macOS sends back, as files to open, any argument that Qt has not been told of.
        arguments = sys.argv[1:] if sys.platform == "darwin" else []
        application = QApplication(["splinefit", *arguments])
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


def open_window(paths: Sequence[str]) -> int:
    start_log()
    prepare_application()
    launch = Launch(paths)
    status = QApplication.exec()
    launch.end()
    return status
