"""A model's residuals as the fit itself weighed them: on its scale, and with the rows' weights."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from splinefit_gui.base.arrays import Array, robust_deviation, squared_distances
from splinefit_gui.base.parallel import checkpoint

_OUTLIER_DEVIATIONS = 6
_OUTLIER_STEPS = 2.5
_NEIGHBOURS = 15
_MOST_NEIGHBOURS_SEARCHED = 2000
NEGLIGIBLE = 0.02  # of the output's spread; no error as small as this is worth a finding


@dataclass(frozen=True, eq=False)
class Residuals:
    u: Array  # (rows, inputs), as the core sees them
    y: Array  # (rows, outputs)
    predicted: Array
    weights: Array
    categories: tuple[int, ...] = ()  # among the inputs

    def __len__(self) -> int:
        return len(self.y)

    @cached_property
    def errors(self) -> Array:
        return (self.y - self.predicted) * np.sqrt(self.weights)[:, None]

    @cached_property
    def mean(self) -> Array:
        return self.y[0] + self.weights @ (self.y - self.y[0]) / self.weights.sum()

    @cached_property
    def rms(self) -> Array:
        """For each output."""
        return np.sqrt(np.einsum("ro,ro->o", self.errors, self.errors) / self.weights.sum())

    def spread_about(self, mean: Array) -> Array:
        return np.sqrt(self.weights @ (self.y - mean) ** 2 / self.weights.sum())

    @cached_property
    def spread(self) -> Array:
        return self.spread_about(self.mean)

    @cached_property
    def unit_points(self) -> Array:
        """The inputs as shares of their ranges, for finding neighbours. Another level is a whole range away."""
        spans = np.ptp(self.u, axis=0)
        spans[list(self.categories)] = 1
        return (self.u - self.u[0]) / np.where(spans > 0, spans, 1)

    def take(self, rows: Array) -> "Residuals":
        return Residuals(self.u[rows], self.y[rows], self.predicted[rows], self.weights[rows], self.categories)


def resolution(values: Array) -> float:
    """The step between values that were counted or rounded, and so repeat; or 0."""
    steps = np.diff(np.sort(values[:_MOST_NEIGHBOURS_SEARCHED]))
    is_lone = np.count_nonzero(values != np.median(values)) < len(values) / 20  # a few spikes on a flat line
    return float(steps[steps > 0].min()) if 0 < np.count_nonzero(steps) < len(steps) / 2 and not is_lone else 0.0


def find_outliers(rows: Residuals, is_robust: bool) -> Array:
    """Rows far beyond the errors of all rows and of their neighbours. The latter spares noisy or misfitted zones.

    A robust fit may have ignored a whole run of rows, so there the neighbourhood is wider, and its middle counts.
    """
    sizes = np.abs(rows.errors)
    bulk = np.array([robust_deviation(column) for column in rows.errors.T])
    limit = np.maximum(_OUTLIER_DEVIATIONS * bulk, NEGLIGIBLE * rows.spread)
    suspects = np.flatnonzero(((sizes > limit) & (rows.spread > 0)).any(axis=1))
    if len(rows) < _NEIGHBOURS or not len(suspects):
        return suspects[:0]
    limit = np.maximum(limit, [_OUTLIER_STEPS * resolution(column) for column in rows.y.T])
    # `deviations` is that quantile of the size of normal noise.
    if is_robust:
        count, share, deviations = min(3 * _NEIGHBOURS, len(rows)), 0.5, 0.6745
    else:
        count, share, deviations = _NEIGHBOURS, 0.75, 1.15
    checkpoint()
    searched = slice(None, None, -(-len(rows) // _MOST_NEIGHBOURS_SEARCHED))
    distances = squared_distances(rows.unit_points[suspects], rows.unit_points[searched])
    nearest = np.argpartition(distances, count - 1, axis=1)[:, :count]
    local = np.quantile(sizes[searched][nearest], share, axis=1) / deviations
    return suspects[(sizes[suspects] > np.maximum(limit, _OUTLIER_DEVIATIONS * local)).any(axis=1)]


def neighbour_correlation(series: Array) -> float:
    """The correlation of each value with the next, less what chance could give."""
    centred = series - series.mean()
    return float(centred[1:] @ centred[:-1] / (centred @ centred or 1.0) - 2 / np.sqrt(len(series)))
