"""Levenberg-Marquardt, with MacKay's evidence update for the regularisation.

It minimises Σ weight·e² + Σ αᵢwᵢ². JᵀJ is summed over blocks of rows, so memory does not grow with rows × weights.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array, blocks, robust_deviation
from splinefit_gui.base.lapack import factor_dense, inverse_diagonal, solve_dense
from splinefit_gui.base.parallel import Batch, checkpoint
from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.core.robust import CAUCHY_WIDTH
from splinefit_gui.fitting.core.settings import AUTO
from splinefit_gui.fitting.core.steps import Steps
from splinefit_gui.fitting.methods.bp.training import Trained, Watch, goal_weights
from splinefit_gui.fitting.samples import Samples
from splinefit_gui.models.cores.network import Network, split_layers
from splinefit_gui.reporting.report import StopReason

_EXPLORING_ROWS = 20_000
_POLISHING_WORK = 1.2e12  # rows × weights² × iterations, for the last iterations on all of many rows
_SHARE_ROWS = 32_768  # one core's job
_KEPT_SIGNALS = 1_500_000
_EVIDENCE_PERIOD = 3
_FIRST_ALPHA = 0.01
_STALLED, _STALLED_ON_NOISE = 1e-7, 2e-3  # of the cost, gained in ten iterations
_NOISY = 1e-3  # above this mean square error, single precision is enough for the curvature


class _Point(NamedTuple):
    network: Network
    errors: Array  # (outputs, rows)
    squares: float  # weighted
    signals: list[Array] | None  # kept for the next Jacobian where they are small


class Passes:
    """The passes over the rows."""

    def __init__(self, samples: Samples) -> None:
        self.inputs, self.targets = np.ascontiguousarray(samples.u.T), samples.y.T
        self.given = None if samples.weights is None else np.sqrt(samples.weights)
        self.root_weights, self.count = self.given, samples.y.size

    def _shared(self, work: Callable[[slice], Array]) -> Batch[slice, Array]:
        return Batch(work, blocks(self.inputs.shape[1], _SHARE_ROWS))

    def weighted(self, errors: Array) -> Array:
        return errors if self.root_weights is None else errors * self.root_weights

    def point(self, network: Network, errors: Array, signals: list[Array] | None) -> _Point:
        weighted = self.weighted(errors).ravel()
        return _Point(network, errors, float(weighted @ weighted), signals)

    def evaluate(self, network: Network) -> _Point:
        if self.inputs.shape[1] * sum(network.sizes) <= _KEPT_SIGNALS:
            signals = network.forward(self.inputs)
            return self.point(network, self.targets - signals[-1], signals)
        with self._shared(lambda rows: network.predict(self.inputs[:, rows].T)) as predictions:
            return self.point(network, self.targets - np.concatenate(list(predictions)).T, None)

    def discount_outliers(self, point: _Point) -> _Point:
        """By Cauchy's weights, from each row's worst output."""
        errors = point.errors if self.given is None else point.errors * self.given
        scale = CAUCHY_WIDTH * np.array([robust_deviation(row) for row in errors])[:, None] + 1e-9
        factors = 1 / np.sqrt(1 + ((errors / scale) ** 2).max(axis=0))
        self.root_weights = factors if self.given is None else factors * self.given
        return self.point(point.network, point.errors, point.signals)

    def normal_equations(self, point: _Point, single: bool) -> tuple[Array, Array]:
        """JᵀJ and Jᵀe, from one product: e rides along as one more row of the Jacobian."""
        network, errors = point.network, self.weighted(point.errors)
        size, outputs = network.size, np.eye(len(errors))[:, :, None]
        width = max(256, 131_072 // size)

        def accumulate(share: slice) -> Array:
            total = np.zeros((size + 1, size + 1))
            store = np.empty((size + 1) * width, np.float32 if single else float)
            for block in blocks(share.stop - share.start, width):
                checkpoint()
                rows = slice(share.start + block.start, share.start + block.stop)
                signals = (
                    [s[:, rows] for s in point.signals] if point.signals else network.forward(self.inputs[:, rows])
                )
                jacobian = store[: (size + 1) * (block.stop - block.start)].reshape(size + 1, -1)
                for unit, error in zip(outputs, errors, strict=True):
                    network.jacobian(
                        signals, unit if self.root_weights is None else unit * self.root_weights[rows], jacobian[:-1]
                    )
                    jacobian[-1] = error[rows]
                    total += jacobian @ jacobian.T
            return total

        if errors.shape[1] <= _SHARE_ROWS:
            total = accumulate(slice(0, errors.shape[1]))
        else:
            with self._shared(accumulate) as parts:
                total = sum(parts, np.zeros(1))
        return total[:-1, :-1], total[-1, :-1].copy()


def _factor(curvature: Array, diagonal: Array) -> Array | None:
    matrix = curvature.copy()
    matrix.ravel()[:: len(matrix) + 1] += diagonal
    try:
        factor_dense(matrix)
    except np.linalg.LinAlgError:
        return None
    return matrix


class _Evidence:
    """One α for each group of weights. Each input has its own, which lets an irrelevant input fade."""

    def __init__(self, network: Network, setting: float | str) -> None:
        self.automatic = setting == AUTO
        self.alphas = np.full(network.size, _FIRST_ALPHA if self.automatic else float(setting))
        self.groups, self.determined = np.zeros(network.size, int), 0.0
        for depth, layer in enumerate(split_layers(self.groups, network.sizes)):
            layer[:-1] = self.groups.max() + 1 + (np.arange(len(layer) - 1)[:, None] if depth == 0 else 0)
            layer[-1] = self.groups.max() + 1
        self.groups -= 1

    def update(self, curvature: Array, point: _Point, count: int) -> None:
        factor = _factor(curvature, self.alphas + 1e-13 * curvature.diagonal().max())
        if factor is None:
            return
        shares = np.clip(1 - self.alphas * inverse_diagonal(factor), 0, 1)
        self.determined = float(shares.sum())
        if self.automatic:
            noise = point.squares / max(count - self.determined, 0.1 * count)
            sizes = np.bincount(self.groups, point.network.weights**2)
            # Half an imagined weight of size 0.3 keeps a group from collapsing to zero for good.
            target = noise * (np.bincount(self.groups, shares) + 0.5) / (sizes + 0.05)
            self.alphas = np.clip(target[self.groups], self.alphas / 4, self.alphas * 2)

    def cost(self, point: _Point) -> float:
        return point.squares + float(self.alphas @ point.network.weights**2)


def _stages(training: Samples, network: Network, epochs: int) -> list[tuple[Samples, int]]:
    """Rows, and the iterations to spend on them. Of very many rows, only the last few iterations see all."""
    sample = training.thinned(_EXPLORING_ROWS)
    if len(sample) == len(training):
        return [(sample, epochs)]
    affordable = _POLISHING_WORK / (training.y.size * (network.size + 150) ** 2)
    polishing = min(int(np.clip(affordable, 2, 20)), epochs)
    return [(sample, epochs - polishing), (training, polishing)]


def marquardt(job: Job, network: Network, _: np.random.Generator) -> Steps[Trained]:
    settings, watch = job.settings, Watch(job, patience=10)
    goal, to_goal = settings["goal"], goal_weights(job)
    evidence, regularised = _Evidence(network, settings["regularization"]), settings["regularization"] != 0
    stall = _STALLED_ON_NOISE if evidence.automatic and not goal else _STALLED
    errors: list[float] = []
    damping, reason, score = 0.0, StopReason.EPOCHS, np.inf
    yield from watch.epoch_zero(network)
    for samples, iterations in _stages(watch.training, network, settings["epochs"]):
        passes = Passes(samples)
        reason, gains = StopReason.EPOCHS, []
        point = passes.evaluate(network)
        damping = damping or 1e-3 * passes.count
        for iteration in range(iterations):
            if settings["robust"] and len(errors) >= 3:
                point = passes.discount_outliers(point)
            single = evidence.automatic and network.size > 100 and point.squares > _NOISY * passes.count
            curvature, descent = passes.normal_equations(point, single)
            if regularised and iteration % _EVIDENCE_PERIOD == _EVIDENCE_PERIOD - 1:
                evidence.update(curvature, point, passes.count)
            descent -= evidence.alphas * network.weights
            cost, growth, gain = evidence.cost(point), 2.0, 0.0
            while gain <= 0 and damping < 1e10 * passes.count:
                checkpoint()
                factor = _factor(curvature, evidence.alphas + damping)
                if factor is not None:
                    change = solve_dense(factor, descent)
                    trial = passes.evaluate(network.with_weights(network.weights + change))
                    gain = max(0.0, cost - evidence.cost(trial))
                if gain > 0:
                    # Nielsen's rule: trust the quadratic model as far as it has just proved right.
                    ratio = gain / max(float(change @ (descent + damping * change)), gain / 2)
                    damping = max(damping * max(0.2, 1 - (2 * ratio - 1) ** 3), 1e-20)
                    point, network = trial, trial.network
                else:
                    damping, growth = damping * growth, growth * 2
            errors.append(point.squares / passes.count)
            gains.append(gain / cost if cost else 0.0)
            # Generalised cross-validation: what leaving each row out in turn would give.
            score = errors[-1] / max(1 - evidence.determined / passes.count, 0.02) ** 2
            estimate = watch.check(network) or (np.sqrt(score) if evidence.determined else None)
            yield watch.step(len(errors), network, job.errors(len(errors), network, np.sqrt(errors[-1]), estimate))
            has_stalled = gain == 0 or (len(gains) > 20 and sum(gains[-10:]) < stall)
            if goal and np.einsum("or,or->o", point.errors, point.errors) @ to_goal / len(samples) < goal:
                reason = StopReason.GOAL
            elif watch.gave_up:
                reason = StopReason.EARLY_STOPPING
            elif has_stalled or errors[-1] < 1e-20:
                reason = StopReason.CONVERGED
            if reason != StopReason.EPOCHS:
                break
    trained = watch.result(network, errors, reason, score, evidence.determined / network.size)
    return replace(trained, alphas=evidence.alphas)
