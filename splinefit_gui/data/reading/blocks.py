"""Finding the tables among a file's rows: runs of rows that have their numbers in the same columns."""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.language import tr
from splinefit_gui.data.reading.cells import DATE, EMPTY, MISSING, NUMBER, TEXT, VALUES, Cell, is_unit, kind, label
from splinefit_gui.data.reading.options import MOST_COLUMNS, require_at_most
from splinefit_gui.data.typed import Lines

_COMMENT = re.compile(r"#+|%+|//+|!")
_MOST_ABOVE = 8  # rows above a table that are remembered, as its possible title, names and units
_FEW = 3
_FIGURE = re.compile(r"[-+]?[0-9][0-9.,]*(?:[eE][-+]?[0-9]+)?[^\W\d]{0,3}")

# What an instrument or a laboratory writes in place of a reading.
NO_READING = re.compile(
    r"(?i)[<>≤≥].*|(?:over|under)[ _-]?(?:flow|range|load)?|ovf|ovr?f?lw|[ou]\.?l\.?|oor|out of range|[lu]?lo[dq]|b[dq]l"
    r"|sat(?:urated)?|fail(?:ed)?|invalid|undetermined|not? ?(?:detected|data|value|ct)|\*+|#+|err"
)


class Row(NamedTuple):
    line: int
    cells: list[Cell]
    shape: str  # the kind of each cell, up to the last that is not empty
    comment: bool = False
    aligned: str = ""  # the line itself, where spaces separate the cells
    mark: str = ""  # that begins a comment
    is_adrift: bool = False  # whether it lacks a cell, and its spaces do not show which

    def has_values(self) -> bool:
        return not self.comment and (NUMBER in self.shape or DATE in self.shape)

    def is_numbered(self) -> bool:
        """Whether it begins like `#2`, and goes on with numbers."""
        return self.mark == "#" and NUMBER in self.shape[1:] and str(self.cells[0]).isdigit()

    def is_units(self) -> bool:
        cells = [cell for cell in self.cells if cell != ""]
        return 2 * sum(map(is_unit, cells)) >= len(cells) > 0 and not self.has_values()

    @property
    def text(self) -> str:
        return " ".join(filter(None, map(label, self.cells[:50])))

    @property
    def wording(self) -> str:
        """Its words without its numbers, which is what the labels of successive blocks share."""
        return _FIGURE.sub("#", self.text)


class Bulk(NamedTuple):
    """Many rows from the fast parser."""

    columns: list[Array]
    lines: range | Array  # their numbers
    typed: Lines
    decimal: str

    def part(self, rows: slice, texts: list[bytes]) -> "Bulk":
        """Some of its rows. `texts` are all its lines, which the caller splits once for many parts."""
        typed = self.typed._replace(text=b"\n".join(texts[rows]))
        return Bulk([column[rows] for column in self.columns], self.lines[rows], typed, self.decimal)


def first_line(entry: Row | Bulk) -> int:
    return entry.line if isinstance(entry, Row) else int(entry.lines[0])


def make_row(line: int, cells: list[Cell], missing: str | None, aligned: str = "") -> Row:
    shape = "".join(map(kind, cells))
    if missing and missing in cells:
        shape = "".join(MISSING if cell == missing and k == TEXT else k for cell, k in zip(cells, shape, strict=True))
    mark = _COMMENT.match(cells[0]) if shape[:1] == TEXT else None
    if mark:
        rest = cells[0][mark.end() :].strip()
        if rest:
            cells = [rest, *cells[1:]]
        elif aligned:  # before a separator, a bare # stays: it heads a column of row numbers
            cells = cells[1:]
        shape, aligned = "".join(map(kind, cells)), aligned.replace(mark[0], " " * mark.end(), 1)
    return Row(line, cells, shape.rstrip(), bool(mark), aligned, mark[0] if mark else "")


def _column_kind(so_far: str, cell: str) -> str:
    if so_far == NUMBER or cell in VALUES:
        return NUMBER
    return TEXT if TEXT in (so_far, cell) else EMPTY


