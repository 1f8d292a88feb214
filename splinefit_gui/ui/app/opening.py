"""Bringing data in: files, drops, pasted cells and reloads. Reading happens off the GUI thread."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.editing import blank_problem
from splinefit_gui.data.pairs import Pair
from splinefit_gui.data.problem import Problem, TableSource, follow_rows
from splinefit_gui.data.reading import choose_table, is_model, read_tables, read_text
from splinefit_gui.data.reading.options import AmbiguousFile, ReadOptions
from splinefit_gui.data.sampling import FormulaSource
from splinefit_gui.data.selection import choose_columns
from splinefit_gui.data.table import Table
from splinefit_gui.fitting.driver import Request
from splinefit_gui.fitting.methods.table import complete_settings
from splinefit_gui.project.storage import SUFFIX
from splinefit_gui.ui.app.projects import Projects
from splinefit_gui.ui.dialogs.files import ask_for_data
from splinefit_gui.ui.dialogs.reading import ReadingDialog
from splinefit_gui.ui.preferences import remember_file
from splinefit_gui.ui.scene import cloud_of
from splinefit_gui.ui.session import Notice, Session
from splinefit_gui.ui.tasks import Task, describe

_AUTOMATIC = ReadOptions()
_MANY_INPUTS = 5


def _with(options: ReadOptions, name: str, value: Any) -> ReadOptions:
    return replace(options, **{name: value})


class _Read(NamedTuple):
    problem: Problem
    carries_on: bool  # from the problem before, with the same columns and exclusions
    tables: int = 1


def _problem_for(
    table: Table, path: str | None, options: ReadOptions, before: Problem | None, pair: Pair | None
) -> _Read:
    if before and isinstance(before.source, TableSource) and not pair:
        try:
            source = TableSource(table, choose_columns(table, **vars(before.source.selection)), path, options)
            problem = Problem(source, follow_rows(before, table))
            cloud_of(problem.all_rows())
            return _Read(problem, True)
        except InputError:
            pass
    problem = Problem(
        TableSource(table, choose_columns(table, [pair.x], [pair.y]) if pair else choose_columns(table), path, options)
    )
    cloud_of(problem.all_rows())
    return _Read(problem, False)


class Opener:
    def __init__(
        self, window: QWidget, session: Session, projects: Projects, open_model: Callable[[str], None]
    ) -> None:
        self._open_model = open_model
        self.window, self.session, self.projects = window, session, projects
        self.task: Task | None = None
        self._pasted = ""

    def browse(self) -> None:
        if path := ask_for_data(self.window, SUFFIX):
            self.open(path)

    def open(self, path: str) -> None:
        path = str(Path(path).resolve())
        if path.lower().endswith(SUFFIX):
            self.projects.open(path)
        elif Path(path).is_file() and is_model(path):
            self._open_model(path)
        else:
            self._read(path, _AUTOMATIC, None)

    def take(self, content: QMimeData) -> None:
        """A drop, or the clipboard."""
        if files := [url.toLocalFile() for url in content.urls() if url.isLocalFile()]:
            self.open(files[0])
        else:
            self._pasted = content.text()
            self._read(None, _AUTOMATIC, None)

    def paste(self) -> None:
        self.take(QGuiApplication.clipboard().mimeData() or QMimeData())

    def new_formula(self) -> None:
        self.session.open(Problem(FormulaSource("y = sin(3x) / (1 + x^2)", "x=-3:3")))

    def new_drawing(self) -> None:
        """With even axes, which must not turn logarithmic under the hand."""
        request = Request("spline", complete_settings("spline", {"log_inputs": False, "log_output": False}))
        self.session.open(blank_problem(), request, view={"tab": "Fit"})

    @property
    def _source(self) -> TableSource | None:
        source = self.session.state.problem and self.session.state.problem.source
        return source if isinstance(source, TableSource) else None

    def reload(self) -> None:
        if (source := self._source) and source.path:
            self._read(source.path, source.options, self.session.state.problem)

    def review(self, on_plots: bool = False) -> None:
        if source := self._source:
            self._review(source.path, source.options, self.session.state.problem, on_plots)

    def _review(self, path: str | None, options: ReadOptions, before: Problem | None, on_plots: bool = False) -> None:
        def use(table: Table, chosen: ReadOptions, pair: Pair | None) -> None:
            self._read(path, chosen, before, table, pair)

        ReadingDialog(self.window, self.session, path, self._pasted, options, use, on_plots).open()

    def _offer_choice(self, read: _Read) -> None:
        """Where the first choice is a guess among many, say so."""
        assert self._source
        name, chosen = self._source.table.name, self._source.selection
        if read.tables > 1:
            text = tr("The file has {count} tables. This is “{name}”.", count=read.tables, name=name)
        elif len(chosen.inputs) >= _MANY_INPUTS:
            text = tr("{name} is fitted against {count} columns.", name=chosen.outputs[0], count=len(chosen.inputs))
        else:
            return
        self.session.noticed.emit(Notice(text, "info", [(tr("Pick from plots"), partial(self.review, True))]))

    def _complain(self, error: BaseException, path: str | None, options: ReadOptions, before: Problem | None) -> None:
        actions: list[tuple[str, Callable[[], Any]]] = []
        if isinstance(error, AmbiguousFile):
            for choice, words in error.choices.items():
                actions.append(
                    (words.replace("&", "&&"), partial(self._read, path, _with(options, error.option, choice), before))
                )
        style = "warning" if actions else "bad"
        if Path(path).is_file() if path else self._pasted:
            actions.append((tr("Preview"), partial(self._review, path, options, before)))
        self.session.noticed.emit(Notice(describe(error), style, actions))

    def _read(
        self,
        path: str | None,
        options: ReadOptions,
        before: Problem | None,
        table: Table | None = None,
        pair: Pair | None = None,
    ) -> None:
        text, session = self._pasted, self.session

        def read(task: Task) -> _Read:
            if table:
                return _problem_for(table, path, options, before, pair)
            tables = read_text(text, options) if path is None else read_tables(path, options, task.set_progress)
            return _problem_for(choose_table(tables, options.table), path, options, before, None)._replace(
                tables=len(tables)
            )

        def done(task: Task) -> None:
            session.noticed.emit(None)
            if task.value:
                session.open(task.value.problem, session.state.request if task.value.carries_on else None)
                if not (task.value.carries_on or table):
                    self._offer_choice(task.value)
                if path:
                    remember_file(path)
            elif task.error:
                self._complain(task.error, path, options, before)

        session.abandon(self.task)
        self.task = session.start(read, done)
        session.noticed.emit(
            Notice(
                tr("Reading {name}…", name=Path(path).name if path else tr("the pasted text")),
                "busy",
                [(tr("Cancel"), self.task.stop)],
            )
        )
