"""A sheet, unlike a text file, says which of its cells are text."""

from dataclasses import dataclass

from splinefit_gui.data.reading.blocks import Row
from splinefit_gui.data.typed import TypedCells


@dataclass(frozen=True, eq=False)
class SheetCells(TypedCells):
    text_places: frozenset[int] = frozenset()  # of the columns that store no number, whatever their cells look like


def with_stored_types(typed: TypedCells, rows: list[Row]) -> TypedCells:
    """Only a sheet gives rows in which some cells are already numbers."""
    stored = {
        k
        for k in typed.places.values()
        if any(k < len(row.cells) and not isinstance(row.cells[k], str) for row in rows)
    }
    if not stored:
        return typed
    return SheetCells(typed.parts, typed.places, typed.decimal, frozenset(typed.places.values()) - stored)
