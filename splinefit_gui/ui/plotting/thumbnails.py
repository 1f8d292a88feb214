"""Small plots of one column against another, to pick from."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QGridLayout, QSizePolicy, QWidget

from splinefit_gui.base.language import tr
from splinefit_gui.data.pairs import Pair
from splinefit_gui.ui.theme import colour, pen, theme
from splinefit_gui.ui.widgets import clear, named

COLUMNS, ROWS = 4, 3


def _shares(values: np.ndarray) -> np.ndarray:
    """From 0 to 1; on a log scale, if a linear one would crowd most points against its end."""
    if values.min() > 0 and np.median(values) < 0.03 * values.max():
        values = np.log(values)
    return np.asarray((values - values.min()) / np.ptp(values))


class Thumbnail(QAbstractButton):
    def __init__(self, pair: Pair, names_its_table: bool) -> None:
        super().__init__()
        self.shares = np.column_stack([_shares(values) for values in pair.points.T])
        self.pair = pair
        caption = tr("{y} against {x}", y=pair.y, x=pair.x)
        self.table_name = pair.table.name if names_its_table else ""
        named(self, caption, f"{caption}\n{pair.table.name}")
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    def minimumSizeHint(self) -> QSize:
        return QSize(6, 5) * self.fontMetrics().height()

    def paintEvent(self, _: QPaintEvent) -> None:
        tones, line, is_lit = theme(), self.fontMetrics().height(), self.underMouse() or self.hasFocus()
        card = QRectF(self.rect()).adjusted(1, 1, -1, -1)
        texts = [(f"↑ {self.pair.y}", tones.text), (f"→ {self.pair.x}", tones.text)]
        if self.table_name:
            texts.append((self.table_name, tones.muted))
        plot = card.adjusted(12, 12, -12, -12 - line * len(texts))
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(pen(tones.accent if is_lit else tones.border))
            painter.setBrush(colour(tones.tint if is_lit else tones.surface))
            painter.drawRoundedRect(card, 6, 6)
            for position, (text, tone) in enumerate(texts):
                place = QRectF(card.left() + 6, plot.bottom() + 8 + position * line, card.width() - 12, line)
                painter.setPen(colour(tone))
                shortened = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, int(place.width()))
                painter.drawText(place, Qt.AlignmentFlag.AlignCenter, shortened)
            painter.setPen(Qt.PenStyle.NoPen)
            radius, alpha = (2.2, 1.0) if len(self.shares) < 100 else (1.4, 0.7)
            painter.setBrush(colour(tones.accent, alpha))
            for across, up in self.shares.tolist():
                spot = QPointF(plot.left() + across * plot.width(), plot.bottom() - up * plot.height())
                painter.drawEllipse(spot, radius, radius)


class Gallery(QWidget):
    def __init__(self, picked: Callable[[Pair], None]) -> None:
        super().__init__()
        self.picked, self.grid = picked, QGridLayout(self)
        self.grid.setContentsMargins(0, 8, 0, 0)
        for position in range(COLUMNS):
            self.grid.setColumnStretch(position, 1)
        for position in range(ROWS):
            self.grid.setRowStretch(position, 1)

    def display(self, pairs: Sequence[Pair]) -> None:
        clear(self.grid)
        several_tables = len({pair.table for pair in pairs}) > 1
        for position, pair in enumerate(pairs):
            thumbnail = Thumbnail(pair, several_tables)
            thumbnail.clicked.connect(partial(self._pick, pair))
            self.grid.addWidget(thumbnail, *divmod(position, COLUMNS))

    def _pick(self, pair: Pair, *_: object) -> None:
        self.picked(pair)
