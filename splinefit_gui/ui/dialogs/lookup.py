"""A look-up table: choose the breakpoints, see its error and its cells, then save it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QDialog, QTableWidgetItem, QWidget

from splinefit_gui.base.language import tr
from splinefit_gui.export.tables.lookup import SPACINGS, Lookup, make_lookup, parse_breakpoints
from splinefit_gui.project.document import Run
from splinefit_gui.reporting.numbers import number
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.tasks import Task, describe
from splinefit_gui.ui.theme import colour, theme
from splinefit_gui.ui.widgets import Choice, button, cell_table, column, label, line_edit, row

_PREVIEW_LINES = 64


class LookupDialog(QDialog):
    def __init__(self, parent: QWidget, session: Session, run: Run, save: Callable[[Lookup], Any]) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Look-up table"))
        self.session, self.run = session, run
        self.lookup: Lookup | None = None
        self._task: Task | None = None
        self.breakpoints = line_edit(tr("Breakpoints"), self._build, tr("auto"))
        spacings = {name: tr(text) for name, text in SPACINGS.items()}
        self.spacing = Choice(tr("Spacing"), lambda _: self._build(), spacings).roomy()
        self.cells = cell_table(tr("Look-up table"))
        self.notes, self.layout_note = label(wrap=True), label("", "muted", wrap=True)
        self.save = button(tr("Save…"), self._save, "primary")
        self._write, self._is_awaited = save, False
        hint = label(
            tr(
                "A count for each input, such as 16x16, or your own values: {name}=0,10,50",
                name=run.result.model.inputs[0],
            ),
            "muted",
            wrap=True,
        )
        top = row(label(tr("Breakpoints")), (self.breakpoints, 1), self.spacing, spacing=10)
        self.setLayout(
            column(
                top,
                hint,
                (self.cells, 1),
                self.layout_note,
                self.notes,
                row(None, button(tr("Cancel"), self.reject), self.save),
                margin=14,
            )
        )
        self.resize(980, 620)
        self.finished.connect(self._finish)
        self._build()

    def _save(self) -> None:
        """The click may also have ended an edit, whose table is then still to come."""
        self._is_awaited = self.lookup is None
        if self.lookup and self._write(self.lookup):
            self.accept()

    def _finish(self) -> None:
        self.session.abandon(self._task)
        self.deleteLater()

    def _build(self) -> None:
        text, spacing, run = self.breakpoints.text(), self.spacing.value, self.run
        self.session.abandon(self._task)
        self.lookup, self._is_awaited = None, False
        self.save.setEnabled(True)
        self.notes.setText(tr("Placing the breakpoints…"))
        model = run.result.model
        self._task = self.session.start(
            lambda _: make_lookup(model, parse_breakpoints(text, model), run.problem.dataset(), spacing), self._show
        )

    def _show(self, task: Task) -> None:
        self.lookup = lookup = task.value
        notes = lookup.notes if lookup else ()
        self.notes.setText(describe(task.error) if task.error else "\n".join(notes))
        self.save.setEnabled(lookup is not None)
        if lookup is None:
            return
        if self._is_awaited:
            QTimer.singleShot(0, self, self._save)
        self._show_cells(lookup)

    def _show_cells(self, lookup: Lookup) -> None:
        """Over the first two inputs, at the first breakpoint of any other."""
        model, shape = self.run.result.model, [len(axis) for axis in lookup.axes]
        self.breakpoints.setPlaceholderText("x".join(map(str, shape)))
        columns = shape[1] if len(shape) > 1 else 1
        values, supported = (
            np.reshape(table, (shape[0], columns, -1))[:_PREVIEW_LINES, :_PREVIEW_LINES, 0]
            for table in (lookup.values, lookup.supported)
        )
        self.cells.setRowCount(values.shape[0])
        self.cells.setColumnCount(values.shape[1])
        self.cells.setVerticalHeaderLabels([number(value, 5) for value in lookup.axes[0][:_PREVIEW_LINES]])
        self.cells.setHorizontalHeaderLabels(
            [number(value, 5) for value in lookup.axes[1][:_PREVIEW_LINES]] if len(shape) > 1 else [model.outputs[0]]
        )
        for (i, j), value in np.ndenumerate(values):
            item = QTableWidgetItem(number(value))
            if not supported[i, j]:
                item.setBackground(colour(theme().warning_tint))
            self.cells.setItem(i, j, item)
        self.cells.resizeColumnsToContents()
        self.cells.resizeRowsToContents()
        self.layout_note.setText(
            tr(
                "Down: {down}. Across: {across}. Tinted cells have no data to support them.",
                down=model.inputs[0],
                across=model.inputs[1] if len(model.inputs) > 1 else model.outputs[0],
            )
        )
