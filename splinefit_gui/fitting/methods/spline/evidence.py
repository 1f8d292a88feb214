"""Choosing the smoothing by restricted maximum likelihood (REML)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.fitting.methods.spline.banded import dense
from splinefit_gui.fitting.methods.spline.penalty import Penalty

FIRST_SHRINKAGE = 0.02

_MOST_STEPS = 30
_SCAN = np.log([0.3, 0.08, 0.02, 0.005, *(0.0012 / 4.0 ** np.arange(8))])
_FINE_SCAN = np.linspace(0, 1, 80)
_MOST_SCANNED = 6  # the finest; a coarser grid has already tried the others


@dataclass(frozen=True)
class Solution:
    parameters: Array
    coefficients: Array
    inverse: Array  # of the normal matrix, in whatever form the system keeps it
    freedom: float  # the effective number of coefficients
    squares: float  # Σ weight·e²
    cost: float  # −2 log evidence, up to a constant
    gradient: Array


def evidence(
    penalty: Penalty,
    spectra: Array,
    strengths: Array,
    rows: float,
    misfit: float,
    log_determinant: float,
    energies: Array,
    traces: Array,
) -> tuple[float, Array]:
    """The cost (N − M) log D + log|A| − log|P|₊ with the noise profiled out, and its gradient.

    A is the normal matrix, P = Σ θₜPₜ the penalty with M zero eigenvalues, and D (`misfit`) the minimised objective.
    `energies` holds cᵀPₜc and `traces` tr(A⁻¹Pₜ).
    """
    eigenvalues = strengths @ spectra
    penalised = eigenvalues > 0
    eigenvalues = np.where(penalised, eigenvalues, 1)
    free = max(rows - int(np.count_nonzero(~penalised)), 1)
    cost = free * np.log(misfit) + log_determinant - np.log(eigenvalues).sum()
    by_term = strengths * (free / misfit * energies + traces - spectra @ (1 / eigenvalues))
    return float(cost), by_term @ penalty.exponents


def scanned_smoothing(
    gram: Array, right: Array, total: float, penalty: Penalty, rows: int, independent: float
) -> Array:
    """For a short curve: the best of all smoothings at once, in the basis that makes both matrices diagonal.

    It is NaN where the fit is so nearly exact that rounding would decide.
    """
    from scipy.linalg.lapack import dsygvd

    rough, power = rows * dense(penalty.stencils[0].reshape(len(gram), -1)), 2 * penalty.order
    balance, ((low,), (high,)) = gram.trace() / rough.trace(), penalty.bounds
    shares, vectors, failed = dsygvd(balance * rough, gram + balance * rough)
    if failed or shares[penalty.order] < 1e-13:
        return np.array([np.nan])
    shares[: penalty.order] = 0
    logs = low + (high - low) * _FINE_SCAN
    sizes = np.abs(1 - shares) + np.exp(power * logs)[:, None] * (shares / balance)
    misfits = total - (1 / sizes) @ (right @ vectors) ** 2
    log_misfits = np.log(np.maximum(misfits, 1e-13 * total) + 1e-300)
    costs = max(independent - penalty.order, 1) * log_misfits + np.log(sizes).sum(axis=1)
    costs -= (len(gram) - penalty.order) * power * logs
    if misfits[k := int(costs.argmin())] <= 1e-7 * total:
        return np.array([np.nan])
    if 0 < k < len(logs) - 1:  # the vertex of a parabola
        before, least, after = costs[k - 1 : k + 2].tolist()
        return logs[[k]] + (logs[1] - logs[0]) * (before - after) / (2 * (before + after - 2 * least) + 1e-300)
    return logs[[k]]


def best_smoothing(solve: Callable[[Array], Solution], penalty: Penalty, start: Array | None, fixed: Array) -> Solution:
    """Minimise the cost over the parameters whose `fixed` is NaN, by BFGS within the penalty's bounds.

    SciPy's L-BFGS-B needs as many solves, but `scipy.optimize` would lengthen the first fit and the package.
    """
    low, high = penalty.bounds
    free, axes = np.isnan(fixed), len(penalty.axes)
    if not free.any():
        return solve(np.clip(fixed, low - 3, high))
    low, high = (np.where(free, bound, np.clip(fixed, low - 3, high)) for bound in (low, high))

    def per_parameter(for_smoothing: float, for_shrinkage: float) -> Array:
        values = [for_smoothing] * axes
        return np.array([*values, for_shrinkage] if penalty.field else values)

    def even(log_smoothing: float) -> Array:
        return per_parameter(log_smoothing, np.log(FIRST_SHRINKAGE))

    # A curve is cheap to scan, and often has two minima: one for its trend and one for its ripple.
    if axes == 1:
        starts = [*map(even, _SCAN[np.log(0.1 / penalty.axes[0].count) < _SCAN][-_MOST_SCANNED:])]
        best = min(map(solve, np.unique(np.clip(starts, low, high), axis=0)), key=lambda solution: solution.cost)
    else:
        best = solve(np.clip(even(np.log(0.03)) if start is None else start, low, high))

    longest = per_parameter(2.5 / penalty.order, 2.5)
    curvature = np.diag(per_parameter(max(1.5 * penalty.order * best.freedom / axes**2, 4.0), 2.0))
    for _ in range(_MOST_STEPS):
        here, slope = best.parameters, best.gradient
        moving = ~(((here <= low) & (slope >= 0)) | ((here >= high) & (slope <= 0)))
        step = np.zeros(len(here))
        step[moving] = -np.linalg.lstsq(curvature[np.ix_(moving, moving)], slope[moving])[0]
        if -slope @ step < 0.02 + 1e-4 * best.freedom:
            break
        trial = solve(np.clip(here + step / max(1, np.abs(step / longest).max()), low, high))
        moved, turned = trial.parameters - here, trial.gradient - slope
        expected = curvature @ moved
        if not moved.any():
            break
        if moved @ turned < 0.1 * moved @ expected:  # Powell's damping keeps the curvature positive
            share = 0.9 * (moved @ expected) / (moved @ (expected - turned))
            turned = share * turned + (1 - share) * expected
        curvature += np.outer(turned, turned) / (moved @ turned) - np.outer(expected, expected) / (moved @ expected)
        if trial.cost < best.cost:
            best = trial
        else:
            curvature *= 2
    return best
