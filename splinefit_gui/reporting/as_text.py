"""A report as labelled lines, which the terminal prints and the window lays out."""

from collections.abc import Collection, Sequence

from splinefit_gui.base.language import tr
from splinefit_gui.reporting.numbers import interval, number, place, with_error
from splinefit_gui.reporting.report import STOP_WORDS, Entry, Errors, Parameter, Report

Line = tuple[str, str]  # without a label, it goes on from the line before

_MOST_NAMED_INPUTS = 10
_WILDEST_R_SQUARED = 100  # beyond this, fixed decimals would only be long


def headline(report: Report, output: int) -> Line:
    """What the leading figure is, and its value."""
    validation = report.outputs[output].validation
    if not (validation and report.validation_kind):
        return tr("not validated"), number(None)
    return tr("RMSE on unseen points ({kind})", kind=tr(report.validation_kind)), number(validation.rmse)


def error_lines(report: Report, output: int, dates: Collection[str] = ()) -> list[Line]:
    own = report.outputs[output]
    digits = 6 if len(report.inputs) < 3 else 4

    def largest(title: str, errors: Errors) -> list[Line]:
        where = place(report.inputs, errors.where, dates, digits, _MOST_NAMED_INPUTS, report.categories)
        return [(title, number(errors.largest, 3)), ("", tr("at {place}", place=where))]

    lines: list[Line] = []
    if own.validation:
        lines += largest(tr("Largest error"), own.validation)
    if own.at_levels is not None:
        lines.append((tr("RMSE at measured levels"), number(own.at_levels)))
    lines += [(tr("Training RMSE"), number(own.training.rmse)), *largest(tr("Largest in training"), own.training)]
    is_plain = own.r_squared is not None and abs(own.r_squared) < _WILDEST_R_SQUARED
    return [*lines, (tr("Training R²"), f"{own.r_squared:.5f}" if is_plain else number(own.r_squared))]


def parameter_texts(parameter: Parameter) -> tuple[str, str]:
    """Its value with its standard error; and its interval, or why it has none."""
    if parameter.standard_error is None or parameter.low is None or parameter.high is None:
        error = "" if parameter.standard_error is None else f" ± {number(parameter.standard_error, 2)}"
        return number(parameter.value, 6) + error, tr(parameter.state)
    return with_error(parameter.value, parameter.standard_error), interval(parameter.low, parameter.high)


def parameter_lines(report: Report) -> list[Line]:
    texts = [(each.name, *parameter_texts(each)) for each in report.estimates]
    return [(name, f"{value}  ({remark})" if remark else value) for name, value, remark in texts]


def method_lines(report: Report) -> list[Line]:
    """The method's own figures, and how it ended."""
    return [
        *((tr(figure.label), number(figure.value)) for figure in report.figures if figure.label),
        (tr("Iterations"), f"{report.iterations:,}"),
        (tr("Ended with"), tr(STOP_WORDS[report.stop_reason])),
    ]


def aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def report_lines(report: Report, dates: Collection[str] = ()) -> list[Line]:
    """Everything but the findings and the settings."""
    names = ", ".join(output.name for output in report.outputs)
    lines = [(tr("Model"), f"{report.model}: {', '.join(report.inputs)} → {names}"), (tr("Rows"), f"{report.rows:,}")]
    for k, output in enumerate(report.outputs):
        if len(report.outputs) > 1:
            lines.append((tr("Output"), output.name))
        lines += [headline(report, k), *error_lines(report, k, dates)]
    if equation := report.figure("equation"):
        lines.append((tr("Equation"), equation))
    lines += [*parameter_lines(report), *method_lines(report), (tr("Time"), f"{report.seconds:.3g} s")]
    return lines + [(f"  {entry.share:.0%}" if entry.share else "", _standing(entry)) for entry in report.leaderboard]


def _standing(entry: Entry) -> str:
    doubt = f" ± {number(entry.standard_error, 2)}" if entry.standard_error else ""
    return f"{entry.label}: {number(entry.error, 5)}{doubt}"
