"""Least squares with a ridge for each group of columns, as strong as the evidence says."""

from typing import NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.lapack import factor_dense, inverse_root
from splinefit_gui.base.nonnegative import nonnegative_least_squares
from splinefit_gui.base.parallel import checkpoint

_MOST_STEPS = 40
_SETTLED = 0.02  # of a coefficient, in the change of the effective number of them


class Ridged(NamedTuple):
    values: Array
    root: Array  # times its transpose, their covariance for noise of 1
    pulls: Array  # for each group
    used: Array  # the effective number of coefficients in each group
    squares: float
    cost: float  # −2 log evidence

    @property
    def freedom(self) -> float:
        return float(self.used.sum()) + 1


def fit_ridges(products: Array, groups: Array, rows: float, pulls: Array) -> Ridged:
    """`products` is [X y]ᵀ[X y], with the means taken out. The pulls follow MacKay's fixed point."""
    gram, right, total = products[:-1, :-1], products[:-1, -1], abs(products[-1, -1])
    least, before = 1e-13 * abs(gram.trace()) + 1e-300, np.zeros(len(pulls))
    for _ in range(_MOST_STEPS):
        checkpoint()
        factor = gram + np.diag(pulls[groups])
        factor_dense(factor)
        root = inverse_root(factor)
        values = root @ (right @ root)
        used = np.maximum(np.bincount(groups, 1 - pulls[groups] * np.einsum("ij,ij->i", root, root)), 1e-12)
        sizes, misfit = np.bincount(groups, values**2), max(total - values @ right, 0) + 1e-14 * total + 1e-300
        squares = max(misfit - pulls @ sizes, 1e-14 * total)
        cost = (rows - 1) * np.log(misfit) + 2 * np.log(factor.diagonal()).sum() - np.log(pulls[groups]).sum()
        found = Ridged(values, root, pulls, used, float(squares), float(cost))
        if np.abs(used - before).max() < _SETTLED:
            break
        noise = misfit / max(rows - 1, 1)
        pulls, before = np.clip(noise * used / (sizes + 1e-300), least, 1e8 * rows), used
    return found


def strong_columns(products: Array, options: list[int], rows: float) -> list[int]:
    """Forward selection, while the best of `options` explains more than any of them would by chance."""
    left, chosen = products[np.ix_([*options, -1], [*options, -1])], list[int]()
    floor = 1e-9 * left.diagonal() + 1e-300
    while len(chosen) < min(len(options), rows / 3) and left[-1, -1] > floor[-1]:
        gains = left[-1, :-1] ** 2 / np.maximum(left.diagonal(), floor)[:-1] / left[-1, -1]
        best = int(gains.argmax())
        if gains[best] < -np.expm1(-2 * np.log(len(options) + 1) / rows):
            break
        chosen.append(options[best])
        left = left - np.outer(left[best], left[best]) / max(left[best, best], floor[best])
    return chosen


def within_cone(fit: Ridged, constraints: Array) -> Array:
    """The likeliest values for which `constraints` @ values ≥ 0, through the dual problem."""
    if (constraints @ fit.values >= 0).all():
        return fit.values
    whitened = (constraints @ fit.root).T
    whitened /= np.linalg.norm(whitened, axis=0) + 1e-300
    start = np.linalg.solve(fit.root, fit.values)
    return fit.root @ (start + whitened @ nonnegative_least_squares(whitened, -start))
