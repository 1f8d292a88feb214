"""The peaks or dips of a curve that stand clear of its own uncertainty."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.models.questions.calculus import difference_errors, short_steps
from splinefit_gui.models.questions.estimates import Estimate, half_widths
from splinefit_gui.models.questions.lines import Line
from splinefit_gui.models.questions.roots import refined
from splinefit_gui.models.uncertainty import USUAL_LEVEL

if TYPE_CHECKING:
    from splinefit_gui.models.model import Model

MOST_PEAKS = 200
_NODES = 4096
_CLEARANCE, _CLEARANCE_ERRORS = 0.999, 3.29  # the level at which a peak must rise above its foot, and its quantile
_MARGIN = 1.5  # standard errors, beyond the 2√(ln n) that the largest of n wiggles is likely to rise
_FAINTEST = 1e-6  # of the curve's range: below this, a wiggle is rounding


class Peak(NamedTuple):
    """`width` is the full width at half the `prominence`: the rise above the higher of the peak's two feet."""

    x: Estimate
    height: Estimate
    width: Estimate
    prominence: float
    left: float  # where the width is measured
    right: float


def _foot(y: Array) -> int:
    """The lowest place of `y` before it rises above its start."""
    higher = np.flatnonzero(y > y[0])
    return int(y[: higher[0] if len(higher) else None].argmin())


def _candidates(y: Array) -> list[tuple[int, int]]:
    """Each top with its higher foot, the most prominent first."""
    moves = np.flatnonzero(np.diff(y))
    turns = np.flatnonzero(np.diff(np.sign(np.diff(y)[moves])) < 0)
    found = []
    for top in (moves[turns] + 1 + moves[turns + 1]) // 2:
        checkpoint()
        foot = max(top - _foot(y[top::-1]), top + _foot(y[top:]), key=y.__getitem__)
        if y[top] - y[foot] > _FAINTEST * np.ptp(y):
            found.append((top, foot))
    return sorted(found, key=lambda pair: y[pair[1]] - y[pair[0]])


def _measured(line: Line, x: Array, y: Array, tops: Array, feet: Array, sign: int, level: float) -> list[Peak]:
    around = x[tops + np.c_[-1:2:2]]
    slopes = line.slopes(around.ravel()).reshape(2, -1)
    slopes[1, slopes.prod(axis=0) >= 0] = 0  # a flat top has no one place to be refined
    places = np.where(slopes[1] == 0, x[tops], refined(lambda _, at: line.slopes(at), around, slopes, 0))
    heights = line.values(places)
    halves = (heights + sign * y[feet]) / 2
    sides = []
    for step in (-1, 1):
        outer = [top + step * np.argmax(y[top::step] <= sign * half) for top, half in zip(tops, halves, strict=True)]
        ends = np.array([x[outer], np.where(np.array(outer) - step == tops, places, x[np.array(outer) - step])])
        misses = line.values(ends.ravel()).reshape(2, -1) - halves
        sides.append(refined(lambda rows, at: line.values(at) - halves[rows], ends, misses, 0))
    steps = short_steps(line, places)
    bends = np.diff(line.slopes(steps.ravel()).reshape(2, -1), axis=0)[0] / (steps[1] - steps[0])
    place_errors, found = (
        difference_errors(line, steps, np.ones_like(steps) / (steps[1] - steps[0]), level) / np.abs(bends),
        [],
    )
    for k, (left, right) in enumerate(zip(*sides, strict=True)):
        # To first order, each side moves by the error of the half level, less its own, over its slope.
        up, down = 1 / line.slopes(np.array([left, right]))
        weights = np.array([[1, 0, 0, 0], [(down - up) / 2, (down - up) / 2, up, -down]])
        errors = half_widths(
            line.model, line.output, line.at(np.array([places[k], x[feet[k]], left, right])), weights, level
        )
        estimates = map(Estimate.around, (places[k], heights[k], right - left), (place_errors[k], *errors))
        place, height, width = estimates
        found.append(Peak(place, height, width, float(sign * heights[k] - y[feet[k]]), float(left), float(right)))
    return found


def peaks_along(line: Line, sign: int = 1, level: float = USUAL_LEVEL) -> list[Peak]:
    x = line.nodes(_NODES)
    x = x[np.isfinite(line.values(x))]
    y = sign * line.values(x)
    if not (count := len(pairs := _candidates(y))):
        return []
    tops, feet = np.array(pairs[: 2 * MOST_PEAKS]).T
    with np.errstate(all="ignore"):
        doubts = difference_errors(line, x[np.array([feet, tops])], np.ones((2, len(tops))), _CLEARANCE)
        doubts *= max((2 * np.sqrt(np.log(count)) + _MARGIN) / _CLEARANCE_ERRORS, 1)
        kept = np.flatnonzero(line.model.in_range(line.at(x[tops])) & ~(y[tops] - y[feet] < doubts))[:MOST_PEAKS]
        return sorted(_measured(line, x, y, tops[kept], feet[kept], sign, level)) if len(kept) else []


def peaks(
    model: "Model", level: float = USUAL_LEVEL, *,
    dips: bool = False, hold: Mapping[str, Any] | None = None, output: str | None = None,
) -> list[Peak]:  # fmt: skip
    """Find the peaks along one input. Wiggles that the noise could explain are left out.

    Parameters
    ----------
    level, hold, output
        As for `solve`.
    dips : bool
        Finds the dips instead.

    Returns
    -------
    list of Peak
        At most the 200 most prominent, from left to right. `x`, `height` and `width` each have `low` and `high`.

    Examples
    --------
    >>> from splinefit_gui import fit
    >>> x = np.linspace(-5, 7, 80)
    >>> [(round(peak.x, 2), round(peak.width, 2)) for peak in fit(x, 2 ** -((x - 1) ** 2)).model.peaks()]
    [(1.0, 2.0)]
    """
    return peaks_along(Line.of(model, hold, output), -1 if dips else 1, level)
