"""Where tabulated curves take given values, for any number of curves and values at once."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.base.parallel import checkpoint

_MOST_CROSSINGS = 20_000_000
_MOST_STEPS = 60


class Crossings(NamedTuple):
    """Ordered by the value's position, and then from left to right."""

    owners: Array  # the position of the value
    places: Array  # in nodes: 2.5 is midway between the third and the fourth


def crossings(curves: Array, curve_of: Array, values: Array) -> Crossings:
    """`curves` is (curves, nodes), and `values[i]` is sought on `curves[curve_of[i]]`.

    Once the values are sorted, those that one cell crosses stand together, so the cost is that of the sort.
    """
    known = np.flatnonzero(np.isfinite(values))
    keys = curve_of[known] + 1j * values[known]  # complex numbers sort by the curve, and then by the value
    order = np.argsort(keys)
    left, right = curves[:, :-1], curves[:, 1:]
    curve, cell = np.nonzero(np.isfinite(left) & np.isfinite(right) & (left != right))
    left, right = left[curve, cell], right[curve, cell]
    first = np.searchsorted(keys[order], curve + 1j * np.minimum(left, right), "left")
    counts = np.searchsorted(keys[order], curve + 1j * np.maximum(left, right), "right") - first
    if counts.sum() > _MOST_CROSSINGS:
        raise InputError(tr("The curve takes these values too many times to list. Ask for fewer."))
    crossed = np.repeat(np.arange(len(cell)), counts)
    owners = known[order[np.arange(len(crossed)) + (first + counts - counts.cumsum())[crossed]]]
    places = cell[crossed] + (values[owners] - left[crossed]) / (right - left)[crossed]
    by_owner = np.argsort(owners, kind="stable")
    owners, places = owners[by_owner], places[by_owner]
    is_new = np.ones(len(owners), bool)  # a value that a node has exactly is found in both of its cells
    is_new[1:] = (np.diff(owners) > 0) | (np.diff(places) > 0)
    return Crossings(owners[is_new], places[is_new])


def refined(miss: Callable[[Array, Array], Array], ends: Array, misses: Array, tolerance: Array | float) -> Array:
    """The zeros of `miss(rows, x)`, by the Illinois method. `ends` (2, rows) bracket them, and have those `misses`."""
    (old, new), (old_miss, new_miss) = ends.copy(), misses.copy()
    rows, tolerance = np.flatnonzero(new_miss != 0), np.broadcast_to(tolerance, new.shape)
    for _ in range(_MOST_STEPS):
        if not len(rows):
            break
        checkpoint()
        x = new[rows] - new_miss[rows] * (new - old)[rows] / (new_miss - old_miss)[rows]
        found = miss(rows, x)
        has_passed, has_moved = np.sign(found) != np.sign(new_miss[rows]), x != new[rows]
        old[rows] = np.where(has_passed, new[rows], old[rows])
        old_miss[rows] = np.where(has_passed, new_miss[rows], old_miss[rows] / 2)
        new[rows], new_miss[rows] = x, found
        rows = rows[has_moved & (np.abs(found) > tolerance[rows])]
    return new
