"""The 2-D plot that every view builds on: themed axes, hover read-outs, clicks and the lasso."""

import html
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QGraphicsItem, QSizePolicy, QToolTip

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.language import tr
from splinefit_gui.reporting.numbers import number
from splinefit_gui.ui.plotting.colours import round_values, tick_text
from splinefit_gui.ui.scene import Quantity
from splinefit_gui.ui.theme import colour, pen, theme
from splinefit_gui.ui.widgets import named, plain_tip

Span = tuple[float, float]

_RIGHT_MARGIN = 14
_REACH_PIXELS = 9


class _Axis(pg.DateAxisItem):
    """Plain, logarithmic or calendar ticks. Values arrive already as logarithms, so a zero cannot blank the plot."""

    quantity = Quantity("")
    needed = 0.0  # the width that its labels take
    aligned: Sequence["_Axis"] = ()  # the axes of plots stacked with this one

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
        self.setGrid(45)
        self.setZValue(-1000)
        self.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)

    def linkToView(self, view: pg.ViewBox) -> None:
        pg.AxisItem.linkToView(self, view)  # without the calendar's limits on the range

    def show_quantity(self, quantity: Quantity) -> None:
        if quantity != self.quantity:
            self.quantity, self.picture = quantity, None
            self.setStyle(maxTickLevel=int(quantity.date), maxTextLevel=int(quantity.date))  # months between the years
            self._fit_label()

    def _fit_label(self) -> None:
        room = self.size().width() + 30 if self.orientation == "bottom" else self.size().height() + 10
        name = html.escape(
            QFontMetrics(self.label.font()).elidedText(
                self.quantity.name, Qt.TextElideMode.ElideRight, max(int(room), 50)
            )
        )
        if name != self.labelText:
            self.setLabel(name or None, color=theme().text)

    def resizeEvent(self, event: Any = None) -> None:
        super().resizeEvent(event)
        if event is not None:
            self._fit_label()

    def tickValues(self, low: float, high: float, size: float) -> list[Any]:
        if self.quantity.date and max(abs(low), abs(high)) < 1e11 and size > 0:
            return super().tickValues(low, high, size)
        line = QFontMetrics(self.label.font()).height()
        count = max(2 + (size > 3.5 * line), round(size / line / (5.5 if self.orientation == "bottom" else 3)))
        if self.orientation == "left" and size > 2 * line:  # a label that would stick out is not drawn at all
            inset = (high - low) * line / size / 2
            low, high, size = low + inset, high - inset, size - line
        values = round_values(low, high, count)
        if low == -high and count <= 3:  # an error strip: one tick each way says the most
            values = round_values(0, high, 2)[-1] * np.array([-1, 0, 1])
        if self.quantity.log and high - low < 0.8:
            values = np.log10(round_values(10 ** min(low, 300), 10 ** min(high, 300), count))
        elif self.quantity.log and high - low < count:
            steps = np.log10([1, 2, 5] if 3 * (high - low) <= count + 1 else [1, 3] if high - low < 2 else [1])
            values = (np.arange(math.floor(low), math.ceil(high) + 1)[:, None] + steps).ravel()
            values = values[(values >= low) & (values <= high)]
        elif self.quantity.log:
            values = values[values == values.round()]
        if self.quantity.floor:
            zero = self.quantity.to_plot(np.zeros(1))
            values = np.concatenate([zero[zero >= low], values[values >= math.log10(self.quantity.floor) - 1e-9]])
        if self.quantity.levels:
            values = np.arange(len(self.quantity.levels), dtype=float)
        ticks = (values[values == values.round()] if self.quantity.whole else values).tolist()
        # Long labels, or the crowded end of a log axis, leave room for only some of the ticks.
        widest = max(map(QFontMetrics(self.label.font()).horizontalAdvance, self._texts(ticks)), default=0)
        needed, kept = (
            (widest + line if self.orientation == "bottom" else 1.05 * line) * (high - low) / max(size, 1),
            ticks[:1],
        )
        for tick in ticks[1:]:
            if tick - kept[-1] >= needed:
                kept.append(tick)
        if self.orientation == "bottom":  # a label that stuck out at the right would lose its last digits
            room = [(high - tick) / (high - low) * size + _RIGHT_MARGIN for tick in kept]
            widths = map(QFontMetrics(self.label.font()).horizontalAdvance, self._texts(kept))
            kept = [tick for tick, space, width in zip(kept, room, widths, strict=True) if width / 2 <= space]
        return [(1.0, kept)]

    def _texts(self, values: list[float]) -> list[str]:
        if self.quantity.levels:
            return [self.quantity.levels[round(value) % len(self.quantity.levels)] for value in values]
        if self.quantity.log:
            digits, tiny = 4 if self.range[1] - self.range[0] > 0.1 else 8, 1e-9 * (self.quantity.floor or 0)
            return [number(value if value > tiny else 0, digits) for value in self.quantity.from_plot(np.array(values))]
        return [tick_text(value, *self.range) for value in values]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if self.quantity.date and max(map(abs, self.range)) < 1e11:
            return super().tickStrings(values, scale, spacing)
        texts = self._texts(values)
        if self.orientation == "left" and texts:
            metrics = QFontMetrics(self.label.font())
            needed = max(max(map(metrics.horizontalAdvance, texts)) + 2.2 * metrics.height(), 4.3 * metrics.height())
            # In whole steps, so that the plot does not shift with every frame.
            self.needed, together = (
                math.ceil(needed / metrics.height() - 0.3) * metrics.height() + 0.3 * metrics.height(),
                (self, *self.aligned),
            )
            needed = max(axis.needed for axis in together)
            for axis in together:
                if axis.fixedWidth != needed:
                    axis.setWidth(needed)
        return texts


