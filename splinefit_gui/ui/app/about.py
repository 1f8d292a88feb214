"""About, and what happens when something goes wrong that nobody foresaw."""

import traceback

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMessageBox, QWidget

from splinefit_gui.base.language import tr
from splinefit_gui.base.resources import RESOURCES
from splinefit_gui.ui.app.log import log, versions
from splinefit_gui.ui.notice import Notice


def notice_for(error: BaseException) -> Notice:
    log.error("Unexpected error", exc_info=error)
    details = "\n".join([versions(), *traceback.format_exception(error)])
    copy = (tr("Copy the details"), lambda: QGuiApplication.clipboard().setText(details))
    return Notice(tr("Something went wrong ({error}). Your work is safe.", error=type(error).__name__), "bad", [copy])


def show_about(window: QWidget) -> None:
    box = QMessageBox(window)
    box.setWindowTitle(tr("About SplineFit"))
    box.setIconPixmap(window.windowIcon().pixmap(64, 64))
    box.setText(f"{tr('Curves and surfaces from back-propagation and spline networks.')}\n\n{versions()}")
    box.setInformativeText(
        tr("Built on open-source libraries, among them Qt and PySide6 under the LGPL. The details list their licences.")
    )
    # Packages carry every licence in full; a checkout has the summary.
    box.setDetailedText(
        "\n".join(path.read_text(encoding="utf-8") for path in sorted(RESOURCES.glob("third-party*.txt"), reverse=True))
    )
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()
