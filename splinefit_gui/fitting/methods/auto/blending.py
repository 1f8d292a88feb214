"""Choosing, from out-of-fold residuals, the winner and whatever is worth blending with it."""

import numpy as np

from splinefit_gui.base.arrays import Array

_ROUNDS = 10
_LEAST_GAIN = 0.01  # of the mean square error
_LEAST_EVIDENCE = 0.8  # standard errors
_EQUAL = 0.004


def is_clearly_worse(losses: Array, leader: Array, margin: float) -> bool:
    """Whether the mean of paired `losses` exceeds the leader's by more than `margin` times, beyond chance."""
    gaps = losses - margin * leader
    return bool(gaps.mean() > 1.5 * gaps.std() / np.sqrt(len(gaps))) or bool(losses.mean() > 5 * margin * leader.mean())


def choose_shares(residuals: Array, sizes: list[int], most: int) -> Array:
    """Shares for the rows of `residuals` (candidates, values), at most `most` of them above zero."""
    products = residuals @ residuals.T
    errors, choices = products.diagonal(), np.eye(len(residuals))
    equals = np.flatnonzero(errors <= errors.min() * (1 + _EQUAL) + 1e-22 * residuals.shape[1])
    winner = min(equals, key=lambda k: sizes[k])
    # Greedy selection with replacement: coarse shares overfit far less than solved ones.
    counts, best, least = (
        choices[winner],
        choices[winner],
        errors[winner] * (1 - _LEAST_GAIN) - 1e-22 * residuals.shape[1],
    )
    for total in range(2, _ROUNDS + 1):
        options = (counts + choices[(counts > 0) | (np.count_nonzero(counts) < most)]) / total
        scores = np.einsum("ij,jk,ik->i", options, products, options)
        counts = np.round(options[scores.argmin()] * total)
        if scores.min() < least:
            best, least = counts / total, scores.min()
    # A gain that chance could explain does not pay for a larger model.
    gains = residuals[winner] ** 2 - (best @ residuals) ** 2
    return best if gains.mean() > _LEAST_EVIDENCE * gains.std() / np.sqrt(len(gains)) else choices[winner]
