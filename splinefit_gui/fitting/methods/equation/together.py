"""Many small fits of one equation as one piece of array work: the groups of a table, or the folds of a fit.

It takes only the plain cases, with one output and nothing in doubt. The rest go the usual way, one by one.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from splinefit_gui.base.arrays import Array, blocks
from splinefit_gui.base.errors import InputError
from splinefit_gui.expressions.equation import Reading, read_equation
from splinefit_gui.expressions.printing import Notation
from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.core.steps import Outcome, Unseen, finish
from splinefit_gui.fitting.methods.equation.form import Task
from splinefit_gui.fitting.methods.equation.inference import TRADING, VAGUE, equation_figures, estimates
from splinefit_gui.fitting.methods.equation.polishing import column_sizes
from splinefit_gui.fitting.methods.equation.search import look_like_noise
from splinefit_gui.fitting.methods.equation.solving import STARTS, make_task, solve
from splinefit_gui.fitting.methods.equation.swarm import settle
from splinefit_gui.models.cores.equation import Equation
from splinefit_gui.models.spreads import Propagated
from splinefit_gui.reporting.report import StopReason

_MOST_ROWS = 2000  # of one fit; beyond this its own arrays are long enough
_BLOCK_CELLS = 100_000
_MOST_BENT = 2  # with more, an optimum that leaves only noise may still not be the best
_MOST_SEARCHES = 8
_WORST_CONDITION = 1e5  # normal equations square it
_FARTHEST_ROW = 4.5  # deviations


def predict_folds(job: Job, outcome: Outcome) -> Unseen | None:
    """Each fold starts from the fit to all rows, with no weight on its own."""
    settings, splitter, samples = {**job.settings, **outcome.fold_settings}, job.splitter, job.samples
    if splitter is None or splitter.samples is not samples:
        return None
    is_tested = settings["validation"] != 0 and job.truth is None
    if not is_tested or not _is_plain(job) or settings["robust"] or (split := splitter.outer) is None:
        return None
    task = make_task(job, read_equation(settings["equation"], job.names, job.output_names), settings, 0)[0]
    known = np.array([settings[STARTS][0][name] for name in task.form.names])
    slopes = np.nan_to_num(task.linearised(known)[:-1].T, posinf=0, neginf=0)
    if not len(known) or not np.linalg.cond(slopes / column_sizes(slopes)) < _WORST_CONDITION:
        return None
    roots = np.tile(np.ones(len(task.y)) if task.roots is None else task.roots, (len(split.folds), 1))
    for own, fold in zip(roots, split.folds, strict=True):
        own[fold.held] = 0
    if np.count_nonzero(roots, axis=1).min() <= len(known):
        return None
    starts = np.tile(known[len(task.form.linear) :], (len(roots), 1))
    swarm, is_settled = settle(replace(task, roots=roots), starts, 1e-7)
    values = swarm.all_values.T[..., None]
    fitted = np.broadcast_to(task.form.whole(task.known(task.form.names, values))[-1], roots.shape)
    predicted = np.concatenate([own[fold.held] for own, fold in zip(fitted, split.folds, strict=True)])
    return Unseen(split, predicted[:, None]) if is_settled.all() and np.isfinite(predicted).all() else None


def _stacked(first: Task, jobs: Sequence[Job]) -> Task:
    """A row for each job. A short one repeats its last row, with no weight."""
    counts = np.array([len(job.samples) for job in jobs])
    steps = np.arange(counts.max())
    places = np.minimum(steps, counts[:, None] - 1) + (np.cumsum(counts) - counts)[:, None]
    u, y = np.concatenate([job.samples.u for job in jobs]), np.concatenate([job.samples.y[:, 0] for job in jobs])
    roots = 1.0 * (steps < counts[:, None])
    inputs = {name: u[places, jobs[0].names.index(name)] for name in first.inputs}
    return replace(first, inputs=inputs, y=y[places], roots=roots)


def _search_all(jobs: Sequence[Job], reading: Reading, task: Task) -> Array:
    """(jobs, parameters), with NaN where it found nothing convincing. One job is searched, and the rest start there."""
    count, linear = len(task.form.names), len(task.form.linear)
    values, waiting = np.full((len(jobs), count), np.nan), np.arange(len(jobs))
    for _ in range(_MOST_SEARCHES):
        job, waiting = jobs[waiting[0]], np.roll(waiting, -1)
        try:
            seed = finish(solve(*make_task(job, reading, job.settings, 0), job.seed, 1.0, False)).best.values[linear:]
        except InputError:
            continue
        own = task.of_starts(waiting)
        swarm, is_settled = settle(own, np.tile(seed, (len(waiting), 1)), 1e-11)
        # With the signs of the seed, which was tidied, a width is still positive.
        is_done = is_settled & look_like_noise(own, swarm) & (np.sign(swarm.bent) == np.sign(seed)).all(axis=1)
        values[waiting[is_done]] = swarm.all_values[is_done]
        waiting = waiting[~is_done]
        if is_done.sum() < 2 or not len(waiting):
            break
    return values


def _outcomes(jobs: Sequence[Job], reading: Reading, task: Task, values: Array, name: str) -> list[Outcome | None]:
    """For the jobs whose parameters are all well determined, and none of whose rows lies far off."""
    names, order = task.form.names, [task.form.names.index(each) for each in reading.parameters]
    table = np.nan_to_num(task.weighed(task.form, values.T[..., None]), posinf=0, neginf=0).transpose(1, 0, 2)
    slopes, residuals = table[:, :-1], table[:, -1]
    sizes = np.linalg.norm(slopes, axis=2) + 1e-300
    _, singular, directions = np.linalg.svd((slopes / sizes[..., None]).mT, full_matrices=False)
    roots = directions.mT / singular[:, None] / sizes[..., None]
    costs, spare = np.sum(residuals**2, axis=1), np.array([len(job.samples) for job in jobs]) - len(names)
    noises, lengths = np.sqrt(costs / spare), np.linalg.norm(roots, axis=2)
    errors, correlations = noises[:, None] * lengths, (roots @ roots.mT) / lengths[:, None] / lengths[..., None]
    is_plain = (
        (singular[:, 0] < _WORST_CONDITION * singular[:, -1])
        & (errors < VAGUE * np.abs(values))[:, len(task.form.linear) :].all(axis=1)
        & (np.abs(correlations - np.eye(len(names))).max(axis=(1, 2)) < TRADING)
        & (np.abs(residuals).max(axis=1) < _FARTHEST_ROW * noises)
    )
    values, errors, roots = values[:, order], errors[:, order], roots[:, order]
    correlations, text = correlations[:, order][:, :, order].round(9).tolist(), Notation().print(reading.tree)
    parameters = estimates(reading.parameters, values, errors, spare)
    outcomes: list[Outcome | None] = [None] * len(jobs)
    for k in np.flatnonzero(is_plain).tolist():
        core = Equation(reading.tree, jobs[k].names, reading.parameters, values[k : k + 1], (False,), name)
        outcomes[k] = Outcome(
            core,
            StopReason.CONVERGED,
            1,
            refit={STARTS: [dict(zip(reading.parameters, values[k].tolist(), strict=True))]},
            spread=Propagated(core, roots[k : k + 1]),
            freedom=len(names),
            figures=equation_figures(text, [float(costs[k])], correlations[k]),
            parameters=parameters[k],
        )
    return outcomes


def _is_plain(job: Job) -> bool:
    samples = job.samples
    is_bare = not samples.categories and not job.scaling.outputs[0].log_floor
    return is_bare and samples.y.shape[1] == 1 and len(samples) <= _MOST_ROWS


def solve_together(jobs: Sequence[Job], text: str, name: str) -> list[Outcome | None]:
    first, outcomes = jobs[0], dict[int, Outcome | None]()
    reading, settings = read_equation(text, first.names, first.output_names), first.settings
    form = (task := make_task(first, reading, settings, 0)[0]).form
    is_steered = any(settings[each] for each in ("robust", "start", "fixed", "bounds", "derived"))
    if is_steered or len(form.bent) > _MOST_BENT or len(form.terms) > 1 or form.waves or form.jumping:
        return [None] * len(jobs)
    plain = [
        k
        for k, job in enumerate(jobs)
        if _is_plain(job) and job.samples.weights is None and len(job.samples) > 2 * len(form.names)
    ]
    plain.sort(key=lambda k: len(jobs[k].samples))  # so that a block holds rows of about one length
    for block in blocks(len(plain), _BLOCK_CELLS // len(jobs[plain[-1]].samples)) if plain else ():
        own = [jobs[k] for k in plain[block]]
        stacked = _stacked(replace(task, roots=None, is_logged=False), own)
        outcomes.update(
            zip(plain[block], _outcomes(own, reading, stacked, _search_all(own, reading, stacked), name), strict=True)
        )
    return list(map(outcomes.get, range(len(jobs))))