class _Box(pg.ViewBox):
    """Hands a left drag to `dragged` if that wants it; otherwise it pans."""

    def __init__(self) -> None:
        super().__init__(enableMenu=False, defaultPadding=0)
        self.dragged: Callable[[QPointF, bool, bool], bool] = lambda *_: False

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        left = event.button() == Qt.MouseButton.LeftButton
        if left and event.isStart():
            self.dragged(self.mapToView(event.buttonDownPos()), True, False)
        if left and self.dragged(self.mapToView(event.pos()), False, event.isFinish()):
            event.accept()
        else:
            super().mouseDragEvent(event, axis)


class Plot(pg.PlotWidget):
    _heading = ""  # here, since the base class resizes while it is being built

    clicked = Signal(QPointF)

    def __init__(self, name: str) -> None:
        self.box = _Box()
        self.axes = {side: _Axis(side) for side in ("bottom", "left")}
        super().__init__(background=theme().surface, viewBox=self.box, axisItems=self.axes)
        self.setAntialiasing(True)
        self.setCacheMode(self.CacheModeFlag.CacheNone)  # a cached background would put a bitmap into every SVG
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumSize(60, 50)
        self.dot_scale = self.fontMetrics().height() / 15  # points grow with the text
        self.plotItem.hideButtons()
        self.plotItem.layout.setContentsMargins(2, 8, _RIGHT_MARGIN, 2)
        self.box.disableAutoRange()
        self.axes["left"].setWidth(4.3 * self.fontMetrics().height())
        self.axes["bottom"].setStyle(autoExpandTextSpace=False, tickTextHeight=self.fontMetrics().height())
        self.readout: Callable[[QPointF], str] = self.coordinates
        self.zoomed = False
        self._home: tuple[Span, Span] | None = None
        self.box.sigRangeChangedManually.connect(self._moved)
        self.scene().sigMouseClicked.connect(self._clicked)
        named(self, name)
        self.setAccessibleDescription(
            tr("Drag to pan, scroll to zoom, double-click to reset. Keys: arrows, +, − and Home.")
        )

    @property
    def across(self) -> Quantity:
        return self.axes["bottom"].quantity

    @property
    def up(self) -> Quantity:
        return self.axes["left"].quantity

    def label(self, across: Quantity, up: Quantity) -> None:
        self.axes["bottom"].show_quantity(across)
        self.axes["left"].show_quantity(up)

    def stack_on(self, other: "Plot") -> None:
        """Share the horizontal axis of the plot below."""
        other.setXLink(self)
        self.axes["bottom"].setStyle(showValues=False)
        self.axes["left"].aligned, other.axes["left"].aligned = [other.axes["left"]], [self.axes["left"]]

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if self._heading:
            self.heading(self._heading)

    def heading(self, text: str) -> None:
        """Shortened to fit, since a wider one would push the plot out of its frame."""
        self._heading, room = text, self.width() - self.axes["left"].width() - _RIGHT_MARGIN - 12
        text = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, max(int(room), 1)) or " " * bool(text)
        if self.plotItem.titleLabel.text != html.escape(text):
            self.plotItem.titleLabel.text = ""
            self.plotItem.setTitle(html.escape(text) or None, color=theme().text, size=f"{self.font().pointSizeF()}pt")
            self.plotItem.titleLabel.setMinimumWidth(0)

    def home(self, across: Span, up: Span, reset: bool = False) -> None:
        """The range to show until the user zooms, and to return to."""
        self.zoomed &= not reset
        changed, self._home = self._home != (across, up), (across, up)
        if (changed or reset) and not self.zoomed and np.isfinite([across, up]).all():
            self.box.setRange(xRange=across, yRange=up, padding=0)

    def zoom_to(self, across: Span, up: Span) -> None:
        self.box.setRange(xRange=across, yRange=up, padding=0)
        self.zoomed = True

    def _moved(self) -> None:
        self.zoomed = True

    def _clicked(self, event: Any) -> None:
        if event.double() and self._home:
            self.home(*self._home, reset=True)
        elif event.button() == Qt.MouseButton.LeftButton and self.box.sceneBoundingRect().contains(event.scenePos()):
            self.clicked.emit(self.box.mapSceneToView(event.scenePos()))

    def keyPressEvent(self, event: Any) -> None:
        key, area = Qt.Key, self.box.viewRect()
        moves = {key.Key_Left: (-1, 0), key.Key_Right: (1, 0), key.Key_Up: (0, 1), key.Key_Down: (0, -1)}
        zooms = {key.Key_Plus: 0.8, key.Key_Equal: 0.8, key.Key_Minus: 1.25}
        if event.key() in moves:
            self.box.translateBy(
                x=moves[event.key()][0] * area.width() / 10, y=moves[event.key()][1] * area.height() / 10
            )
            self._moved()
        elif event.key() in zooms:
            self.box.scaleBy((zooms[event.key()],) * 2)
            self._moved()
        elif event.key() == key.Key_Home and self._home:
            self.home(*self._home, reset=True)
        else:
            event.ignore()

    def values_at(self, point: QPointF) -> tuple[float, float]:
        return float(self.across.from_plot(np.array(point.x()))), float(self.up.from_plot(np.array(point.y())))

    def nearest(self, point: QPointF, across: Array, up: Array) -> int | None:
        """Which of these places is under the pointer."""
        width, height = self.box.viewPixelSize()
        distances = np.nan_to_num(np.hypot((across - point.x()) / width, (up - point.y()) / height), nan=np.inf)
        return int(distances.argmin()) if len(distances) and distances.min() <= _REACH_PIXELS * self.dot_scale else None

    def coordinates(self, point: QPointF) -> str:
        return "\n".join(
            f"{q.name} = {q.text(value)}"
            for q, value in zip((self.across, self.up), self.values_at(point), strict=True)
            if q.name
        )

    def mouseMoveEvent(self, event: Any) -> None:
        super().mouseMoveEvent(event)
        place = self.mapToScene(event.position().toPoint())
        inside = self.box.sceneBoundingRect().contains(place) and not event.buttons()
        text = self.readout(self.box.mapSceneToView(place)) if inside else ""
        QToolTip.showText(
            event.globalPosition().toPoint(),
            text and plain_tip(text).replace("<qt>", "<qt style='white-space:pre'>"),
            self,
        )

    def viewportEvent(self, event: QEvent) -> bool:
        return event.type() == QEvent.Type.ToolTip or super().viewportEvent(event)  # or Qt would hide the read-out

    def add(self, item: Any, depth: float = 0) -> Any:
        item.setZValue(depth)
        self.box.addItem(item, ignoreBounds=True)
        return item

    def line(self, tone: str, width: float = 2.0, dashed: bool = False, depth: float = 5) -> pg.PlotCurveItem:
        curve = pg.PlotCurveItem(pen=pen(tone, width, dashed), antialias=True, connect="finite")
        if not dashed:
            curve.setSegmentedLineMode("on")  # far faster than stroking one wide path
        return self.add(curve, depth)

    def dots(
        self, tone: str, size: float = 6, alpha: float = 1.0, symbol: str = "o", hollow: bool = False, depth: float = 2
    ) -> pg.ScatterPlotItem:
        style = {"pen": pen(tone, 1.6), "brush": None} if hollow else {"pen": None, "brush": colour(tone, alpha)}
        item = pg.ScatterPlotItem(size=size * self.dot_scale**0.7, symbol=symbol, antialias=True, **style)
        item.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
        return self.add(item, depth)

    def rule(self, angle: int, place: float = 0.0, tone: str | None = None) -> pg.InfiniteLine:
        """Faint; or dashed, if it has a `tone` and so a meaning of its own."""
        return self.add(pg.InfiniteLine(place, angle, pen(tone, 1.4, True) if tone else pen(theme().faint)), 1)

    def tame(self, values: Array) -> Array:
        """Heights as plotted, kept near enough to the view that drawing stays quick."""
        low, high = self._home[1] if self._home else (-1, 1)
        return np.clip(self.up.to_plot(values), low - 1e3 * (high - low), high + 1e3 * (high - low))


def padded(low: float, high: float, share: float = 0.06) -> Span:
    extra = (high - low) * share or abs(low) * 0.1 or 1.0
    return float(low - extra), float(high + extra)
