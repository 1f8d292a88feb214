"""The paper's direct and iterative weights, and its search over n."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array, grid_points, outer, rms
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import phrase, tr
from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.core.settings import AUTO, significant
from splinefit_gui.fitting.core.steps import BETWEEN_NODES, Outcome, Step, Steps, Unseen, history_row
from splinefit_gui.fitting.splitting.folds import GRID_LINES, MOST_HELD_ROWS, Fold, Split
from splinefit_gui.models.cores.paper import PaperNetwork, hidden_layer
from splinefit_gui.reporting.findings import Severity, declare
from splinefit_gui.reporting.report import Figure, StopReason

TOTAL_ERROR = phrase("total error at the nodes")
MEAN_ERROR = phrase("mean error per node")
DIRECT_ERROR = phrase("direct solution")
TABLE_2_POINT = (-0.984, 0.975)
_DIVERGED_ERROR = 1e12  # times the targets' sum of squares

_BESIDE_DIRECT = declare(
    "beside direct",
    Severity.NOTE,
    phrase("The direct solution's total error is {error:.2g}; the weights differ from it by up to {gap:.2g}."),
)
_ONLY_ROUNDING = declare(
    "only rounding",
    Severity.NOTE,
    phrase(
        "The total error measures only the rounding in the weights. A prediction is the mean of a cell's four corners, which errs far more, even at a node."
    ),
)
_NONE_PASSED = declare(
    "none passed",
    Severity.NOTE,
    phrase("No n reached ε, so n = {n} is kept: it has the least error between the nodes."),
)


class Round(NamedTuple):
    """The network at one n, with the direct weights."""

    network: PaperNetwork
    neurons: Array  # X
    targets: Array  # Z, its outputs side by side
    unused: Array  # rows of a file that are not nodes

    @property
    def n(self) -> int:
        return len(self.neurons) - 1

    def total_error(self) -> float:
        misfit = self.neurons @ self.network.weights.reshape(self.n + 3, -1) - self.targets
        return 0.5 * float(np.sum(misfit * misfit))

    def with_weights(self, weights: Array) -> "Round":
        return self._replace(network=replace(self.network, weights=weights.reshape(self.n + 3, self.n + 3, -1)))


def _solve(job: Job, n: int) -> Round:
    samples = job.samples
    if job.truth:
        low, high = samples.u.min(axis=0), samples.u.max(axis=0)
        nodes = [np.linspace(low[0], high[0], n + 1), np.linspace(low[1], high[1], n + 3)]
        targets, unused = job.formula_at(grid_points(nodes)), np.empty(0, int)
    else:
        assert samples.axes
        lines = [
            np.linspace(0, len(axis) - 1, count).round().astype(int)
            for axis, count in zip(samples.axes, (n + 1, n + 3), strict=True)
        ]
        nodes = [axis[chosen] for axis, chosen in zip(samples.axes, lines, strict=True)]
        is_node = outer(
            [np.isin(np.arange(len(axis)), chosen) for axis, chosen in zip(samples.axes, lines, strict=True)]
        ).ravel()
        targets, unused = samples.y[is_node], np.flatnonzero(~is_node)
    jump = job.settings["basis"] == "jump"
    neurons, targets = hidden_layer(nodes[0], nodes[0], jump), targets.reshape(n + 1, -1)
    weights = (np.linalg.pinv(neurons) @ targets).reshape(n + 3, n + 3, -1)
    return Round(PaperNetwork(nodes[0], nodes[1], jump, weights), neurons, targets, unused)


def _unseen(job: Job, result: Round, most: int) -> Unseen:
    rows = (
        result.unused[np.linspace(0, len(result.unused) - 1, most).astype(int)]
        if len(result.unused) > most
        else result.unused
    )
    return Unseen(
        Split(GRID_LINES, [Fold(slice(0), rows)], len(rows)), result.network.predict(job.samples.take(rows).u)
    )


def _error_between_nodes(job: Job, result: Round) -> float:
    if job.truth:
        network = result.network
        low, high = np.array([network.x_nodes[[0, -1]], network.y_nodes[[0, -1]]]).T
        u = np.random.default_rng(2).uniform(low, high, (1024, 2))
        misfit = network.predict(u) - job.truth(u)
        return rms(misfit[np.isfinite(misfit)])
    split, predicted = _unseen(job, result, 4096)
    rows = split.held
    return rms(predicted - job.samples.y[rows]) if len(rows) else np.nan


def _outcome(job: Job, result: Round, reason: StopReason, iterations: int, passed: list[int]) -> Outcome:
    figures = [
        Figure("total_error", phrase("Total error"), result.total_error()),
        Figure("n_first", phrase("First n that passed"), min(passed, default=None)),
        Figure("n_max", phrase("Largest n that passed"), max(passed, default=None)),
    ]
    if job.truth:
        point = job.scaling.scale_inputs(np.array([TABLE_2_POINT]))
        true, fitted = (job.scaling.to_user(function(point))[0, 0] for function in (job.truth, result.network.predict))
        if np.isfinite(true) and true and np.allclose(job.scaling.inputs_to_user(job.samples.u[[0, -1]]), [[-1], [1]]):
            label = phrase("Relative error at (−0.984, 0.975)")
            figures.append(Figure("table_2_relative_error", label, float(abs(fitted / true - 1))))
    unseen = None if job.truth else _unseen(job, result, MOST_HELD_ROWS)
    return Outcome(result.network, reason, iterations, figures=figures, unseen=unseen)


def _iterate(job: Job, direct: Round) -> Steps[Outcome]:
    """Formula (7): W ← W − η Xᵀ(XW − Z), from zero."""
    neurons, targets, settings = direct.neurons, direct.targets, job.settings
    rate = settings["learning_rate"]
    rate = significant(1 / np.linalg.norm(neurons, 2) ** 2) if rate == AUTO else rate
    weights, misfit = np.zeros((neurons.shape[1], targets.shape[1])), -targets
    limit = _DIVERGED_ERROR * float(np.sum(targets**2))
    reason, steps, errors = None, 0, []
    while reason is None:
        trial = weights - rate * (neurons.T @ misfit)
        misfit = neurons @ trial - targets
        error = 0.5 * float(np.vdot(misfit, misfit))
        if error <= limit:
            weights, steps = trial, steps + 1
            errors.append((steps, error))
        if not error <= limit:
            reason = StopReason.DIVERGED
        elif error <= settings["epsilon"]:
            reason = StopReason.GOAL
        elif steps == settings["epochs"]:
            reason = StopReason.NOT_CONVERGED
        if errors and (reason or len(errors) >= min(job.stride(), max(1, 2_000_000 // (direct.n + 12) ** 3))):
            history = {TOTAL_ERROR: np.array(errors), **history_row(steps, {DIRECT_ERROR: direct.total_error()})}
            yield Step(steps, steps / settings["epochs"], direct.with_weights(weights).network, history)
            errors = []
    outcome = _outcome(
        job, direct.with_weights(weights), reason, steps, [direct.n] if reason == StopReason.GOAL else []
    )
    gap = float(np.abs(weights.ravel() - direct.network.weights.ravel()).max())
    note = _BESIDE_DIRECT(error=direct.total_error(), gap=gap)
    return replace(outcome, chosen={"learning_rate": rate}, findings=[note])


def search(job: Job) -> Steps[Outcome]:
    samples, settings = job.samples, job.settings
    if samples.inputs != 2 or not (job.truth or samples.axes):
        raise InputError(tr("spline-paper needs two inputs on a full grid, or a formula. For other data use spline."))
    first = settings["start"]
    last = first + settings["rounds"] - 1
    if samples.axes and not job.truth:
        lines = [len(axis) for axis in samples.axes]
        last = min(last, lines[0] - 1, lines[1] - 3)
        if last < first:
            message = tr(
                "n = {n} needs {x} × {y} grid lines, but the data has {a} × {b}. Lower start, or use spline.",
                n=first,
                x=first + 1,
                y=first + 3,
                a=lines[0],
                b=lines[1],
            )
            raise InputError(message)
    if settings["solver"] == "iterative":
        return (yield from _iterate(job, _solve(job, first)))

    passed, kept, least = [], None, np.inf
    for n in range(first, last + 1):
        result = _solve(job, n)
        total, between = result.total_error(), _error_between_nodes(job, result)
        if total <= settings["epsilon"]:
            passed.append(n)
            kept = result
        elif not passed and (kept is None or between < least):
            kept, least = result, between
        errors = {TOTAL_ERROR: total, MEAN_ERROR: total / ((n + 1) * (n + 3)), BETWEEN_NODES: between * job.unit}
        assert kept
        best = (
            _outcome(job, kept, StopReason.STOPPED, 0, passed)
            if job.watched
            else Outcome(kept.network, StopReason.STOPPED)
        )
        yield Step(n, (n - first + 1) / (last - first + 1), result.network, history_row(n, errors), best)
    assert kept
    note = _ONLY_ROUNDING() if passed else _NONE_PASSED(n=kept.n)
    return replace(
        _outcome(job, kept, StopReason.GOAL if passed else StopReason.NO_N_PASSED, last - first + 1, passed),
        findings=[note],
    )
