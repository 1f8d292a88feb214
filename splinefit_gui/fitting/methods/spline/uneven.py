"""Weights for noise that varies, found from the rows. Quiet stretches are then followed closely, and noisy ones smoothed."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array, grid_points
from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.core.noise import NORMAL_DISPERSION, find_trends
from splinefit_gui.fitting.methods.spline.design import Trial, pilot_designer, plain_design
from splinefit_gui.fitting.methods.spline.scattered import ScatteredSystem
from splinefit_gui.fitting.samples import Samples
from splinefit_gui.models.cores.bspline import BSpline
from splinefit_gui.models.spreads import Tabulated
from splinefit_gui.models.uncertainty import Trend, fit_variance_factor, variance_factor

FEWEST_ROWS = 60
_MOST_ROWS = 2000
_WORTH_WEIGHTING = 10  # the ratio of the larger variances to the smaller
_QUIETEST = 0.005  # of the mean variance; no few rows may take over the fit


class Unevenness(NamedTuple):
    pilot: BSpline
    trends: tuple[Trend, ...]

    def variances(self, u: Array) -> Array:
        return np.maximum(variance_factor(self.trends, u, self.pilot.predict(u)[:, 0]), _QUIETEST)

    def weighted(self, samples: Samples) -> Samples:
        weights = 1 / self.variances(samples.u)
        return replace(samples, weights=weights / weights.mean())

    def as_if_even(self, spread: Tabulated, samples: Samples) -> Tabulated:
        """The weighted fit's spread without the noise's pattern, which the bands put in for every model."""
        table = spread.table
        local = self.variances(grid_points([axis.breaks for axis in table.axes]))
        scale = np.mean(1 / self.variances(samples.u)) * fit_variance_factor(local)
        return replace(
            spread, table=BSpline(table.axes, table.coefficients / np.sqrt(scale).reshape(table.coefficients.shape))
        )


def _unevenness(trial: Trial) -> Unevenness | None:
    spline, rows = trial.system.spline(trial.solution), trial.system.samples
    # A stride is fair here, and cheap: only the sizes of residuals count, not where they lie.
    rows = rows.take(slice(None, None, len(rows) // _MOST_ROWS + 1))
    predicted = spline.predict(rows.u)[:, 0]
    trends = find_trends(rows.u, predicted, (rows.y[:, 0] - predicted) ** 2, NORMAL_DISPERSION)
    if not trends:
        return None
    quiet, noisy = np.quantile(variance_factor(trends, rows.u, predicted), [0.05, 0.95])
    return Unevenness(spline, trends) if noisy > _WORTH_WEIGHTING * quiet else None


def looks_uneven(trial: Trial) -> bool:
    return isinstance(trial.system, ScatteredSystem) and _unevenness(trial) is not None


def find_unevenness(job: Job) -> Unevenness | None:
    """From a plain pilot fit, so that the weights do not depend on the settings."""
    samples = job.samples.thinned(10 * _MOST_ROWS)
    return _unevenness(pilot_designer(job, samples).fit(plain_design(samples)))


def unweighted_error(trial: Trial) -> float:
    """The mean square error that each row would have, were it left out."""
    system = trial.system
    assert isinstance(system, ScatteredSystem)
    residuals, left_out = system.residuals(trial.penalty, trial.solution)
    if trial.leaves_out:
        return float(np.mean(left_out**2))
    return float(np.mean(residuals**2)) / max(1 - trial.solution.freedom / system.rows, 1e-9) ** 2
