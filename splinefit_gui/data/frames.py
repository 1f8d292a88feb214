"""pandas frames and series, recognised without importing pandas."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from splinefit_gui.base.arrays import Array


def is_pandas(value: object) -> bool:
    return hasattr(value, "iloc")


def has_names(value: Any) -> bool:
    """Whether this is a frame or a series with names for its columns, as against mere positions."""
    if not is_pandas(value):
        return False
    return any(isinstance(name, str) for name in (value.columns if value.ndim == 2 else [value.name]))


def series_values(series: Any) -> Array:
    """As NumPy holds them: floats with NaN, dates in UTC, spans of time, or else objects with None."""
    if getattr(series.dtype, "tz", None):
        series = series.dt.tz_convert(None)
    if series.dtype.kind in "biuf":
        return np.asarray(series.to_numpy(float, na_value=np.nan))
    if series.dtype.kind in "mMc":
        return np.asarray(series.to_numpy())
    return np.asarray(series.to_numpy(object, na_value=None))


def named_columns(value: Any) -> list[tuple[str, Array]]:
    pairs = value.items() if value.ndim == 2 else [(value.name, value)]
    return [(str(name), series_values(series)) for name, series in pairs]


def with_index(value: Any, wanted: Sequence[str] | None) -> Any:
    """With its index as a first column, if that is one of the `wanted`; or, for None, if it is more than a count."""
    name = value.index.name or "index"
    is_wanted = (value.index.name or value.index.dtype.kind in "mM") if wanted is None else name in wanted
    return value.reset_index() if is_wanted and (value.ndim == 1 or name not in value.columns) else value
