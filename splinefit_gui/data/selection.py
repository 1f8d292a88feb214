"""Which columns and rows of a table are fitted."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.calculating import absent_levels, formulas_behind, mentions, passing
from splinefit_gui.data.categories import MOST_LEVELS, coded, why_no_category
from splinefit_gui.data.dataset import Dataset, Roles, from_arrays
from splinefit_gui.data.table import ROW_NUMBER, Table, column_of, listed, varies

Range = tuple[str, float, float]

EACH_OUTPUT = "outputs"  # as the column to group by, unless the table has one of this name
_ID_NAME = re.compile(
    r"(?i)#|№|n[or°º]\.?|id|idx|index|[ijkn]|order|pt|obs|rownames|unnamed.*|column1?|item|entry|line|case|trial|seq|序号|编号|(row|point|sample|run|record|serial)s?"
    r"|.*[ _.-](id|no\.?|nr\.?|#)|(row|point|sample|run|record|serial)[ _.-]?(number|num|index)|(?-i:.*[a-z]I[Dd])"
)
_FEWEST_VALUES = 4  # for a sparse column to be the output; with fewer, it holds constants or results


@dataclass(frozen=True)
class Selection:
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    roles: Roles = field(default_factory=Roles)
    ranges: tuple[Range, ...] = ()
    categories: tuple[str, ...] = ()  # the numeric columns that count as such; one of text always does
    where: str = ""
    by: str | None = None  # with this, each group is fitted apart

    def is_category(self, table: Table, name: str) -> bool:
        return name in self.categories or name in table.texts


def _resolve(table: Table, name: str, may_be_text: bool = False) -> str:
    if name == ROW_NUMBER and table.find_any(name) is None:
        return name
    return table.resolve_any(name) if may_be_text else table.resolve(name)


def _resolve_role(table: Table, role: str, name: Any) -> str:
    if not isinstance(name, str):
        raise InputError(tr("With a table, {role} takes the name of a column.", role=role))
    return _resolve(table, name, role == "hold_out_by")


def is_by_outputs(table: Table, by: str | None) -> bool:
    return by == EACH_OUTPUT and by not in table.order


def numbers_the_rows(name: str, values: Array) -> bool:
    """By its name too, since days 1, 2, 3… are a measurement."""
    name = name.partition(" (")[0]
    if not _ID_NAME.fullmatch(name) or not (values == np.round(values)).all():
        return False
    if len(name) == 1 or name.startswith("column"):  # such a name alone says too little
        return len(values) > 2 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())
    return len(np.unique(values)) > 0.9 * len(values) or name.casefold().endswith("id")


def _unfitness(table: Table, name: str, rows: Array | None = None) -> str:
    """Why a column is not chosen unasked, or nothing. An input must be known in most of the output's `rows`."""
    if name in table.texts:
        return why_no_category(table, name, np.ones(len(table), bool) if rows is None else rows)
    known = np.isfinite(values := table.columns[name])
    if rows is None:
        is_sparse = np.count_nonzero(known) < min(max(_FEWEST_VALUES, len(table) / 10), len(table) / 2)
    else:
        is_sparse = 2 * np.count_nonzero(known & rows) < np.count_nonzero(rows)
    if is_sparse:
        return tr("mostly empty")
    if not varies(values):
        return tr("constant")
    return tr("an identifier") if numbers_the_rows(name, values) else ""


def _default_output(table: Table, free: list[str], needs_input: bool) -> str:
    for reason in table.unusable.values():
        raise InputError(reason)  # it may well be the one that was meant
    filled = [name for name in free if np.isfinite(table.columns[name]).any()]
    if not filled:
        raise InputError(tr("No numeric column is left to be the output."))
    fit = [name for name in filled if not _unfitness(table, name)]
    # A calculated column, which comes last, is as often an input. The file's own last column stays the output.
    fit = [name for name in fit if name not in table.formulas] or fit
    # In a table of two columns, a constant second one is the measurement all the same.
    choices = fit if fit and (len(filled) > 2 or len(fit) >= (2 if needs_input else 1)) else filled
    return next((name for name in reversed(choices) if name not in table.dates), choices[-1])


