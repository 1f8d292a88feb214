"""The commands, each under its own name, but for those in `asking`. Each returns its exit status."""

import json
import sys
from argparse import Namespace
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from splinefit_gui.base.errors import InputError
from splinefit_gui.cli.asking import answer_and_record, questions_of
from splinefit_gui.cli.groups import fit_groups
from splinefit_gui.cli.sources import pairs_of, problem_of, table_of, tables_of
from splinefit_gui.data.selection import choose_columns, select
from splinefit_gui.data.table import Table
from splinefit_gui.export import export_model
from splinefit_gui.fitting.core.settings import PROBLEM_SETTINGS, as_text
from splinefit_gui.fitting.driver import fit_dataset
from splinefit_gui.fitting.methods.table import METHODS, complete_settings, method_named
from splinefit_gui.fitting.sweep import Summary, Sweep, parse_values, summarise, variable_settings
from splinefit_gui.models.questions.checking import check_model, with_columns_of
from splinefit_gui.models.uncertainty import BAND_NAMES
from splinefit_gui.project.document import Run, State
from splinefit_gui.project.models import load_model
from splinefit_gui.project.record import require_record_name
from splinefit_gui.reporting.as_text import aligned, report_lines
from splinefit_gui.reporting.checks import check_lines, check_verdict, checks_to_json
from splinefit_gui.reporting.findings import Severity
from splinefit_gui.reporting.numbers import number
from splinefit_gui.reporting.report import Report


def _value(value: float, is_date: bool) -> str:
    return str(np.datetime64(round(value), "s")).removesuffix("T00:00:00") if is_date else f"{value:.7g}"


def _print_report(report: Report, dates: frozenset[str]) -> None:
    chosen = (
        f"{name}={as_text(value)}" for name, value in report.settings.items() if value not in (None, "none", "auto")
    )
    print(aligned([*report_lines(report, dates), ("Settings", " ".join(chosen))]))


def fit(arguments: Namespace) -> int:
    problem, request = problem_of(arguments)
    state = State(problem, request, questions=questions_of(arguments))
    if arguments.report:
        require_record_name(arguments.report)
    if arguments.to != "model" and not arguments.out:
        raise InputError("--to needs --out, which says where to write.")
    if problem.by:
        return fit_groups(arguments, state)
    if arguments.summary:
        raise InputError("--summary is for groups. Give --by, or several files.")
    data = problem.dataset()
    result = fit_dataset(data, request)
    if arguments.out and arguments.to == "model":
        result.model.save(arguments.out)
    elif arguments.out:
        export_model(result.model, arguments.to, arguments.out, prefix=arguments.prefix, precision=arguments.precision)
    if arguments.json:
        print(json.dumps(result.report, indent=2))
    else:
        _print_report(result.summary, data.dates)
    print(*result.report["notes"], sep="\n", file=sys.stderr)
    answer_and_record(arguments, replace(state, runs=(Run(1, problem, request, result),), current=1))
    return int(result.summary.verdict.severity == Severity.FAILURE)


def _sweep_text(values: Mapping[str, Sequence[Any]], summary: Summary) -> str:
    kind = "validation" if summary.is_validated else "training"
    rows = [[*values, f"median {kind} RMSE", "least", "most", "training", ""]]
    marks = {summary.smallest: "smallest adequate", summary.best: "best"}  # where they are one, it is the best
    for index in np.ndindex(summary.median.shape):
        tried = [as_text(own[k]) for own, k in zip(values.values(), index, strict=True)]
        errors = [
            number(float(table[index]), 5) for table in (summary.median, summary.low, summary.high, summary.training)
        ]
        rows.append([*tried, *errors, marks.get(index, "")])
    return aligned(rows)


def sweep(arguments: Namespace) -> int:
    problem, request = problem_of(arguments)
    data = problem.dataset()
    declared = variable_settings(request.method)
    texts = pairs_of(arguments.vary)
    complete_settings(request.method, dict.fromkeys(texts.keys() - declared.keys()))  # names the unknown one
    values = {name: parse_values(declared[name], text) for name, text in texts.items()}
    plan = Sweep(request, values, arguments.repeats)
    cells = []
    for cell in plan.run(data):
        cells.append(cell)
        if sys.stderr and sys.stderr.isatty():
            print(f"{len(cells)} of {np.prod(plan.shape)}", end="\r", file=sys.stderr)
    cells.sort(key=lambda cell: cell.place)
    summary = summarise(plan, cells)
    has_fits = bool(np.isfinite(summary.median).any())
    if arguments.out and has_fits and not summary.best:
        raise InputError("Without validation no run is the best, so none was saved. Leave validation on.")
    if arguments.out and summary.best:
        best = min((cell for cell in cells if cell.place[:-1] == summary.best), key=lambda cell: cell.error)
        fit_dataset(plan.dataset(data, best.place), plan.request(best.place)).model.save(arguments.out)
    if arguments.json:
        print(json.dumps({"runs": [cell.report for cell in cells]}, indent=2))
    else:
        print(_sweep_text(values, summary))
    return int(not has_fits)


