"""An answer: a table of values with their intervals, and what a plot should mark."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.language import tr
from splinefit_gui.data.table import Table, unique_names
from splinefit_gui.models.questions.estimates import Estimate
from splinefit_gui.models.questions.importance import Effect
from splinefit_gui.models.questions.lines import Line
from splinefit_gui.reporting.numbers import digits_for, interval, moment, number

Cell = Estimate | float | str


class Column(NamedTuple):
    """With an `interval`, which is that interval's heading, the cells are estimates. Without a name, only it shows."""

    name: str
    cells: Sequence[Cell]
    interval: str = ""
    digits: int = 7  # for plain numbers


def note_columns(remarks: Sequence[str]) -> list[Column]:
    """A column for a remark on each row; or none, if there is nothing to say."""
    return [Column(tr("Note"), remarks)] if any(remarks) else []


@dataclass(frozen=True, eq=False)
class Marks:
    """In the user's units, on the plot of `line`."""

    line: Line | None = None
    dots: Sequence[tuple[float, float]] = ()
    bars: Sequence[tuple[float, float, float, float]] = ()  # intervals and widths, each from (x, y) to (x, y)
    levels: Sequence[float] = ()
    stretch: tuple[float, float] | None = None  # of an area
    has_slopes: bool = False
    points: Array | None = None  # best points, with every input
    free: Sequence[int] = ()  # the numeric inputs that those were free to take, with the one that they go along first
    within: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # the bounds that they had to keep
    effects: Sequence[Effect] = ()


@dataclass(frozen=True, eq=False)
class Answer:
    title: str
    columns: Sequence[Column] = ()
    notes: Sequence[str] = ()
    marks: Marks = field(default_factory=Marks)
    dates: Collection[str] = ()
    output: int = 0

    def __len__(self) -> int:
        return len(self.columns[0].cells) if self.columns else 0

    @property
    def headings(self) -> list[str]:
        return [text for column in self.columns for text in (column.name, column.interval) if text]

    def rows(self, most: int | None = None) -> list[list[str]]:
        texts = []
        for name, cells, has_interval, digits in self.columns:
            if name:
                texts.append([_text(cell, name in self.dates, digits) for cell in cells[:most]])
            if has_interval:
                texts.append([_interval_text(cell, name in self.dates) for cell in cells[:most]])
        return [list(row) for row in zip(*texts, strict=True)]

    def table(self) -> Table:
        """With every digit, and each end of an interval in a column of its own."""
        parts: list[tuple[str, Sequence[Any], bool]] = []
        for name, cells, heading, _ in self.columns:
            is_date = name in self.dates
            if name:
                parts.append((name, cells, is_date))
            if heading:
                for end, word in (("low", tr("from")), ("high", tr("to"))):
                    ends = [getattr(cell, end, np.nan) for cell in cells]
                    parts.append((f"{name} {heading} {word}".strip(), ends, is_date))
        names = unique_names(name for name, _, _ in parts)
        columns, texts = {}, {}
        for name, (_, cells, _) in zip(names, parts, strict=True):
            if any(isinstance(cell, str) and cell for cell in cells):
                texts[name] = np.array([_text(cell, False) for cell in cells], object)
            else:
                values = np.array([np.nan if cell == "" else cell for cell in cells], float)
                columns[name] = np.where(np.isinf(values), np.nan, values)
        dates = frozenset(name for name, (_, _, is_date) in zip(names, parts, strict=True) if is_date)
        return Table("", columns, dates, texts, tuple(names))


def _text(cell: Cell, is_date: bool, digits: int = 7) -> str:
    if isinstance(cell, str):
        return cell
    if np.isnan(cell):
        return number(None)
    if is_date:
        return moment(cell)
    if not isinstance(cell, Estimate) or np.isnan(cell.low):
        return number(cell, digits)
    return number(cell, 4 if np.isinf(cell.high - cell.low) else digits_for(cell.low, cell.high))


def _interval_text(cell: Cell, is_date: bool) -> str:
    return interval(cell.low, cell.high, is_date) if isinstance(cell, Estimate) else ""
