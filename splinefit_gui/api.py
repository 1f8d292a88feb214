"""The Python front: `fit` and `sweep`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.dataset import Dataset, from_arrays, from_grid
from splinefit_gui.data.sampling import FormulaSource, parse_domain
from splinefit_gui.data.selection import choose_columns, select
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


def _dataset(source: Any, y: Any, options: dict[str, Any]) -> Dataset:
    """Takes from `options` those that describe the data, and leaves the settings."""
    if isinstance(source, str):
        ranges = parse_domain(options.pop("domain", y or ""))
        domain = ", ".join(f"{name}={low!r}:{high!r}" for name, (low, high) in ranges.items())
        details = {name: options.pop(name) for name in ("samples", "noise", "scattered") if name in options}
        return FormulaSource(source, domain, **details).dataset().without(np.asarray(options.pop("exclude", ()), int))
    weights, sigma = options.pop("weights", None), options.pop("sigma", None)
    if isinstance(source, Table):
        ranges = options.pop("ranges", {})
        limits = tuple((name, float(low), float(high)) for name, (low, high) in ranges.items())
        selection = choose_columns(source, _names(options.pop("x", None)), _names(y), weights, sigma, limits)
        return select(source, selection, np.asarray(options.pop("exclude", ()), int))
    if y is None:
        raise InputError(tr("Give y beside X, or a formula with its domain, or a table."))
    if _is_grid(source, y):
        return from_grid(source, y, weights=weights, sigma=sigma)
    return from_arrays(source, y, weights=weights, sigma=sigma)


def fit(X: Any, y: Any = None, method: str = DEFAULT_METHOD, seed: int = 0, **settings: Any) -> Result:
    """Fit a model, and return it with its report.

    The data is one of:

    - `fit(X, y)`: X is (rows,) or (rows, inputs), y is (rows,) or (rows, outputs); `weights=` or `sigma=` may follow
    - `fit((x1, x2), values)`: a grid, with `values[i, j]` at `(x1[i], x2[j])`
    - `fit("sin(x)*y", domain="x=0:3,y=0:1")`: a formula; `samples=`, `noise=` and `scattered=` may follow
    - `fit(read_table(path), x=["a", "b"], y="c")`: columns; `weights=`, `sigma=`, `ranges=` and `exclude=` may follow
    """
    return fit_dataset(_dataset(X, y, settings), Request(method, settings, seed))


def sweep(
    X: Any, y: Any = None, method: str = DEFAULT_METHOD, seed: int = 0, *,
    vary: Mapping[str, Sequence[Any]], repeats: int = 1, **settings: Any,
) -> list[dict[str, Any]]:  # fmt: skip
    """The report of a fit for every combination of the values in `vary`, each with `repeats` seeds."""
    data = _dataset(X, y, settings)
    cells = Sweep(Request(method, settings, seed), vary, repeats).run(data)
    return [cell.report for cell in sorted(cells, key=lambda cell: cell.place)]
