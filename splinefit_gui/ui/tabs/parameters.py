"""Under an equation's plot: the equation, and a table in which its parameters are read, moved, fixed and bounded."""

import re
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QHeaderView, QMenu, QTableWidget, QTableWidgetItem, QWidget

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import phrase, tr
from splinefit_gui.data.editing import read_cell
from splinefit_gui.expressions.printing import Latex, Markup, Notation
from splinefit_gui.fitting.core.settings import AUTO
from splinefit_gui.fitting.parameter_maps import reaches
from splinefit_gui.models.cores.core import Core
from splinefit_gui.models.cores.equation import Equation
from splinefit_gui.models.cores.levels import ByLevel
from splinefit_gui.reporting.as_text import parameter_texts
from splinefit_gui.reporting.numbers import number
from splinefit_gui.reporting.report import Parameter
from splinefit_gui.ui.scene import Scene
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.unfolding import level_names
from splinefit_gui.ui.widgets import Slider, button, cell_table, column, fill_table, named, plain_tip, rich_label, row

_HEADINGS = (
    phrase("Parameter"), phrase("Value ± standard error"), phrase("95% interval"), "",
    phrase("Shared"), phrase("Fixed"), phrase("Start from"), phrase("Least"), phrase("Most"),
)  # fmt: skip
NAME, VALUE, INTERVAL, SLIDER, SHARED, FIXED, START, LEAST, MOST = range(len(_HEADINGS))
_STEPS = 400
_MOST_ROWS_IN_SIGHT = 7


def _has_levels(scene: Scene) -> bool:
    return bool(scene.model and isinstance(scene.model.core, ByLevel))


