"""What a method is given."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from splinefit_gui.base.arrays import Array, rms
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.fitting.core.settings import Settings, per_input
from splinefit_gui.fitting.core.steps import TRAINING, VALIDATION, history_row
from splinefit_gui.fitting.samples import Samples
from splinefit_gui.fitting.splitting.folds import Splitter
from splinefit_gui.models.cores.core import Core
from splinefit_gui.models.scaling import Scale, Scaling


def log_weights(y: Array, scaling: Scaling) -> Array:
    """What a weight that came from σ is multiplied by, on `scaling`: a logarithm has the deviation σ/y."""
    logged = [k for k, scale in enumerate(scaling.outputs) if scale.log_floor]
    if not logged:
        return np.ones(len(y))
    logs = np.log(y[:, logged]).mean(axis=1)
    return np.exp(2 * (logs - logs.max()))


@dataclass(frozen=True)
class Job:
    samples: Samples
    settings: Settings
    seed: int
    scaling: Scaling
    names: tuple[str, ...]  # of the inputs in `samples`
    splitter: Splitter | None = None  # of the rows before copies were dropped; a fold's job has none
    has_sigma: bool = False  # whether the weights came from σ
    unit_sigma: float | None = None  # if so, and for one output: that of a row of weight 1
    output_names: tuple[str, ...] = ()
    level_names: Mapping[int, tuple[str, ...]] = field(default_factory=dict)  # for each category in `samples`
    owners: tuple[int, ...] = ()  # where levels have become inputs: a number for each input, shared within a category
    drift_span: float = 1.0  # how many rows hold as much news as one independent row would
    truth: Callable[[Array], Array] | None = None  # a noise-free formula, scaled
    probe: Samples | None = None  # points off the training rows, only ever used for the error curve
    stride: Callable[[], int] = lambda: 1 << 30  # how many iterations one step may cover
    delivered: bool = True  # False for a fold, whose model needs no bands
    watched: bool = False  # whether anyone sees the steps

    def with_settings(self, changes: Settings) -> "Job":
        return replace(self, settings={**self.settings, **changes})

    def unwatched(self, **changes: Any) -> "Job":
        return replace(self, **{"probe": None, "stride": Job.stride, "watched": False, **changes})

    def on_part(self, samples: Samples, settings: Settings) -> "Job":
        """For fitting some of the rows, only to predict others."""
        return self.unwatched(samples=samples, settings={**self.settings, **settings}, splitter=None, delivered=False)

    def in_user_units(self) -> "Job":
        """For a method that needs raw data, within one that does not."""
        old, samples = self.scaling, self.samples
        scaling = replace(
            old, inputs=tuple(Scale(codes=scale.codes) for scale in old.inputs), outputs=(Scale(),) * len(old.outputs)
        )
        y = np.column_stack([scale.to_user(column) for scale, column in zip(old.outputs, samples.y.T, strict=True)])
        weights = samples.weights
        if weights is not None and self.has_sigma:
            weights = weights / log_weights(y, old)
            weights /= weights.mean()
        u = old.inputs_to_user(samples.u)
        u[:, samples.categories] = samples.u[:, samples.categories]
        raw = Samples(y, u, weights, None, samples.categories)
        return replace(self, samples=raw, scaling=scaling, splitter=None, truth=None, probe=None)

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
        return history_row(iteration, {name: error * self.unit for name, error in errors.items() if error is not None})
