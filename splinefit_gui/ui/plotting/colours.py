"""Colour scales for values, round tick values, and the colour bar."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QLinearGradient, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from splinefit_gui.base.arrays import Array
from splinefit_gui.reporting.numbers import number
from splinefit_gui.ui.theme import colour, theme

# Nine samples of viridis (van der Walt and Smith, CC0).
_VIRIDIS = ("#440154", "#472d7b", "#3b528b", "#2c728e", "#21918c", "#28ae80", "#5ec962", "#addc30", "#fde725")


def rgb(name: str) -> Array:
    value = QColor(name)
    return np.array([value.red(), value.green(), value.blue()], float)


@cache
def _table(*tones: str) -> Array:
    stops = np.array([rgb(tone) for tone in tones])
    places = np.linspace(0, len(stops) - 1, 256)
    return np.column_stack([np.interp(places, np.arange(len(stops)), channel) for channel in stops.T]).astype(np.uint8)


def round_values(low: float, high: float, count: int) -> Array:
    """About `count` round values within the range."""
    if not max(1e-14 * abs(high), 1e-305) < high - low < math.inf:
        return np.array([low])
    power = 10.0 ** math.floor(math.log10((high - low) / count))
    steps = [power * multiple for multiple in (0.5, 1, 2, 5, 10)]
    options = [
        np.arange(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1) * step + 0.0 for step in steps
    ]
    return min(options, key=lambda values: abs(math.log(max(len(values), 0.1) / (count + 0.4))) + 9 * (len(values) < 2))


def tick_text(value: float, low: float, high: float) -> str:
    """With enough digits to tell ticks apart on a narrow range."""
    return number(value, min(3 + max(0, round(math.log10(max(abs(low), abs(high), 1e-300) / (high - low or 1)))), 12))


@dataclass(frozen=True)
class ColourScale:
    low: float
    high: float
    diverging: bool = False
    log: bool = False  # the values are logarithms
    knee: float | None = None  # beyond this size, each decade gets as many colours as the last

    @classmethod
    def around_zero(cls, values: Array) -> "ColourScale":
        sizes = np.abs(values[np.isfinite(values)])
        limit = (float(np.quantile(sizes, 0.995)) if len(sizes) else 0.0) or 1e-12
        return cls(-limit, limit, True)

    @classmethod
    def over_decades(cls, values: Array, usual: Array) -> "ColourScale":
        """Around zero, for `values` among which a few dwarf the `usual` ones, and both must show."""
        limit, knee = float(np.abs(values[np.isfinite(values)]).max(initial=1e-12)), float(np.nanmedian(np.abs(usual)))
        return cls(-limit, limit, True, knee=max(knee, 1e-6 * limit) if limit > 20 * knee else None)

    def share(self, values: Array) -> Array:
        """From 0 at `low` to 1 at `high`."""
        if self.knee:
            return 0.5 + 0.5 * np.arcsinh(values / self.knee) / math.asinh(self.high / self.knee)
        return (values - self.low) / (self.high - self.low or 1)

    @property
    def table(self) -> Array:
        return _table(theme().accent, theme().hover, theme().bad) if self.diverging else _table(*_VIRIDIS)

    def index(self, values: Array) -> Array:
        return np.nan_to_num(np.clip(self.share(values), 0, 1) * 255).astype(np.uint8)

    def colours(self, values: Array) -> Array:
        return self.table[self.index(values)]


class ColourBar(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.scale: ColourScale | None = None
        self.title = ""
        self.setFixedWidth(4 * self.fontMetrics().height())

    def show_scale(self, scale: ColourScale, title: str) -> None:
        if (scale, title) != (self.scale, self.title):
            self.scale, self.title = scale, title
            self.setAccessibleName(title)
            metrics = self.fontMetrics()
            widest = max(metrics.horizontalAdvance(text) for _, text in self._ticks(scale))
            self.setFixedWidth(
                math.ceil(widest / metrics.height() + 1.7) * metrics.height() + 12
            )  # in steps, for a steady plot
            self.update()

    @staticmethod
    def _ticks(scale: ColourScale) -> list[tuple[float, str]]:
        values = round_values(scale.low, scale.high, 5).tolist()
        if scale.knee:
            top, bottom = math.floor(math.log10(scale.high)), math.ceil(math.log10(2 * scale.knee))
            sizes = [10.0**power for power in range(top, min(bottom, top) - 1, -max((top - bottom + 2) // 3, 1))]
            return [(value, number(value)) for value in (0.0, *sizes, *(-size for size in sizes))]
        if scale.log:
            values = sorted(
                {math.log10(float(f"{10.0**value:.{0 if scale.high - scale.low > 0.7 else 2}e}")) for value in values}
            )
            values = [value for value in values if scale.low <= value <= scale.high] or [scale.low]
        return [
            (value, number(10.0**value, 3) if scale.log else tick_text(value, scale.low, scale.high))
            for value in values
        ]

    def paintEvent(self, _: QPaintEvent) -> None:
        if (scale := self.scale) is None:
            return
        line = self.fontMetrics().height()
        bar = QRectF(line + 6, self.height() * 0.12, line * 0.7, self.height() * 0.7)
        gradient = QLinearGradient(bar.bottomLeft(), bar.topLeft())
        for k in range(0, 256, 15):
            gradient.setColorAt(k / 255, QColor(*scale.table[k].tolist()))
        with QPainter(self) as painter:
            painter.fillRect(bar, gradient)
            painter.setPen(colour(theme().muted))
            written: list[float] = []
            for value, text in self._ticks(scale):
                y = bar.bottom() - float(scale.share(np.array(value))) * bar.height()
                if all(abs(y - other) > 0.9 * line for other in written):
                    written.append(y)
                    painter.drawText(QPointF(bar.right() + 4, y + line * 0.3), text)
            painter.setPen(colour(theme().text))
            painter.translate(2, bar.center().y())
            painter.rotate(-90)
            title = self.fontMetrics().elidedText(self.title, Qt.TextElideMode.ElideRight, int(self.height() * 0.9))
            painter.drawText(QRectF(-self.height() / 2, 0, self.height(), line), Qt.AlignmentFlag.AlignCenter, title)