def _estimates(scene: Scene, core: Equation) -> tuple[list[Parameter], list[Parameter]]:
    """The parameters of the output on show, and its derived quantities. Only a finished fit gives them errors."""
    if not (
        scene.result and scene.model and scene.result.model.core is scene.model.core and scene.result.summary.parameters
    ):
        return [Parameter(*pair) for pair in zip(core.parameters, core.values[scene.output].tolist(), strict=True)], []
    report, outputs = scene.result.summary, len(core.values)
    parameters, derived = (
        list(each[scene.output * len(each) // outputs :][: len(each) // outputs])
        for each in (report.parameters, report.derived)
    )
    return parameters, derived


def parameters_of(scene: Scene, core: Equation) -> list[Parameter]:
    return [each for own in _estimates(scene, core) for each in own]


def share(session: Session, name: str, is_shared: bool, winner: str) -> None:
    """After a ranking, this opens its `winner`."""
    settings = session.state.settings
    others = [each for each in settings["shared"] or () if each != name and settings["equation"] != AUTO]
    opened = {"equation": winner} if settings["equation"] == AUTO else {}
    shared = [*others, name] if is_shared else others
    session.configure({**opened, "shared": shared or None}, always=True)


def _typed_text(value: float | None) -> str:
    return "" if value is None else number(value, 10)


class ParametersPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.equation = rich_label()
        self.table = cell_table(tr("Parameters"))
        triggers = QTableWidget.EditTrigger
        self.table.setEditTriggers(triggers.DoubleClicked | triggers.EditKeyPressed | triggers.AnyKeyPressed)
        self.table.setShowGrid(False)
        self.table.setToolTip(
            plain_tip(tr("Double-click a value to fix it, or an empty cell to give a start or a bound."))
        )
        self.table.itemChanged.connect(self._edited, Qt.ConnectionType.QueuedConnection)
        self.copy = button(tr("Copy"), lambda: None)
        menu = QMenu(self)
        for text, make in (
            (tr("The equation with its values, as text"), self.as_text),
            (tr("The equation and its parameters, as LaTeX"), self.as_latex),
            (tr("The table, for a spreadsheet"), self.as_cells),
        ):
            menu.addAction(text, lambda make=make: QGuiApplication.clipboard().setText(make()))
        self.copy.setMenu(menu)
        self.setLayout(column(row((self.equation, 1), self.copy), self.table, spacing=3, margin=(6, 4, 0, 0)))
        self.sliders: list[Slider] = []
        self._spans: dict[str, tuple[float, float]] = {}
        self._built: object = None
        self._names: list[str] = []  # of the parameter in each row; with levels, one has several rows
        self._scene: Scene | None = None

    def _shown(self) -> tuple[Scene, Equation]:
        core = self._scene and self._scene.equation
        assert self._scene and core
        return self._scene, core

    def as_text(self) -> str:
        scene, core = self._shown()
        parts: list[tuple[str, Core]] = [("", core)]
        if scene.model and isinstance(whole := scene.model.core, ByLevel):
            parts = [
                (f"{name}: ", part) for name, part in zip(level_names(scene.model, whole), whole.parts, strict=True)
            ]
        output = Notation().name(scene.target.name).text
        return "\n".join(
            f"{level}{output} = {Notation().print(part.written(scene.output))}"
            for level, part in parts
            if isinstance(part, Equation)
        )

    def as_latex(self) -> str:
        (scene, core), latex = self._shown(), Latex()
        lines = [f"{latex.name(scene.target.name).text} &= {latex.print(core.tree)}"]
        for each in parameters_of(scene, core):
            value = re.sub(r"e\+?(-?[0-9]+)", r" \\times 10^{\1}", parameter_texts(each)[0]).replace("±", r"\pm")
            lines.append(f"{latex.name(each.name).text} &= {value}")
        return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"

    def as_cells(self) -> str:
        rows = [["name", "value", "standard_error", "low", "high"]]
        for each in parameters_of(*self._shown()):
            name = each.name if each.name[0].isalpha() else "'" + each.name  # a spreadsheet would work out -1/k
            rows.append([name, *("" if value is None else repr(value) for value in each[1:5])])
        return "\n".join(map("\t".join, rows))

    def _set(self, setting: str, name: str, value: Any) -> None:
        """None takes `name` out of the setting. After a ranking, this opens the winner."""
        settings = self.session.state.settings
        given = {} if settings["equation"] == AUTO else settings[setting] or {}
        changed = {key: each for key, each in {**given, name: value}.items() if each is not None}
        winner = {"equation": self._shown()[1].name} if settings["equation"] == AUTO else {}
        self.session.configure({**winner, setting: changed}, always=True)

    def _edited(self, item: QTableWidgetItem) -> None:
        (scene, core), place = self._shown(), item.column()
        name = self._names[item.row()]

        def typed(k: int) -> float | None:
            text = self._item(item.row(), k).text().partition("±")[0].strip()
            return read_cell(text) if text else None

        try:
            if place == SHARED:
                share(self.session, name, item.checkState() == Qt.CheckState.Checked, core.name)
            elif place == FIXED:
                is_fixed = item.checkState() == Qt.CheckState.Checked
                self._set("fixed", name, parameters_of(scene, core)[item.row()].value if is_fixed else None)
            elif place in (VALUE, START):
                is_fixed = place == VALUE or self._item(item.row(), FIXED).checkState() == Qt.CheckState.Checked
                self._set("fixed" if is_fixed else "start", name, typed(place))
            else:
                ends = [typed(LEAST), typed(MOST)]
                self._set("bounds", name, None if ends == [None, None] else ends)
        except InputError as error:
            self.session.complain(error)
            self.display(scene)

    def _slider_value(self, position: int) -> float:
        low, high = self._spans[self._shown()[1].parameters[position]]
        value = low + (high - low) * self.sliders[position].value() / _STEPS
        return min(max(round(value, 3 - int(np.floor(np.log10(high - low)))), low), high)

    def _slid(self, position: int, *_: object) -> None:
        """The curve follows the hand. On release the parameter is fixed there, and the others are fitted again."""
        (scene, core), value = self._shown(), self._slider_value(position)
        if self.sliders[position].isSliderDown() and scene.model:
            moved = core.with_value(scene.output, core.parameters[position], value)
            self.session.hold(scene.problem, replace(scene.model, core=moved, uncertainty=None))
        else:
            self._set("fixed", core.parameters[position], value)

    def _released(self, position: int) -> None:
        if self._shown()[0].held:
            self._slid(position)
            self.session.let_go()

    def _item(self, position: int, k: int) -> QTableWidgetItem:
        item = self.table.item(position, k)
        assert item
        return item

    def _build(self, scene: Scene, core: Equation) -> None:
        self.equation.setText(f"{Markup().name(scene.target.name).text} = {Markup().print(core.tree)}")
        self.table.setRowCount(0)
        fill_table(self.table, list(map(tr, _HEADINGS)), [[""] * len(_HEADINGS)] * len(self._names))
        self.sliders, self._spans = [named(Slider(_STEPS), name) for name in self._names], {}
        self.table.setColumnHidden(SLIDER, _has_levels(scene))
        self.table.setColumnHidden(SHARED, not (_has_levels(scene) or scene.groups))
        self.table.horizontalHeader().setStretchLastSection(_has_levels(scene))
        for position, slider in enumerate(self.sliders):
            slider.valueChanged.connect(partial(self._slid, position))
            slider.sliderReleased.connect(partial(self._released, position))
            self.table.setCellWidget(position, SLIDER, slider)
            for k in (NAME, INTERVAL, SLIDER, SHARED, FIXED):
                self._item(position, k).setFlags(self._item(position, k).flags() & ~Qt.ItemFlag.ItemIsEditable)
        self.table.horizontalHeader().setSectionResizeMode(SLIDER, QHeaderView.ResizeMode.Stretch)
        self.table.horizontalHeader().setMinimumSectionSize(3 * self.fontMetrics().height())

    def _show_controls(self, scene: Scene, core: Equation) -> None:
        fixed, start, bounds, shared = (
            scene.request.settings.get(n) or {} for n in ("fixed", "start", "bounds", "shared")
        )
        every_reach = reaches(core, scene.cloud.x[:400], scene.output)
        for position, name in enumerate(self._names):
            least, most = bounds.get(name, (None, None))
            value, reach = (own[core.parameters.index(name)] for own in (core.values[scene.output], every_reach))
            for k, chosen in ((FIXED, fixed), (SHARED, shared)):
                self._item(position, k).setCheckState(
                    Qt.CheckState.Checked if name in chosen else Qt.CheckState.Unchecked
                )
            for k, each in ((START, start.get(name)), (LEAST, least), (MOST, most)):
                self._item(position, k).setText(_typed_text(each))
            low, high = self._spans.get(name, (np.inf, -np.inf))
            is_bounded = least is not None or most is not None
            keeps_scale = name in fixed and low <= value <= high and not is_bounded  # as one that was just moved does
            if not keeps_scale:
                reach = max(reach, 1e-12 * abs(value))
                low = value - reach if least is None else max(value - reach, least)
                high = value + reach if most is None else min(value + reach, most)
                self._spans[name] = float(low), float(high)
            self.sliders[position].place(round(_STEPS * (value - low) / (high - low)))

    def display(self, scene: Scene) -> None:
        self._scene = scene
        core = self._shown()[1]
        shown = parameters_of(scene, core)
        self.table.blockSignals(True)
        # Columns keep their widths under the hand, or the slider would move away from it.
        mode = QHeaderView.ResizeMode.Fixed if scene.held else QHeaderView.ResizeMode.ResizeToContents
        rows = [each.name.partition(" (")[0] for each in _estimates(scene, core)[0]]
        names = rows if _has_levels(scene) else list(core.parameters)
        if (layout := (core.tree, scene.target.name, names, _has_levels(scene), bool(scene.groups))) != self._built:
            self._built, self._names = layout, names
            self._build(scene, core)
        for k in (NAME, VALUE, INTERVAL):
            self.table.horizontalHeader().setSectionResizeMode(k, mode)
        if not scene.moving:
            self.table.setRowCount(len(shown))
            self._show_controls(scene, core)
        for position in range(self.table.rowCount()):
            texts = (shown[position].name, *parameter_texts(shown[position])) if position < len(shown) else ("",) * 3
            if position >= len(self._names):  # a derived quantity, which has no controls
                for k in range(len(_HEADINGS)):
                    item = QTableWidgetItem()
                    item.setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable)
                    self.table.setItem(position, k, item)
            for k, text in enumerate(texts):
                self._item(position, k).setText(text)
        self.table.blockSignals(False)
        self._fit_height()

    def _fit_height(self) -> None:
        step, header = self.table.verticalHeader().defaultSectionSize(), self.table.horizontalHeader()
        room = int(np.clip(self.window().height() / 4 // step, 2, _MOST_ROWS_IN_SIGHT))
        scrolls = header.length() > self.table.viewport().width()
        bar = self.table.horizontalScrollBar().sizeHint().height() if scrolls else 0
        self.table.setFixedHeight(header.sizeHint().height() + step * min(self.table.rowCount(), room) + bar + 4)
