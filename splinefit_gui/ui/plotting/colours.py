"""Colour scales for values, round tick values, and the colour bar."""

import math
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QLinearGradient, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from splinefit_gui.base.arrays import Array, round_values, roundest
from splinefit_gui.base.language import phrase
from splinefit_gui.project.looks import Colouring
from splinefit_gui.reporting.numbers import number
from splinefit_gui.ui.plotting.ticks import tick_text
from splinefit_gui.ui.scene import Scene
from splinefit_gui.ui.theme import colour, theme

# Each is a label and its stops. The first three are samples of scales by van der Walt, Smith and Nuñez and others (CC0).
PALETTES = {
    "": (
        "Viridis",
        ("#440154", "#472d7b", "#3b528b", "#2c728e", "#21918c", "#28ae80", "#5ec962", "#addc30", "#fde725"),
    ),
    "magma": (
        "Magma",
        ("#000004", "#1d1147", "#51127c", "#832681", "#b73779", "#e75263", "#fc8961", "#fec488", "#fcfdbf"),
    ),
    "cividis": (
        "Cividis",
        ("#00224e", "#1a386f", "#434e6c", "#61656f", "#7d7c78", "#9b9476", "#bcae6c", "#dec958", "#fee838"),
    ),
    "blues": (phrase("Blues"), ("#f5f9ff", "#c3d9f5", "#7fb0e6", "#3a7cc9", "#173f85")),
    "warm": (phrase("Blue to red"), ("#2a55a8", "#8db4e0", "#f4f2ef", "#ec9c7e", "#b02030")),
    "greys": (phrase("Greys"), ("#f7f7f7", "#222222")),
}
CONTOUR_LEVELS = 9
_UNEVEN_LEVELS = 12
_CROWDED = 0.3  # of the values, between two even levels
_BINS, _DENSEST = 100, 8  # the cap keeps a flat floor of noise from taking all the levels


def rgb(name: str) -> Array:
    value = QColor(name)
    return np.array([value.red(), value.green(), value.blue()], float)


@cache
def _table(*tones: str) -> Array:
    stops = np.array([rgb(tone) for tone in tones])
    places = np.linspace(0, len(stops) - 1, 256)
    return np.column_stack([np.interp(places, np.arange(len(stops)), channel) for channel in stops.T]).astype(np.uint8)


def following_levels(values: Array, low: float, high: float) -> tuple[float, ...]:
    """Round levels that lie closer where the values do. There are none if even ones would serve."""
    values, even = values[(values >= low) & (values <= high)], round_values(low, high, CONTOUR_LEVELS)
    if (
        len(even) < 2
        or len(values) < 2 * _UNEVEN_LEVELS
        or np.bincount(np.searchsorted(even, values)).max() <= _CROWDED * len(values)
    ):
        return ()
    counts = np.histogram((values - low) / (high - low), _BINS, (0, 1))[0]
    need = np.concatenate([[0], np.cumsum(np.minimum(counts / counts.mean(), _DENSEST) + 0.3)])
    shares = (np.arange(_UNEVEN_LEVELS + 1) + 0.5) / (_UNEVEN_LEVELS + 1)
    edges = np.interp(shares * need[-1], need, np.linspace(low, high, _BINS + 1)).tolist()
    return tuple(dict.fromkeys(roundest(*pair) for pair in pairwise(edges) if pair[0] < pair[1]))


def is_dark(colours: Array) -> bool:
    return bool(colours @ [0.3, 0.6, 0.1] < 135)


@dataclass(frozen=True)
class ColourScale:
    low: float
    high: float
    diverging: bool = False
    log: bool = False  # the values are logarithms
    knee: float | None = None  # beyond this size, each decade gets as many colours as the last
    levels: tuple[float, ...] = ()  # of the contours, with as many colours between each two; by default even ones
    palette: str = ""
    title: str = ""  # the user's own, for its bar

    @classmethod
    def of_output(cls, scene: Scene) -> "ColourScale":
        """As the user has set it; or else with levels where the measurements lie."""
        own = scene.looks.colourings.get(scene.column, Colouring())
        low, high = (usual if end is None else end for usual, end in zip(scene.y_span, own.ends, strict=True))
        low, high = (low, high) if low < high else scene.y_span
        usual = () if scene.data.truth and not scene.data.noise else following_levels(scene.y, low, high)
        levels = tuple(level for level in sorted(set(own.levels)) if low < level < high) or usual
        return cls(low, high, levels=levels, palette=own.palette if own.palette in PALETTES else "", title=own.title)

    @property
    def contours(self) -> list[float]:
        return list(self.levels or round_values(self.low, self.high, CONTOUR_LEVELS).tolist())

    def text(self, value: float) -> str:
        if self.log:
            return number(10.0**value, 2)
        return number(value, 12) if self.levels else tick_text(value, self.low, self.high)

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
        if self.levels:
            return np.interp(values, [self.low, *self.levels, self.high], np.linspace(0, 1, len(self.levels) + 2))
        return (values - self.low) / (self.high - self.low or 1)

    @property
    def table(self) -> Array:
        return (
            _table(theme().accent, theme().hover, theme().bad) if self.diverging else _table(*PALETTES[self.palette][1])
        )

    @property
    def ticks(self) -> list[tuple[float, str]]:
        if self.levels:
            return [(level, self.text(level)) for level in self.levels]
        values = round_values(self.low, self.high, 5).tolist()
        if self.knee:
            top, bottom = math.floor(math.log10(self.high)), math.ceil(math.log10(2 * self.knee))
            sizes = [10.0**power for power in range(top, min(bottom, top) - 1, -max((top - bottom + 2) // 3, 1))]
            return [(value, number(value)) for value in (0.0, *sizes, *(-size for size in sizes))]
        if self.log:
            values = sorted(
                {math.log10(float(f"{10.0**value:.{0 if self.high - self.low > 0.7 else 2}e}")) for value in values}
            )
            values = [value for value in values if self.low <= value <= self.high] or [self.low]
        return [
            (value, number(10.0**value, 3) if self.log else tick_text(value, self.low, self.high)) for value in values
        ]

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
            widest = max(metrics.horizontalAdvance(text) for _, text in scale.ticks)
            lines = math.ceil(widest / metrics.height() + 1.7)  # in steps, for a steady plot
            self.setFixedWidth(lines * metrics.height() + 12)
            self.update()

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
            for value, text in scale.ticks:
                y = bar.bottom() - float(scale.share(np.array(value))) * bar.height()
                if all(abs(y - other) > 0.9 * line for other in written):
                    written.append(y)
                    painter.drawText(QPointF(bar.right() + 4, y + line * 0.3), text)
            painter.setPen(colour(theme().text))
            painter.translate(2, bar.center().y())
            painter.rotate(-90)
            title = self.fontMetrics().elidedText(
                scale.title or self.title, Qt.TextElideMode.ElideRight, int(self.height() * 0.9)
            )
            painter.drawText(QRectF(-self.height() / 2, 0, self.height(), line), Qt.AlignmentFlag.AlignCenter, title)
