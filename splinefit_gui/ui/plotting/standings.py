"""The candidates of a race as named bars: the shorter, the better."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from splinefit_gui.base.language import tr
from splinefit_gui.reporting.numbers import number
from splinefit_gui.reporting.report import Entry
from splinefit_gui.ui.theme import colour, theme
from splinefit_gui.ui.widgets import named

_LONGEST = 3  # times the best error


class Standings(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.entries: Sequence[Entry] = ()
        self.running = False
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        named(self, tr("Errors of the candidates"))

    def show_entries(self, entries: Sequence[Entry], running: bool) -> None:
        self.entries, self.running = entries, running
        self.update()

    def paintEvent(self, _: QPaintEvent) -> None:
        metrics, middle = self.fontMetrics(), Qt.AlignmentFlag.AlignVCenter
        with QPainter(self) as painter:
            painter.setPen(colour(theme().muted))
            if not self.entries:
                text = tr("A first fit, before the race.") if self.running else tr("These rows needed no race.")
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, text)
                return
            line, texts = metrics.height() + 3, [number(entry.error, 3) for entry in self.entries]
            painter.drawText(
                QRectF(6, 0, self.width(), line), middle, tr("RMSE on held-out rows, ± one standard error")
            )
            names, values = (
                max(map(metrics.horizontalAdvance, side)) + 8
                for side in ([entry.label for entry in self.entries], texts)
            )
            rows = max(self.height() // line - 1, 1)
            columns = min(math.ceil(len(texts) / rows), max(self.width() // (names + values + 3 * line), 1))
            width, errors = self.width() / columns - 12, [entry.error for entry in self.entries]
            longest = (
                min(max(entry.error + entry.standard_error for entry in self.entries), _LONGEST * min(errors)) or 1.0
            )
            for position, (entry, text) in enumerate(zip(self.entries[: rows * columns], texts, strict=False)):
                left, top = 6 + position // rows * (width + 12), (1 + position % rows) * line
                reach = (entry.error - entry.standard_error, entry.error, entry.error + entry.standard_error)
                low, length, high = (min(each / longest, 1) * max(width - names - values, 4) for each in reach)
                bar = QRectF(left + names, top + 3, length, line - 6)
                painter.fillRect(bar, colour(theme().accent) if entry.share else colour(theme().faint, 0.5))
                painter.setPen(colour(theme().text if entry.share else theme().muted))
                painter.drawText(QRectF(left, top, names, line), middle, entry.label)
                if high > low:
                    start, end, level = bar.left() + low, bar.left() + high, bar.center().y()
                    caps = [QLineF(x, level - line / 6, x, level + line / 6) for x in (start, end)]
                    painter.drawLines([QLineF(start, level, end, level), *caps])
                if entry.error > longest:  # a break shows that the bar was cut short
                    painter.fillRect(QRectF(bar.right() - line, top, 3, line), colour(theme().surface))
                painter.drawText(QRectF(bar.left() + high + 4, top, values, line), middle, text)
