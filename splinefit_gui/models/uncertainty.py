"""How far a model may be from the truth, and from a new measurement. Everything here is in scaled units."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, NamedTuple, Self

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.language import phrase
from splinefit_gui.models.cores.core import finite_array
from splinefit_gui.models.spreads import Spread, load_spread, save_spread

CONFIDENCE, PREDICTION = "confidence", "prediction"
BAND_NAMES = {CONFIDENCE: phrase("{level:g}% confidence"), PREDICTION: phrase("{level:g}% prediction")}
USUAL_LEVEL = 0.95

THE_PREDICTION = -1  # as the position of a feature; the others are the inputs
# About a quarter of a smooth fit's error is its smoothing, which was set for the mean noise and not the local.
_SMOOTHING_SHARE = 0.25


class Trend(NamedTuple):
    """The logarithm of a variance, as a broken line along one input or along the prediction."""

    feature: int
    places: Array
    logs: Array


def variance_factor(trends: Sequence[Trend], u: Array, predicted: Array) -> Array:
    logs = np.zeros(len(u))
    for feature, places, values in trends:
        logs += np.interp(predicted if feature == THE_PREDICTION else u[:, feature], places, values)
    return np.exp(logs)


def fit_variance_factor(local: Array) -> Array:
    """How the fit's own variance follows a `local` factor in that of the noise."""
    return local + _SMOOTHING_SHARE * (1 - local)


@dataclass(frozen=True)
class Scatter:
    """What the residuals of one output showed."""

    noise: float  # the standard deviation of a typical measurement
    gain: float  # turns the model's spread into its standard error
    misfit: float = 0.0  # the error at unseen points that neither of those explains
    freedom: float = math.inf  # Student's degrees of freedom
    given: tuple[Trend, ...] = ()  # how the σ or the weights that came with the rows vary
    found: tuple[Trend, ...] = ()  # how the residuals vary beyond that
    stretches: tuple[tuple[float, float], ...] = ()  # for noise that is not normal: z, and its quantile over z

    def deviations(self, u: Array, predicted: Array, spread: Array) -> tuple[Array, Array]:
        """The standard errors of the fit, and of its prediction of a new measurement."""
        local = variance_factor(self.found, u, predicted)
        scatter = local * variance_factor(self.given, u, predicted)  # the spread has the given part in it already
        fit = (self.gain * spread) ** 2 * fit_variance_factor(local) + self.misfit**2 * scatter
        return np.sqrt(fit), np.sqrt(fit + self.noise**2 * scatter)

    def quantile(self, level: float) -> float:
        """How many standard errors an interval reaches to either side."""
        if self.freedom == math.inf:
            return NormalDist().inv_cdf((1 + level) / 2)
        from scipy.special import stdtrit

        return float(stdtrit(self.freedom, (1 + level) / 2))

    def half_width(self, u: Array, predicted: Array, spread: Array, kind: str, level: float) -> Array:
        z, quantile = NormalDist().inv_cdf((1 + level) / 2), self.quantile(level)
        of_fit, of_measurement = self.deviations(u, predicted, spread)
        if kind == CONFIDENCE:
            return quantile * of_fit
        stretch = np.interp(z, *np.transpose(self.stretches)) if self.stretches else 1.0
        return quantile * np.maximum(stretch * of_measurement, of_fit)

    def to_json(self) -> dict[str, Any]:
        trends = {
            name: [{"feature": k, "places": places.tolist(), "logs": logs.tolist()} for k, places, logs in side]
            for name, side in (("given", self.given), ("found", self.found))
        }
        return {**vars(self), **trends, "freedom": self.freedom if self.freedom < math.inf else None}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        given, found = (
            tuple(Trend(int(t["feature"]), *finite_array([t["places"], t["logs"]], 2, -1)) for t in saved[name])
            for name in ("given", "found")
        )
        noise, gain, misfit = finite_array([saved["noise"], saved["gain"], saved["misfit"]], 3).tolist()
        stretches = tuple((float(z), float(stretch)) for z, stretch in saved["stretches"])
        return cls(noise, gain, misfit, float(saved["freedom"] or math.inf), given, found, stretches)


@dataclass(frozen=True, eq=False)
class Uncertainty:
    spread: Spread
    scatters: tuple[Scatter, ...]  # one for each output

    def half_widths(self, u: Array, predicted: Array, kind: str, level: float) -> Array:
        """(rows, outputs), like `predicted`."""
        spreads = np.broadcast_to(self.spread.at(u), predicted.shape)
        columns = zip(self.scatters, predicted.T, spreads.T, strict=True)
        return np.column_stack([scatter.half_width(u, at, spread, kind, level) for scatter, at, spread in columns])

    def to_json(self) -> dict[str, Any]:
        return {"spread": save_spread(self.spread), "outputs": [scatter.to_json() for scatter in self.scatters]}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        return cls(load_spread(saved["spread"]), tuple(map(Scatter.from_json, saved["outputs"])))
