"""From blocks of cells to tables of named columns."""

import math
import re
from collections import Counter
from dataclasses import replace
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array, blocks
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.data.reading import dates
from splinefit_gui.data.reading.blocks import Block, BlockFinder, Row
from splinefit_gui.data.reading.cells import (
    DATE,
    EMPTY,
    MISSING,
    MISSING_MARKS,
    NUMBER,
    TEXT,
    VALUES,
    Cell,
    decimal_marks,
    number,
)
from splinefit_gui.data.reading.headings import column_names, find_header, label, title
from splinefit_gui.data.reading.matrices import find_top, is_axis, long_form, matrix_names
from splinefit_gui.data.reading.options import ReadOptions
from splinefit_gui.data.table import Table, unique_names

_STEP = 10_000  # cells between checkpoints
_QUANTITY = re.compile(r"([-+−]?[0-9.,]*[0-9](?:[eE][-+]?[0-9]+)?)\s*((?:[^\W\d]|°)[\w°/·^]{0,7})")
_SUMMARY_ROW = re.compile(
    r"(?i)((grand |sub)?totals?|sum|mean|average|avg|median|std\.? ?dev|summe|gesamt|mittelwert|moyenne|合计|总计|平均值?):?"
)


class _Column(NamedTuple):
    values: Array
    is_date: bool = False
    unreadable: int = 0
    unit: str = ""  # if it was typed into every cell


def _with_unit(texts: Array, decimal: str | None) -> _Column | None:
    """A column such as 12 kg, 15 kg as numbers. With more than one unit it stays text: 5 mV is not 5 V."""
    filled = (text for text in texts if text and text not in MISSING_MARKS)
    if not (first := _QUANTITY.fullmatch(next(filled, ""))):
        return None
    unit = first[2]
    if not all((match := _QUANTITY.fullmatch(text)) and match[2] == unit for text in filled):
        return None
    bare = [text.removesuffix(unit).rstrip() for text in texts]
    return _Column(_converted(number, np.array(bare, object), decimal or decimal_marks([bare])[0]), unit=unit)


def column_kinds(rows: list[Row], width: int) -> str:
    """NUMBER, DATE or TEXT for each column, by what most of its cells hold; EMPTY if they hold nothing."""
    votes: list[Counter[str]] = [Counter() for _ in range(width)]
    for shape, count in Counter(row.shape for row in rows).items():
        for vote, kind in zip(votes, shape, strict=False):
            vote[kind] += count
    kinds = [max((NUMBER, DATE, TEXT), key=vote.__getitem__) for vote in votes]
    return "".join(kind if vote[kind] else EMPTY for kind, vote in zip(kinds, votes, strict=True))


def cells_by_column(rows: list[Row], width: int) -> list[tuple[Cell, ...]]:
    columns = list(zip_longest(*(row.cells[:width] for row in rows), fillvalue=""))
    return columns + [("",) * len(rows)] * (width - len(columns))


def _converted(function: Any, cells: Any, argument: Any) -> Array:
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


