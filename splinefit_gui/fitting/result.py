"""What a fit delivers: the model, its report, and the predictions behind its validation figure."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.fitting.core.steps import History
from splinefit_gui.models.model import Model
from splinefit_gui.reporting.as_json import report_to_json
from splinefit_gui.reporting.report import Report


class HeldOut(NamedTuple):
    """Points that the model which predicted them had not seen, in the user's units."""

    kind: str
    x: Array
    y: Array
    predicted: Array
    units: int  # how many independent things they are
    rows: Array | None = None  # of the dataset; None for a formula's noise-free points
    kept_share: float = 1.0  # of the rows, how many each fold was fitted to


class Validation(NamedTuple):
    unseen: HeldOut | None = None
    at_levels: HeldOut | None = None  # single rows, where `unseen` holds whole set points, sweeps or groups


class OutOfFold(NamedTuple):
    """The held-out rows, by their place in the source from 0, and what was predicted for them: (rows, outputs)."""

    ids: Array
    predicted: Array


@dataclass(frozen=True, eq=False)
class Result:
    """The outcome of `fit`.

    Attributes
    ----------
    model : Model
        The fitted function.
    report : dict
        What `splinefit fit --json` prints.
    out_of_fold : OutOfFold or None
        The predictions that the validation figures were measured on.
    """

    model: Model
    summary: Report
    history: History = field(default_factory=dict)
    out_of_fold: OutOfFold | None = None
    group: str | None = None

    @cached_property
    def report(self) -> dict[str, Any]:
        return report_to_json(self.summary) | ({} if self.group is None else {"group": self.group})

    @cached_property
    def outliers(self) -> Array:
        """Ids of the rows."""
        return np.array(self.summary.outlier_rows, int) - 1

    @property
    def error(self) -> float:
        return self.summary.error
