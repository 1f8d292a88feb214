"""Any view as a picture: PNG, SVG, PDF or the clipboard."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyqtgraph as pg
from PySide6.QtCore import QMarginsF, QPoint, QRect, QSizeF
from PySide6.QtGui import QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter, QRegion
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QGraphicsItem, QWidget

from splinefit_gui.base.paths import replacing
from splinefit_gui.ui.theme import colour, theme

_SHARPNESS = 2


@contextmanager
def _uncached(widget: QWidget) -> Iterator[None]:
    """Points and axes are cached as pixels for speed; a picture needs them as shapes."""
    modes = QGraphicsItem.CacheMode
    items = [item for plot in widget.findChildren(pg.PlotWidget) for item in plot.scene().items()]
    cached = [item for item in items if item.cacheMode() != modes.NoCache]

    def export(on: bool) -> None:
        for item in cached:
            item.setCacheMode(modes.NoCache if on else modes.DeviceCoordinateCache)
            if isinstance(item, pg.ScatterPlotItem):
                item.setExportMode(on, {"antialias": True})

    export(True)
    try:
        yield
    finally:
        export(False)


def _paint(widget: QWidget, device: QPaintDevice) -> None:
    with _uncached(widget), QPainter(device) as painter:
        if not painter.isActive():
            raise OSError("the file cannot be created")
        painter.fillRect(widget.rect(), colour(theme().surface))
        widget.render(painter, QPoint(), QRegion(), QWidget.RenderFlag.DrawChildren)


def image_of(widget: QWidget) -> QImage:
    image = QImage(widget.size() * _SHARPNESS, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(_SHARPNESS)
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
