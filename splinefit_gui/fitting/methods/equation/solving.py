"""One equation, fitted to one output: from the settings to the best values, and to any that rival them."""

from collections.abc import Collection, Generator, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array, robust_deviation, thinned
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.table import listed
from splinefit_gui.expressions.equation import Reading, read_equation
from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.core.robust import CAUCHY_WIDTH
from splinefit_gui.fitting.core.settings import Settings
from splinefit_gui.fitting.core.steps import finish, relay
from splinefit_gui.fitting.methods.equation.form import Task, form_of
from splinefit_gui.fitting.methods.equation.polishing import Solution, polish
from splinefit_gui.fitting.methods.equation.search import Search, searched_rows
from splinefit_gui.fitting.methods.equation.swarm import project
from splinefit_gui.fitting.methods.equation.tidying import tidied
from splinefit_gui.models.cores.equation import Equation
from splinefit_gui.reporting.numbers import place

STARTS = "starts"  # among a fold's settings: each output's values on all rows
EQUALLY_GOOD = 4.0  # a rise in χ² that chance exceeds about once in 20 times
_COMPARED_ROWS = 4000
_OUTLIER_DEVIATIONS = 4.5

Progress = tuple[Array, float]  # values, and their mean square error


class Solved(NamedTuple):
    task: Task  # without any rows that were discounted
    best: Solution
    rivals: list[Array]  # other optima that fit about as well
    has_left_start: bool = False

    @property
    def plain_squares(self) -> float:
        """The sum of squares with no weights and no logarithm."""
        if self.task.roots is None and not self.task.is_logged:
            return self.best.cost
        return float(np.sum(replace(self.task, roots=None, is_logged=False).linearised(self.best.values)[-1] ** 2))


def derived_texts(job: Job) -> list[str]:
    return list(filter(str.strip, (job.settings["derived"] or "").split(";")))


def core_of(job: Job, text: str, name: str, values: list[dict[str, float]]) -> Equation:
    reading = read_equation(text, job.names)
    table = np.array([[own[parameter] for parameter in reading.parameters] for own in values])
    are_logged = tuple(scale.log_floor is not None for scale in job.scaling.outputs)
    return Equation(reading.tree, job.names, reading.parameters, table, are_logged, name)


def output_mark(job: Job, output: int) -> str:
    """What follows a parameter's name, where there are several outputs."""
    return f" ({job.output_names[output]})" if job.samples.y.shape[1] > 1 else ""


def require_parameters(names: Iterable[str], parameters: Collection[str]) -> None:
    for name in names:
        if name not in parameters:
            raise InputError(
                tr("The equation has no parameter “{name}”. It has: {names}.", name=name, names=listed(parameters))
            )


def require_rows(task: Task) -> None:
    if len(task.form.names) > len(task.y):
        message = tr(
            "The equation has more free parameters ({count}) than there are distinct rows ({rows}). Fix some, or add rows.",
            count=len(task.form.names),
            rows=len(task.y),
        )
        raise InputError(message)


def make_task(job: Job, reading: Reading, settings: Settings, output: int) -> tuple[Task, dict[str, float]]:
    """The task, and the starting values that were given."""
    start, fixed, bounds, shared = (settings[name] or {} for name in ("start", "fixed", "bounds", "shared"))
    require_parameters(sorted({*start, *fixed, *bounds, *shared}), reading.parameters)
    fixed = {name: start.get(name) if value is None else value for name, value in fixed.items()}
    for name, value in fixed.items():
        if value is None:
            raise InputError(tr("Give {name} the value to fix it at, as in {name}=1.", name=name))
    for name in fixed.keys() & bounds.keys():
        least, most = bounds[name]
        if (least is not None and fixed[name] < least) or (most is not None and fixed[name] > most):
            raise InputError(tr("{name} is fixed at a value outside its bounds.", name=name))
    samples = job.samples
    form = form_of(reading.tree, tuple(name for name in reading.parameters if name not in fixed))
    ends = np.array([bounds.get(name, [None, None]) for name in form.names], float).reshape(-1, 2)
    inputs = {
        name: column for name, column in zip(job.names, samples.u.T, strict=True) if name in reading.aliases.values()
    }
    is_logged, y = job.scaling.outputs[output].log_floor is not None, samples.y[:, output]
    roots = None if samples.weights is None else np.sqrt(samples.weights)
    low, high = np.where(np.isnan(ends), [-np.inf, np.inf], ends).T
    task = Task(
        form,
        inputs or {job.names[0]: samples.u[:, 0]},
        np.exp(y) if is_logged else y,
        roots,
        fixed,
        low,
        high,
        is_logged,
    )
    return task, {name: value for name, value in start.items() if value is not None and name not in fixed}


