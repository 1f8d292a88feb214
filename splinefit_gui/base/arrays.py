"""Array types and the few array idioms that recur."""

import math
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def blocks(count: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` that cover `range(count)`."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def grid_points(axes: Sequence[Array]) -> Array:
    """Every node of a grid as a row, with the last axis varying fastest."""
    return np.stack(np.meshgrid(*axes, indexing="ij", copy=False), axis=-1).reshape(-1, len(axes))


def grid_rows(axes: Sequence[Array], rows: Array) -> Array:
    """Some rows of `grid_points`, without forming the rest."""
    nodes = np.unravel_index(rows, [len(axis) for axis in axes])
    return np.column_stack([axis[index] for axis, index in zip(axes, nodes, strict=True)])


def outer(factors: Sequence[Array]) -> Array:
    return reduce(np.multiply.outer, factors)


def along_axes(matrices: Sequence[Array], tensor: Array) -> Array:
    """Multiply each axis of `tensor` by its matrix: a Kronecker product that is never formed."""
    for matrix in matrices:
        tensor = np.tensordot(tensor, matrix, axes=(0, 1))
    return tensor


def thinned(count: int, most: int) -> Array:
    """At most `most` rising indices below `count`. Random, since a fixed stride would alias with gridded rows."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False, shuffle=False))


def column_ranges(table: Array) -> tuple[Array, Array]:
    """Least and greatest of each column. Reducing a narrow array along axis 0 is ten times slower."""
    return np.array([column.min() for column in table.T]), np.array([column.max() for column in table.T])


def rms(values: Array) -> float:
    flat = np.ravel(values)
    return float(np.sqrt(flat @ flat / flat.size))


def robust_deviation(residuals: Array) -> float:
    """The standard deviation that the bulk of the residuals implies, whatever the outliers do."""
    return 1.4826 * float(np.median(np.abs(residuals)))


def squared_distances(points: Array, centres: Array) -> Array:
    """(points, centres)"""
    squares = points @ (-2 * centres.T)
    squares += np.einsum("ij,ij->i", points, points)[:, None]
    squares += np.einsum("ij,ij->i", centres, centres)
    return np.maximum(squares, 0, out=squares)


def round_values(low: float, high: float, count: int) -> Array:
    """About `count` round values within the range."""
    if not max(1e-14 * abs(high), 1e-305) < high - low < math.inf:
        return np.array([low])
    power = 10.0 ** math.floor(math.log10((high - low) / count))
    steps = [power * multiple for multiple in (0.5, 1, 2, 5, 10)]
    options = [
        np.arange(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1) * step + 0.0 for step in steps
    ]
    return min(options, key=lambda values: abs(math.log(max(len(values), 0.1) / (count + 0.4))) + 9 * (len(values) < 2))


def roundest(low: float, high: float) -> float:
    """The value with the fewest digits within the range."""
    power = 10.0 ** math.ceil(math.log10(high - low) + 1)
    steps = (power / part for part in (1, 2, 5, 10, 20, 50, 100, 200))
    nearest = (float(f"{round((low + high) / 2 / step) * step:.14g}") + 0.0 for step in steps)
    return next((value for value in nearest if low <= value <= high), (low + high) / 2)
