"""Splines through every point of a curve or a grid, monotone where that is asked."""

from typing import NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array, rms, thinned
from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.core.settings import AUTO
from splinefit_gui.fitting.core.steps import Outcome
from splinefit_gui.fitting.methods.spline.gridded import interpolate
from splinefit_gui.fitting.samples import Samples
from splinefit_gui.models.cores.basis import Axis
from splinefit_gui.models.cores.bspline import BSpline
from splinefit_gui.models.spreads import Level
from splinefit_gui.reporting.report import StopReason

_ROUNDING = 1e-12


class _Nodes(NamedTuple):
    lines: tuple[Array, ...]
    values: Array  # one axis for each line


def _nodes(samples: Samples, is_monotone: bool) -> _Nodes | None:
    """Replicates count through their mean. So do rows that all but coincide, unless the curve cannot swing."""
    if samples.axes:
        return _Nodes(samples.axes, samples.y.reshape([len(line) for line in samples.axes]))
    if samples.inputs != 1:
        return None
    if samples.is_sorted and not is_monotone:
        points = samples.replicates
    else:
        samples = samples.take(np.argsort(samples.u[:, 0]))
        points = np.concatenate([[0], np.cumsum(np.diff(samples.u[:, 0]) > _ROUNDING)])
    weights = np.ones(len(samples)) if samples.weights is None else samples.weights
    places, values = (
        np.bincount(points, weights * v[:, 0]) / np.bincount(points, weights) for v in (samples.u, samples.y)
    )
    return _Nodes((places,), values)


def _is_monotone(table: Array, directions: list[int]) -> bool:
    return all((sign * np.diff(table, axis=k) >= -_ROUNDING).all() for k, sign in enumerate(directions) if sign)


def _node_slopes(places: Array, secants: Array) -> Array:
    """Fritsch and Butland's: a weighted harmonic mean of the secants on either side, and zero beside a flat."""
    if len(secants) == 1:
        return np.repeat(secants, 2)
    widths = np.diff(places)
    before, after = 2 * widths[1:] + widths[:-1], widths[1:] + 2 * widths[:-1]
    product, balance = secants[:-1] * secants[1:], before * secants[1:] + after * secants[:-1]
    inner = (before + after) * product / np.where(product > 0, balance, 1)
    # At each end, the slope of the parabola that has the next node's slope.
    first, last = max(2 * secants[0] - inner[0], 0), max(2 * secants[-1] - inner[-1], 0)
    return np.concatenate([[first], inner, [last]])


def _rising_curve(places: Array, values: Array, degree: int) -> BSpline:
    """A smooth spline through rising values that never falls, since its derivative has no negative coefficient.

    Each interval is cut into pieces. The derivative's coefficients that straddle a node take that node's slope, and
    those within an interval take whatever makes the curve reach the next node.
    """
    pieces, intervals = 2 * (degree - 1), len(places) - 1
    axis = Axis(np.interp(np.arange(intervals * pieces + 1) / pieces, np.arange(len(places)), places), degree)
    runs, starts = np.diff(axis.centres), np.arange(axis.count - 1) + 1 - degree  # the piece at which each begins
    node, interval = -(-(starts + 1) // pieces), starts // pieces
    straddles = node * pieces < starts + degree

    def spline(at_nodes: Array, within: Array) -> BSpline:
        slopes = np.where(straddles, at_nodes[np.minimum(node, intervals)], within[np.clip(interval, 0, intervals - 1)])
        return BSpline((axis,), np.concatenate([[0], np.cumsum(slopes * runs)]))

    def rises(at_nodes: Array, within: Array) -> Array:
        return np.diff(spline(at_nodes, within).predict(places[:, None])[:, 0])

    wanted, none = np.maximum(np.diff(values), 0), np.zeros(intervals)
    slopes = _node_slopes(places, wanted / np.diff(places))
    # Where the nodes' slopes alone would overshoot an interval, both are cut back.
    room = np.minimum(wanted / np.maximum(rises(slopes, none), 1e-300), 1)
    slopes *= np.minimum(np.append(room, 1), np.append(1, room))
    curve = spline(slopes, np.maximum(wanted - rises(slopes, none), 0) / rises(0 * slopes, none + 1))
    return BSpline((axis,), curve.coefficients + values[0] - curve.predict(places[:1, None])[0, 0])


def _monotone(nodes: _Nodes, directions: list[int], degree: int | None) -> BSpline | None:
    """The usual spline if it happens to be monotone; or else one that is built to be."""
    if not _is_monotone(nodes.values, directions):
        return None
    usual = interpolate(nodes.lines, nodes.values, degree or 3)
    if _is_monotone(usual.coefficients, directions):
        return usual
    if len(directions) > 1:
        return None if degree else interpolate(nodes.lines, nodes.values, 1)
    rising = _rising_curve(nodes.lines[0], directions[0] * nodes.values, degree or 3)
    return BSpline(rising.axes, directions[0] * rising.coefficients)


def _roughness(nodes: _Nodes) -> float | None:
    """How far a node lies from the cubic through two neighbours on each side: noise, or detail too fine for the nodes."""
    k = int(np.argmax(nodes.values.shape))
    line, order = nodes.lines[k], min(4, nodes.values.shape[k] - 1)
    if order < 2:
        return None
    windows = thinned(len(line) - order, 200)[:, None] + np.arange(order + 1)
    gaps = line[windows][:, :, None] - line[windows][:, None, :]
    taps = 1 / np.prod(gaps / np.abs(gaps).max(axis=(1, 2), keepdims=True) + np.eye(order + 1), axis=2)
    others = tuple(slice(None, None, length // 16 + 1) for j, length in enumerate(nodes.values.shape) if j != k)
    table = np.moveaxis(nodes.values, k, -1)[others]
    return rms((table[..., windows] * taps).sum(axis=-1) / np.linalg.norm(taps, axis=1))


def interpolation(job: Job) -> Outcome | None:
    """None unless the rows are a curve or a grid that a spline with the job's settings can pass through."""
    nodes, settings = _nodes(job.samples, any(job.directions)), job.settings
    if nodes is None or min(nodes.values.shape) < 2:
        return None
    if settings["grid"] != AUTO and job.per_input("grid") != list(nodes.values.shape):
        return None
    degree = None if settings["degree"] == AUTO else int(settings["degree"])
    spline = _monotone(nodes, job.directions, degree) if any(job.directions) else interpolate(*nodes, degree or 3)
    if spline is None:
        return None
    is_linear = all(axis.degree == 1 for axis in spline.axes)
    count = nodes.values.size
    return Outcome(
        spline,
        StopReason.SOLVED,
        1,
        {"degree": degree or (1 if is_linear and count > 2 ** len(nodes.lines) else 3)},
        refit={},
        spread=Level((count / len(job.samples)) ** 0.5),
        freedom=count,
        noise=_roughness(nodes),
    )
