"""The supported stretches of one input."""

import math
from collections.abc import Callable

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.fitting.preparing.region.spacing import MOST_BALLS, NEIGHBOURS, SLACK
from splinefit_gui.fitting.samples import SAME_POINT
from splinefit_gui.fitting.splitting.units import Units, centroids
from splinefit_gui.models.support import Balls


def _intervals(values: Array) -> Balls | None:
    """All but the gaps that are far wider than those around them. `values` are distinct and rising."""
    gaps = np.diff(values)
    if len(gaps) < 2:
        return None
    padded, counts = np.pad(values, NEIGHBOURS, "edge"), np.full(len(gaps), 2.0 * NEIGHBOURS)
    for end in (counts, counts[::-1]):  # near an end, a gap has fewer neighbours
        end[:NEIGHBOURS] -= np.arange(NEIGHBOURS, 0, -1)[: len(gaps)]
    around = padded[2 * NEIGHBOURS + 1 :] - padded[: len(gaps)]
    around -= gaps
    around /= counts
    # The widest of n random gaps is rarely more than log(n) + 4 times the mean; a mean of so few is itself unsure.
    rarity = math.log(len(values)) + 4
    holes = np.flatnonzero(gaps > around * (rarity * (1 + rarity / (4 * NEIGHBOURS))))
    if not len(holes):
        return None
    holes = np.sort(holes[np.argsort(-gaps[holes], kind="stable")[: MOST_BALLS - 1]])
    margins = np.minimum(around[holes], np.median(gaps)) * SLACK / 2
    starts = np.concatenate([[values[0] - 0.1], values[holes + 1] - margins])
    ends = np.concatenate([values[holes] + margins, [values[-1] + 0.1]])
    return Balls((starts + ends)[:, None] / 2, (ends - starts) / 2)


def find_intervals(s: Array, find_units: Callable[[], Units]) -> Balls | None:
    values = np.sort(s[:, 0])
    balls = _intervals(values[np.concatenate([[True], np.diff(values) > SAME_POINT / 100])])
    if balls is None:
        return None
    units = find_units()
    labels = units.sweeps
    if labels is None and units.jittered:
        labels = units.repeats
    if labels is None:
        return balls
    between = _intervals(np.sort(centroids(s, labels)[:, 0]))
    if between is not None:  # the set points at each end of a hole may be wider than its margins
        outside = s[between.depth(s) < 0]
        gaps = np.abs(outside - between.centres.T)
        nearest = (gaps - between.radii).argmin(axis=1)
        np.maximum.at(between.radii, nearest, gaps[np.arange(len(outside)), nearest] + SAME_POINT)
    return between
