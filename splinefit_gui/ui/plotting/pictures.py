"""Any view as a picture: PNG, SVG, PDF or the clipboard."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QMarginsF, QPoint, QRect, QSizeF
from PySide6.QtGui import QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter, QRegion
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QGraphicsItem, QScrollBar, QWidget

from splinefit_gui.base.paths import replacing
from splinefit_gui.ui.theme import colour, line_scale, set_line_scale, theme
from splinefit_gui.ui.widgets import SCREEN_ONLY

SHARPNESS = 2
_BOLDNESS = 1.3  # a picture is mostly seen smaller than the window was, or from farther away


def _scale_pens(item: QGraphicsItem, factor: float) -> None:
    if isinstance(item, pg.PlotCurveItem | pg.ScatterPlotItem):
        pens = [item.opts["pen"]]
    else:
        pens = [item.pen] if isinstance(item, pg.InfiniteLine) else []
    for each in filter(None, pens):
        each.setWidthF(each.widthF() * factor)


@contextmanager
def _for_export(widget: QWidget, ratio: float) -> Iterator[None]:
    """Shapes in place of cached pixels, lines whose width owes nothing to the screen, and no hints or scroll bars."""
    modes, on_screen = QGraphicsItem.CacheMode, line_scale()
    factor = ratio * _BOLDNESS / widget.screen().devicePixelRatio()
    items = [item for plot in widget.findChildren(pg.PlotWidget) for item in plot.scene().items()]
    cached = [item for item in items if item.cacheMode() != modes.NoCache]
    children = widget.findChildren(QWidget)
    hidden: list[Any] = [item for item in items if item.isVisible() and QGraphicsItem.data(item, 0) == SCREEN_ONLY]
    hidden += [
        each for each in children if each.isVisible() and (each.property(SCREEN_ONLY) or isinstance(each, QScrollBar))
    ]

    def export(on: bool) -> None:
        set_line_scale(on_screen * factor if on else on_screen)
        for item in items:
            _scale_pens(item, factor if on else 1 / factor)
        for item in cached:
            item.setCacheMode(modes.NoCache if on else modes.DeviceCoordinateCache)
            if isinstance(item, pg.ScatterPlotItem):
                item.setExportMode(on, {"antialias": True})
        for each in hidden:
            each.setVisible(not on)

    export(True)
    try:
        yield
    finally:
        export(False)


def _paint(widget: QWidget, device: QPaintDevice) -> None:
    with _for_export(widget, device.devicePixelRatioF()), QPainter(device) as painter:
        if not painter.isActive():
            raise OSError("the file cannot be created")
        painter.fillRect(widget.rect(), colour(theme().surface))
        widget.render(painter, QPoint(), QRegion(), QWidget.RenderFlag.DrawChildren)


def image_of(widget: QWidget, ratio: float = SHARPNESS) -> QImage:
    image = QImage(widget.size() * ratio, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(ratio)
    _paint(widget, image)
    return image


def save_picture(widget: QWidget, path: str) -> None:
    """Through Qt's own writers: pyqtgraph's SVG exporter fails on some versions of PySide6."""
    suffix = Path(path).suffix.lower()
    with replacing(path) as scratch:
        if suffix == ".svg":
            svg = QSvgGenerator()
            svg.setFileName(str(scratch))
            svg.setSize(widget.size())
            svg.setViewBox(QRect(QPoint(), widget.size()))
            svg.setResolution(widget.logicalDpiX())
            svg.setTitle("SplineFit")
            _paint(widget, svg)
            del svg  # closes the file
        elif suffix == ".pdf":
            pdf = QPdfWriter(str(scratch))
            pdf.setResolution(widget.logicalDpiX())
            pdf.setPageSize(
                QPageSize(
                    QSizeF(widget.size()) * (72 / widget.logicalDpiX()),
                    QPageSize.Unit.Point,
                    "",
                    QPageSize.SizeMatchPolicy.ExactMatch,
                )
            )
            pdf.setPageMargins(QMarginsF())
            _paint(widget, pdf)
            del pdf
        elif not image_of(widget).save(str(scratch)):
            raise OSError("the file cannot be created")
