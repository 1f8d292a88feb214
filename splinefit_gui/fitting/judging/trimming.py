"""Among many inputs, even the ground between neighbours is wide enough for a model to run wild on.

Where a model leaves the measured outputs far behind, it is extrapolating, so the support draws back from there.
"""

from dataclasses import replace

import numpy as np

from splinefit_gui.base.arrays import Array, squared_distances
from splinefit_gui.base.parallel import in_parallel
from splinefit_gui.fitting.judging.climbing import climb
from splinefit_gui.models.model import Model
from splinefit_gui.models.support import Balls

_FEWEST_INPUTS = 3
_MARGIN = 0.15  # of the outputs' range
_PROBES, _ROUNDS = 4000, 12
_CLEARANCE = 0.85  # of the distance to a wild point
_MOST_BALLS = 256


def _wild_points(model: Model, low: Array, high: Array, random: np.random.Generator) -> Array:
    def excess(x: Array) -> Array:
        scaled = model.scaling.scale_outputs(model.predict_columns(x))
        return np.stack([scaled - high, low - scaled]) / np.where(high > low, high - low, np.inf)

    x = model.support.sample(_PROBES, random)
    beyond = excess(x)

    def wildest(lead: Array) -> Array:
        side, output = lead
        peaks = climb(model, output, 1 - 2 * side, x[np.argsort(-beyond[side, :, output])[:16]], rounds=10)[0]
        return peaks[excess(peaks).max(axis=(0, 2)) > _MARGIN]

    leads = np.argwhere(beyond.max(axis=1, initial=0) > _MARGIN / 2)[:4]
    return np.vstack([x[beyond.max(axis=(0, 2)) > _MARGIN], *in_parallel(wildest, leads)])


def _drawn_back(balls: Balls, wild: Array, rows: Array) -> Balls | None:
    """Smaller balls that avoid `wild`, and new ones for the rows that they drop. None if that takes too many."""

    def room(centres: Array) -> Array:
        return _CLEARANCE * np.sqrt(squared_distances(centres, wild).min(axis=1))

    centres, radii = balls.centres, np.minimum(balls.radii, room(balls.centres)).round(6)
    dropped = rows[Balls(centres, radii).depth(rows) < 1e-6]
    while len(dropped):
        if len(radii) == _MOST_BALLS:
            return None
        centre = dropped[:1].round(6)
        radius = round(max(min(float(room(centre)[0]), np.median(balls.radii) / 2), 1e-4), 6)
        centres, radii = np.vstack([centres, centre]), np.append(radii, radius)
        dropped = dropped[np.linalg.norm(dropped - centre, axis=1) > radius - 1e-6]
    return Balls(centres, radii, balls.turn)


def trimmed(model: Model, x: Array, y: Array) -> Model:
    """`x` holds the rows, which stay in range, and `y` their scaled outputs."""
    support, random = model.support, np.random.default_rng(0)
    balls = next((region for region in support.regions if isinstance(region, Balls)), None)
    if balls is None or len(model.scaling.used) - len(model.scaling.categories) < _FEWEST_INPUTS:
        return model
    turn = np.eye(x.shape[1]) if balls.turn is None else balls.turn
    for _ in range(_ROUNDS):
        wild = _wild_points(replace(model, bounds=None), y.min(axis=0), y.max(axis=0), random)
        if not len(wild) or not (balls := _drawn_back(balls, support.scaled(wild) @ turn, support.scaled(x) @ turn)):
            break
        model = replace(model, support=replace(support, regions=(balls,)))
    return model
