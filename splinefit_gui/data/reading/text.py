"""Delimited and space-aligned text.

Lines are examined one by one only until a table has settled. From there, large pieces go to pandas, and only a
piece that it cannot read as more of the same table is examined line by line again.
"""

import codecs
import csv
import io
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice, takewhile

import numpy as np

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.data.reading.assembly import assemble, cells_by_column, column_kinds
from splinefit_gui.data.reading.blocks import Block, BlockFinder, Row, make_row
from splinefit_gui.data.reading.cells import (
    DATE,
    EMPTY,
    MISSING_MARKS,
    NUMBER,
    TEXT,
    VALUES,
    decimal_marks,
    doubtful_mark,
)
from splinefit_gui.data.reading.options import MOST_ROWS, SEPARATOR_NAMES, AmbiguousFile, ReadOptions, require_at_most
from splinefit_gui.data.table import Table

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "windows-1252"]
_SMALL_FILE = 150_000  # characters that take less time to examine than pandas takes to import
_SMALL_PIECE, _LARGE_PIECE = 8_000, 2_000_000
_SETTLED_ROWS = 20
_ONE_COLUMN = "\0"
_WORD = re.compile(r'"([^"]*)"|(\S+)')
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\r?\n')


def decode(content: bytes, encoding: str | None) -> tuple[str, str]:
    """The text, and the name of its encoding."""
    import chardet

    encoding = encoding or chardet.detect(content, include_encodings=_ENCODINGS, no_match_encoding="utf-8")["encoding"]
    if not encoding:
        raise InputError(tr("This is not a text file, a workbook, or a MATLAB or NumPy file."))
    try:
        return content.decode(encoding, "replace").removeprefix("\ufeff"), codecs.lookup(encoding).name
    except (LookupError, ValueError) as error:
        raise InputError(tr("“{name}” is not a known encoding.", name=encoding)) from error


def _rows(piece: str, first_line: int, separator: str, missing: str | None) -> Iterator[Row]:
    lines = piece.replace("\0", "").replace("\x1a", "").replace("\r\n", "\n").replace("\r", "\n").split("\n")
    if not lines[-1]:
        lines.pop()
    index = 0
    while index < len(lines):
        # A semicolon file that a comma-minded spreadsheet has saved again has stray commas at its line ends.
        line, count = lines[index].rstrip(",") if separator == ";" else lines[index], 1
        if separator == " ":
            cells = [quoted or bare for quoted, bare in _WORD.findall(line)]
        elif '"' in line:
            cells, count = _quoted(lines[index : index + 20], separator)
        else:
            cells = line.split(separator)
        yield make_row(first_line + index, [cell.strip() for cell in cells], missing, line if separator == " " else "")
        index += count
        if index % 1000 < count:
            checkpoint()


