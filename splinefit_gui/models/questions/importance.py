"""Which inputs matter: how far the prediction moves when one input takes the value of another row."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array, thinned
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.data.dataset import Dataset
from splinefit_gui.models.questions.estimates import Estimate, half_widths
from splinefit_gui.models.uncertainty import USUAL_LEVEL

if TYPE_CHECKING:
    from splinefit_gui.models.model import Model

_TYPICAL_ROWS = 500
_SWAPS = 1000
_AVERAGED_ROWS = 40
_PLACES = 17
_RESAMPLES = 200


class Effect(NamedTuple):
    """Of one input. `heights` is the mean prediction over the rows, were that input at each of `places`."""

    position: int
    share: Estimate  # its interval is for the luck of which rows were measured
    places: Array
    heights: Array
    change: Estimate  # in that mean, between the two `ends`
    ends: tuple[float, float]  # a low and a high value; for a category, its lowest and its highest level


def typical_rows(data: Dataset) -> Array:
    return data.inputs_at(thinned(len(data), _TYPICAL_ROWS))


def central_row(rows: Array) -> Array:
    """The row nearest to the middle: the middle itself may lie where there is no data."""
    spans = np.ptp(rows, axis=0)
    return rows[np.abs((rows - np.median(rows, axis=0)) / np.where(spans > 0, spans, 1)).sum(axis=1).argmin()]


def _squares(model: "Model", output: int, rows: Array) -> Array:
    """(inputs, rows): the mean squared move of each row's prediction. This is Jansen's total effect."""
    random = np.random.default_rng(0)
    repeats = math.ceil(_SWAPS / len(rows))
    own = model.predict_columns(rows)[:, output]
    low, high = np.nanmin(own), np.nanmax(own)
    others = np.concatenate([random.permutation(len(rows)) for _ in range(repeats)])
    squares = np.zeros(rows.T.shape)
    for k in model.scaling.used:
        checkpoint()
        swapped = np.tile(rows, (repeats, 1))
        swapped[:, k] = rows[others, k]
        # Where inputs go together, a swap makes points far from any row. What the model does there must not count.
        moved = np.clip(model.predict_columns(swapped)[:, output], low, high).reshape(repeats, -1)
        squares[k] = np.mean(np.nan_to_num((moved - own) / (high - low or 1)) ** 2, axis=0)
    return squares


def _shares_of(squares: Array) -> Array:
    totals = squares.sum(axis=0)
    return np.where(totals > 0, squares / np.where(totals > 0, totals, 1), 1 / len(squares))


def shares(model: "Model", output: int, rows: Array) -> list[tuple[int, Estimate]]:
    """Each input's position and share, the greatest first."""
    squares = _squares(model, output, rows)
    counts = np.random.default_rng(0).exponential(size=(len(rows), _RESAMPLES))
    ends = np.quantile(_shares_of(squares @ counts), [(1 - USUAL_LEVEL) / 2, (1 + USUAL_LEVEL) / 2], axis=1)
    return sorted(enumerate(map(Estimate, _shares_of(squares.sum(axis=1)), *ends)), key=lambda pair: -pair[1])


def _effect(model: "Model", output: int, rows: Array, k: int, share: Estimate) -> Effect:
    checkpoint()
    some = rows[np.random.default_rng(0).permutation(len(rows))[:_AVERAGED_ROWS]]
    codes, values = model.support.scales[k].codes, rows[:, k]
    places = np.array(codes) if codes else np.unique(np.quantile(values, np.linspace(0, 1, _PLACES), method="nearest"))

    def moved(values: Array) -> Array:
        points = np.tile(some, (len(values), 1))
        points[:, k] = np.repeat(values, len(some))
        return points

    heights = np.nan_to_num(model.predict_columns(moved(places))[:, output]).reshape(len(places), -1).mean(axis=1)
    ends = places[[heights.argmin(), heights.argmax()]] if codes else np.quantile(values, [0.1, 0.9], method="nearest")
    if ends[0] == ends[1]:
        ends = places[[0, -1]]
    points = moved(ends)
    weights = np.repeat([-1, 1], len(some)) / len(some)  # the mean at the second end, less that at the first
    change = weights @ model.predict_columns(points)[:, output]
    half = half_widths(model, output, points, weights[None], USUAL_LEVEL)[0]
    return Effect(k, share, places, heights, Estimate.around(change, half), (float(ends[0]), float(ends[1])))


def effects(model: "Model", output: int, rows: Array) -> list[Effect]:
    """The greatest first."""
    return [_effect(model, output, rows, k, share) for k, share in shares(model, output, rows)]
