"""Keys beside a plot, where they cover no data."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPolygonF
from PySide6.QtWidgets import QSizePolicy, QWidget

from splinefit_gui.ui.theme import colour, pen, theme

Key = tuple[str, str, str]  # mark, colour, text

_AREAS = {"area": 0.25, "dark area": 0.32, "pale area": 0.12}  # their opacity


def _paint_mark(painter: QPainter, mark: str, tone: str, middle: QPointF, unit: float) -> None:
    def at(across: float, up: float) -> QPointF:
        return middle + QPointF(across * unit, -up * unit)

    is_stroked = mark in ("line", "dash", "cross", "ring", "frame")
    painter.setPen(pen(tone, 1.5 if mark == "dash" else 2, mark == "dash") if is_stroked else Qt.PenStyle.NoPen)
    painter.setBrush(Qt.BrushStyle.NoBrush if is_stroked else colour(tone, _AREAS.get(mark, 1)))
    if mark == "cross":
        for slope in (-3, 3):
            painter.drawLine(at(-3, slope), at(3, -slope))
    elif mark in ("line", "dash"):
        painter.drawLine(at(-7.5, 0), at(7.5, 0))
    elif mark in _AREAS or mark == "frame":
        painter.drawRect(QRectF(at(-7.5, 5), at(7.5, -5)))
    elif mark == "square":
        painter.drawRect(QRectF(at(-4, 4), at(4, -4)))
    elif mark == "arrow":
        painter.drawPolygon(QPolygonF([at(0, 4.5), at(-4.5, -4), at(4.5, -4)]))
    else:
        painter.drawEllipse(middle, 3.5 * unit, 3.5 * unit)


class Legend(QWidget):
    """It takes as many lines as its keys need. `_paint_mark` lists the marks."""

    def __init__(self) -> None:
        super().__init__()
        self.entries: Sequence[Key] = ()
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def show_entries(self, entries: Sequence[Key]) -> None:
        if entries != self.entries:
            before, self.entries = self.heightForWidth(self.width()), entries
            self.setAccessibleName(", ".join(text for _, _, text in entries))
            if self.heightForWidth(self.width()) != before or not self.isVisible():
                self.updateGeometry()
            self.update()

    def _lines(self, room: int) -> list[list[tuple[Key, float]]]:
        metrics, lines, left = self.fontMetrics(), list[list[tuple[Key, float]]](), -1.0
        for key in self.entries:
            if (width := min(metrics.horizontalAdvance(key[2]) + 2.2 * metrics.height(), room)) > left:
                lines.append([])
                left = room
            lines[-1].append((key, width))
            left -= width
        return lines

    def heightForWidth(self, width: int) -> int:
        return max(len(self._lines(width)), 1) * self.fontMetrics().height() + 6

    def sizeHint(self) -> QSize:
        return QSize(100, self.fontMetrics().height() + 6)

    def paintEvent(self, _: QPaintEvent) -> None:
        metrics, line = self.fontMetrics(), self.fontMetrics().height()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for position, keys in enumerate(self._lines(self.width())):
                left, top = self.width() - sum(width for _, width in keys), 3 + position * line
                for (mark, tone, text), width in keys:
                    if mark:
                        _paint_mark(painter, mark, tone, QPointF(left + 0.7 * line, top + line / 2), line / 15)
                    painter.setPen(colour(theme().muted))
                    box = QRectF(left + 1.5 * line, top, width - 1.5 * line, line)
                    shown = metrics.elidedText(text, Qt.TextElideMode.ElideRight, int(box.width()))
                    painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, shown)
                    left += width
