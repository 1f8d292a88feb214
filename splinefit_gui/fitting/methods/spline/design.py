"""One design (grid, degree, knots, penalty), fitted and scored."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from splinefit_gui.base.arrays import Array, grid_points
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.core.settings import AUTO, as_value, significant
from splinefit_gui.fitting.methods.spline.banded import solve_work
from splinefit_gui.fitting.methods.spline.evidence import FIRST_SHRINKAGE, Solution, best_smoothing
from splinefit_gui.fitting.methods.spline.gridded import GriddedSystem
from splinefit_gui.fitting.methods.spline.knots import (
    data_axis,
    even_axis,
    given_breaks,
    interpolating_axis,
    levels,
    resample,
)
from splinefit_gui.fitting.methods.spline.monotone import monotone_coefficients
from splinefit_gui.fitting.methods.spline.penalty import PENALTIES, Penalty, plain_penalty, roughness_profiles
from splinefit_gui.fitting.methods.spline.scattered import MOST_LEFT_OUT_ROWS, ScatteredSystem
from splinefit_gui.fitting.samples import Samples
from splinefit_gui.models.cores.basis import Axis
from splinefit_gui.models.cores.bspline import BSpline
from splinefit_gui.models.spreads import Tabulated

System = ScatteredSystem | GriddedSystem

MOST_SOLVE_WORK = 6e9
MOST_PER_AXIS = 5000  # unless it is a curve, with rows enough for more
MOST_PER_CURVE = 1_000_000
FEW_ROWS = 12
_CLEAR_EVIDENCE = 3.0  # in −2 log likelihood; about the 5% level
_PILOT_GRIDS = {1: 100, 2: 24, 3: 8}
_ERROR_TABLE_NODES = {1: 600, 2: 60, 3: 16, 4: 8}


@dataclass(frozen=True)
class Design:
    grid: tuple[int, ...]
    degree: int
    knots: str
    penalty: str
    adaptive: bool = False


@dataclass(frozen=True)
class Trial:
    design: Design
    system: System
    penalty: Penalty
    solution: Solution
    leaves_out: bool  # whether each row is left out in turn, or generalised cross-validation stands in

    @cached_property
    def errors(self) -> tuple[float, float]:
        """Mean square errors: on the rows, and on each row had it been left out."""
        system, rows = self.system, self.system.rows
        if isinstance(system, ScatteredSystem) and self.leaves_out:
            fitted, left_out = map(system.samples.mean_square, system.residuals(self.penalty, self.solution))
            return fitted, left_out + 1e-24
        fitted = self.solution.squares / rows
        independent = system.independent_rows if isinstance(system, ScatteredSystem) else rows
        return fitted, fitted / max(1 - self.solution.freedom / independent, 1e-9) ** 2

    @cached_property
    def overshoot(self) -> float:
        """How far the fit leaves the data's range anywhere in the box, in units of that range."""
        if len(self.design.grid) == 1 or not isinstance(self.system, ScatteredSystem):
            return 0.0
        low, high = self.system.y_range
        values = self.system.spline(self.solution).predict(grid_points([np.linspace(-1, 1, 7)] * len(self.design.grid)))
        return max(float(values.max()) - high, low - float(values.min()), 0.0) / (high - low or 1.0)

    @property
    def score(self) -> float:
        return self.errors[1]

    @property
    def smoothing(self) -> Array:
        return np.exp(self.solution.parameters[: len(self.design.grid)])

    @property
    def chosen(self) -> dict[str, Any]:
        values = [significant(value) for value in np.exp(self.solution.parameters)]
        count = len(self.design.grid)
        shrinkage = {"shrinkage": values[count]} if self.penalty.field else {}
        return {
            **vars(self.design),
            "grid": as_value(self.design.grid),
            "smoothing": as_value(values[:count]),
            **shrinkage,
        }


def _smoothed(system: System, penalty: Penalty, start: Array | None, given: Array) -> Solution:
    if isinstance(system, ScatteredSystem) and len(given) == 1 and np.isnan(given[0]):
        given = system.scan(penalty)
    return best_smoothing(partial(system.solve, penalty), penalty, start, given)


