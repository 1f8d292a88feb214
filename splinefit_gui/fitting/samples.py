"""Scaled rows as methods see them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from splinefit_gui.base.arrays import Array, blocks, grid_points, grid_rows, thinned

Rows = Array | slice

SAME_POINT = 2e-6  # scaled inputs closer than this are replicates
MOST_SORTED_ROWS = 50_000
MOST_SCATTERED_GRID_ROWS = 10_000


@dataclass(frozen=True, eq=False)
class Samples:
    """Rows in sorted order unless there are very many. A full grid also knows its axes."""

    y: Array  # (rows, outputs)
    points: Array | None
    weights: Array | None = None  # their mean is 1
    axes: tuple[Array, ...] | None = None
    categories: tuple[int, ...] = ()  # the columns that hold the place of a level; they count last in the order

    @cached_property
    def u(self) -> Array:
        return grid_points(self.axes or ()) if self.points is None else self.points

    @property
    def inputs(self) -> int:
        return len(self.axes) if self.axes else int(self.u.shape[1])

    @property
    def numbers(self) -> tuple[int, ...]:
        """The columns that are no categories."""
        return tuple(k for k in range(self.inputs) if k not in self.categories)

    @property
    def pooled(self) -> "Samples":
        """Without the categories."""
        return Samples(self.y, np.asfortranarray(self.u[:, self.numbers]), self.weights) if self.categories else self

    @property
    def is_large_grid(self) -> bool:
        """Whether the rows must stay a grid for a spline to be solved in reasonable time."""
        return self.axes is not None and (len(self) > MOST_SCATTERED_GRID_ROWS or self.inputs > 2)

    @property
    def is_sorted(self) -> bool:
        return self.axes is not None or len(self) <= MOST_SORTED_ROWS

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Rows) -> "Samples":
        if self.points is None and self.axes and isinstance(rows, np.ndarray):
            points = grid_rows(self.axes, rows)
        else:
            points = self.u[rows]
        return Samples(
            self.y[rows], points, None if self.weights is None else self.weights[rows], None, self.categories
        )

    def output(self, k: int) -> "Samples":
        return replace(self, y=self.y[:, k : k + 1])

    def reweighted(self, factors: Array) -> "Samples":
        return replace(self, weights=factors if self.weights is None else self.weights * factors)

    def weighted(self, residuals: Array) -> Array:
        """`residuals`, (rows,) or (rows, outputs), times the roots of the weights."""
        if self.weights is None:
            return residuals
        roots = np.sqrt(self.weights)
        return residuals * (roots if residuals.ndim == 1 else roots[:, None])

    def mean_square(self, residuals: Array) -> float:
        """The weighted mean of `residuals`², one row for each sample."""
        return float(np.average(np.square(residuals).reshape(len(self), -1).mean(axis=1), weights=self.weights))

    def thinned_rows(self, most: int) -> Array:
        """About `most` rows, sorted, and the same ones in whatever order the rows came."""
        if len(self) <= most or self.axes:
            return thinned(len(self), most)
        rows = np.flatnonzero(lottery([*self.u.T, self.y[:, 0]], 0.5) < most / len(self))
        if not most / 2 < len(rows) < 2 * most:  # too few distinct rows for a fair draw
            rows = thinned(len(self), most)
        chosen = self.take(rows)
        return rows[np.lexsort([chosen.y[:, 0], *chosen.u.T[[*self.numbers, *self.categories][::-1]]])]

    def thinned(self, most: int) -> "Samples":
        return self if len(self) <= most else self.take(self.thinned_rows(most))

    @cached_property
    def replicates(self) -> Array:
        """A number for each sorted row, shared by the rows at one point."""
        moves = np.abs(np.diff(self.u, axis=0)) > SAME_POINT * np.ptp(self.u, axis=0) / 2
        return np.concatenate([[0], np.cumsum(moves.any(axis=1))])

    def without_copies(self) -> "Samples":
        """Replicates that never disagree are copies. They would pass for proof that there is no noise."""
        if self.axes or len(self) > MOST_SORTED_ROWS:
            return self
        repeats = np.diff(self.replicates) == 0
        if not repeats.any() or np.abs(np.diff(self.y, axis=0)[repeats]).max() > 1e-12 * np.ptp(self.y):
            return self
        distinct = self.take(np.flatnonzero(np.concatenate([[True], ~repeats])))
        if self.weights is None:
            return distinct
        return replace(
            distinct, weights=np.bincount(self.replicates, self.weights) * len(distinct) / self.weights.sum()
        )


def lottery(columns: Sequence[Array], salt: float) -> Array:
    """A number in [0, 1) for each row. It looks random but follows from the row's values, so replicates share it."""
    tickets = np.empty(len(columns[0]), np.float32)
    for block in blocks(len(tickets), 32768):
        mixed = np.full(block.stop - block.start, salt)
        for k, column in enumerate(columns):
            mixed += column[block] * (97.0 * np.sqrt(k + 2.1))
        mixed -= np.floor(mixed)
        mixed *= (mixed + 1.3) * 61.7
        tickets[block] = mixed - np.floor(mixed)
    return tickets
