"""A number with its interval, and the error of any weighted sum of predictions."""

import math
from typing import TYPE_CHECKING, Self

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.models.spreads import smoothing_correlation

if TYPE_CHECKING:
    from splinefit_gui.models.model import Model


class Estimate(float):
    """A number that knows its interval.

    Attributes
    ----------
    value, low, high : float
        The ends are NaN for a model that has no bands.
    """

    low: float
    high: float

    def __new__(cls, value: float, low: float = math.nan, high: float = math.nan) -> Self:
        estimate = super().__new__(cls, value)
        estimate.low, estimate.high = float(low), float(high)
        return estimate

    @classmethod
    def around(cls, value: float, half_width: float) -> Self:
        return cls(value, value - half_width, value + half_width)

    @property
    def value(self) -> float:
        return float(self)


def require_level(level: float) -> None:
    if not 0 < level < 1:
        raise InputError(tr("The level of an interval lies between 0 and 1, such as 0.95."))


def _correlations(model: "Model", u: Array, output: int) -> list[Array]:
    """The one that the model knows; or else the two extremes, of which the worse will count."""
    assert model.uncertainty
    covariance = model.uncertainty.spread.covariance(u, output)
    if covariance is not None and np.diag(covariance).any():
        sizes = np.sqrt(np.maximum(np.diag(covariance), 1e-300))
        return [np.clip(covariance / sizes / sizes[:, None], -1, 1)]
    low, high = model.scaling.scale_inputs(np.array([model.support.low, model.support.high]))
    freedoms = np.full(len(low), model.core.size ** (1 / max(len(low), 1)))
    return [np.ones((len(u), len(u))), smoothing_correlation((u - low) / np.where(high > low, high - low, 1), freedoms)]


def half_widths(model: "Model", output: int, points: Array, weights: Array, level: float) -> Array:
    """Of the confidence interval of each sum `weights` @ prediction at `points`. `weights` is (sums, points)."""
    require_level(level)
    if (uncertainty := model.uncertainty) is None:
        return np.full(len(weights), np.nan)
    scale, scatter = model.scaling.outputs[output], uncertainty.scatters[output]
    with np.errstate(all="ignore"):
        u = model.scaling.scale_inputs(points)
        scaled = model.bounded(model.core.predict(u))
        spread = np.broadcast_to(uncertainty.spread.at(u), scaled.shape)[:, output]
        errors = scatter.deviations(u, scaled[:, output], spread)[0] * scale.spread
        errors *= scale.to_user(scaled[:, output]) if scale.log_floor else 1
        terms = weights * errors
        variances = [np.einsum("ij,ij->i", terms @ each, terms) for each in _correlations(model, u, output)]
    return scatter.quantile(level) * np.sqrt(np.maximum(np.max(variances, axis=0), 0))
