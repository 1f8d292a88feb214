"""Passing a model on: as a file, as code, as a table, or as the command that repeats its fit."""

from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from splinefit_gui.base.language import tr
from splinefit_gui.export import TARGETS, export_model
from splinefit_gui.export.groups import MODEL, SUMMARY, export_groups, file_stems, planned_files, write_summary
from splinefit_gui.fitting.groups.grouped import Grouped
from splinefit_gui.models.model import Model
from splinefit_gui.project.models import load_model
from splinefit_gui.project.recipes import command_line, python_code
from splinefit_gui.ui.app.answering import Answerer
from splinefit_gui.ui.app.destinations import Destinations
from splinefit_gui.ui.dialogs.files import ask_for_folder, may_replace
from splinefit_gui.ui.notice import Notice, copied_notice
from splinefit_gui.ui.session import Session


class Exporter:
    def __init__(self, window: QWidget, session: Session, answerer: Answerer) -> None:
        self.window = window
        self.session = session
        self.answerer = answerer
        self.destinations = Destinations(window, session)

    @property
    def _file_stem(self) -> str:
        return file_stems([self.session.group], True)[0] if self.session.group else "model"

    @property
    def _grouped(self) -> Grouped:
        assert self.session.groups
        return self.session.groups.grouped

    def summary(self) -> None:
        kinds = {".xlsx": "Excel", ".csv": "CSV"}
        self.destinations.ask_and_write("summary", kinds, partial(write_summary, self._grouped))

    def _all_groups(self, to: str, precision: str = "double") -> None:
        grouped, sources = self._grouped, self.destinations.source_files
        title = tr("A folder for all the models")
        if not (folder := ask_for_folder(self.window, title)):
            return

        def tell(files: list[Path]) -> None:
            text = tr("Saved {count} models and {name} in {folder}.", count=len(files) - 1, name=SUMMARY, folder=folder)
            self.session.noticed.emit(Notice(text, "good"))

        if may_replace(self.window, title, [*planned_files(grouped, folder, to).values(), Path(folder, SUMMARY)]):
            self.session.attempt(lambda: export_groups(grouped, folder, to, precision=precision, sources=sources), tell)

    def model(self) -> None:
        if self.session.shows_all_groups:
            self._all_groups(MODEL)
            return
        model = self.session.exported_run.result.model
        self.destinations.ask_and_write(self._file_stem, {".json": tr("SplineFit model")}, model.save)

    def code(self, target: str, precision: Any = "double", model: Model | None = None) -> None:
        if model is None and self.session.shows_all_groups:
            self._all_groups(target, precision)
            return
        model = model or self.session.exported_run.result.model
        kind = TARGETS[target]
        write = partial(export_model, model, target, precision=precision)
        self.destinations.ask_and_write(self._file_stem, {kind.suffix: tr(kind.label)}, write)

    def lookup(self) -> None:
        from splinefit_gui.export.tables.lookup import Lookup, write_lookup
        from splinefit_gui.ui.dialogs.lookup import LookupDialog

        def save(lookup: Lookup) -> bool:
            kinds = {".xlsx": "Excel", ".csv": "CSV", ".c": "C"}
            return self.destinations.ask_and_write("table", kinds, partial(write_lookup, lookup))

        LookupDialog(self.window, self.session, self.session.exported_run, save).open()

    def copy_recipe(self, python: bool) -> None:
        run = self.session.exported_run
        recipe = python_code if python else command_line
        QGuiApplication.clipboard().setText(recipe(run.problem.of_group(None), run.request))
        self.session.noticed.emit(copied_notice())

    def open_model(self, path: str) -> None:
        """A model file has no rows to fit, so it gets a window of its own, from which it can be used."""
        from splinefit_gui.ui.dialogs.model import ModelDialog

        def show(model: Model) -> None:
            self.session.noticed.emit(None)
            predict = partial(self.answerer.predictions, model)
            check = partial(self.answerer.check, model)
            exports = {tr(kind.label): partial(self.code, name, model=model) for name, kind in TARGETS.items()}
            ModelDialog(self.window, Path(path).name, model, predict, check, exports).open()

        self.session.attempt(lambda: load_model(path), show)
