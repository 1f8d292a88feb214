"""In a table of one column, a blank line is a blank cell."""

from bisect import bisect_left
from dataclasses import replace
from itertools import pairwise

import numpy as np

from splinefit_gui.data.reading.blocks import Block, Bulk, Row, first_line

_FEWEST_SPACED_ROWS = 3  # that show a file to be double-spaced


def _unbroken_parts(bulk: Bulk) -> list[Bulk]:
    ends = (np.flatnonzero(np.diff(bulk.lines) > 1) + 1).tolist()
    if not ends:
        return [bulk]
    texts = bulk.typed.text.split(b"\n")
    return [bulk.part(slice(*rows), texts) for rows in pairwise([0, *ends, len(bulk.lines)])]


def with_blank_cells(block: Block, seen: list[Row | Bulk]) -> Block:
    """`block`, with a row for each blank line among its own. Those around a remark or a label only set it off."""
    if len(block.shape.strip()) != 1:
        return block
    lines = block.line_numbers()
    gaps = np.flatnonzero(np.diff(lines) > 1)
    if not len(gaps) or len(gaps) + 1 == len(lines) >= _FEWEST_SPACED_ROWS:
        return block
    among = seen[bisect_left(seen, lines[0], key=first_line) : bisect_left(seen, lines[-1], key=first_line)]
    written = {row.line for row in among if isinstance(row, Row) and row.shape}
    skipped = (range(lines[gap] + 1, lines[gap + 1]) for gap in gaps)
    blanks = [Row(line, [""], "") for run in skipped if written.isdisjoint(run) for line in run]
    divided = replace(block, bulk=[part for bulk in block.bulk for part in _unbroken_parts(bulk)])
    return divided.with_rows(sorted([*block.rows, *blanks], key=first_line))
