"""The inputs for a table of measured outputs, beside the table's own columns."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.calculating import formulas_behind, repeated
from splinefit_gui.data.categories import column_codes
from splinefit_gui.data.grouping import rows_of_groups
from splinefit_gui.data.table import Table, listed
from splinefit_gui.export.tables.predictions import with_added
from splinefit_gui.models.model import Model
from splinefit_gui.models.questions.inverse import Roots, merged_roots, solve_rows
from splinefit_gui.models.questions.lines import Line, free_input, held_values, position_of
from splinefit_gui.models.uncertainty import CONFIDENCE, PREDICTION, USUAL_LEVEL

_MOST_LISTED = 20  # roots of one row


def _measured(model: Model, table: Table, output: str | None) -> tuple[int, Array]:
    """Which output the table holds, and its values. A lone column of numbers needs no name."""
    wanted = [position_of(output, model.outputs)] if output else range(len(model.outputs))
    if (k := next((k for k in wanted if model.outputs[k] in table), None)) is not None:
        return k, table[model.outputs[k]]
    name = model.outputs[wanted[0]]
    if name in model.formulas:
        return wanted[0], repeated(table, formulas_behind(model.formulas, [name]))[name]
    is_lone = len(table.columns) == 1 and not table.has_header
    return wanted[0], next(iter(table.columns.values())) if is_lone else table[name]


def _free_and_held(model: Model, table: Table, along: str | None, hold: Mapping[str, Any]) -> tuple[int, Array]:
    """The input to solve for, and every row's other inputs: from `hold`, or else from the table."""
    held = held_values(model, hold)
    points = np.tile(model.support.low, (len(table), 1))
    known = []
    for k, name in enumerate(model.inputs):
        if k in held:
            points[:, k] = held[k]
        elif name in model.categories and (own := table.find_any(name)):
            points[:, k] = column_codes(table, own, model.categories[name])
        elif name in table and np.isfinite(table[name]).any():
            points[:, k] = table[name]
        else:
            continue
        known.append(k)

    # The one that is asked for, or the only one that could be, is found even if the table has a column for it.
    wanted = [k for k, name in enumerate(model.inputs) if name not in model.categories]
    if along:
        wanted = [position_of(along, model.inputs)]
    if len(wanted) == 1:
        known = [k for k in known if k not in wanted]
    return free_input(model, known), points


def _root_columns(roots: Roots, counts: Array, name: str, band: str) -> dict[str, Array]:
    """Each row's first root with its interval, then its second, and so on. `counts` has a number for each row."""
    firsts = counts.cumsum() - counts
    ranks = np.arange(len(roots.owners)) - firsts[roots.owners]
    columns = {}
    for rank in range(int(np.clip(counts.max(initial=0), 1, _MOST_LISTED))):
        stem = f"{name}_solved_{rank + 1}" if rank else f"{name}_solved"
        chosen = ranks == rank
        for title, values in ((stem, roots.x), (f"{stem}_{band}_low", roots.low), (f"{stem}_{band}_high", roots.high)):
            columns[title] = np.full(len(counts), np.nan)
            columns[title][roots.owners[chosen]] = np.where(np.isinf(values[chosen]), np.nan, values[chosen])
    return columns


def _notes(roots: Roots, counts: Array) -> Iterator[str]:
    if unsolved := np.count_nonzero(counts == 0):
        yield tr("Rows with no solution in range: {count:,}.", count=unsolved)
    if ambiguous := np.count_nonzero(counts > 1):
        yield tr("Rows with several solutions: {count:,}.", count=ambiguous)
    if np.isinf([roots.low, roots.high]).any():
        yield tr("A blank end of an interval is one that the data leaves open.")


def solve_table(
    models: Mapping[str, Model], table: Table, by: str | None = None, *, along: str | None = None,
    hold: Mapping[str, Any] | None = None, output: str | None = None, level: float = USUAL_LEVEL, readings: float = 1,
) -> tuple[Table, list[str]]:  # fmt: skip
    """The table with its answers, and sentences about them. With `by`, that column says which model each row gets."""
    rows_of_models = rows_of_groups(table, by, list(models)) if by else [np.arange(len(table))]
    parts = []
    for model, rows in zip(models.values(), rows_of_models, strict=True):
        k, y = _measured(model, table, output)
        free, held = _free_and_held(model, table, along, hold or {})
        line = Line(model, free, model.support.low, k)
        own = solve_rows(line, y[rows], held[rows], level, readings)
        parts.append(own._replace(owners=rows[own.owners]))
    if by and not any(len(part.owners) for part in parts):
        raise InputError(tr("No row could be read off. The groups are: {names}.", names=listed(models)))

    roots = merged_roots(parts)
    counts = np.bincount(roots.owners, minlength=len(table))
    kind = CONFIDENCE if readings == np.inf else PREDICTION
    added = _root_columns(roots, counts, line.name, f"{kind}{100 * level:g}")
    dates = list(added) if line.name in line.model.dates else []
    added |= {"solutions": counts.astype(float), "in_range": (counts > 0).astype(float)}
    return with_added(table, added, dates), [*table.notes, *_notes(roots, counts)]
