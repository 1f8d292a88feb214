"""The one splitter. It holds out what a user will lack: a point, a set point, a sweep, a group or a stretch of time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array, outer
from splinefit_gui.base.language import phrase
from splinefit_gui.fitting.samples import Rows, Samples, lottery
from splinefit_gui.fitting.splitting.units import FEWEST_UNITS, Units, centroids, numbered

CROSS_VALIDATION = phrase("cross-validation")
HOLD_OUT = phrase("held-out rows")
GRID_LINES = phrase("unused grid lines")
RANDOM_POINTS = phrase("random points")
SET_POINTS = phrase("whole set points")
SWEEPS = phrase("whole sweeps")
GROUPS = phrase("whole groups")
STRETCHES = phrase("whole stretches")
REPEATED_ROWS = phrase("repeats of measured points")

MOST_HELD_ROWS = 100_000
_MOST_CROSS_VALIDATED_ROWS = 2000
_FEW = 100  # so few rows or units are all tested, in ten folds if that is cheap
_USUAL_SHARE = 0.2


class Fold(NamedTuple):
    kept: Rows
    held: Rows
    axes: tuple[Array, ...] | None = None  # if the kept rows form a grid

    def training(self, samples: Samples) -> Samples:
        if self.axes is None:
            return samples.take(self.kept).without_copies()
        weights = None if samples.weights is None else samples.weights[self.kept]
        return Samples(samples.y[self.kept], None, weights, self.axes)


class Split(NamedTuple):
    kind: str
    folds: list[Fold]
    units: int  # how many independent things are held out in all

    @property
    def held(self) -> Array:
        """The held rows of all folds, in the folds' order."""
        rows = [fold.held for fold in self.folds]
        return np.concatenate([np.arange(r.start, r.stop) if isinstance(r, slice) else r for r in rows])


def held_share(rows: int, share: float | None) -> float:
    return min(_USUAL_SHARE, MOST_HELD_ROWS / rows) if share is None else share


def drawn_rows(u: Array, share: float, seed: int) -> Array:
    """Which of very many rows are held out. It follows from their values, so replicates stay together."""
    return lottery(list(u.T), float(np.random.default_rng(seed).random())) < share


def _fold(held: Array, axes: Sequence[Array] | None = None) -> Fold:
    """With `axes`, `held` must be whole lines of their grid."""
    lines = None
    if axes:
        kept = ~held.reshape([len(axis) for axis in axes])
        lines = tuple(axis[np.moveaxis(kept, k, 0).reshape(len(axis), -1).any(axis=1)] for k, axis in enumerate(axes))
    return Fold(np.flatnonzero(~held), np.flatnonzero(held), lines)


