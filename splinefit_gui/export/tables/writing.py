"""A table as CSV or as a workbook. Cells that came from a file go out as they were typed."""

import csv
import io
import math
import re
import sys
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cache
from itertools import repeat
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from splinefit_gui.base.arrays import Array, blocks
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.base.paths import PathLike, replacing
from splinefit_gui.data.reading.cells import NUMBER, kind
from splinefit_gui.data.reading.sheet_cells import SheetCells
from splinefit_gui.data.table import Table
from splinefit_gui.data.typed import Lines
from splinefit_gui.export.sheets import DATE_FORMAT, FIRST_DATE, Exact, require_room, serial_day, workbook, write_names

_FORMULA = re.compile(r"\s*(?:[=@]|[-+].*[^-+\d.,\s])", re.S)
_FORMULA_IN_LINES = re.compile(rb"(?:^|[,\n])\s*(?:[=@]|[-+][^,\n]*[^-+\d.eE,\s])")
_HARMLESS = b"0123456789.,+-eE:/ \r\n"
# What a number cell would show again as it was typed: no leading zero, and no more digits than a spreadsheet keeps.
_PLAIN_NUMBER = re.compile(r"[-+]?(?!0[0-9]|[0-9]{16,}$)[0-9]*\.?[0-9]*(?:[eE][-+]?[0-9]+)?")
_CODE = re.compile(r"0[0-9]+|[0-9]{16,}")
_TELEPHONE = re.compile(r"\+[0-9]{6,}")
_DECIMAL = re.compile(r"[-+]?[0-9]*\.([0-9]{1,15})")
_EPOCH = datetime(1970, 1, 1)
_LAST_MOMENT = 6e10  # seconds either side of 1970; Python's dates begin with the year 1
_BLOCK_ROWS = 50_000


def _as_text(text: str) -> str:
    """A spreadsheet would run a CSV cell that looks like a formula, but not after an apostrophe."""
    return "'" + text if _FORMULA.match(text) and kind(text) != NUMBER else text


def _number_lines(values: Array) -> list[str]:
    """Each row of `values` with commas between its cells, in the fewest digits that read back exactly."""
    import orjson

    text = orjson.dumps(np.ascontiguousarray(values), option=orjson.OPT_SERIALIZE_NUMPY)
    text = text.replace(b".0,", b",").replace(b".0]", b"]").replace(b"null", b"")
    return text[2:-2].decode().split("],[")


def _moment(seconds: float) -> str:
    return "" if math.isnan(seconds) else str(_EPOCH + timedelta(seconds=seconds)).removesuffix(" 00:00:00")


def _own_cells(table: Table, name: str, rows: slice) -> list[str]:
    if name in table.texts:
        return list(map(str, table.texts[name][rows]))
    values = table.columns[name][rows]
    if name in table.dates and not (np.abs(values) > _LAST_MOMENT).any():
        return list(map(_moment, values.tolist()))
    return _number_lines(values[:, None])


def _cells(table: Table, part: Lines | None, start: int) -> dict[str, list[str]]:
    """The rows from `start`: those of `part`, or else a block of them."""
    typed, cells = table.typed, {}
    if typed and part:
        cells = dict(zip(typed.places, part.columns(typed.places.values()), strict=True))
    rows = slice(start, start + len(next(iter(cells.values()), range(_BLOCK_ROWS))))
    if typed and typed.decimal == ",":  # the predictions have decimal points, and one file must not mix the two marks
        for name in cells.keys() & (table.columns.keys() - table.dates):
            pairs = zip(cells[name], _own_cells(table, name, rows), strict=True)
            cells[name] = [own if own and ("," in cell or "." in cell) else cell for cell, own in pairs]
    return {name: cells[name] if name in cells else _own_cells(table, name, rows) for name in table.order}


def _parts(table: Table) -> Iterator[Lines | None]:
    yield from table.typed.parts if table.typed and table.typed.places else [None] * math.ceil(len(table) / _BLOCK_ROWS)


def _ready_lines(table: Table, part: Lines | None) -> list[str] | None:
    """The lines of `part`, if they can be written as they stand with only numbers added. That is the usual case."""
    if not (table.typed and part) or (part.separator, part.first, table.typed.decimal) != (",", 0, "."):
        return None
    width, text = len(table.typed.places), part.text
    added = set(table.order[width:])
    if [table.typed.places.get(name) for name in table.order[:width]] != [*range(width)]:
        return None
    if not added or not added <= table.columns.keys() - table.dates or b'"' in text:
        return None
    if text.translate(None, _HARMLESS) and _FORMULA_IN_LINES.search(text):
        return None
    lines = text.decode(errors="replace").replace("\r", "").removesuffix("\n").split("\n")
    return lines if set(map(str.count, lines, repeat(","))) == {width - 1} else None


