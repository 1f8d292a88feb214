"""Sets the width of a model's bands from its residuals, and widens them to what its unseen points showed."""

import math
from dataclasses import replace
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.fitting.core.noise import NORMAL_DISPERSION, find_trends
from splinefit_gui.fitting.judging.residuals import Residuals, neighbour_correlation
from splinefit_gui.models.uncertainty import Scatter, Trend, variance_factor

_CHECKED_LEVELS = np.array([0.5, 0.8, 0.9, 0.95, 0.99, 0.999])
_FEWEST_IN_TAIL = 5
_FOLD_ALLOWANCE = 2
_CHANCE = 3  # standard errors


class Fitted(NamedTuple):
    """One output's fit."""

    rows: Residuals  # perhaps a sample
    all_rows: int
    freedom: float
    drift_span: float = 1.0
    is_exact: bool = False  # a formula without noise: whatever is left is the fit's own error
    estimated_noise: float | None = None  # the method's, for a fit that leaves no residual
    stated_noise: float | None = None  # from σ, for a row of weight 1

    @property
    def spare(self) -> float:
        """The degrees of freedom that are left to measure the noise with."""
        return self.all_rows / self.drift_span - self.freedom

    @property
    def leverage(self) -> float:
        """The fit's mean variance at its rows, over the noise's."""
        return min(self.freedom * self.drift_span / self.all_rows, 1.0)

    @property
    def variance(self) -> float | None:
        """Of the noise in a row of weight 1, as the residuals show it."""
        return float(np.mean(self.rows.errors**2)) / (1 - self.leverage) if self.spare >= 0.5 else None

    @property
    def scatter_over_sigma(self) -> float | None:
        """The scatter as a multiple of the stated σ, where chance cannot explain the difference."""
        if not self.stated_noise or self.variance is None:
            return None
        ratio = self.variance / self.stated_noise**2
        # The cube root of a reduced χ² is nearly normal (Wilson and Hilferty).
        deviation = math.sqrt(2 / (9 * self.spare))
        return math.sqrt(ratio) if abs(ratio ** (1 / 3) - 1 + deviation**2) > _CHANCE * deviation else None


class Tested(NamedTuple):
    """One output's unseen points."""

    rows: Residuals
    final_errors: Array | None  # of the delivered model at the same rows; None for a formula's noise-free points
    units: int
    kept_share: float


def _noise(fitted: Fitted) -> tuple[float, float] | None:
    """The variance of a row of weight 1, and the degrees of freedom of that figure. A stated σ counts as exact."""
    if fitted.stated_noise and (fitted.scatter_over_sigma or 1) <= 1:
        return fitted.stated_noise**2, math.inf
    return None if fitted.variance is None else (fitted.variance, max(fitted.spare, 1))


def _unexplained(fitted: Fitted, tested: Tested, noise: float) -> float:
    """The mean square at unseen points, beyond what the noise and the fit's standard error account for."""
    squares = tested.rows.errors[:, 0] ** 2
    if tested.final_errors is None:
        return max(float(squares.mean()) - noise * fitted.leverage, 0.0)
    # Setting each row against its own final residual cancels the luck of which rows were held.
    rises = squares - tested.final_errors**2
    expected = noise * (1 + fitted.leverage / tested.kept_share)
    return max(float(np.mean(fitted.rows.errors**2) + rises.mean()) - expected, 0.0)


def _smooth_share(rows: Residuals) -> float:
    """For a curve: how much of the residuals runs on from row to row, and so is the fit's error and not noise."""
    if rows.u.shape[1] != 1:
        return 0.0
    return max(neighbour_correlation(rows.errors[np.argsort(rows.u[:, 0], kind="stable"), 0]), 0.0)


