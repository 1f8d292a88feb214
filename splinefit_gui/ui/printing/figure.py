"""Lays a drawing out and paints it. The unit is a hundredth of the text's size, so one layout serves every device."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from PySide6.QtCore import QLineF, QPoint, QPointF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetrics,
    QPainter,
    QPainterPath,
    QPainterPathStroker,
    QPen,
    QRegion,
    QTransform,
)
from PySide6.QtWidgets import QApplication, QWidget

from splinefit_gui.project.looks import Page
from splinefit_gui.ui.plotting.colours import is_dark, rgb
from splinefit_gui.ui.plotting.legend import CORNERS, corner_box, lines_of, paint_in_corner, paint_in_lines
from splinefit_gui.ui.printing.axes import Ticks, ticks_for, typeset
from splinefit_gui.ui.printing.drawing import Dot, Drawing, Fill, Ink, Stroke, Words, band_colour
from splinefit_gui.ui.printing.files import INCH
from splinefit_gui.ui.theme import line_scale, paper_theme, set_line_scale

EM = 100
FAMILIES = ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"]
_POINTS_A_MILLIMETRE = 72 / INCH
_PIXEL, _DOT_PIXEL = 7.0, 8.0  # what a pixel of the screen becomes, in a line and in a point
_MOST_AVOIDED_DOTS = 200  # among more, no label of a contour would find a place
_TICK, _GAP, _AXIS_WIDTH = 40, 25, 8
_LABEL = 0.85 * EM  # within a map
_STRIP_SHARE = 0.24
_SMALLEST_TEXT = 0.7  # of the usual size, for a name that is too long
_MOST_RENDERED_PIXELS = 4096  # along either side of a 3-D view
_BLACK = "#111111"
_CENTRE, _RIGHT = Qt.AlignmentFlag.AlignCenter, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


def paper_font(size: float = EM, bold: bool = False) -> QFont:
    font = QFont(FAMILIES)
    font.setPixelSize(round(size))
    font.setBold(bold)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    return font


def _pen(ink: Ink | None) -> QPen:
    if ink is None:
        return QPen(Qt.PenStyle.NoPen)
    style = Qt.PenStyle.DashLine if ink.dashed else Qt.PenStyle.SolidLine
    return QPen(ink.colour, ink.width * _PIXEL, style, Qt.PenCapStyle.FlatCap, Qt.PenJoinStyle.RoundJoin)


def _placing(drawing: Drawing, area: QRectF) -> QTransform:
    (left, right), (low, high) = drawing.spans
    across, up = area.width() / (right - left), area.height() / (high - low)
    return QTransform(across, 0, 0, -up, area.left() - left * across, area.bottom() + low * up)


def _columns(placing: QTransform, places: list[float]) -> list[float]:
    return [placing.map(QPointF(place, 0)).x() for place in places]


def _rows(placing: QTransform, places: list[float]) -> list[float]:
    return [placing.map(QPointF(0, place)).y() for place in places]


class _Frame(NamedTuple):
    """A plot or its strip, as laid out."""

    drawing: Drawing
    area: QRectF
    across: Ticks
    up: Ticks


class _Figure:
    def __init__(self, painter: QPainter, drawing: Drawing, size: QSizeF) -> None:
        self.painter, self.drawing = painter, drawing
        painter.setFont(paper_font())
        self.metrics = painter.fontMetrics()
        self.line = self.metrics.height()
        self.free = QRectF(QPointF(), size).adjusted(_GAP, _GAP, -_GAP, -_GAP)  # each part takes its room from this

    @contextmanager
    def _saved(self) -> Iterator[None]:
        self.painter.save()
        yield
        self.painter.restore()

    def _write(self, text: str, centre: QPointF, room: float, angle: float = 0, bold: bool = False) -> None:
        """One that is too long gets smaller, and only then shorter."""
        with self._saved():
            self.painter.translate(centre)
            self.painter.rotate(angle)
            self.painter.setFont(paper_font(bold=bold))
            shrink = np.clip(room / (self.painter.fontMetrics().horizontalAdvance(text) + _GAP), _SMALLEST_TEXT, 1)
            self.painter.setFont(paper_font(EM * shrink, bold))
            self.painter.setPen(QColor(_BLACK))
            text = self.painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, round(room))
            self.painter.drawText(QRectF(-room, -self.line, 2 * room, 2 * self.line), _CENTRE, text)

    def _bar_width(self) -> float:
        scale = self.drawing.scale
        widths = [self.metrics.horizontalAdvance(typeset(text)) for _, text in scale.ticks] if scale else []
        return max(widths) + 2.9 * self.line if widths else 0.0

    def _paint_bar(self, area: QRectF) -> None:
        painter, scale = self.painter, self.drawing.scale
        assert scale
        bar = QRectF(area.right() + 0.6 * self.line, area.top(), 0.7 * self.line, area.height())

        def height(value: float) -> float:
            return bar.bottom() - float(scale.share(np.array(value))) * bar.height()

        for low, high in pairwise(self.drawing.bands):
            painter.fillRect(
                QRectF(QPointF(bar.left(), bar.top()), QPointF(bar.right(), height(low))), band_colour(scale, low, high)
            )
        painter.setPen(QPen(QColor(_BLACK), _AXIS_WIDTH * 0.7))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(bar)
        written: list[float] = []
        for value, text in scale.ticks[::-1]:
            y = height(value)
            if all(abs(y - other) > 0.8 * self.line for other in written):
                written.append(y)
                painter.drawLine(QLineF(bar.right(), y, bar.right() + _GAP, y))
                painter.drawText(QPointF(bar.right() + 1.7 * _GAP, y + self.metrics.capHeight() / 2), typeset(text))
        self._write(
            self.drawing.scale_title,
            QPointF(area.right() + self._bar_width() - self.line / 2, bar.center().y()),
            bar.height(),
            -90,
        )

    def _labels(self, drawing: Drawing, area: QRectF) -> list[tuple[Words, QRectF]]:
        """Those that there is room for."""
        metrics = QFontMetrics(paper_font(_LABEL))
        placing = _placing(drawing, area)
        dots = [placing.map(shape.place) for shape in drawing.shapes if isinstance(shape, Dot)]
        dots = dots if len(dots) <= _MOST_AVOIDED_DOTS else []
        kept: list[tuple[Words, QRectF]] = []
        for words in (shape for shape in drawing.shapes if isinstance(shape, Words)):
            box = QRectF(0, 0, metrics.horizontalAdvance(typeset(words.text)) + _GAP, _LABEL)
            box.moveCenter(placing.map(words.place))
            hides_a_row = any(map(box.adjusted(-_GAP, -_GAP, _GAP, _GAP).contains, dots))
            if area.contains(box) and not hides_a_row and not any(box.intersects(other) for _, other in kept):
                kept.append((words, box))
        return kept

    def _paint_dot(self, dot: Dot, place: QPointF) -> None:
        painter, size = self.painter, dot.size * _DOT_PIXEL * self.drawing.look.point_size
        painter.setPen(_pen(dot.ink))
        painter.setBrush(dot.fill or Qt.BrushStyle.NoBrush)
        painter.drawPath(QTransform(size, 0, 0, size, place.x(), place.y()).map(Symbols[dot.symbol]))

    def _paint_shapes(self, drawing: Drawing, area: QRectF) -> None:
        painter = self.painter
        placing = _placing(drawing, area)
        labels = self._labels(drawing, area)
        between = QPainterPath()  # the area, with a hole for each label
        for box in (area, *(box for _, box in labels)):
            between.addRect(box)
        with self._saved():
            painter.setClipRect(area)
            for shape in drawing.shapes:
                if isinstance(shape, Stroke) and shape.is_contour:
                    with self._saved():
                        painter.setClipPath(between)
                        painter.strokePath(placing.map(shape.path), _pen(shape.ink))
                elif isinstance(shape, Stroke) and not shape.path.isEmpty():
                    painter.strokePath(placing.map(shape.path), _pen(shape.ink))
                elif isinstance(shape, Fill) and not shape.path.isEmpty():
                    painter.setPen(_pen(Ink(shape.colour, 0.4) if shape.is_seamless else None))
                    painter.setBrush(shape.colour)
                    painter.drawPath(placing.map(shape.path))
                elif isinstance(shape, Dot) and area.contains(placing.map(shape.place)):
                    self._paint_dot(shape, placing.map(shape.place))
            painter.setFont(paper_font(_LABEL))
            for words, box in labels:
                painter.setPen(QColor("white" if is_dark(rgb(words.ground.name())) else _BLACK))
                painter.drawText(box.adjusted(-EM, -EM, EM, EM), _CENTRE, typeset(words.text))

    def _paint_grid(self, area: QRectF, columns: list[float], rows: list[float]) -> None:
        lines = [QLineF(x, area.top(), x, area.bottom()) for x in columns]
        lines += [QLineF(area.left(), y, area.right(), y) for y in rows]
        self.painter.setPen(QPen(QColor("#dfe3ea"), _AXIS_WIDTH / 2))
        self.painter.drawLines(lines)

    def _paint_axes(self, frame: _Frame) -> None:
        area, placing = frame.area, _placing(frame.drawing, frame.area)
        left, bottom = area.left(), area.bottom()
        lines = [QLineF(area.topLeft(), area.bottomLeft()), QLineF(area.bottomLeft(), area.bottomRight())]
        if frame.drawing.scale:  # a map is framed all round
            lines += [QLineF(area.topLeft(), area.topRight()), QLineF(area.topRight(), area.bottomRight())]
        for across, up, length in (
            (frame.across.major, frame.up.major, _TICK),
            (frame.across.minor, frame.up.minor, _TICK / 2),
        ):
            lines += [QLineF(x, bottom, x, bottom + length) for x in _columns(placing, across)]
            lines += [QLineF(left - length, y, left, y) for y in _rows(placing, up)]
        self.painter.setPen(QPen(QColor(_BLACK), _AXIS_WIDTH))
        self.painter.drawLines(lines)

    def _paint_frame(self, frame: _Frame, is_lowest: bool) -> None:
        """Only the lowest has numbers along the bottom."""
        drawing, area, across, up = frame
        placing = _placing(drawing, area)
        columns, rows = _columns(placing, across.major), _rows(placing, up.major)
        if self.drawing.look.has_grid:
            self._paint_grid(area, columns, rows)
        self._paint_shapes(drawing, area)
        self._paint_axes(frame)
        for y, (_, text) in zip(rows, up.labelled, strict=True):
            box = QRectF(QPointF(0, y - self.line), QPointF(area.left() - _TICK - _GAP, y + self.line))
            shortened = self.metrics.elidedText(text, Qt.TextElideMode.ElideRight, round(box.width()))
            self.painter.drawText(box, _RIGHT, shortened)
        if is_lowest:
            top = area.bottom() + _TICK + _GAP / 2
            for x, (_, text) in zip(columns, across.labelled, strict=True):
                self.painter.drawText(QRectF(x - 20 * EM, top, 40 * EM, self.line), _CENTRE, text)
        middle = QPointF(_GAP + self.line / 2, area.center().y())
        self._write(drawing.quantities[1].name, middle, area.height() + self.line, angle=-90)

    def _corner(self, area: QRectF) -> str:
        """The user's; or else one that is empty, if there is any."""
        drawing = self.drawing
        if drawing.look.legend or drawing.scale or drawing.widget or not drawing.keys:
            return drawing.look.legend
        placing, marks = _placing(drawing, area), [shape for shape in drawing.shapes if not isinstance(shape, Words)]
        for corner in CORNERS:
            box = corner_box(drawing.keys, self.metrics, area, corner).adjusted(-_TICK, -_TICK, _TICK, _TICK)
            if not any(_touches(shape, placing, box) for shape in marks):
                return corner
        return ""

    def _overhang(self, across: Ticks, left: float, right: float) -> float:
        """How far the numbers along the bottom would stick out of the page."""
        low, high = self.drawing.spans[0]
        ends = [
            right - (high - place) / (high - low) * (right - left) + self.metrics.horizontalAdvance(text) / 2
            for place, text in across.labelled
        ]
        return max([0.0, *(end - self.free.right() for end in ends)])

    def _lay_out(self, right: float) -> list[_Frame]:
        """The plot, and its strip if it has one."""
        drawing, free, line = self.drawing, self.free, self.line
        lines_below = 2 if drawing.quantities[0].name else 1
        bottom = free.bottom() - _TICK - _GAP - line * lines_below
        parts = [(drawing, free.top(), bottom)]
        if drawing.strip:
            split = bottom - _STRIP_SHARE * (bottom - free.top())
            parts = [(drawing, free.top(), split - 0.9 * line), (drawing.strip, split, bottom)]

        ups = [ticks_for(part.quantities[1], part.spans[1], end - top, self.metrics, False) for part, top, end in parts]
        widest = max((self.metrics.horizontalAdvance(text) for up in ups for _, text in up.labelled), default=0)
        left = free.left() + min(widest, 0.4 * free.width()) + _TICK + _GAP
        if any(part.quantities[1].name for part, _, _ in parts):
            left += 1.25 * line

        across = ticks_for(drawing.quantities[0], drawing.spans[0], right - left, self.metrics, True)
        right = max(right - self._overhang(across, left, right), left + line)
        return [
            _Frame(part, QRectF(QPointF(left, top), QPointF(right, max(end, top + 1))), across, up)
            for (part, top, end), up in zip(parts, ups, strict=True)
        ]

    def _paint_widget(self, widget: QWidget, area: QRectF) -> None:
        painter = self.painter
        size_on_screen, lines_on_screen = widget.size(), line_scale()
        scale = self.line / QFontMetrics(QApplication.font()).height()
        widget.resize(QSize(round(area.width() / scale), round(area.height() / scale)))
        scale = min(area.width() / widget.width(), area.height() / widget.height())
        with self._saved():
            painter.translate(area.topLeft())
            painter.scale(scale, scale)
            sharpness = abs(painter.deviceTransform().m11())
            set_line_scale(sharpness)
            sharpest = _MOST_RENDERED_PIXELS / max(widget.width(), widget.height())
            setattr(widget, "sharpness", min(sharpness, sharpest))  # noqa: B010
            widget.render(painter, QPoint(), QRegion(), QWidget.RenderFlag.DrawChildren)
        setattr(widget, "sharpness", 0.0)  # noqa: B010
        set_line_scale(lines_on_screen)
        widget.resize(size_on_screen)

    def paint(self) -> None:
        drawing, free, line = self.drawing, self.free, self.line
        if drawing.title:
            self._write(drawing.title, QPointF(free.center().x(), free.top() + line / 2), free.width(), bold=True)
        free.setTop(free.top() + (1.4 if drawing.title else 0.4) * line)
        right = free.right() - (self._bar_width() or _GAP)
        corner = "" if drawing.widget else self._corner(self._lay_out(right)[0].area)
        if drawing.keys and corner not in CORNERS:
            paint_in_lines(self.painter, drawing.keys, free.adjusted(0, -0.3 * line, 0, 0), _BLACK, 0.5)
            free.setTop(free.top() + (len(lines_of(drawing.keys, self.metrics, free.width())) + 0.2) * line)
        if drawing.widget:
            area = QRectF(free.topLeft(), QPointF(right, free.bottom()))
            self._paint_widget(drawing.widget, area)
            area.adjust(0, 0.12 * area.height(), 0, -0.12 * area.height())  # for a shorter colour bar
        else:
            frames = self._lay_out(right)
            for frame in frames:
                self._paint_frame(frame, is_lowest=frame is frames[-1])
            area = frames[0].area
            self._write(drawing.quantities[0].name, QPointF(area.center().x(), free.bottom() - line / 2), area.width())
        if drawing.scale:
            self._paint_bar(area)
        if drawing.keys and corner in CORNERS:
            paint_in_corner(self.painter, drawing.keys, area, corner)


def _touches(shape: Stroke | Fill | Dot, placing: QTransform, box: QRectF) -> bool:
    if isinstance(shape, Dot):
        return box.contains(placing.map(shape.place))
    path = placing.map(shape.path)
    return (path if isinstance(shape, Fill) else QPainterPathStroker().createStroke(path)).intersects(box)


def paint_figure(painter: QPainter, drawing: Drawing, page: Page, area: QRectF) -> None:
    """`area` is where the page lies on the painter's device."""
    size = QSizeF(page.width, page.height) * (_POINTS_A_MILLIMETRE * EM / page.text_points)
    painter.save()
    painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
    painter.translate(area.topLeft())
    painter.scale(area.width() / size.width(), area.height() / size.height())
    painter.fillRect(QRectF(QPointF(), size), QColor("white"))
    with paper_theme():
        _Figure(painter, drawing, size).paint()
    painter.restore()
