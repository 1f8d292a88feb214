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
_MOST_DETAILED_GROUPS = 12
_MOST_DETAILED_OUTPUTS = 12
_MOST_ROWS = 500
_MOST_OUTLIERS = 100
_MOST_CELLS_ACROSS = 5  # a lone row with more is set down the page instead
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
    if state.fit is None:
        raise InputError(tr("There is no fit to report."))
    return state.fit


def _verdict_box(severity: Severity, text: str) -> Paragraph:
    return Paragraph(text, {Severity.PRAISE: "good", Severity.FAILURE: "bad"}.get(severity, "warning"))


def _joined(lines: Sequence[Line]) -> list[Line]:
    """A line without a label goes on from the one before."""
    rows: list[Line] = []
    for label, text in lines:
        if label:
            rows.append((label, text))
        else:
            last_label, last_text = rows.pop()
            rows.append((last_label, f"{last_text}  {text}"))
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


def _table_lines(source: TableSource) -> Iterator[Line]:
    table, chosen = source.table, source.selection
    for name, checksum in table.checksums.items():
        yield name, tr("edited by hand") if checksum == EDITED else f"SHA-256 {checksum}"
    if not table.checksums:
        yield tr("Checksum"), tr("none was recorded")
    yield tr("Inputs"), ", ".join(chosen.inputs)
    yield tr("Outputs"), ", ".join(chosen.outputs)
    for role, name in chosen.roles.given.items():
        yield role.replace("_", " "), name
    for name, text in table.formulas.items():
        yield tr("Calculated column"), f"{name} = {text}"
    if chosen.where:
        yield tr("Filter"), chosen.where
    for name, low, high in chosen.ranges:
        yield tr("Range"), f"{name}: {interval(low, high, name in table.dates)}"
    yield tr("Rows in the source"), f"{len(table):,}"


def _excluded_rows(problem: Problem) -> str:
    if not len(problem.excluded):
        return tr("none")
    spans = row_spans(problem.excluded).replace(",", ", ")
    return tr("{count:,} (row {rows})", count=len(problem.excluded), rows=spans)


def _source_lines(problem: Problem) -> Iterator[Line]:
    source = problem.source
    if isinstance(source, TableSource):
        yield tr("Source"), source_name(problem)
        yield from _table_lines(source)
    else:
        yield tr("Formula"), source.formula
        yield tr("Domain"), source.domain
        if source.noise:
            yield tr("Noise"), number(source.noise)
    yield tr("Rows excluded by hand"), _excluded_rows(problem)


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
    if report.estimates:
        rows = [(each.name, *parameter_texts(each)) for each in report.estimates]
        yield Grid(rows, (tr("Parameter"), tr("Value ± standard error"), tr("95% interval")))


def _model_lines(report: Report, model: Model) -> Iterator[Line]:
    name = tr("The equation above") if report.figure("equation") else report.model
    yield tr("Model"), tr("{model}, with {count:,} numbers", model=name, count=report.size)
    yield tr("Rows fitted"), f"{report.rows:,}"
    yield from _range_lines(model)


def _fit_blocks(run: Run, group: str | None = None) -> Iterator[Block]:
    """A lone fit opens with its verdict. One of several groups has it under its first plots."""
    report, model = run.result.summary, run.result.model
    verdict = _verdict_box(report.verdict.severity, " ".join(finding.sentence for finding in report.judgements))
    if group is None:
        yield verdict
    for k, output in enumerate(report.outputs):
        if len(report.outputs) > 1:
            yield Heading(output.name, 3)
        if k < _MOST_DETAILED_OUTPUTS:
            yield Plots(Subject(k, group))
        lines: list[Line] = []
        if k == 0:
            if group is not None:
                yield verdict
            yield from _model_blocks(report)
            lines += _model_lines(report, model)
        lines += [headline(report, k), *error_lines(report, k, model.dates)]
        if group is None and k == len(report.outputs) - 1:
            lines += method_lines(report)
        yield Grid(_joined(lines))
    if report.outlier_rows:
        rows = ", ".join(map(str, report.outlier_rows[:_MOST_OUTLIERS]))
        yield Paragraph(tr("Possible outliers, by row: {rows}", rows=rows), "muted")
    for note in report.notes:
        yield Paragraph(note.sentence, "muted")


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
        known = {each.name: parameter_texts(each)[0].replace(" ", "\N{NO-BREAK SPACE}") for each in report.estimates}
        words = [_oddity(grouped, name)] if name in grouped.odd else []
        if report.verdict.severity > Severity.PRAISE:
            words.append(report.verdict.sentence)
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
    yield _verdict_box(severity, sentence)
    yield Plots(Subject())
    yield _summary(grouped)
    yield from (Paragraph(note.sentence, "muted") for note in grouped.notes)


def _each_group(groups: GroupRun) -> Iterator[Block]:
    """Of many, only some that need a look."""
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
        if name in grouped.odd:
            yield Paragraph(_oddity(grouped, name), "warning")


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
        if len(found) == 1 and len(found.headings) > _MOST_CELLS_ACROSS:
            yield Grid(list(zip(found.headings, found.rows()[0], strict=True)))
        elif found.columns:
            yield Grid(found.rows(_MOST_ROWS), found.headings)
        if len(found) > _MOST_ROWS:
            cut = tr("These are the first {most:,} of {count:,} rows.", most=_MOST_ROWS, count=len(found))
            yield Paragraph(cut, "muted")
        for note in found.notes:
            yield Paragraph(note, "muted")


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
        _verdict_box(severity, sentence),
        Plots(None),
        Grid([*check_lines(check), *files]),
        Heading(tr("The model")),
        Grid(about),
    ]
