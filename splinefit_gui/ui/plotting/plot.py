"""The 2-D plot that every view builds on: themed axes, hover read-outs, clicks and the lasso."""

import html
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPen
from PySide6.QtWidgets import QGraphicsItem, QSizePolicy, QToolTip, QWidget

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.language import tr
from splinefit_gui.project.looks import Style
from splinefit_gui.ui.plotting.axis import GRID_OPACITY, RIGHT_MARGIN, Axis
from splinefit_gui.ui.plotting.legend import Key, Legend, paint_in_corner
from splinefit_gui.ui.plotting.ticks import Span
from splinefit_gui.ui.scene import Quantity
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.theme import colour, pen, theme
from splinefit_gui.ui.widgets import named, plain_tip

Companion = TypeVar("Companion")

_REACH_PIXELS = 9


def companion(widget: QWidget, name: str, kind: type[Companion]) -> Companion | None:
    """What the nearest view that has one keeps under this name, such as its legend."""
    holder = widget.parent()
    while holder is not None and not isinstance(getattr(holder, name, None), kind):
        holder = holder.parent()
    return getattr(holder, name, None)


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

    look = Style()
    prints_legend = True
    prints_heading = True  # unless it only tells the plot from its neighbour
    hidden_label = ""  # of a vertical axis that shares its label with a neighbour on screen
    leader: "Plot | None" = None  # the plot above, for a strip
    strip: "Plot | None" = None

    clicked = Signal(QPointF)

    def __init__(self, name: str, part: str = "") -> None:
        """`name` is a phrase. With `part`, a column's name, it tells this plot's style from any other's."""
        self.kind, self.part = name, part
        self.box = _Box()
        self.axes = {side: Axis(side) for side in ("bottom", "left")}
        super().__init__(background=theme().surface, viewBox=self.box, axisItems=self.axes)
        self.setAntialiasing(True)
        self.setCacheMode(self.CacheModeFlag.CacheNone)  # a cached background would put a bitmap into every SVG
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumSize(60, 50)
        self.text_scale = self.fontMetrics().height() / 15  # against the usual height of a line
        self.dot_scale = self.text_scale**0.7  # points grow with the text, but less
        self.plotItem.hideButtons()
        self.plotItem.layout.setContentsMargins(2, 8, RIGHT_MARGIN, 2)
        self.box.disableAutoRange()
        self.axes["left"].setWidth(4.3 * self.fontMetrics().height())
        self.axes["bottom"].setStyle(autoExpandTextSpace=False, tickTextHeight=self.fontMetrics().height())
        self.readout: Callable[[QPointF], str] = self.coordinates
        self.zoomed = False
        self._home: tuple[Span, Span] | None = None
        self.box.sigRangeChangedManually.connect(self._moved)
        self.scene().sigMouseClicked.connect(self._clicked)
        self.has_error_bars = False  # whether it can draw any
        self.corner_keys: Sequence[Key] = ()
        self._session: Session | None = None
        named(self, tr(name, name=part))
        self.setAccessibleDescription(
            tr("Drag to pan, scroll to zoom, double-click to reset. Keys: arrows, +, − and Home.")
        )

    @property
    def across(self) -> Quantity:
        return self.axes["bottom"].quantity

    @property
    def up(self) -> Quantity:
        return self.axes["left"].quantity

    @property
    def shown_strip(self) -> "Plot | None":
        """While it shows, it carries the horizontal axis of both plots."""
        return self.strip if self.strip and not self.strip.isHidden() else None

    def label(self, across: Quantity, up: Quantity) -> None:
        self._follow_style()
        own = (self.leader or self).look.labels[0], self.look.labels[1]
        for axis, quantity, title in zip(self.axes.values(), (across, up), own, strict=True):
            axis.show_quantity(quantity, quantity.name and (title or quantity.name))

    @property
    def style_key(self) -> str:
        scene = self._session and self._session.scene
        return " | ".join([self.kind, self.part, *(scene.data.inputs if scene else ()), scene.column if scene else ""])

    def _follow_style(self) -> None:
        if self._session is None and (session := companion(self, "session", Session)):
            self._session = session
            session.document_changed.connect(self._restyle)
        look = self._session.state.looks.styles.get(self.style_key, Style()) if self._session else Style()
        before = self.look
        self.look = look
        if look == before:
            return
        for item in self.box.childGroup.childItems():
            if isinstance(item, pg.PlotCurveItem):
                item.opts["pen"].setWidthF(item.opts["pen"].widthF() * look.line_width / before.line_width)
        for plot in filter(None, (self, self.strip)):
            for axis in plot.axes.values():
                axis.setGrid(False if look.has_grid is False else GRID_OPACITY)
        if legend := companion(self, "legend", Legend):
            legend.follow(look, self._show_keys)
        self.heading(self._heading)
        if self._home:
            self.home(*self._home, reset=look.limits != before.limits)
        self.viewport().update()

    def _restyle(self) -> None:
        for plot in filter(None, (self, self.strip)):
            plot.label(plot.across, plot.up)

    def _show_keys(self, keys: Sequence[Key]) -> None:
        self.corner_keys = keys
        self.viewport().update()

    def drawForeground(self, painter: QPainter, _: QRectF) -> None:
        if self.corner_keys:
            painter.setFont(self.font())
            paint_in_corner(painter, self.corner_keys, self.box.sceneBoundingRect(), self.look.legend)

    def stroke(self, tone: str, width: float, dashed: bool = False, alpha: float = 1.0) -> QPen:
        return pen(tone, width * self.look.line_width, dashed, alpha)

    def stack_on(self, other: "Plot") -> None:
        """Share the horizontal axis of the plot below."""
        other.setXLink(self)
        self.strip, other.leader = other, self
        self.axes["bottom"].setStyle(showValues=False)
        self.axes["left"].aligned, other.axes["left"].aligned = [other.axes["left"]], [self.axes["left"]]

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if self.title:
            self.heading(self._heading)

    @property
    def title(self) -> str:
        return self.look.title.strip() if self.look.title else self._heading

    def heading(self, text: str) -> None:
        """Shortened to fit, since a wider one would push the plot out of its frame."""
        self._heading = text
        room = self.width() - self.axes["left"].width() - RIGHT_MARGIN - 12
        text = self.fontMetrics().elidedText(self.title, Qt.TextElideMode.ElideRight, max(int(room), 1))
        if self.title and not text:  # the heading keeps its line, however narrow the plot
            text = " "
        if self.plotItem.titleLabel.text != html.escape(text):
            self.plotItem.titleLabel.text = ""
            self.plotItem.setTitle(html.escape(text) or None, color=theme().text, size=f"{self.font().pointSizeF()}pt")
            self.plotItem.titleLabel.setMinimumWidth(0)

    def _limited(self, k: int, span: Span) -> Span:
        """With the ends that the user has set."""
        quantity, ends = (self.across, self.up)[k], self.look.limits[k]

        def placed(usual: float, end: float | None) -> float:
            if end is None or (quantity.log and not quantity.floor and end <= 0):
                return usual
            return float(quantity.to_plot(np.array([end]))[0])

        low, high = map(placed, span, ends)
        return (low, high) if low < high else span

    def home(self, across: Span, up: Span, reset: bool = False) -> None:
        """The range to show until the user zooms, and to return to."""
        self.zoomed &= not reset
        changed = self._home != (across, up)
        self._home = (across, up)
        if (changed or reset) and not self.zoomed and np.isfinite([across, up]).all():
            self.box.setRange(xRange=self._limited(0, across), yRange=self._limited(1, up), padding=0)

    def zoom_to(self, across: Span, up: Span) -> None:
        self.box.setRange(xRange=across, yRange=up, padding=0)
        self.zoomed = True

    def _moved(self) -> None:
        self.zoomed = True

    def _clicked(self, event: Any) -> None:
        is_inside = self.box.sceneBoundingRect().contains(event.scenePos())
        if event.double() and not is_inside and self._session:
            self._session.plot_chosen.emit(self.leader or self)
        elif event.double() and self._home:
            self.home(*self._home, reset=True)
        elif event.button() == Qt.MouseButton.LeftButton and is_inside:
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
        return (
            int(distances.argmin()) if len(distances) and distances.min() <= _REACH_PIXELS * self.text_scale else None
        )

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
        curve = pg.PlotCurveItem(pen=self.stroke(tone, width, dashed), antialias=True, connect="finite")
        if not dashed:
            curve.setSegmentedLineMode("on")  # far faster than stroking one wide path
        return self.add(curve, depth)

    def dots(
        self, tone: str, size: float = 6, alpha: float = 1.0, symbol: str = "o", hollow: bool = False, depth: float = 2
    ) -> pg.ScatterPlotItem:
        style = {"pen": pen(tone, 1.6), "brush": None} if hollow else {"pen": None, "brush": colour(tone, alpha)}
        item = pg.ScatterPlotItem(size=size * self.dot_scale, symbol=symbol, antialias=True, **style)
        item.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
        return self.add(item, depth)

    def rule(self, angle: int, place: float = 0.0, tone: str | None = None) -> pg.InfiniteLine:
        """Faint; or dashed, if it has a `tone` and so a meaning of its own."""
        return self.add(pg.InfiniteLine(place, angle, pen(tone, 1.4, True) if tone else pen(theme().faint)), 1)

    def tame(self, values: Array) -> Array:
        """Heights as plotted, kept near enough to the view that drawing stays quick."""
        low, high = self._limited(1, self._home[1]) if self._home else (-1, 1)
        return np.clip(self.up.to_plot(values), low - 1e3 * (high - low), high + 1e3 * (high - low))


def padded(low: float, high: float, share: float = 0.06) -> Span:
    extra = (high - low) * share or abs(low) * 0.1 or 1.0
    return float(low - extra), float(high + extra)
