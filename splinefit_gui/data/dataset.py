"""The rows that a fit is asked to explain."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from splinefit_gui.base.arrays import Array, grid_points, grid_rows
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.frames import has_names, is_pandas, named_columns

Levels = Mapping[str, float]  # of a category: each level's code, rising

MOST_INPUTS = 200
MOST_OUTPUTS = 50
_ROW_ROLES = ("weights", "sigma", "groups", "times")


def _present_levels(levels: Levels, codes: Array) -> Levels:
    present = set(np.unique(codes).tolist())
    return {label: code for label, code in levels.items() if code in present}


@dataclass(frozen=True, eq=False)
class Dataset:
    """Finite inputs and outputs, in the user's units, and the columns with other roles.

    A grid keeps only its axes, and its rows run with the last axis fastest.
    """

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    y: Array  # (rows, outputs)
    points: Array | None = None  # (rows, inputs)
    axes: tuple[Array, ...] | None = None
    weights: Array | None = None  # relative; from `sigma`, if that was given
    sigma: Array | None = None  # each row's standard deviation, in the output's units
    groups: Array | None = None  # a number for each row; validation holds out whole groups
    times: Array | None = None  # puts the rows in the order in which they were measured
    ids: Array | None = None  # each row's position in its source, where rows were left out
    dropped: int = 0
    truth: Callable[[Array], Array] | None = None  # the formula behind the rows
    noise: float = 0.0  # the standard deviation added to that formula
    redrawn: Callable[..., "Dataset"] | None = None  # the formula again, with other `samples` or `noise`
    flat_output: bool = True  # whether predictions have the shape (rows,)
    dates: frozenset[str] = field(default_factory=frozenset)  # columns that hold seconds since 1970
    remarks: tuple[str, ...] = ()  # sentences about the table that the rows came from
    categories: Mapping[str, Levels] = field(default_factory=dict)  # the inputs that hold codes
    spare_categories: Mapping[str, Array] = field(default_factory=dict)  # that are no inputs: a code for each id
    formulas: Mapping[str, str] = field(default_factory=dict)  # of the calculated columns behind the rows
    where: str = ""  # the filter that they have passed
    group: tuple[str, str] | None = None  # if they are one group of a table: its column, and their label there
    source: str = ""  # the name of their table, or their formula
    checksums: Mapping[str, str] = field(default_factory=dict)  # of the files behind them

    @cached_property
    def x(self) -> Array:
        return grid_points(self.axes or ()) if self.points is None else self.points

    def __len__(self) -> int:
        return len(self.y)

    @property
    def is_exact(self) -> bool:
        """Whether the rows are a formula's own values."""
        return self.truth is not None and not self.noise

    @cached_property
    def levels(self) -> dict[int, Levels]:
        """For the position of each category, the levels that these rows have."""
        places = {self.inputs.index(name): levels for name, levels in self.categories.items()}
        return {k: _present_levels(places[k], self.x[:, k]) for k in sorted(places)}

    @property
    def named_levels(self) -> dict[str, Levels]:
        return {self.inputs[k]: levels for k, levels in self.levels.items()}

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
        return self.take(kept)

    def take(self, rows: Array) -> "Dataset":
        roles = {name: column[rows] for name in _ROW_ROLES if (column := getattr(self, name)) is not None}
        return replace(self, y=self.y[rows], points=self.inputs_at(rows), axes=None, ids=self.row_ids(rows), **roles)

    def inputs_at(self, rows: Array) -> Array:
        return self.x[rows] if self.axes is None else grid_rows(self.axes, rows)

    @cached_property
    def memo(self) -> dict[Any, Any]:
        """For what every fit of these rows would work out again, such as their spacing. It dies with them."""
        return {}


def as_columns(values: Any, name: str) -> Array:
    """`values` as a (rows, columns) float array."""
    if is_pandas(values) and (columns := named_columns(values)):
        names = [own if has_names(values) else name for own, _ in columns]
        return np.hstack([as_columns(column, own) for own, (_, column) in zip(names, columns, strict=True)])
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


def default_names(letter: str, count: int) -> tuple[str, ...]:
    return (letter,) if count == 1 else tuple(f"{letter}{position + 1}" for position in range(count))