def _quoted(lines: list[str], separator: str) -> tuple[list[str], int]:
    """The first row, and how many lines it takes. A quote that is never closed must not swallow the rows below."""
    delimiter = "\x1f" if separator == _ONE_COLUMN else separator
    reader = csv.reader((line + "\n" for line in lines), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        return next(reader), reader.line_num
    except csv.Error:
        return [cell.strip().strip('"') for cell in lines[0].split(separator)], 1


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


def _find_separator(text: str, decimal: str | None) -> str:
    head, middle = _piece_end(text, 0, _SMALL_PIECE), _piece_end(text, len(text) // 2, 0)
    middle = max(head, middle)
    sample = text[:head][:_SMALL_FILE] + text[middle : _piece_end(text, middle, _SMALL_PIECE)][:_SMALL_FILE]
    candidates = [mark for mark in ("\t", ";", ",", "，", "|", " ") if mark in sample] + [_ONE_COLUMN]
    rows = {mark: list(_rows(sample, 1, mark, None)) for mark in candidates}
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
        data = [row for row in rows[","] if row.has_values()]
        uneven = any(len(row.cells) == 1 or re.fullmatch(r"0\d+", row.cells[-1]) for row in data)
        if decimal or (words and len(words[-1].cells) > 1):
            return _ONE_COLUMN if decimal == "," else ","
        if words and not uneven:  # one name, or a title?
            raise doubtful_mark(",".join(data[0].cells))
        return _ONE_COLUMN if uneven else ","
    return best


def _read_in_bulk(piece: str, block: Block, separator: str, options: ReadOptions) -> int:
    """Add `piece` to `block` and return its number of rows; or return 0 if it is not simply more of the same."""
    import pandas as pd

    sample = block.rows[-200:]
    kinds = column_kinds(sample, len(block.shape))
    try:
        cells = (c for c, kind in zip(cells_by_column(sample, len(kinds)), kinds, strict=True) if kind == NUMBER)
        marks = {known} if (known := options.decimal or block.decimal) else set(decimal_marks(cells))
        if len(marks) != 1 or (separator in marks) or not separator.isascii():
            return 0
        decimal, texts = marks.pop(), [k for k, kind in enumerate(kinds) if kind in (TEXT, DATE)]
        numeric = [k for k in range(max(len(kinds), len(sample[-1].cells))) if k not in texts]
        blanks = ["", *MISSING_MARKS, *filter(None, [options.missing])]
        frame = pd.read_csv(
            io.BytesIO(piece.encode(errors="replace")),
            sep={" ": r"\s+", _ONE_COLUMN: "\x1f"}.get(separator, separator),
            decimal=decimal,
            header=None,
            dtype=dict.fromkeys(numeric, float) | dict.fromkeys(texts, object),
            na_values={k: [b for b in blanks if "inf" not in b.lower()] for k in numeric},
            keep_default_na=False,
            skipinitialspace=separator != " ",
            low_memory=False,
        )
    except (AmbiguousFile, ValueError, OverflowError):
        return 0
    if not len(kinds) <= frame.shape[1] <= len(numeric) + len(texts):
        return 0
    columns = [frame[k].fillna("").str.strip().to_numpy(object) if k in texts else frame[k].to_numpy() for k in frame]
    # Rows without a number are blank lines or remarks, and numbers past the last column have slipped.
    empty = np.logical_and.reduce([np.isnan(columns[k]) for k in numeric if kinds[k : k + 1] not in ("", EMPTY)])
    if np.any(empty) or not all(np.isnan(column).all() for column in columns[len(kinds) :]):
        return 0
    block.bulk.append((len(block.rows), columns[: len(kinds)]))
    block.decimal = decimal
    return len(frame)


def _piece_end(text: str, start: int, size: int) -> int:
    """The first line end after `size` characters that is not within quotes."""
    end = text.find("\n", start + size) + 1 or len(text)
    if text.find('"', start, end) >= 0 and text.count('"', start, end) % 2:
        closing = text.find('"', end, end + 2000)
        return (text.find("\n", closing) + 1 or len(text)) if closing >= 0 else end
    return end


def read_delimited(text: str, options: ReadOptions, encoding: str, progress: Callable[[float], None]) -> list[Table]:
    if "\n" not in text[:100_000]:
        text = text.replace("\r", "\n")
    if len(text) * text.count("\n", 0, 100_000) > min(len(text), 100_000) * MOST_ROWS // 2:  # counting takes time
        require_at_most(text.count("\n"), MOST_ROWS, tr("rows"))
    declared = _SEPARATOR_LINE.match(text)
    separator = SEPARATOR_NAMES.get(options.separator or "", options.separator)
    separator = separator or (
        declared[1] if declared and declared[1] not in '"\r' else _find_separator(text, options.decimal)
    )
    finder = BlockFinder(options.header_row)
    start, line = (declared.end(), 2) if declared else (0, 1)
    size = _LARGE_PIECE
    while start < len(text):
        checkpoint()
        progress(start / len(text))
        block = finder.open_block
        room = len(text) - start - _SMALL_PIECE // 4  # the last lines are always examined, since totals lie there
        settled = block is not None and len(block) >= _SETTLED_ROWS and len(text) > _SMALL_FILE and room > 0
        end = _piece_end(text, start, min(size, room) if settled else _SMALL_PIECE)
        if block and settled and (count := _read_in_bulk(text[start:end], block, separator, options)):
            finder.lines += count
            line, size = line + count, min(2 * size, _LARGE_PIECE)
        elif settled and size > 8 * _SMALL_PIECE:
            size //= 4  # close in on the odd line
            continue
        else:
            for row in _rows(text[start:end], line, separator, options.missing):
                finder.add(row)
                line = row.line + 1
        start = end
    names = {"\t": tr("separated by tabs"), " ": tr("separated by spaces"), _ONE_COLUMN: tr("one column")}
    how = names.get(separator) or tr("separated by “{mark}”", mark=separator)
    return assemble(finder, options, ", ".join(filter(None, [encoding.upper(), how])), commas=separator == ",")


def first_lines(text: str, count: int) -> str:
    return "\n".join(line.rstrip("\n")[:1000] for line in islice(io.StringIO(text, newline=None), count))
