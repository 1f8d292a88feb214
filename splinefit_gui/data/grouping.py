"""The groups of a table: the rows that share a label, or its outputs one by one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.calculating import mentions
from splinefit_gui.data.categories import coded, column_codes, level_name
from splinefit_gui.data.dataset import Dataset
from splinefit_gui.data.selection import Picker, Selection, is_by_outputs, kept_rows
from splinefit_gui.data.stacking import require_few_groups
from splinefit_gui.data.table import Table, unique_names

Groups = Mapping[str, Dataset | InputError]  # one that has no usable rows is there with the reason


def _rows_by_label(table: Table, by: str, kept: Array) -> dict[str, Array]:
    codes, levels, _ = coded(table, by)
    ids = np.flatnonzero(kept)
    ids = ids[np.argsort(codes[ids], kind="stable")]
    present, starts = np.unique(codes[ids], return_index=True)  # rows that lack a number come last, as one
    require_few_groups(len(present))
    labels = {code: label for label, code in levels.items()}
    return dict(
        zip((level_name(labels.get(code, "")) for code in present.tolist()), np.split(ids, starts[1:]), strict=False)
    )


def rows_of_groups(table: Table, by: str, names: Sequence[str]) -> list[Array]:
    """For groups that were found in another table, the rows that each has in this one."""
    codes = column_codes(table, table.resolve_any(by), {name: float(k) for k, name in enumerate(names)})
    return [np.flatnonzero(codes == k) for k in range(len(names))]


def _source_of(table: Table, by: str, group: str) -> dict[str, Any]:
    if by == table.stacked_by and group in table.checksums:
        return {"source": group, "checksums": {group: table.checksums[group]}}
    return {"source": f"{table.name} ({by} = {group})", "group": (by, group) if table.find_any(by) else None}


def _pick(picker: Picker, ids: Array, outputs: tuple[str, ...], source: dict[str, Any]) -> Dataset | InputError:
    try:
        return picker.pick(ids, outputs, **source)
    except InputError as error:
        for name in (*picker.selection.inputs, *(outputs or picker.selection.outputs)):
            if len(ids) and np.isnan(picker.columns[name][ids]).all():
                return InputError(tr("It has no numbers in a column “{name}”.", name=name))
        return error


def split(table: Table, selection: Selection, excluded: Array | None = None, only: str | None = None) -> Groups:
    """A group whose rows are all excluded stays, so that they can be brought back."""
    assert selection.by is not None
    kept = kept_rows(table, selection)
    is_left = np.ones(len(table), bool)
    if excluded is not None:
        is_left[excluded] = False
    picker = Picker(replace(table, unread={}) if table.unread else table, selection, kept)
    parts: dict[str, tuple[Array, tuple[str, ...]]]
    if is_by_outputs(table, selection.by):
        parts = {name: (np.flatnonzero(kept), (name,)) for name in selection.outputs}
    else:
        # A filter that names the column is meant to leave groups out. Any other must not do so unseen.
        is_meant = mentions(selection.where, selection.by) or any(span[0] == selection.by for span in selection.ranges)
        rows = _rows_by_label(table, selection.by, kept if is_meant else np.ones_like(kept))
        parts = {name: (ids[kept[ids]], ()) for name, ids in rows.items()}
    groups = {
        name: _pick(picker, ids[is_left[ids]], own, _source_of(table, selection.by, name))
        for name, (ids, own) in parts.items()
        if only in (None, name)
    }
    unread = table.unread if selection.by == table.stacked_by else {}
    failed = (name for name in unread if only in (None, name) and not isinstance(groups.get(name), Dataset))
    return groups | {name: InputError(unread[name]) for name in failed}


def joined(groups: Mapping[str, Dataset], name: str) -> Dataset:
    """All their rows, with the group as a last input of this name."""
    parts = list(groups.values())
    first, name = parts[0], unique_names([*parts[0].inputs, name])[-1]
    codes = np.repeat(np.arange(len(parts), dtype=float), list(map(len, parts)))
    roles: dict[str, Any] = {
        role: np.concatenate([getattr(part, role) for part in parts])
        for role in ("weights", "sigma")
        if getattr(first, role) is not None
    }
    if "sigma" in roles:
        roles["weights"] = (roles["sigma"].min() / roles["sigma"]) ** 2
    return Dataset(
        (*first.inputs, name),
        first.outputs,
        np.concatenate([part.y for part in parts]),
        np.column_stack([np.concatenate([part.x for part in parts]), codes]),
        dates=first.dates,
        categories={**first.categories, name: {label: float(code) for code, label in enumerate(groups)}},
        **roles,
    )
