"""Delimited and space-aligned text.

Lines are examined one by one only until a table has settled. From there, large pieces go to pandas, and only a
piece that it cannot read as more of the same table is examined line by line again.
"""

import csv
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise, takewhile

from splinefit_gui.base.language import tr
from splinefit_gui.base.parallel import CORES, Batch, checkpoint
from splinefit_gui.data.reading.alignment import split_at_spaces, with_cells_in_place
from splinefit_gui.data.reading.assembly import assemble
from splinefit_gui.data.reading.blocks import BlockFinder, Row, make_row
from splinefit_gui.data.reading.bulk import BulkReader
from splinefit_gui.data.reading.cells import TEXT, VALUES, doubtful_mark
from splinefit_gui.data.reading.options import MOST_ROWS, SEPARATOR_NAMES, ReadOptions, require_at_most
from splinefit_gui.data.reading.source import Source
from splinefit_gui.data.table import Table

_SMALL_FILE = 150_000  # bytes that take less time to examine than pandas takes to import
_SMALL_PIECE, _LARGE_PIECE = 3_000, 16_000_000
_SETTLED_ROWS = 20
_ONE_COLUMN = "\x1f"  # a separator that no file has
_SEPARATOR_LINE = re.compile(r'"?sep=([^"\r])"?\r?\n')


def _rows(piece: str, first_line: int, separator: str, missing: str | None) -> Iterator[Row]:
    lines = piece.replace("\0", "").replace("\x1a", "").replace("\r\n", "\n").replace("\r", "\n").split("\n")
    if not lines[-1]:
        lines.pop()
    index = 0
    while index < len(lines):
        # A semicolon file that a comma-minded spreadsheet has saved again has stray commas at its line ends.
        line, count = lines[index].rstrip(",") if separator == ";" else lines[index], 1
        if separator == " ":
            cells = split_at_spaces(line)
        elif '"' in line:
            cells, count = _quoted(lines[index : index + 20], separator)
        else:
            cells = line.split(separator)
        yield make_row(first_line + index, [cell.strip() for cell in cells], missing, line if separator == " " else "")
        index += count
        if index % 1000 < count:
            checkpoint()


def _quoted(lines: list[str], separator: str) -> tuple[list[str], int]:
    """The first row, and how many lines it takes. A stray quote must not swallow the rows below."""
    plain = [cell.strip().strip('"') for cell in lines[0].split(separator)]
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        cells = next(reader)
    except csv.Error:
        return plain, 1
    for line in lines[1 : reader.line_num]:
        swallowed = make_row(0, [cell.strip() for cell in line.split(separator)], None)
        # A cell that is rightly broken across lines leaves its first line short.
        is_suspect = '"' not in line or len(plain) >= len(cells)
        if is_suspect and len(swallowed.cells) == len(plain) > 1 and swallowed.has_values():
            return plain, 1
    return cells, reader.line_num


def _explained(row: Row) -> float:
    """How many of a line's characters turn out to be values."""
    if not row.has_values():
        return 0
    lengths = [len(cell) + 1 for cell, kind in zip(row.cells, row.shape, strict=False) if kind in VALUES]
    # Splitting at spaces also finds the numbers within sentences.
    return sum(lengths) * (len(lengths) / (len(lengths) + row.shape.count(TEXT)) if row.aligned else 1)


def _score(rows: list[Row]) -> float:
    """Only lines with one and the same number of cells count together, which leaves a preamble little say."""
    by_width: dict[int, float] = defaultdict(float)
    for row in rows:
        by_width[len(row.cells)] += _explained(row)
    return max(by_width.values(), default=0)


def _sample(source: Source) -> str:
    """Lines from the start and from the middle, which is past any preamble."""
    # The middle of a long file is sure to be data, so fewer lines will do.
    size = _SMALL_PIECE if source.size < 10 * _SMALL_FILE else _SMALL_PIECE // 3
    head, middle = source.piece(0, size), source.size // 2
    middle = max(len(head), middle + len(source.piece(middle, 0)))
    return source.decode(head + source.piece(middle, size))


