"""Tells drifting noise from detail in one series, by its spectrum.

The power of a random walk falls as the square of the frequency, down to the spacing of the rows. That of a smooth
curve falls at least as the fourth power, into white noise.
"""

from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array, robust_deviation

FEWEST_ROWS = 60
_BANDS = 36
_LAG = 6
_TREND_DEGREE = 8
_FEWEST_WAVELENGTHS = 5
_MOST_IN_BAND = 150  # no model here is exact, so a band of very many frequencies counts as this many
_WHITE_SHARES = np.array([0, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.96, 0.99, 1])
_LARGEST_STEP = 4  # robust deviations; a longer one is a jump in the signal, which would pass for a walk


class Drift(NamedTuple):
    evidence: float  # the log likelihood of drift, less that of smooth detail
    span: float  # how many rows hold as much news as one independent row would


def _band_powers(series: Array) -> tuple[Array, Array, Array]:
    """For bands of the cosine transform: their frequency, how many terms they count as, and their mean power."""
    steps = np.diff(series)
    limit = _LARGEST_STEP * robust_deviation(steps - np.median(steps)) or np.inf
    series = np.concatenate([[0], np.cumsum(np.clip(steps, np.median(steps) - limit, np.median(steps) + limit))])
    count = len(series)
    powers = np.abs(np.fft.rfft(np.concatenate([series, series[::-1]]))[:count]) ** 2
    edges = np.unique(np.geomspace(1, count, _BANDS + 1).astype(int))
    sizes = np.diff(edges)
    frequencies = 2 * np.sin(np.pi * np.sqrt(edges[:-1] * (edges[1:] - 1)) / (2 * count))
    means = np.add.reduceat(powers[: edges[-1]], edges[:-1]) / sizes
    return frequencies, sizes, means / (means.max() or 1.0) + 1e-30


def measure_drift(series: Array) -> Drift:
    """`series` is in the order of measurement, and about evenly spaced."""
    frequencies, sizes, powers = _band_powers(series)
    counts, lowest = np.minimum(sizes, _MOST_IN_BAND), frequencies[0]
    corners = np.geomspace(3 * lowest, 1, 12)[:, None, None]
    trend_ends = np.geomspace(lowest / 2, 2, 14)[:, None]
    trends = np.concatenate([(trend_ends / frequencies) ** power for power in (4, 8)])[:, None, None]

    def best(power: int) -> tuple[float, float]:
        """Of noise whose power falls so beyond a corner, over a white floor, under a trend: likelihood and span."""
        coloured = 1 / (1 + (frequencies / corners) ** power)
        # The floor is a share of the power where the coloured part has all but ended.
        last = 1 / (1 + (np.minimum(2.0, 8 * corners if power > 2 else 2.0) / corners) ** 2)
        white = _WHITE_SHARES[:, None]
        noise = white + (1 - white) * coloured / last
        shapes = noise + noise[..., :1] * trends
        costs = np.log(shapes) @ counts + counts.sum() * np.log((powers / shapes) @ counts)
        chosen = noise[np.unravel_index(costs.argmin(), costs.shape)[1:]]
        return -0.5 * float(costs.min()), float(chosen[0] / np.average(chosen, weights=sizes))

    walk, span = best(2)
    return Drift(walk - max(best(4)[0], best(8)[0]), span)


def wanders_throughout(series: Array) -> bool:
    """Whether rows a few apart differ more than neighbours do in most places, and not only at a few steps or peaks."""
    near, apart = (robust_deviation(series[2 * lag :] - 2 * series[lag:-lag] + series[: -2 * lag]) for lag in (1, _LAG))
    # Over the lag a walk grows as its root, and a smooth curve as its square.
    return bool(1 + 4 / np.sqrt(len(series)) < apart / (near or np.inf) < _LAG)


def is_smoothed_noise(series: Array) -> bool:
    """Whether the wiggles are smooth but random, as after a filter or resampling: of many wavelengths, alike
    throughout, and spread like normal noise. Tones, chirps and peaks each fail one of these."""
    terms = np.polynomial.chebyshev.chebvander(np.linspace(-1, 1, len(series)), _TREND_DEGREE)
    wiggles = series - terms @ np.linalg.lstsq(terms, series)[0]
    squares, powers = wiggles**2, np.abs(np.fft.rfft(wiggles)) ** 2
    if not squares.mean() > 1e-12 * series.var():
        return False
    quarters = [part.mean() for part in np.array_split(squares, 4)]
    is_smooth = wiggles[1:] @ wiggles[:-1] > squares.sum() / 2
    has_many_wavelengths = powers.sum() ** 2 > _FEWEST_WAVELENGTHS * (powers @ powers)
    is_normal = 2.1 < np.mean(squares**2) / squares.mean() ** 2 < 4.5  # a tone has 1.5, and normal noise 3
    return bool(is_smooth and has_many_wavelengths and is_normal and max(quarters) < 6 * min(quarters))


def evenly_spaced(x: Array) -> Array:
    """Places as dense as the sorted `x` is, without its random spacing, which would turn a slope into a walk."""
    ranks = np.linspace(0, len(x) - 1, 9)
    return np.interp(np.arange(len(x)), ranks, np.interp(ranks, np.arange(len(x)), x))


def series_without_trend(u: Array, y: Array) -> Array:
    """For rows in the order of measurement: `y`, less most of what the inputs explain row by row."""
    if u.shape[1] == 1 and (np.diff(u[:, 0]) >= 0).all():
        trend = np.polynomial.Chebyshev(
            np.linalg.lstsq(np.polynomial.chebyshev.chebvander(u[:, 0], _TREND_DEGREE), y)[0]
        )
        return y - trend(u[:, 0]) + trend(evenly_spaced(u[:, 0]))
    degree = 4 if u.shape[1] <= 3 else 2 if u.shape[1] <= 12 else 1
    factors = [np.ones(len(u)), *u.T]
    terms = np.column_stack([np.prod(term, axis=0) for term in combinations_with_replacement(factors, degree)])
    return y - terms @ np.linalg.lstsq(terms, y)[0]
