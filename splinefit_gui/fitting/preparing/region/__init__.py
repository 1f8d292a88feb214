"""Finds the region that the rows support, as a bounded number of balls.

The region bridges the gaps that chance, or the regular spacing of set points and sweeps, leaves between rows, and no
others. Validation holds rows out over those same gaps, so the reported error is the error within it.
"""

from collections.abc import Callable
from dataclasses import replace

from splinefit_gui.base.arrays import Array
from splinefit_gui.fitting.preparing.region.line import find_intervals
from splinefit_gui.fitting.preparing.region.plane import find_discs
from splinefit_gui.fitting.preparing.region.space import find_balls
from splinefit_gui.fitting.splitting.units import Units
from splinefit_gui.models.support import Support

MOST_SUPPORTING_ROWS = 20_000  # every one of so many is in range; of more, a sample is


def find_support(box: Support, x: Array, find_units: Callable[[], Units]) -> Support:
    """The part of `box`, whose scales run from −1 to 1, that is near the rows `x`."""
    # On a line and in a plane the outline can be traced. Beyond, only distances to rows mean anything.
    find = {1: find_intervals, 2: find_discs}.get(x.shape[1], find_balls)
    balls = find(box.scaled(x), find_units)
    return box if balls is None else replace(box, regions=(balls,))