def _find_separator(sample: str, decimal: str | None) -> str:
    candidates = [mark for mark in ("\t", ";", ",", "，", "|", " ") if mark in sample] + [_ONE_COLUMN]
    rows = {
        mark: [row._replace(comment=False) if row.is_numbered() else row for row in _rows(sample, 1, mark, None)]
        for mark in candidates
    }
    scores = {
        mark: _score(rows[mark])
        for mark in candidates
        if mark == _ONE_COLUMN or any(len(row.cells) > 1 and row.has_values() for row in rows[mark])
    }
    best = max(scores, key=scores.__getitem__)
    if best == " " and scores.get("\t", 0) > 0.8 * scores[best]:
        return "\t"  # splitting at spaces splits at tabs too, but loses the empty cells
    if best in (",", _ONE_COLUMN) and scores[_ONE_COLUMN] >= scores.get(",", math.inf):
        # Lines such as 1,5 are two columns, unless the header or the digits show the comma to be a decimal mark.
        words = [row for row in takewhile(lambda row: not row.has_values(), rows[","]) if row.shape and not row.comment]
        words = [row for row in words if "=" not in row.text]  # a setting or a block's label names no column
        data = [row for row in rows[","] if row.has_values()]
        uneven = any(len(row.cells) == 1 or re.fullmatch(r"0\d+", row.cells[-1]) for row in data)
        if decimal or (words and len(words[-1].cells) > 1):
            return _ONE_COLUMN if decimal == "," else ","
        if words and not uneven:  # one name, or a title?
            raise doubtful_mark(",".join(data[0].cells))
        return _ONE_COLUMN if uneven else ","
    return best


def _require_few_rows(source: Source, sample: str) -> None:
    if source.size * sample.count("\n") > len(sample) * MOST_ROWS // 2:  # only then is counting worth its time
        start = rows = 0
        while piece := source.piece(start, _LARGE_PIECE):
            checkpoint()
            start, rows = start + len(piece), rows + piece.count(b"\n")
            require_at_most(rows - 1, MOST_ROWS, tr("rows"))


class _Scan:
    """One pass through a file."""

    def __init__(
        self, source: Source, separator: str, options: ReadOptions, start: int, progress: Callable[[float], None]
    ) -> None:
        self.source, self.separator, self.options, self.progress = source, separator, options, progress
        self.finder = BlockFinder(options.header_row)
        self.start, self.line = start, 2 if start else 1
        self.size = _LARGE_PIECE  # shrinks to close in on an odd line, and then grows back

    def advance(self) -> bool:
        """Read on, and return whether there was anything to read."""
        block, reader = self.finder.open_block, None
        # The last lines are always examined, since totals lie there.
        room = self.source.size - self.start - _SMALL_PIECE // 2
        if block and len(block) >= _SETTLED_ROWS and self.source.size > _SMALL_FILE and room > 0:
            reader = BulkReader.continuing(block, self.separator, self.options)
        if reader and self._read_in_bulk(reader, room):
            self.size = min(2 * self.size, _LARGE_PIECE)
        elif reader and self.size > 16 * _SMALL_PIECE:
            self.size //= 4
        else:
            piece = self.source.piece(self.start, self.size if reader else _SMALL_PIECE)
            for row in _rows(self.source.decode(piece), self.line, self.separator, self.options.missing):
                self.finder.add(row)
            self.line += max(piece.count(b"\n"), row.line + 1 - self.line) if piece else 0
            self.start += len(piece)
            return bool(piece)
        return True

    def _read_in_bulk(self, reader: BulkReader, room: int) -> bool:
        """Return whether every piece could be read. Those before the first that could not are kept."""
        source = self.source
        if self.size < _LARGE_PIECE:
            ends = [self.start + len(source.piece(self.start, min(self.size, room)))]
        else:
            count = CORES * math.ceil(room / _LARGE_PIECE / CORES)  # so that the cores finish together
            ends = sorted({source.line_end(self.start + room * (k + 1) // count) for k in range(count)})
        with Batch(lambda span: reader.read(source.utf8(*span)), pairwise([self.start, *ends])) as results:
            for end, result in zip(ends, results, strict=True):
                if result is None:
                    return False
                (bulk, count), first = result, self.line
                lines = range(first, first + count) if isinstance(bulk.lines, range) else bulk.lines + first
                self.finder.add_bulk(bulk._replace(lines=lines))
                self.start, self.line = end, first + count
                self.progress(end / source.size)
        return True


def read_delimited(
    source: Source, options: ReadOptions, encoding: str, progress: Callable[[float], None]
) -> list[Table]:
    sample = _sample(source)
    _require_few_rows(source, sample)
    declared = _SEPARATOR_LINE.match(sample)
    separator = SEPARATOR_NAMES.get(options.separator or "", options.separator)
    separator = separator or (declared[1] if declared else _find_separator(sample, options.decimal))
    scan = _Scan(source, separator, options, len(source.piece(0, 0)) if declared else 0, progress)
    while scan.advance():
        progress(min(scan.start / source.size, 1))
        checkpoint()
    names = {"\t": tr("separated by tabs"), " ": tr("separated by spaces"), _ONE_COLUMN: tr("one column")}
    how = names.get(separator) or tr("separated by “{mark}”", mark=separator)
    finder = with_cells_in_place(scan.finder, options) if separator == " " else scan.finder
    tables = assemble(finder, options, ", ".join(filter(None, [encoding.upper(), how])), commas=separator == ",")
    return tables if len(tables) != 1 else [replace(tables[0], name="")]  # a lone table goes by the file's name