def _default_inputs(table: Table, free: list[str], output: str, rows: Array) -> list[str]:
    rows = rows & np.isfinite(column_of(table, output))
    free = [name for name in free if name not in table.responses] or free
    reasons = {name: _unfitness(table, name, rows) for name in free}
    identifiers = [name for name, reason in reasons.items() if reason == tr("an identifier")]
    fit = [name for name, reason in reasons.items() if not reason]
    if any(name in table.columns for name in fit):
        return fit
    return [*identifiers[:1], *fit] or [ROW_NUMBER]


def _curves(table: Table, names: list[str]) -> list[str]:
    """Of these columns, the outputs to fit one by one. An empty one stays, so that the summary accounts for it."""
    return [name for name in names if _unfitness(table, name) != tr("an identifier")]


def _unused(table: Table, selection: Selection, kept: Array) -> dict[str, str]:
    """The columns that have no part in the fit, each with why it would not be chosen unasked."""
    used = {*selection.inputs, *selection.outputs, *selection.roles.given.values(), selection.by}
    unused = [name for name in table.order if name not in used]
    rows = kept & np.isfinite(column_of(table, selection.outputs[0])) if unused else None
    return {name: _unfitness(table, name, rows) for name in unused}


def _remarks(table: Table, unused: dict[str, str], where: str) -> tuple[str, ...]:
    reasons = [
        f"{name} ({reason or tr('text')})"
        for name, reason in unused.items()
        if (reason or name in table.texts) and name.casefold() not in where.casefold()
    ]
    remarks = [*table.notes, *absent_levels(table, where)]
    remarks += [f"{name}: {reason}" for name, reason in table.unread.items()]
    if reasons:
        remarks.append(tr("Columns not used: {names}.", names=listed(reasons, 6)))
    return tuple(remarks)


def _resolve_by(table: Table, by: str | None) -> str | None:
    if by is None or is_by_outputs(table, by):
        return by
    if not isinstance(by, str):
        raise InputError(tr("With a table, {role} takes the name of a column.", role="by"))
    return table.resolve_any(by)


def choose_columns(
    table: Table,
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
    roles: Roles | None = None,
    ranges: Sequence[Range] = (),
    categories: Sequence[str] = (),
    where: str = "",
    by: str | None = None,
) -> Selection:
    """Check the names that are given, and fill in the rest."""
    inputs = list(dict.fromkeys(_resolve(table, name, True) for name in inputs))
    outputs = list(dict.fromkeys(_resolve(table, name) for name in outputs))
    others = {role: _resolve_role(table, role, name) for role, name in (roles.given if roles else {}).items()}
    by = _resolve_by(table, by)
    marked = [table.resolve_any(name) for name in categories]
    # A sweep's level, or the time, may well be an input too; so those two are set aside only beside other columns.
    taken = [by, *(name for role, name in others.items() if role in ("weights", "sigma") or name in table.texts)]
    for name in set(inputs) & set(outputs):
        raise InputError(tr("“{name}” cannot be both an input and an output.", name=name))
    for name in set(outputs) & {by, *marked}:
        raise InputError(tr("“{name}” is an output, so it cannot be a category or name the groups.", name=name))
    inputs = [name for name in inputs if name != by]
    if not (inputs and outputs):
        free = [name for name in table.order if name not in (*inputs, *outputs, *taken, table.stacked_by)]
        amounts = [name for name in free if name in table.columns and name not in marked]
        unclaimed = [name for name in amounts if name not in others.values()]
        sides_to_fill = sum(not side for side in (inputs, outputs))
        if len(unclaimed) >= sides_to_fill:
            free, amounts = [name for name in free if name not in others.values()], unclaimed
        if not outputs and is_by_outputs(table, by):
            inputs = inputs or [name for name in amounts if not _unfitness(table, name)][:1]
            outputs = _curves(table, [name for name in amounts if name not in inputs])
        outputs = outputs or [_default_output(table, amounts, not inputs)]
        if not inputs:
            free = [name for name in free if name not in outputs and not is_source_of(table, name, outputs)]
            chosen = {*_default_inputs(table, free, outputs[0], passing(table, where)), *marked} - {by}
            inputs = [name for name in (ROW_NUMBER, *table.order) if name in chosen]
    ranges = tuple((_resolve(table, name), low, high) for name, low, high in ranges)
    marked = [name for name in marked if name in table.columns]
    return Selection(
        tuple(dict.fromkeys(inputs)), tuple(outputs), Roles(**others), ranges, tuple(marked), where.strip(), by
    )


