"""A model's residuals as the fit itself weighed them: on its scale, and with the rows' weights."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from splinefit_gui.base.arrays import Array, robust_deviation
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.models.support import squared_distances

_OUTLIER_DEVIATIONS = 6
_NEIGHBOURS = 15
_MOST_NEIGHBOURS_SEARCHED = 2000
NEGLIGIBLE = 0.02  # of the output's spread; no error as small as this is worth a finding


@dataclass(frozen=True, eq=False)
class Residuals:
    u: Array  # (rows, inputs), as the core sees them
    y: Array  # (rows, outputs)
    predicted: Array
    weights: Array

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
        """The inputs as shares of their ranges, for finding neighbours."""
        spans = np.ptp(self.u, axis=0)
        return (self.u - self.u[0]) / np.where(spans > 0, spans, 1)

    def take(self, rows: Array) -> "Residuals":
        return Residuals(self.u[rows], self.y[rows], self.predicted[rows], self.weights[rows])


def find_outliers(rows: Residuals) -> Array:
    """Rows far beyond the errors of all rows and of their neighbours. The latter spares noisy or misfitted zones."""
    sizes = np.abs(rows.errors)
    bulk = np.array([robust_deviation(column) for column in rows.errors.T])
    limit = np.maximum(_OUTLIER_DEVIATIONS * bulk, NEGLIGIBLE * rows.spread)
    suspects = np.flatnonzero(((sizes > limit) & (rows.spread > 0)).any(axis=1))
    if len(rows) < _NEIGHBOURS or not len(suspects):
        return suspects[:0]
    checkpoint()
    searched = slice(None, None, -(-len(rows) // _MOST_NEIGHBOURS_SEARCHED))
    distances = squared_distances(rows.unit_points[suspects], rows.unit_points[searched])
    nearest = np.argpartition(distances, _NEIGHBOURS - 1, axis=1)[:, :_NEIGHBOURS]
    local = np.quantile(sizes[searched][nearest], 0.75, axis=1) / 1.15  # the deviation that this quantile implies
    return suspects[(sizes[suspects] > np.maximum(limit, _OUTLIER_DEVIATIONS * local)).any(axis=1)]


def neighbour_correlation(series: Array) -> float:
    """The correlation of each value with the next, less what chance could give."""
    centred = series - series.mean()
    return float(centred[1:] @ centred[:-1] / (centred @ centred or 1.0) - 2 / np.sqrt(len(series)))