def _undefined(task: Task, tried: list[Array]) -> InputError:
    rows = np.flatnonzero(np.all([~np.isfinite(task.linearised(values)[-1]) for values in tried], axis=0))
    if not len(rows):
        return InputError(
            tr("No values were found that give the equation a value on every row. Give a start, or bounds.")
        )
    where = place(list(task.inputs), [float(column[rows[0]]) for column in task.inputs.values()])
    message = tr(
        "The equation is undefined on {count:,} of the rows, such as at {place}. Leave those out, or change it.",
        count=len(rows),
        place=where,
    )
    return InputError(message)


def _polished(task: Task, values: Array, effort: float) -> Generator[Progress, None, Solution]:
    def progress(solution: Solution) -> Progress:
        return solution.values, solution.cost / len(task.y) if len(task.y) <= 65_536 else np.nan

    return relay(polish(task, values, effort=effort or 1.0), progress)


def _candidates(
    task: Task, start: dict[str, float], seed: int, effort: float
) -> Generator[Progress, None, tuple[list[Array], Array | None]]:
    """The optima of a sample of the rows, best first; and the one that the user's start leads to."""
    form, count = task.form, len(task.form.linear)
    given = np.clip([start.get(name, np.nan) for name in form.bent], task.low[count:], task.high[count:])
    if not form.bent or (effort == 0 and not np.isnan(given).any()):
        if all(name in start for name in form.names):
            return [np.clip([start[name] for name in form.names], task.low, task.high)], None
        return [project(searched_rows(task, _COMPARED_ROWS), given[None]).values(0)], None
    search = Search(task, given, seed, effort or 1.0)

    def progress(values: Array) -> Progress:
        return values, search.least / len(search.task.y) if not task.is_logged else np.nan

    own = None
    if not np.isnan(given).any():
        descended = yield from relay(search.descend(project(search.task, given[None]), 60), progress)
        own = descended.values(0)
    found = yield from relay(search.run(), progress)
    near = (found.costs <= found.costs[0] * (1 + 40 / len(search.task.y))) | (np.arange(len(found.costs)) == 0)
    return [found.values(k) for k in np.flatnonzero(near)[: 3 if effort >= 1 else 1]], own


def _least_squares(task: Task, start: dict[str, float], seed: int, effort: float) -> Generator[Progress, None, Solved]:
    candidates, own = yield from _candidates(task, start, seed, effort)
    sample = task.take(thinned(len(task.y), _COMPARED_ROWS))
    values, rivals = candidates[0], []
    has_left_start = False
    if len(candidates) > 1 or own is not None:
        solutions = sorted((finish(polish(sample, each, 1e-2)) for each in candidates), key=lambda each: each.cost)
        rounding = 1e-28 * (sample.y @ sample.y)
        good_enough = solutions[0].cost * (1 + EQUALLY_GOOD / max(len(sample.y) - len(values), 1)) + rounding
        if own is not None:
            started = finish(polish(sample, own, 1e-2))
            has_left_start = started.cost > good_enough
            solutions.insert(0 if not has_left_start else len(solutions), started)
        values, rivals = solutions[0].values, [each.values for each in solutions[1:] if each.cost <= good_enough]
    keep = set() if has_left_start else set(start)
    few = searched_rows(task, 200)
    best = yield from _polished(task, tidied(few, values, keep) if effort else values, effort)
    if best.cost == np.inf:
        raise _undefined(task, [*candidates, *(np.abs(each) + 1 for each in candidates)])
    return Solved(task, best, [tidied(few, each, set()) for each in rivals], has_left_start)


def solve(
    task: Task, start: dict[str, float], seed: int, effort: float, is_robust: bool
) -> Generator[Progress, None, Solved]:
    """With no `effort`, it only descends from the start, if that is complete."""
    require_rows(task)
    solved = yield from _least_squares(task, start, seed, effort)
    if not is_robust:
        return solved
    best, roots = solved.best, np.ones(len(task.y)) if task.roots is None else task.roots
    for turn in range(8):  # Cauchy's weights first, which forgive the rows that an outlier has dragged off
        residuals = task.linearised(best.values)[-1]
        scale = robust_deviation(residuals) + 1e-12 * np.abs(task.y).max() + 1e-300
        softened = replace(task, roots=roots / np.sqrt(1 + (residuals / (CAUCHY_WIDTH * scale)) ** 2))
        if turn == 2 and effort:  # an outlier may have led the search itself astray
            best = (yield from _least_squares(softened, start, seed, effort)).best
        else:
            best = finish(polish(softened, best.values, 1e-2))
    kept = np.flatnonzero(np.abs(task.linearised(best.values)[-1]) <= _OUTLIER_DEVIATIONS * scale)
    task = task.take(kept) if len(kept) > len(best.values) else task
    return Solved(task, (yield from _polished(task, best.values, effort)), [])
