"""From blocks of cells to tables of named columns, with an account of every line that is in none."""

from bisect import bisect, bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np

from splinefit_gui.base.language import tr
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.data.reading.blank_lines import with_blank_cells
from splinefit_gui.data.reading.blocks import Block, BlockFinder, Row, first_line
from splinefit_gui.data.reading.cells import NUMBER, TEXT, UNCALCULATED
from splinefit_gui.data.reading.columns import Column, continued_past_midnight, read_columns
from splinefit_gui.data.reading.headings import Heading, column_names, find_heading, title
from splinefit_gui.data.reading.labels import find_labels, label_columns
from splinefit_gui.data.reading.matrices import read_across, read_matrix, require_plain_first_row
from splinefit_gui.data.reading.options import ReadOptions
from splinefit_gui.data.reading.series import could_be_one, refind, side_by_side
from splinefit_gui.data.reading.sheet_cells import with_stored_types
from splinefit_gui.data.reading.trimming import strays
from splinefit_gui.data.table import LeftOut, Table, listed, unique_names, varies
from splinefit_gui.data.typed import Lines, TypedCells


def table_of(name: str, named: list[tuple[str, Column]], summary: str) -> Table:
    """A cell that holds two numbers gives two columns."""
    flat = []
    for given, column in named:
        parts = [(f"{given} 1", column), (f"{given} 2", column.second)] if column.second else [(given, column)]
        flat += [(text if part.unit in text else f"{text} ({part.unit})", part) for text, part in parts]
    columns = dict(zip(unique_names(text for text, _ in flat), (column for _, column in flat), strict=True))
    if not any(column.is_date and varies(column.values) for column in columns.values()):  # else the dates tell the day
        columns = {key: continued_past_midnight(column) for key, column in columns.items()}
    if unreadable := sum(column.unreadable for column in columns.values()):
        summary += ", " + tr("unreadable cells: {count:,}", count=unreadable)
    return Table(
        name,
        {key: column.values for key, column in columns.items() if column.is_numeric},
        frozenset(key for key, column in columns.items() if column.is_date),
        {key: column.values for key, column in columns.items() if not column.is_numeric},
        tuple(columns),
        summary,
        notes=tuple(f"{key}: {note}" for key, column in columns.items() for note in column.notes),
    )


def has_numbers(table: Table) -> bool:
    return any(np.isfinite(values).any() for values in table.columns.values())


def _uncalculated(block: Block, places: dict[str, int]) -> dict[str, str]:
    rows = [row for row in block.rows if UNCALCULATED in row.cells]
    return {
        name: tr(
            "The column “{name}” holds formulas whose results were not saved. Open the file in a spreadsheet, and save it.",
            name=name,
        )
        for name, k in places.items()
        if any(row.cells[k : k + 1] == [UNCALCULATED] for row in rows)
    }


def _plain_table(block: Block, heading: Heading, labels: list[Row], options: ReadOptions) -> Table:
    given = column_names(heading, len(block.shape))
    columns, decimal = read_columns(block, options, given)
    shown = [k for k, c in enumerate(columns) if given[k] or not c.is_numeric or not np.isnan(c.values).all()]
    added = [(name, Column(values)) for name, values in label_columns(block, labels).items()]
    own = [(given[k] or f"column{position}", columns[k]) for position, k in enumerate(shown, 1)]
    facts = [tr("decimal comma")] if decimal == "," else []
    facts.append(tr("header in line {line}", line=heading.names.line) if heading.names else tr("no header"))
    table = table_of(title(block, heading), [*added, *own], ", ".join(facts))
    sources = [None] * len(added) + [p for k in shown for p in ([None, None] if columns[k].second else [k])]
    places = {name: k for name, k in zip(table.order, sources, strict=True) if k is not None}
    parts = (Lines.of(row.cells for row in block.rows[p]) if isinstance(p, slice) else p.typed for p in block.parts())
    typed = with_stored_types(TypedCells(tuple(part for part in parts if part.text), places, decimal), block.rows)
    halves = frozenset(table.order[len(added) :]) - places.keys()
    return replace(table, typed=typed, responses=halves, unusable=_uncalculated(block, places))


def _losses(block: Block, strayed: Iterable[int], labels: list[Row]) -> tuple[str, ...]:
    """A note of the lines that lie among a table's rows, but are not of them. Remarks and repeated headers need none."""
    among = {
        row.line
        for rows in block.breaks
        for row in rows
        if NUMBER in row.shape[1:] or not (row.comment or any(row.cells == other.cells for other in block.above))
    }
    lines = sorted({*strayed, *among} - {row.line for row in labels})
    return (tr("Lines of the table that were left out: {lines}.", lines=listed(map(str, lines), 8)),) if lines else ()


