"""The contract between the driver and a method: a job goes in, steps come out, then one outcome."""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from splinefit_gui.base.arrays import Array, rms
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import phrase, tr
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.fitting.core.samples import Samples, Split
from splinefit_gui.fitting.core.settings import Setting, Settings, as_list
from splinefit_gui.models.cores.core import Core
from splinefit_gui.models.scaling import Scaling

Value = TypeVar("Value")
History = Mapping[str, Array]  # series name -> rows of (iteration, error in the user's units)

TRAINING = phrase("training")
VALIDATION = phrase("validation")


class Unseen(NamedTuple):
    """Scaled predictions for rows that the model which made them had not seen."""

    kind: str
    rows: Array
    predicted: Array


@dataclass(frozen=True)
class Entry:
    """One line of Auto's leaderboard."""

    label: str
    method: str
    settings: Settings
    error: float
    size: int
    share: float = 0.0  # in the delivered model
    dropped: bool = False


@dataclass(frozen=True)
class Outcome:
    core: Core
    stop_reason: str
    iterations: int = 0
    chosen: Settings = field(default_factory=dict)  # what `auto` came to
    refit: "tuple[Method | None, Settings] | None" = None  # how to fit a fold, where that need not repeat the search
    notes: Sequence[str] = ()
    figures: Mapping[str, Any] = field(default_factory=dict)  # added to the report
    unseen: Unseen | None = None  # for a method that validates as it goes
    leaderboard: Sequence[Entry] = ()
    swings: bool = False  # it passes through every row, however far it must swing to do so


class SampleUpdate(NamedTuple):
    """One step of gradient descent, laid open."""

    u: Array
    target: Array
    error: Array
    deltas: list[Array]
    change: Array
    after: Core


@dataclass(frozen=True)
class Step:
    iteration: int
    progress: float
    core: Core | None = None
    history: History = field(default_factory=dict)
    best: Outcome | None = None  # what Stop delivers, if not `core`
    next_samples: Callable[[int], SampleUpdate] | None = None  # the n-th update after this step


Steps = Generator[Step, None, Value]


@dataclass(frozen=True)
class Job:
    samples: Samples
    settings: Settings
    seed: int
    scaling: Scaling
    names: tuple[str, ...]  # of the inputs in `samples`
    split: Split | None = None
    every_row: Samples | None = None  # what `split` indexes: `samples` before copies were dropped
    truth: Callable[[Array], Array] | None = None  # a noise-free formula, scaled
    probe: Samples | None = None  # points off the training rows, only ever used for the error curve
    stride: Callable[[], int] = lambda: 1 << 30  # how many iterations one step may cover
    delivered: bool = True  # False for a fold, whose model needs no bands
    watched: bool = False  # whether anyone sees the steps

    def unwatched(self, **changes: Any) -> "Job":
        return replace(self, **{"probe": None, "stride": Job.stride, "watched": False, **changes})

    def per_input(self, name: str) -> list[Any]:
        return per_input(name, self.settings[name], len(self.scaling.inputs), self.scaling.used)

    def formula_at(self, u: Array) -> Array:
        """The formula's scaled values at nodes of a grid, all of which must have one."""
        assert self.truth
        checkpoint()
        values = self.truth(u)
        if not np.isfinite(values).all():
            raise InputError(tr("The formula is undefined at a node of the grid. Narrow the domain."))
        return values

    @property
    def directions(self) -> list[int]:
        """For each input: 1 if the fit must rise along it, −1 if it must fall, or else 0."""
        return [{"rising": 1, "falling": -1, "none": 0}[word] for word in self.per_input("monotone")]

    @property
    def unit(self) -> float:
        """The size of one scaled unit of output, for the error curve."""
        return rms(np.array([scale.spread for scale in self.scaling.outputs]))

    def errors(self, iteration: int, core: Core, training: float, validation: float | None = None) -> dict[str, Array]:
        """A history row from scaled RMS errors. A formula's own points, where there are any, give the validation."""
        if self.probe is not None:
            validation = rms(core.predict(self.probe.u) - self.probe.y)
        errors = {TRAINING: training, VALIDATION: validation}
        return {name: np.array([[iteration, error * self.unit]]) for name, error in errors.items() if error is not None}


def per_input(name: str, value: Any, inputs: int, used: Sequence[int]) -> list[Any]:
    """One value for each used input, from one for all, one for each input or one for each used input."""
    values = as_list(value)
    if len(values) == inputs:
        return [values[k] for k in used]
    if len(values) not in (1, len(used)):
        raise InputError(
            tr("{name} has {given} values for {count} inputs.", name=name, given=len(values), count=inputs)
        )
    return values * (len(used) // len(values))


@dataclass(frozen=True)
class Method:
    name: str
    label: str
    help: str
    iteration_name: str
    settings: tuple[Setting, ...]
    supports: frozenset[str]  # of "weights", "monotone" and "robust"
    run: Callable[[Job], Steps[Outcome]]
    validates_itself: bool = False


def finish(steps: Generator[Any, None, Value]) -> Value:
    """Run a generator to its end, unwatched, and return its result."""
    while True:
        checkpoint()
        try:
            next(steps)
        except StopIteration as end:
            value: Value = end.value
            return value


def relay(steps: Steps[Value], change: Callable[[Step], Step]) -> Steps[Value]:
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
