"""About, the log, and what happens when something goes wrong that nobody foresaw."""

import logging
import os
import platform
import subprocess
import sys
import traceback
from collections.abc import Mapping
from contextlib import suppress
from logging.handlers import RotatingFileHandler

from PySide6.QtCore import Qt, QUrl, qVersion
from PySide6.QtGui import QDesktopServices, QGuiApplication
from PySide6.QtWidgets import QMessageBox, QWidget

from splinefit_gui import __version__
from splinefit_gui.base.language import tr
from splinefit_gui.base.paths import user_folder
from splinefit_gui.base.resources import RESOURCES
from splinefit_gui.ui.session import Notice

_BUNDLE_PATHS = ("LD_LIBRARY_PATH", "LD_LIBRARY_PATH_ORIG", "QT_PLUGIN_PATH", "QML2_IMPORT_PATH")
_log = logging.getLogger("splinefit")


def _versions() -> str:
    return f"SplineFit {__version__}, Python {platform.python_version()}, Qt {qVersion()}, {platform.system()} {platform.release()}"


def start_log() -> None:
    with suppress(OSError):  # the app must open even where nothing can be written
        user_folder("log").mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(
            user_folder("log") / "splinefit.log", maxBytes=1_000_000, backupCount=1, encoding="utf-8"
        )
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        _log.addHandler(handler)
        _log.setLevel(logging.INFO)
        _log.info(_versions())


def environment_for_others(own: Mapping[str, str]) -> dict[str, str]:
    """Without the paths into a Linux bundle, whose libraries and plug-ins would break the desktop's own programs."""
    others = {name: value for name, value in own.items() if name not in _BUNDLE_PATHS}
    return others | ({"LD_LIBRARY_PATH": own["LD_LIBRARY_PATH_ORIG"]} if "LD_LIBRARY_PATH_ORIG" in own else {})


def show_log() -> None:
    path = str(user_folder("log") / "splinefit.log")
    if sys.platform == "linux" and getattr(sys, "frozen", False):
        with suppress(OSError):
            subprocess.Popen(["xdg-open", path], env=environment_for_others(os.environ), start_new_session=True)
    else:
        QDesktopServices.openUrl(QUrl.fromLocalFile(path))


def notice_for(error: BaseException) -> Notice:
    _log.error("Unexpected error", exc_info=error)
    details = "\n".join([_versions(), *traceback.format_exception(error)])
    copy = (tr("Copy the details"), lambda: QGuiApplication.clipboard().setText(details))
    return Notice(tr("Something went wrong ({error}). Your work is safe.", error=type(error).__name__), "bad", [copy])


def show_about(window: QWidget) -> None:
    box = QMessageBox(window)
    box.setWindowTitle(tr("About SplineFit"))
    box.setIconPixmap(window.windowIcon().pixmap(64, 64))
    box.setText(f"{tr('Curves and surfaces from back-propagation and spline networks.')}\n\n{_versions()}")
    box.setInformativeText(
        tr("Built on open-source libraries, among them Qt and PySide6 under the LGPL. The details list their licences.")
    )
    # Packages carry every licence in full; a checkout has the summary.
    box.setDetailedText(
        "\n".join(path.read_text(encoding="utf-8") for path in sorted(RESOURCES.glob("third-party*.txt"), reverse=True))
    )
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()
