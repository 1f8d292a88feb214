"""A question is kept as it was typed, so that it can be asked again of the next fit."""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.editing import read_cell

MOST_VALUES = 100_000
_SIGNS = {"≤": "<", "<=": "<", "＜": "<", "≥": ">", ">=": ">", "＞": ">", "：": ":"}


@dataclass(frozen=True)
class Question:
    kind: str
    values: str = ""
    along: str = ""  # the input that varies; by default the first that is not given
    given: Mapping[str, str] = field(default_factory=dict)  # a value or a range, for some of the other columns
    output: str = ""
    choice: str = ""  # one of its kind's; by default the first
    group: str | None = None  # where there are groups: the one that is asked, or None for each
    in_report: bool = True

    def within(self, columns: Collection[str]) -> Self:
        """Without what it says of any other column."""
        given = {name: text for name, text in self.given.items() if name in columns}
        return replace(self, given=given, along=self.along if self.along in columns else "")

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        kind, values, along, output, choice = (
            str(saved[key]) for key in ("kind", "values", "along", "output", "choice")
        )
        given, group = {name: str(text) for name, text in saved["given"].items()}, saved["group"]
        return cls(kind, values, along, given, output, choice, group and str(group), bool(saved["in_report"]))


def cells_in(text: str, keep_spaces: bool = False) -> list[str]:
    """A comma divides, unless it can only be the decimal mark of one number. Dates and labels `keep_spaces`."""
    parts = re.split(r"[\n\t;；，]|,\s" if keep_spaces else r",?[\s;；，]+", text.strip())
    cells = [cell for part in parts for cell in ([part] if re.fullmatch(r"[-+]?\d+,\d+", part) else part.split(","))]
    return [cell.strip() for cell in cells if cell.strip()]


def _read(cell: str, is_date: bool) -> float:
    try:  # nearly every pasted cell is plain
        if not is_date and math.isfinite(value := float(cell)):
            return value
    except ValueError:
        pass
    return read_cell(cell.strip(), is_date)


def numbers_in(text: str, is_date: bool = False) -> Array:
    cells = cells_in(text, is_date)
    if len(cells) > MOST_VALUES:
        raise InputError(tr("Ask for at most {most} values at once.", most=f"{MOST_VALUES:,}"))
    return np.array([_read(cell, is_date) for cell in cells])


def span_in(text: str, is_date: bool = False) -> tuple[float, float]:
    """`5`, `< 5`, `> 5`, or two ends: `1 to 5`, `1:5`, `1-5`, `1, 5`."""
    for sign, plain in _SIGNS.items():
        text = text.replace(sign, plain)
    text = text.strip().removeprefix("=").strip()
    if text[:1] in ("<", ">"):
        end = _read(text[1:], is_date)
        return (-math.inf, end) if text[0] == "<" else (end, math.inf)
    dividers = r"\s+to\s+|\.{2,}|[…–~～到至]" + ("" if is_date else r"|:|(?<=[\d.])-|\s-\s")
    ends = re.split(dividers, text)
    ends = ends if len(ends) > 1 else cells_in(text, is_date)
    if len(ends) not in (1, 2):
        raise InputError(tr("Write “{text}” as one value, as < or > a value, or as low to high.", text=text))
    low = _read(ends[0], is_date) if ends[0].strip() else -math.inf
    high = _read(ends[-1], is_date) if ends[-1].strip() else math.inf
    return low, high
