"""Whether the equation suits the data: its shape, its units and its zero."""

from collections.abc import Iterator

import numpy as np

from splinefit_gui.base.arrays import Array, column_ranges, rms
from splinefit_gui.base.language import phrase
from splinefit_gui.data.table import listed
from splinefit_gui.expressions.library import entry_named, shifted
from splinefit_gui.expressions.printing import Notation
from splinefit_gui.expressions.tree import names_in
from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.methods.equation import yardstick
from splinefit_gui.fitting.samples import Samples
from splinefit_gui.models.cores.core import Core
from splinefit_gui.models.cores.equation import Equation
from splinefit_gui.reporting.findings import Finding, Remedy, Severity, declare

_BEYOND_CHANCE = 1e-3
_WORTH_A_SPLINE = 0.01  # the chance of such slow waves in noise
_WORTH_SAYING = 0.9  # the yardstick's error, as a share of the equation's
_OUTLIER_MEDIANS = 6
_MOST_DECADES = 250  # of a parameter; a double has 308
_COLDEST_KELVIN = 150  # a temperature below this is more likely in Celsius

_OTHER_IS_BETTER = declare(
    "spline is better",
    Severity.DOUBT,
    phrase(
        "A spline fits clearly better ({theirs:.3g} against {ours:.3g}), so the equation misses some of the shape, and its parameters' errors are too small."
    ),
    "pattern",
)
_UNUSED_INPUTS = declare("not in the equation", Severity.NOTE, phrase("The equation does not use {names}."))
_TOOK_E = declare("took e", Severity.NOTE, phrase("e is a parameter here. For Euler's number, write exp(1)."))
_HELD = declare("held", Severity.NOTE, phrase("Held fixed: {names}."))
_NOT_KELVIN = declare(
    "not kelvin",
    Severity.DOUBT,
    phrase("This law needs {name} in kelvin, but it goes down to {low:.4g}. If that is in °C, add 273.15."),
    "units",
)
_OVERFLOWS = declare(
    "overflows", Severity.FAILURE,
    phrase("{name} lies so far from zero that {parameter} runs out of digits. Write {shifted} in its place."), "units",
)  # fmt: skip


def _residuals(core: Core, rows: Samples) -> Array:
    return rows.weighted(rows.y - core.predict(rows.u))


def may_be_beaten(core: Core, rows: Samples, freedom: float) -> bool:
    """Along one input, whatever a smooth curve could gain shows in the slowest waves of the residuals."""
    from scipy.special import fdtrc

    if rows.inputs > 1:
        return True
    residuals, count = _residuals(core, rows), len(rows)
    powers = np.abs(np.fft.rfft(np.vstack([residuals, residuals[::-1]]), axis=0)[:count]) ** 2
    waves = np.unique(np.minimum(round(freedom) + 2 ** np.arange(10), count - 2))[:, None]
    slow = np.cumsum(powers, axis=0)[np.maximum(waves[:, 0] - 1, 0)] / powers.sum(axis=0)
    extra, left = np.maximum(waves - freedom, 1), np.maximum(count - waves, 1)
    return bool((fdtrc(extra, left, slow / (1 - slow + 1e-12) * left / extra) < _WORTH_A_SPLINE).any())


def lack_of_fit(core: Core, rows: Samples, freedom: float, other: yardstick.Yardstick, job: Job) -> Iterator[Finding]:
    """An F test of the equation against the yardstick, which must also do better by enough to matter."""
    from scipy.special import fdtrc

    residuals = _residuals(core, rows)
    misses = np.abs(other.residuals).max(axis=1)
    kept = misses <= (_OUTLIER_MEDIANS * np.median(misses) if job.settings["robust"] else np.inf)
    remedy = Remedy(phrase("Fit a spline"), method=other.method)
    if job.settings["fixed"]:
        remedy = Remedy(phrase("Free the fixed parameters"), {"fixed": None})
    count, extra = int(kept.sum()), max(other.freedom - freedom, 1.0)
    for ours, theirs in zip(residuals[kept].T, other.residuals[kept].T, strict=True):
        if count - other.freedom < 3 or rms(ours) < 1e-9 * np.ptp(rows.y):
            return
        ratio = (ours @ ours - theirs @ theirs) / extra / (theirs @ theirs / (count - other.freedom) or 1e-300)
        our_error = float(rms(ours) / np.sqrt(1 - freedom / count))
        their_error = float(rms(theirs) / np.sqrt(1 - other.freedom / count))
        is_beyond_chance = fdtrc(extra, count - other.freedom, max(ratio, 0)) < _BEYOND_CHANCE
        if is_beyond_chance and their_error < _WORTH_SAYING * our_error:
            yield _OTHER_IS_BETTER(remedy, ours=our_error, theirs=their_error)
            return


def remarks(job: Job, core: Equation) -> Iterator[Finding]:
    lows, highs = column_ranges(job.samples.u)
    used, entry = names_in(core.tree), entry_named(core.name)
    decades = np.abs(np.log10(np.abs(core.values), out=np.zeros(core.values.shape), where=core.values != 0)).max(axis=0)
    for name, low, high in zip(job.names, lows.tolist(), highs.tolist(), strict=True):
        spelt = Notation().name(name).text
        if name in used and decades.max() > _MOST_DECADES and (better := shifted(spelt, low, high)) != spelt:
            yield _OVERFLOWS(name=name, parameter=core.parameters[decades.argmax()], shifted=better)
    if entry and entry.kelvin:
        if entry.kelvin == "x":
            name, low = job.names[0], lows[0]
        else:
            name, low = job.output_names[0], job.scaling.to_user(job.samples.y).min()
        if low < _COLDEST_KELVIN:
            yield _NOT_KELVIN(name=name, low=float(low))
    if "e" in core.parameters:
        yield _TOOK_E()
    if job.settings["fixed"]:
        yield _HELD(names=listed(list(job.settings["fixed"]), 6))
    if unused := [name for name in job.names if name not in used]:
        yield _UNUSED_INPUTS(names=listed(unused, 6))
