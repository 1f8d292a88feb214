"""Numbers, durations and dates as people read them."""

import math
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from splinefit_gui.base.language import tr
from splinefit_gui.data.categories import level_name
from splinefit_gui.data.dataset import Levels
from splinefit_gui.data.table import listed


def number(value: Any, digits: int = 4) -> str:
    if value is None:
        return "–"
    if isinstance(value, list | tuple):
        return ", ".join(number(part, digits) for part in value)
    text = f"{value:.0f}" if 10**digits <= abs(value) < 1e7 else f"{value:.{digits}g}"
    return text.replace("e-0", "e-").replace("e+0", "e").replace("e+", "e")


def digits_for(low: float, high: float) -> int:
    """Enough to show an interval's width to two."""
    size, width = max(abs(low), abs(high)), high - low
    return min(max(math.ceil(math.log10(size / width)) + 2, 3), 12) if 0 < width < math.inf else 7


def interval(low: float, high: float, is_date: bool = False) -> str:
    """An infinite end is one that the data leaves open."""
    if math.isnan(low) or math.isnan(high):
        return number(None)
    digits = digits_for(low, high) if math.isfinite(high - low) else 4
    start, end = (moment(each) if is_date else number(each, digits) for each in (low, high))
    if math.isinf(low):
        return tr("any value") if math.isinf(high) else tr("up to {high}", high=end)
    return tr("{low} or more", low=start) if math.isinf(high) else tr("{low} to {high}", low=start, high=end)


def with_error(value: float, error: float) -> str:
    """The error to two digits, and the value to the same place."""
    if not 0 < error < math.inf:
        return f"{number(value, 12)} ± {number(error)}"
    if error > 10 * abs(value) > 0:  # rounded to the error's place, it would read as zero
        return f"{number(value, 3)} ± {number(error, 2)}"
    size = max(abs(value), error)
    power = 0 if 1e-3 <= size < 1e6 else math.floor(math.log10(size))
    for_two_digits = 1 - math.floor(math.log10(float(f"{error / 10.0**power:.2g}")))
    meaningful = 13 - math.floor(math.log10(size / 10.0**power))  # any more places would show only rounding
    places = min(for_two_digits, meaningful)
    text = " ± ".join(f"{round(part / 10.0**power, places) + 0.0:.{max(places, 0)}f}" for part in (value, error))
    return f"({text})e{power}" if power else text


def seconds(duration: float) -> str:
    if duration < 0.1:
        return f"{duration * 1000:.0f} ms"
    return f"{duration:.2g} s" if duration < 99 else f"{duration:.0f} s"


def moment(stamp: float) -> str:
    try:
        return datetime.fromtimestamp(round(stamp), UTC).strftime("%Y-%m-%d %H:%M:%S").removesuffix(" 00:00:00")
    except (OverflowError, OSError, ValueError):
        return number(stamp)


def level_of(code: float, levels: Levels) -> str:
    return next((level_name(label) for label, own in levels.items() if own == code), tr("(unseen)"))


def place(
    names: Sequence[str],
    values: Sequence[float],
    dates: Collection[str] = (),
    digits: int = 5,
    most: int = 200,
    categories: Mapping[str, Levels] | None = None,
) -> str:
    """`speed = 1200, torque = 3.5`"""

    def text(name: str, value: float) -> str:
        if categories and name in categories:
            return level_of(value, categories[name])
        return moment(value) if name in dates else number(value, digits)

    return listed([f"{name} = {text(name, value)}" for name, value in zip(names, values, strict=True)], most)
