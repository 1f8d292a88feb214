"""The library of equations, as small pictures to pick from."""

from collections.abc import Callable
from functools import partial
from itertools import groupby

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QDialog, QWidget

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.language import tr
from splinefit_gui.expressions.equation import read_equation
from splinefit_gui.expressions.library import LIBRARY, Entry
from splinefit_gui.expressions.tree import Evaluator
from splinefit_gui.fitting.core.settings import AUTO
from splinefit_gui.ui.flow import Flow
from splinefit_gui.ui.theme import colour, pen, theme
from splinefit_gui.ui.widgets import button, column, frame, label, named, row, scrolled

_SPAN = 0.1, 10.0


def _shape(entry: Entry, text: str) -> Array:
    """Heights from 0 to 1: one curve, or several sections of a surface."""
    names = ("x",) if entry.inputs == 1 else ("x1", "x2")
    reading, places = read_equation(text, names), (np.linspace(*_SPAN, 120), np.linspace(*_SPAN, 6)[:, None])
    known = dict(zip(names, places, strict=False)) | dict(
        zip(reading.parameters, map(float, entry.typical), strict=True)
    )
    heights = np.atleast_2d(Evaluator([reading.tree])(known)[0])
    return np.asarray((heights - heights.min()) / np.ptp(heights))


class Card(QAbstractButton):
    def __init__(self, entry: Entry) -> None:
        super().__init__()
        text = entry.filled([(-1, 1)] * entry.inputs)
        self.entry, self.heights = entry, _shape(entry, text)
        named(self, entry.title, f"{entry.name}\n{text}")
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def sizeHint(self) -> QSize:
        return QSize(9, 7) * self.fontMetrics().height()

    def paintEvent(self, _: QPaintEvent) -> None:
        tones, line, is_lit = theme(), self.fontMetrics().height(), self.underMouse() or self.hasFocus()
        card = QRectF(self.rect()).adjusted(1, 1, -1, -1)
        plot = card.adjusted(14, 12, -14, -14 - 2 * line)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(pen(tones.accent if is_lit else tones.border))
            painter.setBrush(colour(tones.tint if is_lit else tones.surface))
            painter.drawRoundedRect(card, 6, 6)
            painter.setPen(pen(tones.accent, 2 if len(self.heights) == 1 else 1.2))
            across = np.linspace(plot.left(), plot.right(), self.heights.shape[1]).tolist()
            for ups in (plot.bottom() - self.heights * plot.height()).tolist():
                painter.drawPolyline(list(map(QPointF, across, ups)))
            painter.setPen(colour(tones.text))
            place = QRectF(card.left() + 3, plot.bottom() + 6, card.width() - 6, 2 * line + 4)
            painter.drawText(place, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.entry.title)


class LibraryDialog(QDialog):
    def __init__(self, parent: QWidget, inputs: int, picked: Callable[[str], None]) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Library of equations"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.picked = picked
        body = column(spacing=6, margin=4)
        self.cards = {entry.name: Card(entry) for entry in LIBRARY if entry.inputs == inputs}
        for name, card in self.cards.items():
            card.clicked.connect(partial(self._pick, name))
        for group, cards in groupby(self.cards.values(), lambda card: card.entry.group):
            body.addWidget(label(tr(group), "heading"))
            body.addWidget(frame(Flow(*cards, spacing=6)))
        body.addStretch(1)
        self.rank = button(tr("Rank them all on my data"), partial(self._pick, AUTO), "primary")
        remark = label(
            tr("For more peaks or terms, type the name with its number, as in gaussian5 or poly8."), "muted", wrap=True
        )
        self.setLayout(column((scrolled(frame(body)), 1), row((remark, 1), self.rank), margin=12))
        self.resize(parent.window().size() * 0.85)

    def _pick(self, name: str, *_: object) -> None:
        self.accept()
        self.picked(name)
