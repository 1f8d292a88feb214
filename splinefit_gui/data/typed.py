"""A table's cells as they were typed. They stay packed as text until someone asks, which keeps loading fast."""

import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self


class Lines(NamedTuple):
    """Some consecutive rows of a table."""

    text: bytes  # UTF-8
    separator: str = ","
    first: int = 0  # the cell of each line at which the table begins

    @classmethod
    def of(cls, rows: Iterable[Sequence[str | float]]) -> Self:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(
            [cell if isinstance(cell, str) else repr(cell).removesuffix(".0") for cell in row] for row in rows
        )
        return cls(text.getvalue().encode(errors="replace"))

    def columns(self, places: Iterable[int]) -> list[list[str]]:
        text = self.text.decode(errors="replace")
        if self.separator == " ":
            text = text.replace("\t", " ")
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=self.separator, skipinitialspace=True)
        rows = list(filter(None, reader))
        return [[row[k].strip() if k < len(row) else "" for row in rows] for k in (self.first + p for p in places)]


@dataclass(frozen=True, eq=False)
class TypedCells:
    parts: tuple[Lines, ...]
    places: dict[str, int]  # of the columns that are in the file as they are in the table
    decimal: str = "."

    def column(self, name: str) -> list[str]:
        return [cell for part in self.parts for cell in part.columns([self.places[name]])[0]]
