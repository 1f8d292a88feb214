"""A plot's axis on screen."""

import html
import math
from collections.abc import Sequence
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QGraphicsItem

from splinefit_gui.ui.plotting.ticks import is_calendar, tick_places, tick_texts
from splinefit_gui.ui.scene import Quantity
from splinefit_gui.ui.theme import pen, theme

RIGHT_MARGIN = 14
GRID_OPACITY = 45


class Axis(pg.DateAxisItem):
    """Plain, logarithmic or calendar ticks. Values arrive already as logarithms, so a zero cannot blank the plot."""

    quantity = Quantity("")
    title = ""  # the quantity's name, or what the user has put in its place
    needed = 0.0  # the width that its labels take
    aligned: Sequence["Axis"] = ()  # the axes of plots stacked with this one

    def __init__(self, orientation: str) -> None:
        super().__init__(orientation, utcOffset=0, maxTickLength=0)
        self.enableAutoSIPrefix(False)
        self.setPen(pen(theme().border))
        self.setTickPen(pen(theme().faint))
        self.setTextPen(pen(theme().muted))
        self.setStyle(
            tickTextOffset=5,
            maxTickLevel=0,
            maxTextLevel=0,
            hideOverlappingLabels=False if orientation == "left" else 30,
        )
        self.setGrid(GRID_OPACITY)
        self.setZValue(-1000)
        self.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)

    def linkToView(self, view: pg.ViewBox) -> None:
        pg.AxisItem.linkToView(self, view)  # without the calendar's limits on the range

    def show_quantity(self, quantity: Quantity, title: str) -> None:
        if (quantity, title) != (self.quantity, self.title):
            self.quantity, self.title, self.picture = quantity, title, None
            self.setStyle(maxTickLevel=int(quantity.date), maxTextLevel=int(quantity.date))  # months between the years
            self._fit_label()

    def go_without_numbers(self) -> None:
        """Where a neighbour shows them."""
        self.setStyle(showValues=False)
        self.setWidth(2)

    def _fit_label(self) -> None:
        room = self.size().width() + 30 if self.orientation == "bottom" else self.size().height() + 10
        name = html.escape(
            QFontMetrics(self.label.font()).elidedText(self.title, Qt.TextElideMode.ElideRight, max(int(room), 50))
        )
        if name != self.labelText:
            self.setLabel(name or None, color=theme().text)

    def resizeEvent(self, event: Any = None) -> None:
        super().resizeEvent(event)
        if event is not None:
            self._fit_label()

    def tickValues(self, low: float, high: float, size: float) -> list[Any]:
        if is_calendar(self.quantity, (low, high)) and size > 0:
            return super().tickValues(low, high, size)
        metrics, is_across = QFontMetrics(self.label.font()), self.orientation == "bottom"
        if not is_across and size > 2 * metrics.height():  # a label that would stick out is not drawn at all
            inset = (high - low) * metrics.height() / size / 2
            low, high, size = low + inset, high - inset, size - metrics.height()
        ticks = tick_places(self.quantity, (low, high), size, metrics, is_across, 5.5 if is_across else 2.8)
        if is_across:  # a label that stuck out at the right would lose its last digits
            room = [(high - tick) / (high - low) * size + RIGHT_MARGIN for tick in ticks]
            widths = map(metrics.horizontalAdvance, tick_texts(self.quantity, ticks, self.range))
            ticks = [tick for tick, space, width in zip(ticks, room, widths, strict=True) if width / 2 <= space]
        return [(1.0, ticks)]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if is_calendar(self.quantity, self.range):
            return super().tickStrings(values, scale, spacing)
        texts = tick_texts(self.quantity, values, self.range)
        if self.orientation == "left" and texts:
            metrics = QFontMetrics(self.label.font())
            needed = max(max(map(metrics.horizontalAdvance, texts)) + 2.2 * metrics.height(), 4.3 * metrics.height())
            # In whole steps, so that the plot does not shift with every frame.
            self.needed = math.ceil(needed / metrics.height() - 0.3) * metrics.height() + 0.3 * metrics.height()
            together = self, *self.aligned
            needed = max(axis.needed for axis in together)
            for axis in together:
                if axis.fixedWidth != needed:
                    axis.setWidth(needed)
        return texts
