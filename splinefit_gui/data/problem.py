"""What is to be fitted: a source of rows, less those that the user excluded.

The window, the command line and Python each describe a source, and its `dataset` alone turns that into rows.
"""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.data.dataset import Dataset
from splinefit_gui.data.domain import parse_domain
from splinefit_gui.data.reading.options import ReadOptions
from splinefit_gui.data.sampling import FormulaSource
from splinefit_gui.data.selection import Selection, column_of, select
from splinefit_gui.data.table import Table


@dataclass(frozen=True)
class TableSource:
    table: Table
    selection: Selection
    path: str | None = None  # None for pasted cells
    options: ReadOptions = field(default_factory=ReadOptions)
    edited: bool = False  # by hand, so that no file holds these rows

    def dataset(self, excluded: Array | None = None) -> Dataset:
        return select(self.table, self.selection, excluded)


Source = FormulaSource | TableSource


def input_names(source: Source) -> tuple[str, ...]:
    return (
        source.selection.inputs
        if isinstance(source, TableSource)
        else tuple(parse_domain(source.domain, source.formula).ranges)
    )


# Cached here, not on each problem, so that a long undo history does not hold a copy of the rows for every step.
@lru_cache(maxsize=2)
def _all_rows(source: Source) -> Dataset:
    return source.dataset()


@lru_cache(maxsize=2)
def _fitted_rows(problem: "Problem") -> Dataset:
    return problem.source.dataset(problem.excluded) if len(problem.excluded) else _all_rows(problem.source)


@dataclass(frozen=True, eq=False)
class Problem:
    source: Source
    excluded: Array = field(default_factory=lambda: np.empty(0, np.int32))  # row ids, rising
    example: str | None = None

    @property
    def inputs(self) -> tuple[str, ...]:
        return input_names(self.source)

    @property
    def subject(self) -> tuple[object, ...]:
        """What stays the same while rows are edited, resampled or left out, or a formula's letters change."""
        if isinstance(source := self.source, TableSource):
            return source.table.name, source.path, source.selection.inputs, source.selection.outputs
        return source.formula, self.inputs

    @property
    def is_blank(self) -> bool:
        return isinstance(self.source, TableSource) and self.source.edited and not len(self.source.table)

    def all_rows(self) -> Dataset:
        """With the excluded rows, which plots still show."""
        try:
            return _all_rows(self.source)
        except InputError:
            return self.dataset()  # the offending row, such as a zero σ, may be among the excluded

    def dataset(self) -> Dataset:
        return _fitted_rows(self)

    def same_rows(self, other: "Problem") -> bool:
        return self is other or (self.source == other.source and np.array_equal(self.excluded, other.excluded))

    def toggled(self, ids: Array) -> "Problem":
        """Exclude `ids`; or, if all of them already are, bring them back."""
        mask = np.zeros(max(ids.max(initial=0), self.excluded.max(initial=0)) + 1, bool)
        mask[self.excluded] = True
        mask[ids] = not mask[ids].all()
        return Problem(self.source, np.flatnonzero(mask).astype(np.int32), self.example)


def follow_rows(before: Problem, table: Table) -> Array:
    """The rows of `table` that were excluded before its file changed. They are known by their values, not their places."""
    source = before.source
    assert isinstance(source, TableSource)
    names = (*source.selection.inputs, *source.selection.outputs)

    def keys(rows: Table) -> Array:
        values = np.column_stack([column_of(rows, name) for name in names])
        return values.view(f"V{values.itemsize * len(names)}").ravel()

    if not len(before.excluded):
        return before.excluded
    old, new = keys(source.table), keys(table)
    if np.array_equal(old, new[: len(old)]):  # rows were only added
        return before.excluded
    return np.flatnonzero(np.isin(new, old[before.excluded])).astype(np.int32)
