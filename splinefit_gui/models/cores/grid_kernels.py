"""Banded matrices applied along one axis of a table. Row i of a matrix is `values[i]`, from column `first[i]`."""

import math
from collections.abc import Callable

import numpy as np
from numba import uint64

from splinefit_gui.base.arrays import Array, blocks
from splinefit_gui.base.kernels import kernel
from splinefit_gui.base.parallel import in_parallel

_LANES = 32  # lines of the last axis that are turned sideways together, to be worked on as vectors


@kernel()
def _multiply(first: Array, values: Array, source: Array, target: Array, start: int, stop: int) -> None:
    for i in range(len(first)):
        for lane in range(uint64(start), uint64(stop)):
            target[i, lane] = 0.0
        for a in range(values.shape[1]):
            value, j = values[i, a], uint64(first[i] + a)
            for lane in range(uint64(start), uint64(stop)):
                target[i, lane] += value * source[j, lane]


@kernel()
def _eliminate(first: Array, values: Array) -> None:
    """LU in place. B-spline collocation matrices are totally positive, so they need no pivoting."""
    width = values.shape[1]
    for i in range(len(first)):
        for j in range(first[i], i):
            values[i, j - first[i]] /= values[j, j - first[j]]
            for k in range(j + 1, first[j] + width):
                values[i, k - first[i]] -= values[i, j - first[i]] * values[j, k - first[j]]


@kernel()
def _substitute(first: Array, values: Array, source: Array, target: Array, start: int, stop: int) -> None:
    for i in range(len(first)):
        for lane in range(uint64(start), uint64(stop)):
            target[i, lane] = source[i, lane]
        for j in range(first[i], i):
            value = values[i, j - first[i]]
            for lane in range(uint64(start), uint64(stop)):
                target[i, lane] -= value * target[j, lane]
    for i in range(len(first) - 1, -1, -1):
        for j in range(i + 1, first[i] + values.shape[1]):
            value = values[i, j - first[i]]
            for lane in range(uint64(start), uint64(stop)):
                target[i, lane] -= value * target[j, lane]
        value = 1.0 / values[i, i - first[i]]
        for lane in range(uint64(start), uint64(stop)):
            target[i, lane] *= value


def _along(operation: Callable[..., None], first: Array, values: Array, table: Array, axis: int) -> Array:
    before, after = math.prod(table.shape[:axis]), math.prod(table.shape[axis + 1 :])
    source = np.require(table, float, ["C", "W"]).reshape(before, table.shape[axis], after)
    target = np.empty((before, len(first), after))

    def across(job: tuple[int, slice]) -> None:
        plane, lanes = job
        operation(first, values, source[plane], target[plane], lanes.start, lanes.stop)

    def sideways(share: slice) -> None:
        for lines in blocks(share.stop - share.start, _LANES):
            turned = np.ascontiguousarray(source[share][lines, :, 0].T)
            result = np.empty((len(first), turned.shape[1]))
            operation(first, values, turned, result, 0, turned.shape[1])
            target[share][lines, :, 0] = result.T

    if after > 1:
        in_parallel(across, [(plane, lanes) for plane in range(before) for lanes in blocks(after, 1024)])
    else:
        in_parallel(sideways, blocks(before, 512))
    return target.reshape(*table.shape[:axis], len(first), *table.shape[axis + 1 :])


def multiply_band(first: Array, values: Array, table: Array, axis: int) -> Array:
    return _along(_multiply, first, values, table, axis)


def solve_band(first: Array, values: Array, table: Array, axis: int) -> Array:
    factors = values.copy()
    _eliminate(first, factors)
    return _along(_substitute, first, factors, table, axis)
