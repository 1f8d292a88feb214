"""Tables with numbers across the top: look-up matrices, series that run along rows, and numbers as names."""

from collections.abc import Sequence

import numpy as np

from splinefit_gui.base.arrays import Array, grid_points
from splinefit_gui.base.language import tr
from splinefit_gui.data.reading.blocks import Block, Row
from splinefit_gui.data.reading.cells import EMPTY, NUMBER, TEXT, VALUES, label, number
from splinefit_gui.data.reading.columns import read_columns
from splinefit_gui.data.reading.options import MOST_COLUMNS, AmbiguousFile, ReadOptions
from splinefit_gui.data.table import Table, unique_names


def is_axis(values: Array) -> bool:
    if len(values) < 2 or not np.isfinite(values).all():
        return False
    return bool((values[1:] > values[:-1]).all() or (values[1:] < values[:-1]).all())


def long_form(names: Sequence[str], axes: Sequence[Array], values: Array) -> dict[str, Array]:
    columns = [*np.ascontiguousarray(grid_points(axes).T), values.ravel()]
    return dict(zip(unique_names(names), columns, strict=True))


def _find_top(block: Block) -> tuple[Row, int] | None:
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


def _matrix_names(block: Block, top: Row, side: int) -> list[str]:
    """Names for the side, the top and the values, from a corner such as `speed \\ torque` and titles nearby."""

    def texts(rows: Sequence[Row], columns: slice) -> list[str]:
        cells = [pair for row in rows for pair in zip(row.cells[columns], row.shape[columns], strict=False)]
        return [label(cell) for cell, kind in cells if kind == TEXT]

    above = [row for row in block.above if row.line == top.line - 1 and not row.comment and not row.aligned]
    corner = label(top.cells[side])
    down, _, across = corner.partition("\\") if "\\" in corner else corner.partition(" / ")
    down = down.strip() or "".join(texts(block.rows, slice(side))[:1])
    across = across.strip() or "".join(texts(above, slice(side + 1, None))[:1])
    left = "".join(texts(above, slice(side + 1))[:1])
    if down or not (left and across):
        return [down or "x", across or "y", left or "value"]
    # An ordinary header, whose last name spans the columns. Under it, 1, 2, 3 count repeated measurements.
    counts = [label(cell) for cell in top.cells[side + 1 : len(top.shape)]]
    return (
        [left, "replicate", across] if counts == [str(k + 1) for k in range(len(counts))] else [left, across, "value"]
    )


def read_matrix(block: Block, options: ReadOptions) -> tuple[Table, Row] | None:
    """One input down the side and the other across the top: the table in long form, and that top row."""
    if options.header_row == 0 or not (found := _find_top(block)):
        return None
    top, side = found
    across = top._replace(cells=[""] * (side + 1) + top.cells[side + 1 :])
    whole = block.with_rows([across, *(row for row in block.rows if row.line != top.line)])
    columns = read_columns(whole, options)[0][side:]
    if not all(column.is_numeric for column in columns):
        return None
    grid = np.column_stack([column.values for column in columns])
    axes = grid[1:, 0], grid[0, 1:]
    if not all(map(is_axis, axes)):
        return None
    summary = tr("{rows} × {columns} look-up matrix", rows=len(axes[0]), columns=len(axes[1]))
    return Table("", long_form(_matrix_names(block, top, side), axes, grid[1:, 1:]), summary=summary), top


def _is_scale(row: Row, start: int) -> bool:
    """Whether the cells from `start` run in order, in whole numbers or even steps, as no measurements would."""
    if len(row.shape) - start < 3 or row.shape[start:].strip(NUMBER):
        return False
    values = np.array([number(cell, ".") for cell in row.cells[start : len(row.shape)]])
    steps = np.diff(values)
    return is_axis(values) and bool((values == values.round()).all() or np.allclose(steps, steps[0], rtol=1e-6))


def read_across(block: Block, options: ReadOptions) -> Table | None:
    """A series in each row, with its name at the side."""
    side, top = len(block.shape) - len(block.shape.lstrip()), block.rows[0]
    if options.header_row is not None or block.is_headed() or not 1 < len(block) <= MOST_COLUMNS:
        return None
    if block.shape[side] != TEXT or len(top.shape) != len(block.shape) or not _is_scale(top, side + 1):
        return None
    if len(block.shape) - side <= len(block) + 1 and any(_is_scale(row, side + 1) for row in block.rows[1:4]):
        return None
    names, *columns = read_columns(block, options)[0][side:]
    if names.is_numeric or not all(column.is_numeric for column in columns):
        return None
    series = np.column_stack([column.values for column in columns])
    titles = unique_names(label(name).strip("[]") or "x" for name in names.values)
    return Table(
        "", dict(zip(titles, series, strict=True)), summary=tr("a series in each row"), responses=frozenset(titles[1:])
    )


def require_plain_first_row(block: Block, options: ReadOptions) -> None:
    """Ask about a first row such as 0, 6, 12, 18 above rows that are nothing like it."""
    side, (top, *rows) = block.shape.find(NUMBER), block.rows[:50]
    if options.header_row is not None or len(rows) < 3 or not _is_scale(top, side):
        return

    def whole_share(row: Row) -> float:
        cells = row.cells[side : len(top.shape)]
        return float(np.mean([label(cell).lstrip("-").isdigit() for cell in cells])) if cells else 0

    if (
        whole_share(top) == 1
        and np.mean([*map(whole_share, rows)]) < 0.2
        and not any(_is_scale(r, side) for r in rows[:2])
    ):
        message = tr(
            "Line {line} may hold the columns' names or a row of numbers. Set the header row: {line}, or 0 for none.",
            line=top.line,
        )
        raise AmbiguousFile(message, "header_row", {top.line: tr("names"), 0: tr("a row of numbers")})
