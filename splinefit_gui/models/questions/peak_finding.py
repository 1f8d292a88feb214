"""The peaks or dips of a curve that stand clear of its own uncertainty."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.models.questions.calculus import difference_errors, short_steps, slope_errors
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


def _summits(line: Line, x: Array, tops: Array) -> Array:
    """Where the slope is zero, between the nodes beside each top."""
    around = np.array([x[tops - 1], x[tops + 1]])
    slopes = line.slopes(around.ravel()).reshape(2, -1)
    slopes[1, slopes.prod(axis=0) >= 0] = 0  # a flat top has no one place to be refined
    return np.where(slopes[1] == 0, x[tops], refined(lambda _, at: line.slopes(at), around, slopes, 0))


def _place_errors(line: Line, places: Array, level: float) -> Array:
    """A summit moves by the error of the slope there, over the curvature."""
    steps = short_steps(line, places)
    bends = np.diff(line.slopes(steps.ravel()).reshape(2, -1), axis=0)[0] / (steps[1] - steps[0])
    return slope_errors(line, steps, level) / np.abs(bends)


def _measured(line: Line, x: Array, y: Array, tops: Array, feet: Array, sign: int, level: float) -> list[Peak]:
    """`y` is `sign` × the curve at `x`. `tops` and `feet` are positions in both."""
    places = _summits(line, x, tops)
    heights = line.values(places)
    halves = (heights + sign * y[feet]) / 2

    def half_way_down(step: int) -> Array:
        pairs = zip(tops, halves, strict=True)
        outer = np.array([top + step * np.argmax(y[top::step] <= sign * half) for top, half in pairs])
        inner = outer - step
        ends = np.array([x[outer], np.where(inner == tops, places, x[inner])])
        misses = line.values(ends.ravel()).reshape(2, -1) - halves
        return refined(lambda rows, at: line.values(at) - halves[rows], ends, misses, 0)

    place_errors = _place_errors(line, places, level)
    found = []
    for k, (left, right) in enumerate(zip(half_way_down(-1), half_way_down(1), strict=True)):
        # To first order, each side moves by the error of the half level, less its own, over its slope.
        up, down = 1 / line.slopes(np.array([left, right]))
        points = line.at(np.array([places[k], x[feet[k]], left, right]))
        weights = np.array([[1, 0, 0, 0], [(down - up) / 2, (down - up) / 2, up, -down]])
        height_error, width_error = half_widths(line.model, line.output, points, weights, level)
        found.append(
            Peak(
                x=Estimate.around(places[k], place_errors[k]),
                height=Estimate.around(heights[k], height_error),
                width=Estimate.around(right - left, width_error),
                prominence=float(sign * heights[k] - y[feet[k]]),
                left=float(left),
                right=float(right),
            )
        )
    return found


def peaks_along(line: Line, sign: int = 1, level: float = USUAL_LEVEL) -> list[Peak]:
    x = line.nodes(_NODES)
    x = x[np.isfinite(line.values(x))]
    y = sign * line.values(x)
    pairs = _candidates(y)
    if not pairs:
        return []
    tops, feet = np.array(pairs[: 2 * MOST_PEAKS]).T
    with np.errstate(all="ignore"):
        doubts = difference_errors(line, x[np.array([feet, tops])], np.ones((2, len(tops))), _CLEARANCE)
        doubts *= max((2 * np.sqrt(np.log(len(pairs))) + _MARGIN) / _CLEARANCE_ERRORS, 1)
        is_noise = y[tops] - y[feet] < doubts  # never without bands, where the doubts are NaN
        kept = np.flatnonzero(line.model.in_range(line.at(x[tops])) & ~is_noise)[:MOST_PEAKS]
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
