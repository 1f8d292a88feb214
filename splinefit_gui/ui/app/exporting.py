"""The Export menu."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.problem import TableSource
from splinefit_gui.data.reading import read_table
from splinefit_gui.data.selection import column_of
from splinefit_gui.data.table import Table
from splinefit_gui.export import TARGETS, export_model
from splinefit_gui.project.document import Run
from splinefit_gui.project.recipes import command_line, python_code
from splinefit_gui.ui.app.opening import ask_for_data
from splinefit_gui.ui.app.projects import ask_where
from splinefit_gui.ui.session import Notice, Session
from splinefit_gui.ui.tasks import Task, describe


def _own_rows(run: Run) -> Table:
    source = run.problem.source
    if isinstance(source, TableSource):
        table = source.table
        added = {name: column_of(table, name) for name in source.selection.inputs if name not in table.columns}
        return Table(table.name, added | table.columns, table.dates, table.texts, (*added, *table.order))
    data = run.problem.all_rows()
    return Table("", dict(zip((*data.inputs, *data.outputs), (*data.x.T, *data.y.T), strict=True)))


class Exporter:
    def __init__(self, window: QWidget, session: Session, picture: Callable[[], QWidget]) -> None:
        self.window, self.session, self.picture = window, session, picture

    @property
    def run(self) -> Run:
        run = self.session.state.run
        assert run
        return run

    def _tell(self, *sentences: str) -> None:
        self.session.noticed.emit(Notice(" ".join(sentences), "good"))

    def _write(self, name: str, kinds: dict[str, str], write: Callable[[str], Sequence[str] | None]) -> bool:
        path = ask_where(self.window, tr("Export"), name, kinds)

        def done(task: Task) -> None:
            if task.error:
                self.session.noticed.emit(Notice(describe(task.error)))
            else:
                self._tell(tr("Saved {name}.", name=Path(path).name), *(task.value or ()))

        if path:
            self.session.start(lambda _: write(path), done)
        return bool(path)

    def model(self) -> None:
        self._write("model", {".json": tr("SplineFit model")}, self.run.result.model.save)

    def code(self, target: str, precision: Any = "double") -> None:
        model, kind = self.run.result.model, TARGETS[target]
        self._write(
            "model", {kind.suffix: tr(kind.label)}, lambda path: export_model(model, target, path, precision=precision)
        )

    def lookup(self) -> None:
        from splinefit_gui.export.tables.lookup import Lookup, write_lookup
        from splinefit_gui.ui.dialogs.lookup import LookupDialog

        def save(lookup: Lookup) -> bool:
            return self._write(
                "table", {".xlsx": "Excel", ".csv": "CSV", ".c": "C"}, lambda path: write_lookup(lookup, path)
            )

        LookupDialog(self.window, self.session, self.run, save).open()

    def _predictions(self, rows: Callable[[], Table]) -> None:
        from splinefit_gui.export.tables.predictions import predict_table, write_table

        model = self.run.result.model
        self._write(
            "predictions",
            {".csv": "CSV", ".xlsx": "Excel"},
            lambda path: write_table(predict_table(model, rows()), path),
        )

    def residuals(self) -> None:
        run = self.run
        self._predictions(lambda: _own_rows(run))

    def predictions(self) -> None:
        if path := ask_for_data(self.window):
            self._predictions(lambda: read_table(path))

    def save_picture(self) -> None:
        from splinefit_gui.ui.plotting.pictures import save_picture

        if path := ask_where(self.window, tr("Export"), "plot", {".png": "PNG", ".svg": "SVG", ".pdf": "PDF"}):
            try:
                save_picture(self.picture(), path)
            except InputError as error:
                self.session.noticed.emit(Notice(str(error)))
            else:
                self._tell(tr("Saved {name}.", name=Path(path).name))

    def copy_picture(self) -> None:
        from splinefit_gui.ui.plotting.pictures import image_of

        QGuiApplication.clipboard().setImage(image_of(self.picture()))
        self._tell(tr("Copied to the clipboard."))

    def copy_recipe(self, python: bool) -> None:
        QGuiApplication.clipboard().setText(
            (python_code if python else command_line)(self.run.problem, self.run.request)
        )
        self._tell(tr("Copied to the clipboard."))
