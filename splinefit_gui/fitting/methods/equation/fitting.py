"""The whole fit: rank the library if asked, solve for each output, and say what the data has determined."""

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from splinefit_gui.base.arrays import column_ranges
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import phrase, tr
from splinefit_gui.data.categories import MOST_LEVELS
from splinefit_gui.expressions.equation import equation_text, read_equation
from splinefit_gui.expressions.library import entry_named
from splinefit_gui.expressions.printing import Notation
from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.core.method import SOLVED, Alike, Method
from splinefit_gui.fitting.core.settings import AUTO, Settings
from splinefit_gui.fitting.core.steps import Outcome, Step, Steps, delayed, finish, relay
from splinefit_gui.fitting.methods.equation import yardstick
from splinefit_gui.fitting.methods.equation.inference import Inference, equation_figures
from splinefit_gui.fitting.methods.equation.levels import LevelFit
from splinefit_gui.fitting.methods.equation.ranking import UNSET, rank
from splinefit_gui.fitting.methods.equation.solving import (
    STARTS,
    Solved,
    core_of,
    derived_texts,
    make_task,
    output_mark,
    solve,
)
from splinefit_gui.fitting.methods.equation.suitability import lack_of_fit, may_be_beaten, remarks
from splinefit_gui.fitting.methods.equation.together import predict_folds, solve_together
from splinefit_gui.models.cores.equation import Equation
from splinefit_gui.models.cores.levels import ByLevel
from splinefit_gui.models.spreads import Propagated
from splinefit_gui.reporting.findings import Finding, Severity, declare
from splinefit_gui.reporting.report import Entry, Figure, Parameter, StopReason

NAME = "equation"
_SPELT = "spelt out"  # among a group's settings: the text and the name that all groups have
_RANKED_ROWS = 400
_FEWEST_TOGETHER = 30  # fewer groups are each searched in full

Value = TypeVar("Value")

