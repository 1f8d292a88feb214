"""The Python front: `fit` and `sweep`."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from datetime import date
from typing import Any

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.dataset import Dataset, Roles, as_columns, default_names, from_arrays, from_grid
from splinefit_gui.data.domain import domain_text
from splinefit_gui.data.frames import has_names, is_pandas, named_columns, series_values, with_index
from splinefit_gui.data.problem import TableSource
from splinefit_gui.data.reading.options import ReadOptions
from splinefit_gui.data.reading.records import named_table
from splinefit_gui.data.sampling import FormulaSource
from splinefit_gui.data.selection import Range, choose_columns, parse_value
from splinefit_gui.data.table import Table
from splinefit_gui.fitting.driver import Request, fit_dataset
from splinefit_gui.fitting.methods.table import DEFAULT_METHOD
from splinefit_gui.fitting.result import Result
from splinefit_gui.fitting.sweep import Sweep


def _names(names: str | Sequence[str] | None) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names or ())


def _is_grid(x: Any, y: Any) -> bool:
    """Whether `x` lists the axes of the table `y`, rather than rows of inputs."""
    if not isinstance(x, tuple | list) or not 1 < len(x) <= np.ndim(y) or any(np.ndim(axis) != 1 for axis in x):
        return False
    return isinstance(x, tuple) or tuple(map(len, x)) == np.shape(y)[: len(x)]


def _row_ids(exclude: Any, count: int) -> Array:
    """Row numbers from 0, given those or a mask."""
    given = np.asarray(list(exclude) if isinstance(exclude, set) else () if exclude is None else exclude).ravel()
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


def _from_table(table: Table, y: Any, roles: Roles, options: dict[str, Any]) -> Dataset:
    selection = choose_columns(
        table, _names(options.pop("x", None)), _names(y), roles, _ranges(options.pop("ranges", {}))
    )
    return TableSource(table, selection).dataset(_row_ids(options.pop("exclude", None), len(table)))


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


def _from_frame(frame: Any, y: Any, roles: Roles, options: dict[str, Any]) -> Dataset:
    """`y` and the roles are columns of the frame by name, or values, which join it as further columns."""
    is_named = y is None or isinstance(y, str) or (isinstance(y, list | tuple) and all(isinstance(n, str) for n in y))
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
    data = _from_table(table, y if is_named else added[: len(outputs)], roles, options)
    return data if is_named else replace(data, flat_output=np.ndim(y) == 1)


def _dataset(source: Any, y: Any, options: dict[str, Any]) -> Dataset:
    """Takes from `options` those that describe the data, and leaves the settings."""
    if isinstance(source, str):
        return _from_formula(source, options.pop("domain", y or ""), options)
    roles = Roles(**{role.name: options.pop(role.name, None) for role in fields(Roles)})
    if isinstance(source, Table):
        return _from_table(source, y, roles, options)
    if has_names(source):
        return _from_frame(source, y, roles, options)
    if y is None:
        raise InputError(tr("Give y beside X, or a formula with its domain, or a table."))
    data = from_grid(source, y, roles) if _is_grid(source, y) else from_arrays(source, y, roles)
    return data.without(_row_ids(options.pop("exclude", None), len(data) + data.dropped))


def fit(X: Any, y: Any = None, method: str = DEFAULT_METHOD, seed: int = 0, **settings: Any) -> Result:
    """Fit a model, and test it on points that it has not seen.

    Parameters
    ----------
    X : array_like, tuple of array_like, str, Table or DataFrame
        The inputs, (rows,) or (rows, inputs); or the axes of a grid; or a formula; or a table from `read_table`.
        A pandas frame counts as a table: its names, dates and missing values are kept.
    y : array_like, str or list of str, optional
        The outputs, (rows,) or (rows, outputs). For a grid, `y[i, j]` belongs to `(X[0][i], X[1][j])`.
        For a table, the names of the output columns; by default the last numeric one.
    method : {"auto", "equation", "spline", "bp", "spline-paper"}
    seed : int
        Decides the random starts and the folds. The same seed gives the same result.
    sigma, weights : array_like or str, optional
        Each row's standard deviation, or its relative weight. For a table, the name of a column.
    hold_out_by : array_like or str, optional
        A label for each row, such as its batch. Validation then holds out whole batches.
    order_by : array_like or str, optional
        When each row was measured. Validation then holds out stretches of time.
    x : str or list of str, optional
        For a table: the input columns.
    ranges : dict, optional
        For a table: `{name: (low, high)}` keeps only the rows within. An end may be a date, or None.
    exclude : sequence of int or of bool, optional
        Rows to leave out: their positions from 0, or a mask.
    domain : str or dict
        For a formula: `"x=0:3,y=0:1"`, and `a=2` for each other letter. `samples`, `noise` and `scattered` say how it is sampled.
    **settings
        The method's, and those of every method. `splinefit settings` lists them.

    Returns
    -------
    Result
        With the `model`, and the `report` that `splinefit fit --json` prints.

    Raises
    ------
    InputError
        If the data or a setting cannot be used.
    FitError
        If the input was fine, but no model came of it.

    Examples
    --------
    >>> x = np.linspace(0, 3, 40)
    >>> fit(x, x**2).model.predict([2.0]).round(3)
    array([4.])
    """
    return fit_dataset(_dataset(X, y, settings), Request(method, settings, seed))


def sweep(
    X: Any, y: Any = None, method: str = DEFAULT_METHOD, seed: int = 0, *,
    vary: Mapping[str, Sequence[Any]], repeats: int = 1, **settings: Any,
) -> list[dict[str, Any]]:  # fmt: skip
    """Fit every combination of some settings, on all cores.

    Parameters
    ----------
    X, y, method, seed, **settings
        As for `fit`.
    vary : dict
        The values to try for each setting. `samples` varies the number of rows, and `added_noise` a formula's noise.
    repeats : int
        How many seeds each combination gets, counting up from `seed`.

    Returns
    -------
    list of dict
        The reports, with the last setting and then the seed varying fastest.

    Examples
    --------
    >>> x = np.linspace(0, 3, 40)
    >>> len(sweep(x, x**2, "spline", vary={"degree": [1, 3]}))
    2
    """
    data = _dataset(X, y, settings)
    cells = Sweep(Request(method, settings, seed), vary, repeats).run(data)
    return [cell.report for cell in sorted(cells, key=lambda cell: cell.place)]
