"""The log file."""

import logging
import os
import platform
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from logging.handlers import RotatingFileHandler

from PySide6.QtCore import QUrl, qVersion
from PySide6.QtGui import QDesktopServices

from splinefit_gui import __version__
from splinefit_gui.base.paths import user_folder

_BUNDLE_PATHS = ("LD_LIBRARY_PATH", "LD_LIBRARY_PATH_ORIG", "QT_PLUGIN_PATH", "QML2_IMPORT_PATH")
log = logging.getLogger("splinefit")


def versions() -> str:
    return f"SplineFit {__version__}, Python {platform.python_version()}, Qt {qVersion()}, {platform.system()} {platform.release()}"


def start_log() -> None:
    with suppress(OSError):  # the app must open even where nothing can be written
        user_folder("log").mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(
            user_folder("log") / "splinefit.log", maxBytes=1_000_000, backupCount=1, encoding="utf-8"
        )
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        log.addHandler(handler)
        log.setLevel(logging.INFO)
        log.info(versions())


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
