"""Changing rows by hand. Each edit makes a new table, which shares the columns that it leaves alone."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.calculating import calculated, mentions
from splinefit_gui.data.dataset import Dataset
from splinefit_gui.data.problem import Problem, TableSource
from splinefit_gui.data.reading import choose_table, read_text
from splinefit_gui.data.reading.options import ReadOptions
from splinefit_gui.data.selection import Selection
from splinefit_gui.data.table import EDITED, Table, column_of
from splinefit_gui.data.typed import Lines, TypedCells
from splinefit_gui.data.typing_in import typed_date
from splinefit_gui.expressions.formula import parse_number

MOST_EDITED_ROWS = 100_000


def _source(problem: Problem) -> TableSource:
    assert isinstance(problem.source, TableSource)
    return problem.source


def _require_few(rows: int) -> None:
    if rows > MOST_EDITED_ROWS:
        raise InputError(tr("Only tables of up to {count:,} rows can be edited by hand.", count=MOST_EDITED_ROWS))


def blank_problem() -> Problem:
    table = Table(tr("Drawn points"), {"x": np.empty(0), "y": np.empty(0)})
    return Problem(TableSource(table, Selection(("x",), ("y",)), edited=True))


def can_draw(problem: Problem | None) -> bool:
    if problem is None or len(problem.inputs) != 1:
        return False
    if not isinstance(source := problem.source, TableSource):
        return True
    chosen = source.selection
    return len(chosen.outputs) == 1 and not chosen.by and not chosen.is_category(source.table, chosen.inputs[0])


def with_input_columns(source: TableSource) -> Table:
    """The row number becomes a column, if it is an input."""
    table = source.table
    added = {name: column_of(table, name) for name in source.selection.inputs if name not in table.order}
    return replace(table, columns=added | table.columns, order=(*added, *table.order))


def editable(problem: Problem, shown: Dataset) -> Problem:
    """With a table that holds every fitted column. Of a formula, that is the rows `shown`, which keep their numbers."""
    source = problem.source
    _require_few(len(source.table) if isinstance(source, TableSource) else len(shown))
    if isinstance(source, TableSource):
        return Problem(replace(source, table=with_input_columns(source)), problem.excluded)
    cells = np.full((shown.row_ids()[-1] + 1, len(shown.inputs) + 1), np.nan)
    cells[shown.row_ids()] = np.hstack([shown.x, shown.y])
    table = Table(source.formula, dict(zip((*shown.inputs, *shown.outputs), cells.T.copy(), strict=True)))
    return Problem(TableSource(table, Selection(shown.inputs, shown.outputs)), problem.excluded)


def _with_table(problem: Problem, excluded: Array, **changes: object) -> Problem:
    source = _source(problem)
    changes["checksums"] = dict.fromkeys(source.table.checksums, EDITED)
    table = calculated(replace(source.table, **changes), source.table.formulas)  # type: ignore[arg-type]
    return Problem(replace(source, table=table, edited=True), excluded)


def _require_measured(table: Table, names: Collection[str]) -> None:
    for name in table.formulas.keys() & names:
        raise InputError(tr("{name} is calculated. Change its formula, or the columns that it comes from.", name=name))


def with_cells(problem: Problem, ids: Array, values: Mapping[str, Array]) -> Problem:
    """With new `values` for some columns of these rows."""
    table = _source(problem).table
    _require_measured(table, values)
    columns, texts = dict(table.columns), dict(table.texts)
    for name, cells in values.items():
        side = texts if name in texts else columns
        side[name] = side[name].copy()
        side[name][ids] = cells
    typed = table.typed and replace(
        table.typed, places={n: k for n, k in table.typed.places.items() if n not in values}
    )
    return _with_table(problem, problem.excluded, columns=columns, texts=texts, typed=typed)


def with_rows(problem: Problem, values: Mapping[str, Array]) -> Problem:
    """With rows added at the end. A σ, a weight or any other column that the fit needs is that of the nearest row."""
    table, chosen = _source(problem).table, _source(problem).selection
    _require_measured(table, values)
    along, places = next(pair for pair in values.items() if pair[0] in table.columns)
    _require_few(len(table) + len(places))
    needed = {*chosen.inputs, *chosen.outputs, *chosen.roles.given.values(), *(name for name, _, _ in chosen.ranges)}
    needed |= {name for name in table.order if name in (chosen.by, table.stacked_by) or mentions(chosen.where, name)}
    nearest = np.empty(0, int)
    if borrowed := needed - values.keys():
        data = problem.all_rows()
        known = table.columns[along][data.row_ids()]
        order = np.argsort(known)
        nearest = data.row_ids(order[np.searchsorted((known[order][1:] + known[order][:-1]) / 2, places)])

    def longer(name: str, column: Array, blank: object) -> Array:
        added = column[nearest] if name in borrowed else values.get(name, np.full(len(places), blank, column.dtype))
        return np.concatenate([column, added])

    typed = None
    if table.typed:
        kept = {name: place for name, place in table.typed.places.items() if name not in needed}
        typed = replace(table.typed, parts=(*table.typed.parts, Lines.of([["", ""]] * len(places))), places=kept)
    columns = {name: longer(name, column, np.nan) for name, column in table.columns.items()}
    texts = {name: longer(name, column, "") for name, column in table.texts.items()}
    return _with_table(problem, problem.excluded, columns=columns, texts=texts, typed=typed)


def with_copy_of(problem: Problem, row: int) -> Problem:
    """At the end."""
    table = _source(problem).table
    _require_few(len(table) + 1)
    longer = only_rows(table, np.append(np.arange(len(table)), row))
    return _with_table(problem, problem.excluded, columns=longer.columns, texts=longer.texts, typed=longer.typed)


def only_rows(table: Table, kept: Array) -> Table:
    typed = None
    if table.typed and table.typed.places:
        cells = np.array([table.typed.column(name) for name in table.typed.places], object)[:, kept]
        places = {name: place for place, name in enumerate(table.typed.places)}
        typed = TypedCells((Lines.of(cells.T.tolist()),), places, table.typed.decimal)
    columns, texts = ({name: column[kept] for name, column in side.items()} for side in (table.columns, table.texts))
    return replace(table, columns=columns, texts=texts, typed=typed)


def without_rows(problem: Problem, ids: Array) -> Problem:
    kept = np.delete(np.arange(len(_source(problem).table)), ids)
    table, excluded = only_rows(_source(problem).table, kept), np.flatnonzero(np.isin(kept, problem.excluded))
    return _with_table(problem, excluded.astype(np.int32), columns=table.columns, texts=table.texts, typed=table.typed)


def read_cell(text: str, is_date: bool = False) -> float:
    date = typed_date(text)
    if is_date and date is None:
        raise InputError(tr("“{text}” is not a date. Write it as year-month-day.", text=text))
    if date is not None and not is_date:
        raise InputError(tr("“{text}” is not a number.", text=text))
    if re.fullmatch(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}", text):
        raise InputError(tr("The comma in “{text}” could mark decimals or thousands. Use a point, or none.", text=text))
    return parse_number(re.sub(r"^([-+]?[0-9]+),([0-9]+)$", r"\1.\2", text)) if date is None else date


def read_block(
    text: str, names: Sequence[str], first: int, dates: Collection[str] = (), texts: Collection[str] = ()
) -> dict[str, Array]:
    """Typed or pasted cells, for some of the columns `names`: by their header, or else from the `first` on."""
    misfit = InputError(
        tr("These cells do not fit here. The columns that can be changed are: {names}.", names=", ".join(names))
    )

    def names_for(count: int) -> Sequence[str]:
        start = 0 if count == len(names) else first
        if not 0 <= start <= len(names) - count:
            raise misfit
        return names[start : start + count]

    if "\n" in text.strip():
        table = choose_table(read_text(text, ReadOptions()))
        named = [name for name in names if name in table.order]
        places = dict(zip(named or names_for(len(table.order)), named or table.order, strict=True))
        if any((name in texts) != (own in table.texts) for name, own in places.items()):
            raise misfit
        block = {name: (table.texts if name in texts else table.columns)[own] for name, own in places.items()}
    else:
        cells = [cell.strip() for cell in text.strip().split("\t")]
        block = {
            name: np.array([cell], object) if name in texts else np.array([read_cell(cell, name in dates)])
            for name, cell in zip(names_for(len(cells)), cells, strict=True)
        }
    if not np.isfinite([cells for name, cells in block.items() if name not in texts]).all():
        raise InputError(tr("Every pasted cell must hold a number."))
    return block
