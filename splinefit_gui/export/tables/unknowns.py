"""The inputs for a table of measured outputs, beside the table's own columns."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.calculating import formulas_behind, repeated
from splinefit_gui.data.categories import column_codes
from splinefit_gui.data.table import Table, listed
from splinefit_gui.export.tables.predictions import with_added
from splinefit_gui.models.model import Model
from splinefit_gui.models.questions.inverse import Roots, solve_rows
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


def _line_and_held(model: Model, table: Table, along: str | None, hold: Mapping[str, Any]) -> tuple[int, Array]:
    """The input to solve for, and every row's other inputs: from `hold`, or else from the table."""
    held, points = held_values(model, hold), np.tile(model.support.low, (len(table), 1))
    points[:, list(held)] = list(held.values())
    for k, name in [(k, name) for k, name in enumerate(model.inputs) if k not in held]:
        if (own := table.find_any(name)) and name in model.categories:
            points[:, k], held[k] = column_codes(table, own, model.categories[name]), np.nan
        elif name in table and np.isfinite(table[name]).any():
            points[:, k], held[k] = table[name], np.nan
    numbers = [k for k, name in enumerate(model.inputs) if name not in model.categories]
    wanted = position_of(along, model.inputs) if along else numbers[0] if len(numbers) == 1 else None
    return free_input(model, [k for k in held if k != wanted]), points


def _rows_of_groups(table: Table, by: str, names: list[str]) -> list[Array]:
    codes = column_codes(table, table.resolve_any(by), {name: float(k) for k, name in enumerate(names)})
    return [np.flatnonzero(codes == k) for k in range(len(names))]


def solve_table(
    models: Mapping[str, Model], table: Table, by: str | None = None, *, along: str | None = None,
    hold: Mapping[str, Any] | None = None, output: str | None = None, level: float = USUAL_LEVEL, readings: float = 1,
) -> tuple[Table, list[str]]:  # fmt: skip
    """The table with its answers, and sentences about them. With `by`, that column says which model each row gets."""
    parts, name = [], ""
    for model, rows in zip(
        models.values(), _rows_of_groups(table, by, list(models)) if by else [np.arange(len(table))], strict=True
    ):
        (k, y), (free, held) = _measured(model, table, output), _line_and_held(model, table, along, hold or {})
        roots = solve_rows(Line(model, free, model.support.low, k), y[rows], held[rows], level, readings)
        parts.append(roots._replace(owners=rows[roots.owners]))
        name, is_date = model.inputs[free], model.inputs[free] in model.dates
    if by and not any(len(part.owners) for part in parts):
        raise InputError(tr("No row could be read off. The groups are: {names}.", names=listed(models)))
    owners, *values = Roots(*map(np.concatenate, zip(*parts, strict=True)))
    order, counts = np.argsort(owners, kind="stable"), np.bincount(owners, minlength=len(table))
    ranks = np.arange(len(owners)) - (counts.cumsum() - counts)[owners[order]]
    added, band = {}, f"{CONFIDENCE if readings == np.inf else PREDICTION}{100 * level:g}"
    for rank in range(int(np.clip(counts.max(initial=0), 1, _MOST_LISTED))):
        stem, chosen = f"{name}_solved" + (f"_{rank + 1}" if rank else ""), order[ranks == rank]
        for ending, found in zip(("", f"_{band}_low", f"_{band}_high"), values, strict=True):
            added[stem + ending] = np.full(len(table), np.nan)
            added[stem + ending][owners[chosen]] = np.where(np.isinf(found[chosen]), np.nan, found[chosen])
    dates = list(added) * is_date
    added |= {"solutions": counts.astype(float), "in_range": (counts > 0).astype(float)}
    is_open = np.isinf(values[1]) | np.isinf(values[2])
    offered = [
        (
            np.count_nonzero(counts == 0),
            tr("Rows with no solution in range: {count:,}.", count=np.count_nonzero(counts == 0)),
        ),
        ((counts > 1).any(), tr("Rows with several solutions: {count:,}.", count=np.count_nonzero(counts > 1))),
        (is_open.any(), tr("A blank end of an interval is one that the data leaves open.")),
    ]
    return with_added(table, added, dates), [*table.notes, *(sentence for applies, sentence in offered if applies)]
