"""A check against new data, in words."""

from collections.abc import Sequence
from typing import Any

from splinefit_gui.base.language import tr
from splinefit_gui.data.table import listed
from splinefit_gui.models.questions.checking import Check
from splinefit_gui.reporting.as_text import Line
from splinefit_gui.reporting.findings import Severity
from splinefit_gui.reporting.numbers import number, with_error


def _agreement(check: Check) -> tuple[Severity, str]:
    """Drift is sought only in range, so the praise must not seem to cover the other rows."""
    if check.in_range.all():
        return Severity.PRAISE, tr("The new rows lie within the model's band about as often as they should.")
    text = tr(
        "The rows in the model's range, {count:,} of {rows:,}, show no change.",
        count=int(check.in_range.sum()),
        rows=len(check.ids),
    )
    return Severity.NOTE, text


def check_verdict(check: Check) -> tuple[Severity, str]:
    rows = len(check.ids)
    said = []
    if check.passed:
        text = tr("Pass: all {rows:,} rows are within ±{tolerance:g}.", rows=rows, tolerance=check.tolerance)
        said.append((Severity.PRAISE, text))
    elif check.passed is not None:
        text = tr(
            "Fail: {count:,} of {rows:,} rows are beyond ±{tolerance:g}.",
            count=int(check.beyond.sum()),
            rows=rows,
            tolerance=check.tolerance,
        )
        said.append((Severity.FAILURE, text))
    if check.has_drifted:
        text = tr("The new rows differ from the model by more than its band allows: something has changed.")
        if 0 < len(check.drifted_levels) < len(check.levels):
            text += " " + tr("It shows at {levels}.", levels=listed(check.drifted_levels, 4))
        said.append((Severity.DOUBT, text))
    elif check.has_drifted is not None and check.passed is None:
        said.append(_agreement(check))
    if outside := int((~check.in_range).sum()):
        said.append((Severity.DOUBT, tr("Rows outside the model's range: {count:,}.", count=outside)))
    if check.rows_skipped:
        said.append(
            (Severity.DOUBT, tr("Rows that lack a number, and were not checked: {count:,}.", count=check.rows_skipped))
        )
    said = said or [(Severity.DOUBT, tr("The model has no band. Give a tolerance for a pass or a fail."))]
    return max(severity for severity, _ in said), " ".join(text for _, text in said)


def check_lines(check: Check) -> list[Line]:
    bias = number(check.bias, 3) if not check.bias_error else with_error(check.bias, check.bias_error)
    largest = tr(
        "{error} in row {row}", error=number(abs(check.errors[check.worst]), 3), row=check.ids[check.worst] + 1
    )
    lines = [
        (tr("Rows"), f"{len(check.ids):,}"),
        ("RMSE", number(check.rmse, 3)),
        (tr("Bias (measured − predicted)"), bias),
        (tr("Largest error"), largest),
    ]
    if check.group:
        lines.insert(0, (tr("Group"), check.group))
    if check.in_band is not None:
        lines.append((tr("Inside the 95% band"), f"{check.in_band.mean():.0%}"))
    return lines


def checks_to_json(checks: Sequence[Check]) -> dict[str, Any]:
    """With several outputs, each figure is a list, but for whether all `passed`."""
    own = [{**check.to_json(), "verdict": check_verdict(check)[1]} for check in checks]
    if len(own) == 1:
        return own[0]
    passed = None if checks[0].tolerance is None else all(check.passed for check in checks)
    return {**{key: [each[key] for each in own] for key in own[0]}, "tolerance": checks[0].tolerance, "passed": passed}
