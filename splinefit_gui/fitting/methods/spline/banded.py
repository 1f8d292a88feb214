"""Symmetric matrices over a grid of coefficients that couple only near neighbours.

Every such matrix here is a sum of Kronecker products of symmetric bands. It is therefore symmetric along each axis
on its own, and is kept as a *stencil*: entry [i₁, d₁, i₂, d₂, …] couples coefficients i and i + d, for d ≥ 0.
"""

import math
from functools import lru_cache
from itertools import product

import numpy as np

from splinefit_gui.base.arrays import Array, outer
from splinefit_gui.base.lapack import factor_band, solve_band
from splinefit_gui.base.parallel import checkpoint

_MOST_DENSE = 64


def bandwidth(shape: tuple[int, ...], width: int) -> int:
    lengths = sorted(shape)
    return sum(min(width - 1, length - 1) * math.prod(lengths[:k]) for k, length in enumerate(lengths))


def solve_work(shape: tuple[int, ...], width: int) -> int:
    """Floating-point operations in one Cholesky factorisation."""
    return math.prod(shape) * bandwidth(shape, width) ** 2


class Pattern:
    """Where each entry of a stencil sits in LAPACK's band storage."""

    def __init__(self, shape: tuple[int, ...], width: int) -> None:
        self.shape, self.size, self.band = shape, math.prod(shape), bandwidth(shape, width)
        self.stencil_shape = [part for length in shape for part in (length, width)]
        longest_first = np.argsort([-length for length in shape], kind="stable")  # gives the narrowest band
        self.rank = np.arange(self.size).reshape([shape[k] for k in longest_first]).transpose(np.argsort(longest_first))
        entries = np.arange(math.prod(self.stencil_shape)).reshape(self.stencil_shape)
        pairs = []
        for shift in product(*(range(1 - min(width, length), min(width, length)) for length in shape)):
            if tuple(shift[k] for k in longest_first) >= (0,) * len(shape):
                near = tuple(slice(max(-d, 0), length - max(d, 0)) for d, length in zip(shift, shape, strict=True))
                far = tuple(slice(max(d, 0), length - max(-d, 0)) for d, length in zip(shift, shape, strict=True))
                entry = tuple(
                    part for d, length in zip(shift, shape, strict=True) for part in (slice(length - abs(d)), abs(d))
                )
                pairs.append((entries[entry].ravel(), self.rank[near].ravel(), self.rank[far].ravel()))
        entry_of, columns, rows = map(np.concatenate, zip(*pairs, strict=True))
        slots = columns * (self.band + 1) + rows - columns
        checkpoint()
        in_memory_order = np.argsort(slots)
        self._entries, self._columns, self._rows, self._slots = (
            a[in_memory_order] for a in (entry_of, columns, rows, slots)
        )
        self._copies = np.where(self._rows == self._columns, 1.0, 2.0)
        self._panel = int(np.clip(self.band // 3, 16, 48))
        self._panel_slots = (
            self._columns * (self._panel + self.band) + self._rows - self._columns // self._panel * self._panel
        )

    def _ranked(self, table: Array) -> Array:
        vector = np.empty(self.size)
        vector[self.rank] = table
        return vector

    def factor(self, stencil: Array, ridge: float) -> Array:
        checkpoint()
        band = np.zeros((self.size, self.band + 1))
        band.ravel()[self._slots] = stencil.ravel()[self._entries]
        band[:, 0] += ridge
        factor_band(band)
        return band

    def solve(self, factor: Array, right: Array) -> Array:
        return np.ascontiguousarray(solve_band(factor, self._ranked(right))[self.rank])

    def _fold(self, values: Array) -> Array:
        return np.bincount(self._entries, values * self._copies, math.prod(self.stencil_shape))

    def folded_square(self, table: Array) -> Array:
        """F with F·stencil = cᵀAc, for the coefficients c in `table`."""
        vector = self._ranked(table)
        return self._fold(vector[self._rows] * vector[self._columns])

    def folded_inverse(self, factor: Array) -> Array:
        """F with F·stencil = trace(Z A), where Z is the inverse of the factored matrix.

        Only Z's band is needed. Takahashi's recursion finds it from the last row up, here a panel of rows at a time.
        """
        height, band = self._panel, self.band
        if self.size <= _MOST_DENSE:  # the whole inverse takes fewer calls
            from scipy.linalg.lapack import dpbtrs

            return self._fold(dpbtrs(factor.T, np.eye(self.size), lower=True)[0][self._rows, self._columns])
        count = -(-self.size // height)
        padded = np.zeros((count * height, height + band + 1))
        padded[: self.size, : band + 1] = factor
        padded[self.size :, 0] = 1
        # Reading the rows one place shorter shears the band into rows of the dense upper factor.
        panels = padded.reshape(count, -1)[:, : height * (height + band)].reshape(count, height, height + band)
        checkpoint()
        pivots = np.linalg.inv(panels[:, :, :height])
        links, corners = -(pivots @ panels[:, :, height:]), pivots @ pivots.swapaxes(1, 2)
        inverse = np.empty((count, height, height + band))
        window, previous = np.zeros((2, height + band, height + band))
        for k in reversed(range(count)):
            if k % 16 == 0:
                checkpoint()
            window[height:, height:] = previous[:band, :band]
            side = np.matmul(links[k], previous[:band, :band], out=window[:height, height:])
            window[height:, :height] = side.T
            corner = corners[k] + side @ links[k].T
            window[:height, :height] = (corner + corner.T) / 2  # rounding that breaks the symmetry would grow
            inverse[k] = window[:height]
            window, previous = previous, window
        return self._fold(inverse.ravel()[self._panel_slots])


_short_pattern, _large_pattern = lru_cache(maxsize=64)(Pattern), lru_cache(maxsize=6)(Pattern)


def pattern_for(shape: tuple[int, ...], width: int) -> Pattern:
    return (_short_pattern if math.prod(shape) <= 1000 and len(shape) == 1 else _large_pattern)(shape, width)


def kronecker(bands: list[Array]) -> Array:
    """The stencil of a Kronecker product of bands, each (coefficients, width)."""
    return outer([band.ravel() for band in bands]).ravel()


@lru_cache(maxsize=32)
def _dense_places(size: int, width: int) -> Array:
    rows, columns = np.indices((size, size))
    gaps = np.abs(rows - columns)
    return np.where(gaps < width, np.minimum(rows, columns) * width + gaps, size * width)


def dense(band: Array) -> Array:
    """A curve's stencil, (coefficients, width), as the whole symmetric matrix."""
    return np.append(band, 0.0)[_dense_places(*band.shape)]
