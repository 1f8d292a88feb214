"""The supported region among three inputs or more: balls around the rows, and along the links between neighbours."""

from collections.abc import Callable

import numpy as np

from splinefit_gui.base.arrays import Array, squared_distances, thinned
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.fitting.preparing.region.spacing import (
    DECIMALS,
    MOST_BALLS,
    MOST_POINTS,
    NEIGHBOURS,
    holding,
    links_across,
    neighbours,
    unit_points,
)
from splinefit_gui.fitting.splitting.units import Units, centroids
from splinefit_gui.models.support import Balls

_MOST_NUMBERS = 1000
_MOST_TURNED_INPUTS = 24
_OWN_REACH = 0.9  # of the distance to the fourth neighbour, which nearly every new row would be within
_FLATTEST = 0.02  # how thin a ball may be, beside its length


def _turn(points: Array) -> Array | None:
    """A map under which the points spread alike in every direction, if they are far from doing so already."""
    inputs = points.shape[1]
    if inputs > _MOST_TURNED_INPUTS or len(points) < 2:
        return None
    variances, directions = np.linalg.eigh(np.cov(points.T))
    widths = np.sqrt(np.maximum(variances / variances[-1], _FLATTEST**2))
    return None if widths[0] > 0.5 else np.round(directions / widths, DECIMALS)


def _small_balls(points: Array, sweeps: Array | None) -> tuple[Array, Array]:
    """A ball on each point, and one on each link to a neighbour. Links fill the region in without widening it."""
    nearest, distances = neighbours(points)
    inputs, spacing = points.shape[1], distances[:, : NEIGHBOURS // 2].max(axis=1)
    own = np.maximum(spacing, np.median(spacing) / 2) * _OWN_REACH
    pieces = [(points, own), ((points[:, None] + points[nearest]).reshape(-1, inputs) / 2, distances.ravel() / 2)]
    if sweeps is not None:
        starts, ends = links_across(points, sweeps)
        steps = points[ends] - points[starts]
        pieces += [(points[starts] + steps * along, np.linalg.norm(steps, axis=1) / 5) for along in (1 / 6, 0.5, 5 / 6)]
    centres, radii = zip(*pieces, strict=True)
    return np.concatenate(centres), np.concatenate(radii)


def _merged(centres: Array, radii: Array, rows: Array) -> tuple[Array, Array]:
    """A bounded number of balls that hold about what the small ones did."""
    inputs = centres.shape[1]
    most = int(np.clip(_MOST_NUMBERS // (inputs + 1), 4, MOST_BALLS))
    seeds = np.vstack([centres[thinned(len(centres), MOST_POINTS)], rows[thinned(len(rows), MOST_POINTS)]])
    chosen, away = [0], np.full(len(seeds), np.inf)
    for _ in range(most - 1):  # each next seed is the one farthest from all so far, so stray rows get their own
        offsets = seeds - seeds[chosen[-1]]
        np.minimum(away, np.einsum("ij,ij->i", offsets, offsets), out=away)
        chosen.append(int(away.argmax()))
    checkpoint()
    _, owners = np.unique(squared_distances(centres, seeds[chosen]).argmin(axis=1), return_inverse=True)
    middles = np.round(centroids(centres, owners), DECIMALS)
    reaches = np.zeros(len(middles))
    np.maximum.at(reaches, owners, np.hypot(np.linalg.norm(centres - middles[owners], axis=1), radii))
    return middles, reaches


def find_balls(s: Array, find_units: Callable[[], Units]) -> Balls | None:
    points, sweeps = unit_points(s, find_units())
    if len(points) < 2:
        return None
    turn = _turn(points)
    points, rows = (table if turn is None else table @ turn for table in (points, s))
    centres, radii = _small_balls(points, sweeps)
    return Balls(*holding(*_merged(centres, radii, rows), rows, float(np.median(radii))), turn)