def _start_near(near: Trial, design: Design, penalty: Penalty) -> Array:
    """Another trial's parameters, drawn back from extremes at which the cost is too flat to descend."""
    start = np.log(np.clip(near.smoothing, 0.15 / np.array(design.grid), 0.5))
    if not penalty.field:
        return start
    shrinkage = near.solution.parameters[-1] if near.penalty.field else np.log(FIRST_SHRINKAGE)
    return np.append(start, max(shrinkage, -7))


class Designer:
    """Fits designs to one output, keeping the normal equations that designs share."""

    def __init__(self, job: Job, samples: Samples) -> None:
        self.job, self.samples = job, samples
        self.directions = job.directions
        self.gridded = (
            samples.is_large_grid
            and samples.weights is None
            and job.drift_span == 1
            and not any(self.directions)
            and job.settings["penalty"] not in ("field2", "field3")
            and job.settings["adaptive"] is not True
        )
        self._systems: dict[tuple[Any, ...], System] = {}

    @cached_property
    def levels(self) -> list[Array]:
        return list(self.samples.axes or map(levels, self.samples.thinned(20_000).u.T))

    @cached_property
    def _in_order(self) -> Samples:
        return self.samples if self.samples.is_sorted else self.samples.take(np.argsort(self.samples.u[:, 0]))

    def leaves_detail(self, trial: Trial, surprise: float) -> bool:
        """For a curve: whether its residuals are unlike noise, by more than `surprise` standard errors.

        Neighbours err alike along a bend that is finer than the grid, and a ripple of any length is a peak in the spectrum.
        """
        rows = self._in_order
        residuals = rows.weighted(rows.y - trial.system.spline(trial.solution).predict(rows.u))[:, 0]
        alike = residuals[1:] * residuals[:-1] * (np.diff(rows.u[:, 0]) > 0)
        # Each coefficient that a fit uses makes neighbours of pure noise err a little unlike.
        expected = -np.mean(residuals**2) * trial.solution.freedom * (np.count_nonzero(alike) / len(residuals)) / 2
        if alike.sum() - expected > surprise * min(np.sqrt(alike @ alike), np.sqrt(len(alike)) * np.mean(residuals**2)):
            return True
        places = ((rows.u[:, 0] + 1) * len(rows)).astype(int).clip(0, 2 * len(rows))
        power = np.abs(np.fft.rfft(np.bincount(places, residuals), 1 << (4 * len(rows)).bit_length())) ** 2
        return bool(power.max() > (np.log(2 * len(rows)) + 1 + surprise**2) * (residuals @ residuals))

    def _axis(self, k: int, design: Design) -> Axis:
        if (breaks := given_breaks(self.job)) is not None:
            return Axis(breaks, design.degree)
        count = design.grid[k]
        if self.gridded:
            return interpolating_axis(resample(self.levels[k], min(count, len(self.levels[k]))), design.degree)
        return (
            data_axis(self.levels[k], count, design.degree)
            if design.knots == "data"
            else even_axis(count, design.degree)
        )

    def system(self, design: Design) -> System:
        key = design.grid, design.degree, design.knots
        if key not in self._systems:
            width = max(design.degree, PENALTIES[design.penalty].order) + 1
            is_linear_work = len(design.grid) == 1 and not PENALTIES[design.penalty].field
            most = min(2 * len(self.samples), MOST_PER_CURVE) if is_linear_work else 0
            too_long = max(design.grid) > max(most, MOST_PER_AXIS)
            if too_long or (not self.gridded and solve_work(design.grid, width) > MOST_SOLVE_WORK):
                raise InputError(
                    tr(
                        "A grid of {grid} is too fine to solve. Choose a coarser one.",
                        grid="×".join(map(str, design.grid)),
                    )
                )
            axes = [self._axis(k, design) for k in range(len(design.grid))]
            self._systems[key] = (
                GriddedSystem(self.samples, axes)
                if self.gridded
                else ScatteredSystem(self.samples, axes, self.job.drift_span)
            )
        return self._systems[key]

    def _given(self, penalty: Penalty) -> Array:
        """The logarithms of the parameters that the user fixed, and NaN for the others."""
        shrinkage = self.job.settings["shrinkage"]
        if shrinkage == AUTO and len(self.samples) < FEW_ROWS:  # too few rows to tell a trend from a wide bump
            shrinkage = 0
        values = self.job.per_input("smoothing")
        if penalty.field:
            values = [*values, shrinkage]
        return np.log([np.nan if value == AUTO else max(value, 1e-30) for value in values])

    def fit(self, design: Design, near: Trial | None = None) -> Trial:
        system = self.system(design)
        # On a surface, roughness counts from knot to knot: where people measure densely, they expect fine detail.
        stretched = design.knots == "data" and len(design.grid) > 1 and not self.gridded
        axes = [even_axis(axis.count, axis.degree) for axis in system.axes] if stretched else system.axes
        penalty = plain_penalty(tuple(axes), design.penalty)
        start = None
        if design.adaptive:  # its profile must not depend on the path that the search took, so `near` has no say
            pilot = _smoothed(system, penalty, None, self._given(penalty) * np.nan)
            profiles = roughness_profiles(penalty, pilot.coefficients, np.exp(pilot.parameters))
            penalty = Penalty(axes, design.penalty, profiles)
            start = pilot.parameters
        elif near and len(axes) > 1:
            start = _start_near(near, design, penalty)
        solution = _smoothed(system, penalty, start, self._given(penalty))
        if len(self.samples) < FEW_ROWS and np.isnan(self._given(penalty)).all():
            # So few rows often look curved by chance. The stiffest fit stands unless the evidence is clearly against it.
            stiffest = system.solve(penalty, penalty.bounds[1])
            solution = stiffest if stiffest.cost < solution.cost + _CLEAR_EVIDENCE else solution
        # With the smoothing given, only the grid is at stake, and someone may be waiting at a slider.
        most_rows = MOST_LEFT_OUT_ROWS if self.job.settings["smoothing"] == AUTO else 2000
        return Trial(design, system, penalty, solution, system.rows <= most_rows and self.job.drift_span == 1)

    def deliver(self, trial: Trial) -> tuple[BSpline, Trial]:
        """The spline for the smoothing as it is displayed, with its constraints."""
        system, penalty, solution = trial.system, trial.penalty, trial.solution
        automatic = np.isnan(self._given(penalty))
        if automatic.any():
            shown = np.where(
                automatic, np.log([significant(value) for value in np.exp(solution.parameters)]), solution.parameters
            )
            solution = best_smoothing(partial(system.solve, penalty), penalty, None, shown)
        spline = system.spline(solution)
        if any(self.directions) and isinstance(system, ScatteredSystem):
            stencil = system.normal_stencil(penalty, solution.parameters)
            spline = replace(spline, coefficients=monotone_coefficients(system, penalty, stencil, self.directions))
        return spline, replace(trial, solution=solution)


