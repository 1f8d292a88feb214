"""What a caller hands over, as rows: arrays, a grid, a formula, a table or a frame."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.calculating import calculated, read_definition
from splinefit_gui.data.dataset import Dataset, Roles, as_columns, default_names, from_arrays, from_grid
from splinefit_gui.data.domain import domain_text
from splinefit_gui.data.frames import has_names, is_pandas, named_columns, series_values, with_index
from splinefit_gui.data.problem import Problem, TableSource
from splinefit_gui.data.reading.options import ReadOptions
from splinefit_gui.data.reading.records import named_table
from splinefit_gui.data.sampling import FormulaSource
from splinefit_gui.data.selection import Range, choose_columns
from splinefit_gui.data.stacking import FILE, SHEET, read_files, stacked
from splinefit_gui.data.table import Table, unique_names
from splinefit_gui.data.typing_in import parse_value


def _names(names: str | Sequence[str] | None) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names or ())


def _is_grid(x: Any, y: Any) -> bool:
    """Whether `x` lists the axes of the table `y`, rather than rows of inputs."""
    if not isinstance(x, tuple | list) or not 1 < len(x) <= np.ndim(y) or any(np.ndim(axis) != 1 for axis in x):
        return False
    return isinstance(x, tuple) or tuple(map(len, x)) == np.shape(y)[: len(x)]


def _row_ids(exclude: Any, count: int) -> Array:
    """Row numbers from 0, given those or a mask."""
    if isinstance(exclude, set):
        exclude = list(exclude)
    given = np.asarray(() if exclude is None else exclude).ravel()
    if given.dtype == bool and len(given) == count:
        return np.flatnonzero(given)
    if given.dtype.kind not in "iuf" or not ((given == given.round()) & (given >= -count) & (given < count)).all():
        raise InputError(
            tr("exclude takes row numbers from 0 to {last}, or True or False for each row.", last=count - 1)
        )
    return given.astype(int) % count


def _end(value: Any, open_end: float) -> float:
    if value is None:
        return open_end
    if isinstance(value, str) and value.lstrip("+-") == "inf":
        return float(value)
    return parse_value(str(value)) if isinstance(value, str | date) else float(as_columns([value], "ranges")[0, 0])


def _ranges(given: Any) -> list[Range]:
    if not isinstance(given, Mapping) or not all(np.shape(ends) == (2,) for ends in given.values()):
        raise InputError(tr("ranges takes a column's name and (low, high) for each. None leaves an end open."))
    return [(name, _end(low, -np.inf), _end(high, np.inf)) for name, (low, high) in given.items()]


def _from_formula(formula: str, domain: Any, options: dict[str, Any]) -> Dataset:
    details = {name: options.pop(name) for name in ("samples", "noise", "scattered") if name in options}
    data = FormulaSource(formula, domain_text(domain), **details).dataset()
    return data.without(_row_ids(options.pop("exclude", None), len(data) + data.dropped))


def _from_table(table: Table, y: Any, roles: Roles, options: dict[str, Any]) -> Problem:
    columns = options.pop("columns", None) or {}
    formulas = columns if isinstance(columns, Mapping) else dict(map(read_definition, _names(columns)))
    table = calculated(table, {**table.formulas, **formulas})
    selection = choose_columns(
        table,
        _names(options.pop("x", None)),
        _names(y),
        roles,
        _ranges(options.pop("ranges", {})),
        _names(options.pop("categories", None)),
        options.pop("where", None) or "",
        options.pop("by", None),
    )
    return Problem(TableSource(table, selection), _row_ids(options.pop("exclude", None), len(table)))


def _beside(frame: Any, values: Any, name: str) -> list[tuple[str, Array]]:
    """Named columns for `values`, row for row with `frame`. If both have the same row labels, those decide."""
    if len(values) != len(frame):
        raise InputError(
            tr("{name} has {count} values for {rows} rows.", name=name, count=len(values), rows=len(frame))
        )
    if is_pandas(values) and values.index.is_unique and frame.index.is_unique and frame.index.isin(values.index).all():
        values = values.loc[frame.index]
    if has_names(values):
        return named_columns(values)
    columns = as_columns(values, name).T if name == "y" else [series_values(values) if is_pandas(values) else values]
    return list(zip(default_names(name, len(columns)), map(np.asarray, columns), strict=True))


def _from_frame(frame: Any, y: Any, roles: Roles, options: dict[str, Any]) -> Problem:
    """`y` and the roles are columns of the frame by name, or values, which join it as further columns."""
    is_named = _is_named(y)
    is_lone = is_named and (frame.ndim == 1 or frame.shape[1] == 1)
    own = named_columns(with_index(frame, None if is_lone else _names(options.get("x"))))
    outputs = [] if is_named else _beside(frame, y, "y")
    others = {
        role: _beside(frame, np.full(len(frame), values) if np.isscalar(values) else values, role)[0]
        for role, values in roles.given.items()
        if not isinstance(values, str)
    }
    # A column of the frame that is handed over as the output, or in a role, is no input.
    handed = [*outputs, *others.values()]
    own = [(name, a) for name, a in own if not any(name == n and a.tobytes() == b.tobytes() for n, b in handed)] or own
    table = named_table("", [*own, *handed], ReadOptions(), "")
    added = table.order[len(own) :]
    roles = replace(roles, **dict(zip(others, added[len(outputs) :], strict=True)))
    kinds = frame.dtypes.items() if frame.ndim == 2 else [(frame.name, frame.dtype)]
    wanted = _names(options.get("x")) or [name for name in table.order if name not in _names(y if is_named else None)]
    marked = [str(name) for name, kind in kinds if kind.name == "category" and str(name) in wanted]
    options["categories"] = [*_names(options.get("categories")), *marked]
    return _from_table(table, y if is_named else added[: len(outputs)], roles, options)


def _is_named(y: Any) -> bool:
    return y is None or isinstance(y, str) or (isinstance(y, list | tuple) and all(isinstance(n, str) for n in y))


def _take_roles(options: dict[str, Any]) -> Roles:
    return Roles(**{role.name: options.pop(role.name, None) for role in fields(Roles)})


def _require_table(source: Any) -> None:
    if not (isinstance(source, Table) or has_names(source)):
        raise InputError(tr("This takes a table from read_table, or a pandas frame with named columns."))


def as_table(source: Any) -> Table:
    _require_table(source)
    return source if isinstance(source, Table) else named_table("", named_columns(source), ReadOptions(), "")


def are_tables(parts: Any) -> bool:
    every = list(parts.values()) if isinstance(parts, Mapping) else parts if isinstance(parts, list | tuple) else ()
    return bool(every) and all(
        isinstance(each, Table | str | os.PathLike) or (has_names(each) and each.ndim == 2) for each in every
    )


def stacked_parts(parts: Mapping[Any, Any] | Sequence[Any]) -> Table:
    """Files, sheets or frames as one table."""
    if isinstance(parts, Mapping):
        return stacked({str(name): as_table(part) for name, part in parts.items()}, FILE)
    if all(isinstance(part, str | os.PathLike) for part in parts):
        return read_files(parts, ReadOptions())
    tables = list(map(as_table, parts))
    names = unique_names(table.name or str(position) for position, table in enumerate(tables))
    are_sheets = all(table.name and not Path(table.name).suffix for table in tables)
    return stacked(dict(zip(names, tables, strict=True)), SHEET if are_sheets else FILE)


def table_problem(source: Any, y: Any, options: dict[str, Any]) -> Problem:
    """Takes from `options` those that describe the data."""
    _require_table(source)
    return (_from_table if isinstance(source, Table) else _from_frame)(source, y, _take_roles(options), options)


def dataset_of(source: Any, y: Any, options: dict[str, Any]) -> Dataset:
    """Takes from `options` those that describe the data, and leaves the settings."""
    if isinstance(source, str):
        return _from_formula(source, options.pop("domain", y or ""), options)
    if "by" in options:
        raise InputError(tr("For a fit of each group, call fit_groups."))
    source = stacked_parts(source) if are_tables(source) and _is_named(y) else source
    if isinstance(source, Table) or has_names(source):
        problem = table_problem(source, y, options)
        data = problem.source.dataset(problem.excluded)
        return data if _is_named(y) else replace(data, flat_output=np.ndim(y) == 1)
    roles = _take_roles(options)
    if y is None:
        raise InputError(tr("Give y beside X, or a formula with its domain, or a table."))
    data = from_grid(source, y, roles) if _is_grid(source, y) else from_arrays(source, y, roles)
    return data.without(_row_ids(options.pop("exclude", None), len(data) + data.dropped))
