"""A list in columns, one of which takes the room that is left and wraps its text."""

from collections.abc import Sequence

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTreeWidget

from splinefit_gui.ui.widgets import named

_PADDING = 10


class _Wrapping(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        tree = self.parent()
        assert isinstance(tree, QTreeWidget)
        picture = index.data(Qt.ItemDataRole.DecorationRole)
        room = tree.columnWidth(index.column()) - _PADDING - (22 if picture and not picture.isNull() else 0)
        text = tree.fontMetrics().boundingRect(
            QRect(0, 0, max(room, 20), 9999), Qt.TextFlag.TextWordWrap, index.data() or " "
        )
        return QSize(room, text.height() + 5)


class WrappingList(QTreeWidget):
    def __init__(self, name: str, headings: Sequence[str], stretched: int = 0, shows_all: bool = False) -> None:
        super().__init__()
        self._shows_all = shows_all
        named(self, name)
        self.setRootIsDecorated(False)
        self.setWordWrap(True)
        self.setHeaderLabels(list(headings))
        self.setItemDelegateForColumn(stretched, _Wrapping(self))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumSize(1, 3 * self.fontMetrics().height())
        self.header().setStretchLastSection(False)
        self.header().setMinimumSectionSize(10)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setSectionResizeMode(stretched, QHeaderView.ResizeMode.Stretch)
        self.header().sectionResized.connect(self.fit_height)

    def fit_height(self) -> None:
        self.scheduleDelayedItemsLayout()
        if self._shows_all:
            self.setFixedHeight(
                self.header().sizeHint().height() + sum(map(self.sizeHintForRow, range(self.topLevelItemCount()))) + 4
            )
