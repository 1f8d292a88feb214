"""What can be said of a tolerance: where it holds, where it does not, and how closely that was checked."""

from collections.abc import Iterator

from splinefit_gui.base.language import phrase
from splinefit_gui.fitting.splitting.folds import RANDOM_POINTS
from splinefit_gui.reporting.findings import Finding, Remedy, Severity, declare
from splinefit_gui.reporting.numbers import place
from splinefit_gui.reporting.report import Report, StopReason

# Holding a row out doubles the gap around it, so a fit that just meets its tolerance errs somewhat more there.
_ALLOWED_BETWEEN = 2.0

NO_TOLERANCE = Remedy(phrase("Drop the tolerance"), {"tolerance": None})
_MISSED = Severity.DOUBT
GRID_TOO_COARSE = declare(
    "grid too coarse",
    _MISSED,
    phrase("The tolerance could not be met on the grid that you set: the error is {error:.3g} at {place}."),
    "tolerance",
)
FORMULA_TOO_ROUGH = declare(
    "formula too rough",
    _MISSED,
    phrase(
        "The tolerance could not be met: the error is {error:.3g} at {place}. The formula is not smooth enough there, or the tolerance is near the limit of rounding."
    ),
    "tolerance",
)
ROWS_TOO_SCATTERED = declare(
    "rows too scattered",
    _MISSED,
    phrase(
        "The tolerance could not be met: the error is {error:.3g} at {place}. No smooth curve follows the rows that closely, so the best smooth fit is given."
    ),
    "tolerance",
)
ROWS_NOT_MONOTONE = declare(
    "rows not monotone",
    _MISSED,
    phrase("The tolerance could not be met by a monotone fit: the error is {error:.3g} at {place}."),
    "tolerance",
)
MET_WHERE_CHECKED = declare(
    "met where checked",
    Severity.PRAISE,
    phrase(
        "The tolerance of {tolerance:g} is met wherever it was checked. The checks were about this far apart, and could miss a narrower feature: {spacing}."
    ),
)
_MET_AT_ROWS = declare(
    "met at rows",
    Severity.PRAISE,
    phrase("Every row is within the tolerance of {tolerance:g}: the worst is off by {worst:.3g}."),
)
_MISSED_BETWEEN = declare(
    "missed between",
    _MISSED,
    phrase(
        "The tolerance of {tolerance:g} holds at the rows, but not between them: an unseen point is off by {error:.3g} at {place}."
    ),
    "tolerance",
)


def diagnose_tolerance(report: Report) -> Iterator[Finding]:
    tolerance = report.settings["tolerance"]
    if tolerance is None or report.stop_reason != StopReason.GOAL:
        return
    unseen = [output.validation for output in report.outputs if output.validation]
    worst = max(unseen, key=lambda errors: errors.largest, default=None)
    allowed = tolerance if report.validation_kind == RANDOM_POINTS else _ALLOWED_BETWEEN * tolerance
    if worst and worst.largest > allowed:
        yield _MISSED_BETWEEN(tolerance=tolerance, error=worst.largest, place=place(report.inputs, worst.where))
    else:
        yield _MET_AT_ROWS(tolerance=tolerance, worst=max(output.training.largest for output in report.outputs))