def _columns(block: Block, options: ReadOptions) -> tuple[list[_Column], str]:
    """Every column, and the decimal mark."""
    width = len(block.shape)
    kinds, cells = column_kinds(block.rows, width), cells_by_column(block.rows, width)
    known = options.decimal or block.decimal
    marks = (
        [known] * width if known else decimal_marks(c if k == NUMBER else () for c, k in zip(cells, kinds, strict=True))
    )
    shapes = Counter(row.shape for row in block.rows)
    columns = []
    for k, kind in enumerate(kinds):
        numeric = kind in (NUMBER, EMPTY)
        if numeric:
            own = _converted(number, cells[k], marks[k])
        else:
            own = np.array([cell if isinstance(cell, str) else label(cell) for cell in cells[k]], object)
        pieces, start = [], 0
        for position, bulk in block.bulk:
            piece = bulk[k] if k < len(bulk) else np.full(len(bulk[0]), np.nan)
            if piece.dtype != own.dtype:
                piece = (
                    _converted(number, piece, marks[k]) if numeric else np.where(piece == piece, piece.astype(str), "")
                )
            pieces += [own[start:position], piece]
            start = position
        values = np.concatenate([*pieces, own[start:]])
        strangers = sum(count for shape, count in shapes.items() if shape[k : k + 1] not in (kind, MISSING, EMPTY, ""))
        if kind == DATE:
            is_time = dates.are_times([text for text in values[:: len(values) // 500 + 1] if text])
            order = None if is_time else options.date_order or dates.date_order(values)
            columns.append(_Column(_converted(dates.seconds, values, order), not is_time, strangers))
        elif column := _Column(values, False, strangers) if numeric else _with_unit(values, known):
            columns.append(column._replace(values=blank_out(column.values, options.missing)))
        else:
            columns.append(_Column(values))
    return columns, "," if "," in marks else "."


def _is_footer(row: Row, block: Block, kinds: str) -> bool:
    """A total or a remark under the data."""
    words = [cell for cell, kind in zip(row.cells, row.shape, strict=False) if kind == TEXT]
    if any(_SUMMARY_ROW.fullmatch(word) for word in words):
        return not any(_SUMMARY_ROW.fullmatch(str(cell)) for cell in block.rows[0].cells)
    first = len(kinds) - len(kinds.lstrip())
    if row.shape[first : first + 1] == TEXT and kinds[first] in VALUES:
        # Unless the column mixes numbers and words throughout, as labels such as 7, B8, 9 do.
        leads = "".join(other.shape[first : first + 1] for other in block.rows[-100:])
        return TEXT not in leads.rstrip(TEXT)
    if row.shape[first : first + 1] != EMPTY or block.bulk or len(block.rows) < 4:
        return False
    # An unlabelled row that holds the sums of the rows above it.
    sums = [
        (
            number(row.cells[k], "."),
            sum(number(r.cells[k], ".") for r in block.rows[:-1] if r.shape[k : k + 1] == NUMBER),
        )
        for k, kind in enumerate(row.shape)
        if kind == NUMBER
    ]
    return any(total for total, _ in sums) and all(math.isclose(*pair, rel_tol=1e-9) for pair in sums)


def _keeping(block: Block, kept: list[bool]) -> Block:
    before = np.cumsum([0, *kept])
    bulk = [(int(before[position]), columns) for position, columns in block.bulk]
    result = Block(block.above, bulk=bulk, decimal=block.decimal, header=block.header)
    for row, keep in zip(block.rows, kept, strict=True):
        if keep:
            result.append(row)
    return result


def _trimmed(block: Block, header: Row | None, commas: bool) -> Block:
    """Without totals, a leading count of the rows, and rows whose extra cells show that they have slipped."""
    rows, kinds = block.rows, column_kinds(block.rows, len(block.shape))
    kept = [True] * len(rows)
    for k in range(len(rows) - 1, max(len(rows) - 6, 0), -1):
        if not _is_footer(rows[k], block, kinds):
            break
        kept[k] = False
    if header:
        slipped = [len(row.cells) > len(header.cells) and NUMBER in row.shape[len(header.cells) :] for row in rows]
        if 2 * sum(slipped) <= len(rows):
            kept = [keep and not slip for keep, slip in zip(kept, slipped, strict=True)]
        elif commas and not header.comment and not any("." in "".join(row.cells) for row in rows[:100]):
            message = tr(
                "Line {line} has more cells than the header. Are commas also decimal marks?",
                line=rows[slipped.index(True)].line,
            )
            raise InputError(message)
    elif len(rows) > 3 and len(widths := {len(row.cells) for row in rows[1:]}) == 1:
        kept[0] = len(rows[0].cells) >= widths.pop()
    return block if all(kept) or not any(kept) else _keeping(block, kept)


def _matrix(block: Block, options: ReadOptions) -> tuple[Table, int] | None:
    if options.header_row == 0 or not (found := find_top(block)):
        return None
    top, side = found
    body = _keeping(block, [row.line != top.line for row in block.rows])
    whole = Block([], bulk=[(position + 1, columns) for position, columns in body.bulk], decimal=body.decimal)
    for row in [top._replace(cells=[""] * (side + 1) + top.cells[side + 1 :]), *body.rows]:
        whole.append(row)
    columns = [column.values for column in _columns(whole, options)[0][side:]]
    if any(column.dtype != float for column in columns):
        return None
    grid = np.column_stack(columns)
    axes = grid[1:, 0], grid[0, 1:]
    if not all(map(is_axis, axes)):
        return None
    summary = tr("{rows} × {columns} look-up matrix", rows=len(axes[0]), columns=len(axes[1]))
    return Table("", long_form(matrix_names(block, top, side), axes, grid[1:, 1:]), summary=summary), len(whole)


def _table(block: Block, options: ReadOptions, commas: bool) -> tuple[Table, int]:
    """The table, and the number of lines that went into it."""
    if matrix := _matrix(block, options):
        return matrix
    header, units = (None, None) if options.header_row == 0 else find_header(block)
    block = _trimmed(block, header, commas)
    columns, decimal = _columns(block, options)
    given = column_names(header, units, len(columns))
    given = [
        f"{name} ({c.unit})" if name and c.unit not in name else name for name, c in zip(given, columns, strict=True)
    ]
    shown = [k for k in range(len(columns)) if given[k] or block.shape[k] != EMPTY or block.bulk]
    shown = [k for k in shown if given[k] or columns[k].values.dtype != float or not np.isnan(columns[k].values).all()]
    names = unique_names(given[k] or f"column{position}" for position, k in enumerate(shown, 1))
    named = {name: columns[k] for name, k in zip(names, shown, strict=True)}
    facts = [tr("decimal comma")] if decimal == "," else []
    facts.append(tr("header in line {line}", line=header.line) if header else tr("no header"))
    if unreadable := sum(column.unreadable for column in columns):
        facts.append(tr("unreadable cells: {count:,}", count=unreadable))
    table = Table(
        title(block, header),
        {name: column.values for name, column in named.items() if column.values.dtype == float},
        frozenset(name for name, column in named.items() if column.is_date),
        {name: column.values for name, column in named.items() if column.values.dtype != float},
        tuple(names),
        ", ".join(facts),
    )
    return table, len(block) + bool(header) + bool(units)


def _is_table(block: Block) -> bool:
    """As against a preamble's list of settings, or a stray number."""
    plain = TEXT not in block.shape and len(block) > 2
    return bool(block.header) or (len(block) > 1 and (plain or (block.is_headed() and block.shape.count(NUMBER) > 1)))


def assemble(finder: BlockFinder, options: ReadOptions, how: str, commas: bool = False) -> list[Table]:
    """The tables that `finder` has seen. `how` opens their summaries; `commas` says that commas separate cells."""
    largest = max(
        finder.blocks, key=lambda block: (len(block) * block.shape.count(NUMBER), block.is_headed()), default=None
    )
    found = []
    for block in finder.blocks:
        checkpoint()
        if block is largest or _is_table(block):
            found.append(_table(block, options, commas))
    found = [(table, lines) for table, lines in found if any(np.isfinite(c).any() for c in table.columns.values())]
    left_out = finder.lines - sum(lines for _, lines in found)
    ending = tr("lines left out: {count:,}", count=left_out)
    return [replace(table, summary=f"{how}, {table.summary}, {ending}") for table, _ in found]
