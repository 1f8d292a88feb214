"""The highest and lowest predictions within the supported region."""

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.models.model import Model

_STARTS, _TRIALS, _ROUNDS = 4, 50, 16


def find_extreme(model: Model, output: int, sign: int, rows: Array) -> tuple[Array, float]:
    """Where `sign` × the output is greatest, and the output there. `rows` are points known to be supported.

    A shrinking random search: it needs no gradient, and simply ignores points off the ragged region.
    """
    random, low, high = np.random.default_rng(0), model.support.low, model.support.high

    def merit(points: Array) -> Array:
        return np.where(model.in_range(points), sign * model.predict_columns(points)[:, output], -np.inf)

    points = np.vstack([rows, random.uniform(low, high, (1000, len(low)))])
    best = points[np.argsort(-merit(points))[:_STARTS]]
    for radius in np.geomspace(0.1, 1e-4, _ROUNDS):
        moves = random.standard_normal((len(best), _TRIALS, len(low))) * radius * (high - low)
        moves[:, 0] = 0
        trials = np.clip(best[:, None] + moves, low, high)
        best = trials[np.arange(len(best)), merit(trials.reshape(-1, len(low))).reshape(len(best), -1).argmax(axis=1)]
    values = merit(best)
    return best[values.argmax()], sign * float(values.max())
