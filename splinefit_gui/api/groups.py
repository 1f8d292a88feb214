"""`fit_groups` and `check`."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from splinefit_gui.api.sources import are_tables, as_table, stacked_parts, table_problem
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.base.paths import PathLike
from splinefit_gui.data.categories import amounts_of
from splinefit_gui.data.problem import TableSource
from splinefit_gui.data.table import listed
from splinefit_gui.fitting.core.steps import finish
from splinefit_gui.fitting.driver import Request
from splinefit_gui.fitting.groups.fitting import GroupFit
from splinefit_gui.fitting.groups.grouped import Grouped
from splinefit_gui.fitting.methods.table import DEFAULT_METHOD
from splinefit_gui.fitting.result import Result
from splinefit_gui.models.model import Model
from splinefit_gui.models.questions.checking import check_model
from splinefit_gui.reporting.checks import checks_to_json


class GroupResults(dict[Any, Result]):
    """Each group's `Result`, under its label; or under its number, if the column holds numbers.

    Attributes
    ----------
    failures : dict
        For each group that could not be fitted, why.
    report : dict
        What `splinefit fit --by --json` prints: the `groups`, the `comparisons` between them, and `notes`.
    """

    def __init__(self, grouped: Grouped, keys: Mapping[str, Any]) -> None:
        super().__init__({keys.get(name, name): result for name, result in grouped.fitted.items()})
        self._grouped = grouped
        self.failures = {keys.get(name, name): why for name, why in grouped.results.items() if isinstance(why, str)}

    def __missing__(self, key: Any) -> Result:
        return self._grouped.fitted[key]

    @property
    def report(self) -> dict[str, Any]:
        return self._grouped.to_json()

    def summary(self) -> dict[str, Any]:
        """Tabulate the errors, verdicts and parameters.

        Returns
        -------
        dict of ndarray
            Columns with a row for each group, which `pandas.DataFrame` takes as they are.
        """
        from splinefit_gui.export.groups import summary_table

        table = summary_table(self._grouped)
        return {name: {**table.columns, **table.texts}[name] for name in table.order}

    def save(
        self, folder: PathLike, to: str = "model", *, prefix: str = "model", precision: str = "double"
    ) -> list[Path]:
        """Write a file for each group, and `summary.xlsx`.

        Parameters
        ----------
        folder : path-like
        to : {"model", "python", "c", "matlab", "excel"}
        prefix, precision : str
            As for `export_model`. In the prefix, `{group}` stands for the group.

        Returns
        -------
        list of Path
        """
        from splinefit_gui.export.groups import export_groups

        return export_groups(self._grouped, folder, to, prefix=prefix, precision=precision)


def fit_groups(
    data: Any, by: str | None = None, y: Any = None, method: str = DEFAULT_METHOD, seed: int = 0, **settings: Any
) -> GroupResults:
    """Fit each group of rows apart, or together if they share parameters.

    Parameters
    ----------
    data : Table, DataFrame, or a list or dict of those; or a list of paths
        Several of them are each a group.
    by : str
        The column whose values name the groups; or "outputs", for a fit of each output column.
    y, method, seed, **settings
        As for `fit`. With an equation, `shared` names the parameters that all groups have in common.

    Returns
    -------
    GroupResults
        A dict of each group's `Result`. One that fails is left out, with a warning.

    Raises
    ------
    InputError
        If no group can be fitted.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> frame = pd.DataFrame({"probe": ["A"] * 5 + ["B"] * 5, "t": np.tile(np.arange(5), 2), "u": np.arange(10)})
    >>> fit_groups(frame, by="probe", method="equation", equation="a + b*t")["B"].model.predict([2.0]).round(3)
    array([7.])
    """
    data = stacked_parts(data) if are_tables(data) else data
    if (by := by or getattr(data, "stacked_by", None)) is None:
        raise InputError(tr("Say by which column the groups go."))
    options = {**settings, "by": by}
    problem = table_problem(data, y, options)
    assert isinstance(problem.source, TableSource) and problem.by
    grouped = finish(GroupFit(problem.groups(), problem.by, Request(method, options, seed)).steps())
    table = problem.source.table
    levels = {} if problem.by in table.dates else amounts_of(table, problem.by)
    results = GroupResults(grouped, {label: int(code) if code.is_integer() else code for label, code in levels.items()})
    if results.failures:
        warnings.warn(listed((f"{name}: {why}" for name, why in results.failures.items()), 3), stacklevel=2)
    return results


def check(model: Model, data: Any, tolerance: float | None = None, where: str | None = None) -> dict[str, Any]:
    """Hold a model against new measurements.

    Parameters
    ----------
    model : Model
    data : Table or DataFrame
        With the model's inputs and an output. Its calculated columns are repeated.
    tolerance : float, optional
        The largest error that passes, in the output's units.
    where : str, optional
        A condition on the rows, in place of the filter that the model was fitted with.

    Returns
    -------
    dict
        What `splinefit check --json` prints: `rmse`, `bias`, `max_error`, `share_in_band`, `passed` and more.

    Examples
    --------
    >>> import pandas as pd
    >>> from splinefit_gui import fit
    >>> frame = pd.DataFrame({"t": range(9), "u": range(9)})
    >>> check(fit(frame).model, frame.assign(u=frame.u + 0.2), tolerance=0.1)["passed"]
    False
    """
    return checks_to_json(check_model(model, as_table(data), tolerance, where))
