"""`splinefit fit`, where there are groups."""

import json
import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from splinefit_gui.base.errors import InputError
from splinefit_gui.cli.asking import answer_and_record
from splinefit_gui.fitting.groups.fitting import GroupFit
from splinefit_gui.fitting.groups.grouped import Grouped
from splinefit_gui.project.document import GroupRun, State
from splinefit_gui.reporting.as_text import aligned, parameter_texts
from splinefit_gui.reporting.findings import Severity
from splinefit_gui.reporting.numbers import number


def _summary(grouped: Grouped) -> str:
    is_tested = all(result.summary.validation_kind for result in grouped.fitted.values())
    names = grouped.parameter_names
    error = "validation RMSE" if is_tested else "RMSE"
    if len(next(iter(grouped.fitted.values())).model.outputs) > 1:
        error += " of all outputs"
    rows = [[grouped.by, "rows", error, "verdict", *(names or ["model"]), "odd"]]
    for name, result in grouped.results.items():
        if isinstance(result, str):
            rows.append([name, "", "", "failed", *[""] * (len(rows[0]) - 4)])
            continue
        report = result.summary
        known = {each.name: parameter_texts(each)[0] for each in report.estimates}
        figures = [str(report.rows), number(report.error), report.verdict.kind.code]
        rows.append([name, *figures, *([known.get(n, "") for n in names] or [report.model]), grouped.odd.get(name, "")])
    return aligned(rows if grouped.odd else [row[:-1] for row in rows])


def fit_groups(arguments: Namespace, state: State) -> int:
    problem, request = state.problem, state.request
    assert problem and problem.by
    if arguments.out and (Path(arguments.out).is_file() or Path(arguments.out).suffix.lower() == ".json"):
        raise InputError("For groups, --out names a folder, which gets a file for each.")
    fitting = GroupFit(problem.groups(), problem.by, request)
    for _ in fitting.steps():
        if sys.stderr and sys.stderr.isatty():
            print(f"{fitting.done} of {len(fitting.groups)}", end="\r", file=sys.stderr)
    grouped = fitting.so_far
    if arguments.out or arguments.summary:
        from splinefit_gui.export.groups import export_groups, write_summary

        if arguments.out:
            options = {"prefix": arguments.prefix, "precision": arguments.precision}
            export_groups(grouped, arguments.out, arguments.to, sources=arguments.data, **options)
        if arguments.summary:
            write_summary(grouped, arguments.summary)
    print(json.dumps(grouped.to_json(), indent=2) if arguments.json else _summary(grouped))
    has_failed = False
    for name, result in grouped.results.items():
        if isinstance(result, str) or result.summary.verdict.severity == Severity.FAILURE:
            has_failed = True
            print(f"{name}: {result if isinstance(result, str) else result.summary.verdict.sentence}", file=sys.stderr)
    print(*grouped.sentences, sep="\n", file=sys.stderr)
    answer_and_record(arguments, replace(state, groups=GroupRun(problem, request, grouped)))
    return int(has_failed)
