"""A table as it was read from a file, before any column has been given a role."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.typed import TypedCells

_UNIT = re.compile(r"\s*[(\[][^()\[\]]*[)\]]$")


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

    def __post_init__(self) -> None:
        if not self.order:
            object.__setattr__(self, "order", (*self.columns, *self.texts))

    def __len__(self) -> int:
        return len(next(iter((self.columns or self.texts).values()), ()))

    def __getitem__(self, name: str) -> Array:
        return self.columns[self.resolve(name)]

    def __contains__(self, name: str) -> bool:
        return self.find(name) is not None

    def find(self, name: str) -> str | None:
        """The one numeric column that `name` means, forgiving letter case and a unit that only one side gives."""
        if name in self.columns:
            return name
        wanted = name.strip().casefold()
        matches = [key for key in self.columns if key.casefold() == wanted] or [
            key
            for key in self.columns
            if _UNIT.sub("", key.casefold()) == wanted or key.casefold() == _UNIT.sub("", wanted)
        ]
        return matches[0] if len(matches) == 1 else None

    def resolve(self, name: str) -> str:
        if (found := self.find(name)) in self.unusable:
            raise InputError(self.unusable[found])
        if found is not None:
            return found
        if name in self.texts:
            raise InputError(tr("The column “{name}” holds text, not numbers.", name=name))
        raise InputError(
            tr("There is no column “{name}”. Choose from: {names}.", name=name, names=listed(self.columns))
        )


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
