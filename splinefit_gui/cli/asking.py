"""Questions, files of unknowns, and records."""

import re
import sys
from argparse import Namespace
from collections.abc import Sequence

from splinefit_gui.base.errors import InputError
from splinefit_gui.cli.arguments import parse_question
from splinefit_gui.cli.sources import tables_of
from splinefit_gui.project.answering import answer_of
from splinefit_gui.project.document import State
from splinefit_gui.project.models import load_fit, load_model
from splinefit_gui.reporting.answers.answer import Answer
from splinefit_gui.reporting.answers.kinds import answer
from splinefit_gui.reporting.answers.question import Question
from splinefit_gui.reporting.as_text import aligned


def _given(conditions: Sequence[str]) -> dict[str, str]:
    given = {}
    for text in conditions:
        if not (match := re.fullmatch(r"(.+?)\s*(?:=(?!.*=)|(?=[<>≤≥]))(.+)", text)):
            raise InputError(f"Write “{text}” as NAME=VALUE, NAME<VALUE, NAME>VALUE or NAME=LOW:HIGH.")
        if match[1] in given:
            raise InputError(f"{match[1]} is given twice. For two ends, write {match[1]}=LOW:HIGH.")
        given[match[1]] = match[2]
    return given


def _question(arguments: Namespace) -> Question:
    values = "\n".join(arguments.values)
    return Question(
        arguments.kind, values, arguments.along, _given(arguments.given), arguments.output, arguments.choice
    )


def questions_of(arguments: Namespace) -> tuple[Question, ...]:
    return tuple(_question(parse_question(text)) for text in arguments.ask)


def _text(found: Answer) -> str:
    lines = [found.title]
    if found.columns:
        lines.append(aligned([found.headings, *found.rows()]))
    return "\n".join([*lines, *found.notes])


def write_record(state: State, path: str) -> None:
    try:
        from splinefit_gui.ui.record.writing import write_without_window
    except ImportError as error:
        raise InputError(f"A record is drawn with Qt, which lacks a system library here: {error}.") from error
    write_without_window(state, path)


def answer_and_record(arguments: Namespace, state: State) -> None:
    """What `fit` does for --ask and --report."""
    fit = state.fit
    assert fit
    for question in state.questions:
        print("", _text(answer_of(question, fit)), sep="\n", file=sys.stderr if arguments.json else sys.stdout)
    if arguments.report:
        write_record(state, arguments.report)


def ask(arguments: Namespace) -> int:
    model, problem = load_fit(arguments.model)
    found = answer(_question(arguments), model, problem.dataset() if problem else None)
    if arguments.out:
        from splinefit_gui.export.tables.writing import write_table

        write_table(found.table(), arguments.out)
    print(_text(found))
    return 0


def solve(arguments: Namespace) -> int:
    from splinefit_gui.export.tables.predictions import table_for
    from splinefit_gui.export.tables.unknowns import solve_table
    from splinefit_gui.export.tables.writing import write_table

    model = load_model(arguments.model)
    options = {name: getattr(arguments, name) for name in ("along", "output", "level", "readings")}
    table = table_for(model, tables_of(arguments), arguments.table)
    solved, notes = solve_table({"": model}, table, hold=_given(arguments.given), **options)
    write_table(solved, arguments.out)
    for note in notes:
        print(note, file=sys.stderr)
    return 0


def report(arguments: Namespace) -> int:
    from splinefit_gui.project.storage import load_project

    write_record(load_project(arguments.model)[0], arguments.out)
    return 0
