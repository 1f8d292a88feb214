"""The paper's figure 1, and its tables 1 and 2, for the network on show."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QTableView

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.language import tr
from splinefit_gui.fitting.preparing.own_grid import rows_used
from splinefit_gui.models.cores.paper import PaperNetwork
from splinefit_gui.models.model import Model
from splinefit_gui.project.paper import TARGETS, table_2
from splinefit_gui.reporting.numbers import number, seconds
from splinefit_gui.reporting.report import Report
from splinefit_gui.ui.background import Latest
from splinefit_gui.ui.flow import Flow
from splinefit_gui.ui.plotting.diagram import Diagram, Neuron, Wiring
from splinefit_gui.ui.plotting.legend import Legend
from splinefit_gui.ui.scene import Scene
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.tabs.network.page import Page
from splinefit_gui.ui.theme import theme
from splinefit_gui.ui.widgets import (
    SCREEN_ONLY,
    Slider,
    cell_table,
    column,
    fill_table,
    frame,
    hint,
    label,
    named,
    scrolled,
    show_text,
)

_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def _indexed(letter: str, index: int) -> str:
    return letter + str(index).translate(_LOWERED)


def _lines(model: Model, core: PaperNetwork) -> list[Array]:
    """The grid, in the user's units."""
    return [
        model.scaling.inputs[k].from_scaled(nodes)
        for k, nodes in zip(model.scaling.used, (core.x_nodes, core.y_nodes), strict=True)
    ]


class FigurePage(Page):
    def __init__(self, session: Session, refresh: Callable[[], None]) -> None:
        super().__init__(session, refresh)
        self.diagram = Diagram()
        self.legend = Legend()
        self.count = label("", "heading", wrap=True)
        self.line = label("", "muted", wrap=True)
        self.column = named(
            Slider(100), tr("y line"), tr("Each y line of the grid has its own column of output weights.")
        )
        self.column.setValue(session.view.get("y line", 75))
        self.column.valueChanged.connect(lambda share: session.choose_view("y line", share))
        self.column.setProperty(SCREEN_ONLY, True)
        self.legend.show_entries(
            [("line", theme().bad, tr("positive weight")), ("line", theme().accent, tr("negative weight"))]
        )
        self.picture = frame(
            column(
                self.count,
                self.legend,
                (self.diagram, 1),
                frame(Flow(self.line, (self.column, 1))),
                spacing=0,
                margin=(6, 2, 6, 0),
            )
        )
        self.setLayout(column((self.picture, 1), spacing=0))

    def draw(self, scene: Scene, model: Model, core: PaperNetwork) -> None:
        across, up = _lines(model, core)
        neurons = len(core.weights)
        names = [model.inputs[k] for k in model.scaling.used]
        j = round(self.column.value() / 100 * (len(up) - 1))
        weights = core.weights[:, j, scene.output]
        captions = ["1", "x", "x²", "x³", *(f"φ(x − {_indexed('x', i)})" for i in range(1, neurons - 3))]

        def of_neuron(neuron: Neuron) -> str:
            depth, i = neuron
            knot = f", {_indexed('x', i - 3)} = {number(across[i - 3])}" if i > 3 else ""
            return f"{_indexed('γ', i)} = {captions[i]}{knot}" if depth == 1 else "Σ wᵢ γᵢ"

        def of_link(start: Neuron, _: int) -> str:
            return (
                f"{_indexed('w', start[1])} = {number(weights[start[1]])}"
                if start[0]
                else tr("Every input weight is 1.")
            )

        self.diagram.show_wiring(
            Wiring([np.ones((2, neurons)), weights[:, None]], names, [scene.target.name], of_neuron, of_link, captions)
        )
        self.count.setText(
            tr(
                "n = {n}: {count} hidden neurons, and {weights:,} weights",
                n=neurons - 3,
                count=neurons,
                weights=neurons**2,
            )
        )
        self.line.setText(tr("Output weights for {name} = {value:+.3g}", name=names[1], value=up[j]))


