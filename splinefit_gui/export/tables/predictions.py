"""Predictions beside a table's own columns."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.language import tr
from splinefit_gui.data.reading import choose_table
from splinefit_gui.data.table import Table, unique_names
from splinefit_gui.models.model import Model
from splinefit_gui.models.questions.checking import own_group, with_columns_of
from splinefit_gui.models.uncertainty import PREDICTION, USUAL_LEVEL


def table_for(model: Model, tables: Sequence[Table], wanted: str | None = None) -> Table:
    """The table that is `wanted`; or else the likeliest of those that have most of the model's columns."""

    def matches(table: Table) -> tuple[int, int]:
        inputs = sum(table.find_any(name) is not None for name in model.inputs)
        outputs = sum(name in table for name in model.outputs)
        return inputs, outputs

    most = max(map(matches, tables))
    return choose_table(tables if wanted else [table for table in tables if matches(table) == most], wanted)


def _predicted_columns(model: Model, table: Table, rows: Array, bands: Sequence[str], level: float) -> dict[str, Array]:
    x = model.inputs_from(table)[rows]
    predicted = dict(zip(model.outputs, model.predict_columns(x).T, strict=True))
    added = {f"{name}_predicted": values for name, values in predicted.items()}
    added["in_range"] = model.in_range(x).astype(float)
    for name, values in predicted.items():
        if name in table and table.find(name) not in map(table.find, model.inputs):
            added[f"{name}_residual"] = table[name][rows] - values
    for kind in bands:
        if (bounds := model.band_columns(x, kind, level)) is not None:
            for k, name in enumerate(model.outputs):
                stem = f"{name}_{kind}{100 * level:g}"
                added[f"{stem}_low"], added[f"{stem}_high"] = bounds[:, :, k]
    return added


def predict_table(
    models: Sequence[Model], table: Table, bands: Sequence[str] = (PREDICTION,), level: float = USUAL_LEVEL
) -> Table:
    """`table` with predictions, `in_range`, residuals for the outputs that it has, and an interval of each kind.

    Several `models` are those of groups. Each answers for the rows of its own, and a row of no such group stays blank.
    """
    source = with_columns_of(models[0], table)
    added = {name: source[name] for name in source.formulas if name not in table.order}
    is_answered = np.zeros(len(table), bool)
    for model in models:
        is_own = own_group(model, source)
        rows = np.arange(len(table)) if is_own is None else np.flatnonzero(is_own)
        is_answered[rows] = True
        for name, values in _predicted_columns(model, source, rows, bands, level).items():
            if name not in added:
                added[name] = np.full(len(table), 0.0 if name == "in_range" else np.nan)
            added[name][rows] = values
    notes = table.notes
    if others := np.count_nonzero(~is_answered):
        notes += (tr("Rows of other groups, which were left blank: {count:,}.", count=others),)
    return replace(with_added(table, added), notes=notes)


def with_added(table: Table, added: Mapping[str, Array], dates: Collection[str] = ()) -> Table:
    """A new column never replaces one of the table's own."""
    order = unique_names([*table.order, *added])
    names = dict(zip(added, order[len(table.order) :], strict=True))
    columns = table.columns | {names[name]: values for name, values in added.items()}
    return replace(table, columns=columns, order=tuple(order), dates=table.dates | {names[name] for name in dates})
