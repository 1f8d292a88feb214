"""What a fit delivers: the model, its errors and what to make of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array, rms
from splinefit_gui.base.language import phrase
from splinefit_gui.fitting.core.settings import Settings, as_value
from splinefit_gui.fitting.core.steps import Entry, History
from splinefit_gui.models.model import Model

STOP_REASONS = {
    "goal": phrase("goal met"),
    "solved": phrase("search complete"),
    "converged": phrase("no more gain"),
    "epochs": phrase("epoch limit"),
    "early stopping": phrase("early stopping"),
    "diverged": phrase("divergence"),
    "did not converge": phrase("step limit"),
    "no n passed": phrase("no n passing"),
    "tolerance not met": phrase("tolerance missed"),
    "stopped": phrase("Stop"),
}


class Errors(NamedTuple):
    """One entry for each output."""

    rmse: list[float]
    largest: list[float]
    where: list[list[float]]  # the inputs at the largest error


def measure(residuals: Array, inputs_at: Any) -> Errors:
    """`inputs_at` maps row numbers of `residuals` to their inputs."""
    worst = np.array([max(r.argmax(), r.argmin(), key=lambda row: abs(r[row])) for r in residuals.T])
    largest = np.abs(residuals[worst, np.arange(len(worst))])
    return Errors([rms(column) for column in residuals.T], largest.tolist(), inputs_at(worst).tolist())


def error_fields(prefix: str, errors: Errors | None) -> dict[str, Any]:
    names = (f"{prefix}_rmse", f"{prefix}_max_error", f"{prefix}_max_error_at")
    values = [as_value(errors.rmse), as_value(errors.largest), as_value(errors.where)] if errors else [None] * 3
    return dict(zip(names, values, strict=True))


@dataclass(frozen=True)
class Remedy:
    """A change that should cure what a verdict found."""

    label: str
    settings: Settings = field(default_factory=dict)
    method: str | None = None


@dataclass(frozen=True)
class Verdict:
    code: str
    sentence: str
    remedy: Remedy | None = None


@dataclass(frozen=True, eq=False)
class Result:
    model: Model
    report: dict[str, Any]
    verdicts: Sequence[Verdict] = ()
    history: History = field(default_factory=dict)
    leaderboard: Sequence[Entry] = ()
    outliers: Array = field(default_factory=lambda: np.empty(0, int))  # ids of the rows

    @property
    def error(self) -> float:
        """One figure to rank by: the validation RMSE, or the training RMSE if there is none."""
        validation = self.report["validation_rmse"]
        return rms(np.array(self.report["train_rmse"] if validation is None else validation))
