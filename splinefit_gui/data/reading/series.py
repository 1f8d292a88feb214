"""Tables that stand side by side."""

from collections.abc import Iterable
from itertools import groupby

import numpy as np

from splinefit_gui.data.reading.blocks import Block, BlockFinder, Bulk, Row
from splinefit_gui.data.reading.cells import EMPTY, NUMBER, label
from splinefit_gui.data.reading.headings import Heading, row_labels


def _runs(filled: Iterable[bool]) -> list[range]:
    runs = (list(run) for is_filled, run in groupby(enumerate(filled), key=lambda pair: pair[1]) if is_filled)
    return [range(run[0][0], run[-1][0] + 1) for run in runs]


def _repeats(span: range, names: list[str]) -> list[range]:
    """`span`, cut wherever its names begin again, as in X, Y, X, Y."""
    own = names[span.start : span.stop]
    period = own.index(own[0], 1) if own[0] and own[0] in own[1:] else 0
    if period < 2 or own != own[:period] * (len(own) // period):
        return [span]
    return [span[start : start + period] for start in range(0, len(own), period)]


def side_by_side(block: Block, heading: Heading) -> list[range]:
    """The columns of each table, if `block` holds several. Empty columns or repeated names divide them."""
    names = row_labels(heading.names, len(block.shape))
    filled = (bool(name) or kind != EMPTY for name, kind in zip(names, block.shape, strict=True))
    spans = [part for span in _runs(filled) for part in _repeats(span, names)]
    are_tables = all(block.shape[span.start : span.stop].count(NUMBER) > 1 for span in spans)
    return spans if len(spans) > 1 and are_tables else []


def could_be_one(block: Block, heading: Heading, spans: list[range]) -> bool:
    """Whether the empty columns might only be spacers: no name comes twice, and every row runs across them all."""
    names = [name for name in map(label, heading.names.cells if heading.names else ()) if name]
    shapes = {row.shape for row in block.rows}
    is_whole = all(shape[span.start : span.stop].strip() for shape in shapes for span in spans)
    return is_whole and len(set(names)) == len(names) and not heading.groups and not block.breaks


def _cut_bulk(bulk: Bulk, span: range) -> Bulk | None:
    columns = bulk.columns[span.start : span.stop]
    filled = np.logical_or.reduce([column != "" if column.dtype == object else ~np.isnan(column) for column in columns])
    if not np.any(filled):
        return None
    typed = bulk.typed._replace(first=bulk.typed.first + span.start)
    if filled.all():
        return Bulk(columns, bulk.lines, typed, bulk.decimal)
    text = b"\n".join(line for line, keep in zip(typed.text.split(b"\n"), filled, strict=False) if keep)
    return Bulk([c[filled] for c in columns], np.asarray(bulk.lines)[filled], typed._replace(text=text), bulk.decimal)


def refind(seen: list[Row | Bulk], span: range, header_row: int | None) -> BlockFinder:
    """The blocks in these columns alone."""
    finder = BlockFinder(header_row)
    for entry in seen:
        if isinstance(entry, Row):
            cells, shape = entry.cells[span.start : span.stop], entry.shape[span.start : span.stop].rstrip()
            finder.add(Row(entry.line, cells, shape, entry.comment))
        elif bulk := _cut_bulk(entry, span):
            finder.add_bulk(bulk)
    return finder
