"""Blank cells in text that is separated by spaces, where only a cell's position shows which column it is in."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.data.reading.blocks import BlockFinder, Bulk, Row, first_line, make_row
from splinefit_gui.data.reading.headings import LEAD_IN
from splinefit_gui.data.reading.options import ReadOptions

_WORD = re.compile(r'"([^"\n]*)"|(\S+)')
_QUOTED = re.compile(r'(?<!\S)"[^"\n]*"')
_INKED = bytes(byte if chr(byte).isspace() else ord("x") for byte in range(256))
_SPACED_NAME = re.compile(r"\S+(?: \S+)*")
_NAME_AND_UNIT = re.compile(r"\S+(?: [(\[]\S*)?")
_MOST_OUTLINES = 2_000  # that are enough to show where the columns lie
_ALIGNED_SHARE = 0.7


class Span(NamedTuple):
    start: int
    end: int

    def touches(self, other: "Span") -> bool:
        return self.start <= other.end and other.start <= self.end

    def nests_with(self, other: "Span") -> bool:
        """Whether one lies within the other, as cells do that are set flush left, flush right or centred."""
        return (self.start - other.start) * (self.end - other.end) <= 0


def split_at_spaces(line: str) -> list[str]:
    return [quoted or bare for quoted, bare in _WORD.findall(line)]


def _outlines(text: str) -> list[str]:
    """Each line with x for every character of a cell. Many lines share an outline, which is then examined once."""
    if '"' in text:
        text = _QUOTED.sub(lambda match: "x" * len(match[0]), text)
    text = text.expandtabs()
    inked = text.encode().translate(_INKED).decode() if text.isascii() else re.sub(r"\S", "x", text)
    return inked.split("\n")


def _spans(line: str, pattern: re.Pattern[str] = _WORD) -> list[Span]:
    return [Span(*match.span()) for match in pattern.finditer(line)]


def _gaps(cells: list[Span]) -> list[int]:
    """The spaces before each cell."""
    return [cell.start - before.end for before, cell in pairwise([Span(0, 0), *cells])]


def _columns_under(cell: Span, columns: list[Span]) -> list[int]:
    first = bisect_left(columns, cell.start, key=lambda column: column.end)
    return [k for k in range(first, min(first + 2, len(columns))) if cell.touches(columns[k])]


def _widened(columns: list[Span], cells: list[Span]) -> list[Span] | None:
    """The columns with room for one more line's cells, or None if that line is out of step with them."""
    widened, taken = list(columns), set()
    for cell in cells:
        match _columns_under(cell, columns):
            case []:
                widened.append(cell)
            case [k] if k not in taken and (len(cells) >= len(columns) or cell.nests_with(columns[k])):
                taken.add(k)
                widened[k] = Span(min(cell.start, columns[k].start), max(cell.end, columns[k].end))
            case _:
                return None
    return sorted(widened)


def _names(row: Row, pattern: re.Pattern[str]) -> list[Span]:
    line = row.aligned.expandtabs()
    names = _spans(line, pattern)
    return names[1:] if names and LEAD_IN.fullmatch(line[slice(*names[0])]) else names


class _Layout:
    """Where the columns of one table lie, as its lines and its header show."""

    def __init__(self, outlines: Counter[str], header: Row | None) -> None:
        self.lines = [(_spans(outline), count) for outline, count in outlines.most_common(_MOST_OUTLINES)]
        self.widths: Counter[int] = Counter()
        for cells, count in self.lines:
            self.widths[len(cells)] += count
        usual = max(self.widths, key=lambda width: (self.widths[width], width))
        # Names may hold spaces, so a count of them is believed only if some line has as many cells.
        readings = [_names(header, pattern) for pattern in (_SPACED_NAME, _NAME_AND_UNIT)] if header else [[]]
        confirmed = [names for names in readings if len(names) >= usual and len(names) in self.widths]
        self.names = (confirmed or readings)[0]
        self.width = len(self.names) if confirmed else usual
        self.columns = self._with_empty_columns(self._aligned_columns())
        self._known_places: dict[str, list[int] | None] = {}

    def _aligned_columns(self) -> list[Span]:
        """None of them, unless most lines keep to the same ones."""
        columns: list[Span] = []
        in_step = most_cells = 0
        for cells, count in sorted(self.lines, key=lambda line: len(line[0]) != self.width):
            checkpoint()
            if (widened := _widened(columns, cells)) and not self._splits_a_column(columns, widened):
                columns, in_step, most_cells = widened, in_step + count, max(most_cells, len(cells))
        # Ragged lines may miss each other by chance, and so seem to have more columns than any of them fills.
        is_plausible = self.width <= len(columns) <= max(most_cells, len(self.names))
        return columns if is_plausible and in_step >= _ALIGNED_SHARE * self.widths.total() else []

    def _splits_a_column(self, columns: list[Span], widened: list[Span]) -> bool:
        """Once every name has its column, a further one among them comes of a cell with a space in it."""
        return len(columns) >= len(self.names) >= self.width and not all(map(Span.touches, columns, widened))

    def _with_empty_columns(self, columns: list[Span]) -> list[Span]:
        """A name with nothing under it heads a column too, if each of the others stands over one."""
        under = [_columns_under(name, columns) for name in self.names]
        if not columns or [found for found in under if found] != [[k] for k in range(len(columns))]:
            return columns
        return sorted([*columns, *(name for name, found in zip(self.names, under, strict=True) if not found)])

    @cached_property
    def _usual_gaps(self) -> list[range]:
        full = [_gaps(cells) for cells, _ in self.lines if len(cells) == self.width]
        return [range(min(gaps), max(gaps) + 1) for gaps in zip(*full, strict=True)]

    def places(self, outline: str) -> list[int] | None:
        """The column of each cell of such a line, or None if that cannot be told."""
        if outline not in self._known_places:
            checkpoint()
            self._known_places[outline] = self._find_places(_spans(outline))
        return self._known_places[outline]

    def _find_places(self, cells: list[Span]) -> list[int] | None:
        if len(cells) < len(self.columns) and len(_widened(self.columns, cells) or ()) == len(self.columns):
            return [_columns_under(cell, self.columns)[0] for cell in cells]
        ends_early = all(gap in usual for gap, usual in zip(_gaps(cells), self._usual_gaps, strict=False))
        return list(range(len(cells))) if len(cells) >= self.width or ends_early else None

    def is_in_order(self, outline: str) -> bool:
        """Whether its cells fill the first columns, as they are taken to when a line is split at its spaces."""
        count = len(outline.split())
        return count >= max(self.width, len(self.columns)) or self.places(outline) == list(range(count))

    def placed(self, row: Row) -> Row:
        places = self.places(_outlines(row.aligned)[0])
        if places is None or len(places) != len(row.cells):
            return row._replace(is_adrift=places is None)
        is_named = len(self.names) == (len(self.columns) or self.width)
        width = max(places[-1] + 1, len(self.names) if is_named else 0)
        cells, shape = [""] * width, [" "] * width
        for place, cell, kind in zip(places, row.cells, row.shape, strict=False):
            cells[place], shape[place] = cell, kind
        return row._replace(cells=cells, shape="".join(shape).rstrip())


