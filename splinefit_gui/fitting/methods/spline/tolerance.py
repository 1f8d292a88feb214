"""The smallest spline that keeps its largest error within a tolerance."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array, grid_points, rms
from splinefit_gui.base.language import phrase
from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.core.steps import Step, Steps
from splinefit_gui.fitting.methods.spline.banded import solve_work
from splinefit_gui.fitting.methods.spline.design import tabulated_spread
from splinefit_gui.fitting.methods.spline.gridded import interpolate, interpolate_along
from splinefit_gui.fitting.methods.spline.knots import interpolating_axis
from splinefit_gui.fitting.methods.spline.monotone import monotone_coefficients
from splinefit_gui.fitting.methods.spline.penalty import Penalty
from splinefit_gui.fitting.methods.spline.scattered import ScatteredSystem
from splinefit_gui.fitting.samples import Samples
from splinefit_gui.models.cores.basis import Axis
from splinefit_gui.models.cores.bspline import BSpline
from splinefit_gui.models.spreads import Tabulated

LARGEST_ERROR = phrase("largest error")

CHECKED_POINTS = 30_000

_MOST_NODES = {1: 20_000, 2: 1000, 3: 110, 4: 32}
_WITHIN_CELL = np.array([0.2, 0.5, 0.8])
_NARROWEST_CELL = 1e-9
_WORKING_ROWS = 20_000
_SHARP = 1.15  # how much higher than the checked points the peaks of a smooth error never rise


class Attempt(NamedTuple):
    spline: BSpline
    u: Array
    errors: Array  # absolute, in the user's units

    @property
    def largest(self) -> float:
        return float(self.errors.max())


def attempt(job: Job, spline: BSpline, u: Array, y: Array) -> Attempt:
    return Attempt(spline, u, _errors(job, spline.predict(u), y))


def _errors(job: Job, fitted: Array, y: Array) -> Array:
    return np.abs(job.scaling.to_user(fitted.reshape(-1, 1))[:, 0] - job.scaling.outputs[0].to_user(y.ravel()))


def _step(number: int, tried: Attempt, tolerance: float) -> Step:
    progress = 1 / (1 + max(math.log10(max(tried.largest, 1e-300) / tolerance), 0))
    return Step(number, progress, tried.spline, {LARGEST_ERROR: np.array([[number, tried.largest]])})


def _between(nodes: Array) -> Array:
    return (nodes[:-1, None] + np.diff(nodes)[:, None] * _WITHIN_CELL).ravel()


def _on_lines(lines: Array, k: int, places: Array) -> Array:
    """The points of `lines` with each of `places` as their coordinate k."""
    u = np.tile(lines, (len(places), 1))
    u[:, k] = np.repeat(places, len(lines))
    return u


def _graded_nodes(
    job: Job, k: int, lines: Array, marks: Array, nodes: Array, degree: int, allowed: float, numbers: Iterator[int]
) -> Steps[Array]:
    """Nodes for axis k that keep the error within `allowed` on `lines`, which run along that axis.

    They are also tried at `marks`, where a feature narrower than a cell may have been found. A curve shows each try.
    """
    from splinefit_gui.models.cores.grid_kernels import multiply_band

    most = _MOST_NODES[lines.shape[1]]

    def along(places: Array) -> Array:
        return job.formula_at(_on_lines(lines, k, places)).reshape(len(places), -1)

    best, least = nodes, math.inf
    for _ in range(40):
        axis = interpolating_axis(nodes, degree)
        between = np.concatenate([_between(nodes), marks])
        first, values, _places = axis.basis(between)
        fitted = multiply_band(first, values, interpolate_along(axis, nodes, along(nodes), 0), 0)
        errors = np.zeros(len(nodes) - 1)
        worst = _errors(job, fitted, along(between)).reshape(len(between), -1).max(axis=1)
        if lines.shape[1] == 1:
            curve = interpolate([nodes], job.formula_at(nodes[:, None]), degree)
            yield _step(next(numbers), Attempt(curve, between[:, None], worst), allowed)
        np.maximum.at(errors, np.searchsorted(nodes[1:-1], between), worst)
        is_smallest_that_meets = errors.max() <= allowed and (least > allowed or len(nodes) < len(best))
        is_nearest_miss = least > allowed and errors.max() < least
        if is_smallest_that_meets or is_nearest_miss:
            best, least = nodes, errors.max()
        elif least <= allowed or len(nodes) >= most:
            break
        # The error falls as the spacing to the power degree + 1, which says how many cells each cell should become.
        density = np.clip((errors / (0.6 * allowed)) ** (1 / (degree + 1)), 0.6, 3) / np.diff(nodes)
        density = _graded(np.minimum(density, 1 / _NARROWEST_CELL))
        needed = np.concatenate([[0], np.cumsum(density * np.diff(nodes))])
        count = int(np.clip(math.ceil(needed[-1]) + 1, degree + 1, most))
        if least <= allowed and count > 0.95 * len(best):
            break
        nodes = np.interp(np.linspace(0, needed[-1], count), needed, nodes)
    return best


def _graded(density: Array, ratio: float = 1.25) -> Array:
    """Raise `density` until neighbours differ by at most `ratio`. Abrupt changes of spacing make splines ring."""
    ramp, logs = np.arange(len(density)) * math.log(ratio), np.log(density)
    forward = np.maximum.accumulate(logs + ramp) - ramp
    backward = np.maximum.accumulate((logs - ramp)[::-1])[::-1] + ramp
    return np.exp(np.maximum(forward, backward))


def _climbed(job: Job, tried: Attempt, starts: int, random: np.random.Generator) -> Attempt:
    """`tried`, with the peaks of the error near its worst points added."""
    worst = np.argpartition(tried.errors, -starts)[-starts:]
    u, errors, rows = tried.u[worst], tried.errors[worst], np.arange(starts)
    cells = np.array([np.median(np.diff(axis.breaks)) for axis in tried.spline.axes])
    for radius in (0.5, 0.2, 0.08, 0.03):
        near = np.clip(u[:, None] + radius * cells * random.standard_normal((starts, 16, len(cells))), -1, 1)
        near[:, 0] = u
        points = near.reshape(-1, len(cells))
        found = attempt(job, tried.spline, points, job.formula_at(points)).errors.reshape(starts, -1)
        u, errors = near[rows, found.argmax(axis=1)], found.max(axis=1)
    return Attempt(tried.spline, np.vstack([tried.u, u]), np.concatenate([tried.errors, errors]))


def _searched(job: Job, tried: Attempt, random: np.random.Generator) -> Attempt:
    """Random points miss the top of a sharp ridge of error, such as one along a crease. If there is one, climb it all."""
    climbed = _climbed(job, tried, 24, random)
    is_sharp = np.median(climbed.errors[-24:]) > _SHARP * np.median(np.partition(tried.errors, -24)[-24:])
    if not is_sharp:
        return climbed
    climbed = _climbed(job, climbed, 3000, random)
    return _climbed(job, climbed, 300, random)


def meet_for_formula(job: Job, degree: int, tolerance: float) -> Steps[Attempt]:
    """Interpolate the formula on a grid that is graded axis by axis, then check it at random points."""
    inputs, random = job.samples.inputs, np.random.default_rng(3)
    u = random.uniform(-1, 1, (CHECKED_POINTS, inputs))
    u[::3] = np.sin(u[::3] * np.pi / 2)  # errors gather at the edges
    y = job.formula_at(u)
    # Each axis is graded along lines through these points. A curve has only one line.
    lines = np.vstack([grid_points([np.array([-1.0, 0.0, 1.0])] * inputs), u[: 20 * (inputs - 1)]])
    if inputs == 1:
        lines = lines[:1]
    nodes = [np.linspace(-1, 1, 17)] * inputs
    allowed = 0.9 * tolerance / inputs  # the axes' errors add up
    best = None
    first_added, numbers = len(lines), itertools.count(1)
    for number in range(1, 7):
        for k in range(inputs):
            nodes[k] = yield from _graded_nodes(
                job, k, lines, lines[first_added:, k], nodes[k], degree, allowed, numbers
            )
        # Random points would miss a kink or jump that the nodes have crowded around, so every cell is tried as well.
        cells = np.vstack([_on_lines(lines[:: -len(lines) // 8], k, _between(line)) for k, line in enumerate(nodes)])
        spline = interpolate(nodes, job.formula_at(grid_points(nodes)), degree)
        tried = attempt(job, spline, np.vstack([u, cells]), np.vstack([y, job.formula_at(cells)]))
        if tried.largest <= tolerance:
            tried = _searched(job, tried, random)
        yield _step(next(numbers), tried, tolerance)
        stuck = best is not None and tried.largest > 0.9 * best.largest and number > 2
        best = tried if best is None or tried.largest < best.largest else best
        if tried.largest <= 0.92 * tolerance or stuck:
            break
        lines, allowed = np.vstack([lines, tried.u[np.argsort(tried.errors)[-5:]]]), 0.7 * allowed
    assert best
    return best


def _least_squares(job: Job, samples: Samples, axes: Sequence[Axis]) -> Attempt:
    system, penalty = ScatteredSystem(samples, axes), Penalty(axes, "second")
    stencil = system.normal_stencil(penalty, penalty.bounds[0])  # only enough to bridge empty cells
    directions = job.directions
    table = (
        monotone_coefficients(system, penalty, stencil, directions)
        if any(directions)
        else system.coefficients(penalty, stencil)
    )
    return attempt(job, BSpline(tuple(axes), table), samples.u, samples.y)


def least_squares_spread(every: Samples, axes: Sequence[Axis]) -> Tabulated:
    system, penalty = ScatteredSystem(every, axes), Penalty(axes, "second")
    return tabulated_spread(system, penalty, system.solve(penalty, penalty.bounds[0]))


def _levelled(job: Job, samples: Samples, tried: Attempt, tolerance: float) -> Attempt:
    """Lawson's iteration: weighting rows by their errors leads from least squares towards the least largest error."""
    best, weights = tried, np.ones(len(samples))
    for _ in range(15):
        # The weighted RMS error bounds the least possible largest error from below.
        is_hopeless = tried.largest > 4 * tolerance or rms(np.sqrt(weights) * tried.errors) > tolerance
        if best.largest <= tolerance or is_hopeless:
            break
        weights = weights * tried.errors
        weights = 0.999 * weights / weights.mean() + 0.001
        tried = _least_squares(job, samples.reweighted(weights), tried.spline.axes)
        best = min(best, tried, key=lambda candidate: candidate.largest)
    return best


