"""What is to be fitted: a source of rows, less those that the user excluded.

The window, the command line and Python each describe a source, and its `dataset` alone turns that into rows.
"""

from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.categories import require_few_levels
from splinefit_gui.data.dataset import Dataset
from splinefit_gui.data.domain import parse_domain
from splinefit_gui.data.grouping import Groups, split
from splinefit_gui.data.reading.options import ReadOptions
from splinefit_gui.data.sampling import FormulaSource
from splinefit_gui.data.selection import Selection, select
from splinefit_gui.data.table import Table


@dataclass(frozen=True)
class TableSource:
    table: Table
    selection: Selection
    path: str | None = None  # None for pasted cells
    options: ReadOptions = field(default_factory=ReadOptions)
    edited: bool = False  # by hand, so that no file holds these rows
    paths: tuple[str, ...] = ()  # in place of `path`, for several files
    group: str | None = None  # where one group is looked at alone

    @property
    def files(self) -> tuple[str, ...]:
        return (self.path,) if self.path else self.paths

    def dataset(self, excluded: Array | None = None) -> Dataset:
        if self.group is None:
            return select(self.table, self.selection, excluded)
        found = split(self.table, self.selection, excluded, self.group).get(self.group)
        if not isinstance(found, Dataset):
            raise found or InputError(tr("The ranges and exclusions leave no row."))
        return found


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
def usable_groups(source: Source) -> dict[str, Dataset]:
    """Those that have rows, with the excluded ones."""
    assert isinstance(source, TableSource)
    groups = split(source.table, source.selection)
    if usable := {name: data for name, data in groups.items() if isinstance(data, Dataset)}:
        return usable
    raise InputError(str(next(iter(groups.values()), tr("The ranges and exclusions leave no row."))))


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
    def columns(self) -> tuple[str, ...]:
        """The inputs, and a table's outputs."""
        return self.inputs + (self.source.selection.outputs if isinstance(self.source, TableSource) else ())

    @property
    def subject(self) -> tuple[object, ...]:
        """What stays the same while rows are edited, resampled or left out, or a formula's letters change."""
        if isinstance(source := self.source, TableSource):
            return (
                source.table.name,
                source.path,
                source.selection.inputs,
                source.selection.outputs,
                source.selection.by,
                source.group,
            )
        return source.formula, self.inputs

    @property
    def is_blank(self) -> bool:
        return isinstance(self.source, TableSource) and self.source.edited and not len(self.source.table)

    @property
    def by(self) -> str | None:
        """What the groups go by, if this stands for several fits."""
        source = self.source
        return source.selection.by if isinstance(source, TableSource) and source.group is None else None

    def groups(self) -> Groups:
        assert isinstance(self.source, TableSource)
        return split(self.source.table, self.source.selection, self.excluded)

    def of_group(self, name: str | None) -> "Problem":
        """One group alone; or for None, all of them again."""
        if not isinstance(self.source, TableSource) or self.source.group == name:
            return self
        return Problem(replace(self.source, group=name), self.excluded)

    def all_rows(self) -> Dataset:
        """With the excluded rows, which plots still show."""
        try:
            return _all_rows(self.source)
        except InputError:
            return self.dataset()  # the offending row, such as a zero σ, may be among the excluded

    def require_rows(self) -> None:
        """Raises InputError if there is nothing to fit."""
        if self.by:
            usable_groups(self.source)
        else:
            require_few_levels(self.all_rows().named_levels)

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
