"""Small constructors, so that every label is plain text and every control has an accessible name."""

import html
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, Literal

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QFocusEvent, QKeyEvent, QMouseEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QButtonGroup,
    QCheckBox,
    QComboBox,
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QLayout,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QSlider,
    QSpinBox,
    QStyle,
    QStyleOptionSlider,
    QTableWidget,
    QTableWidgetItem,
    QToolButton,
    QVBoxLayout,
    QWidget,
)
from shiboken6 import isValid

from splinefit_gui.ui.theme import icon

Part = QWidget | QLayout | None  # None is stretch

SCREEN_ONLY = "screen only"  # the property of a widget that no exported picture shows
_MOST_LINES = 10


def plain_tip(text: str) -> str:
    """A tooltip that wraps, and shows markup as text."""
    return "<qt>" + html.escape(text).replace("\n", "<br>") + "</qt>"


def named(widget: Any, name: str, tip: str = "") -> Any:
    widget.setAccessibleName(name)
    if tip:
        widget.setToolTip(plain_tip(tip))
        widget.setAccessibleDescription(tip)
    return widget


def restyle(widget: QWidget) -> None:
    widget.style().unpolish(widget)
    widget.style().polish(widget)


def label(text: str = "", style: str = "", wrap: bool = False) -> QLabel:
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setObjectName(style)
    widget.setWordWrap(wrap)
    if wrap:
        widget.setMinimumWidth(1)  # one long name must not widen its panel
    return widget


def show_text(widget: QLabel, text: str) -> None:
    widget.setText(text)
    widget.setVisible(bool(text))


def button(text: str, clicked: Callable[[], Any], style: str = "", tip: str = "") -> QPushButton:
    widget = QPushButton(text)
    widget.setObjectName(style)
    widget.setAutoDefault(False)
    widget.clicked.connect(lambda: clicked())
    return named(widget, text, tip)


class WrappingButton(QPushButton):
    """For a label that may be longer than its panel is wide."""

    def __init__(self, text: str, clicked: Callable[[], Any]) -> None:
        super().__init__()
        self.setObjectName("wrapping")
        self.words = label(wrap=True)
        self.words.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(row(self.words, margin=(6, 3, 6, 3)))
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        self.clicked.connect(lambda: clicked())
        self.say(text)

    def say(self, text: str) -> None:
        self.words.setText(text)
        self.setAccessibleName(text)


def icon_button(picture: str, name: str, clicked: Callable[[], Any]) -> QToolButton:
    widget = QToolButton()
    widget.setObjectName("small")
    widget.setIcon(icon(picture))
    widget.setIconSize(QSize(1, 1) * (widget.fontMetrics().height() + 1))
    widget.clicked.connect(lambda: clicked())
    return named(widget, name, name)


def action_button(action: QAction, style: str = "", text: bool = True) -> QToolButton:
    widget = QToolButton()
    widget.setObjectName(style)
    widget.setDefaultAction(action)
    widget.setIconSize(QSize(1, 1) * (widget.fontMetrics().height() + 3))
    widget.setToolButtonStyle(
        Qt.ToolButtonStyle.ToolButtonTextBesideIcon if text else Qt.ToolButtonStyle.ToolButtonIconOnly
    )
    action.changed.connect(lambda: widget.setAccessibleName(action.iconText()) if isValid(widget) else None)
    return named(widget, action.iconText())


def toggle(text: str, toggled: Callable[[bool], Any], tip: str = "") -> QToolButton:
    widget = QToolButton()
    widget.setText(text)
    widget.setObjectName("toggle")
    widget.setCheckable(True)
    widget.toggled.connect(toggled)
    return named(widget, text, tip)


def exclusive_toggles(
    owner: QWidget, texts: Mapping[str, str], chosen: Callable[[str], Any], tips: Mapping[str, str] | None = None
) -> dict[str, QToolButton]:
    """By name. One is checked at a time, and `chosen` hears only the user."""
    group = QButtonGroup(owner)
    buttons = {name: toggle(text, lambda _: None, tips[name] if tips else "") for name, text in texts.items()}
    for name, widget in buttons.items():
        group.addButton(widget)
        widget.clicked.connect(lambda _, name=name: chosen(name))
    return buttons


def check_box(text: str, clicked: Callable[[bool], Any], tip: str = "") -> QCheckBox:
    """`clicked` hears only the user."""
    widget = QCheckBox(text)
    widget.clicked.connect(lambda on: clicked(on))
    return named(widget, text, tip)


