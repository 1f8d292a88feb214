"""A list of columns to tick. The row under the pointer offers “only”."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from splinefit_gui.base.language import tr
from splinefit_gui.ui.widgets import button, named


class ColumnList(QListWidget):
    def __init__(self, name: str, changed: Callable[[tuple[str, ...]], None]) -> None:
        super().__init__()
        named(self, name)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.itemChanged.connect(
            lambda _: changed(
                tuple(item.text() for item in self._items() if item.checkState() == Qt.CheckState.Checked)
            )
        )
        self._changed, self._pointed = changed, ""
        self.only = button(tr("only"), lambda: changed((self._pointed,)), tip=tr("Ticks this column alone (Enter)."))
        self.only.setStyleSheet("padding: 0 6px; min-height: 0")
        self.only.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.only.setParent(self.viewport())
        self.only.hide()
        self.setMouseTracking(True)
        self.itemEntered.connect(self._offer_only)

    def _offer_only(self, item: QListWidgetItem) -> None:
        self._pointed = item.text()
        place = self.visualItemRect(item)
        width = self.only.sizeHint().width()
        self.only.setGeometry(self.viewport().width() - width - 1, place.top(), width, place.height())
        self.only.setVisible(self.count() > 1)

    def leaveEvent(self, _: QEvent) -> None:
        self.only.hide()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.currentItem():
            self._changed((self.currentItem().text(),))
        else:
            super().keyPressEvent(event)

    def _items(self) -> list[QListWidgetItem]:
        return [self.item(k) for k in range(self.count())]

    def display(self, names: list[str], ticked: tuple[str, ...]) -> None:
        self.blockSignals(True)
        if names != [item.text() for item in self._items()]:
            self.clear()
            self.addItems(names)
        for item in self._items():
            item.setCheckState(Qt.CheckState.Checked if item.text() in ticked else Qt.CheckState.Unchecked)
        self.blockSignals(False)
        self.setFixedHeight(round(min(len(names), 6.5) * max(self.sizeHintForRow(0), 0)) + 10)
