"""Lays a drawing out and paints it. The unit is a hundredth of the text's size, so one layout serves every device."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise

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
from splinefit_gui.ui.theme import line_scale, paper_theme, set_line_scale

EM = 100
FAMILIES = ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"]
_POINTS_A_MILLIMETRE = 72 / 25.4
_PIXEL, _DOT_PIXEL = 7.0, 8.0  # what a pixel of the screen becomes, in a line and in a point
_TICK, _GAP, _AXIS_WIDTH = 40, 25, 8
_LABEL = 0.85 * EM  # within a map
_STRIP_SHARE = 0.24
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
            shrink = np.clip(room / (self.painter.fontMetrics().horizontalAdvance(text) + _GAP), 0.7, 1)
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
            if all(abs(height(value) - other) > 0.8 * self.line for other in written):
                written.append(y := height(value))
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
        metrics, placing, kept = QFontMetrics(paper_font(_LABEL)), _placing(drawing, area), list[tuple[Words, QRectF]]()
        for words in (shape for shape in drawing.shapes if isinstance(shape, Words)):
            box = QRectF(0, 0, metrics.horizontalAdvance(typeset(words.text)) + _GAP, _LABEL)
            box.moveCenter(placing.map(words.place))
            if area.contains(box) and not any(box.intersects(other) for _, other in kept):
                kept.append((words, box))
        return kept

    def _paint_dot(self, dot: Dot, place: QPointF) -> None:
        painter, size = self.painter, dot.size * _DOT_PIXEL * self.drawing.look.point_size
        painter.setPen(_pen(dot.ink))
        painter.setBrush(dot.fill or Qt.BrushStyle.NoBrush)
        painter.drawPath(QTransform(size, 0, 0, size, place.x(), place.y()).map(Symbols[dot.symbol]))

    def _paint_shapes(self, drawing: Drawing, area: QRectF) -> None:
        painter, placing, labels, between = (
            self.painter,
            _placing(drawing, area),
            self._labels(drawing, area),
            QPainterPath(),
        )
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

    def _paint_axes(self, drawing: Drawing, area: QRectF, ticks: tuple[Ticks, Ticks], has_numbers: bool) -> None:
        painter, placing, (across, up) = self.painter, _placing(drawing, area), ticks
        xs, ys = (
            (placing.map(QPointF(p, 0)).x() for p, _ in across.labelled),
            (placing.map(QPointF(0, p)).y() for p, _ in up.labelled),
        )
        columns, rows = list(xs), list(ys)
        if self.drawing.look.has_grid:
            painter.setPen(QPen(QColor("#dfe3ea"), _AXIS_WIDTH / 2))
            painter.drawLines(
                [QLineF(x, area.top(), x, area.bottom()) for x in columns]
                + [QLineF(area.left(), y, area.right(), y) for y in rows]
            )
        self._paint_shapes(drawing, area)
        left, bottom = area.left(), area.bottom()
        lines = [QLineF(area.topLeft(), area.bottomLeft()), QLineF(area.bottomLeft(), area.bottomRight())]
        lines += [QLineF(area.topLeft(), area.topRight()), QLineF(area.topRight(), area.bottomRight())] * bool(
            drawing.scale
        )
        lines += [QLineF(x, bottom, x, bottom + _TICK) for x in columns] + [
            QLineF(left - _TICK, y, left, y) for y in rows
        ]
        lines += [
            QLineF(x, bottom, x, bottom + _TICK / 2) for x in (placing.map(QPointF(p, 0)).x() for p in across.minor)
        ]
        lines += [QLineF(left - _TICK / 2, y, left, y) for y in (placing.map(QPointF(0, p)).y() for p in up.minor)]
        painter.setPen(QPen(QColor(_BLACK), _AXIS_WIDTH))
        painter.drawLines(lines)
        for y, (_, text) in zip(rows, up.labelled, strict=True):
            box = QRectF(QPointF(0, y - self.line), QPointF(left - _TICK - _GAP, y + self.line))
            painter.drawText(
                box, _RIGHT, self.metrics.elidedText(text, Qt.TextElideMode.ElideRight, round(box.width()))
            )
        for x, (_, text) in zip(columns, across.labelled if has_numbers else (), strict=False):
            painter.drawText(QRectF(x - 20 * EM, bottom + _TICK + _GAP / 2, 40 * EM, self.line), _CENTRE, text)
        self._write(
            drawing.quantities[1].name, QPointF(_GAP + self.line / 2, area.center().y()), area.height() + self.line, -90
        )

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

    def _lay_out(self, right: float) -> list[tuple[Drawing, QRectF, tuple[Ticks, Ticks]]]:
        """The plot, and its strip if it has one."""
        drawing, free, line = self.drawing, self.free, self.line
        bottom = free.bottom() - _TICK - _GAP - line * (1 + bool(drawing.quantities[0].name))
        split = bottom - _STRIP_SHARE * (bottom - free.top())
        parts = (
            [(drawing, free.top(), split - 0.9 * line), (drawing.strip, split, bottom)]
            if drawing.strip
            else [(drawing, free.top(), bottom)]
        )
        ups = [
            ticks_for(part.quantities[1], part.spans[1], end - start, self.metrics, False) for part, start, end in parts
        ]
        widest = max((self.metrics.horizontalAdvance(text) for up in ups for _, text in up.labelled), default=0)
        left = (
            free.left()
            + min(widest, 0.4 * free.width())
            + _TICK
            + _GAP
            + 1.25 * line * any(part.quantities[1].name for part, _, _ in parts)
        )
        across = ticks_for(drawing.quantities[0], drawing.spans[0], right - left, self.metrics, True)
        (low, high), overhangs = drawing.spans[0], [0.0]
        for place, text in across.labelled:
            overhangs.append(
                right
                - (high - place) / (high - low) * (right - left)
                + self.metrics.horizontalAdvance(text) / 2
                - free.right()
            )
        right = max(right - max(overhangs), left + line)
        areas = [QRectF(QPointF(left, start), QPointF(right, max(end, start + 1))) for _, start, end in parts]
        return [(part[0], area, (across, up)) for part, area, up in zip(parts, areas, ups, strict=True)]

    def _paint_widget(self, widget: QWidget, area: QRectF) -> None:
        painter, before, lines = self.painter, widget.size(), line_scale()
        scale = self.line / QFontMetrics(QApplication.font()).height()
        widget.resize(QSize(round(area.width() / scale), round(area.height() / scale)))
        scale = min(area.width() / widget.width(), area.height() / widget.height())
        with self._saved():
            painter.translate(area.topLeft())
            painter.scale(scale, scale)
            set_line_scale(sharpness := abs(painter.deviceTransform().m11()))
            setattr(widget, "sharpness", min(sharpness, 4096 / max(widget.width(), widget.height())))  # noqa: B010
            widget.render(painter, QPoint(), QRegion(), QWidget.RenderFlag.DrawChildren)
        setattr(widget, "sharpness", 0.0)  # noqa: B010
        set_line_scale(lines)
        widget.resize(before)

    def paint(self) -> None:
        drawing, free, line = self.drawing, self.free, self.line
        if drawing.title:
            self._write(drawing.title, QPointF(free.center().x(), free.top() + line / 2), free.width(), bold=True)
        free.setTop(free.top() + (1.4 if drawing.title else 0.4) * line)
        right = free.right() - (self._bar_width() or _GAP)
        corner = "" if drawing.widget else self._corner(self._lay_out(right)[0][1])
        if drawing.keys and corner not in CORNERS:
            paint_in_lines(self.painter, drawing.keys, free.adjusted(0, -0.3 * line, 0, 0), _BLACK, 0.5)
            free.setTop(free.top() + (len(lines_of(drawing.keys, self.metrics, free.width())) + 0.2) * line)
        if drawing.widget:
            self._paint_widget(drawing.widget, area := QRectF(free.topLeft(), QPointF(right, free.bottom())))
            area.adjust(0, 0.12 * area.height(), 0, -0.12 * area.height())
        else:
            parts = self._lay_out(right)
            for part in parts:
                self._paint_axes(*part, has_numbers=part is parts[-1])
            area = parts[0][1]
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
