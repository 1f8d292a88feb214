"""A whole view as it stands on screen, for an animation or a slide."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPoint, QRectF
from PySide6.QtGui import QImage, QPainter, QRegion
from PySide6.QtWidgets import QGraphicsItem, QScrollBar, QWidget

from splinefit_gui.ui.theme import colour, line_scale, set_line_scale, theme
from splinefit_gui.ui.widgets import SCREEN_ONLY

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


def paint_view(widget: QWidget, painter: QPainter, area: QRectF) -> None:
    """As large as fits in `area`."""
    scale = min(area.width() / widget.width(), area.height() / widget.height())
    painter.fillRect(area, colour(theme().surface))
    painter.translate(area.center())
    painter.scale(scale, scale)
    painter.translate(-QRectF(widget.rect()).center())
    with _for_export(widget, abs(painter.deviceTransform().m11())):
        widget.render(painter, QPoint(), QRegion(), QWidget.RenderFlag.DrawChildren)


def image_of(widget: QWidget, ratio: float) -> QImage:
    image = QImage(widget.size() * ratio, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(ratio)
    with QPainter(image) as painter:
        paint_view(widget, painter, QRectF(widget.rect()))
    return image
