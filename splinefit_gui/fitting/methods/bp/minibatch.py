"""Adam and momentum, on shuffled mini-batches."""

import numpy as np

from splinefit_gui.base.arrays import blocks
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.core.steps import Steps
from splinefit_gui.fitting.methods.bp.descent import DIVERGED_ERROR
from splinefit_gui.fitting.methods.bp.training import Trained, Watch, goal_weights
from splinefit_gui.models.cores.network import Network
from splinefit_gui.reporting.report import StopReason

_MOMENTUM = 0.9
_SQUARE_MEMORY = 0.999


def batch_size(rows: int) -> int:
    return int(np.clip(rows // 16, 16, 256))


def train_in_batches(job: Job, network: Network, random: np.random.Generator) -> Steps[Trained]:
    settings, adam = job.settings, job.settings["optimizer"] == "adam"
    # Most of the gain comes late, as the rate falls, so early stopping mainly restores the best weights.
    watch = Watch(job, patience=max(settings["epochs"] // 2, 10))
    samples = watch.training
    per_epoch = min(settings["samples_per_epoch"], len(samples))
    batches = blocks(per_epoch, batch_size(len(samples)))
    decay = settings["regularization"] / len(samples)
    limit = DIVERGED_ERROR * (float(np.mean(samples.y**2)) + 1)
    velocity, squares = np.zeros(network.size), np.zeros(network.size)
    errors: list[float] = []
    reason, updates = None, 0
    yield from watch.epoch_zero(network)
    while reason is None:
        trial = network.with_weights(network.weights.copy())
        weights, shuffled = trial.weights, samples.take(random.permutation(len(samples))[:per_epoch])
        sums = np.zeros(samples.y.shape[1])
        with np.errstate(all="ignore"):
            for batch in batches:
                checkpoint()
                signals = trial.forward(shuffled.u[batch].T)
                error = shuffled.y[batch].T - signals[-1]
                sums += np.einsum("or,or->o", error, error)
                error *= (1 if shuffled.weights is None else shuffled.weights[batch]) / batches[0].stop
                descent = trial.weight_gradient(signals, error) - decay * weights
                updates += 1
                velocity = _MOMENTUM * velocity + descent
                if adam:
                    squares += (1 - _SQUARE_MEMORY) * (descent * descent - squares)
                    cosine = 0.5 + 0.5 * np.cos(np.pi * updates / (settings["epochs"] * len(batches) + 1))
                    unbiased = (1 - _MOMENTUM) / (1 - _MOMENTUM**updates) * np.sqrt(1 - _SQUARE_MEMORY**updates)
                    weights += settings["learning_rate"] * cosine * unbiased * velocity / (np.sqrt(squares) + 1e-12)
                else:
                    weights += settings["learning_rate"] * velocity
        if not (sums.mean() / per_epoch < limit and np.abs(weights).max() < limit):
            return watch.result(network, errors, StopReason.DIVERGED)
        network = trial
        errors.append(float(sums.mean()) / per_epoch)
        history = job.errors(len(errors), network, np.sqrt(errors[-1]), watch.check(network))
        yield watch.step(len(errors), network, history)
        if sums @ goal_weights(job) / per_epoch < settings["goal"]:
            reason = StopReason.GOAL
        elif watch.gave_up:
            reason = StopReason.EARLY_STOPPING
        elif len(errors) == settings["epochs"]:
            reason = StopReason.EPOCHS
    return watch.result(network, errors, reason)