def _write_csv(table: Table, file: TextIO, delimiter: str = ",") -> None:
    writer, start = csv.writer(file, delimiter=delimiter, lineterminator="\n"), 0
    writer.writerow(map(_as_text, table.order))
    for part in _parts(table):
        checkpoint()
        if table.typed and delimiter == "," and (lines := _ready_lines(table, part)):
            added = [table.columns[name][start : start + len(lines)] for name in table.order[len(table.typed.places) :]]
            for rows in blocks(len(lines), _BLOCK_ROWS):
                checkpoint()
                numbers = _number_lines(np.column_stack([values[rows] for values in added]))
                file.write("\n".join(map(",".join, zip(lines[rows], numbers, strict=True))) + "\n")
            start += len(lines)
        else:
            cells = _cells(table, part, start)
            from_user = {*table.texts, *(table.typed.places if table.typed else ())}
            columns = [map(_as_text, column) if name in from_user else column for name, column in cells.items()]
            writer.writerows(zip(*columns, strict=True))
            start += len(cells[table.order[0]])


def table_text(table: Table) -> str:
    """With tabs, as a spreadsheet takes it from the clipboard."""
    _write_csv(table, text := io.StringIO(), "\t")
    return text.getvalue()


def _are_codes(cells: set[str]) -> bool:
    """Whether cells that read as numbers are spelled as no readings are: 007, +4412345, or both 1.1 and 1.10."""
    numbers = [cell for cell in cells if kind(cell) == NUMBER]
    if all(cell.isdigit() for cell in numbers):
        return any(map(_CODE.fullmatch, numbers))
    decimals = [cell for cell in numbers if _DECIMAL.fullmatch(cell)]
    return all(map(_TELEPHONE.fullmatch, numbers)) or len({cell.rstrip("0") for cell in decimals}) < len(decimals)


def _text_columns(table: Table) -> set[str]:
    """Those that were read as numbers, but would lose their meaning in number cells."""
    if not (typed := table.typed):
        return set()
    numeric = {name: k for name, k in typed.places.items() if name in table.columns and name not in table.dates}
    if isinstance(typed, SheetCells):
        return {name for name, place in numeric.items() if place in typed.text_places}
    spellings: dict[str, set[str]] = {name: set() for name in numeric}
    for part in typed.parts:
        checkpoint()
        for name, cells in zip(numeric, part.columns(numeric.values()), strict=True):
            spellings[name].update(cells)
    return {name for name, cells in spellings.items() if _are_codes(cells)}


def _decimals_to_show(cell: str) -> int:
    """0 unless it ends in a zero, which a number cell would hide."""
    return len(match[1]) if cell.endswith("0") and (match := _DECIMAL.fullmatch(cell)) else 0


def add_sheet(book: Any, title: str, table: Table) -> None:
    require_room(len(table) + 1, len(table.order))
    sheet, date = book.add_worksheet(title), book.add_format({"num_format": DATE_FORMAT})
    write_names(book, sheet, list(table.order))
    with_decimals = cache(lambda count: book.add_format({"num_format": "0." + "0" * count}) if count else None)
    numeric, start = table.columns.keys() - _text_columns(table), 0
    for part in _parts(table):
        for column, (name, cells) in enumerate(_cells(table, part, start).items()):
            values = table.columns[name][start : start + len(cells)].tolist() if name in numeric else repeat(math.nan)
            for row, (cell, value) in enumerate(zip(cells, values, strict=False), start + 1):
                checkpoint()
                if name in table.dates and value >= FIRST_DATE:
                    sheet.write_number(row, column, Exact(serial_day(value)), date)
                elif math.isfinite(value) and _PLAIN_NUMBER.fullmatch(cell):
                    sheet.write_number(row, column, Exact(value), with_decimals(_decimals_to_show(cell)))
                elif cell:
                    sheet.write_string(row, column, cell)
        start += len(cells)


def write_table(table: Table, path: PathLike | None) -> None:
    """As a workbook if `path` ends in .xlsx, and otherwise as CSV. None is the standard output."""
    if path is None:
        _write_csv(table, sys.stdout)
    elif Path(path).suffix.lower() == ".xlsx":
        with workbook(path) as book:
            add_sheet(book, "Data", table)
    else:
        # Excel takes a CSV for UTF-8 only if it has a byte-order mark, which trips other programs: use it if needed.
        plain = all("".join(map(str, texts)).isascii() for texts in (table.order, *table.texts.values()))
        plain = plain and all(part.text.isascii() for part in _parts(table) if part)
        with (
            replacing(path) as scratch,
            scratch.open("w", encoding="utf-8" if plain else "utf-8-sig", newline="") as file,
        ):
            _write_csv(table, file)
