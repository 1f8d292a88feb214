"""The whole fit: rank the library if asked, solve for each output, and say what the data has determined."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from splinefit_gui.base.arrays import Array, column_ranges, rms
from splinefit_gui.base.language import phrase
from splinefit_gui.data.table import listed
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
from splinefit_gui.fitting.samples import Samples
from splinefit_gui.models.cores.equation import Equation
from splinefit_gui.models.spreads import Propagated
from splinefit_gui.reporting.findings import Finding, Remedy, Severity, declare
from splinefit_gui.reporting.report import Entry, Figure, Parameter, StopReason

NAME = "equation"
_STARTS = "starts"  # among a fold's settings: each output's values on all rows
_RANKED_ROWS = 400
_BEYOND_CHANCE = 1e-3
_WORTH_SAYING = 0.9  # the yardstick's error, as a share of the equation's

Value = TypeVar("Value")

_OTHER_IS_BETTER = declare(
    "spline is better",
    Severity.DOUBT,
    phrase(
        "A spline fits clearly better ({theirs:.3g} against {ours:.3g}), so the equation misses some of the shape, and its parameters' errors are too small."
    ),
    "pattern",
)
_UNUSED_INPUTS = declare("not in the equation", Severity.NOTE, phrase("The equation does not use {names}."))
_TOOK_E = declare("took e", Severity.NOTE, phrase("e is a parameter here. For Euler's number, write exp(1)."))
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


def _residuals(core: Equation, rows: Samples) -> Array:
    return (rows.y - core.predict(rows.u)) * (1 if rows.weights is None else np.sqrt(rows.weights)[:, None])


def _may_be_beaten(core: Equation, rows: Samples) -> bool:
    """Along one input, whatever a smooth curve could gain shows as a likeness between neighbouring residuals."""
    residuals = _residuals(core, rows)
    likeness = np.sum(residuals[1:] * residuals[:-1], axis=0) / np.sum(residuals**2, axis=0)
    return rows.inputs > 1 or bool((likeness > 1 - _WORTH_SAYING**2 - 2.5 / np.sqrt(len(rows))).any())


def _lack_of_fit(
    core: Equation, rows: Samples, freedom: float, other: yardstick.Yardstick, is_robust: bool
) -> Iterator[Finding]:
    """An F test of the equation against the yardstick, which must also do better by enough to matter."""
    from scipy.special import fdtrc

    residuals = _residuals(core, rows)
    kept = np.abs(other.residuals).max(axis=1) <= (
        6 * np.median(np.abs(other.residuals).max(axis=1)) if is_robust else np.inf
    )
    count, extra = int(kept.sum()), max(other.freedom - freedom, 1.0)
    for ours, theirs in zip(residuals[kept].T, other.residuals[kept].T, strict=True):
        if count - other.freedom < 3 or rms(ours) < 1e-9 * np.ptp(rows.y):
            return
        ratio = (ours @ ours - theirs @ theirs) / extra / (theirs @ theirs / (count - other.freedom) or 1e-300)
        errors = rms(ours) / np.sqrt(1 - freedom / count), rms(theirs) / np.sqrt(1 - other.freedom / count)
        if (
            fdtrc(extra, count - other.freedom, max(ratio, 0)) < _BEYOND_CHANCE
            and errors[1] < _WORTH_SAYING * errors[0]
        ):
            yield _OTHER_IS_BETTER(
                Remedy(phrase("Fit a spline"), method=other.method), ours=float(errors[0]), theirs=float(errors[1])
            )
            return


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
    outcome, reading = _described(job, core, solutions), read_equation(text, job.names, job.output_names)
    findings = [*outcome.findings, *[_FROM_LIBRARY(name=given)] * is_ranked, *[_TOOK_E()] * ("e" in core.parameters)]
    if unused := [name for name in job.names if name not in reading.aliases.values()]:
        findings.append(_UNUSED_INPUTS(names=listed(unused, 6)))
    if rows and not is_ranked and (settings["robust"] or _may_be_beaten(core, rows)):
        measured = yardstick.measure(other, job, rows)
    if rows and measured:
        findings = [
            *_lack_of_fit(core, rows, float(np.mean(outcome.freedom or 0)), measured, settings["robust"]),
            *findings,
        ]
    starts = [dict(zip(core.parameters, values, strict=True)) for values in core.values.tolist()]
    refit = {**(UNSET if is_ranked else {}), "equation": text, _STARTS: starts, "search": False}
    chosen = {"equation": given, **UNSET} if is_ranked else {}
    return replace(outcome, iterations=done, chosen=chosen, refit=refit, findings=findings, leaderboard=board)


def fit_equation(other: Method, job: Job) -> Steps[Outcome]:
    """`other` is the yardstick."""
    return _quietly(_fit(other, job))
