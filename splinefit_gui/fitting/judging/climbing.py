"""A quick look for higher or lower predictions near given points, for the verdict."""

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.models.model import Model

_TRIALS = 50


def _merits(model: Model, output: int, sign: int, points: Array) -> Array:
    checkpoint()
    merits, inside = np.full(len(points), -np.inf), model.support.contains(points)
    merits[inside] = sign * model.predict_columns(points[inside])[:, output]
    return merits


def climb(model: Model, output: int, sign: int, starts: Array, rounds: int) -> tuple[Array, Array]:
    """From each start, a supported point where `sign` × the output is greater, and that product there.

    A shrinking random search: it needs no gradient, and simply ignores points off the ragged region.
    """
    random, support = np.random.default_rng(0), model.support
    best = starts
    spans = np.ptp(support.scaled(np.array([support.low, support.high])), axis=0)
    for radius in np.geomspace(0.1, max(0.1 * 0.75**rounds, 1e-4), rounds):
        moves = random.standard_normal((len(best), _TRIALS, len(spans))) * radius * spans
        trials = support.unscaled((support.scaled(best)[:, None] + moves).reshape(-1, len(spans))).reshape(moves.shape)
        trials[:, 0] = best
        merits = _merits(model, output, sign, trials.reshape(-1, len(spans))).reshape(len(best), _TRIALS)
        best = trials[np.arange(len(best)), merits.argmax(axis=1)]
    return best, merits.max(axis=1)
