"""The rows that a fit is asked to explain."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from splinefit_gui.base.arrays import Array, grid_points, grid_rows
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr

MOST_INPUTS = 200
MOST_OUTPUTS = 50


@dataclass(frozen=True, eq=False)
class Dataset:
    """Finite inputs and outputs, in the user's units.

    A grid keeps only its axes, and its rows run with the last axis fastest.
    """

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    y: Array  # (rows, outputs)
    points: Array | None = None  # (rows, inputs)
    axes: tuple[Array, ...] | None = None
    weights: Array | None = None
    ids: Array | None = None  # each row's position in its source, where rows were left out
    dropped: int = 0
    truth: Callable[[Array], Array] | None = None  # the formula behind the rows
    noise: float = 0.0  # the standard deviation added to that formula
    flat_output: bool = True  # whether predictions have the shape (rows,)
    dates: frozenset[str] = field(default_factory=frozenset)  # columns that hold seconds since 1970

    @cached_property
    def x(self) -> Array:
        return grid_points(self.axes or ()) if self.points is None else self.points

    def __len__(self) -> int:
        return len(self.y)

    def row_ids(self, rows: Any = slice(None)) -> Array:
        if self.ids is not None:
            return self.ids[rows]
        return np.arange(*rows.indices(len(self))) if isinstance(rows, slice) else np.asarray(rows)

    def without(self, ids: Array) -> "Dataset":
        if not len(ids):
            return self
        kept = np.flatnonzero(~np.isin(self.row_ids(), ids))
        if not len(kept):
            raise InputError(tr("The ranges and exclusions leave no row."))
        weights = None if self.weights is None else self.weights[kept]
        return replace(self, y=self.y[kept], points=self.x[kept], axes=None, weights=weights, ids=self.row_ids(kept))

    def inputs_at(self, rows: Array) -> Array:
        return self.x[rows] if self.axes is None else grid_rows(self.axes, rows)


def as_columns(values: Any, name: str) -> Array:
    """`values` as a (rows, columns) float array."""
    try:
        array = np.asarray(values)
        if array.dtype.kind == "c":
            raise TypeError
        if array.dtype.kind in "mM":
            origin = np.datetime64(0, "s") if array.dtype.kind == "M" else np.timedelta64(0, "s")
            array = (array - origin) / np.timedelta64(1, "s")
        array = array.astype(float, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(tr("{name} must hold real numbers only.", name=name)) from error
    if np.ma.isMaskedArray(values):
        array = np.where(np.ma.getmaskarray(values), np.nan, array)
    if array.ndim not in (1, 2):
        raise InputError(tr("{name} must have one or two dimensions, not {count}.", name=name, count=array.ndim))
    return array[:, None] if array.ndim == 1 else array


def _default_names(letter: str, count: int) -> tuple[str, ...]:
    return (letter,) if count == 1 else tuple(f"{letter}{position + 1}" for position in range(count))


def _weights(weights: Any, sigma: Any, rows: int, ids: Array | None) -> Array | None:
    if weights is None and sigma is None:
        return None
    if weights is not None and sigma is not None:
        raise InputError(tr("Give weights or σ, not both."))
    name = "σ" if weights is None else tr("The weight")
    values = as_columns(sigma if weights is None else weights, name).ravel()
    if len(values) != rows:
        raise InputError(tr("{name} has {count} values for {rows} rows.", name=name, count=len(values), rows=rows))
    for bad in np.flatnonzero(values <= 0 if weights is None else values < 0)[:1]:
        row = (bad if ids is None else ids[bad]) + 1
        message = tr("{name} is {value:g} in row {row}, but must be positive.", name=name, value=values[bad], row=row)
        raise InputError(message)
    return values if sigma is None else (np.nanmin(values, initial=np.inf) / values) ** 2


def from_arrays(
    x: Any,
    y: Any,
    *,
    weights: Any = None,
    sigma: Any = None,
    inputs: Sequence[str] | None = None,
    outputs: Sequence[str] | None = None,
    ids: Array | None = None,
    **details: Any,
) -> Dataset:
    """Check the arrays, and leave out and count the rows with a missing or infinite cell or no weight."""
    points, values = as_columns(x, "X"), as_columns(y, "y")
    if len(points) != len(values):
        raise InputError(tr("X has {x} rows but y has {y}.", x=len(points), y=len(values)))
    if not (0 < points.shape[1] <= MOST_INPUTS and 0 < values.shape[1] <= MOST_OUTPUTS):
        raise InputError(tr("A fit takes 1 to {x} inputs and 1 to {y} outputs.", x=MOST_INPUTS, y=MOST_OUTPUTS))
    row_weights = _weights(weights, sigma, len(values), ids)
    usable = np.ones(len(values), bool) if row_weights is None else np.isfinite(row_weights) & (row_weights > 0)
    for table in (points, values):
        if not np.isfinite(table).all():
            usable &= np.isfinite(table).all(axis=1)
    if not usable.any():
        raise InputError(tr("No row has a number in every chosen column."))
    dropped = len(usable) - int(np.count_nonzero(usable))
    if dropped:
        points, values = points[usable], values[usable]
        row_weights = None if row_weights is None else row_weights[usable]
        ids = np.flatnonzero(usable) if ids is None else ids[usable]
    return Dataset(
        tuple(inputs or _default_names("x", points.shape[1])),
        tuple(outputs or _default_names("y", values.shape[1])),
        values,
        points,
        weights=row_weights,
        ids=ids,
        dropped=dropped,
        flat_output=np.ndim(y) == 1,
        **details,
    )


def from_grid(axes: Sequence[Any], values: Any, *, weights: Any = None, sigma: Any = None) -> Dataset:
    """`values[i, j]` belongs to `(axes[0][i], axes[1][j])`; a further last dimension holds several outputs."""
    lines = tuple(as_columns(axis, "X").ravel() for axis in axes)
    shape, given = tuple(len(line) for line in lines), np.shape(values)
    if given[: len(shape)] != shape or len(given) > len(shape) + 1 or 0 in given:
        raise InputError(tr("The axes make a grid of shape {axes}, but the values have {y}.", axes=shape, y=given))
    flat = np.asanyarray(values).reshape(math.prod(shape), *given[len(shape) :])
    y = as_columns(flat, "y")
    rising = all(np.isfinite(line).all() and (np.diff(line) > 0).all() for line in lines)
    if not rising or weights is not None or sigma is not None or not np.isfinite(y).all():
        weights, sigma = (None if column is None else np.ravel(column) for column in (weights, sigma))
        return from_arrays(grid_points(lines), flat, weights=weights, sigma=sigma)
    names = _default_names("x", len(lines)), _default_names("y", y.shape[1])
    return Dataset(*names, y, axes=lines, flat_output=flat.ndim == 1)


def find_grid(points: Array) -> tuple[tuple[Array, ...], Array] | None:
    """If every node of a grid occurs exactly once: its axes, and the rows in the grid's order."""
    head = points[:4096]
    if points.shape[1] > 1 and math.prod(len(np.unique(column)) for column in head.T) > len(points):
        return None
    axes = tuple(np.unique(column) for column in points.T)
    shape = [len(axis) for axis in axes]
    if math.prod(shape) != len(points):
        return None
    nodes = np.ravel_multi_index([np.searchsorted(a, column) for a, column in zip(axes, points.T, strict=True)], shape)
    order = np.full(len(points), -1)
    order[nodes] = np.arange(len(points))
    return None if (order < 0).any() else (axes, order)
