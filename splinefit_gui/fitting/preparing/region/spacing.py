"""How far apart the rows lie, and balls that are sure to hold them."""

import math

import numpy as np

from splinefit_gui.base.arrays import Array, squared_distances, thinned
from splinefit_gui.fitting.splitting.units import WIDE_GAP, Units, centroids
from splinefit_gui.models.support import Balls

MOST_POINTS = 1200
MOST_BALLS = 128  # keeps exports small
NEIGHBOURS = 8
DECIMALS = 6
SLACK = 1.00731  # keeps outlines off the nodes of round grids, where rounding would decide a point's side


def unit_points(s: Array, units: Units) -> tuple[Array, Array | None]:
    """A sample of the set points, or of the rows where there are none; and the sweep of each."""
    labels = np.arange(len(s)) if units.repeats is None else units.repeats
    chosen = thinned(int(labels.max()) + 1, MOST_POINTS)
    sweeps = None if units.sweeps is None else units.sweeps[np.unique(labels, return_index=True)[1]][chosen]
    return centroids(s, labels)[chosen], sweeps


def neighbours(points: Array) -> tuple[Array, Array]:
    """Each point's nearest others and their distances. Links that only a stray point would make lead nowhere."""
    from scipy.spatial import KDTree

    count = min(NEIGHBOURS, len(points) - 1)
    distances, nearest = (found[:, 1:] for found in KDTree(points).query(points, range(1, count + 2)))
    longest = WIDE_GAP * np.median(distances[:, count // 2][nearest], axis=1)
    is_near = distances <= longest[:, None]
    return np.where(is_near, nearest, np.arange(len(points))[:, None]), np.where(is_near, distances, 0)


def links_across(points: Array, sweeps: Array) -> tuple[Array, Array]:
    """The pairs of points that join each point to the two nearest other sweeps."""
    squares, others = squared_distances(points, points), []
    squares[sweeps[:, None] == sweeps] = np.inf
    for _ in range(2):
        nearest = squares.argmin(axis=1)
        others.append((nearest, squares[np.arange(len(points)), nearest]))
        squares[sweeps[nearest][:, None] == sweeps] = np.inf
    starts = np.tile(np.arange(len(points)), 2)
    ends, lengths = map(np.concatenate, zip(*others, strict=True))
    is_regular = np.isfinite(lengths) & (lengths <= WIDE_GAP**2 * np.median(others[1][1]))
    return starts[is_regular], ends[is_regular]


def holding(centres: Array, radii: Array, rows: Array, least: float) -> tuple[Array, Array]:
    """The balls, rounded, and grown or added to until they hold every row. A stray row gets one of radius `least`."""
    centres, radii = np.round(centres, DECIMALS), radii.copy()
    missed = rows[Balls(centres, radii).depth(rows) < 0]
    while len(missed) and len(radii) < 2 * MOST_BALLS:
        beyond = (np.sqrt(squared_distances(missed, centres)) - radii).min(axis=1)
        if beyond.max() <= least:
            break
        centres, radii = np.vstack([centres, np.round(missed[beyond.argmax()], DECIMALS)]), np.append(radii, least)
        missed = missed[np.linalg.norm(missed - centres[-1], axis=1) > least]
    nearest = (np.sqrt(squared_distances(missed, centres)) - radii).argmin(axis=1)
    np.maximum.at(radii, nearest, np.linalg.norm(missed - centres[nearest], axis=1))
    return centres, np.round(radii * SLACK + 10.0 ** (1 - DECIMALS) * math.sqrt(rows.shape[1]), DECIMALS)
