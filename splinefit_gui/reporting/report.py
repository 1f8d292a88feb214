"""The typed report: the one source for the window, the terminal, JSON and saved projects."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

from splinefit_gui.base.arrays import rms
from splinefit_gui.base.language import phrase
from splinefit_gui.reporting.findings import Finding, Remedy, Severity


class StopReason(StrEnum):
    """From the most welcome to the gravest. A fit made of several reports the gravest of theirs."""

    GOAL = "goal"
    SOLVED = "solved"
    CONVERGED = "converged"
    EARLY_STOPPING = "early stopping"
    EPOCHS = "epochs"
    NOT_CONVERGED = "did not converge"
    NO_N_PASSED = "no n passed"
    TOLERANCE_MISSED = "tolerance not met"
    STOPPED = "stopped"
    DIVERGED = "diverged"

    @property
    def gravity(self) -> int:
        return list(StopReason).index(self)


STOP_WORDS = {
    StopReason.GOAL: phrase("goal met"),
    StopReason.SOLVED: phrase("search complete"),
    StopReason.CONVERGED: phrase("no more gain"),
    StopReason.EARLY_STOPPING: phrase("early stopping"),
    StopReason.EPOCHS: phrase("epoch limit"),
    StopReason.NOT_CONVERGED: phrase("step limit"),
    StopReason.NO_N_PASSED: phrase("no n passing"),
    StopReason.TOLERANCE_MISSED: phrase("tolerance missed"),
    StopReason.STOPPED: phrase("Stop"),
    StopReason.DIVERGED: phrase("divergence"),
}


class Errors(NamedTuple):
    rmse: float
    largest: float
    where: list[float]  # the inputs at the largest error


@dataclass(frozen=True)
class OutputReport:
    name: str
    training: Errors
    r_squared: float | None
    validation: Errors | None = None
    at_levels: float | None = None  # the RMSE of unseen rows at set points, sweeps or groups that the fit had seen


class Parameter(NamedTuple):
    name: str
    value: float
    standard_error: float | None = None
    low: float | None = None
    high: float | None = None
    state: str = ""  # a phrase for why it has no error, such as that it is fixed


class Figure(NamedTuple):
    """A number of a method's own. Without a label, only JSON has it."""

    key: str
    label: str | None  # a phrase
    value: Any


@dataclass(frozen=True)
class Entry:
    """One line of a leaderboard."""

    label: str
    method: str
    settings: Mapping[str, Any]
    error: float
    size: int
    share: float = 0.0  # in the delivered model
    dropped: bool = False
    standard_error: float = 0.0  # of `error`


def simplest_within(board: Sequence[Entry], margin: float = 0.05) -> Entry | None:
    """The smallest candidate whose error exceeds the least by no more than the share `margin`."""
    finishers = [entry for entry in board if not entry.dropped]
    limit = (1 + margin) * min((entry.error for entry in finishers), default=0)
    return min((entry for entry in finishers if entry.error <= limit), key=lambda entry: entry.size, default=None)


@dataclass(frozen=True)
class Report:
    method: str
    model: str
    size: int
    inputs: tuple[str, ...]
    outputs: tuple[OutputReport, ...]
    settings: Mapping[str, Any]  # resolved: enough to repeat the fit
    seed: int
    rows: int
    rows_dropped: int
    iterations: int
    seconds: float
    stop_reason: StopReason
    validation_kind: str | None = None  # a phrase
    parameters: Sequence[Parameter] = ()
    figures: Sequence[Figure] = ()
    findings: Sequence[Finding] = ()  # the gravest first
    outlier_rows: Sequence[int] = ()  # from 1
    leaderboard: Sequence[Entry] = ()
    derived: Sequence[Parameter] = ()  # quantities that follow from the parameters
    categories: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # each level's code

    @property
    def estimates(self) -> tuple[Parameter, ...]:
        return (*self.parameters, *self.derived)

    @property
    def verdict(self) -> Finding:
        return self.findings[0]

    @property
    def judgements(self) -> list[Finding]:
        """The findings that bear on the verdict."""
        return [finding for finding in self.findings if finding.severity > Severity.NOTE]

    @property
    def notes(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == Severity.NOTE]

    @property
    def remedy(self) -> Remedy | None:
        return next((finding.remedy for finding in self.findings if finding.remedy), None)

    @property
    def error(self) -> float:
        """One figure to rank by: the validation RMSE, or the training RMSE if there is none."""
        return rms(np.array([(output.validation or output.training).rmse for output in self.outputs]))

    def figure(self, key: str) -> Any:
        return next((figure.value for figure in self.figures if figure.key == key), None)