@dataclass(frozen=True)
class Roles:
    """The columns that are neither inputs nor outputs: as values, or, for a table, as names."""

    weights: Any = None
    sigma: Any = None
    hold_out_by: Any = None  # labels
    order_by: Any = None

    @property
    def given(self) -> dict[str, Any]:
        return {role: column for role, column in vars(self).items() if column is not None}


def _one_per_row(values: Array, name: str, rows: int) -> Array:
    if values.size != rows:
        raise InputError(tr("{name} has {count} values for {rows} rows.", name=name, count=values.size, rows=rows))
    return values.ravel()


def _require_positive(values: Array, wrong: Array, name: str, ids: Array | None) -> None:
    for bad in np.flatnonzero(wrong)[:1]:
        row = (bad if ids is None else ids[bad]) + 1
        message = tr("{name} is {value:g} in row {row}, but must be positive.", name=name, value=values[bad], row=row)
        raise InputError(message)


def _role_columns(roles: Roles, rows: int, ids: Array | None) -> dict[str, Any]:
    """The dataset's fields for these roles."""
    if roles.weights is not None and roles.sigma is not None:
        raise InputError(tr("Give weights or σ, not both."))

    def numbers(values: Any, name: str) -> Array:
        return _one_per_row(as_columns([values] * rows if np.isscalar(values) else values, name), name, rows)

    columns = {}
    if roles.weights is not None:
        columns["weights"] = weights = numbers(roles.weights, tr("The weight"))
        _require_positive(weights, weights < 0, tr("The weight"), ids)
    if roles.sigma is not None:
        columns["sigma"] = sigma = numbers(roles.sigma, "σ")
        _require_positive(sigma, sigma <= 0, "σ", ids)
        with np.errstate(invalid="ignore"):
            columns["weights"] = (np.nanmin(sigma, initial=np.inf) / sigma) ** 2
    if roles.hold_out_by is not None:
        labels = _one_per_row(np.asarray(roles.hold_out_by), "hold_out_by", rows)
        columns["groups"] = np.unique(labels.astype(str) if labels.dtype == object else labels, return_inverse=True)[1]
    if roles.order_by is not None:
        columns["times"] = numbers(roles.order_by, "order_by")
    return columns


def from_arrays(
    x: Any,
    y: Any,
    roles: Roles | None = None,
    *,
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
    columns = _role_columns(roles or Roles(), len(values), ids)
    usable = columns["weights"] > 0 if "weights" in columns else np.ones(len(values), bool)
    for table in (points, values, *(column[:, None] for column in columns.values())):
        if not np.isfinite(table).all():
            usable &= np.isfinite(table).all(axis=1)
    if not usable.any():
        raise InputError(tr("No row has a number in every chosen column."))
    data = Dataset(
        tuple(inputs or default_names("x", points.shape[1])),
        tuple(outputs or default_names("y", values.shape[1])),
        values,
        points,
        ids=ids,
        dropped=len(usable) - int(np.count_nonzero(usable)),
        flat_output=np.ndim(y) == 1,
        **(columns | details),
    )
    return data.take(np.flatnonzero(usable)) if data.dropped else data


def from_grid(axes: Sequence[Any], values: Any, roles: Roles | None = None) -> Dataset:
    """`values[i, j]` belongs to `(axes[0][i], axes[1][j])`; a further last dimension holds several outputs."""
    lines = tuple(as_columns(axis, "X").ravel() for axis in axes)
    shape, given = tuple(len(line) for line in lines), np.shape(values)
    if given[: len(shape)] != shape or len(given) > len(shape) + 1 or 0 in given:
        raise InputError(tr("The axes make a grid of shape {axes}, but the values have {y}.", axes=shape, y=given))
    flat = np.asanyarray(values).reshape(math.prod(shape), *given[len(shape) :])
    y, columns = as_columns(flat, "y"), roles.given if roles else {}
    rising = all(np.isfinite(line).all() and (np.diff(line) > 0).all() for line in lines)
    if not rising or columns or not np.isfinite(y).all():
        return from_arrays(grid_points(lines), flat, Roles(**{role: np.ravel(each) for role, each in columns.items()}))
    names = default_names("x", len(lines)), default_names("y", y.shape[1])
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
