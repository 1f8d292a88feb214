"""Scaled rows as methods see them, and the ways to split them for validation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array, blocks, grid_points, grid_rows, outer
from splinefit_gui.base.language import phrase

Rows = Array | slice

SAME_POINT = 2e-6  # scaled inputs closer than this are replicates
MOST_SORTED_ROWS = 50_000
MOST_CROSS_VALIDATED_ROWS = 2000
MOST_HELD_ROWS = 100_000
MOST_SCATTERED_GRID_ROWS = 10_000
FEWEST_GROUPS = 5

CROSS_VALIDATION = phrase("cross-validation")
HOLD_OUT = phrase("held-out rows")
GRID_LINES = phrase("unused grid lines")
RANDOM_POINTS = phrase("random points")


@dataclass(frozen=True, eq=False)
class Samples:
    """Rows in sorted order unless there are very many. A full grid also knows its axes."""

    y: Array  # (rows, outputs)
    points: Array | None
    weights: Array | None = None  # their mean is 1
    axes: tuple[Array, ...] | None = None

    @cached_property
    def u(self) -> Array:
        return grid_points(self.axes or ()) if self.points is None else self.points

    @property
    def inputs(self) -> int:
        return len(self.axes) if self.axes else int(self.u.shape[1])

    @property
    def is_large_grid(self) -> bool:
        """Whether the rows must stay a grid for a spline to be solved in reasonable time."""
        return self.axes is not None and (len(self) > MOST_SCATTERED_GRID_ROWS or self.inputs > 2)

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Rows) -> "Samples":
        if self.points is None and self.axes and isinstance(rows, np.ndarray):
            points = grid_rows(self.axes, rows)
        else:
            points = self.u[rows]
        return Samples(self.y[rows], points, None if self.weights is None else self.weights[rows])

    def output(self, k: int) -> "Samples":
        return replace(self, y=self.y[:, k : k + 1])

    def reweighted(self, factors: Array) -> "Samples":
        return replace(self, weights=factors if self.weights is None else self.weights * factors)

    def mean_square(self, residuals: Array) -> float:
        """The weighted mean of `residuals`², one row for each sample."""
        return float(np.average(np.square(residuals).reshape(len(self), -1).mean(axis=1), weights=self.weights))

    def thinned(self, most: int) -> "Samples":
        """About `most` rows, the same ones in whatever order the rows came."""
        if len(self) <= most:
            return self
        if self.axes:
            return self.take(np.sort(np.random.default_rng(0).choice(len(self), most, replace=False)))
        rows = np.flatnonzero(lottery([*self.u.T, self.y[:, 0]], 0.5) < most / len(self))
        chosen = self.take(rows if most / 2 < len(rows) < 2 * most else np.arange(0, len(self), len(self) // most))
        return chosen.take(np.lexsort([chosen.y[:, 0], *chosen.u.T[::-1]]))

    @cached_property
    def groups(self) -> Array:
        """A number for each sorted row, shared by replicates."""
        return np.concatenate([[0], np.cumsum((np.abs(np.diff(self.u, axis=0)) > SAME_POINT).any(axis=1))])

    def without_copies(self) -> "Samples":
        """Replicates that never disagree are copies. They would pass for proof that there is no noise."""
        if self.axes or len(self) > MOST_SORTED_ROWS:
            return self
        repeats = np.diff(self.groups) == 0
        if not repeats.any() or np.abs(np.diff(self.y, axis=0)[repeats]).max() > 1e-12:
            return self
        distinct = self.take(np.flatnonzero(np.concatenate([[True], ~repeats])))
        if self.weights is None:
            return distinct
        return replace(distinct, weights=np.bincount(self.groups, self.weights) * len(distinct) / self.weights.sum())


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


class Fold(NamedTuple):
    kept: Rows
    held: Rows
    axes: tuple[Array, ...] | None = None  # if the kept rows form a grid

    def training(self, samples: Samples) -> Samples:
        if self.axes is None:
            return samples.take(self.kept).without_copies()
        return Samples(
            samples.y[self.kept], None, None if samples.weights is None else samples.weights[self.kept], self.axes
        )


class Split(NamedTuple):
    kind: str
    folds: list[Fold]

    @property
    def held(self) -> Array:
        """The held rows of all folds, in the folds' order."""
        rows = [fold.held for fold in self.folds]
        return np.concatenate([np.arange(r.start, r.stop) if isinstance(r, slice) else r for r in rows])


def _fold(held: Array) -> Fold:
    return Fold(np.flatnonzero(~held), np.flatnonzero(held))


def held_share(rows: int, share: float | None) -> float:
    return min(0.2, MOST_HELD_ROWS / rows) if share is None else share


def _split_grid(axes: Sequence[Array], share: float) -> Split | None:
    every = max(2, round(len(axes) / share))
    kept_lines = []
    for axis in axes:
        kept = np.ones(len(axis), bool)
        if len(axis) >= 5:
            kept[min(every, len(axis)) // 2 : -1 : every] = False
        kept_lines.append(kept)
    kept = outer(kept_lines).ravel()
    lines = tuple(axis[keep] for axis, keep in zip(axes, kept_lines, strict=True))
    return None if kept.all() else Split(GRID_LINES, [_fold(~kept)._replace(axes=lines)])


def split_samples(samples: Samples, share: float | None, seed: int) -> Split | None:
    """The outer split of sorted rows. `share` None chooses by size: cross-validation where that is cheap."""
    if samples.axes and samples.is_large_grid and (split := _split_grid(samples.axes, held_share(len(samples), share))):
        return split
    # With only a few distinct points, holding one out would test extrapolation rather than the fit.
    groups = samples.groups if samples.groups[-1] + 1 >= FEWEST_GROUPS else np.arange(len(samples))
    count = int(groups[-1]) + 1
    if count < 3:
        return None
    rank = np.random.default_rng(seed).permutation(count)[groups]
    if share is None and (len(samples) <= MOST_CROSS_VALIDATED_ROWS or count <= 100):
        folds = min(count, 10 if len(samples) <= 100 else 5)
        return Split(CROSS_VALIDATION, [_fold(rank % folds == k) for k in range(folds)])
    return Split(HOLD_OUT, [_fold(rank < np.clip(round(count * held_share(len(samples), share)), 1, count - 1))])
