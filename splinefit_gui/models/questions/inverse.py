"""The input for a given output. Its interval is the stretch over which the band holds that output."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array, blocks
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.dataset import as_columns
from splinefit_gui.models.questions.estimates import require_level
from splinefit_gui.models.questions.lines import Line
from splinefit_gui.models.questions.roots import Crossings, crossings, refined
from splinefit_gui.models.uncertainty import CONFIDENCE, PREDICTION, USUAL_LEVEL

if TYPE_CHECKING:
    from splinefit_gui.models.model import Model

_FEWEST_NODES, _USUAL_NODES, _MOST_NODES = 64, 2048, 16_384
_TABLE_CELLS = 1 << 18
_BAND_NODES = 512  # a band's width changes slowly, and costs far more than a prediction
_BEYOND = np.geomspace(1e-9, 1e-3, 3).tolist() + np.linspace(0.02, 1, 20).tolist()  # in spans, on either side
_STEEP = 20  # times the mean rise of a cell: only there may a pole or a jump be hiding
_SMALL_STEP = 0.1  # of the curve's range
_TOLERANCE = 1e-11  # of the curve's range


class Root(NamedTuple):
    """An input that gives the output. An end that the data leaves open is infinite; without bands, both are NaN."""

    x: float
    low: float
    high: float


class Roots(NamedTuple):
    """Of many outputs, ordered by the output's position and then by x."""

    owners: Array
    x: Array
    low: Array
    high: Array


def merged_roots(parts: Sequence[Roots]) -> Roots:
    roots = Roots(*map(np.concatenate, zip(*parts, strict=True)))
    order = np.argsort(roots.owners, kind="stable")
    return Roots(*(column[order] for column in roots))


def _nodes(line: Line, count: int) -> Array:
    """They go on beyond the data, where an interval may end."""
    inside = line.nodes(count)
    start, end = line.ruler.to_scaled(np.array(line.ends))
    steps = (end - start) * np.array(_BEYOND)
    before, after = line.ruler.from_scaled(start - steps), line.ruler.from_scaled(end + steps)
    return np.unique(np.concatenate([before, inside, after]))


def _lattice(line: Line, points: Array, nodes: Array) -> Array:
    lattice = np.repeat(points, len(nodes), axis=0)
    lattice[:, line.along] = np.tile(nodes, len(points))
    return lattice


def _curves(model: "Model", line: Line, points: Array, nodes: Array) -> Array:
    """(lines, nodes)"""
    return model.predict_columns(_lattice(line, points, nodes))[:, line.output].reshape(len(points), -1)


