"""Where an axis has its ticks, and what they say: on screen and on paper alike."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtGui import QFontMetrics

from splinefit_gui.base.arrays import Array, round_values
from splinefit_gui.reporting.numbers import number
from splinefit_gui.ui.scene import Quantity

Span = tuple[float, float]


def tick_text(value: float, low: float, high: float) -> str:
    """With enough digits to tell ticks apart on a narrow range."""
    return number(value, min(3 + max(0, round(math.log10(max(abs(low), abs(high), 1e-300) / (high - low or 1)))), 12))


def is_calendar(quantity: Quantity, span: Span) -> bool:
    return quantity.date and max(map(abs, span)) < 1e11


def _log_places(low: float, high: float, count: int) -> Array:
    if high - low < 0.8:
        return np.log10(round_values(10 ** min(low, 300), 10 ** min(high, 300), count))
    if high - low >= count:
        values = round_values(low, high, count)
        return values[values == values.round()]
    if 3 * (high - low) <= count + 1:
        multiples = [1, 2, 5]
    elif high - low < 2:
        multiples = [1, 3]
    else:
        multiples = [1]
    values = (np.arange(math.floor(low), math.ceil(high) + 1)[:, None] + np.log10(multiples)).ravel()
    return values[(values >= low) & (values <= high)]


def _round_places(quantity: Quantity, low: float, high: float, count: int) -> Array:
    if quantity.levels:
        return np.arange(len(quantity.levels), dtype=float)
    if quantity.log:
        values = _log_places(low, high, count)
    elif low == -high and count <= 3:  # an error strip: one tick each way says the most
        values = round_values(0, high, 2)[-1] * np.array([-1, 0, 1])
    else:
        values = round_values(low, high, count)
    if quantity.floor:
        zero = quantity.to_plot(np.zeros(1))
        values = np.concatenate([zero[zero >= low], values[values >= math.log10(quantity.floor) - 1e-9]])
    return values[values == values.round()] if quantity.whole else values


def tick_texts(quantity: Quantity, places: Sequence[float], span: Span) -> list[str]:
    if quantity.levels:
        return [quantity.levels[round(place) % len(quantity.levels)] for place in places]
    if quantity.log:
        digits, tiny = 4 if span[1] - span[0] > 0.1 else 8, 1e-9 * (quantity.floor or 0)
        return [number(value if value > tiny else 0, digits) for value in quantity.from_plot(np.array(places))]
    return [tick_text(place, *span) for place in places]


def tick_places(
    quantity: Quantity, span: Span, length: float, metrics: QFontMetrics, is_across: bool, lines_apart: float
) -> list[float]:
    """As plotted, about `lines_apart` heights of text from each other along an axis of this `length`."""
    (low, high), line = span, metrics.height()
    fewest = 3 if length > 3.5 * line else 2
    ticks = _round_places(quantity, low, high, max(fewest, round(length / line / lines_apart))).tolist()
    # Long labels, or the crowded end of a log axis, leave room for only some of the ticks.
    widest = max(map(metrics.horizontalAdvance, tick_texts(quantity, ticks, span)), default=0)
    needed = (widest + line if is_across else 1.05 * line) * (high - low) / max(length, 1)
    kept = ticks[:1]
    for tick in ticks[1:]:
        if tick - kept[-1] >= needed:
            kept.append(tick)
    return list(kept)
