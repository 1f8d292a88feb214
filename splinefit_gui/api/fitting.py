"""`fit` and `sweep`."""

from collections.abc import Mapping, Sequence
from typing import Any

from splinefit_gui.api.sources import dataset_of
from splinefit_gui.fitting.driver import Request, fit_dataset
from splinefit_gui.fitting.methods.table import DEFAULT_METHOD
from splinefit_gui.fitting.result import Result
from splinefit_gui.fitting.sweep import Sweep


def fit(X: Any, y: Any = None, method: str = DEFAULT_METHOD, seed: int = 0, **settings: Any) -> Result:
    """Fit a model, and test it on points that it has not seen.

    Parameters
    ----------
    X : array_like, tuple of array_like, str, Table or DataFrame
        The inputs, (rows,) or (rows, inputs); or the axes of a grid; or a formula; or a table from `read_table`.
        A pandas frame counts as a table: its names, dates and missing values are kept, and text is a category.
    y : array_like, str or list of str, optional
        The outputs, (rows,) or (rows, outputs). For a grid, `y[i, j]` belongs to `(X[0][i], X[1][j])`.
        For a table, the names of the output columns; by default the last numeric one.
    method : {"auto", "equation", "spline", "kernel", "bp", "spline-paper"}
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
    categories : str or list of str, optional
        For a table: numeric columns whose values are only names, such as a run number. Text always is.
    columns : dict, optional
        For a table: calculated columns, as `{"Z": "hypot(Zreal, Zimag)"}`. The model repeats them on new data.
    where : str, optional
        For a table: a condition that the rows must meet, such as `"state = treated and conc > 0.05"`.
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
    return fit_dataset(dataset_of(X, y, settings), Request(method, settings, seed))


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
    data = dataset_of(X, y, settings)
    cells = Sweep(Request(method, settings, seed), vary, repeats).run(data)
    return [cell.report for cell in sorted(cells, key=lambda cell: cell.place)]
