"""The supported region where some inputs are categories."""

from dataclasses import replace

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.models.support import Balls, Reach, Support

_SURPRISE = 6.0  # −log of the chance that a level's rows would all miss one end of the range


def _reaches(box: Support, x: Array, category: int, along: int) -> list[Reach]:
    """For the levels that clearly cover less of an input than all rows do."""
    every, found = np.sort(x[:, along]), []
    for code in box.scales[category].codes:
        own = x[x[:, category] == code, along]
        if not len(own):
            continue
        covered = np.array([len(every) - np.searchsorted(every, own.min()), np.searchsorted(every, own.max(), "right")])
        is_short = -len(own) * np.log(covered / len(every)) > _SURPRISE
        if is_short.any():
            margin = np.ptp(own) / len(own) + 1e-9 * np.ptp(every)
            low, high = np.where(is_short, [own.min() - margin, own.max() + margin], [box.low[along], box.high[along]])
            found.append(Reach(category, code, along, float(low), float(high)))
    return found


def of_numbers(box: Support, numbers: list[int]) -> Support:
    return Support(box.low[numbers], box.high[numbers], tuple(box.scales[k] for k in numbers))


def with_levels(box: Support, numbers: list[int], pooled: Support, x: Array) -> Support:
    """`pooled` is the region of all levels together, over the inputs `numbers`. Its balls become blind to the rest."""
    regions, count = [], len(box.low)
    for balls in pooled.regions:
        assert isinstance(balls, Balls)
        turn = np.zeros((count, count))
        turn[numbers, : len(numbers)] = np.eye(len(numbers)) if balls.turn is None else balls.turn
        regions.append(Balls(np.pad(balls.centres, [(0, 0), (0, count - len(numbers))]), balls.radii, turn))
    reaches = [reach for category in box.categories for k in numbers for reach in _reaches(box, x, category, k)]
    return replace(box, regions=tuple(regions), reaches=tuple(reaches))
