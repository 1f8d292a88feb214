"""What a record says: a fit with its source, errors, answers and notes, and the way to repeat it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from splinefit_gui import __version__
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.base.paths import PathLike
from splinefit_gui.data.categories import level_name
from splinefit_gui.data.problem import Problem, TableSource
from splinefit_gui.data.table import EDITED, Table, listed
from splinefit_gui.fitting.core.settings import as_text
from splinefit_gui.fitting.groups.grouped import Grouped
from splinefit_gui.fitting.methods.table import METHODS, complete_settings, settings_of
from splinefit_gui.models.model import Model
from splinefit_gui.models.questions.checking import Check
from splinefit_gui.project.answering import answer_of
from splinefit_gui.project.document import GroupRun, Run, State
from splinefit_gui.project.recipes import command_line, row_spans
from splinefit_gui.reporting.answers.answer import Answer
from splinefit_gui.reporting.answers.kinds import KINDS
from splinefit_gui.reporting.as_text import Line, error_lines, headline, method_lines, parameter_texts
from splinefit_gui.reporting.blocks import Block, Grid, Heading, Paragraph, Plots
from splinefit_gui.reporting.checks import check_lines, check_verdict
from splinefit_gui.reporting.findings import Severity
from splinefit_gui.reporting.numbers import interval, moment, number
from splinefit_gui.reporting.report import Report

SUFFIXES = {".pdf": "PDF", ".html": "HTML"}
_STYLES = {Severity.PRAISE: "good", Severity.FAILURE: "bad"}
_MOST_DETAILED_GROUPS = 12
_MOST_DETAILED_OUTPUTS = 12
_MOST_ROWS = 500
_UNREMARKABLE = {"none", "auto", "no"}


class Subject(NamedTuple):
    """What some plots show: an answer; or else the fit, of one group or of all."""

    output: int = 0
    group: str | None = None
    answer: Answer | None = None


def require_record_name(path: PathLike) -> None:
    if Path(path).suffix.lower() not in SUFFIXES:
        raise InputError(tr("A report's name ends in .pdf or .html."))


def fit_of(state: State) -> Run | GroupRun:
    fit = state.groups if state.problem and state.problem.by else state.run
    if fit is None:
        raise InputError(tr("There is no fit to report."))
    return fit


def _joined(lines: Sequence[Line]) -> list[Line]:
    """A line without a label goes on from the one before."""
    rows: list[Line] = []
    for label, text in lines:
        rows.append((label, text) if label else (rows[-1][0], f"{rows.pop()[1]}  {text}"))
    return rows


def source_name(problem: Problem) -> str:
    source = problem.source
    if not isinstance(source, TableSource):
        return source.formula
    files = list(source.table.checksums)
    return (
        f"{files[0]}, {source.table.name}" if len(files) == 1 and files[0] != source.table.name else source.table.name
    )


def opening(title: str, source: str) -> list[Block]:
    made = f"{datetime.now().astimezone():%Y-%m-%d %H:%M %z}"
    return [Heading(title, 1), Paragraph(f"{source}  ·  {made}  ·  SplineFit {__version__}", "muted")]


def _range_lines(model: Model) -> Iterator[Line]:
    for name, low, high in zip(model.inputs, model.support.low, model.support.high, strict=True):
        levels, is_date = model.categories.get(name), name in model.dates
        ends = {key: moment(end) if is_date else number(end, 9) for key, end in (("low", low), ("high", high))}
        yield (
            tr("Range of {name}", name=name),
            listed(map(level_name, levels)) if levels else tr("{low} to {high}", **ends),
        )


def _source_lines(problem: Problem) -> Iterator[Line]:
    source = problem.source
    if not isinstance(source, TableSource):
        yield from ((tr("Formula"), source.formula), (tr("Domain"), source.domain))
        yield from [(tr("Noise"), number(source.noise))] * bool(source.noise)
    else:
        table, chosen = source.table, source.selection
        yield tr("Source"), source_name(problem)
        for name, checksum in table.checksums.items():
            yield name, tr("edited by hand") if checksum == EDITED else f"SHA-256 {checksum}"
        yield from [(tr("Checksum"), tr("none was recorded"))] * (not table.checksums)
        yield from ((tr("Inputs"), ", ".join(chosen.inputs)), (tr("Outputs"), ", ".join(chosen.outputs)))
        yield from ((role.replace("_", " "), name) for role, name in chosen.roles.given.items())
        yield from ((tr("Calculated column"), f"{name} = {text}") for name, text in table.formulas.items())
        yield from [(tr("Filter"), chosen.where)] * bool(chosen.where)
        yield from (
            (tr("Range"), f"{name}: {interval(low, high, name in table.dates)}") for name, low, high in chosen.ranges
        )
        yield tr("Rows in the source"), f"{len(table):,}"
    yield tr("Rows excluded by hand"), row_spans(problem.excluded).replace(",", ", ") or tr("none")


def _settings_lines(report: Report) -> Iterator[Line]:
    yield tr("Method"), tr(METHODS[report.method].label)
    for setting in settings_of(report.method):
        value = report.settings.get(setting.name)
        parts = as_text(value).split(",")
        if value is None or set(parts) <= _UNREMARKABLE:
            continue
        if setting.per_input and len(parts) == len(report.inputs) > 1:
            parts = [
                f"{name}: {part}" for name, part in zip(report.inputs, parts, strict=True) if part not in _UNREMARKABLE
            ]
            value = ", ".join(parts)
        yield tr(setting.label), as_text(value)
    yield tr("Seed"), str(report.seed)


def _model_blocks(report: Report) -> Iterator[Block]:
    if equation := report.figure("equation"):
        yield Paragraph(f"{', '.join(output.name for output in report.outputs)} = {equation}", "code")
    if estimates := (*report.parameters, *report.derived):
        rows = [(each.name, *parameter_texts(each)) for each in estimates]
        yield Grid(rows, (tr("Parameter"), tr("Value ± standard error"), tr("95% interval")))


def _fit_blocks(run: Run, group: str | None = None) -> Iterator[Block]:
    report, dates = run.result.summary, run.result.model.dates
    sentences = " ".join(finding.sentence for finding in report.judgements)
    verdict = [Paragraph(sentences, _STYLES.get(report.verdict.severity, "warning"))]
    yield from verdict * (group is None)
    for k, output in enumerate(report.outputs):
        yield from [Heading(output.name, 3)] * (len(report.outputs) > 1)
        yield from [Plots(Subject(k, group))] * (k < _MOST_DETAILED_OUTPUTS)
        yield from (*verdict * (group is not None), *_model_blocks(report)) if k == 0 else ()
        size = tr(
            "{model}, with {count:,} numbers",
            model=tr("The equation above") if report.figure("equation") else report.model,
            count=report.size,
        )
        first = [(tr("Model"), size), (tr("Rows fitted"), f"{report.rows:,}"), *_range_lines(run.result.model)] * (
            k == 0
        )
        ending = method_lines(report) * (k == len(report.outputs) - 1 and group is None)
        yield Grid(_joined([*first, headline(report, k), *error_lines(report, k, dates), *ending]))
    if report.outlier_rows:
        yield Paragraph(
            tr("Possible outliers, by row: {rows}", rows=", ".join(map(str, report.outlier_rows[:100]))), "muted"
        )
    yield from (Paragraph(note.sentence, "muted") for note in report.notes)


def _oddity(grouped: Grouped, name: str) -> str:
    return tr("It stands out from the rest in: {what}.", what=grouped.odd[name])


def _summary(grouped: Grouped) -> Grid:
    names, rows = grouped.parameter_names, []
    is_tested = all(result.summary.validation_kind for result in grouped.fitted.values())
    for name, result in grouped.results.items():
        if isinstance(result, str):
            rows.append([name, "", "", *[""] * max(len(names), 1), result])
            continue
        report = result.summary
        known = {
            each.name: parameter_texts(each)[0].replace(" ", "\N{NO-BREAK SPACE}")
            for each in (*report.parameters, *report.derived)
        }
        words = [_oddity(grouped, name)] if name in grouped.odd else []
        words += [report.verdict.sentence] * (report.verdict.severity > Severity.PRAISE)
        figures = [known.get(each, "") for each in names] or [report.model]
        rows.append([name, f"{report.rows:,}", number(report.error), *figures, " ".join(words) or tr("sound")])
    error = tr("RMSE on unseen points") if is_tested else "RMSE"
    flagged = {k for k, row in enumerate(rows) if row[-1] != tr("sound")}
    return Grid(rows, (grouped.by, tr("Rows"), error, *(names or [tr("Model")]), tr("Verdict")), flagged)


def _groups_blocks(groups: GroupRun) -> Iterator[Block]:
    grouped = groups.grouped
    severity, sentence = grouped.verdict
    if not groups.is_whole:
        yield Paragraph(tr("You stopped the fit, so some groups are missing."), "warning")
    yield from (Paragraph(sentence, _STYLES.get(severity, "warning")), Plots(Subject()), _summary(grouped))
    yield from (Paragraph(note.sentence, "muted") for note in grouped.notes)


def _each_group(groups: GroupRun) -> Iterator[Block]:
    """Of many, those that need a look come first."""
    grouped = groups.grouped
    doubted = [
        name
        for name, each in grouped.fitted.items()
        if name in grouped.odd or each.summary.verdict.severity > Severity.PRAISE
    ]
    names = list(grouped.fitted) if len(grouped.fitted) <= _MOST_DETAILED_GROUPS else doubted[:_MOST_DETAILED_GROUPS]
    for name in names:
        run = groups.run_of(name)
        assert run
        yield Heading(f"{grouped.by} = {name}")
        yield from _fit_blocks(run, name)
        yield from [Paragraph(_oddity(grouped, name), "warning")] if name in grouped.odd else ()


def _answer_blocks(state: State, fit: Run | GroupRun) -> Iterator[Block]:
    for question in (each for each in state.questions if each.in_report):
        try:
            found = answer_of(question, fit)
        except InputError as error:
            yield from (Heading(tr(KINDS[question.kind].label), 3), Paragraph(str(error), "warning"))
            continue
        if not found.columns and KINDS[question.kind].needs_values:
            continue
        group = question.group if isinstance(fit, GroupRun) else None
        yield Heading(found.title if group is None else f"{group}: {found.title}", 3)
        if isinstance(fit, Run) or group is not None:
            yield Plots(Subject(found.output, group, found))
        if len(found) == 1 and len(found.headings) > 5:
            yield Grid(list(zip(found.headings, found.rows()[0], strict=True)))
        elif found.columns:
            yield Grid(found.rows(_MOST_ROWS), found.headings)
        notes = [tr("These are the first {most:,} of {count:,} rows.", most=_MOST_ROWS, count=len(found))] * (
            len(found) > _MOST_ROWS
        )
        yield from (Paragraph(note, "muted") for note in (*notes, *found.notes))


def record_of(state: State) -> list[Block]:
    """Of the fit on show, with the rows and settings that it was made with."""
    fit = fit_of(state)
    first = fit.result if isinstance(fit, Run) else next(iter(fit.grouped.fitted.values()))
    report, source = first.summary, fit.problem.source
    outputs = source.selection.outputs if isinstance(source, TableSource) else first.model.outputs
    names = {"outputs": listed(outputs, 3), "inputs": listed(report.inputs, 3)}
    blocks = opening(tr("{outputs} against {inputs}", **names), source_name(fit.problem))
    blocks += _fit_blocks(fit) if isinstance(fit, Run) else _groups_blocks(fit)
    if state.notes.strip():
        blocks += [Heading(tr("Notes")), Paragraph(state.notes.strip())]
    if answers := list(_answer_blocks(state, fit)):
        blocks += [Heading(tr("Answers")), *answers]
    if isinstance(fit, GroupRun):
        blocks += _each_group(fit)
        report = replace(report, settings=complete_settings(report.method, fit.request.settings))
    blocks += [Heading(tr("Data")), Grid(list(_source_lines(fit.problem)))]
    blocks += [Heading(tr("Settings")), Grid(list(_settings_lines(report)))]
    return [*blocks, Heading(tr("To repeat this fit")), Paragraph(command_line(fit.problem, fit.request), "code")]


def record_of_check(model: Model, check: Check, table: Table) -> list[Block]:
    severity, sentence = check_verdict(check)
    files = [(name, f"SHA-256 {checksum}") for name, checksum in table.checksums.items()]
    about = [(tr("Model"), model.core.label), *_range_lines(model)]
    if origin := model.origin:
        about += [
            (tr("Source"), origin.source),
            *((name, f"SHA-256 {own}") for name, own in origin.checksums.items() if own),
        ]
    return [
        *opening(tr("Check against {name}", name=table.name), check.output),
        *(Paragraph(sentence, _STYLES.get(severity, "warning")), Plots(None), Grid([*check_lines(check), *files])),
        *(Heading(tr("The model")), Grid(about)),
    ]
