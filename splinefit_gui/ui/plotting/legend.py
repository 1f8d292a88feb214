"""A plot's keys: above it, where they cover no data, or in a corner."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QSizePolicy, QWidget

from splinefit_gui.base.language import phrase, tr
from splinefit_gui.project.looks import Style
from splinefit_gui.ui.theme import colour, theme

Key = tuple[str, str, str]  # mark, colour, text

CORNERS = {
    "top left": phrase("Top left"),
    "top right": phrase("Top right"),
    "bottom left": phrase("Bottom left"),
    "bottom right": phrase("Bottom right"),
}
_AREAS = {"area": 0.25, "dark area": 0.32, "pale area": 0.12}  # their opacity


def no_data_key() -> Key:
    return "area", theme().faint, tr("no data")


def _paint_mark(painter: QPainter, mark: str, tone: str, middle: QPointF, unit: float) -> None:
    def at(across: float, up: float) -> QPointF:
        return middle + QPointF(across * unit, -up * unit)

    is_stroked = mark in ("line", "dash", "cross", "ring", "frame")
    if mark == "dash":
        painter.setPen(QPen(colour(tone), 1.5 * unit, Qt.PenStyle.DashLine))
    else:
        painter.setPen(QPen(colour(tone), 2 * unit, Qt.PenStyle.SolidLine if is_stroked else Qt.PenStyle.NoPen))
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


def _width(key: Key, metrics: QFontMetrics) -> float:
    return metrics.horizontalAdvance(key[2]) + 2.2 * metrics.height()


def _paint_key(painter: QPainter, key: Key, box: QRectF, ink: str) -> None:
    (mark, tone, text), line = key, painter.fontMetrics().height()
    if mark:
        _paint_mark(painter, mark, tone, QPointF(box.left() + 0.7 * line, box.center().y()), line / 15)
    painter.setPen(colour(ink))
    box = box.adjusted(1.5 * line, 0, 0, 0)
    shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(box.width()))
    painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, shown)


def lines_of(keys: Sequence[Key], metrics: QFontMetrics, room: float) -> list[list[tuple[Key, float]]]:
    """The keys with their widths, on as many lines as they need."""
    lines, left = list[list[tuple[Key, float]]](), -1.0
    for key in keys:
        if (width := min(_width(key, metrics), room)) > left:
            lines.append([])
            left = room
        lines[-1].append((key, width))
        left -= width
    return lines


def paint_in_lines(painter: QPainter, keys: Sequence[Key], box: QRectF, ink: str, share: float = 1.0) -> None:
    """`share` of the spare room goes to the left of each line."""
    line = painter.fontMetrics().height()
    for position, row in enumerate(lines_of(keys, painter.fontMetrics(), box.width())):
        left = box.left() + share * (box.width() - sum(width for _, width in row))
        for key, width in row:
            _paint_key(painter, key, QRectF(left, box.top() + position * line, width, line), ink)
            left += width


def corner_box(keys: Sequence[Key], metrics: QFontMetrics, area: QRectF, corner: str) -> QRectF:
    line = metrics.height()
    area = area.adjusted(0.4 * line, 0.3 * line, -0.3 * line, -0.4 * line)
    width, height = min(max(_width(key, metrics) for key in keys) - 0.3 * line, area.width()), 1.1 * line * len(keys)
    left = area.left() if "left" in corner else area.right() - width
    return QRectF(left, area.top() if "top" in corner else area.bottom() - height, width, height)


def paint_in_corner(painter: QPainter, keys: Sequence[Key], area: QRectF, corner: str) -> None:
    box = corner_box(keys, painter.fontMetrics(), area, corner)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.fillRect(box, colour(theme().surface, 0.85))
    for position, key in enumerate(keys):
        height = box.height() / len(keys)
        _paint_key(painter, key, QRectF(box.left(), box.top() + position * height, box.width(), height), theme().text)


def renamed(keys: Sequence[Key], look: Style) -> list[Key]:
    """A key whose name the user has blanked is left out."""
    named = [(mark, tone, look.names.get(text, text)) for mark, tone, text in keys]
    return [] if look.legend == "none" else [key for key in named if key[2].strip()]


class Legend(QWidget):
    """It takes as many lines as its keys need, or hands them to a plot's corner. `_paint_mark` lists the marks."""

    def __init__(self) -> None:
        super().__init__()
        self.entries: Sequence[Key] = ()
        self._shown: Sequence[Key] = ()
        self._look = Style()
        self._to_corner: Callable[[Sequence[Key]], None] | None = None
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def follow(self, look: Style, to_corner: Callable[[Sequence[Key]], None]) -> None:
        if self._to_corner:
            self._to_corner(())
        self._look, self._to_corner = look, to_corner
        self._arrange()

    def show_entries(self, entries: Sequence[Key]) -> None:
        if entries != self.entries:
            self.entries = entries
            self._arrange()

    def _arrange(self) -> None:
        before, keys = self.heightForWidth(self.width()), renamed(self.entries, self._look)
        self._shown = () if self._look.legend in CORNERS else keys
        if self._to_corner:
            self._to_corner(keys if self._look.legend in CORNERS else ())
        self.setAccessibleName(", ".join(text for _, _, text in keys))
        if self.heightForWidth(self.width()) != before or not self.isVisible():
            self.updateGeometry()
        self.update()

    def heightForWidth(self, width: int) -> int:
        return max(len(lines_of(self._shown, self.fontMetrics(), width)), 1) * self.fontMetrics().height() + 6

    def sizeHint(self) -> QSize:
        return QSize(100, self.fontMetrics().height() + 6)

    def paintEvent(self, _: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            paint_in_lines(painter, self._shown, QRectF(0, 3, self.width(), self.height()), theme().muted)
