"""The whole fit: rank the library if asked, solve for each output, and say what the data has determined."""

from collections.abc import Generator
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from splinefit_gui.base.arrays import column_ranges
from splinefit_gui.base.language import phrase
from splinefit_gui.expressions.equation import equation_text, read_equation
from splinefit_gui.expressions.library import entry_named
from splinefit_gui.expressions.printing import Notation
from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.core.method import Method
from splinefit_gui.fitting.core.settings import AUTO
from splinefit_gui.fitting.core.steps import Outcome, Step, Steps
from splinefit_gui.fitting.methods.equation import yardstick
from splinefit_gui.fitting.methods.equation.inference import Inference
from splinefit_gui.fitting.methods.equation.ranking import UNSET, core_of, rank
from splinefit_gui.fitting.methods.equation.solving import Solved, make_task, solve
from splinefit_gui.fitting.methods.equation.suitability import lack_of_fit, may_be_beaten, remarks
from splinefit_gui.models.cores.equation import Equation
from splinefit_gui.models.spreads import Propagated
from splinefit_gui.reporting.findings import Severity, declare
from splinefit_gui.reporting.report import Entry, Figure, Parameter, StopReason

NAME = "equation"
_STARTS = "starts"  # among a fold's settings: each output's values on all rows
_RANKED_ROWS = 400

Value = TypeVar("Value")

_FROM_LIBRARY = declare(
    "from the library",
    Severity.NOTE,
    phrase("{name} ranks first in the library. A good fit does not show that it is the true law."),
)


def _quietly(steps: Generator[Any, None, Value]) -> Generator[Any, None, Value]:
    """Wild trials overflow all the time. NumPy's warnings are off while they run, but not for whoever takes the steps."""
    while True:
        try:
            with np.errstate(all="ignore"):
                step = next(steps)
        except StopIteration as end:
            value: Value = end.value
            return value
        yield step


def _solve_outputs(job: Job, text: str, name: str, done: int) -> Steps[tuple[list[Solved], Equation, int]]:
    settings, reading, outputs = job.settings, read_equation(text, job.names, job.output_names), job.samples.y.shape[1]
    solutions, values = list[Solved](), list[dict[str, float]]()
    for k in range(outputs):
        task, start = make_task(
            job, reading, {**settings, "start": settings[_STARTS][k]} if _STARTS in settings else settings, k
        )
        steps, first = solve(task, start, job.seed, float(settings["search"]), settings["robust"]), done
        while True:
            try:
                found, square = next(steps)
            except StopIteration as end:
                solutions.append(end.value)
                found, square = end.value.best.values, end.value.best.cost / len(end.value.task.y)
            own = {**task.fixed, **dict(zip(task.form.names, found.tolist(), strict=True))}
            core, done = core_of(job, text, name, values + [own] * (outputs - k)), done + 1
            if np.isfinite(found).all() and job.delivered:
                history = job.errors(done, core, np.sqrt(square)) if np.isfinite(square) else {}
                yield Step(done, (k + 1 - 0.9 ** (done - first)) / outputs, core, history)
            if len(solutions) > k:
                values.append(own)
                break
    return solutions, core, done


def _described(job: Job, core: Equation, solutions: list[Solved]) -> Outcome:
    inferences, outputs = [Inference(solved, job.unit_sigma) for solved in solutions], len(solutions)
    roots = np.zeros((outputs, len(core.parameters), len(core.parameters)))
    correlations = np.full(roots.shape, None)
    parameters, derived = list[Parameter](), list[Parameter]()
    for k, inference in enumerate(inferences):
        places, mark = (
            np.array([core.parameters.index(name) for name in inference.names], int),
            f" ({job.output_names[k]})" * (outputs > 1),
        )
        roots[k, places, : len(places)] = inference.root
        is_known = ~inference.is_lost & ~inference.held
        correlations[k][np.ix_(places[is_known], places[is_known])] = inference.correlations[
            np.ix_(is_known, is_known)
        ].round(9)
        texts = filter(str.strip, (job.settings["derived"] or "").split(";"))
        for own, found in (
            (parameters, map(inference.parameter, core.parameters)),
            (derived, map(inference.derived, texts)),
        ):
            own += [each._replace(name=each.name + mark) for each in found]
    squares = [
        solved.best.cost
        if solved.task.roots is None and not solved.task.is_logged
        else float(np.sum(replace(solved.task, roots=None, is_logged=False).linearised(solved.best.values)[-1] ** 2))
        for solved in solutions
    ]
    figures = [
        Figure("equation", None, Notation().print(core.tree)),
        Figure("sum_of_squares", phrase("Sum of squares"), squares if outputs > 1 else squares[0]),
        Figure("correlations", None, (correlations if outputs > 1 else correlations[0]).tolist()),
    ]
    if job.unit_sigma:
        figures.append(Figure("chi_squared", "χ²", solutions[0].best.cost / job.unit_sigma**2))
    findings = [finding for inference in inferences for finding in inference.findings()]
    return Outcome(
        core, StopReason.CONVERGED, spread=Propagated(core, roots), freedom=[inference.rank for inference in inferences],
        findings=findings, figures=figures, parameters=parameters, derived=derived,
    )  # fmt: skip


def _fit(other: Method, job: Job) -> Steps[Outcome]:
    settings, given, done, board = job.settings, job.settings["equation"], 0, list[Entry]()
    is_ranked, measured = given == AUTO, None
    rows = (
        job.samples.thinned(_RANKED_ROWS if is_ranked else yardstick.MOST_ROWS)
        if is_ranked or settings["validation"] != 0
        else None
    )
    if is_ranked and rows:
        measured = yardstick.measure(other, job, rows)
        winner, board, done = yield from rank(job, job.unwatched(samples=rows), NAME, measured)
        given, job = winner.name, replace(job, settings={**settings, **UNSET})
    entry = entry_named(given)
    text = (
        equation_text(given, list(zip(*(end.tolist() for end in column_ranges(job.samples.u)), strict=True)))
        if entry
        else given
    )
    solutions, core, done = yield from _solve_outputs(job, text, entry.name if entry else "", done)
    if not job.delivered:
        return Outcome(core, StopReason.CONVERGED, done)
    outcome = _described(job, core, solutions)
    findings = [*remarks(job, core), *outcome.findings, *[_FROM_LIBRARY(name=given)] * is_ranked]
    if rows and not is_ranked and (settings["robust"] or may_be_beaten(core, rows)):
        measured = yardstick.measure(other, job, rows)
    if rows and measured:
        findings = [
            *lack_of_fit(core, rows, float(np.mean(outcome.freedom or 0)), measured, job),
            *findings,
        ]
    starts = [dict(zip(core.parameters, values, strict=True)) for values in core.values.tolist()]
    refit = {**(UNSET if is_ranked else {}), "equation": text, _STARTS: starts, "search": False}
    chosen = {"equation": given, **UNSET} if is_ranked else {}
    return replace(outcome, iterations=done, chosen=chosen, refit=refit, findings=findings, leaderboard=board)


def fit_equation(other: Method, job: Job) -> Steps[Outcome]:
    """`other` is the yardstick."""
    return _quietly(_fit(other, job))
