"""What the findings have to go on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.data.dataset import Dataset
from splinefit_gui.fitting.judging.residuals import NEGLIGIBLE, Residuals
from splinefit_gui.models.model import Model
from splinefit_gui.reporting.findings import Remedy
from splinefit_gui.reporting.numbers import place
from splinefit_gui.reporting.report import Report

# The error on unseen points, as a share of the data's spread, at which each word ends
CLOSE, SOUND, WEAK = 0.1, 0.7, 0.97
_FEW_UNITS = 12


@dataclass(frozen=True)
class Case:
    """Discounted outliers are already left out."""

    data: Dataset
    model: Model
    report: Report
    rows: Residuals  # perhaps a sample
    in_time: Residuals  # a run of rows by the order column, or else as in the file
    along_curve: Residuals | None  # a run of rows in the order of the only input
    freedom: float
    unseen: Residuals | None
    units: int
    at_levels: Residuals | None
    other_method: Remedy | None
    drift_remedy: Remedy
    robust_remedy: Remedy

    @cached_property
    def shares(self) -> Array:
        """Each output's error as a share of the spread of the same points. Praise needs the fitted rows' too."""
        spread, varies = self.rows.spread, self.rows.spread > 0
        shares = np.divide(self.rows.rms, spread, out=np.zeros(len(spread)), where=varies)
        if self.unseen is None:
            return shares
        # About the mean of all rows, since that is the guess to beat; a few held rows may all lie near it by chance.
        unseen_spread = self.unseen.spread_about(self.rows.mean)
        if self.units < _FEW_UNITS:
            unseen_spread = np.maximum(unseen_spread, spread)
        tested = np.divide(self.unseen.rms, unseen_spread, out=1.0 * varies, where=varies & (unseen_spread > 0))
        return tested if self.data.truth else np.where(shares > SOUND, np.maximum(tested, shares), tested)

    @property
    def worst(self) -> int:
        return int(np.argmax(np.where(self.rows.spread > 0, self.shares, -1)))

    @property
    def errs_visibly(self) -> bool:
        return bool(self.rows.rms[self.worst] > NEGLIGIBLE * self.rows.spread[self.worst])

    def place(self, x: list[float]) -> str:
        return place(self.model.inputs, x, self.data.dates, digits=4, most=4, categories=self.model.categories)
