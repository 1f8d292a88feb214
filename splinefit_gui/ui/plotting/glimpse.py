"""A small picture of one fit, which floats by the pointer."""

import math

import numpy as np
from PySide6.QtCore import QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QPolygonF
from PySide6.QtWidgets import QWidget

from splinefit_gui.base.arrays import Array, thinned
from splinefit_gui.base.language import tr
from splinefit_gui.data.dataset import Dataset
from splinefit_gui.ui.plotting.colours import ColourScale
from splinefit_gui.ui.plotting.plot import padded
from splinefit_gui.ui.tasks import glimpsed_points
from splinefit_gui.ui.theme import colour, pen, theme
from splinefit_gui.ui.widgets import SCREEN_ONLY, named


class Glimpse(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setProperty(SCREEN_ONLY, True)
        named(self, tr("The fit under the pointer")).hide()
        self.lines: list[str] = []
        self._curve = self._dots = np.empty((0, 2))  # as shares of the picture
        self._image: QImage | None = None

    def show_fit(self, lines: list[str], whole: Dataset, fitted: Dataset, output: int, values: Array | None) -> None:
        """`values` are predictions at the glimpsed points of the `whole` data, by a fit of the rows `fitted`."""
        self.lines, self._image = lines, None
        self._curve = self._dots = np.empty((0, 2))
        low, high = float(whole.y[:, output].min()), float(whole.y[:, output].max())

        def heights(y: Array) -> Array:
            bottom, top = padded(low, high, 0.25)
            return np.clip((y - bottom) / (top - bottom), -1, 2)

        if values is not None and len(whole.inputs) == 1:
            places, rows = np.linspace(0, 1, len(values)), thinned(len(fitted), 200)
            self._curve = np.column_stack([places, heights(values[:, output])])
            self._dots = np.column_stack(
                [np.interp(fitted.x[rows, 0], glimpsed_points(whole)[:, 0], places), heights(fitted.y[rows, output])]
            )
        elif values is not None and len(whole.inputs) == 2:
            side = math.isqrt(len(values))
            pixels = np.ascontiguousarray(ColourScale(low, high).colours(values[:, output].reshape(side, side).T[::-1]))
            self._image = QImage(pixels.data, side, side, 3 * side, QImage.Format.Format_RGB888).copy()
        elif values is not None:  # predicted against measured
            self._dots = np.column_stack(
                [heights(whole.y[thinned(len(whole), len(values)), output]), heights(values[:, output])]
            )
        line = self.fontMetrics().height()
        self.resize(
            max(11 * line, *(self.fontMetrics().horizontalAdvance(text) + 16 for text in lines)),
            (len(lines) + 7) * line + 18,
        )
        self.update()

    def show_near(self, place: QPoint) -> None:
        parent = self.parentWidget()
        assert parent
        left = place.x() + 18 if place.x() + 18 + self.width() < parent.width() else place.x() - 18 - self.width()
        self.move(max(left, 0), max(min(place.y() + 10, parent.height() - self.height()), 0))
        self.show()
        self.raise_()

    def paintEvent(self, _: QPaintEvent) -> None:
        line = self.fontMetrics().height()
        area = QRectF(8, 8, self.width() - 16, 7 * line)
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            painter.setPen(pen(theme().faint))
            painter.setBrush(colour(theme().surface))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
            painter.setPen(colour(theme().text))
            painter.drawText(QRectF(8, area.bottom() + 4, area.width(), self.height()), "\n".join(self.lines))
            painter.setClipRect(area)
            if self._image:
                painter.drawImage(area, self._image)
            curve, dots = (
                [QPointF(area.left() + x * area.width(), area.bottom() - y * area.height()) for x, y in part.tolist()]
                for part in (self._curve, self._dots)
            )
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colour(theme().data, 0.6))
            for dot in dots:
                painter.drawEllipse(dot, 1.8, 1.8)
            painter.setPen(pen(theme().accent, 1.8))
            painter.drawPolyline(QPolygonF(curve))
