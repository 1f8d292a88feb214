"""The supported part of a plane: all but the empty discs that are too large for chance, covered with few large discs."""

from collections.abc import Callable

import numpy as np

from splinefit_gui.base.arrays import Array, grid_points, thinned
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.fitting.preparing.region.spacing import (
    MOST_BALLS,
    MOST_POINTS,
    holding,
    links_across,
    neighbours,
    unit_points,
)
from splinefit_gui.fitting.splitting.units import Units, distinct
from splinefit_gui.models.support import Balls

_PIXELS = 100
_PIXEL = 2 / (_PIXELS - 1)
_LEAST_HOLE = 3 * _PIXEL  # its radius
_CHANCE = 1.3  # times the distance to the eighth neighbour: such a disc would hold a dozen rows
_ACROSS_SWEEPS = 0.6  # of their distance
_SMOOTHING = 1.5  # pixels
_MARGIN = 0.2  # of a hole's least radius, how far the support reaches beyond the rows


def _pixels(points: Array) -> tuple[Array, ...]:
    return tuple(np.clip(np.rint((points + 1) / _PIXEL), 0, _PIXELS - 1).astype(np.intp).T)


def _nearest(marks: Array) -> tuple[Array, tuple[Array, ...]]:
    """For each pixel: the distance to the nearest marked one, and which that is."""
    from scipy.ndimage import distance_transform_edt

    distances, indices = distance_transform_edt(~marks, return_indices=True)
    return distances * _PIXEL, tuple(indices)


def _supported(rows: Array, points: Array, sweeps: Array | None) -> Array:
    """For each pixel. `points` show the spacing, which the rows themselves may hide by repeating."""
    from scipy.ndimage import gaussian_filter

    nearest, distances = neighbours(points)
    spacing = np.median(distances.max(axis=1)[nearest], axis=1)  # a point's own is too wide at an edge
    # No hole is judged against a denser crowd than usual, or chance clumps would make holes of their surroundings.
    least = _CHANCE * np.maximum(spacing, np.median(spacing))
    if sweeps is not None:
        starts, ends = links_across(points, sweeps)
        np.maximum.at(least, starts, _ACROSS_SWEEPS * np.linalg.norm(points[ends] - points[starts], axis=1))
    radii, occupied = np.zeros((_PIXELS, _PIXELS)), np.zeros((_PIXELS, _PIXELS), bool)
    radii[_pixels(points)], occupied[_pixels(rows)] = np.maximum(least, _LEAST_HOLE), True
    radii, away = radii[_nearest(radii > 0)[1]], _nearest(occupied)[0]
    is_centre = away > radii
    if not is_centre.any():
        return ~is_centre
    to_centre, centre = _nearest(is_centre)
    clearance = to_centre - away[centre] + np.maximum(_MARGIN * radii[centre], _PIXEL)
    return (gaussian_filter(clearance, _SMOOTHING, mode="nearest") >= 0) | (away <= _PIXEL)


def _cover(supported: Array) -> tuple[Array, Array]:
    """Large discs within the supported pixels, until every one is in a disc or right beside one."""
    places = grid_points([np.linspace(-1, 1, _PIXELS)] * 2)[supported.ravel()].astype(np.float32)
    across, up = np.ascontiguousarray(places.T)
    radii = (_nearest(~supported)[0][supported] - _PIXEL / 3).astype(np.float32)
    outside = np.full(len(radii), np.inf, np.float32)  # how far each pixel lies beyond the discs so far
    chosen = [int(radii.argmax())]
    while len(chosen) < MOST_BALLS:
        checkpoint()
        last = chosen[-1]
        np.minimum(outside, np.sqrt((across - across[last]) ** 2 + (up - up[last]) ** 2) - radii[last], out=outside)
        wanting = np.where(outside > _PIXEL * np.where(radii < 2 * _PIXEL, 0.8, 0), radii + outside, 0)
        if not wanting.any():
            break
        # The largest disc that reaches the pixel which most wants one
        target = wanting.argmax()
        reaches = (across - across[target]) ** 2 + (up - up[target]) ** 2 <= radii**2
        chosen.append(int((radii * reaches).argmax()))
    return places[chosen].astype(float), radii[chosen].astype(float)


def find_discs(s: Array, find_units: Callable[[], Units]) -> Balls | None:
    # Most data has no hole, and that shows without the search for set points and sweeps.
    sample = distinct(s[thinned(len(s), MOST_POINTS)])
    if len(sample) < 2 or _supported(s, sample, None).all():
        return None
    supported = _supported(s, *unit_points(s, find_units()))
    return None if supported.all() else Balls(*holding(*_cover(supported), s, _PIXEL))
