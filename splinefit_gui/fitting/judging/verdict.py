"""A result in plain words, with the change that would help."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from splinefit_gui.base.arrays import Array, rms, robust_deviation
from splinefit_gui.base.language import tr
from splinefit_gui.fitting.core.settings import AUTO
from splinefit_gui.fitting.result import Remedy, Verdict

_OUTLIER_DEVIATIONS = 6
_NEIGHBOURS = 15


def find_outliers(x: Array, residuals: Array, spread: Array) -> Array:
    """Rows far beyond the errors of all rows and of their neighbours. The latter spares noisy or misfitted zones."""
    limit = np.maximum([_OUTLIER_DEVIATIONS * robust_deviation(column) for column in residuals.T], 0.02 * spread)
    suspects = np.flatnonzero((np.abs(residuals) > limit).any(axis=1))
    if len(x) < _NEIGHBOURS or not len(suspects):
        return suspects[:0]
    unit = x / (np.ptp(x, axis=0) + 1e-300)
    step = -(-len(x) // 2000)
    reference, sizes = unit[::step], np.abs(residuals[::step])
    distances = (reference**2).sum(axis=1) - 2 * unit[suspects] @ reference.T
    nearest = np.argpartition(distances, _NEIGHBOURS - 1, axis=1)[:, :_NEIGHBOURS]
    local = np.quantile(sizes[nearest], 0.75, axis=1) / 1.15
    return suspects[(np.abs(residuals[suspects]) > np.maximum(limit, _OUTLIER_DEVIATIONS * local)).any(axis=1)]


def _pattern_along(x: Array, residuals: Array) -> int | None:
    """The input along which the means of runs of residuals differ by far more than chance allows."""
    size = max(5, len(x) // 60)
    runs = len(x) // size
    if runs < 6:
        return None
    centred = residuals - residuals.mean()
    shares = []
    for column in x.T:
        means = centred[np.argsort(column, kind="stable")[: runs * size]].reshape(runs, size).mean(axis=1)
        shares.append(float(means @ means) * size / float(centred @ centred))
    chance = runs / len(x)
    return int(np.argmax(shares)) if max(shares) > chance * (1 + 5 * np.sqrt(2 / runs)) + 0.15 else None


def _faults(
    report: dict[str, Any], names: tuple[str, ...], x: Array, residuals: Array, spread: Array, noise: float
) -> Iterator[Verdict]:
    settings, reason = report["settings"], report["stop_reason"]
    use_auto = None if report["method"] == AUTO else Remedy(tr("Try Auto"), method=AUTO)
    if reason == "diverged":
        rate = settings["learning_rate"]
        sentence = tr(
            "The fit diverged: the learning rate {rate:g} is too large. The last finite weights are kept.", rate=rate
        )
        yield Verdict("diverged", sentence, Remedy(tr("Lower the learning rate"), {"learning_rate": AUTO}))
        return
    if reason == "stopped":
        yield Verdict("stopped", tr("You stopped the fit. This is the best model found until then."))
        return
    if reason == "tolerance not met":
        yield Verdict(
            "tolerance", tr("The tolerance could not be met."), Remedy(tr("Drop the tolerance"), {"tolerance": None})
        )
    if reason == "did not converge" or (reason == "epochs" and report.get("still_improving")):
        longer = (
            Remedy(tr("Train longer"), {"epochs": min(settings["epochs"] * 5, 10**8)}) if "epochs" in settings else None
        )
        yield Verdict("too_early", tr("The fit stopped too early: its error was still falling."), longer)
    if not spread.any():
        return
    training = np.atleast_1d(report["train_rmse"])
    unseen = training if report["validation_rmse"] is None else np.atleast_1d(report["validation_rmse"])
    worst = int(np.argmax(np.divide(unseen, spread, out=np.zeros(len(spread)), where=spread > 0)))
    training, unseen, scale = training[worst], np.hypot(unseen[worst], noise), spread[worst]
    if unseen > 0.1 * scale and unseen > (1.6 if noise else 2.5) * training and report["method"] != AUTO:
        sentence = tr("The fit has memorised noise: it is much worse on points that it has not seen.")
        yield Verdict("memorised", sentence, use_auto)
    if unseen > 0.97 * scale:
        yield Verdict("no_better", tr("The fit is no better than the mean."), use_auto)
    elif training > 0.02 * scale and reason != "goal" and (along := _pattern_along(x, residuals[:, worst])) is not None:
        yield Verdict("pattern", tr("A pattern is left in the residuals along {name}.", name=names[along]), use_auto)


def judge(
    report: dict[str, Any],
    names: tuple[str, ...],
    x: Array,
    residuals: Array,
    spread: Array,
    noise: float,
    outliers: int,
) -> list[Verdict]:
    """The most serious finding first. `x` and `residuals` may be a sample of the rows."""
    verdicts = list(_faults(report, names, x, residuals, spread, noise))
    if not verdicts:
        verdicts.append(Verdict("good", _summary(report, spread)))
    if outliers and report["settings"]["robust"]:
        verdicts.append(Verdict("discounted", tr("Outliers discounted and marked: {count}.", count=outliers)))
    elif outliers and report["stop_reason"] not in ("diverged", "stopped"):
        method = None if report["method"] == "spline" or report["settings"].get("optimizer") == "lm" else AUTO
        remedy = Remedy(tr("Discount outliers"), {"robust": True}, method)
        verdicts.append(Verdict("outliers", tr("Suspected outliers: {count}.", count=outliers), remedy))
    return verdicts


def _summary(report: dict[str, Any], spread: Array) -> str:
    if not spread.any():
        return tr("The output is constant, and so is the model.")
    tolerance, worst = report["settings"].get("tolerance"), float(np.max(report["train_max_error"]))
    if tolerance and worst <= tolerance:
        return tr(
            "Every row is within the tolerance of {tolerance:g}: the worst is off by {worst:.3g}.",
            tolerance=tolerance,
            worst=worst,
        )
    if report["validation_rmse"] is None:
        return tr("The fit follows its rows, but has not been tested on unseen points.")
    share = rms(np.atleast_1d(report["validation_rmse"])[spread > 0] / spread[spread > 0])
    if share < 0.1:
        return tr("A close fit: on unseen points, the error is {share:.2g}% of the data's spread.", share=100 * share)
    if share < 0.7:
        return tr(
            "A sound fit: it explains {share:.3g}% of the variation in unseen points.", share=100 * (1 - share**2)
        )
    return tr(
        "A weak fit: it explains only {share:.0f}% of the variation in unseen points.", share=100 * (1 - share**2)
    )
