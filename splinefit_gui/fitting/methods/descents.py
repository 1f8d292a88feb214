"""What can go wrong with any method that takes steps of a size that the user sets."""

from collections.abc import Iterator

from splinefit_gui.base.language import phrase
from splinefit_gui.fitting.core.settings import AUTO
from splinefit_gui.reporting.findings import Finding, Remedy, Severity, declare
from splinefit_gui.reporting.report import Report, StopReason

MOST_EPOCHS = 10**8
_FAR_WORSE = 2.5
_SETTLED_ITERATIONS, _WILD_R_SQUARED = 100, -1000

_DIVERGED = declare(
    "diverged",
    Severity.FAILURE,
    phrase("The fit diverged: the learning rate {rate:g} is too large. The last finite weights are kept."),
)
_OVERSHOOTS = declare(
    "overshoots", Severity.DOUBT, phrase("The steps overshoot: the learning rate {rate:g} is too large.")
)
_TOO_EARLY = declare("too_early", Severity.DOUBT, phrase("The fit stopped too early: its error was still falling."))


def _is_wild(report: Report) -> bool:
    """Far worse than the mean, after more than enough steps to find that."""
    return report.iterations >= _SETTLED_ITERATIONS and any(
        (each.r_squared or 0) < _WILD_R_SQUARED for each in report.outputs
    )


def _overfits(report: Report) -> bool:
    """Then a training error that still falls is no reason to go on."""
    return any(each.validation and each.validation.rmse > _FAR_WORSE * each.training.rmse for each in report.outputs)


def diagnose_descent(report: Report) -> Iterator[Finding]:
    if report.stop_reason == StopReason.DIVERGED:
        remedy = Remedy(phrase("Lower the learning rate"), {"learning_rate": AUTO})
        yield _DIVERGED(remedy, rate=report.settings["learning_rate"])
    elif isinstance(rate := report.settings["learning_rate"], float) and _is_wild(report):
        yield _OVERSHOOTS(Remedy(phrase("Lower the learning rate"), {"learning_rate": AUTO}), rate=rate)
    elif report.stop_reason == StopReason.NOT_CONVERGED or (report.figure("still_improving") and not _overfits(report)):
        yield _TOO_EARLY(Remedy(phrase("Train longer"), {"epochs": min(report.settings["epochs"] * 5, MOST_EPOCHS)}))
