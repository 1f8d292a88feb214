"""What each command does. Each returns its exit status."""

import json
import sys
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import fields

import numpy as np

from splinefit_gui.base.errors import InputError
from splinefit_gui.data.dataset import Dataset, Roles
from splinefit_gui.data.problem import TableSource
from splinefit_gui.data.reading import choose_table, read_tables
from splinefit_gui.data.reading.options import ReadOptions
from splinefit_gui.data.sampling import FormulaSource
from splinefit_gui.data.selection import choose_columns, parse_ranges, parse_rows, select
from splinefit_gui.data.table import Table
from splinefit_gui.fitting.core.settings import PROBLEM_SETTINGS, as_text
from splinefit_gui.fitting.driver import Request, fit_dataset
from splinefit_gui.fitting.methods.table import DEFAULT_METHOD, METHODS, complete_settings, method_named
from splinefit_gui.fitting.sweep import Sweep, parse_values, summarise, variable_settings
from splinefit_gui.models.uncertainty import BAND_NAMES
from splinefit_gui.project.examples import example_named
from splinefit_gui.project.models import load_model
from splinefit_gui.reporting.as_text import aligned, report_lines
from splinefit_gui.reporting.findings import Severity
from splinefit_gui.reporting.numbers import number
from splinefit_gui.reporting.report import Report


def _tables(arguments: Namespace) -> list[Table]:
    return read_tables(arguments.data, ReadOptions(**{f.name: getattr(arguments, f.name) for f in fields(ReadOptions)}))


def _table(arguments: Namespace) -> Table:
    return choose_table(_tables(arguments), arguments.table)


def _columns(table: Table, given: Sequence[str]) -> list[str]:
    """A name may itself hold a comma."""
    return [name for text in given for name in ([text] if text in table else map(str.strip, text.split(",")))]


def _pairs(texts: Sequence[str]) -> dict[str, str]:
    for text in texts:
        if "=" not in text:
            raise InputError(f"Write “{text}” as KEY=VALUE.")
    return {key.strip().replace("-", "_"): value for key, _, value in (text.partition("=") for text in texts)}


def _problem(arguments: Namespace) -> tuple[Dataset, Request]:
    if [arguments.data, arguments.formula, arguments.example].count(None) != 2:
        raise InputError("Give one source: a data file, --formula with --domain, or --example.")
    method, settings = arguments.method or DEFAULT_METHOD, {}
    roles = Roles(**{role.name: getattr(arguments, role.name) for role in fields(Roles)})
    if arguments.data is not None:
        table = _table(arguments)
        inputs, outputs, ranges = (
            _columns(table, arguments.x),
            _columns(table, arguments.y),
            parse_ranges(",".join(arguments.range)),
        )
        source = TableSource(table, choose_columns(table, inputs, outputs, roles, ranges))
        data = source.dataset(parse_rows(arguments.exclude, len(table)))
    else:
        if arguments.x or arguments.y or arguments.range or roles.given:
            raise InputError("Options that name a column, such as --x and --sigma, apply to a data file only.")
        if arguments.example is None:
            data = FormulaSource(
                arguments.formula, arguments.domain, arguments.samples, arguments.noise, arguments.scattered
            ).dataset()
        else:
            example = example_named(arguments.example)
            data, method = example.source.dataset(), arguments.method or example.method
            shared = {setting.name for setting in PROBLEM_SETTINGS}
            settings = {
                name: value for name, value in example.settings.items() if method == example.method or name in shared
            }
        data = data.without(parse_rows(arguments.exclude, len(data) + data.dropped))
    return data, Request(method, settings | _pairs(arguments.set), arguments.seed)


def _value(value: float, is_date: bool) -> str:
    return str(np.datetime64(round(value), "s")).removesuffix("T00:00:00") if is_date else f"{value:.7g}"


def _print_report(report: Report, dates: frozenset[str]) -> None:
    chosen = (
        f"{name}={as_text(value)}" for name, value in report.settings.items() if value not in (None, "none", "auto")
    )
    print(aligned([*report_lines(report, dates), ("Settings", " ".join(chosen))]))


def fit(arguments: Namespace) -> int:
    data, request = _problem(arguments)
    result = fit_dataset(data, request)
    if arguments.out:
        result.model.save(arguments.out)
    if arguments.json:
        print(json.dumps(result.report, indent=2))
    else:
        _print_report(result.summary, data.dates)
    print(*result.report["notes"], sep="\n", file=sys.stderr)
    return int(result.summary.verdict.severity == Severity.FAILURE)


def sweep(arguments: Namespace) -> int:
    data, request = _problem(arguments)
    declared, texts = variable_settings(request.method), _pairs(arguments.vary)
    complete_settings(request.method, dict.fromkeys(texts.keys() - declared.keys()))  # names the unknown one
    values = {name: parse_values(declared[name], text) for name, text in texts.items()}
    plan, cells = Sweep(request, values, arguments.repeats), []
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
        rows = [
            [
                *values,
                f"median {'validation' if summary.is_validated else 'training'} RMSE",
                "least",
                "most",
                "training",
                "",
            ]
        ]
        for index in np.ndindex(summary.median.shape):
            mark = "best" if index == summary.best else "smallest adequate" if index == summary.smallest else ""
            errors = (number(float(table[index]), 5) for table in (*summary[:3], summary.training))
            rows.append([*(as_text(tried[k]) for tried, k in zip(values.values(), index, strict=True)), *errors, mark])
        print(aligned(rows))
    return int(not has_fits)


def predict(arguments: Namespace) -> int:
    from splinefit_gui.export.tables.predictions import predict_table, table_for
    from splinefit_gui.export.tables.writing import write_table

    bands = {"both": list(BAND_NAMES), "none": []}.get(arguments.band, [arguments.band])
    model = load_model(arguments.model)
    table = table_for(model, _tables(arguments), arguments.table)
    write_table(predict_table(model, table, bands, arguments.level), arguments.out)
    for note in table.notes:
        print(note, file=sys.stderr)
    return 0


def inspect(arguments: Namespace) -> int:
    described = []
    for position, table in enumerate([_table(arguments)] if arguments.table else _tables(arguments), 1):
        columns, rows = [], [["", "column", "missing", "least", "most"]]
        for name, values in table.columns.items():
            known = values[np.isfinite(values)]
            columns.append({"name": name, "missing": len(values) - len(known), "sum": float(known.sum())})
            ends = [_value(float(end(known)), name in table.dates) if len(known) else "-" for end in (np.min, np.max)]
            rows.append(["", name, str(len(values) - len(known)), *ends])
        described.append(
            {
                "name": table.name,
                "rows": len(table),
                "summary": table.summary,
                "columns": columns,
                "text_columns": list(table.texts),
                "left_out": [entry._asdict() for entry in table.left_out],
            }
        )
        rows += [["", name, "", "text", ""] for name in table.texts]
        if not arguments.json:
            print(f"{position}. {table.name}, {len(table):,} rows: {table.summary}")
            print(aligned(rows), *table.unusable.values(), sep="\n")
    if arguments.json:
        print(json.dumps({"tables": described}, indent=2))
    return 0


def export(arguments: Namespace) -> int:
    from splinefit_gui.export import export_model
    from splinefit_gui.export.tables.lookup import make_lookup, parse_breakpoints, write_lookup

    model = load_model(arguments.model)
    if arguments.to == "table":
        data = None
        if arguments.data:
            table = _table(arguments)
            data = select(table, choose_columns(table, model.inputs, model.outputs))
        lookup = make_lookup(model, parse_breakpoints(";".join(arguments.breakpoints), model), data, arguments.even)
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
