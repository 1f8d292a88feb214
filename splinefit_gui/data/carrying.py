"""A set-up carried over to other rows: the same file read again, or the next file."""

from dataclasses import replace

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.data.calculating import repeated
from splinefit_gui.data.problem import Problem, TableSource
from splinefit_gui.data.selection import choose_columns
from splinefit_gui.data.table import Table, column_of


def _measured(table: Table) -> list[str]:
    return [name for name in table.order if name not in (*table.formulas, table.stacked_by)]


def has_same_columns(old: Table, new: Table) -> bool:
    """In any order and letter case. Another unit makes another column."""
    names = _measured(old)
    return len(names) == len(_measured(new)) and all(new.find_any(name) for name in names)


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