@dataclass(eq=False)
class Block:
    above: list[Row]
    rows: list[Row] = field(default_factory=list)
    shape: str = ""  # NUMBER for a column that has held a value, else TEXT if it has held text, else EMPTY
    bulk: list[Bulk] = field(default_factory=list)
    header: Row | None = None  # where the user has named it
    breaks: list[list[Row]] = field(default_factory=list)  # each run of other rows that lies among its own
    _seen: set[str] = field(default_factory=set)

    def append(self, row: Row) -> None:
        self.rows.append(row)
        if row.shape not in self._seen:
            self._seen.add(row.shape)
            width = max(len(self.shape), len(row.shape))
            require_at_most(width, MOST_COLUMNS, tr("columns"))
            self.shape = "".join(map(_column_kind, self.shape.ljust(width), row.shape.ljust(width)))

    def __len__(self) -> int:
        return len(self.rows) + sum(len(bulk.lines) for bulk in self.bulk)

    @property
    def decimal(self) -> str | None:
        """The mark that the fast parser used."""
        return self.bulk[-1].decimal if self.bulk else None

    def parts(self) -> Iterator[slice | Bulk]:
        """In the file's order: slices of `rows`, and what lies between them."""
        start = 0
        for bulk in self.bulk:
            end = bisect(self.rows, bulk.lines[0], key=lambda row: row.line)
            yield from (slice(start, end), bulk)
            start = end
        yield slice(start, None)

    def line_numbers(self) -> Array:
        own = np.array([row.line for row in self.rows])
        return np.concatenate([own[part] if isinstance(part, slice) else part.lines for part in self.parts()])

    def with_rows(self, rows: Iterable[Row]) -> "Block":
        block = Block(self.above, bulk=self.bulk, header=self.header, breaks=self.breaks)
        for row in rows:
            block.append(row)
        return block

    def is_next_label(self, row: Row) -> bool:
        """Whether `row` is worded like a label that stands between this table's header and its first row."""
        *higher, nearest = [other for other in self.above if other.shape] or [row]
        is_alike = row.wording == nearest.wording and row.text != nearest.text
        return is_alike and any(map(self.names_in, higher))

    def names_in(self, row: Row) -> int:
        """How many of the numeric columns `row` would name, or 0 if it is no header."""
        pairs = list(zip(self.shape, row.shape, strict=False))
        named, numeric = pairs.count((NUMBER, TEXT)), self.shape.count(NUMBER)
        plausible = row.shape.count(TEXT) >= min(2, len(self.shape.replace(EMPTY, ""))) or row.shape == EMPTY + TEXT
        return named if plausible and 2 * named >= numeric else 0

    def has_spoiled(self, row: Row) -> bool:
        """Whether `row`, which has words in place of all its numbers, is one of this table's and no header."""
        if row.comment or len(row.shape) != len(self.shape) or row.has_values():
            return False
        cells = list(zip(self.shape, row.shape, row.cells, strict=False))
        words = [cell for usual, own, cell in cells if (usual, own) == (NUMBER, TEXT)]
        if not words or all(map(NO_READING.fullmatch, words)):
            return bool(words)
        if (k := self.shape.find(TEXT)) < 0:
            return False
        name, *others = (_FIGURE.sub("#", label(each.cells[k])) for each in (row, *self.rows[-_FEW:]) if each.cells[k:])
        return name != label(row.cells[k]) and name in others  # it is numbered like the others

    def is_headed(self) -> bool:
        return bool(self.header) or any(self.names_in(row) for row in self.above[-_FEW:] if not row.comment)

    def fits(self, row: Row, strictly: bool) -> bool:
        """Whether `row` continues this table. Unless `strictly`, a few of its cells may be of the wrong kind."""
        if row.shape in self._seen:
            return True
        pairs = list(zip(self.shape, row.shape.replace(DATE, NUMBER), strict=False))
        agree, spoiled, changed = (pairs.count(pair) for pair in ((NUMBER, NUMBER), (NUMBER, TEXT), (TEXT, NUMBER)))
        same_width = len(row.shape) == len(self.shape)
        if changed and not agree and len(self.rows) == 1 and self.rows[0].shape.count(TEXT) > 1:
            return False  # that was a second row of names, with settings beside it
        if self.is_headed():
            same_width = same_width or (len(row.cells) == len(self.rows[-1].cells) and not strictly)
        elif changed or (strictly and not same_width):
            return False
        if spoiled or changed:
            numbers = agree + changed
            return same_width and (numbers > spoiled if strictly else numbers >= spoiled)
        if strictly:
            return 2 * agree >= self.shape.count(NUMBER)
        return agree > 0 or same_width


