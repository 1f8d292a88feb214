"""From a column's cells to its type and its values."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array, blocks
from splinefit_gui.base.language import tr
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.data.reading import dates
from splinefit_gui.data.reading.blocks import Block, Bulk, Row
from splinefit_gui.data.reading.cells import (
    DATE,
    EMPTY,
    MISSING,
    MISSING_MARKS,
    NUMBER,
    TEXT,
    Cell,
    decimal_marks,
    label,
    number,
)
from splinefit_gui.data.reading.options import ReadOptions

_STEP = 10_000  # cells between checkpoints
_SUFFIX = r"(?:[^\W\d]|°)[\w°/·^]{0,7}"
_QUANTITY = re.compile(rf"([-+−]?[0-9.,]*[0-9](?:[eE][-+]?[0-9]+)?)\s*({_SUFFIX})")
_PART = rf"([-+]?[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?)({_SUFFIX})?"
_PAIR = re.compile(rf"[(\[]?{_PART}(?:[,;] ?|(?=[-+].*[ij]\)?$)){_PART}[)\]]?")
_CODE = re.compile(r"[^\W\d]{1,3}[-_]?[0-9]+|[0-9]+[^\W\d]")


class Column(NamedTuple):
    values: Array  # floats, or text
    is_date: bool = False
    unreadable: int = 0
    unit: str = ""  # if it was typed into every cell
    second: "Column | None" = None  # if every cell holds two numbers
    is_clock: bool = False  # whether it may hold times of day
    notes: tuple[str, ...] = ()  # on what the reader had to assume

    @property
    def is_numeric(self) -> bool:
        return bool(self.values.dtype == float)


def _converted(function: Any, cells: Any, argument: Any) -> Array:
    """NaN where `function` gives None."""
    values = np.empty(len(cells))
    for part in blocks(len(cells), _STEP):
        checkpoint()
        values[part] = [function(cell, argument) for cell in cells[part]]
    return values


def blank_out(values: Array, missing: str | None) -> Array:
    """`values`, with NaN for infinities and for the user's marker."""
    values[np.isinf(values)] = np.nan
    if missing:
        values[values == number(missing.strip(), ".")] = np.nan
    return values


