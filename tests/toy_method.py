"""A method that lives outside the package: a broken stick, fitted to the user's own numbers."""

from dataclasses import dataclass

import numpy as np

from splinefit_gui.fitting.core.method import Candidate, Method
from splinefit_gui.fitting.core.settings import Setting
from splinefit_gui.fitting.core.steps import Outcome, Step
from splinefit_gui.models.cores.core import Core, finite_array
from splinefit_gui.models.operations import Lowered, Spline, Term
from splinefit_gui.reporting.findings import Severity, declare
from splinefit_gui.reporting.report import Figure, Parameter, StopReason

BARELY_BENT = declare("barely bent", Severity.DOUBT, "The stick is barely bent at {place:.3g}.")


@dataclass(frozen=True, eq=False)
class Stick(Core):
    kind, label, size = "stick", "stick", 4
    corner: float
    height: float
    before: float
    after: float

    def predict(self, u):
        return self.height + (u - self.corner) * np.where(u < self.corner, self.before, self.after)

    def lower(self, number):
        knots, heights = self.corner + np.arange(-2.0, 3.0), self.height + np.array([-self.before, 0, self.after])
        return Lowered([Spline(f"stick{number}", (knots,), (1,), heights)], [[Term(1.0, f"stick{number}", 0)]])

    def to_json(self):
        return {"numbers": [self.corner, self.height, self.before, self.after]}

    @classmethod
    def from_json(cls, saved):
        return cls(*finite_array(saved["numbers"], 4).tolist())


def run(job):
    x, y = job.samples.u[:, 0], job.samples.y[:, 0]
    best, least, (low, high) = None, np.inf, np.quantile(x, [0.1, 0.9])
    for trial in range(1, job.settings["refinements"] + 1):
        for corner in np.linspace(low, high, 11):
            terms = np.column_stack([np.ones(len(x)), np.minimum(x - corner, 0), np.maximum(x - corner, 0)])
            stick = Stick(float(corner), *np.linalg.lstsq(terms, y)[0].tolist())
            if (error := np.std(stick.predict(x) - y)) < least:
                best, least = stick, error
        low, high = best.corner + (high - low) * np.array([-0.1, 0.1])
        yield Step(trial, trial / job.settings["refinements"], best, job.errors(trial, best, least))
    figures = [Figure("change_of_slope", "Change of slope", best.after - best.before)]
    return Outcome(best, StopReason.SOLVED, parameters=[Parameter("corner", best.corner)], figures=figures)


def diagnose(report):
    if abs(report.figure("change_of_slope")) < 0.01:
        yield BARELY_BENT(place=report.parameters[0].value)


METHOD = Method(
    "stick",
    "Broken stick",
    "Two straight lines that meet.",
    "refinement",
    (Setting("refinements", "Refinements", "Each places the corner five times as finely.", "int", 4, (1, 9)),),
    run,
    scales_data=lambda _: False,
    fewest_rows=lambda _: 5,
    candidates=lambda job, training, _: [Candidate()] if training.inputs == training.y.shape[1] == 1 else [],
    diagnose=diagnose,
)