def _is_data(entry: Row | Bulk) -> bool:
    return isinstance(entry, Bulk) or entry.has_values()


def _cell_counts(entry: Row | Bulk) -> set[int]:
    """How many cells its lines have."""
    if isinstance(entry, Row):
        return {len(entry.cells)}
    last = entry.columns[-1]
    if not (last == "" if last.dtype == object else np.isnan(last)).any():
        return {len(entry.columns)}
    return {len(outline.split()) for outline in set(_outlines_of(entry))}


def _outlines_of(entry: Row | Bulk) -> list[str]:
    checkpoint()
    if isinstance(entry, Row):
        return _outlines(entry.aligned)
    return _outlines(entry.typed.text.decode(errors="replace"))[: len(entry.lines)]


def _layout(entries: list[Row | Bulk], header: Row | None) -> _Layout | None:
    """None if no cell is blank, which is quickly seen."""
    data = list(filter(_is_data, entries))
    counts = set().union(*map(_cell_counts, data))
    if not counts or (len(counts) == 1 and not (header and len(_names(header, _SPACED_NAME)) > max(counts))):
        return None
    outlines: Counter[str] = Counter()
    for entry in data:
        outlines.update(_outlines_of(entry))
    return _Layout(outlines, header)


def _sections(finder: BlockFinder) -> Iterator[tuple[list[Row | Bulk], Row | None]]:
    """What lies under each header. A blank cell may have broken one table into several blocks."""
    headers: dict[int, Row | None] = {0: None}
    for block in finder.blocks:
        written = [row for row in block.above if row.shape and not row.has_values()]
        if above := [block.header] if block.header else written[:-4:-1]:
            headers[above[0].line + 1] = max(above, key=lambda row: len(_names(row, _SPACED_NAME)))
    starts = sorted(headers)
    bounds = [*(bisect_left(finder.seen, start, key=first_line) for start in starts), len(finder.seen)]
    for start, (first, end) in zip(starts, pairwise(bounds), strict=True):
        yield finder.seen[first:end], headers[start]


def _placed_bulk(bulk: Bulk, layout: _Layout, missing: str | None) -> Iterator[Row | Bulk]:
    """The lines that the fast parser has shifted become rows, and the others stay as it read them."""
    outlines = _outlines_of(bulk)
    shifted = {outline for outline in set(outlines) if not layout.is_in_order(outline)}
    if not shifted:
        yield bulk
        return
    texts, start = bulk.typed.text.split(b"\n"), 0
    for k, outline in enumerate(outlines):
        # The line after a shifted one is examined too, since bulk joins whichever table was last added to.
        if outline in shifted or (k and outlines[k - 1] in shifted):
            checkpoint()
            if start < k:
                yield bulk.part(slice(start, k), texts)
            line, start = texts[k].decode(errors="replace").rstrip("\r"), k + 1
            cells = [cell.strip() for cell in split_at_spaces(line)]
            yield layout.placed(make_row(int(bulk.lines[k]), cells, missing, line))
    if start < len(outlines):
        yield bulk.part(slice(start, len(outlines)), texts)


def with_cells_in_place(finder: BlockFinder, options: ReadOptions) -> BlockFinder:
    """The blocks that are found once the cells after a blank one are back in their columns."""
    entries: list[Row | Bulk] = []
    for section, header in _sections(finder):
        layout = _layout(section, header)
        for entry in section:
            if not (layout and _is_data(entry)):
                entries.append(entry)
            elif isinstance(entry, Row):
                entries.append(layout.placed(entry))
            else:
                entries += _placed_bulk(entry, layout, options.missing)
    if len(entries) == len(finder.seen) and all(new is old for new, old in zip(entries, finder.seen, strict=True)):
        return finder
    again = BlockFinder(options.header_row)
    for entry in entries:
        checkpoint()
        if isinstance(entry, Row):
            again.add(entry)
        else:
            again.add_bulk(entry)
    return again
