"""What the optimisers share: first weights, the goal, early stopping and the form of their result."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.core.steps import Outcome, Step
from splinefit_gui.fitting.samples import Samples, lottery
from splinefit_gui.models.cores.network import ACTIVATIONS, Network, weight_count
from splinefit_gui.reporting.report import StopReason

EQUAL_STARTS = {"ones": 1.0, "zeros": 0.0}


@dataclass(frozen=True)
class Trained:
    network: Network
    score: float  # an estimate of the mean square error on new rows
    iterations: int
    reason: StopReason
    used_share: float = 0.0  # of the weights, how many the data determines
    still_improving: bool = False
    alphas: Array | None = None  # the pull of each weight towards zero


def first_weights(sizes: Sequence[int], activation: str, scheme: str, random: np.random.Generator) -> Network:
    network = Network(tuple(sizes), activation, np.zeros(weight_count(sizes)))
    for depth, layer in enumerate(network.layers):
        inputs, neurons = layer[:-1].shape
        if scheme == "uniform":
            layer[:-1] = random.random((inputs, neurons))
        elif scheme in EQUAL_STARTS:
            layer[:-1] = EQUAL_STARTS[scheme]
        elif depth == 0:
            # Nguyen and Widrow: random directions, with the zones in which neurons bend tiling the inputs' cube.
            length = 0.7 * neurons ** (1 / inputs) * ACTIVATIONS[activation].reach
            if activation in ("softplus", "relu"):  # a ramp does not saturate, so a steep one would swamp the output
                length = min(length, 4.0)
            directions = random.standard_normal((inputs, neurons))
            layer[:-1] = length * directions / np.linalg.norm(directions, axis=0)
            places = (np.arange(neurons) + random.random(neurons)) / neurons * 2 - 1
            layer[-1] = length * places * np.sign(layer[0])
        else:
            hidden = depth < len(sizes) - 2
            layer[:-1] = random.standard_normal((inputs, neurons)) / np.sqrt(inputs) * (1.0 if hidden else 0.2)
    return network


def goal_weights(job: Job) -> Array:
    """Turns each output's scaled e² into ½e² in the user's units."""
    return np.array([0.5 * scale.spread**2 for scale in job.scaling.outputs])


def is_falling(errors: Sequence[float] | Array) -> bool:
    """Whether the last fifth of a run still gained a tenth on the fifth before it."""
    fifth = max(len(errors) // 5, 1)
    return len(errors) < 5 or bool(np.mean(errors[-fifth:]) < 0.9 * np.mean(errors[-2 * fifth : -fifth]))


class Watch:
    """Early stopping: sets rows aside, remembers the weights that did best on them, and says when to give up."""

    def __init__(self, job: Job, patience: int) -> None:
        self.job, self.training, self._patience = job, job.samples, patience
        self._aside: Samples | None = None
        self.best: Network | None = None
        self.least, self._best_check, self._checks = np.inf, 0, 0
        if job.settings["early_stopping"] and len(job.samples) >= 20:
            rows = job.samples
            # By value, so that replicates stay together and restarts are judged on the same rows.
            aside = lottery(list(rows.u.T), 0.25 + job.seed % 1000 / 997) < min(0.15, 5000 / len(rows))
            if 0 < aside.mean() < 0.5:
                self.training, self._aside = rows.take(np.flatnonzero(~aside)), rows.take(np.flatnonzero(aside))

    @property
    def active(self) -> bool:
        return self._aside is not None

    def check(self, network: Network, worth: int = 1) -> float | None:
        """The RMS error on the rows set aside. It uses up the patience of `worth` checks."""
        if self._aside is None:
            return None
        error = self._aside.mean_square(network.predict(self._aside.u) - self._aside.y)
        self._checks += worth
        if error < self.least:
            self.best, self.least, self._best_check = network, error, self._checks
        return float(np.sqrt(error))

    @property
    def gave_up(self) -> bool:
        return self._checks - self._best_check > max(self._patience, self._best_check)

    def epoch_zero(self, network: Network) -> list[Step]:
        """The network before any training, if someone is there to see it."""
        if not (self.job.watched and self.job.delivered):
            return []
        rows = self.training.thinned(2000)
        error = np.sqrt(rows.mean_square(network.predict(rows.u) - rows.y))
        return [self.step(0, network, self.job.errors(0, network, error))]

    def step(self, iteration: int, network: Network, history: dict[str, Array]) -> Step:
        best = Outcome(self.best, StopReason.STOPPED) if self.best else None
        return Step(iteration, iteration / self.job.settings["epochs"], network, history, best)

    def result(
        self,
        network: Network,
        errors: Sequence[float] | Array,
        reason: StopReason,
        score: float | None = None,
        used_share: float = 0.0,
    ) -> Trained:
        """`errors` holds each epoch's mean square error."""
        if self.best and reason not in (StopReason.GOAL, StopReason.DIVERGED):
            network, score = self.best, self.least
        elif score is None:
            score = np.inf if reason == StopReason.DIVERGED else float(errors[-1])
        return Trained(
            network, score, len(errors), reason, used_share, reason == StopReason.EPOCHS and is_falling(errors)
        )