def _refined(tried: Attempt, k: int, tolerance: float) -> list[Axis] | None:
    """Split the cells along axis k that hold the worst errors, each between its middle rows."""
    axes, column = list(tried.spline.axes), tried.u[:, k]
    breaks = axes[k].breaks
    cells = np.searchsorted(breaks[1:-1], column)
    excess = np.bincount(cells, np.maximum(tried.errors - 0.7 * tolerance, 0) ** 2, len(breaks) - 1)
    added: list[float] = []
    for cell in np.argsort(-excess):
        if excess[cell] == 0 or len(added) > len(breaks) // 8 or (added and excess[cell] < 0.1 * excess.max()):
            break
        inside = np.unique(column[cells == cell])
        if len(inside) > 1 and inside[-1] - inside[0] > 1e-5:
            added.append((inside[len(inside) // 2 - 1] + inside[len(inside) // 2]) / 2)
    axes[k] = Axis(np.unique([*breaks, *added]), axes[k].degree)
    return axes if axes[k].count > tried.spline.axes[k].count else None


def meet_for_data(job: Job, degree: int, tolerance: float) -> Steps[Attempt]:
    """Add knots where the errors are, until the tolerance is met or the grid would only trace the noise."""
    every, number = job.samples, 0
    samples = every.thinned(_WORKING_ROWS)
    degrees = [min(degree, len(np.unique(column)) - 1) for column in samples.u.T]
    plain = _least_squares(job, samples, [Axis(np.array([-1.0, 1.0]), max(value, 1)) for value in degrees])
    while True:
        tried, number = _levelled(job, samples, plain, tolerance), number + 1
        yield _step(number, tried, tolerance)
        if tried.largest <= tolerance:
            whole = attempt(job, tried.spline, every.u, every.y)
            if whole.largest <= tolerance or len(samples) > 3 * _WORKING_ROWS:
                return whole
            missed = every.take(np.argsort(whole.errors)[-500:])
            samples = Samples(np.vstack([samples.y, missed.y]), np.vstack([samples.u, missed.u]))
            plain = _least_squares(job, samples, tried.spline.axes)
            continue
        options = [axes for k in range(samples.inputs) if (axes := _refined(plain, k, tolerance))]
        shapes = [tuple(axis.count for axis in axes) for axes in options]
        most = len(samples) if every.axes or len(samples) < 30 else 0.6 * len(samples)
        trials = [
            _least_squares(job, samples, axes)
            for axes, shape in zip(options, shapes, strict=True)
            if math.prod(shape) <= min(most, 3000) and solve_work(shape, degree + 1) < 3e8
        ]
        if not trials:
            return attempt(job, tried.spline, every.u, every.y)
        before, size = rms(plain.errors**2), plain.spline.size
        plain = max(trials, key=lambda trial: (before - rms(trial.errors**2)) / (trial.spline.size - size))
