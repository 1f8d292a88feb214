"""What a method gives back: steps while it runs, then one outcome."""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.language import phrase
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.fitting.core.settings import Settings
from splinefit_gui.fitting.splitting.folds import Split
from splinefit_gui.models.cores.core import Core
from splinefit_gui.models.cores.network import Network
from splinefit_gui.models.scaling import Scaling
from splinefit_gui.models.spreads import Spread
from splinefit_gui.reporting.findings import Finding
from splinefit_gui.reporting.report import Entry, Figure, Parameter, StopReason

Value = TypeVar("Value")
Given = TypeVar("Given")
Changed = TypeVar("Changed")
History = Mapping[str, Array]  # series name -> rows of (iteration, error in the user's units)

TRAINING = phrase("training")
VALIDATION = phrase("validation")
BEST_SO_FAR = phrase("best so far")
BETWEEN_NODES = phrase("RMSE between the nodes")  # the validation of a fit that is exact at its nodes


def history_row(iteration: int, errors: Mapping[str, float]) -> dict[str, Array]:
    return {name: np.array([[iteration, error]]) for name, error in errors.items()}


class Unseen(NamedTuple):
    """Predictions, on the job's scale, for the held rows of a split, by models that had not seen them."""

    split: Split
    predicted: Array


class Part(NamedTuple):
    """How to fit a fold: by this method with these settings, for this share of the prediction."""

    method: str
    settings: Settings
    share: float = 1.0


@dataclass(frozen=True)
class Outcome:
    core: Core
    stop_reason: StopReason
    iterations: int = 0
    chosen: Settings = field(default_factory=dict)  # what `auto` came to
    refit: Settings | None = None  # the settings for a fold, if not `chosen`
    parts: Sequence[Part] = ()  # in place of that, for a method that delivers the work of others
    unseen: Unseen | None = None  # for a method that validates as it goes
    scaling: Scaling | None = None  # the core's, if not the job's
    bounds: Array | None = None  # (2, outputs): where predictions are held, if anywhere
    # For the bands. A method that knows neither gets them by refitting.
    spread: Spread | None = None
    freedom: float | Sequence[float] | None = None  # the effective number of weights, for each output
    noise: float | None = None  # an estimate, for a fit that passes through its rows and so leaves no residual
    # For the report
    findings: Sequence[Finding] = ()
    figures: Sequence[Figure] = ()
    parameters: Sequence[Parameter] = ()
    derived: Sequence[Parameter] = ()
    leaderboard: Sequence[Entry] = ()

    @property
    def fold_settings(self) -> Settings:
        return self.chosen if self.refit is None else self.refit

    def freedoms(self, outputs: int) -> Array:
        """For each output. Where the method has not said, every weight counts."""
        return np.broadcast_to(self.core.size / outputs if self.freedom is None else self.freedom, outputs)


class SampleUpdate(NamedTuple):
    """One step of gradient descent, laid open."""

    u: Array
    target: Array
    error: Array
    deltas: list[Array]
    rate: float  # with the row's weight in it
    change: Array
    before: Network
    after: Network


@dataclass(frozen=True)
class Step:
    iteration: int
    progress: float
    core: Core | None = None
    history: History = field(default_factory=dict)
    best: Outcome | None = None  # what Stop delivers, if not `core`
    next_samples: Callable[[int], SampleUpdate] | None = None  # the n-th update after this step
    scaling: Scaling | None = None  # the core's, if not the job's


Steps = Generator[Step, None, Value]


def finish(steps: Generator[Any, None, Value]) -> Value:
    """Run a generator to its end, unwatched, and return its result."""
    while True:
        checkpoint()
        try:
            next(steps)
        except StopIteration as end:
            value: Value = end.value
            return value


def relay(steps: Generator[Given, None, Value], change: Callable[[Given], Changed]) -> Generator[Changed, None, Value]:
    """`yield from`, with each step changed on its way."""
    try:
        while True:
            try:
                step = next(steps)
            except StopIteration as end:
                value: Value = end.value
                return value
            yield change(step)
    finally:
        steps.close()


def delayed(step: Step, iterations: int) -> Step:
    """`step`, as part of a longer run that had already made `iterations`."""
    history = {name: rows + [iterations, 0] for name, rows in step.history.items()}  # noqa: RUF005 - array addition
    return replace(step, iteration=step.iteration + iterations, history=history)
