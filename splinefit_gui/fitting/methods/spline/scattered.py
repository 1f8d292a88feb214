"""Penalised least squares on scattered rows. One pass builds the normal equations; the rest is free of the row count."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from splinefit_gui.base.arrays import Array, blocks, grid_points
from splinefit_gui.base.parallel import Batch, checkpoint
from splinefit_gui.fitting.methods.spline.banded import Pattern, dense, pattern_for
from splinefit_gui.fitting.methods.spline.evidence import Solution, evidence, scanned_smoothing
from splinefit_gui.fitting.methods.spline.penalty import Penalty
from splinefit_gui.fitting.samples import Samples
from splinefit_gui.models.cores.basis import BLOCK_ROWS, Axis, Factor, TensorRows
from splinefit_gui.models.cores.bspline import BSpline

MOST_LEFT_OUT_ROWS = 12_000  # beyond this, generalised cross-validation is as good and needs no pass
_MOST_SCANNED_COEFFICIENTS = 100


@cache
def _pair_places(degree: int, width: int, last: bool) -> tuple[Array, Array, Array]:
    places = np.arange(degree * width + 1)
    left, right = places // width, places // width + places % width
    keep = slice(None) if last else right <= degree  # the kernels need the last axis without holes
    return left[keep], right[keep], places[keep]


def _pair_rows(factors: Sequence[Factor], shape: Sequence[int], width: int) -> TensorRows:
    """Each row's share of a stencil: the products of its B-splines, two at a time."""
    from splinefit_gui.models.cores.bspline_kernels import pair_products

    pairs = []
    for k, (first, values, _) in enumerate(factors, 1):
        left, right, places = _pair_places(values.shape[1] - 1, width, k == len(factors))
        products = np.empty((len(first), len(places)))
        pair_products(values, left, right, products)
        pairs.append(Factor(first * width, products, places))
    return TensorRows(pairs, [length * width for length in shape])