def _band_edges(line: Line, points: Array, nodes: Array, level: float, readings: float) -> Array:
    """(2, lines, nodes), for the mean of so many `readings`. At a limit, a reading stands for anything beyond it."""
    scaling = line.model.scaling
    model = replace(line.model, scaling=replace(scaling, lower_limit=-np.inf, upper_limit=np.inf))
    curves = _curves(model, line, points, nodes)
    # The band is worked out at every node beyond the data, and at some of those within it.
    beyond = len(_BEYOND) + 1
    stride = max(len(nodes) // max(_BAND_NODES, 2 * len(line.knots)), 1)
    picked = np.unique(np.r_[:beyond, : len(nodes) : stride, len(nodes) - beyond : len(nodes)])
    lattice = _lattice(line, points, nodes[picked])

    def reaches(kind: str) -> Array:
        band = model.band_columns(lattice, kind, level)
        assert band is not None
        return np.abs(band[..., line.output].reshape(2, len(points), -1) - curves[:, picked])

    reach = reaches(PREDICTION if readings == 1 else CONFIDENCE)
    if 1 < readings < np.inf:
        reach = np.sqrt(reach**2 + np.maximum(reaches(PREDICTION) ** 2 - reach**2, 0) / readings)
    cell, share = np.divmod(np.interp(nodes, nodes[picked], np.arange(len(picked))), 1)
    cell = cell.astype(int)
    reach = reach[..., cell] * (1 - share) + reach[..., np.minimum(cell + 1, len(picked) - 1)] * share
    low, high = np.nextafter([scaling.lower_limit, scaling.upper_limit], [np.inf, -np.inf])
    return np.array([np.minimum(curves - reach[0], high), np.maximum(curves + reach[1], low)])


def _reaches(roots: Crossings, edges: list[Crossings], nodes: Array) -> tuple[Array, Array]:
    """How far from each root the nearest crossing of the band's edge lies, to the left and to the right."""
    # Complex numbers sort by the owner, and then by the place. The two added keys give every root two neighbours.
    keys = np.sort(np.concatenate([[-1, np.inf], *(each.owners + 1j * each.places for each in edges)]))
    own = roots.owners + 1j * roots.places
    positions = np.arange(len(nodes))
    sides = keys[np.searchsorted(keys, own, "right") - 1], keys[np.searchsorted(keys, own, "left")]
    x = np.interp(roots.places, positions, nodes)
    left, right = (
        np.where(side.real == roots.owners, np.abs(np.interp(side.imag, positions, nodes) - x), np.inf)
        for side in sides
    )
    return left, right


def _solve_on(
    line: Line, points: Array, line_of: Array, y: Array, nodes: Array, level: float, readings: float
) -> Roots:
    """Each `y[i]` is sought on the line through `points[line_of[i]]`."""
    model = line.model
    start, end = line.ends
    curves = _curves(model, line, points, nodes)
    found = crossings(curves, line_of, y)
    first, last = np.searchsorted(nodes, [start, end])
    is_near = (found.places >= first - 1) & (found.places <= last + 1)  # rounding may put an end's value just outside
    found = Crossings(found.owners[is_near], found.places[is_near])
    lines, wanted = line_of[found.owners], y[found.owners]
    cells = found.places.astype(int) + np.array([[0], [1]])  # (2, roots): the nodes on either side
    heights = curves[lines, cells]
    rises = np.ptp(heights, axis=0)

    def at(rows: Array, x: Array) -> Array:
        moved = points[lines[rows]]
        moved[:, line.along] = x
        return moved

    def miss(rows: Array, x: Array) -> Array:
        return model.predict_columns(at(rows, x))[:, line.output] - wanted[rows]

    spread = np.ptp(np.nan_to_num(curves[:, first : last + 1], posinf=0, neginf=0))
    tolerance = _TOLERANCE * np.minimum(spread, np.maximum(np.abs(wanted), rises))
    x = np.clip(refined(miss, nodes[cells], heights - wanted, tolerance), start, end)

    is_kept = model.in_range(at(np.arange(len(x)), x))
    # Across a pole or a large jump the curve changes sides without ever coming near the value.
    steep = np.flatnonzero(rises > _STEEP * spread / len(nodes))
    is_kept[steep] &= np.abs(miss(steep, x[steep])) <= _SMALL_STEP * spread

    left = right = np.full(len(x), np.nan)
    if model.uncertainty:
        edges = _band_edges(line, points, nodes, level, readings)
        left, right = _reaches(found, [crossings(edge, line_of, y) for edge in edges], nodes)
        if line.ruler.log_floor and start >= 0:  # such an input has no negative values
            left[x < left] = np.inf
    return Roots(found.owners[is_kept], x[is_kept], (x - left)[is_kept], (x + right)[is_kept])


def solve_rows(
    line: Line, y: Array, held: Array | None = None, level: float = USUAL_LEVEL, readings: float = 1
) -> Roots:
    """Every supported root of each of `y`. `held` (rows, inputs) gives each its own values of the other inputs."""
    require_level(level)
    if not readings >= 1:
        raise InputError(tr("The number of readings must be at least 1."))
    points, line_of = line.point[None], np.zeros(len(y), int)
    if held is not None:
        held = np.where(np.arange(held.shape[1]) == line.along, 0, held)
        y = np.where(np.isfinite(held).all(axis=1), y, np.nan)
        points, line_of = np.unique(np.nan_to_num(held), axis=0, return_inverse=True)
    affordable = max(_TABLE_CELLS // max(len(points), 1), _FEWEST_NODES)
    nodes = _nodes(line, min(max(_USUAL_NODES, len(y) // 4), _MOST_NODES, affordable))
    parts = [Roots(np.empty(0, int), *np.empty((3, 0)))]
    for block in blocks(len(points), max(_TABLE_CELLS // len(nodes), 1)):
        rows = np.flatnonzero((line_of >= block.start) & (line_of < block.stop))
        with np.errstate(all="ignore"):
            own = _solve_on(line, points[block], line_of[rows] - block.start, y[rows], nodes, level, readings)
        parts.append(own._replace(owners=rows[own.owners]))
    return merged_roots(parts)


def solve(
    model: "Model", y: Any, level: float = USUAL_LEVEL, *,
    hold: Mapping[str, Any] | None = None, output: str | None = None, readings: float = 1,
) -> Any:  # fmt: skip
    """Find every input, within the data, that gives an output.

    Parameters
    ----------
    y : float or array_like, shape (values,)
    level : float
        Of the calibration intervals.
    hold : dict, optional
        A value for each input but one.
    output : str, optional
        Which output `y` is. By default the first.
    readings : float
        How many measurements `y` is the mean of; `math.inf` if it is an exact target.

    Returns
    -------
    list of Root
        Rising, each with `x`, `low` and `high`; empty if there is none in range. For an array, a list for each value.

    Examples
    --------
    >>> from splinefit_gui import fit
    >>> x = np.linspace(-2, 2, 40)
    >>> [round(root.x, 3) for root in fit(x, x**2).model.solve(1.0)]
    [-1.0, 1.0]
    """
    values = as_columns(np.ravel(y), "y")[:, 0]
    owners, *columns = solve_rows(Line.of(model, hold, output), values, None, level, readings)
    roots = list(map(Root._make, np.column_stack(columns).tolist()))
    starts = np.searchsorted(owners, np.arange(len(values) + 1)).tolist()
    return roots if np.ndim(y) == 0 else [roots[start:stop] for start, stop in pairwise(starts)]
