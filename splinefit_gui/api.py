"""The Python front: `fit` and `sweep`."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.dataset import Dataset, Roles, from_arrays, from_grid
from splinefit_gui.data.problem import TableSource
from splinefit_gui.data.sampling import FormulaSource, parse_domain
from splinefit_gui.data.selection import choose_columns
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


def _row_ids(exclude: Any) -> Array:
    return np.asarray(exclude, int)


def _dataset(source: Any, y: Any, options: dict[str, Any]) -> Dataset:
    """Takes from `options` those that describe the data, and leaves the settings."""
    if isinstance(source, str):
        ranges = parse_domain(options.pop("domain", y or ""))
        domain = ", ".join(f"{name}={low!r}:{high!r}" for name, (low, high) in ranges.items())
        details = {name: options.pop(name) for name in ("samples", "noise", "scattered") if name in options}
        return FormulaSource(source, domain, **details).dataset(_row_ids(options.pop("exclude", ())))
    roles = Roles(**{role.name: options.pop(role.name, None) for role in fields(Roles)})
    if isinstance(source, Table):
        limits = tuple((name, float(low), float(high)) for name, (low, high) in options.pop("ranges", {}).items())
        selection = choose_columns(source, _names(options.pop("x", None)), _names(y), roles, limits)
        return TableSource(source, selection).dataset(_row_ids(options.pop("exclude", ())))
    if y is None:
        raise InputError(tr("Give y beside X, or a formula with its domain, or a table."))
    return from_grid(source, y, roles) if _is_grid(source, y) else from_arrays(source, y, roles)


def fit(X: Any, y: Any = None, method: str = DEFAULT_METHOD, seed: int = 0, **settings: Any) -> Result:
    """Fit a model, and test it on points that it has not seen.

    Parameters
    ----------
    X : array_like, tuple of array_like, str or Table
        The inputs, (rows,) or (rows, inputs); or the axes of a grid; or a formula; or a table from `read_table`.
    y : array_like, str or list of str, optional
        The outputs, (rows,) or (rows, outputs). For a grid, `y[i, j]` belongs to `(X[0][i], X[1][j])`.
        For a table, the names of the output columns; by default the last numeric one.
    method : {"auto", "spline", "bp", "spline-paper"}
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
        For a table: `{name: (low, high)}` keeps only the rows within.
    exclude : sequence of int, optional
        For a table or a formula: rows to leave out, counted from 0.
    domain : str or dict
        For a formula: `"x=0:3,y=0:1"`. `samples`, `noise` and `scattered` say how it is sampled.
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
        The values to try for each setting.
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
