"""The library, ranked on the data by its error on unseen rows and by simplicity."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array, column_ranges, robust_deviation
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.expressions import library
from splinefit_gui.expressions.equation import read_equation
from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.core.steps import BEST_SO_FAR, VALIDATION, Outcome, Step, Steps, finish, history_row
from splinefit_gui.fitting.methods.equation.inference import UNEVEN_NOISE, Inference
from splinefit_gui.fitting.methods.equation.polishing import column_sizes
from splinefit_gui.fitting.methods.equation.solving import Solved, core_of, make_task, solve
from splinefit_gui.fitting.methods.equation.yardstick import Yardstick
from splinefit_gui.fitting.samples import Samples
from splinefit_gui.models.cores.equation import Equation
from splinefit_gui.reporting.findings import Severity
from splinefit_gui.reporting.report import Entry, StopReason

UNSET = {"start": None, "fixed": None, "bounds": None, "derived": None, "shared": None}

_EFFORT = 0.3
_MOST_LISTED = 12
_OUTLIER_DEVIATIONS = 4
_FREE_TO_HIT = 0.95  # a leverage
_DOUBT_CHARGE = 8  # for parameters that the data leaves open; as much as two more would cost


class Ranked(NamedTuple):
    core: Equation
    error: float
    score: float


def _left_out(solved: Solved, is_robust: bool) -> Array:
    """Each row's error had it been left out, to first order."""
    table = np.nan_to_num(solved.task.linearised(solved.best.values), posinf=0, neginf=0)
    directions, singular, _ = np.linalg.svd(table[:-1].T / column_sizes(table[:-1].T), full_matrices=False)
    leverages = np.sum(directions[:, singular > 1e-11 * singular[0]] ** 2, axis=1)
    # An end row is all but interpolated by any flexible curve, and leaving it out would test extrapolation.
    errors = table[-1] / (1 - np.minimum(leverages, 0.8))
    # A row within the data that the curve is free to hit, as a spike can, is predicted no better than by its neighbour.
    u = np.column_stack(list(solved.task.inputs.values()))
    u = (u - u.min(axis=0)) / (np.ptp(u, axis=0) + 1e-300)
    heights = np.log(solved.task.y) if solved.task.is_logged else solved.task.y
    for row in np.flatnonzero((leverages > _FREE_TO_HIT) & ((u > 0) & (u < 1)).all(axis=1)):
        nearest = np.argsort(np.sum((u - u[row]) ** 2, axis=1))[1]
        errors[row] = (heights[row] - heights[nearest]) * (1 if solved.task.roots is None else solved.task.roots[row])
    if not is_robust:
        return errors
    limit = _OUTLIER_DEVIATIONS * robust_deviation(errors)
    return np.clip(errors, -limit, limit)


def _is_tame(core: Equation, rows: Samples) -> bool:
    """Whether it stays near the measurements between the rows too: it has no pole there, nor a hidden spike."""
    shares = np.linspace(0, 1, 9)[1:-1, None, None]
    between = core.predict((shares * rows.u[1:] + (1 - shares) * rows.u[:-1]).reshape(-1, rows.inputs))
    low, high = column_ranges(rows.y)
    return bool((np.abs(between - (low + high) / 2) <= 1.5 * (high - low) + 1e-9 * np.abs(high)).all())


def _try(job: Job, entry: library.Entry, spans: list[tuple[float, float]]) -> Ranked | None:
    text, samples = entry.filled(spans), job.samples
    reading = read_equation(text, job.names)
    if len(reading.parameters) > max(len(samples) - 2, 2):
        return None
    try:
        tasks = [make_task(job, reading, UNSET, k)[0] for k in range(samples.y.shape[1])]
        solutions = [finish(solve(task, {}, job.seed, _EFFORT, job.settings["robust"])) for task in tasks]
    except InputError:  # it is undefined on these rows
        return None
    squares = np.array(
        [
            np.mean(_left_out(each._replace(task=task), job.settings["robust"]) ** 2)
            for each, task in zip(solutions, tasks, strict=True)
        ]
    )
    rounding = (1e-13 * np.abs(samples.y).max(axis=0)) ** 2 + 1e-300
    values = [dict(zip(each.task.form.names, each.best.values.tolist(), strict=True)) for each in solutions]
    core = core_of(job, text, entry.name, values)
    count, rows = len(reading.parameters), len(samples)
    # Leaving out charges 2 for a parameter. Among so many candidates that is too little, so it is raised to BIC's;
    # and among few rows, where chance gives more, by AICc's correction.
    charge = max(np.log(rows) - 2, 1) * count + 2 * (count + 1) * (count + 2) / max(rows - count - 2, 0.5)
    findings = (finding for each in solutions for finding in Inference(each, job.unit_sigma).findings())
    if any(finding.severity >= Severity.DOUBT and finding.kind is not UNEVEN_NOISE for finding in findings):
        charge += _DOUBT_CHARGE
    score = rows * np.mean(np.log(squares + rounding)) + charge
    if not (np.isfinite(score) and _is_tame(core, samples)):
        return None
    return Ranked(core, float(np.sqrt(squares.mean())), float(score))


def _leaderboard(method: str, ranked: list[Ranked], yardstick: Yardstick | None) -> list[Entry]:
    board = [
        Entry(
            each.core.name,
            method,
            {"equation": each.core.name, **UNSET},
            each.error,
            each.core.size,
            float(each is ranked[0]),
        )
        for each in ranked[:_MOST_LISTED]
    ]
    if yardstick:
        place = next((k for k, entry in enumerate(board) if k and entry.error > yardstick.error), len(board))
        board.insert(place, Entry(yardstick.label, yardstick.method, {}, yardstick.error, yardstick.size))
    return board


def rank(job: Job, rows: Job, method: str, yardstick: Yardstick | None) -> Steps[tuple[Equation, list[Entry], int]]:
    """On `rows`, a sample of the job's. Returns the best, the leaderboard and the number of steps."""
    spans = list(zip(*(end.tolist() for end in column_ranges(job.samples.u)), strict=True))
    entries, ranked = [entry for entry in library.LIBRARY if entry.inputs == len(spans)], list[Ranked]()
    for done, entry in enumerate(entries, 1):
        if found := _try(rows, entry, spans):
            ranked = sorted([*ranked, found], key=lambda each: each.score)
            best = Outcome(ranked[0].core, StopReason.STOPPED, leaderboard=_leaderboard(method, ranked, yardstick))
            errors = {VALIDATION: found.error, BEST_SO_FAR: ranked[0].error}
            history = history_row(len(ranked), errors)
            yield Step(
                len(ranked),
                0.9 * done / len(entries),
                best.core,
                history,
                replace(best, chosen={"equation": ranked[0].core.name}),
            )
    if not ranked:
        raise InputError(
            tr("The library is for one or two inputs, and needs a few rows. Type an equation of your own.")
        )
    return ranked[0].core, _leaderboard(method, ranked, yardstick), len(ranked)