def line_edit(name: str, entered: Callable[[], Any], placeholder: str = "", tip: str = "") -> QLineEdit:
    """`entered` is called when the user has changed the text and then pressed Enter or left."""
    widget = QLineEdit()
    widget.setPlaceholderText(placeholder)

    def finished() -> None:
        if widget.isModified():
            widget.setModified(False)
            entered()

    widget.editingFinished.connect(finished)
    return named(widget, name, tip)


class GrowingEdit(QPlainTextEdit):
    """One line of text that wraps, so that all of a long formula can be seen. It stands in for a `line_edit`."""

    def __init__(self, name: str, entered: Callable[[], Any], tip: str = "") -> None:
        super().__init__()
        self._entered = entered
        self.setObjectName("growing")
        self.setTabChangesFocus(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.document().setDocumentMargin(2)
        self.document().setModified(False)
        self.document().documentLayout().documentSizeChanged.connect(self._grow)
        named(self, name, tip)
        self._grow()

    def _grow(self) -> None:
        document, bars = self.document(), Qt.ScrollBarPolicy
        needed = sum(
            self.blockBoundingRect(document.findBlockByNumber(k)).height() for k in range(document.blockCount())
        )
        most = _MOST_LINES * self.fontMetrics().height()
        self.setVerticalScrollBarPolicy(bars.ScrollBarAsNeeded if needed > most else bars.ScrollBarAlwaysOff)
        self.setFixedHeight(round(min(needed, most)) + 12)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._grow()

    def sizeHint(self) -> QSize:
        return QSize(8 * self.fontMetrics().height(), self.height())

    def minimumSizeHint(self) -> QSize:
        return QSize(1, self.height())

    def text(self) -> str:
        return " ".join(self.toPlainText().splitlines())

    def setText(self, text: str) -> None:
        self.setPlainText(text)

    def isModified(self) -> bool:
        return self.document().isModified()

    def setCursorPosition(self, position: int) -> None:
        cursor = self.textCursor()
        cursor.setPosition(min(position, self.document().characterCount() - 1))
        self.setTextCursor(cursor)

    def _finish(self) -> None:
        if self.isModified():
            self.document().setModified(False)
            self._entered()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._finish()
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self._finish()


def set_text(widget: QLineEdit | GrowingEdit, text: str) -> None:
    """Unless the user is in the middle of typing there."""
    if not widget.isModified() and widget.text() != text:
        widget.setText(text)
        widget.setCursorPosition(0)


def spin_box(name: str, low: int, high: int, tip: str) -> QSpinBox:
    widget = QSpinBox(minimum=low, maximum=high)
    widget.setKeyboardTracking(False)
    return named(widget, name, tip)


def cell_table(name: str) -> QTableWidget:
    widget = QTableWidget()
    widget.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
    widget.setTabKeyNavigation(False)
    return named(widget, name)


def fill_table(table: QTableWidget, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Every column is as wide as its text, and the table scrolls if that is too wide."""
    table.setColumnCount(len(headings))
    table.setRowCount(len(rows))
    table.setHorizontalHeaderLabels(list(headings))
    table.verticalHeader().hide()
    table.verticalHeader().setMinimumSectionSize(1)
    table.verticalHeader().setDefaultSectionSize(table.fontMetrics().height() + 6)
    table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
    table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
    for position, texts in enumerate(rows):
        for k, text in enumerate(texts):
            table.setItem(position, k, QTableWidgetItem(text))


def hint(text: str = "") -> QLabel:
    widget = label(text, "muted", wrap=True)
    widget.setProperty(SCREEN_ONLY, True)
    widget.setContentsMargins(6, 0, 6, 0)
    return widget


def rich_label() -> QLabel:
    """For markup that the app itself makes, with the user's text escaped."""
    widget = label(wrap=True)
    widget.setTextFormat(Qt.TextFormat.RichText)
    return widget


class Choice(QComboBox):
    """Values with labels. `chosen` hears only the user, and scrolling a panel does not change it."""

    def __init__(
        self, name: str, chosen: Callable[[Any], Any], options: Mapping[Any, str] | None = None, tip: str = ""
    ) -> None:
        super().__init__()
        self._values: list[Any] = []
        self.fits_its_text = False  # rather than its longest option
        self.currentTextChanged.connect(lambda _: self.updateGeometry() if self.fits_its_text else None)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(5)
        self.activated.connect(lambda index: chosen(self._values[index]))
        self.offer(options or {})
        named(self, name, tip)

    def offer(self, options: Mapping[Any, str]) -> None:
        if list(options) != self._values:
            kept = self.value
            self._values = list(options)
            self.clear()
            self.addItems(list(options.values()))
            self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)
            self.select(kept)
        for index, text in enumerate(options.values()):
            if self.itemText(index) != text:
                self.setItemText(index, text)
                self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)

    @property
    def value(self) -> Any:
        return self._values[self.currentIndex()] if self._values else None

    def select(self, value: Any) -> None:
        if value in self._values:
            self.setCurrentIndex(self._values.index(value))

    def sizeHint(self) -> QSize:
        size, metrics = super().sizeHint(), self.fontMetrics()
        if self.fits_its_text:
            size.setWidth(max(metrics.horizontalAdvance(self.currentText()) + 38, 5 * metrics.height()))
        return size

    def roomy(self) -> "Choice":
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.setMaximumWidth(16 * self.fontMetrics().height())
        self.setMinimumWidth(3 * self.fontMetrics().height())
        return self

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class Slider(QSlider):
    def __init__(self, steps: int) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setRange(0, steps)
        self.setPageStep(max(steps // 10, 1))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def place(self, position: int) -> None:
        """Move without telling anyone, unless the user has hold of the handle."""
        if not self.isSliderDown():
            self.blockSignals(True)
            self.setValue(position)
            self.blockSignals(False)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """A click on the track takes the handle there. Qt's style keeps that for the middle button."""
        option, control, middle = QStyleOptionSlider(), QStyle.ComplexControl.CC_Slider, Qt.MouseButton.MiddleButton
        self.initStyleOption(option)
        part = self.style().hitTestComplexControl(control, option, event.position().toPoint(), self)
        if part != QStyle.SubControl.SC_SliderHandle and event.button() == Qt.MouseButton.LeftButton:
            event = QMouseEvent(
                event.type(), event.position(), event.globalPosition(), middle, middle, event.modifiers()
            )
        super().mousePressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


def _fill(
    layout: QBoxLayout, parts: Iterable[Part | tuple[Part, int]], spacing: int, margin: int | tuple[int, int, int, int]
) -> Any:
    layout.setSpacing(spacing)
    layout.setContentsMargins(*((margin,) * 4 if isinstance(margin, int) else margin))
    for entry in parts:
        part, stretch = entry if isinstance(entry, tuple) else (entry, 0)
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QWidget):
            layout.addWidget(part, stretch)
        else:
            layout.addLayout(part, stretch)
    return layout


def row(*parts: Part | tuple[Part, int], spacing: int = 6, margin: int | tuple[int, int, int, int] = 0) -> QHBoxLayout:
    return _fill(QHBoxLayout(), parts, spacing, margin)


def column(
    *parts: Part | tuple[Part, int], spacing: int = 6, margin: int | tuple[int, int, int, int] = 0
) -> QVBoxLayout:
    return _fill(QVBoxLayout(), parts, spacing, margin)


def tight_grid() -> QGridLayout:
    """For plots, which bring their own margins."""
    grid = QGridLayout()
    grid.setSpacing(0)
    grid.setContentsMargins(0, 0, 0, 0)
    return grid


def frame(layout: QLayout, style: Literal["card", "plain", "toolbar", "drop", "busy"] = "plain") -> QFrame:
    widget = QFrame()
    widget.setObjectName(style)
    widget.setLayout(layout)
    return widget


def scrolled(content: QWidget) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    area.viewport().setAutoFillBackground(False)
    content.setAutoFillBackground(False)
    return area


def clear(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear(inner)


def _in_reading_order(layout: QLayout | None) -> Iterator[QWidget]:
    for position in range(layout.count() if layout else 0):
        item = layout.itemAt(position) if layout else None
        if widget := item and item.widget():
            yield widget
            yield from _in_reading_order(widget.layout())
        elif item:
            yield from _in_reading_order(item.layout())


def order_tab_stops(first: QWidget, layout: QLayout) -> None:
    """Qt puts controls that are made later at the end of the chain, wherever they stand."""
    stops = [widget for widget in _in_reading_order(layout) if widget.focusPolicy() & Qt.FocusPolicy.TabFocus]
    for before, after in pairwise([first, *(stop for stop in stops if stop is not first)]):
        QWidget.setTabOrder(before, after)


class Section(QWidget):
    """A heading that folds its body away."""

    def __init__(self, title: str, body: QLayout) -> None:
        super().__init__()
        self.body = frame(body)
        self.heading = toggle(title, self._fold)
        self.heading.setObjectName("section")
        self.heading.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.setLayout(column(self.heading, self.body))
        self._fold(False)

    def _fold(self, is_open: bool) -> None:
        self.heading.setIcon(icon("down" if is_open else "right"))
        self.body.setVisible(is_open)
