"""The Table tab: every row with its fitted value, to edit, paste into or leave out."""

from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QEvent, QItemSelectionModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.editing import MOST_EDITED_ROWS, read_block, with_cells, with_copy_of, with_rows, without_rows
from splinefit_gui.data.problem import Problem, TableSource
from splinefit_gui.models.uncertainty import PREDICTION
from splinefit_gui.reporting.answers.asking import band_name
from splinefit_gui.reporting.numbers import interval, number
from splinefit_gui.ui.flow import Flow
from splinefit_gui.ui.plotting.hands import edit_rows
from splinefit_gui.ui.scene import Scene, among
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.tabs.fit import ParityView
from splinefit_gui.ui.tabs.view import View
from splinefit_gui.ui.theme import colour, theme
from splinefit_gui.ui.widgets import button, column, frame, hint, label, named, row

Index = QModelIndex | QPersistentModelIndex
_PAGE = 64
_DIGITS = (7, 6, 3)  # of the measured value, the fitted one and the residual; the interval follows
_ROLE = Qt.ItemDataRole
# As plain numbers, since enums compare slowly and Qt asks for every role of every cell.
_ANSWERED_ROLES = {
    role.value
    for role in (_ROLE.DisplayRole, _ROLE.EditRole, _ROLE.TextAlignmentRole, _ROLE.ForegroundRole, _ROLE.CheckStateRole)
}
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


def has_intervals(scene: Scene) -> bool:
    """By the method, so that the column stays while a fit is under way."""
    return scene.method.has_bands


class RowsModel(QAbstractTableModel):
    """Predicts only the pages that are looked at, so a million rows cost nothing."""

    def __init__(self, session: Session, parent: View) -> None:
        super().__init__(parent)
        self.session, self.headings = session, list[str]()
        self.scene: Scene | None = None
        self._pages: dict[int, tuple[Array, Array, Array]] = {}

    def show_scene(self, scene: Scene, reset: bool) -> None:
        if reset:
            self.beginResetModel()
        self.scene, self._pages = scene, {}
        self.headings = [tr("Row"), *scene.data.inputs, scene.target.name, tr("fitted"), tr("residual")]
        if has_intervals(scene):
            self.headings.append(band_name(PREDICTION))
        if reset:
            self.endResetModel()

    def rowCount(self, _: Index | None = None) -> int:
        return len(self.scene.data) if self.scene else 0

    def columnCount(self, _: Index | None = None) -> int:
        return len(self.headings)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _ROLE.DisplayRole) -> Any:
        return (
            self.headings[section] if role == _ROLE.DisplayRole and orientation == Qt.Orientation.Horizontal else None
        )

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
        if index.column() == 0:
            return flags | Qt.ItemFlag.ItemIsUserCheckable
        return flags | Qt.ItemFlag.ItemIsEditable if index.column() <= len(self.editable) else flags

    @property
    def editable(self) -> tuple[str, ...]:
        """The columns from the second on that hold data."""
        return (*self.scene.data.inputs, self.scene.target.name) if self.scene else ()

    def _row(self, position: int) -> tuple[int, bool, Array]:
        scene, (page, within) = self.scene, divmod(position, _PAGE)
        assert scene
        if page not in self._pages:
            rows = np.arange(page * _PAGE, min((page + 1) * _PAGE, len(scene.data)))
            x, y, ids = scene.data.x[rows], scene.data.y[rows, scene.output], scene.data.row_ids(rows)
            fitted = scene.predict(x)
            band = scene.model.band_columns(x, PREDICTION) if scene.model else None
            bounds = np.full((2, len(x)), np.nan) if band is None else band[:, :, scene.output]
            self._pages[page] = (
                ids,
                among(ids, scene.problem.excluded),
                np.column_stack([x, y, fitted, y - fitted, *bounds]),
            )
        ids, excluded, values = self._pages[page]
        return int(ids[within]), bool(excluded[within]), values[within]

    def _text(self, scene: Scene, k: int, values: Array) -> str:
        if k < scene.inputs:
            return scene.input(k).text(values[k], 7)
        if np.isnan(values[k]):
            return ""
        digits = _DIGITS[k - scene.inputs :]
        return number(values[k], digits[0]) if digits else interval(*values[k:])

    def data(self, index: Index, role: int = _ROLE.DisplayRole) -> Any:
        scene = self.scene
        if role not in _ANSWERED_ROLES or scene is None:
            return None
        row_id, excluded, values = self._row(index.row())
        k = index.column() - 1  # the first column holds the row's number
        if role == _ROLE.EditRole:
            is_worded = k < scene.inputs and (scene.input(k).date or scene.input(k).codes)
            return scene.input(k).text(values[k]) if is_worded else repr(float(values[k])).removesuffix(".0")
        if role == _ROLE.DisplayRole:
            return str(row_id + 1) if k < 0 else self._text(scene, k, values)
        if role == _ROLE.CheckStateRole:
            tick = Qt.CheckState.Unchecked if excluded else Qt.CheckState.Checked
            return tick if k < 0 else None
        if role == _ROLE.TextAlignmentRole:
            return _RIGHT
        return colour(theme().faint) if excluded else None

    def setData(self, index: Index, value: Any, role: int = _ROLE.EditRole) -> bool:
        if role == _ROLE.CheckStateRole:
            self.session.toggle_rows(np.array([self._row(index.row())[0]]))
        elif value != self.data(index, _ROLE.EditRole):
            self.put(index, value)
        return True

    def put(self, corner: Index, text: str) -> None:
        """Typed or pasted cells, from `corner` on. Those below the last row become new rows."""
        assert self.scene
        data, names, row = self.scene.data, self.editable, max(corner.row(), 0)

        def change(problem: Problem) -> Problem:
            assert isinstance(problem.source, TableSource)
            table = problem.source.table
            block = read_block(text, names, corner.column() - 1, table.dates, table.texts)
            ids = data.row_ids(slice(row, row + len(next(iter(block.values())))))
            problem = with_cells(problem, ids, {name: cells[: len(ids)] for name, cells in block.items()})
            added = {name: cells[len(ids) :] for name, cells in block.items()}
            if len(next(iter(added.values()))) and len(added) < len(names):
                raise InputError(tr("New rows need a value in each of: {names}.", names=", ".join(names)))
            return with_rows(problem, added) if len(next(iter(added.values()))) else problem

        edit_rows(self.session, change)


