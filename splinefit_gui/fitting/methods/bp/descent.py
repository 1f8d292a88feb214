"""The tutorial's online gradient descent: one update after each sample."""

import math
from copy import copy
from dataclasses import replace
from functools import partial

import numpy as np

from splinefit_gui.base.arrays import Array, blocks
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.core.steps import TRAINING, SampleUpdate, Steps
from splinefit_gui.fitting.methods.bp.training import Trained, Watch, goal_weights
from splinefit_gui.fitting.samples import Samples
from splinefit_gui.models.cores.network import Network
from splinefit_gui.reporting.report import StopReason

DIVERGED_ERROR = 1e8  # times the error of predicting zero
_WEIGHT_UPDATES_PER_STEP = 8_000_000  # a few milliseconds
_CHECKS = 4  # of early stopping, for each doubling of the epochs
_LANES = 8  # layers are padded to whole vectors, which spares each loop its slow remainder


class Descent:
    """The state of a run between two updates. `advance` rebinds its arrays, so a shallow copy is a snapshot."""

    def __init__(self, samples: Samples, network: Network, rate: float, per_epoch: int, key: int) -> None:
        weights = np.ones(len(samples)) if samples.weights is None else samples.weights
        self.rows = np.ascontiguousarray(np.column_stack([samples.u, samples.y, weights]))
        self.network, self.rate, self.per_epoch, self.key = network, rate, per_epoch, key
        self.order, self.updates = np.arange(len(samples), dtype=np.int32), 0
        self.chunk = _WEIGHT_UPDATES_PER_STEP // (network.size + 100) + 1

    def picks(self, count: int) -> Array:
        from splinefit_gui.fitting.methods.bp.descent_kernel import shuffle

        picks = np.empty(count, np.int32)
        shuffle(self.order, self.key, self.updates, self.per_epoch, picks)
        self.updates += count
        return picks

    def advance(self, updates: int, weights: Array, goal: float, limit: float) -> tuple[Array, int]:
        """From the start of an epoch. Returns each finished epoch's mean e² for each output, and the kernel's state."""
        from splinefit_gui.fitting.methods.bp.descent_kernel import descent_kernel

        network, self.order = self.network.with_weights(self.network.weights.copy()), self.order.copy()
        layers, sizes, deep = network.layers, network.sizes, len(network.layers) == 3
        descend = descent_kernel(network.activation, deep)
        first, last = (-(-size // _LANES) * _LANES for size in (sizes[1], sizes[-2]))
        w1, w2, w3 = _aligned(sizes[0] + 1, first), _aligned(first + 1, last * deep), _aligned(sizes[-1], last + 1)
        scratch = [_aligned(size) for size in (first, last) * 3]
        scratch[0][: sizes[1]] = scratch[1][: sizes[-2]] = 1
        pairs = [(layers[0], w1), (layers[-1], w3.T)]
        if deep:
            pairs.append((layers[1], w2))
        for layer, padded in pairs:
            padded[: len(layer) - 1, : layer.shape[1]], padded[-1, : layer.shape[1]] = layer[:-1], layer[-1]
        sums, epochs, state = np.zeros((updates // self.per_epoch + 1, sizes[-1])), 0, 0
        for block in blocks(updates, self.chunk):
            checkpoint()
            picks, place = self.picks(block.stop - block.start), block.start % self.per_epoch
            ended, state = descend(
                self.rows,
                picks,
                place,
                self.per_epoch,
                w1,
                w2,
                w3,
                self.rate,
                weights,
                goal,
                limit,
                sums[epochs:],
                *scratch,
            )
            epochs += ended
            if state:
                break
        for layer, padded in pairs:
            layer[:-1], layer[-1] = padded[: len(layer) - 1, : layer.shape[1]], padded[-1, : layer.shape[1]]
        self.network = network
        return sums[:epochs] / self.per_epoch, state


def _aligned(*shape: int) -> Array:
    """Zeros that start on a cache line: vector loads that straddle two lines cannot be fed from recent stores."""
    size = math.prod(shape)
    store = np.zeros(size + 8)
    start = -store.ctypes.data % 64 // 8
    return store[start : start + size].reshape(shape)


def explain_update(state: Descent, skipped: int) -> SampleUpdate:
    """The update that follows `skipped` others, worked out with the shared gradient."""
    state = copy(state)
    state.advance(skipped, np.zeros(state.network.sizes[-1]), 0.0, np.inf)
    network, row = state.network, state.rows[state.picks(1)[0]]
    u, target = row[: network.sizes[0]], row[network.sizes[0] : -1]
    signals = network.forward(u[:, None])
    error = target[:, None] - signals[-1]
    rate = state.rate * float(row[-1])
    change = rate * network.weight_gradient(signals, error)
    deltas = [delta[:, 0] for delta in network.backward(signals, error)]
    return SampleUpdate(
        u, target, error[:, 0], deltas, rate, change, network, network.with_weights(network.weights + change)
    )


def _spacing(count: int, in_doubling: int) -> int:
    """Between marks that thin out as `count` grows, so that each doubling has the same number of them."""
    return 1 << max(count.bit_length() - in_doubling.bit_length(), 0)


def _epochs_to_test(epoch: int) -> int:
    """A formula's unseen points are tried at fixed epochs, 16 to each doubling, so that no pace changes their curve."""
    spacing = _spacing(epoch, 16)
    return spacing - epoch % spacing


def descend(job: Job, network: Network, random: np.random.Generator) -> Steps[Trained]:
    from splinefit_gui.fitting.methods.bp.descent_kernel import DIVERGED, GOAL_MET

    settings, watch, weights = job.settings, Watch(job, patience=50), goal_weights(job)
    per_epoch = min(settings["samples_per_epoch"], len(watch.training))
    state = Descent(watch.training, network, settings["learning_rate"], per_epoch, int(random.integers(1 << 62)))
    limit = DIVERGED_ERROR * float((np.mean(watch.training.y**2, axis=0) + 1) @ weights)
    # Checks and weight decay fall on fixed epochs, so that the size of a step cannot change the result.
    decay = settings["regularization"] * settings["learning_rate"] * per_epoch / len(watch.training)
    period = max(1, 2000 // per_epoch) if watch.active or decay else settings["epochs"]
    errors = [np.empty(0)]
    epoch, due = 0, period
    reason = None
    for step in watch.epoch_zero(network):
        yield replace(step, next_samples=partial(explain_update, copy(state)))
    while reason is None:
        count = min(job.stride(), max(state.chunk // per_epoch, 1), due - epoch, settings["epochs"] - epoch)
        count = min(count, _epochs_to_test(epoch)) if job.probe else count
        before = copy(state)
        squares, ending = state.advance(count * per_epoch, weights, settings["goal"], limit)
        if ending == DIVERGED:
            state = before
            state.advance(len(squares) * per_epoch, weights, 0.0, np.inf)
        errors.append(squares.mean(axis=1))
        epoch += len(squares)
        validation = None
        if epoch == due and not ending:
            if decay:
                state.network = state.network.with_weights(state.network.weights * np.exp(-decay * period))
            validation = watch.check(state.network, 1 if decay else _spacing(epoch // period - 1, _CHECKS))
            due += period * (1 if decay else _spacing(epoch // period, _CHECKS))
        reason = {DIVERGED: StopReason.DIVERGED, GOAL_MET: StopReason.GOAL}.get(ending)
        if reason is None and watch.gave_up:
            reason = StopReason.EARLY_STOPPING
        elif reason is None and epoch == settings["epochs"]:
            reason = StopReason.EPOCHS
        is_tested = job.probe is None or reason or _epochs_to_test(epoch - 1) == 1
        history = job.errors(epoch, state.network, 0.0, validation) if is_tested else {}
        history[TRAINING] = np.column_stack(
            [np.arange(epoch - len(squares), epoch) + 1, np.sqrt(errors[-1]) * job.unit]
        )
        yield replace(watch.step(epoch, state.network, history), next_samples=partial(explain_update, copy(state)))
    return watch.result(state.network, np.concatenate(errors), reason)