_FROM_LIBRARY = declare(
    "from the library",
    Severity.NOTE,
    phrase("{name} ranks first in the library. A good fit does not show that it is the true law."),
)
_NOTHING_TO_SHARE = declare(
    "nothing to share", Severity.NOTE, phrase("There is only one curve, so no parameter is shared with another.")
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
    settings, outputs = job.settings, job.samples.y.shape[1]
    reading = read_equation(text, job.names, () if name else job.output_names)
    solutions, values = list[Solved](), list[dict[str, float]]()
    for k in range(outputs):
        task, start = make_task(
            job, reading, {**settings, "start": settings[STARTS][k]} if STARTS in settings else settings, k
        )
        steps = solve(task, start, job.seed, float(settings["search"]), settings["robust"])
        first = done
        while True:
            try:
                found, square = next(steps)
            except StopIteration as end:
                solutions.append(end.value)
                found, square = end.value.best.values, end.value.best.cost / len(end.value.task.y)
            own = {**task.fixed, **dict(zip(task.form.names, found.tolist(), strict=True))}
            core = core_of(job, text, name, values + [own] * (outputs - k))
            done += 1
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
        roots[k] = inference.root_of(core.parameters)
        is_known = inference.is_known
        places = np.array([core.parameters.index(name) for name in inference.names], int)[is_known]
        correlations[k][np.ix_(places, places)] = inference.correlations[np.ix_(is_known, is_known)].round(9)
        mark = output_mark(job, k)
        parameters += [inference.parameter(name)._replace(name=name + mark) for name in core.parameters]
        for text in derived_texts(job):
            found = inference.derived(text, {name: name for name in core.parameters})
            derived.append(found._replace(name=found.name + mark))
    squares = [solved.plain_squares for solved in solutions]
    figures = equation_figures(
        Notation().print(core.tree), squares, (correlations if outputs > 1 else correlations[0]).tolist()
    )
    if job.unit_sigma:
        figures.append(Figure("chi_squared", "χ²", solutions[0].best.cost / job.unit_sigma**2))
    findings = [finding for inference in inferences for finding in inference.findings()]
    return Outcome(
        core, StopReason.CONVERGED, spread=Propagated(core, roots), freedom=[inference.rank for inference in inferences],
        findings=findings, figures=figures, parameters=parameters, derived=derived,
    )  # fmt: skip


def _fit_plainly(job: Job, text: str, name: str, done: int) -> Steps[Outcome]:
    solutions, core, done = yield from _solve_outputs(job, text, name, done)
    outcome = _described(job, core, solutions) if job.delivered else Outcome(core, StopReason.CONVERGED)
    starts = [dict(zip(core.parameters, values, strict=True)) for values in core.values.tolist()]
    return replace(outcome, iterations=done, refit={STARTS: starts})


def _rank_library(other: Method, job: Job) -> Steps[tuple[str, list[Entry], int]]:
    """Of several levels, the one with the most rows decides."""
    if job.samples.categories:
        job = LevelFit(job).largest
    rows = job.samples.thinned(_RANKED_ROWS)
    winner, board, done = yield from rank(job, job.unwatched(samples=rows), NAME, yardstick.measure(other, job, rows))
    return winner.name, board, done


def _spelt_out(given: str, jobs: Sequence[Job]) -> tuple[str, str]:
    """The equation's text, and its name in the library, whose entries may be centred on the rows."""
    if (entry := entry_named(given)) is None:
        return given, ""
    ranges = column_ranges(np.concatenate([job.samples.pooled.u for job in jobs]))
    return equation_text(given, list(zip(*(end.tolist() for end in ranges), strict=True))), entry.name


def _misfit(other: Method, job: Job, outcome: Outcome) -> Iterator[Finding]:
    rows, freedom = job.samples.thinned(yardstick.MOST_ROWS), float(np.mean(outcome.freedom or 0))
    is_open = job.settings["robust"] or may_be_beaten(outcome.core, rows, freedom)
    if is_open and (measured := yardstick.measure(other, job, rows)):
        yield from lack_of_fit(outcome.core, rows, freedom, measured, job)


def _fit(other: Method, job: Job) -> Steps[Outcome]:
    given, done, board = job.settings["equation"], 0, list[Entry]()
    if is_ranked := given == AUTO:
        steps = _rank_library(other, job)
        # The ranking's models know no levels, so only its progress can be shown.
        given, board, done = yield from (relay(steps, _unshown) if job.samples.categories else steps)
        job = job.with_settings(UNSET)
    levels = LevelFit(job) if job.samples.categories else None
    numeric = levels.pooled if levels else job
    text, name = job.settings.get(_SPELT) or _spelt_out(given, [numeric])
    if SOLVED in job.settings:
        outcome = job.settings[SOLVED]
    elif levels:
        outcome = yield from relay(levels.run(text, name), lambda step: delayed(step, done))
    else:
        outcome = yield from _fit_plainly(job, text, name, done)
    if not job.delivered:
        return outcome
    first = outcome.core.parts[0] if isinstance(outcome.core, ByLevel) else outcome.core
    assert isinstance(first, Equation)
    findings = [*remarks(numeric, first), *outcome.findings]
    if is_ranked:
        findings.append(_FROM_LIBRARY(name=given))
    if job.settings["shared"] and not levels and SOLVED not in job.settings:
        findings.append(_NOTHING_TO_SHARE())
    if is_ranked or job.settings["validation"] != 0:
        findings = [*_misfit(other, job, outcome), *findings]
    refit = {**(UNSET if is_ranked else {}), "equation": text, **outcome.fold_settings, "search": False}
    chosen = {"equation": given, **UNSET} if is_ranked else {}
    outcome = replace(outcome, chosen=chosen, refit=refit, findings=findings, leaderboard=board)
    return replace(outcome, unseen=predict_folds(job, outcome))


def _unshown(step: Step) -> Step:
    return replace(step, core=None, best=None)


def fit_equation(other: Method, job: Job) -> Steps[Outcome]:
    """`other` is the yardstick."""
    return _quietly(_fit(other, job))


def _against_each_other(jobs: Sequence[Job], all_rows: Callable[[], Job], text: str, name: str) -> Alike:
    is_simple = not jobs[0].samples.categories and jobs[0].samples.y.shape[1] == 1
    if jobs[0].settings["shared"] and len(jobs) > 1:
        if not is_simple:
            raise InputError(tr("Groups that share parameters can have only one output, and no category."))
        if len(jobs) > MOST_LEVELS:
            raise InputError(tr("At most {most} groups can share parameters.", most=MOST_LEVELS))
        return LevelFit(all_rows()).of_groups(text, name)
    if is_simple and len(jobs) >= _FEWEST_TOGETHER:
        return Alike(solve_together(jobs, text, name), are_plain=True)
    if is_simple and len(jobs) > 1:
        return LevelFit(all_rows()).of_groups(text, name)
    return Alike([None] * len(jobs))


def fit_alike(other: Method, jobs: Sequence[Job], all_rows: Callable[[], Job]) -> Alike:
    """Groups all get the same equation, so that their parameters can be compared."""
    chosen: Settings = {}

    def settled(job: Job) -> Job:
        return job.with_settings(chosen) if chosen else job

    with np.errstate(all="ignore"):
        if (given := jobs[0].settings["equation"]) == AUTO:
            largest = max(jobs, key=lambda job: len(job.samples))
            given, _, _ = finish(_rank_library(other, largest))
            chosen = {"equation": given, **UNSET}
        spelt = _spelt_out(given, jobs)
        alike = _against_each_other(list(map(settled, jobs)), lambda: settled(all_rows()), *spelt)
    findings = [*alike.findings, _FROM_LIBRARY(name=given)] if chosen else alike.findings
    return replace(alike, chosen=chosen, hints={_SPELT: spelt}, findings=findings)