class _Cells(QTableView):
    """Takes Copy and Paste for itself, which elsewhere open the clipboard as new data."""

    def event(self, event: QEvent) -> bool:
        if (
            event.type() == QEvent.Type.ShortcutOverride
            and isinstance(event, QKeyEvent)
            and event.matches(QKeySequence.StandardKey.Paste)
        ):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        model, clipboard = self.model(), QGuiApplication.clipboard()
        assert isinstance(model, RowsModel)
        if event.matches(QKeySequence.StandardKey.Paste):
            model.put(self.currentIndex(), clipboard.text())
        elif event.matches(QKeySequence.StandardKey.Copy):
            rows = sorted(index.row() for index in self.selectionModel().selectedRows()[:MOST_EDITED_ROWS])
            columns = range(1, len(model.editable) + 1)
            clipboard.setText(
                "\n".join("\t".join(model.data(model.index(row, k), _ROLE.EditRole) for k in columns) for row in rows)
            )
        else:
            super().keyPressEvent(event)


class TableTab(View):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.model, self.plots = RowsModel(session, self), ParityView(session)
        self.table: QTableView = named(_Cells(), tr("Rows"))
        self.table.setModel(self.model)
        self.table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.table.setTabKeyNavigation(False)
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        # A highlighted heading asks, for each of a million rows, whether it is selected.
        self.table.horizontalHeader().setHighlightSections(False)
        self.table.horizontalHeader().setSectionsClickable(False)
        self.table.horizontalHeader().setDefaultAlignment(_RIGHT)
        self.table.selectionModel().selectionChanged.connect(self._picked)
        self.count = label("", "muted", wrap=True)
        self.toggle = button(
            tr("Exclude or include"),
            lambda: session.toggle_rows(self._picked_ids()),
            tip=tr("Applies to the selected rows."),
        )
        self.restore = button(
            tr("Include all"), lambda: session.toggle_rows(session.scene.problem.excluded) if session.scene else None
        )
        self.add = button(tr("Add a row"), self._add_row, tip=tr("Copies the last row, for you to change."))
        self.delete = button(
            tr("Delete rows"), lambda: edit_rows(session, partial(without_rows, ids=self._picked_ids()))
        )
        self._syncing = False
        self.setLayout(
            column(
                (row((self.table, 2), (self.plots, 1), spacing=0), 1),
                hint(tr("Double-click a cell to change it, or paste cells from a spreadsheet.")),
                frame(Flow(self.toggle, self.restore, self.add, self.delete, self.count)),
                spacing=3,
                margin=(6, 2, 0, 0),
            )
        )

    def resizeEvent(self, _: QResizeEvent) -> None:
        if self.plots:
            self.plots.setVisible(self.width() > 40 * self.fontMetrics().height())

    def _add_row(self) -> None:
        assert self.model.scene
        data = self.model.scene.data
        edit_rows(self.session, partial(with_copy_of, row=int(data.row_ids([len(data) - 1])[0])))
        self.table.setCurrentIndex(self.model.index(self.model.rowCount() - 1, 1))
        self.table.setFocus()

    def _picked_ids(self) -> Array:
        selection = self.table.selectionModel().selection()
        rows = [np.arange(selection.at(k).top(), selection.at(k).bottom() + 1) for k in range(selection.count())]
        return (
            self.model.scene.data.row_ids(np.unique(np.concatenate(rows)))
            if rows and self.model.scene
            else np.empty(0, int)
        )

    def _picked(self) -> None:
        if not self._syncing:
            selected = tuple(self._picked_ids()[:500].tolist())
            self.changed("selected", selected)
            self.session.look_at(selected=selected)

    def _arrange_columns(self, scene: Scene) -> None:
        header, metrics = self.table.horizontalHeader(), self.fontMetrics()
        inputs, results = range(1, scene.inputs + 1), range(scene.inputs + 1, len(self.model.headings))
        order = [*results, *inputs] if scene.inputs > 3 else [*inputs, *results]  # keeps the fit in sight
        for place, k in enumerate(order, 1):
            header.moveSection(header.visualIndex(k), place)
        for k, heading in enumerate(self.model.headings):
            texts = [self.model.data(self.model.index(position, k)) for position in range(min(len(scene.data), 20))]
            texts += [heading + "  ", f"{len(scene.data)}000" if k == 0 else "-0.000000"]
            widest = max(map(metrics.horizontalAdvance, texts))
            self.table.setColumnWidth(k, min(widest, 11 * metrics.height()) + 14)

    def draw(self, scene: Scene) -> None:
        self._syncing = True
        reset = self.changed("rows", scene.subject, len(scene.data), scene.output, has_intervals(scene))
        self.model.show_scene(scene, reset)
        self.table.viewport().update()
        if reset:
            self._arrange_columns(scene)
        if self.changed("selected", scene.selected):
            self.table.clearSelection()
            for position in scene.rows_of(np.array(scene.selected[:1], int)).tolist():
                flags = QItemSelectionModel.SelectionFlag.ClearAndSelect | QItemSelectionModel.SelectionFlag.Rows
                self.table.selectionModel().setCurrentIndex(self.model.index(position, 0), flags)
        self._syncing = False
        for widget in (self.toggle, self.delete):
            widget.setEnabled(bool(scene.selected))
        self.restore.setEnabled(bool(len(scene.problem.excluded)))
        self.count.setText(
            tr("{excluded:,} of {count:,} rows excluded", excluded=len(scene.problem.excluded), count=len(scene.data))
        )
