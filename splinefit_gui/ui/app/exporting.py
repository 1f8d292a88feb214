"""The Export menu."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from PySide6.QtCore import QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.base.paths import refuse_overwriting
from splinefit_gui.data.editing import only_rows, with_input_columns
from splinefit_gui.data.problem import TableSource
from splinefit_gui.data.reading import read_tables
from splinefit_gui.data.reading.options import ReadOptions
from splinefit_gui.data.table import Table
from splinefit_gui.export import TARGETS, export_model
from splinefit_gui.export.groups import MODEL, SUMMARY, export_groups, file_stems, planned_files, write_summary
from splinefit_gui.export.tables.predictions import table_for
from splinefit_gui.models.model import Model
from splinefit_gui.models.questions.checking import check_model, with_columns_of
from splinefit_gui.project.document import Run
from splinefit_gui.project.looks import Page
from splinefit_gui.project.models import load_model
from splinefit_gui.project.recipes import command_line, python_code
from splinefit_gui.project.record import SUFFIXES, record_of
from splinefit_gui.reporting.answers.answer import Answer
from splinefit_gui.reporting.answers.question import Question
from splinefit_gui.reporting.checks import check_verdict
from splinefit_gui.ui.app.checking import open_check
from splinefit_gui.ui.dialogs.files import ask_for_data, ask_for_folder, ask_where, may_replace
from splinefit_gui.ui.session import Notice, Session
from splinefit_gui.ui.tasks import Task, describe

if TYPE_CHECKING:
    from splinefit_gui.ui.printing.files import Paint

_MOST_KEPT_ROWS = 500


def _own_rows(run: Run) -> Table:
    source = run.problem.source
    if isinstance(source, TableSource):
        table = with_input_columns(source)
        if source.group is None:
            return table
        return only_rows(table, run.problem.all_rows().row_ids())
    data = run.problem.all_rows()
    return Table("", dict(zip((*data.inputs, *data.outputs), (*data.x.T, *data.y.T), strict=True)))


class Front(Protocol):
    stage: Any

    @property
    def picture(self) -> QWidget: ...

    def error_curve(self) -> QWidget: ...


class Exporter:
    def __init__(self, window: QWidget, session: Session, front: Callable[[], Front]) -> None:
        self.window, self.session, self.front = window, session, front
        session.plot_chosen.connect(self.edit_plot)
        session.answer_chosen.connect(self.answer)
        session.file_asked.connect(self.ask_of_file)

    @property
    def run(self) -> Run:
        run = self.session.run_on_show
        assert run
        return run

    def _tell(self, *sentences: str) -> None:
        self.session.noticed.emit(Notice(" ".join(sentences), "good"))

    @property
    def _sources(self) -> list[str]:
        state = self.session.state
        sources = [problem.source for problem in (state.problem, *(run.problem for run in state.runs)) if problem]
        return [path for each in sources if isinstance(each, TableSource) for path in each.files]

    @property
    def _name(self) -> str:
        return file_stems([self.session.group], True)[0] if self.session.group else "model"

    @property
    def _stem(self) -> str:
        source = self.session.state.problem and self.session.state.problem.source
        return Path(self.session.document.path or getattr(source, "path", None) or "fit").stem

    def summary(self) -> None:
        groups = self.session.groups
        assert groups
        self._write("summary", {".xlsx": "Excel", ".csv": "CSV"}, lambda path: write_summary(groups.grouped, path))

    def _all_groups(self, to: str, precision: str = "double") -> None:
        groups, sources, title = self.session.groups, self._sources, tr("A folder for all the models")
        assert groups
        if not (folder := ask_for_folder(self.window, title)):
            return

        def done(task: Task) -> None:
            if task.error:
                self.session.noticed.emit(Notice(describe(task.error)))
            elif task.value:
                self._tell(
                    tr(
                        "Saved {count} models and {name} in {folder}.",
                        count=len(task.value) - 1,
                        name=SUMMARY,
                        folder=folder,
                    )
                )

        if may_replace(
            self.window, title, [*planned_files(groups.grouped, folder, to).values(), Path(folder, SUMMARY)]
        ):
            self.session.start(
                lambda _: export_groups(groups.grouped, folder, to, precision=precision, sources=sources), done
            )

    def _destination(self, name: str, kinds: dict[str, str], also_read: str | None = None) -> str:
        """Where the user wants the export; or nothing, if they cancel or choose a file that the work came from."""
        path = ask_where(self.window, tr("Export"), name, kinds)
        try:
            refuse_overwriting(path, also_read, *self._sources)
        except InputError as error:
            self.session.noticed.emit(Notice(str(error)))
            return ""
        return path

    def _write(
        self,
        name: str,
        kinds: dict[str, str],
        write: Callable[[str], Sequence[str] | None],
        also_read: str | None = None,
    ) -> bool:
        path = self._destination(name, kinds, also_read)

        def done(task: Task) -> None:
            if task.error:
                self.session.noticed.emit(Notice(describe(task.error)))
            else:
                self._tell(tr("Saved {name}.", name=Path(path).name), *(task.value or ()))

        if path:
            self.session.start(lambda _: write(path), done)
        return bool(path)

    def model(self) -> None:
        if self.session.shows_all_groups:
            self._all_groups(MODEL)
        else:
            self._write(self._name, {".json": tr("SplineFit model")}, self.run.result.model.save)

    def open_model(self, path: str) -> None:
        """A model file has no rows to fit, so it gets a window of its own, from which it can be used."""
        from splinefit_gui.ui.dialogs.model import ModelDialog

        def done(task: Task) -> None:
            self.session.noticed.emit(Notice(describe(task.error)) if task.error else None)
            if model := task.value:
                exports = {tr(kind.label): partial(self.code, name, model=model) for name, kind in TARGETS.items()}
                ModelDialog(
                    self.window,
                    Path(path).name,
                    model,
                    partial(self.predictions, model),
                    partial(self.check, model),
                    exports,
                ).open()

        self.session.start(lambda _: load_model(path), done)

    def code(self, target: str, precision: Any = "double", model: Model | None = None) -> None:
        if model is None and self.session.shows_all_groups:
            self._all_groups(target, precision)
            return
        model, kind = model or self.run.result.model, TARGETS[target]
        self._write(
            self._name,
            {kind.suffix: tr(kind.label)},
            lambda path: export_model(model, target, path, precision=precision),
        )

    def lookup(self) -> None:
        from splinefit_gui.export.tables.lookup import Lookup, write_lookup
        from splinefit_gui.ui.dialogs.lookup import LookupDialog

        def save(lookup: Lookup) -> bool:
            return self._write(
                "table", {".xlsx": "Excel", ".csv": "CSV", ".c": "C"}, lambda path: write_lookup(lookup, path)
            )

        LookupDialog(self.window, self.session, self.run, save).open()

    def _predictions(self, model: Model, rows: Callable[[], Table], also_read: str | None = None) -> None:
        from splinefit_gui.export.tables.predictions import predict_table
        from splinefit_gui.export.tables.writing import write_table

        def write(path: str) -> Sequence[str]:
            table = rows()
            write_table(predict_table(model, table), path)
            with suppress(InputError):  # a file with no measured output has nothing to be checked
                if also_read:
                    return [*table.notes, *(check_verdict(each)[1] for each in check_model(model, table))]
            return table.notes

        self._write("predictions", {".csv": "CSV", ".xlsx": "Excel"}, write, also_read)

    def residuals(self) -> None:
        run = self.run
        self._predictions(run.result.model, lambda: _own_rows(run))

    def _with_other_file(self, model: Model | None, use: Callable[[Model, Table, str], None]) -> None:
        """The file is read first, so that nobody is asked where to save what cannot be made."""
        path, source = ask_for_data(self.window), None if model else self.run.problem.source
        chosen = model or self.run.result.model
        own, fitted = (source.options, source.table.name) if isinstance(source, TableSource) else (ReadOptions(), None)

        def read(_: Task) -> Table:
            tables = read_tables(path, ReadOptions(missing=own.missing, date_order=own.date_order))
            table = table_for(chosen, [table for table in tables if table.name == fitted] or tables)
            chosen.inputs_from(with_columns_of(chosen, table))
            return table

        def done(task: Task) -> None:
            if task.error:
                self.session.noticed.emit(Notice(describe(task.error)))
            elif task.value is not None:
                QTimer.singleShot(0, self.window, lambda: use(chosen, task.value, path))

        if path:
            self.session.start(read, done)

    def predictions(self, model: Model | None = None) -> None:
        self._with_other_file(model, lambda chosen, table, path: self._predictions(chosen, lambda: table, path))

    def check(self, model: Model | None = None) -> None:
        fitted = None if model else self.run.problem
        self._with_other_file(
            model, lambda chosen, table, _: open_check(self.window, self.session, chosen, table, fitted)
        )

    def save_animation(self) -> None:
        from splinefit_gui.ui.app.filming import Filming

        if path := self._destination("animation", {".gif": "GIF"}):
            Filming(self.front().stage.picture, self.session, path)

    def _save_figure(self, page: Page, paint: "Paint") -> bool:
        from splinefit_gui.ui.printing.files import KINDS, save_figure

        if path := self._destination(f"{self._stem}-figure", KINDS):
            try:
                save_figure(path, page, paint)
            except InputError as error:
                self.session.noticed.emit(Notice(str(error)))
            else:
                self._tell(tr("Saved {name}.", name=Path(path).name))
        return bool(path)

    def _panel(self, view: QWidget) -> QWidget:
        """The one that was clicked last, if it is in `view`."""
        from splinefit_gui.ui.printing.panels import main_panel, panel_at

        panel = panel_at(self.window.focusWidget())
        return panel if panel and panel.isVisible() and view.isAncestorOf(panel) else main_panel(view)

    def figure(self, error_curve: bool = False) -> None:
        from splinefit_gui.ui.dialogs.figure import FigureDialog
        from splinefit_gui.ui.printing.panels import panels_in

        view = self.front().error_curve() if error_curve else self.front().picture
        panels = list(dict.fromkeys([*panels_in(view), view]))
        FigureDialog(self.window, self.session, panels, self._panel(view), self._save_figure, self.copy_figure).open()

    def edit_plot(self, panel: QWidget | None = None) -> None:
        from splinefit_gui.ui.dialogs.look import edit_in_place

        edit_in_place(self.session, panel or self._panel(self.front().picture))

    def copy_figure(self, panel: QWidget | None = None) -> None:
        from splinefit_gui.ui.printing.files import image_of
        from splinefit_gui.ui.printing.panels import painting_of

        page = self.session.state.looks.page
        try:
            QGuiApplication.clipboard().setImage(
                image_of(page, painting_of(panel or self._panel(self.front().picture), page))
            )
            self._tell(tr("Copied to the clipboard."))
        except InputError as error:
            self.session.noticed.emit(Notice(str(error)))

    def report(self) -> None:
        from splinefit_gui.ui.record.writing import write_record

        state, path = self.session.state, self._destination(f"{self._stem}-report", SUFFIXES)

        def done(task: Task) -> None:
            try:
                if task.error:
                    raise InputError(describe(task.error))
                write_record(state, task.value, path)
                notes = [(tr("Add your own notes"), partial(self.session.choose_view, "notes", True))] * (
                    not state.notes
                )
                self.session.noticed.emit(Notice(tr("Saved {name}.", name=Path(path).name), "good", notes))
            except InputError as error:
                self.session.noticed.emit(Notice(str(error)))

        if path:
            self.session.noticed.emit(Notice(tr("Writing the report…"), "busy"))
            self.session.start(lambda _: record_of(state), done)

    def answer(self, found: Answer) -> None:
        from splinefit_gui.export.tables.writing import write_table

        self._write("answer", {".csv": "CSV", ".xlsx": "Excel"}, lambda path: write_table(found.table(), path))

    def ask_of_file(self, question: Question) -> None:
        """The file is saved with its answers. If it is short, its rows also become the question, and so reach the report."""
        from splinefit_gui.export.tables.unknowns import solve_table
        from splinefit_gui.export.tables.writing import table_text, write_table

        if question.kind == "output":
            self.predictions()
            return
        model, groups, path = self.run.result.model, self.session.groups, ask_for_data(self.window)
        options: dict[str, Any] = {"along": question.along or None, "output": question.output or None}
        options["readings"] = math.inf if question.choice == "target" else 1

        def solve(_: Task) -> tuple[Table, list[str], Question]:
            table = table_for(model, read_tables(path))
            by = groups.grouped.by if groups and table.find_any(groups.grouped.by) else None
            models = (
                {name: each.model for name, each in groups.grouped.fitted.items()} if groups and by else {"": model}
            )
            hold = {
                name: text
                for name, text in question.given.items()
                if name != question.along and not table.find_any(name)
            }
            text = (
                table_text(table).removeprefix("" if table.has_header else table.order[0])
                if len(table) <= _MOST_KEPT_ROWS
                else ""
            )
            asked = replace(question, values=text, group=None if by else question.group, in_report=True)
            return *solve_table(models, table, by, hold=hold, **options), asked

        def save(table: Table, notes: list[str], asked: Question) -> None:
            def write(out: str) -> list[str]:
                write_table(table, out)
                return notes

            if asked.values:
                self.session.add_question(asked)
            self._write(f"{Path(path).stem}-solved", {".csv": "CSV", ".xlsx": "Excel"}, write, path)

        def done(task: Task) -> None:
            if task.error:
                self.session.noticed.emit(Notice(describe(task.error)))
            else:
                QTimer.singleShot(0, self.window, lambda: save(*task.value))

        if path:
            self.session.start(solve, done)

    def copy_recipe(self, python: bool) -> None:
        QGuiApplication.clipboard().setText(
            (python_code if python else command_line)(self.run.problem.of_group(None), self.run.request)
        )
        self._tell(tr("Copied to the clipboard."))