def _stretches(standardised: Array) -> tuple[tuple[float, float], ...]:
    """Where errors are clearly not normal: how their quantiles compare with the normal ones."""
    levels = _CHECKED_LEVELS[len(standardised) * (1 - _CHECKED_LEVELS) >= _FEWEST_IN_TAIL]
    sizes, normal = np.sort(np.abs(standardised)), NormalDist()
    if len(levels) < 2 or not sizes.any():
        return ()
    z = np.array([normal.inv_cdf((1 + level) / 2) for level in levels])
    quantiles = sizes[np.ceil(levels * len(sizes)).astype(int)] / math.sqrt(np.mean(sizes**2))
    chance = np.sqrt(levels * (1 - levels) / len(sizes)) / (2 * np.array(list(map(normal.pdf, z))))
    if (np.abs(quantiles - z) <= _CHANCE * chance).all():
        return ()
    ratios = quantiles / z
    # Beyond the last level that the rows can show, nothing says that the tail is light.
    return *zip(z.tolist(), ratios.tolist(), strict=True), (float(z[-1]) + 1, max(float(ratios[-1]), 1.0))


def _given_trends(rows: Residuals) -> tuple[Trend, ...]:
    """The variance that the weights imply, as a function of the point, since a new point comes with no weight."""
    if not np.ptp(rows.weights):
        return ()
    variances = 1 / rows.weights
    level = Trend(0, np.zeros(1), np.log([variances.mean()]))
    return level, *find_trends(rows.u, rows.predicted[:, 0], variances, least_dispersion=0.01)


def calibrate(fitted: Fitted, tested: Tested | None) -> Scatter | None:
    """None if nothing shows how large the noise is."""
    known = None if fitted.is_exact else _noise(fitted)
    if known is None and tested is None:
        guess = float(fitted.rows.rms[0]) if fitted.estimated_noise is None else fitted.estimated_noise
        return Scatter(0.0, 0.0, guess) if fitted.is_exact or fitted.estimated_noise is not None else None
    noise, freedom = known or (0.0, math.inf)
    misfit = 0.0 if tested is None else _unexplained(fitted, tested, noise)
    if known and fitted.drift_span == 1 and not fitted.stated_noise:
        smooth = noise * _smooth_share(fitted.rows)
        noise, misfit = noise - smooth, misfit + smooth
    total = noise * (1 + fitted.leverage) + misfit
    # Both parts come from the same rows, so they err together and their degrees of freedom do not add up.
    doubt = (total - misfit) / freedom + misfit / (max(tested.units - 1, 1) if tested else fitted.all_rows)
    freedom = total / doubt if doubt > 1e-300 else math.inf
    # A fold has fewer rows and less care than the delivered fit, so its fit may err a few times more in any case.
    # That much counts as noise: it widens a prediction, but says nothing against the fit itself.
    ordinary = min(misfit, _FOLD_ALLOWANCE * noise * fitted.leverage)
    noise, misfit = noise + ordinary / (1 + fitted.leverage), misfit - ordinary
    gain = math.sqrt(noise * fitted.drift_span)
    scatter = Scatter(math.sqrt(noise), gain, math.sqrt(misfit), freedom, _given_trends(fitted.rows))

    shows_noise = tested is not None and (tested.final_errors is not None or fitted.is_exact)
    rows = tested.rows if tested and shows_noise and 4 * len(tested.rows) >= len(fitted.rows) else fitted.rows
    errors, predicted = rows.errors[:, 0], rows.predicted[:, 0]
    # Rows that err together show less than as many independent ones would.
    together = max(fitted.drift_span, len(tested.rows) / tested.units if tested and rows is tested.rows else 1)
    # The error against an exact formula always has a pattern. Its broadest trend is enough.
    found = find_trends(rows.u, predicted, errors**2, NORMAL_DISPERSION * together, 1 if fitted.is_exact else 3)
    if found:
        errors = errors / np.sqrt(variance_factor(found, rows.u, predicted))
        freedom = min(freedom, len(rows) / sum(len(trend.places) for trend in found))
    stretches = _stretches(errors[:: math.ceil(together)])
    return replace(scatter, freedom=freedom, found=found, stretches=stretches)
