"""Which columns and rows of a table are fitted."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.dataset import Dataset, Roles, from_arrays
from splinefit_gui.data.reading.dates import parse_date
from splinefit_gui.data.table import Table, listed, varies
from splinefit_gui.expressions.formula import parse_number

Range = tuple[str, float, float]

ROW_NUMBER = "row"  # an input that every table offers, unless it has a column of this name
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


def _resolve(table: Table, name: str) -> str:
    return name if name == ROW_NUMBER and name not in table else table.resolve(name)


def _resolve_role(table: Table, role: str, name: Any) -> str:
    if not isinstance(name, str):
        raise InputError(tr("With a table, {role} takes the name of a column.", role=role))
    if role == "hold_out_by":
        for text in table.texts:
            if name not in table and text.casefold() == name.strip().casefold():
                return text
    return _resolve(table, name)


def _cells(table: Table, name: str) -> Array:
    return table.texts[name] if name in table.texts else column_of(table, name)


def column_of(table: Table, name: str) -> Array:
    """The column `name`, or the row numbers from 1 for ROW_NUMBER."""
    return np.arange(1.0, len(table) + 1) if name == ROW_NUMBER and name not in table else table[name]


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
        return tr("text")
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
    # In a table of two columns, a constant second one is the measurement all the same.
    choices = fit if fit and (len(filled) > 2 or len(fit) > needs_input) else filled
    return next((name for name in reversed(choices) if name not in table.dates), choices[-1])


def _default_inputs(table: Table, free: list[str], output: str) -> list[str]:
    rows = np.isfinite(column_of(table, output))
    free = [name for name in free if name not in table.responses] or free
    reasons = {name: _unfitness(table, name, rows) for name in free}
    identifiers = [name for name, reason in reasons.items() if reason == tr("an identifier")]
    return [name for name, reason in reasons.items() if not reason] or identifiers[:1] or [ROW_NUMBER]


def remarks_on(table: Table, selection: Selection) -> tuple[str, ...]:
    """The table's own notes, and the columns that would not be chosen unasked."""
    used = {*selection.inputs, *selection.outputs, *selection.roles.given.values()}
    unused = [name for name in table.order if name not in used]
    rows = np.isfinite(column_of(table, selection.outputs[0])) if unused else None
    reasons = [f"{name} ({reason})" for name in unused if (reason := _unfitness(table, name, rows))]
    return (*table.notes, tr("Columns not used: {names}.", names=listed(reasons, 6))) if reasons else table.notes


def choose_columns(
    table: Table,
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
    roles: Roles | None = None,
    ranges: Sequence[Range] = (),
) -> Selection:
    """Check the names that are given, and fill in the rest."""
    inputs, outputs = (list(dict.fromkeys(_resolve(table, name) for name in side)) for side in (inputs, outputs))
    others = {role: _resolve_role(table, role, name) for role, name in (roles.given if roles else {}).items()}
    # A sweep's level, or the time, may well be an input too; so those two are set aside only beside other columns.
    taken = [name for role, name in others.items() if role in ("weights", "sigma")]
    for name in set(inputs) & set(outputs):
        raise InputError(tr("“{name}” cannot be both an input and an output.", name=name))
    if not (inputs and outputs):
        free = [name for name in table.columns if name not in (*inputs, *outputs, *taken)]
        unclaimed = [name for name in free if name not in others.values()]
        free = unclaimed if len(unclaimed) >= (not inputs) + (not outputs) else free
        if not outputs:
            outputs = [_default_output(table, free, not inputs)]
            free.remove(outputs[0])
        inputs = inputs or _default_inputs(table, free, outputs[0])
    ranges = tuple((_resolve(table, name), low, high) for name, low, high in ranges)
    return Selection(tuple(inputs), tuple(outputs), Roles(**others), ranges)


def select(table: Table, selection: Selection, excluded: Array | None = None) -> Dataset:
    """The chosen rows and columns. `excluded` holds row numbers from 0."""
    kept = np.ones(len(table), bool)
    if excluded is not None and len(excluded):
        kept[excluded] = False
    for name, low, high in selection.ranges:
        values = column_of(table, name)
        fitted = name in (*selection.inputs, *selection.outputs)
        # A fitted column's blanks stay for now, so that they are counted among the dropped rows.
        kept &= ((values >= low) & (values <= high)) | (np.isnan(values) & fitted)
    ids = np.flatnonzero(kept)
    if not len(ids):
        raise InputError(tr("The ranges and exclusions leave no row."))
    rows = slice(None) if len(ids) == len(table) else ids
    x, y = (
        np.array([column_of(table, name)[rows] for name in side]).T for side in (selection.inputs, selection.outputs)
    )
    return from_arrays(
        x,
        y[:, 0] if len(selection.outputs) == 1 else y,
        Roles(**{role: _cells(table, name)[rows] for role, name in selection.roles.given.items()}),
        inputs=selection.inputs,
        outputs=selection.outputs,
        ids=ids,
        dates=table.dates & {*selection.inputs, *selection.outputs},
        remarks=remarks_on(table, selection),
    )


def typed_date(text: str) -> float | None:
    readings = {parse_date(text.strip(), order) for order in ("dmy", "mdy")} - {None}
    if len(readings) > 1:
        raise InputError(tr("“{text}” could be either of two days. Write it as year-month-day.", text=text.strip()))
    return next(iter(readings), None)


def parse_value(text: str) -> float:
    """A number, a constant expression or a date."""
    date = typed_date(text)
    return parse_number(text) if date is None else date


def _ends(text: str) -> tuple[float, float] | None:
    """Times of day hold colons too, so every colon is tried as the divider."""
    for colon in re.finditer("[:：]", text[:200]):
        low, high = text[: colon.start()].strip(), text[colon.end() :].strip()
        try:
            return parse_value(low) if low else -math.inf, parse_value(high) if high else math.inf
        except InputError:
            continue
    return None


def parse_ranges(text: str) -> tuple[Range, ...]:
    """`A=0:10, B=:5, day=2024-01-01:2024-07-01`. A name may hold commas and equals signs."""
    ranges, carried = [], ""
    for piece in re.findall(r"[^,;，]+[,;，]?", text):
        carried += piece
        name, _, span = carried.rstrip(",;，").rpartition("=")
        if name.strip() and (ends := _ends(span)):
            if ends[0] > ends[1]:
                raise InputError(tr("The range of {name} must run from low to high.", name=name.strip()))
            ranges.append((name.strip(), *ends))
            carried = ""
        elif name.strip() and ":" in span:
            break
    if carried.strip():
        raise InputError(tr("Write the range “{text}” as name=low:high.", text=carried.strip()))
    return tuple(ranges)


def parse_rows(text: str, count: int) -> Array:
    """Row numbers from 0, given `3, 7-9` counted from 1."""
    chosen = np.zeros(count, bool)
    for part in filter(None, re.split(r"[,;，\s]+", re.sub(r"\s*[-–:]\s*", "-", text))):
        match = re.fullmatch(r"([0-9]{1,12})(?:-([0-9]{1,12}))?", part)
        first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
        if not 1 <= first <= last <= count:
            raise InputError(tr("“{text}” is not a row or a range of rows from 1 to {count}.", text=part, count=count))
        chosen[first - 1 : last] = True
    return np.flatnonzero(chosen)
