"""Slopes and areas along one input, with their confidence intervals."""

import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from splinefit_gui.base.arrays import Array, blocks
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.models.questions.estimates import Estimate, half_widths
from splinefit_gui.models.questions.lines import Line, value_of
from splinefit_gui.models.uncertainty import USUAL_LEVEL

if TYPE_CHECKING:
    from splinefit_gui.models.model import Model

_PLACES, _WEIGHTS = np.polynomial.legendre.leggauss(6)
_FIRST_PANELS = 256
_HALVINGS = 30
_MOST_PANELS = 100_000
_TOLERANCE = 1e-12  # for each panel, as a share of the whole area
_ERROR_NODES = 200
_SLOPES_AT_ONCE = 50  # their covariance grows with the square of this


def short_steps(line: Line, x: Array) -> Array:
    """(2, places): a little to either side, by far less than any feature of the curve."""
    step = np.ptp(line.ruler.to_scaled(np.array(line.ends))) * min(1e-3, 0.05 / max(len(line.knots), 1))
    return line.ruler.from_scaled(line.ruler.to_scaled(x) + step * np.array([[-1], [1]]))


def difference_errors(line: Line, ends: Array, weights: Array, level: float) -> Array:
    """The half widths of weights[1] × f(ends[1]) − weights[0] × f(ends[0]). Both are (2, differences)."""
    parts = [np.empty(0)]
    for block in blocks(ends.shape[1], _SLOPES_AT_ONCE):
        terms = np.hstack([-np.diag(weights[0, block]), np.diag(weights[1, block])])
        parts.append(half_widths(line.model, line.output, line.at(ends[:, block].ravel()), terms, level))
    return np.concatenate(parts)


def slope_errors(line: Line, steps: Array, level: float) -> Array:
    """The half widths of the slopes across `steps`, which are (2, places)."""
    return difference_errors(line, steps, np.ones_like(steps) / (steps[1] - steps[0]), level)


def slopes_along(line: Line, x: Array, level: float = USUAL_LEVEL) -> tuple[Array, Array]:
    """The slopes, and the half widths of their intervals."""
    if line.model.core.is_stepped:
        raise InputError(
            tr("This model is a staircase, so it has no slope at a point. Ask for an area, which gives the mean slope.")
        )
    steps = short_steps(line, x)
    with np.errstate(all="ignore"):
        return line.slopes(x), slope_errors(line, steps, level)


def mean_slope(line: Line, ends: Array, is_logged: bool, level: float = USUAL_LEVEL) -> Estimate:
    """Between two places; if `is_logged`, on logarithmic axes, where it is the exponent of a power law."""
    y = line.values(ends)
    with np.errstate(all="ignore"):
        rise, run = (np.diff(np.log(values) if is_logged else values)[0] for values in (y, ends))
        weights = (1 / y if is_logged else np.ones(2)) / run
        return Estimate.around(rise / run, difference_errors(line, ends[:, None], weights[:, None], level)[0])


def _panel_areas(line: Line, starts: Array, ends: Array) -> Array:
    halves = (ends - starts) / 2
    x = (starts + halves)[:, None] + halves[:, None] * _PLACES
    return line.values(x.ravel()).reshape(x.shape) @ _WEIGHTS * halves


def _quadrature(line: Line, low: float, high: float) -> float:
    """Gauss's rule on panels, each of which is halved until that no longer changes it."""
    edges = line.nodes(_FIRST_PANELS + 1, (low, high), between=1)
    starts, ends = edges[:-1], edges[1:]
    areas, total = _panel_areas(line, starts, ends), 0.0
    tolerance = _TOLERANCE * np.abs(areas).sum()
    for _ in range(_HALVINGS):
        checkpoint()
        middles = (starts + ends) / 2
        starts, ends = np.concatenate([starts, middles]), np.concatenate([middles, ends])
        halves = _panel_areas(line, starts, ends)
        is_open = np.tile(np.abs(halves.reshape(2, -1).sum(axis=0) - areas) > tolerance, 2)
        total += halves[~is_open].sum()
        starts, ends, areas = starts[is_open], ends[is_open], halves[is_open]
        if not 0 < len(areas) < _MOST_PANELS:
            break
    return total + areas.sum()


def area_under(line: Line, low: float, high: float, level: float = USUAL_LEVEL) -> Estimate:
    if not np.isfinite([low, high]).all():
        raise InputError(tr("An area needs two finite ends."))
    ends = min(low, high), max(low, high)
    with np.errstate(all="ignore"):
        area = _quadrature(line, *ends)
    if not np.isfinite(area):
        raise InputError(tr("The model is not defined over all of this range."))
    edges = line.evenly(_ERROR_NODES + 1, ends)
    half = half_widths(line.model, line.output, line.at((edges[1:] + edges[:-1]) / 2), np.diff(edges)[None], level)
    return Estimate.around(area if high >= low else -area, half[0])


def _warn_if_unsupported(line: Line, x: Array) -> None:
    if not line.model.in_range(line.at(x)).all():
        warnings.warn(tr("The answer rests on points outside the data."), stacklevel=3)


def slope(
    model: "Model", x: Any, level: float = USUAL_LEVEL, *,
    hold: Mapping[str, Any] | None = None, output: str | None = None,
) -> Estimate:  # fmt: skip
    """Differentiate along one input, with an interval. `gradient` does so for many points, without one.

    Parameters
    ----------
    x : float
    level, hold, output
        As for `solve`.

    Returns
    -------
    Estimate
        A float with `low` and `high`.

    Examples
    --------
    >>> from splinefit_gui import fit
    >>> x = np.linspace(0, 3, 40)
    >>> round(fit(x, x**2).model.slope(2), 3)
    4.0
    """
    line = Line.of(model, hold, output)
    place = np.array([value_of(model, line.name, x)])
    values, halves = slopes_along(line, place, level)
    _warn_if_unsupported(line, place)
    return Estimate.around(values[0], halves[0])


def integral(
    model: "Model", low: Any, high: Any, level: float = USUAL_LEVEL, *,
    hold: Mapping[str, Any] | None = None, output: str | None = None,
) -> Estimate:  # fmt: skip
    """Find the area under the curve along one input.

    Parameters
    ----------
    low, high : float
        Along a date, the area counts seconds.
    level, hold, output
        As for `solve`.

    Returns
    -------
    Estimate
        A float with `low` and `high`.

    Examples
    --------
    >>> from splinefit_gui import fit
    >>> x = np.linspace(0, 3, 40)
    >>> round(fit(x, x**2).model.integral(0, 3), 3)
    9.0
    """
    line = Line.of(model, hold, output)
    ends = value_of(model, line.name, low), value_of(model, line.name, high)
    area = area_under(line, *ends, level)
    _warn_if_unsupported(line, line.evenly(_ERROR_NODES, ends))
    return area
