"""The search for a kernel network: on a few rows first, then on more, and then among the shapes."""

from dataclasses import replace

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.core.settings import AUTO, as_list, as_value, significant
from splinefit_gui.fitting.core.steps import Outcome, Step, Steps, finish, relay
from splinefit_gui.fitting.methods.kernel.evidence import Layout, Point, descend
from splinefit_gui.fitting.methods.kernel.weights import most_centres, solve_weights, spread_of
from splinefit_gui.models.cores.kernel import Kernel, Neurons
from splinefit_gui.reporting.report import Figure, StopReason

FIRST_ROWS, MOST_SEARCHED_ROWS = 250, 1000
_USUAL_SHAPE = "matern52"
_SECOND_CHANCE = 2.0  # below the largest gain, in logarithms
_WORTH_ANOTHER_SHAPE = 2.0  # in −2 log likelihood
_ROWS_FOR_EACH_PARAMETER = 20  # with fewer, folds search for themselves, or validation would flatter the fit


def _given(job: Job, count: int) -> Array:
    """The parameters that the user fixed, and NaN for the others. A length is a share of the range, which is 2."""
    lengths = as_list(job.settings["lengths"]) if job.owners else job.per_input("lengths")
    if len(lengths) not in (1, count):
        raise InputError(
            tr("{name} has {given} values for {count} inputs.", name="lengths", given=len(lengths), count=count)
        )
    values = [*lengths * (count // len(lengths)), job.settings["trend"], job.settings["nugget"]]
    logs = np.log([np.nan if value == AUTO else max(value, 1e-30) for value in values])
    logs[:-2] = -np.log(2) - logs[:-2]
    return logs


def _glimpse(point: Point) -> Kernel:
    u = np.ascontiguousarray(point.samples.u)
    plane = np.append(point.trend * point.alpha @ u, (point.trend + 1) * point.alpha.sum())
    return Kernel(Neurons(point.shape, point.layout.gains(point.parameters, point.shape), u), point.alpha, plane)


class _Search:
    def __init__(self, job: Job, layout: Layout) -> None:
        self.job, self.layout, self.steps = job, layout, 0

    def _step(self, point: Point) -> Step:
        self.steps += 1
        core = _glimpse(point)
        history = self.job.errors(self.steps, core, *point.errors) if self.job.delivered else {}
        return Step(self.steps, 0.9 * (1 - 0.9**self.steps), core, history)

    def _descend(self, point: Point, most_steps: int, precision: float) -> Steps[Point]:
        return relay(descend(point, most_steps, precision), self._step)

    def _scan(self, shape: str) -> Point:
        """Few inputs leave room for detail far finer than the range, and the likelihood then has several peaks."""
        rows, usual = self.job.samples.thinned(FIRST_ROWS), self.layout.usual
        finest = np.log(len(rows)) / (len(usual) - 2)
        starts = (
            usual + np.array([gain] * (len(usual) - 2) + [0, noise])
            for gain in np.arange(-0.7, max(finest, 0.6), 1.2)
            for noise in (-2.0, 2.0)
        )
        return min((Point(self.layout, rows, shape, start) for start in starts), key=lambda point: point.cost)

    def run(self) -> Steps[Point]:
        asked, rows = self.job.settings["shape"], self.job.samples.thinned(MOST_SEARCHED_ROWS)
        best = yield from self._descend(self._scan(_USUAL_SHAPE if asked == AUTO else asked), 25, 0.05)
        precision = 0.05 + len(rows) / 4000
        if len(rows) > len(best.samples):
            # An input that looked idle among few rows has no slope left to come back by, so it starts afresh.
            start, usual = best.parameters.copy(), self.layout.usual[:-2]
            start[:-2] = np.maximum(start[:-2], usual + (start[:-2] - usual).max() - _SECOND_CHANCE)
            best = yield from self._descend(Point(self.layout, rows, best.shape, start), 14, precision)
        for shape, change in (("matern32", -0.25), ("gaussian", 0.4)) if asked == AUTO else ():
            start = best.parameters + np.array([change] * (len(best.parameters) - 2) + [0, 0])
            other = finish(descend(Point(self.layout, rows, shape, start), 2, precision))
            if other.cost < best.cost + _WORTH_ANOTHER_SHAPE:
                other = finish(descend(other, 6, precision))
            if other.cost < best.cost - _WORTH_ANOTHER_SHAPE:
                return other
        return best


def fit_kernel(job: Job) -> Steps[Outcome]:
    """For one output."""
    samples, settings, layout = job.samples, job.settings, Layout.of(job.samples, job.owners)
    layout = replace(layout, fixed=_given(job, len(layout.usual) - 2))
    search, shape, parameters = _Search(job, layout), settings["shape"], layout.fixed
    if shape == AUTO or np.isnan(parameters).any():
        found = yield from search.run()
        shape, parameters = found.shape, found.parameters
    lengths = [significant(length) for length in np.exp(-parameters[:-2]) / 2]
    trend, noise = map(significant, np.exp(parameters[-2:]))
    gains = layout.gains(np.array([*-np.log(2 * np.array(lengths)), 0, 0]), shape)
    most = most_centres(len(samples)) if settings["centres"] == AUTO else settings["centres"]
    core, freedom = solve_weights(samples, shape, gains, trend, noise, most)
    yield Step(search.steps + 1, 1.0, core)
    choices = {"shape": shape, "lengths": as_value(lengths), "trend": trend, "nugget": noise}
    chosen = {name: value for name, value in choices.items() if settings[name] == AUTO}
    is_settled = len(samples) >= max(_ROWS_FOR_EACH_PARAMETER * len(parameters), FIRST_ROWS)
    return Outcome(
        core,
        StopReason.CONVERGED,
        search.steps + 1,
        chosen,
        chosen if is_settled else {"shape": shape},
        spread=spread_of(samples, core.neurons, trend, noise) if job.delivered else None,
        freedom=freedom,
        figures=[Figure("effective_weights", None, round(freedom, 1))],
    )