def predict(arguments: Namespace) -> int:
    from splinefit_gui.export.tables.predictions import predict_table, table_for
    from splinefit_gui.export.tables.writing import write_table

    bands = {"both": list(BAND_NAMES), "none": []}.get(arguments.band, [arguments.band])
    model = load_model(arguments.model)
    table = table_for(model, tables_of(arguments), arguments.table)
    predicted = predict_table([model], table, bands, arguments.level)
    write_table(predicted, arguments.out)
    for note in predicted.notes:
        print(note, file=sys.stderr)
    return 0


def check(arguments: Namespace) -> int:
    from splinefit_gui.export.tables.predictions import table_for

    model = load_model(arguments.model)
    table = table_for(model, tables_of(arguments), arguments.table)
    checks = check_model(model, table, arguments.tolerance, arguments.where)
    if arguments.json:
        print(json.dumps(checks_to_json(checks), indent=2))
    else:
        for each in checks:
            print(aligned([("Output", each.output), *check_lines(each)]), check_verdict(each)[1], sep="\n")
    if model.where and arguments.where is None:
        print(f"Only the rows where {model.where} were checked, as in the fit.", file=sys.stderr)
    for note in table.notes:
        print(note, file=sys.stderr)
    return int(any(each.passed is False for each in checks))


def _table_json(table: Table) -> dict[str, Any]:
    columns = []
    for name, values in table.columns.items():
        known = values[np.isfinite(values)]
        columns.append({"name": name, "missing": len(values) - len(known), "sum": float(known.sum())})
    return {
        "name": table.name,
        "rows": len(table),
        "summary": table.summary,
        "columns": columns,
        "text_columns": list(table.texts),
        "left_out": [entry._asdict() for entry in table.left_out],
    }


def _columns_text(table: Table) -> str:
    rows = [["", "column", "missing", "least", "most"]]
    for name, values in table.columns.items():
        known = values[np.isfinite(values)]
        ends = [_value(float(end(known)), name in table.dates) if len(known) else "-" for end in (np.min, np.max)]
        rows.append(["", name, str(len(values) - len(known)), *ends])
    rows += [["", name, "", "text", ""] for name in table.texts]
    return aligned(rows)


def inspect(arguments: Namespace) -> int:
    tables = [table_of(arguments)] if arguments.table else tables_of(arguments)
    if arguments.json:
        print(json.dumps({"tables": list(map(_table_json, tables))}, indent=2))
    else:
        for position, table in enumerate(tables, 1):
            print(f"{position}. {table.name}, {len(table):,} rows: {table.summary}")
            print(_columns_text(table), *table.unusable.values(), sep="\n")
    return 0


def export(arguments: Namespace) -> int:
    from splinefit_gui.export.tables.lookup import make_lookup, parse_breakpoints, write_lookup

    model = load_model(arguments.model)
    if arguments.to == "table":
        data = None
        if arguments.data:
            table = with_columns_of(model, table_of(arguments))
            data = select(table, choose_columns(table, model.inputs, model.outputs, categories=list(model.categories)))
        spacing = " ".join(word for word in ("even", "round") if getattr(arguments, word)) or "placed"
        lookup = make_lookup(model, parse_breakpoints(";".join(arguments.breakpoints), model), data, spacing)
        write_lookup(lookup, arguments.out, prefix=arguments.prefix, precision=arguments.precision)
        notes = lookup.notes
    else:
        notes = export_model(model, arguments.to, arguments.out, prefix=arguments.prefix, precision=arguments.precision)
    for note in notes:
        print(note)
    return 0


def settings(arguments: Namespace) -> int:
    methods = [method_named(arguments.method)] if arguments.method else METHODS.values()
    groups = [(f"{method.name}: {method.help}", method.settings) for method in methods]
    for heading, declared in [*groups, ("every method", PROBLEM_SETTINGS)]:
        print(heading)
        for setting in declared:
            print(f"  {setting.name}={as_text(setting.default)}  ({setting.takes()})\n      {setting.help}")
    return 0