def regrouped(table: Table, chosen: Selection, by: str | None) -> Selection:
    """With other groups. A column that no longer names them becomes a category, so that they are not simply pooled."""
    inputs, outputs, categories = [name for name in chosen.inputs if name != by], chosen.outputs, chosen.categories
    if is_by_outputs(table, by) and len(outputs) == 1:
        others = [name for name in inputs if not chosen.is_category(table, name)][1:]
        inputs = [name for name in inputs if name not in others]
        taken = (*inputs, *categories, *chosen.roles.given.values())
        outputs = tuple(_curves(table, [name for name in table.columns if name not in taken])) or outputs
    if by is None and chosen.by in table.order and len(coded(table, chosen.by).levels) <= MOST_LEVELS:
        inputs.append(chosen.by)
        if chosen.by in table.columns and chosen.by not in categories:
            categories += (chosen.by,)
    return replace(chosen, inputs=tuple(inputs) or (ROW_NUMBER,), outputs=outputs, categories=categories, by=by)


def is_source_of(table: Table, name: str, others: Sequence[str]) -> bool:
    """Whether one of `others` is calculated from this column, which would then explain it all too well."""
    return any(mentions(text, name) for text in formulas_behind(table.formulas, others).values())


def kept_rows(table: Table, selection: Selection, excluded: Array | None = None) -> Array:
    """A mask of those within the ranges and the filter. `excluded` holds row numbers from 0."""
    kept = passing(table, selection.where)
    if len(kept) and not kept.any():
        raise InputError(tr("No row meets the filter “{text}”.", text=selection.where))
    if excluded is not None and len(excluded):
        kept[excluded] = False
    for name, low, high in selection.ranges:
        values = column_of(table, name)
        fitted = name in (*selection.inputs, *selection.outputs)
        # A fitted column's blanks stay for now, so that they are counted among the dropped rows.
        kept &= ((values >= low) & (values <= high)) | (np.isnan(values) & fitted)
    return kept


class Picker:
    """Makes datasets of a table's chosen columns. What they have in common is worked out once, for all groups."""

    def __init__(self, table: Table, selection: Selection, kept: Array) -> None:
        names, unused = (*selection.inputs, *selection.outputs), _unused(table, selection, kept)
        self.selection = selection
        self.columns = {
            name: coded(table, name).codes if selection.is_category(table, name) else column_of(table, name)
            for name in (*names, *selection.roles.given.values())
        }
        spare = [name for name, reason in unused.items() if name in table.texts and not reason]
        self.details: dict[str, Any] = {
            "dates": table.dates & set(names) - set(selection.categories),
            "remarks": _remarks(table, unused, selection.where),
            "categories": {n: coded(table, n).levels for n in selection.inputs if selection.is_category(table, n)},
            "spare_categories": {name: coded(table, name).codes for name in spare},
            "formulas": formulas_behind(table.formulas, [*names, selection.where]),
            "where": selection.where,
            "source": table.name,
            "checksums": table.checksums,
        }

    def pick(self, ids: Array, outputs: Sequence[str] = (), **own: Any) -> Dataset:
        """`ids` are rising row numbers from 0. Without `outputs`, it has all that were chosen. `own` details replace the shared."""
        if not len(ids):
            raise InputError(tr("The ranges and exclusions leave no row."))
        chosen, outputs = self.selection, outputs or self.selection.outputs
        rows = slice(None) if len(ids) == len(self.columns[outputs[0]]) else ids
        x, y = (np.array([self.columns[name][rows] for name in side]).T for side in (chosen.inputs, outputs))
        roles = Roles(**{role: self.columns[name][rows] for role, name in chosen.roles.given.items()})
        y = y[:, 0] if len(outputs) == 1 else y
        return from_arrays(x, y, roles, inputs=chosen.inputs, outputs=outputs, ids=ids, **self.details | own)


def select(table: Table, selection: Selection, excluded: Array | None = None) -> Dataset:
    """The chosen rows and columns, of all groups together."""
    kept = kept_rows(table, selection, excluded)
    outputs = selection.outputs[:1] if is_by_outputs(table, selection.by) else ()
    return Picker(table, selection, kept).pick(np.flatnonzero(kept), outputs)
