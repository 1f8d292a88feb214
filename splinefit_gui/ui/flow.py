"""A row that wraps instead of clipping, whatever the language and the text size."""

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtWidgets import QLabel, QLayout, QLayoutItem, QWidget, QWidgetItem


def _wanted_width(item: QLayoutItem) -> int:
    widget = item.widget()
    if isinstance(widget, QLabel) and widget.wordWrap():  # its own hint assumes several lines
        return widget.fontMetrics().horizontalAdvance(widget.text()) + 3
    return item.sizeHint().width()


class Flow(QLayout):
    """Widgets after a None keep to the right. One that is given as (widget, 1) takes the room that is left in its line."""

    def __init__(
        self,
        *parts: QWidget | tuple[QWidget, int] | None,
        spacing: int = 6,
        margin: tuple[int, int, int, int] = (0, 0, 0, 0),
    ) -> None:
        super().__init__()
        self._items: list[QLayoutItem] = []
        self._growing: list[QWidget] = []
        self._right: list[QWidget] = []
        self._gap = spacing
        self.setContentsMargins(*margin)
        for position, part in enumerate(parts):
            if part is not None:
                widget = part[0] if isinstance(part, tuple) else part
                if isinstance(part, tuple):
                    self._growing.append(widget)
                if None in parts[:position]:
                    self._right.append(widget)
                self.addWidget(widget)

    def addWidget(self, widget: QWidget) -> None:
        self.addChildWidget(widget)
        self.addItem(QWidgetItem(widget))
        self.invalidate()

    def addItem(self, item: QLayoutItem) -> None:
        self._items.append(item)

    def count(self) -> int:
        return len(self._items)

    def itemAt(self, index: int) -> QLayoutItem | None:
        return self._items[index] if index < len(self._items) else None

    def takeAt(self, index: int) -> QLayoutItem | None:
        return self._items.pop(index) if index < len(self._items) else None

    def expandingDirections(self) -> Qt.Orientation:
        return Qt.Orientation(0)

    def hasHeightForWidth(self) -> bool:
        return True

    def heightForWidth(self, width: int) -> int:
        return self._arrange(QRect(0, 0, width, 0), place=False)

    def sizeHint(self) -> QSize:
        width = sum(_wanted_width(item) + self._gap for item in self._items if not item.isEmpty())
        return QSize(width, self.heightForWidth(1 << 15))

    def minimumSize(self) -> QSize:
        return QSize(1, self.heightForWidth(1 << 15))

    def setGeometry(self, area: QRect) -> None:
        super().setGeometry(area)
        self._arrange(area, place=True)

    def _lines(self, room: int) -> list[list[tuple[QLayoutItem, int]]]:
        lines: list[list[tuple[QLayoutItem, int]]] = []
        left = -1
        for item in self._items:
            if not item.isEmpty():
                if (width := min(_wanted_width(item), room)) > left:
                    lines.append([])
                    left = room
                lines[-1].append((item, width))
                left -= width + self._gap
        return lines

    def _arrange(self, area: QRect, place: bool) -> int:
        """Returns the height that it takes."""
        margins = self.contentsMargins()
        inner = area.marginsRemoved(margins)
        top, lines = inner.top(), self._lines(max(inner.width(), 1))
        for line in lines:
            spare = inner.width() - sum(width + self._gap for _, width in line) + self._gap
            if growing := sum(item.widget() in self._growing for item, _ in line):
                line = [(item, width + spare // growing * (item.widget() in self._growing)) for item, width in line]
                spare = 0
            heights = [
                item.heightForWidth(width) if item.hasHeightForWidth() else item.sizeHint().height()
                for item, width in line
            ]
            left = inner.left()
            for (item, width), height in zip(line if place else [], heights, strict=False):
                shift = spare if item.widget() in self._right else 0
                item.setGeometry(QRect(left + shift, top + (max(heights) - height) // 2, width, height))
                left += width + self._gap
            top += max(heights) + min(self._gap, 3)
        return top - min(self._gap, 3) - area.top() + margins.bottom() if lines else 0
