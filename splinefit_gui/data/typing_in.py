"""Values, ranges and row numbers as people type them."""

import math
import re

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.reading.dates import parse_date
from splinefit_gui.data.selection import Range
from splinefit_gui.expressions.formula import parse_number


def typed_date(text: str) -> float | None:
    readings = {parse_date(text.strip(), order) for order in ("dmy", "mdy")} - {None}
    if len(readings) > 1:
        raise InputError(tr("“{text}” could be either of two days. Write it as year-month-day.", text=text.strip()))
    return next(iter(readings), None)


def parse_value(text: str) -> float:
    """A number, a constant expression or a date."""
    date = typed_date(text)
    return parse_number(text) if date is None else date


def _ends(text: str) -> tuple[float, float] | None:
    """Times of day hold colons too, so every colon is tried as the divider."""
    for colon in re.finditer("[:：]", text[:200]):
        low, high = text[: colon.start()].strip(), text[colon.end() :].strip()
        try:
            return parse_value(low) if low else -math.inf, parse_value(high) if high else math.inf
        except InputError:
            continue
    return None


def parse_ranges(text: str) -> tuple[Range, ...]:
    """`A=0:10, B=:5, day=2024-01-01:2024-07-01`. A name may hold commas and equals signs."""
    ranges, carried = [], ""
    for piece in re.findall(r"[^,;，]+[,;，]?", text):
        carried += piece
        name, _, span = carried.rstrip(",;，").rpartition("=")
        if name.strip() and (ends := _ends(span)):
            if ends[0] > ends[1]:
                raise InputError(tr("The range of {name} must run from low to high.", name=name.strip()))
            ranges.append((name.strip(), *ends))
            carried = ""
        elif name.strip() and ":" in span:
            break
    if carried.strip():
        raise InputError(tr("Write the range “{text}” as name=low:high.", text=carried.strip()))
    return tuple(ranges)


def parse_rows(text: str, count: int) -> Array:
    """Row numbers from 0, given `3, 7-9` counted from 1."""
    chosen = np.zeros(count, bool)
    for part in filter(None, re.split(r"[,;，\s]+", re.sub(r"\s*[-–:]\s*", "-", text))):
        match = re.fullmatch(r"([0-9]{1,12})(?:-([0-9]{1,12}))?", part)
        first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
        if not 1 <= first <= last <= count:
            raise InputError(tr("“{text}” is not a row or a range of rows from 1 to {count}.", text=part, count=count))
        chosen[first - 1 : last] = True
    return np.flatnonzero(chosen)
