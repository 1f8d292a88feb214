"""B-spline bases on one axis, and their tensor products at scattered points."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array

BLOCK_ROWS = 16384  # small enough for a block's basis values to stay in cache


def _fixed(rows: int, width: int) -> tuple[int, ...]:
    return (0,) * width if rows >= BLOCK_ROWS else ()


class Factor(NamedTuple):
    """One axis's share of a tensor product: `values[row, a]` belongs to index `first[row] + places[a]`."""

    first: Array
    values: Array
    places: Array


@dataclass(frozen=True, eq=False)
class Axis:
    """The B-splines of one degree over `breaks`. Past either end, each continues along its tangent."""

    breaks: Array
    degree: int

    @property
    def count(self) -> int:
        return len(self.breaks) - 1 + self.degree

    @cached_property
    def knots(self) -> Array:
        """The breaks, carried on at each end's spacing, so that even breaks give identical B-splines."""
        steps, breaks = np.arange(1, self.degree + 1), self.breaks
        before, after = breaks[0] - (breaks[1] - breaks[0]) * steps, breaks[-1] + (breaks[-1] - breaks[-2]) * steps
        return np.concatenate([before[::-1], breaks, after])

    @cached_property
    def centres(self) -> Array:
        """Greville's abscissae: as coefficients, they reproduce the line y = x."""
        return np.convolve(self.knots[1:-1], np.full(self.degree, 1 / self.degree), "valid")

    @cached_property
    def _cells(self) -> Array:
        """Origin, right edge, 1/width and first B-spline of each cell, with an endless cell added at each end."""
        inner = np.arange(len(self.breaks) - 1)
        origins = np.concatenate([self.breaks[:1], self.breaks])
        edges = np.concatenate([[np.nextafter(self.breaks[0], -np.inf)], self.breaks[1:], [np.inf]])
        nearest = np.concatenate([[0], inner, inner[-1:]])
        return np.column_stack([origins, edges, 1 / np.diff(self.breaks)[nearest], nearest])

    @cached_property
    def _lookup(self) -> Array:
        """For evenly spaced slots, a cell at or before the slot: a search then takes about one step."""
        slots = np.linspace(self.breaks[0], self.breaks[-1], 4 * len(self.breaks) + 1)
        return np.searchsorted(self._cells[:, 1], slots - 1e-6 * (slots[1] - slots[0])).astype(np.int32)

    @cached_property
    def _pieces(self) -> Array:
        """(cell, power, B-spline): de Boor's recursion, carried out on polynomials in t = (x − origin)/width."""
        degree, left, width = self.degree, self.breaks[:-1, None], np.diff(self.breaks)[:, None]
        pieces = np.zeros((degree + 1, len(left), 1))
        pieces[0] = 1
        for level in range(1, degree + 1):
            lower = np.arange(len(left))[:, None] + np.arange(degree + 1 - level, degree + 1)
            low, span = self.knots[lower], self.knots[lower + level] - self.knots[lower]
            rising = pieces * ((left - low) / span)
            rising[1:] += pieces[:-1] * (width / span)
            raised = np.zeros((degree + 1, len(left), level + 1))
            raised[..., :-1] = pieces - rising
            raised[..., 1:] += rising
            pieces = raised
        ends = np.zeros((2, degree + 1, degree + 1))
        ends[0, :2] = pieces[:2, 0]
        ends[1, :2] = pieces[:, -1].sum(axis=0), np.arange(degree + 1) @ pieces[:, -1]
        return np.ascontiguousarray(np.concatenate([ends[:1], pieces.swapaxes(0, 1), ends[1:]]))

    @cached_property
    def _slope_pieces(self) -> Array:
        scaled = self._pieces * np.arange(self.degree + 1)[:, None] * self._cells[:, 2, None, None]
        return np.roll(scaled, -1, axis=1)

    def basis(self, x: Array, slope: bool = False) -> Factor:
        from splinefit_gui.models.cores.bspline_kernels import basis

        first, values = np.empty(len(x), np.int64), np.empty((len(x), self.degree + 1))
        pieces = self._slope_pieces if slope else self._pieces
        basis(np.array(x, float), self._cells, self._lookup, pieces, first, values, _fixed(len(x), self.degree + 1))
        return Factor(first, values, np.arange(self.degree + 1))

    def polynomials(self, coefficients: Array) -> tuple[list[float], list[list[float]]]:
        """Each cell's right edge; and its origin, its 1/width and the curve's powers in it, the highest first."""
        origins, edges, gains, firsts = self._cells.T
        near = coefficients[firsts.astype(int)[:, None] + np.arange(self.degree + 1)]
        powers = np.einsum("cpb,cb->cp", self._pieces, near)
        return edges.tolist(), np.column_stack([origins, gains, powers[:, ::-1]]).tolist()

    def matrix(self, x: Array) -> Array:
        """Every B-spline at every x, as a dense (len(x), count) matrix."""
        first, values, places = self.basis(x)
        dense = np.zeros((len(x), self.count))
        np.put_along_axis(dense, first[:, None] + places, values, axis=1)
        return dense


class TensorRows:
    """The row-wise tensor product of one factor for each axis of a table. The last factor's places are 0, 1, 2…"""

    def __init__(self, factors: Sequence[Factor], shape: Sequence[int]) -> None:
        from splinefit_gui.models.cores import bspline_kernels

        self._kernels = bspline_kernels
        rows = len(factors[0].first)
        start, lead, offsets = factors[0] if len(factors) > 1 else (0, np.ones((rows, 1)), np.zeros(1, np.int64))
        for (first, values, places), length in zip(factors[1:-1], shape[1:-1], strict=True):
            product = np.empty((rows, lead.shape[1], values.shape[1]))
            bspline_kernels.outer_rows(lead, values, product)
            lead = product.reshape(rows, lead.shape[1] * values.shape[1])
            start, offsets = start * length + first, (offsets[:, None] * length + places).ravel()
        self._layout = start * shape[-1] + factors[-1].first, offsets * shape[-1], lead, factors[-1].values
        self._fixed = _fixed(rows, factors[-1].values.shape[1])

    def gather(self, table: Array) -> Array:
        out = np.empty(len(self._layout[0]))
        self._kernels.gather(*self._layout, table.ravel(), out, self._fixed)
        return out

    def scatter(self, table: Array, amounts: Array) -> None:
        self._kernels.scatter(*self._layout, table.reshape(-1), np.ascontiguousarray(amounts), self._fixed)