def _quantities(texts: Array, pattern: re.Pattern[str], decimal: str | None) -> list[Column]:
    """The numbers in cells such as 12 kg. With more than one unit there are none: 5 mV is not 5 V."""
    found: list[tuple[str, ...]] = []
    units = None
    for text in texts:
        if not text or text in MISSING_MARKS:
            found.append(("",) * (pattern.groups // 2))
            continue
        if not (match := pattern.fullmatch(text)):
            return []
        parts = match.groups("")  # a number and its unit, in turn
        units = units or parts[1::2]
        if parts[1::2] != units:
            return []
        found.append(parts[::2])
    return [
        Column(_converted(number, cells, decimal or decimal_marks([cells])[0]), unit=unit)
        for cells, unit in zip(zip(*found, strict=True), units or (), strict=False)
    ]


def _within_text(texts: Array, decimal: str | None) -> Column:
    if quantity := _quantities(texts, _QUANTITY, decimal):
        return quantity[0]
    if pair := _quantities(texts, _PAIR, "."):
        return pair[0]._replace(second=pair[1])
    return Column(texts)


def _are_labels(rows: list[Row], k: int) -> bool:
    """Whole numbers among codes, such as 7, B8, 9."""
    cells = [(label(row.cells[k]), row.shape[k]) for row in rows[:1000] if row.shape[k : k + 1] in (NUMBER, TEXT)]
    codes = [text for text, kind in cells if kind == TEXT]
    is_whole = all(text.isdigit() for text, kind in cells if kind == NUMBER)
    return 10 * len(codes) >= len(cells) and is_whole and all(map(_CODE.fullmatch, codes))


def column_kinds(rows: list[Row], width: int) -> str:
    """NUMBER, DATE or TEXT for each column, by what most of its cells hold; EMPTY if they hold nothing."""
    votes: list[Counter[str]] = [Counter() for _ in range(width)]
    for shape, count in Counter(row.shape for row in rows).items():
        for vote, kind in zip(votes, shape, strict=False):
            vote[kind] += count
    kinds = []
    for k, vote in enumerate(votes):
        kind = max((NUMBER, DATE, TEXT), key=vote.__getitem__)
        if not vote[kind]:
            kind = EMPTY
        elif kind == NUMBER and vote[TEXT] and _are_labels(rows, k):
            kind = TEXT
        kinds.append(kind)
    return "".join(kinds)


def cells_by_column(rows: list[Row], width: int) -> list[tuple[Cell, ...]]:
    columns = list(zip_longest(*(row.cells[:width] for row in rows), fillvalue=""))
    return columns + [("",) * len(rows)] * (width - len(columns))


def _from_bulk(bulk: Bulk, k: int, numeric: bool, decimal: str) -> Array:
    piece = bulk.columns[k] if k < len(bulk.columns) else np.full(len(bulk.lines), np.nan)
    if (piece.dtype == float) == numeric:
        return piece
    return _converted(number, piece, decimal) if numeric else np.array(bulk.typed.columns([k])[0], object)


def _gathered(block: Block, k: int, cells: Sequence[Cell], numeric: bool, decimal: str) -> Array:
    """Every row's number, or else its text."""
    if numeric:
        own = _converted(number, cells, decimal)
    else:
        own = np.array([cell if isinstance(cell, str) else label(cell) for cell in cells], object)
    return np.concatenate(
        [own[part] if isinstance(part, slice) else _from_bulk(part, k, numeric, decimal) for part in block.parts()]
    )


def _times(texts: Array, sample: list[str], heading: str) -> Column:
    doubtful = next(filter(dates.has_two_parts, sample), None)
    unit = dates.leading_unit(heading, texts if doubtful else sample)
    column = Column(_converted(dates.parse_time, texts, unit or dates.HOUR), is_clock=unit != dates.MINUTE)
    if unit or not doubtful:
        return column
    note = tr(
        "“{text}” was read as hours and minutes. If it is minutes and seconds, add (mm:ss) to the heading.",
        text=doubtful,
    )
    return column._replace(notes=(note,))


def continued_past_midnight(column: Column) -> Column:
    if not column.is_clock or (values := dates.past_midnight(column.values)) is None:
        return column
    note = tr("The times run past midnight, and were continued into the next day.")
    return column._replace(values=values, notes=(*column.notes, note))


def _dates(texts: Array, sample: list[str], order: str) -> Column:
    last_year = dates.latest_year()
    notes: tuple[str, ...] = ()
    if any(len(dates.year_digits(text)) == 2 for text in sample):
        written: list[str] = []
        for part in blocks(len(texts), _STEP):
            checkpoint()
            written += filter(None, map(dates.year_digits, texts[part]))
        first_year, last_year = dates.year_span(written)
        notes = (tr("Years of two digits were read as {first} to {last}.", first=first_year, last=last_year),)
    values = _converted(lambda text, order: dates.parse_date(text, order, last_year), texts, order)
    return Column(values, is_date=True, notes=notes)


def _moments(texts: Array, heading: str, order: str | None) -> Column:
    sample = [text for text in texts[:: len(texts) // 500 + 1] if text]
    if dates.are_times(sample):
        return _times(texts, sample, heading)
    return _dates(texts, sample, order or dates.date_order(texts))


def read_columns(block: Block, options: ReadOptions, headings: Sequence[str] = ()) -> tuple[list[Column], str]:
    """Every column, and the decimal mark."""
    width = len(block.shape)
    kinds, cells = column_kinds(block.rows, width), cells_by_column(block.rows, width)
    known = options.decimal or block.decimal
    numbers = (column if kind == NUMBER else () for column, kind in zip(cells, kinds, strict=True))
    marks = [known] * width if known else decimal_marks(numbers)
    shapes = Counter(row.shape for row in block.rows)
    columns = []
    for k, kind in enumerate(kinds):
        values = _gathered(block, k, cells[k], kind in (NUMBER, EMPTY), marks[k])
        if kind == TEXT:
            column = _within_text(values, known)
        else:
            strangers = sum(n for shape, n in shapes.items() if shape[k : k + 1] not in (kind, MISSING, EMPTY, ""))
            column = (
                _moments(values, headings[k] if headings else "", options.date_order)
                if kind == DATE
                else Column(values)
            )
            column = column._replace(unreadable=strangers)
        if column.is_numeric and kind != DATE:
            blank_out(column.values, options.missing)
        columns.append(column)
    return columns, "," if "," in marks else "."
