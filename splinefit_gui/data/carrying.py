"""A set-up carried over to other rows: the same file read again, or the next file."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.data.calculating import repeated
from splinefit_gui.data.problem import Problem, TableSource
from splinefit_gui.data.reading.options import AmbiguousFile, ReadOptions
from splinefit_gui.data.selection import choose_columns
from splinefit_gui.data.table import Table, column_of


def _measured(table: Table) -> list[str]:
    """Remarks and other sparse columns are left out: one that is empty in the next file is not read at all."""
    columns = {
        name: values for name, values in table.columns.items() if name not in (*table.formulas, table.stacked_by)
    }
    return [name for name, values in columns.items() if 2 * np.isfinite(values).sum() >= len(table)]


def has_columns_of(table: Table, other: Table) -> bool:
    """In any order and letter case. Another unit makes another column."""
    return all(table.find_any(name) for name in _measured(other))


def read_like(
    before: TableSource | None, read: Callable[[ReadOptions], list[Table]], options: ReadOptions
) -> tuple[list[Table], ReadOptions]:
    """Where a file has two readings, the one that held for `before` decides, if the file then has its columns."""
    try:
        return read(options), options
    except AmbiguousFile as doubt:
        if before is None:
            raise
        known = replace(before.options, decimal=before.table.typed.decimal) if before.table.typed else before.options
        if (answer := getattr(known, doubt.option)) not in doubt.choices:
            raise
        tables, settled = read_like(before, read, replace(options, **{doubt.option: answer}))
        if not any(has_columns_of(before.table, table) for table in tables):
            raise
        return tables, settled


def follow_rows(before: Problem, table: Table) -> Array:
    """The rows of `table` that were excluded before its file changed. They are known by their values, not their places."""
    source = before.source
    assert isinstance(source, TableSource)
    names = [name for name in (*source.selection.inputs, *source.selection.outputs) if name not in source.table.texts]

    def keys(rows: Table) -> Array:
        values = np.column_stack([column_of(rows, name) for name in names])
        return values.view(f"V{values.itemsize * len(names)}").ravel()

    old, new = keys(source.table), keys(table)
    if np.array_equal(old, new[: len(old)]):  # rows were only added
        return before.excluded
    return np.flatnonzero(np.isin(new, old[before.excluded])).astype(np.int32)


def carried_over(before: Problem, fresh: TableSource) -> Problem:
    """`fresh` with the set-up of `before`. Raises InputError if its columns do not allow that."""
    old = before.source
    assert isinstance(old, TableSource)
    table, chosen = repeated(fresh.table, old.table.formulas), old.selection
    if table.stacked_by != old.table.stacked_by:  # from one file to many, or back
        inputs = tuple(name for name in chosen.inputs if name != old.table.stacked_by)
        by = table.stacked_by or (None if chosen.by == old.table.stacked_by else chosen.by)
        chosen = replace(chosen, inputs=inputs, by=by)
    source = replace(fresh, table=table, selection=choose_columns(table, **vars(chosen)))
    is_same_file = old.files == fresh.files and len(before.excluded)
    return Problem(source, follow_rows(before, table)) if is_same_file else Problem(source)
