"""Look-up matrices: one input down the side, the other across the top."""

from collections.abc import Sequence

import numpy as np

from splinefit_gui.base.arrays import Array, grid_points
from splinefit_gui.data.reading.blocks import Block, Row
from splinefit_gui.data.reading.cells import EMPTY, NUMBER, TEXT, VALUES
from splinefit_gui.data.reading.headings import label
from splinefit_gui.data.table import unique_names


def is_axis(values: Array) -> bool:
    if len(values) < 2 or not np.isfinite(values).all():
        return False
    return bool((values[1:] > values[:-1]).all() or (values[1:] < values[:-1]).all())


def long_form(names: Sequence[str], axes: Sequence[Array], values: Array) -> dict[str, Array]:
    columns = [*np.ascontiguousarray(grid_points(axes).T), values.ravel()]
    return dict(zip(unique_names(names), columns, strict=True))


def find_top(block: Block) -> tuple[Row, int] | None:
    """If the block is shaped like a matrix: the row across its top, and the number of the column down its side."""
    side, width = block.shape.find(NUMBER), len(block.shape)
    if len(block.rows) < 2 or width - side < 3 or block.shape[side:].strip(NUMBER):
        return None
    first = block.rows[0]
    if len(first.cells) == width - 1 and all(len(row.shape) == width for row in block.rows[1:]):
        # Text that is aligned with spaces, or pasted from a document, has no cell in the corner.
        first = first._replace(cells=["", *first.cells], shape=EMPTY + first.shape)
    for top in [block.header] if block.header else [first, *block.above[-1:]]:
        if top.shape[side + 1 :] == NUMBER * (width - side - 1) and top.shape[side] not in VALUES:
            titles = [row for row in block.above if row.shape and row.line < top.line][-1:]
            # Under a name for each column, this is an ordinary first row that lacks its first value.
            if not any(len({*row.cells[side:width]} - {""}) == width - side and block.names_in(row) for row in titles):
                return top, side
    return None


def matrix_names(block: Block, top: Row, side: int) -> list[str]:
    """Names for the side, the top and the values, from a corner such as `speed \\ torque` and titles nearby."""

    def texts(rows: Sequence[Row], columns: slice) -> list[str]:
        cells = [pair for row in rows for pair in zip(row.cells[columns], row.shape[columns], strict=False)]
        return [label(cell) for cell, kind in cells if kind == TEXT]

    above = [row for row in block.above if row.line == top.line - 1 and not row.comment and not row.aligned]
    corner = label(top.cells[side])
    down, _, across = corner.partition("\\") if "\\" in corner else corner.partition(" / ")
    down = down.strip() or "".join(texts(block.rows, slice(side))[:1])
    across = across.strip() or "".join(texts(above, slice(side + 1, None))[:1])
    return [down or "x", across or "y", "".join(texts(above, slice(side + 1))[:1]) or "value"]