def plain_design(samples: Samples) -> Design:
    """For a first look: as fine as the rows allow, within a grid that solves quickly."""
    count = np.clip((len(samples) / 2) ** (1 / samples.inputs), 5, _PILOT_GRIDS[samples.inputs])
    return Design((int(count),) * samples.inputs, 3, "even", "second")


def pilot_designer(job: Job, samples: Samples) -> Designer:
    """One that chooses everything itself, whatever the user has set."""
    automatic = dict.fromkeys(("grid", "smoothing", "degree", "penalty", "shrinkage", "knots", "adaptive"), AUTO)
    return Designer(job.unwatched(settings={**job.settings, **automatic, "knot_places": None}), samples)


def tabulated_spread(system: System, penalty: Penalty, solution: Solution) -> Tabulated:
    """The posterior standard error, at three nodes a cell where the table can afford that."""
    nodes = []
    for axis in system.axes:
        most = _ERROR_TABLE_NODES[len(system.axes)]
        count = int(np.clip(3 * len(axis.breaks) - 2, most // 3, most))
        # A long curve needs a node for every cell, or its band would not widen in a short gap.
        nodes.append(resample(axis.breaks, max(count, len(axis.breaks)) if len(system.axes) == 1 else count))
    errors = np.sqrt(np.maximum(system.variance_on_grid(penalty, solution, nodes), 0))
    table = np.ascontiguousarray(errors).reshape([len(line) for line in nodes])
    counts = np.array([axis.count for axis in system.axes])
    freedoms = counts * (max(solution.freedom, 1) / counts.prod()) ** (1 / len(counts))
    return Tabulated(BSpline(tuple(Axis(line, 1) for line in nodes), table), freedoms)
