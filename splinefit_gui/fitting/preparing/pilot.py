"""A small Gaussian process that weighs one choice of scales against another, before any method has run."""

from typing import NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array, squared_distances
from splinefit_gui.base.parallel import checkpoint

MOST_ROWS = 160
_LENGTHS = (0.15, 0.5, 1.5, None)  # for inputs that run from −1 to 1; None is a plane
_NOISE_RATIOS = np.logspace(-11, 2, 40)


class Evidence(NamedTuple):
    likelihood: float  # its logarithm
    misses: Array  # each row's value as predicted from the others, less its own


def weigh(u: Array, y: Array, weights: Array) -> Evidence:
    """The likelihood of `y` under the best of a few smooth priors, with the noise profiled out."""
    roots, mean = np.sqrt(weights / weights.mean()), np.average(y, weights=weights)
    plane, squares = 1 + u @ u.T, squared_distances(u, u) / u.shape[1]
    best = Evidence(-np.inf, y)
    for length in _LENGTHS:
        checkpoint()
        prior = plane if length is None else plane + np.exp(-squares / (2 * length**2))
        values, vectors = np.linalg.eigh(prior * np.outer(roots, roots))
        modes = vectors.T @ (roots * (y - mean))
        variances = np.maximum(values, 0) + _NOISE_RATIOS[:, None]
        misfits = (modes**2 / variances).mean(axis=1) + 1e-300
        likelihoods = np.log(roots).sum() - 0.5 * (len(y) * np.log(misfits) + np.log(variances).sum(axis=1))
        if likelihoods.max() > best.likelihood:
            inverse = vectors / variances[likelihoods.argmax()]
            residuals = (inverse @ modes) / np.einsum("ij,ij->i", inverse, vectors) / roots
            best = Evidence(float(likelihoods.max()), -residuals)
    return best