class ScatteredSystem:
    """BᵀWB and BᵀWy for one grid and one output."""

    def __init__(self, samples: Samples, axes: Sequence[Axis], drift_span: float = 1.0) -> None:
        self.samples, self.axes, self.rows = samples, tuple(axes), len(samples)
        # To a trend much longer than the drift, drifting rows are as good as this many independent ones.
        self.independent_rows = self.rows / drift_span
        self.shape = tuple(axis.count for axis in axes)
        self._width = max(axis.degree for axis in axes) + 1
        self._block = BLOCK_ROWS if self._width ** len(axes) <= 36 else BLOCK_ROWS // 16
        self._gram = np.zeros([part for length in self.shape for part in (length, self._width)])
        self.right, self._total = np.zeros(self.shape), 0.0
        self._kept: list[TensorRows] = []  # a short curve's rows, which each of its trials asks for again
        with Batch(self._accumulate, blocks(self.rows, 8 * self._block)) as parts:
            for gram, right, total in parts:
                self._gram += gram
                self.right += right
                self._total += total
        self.y_range = float(samples.y.min()), float(samples.y.max())
        self._widened = {self._width: self._gram.ravel()}
        self.typical = self.rows / math.prod(self.shape)  # the size of a diagonal entry

    def _factors(self, u: Array) -> list[Factor]:
        return [axis.basis(column) for axis, column in zip(self.axes, u.T, strict=True)]

    def _accumulate(self, share: slice) -> tuple[Array, Array, float]:
        gram, right, total, part = np.zeros(self._gram.shape), np.zeros(self.shape), 0.0, self.samples.take(share)
        for block in blocks(len(part), self._block):
            checkpoint()
            factors, y = self._factors(part.u[block]), part.y[block, 0]
            weights = np.ones(len(y)) if part.weights is None else part.weights[block]
            singles, pairs = TensorRows(factors, self.shape), _pair_rows(factors, self.shape, self._width)
            pairs.scatter(gram, weights)
            singles.scatter(right, weights * y)
            if len(y) == self.rows and len(self.shape) == 1:
                self._kept = [singles, pairs]
            total += float(weights * y @ y)
        return gram, right, total

    def gram(self, width: int) -> Array:
        if width not in self._widened:
            self._widened[width] = np.pad(self._gram, [(0, 0), (0, width - self._width)] * len(self.shape)).ravel()
        return self._widened[width]

    def pattern(self, penalty: Penalty) -> Pattern:
        return pattern_for(self.shape, penalty.width)

    def normal_stencil(self, penalty: Penalty, parameters: Array) -> Array:
        return self.gram(penalty.width) + self.rows * penalty.strengths(parameters) @ penalty.stencils

    def factor(self, penalty: Penalty, stencil: Array) -> Array:
        # The ridge settles what neither the data nor the penalty sees, such as the slope across a line of points.
        try:
            return self.pattern(penalty).factor(stencil, 1e-13 * self.typical)
        except np.linalg.LinAlgError:  # there, a stiff penalty's rounding has outweighed the ridge
            return self.pattern(penalty).factor(stencil, 1e-13 * max(self.typical, 10 * float(stencil.max())))

    def coefficients(self, penalty: Penalty, stencil: Array) -> Array:
        return self.pattern(penalty).solve(self.factor(penalty, stencil), self.right)

    def solve(self, penalty: Penalty, parameters: Array) -> Solution:
        pattern, strengths = self.pattern(penalty), self.rows * penalty.strengths(parameters)
        stencil = self.normal_stencil(penalty, parameters)
        factor = self.factor(penalty, stencil)
        coefficients = pattern.solve(factor, self.right)
        inverse, square = pattern.folded_inverse(factor), pattern.folded_square(coefficients)
        checkpoint()
        energies = np.maximum(penalty.stencils @ square, 0)
        # yᵀy − cᵀb cancels on nearly exact data. Below its rounding error it says nothing, so that is added.
        rounding = 1e-14 * self._total + 2e-16 * float(np.abs(stencil) @ np.abs(square)) + 1e-300
        misfit = max(self._total - float(np.vdot(coefficients, self.right)), 0) + rounding
        log_determinant = 2 * float(np.log(factor[:, 0]).sum())
        cost, gradient = evidence(
            penalty,
            penalty.spectra,
            strengths,
            self.independent_rows,
            misfit,
            log_determinant,
            energies,
            penalty.stencils @ inverse,
        )
        freedom = float(np.clip(self.gram(penalty.width) @ inverse, 1, self.rows))
        return Solution(
            parameters,
            coefficients,
            inverse,
            freedom,
            max(misfit - float(strengths @ energies), rounding),
            cost,
            gradient,
        )

    def scan(self, penalty: Penalty) -> Array:
        """The best smoothing, where a curve is short enough to try them all, and otherwise NaN."""
        if not penalty.order < self.shape[0] <= _MOST_SCANNED_COEFFICIENTS:
            return np.array([np.nan])
        gram = dense(self._gram)
        return scanned_smoothing(gram, self.right, self._total, penalty, self.rows, self.independent_rows)

    def spline(self, solution: Solution) -> BSpline:
        return BSpline(self.axes, solution.coefficients)

    def _variances(self, penalty: Penalty, solution: Solution, u: Array) -> Array:
        parts = (
            _pair_rows(self._factors(u[block]), self.shape, penalty.width) for block in blocks(len(u), self._block)
        )
        return np.concatenate([part.gather(solution.inverse) for part in parts])

    def variance_on_grid(self, penalty: Penalty, solution: Solution, nodes: Sequence[Array]) -> Array:
        """The fit's posterior variance, in units of the noise's."""
        return self._variances(penalty, solution, grid_points(nodes))

    def residuals(self, penalty: Penalty, solution: Solution) -> tuple[Array, Array]:
        """Each row's residual, and what it would be had the row been left out."""
        samples, kept = self.samples, self._kept
        predicted = kept[0].gather(solution.coefficients) if kept else self.spline(solution).predict(samples.u)[:, 0]
        residuals = samples.y[:, 0] - predicted
        if self.rows > MOST_LEFT_OUT_ROWS:
            return residuals, residuals
        is_kept = kept and penalty.width == self._width
        leverage = kept[1].gather(solution.inverse) if is_kept else self._variances(penalty, solution, samples.u)
        leverage *= 1 if samples.weights is None else samples.weights
        # A leverage within rounding of 1 gives no estimate; the row then counts as badly predicted.
        return residuals, np.where(leverage < 1 - 1e-7, residuals / np.maximum(1 - leverage, 1e-7), 1.0)
