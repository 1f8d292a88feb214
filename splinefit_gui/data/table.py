"""A table as it was read from a file, before any column has been given a role."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.base.units import without_unit
from splinefit_gui.data.typed import TypedCells

ROW_NUMBER = "row"  # an input that every table offers, unless it has a column of this name
EDITED = ""  # in place of the checksum of a file whose rows have been changed by hand


class LeftOut(NamedTuple):
    """A line of the file that is in no table."""

    line: int
    reason: str
    text: str


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns of one length.

    Attributes
    ----------
    columns : dict of ndarray
        The numeric columns. `table[name]` finds one, whatever the letter case.
    texts : dict of ndarray
        The columns of labels and other text.
    left_out : tuple of (line, reason, text)
        The lines of the file or sheet that are in no table.
    notes : tuple of str
        What someone who fits this table should know of it.
    """

    name: str
    columns: dict[str, Array]  # float64, with NaN for a missing value
    dates: frozenset[str] = frozenset()  # the columns that hold seconds since 1970
    texts: dict[str, Array] = field(default_factory=dict)
    order: tuple[str, ...] = ()  # every name, as in the file
    summary: str = ""
    typed: TypedCells | None = None
    left_out: tuple[LeftOut, ...] = ()
    notes: tuple[str, ...] = ()
    unusable: dict[str, str] = field(default_factory=dict)  # columns whose values the file lacks, and why
    responses: frozenset[str] = frozenset()  # columns that the layout shows to be no inputs
    hidden: bool = False  # whether its sheet is
    formulas: dict[str, str] = field(default_factory=dict)  # of the columns that are calculated
    stacked_by: str | None = None  # for several files or sheets: the column that names each row's own
    unread: dict[str, str] = field(default_factory=dict)  # those of them that gave no rows or lack a column, and why
    checksums: dict[str, str] = field(default_factory=dict)  # SHA-256 of each file, as it was when it was read

    def __post_init__(self) -> None:
        if not self.order:
            object.__setattr__(self, "order", (*self.columns, *self.texts))

    def __len__(self) -> int:
        return len(next(iter((self.columns or self.texts).values()), ()))

    def __getitem__(self, name: str) -> Array:
        return self.columns[self.resolve(name)]

    def __contains__(self, name: str) -> bool:
        return self.find(name) is not None

    @cached_property
    def memo(self) -> dict[Any, Any]:
        """For what is worked out from the columns again and again. It dies with them."""
        return {}

    @property
    def has_header(self) -> bool:
        return not all(re.fullmatch(r"column\d*", name) for name in self.order)

    def find(self, name: str) -> str | None:
        """The one numeric column that `name` means, forgiving letter case and a unit that only one side gives."""
        return _match(name, self.columns)

    def find_any(self, name: str) -> str | None:
        """The same, among the columns of text too."""
        return name if name in self.texts else self.find(name) or _match(name, self.texts)

    def resolve_any(self, name: str) -> str:
        found = self.find_any(name)
        if found is None:
            raise InputError(
                tr("There is no column “{name}”. Choose from: {names}.", name=name, names=listed(self.order))
            )
        return found if found in self.texts else self.resolve(found)

    def resolve(self, name: str) -> str:
        if (found := self.find(name)) in self.unusable:
            raise InputError(self.unusable[found])
        if found is not None:
            return found
        if self.find_any(name):
            raise InputError(tr("The column “{name}” holds text, not numbers.", name=name))
        raise InputError(
            tr("There is no column “{name}”. Choose from: {names}.", name=name, names=listed(self.columns))
        )


def names_only(names: Iterable[str]) -> Table:
    """A table with no rows, for finding a name among `names` as forgivingly as among columns."""
    return Table("", dict.fromkeys(names, np.empty(0)))


def _match(name: str, names: Collection[str]) -> str | None:
    if name in names:
        return name
    wanted = name.strip().casefold()
    for matches in (
        [key for key in names if without_unit(key) == name],  # T (°C) beside t (s)
        [key for key in names if key.casefold() == wanted],
        [key for key in names if without_unit(key.casefold()) == wanted or key.casefold() == without_unit(wanted)],
    ):
        if matches:
            return matches[0] if len(matches) == 1 else None
    return None


def column_of(table: Table, name: str) -> Array:
    """The column `name`, or for ROW_NUMBER the row numbers, from 1 in each file."""
    if name != ROW_NUMBER or name in table:
        return table[name]
    rows = np.arange(len(table))
    if table.stacked_by is None:
        return rows + 1.0
    sources = table.texts[table.stacked_by]
    return rows + 1.0 - np.maximum.accumulate(rows * np.concatenate([[True], sources[1:] != sources[:-1]]))


def varies(values: Array) -> bool:
    return bool(len(values) and np.fmin.reduce(values) < np.fmax.reduce(values))


def listed(names: Iterable[str], most: int = 20) -> str:
    names = list(islice(names, most + 1))
    return ", ".join(names[:most]) + (", …" if len(names) > most else "")


def unique_names(names: Iterable[str]) -> list[str]:
    """The names in order, with repeats numbered: x, x_2, x_3."""
    repeats: dict[str, int] = {}
    for name in names:
        candidate = name
        while candidate in repeats:
            repeats[name] += 1
            candidate = f"{name}_{repeats[name]}"
        repeats[candidate] = 1
    return list(repeats)
