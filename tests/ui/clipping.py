"""Finds text that a widget does not have the room to show."""

import re

import pyqtgraph as pg
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QPainter, QPicture
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QComboBox,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QTabBar,
    QTreeWidget,
    QWidget,
)

from splinefit_gui.ui.plotting.legend import Legend
from splinefit_gui.ui.plotting.plot import Plot


def longest_word(widget, text):
    """Chinese breaks between any two characters."""
    return max(map(widget.fontMetrics().horizontalAdvance, re.split(r"[\s\u2e80-\uffef]|(?<=[-/])", text)))


def lacks_room(widget):
    width = widget.fontMetrics().horizontalAdvance
    if isinstance(widget, QLabel) and widget.wordWrap():
        word = longest_word(widget, widget.text()) if widget.textFormat() == Qt.PlainText else 0
        return widget.text() and (
            word > widget.contentsRect().width() or widget.heightForWidth(widget.width()) > widget.height() + 1
        )
    if isinstance(widget, QLabel | QAbstractButton | QTabBar) and not widget.layout():
        return widget.sizeHint().width() > widget.width() + 1
    if isinstance(widget, QComboBox):
        return width(widget.currentText()) > widget.width() - 32
    if isinstance(widget, QLineEdit):
        return width(widget.text() or widget.placeholderText()) > widget.width() - 12 * widget.hasFrame()
    if isinstance(widget, QPlainTextEdit):
        return widget.verticalScrollBar().maximum() and not widget.verticalScrollBar().isVisible()
    if isinstance(widget, QTreeWidget):
        texts = [
            (widget.topLevelItem(k).text(c), c)
            for k in range(widget.topLevelItemCount())
            for c in range(widget.columnCount())
        ]
        return any(
            longest_word(widget, text) > widget.columnWidth(c) - 6 for text, c in texts if not widget.isColumnHidden(c)
        )
    if isinstance(widget, Legend):
        return widget.heightForWidth(widget.width()) > widget.height() + 3
    return isinstance(widget, Plot) and any(map(cuts_a_tick, widget.axes.values()))


def cuts_a_tick(axis: pg.AxisItem):
    picture = QPicture()
    with QPainter(picture) as painter:
        specs = axis.generateDrawSpecs(painter)
    frame = axis.getViewWidget().sceneRect().adjusted(-2, -4, 2, 4)
    return bool(specs) and any(not frame.contains(axis.mapRectToScene(box)) for box, _, _ in specs[2])


def sticks_out(widget):
    """Sideways, of anything that cannot be scrolled that way."""
    parent = widget.parentWidget()
    while parent:
        area = parent.parentWidget()
        if isinstance(area, QAbstractScrollArea) and area.horizontalScrollBar().isVisible():
            return False
        left = widget.mapTo(parent, QPoint()).x()
        if left < -1 or left + widget.width() > parent.width() + 1:
            return True
        parent = area
    return False


def clipped(window):
    texts = QLabel | QAbstractButton | QComboBox | QLineEdit | QTabBar
    return [
        f"{type(widget).__name__} {widget.accessibleName() or getattr(widget, 'text', str)()[:50]!r}"
        for widget in window.centralWidget().findChildren(QWidget)
        if widget.isVisible() and (lacks_room(widget) or (isinstance(widget, texts) and sticks_out(widget)))
    ]
