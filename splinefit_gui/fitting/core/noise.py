"""How noise varies: its log variance as a sum of broken lines, each kept only if the evidence calls for it."""

import numpy as np

from splinefit_gui.base.arrays import Array, thinned
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.models.uncertainty import THE_PREDICTION, Trend

NORMAL_DISPERSION = 2.0  # the relative variance of the square of normal noise
_MOST_ROWS, _MOST_TRENDS, _ROWS_PER_KNOT = 2000, 3, 10
_KNOT_COUNTS = (2, 3, 5, 9)
_BINS = 8
_WORTH_A_FIT = 14  # the χ² over the bins, with 7 degrees of freedom, that chance exceeds once in 20 times


def _unevenness(places: Array, sizes: Array) -> float:
    """A quick χ² for whether `sizes` differ from one part of the range to another."""
    span = np.ptp(places)
    if not span:
        return 0.0
    bins = ((places - places.min()) * ((_BINS - 1e-9) / span)).astype(np.intp)
    sums, counts = np.bincount(bins, sizes - sizes.mean()), np.bincount(bins)
    return float(np.sum(sums**2 / np.maximum(counts, 1)) / (sizes.var() or 1.0))


def _broken_line(places: Array, squares: Array, count: int) -> tuple[Array, Array]:
    """Knots, and the log variance at them, by Fisher scoring for a gamma model."""
    # Half by rank and half by distance, so that neither a crowd nor a stray row takes all the knots.
    shares = np.linspace(0, 1, count)
    knots = (np.quantile(places, shares) + places.min() + shares * np.ptp(places)) / 2
    hats = np.column_stack([np.interp(places, knots, unit) for unit in np.eye(count)])
    # A little stiffness settles a knot that has no rows near it.
    bends = np.diff(np.eye(count), axis=0)
    inverse = np.linalg.inv(hats.T @ hats + 1e-2 * bends.T @ bends)
    logs = inverse @ (hats.T @ np.log(squares))
    logs += np.log(np.mean(squares * np.exp(-hats @ logs)))
    for _ in range(6):
        logs += np.clip(inverse @ (hats.T @ (squares * np.exp(-hats @ logs) - 1)), -1, 1)
    return knots, logs


def find_trends(u: Array, predicted: Array, squares: Array, least_dispersion: float) -> tuple[Trend, ...]:
    """Trends of `squares` over the inputs and the prediction. Their factor is 1 where `squares` is at its mean."""
    rows = thinned(len(squares), _MOST_ROWS)
    if len(rows) < 2 * _ROWS_PER_KNOT or not squares[rows].any():
        return ()
    features = {**dict(enumerate(u[rows].T)), THE_PREDICTION: predicted[rows]}
    left = squares[rows] / squares[rows].mean() + 1e-8
    trends: list[Trend] = []
    while len(trends) < _MOST_TRENDS:
        checkpoint()
        sizes = np.sqrt(left)
        unevenness = {feature: _unevenness(places, sizes) for feature, places in features.items()}
        best, most = None, 0.0
        for feature in sorted(unevenness, key=unevenness.__getitem__)[-2:]:
            for count in _KNOT_COUNTS if unevenness[feature] > _WORTH_A_FIT else ():
                if count * _ROWS_PER_KNOT > len(rows):
                    break
                knots, logs = _broken_line(features[feature], left, count)
                fitted = np.interp(features[feature], knots, logs)
                ratios = left * np.exp(-fitted)
                # Heavy tails make chance patterns likelier, and show as a larger dispersion.
                dispersion = max(float(np.mean((ratios - 1) ** 2)), least_dispersion)
                gain = 2 * (len(rows) * (np.log(left.mean()) + 1) - np.sum(fitted + ratios)) / dispersion
                evidence = gain - (count - 1) * np.log(len(rows)) - 2 * np.log(len(features))
                if evidence > most:
                    best, most = (Trend(feature, knots, logs), ratios), evidence
        if best is None:
            break
        trends.append(best[0])
        left = best[1]
        del features[best[0].feature]
    return tuple(trends)
