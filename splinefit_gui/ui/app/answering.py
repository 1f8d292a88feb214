"""A model put to rows, its own or a file's: for predictions, for a check, or for their unknowns."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from splinefit_gui.base.errors import InputError
from splinefit_gui.data.carrying import read_like
from splinefit_gui.data.editing import only_rows, with_input_columns
from splinefit_gui.data.problem import TableSource
from splinefit_gui.data.reading import read_tables
from splinefit_gui.data.reading.options import AmbiguousFile, ReadOptions
from splinefit_gui.data.table import Table
from splinefit_gui.export.tables.predictions import predict_table, table_for
from splinefit_gui.export.tables.unknowns import solve_table
from splinefit_gui.export.tables.writing import table_text, write_table
from splinefit_gui.models.model import Model
from splinefit_gui.models.questions.checking import check_model
from splinefit_gui.project.document import GroupRun, Run
from splinefit_gui.reporting.answers.answer import Answer
from splinefit_gui.reporting.answers.question import Question
from splinefit_gui.reporting.checks import check_verdict
from splinefit_gui.ui.app.checking import Candidates, Subject, candidates_of, open_check
from splinefit_gui.ui.app.destinations import Destinations
from splinefit_gui.ui.dialogs.files import ask_for_data
from splinefit_gui.ui.notice import Notice, reading_offers
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.tasks import Task

_KINDS = {".csv": "CSV", ".xlsx": "Excel"}
_MOST_KEPT_ROWS = 500  # of a file, as a question in the document

_Use = Callable[[Table, str], None]  # is given a table, and the path of its file


class _Solved(NamedTuple):
    table: Table
    notes: list[str]
    question: Question  # with the file's rows as its values, if they are few enough


def _own_rows(run: Run) -> Table:
    source = run.problem.source
    if isinstance(source, TableSource):
        table = with_input_columns(source)
        if source.group is None:
            return table
        return only_rows(table, run.problem.all_rows().row_ids())
    data = run.problem.all_rows()
    return Table("", dict(zip((*data.inputs, *data.outputs), (*data.x.T, *data.y.T), strict=True)))


def _read_for(model: Model, path: str, fitted: TableSource | None, options: ReadOptions) -> Table:
    """Read as the `fitted` file was, and from the sheet of the same name if there is one."""
    tables, _ = read_like(fitted, partial(read_tables, path), options)
    namesakes = [table for table in tables if fitted and table.name == fitted.table.name]
    return table_for(model, namesakes or tables)


def _solve_file(question: Question, table: Table, model: Model, groups: GroupRun | None) -> _Solved:
    by, models = None, {"": model}
    if groups and table.find_any(groups.grouped.by):  # each row is read off its own group's curve
        by = groups.grouped.by
        models = {name: result.model for name, result in groups.grouped.fitted.items()}
    hold = {name: text for name, text in question.given.items() if name != question.along and not table.find_any(name)}
    values = ""
    if len(table) <= _MOST_KEPT_ROWS:
        values = table_text(table).removeprefix("" if table.has_header else table.order[0])
    solved, notes = solve_table(
        models,
        table,
        by,
        hold=hold,
        along=question.along or None,
        output=question.output or None,
        readings=math.inf if question.choice == "target" else 1,
    )
    kept = replace(question, values=values, group=None if by else question.group, in_report=True)
    return _Solved(solved, notes, kept)


class Answerer:
    """Where a method takes a `model`, that is one from a model file. Without it, the fit on show answers."""

    def __init__(self, window: QWidget, session: Session) -> None:
        self.window = window
        self.session = session
        self.destinations = Destinations(window, session)
        session.answer_chosen.connect(self.save_answer)
        session.file_asked.connect(self.ask_of_file)

    def _later(self, action: Callable[[], None]) -> None:
        """A dialog that waits for the user must not open while the session is handing out results."""
        QTimer.singleShot(0, self.window, action)

    def _read(self, model: Model, path: str, fitted: TableSource | None, options: ReadOptions, use: _Use) -> None:
        def done(task: Task) -> None:
            if isinstance(doubt := task.error, AmbiguousFile):
                again = partial(self._read, model, path, fitted, use=use)
                self.session.noticed.emit(Notice(str(doubt), "warning", reading_offers(doubt, options, again)))
            elif task.error:
                self.session.complain(task.error)
            elif task.value is not None:
                use(task.value, path)

        self.session.start(lambda _: _read_for(model, path, fitted, options), done)

    def _with_other_file(self, model: Model, is_on_show: bool, use: _Use) -> None:
        """The file is read first, so that nobody is asked where to save what cannot be made."""
        if path := ask_for_data(self.window):
            fitted = self.session.table_source if is_on_show else None
            known = fitted.options if fitted else ReadOptions()
            self._read(model, path, fitted, ReadOptions(missing=known.missing, date_order=known.date_order), use)

    def _save_predictions(self, models: Sequence[Model], table: Callable[[], Table], other_file: str | None) -> None:
        def write(path: str) -> Sequence[str]:
            rows = table()
            write_table(predicted := predict_table(models, rows), path)
            if other_file and len(models) == 1:
                with suppress(InputError):  # a file with no measured output has nothing to be checked
                    return [*predicted.notes, *(check_verdict(each)[1] for each in check_model(models[0], rows))]
            return predicted.notes

        self.destinations.ask_and_write("predictions", _KINDS, write, other_file)

    def _candidates(self, model: Model | None) -> Candidates:
        return Candidates(Subject(model, None)) if model else candidates_of(self.session)

    def residuals(self) -> None:
        run = self.session.exported_run
        self._save_predictions([run.result.model], lambda: _own_rows(run), None)

    def predictions(self, model: Model | None = None) -> None:
        candidates = self._candidates(model)

        def use(table: Table, path: str) -> None:
            def ask_where(subjects: list[Subject]) -> None:
                self._later(partial(self._save_predictions, [each.model for each in subjects], lambda: table, path))

            self.session.attempt(partial(candidates.for_table, table), ask_where)

        self._with_other_file(candidates.any_model, model is None, use)

    def check(self, model: Model | None = None) -> None:
        candidates = self._candidates(model)
        self._with_other_file(
            candidates.any_model,
            model is None,
            lambda table, _: open_check(self.window, self.session, candidates, table),
        )

    def save_answer(self, answer: Answer) -> None:
        self.destinations.ask_and_write("answer", _KINDS, lambda path: write_table(answer.table(), path))

    def ask_of_file(self, question: Question) -> None:
        """The file is saved with its answers. If it is short, its rows also become the question, and so reach the report."""
        if question.kind == "output":
            self.predictions()
            return
        model, groups = self.session.exported_run.result.model, self.session.groups

        def use(table: Table, path: str) -> None:
            self.session.attempt(
                lambda: _solve_file(question, table, model, groups),
                lambda solved: self._later(lambda: self._save_solved(solved, path)),
            )

        self._with_other_file(model, True, use)

    def _save_solved(self, solved: _Solved, read_from: str) -> None:
        def write(path: str) -> list[str]:
            write_table(solved.table, path)
            return solved.notes

        if solved.question.values:
            self.session.add_question(solved.question)
        self.destinations.ask_and_write(f"{Path(read_from).stem}-solved", _KINDS, write, read_from)