def _is_table(block: Block) -> bool:
    """As against a preamble's list of settings, or a stray number."""
    if block.header or (TEXT not in block.shape and len(block) > 2):
        return True
    numeric = block.shape.count(NUMBER)
    # Settings have their names at the side, under at most a line that names some of their columns by chance.
    fewest = numeric if block.shape.lstrip()[0] == TEXT else 1
    is_headed = block.is_headed() and any(block.names_in(row) >= fewest for row in block.above)
    return len(block) > 1 and numeric > 1 and is_headed


@dataclass
class _Assembly:
    finder: BlockFinder
    options: ReadOptions
    commas: bool
    tables: list[Table] = field(default_factory=list)
    used: set[int] = field(default_factory=set)  # of the lines that were examined
    reasons: dict[int, str] = field(default_factory=dict)
    left_out: list[LeftOut] = field(default_factory=list)

    def run(self) -> "_Assembly":
        blocks = self.finder.blocks
        largest = max(
            blocks, key=lambda block: (len(block) * block.shape.count(NUMBER), block.is_headed()), default=None
        )
        for block in blocks:
            checkpoint()
            if block.rows[0].line not in self.used and (block is largest or _is_table(block)):
                self._read(block, block is largest)
        for row in self.finder.seen:
            if isinstance(row, Row) and row.shape and row.line not in self.used:
                usual = tr("a comment") if row.comment else tr("not part of a table")
                self.left_out.append(LeftOut(row.line, self.reasons.get(row.line, usual), row.mark + row.text))
        return self

    def _keep(self, table: Table, rows: list[Row]) -> None:
        if has_numbers(table):
            self.tables.append(table)
            self.used.update(row.line for row in rows)

    def _read(self, block: Block, is_largest: bool) -> None:
        options = self.options
        if matrix := read_matrix(block, options):
            table, top = matrix
            self._keep(table, [top, *block.rows])
            return
        if across := read_across(block, options):
            self._keep(across, block.rows)
            return
        block, labels = find_labels(block)
        heading = Heading() if options.header_row == 0 else find_heading(block)
        if is_largest and not heading.names:
            require_plain_first_row(block, options)
        spans = side_by_side(block, heading)
        if not spans or (could_be_one(block, heading, spans) and not self._goes_on(block, heading)):
            reasons = strays(block, heading.names, self.commas)
            self.reasons |= reasons
            kept = block.with_rows(row for row in block.rows if row.line not in reasons) if reasons else block
            table = _plain_table(with_blank_cells(kept, self.finder.seen), heading, labels, options)
            table = replace(table, notes=(*_losses(block, reasons, labels), *table.notes))
            if is_largest or block.header or len(table) > 1:
                self._keep(table, [*heading.rows, *labels, *kept.rows])
        if spans:
            self._read_apart(block, heading, spans)

    def _after(self, block: Block) -> Iterator[Block]:
        blocks = self.finder.blocks
        first = bisect(blocks, block.rows[-1].line, key=lambda other: other.rows[0].line)
        return map(blocks.__getitem__, range(first, len(blocks)))

    def _goes_on(self, block: Block, heading: Heading) -> bool:
        """Whether more rows follow under the same names, as after a change of unit."""
        return any(heading.names in other.above for other in islice(self._after(block), 1))

    def _read_apart(self, block: Block, heading: Heading, spans: list[range]) -> None:
        """Each of the tables that stand side by side, down to the next header that runs across them."""
        start = heading.top_line(block)
        titles = [row.line for row in block.above if row.shape and row.line < start][-1:]
        entries = self.finder.seen
        fresh = (
            other for other in self._after(block) if other.is_headed() and other.above[0].line > block.rows[0].line
        )
        end = next((other.above[0].line for other in fresh if find_heading(other).names), np.inf)
        seen = entries[slice(*(bisect_left(entries, line, key=first_line) for line in (min([start, *titles]), end)))]
        width = max(len(row.shape) for row in seen if isinstance(row, Row))
        starts = [0, *(span.start for span in spans[1:])]
        for span in map(range, starts, [*starts[1:], width]):
            part = _Assembly(refind(seen, span, self.options.header_row), self.options, self.commas).run()
            self.tables += part.tables
            self.left_out += part.left_out
        self.used.update(map(first_line, seen))


def assemble(finder: BlockFinder, options: ReadOptions, how: str, commas: bool = False) -> list[Table]:
    """The tables that `finder` has seen. `how` opens their summaries; `commas` says that commas separate cells."""
    found = _Assembly(finder, options, commas).run()
    left_out = tuple(sorted(found.left_out))
    ending = tr("lines left out: {count:,}", count=len({entry.line for entry in left_out}))
    return [replace(table, summary=f"{how}, {table.summary}, {ending}", left_out=left_out) for table in found.tables]