class _Grid(QAbstractTableModel):
    """Up to 300 lines each way, so only the cells in sight are written."""

    def __init__(self) -> None:
        super().__init__()
        self.headings: list[list[str]] = [[], []]
        self.values = np.empty((0, 0))

    def show(self, headings: list[list[str]], values: Array) -> None:
        self.beginResetModel()
        self.headings, self.values = headings, values
        self.endResetModel()

    def rowCount(self, _: object = None) -> int:
        return len(self.headings[0])

    def columnCount(self, _: object = None) -> int:
        return len(self.headings[1])

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        return (
            self.headings[orientation == Qt.Orientation.Horizontal][section]
            if role == Qt.ItemDataRole.DisplayRole
            else None
        )

    def data(self, index: QModelIndex | QPersistentModelIndex, role: int = 0) -> Any:
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignCenter
        return number(self.values[index.row(), index.column()], 5) if role == Qt.ItemDataRole.DisplayRole else None


class SamplesPage(Page):
    def __init__(self, session: Session, refresh: Callable[[], None]) -> None:
        super().__init__(session, refresh)
        self.grid = _Grid()
        self.table = named(QTableView(), tr("The sampling grid"))
        self.count = label("", "heading", wrap=True)
        self.grid.setParent(self)
        self.table.setModel(self.grid)
        self.table.setTabKeyNavigation(False)
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.table.horizontalHeader().setDefaultSectionSize(
            self.fontMetrics().horizontalAdvance("y₀₀₀ = -0.000e-0") + 12
        )
        self._shown: object = None
        self.setLayout(column(self.count, (self.table, 1), margin=(6, 2, 0, 0)))

    def draw(self, scene: Scene, model: Model, core: PaperNetwork) -> None:
        if (core, scene.output) == self._shown:
            return
        self._shown = (core, scene.output)
        lines = _lines(model, core)
        used = scene.data if scene.own_grid else rows_used(scene.problem.dataset(), scene.method, model)
        order = np.lexsort(used.x[:, model.scaling.used[::-1]].T)
        if len(order) != len(lines[0]) * len(lines[1]):  # the rows have changed, and their fit is still to come
            return
        headings = [
            [f"{_indexed(letter, i)} = {number(round(value, 14), 4)}" for i, value in enumerate(line)]
            for letter, line in zip("xy", lines, strict=True)
        ]
        self.grid.show(headings, used.y[order, scene.output].reshape(len(lines[0]), -1))
        self.count.setText(
            tr(
                "n = {n}: (n + 1) × (n + 3) = {count:,} samples of {name}",
                n=len(lines[0]) - 1,
                count=len(order),
                name=scene.target.name,
            )
        )


def _column(report: Report) -> dict[str, str]:
    own = report.outputs[0].validation
    return {
        tr("Time"): seconds(report.seconds),
        "n_max": number(report.figure("n_max")),
        tr("Hidden neurons"): str(round(report.size**0.5)),
        tr("Total error"): number(report.figure("total_error"), 3),
        tr("Relative error at (−0.984, 0.975)"): number(report.figure("table_2_relative_error"), 3),
        tr("RMSE between the nodes"): number(own and own.rmse, 3),
        tr("Largest error"): number(own and own.largest, 3),
    }


class TargetsPage(Page):
    def __init__(self, session: Session, refresh: Callable[[], None]) -> None:
        super().__init__(session, refresh)
        self.table, self.state, self.fits = cell_table(tr("Both targets")), hint(), Latest(session, self, refresh)
        self._shown: object = None
        notes = [f"{tr('Target {number}', number=k)}: {target.source.formula}" for k, target in enumerate(TARGETS, 1)]
        notes.append(
            tr(
                "The paper's own table and its second target are lost, so these are computed here, with a stand-in. It reports total errors near 1e-24, in 0.2 to 0.3 s on a Pentium E5200."
            )
        )
        self.picture = frame(
            column(
                self.table, self.state, *(label(note, "muted", wrap=True) for note in notes), None, margin=(6, 2, 6, 0)
            )
        )
        self.setLayout(column(scrolled(self.picture)))

    def draw(self, scene: Scene, model: Model, core: PaperNetwork) -> None:
        is_known = self.fits.ask(scene.request, lambda: table_2(scene.request))
        show_text(self.state, self.fits.failure if is_known else tr("Fitting…"))
        self.table.setVisible(is_known and self.fits.value is not None)
        if is_known and self.fits.value and self.fits.value is not self._shown:
            self._shown = self.fits.value
            columns = list(map(_column, self.fits.value))
            headings = ["", *(tr("Target {number}", number=k + 1) for k in range(len(columns)))]
            fill_table(self.table, headings, [[name, *(each[name] for each in columns)] for name in columns[0]])
            self.table.setFixedHeight((len(columns[0]) + 2) * self.table.verticalHeader().defaultSectionSize())
