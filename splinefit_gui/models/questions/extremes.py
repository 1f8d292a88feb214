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

    spans = np.where(high > low, high - low, 1)
    known = (rows - low) / spans

    def squared_distances(points: Array) -> Array:
        unit = (points - low) / spans
        return (unit**2).sum(axis=1)[:, None] - 2 * unit @ known.T + (known**2).sum(axis=1)

    # Among many inputs, a point can pass for every pair of them and still be far from any row.
    between = squared_distances(rows[:300])
    reach = np.median(np.min(between, axis=1, where=between > 1e-12, initial=np.inf)) if len(low) > 2 else np.inf

    def merit(points: Array) -> Array:
        supported = model.in_range(points) & (squared_distances(points).min(axis=1) <= reach)
        return np.where(supported, sign * model.predict_columns(points)[:, output], -np.inf)

    points = np.vstack([rows, random.uniform(low, high, (1000, len(low)))])
    best = points[np.argsort(-merit(points))[:_STARTS]]
    for radius in np.geomspace(0.1, 1e-4, _ROUNDS):
        moves = random.standard_normal((len(best), _TRIALS, len(low))) * radius * (high - low)
        moves[:, 0] = 0
        trials = np.clip(best[:, None] + moves, low, high)
        best = trials[np.arange(len(best)), merit(trials.reshape(-1, len(low))).reshape(len(best), -1).argmax(axis=1)]
    values = merit(best)
    return best[values.argmax()], sign * float(values.max())
