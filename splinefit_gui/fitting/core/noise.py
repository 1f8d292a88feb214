"""How noise varies: its log variance as a sum of broken lines, each kept only if the evidence calls for it."""

import numpy as np

from splinefit_gui.base.arrays import Array, thinned
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.models.uncertainty import THE_PREDICTION, Trend

NORMAL_DISPERSION = 2.0  # the relative variance of the square of normal noise
_MOST_ROWS, _ROWS_PER_KNOT = 2000, 10
_KNOT_COUNTS = (2, 3, 5, 9)
_WIDEST_LOG = 18
_COARSE_BINS, _FINE_BINS = 8, 40
_WORTH_A_FIT = 14  # the χ² over the coarse bins that chance exceeds once in 20 times


def _unevenness(places: Array, sizes: Array) -> float:
    """A quick χ² for whether `sizes`, with mean 0 and variance 1, differ from one part of the range to another."""
    low, high = places.min(), places.max()
    if low == high:
        return 0.0
    bins = ((places - low) * ((_COARSE_BINS - 1e-9) / (high - low))).astype(np.intp)
    return float((np.bincount(bins, sizes) ** 2 / np.maximum(np.bincount(bins), 1)).sum())


class _Bins:
    """Runs of rows along one feature. Their means are all that a gamma model needs."""

    def __init__(self, places: Array, squares: Array) -> None:
        order, count = np.argsort(places), min(len(places), _FINE_BINS)
        edges = np.arange(count + 1) * len(places) // count
        self.sizes, self.ends = np.diff(edges), places[order[[0, -1]]]
        self.places, self.means, self.mean_squares = (
            np.add.reduceat(values[order], edges[:-1]) / self.sizes for values in (places, squares, squares**2)
        )

    def broken_line(self, count: int) -> tuple[Array, Array, Array]:
        """Knots, the log variance at them, and that at the bins; by Fisher scoring."""
        # Half by rank and half by distance, so that neither a crowd nor a stray row takes all the knots.
        shares, (low, high), units = np.arange(count) / (count - 1), self.ends, np.eye(count)
        knots = np.interp(shares * (len(self.places) - 1), np.arange(len(self.places)), self.places)
        knots = (knots + low + shares * (high - low)) / 2
        hats = np.maximum(1 - np.abs(np.interp(self.places, knots, np.arange(count))[:, None] - np.arange(count)), 0)
        bends, weighted = units[1:] - units[:-1], hats.T * self.sizes
        # A little stiffness settles a knot that has no rows near it.
        solver = np.linalg.solve(weighted @ hats + 1e-2 * bends.T @ bends, weighted)
        logs = np.clip(solver @ np.log(self.means), -_WIDEST_LOG, _WIDEST_LOG)
        for _ in range(4):
            logs += np.clip(solver @ (self.means * np.exp(-hats @ logs) - 1), -1, 1)
        return knots, logs, hats @ logs

    def gain(self, logs: Array, least_dispersion: float) -> float:
        """Twice the log likelihood that these log variances gain over a constant one."""
        rows, ratios = self.sizes.sum(), self.means * np.exp(-logs)
        # Heavy tails make chance patterns likelier, and show as a larger dispersion.
        dispersion = self.sizes @ (self.mean_squares * np.exp(-2 * logs) - 2 * ratios + 1) / rows
        constant = rows * (np.log(self.sizes @ self.means / rows) + 1)
        return float(2 * (constant - self.sizes @ (logs + ratios)) / max(dispersion, least_dispersion))


def _best_trend(features: dict[int, Array], squares: Array, least_dispersion: float) -> Trend | None:
    sizes = np.sqrt(squares)
    sizes = (sizes - sizes.mean()) / (sizes.std() or 1.0)
    unevenness = {feature: _unevenness(places, sizes) for feature, places in features.items()}
    bar = max(_WORTH_A_FIT * max(least_dispersion / NORMAL_DISPERSION, 1), max(unevenness.values()) / 2)
    best, most = None, 0.0
    for feature in sorted((k for k in features if unevenness[k] > bar), key=unevenness.__getitem__)[-2:]:
        bins = _Bins(features[feature], squares)
        for count in (count for count in _KNOT_COUNTS if count * _ROWS_PER_KNOT <= len(squares)):
            knots, logs, at_bins = bins.broken_line(count)
            charge = (count - 1) * np.log(len(squares)) + 2 * np.log(len(features))
            if (evidence := bins.gain(at_bins, least_dispersion) - charge) > most:
                best, most = Trend(feature, knots, logs), evidence
    return best


def find_trends(
    u: Array, predicted: Array, squares: Array, least_dispersion: float, most: int = 3
) -> tuple[Trend, ...]:
    """Trends of `squares` over the inputs and the prediction. Their factor is 1 where `squares` is at its mean."""
    rows = thinned(len(squares), _MOST_ROWS)
    if len(rows) < 2 * _ROWS_PER_KNOT or not squares[rows].any():
        return ()
    features = {**dict(enumerate(u[rows].T)), THE_PREDICTION: predicted[rows]}
    left = squares[rows] / squares[rows].mean() + 1e-8
    trends: list[Trend] = []
    while features and len(trends) < most and (trend := _best_trend(features, left, least_dispersion)):
        checkpoint()
        trends.append(trend)
        left = left * np.exp(-np.interp(features.pop(trend.feature), trend.places, trend.logs))
    return tuple(trends)