def _split_grid(axes: Sequence[Array], share: float) -> Split | None:
    every, kept_lines = max(2, round(len(axes) / share)), []
    for axis in axes:
        kept = np.ones(len(axis), bool)
        if len(axis) >= 5:
            kept[min(every, len(axis)) // 2 : -1 : every] = False
        kept_lines.append(kept)
    held = ~outer(kept_lines).ravel()
    return Split(GRID_LINES, [_fold(held, axes)], int(np.count_nonzero(held))) if held.any() else None


@dataclass(frozen=True, eq=False)
class Splitter:
    """The splits of one set of rows. Each is worked out when first asked for, so a first fit need not wait."""

    samples: Samples
    find_units: Callable[[], Units]
    share: float | None  # to hold out once; None cross-validates where that is cheap
    seed: int
    named: tuple[str, Array] | None = None  # groups or stretches that the user asked for: their kind, and the rows'
    first_held: int | None = None  # very many rows come with those of `drawn_rows` last, so that folds are views

    def _deal(self, kind: str, labels: Array, in_turn: bool, spare_ends: bool) -> Split | None:
        """Deal units into folds: in turn, so that no fold opens a double gap, or else at random.

        The two end units of a row of them are never held out. That would test extrapolation, which is out of range.
        """
        count, rows = int(labels.max()) + 1, len(labels)
        units, random = np.arange(count), np.random.default_rng(self.seed)
        if spare_ends and count >= FEWEST_UNITS:
            centres = centroids(self.samples.pooled.u, labels)
            centres -= centres.mean(axis=0)
            along = np.linalg.eigh(centres.T @ centres)[1][:, -1]
            units = np.argsort(centres @ along * np.sign(along[np.abs(along).argmax()]), kind="stable")[1:-1]
        elif count < (2 if kind == GROUPS else FEWEST_UNITS):
            return None
        is_cheap = rows <= _MOST_CROSS_VALIDATED_ROWS
        tests_all = self.share is None and (is_cheap or count <= _FEW)
        fold_of = np.full(count, -1)
        if tests_all:
            folds = min(len(units), 10 if is_cheap and (count if in_turn else rows) <= _FEW else 5)
            fold_of[units] = (np.arange(len(units)) if in_turn else random.permutation(len(units))) % folds
        else:
            most = min(len(units), count - 1)
            held = int(np.clip(round(count * held_share(rows, self.share)), 1, most))
            spaced = ((np.arange(held) + random.random()) * len(units) / held).astype(int)
            fold_of[units[spaced if in_turn else random.permutation(len(units))[:held]]] = 0
            kind = HOLD_OUT if kind == CROSS_VALIDATION else kind
        axes = self.samples.axes if kind == SWEEPS else None
        of_rows = fold_of[labels]
        return Split(kind, [_fold(of_rows == k, axes) for k in range(fold_of.max() + 1)], int(np.sum(fold_of >= 0)))

    def _by_rows(self) -> Split | None:
        rows = len(self.samples)
        if self.first_held is not None:
            return Split(HOLD_OUT, [Fold(slice(self.first_held), slice(self.first_held, rows))], rows - self.first_held)
        return self._deal(CROSS_VALIDATION, np.arange(rows), in_turn=False, spare_ends=False)

    @cached_property
    def inner(self) -> Split | None:
        """For choices between models. Repeats of a point stay together; sweeps do not, since they are too few."""
        samples = self.samples
        if self.named:
            kind, named = self.named
            is_series = kind == STRETCHES
            return self._deal(kind, named, in_turn=is_series, spare_ends=is_series and len(samples.numbers) == 1)
        if samples.axes and samples.is_large_grid and (split := _split_grid(samples.axes, self._share)):
            return split
        units = self.find_units()
        labels = np.arange(len(samples)) if samples.axes else units.repeats
        if labels is None:
            return self._by_rows()
        if labels.max() + 1 < FEWEST_UNITS:
            split = self._by_rows()
            return split and split._replace(kind=REPEATED_ROWS)
        kind = SET_POINTS if units.jittered else CROSS_VALIDATION
        return self._deal(kind, labels, in_turn=units.jittered, spare_ends=len(samples.numbers) == 1)

    @cached_property
    def outer(self) -> Split | None:
        """For the reported error. It is `inner` itself unless the rows form sweeps."""
        sweeps = None if self.named else self.find_units().sweeps
        if sweeps is None:
            return self.inner
        return self._deal(
            SWEEPS if len(self.samples.numbers) > 1 else SET_POINTS, sweeps, in_turn=True, spare_ends=True
        )

    @cached_property
    def at_levels(self) -> Split | None:
        """Where `outer` holds out whole levels: one fold of single rows, for the error at a level that was measured."""
        if not self.outer:
            return None
        is_replicated = self.outer.kind == CROSS_VALIDATION and 2 * self.outer.units < len(self.outer.held)
        if not (is_replicated or self.outer.kind in (SET_POINTS, SWEEPS, GROUPS)):
            return None
        if self.samples.axes and self.samples.is_large_grid and not self.named:
            longest = max(self.samples.axes, key=len)
            kept = [
                np.arange(len(axis)) % 5 != 2 if axis is longest else np.ones(len(axis), bool)
                for axis in self.samples.axes
            ]
            held = ~outer(kept).ravel()
            return Split(GRID_LINES, [_fold(held, self.samples.axes)], int(np.count_nonzero(held)))
        return replace(self, share=self._share)._by_rows()

    @property
    def _share(self) -> float:
        return held_share(len(self.samples), self.share)

    def thinned(self, most: int) -> "Splitter":
        """The same rules, on a sample of the rows."""
        if len(self.samples) <= most:
            return self
        rows = self.samples.thinned_rows(most)
        samples, named = self.samples.take(rows), self.named and (self.named[0], numbered(self.named[1][rows]))

        def find_units() -> Units:
            units = self.find_units().take(rows)
            if units.repeats is None and samples.numbers:
                return units._replace(repeats=samples.pooled.replicates)
            return units

        return Splitter(samples, find_units, None, self.seed, named)
