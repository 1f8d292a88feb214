"""An axis on paper: ticks outwards, minor ones between them, and powers of ten as such."""

import math
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QFontMetrics

from splinefit_gui.ui.plotting.ticks import Span, is_calendar, tick_places, tick_texts
from splinefit_gui.ui.scene import Quantity

_FEWEST_DECADES, _MOST_DECADES = 0.8, 40  # of a log axis with minor ticks
_MOST_DIVIDED_DECADES = 9  # beyond this, its minor ticks mark whole decades only
_MOST_TICKS = 7
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


class Ticks(NamedTuple):
    labelled: list[tuple[float, str]]
    minor: list[float]

    @property
    def major(self) -> list[float]:
        return [place for place, _ in self.labelled]


def typeset(text: str) -> str:
    """A number with a true minus sign, and with a power of ten in place of an e."""
    digits, _, power = text.partition("e")
    if power:
        digits = "10" if digits == "1" else f"{digits}×10"
    return digits.replace("-", "−") + power.translate(_RAISED)


def _calendar(span: Span, length: float, metrics: QFontMetrics) -> Ticks:
    axis = pg.DateAxisItem("bottom", utcOffset=0)
    axis.fontMetrics = metrics
    labelled: list[tuple[float, str]] = []
    for spacing, places in axis.tickValues(*span, 0.8 * length)[:2]:
        for place, text in zip(places, axis.tickStrings(places, 1, spacing), strict=True):
            room = (metrics.horizontalAdvance(text) + metrics.height()) * (span[1] - span[0]) / length
            if all(abs(place - other) >= room for other, _ in labelled):
                labelled.append((place, text))
    return Ticks(labelled, [])


def _minor(quantity: Quantity, places: list[float], span: Span) -> list[float]:
    decades = span[1] - span[0]
    if quantity.log and _FEWEST_DECADES <= decades < _MOST_DECADES:
        steps = np.log10(np.arange(1, 10)) if decades < _MOST_DIVIDED_DECADES else np.zeros(1)
        values = (np.arange(math.floor(span[0]), math.ceil(span[1]))[:, None] + steps).ravel()
        return list(values[values >= math.log10(quantity.floor or 1e-300)].tolist())
    if quantity.log or quantity.levels or quantity.whole or len(places) < 2:
        return []
    half = (places[1] - places[0]) / 2
    return [places[0] - half, *(place + half for place in places)]


def ticks_for(quantity: Quantity, span: Span, length: float, metrics: QFontMetrics, is_across: bool) -> Ticks:
    if is_calendar(quantity, span):
        return _calendar(span, length, metrics)
    lines_apart = max(3.8 if is_across else 2.6, length / metrics.height() / _MOST_TICKS)
    if quantity.log and span[1] - span[0] > 3:  # every decade, if there is room
        lines_apart = max(2.2, length / metrics.height() / math.floor(span[1] - span[0]))
    places = tick_places(quantity, span, length, metrics, is_across, lines_apart)
    texts = tick_texts(quantity, places, span)
    are_decades = quantity.log and all(
        text == "0" or place == round(place) for place, text in zip(places, texts, strict=True)
    )
    if are_decades and max(map(abs, places), default=0) > 3:
        texts = [text if text == "0" else f"1e{place:.0f}" for place, text in zip(places, texts, strict=True)]
    slack = 1e-9 * (span[1] - span[0])
    low, high = span[0] - slack, span[1] + slack
    labelled = [(place, text if quantity.levels else typeset(text)) for place, text in zip(places, texts, strict=True)]
    return Ticks(
        [tick for tick in labelled if low <= tick[0] <= high],
        [each for each in _minor(quantity, places, span) if low <= each <= high],
    )
