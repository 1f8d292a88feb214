"""Choosing, from out-of-fold residuals, the winner and whatever is worth blending with it."""

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.nonnegative import nonnegative_least_squares

_EVENNESS = 0.75  # a ridge on the shares, which fades as the rows grow
_LEAST_SHARE = 0.15
_FEWEST_TO_BLEND = 20  # held values
_FARTHEST_BLENDED = 100  # times the least mean square error
_TIE = 0.005  # of the mean square error
_ROUNDING = 1e-14  # a scaled mean square error within which all are exact
_PRICE_OF_SIZE = 0.25  # standard errors that a model must gain for being ten times as large


def is_clearly_worse(losses: Array, leader: Array, margin: float) -> bool:
    """Whether the mean of paired `losses` exceeds the leader's by more than `margin` times, beyond chance."""
    gaps = losses - margin * leader
    return bool(gaps.mean() > 1.5 * gaps.std() / np.sqrt(len(gaps))) or bool(losses.mean() > 5 * margin * leader.mean())


def _stacked(residuals: Array, most: int) -> Array:
    """The shares of least error, drawn towards even ones, which last longer than those that chance favours."""
    products = residuals @ residuals.T
    products = products / (products.diagonal().min() + 1e-300)
    products += np.diag(products.diagonal()) * _EVENNESS / np.sqrt(residuals.shape[1]) + 1e-9 * np.eye(len(products))
    members = np.arange(len(products))
    while True:
        lower = np.linalg.cholesky(products[np.ix_(members, members)])
        shares = nonnegative_least_squares(lower.T, np.linalg.solve(lower, np.ones(len(members))))
        members, shares = members[shares > 0], shares[shares > 0] / shares.sum()
        if len(members) <= most and shares.min() >= _LEAST_SHARE:
            return np.bincount(members, shares, len(products))
        members = np.delete(members, shares.argmin())


def choose_shares(residuals: Array, sizes: list[int], most: int, steady: int | None = None) -> Array:
    """Shares for the rows of `residuals` (candidates, values), at most `most` of them above zero.

    The smallest candidate that is level with the best blend takes all. Among many candidates, one often leads by luck,
    so all but the `steady` one and the smallest of all carry a handicap: the standard error of their lead over it.
    """
    losses, alone = residuals**2, np.eye(len(residuals))
    errors = np.nan_to_num(losses.mean(axis=1), nan=np.inf)
    handicaps = np.zeros(len(errors))
    if steady is not None:
        handicaps = np.nan_to_num((losses - losses[steady]).std(axis=1)) / np.sqrt(losses.shape[1])
    shares = alone[(errors + handicaps).argmin()].copy()
    near = np.flatnonzero(errors <= _FARTHEST_BLENDED * errors.min())
    if most > 1 and residuals.shape[1] >= _FEWEST_TO_BLEND and 0 < errors.min() < np.inf:
        shares[near] = _stacked(residuals[near] * np.sqrt(1 + handicaps[near] / errors[near])[:, None], most)
    least, size = (shares[shares > 0] @ residuals[shares > 0]) ** 2, np.sum(sizes, where=shares > 0)
    handicaps[np.argmin(sizes)] = 0
    for k in np.argsort(sizes, kind="stable"):
        gaps = losses[k] - least
        chance = _PRICE_OF_SIZE * np.log10(max(size / max(sizes[k], 1), 1)) * gaps.std() / np.sqrt(len(gaps))
        if gaps.mean() + handicaps[k] <= chance + _TIE * least.mean() + _ROUNDING:
            return alone[k]
    return shares
