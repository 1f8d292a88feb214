"""What a fit delivers: the model, its report, and the predictions behind its validation figure."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.data.dataset import Dataset
from splinefit_gui.fitting.core.steps import History
from splinefit_gui.models.model import Model
from splinefit_gui.models.origin import Origin
from splinefit_gui.models.questions.importance import shares, typical_rows
from splinefit_gui.models.questions.lines import position_of
from splinefit_gui.reporting.as_json import report_to_json
from splinefit_gui.reporting.report import Report

_LANDMARKS = 64  # for a curve. Among more inputs they help less, and cost more.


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
    typical_rows: Array | None = None  # the inputs of a few hundred; a project keeps all of its rows instead

    @classmethod
    def of_fit(cls, model: Model, report: Report, data: Dataset, **rest: Any) -> "Result":
        """With a model that knows where it came from."""
        errors = tuple((output.validation or output.training).rmse for output in report.outputs)
        extremes = np.array([(column.argmin(), column.argmax()) for column in data.y.T])
        measured = tuple(map(tuple, np.take_along_axis(data.y.T, extremes, axis=1).tolist()))
        rows = typical_rows(data)
        stride = math.ceil(len(rows) * rows.shape[1] ** 2 / _LANDMARKS)
        some = rows[np.argsort(rows[:, 0])[::stride]]
        landmarks = tuple(map(tuple, np.vstack([data.inputs_at(extremes.ravel()), some]).tolist()))
        tested = report.validation_kind, report.verdict.kind.code
        origin = Origin(data.source, data.checksums, report.rows, report.method, errors, *tested, measured, landmarks)
        return cls(replace(model, origin=origin), report, typical_rows=rows, **rest)

    def importance(self, output: str | None = None) -> dict[str, float]:
        """Rank the inputs by how far the prediction moves when one takes the value of another row.

        Parameters
        ----------
        output : str, optional
            By default the first.

        Returns
        -------
        dict
            Each input's share, the greatest first. They add up to 1, and count what inputs do together.

        Examples
        --------
        >>> from splinefit_gui import fit
        >>> x = np.random.default_rng(0).random((60, 2))
        >>> list(fit(x, x @ [1, 3]).importance())
        ['x2', 'x1']
        """
        assert self.typical_rows is not None
        ranked = shares(self.model, position_of(output, self.model.outputs), self.typical_rows)
        return {self.model.inputs[k]: share for k, share in ranked}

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
