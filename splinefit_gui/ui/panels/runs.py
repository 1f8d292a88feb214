"""The Runs panel: every fit so far, to sort, compare, rename, pin, restore or delete."""

from functools import partial
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QIcon, QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem, QWidget

from splinefit_gui.base.language import tr
from splinefit_gui.fitting.core.settings import as_text
from splinefit_gui.fitting.methods.table import settings_of
from splinefit_gui.project.differences import listed_names
from splinefit_gui.project.document import Run
from splinefit_gui.reporting.numbers import number, seconds
from splinefit_gui.ui.panels.lists import WrappingList
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.theme import colour, icon, theme
from splinefit_gui.ui.widgets import column, icon_button, label, plain_tip, row


class _Item(QTreeWidgetItem):
    def __init__(self, run: Run, name: str, comparable: bool) -> None:
        report = run.result.summary
        error = number(run.result.error, 3 if comparable else 2)
        if 0 < run.result.error < 1e-3:  # short, to leave room for the name
            error = f"{run.result.error:.1e}".replace("e-0", "e-")
        super().__init__(
            [
                str(run.number),
                name,
                error if comparable else f"({error})",
                str(report.size),
                seconds(report.seconds),
            ]
        )
        self.run, self.name, self.comparable = run, name, comparable
        self.keys: tuple[Any, ...] = (
            run.number,
            run.title,
            (not comparable, run.result.error),
            report.size,
            report.seconds,
        )
        self.setFlags(self.flags() | Qt.ItemFlag.ItemIsEditable)
        self.setIcon(1, icon("pin", theme().accent) if run.pinned else QIcon())
        defaults = {setting.name: setting.default for setting in settings_of(run.request.method)}
        changed = [f"{key} = {as_text(value)}" for key, value in run.request.settings.items() if value != defaults[key]]
        columns = f"{', '.join(report.inputs)} → {', '.join(run.result.model.outputs)}"
        cost = f"{tr('Size')} {report.size:,}, {seconds(report.seconds)}"
        self.setToolTip(1, plain_tip("\n".join([name, columns, cost, *changed])))
        if not comparable:
            self.setForeground(2, colour(theme().muted))
            self.setToolTip(
                2, plain_tip(tr("Measured on other rows or another split, so not comparable with the run on show."))
            )

    def __lt__(self, other: QTreeWidgetItem) -> bool:
        k = self.treeWidget().sortColumn()
        return isinstance(other, _Item) and self.keys[k] < other.keys[k]


class RunsPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.tree = WrappingList(tr("Runs"), ["#", tr("Name"), "RMSE", tr("Size"), tr("Time")], stretched=1)
        self.tree.setAccessibleDescription(tr("Select two or more runs to compare them."))
        self.tree.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.tree.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
        self.tree.setSortingEnabled(True)
        self.tree.sortByColumn(0, Qt.SortOrder.DescendingOrder)
        self.tree.header().setSortIndicatorShown(False)
        self.tree.itemSelectionChanged.connect(self._picked)
        self.tree.itemChanged.connect(self._renamed)
        self.tree.itemActivated.connect(self._restore)
        commands = {
            "reset": (tr("Restore this run's settings and rows"), self._restore, None),
            "rename": (tr("Rename"), self._rename, "F2"),
            "pin": (tr("Pin, so that it is never dropped"), self._pin, None),
            "delete": (tr("Delete"), self._delete, "Del"),
        }
        self.buttons = {picture: icon_button(picture, name, slot) for picture, (name, slot, _) in commands.items()}
        for _, slot, key in commands.values():
            if key:
                QShortcut(QKeySequence(key), self.tree, slot, context=Qt.ShortcutContext.WidgetShortcut)
        self.hint = label(tr("Select several to compare."), "muted", wrap=True)
        self.setLayout(
            column(
                row(label(tr("Runs"), "heading"), None, *self.buttons.values(), spacing=1),
                (self.tree, 1),
                self.hint,
                spacing=2,
            )
        )
        self._syncing = False
        # Later, since the change may come from one of the very items that it replaces.
        self._later = QTimer(self, singleShot=True, interval=0)
        self._later.timeout.connect(self._show)
        session.document_changed.connect(self._later.start)
        self._show()

    def resizeEvent(self, _: QResizeEvent) -> None:
        for k in (3, 4):  # the name needs the room more
            self.tree.setColumnHidden(k, self.width() < 24 * self.fontMetrics().height())

    def items(self) -> list[_Item]:
        return [
            item for k in range(self.tree.topLevelItemCount()) if isinstance(item := self.tree.topLevelItem(k), _Item)
        ]

    def _selected(self) -> list[Run]:
        return [item.run for item in self.tree.selectedItems() if isinstance(item, _Item)]

    def _picked(self) -> None:
        if not self._syncing and (runs := self._selected()):
            self.session.show_runs(runs)

    def _restore(self) -> None:
        for run in self._selected()[:1]:
            self.session.travel(partial(self.session.document.restore, run))

    def _rename(self) -> None:
        for item in self.tree.selectedItems()[:1]:
            self.tree.editItem(item, 1)

    def _renamed(self, item: QTreeWidgetItem) -> None:
        if isinstance(item, _Item) and item.text(1) != item.name:
            self.session.document.edit_run(item.run.number, name=item.text(1).strip())

    def _pin(self) -> None:
        for run in self._selected():
            self.session.document.edit_run(run.number, pinned=not run.pinned)

    def _delete(self) -> None:
        if runs := self._selected():
            self.session.document.delete_runs([run.number for run in runs])

    def _show(self) -> None:
        state = self.session.state
        self._syncing = True
        names, is_grouped = listed_names(state.runs), bool(state.problem and state.problem.by)
        wanted = {run: (names[run], state.run is None or run.comparable_with(state.run)) for run in state.runs}
        for item in self.items():
            if wanted.get(item.run) == (item.name, item.comparable):
                del wanted[item.run]
            else:
                self.tree.takeTopLevelItem(self.tree.indexOfTopLevelItem(item))
        self.tree.addTopLevelItems([_Item(run, *shown) for run, shown in wanted.items()])
        for item in self.items():
            item.setSelected(item.run.number in (self.session.compared or (state.current,)) and not is_grouped)
        if wanted and (selected := self.tree.selectedItems()):
            self.tree.scrollToItem(selected[0])
        for widget in self.buttons.values():
            widget.setEnabled(bool(self.tree.selectedItems()))
        self.hint.setVisible(len(state.runs) in (2, 3) and not self.session.compared)
        self._syncing = False