class BlockFinder:
    """Takes a file's rows in order. A `header_row` overrules its guess at where the first table starts."""

    def __init__(self, header_row: int | None) -> None:
        self.blocks: list[Block] = []
        self.seen: list[Row | Bulk] = []  # everything, so that what ends up in no table can be listed
        self._header_row = header_row or 0
        self._header: Row | None = None
        self._between: list[Row] = []  # what has come since the last row of data

    @property
    def open_block(self) -> Block | None:
        """The table that the last row belonged to."""
        return self.blocks[-1] if self.blocks and not any(row.shape for row in self._between) else None

    def add(self, row: Row) -> None:
        if self._is_numbered_sample(row):
            cells = ["#" + row.cells[0], *row.cells[1:]]
            row = Row(row.line, cells, TEXT + row.shape[1:], aligned=row.aligned)
        self.seen.append(row)
        if row.line <= self._header_row:
            self._header = row
        elif row.has_values():
            self._place(row)
        elif (
            (block := self.open_block)
            and not self._between
            and (self._is_unmeasured(row, block) or (row.shape and block.has_spoiled(row)))
        ):
            block.append(row)
        elif row.shape or not self._between or self._between[-1].shape:  # a run of blank lines counts as one
            self._between = [*self._between[-_MOST_ABOVE:], row]

    def _is_numbered_sample(self, row: Row) -> bool:
        """`#2` is a name, and no comment, in a column of names or straight under a header."""
        if not row.is_numbered():
            return False
        if written := [other for other in self._between if other.shape and not other.comment]:
            return written[-1].shape == TEXT * len(row.cells)
        return bool(self.blocks) and self.blocks[-1].shape[0] == TEXT

    def add_bulk(self, bulk: Bulk) -> None:
        self.seen.append(bulk)
        self.blocks[-1].bulk.append(bulk)

    @staticmethod
    def _is_unmeasured(row: Row, block: Block) -> bool:
        """A row of the table with no number in it, such as `Smith,NA,NA`."""
        pairs = zip(block.shape.ljust(len(row.shape)), row.shape, strict=False)
        in_place = all(old == TEXT for old, new in pairs if new == TEXT)
        return bool(row.shape) and not row.comment and len(row.cells) >= len(block.shape) and in_place

    def _candidates(self) -> Iterator[tuple[Block, list[Row]]]:
        """The tables that a row might continue, each with the rows that have come since."""
        if self.blocks:
            last = self.blocks[-1]
            yield last, self._between
            if len(self.blocks) > 1 and len(last) < _FEW and not last.is_headed():
                yield self.blocks[-2], [*last.above, *last.rows, *self._between]

    @staticmethod
    def _interrupts(block: Block, between: list[Row]) -> bool:
        if len(between) == 1 and any(between[0].cells == row.cells for row in block.above):
            return False  # files joined end to end repeat their header
        if all(block.is_next_label(row) for row in between if row.shape):
            return False
        gap = not all(row.shape for row in between)
        if len(block) < _FEW and not block.is_headed():
            return any(TEXT in row.shape and not row.comment for row in between)
        # Without a gap, a lone word among one column of numbers is a spoiled value.
        return any(block.names_in(row) and (gap or (len(row.shape) > 1 and not row.comment)) for row in between)

    @staticmethod
    def _under_new_units(block: Block, between: list[Row]) -> Block | None:
        """A table with the names of `block`, if the only thing `between` is a change of unit."""
        written = [row for row in between if row.shape]
        if (
            len(written) != 1
            or not written[0].is_units()
            or (NUMBER, TEXT) not in zip(block.shape, written[0].shape, strict=False)
        ):
            return None
        names = [row for row in block.above if row.shape and not row.is_units()]
        before = next((row.cells for row in reversed(block.above) if row.shape and row.is_units()), [])
        cells = [new or old for new, old in zip_longest(written[0].cells, before, fillvalue="")]
        if cells[: len(before)] == before and not any(cells[len(before) :]):
            return None
        units = make_row(written[0].line, cells, None)
        return Block([*names, units], header=block.header) if block.header or any(map(block.names_in, names)) else None

    def _place(self, row: Row) -> None:
        for block, between in self._candidates():
            sequel = self._under_new_units(block, between) if between else None
            if sequel is not None and block.fits(row, strictly=True):
                self.blocks.append(block := sequel)
                break
            if not (between and self._interrupts(block, between)) and block.fits(row, strictly=bool(between)):
                if block is not self.blocks[-1]:
                    self.blocks.pop()
                if written := [other for other in between if other.shape]:
                    block.breaks.append(written)
                break
        else:
            above = self._between
            if self.blocks and len(last := self.blocks[-1]) == 1 and not last.header:
                above = [*last.above, *last.rows, *above]  # it may be a heading with numbers in it
                if not self._between:
                    self.blocks.pop()
            block = Block(above[-_MOST_ABOVE:], header=self._header)
            self._header = None
            self.blocks.append(block)
            block = self.blocks[-1] = self._with_spoiled_start(block, row)
        block.append(row)
        self._between = []

    @staticmethod
    def _with_spoiled_start(block: Block, first: Row) -> Block:
        """Rows without a reading, straight under a header, would pass for more rows of names."""
        like, above, rows = block.with_rows([first]), list(block.above), list[Row]()
        while above and above[-1].shape and like.has_spoiled(above[-1]):
            rows.insert(0, above.pop())
        if not (rows and (block.header or (above and like.names_in(above[-1])))):
            return block
        return Block(above, header=block.header).with_rows(rows)
