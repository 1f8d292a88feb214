"""Bringing data in: files, drops, pasted cells and reloads. Reading happens off the GUI thread."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.carrying import carried_over, has_columns_of, read_like
from splinefit_gui.data.editing import blank_problem
from splinefit_gui.data.pairs import Pair
from splinefit_gui.data.problem import Problem, TableSource
from splinefit_gui.data.reading import SUFFIXES, choose_table, is_model, read_tables, read_text
from splinefit_gui.data.reading.options import AmbiguousFile, ReadOptions
from splinefit_gui.data.sampling import FormulaSource
from splinefit_gui.data.selection import EACH_OUTPUT, Selection, choose_columns, regrouped
from splinefit_gui.data.stacking import read_files, similar_sheets, stacked_sheets
from splinefit_gui.data.table import Table
from splinefit_gui.fitting.driver import Request
from splinefit_gui.fitting.methods.table import complete_settings
from splinefit_gui.project.storage import SUFFIX
from splinefit_gui.ui.app.checking import Candidates, candidates_of, open_check
from splinefit_gui.ui.app.projects import Projects
from splinefit_gui.ui.dialogs.files import ask_for_files
from splinefit_gui.ui.dialogs.reading import ReadingDialog
from splinefit_gui.ui.notice import Notice, Offer, reading_offers
from splinefit_gui.ui.preferences import remember_file
from splinefit_gui.ui.scene import cloud_of
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.tasks import Task, describe

_AUTOMATIC = ReadOptions()
_MANY_INPUTS = 5


def _files_in(path: Path) -> list[Path]:
    found = sorted(file for file in path.iterdir() if file.suffix.lower() in SUFFIXES) if path.is_dir() else ()
    return [file for file in found if not file.name.startswith((".", "~$"))] or [path]


class _Origin(NamedTuple):
    """What to read, and how. With no path, it is the pasted text."""

    paths: tuple[str, ...]
    options: ReadOptions = _AUTOMATIC
    every_sheet: bool = False

    @property
    def path(self) -> str | None:
        return self.paths[0] if len(self.paths) == 1 else None

    @property
    def name(self) -> str:
        if self.path:
            return Path(self.path).name
        return tr("{count} files", count=len(self.paths)) if self.paths else tr("the pasted text")


class _Read(NamedTuple):
    problem: Problem
    carries_on: bool  # from the problem before, with the same set-up
    tables: int = 1
    similar: int = 1  # of those tables
    obstacle: str = ""  # to carrying on, though the columns are the same


def _is_other_data(before: Problem | None, paths: tuple[str, ...]) -> bool:
    """Than the table of `before`. Pasted text always is."""
    return bool(before and isinstance(before.source, TableSource) and (before.source.files != paths or not paths))


def _problem_for(table: Table, origin: _Origin, before: Problem | None, pair: Pair | None = None) -> _Read:
    paths = () if origin.path else origin.paths
    fresh = TableSource(table, Selection((), ()), origin.path, origin.options, paths=paths)

    def ready(problem: Problem) -> Problem:
        problem.require_rows()
        if not problem.by:
            cloud_of(problem.all_rows())
        return problem

    obstacle = ""
    if before and isinstance(old := before.source, TableSource) and not pair:
        is_again = old.files == origin.paths and bool(old.files or old.options != origin.options)
        is_alike = has_columns_of(old.table, table)
        is_hand_made = old.edited and not old.files
        if is_again or (is_alike and not is_hand_made):
            try:
                return _Read(ready(carried_over(before, fresh)), True)
            except InputError as error:
                obstacle = str(error) if is_alike and has_columns_of(table, old.table) else ""
    chosen = choose_columns(table, [pair.x] if pair else (), [pair.y] if pair else (), by=table.stacked_by)
    return _Read(ready(Problem(replace(fresh, selection=chosen))), False, obstacle=obstacle)


class Opener:
    def __init__(
        self, window: QWidget, session: Session, projects: Projects, open_model: Callable[[str], None]
    ) -> None:
        self._open_model = open_model
        self.window, self.session, self.projects = window, session, projects
        self.task: Task | None = None
        self._pasted = ""

    def browse(self) -> None:
        if paths := ask_for_files(self.window, SUFFIX):
            self.open(*paths)

    def open(self, *paths: str) -> None:
        """Several files, or a folder's, each become a group."""
        paths = tuple(dict.fromkeys(str(file.resolve()) for path in paths for file in _files_in(Path(path))))
        if len(paths) == 1 and paths[0].lower().endswith(SUFFIX):
            self.projects.open(paths[0])
        elif len(paths) == 1 and Path(paths[0]).is_file() and is_model(paths[0]):
            self._open_model(paths[0])
        else:
            self._read(_Origin(paths), self._last_unless(paths))

    def _last_unless(self, paths: tuple[str, ...]) -> Problem | None:
        """The set-up to carry over. Opening the very same file is the way to start afresh."""
        before = self.session.state.problem
        return before if _is_other_data(before, paths) else None

    def take(self, content: QMimeData) -> None:
        """A drop, or the clipboard."""
        if files := [url.toLocalFile() for url in content.urls() if url.isLocalFile()]:
            self.open(*files)
        else:
            self._pasted = content.text()
            self._read(_Origin(()), self._last_unless(()))

    def paste(self) -> None:
        self.take(QGuiApplication.clipboard().mimeData() or QMimeData())

    def new_formula(self) -> None:
        self.session.open(Problem(FormulaSource("y = sin(3x) / (1 + x^2)", "x=-3:3")))

    def new_drawing(self) -> None:
        """With even axes, which must not turn logarithmic under the hand."""
        request = Request("spline", complete_settings("spline", {"log_inputs": False, "log_output": False}))
        self.session.open(blank_problem(), request, view={"tab": "Fit"})

    def reload(self) -> None:
        if (source := self.session.table_source) and source.files:
            self._read(_Origin(source.files, source.options, bool(source.table.stacked_by)), self.session.state.problem)

    def review(self, on_plots: bool = False) -> None:
        if source := self.session.table_source:
            self._review(_Origin(source.files, source.options), self.session.state.problem, on_plots)

    def _review(self, origin: _Origin, before: Problem | None, on_plots: bool = False) -> None:
        """Several files are all read as the first is."""

        def use(table: Table, chosen: ReadOptions, pair: Pair | None) -> None:
            self._read(origin._replace(options=chosen), before, table if len(origin.paths) < 2 else None, pair, True)

        path = origin.paths[0] if origin.paths else None
        ReadingDialog(self.window, self.session, path, self._pasted, origin.options, use, on_plots).open()

    def _offer_choice(self, read: _Read, origin: _Origin) -> None:
        """Where the first choice is a guess among many, say so."""
        assert self.session.table_source
        name, chosen = self.session.table_source.table.name, self.session.table_source.selection
        actions: list[Offer] = [(tr("Pick from plots"), partial(self.review, True))]
        if read.similar > 1:
            each = partial(self._read, origin._replace(every_sheet=True), self.session.state.problem)
            actions.insert(0, (tr("Fit each sheet"), each))
        elif len(chosen.inputs) >= _MANY_INPUTS and not chosen.by:
            actions.append((tr("Fit each column"), self._fit_each_column))
        if read.tables > 1:
            text = tr("The file has {count} tables. This is “{name}”.", count=read.tables, name=name)
        elif len(chosen.inputs) >= _MANY_INPUTS:
            text = tr("{name} is fitted against {count} columns.", name=chosen.outputs[0], count=len(chosen.inputs))
        else:
            return
        self.session.noticed.emit(Notice(text, "info", actions))

    def _fit_each_column(self) -> None:
        if source := self.session.table_source:
            self.session.change_source(
                replace(source, selection=regrouped(source.table, source.selection, EACH_OUTPUT))
            )

    def _tell_of_carrying(self, origin: _Origin, before: Problem, last: Candidates) -> None:
        assert self.session.table_source and isinstance(before.source, TableSource)
        actions = [(tr("Start afresh"), partial(self._read, origin, None))]
        if last.shown or any(each.model.group for each in last.groups):
            check = partial(open_check, self.window, self.session, last, self.session.table_source.table)
            actions.insert(0, (tr("Check the last model against it"), check))
        text = tr("The columns are those of {name}, so its set-up is kept.", name=before.source.table.name)
        self.session.noticed.emit(Notice(text, "info", actions))

    def _complain(self, error: BaseException, origin: _Origin, before: Problem | None) -> None:
        actions: list[Offer] = []
        if isinstance(error, AmbiguousFile):
            actions = reading_offers(
                error, origin.options, lambda options: self._read(origin._replace(options=options), before)
            )
        style = "warning" if actions else "bad"
        can_preview = Path(origin.paths[0]).is_file() if origin.paths else bool(self._pasted)
        if can_preview:
            actions.append((tr("Preview"), partial(self._review, origin, before)))
        self.session.noticed.emit(Notice(describe(error), style, actions))

    def _read(
        self,
        origin: _Origin,
        before: Problem | None,
        table: Table | None = None,
        pair: Pair | None = None,
        is_reviewed: bool = False,
    ) -> None:
        paths, options, every_sheet = origin
        text = self._pasted
        session = self.session
        last = candidates_of(session)

        def read(task: Task) -> _Read:
            if table or len(paths) > 1:
                return _problem_for(table or read_files(paths, options), origin, before, pair)
            reader = partial(read_tables, paths[0], progress=task.set_progress) if paths else partial(read_text, text)
            old = before.source if before and isinstance(before.source, TableSource) else None
            tables, settled = read_like(old, reader, options)
            if every_sheet:
                return _problem_for(stacked_sheets(tables), origin._replace(options=settled), before)
            found = _problem_for(choose_table(tables, options.table), origin._replace(options=settled), before)
            return found._replace(tables=len(tables), similar=len(similar_sheets(tables)) if len(tables) > 1 else 1)

        def done(task: Task) -> None:
            session.noticed.emit(None)
            if task.error:
                self._complain(task.error, origin, before)
            found: _Read | None = task.value
            if found is None:
                return
            session.open(found.problem, session.state.request if found.carries_on else None)
            if found.carries_on and before and _is_other_data(before, paths) and not is_reviewed:
                self._tell_of_carrying(origin, before, last)
            elif found.obstacle:
                warning = tr("The last set-up could not be kept: {reason}", reason=found.obstacle)
                session.noticed.emit(Notice(warning, "warning"))
            elif not (found.carries_on or is_reviewed):
                self._offer_choice(found, origin)
            if origin.path:
                remember_file(origin.path)

        session.abandon(self.task)
        self.task = session.start(read, done)
        session.noticed.emit(Notice(tr("Reading {name}…", name=origin.name), "busy", [(tr("Cancel"), self.task.stop)]))
