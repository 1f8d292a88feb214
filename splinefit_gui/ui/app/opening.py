"""Bringing data in: files, drops, pasted cells and reloads. Reading happens off the GUI thread."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFileDialog, QWidget

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.problem import Problem, TableSource, follow_rows
from splinefit_gui.data.reading import SUFFIXES, choose_table, read_tables, read_text
from splinefit_gui.data.reading.options import AmbiguousFile, ReadOptions
from splinefit_gui.data.sampling import FormulaSource
from splinefit_gui.data.selection import choose_columns
from splinefit_gui.data.table import Table
from splinefit_gui.project.storage import SUFFIX
from splinefit_gui.ui.app.projects import Projects
from splinefit_gui.ui.dialogs.reading import ReadingDialog, option_words
from splinefit_gui.ui.preferences import preference, remember, remember_file
from splinefit_gui.ui.scene import cloud_of
from splinefit_gui.ui.session import Notice, Session
from splinefit_gui.ui.tasks import Task, describe

_AUTOMATIC = ReadOptions()


def ask_for_data(parent: QWidget, *more_suffixes: str) -> str:
    kinds = f"{tr('Data files')} ({' '.join('*' + suffix for suffix in (*SUFFIXES, *more_suffixes))});;{tr('All files')} (*)"
    path = QFileDialog.getOpenFileName(parent, tr("Open"), preference("folder", ""), kinds)[0]
    if path:
        remember("folder", str(Path(path).parent))
    return path


def _with(options: ReadOptions, name: str, value: Any) -> ReadOptions:
    return replace(options, **{name: value})


def _problem_for(table: Table, path: str | None, options: ReadOptions, before: Problem | None) -> tuple[Problem, bool]:
    """The problem, and whether it carries on from `before`, with the same columns and exclusions."""
    if before and isinstance(before.source, TableSource):
        try:
            source = TableSource(table, choose_columns(table, **vars(before.source.selection)), path, options)
            problem = Problem(source, follow_rows(before, table))
            cloud_of(problem.all_rows())
            return problem, True
        except InputError:
            pass
    problem = Problem(TableSource(table, choose_columns(table), path, options))
    cloud_of(problem.all_rows())
    return problem, False


class Opener:
    def __init__(self, window: QWidget, session: Session, projects: Projects) -> None:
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

    @property
    def _source(self) -> TableSource | None:
        source = self.session.state.problem and self.session.state.problem.source
        return source if isinstance(source, TableSource) else None

    def reload(self) -> None:
        if (source := self._source) and source.path:
            self._read(source.path, source.options, self.session.state.problem)

    def review(self) -> None:
        if source := self._source:
            self._review(source.path, source.options, self.session.state.problem)

    def _review(self, path: str | None, options: ReadOptions, before: Problem | None) -> None:
        ReadingDialog(
            self.window,
            self.session,
            path,
            self._pasted,
            options,
            lambda table, chosen: self._read(path, chosen, before, table),
        ).open()

    def _read(self, path: str | None, options: ReadOptions, before: Problem | None, table: Table | None = None) -> None:
        text, session = self._pasted, self.session

        def read(task: Task) -> tuple[Problem, bool]:
            tables = (
                [table]
                if table
                else read_text(text, options)
                if path is None
                else read_tables(path, options, task.set_progress)
            )
            return _problem_for(choose_table(tables, options.table), path, options, before)

        def done(task: Task) -> None:
            session.noticed.emit(None)
            if task.value:
                problem, carried_on = task.value
                session.open(problem, session.state.request if carried_on else None)
                if path:
                    remember_file(path)
            elif isinstance(error := task.error, AmbiguousFile):
                words = option_words().get(error.option, {})
                answers = [
                    (
                        words.get(choice, choice),
                        partial(self._read, path, _with(options, error.option, choice), before),
                    )
                    for choice in error.choices
                ]
                session.noticed.emit(Notice(str(error), "warning", answers))
            elif error:
                review = [(tr("Preview"), lambda: self._review(path, options, before))] * (
                    Path(path).is_file() if path else bool(text)
                )
                session.noticed.emit(Notice(describe(error), "bad", review))

        session.abandon(self.task)
        self.task = session.start(read, done)
        session.noticed.emit(
            Notice(
                tr("Reading {name}…", name=Path(path).name if path else tr("the pasted text")),
                "busy",
                [(tr("Cancel"), self.task.stop)],
            )
        )
