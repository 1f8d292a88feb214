"""Slices: a curve for each input through a movable point, a map over any two, and the extremes."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLineEdit
from shiboken6 import isValid

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import phrase, tr
from splinefit_gui.data.typing_in import parse_value
from splinefit_gui.models.model import Model
from splinefit_gui.reporting.answers.kinds import KINDS
from splinefit_gui.reporting.numbers import number
from splinefit_gui.ui.flow import Flow
from splinefit_gui.ui.plotting.colours import ColourBar, ColourScale
from splinefit_gui.ui.plotting.curves import ModelCurve, intervals_at
from splinefit_gui.ui.plotting.maps import MapPlot, sheet_through
from splinefit_gui.ui.plotting.plot import Plot
from splinefit_gui.ui.scene import Quantity, Scene, among
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.tabs.view import View
from splinefit_gui.ui.tasks import Task
from splinefit_gui.ui.theme import pen, theme
from splinefit_gui.ui.widgets import (
    SCREEN_ONLY,
    Choice,
    button,
    clear,
    column,
    frame,
    label,
    line_edit,
    row,
    scrolled,
    set_text,
    tight_grid,
)

_SENSES = ("max", "min")
_MOST_SLICES = 40


class _Extreme(NamedTuple):
    point: Array
    value: float
    row: int  # where the measured values have theirs


def _extreme_of(scene: Scene, model: Model, sense: str) -> _Extreme:
    data = scene.data
    y = np.where(among(data.row_ids(), scene.problem.excluded), np.nan, data.y[:, scene.output])
    row = int(np.argmax(np.nan_to_num(y if sense == "max" else -y, nan=-np.inf)))
    best = model.optimum(sense, output=scene.column)
    return _Extreme(best.point, best.value, row)


class _Slice:
    def __init__(self, tab: "SlicesView", k: int, quantity: Quantity) -> None:
        name, levels = quantity.name, dict(zip(quantity.codes, quantity.levels, strict=True))
        self.plot = Plot(phrase("Slice along {name}"), name)
        self.plot.box.setMouseEnabled(False, False)
        self.plot.setMinimumHeight(10 * tab.fontMetrics().height())
        self.curve, self.dot = ModelCurve(self.plot), self.plot.dots(theme().mark, 9, depth=12)
        self.line = self.plot.add(pg.InfiniteLine(pen=pen(theme().mark, 1.5)), 11)
        self.line.setData(0, SCREEN_ONLY)
        self.entry: QLineEdit = line_edit(name, lambda: tab.typed(k))
        self.entry.setFixedWidth(7 * tab.fontMetrics().height())
        self.slope = label("", "muted")
        self.level = Choice(name, lambda code: tab.move_to({k: code}), levels).roomy()
        controls = [self.level] if levels else [self.entry, self.slope]

        def move(point: QPointF, *_: bool) -> bool:
            tab.move_to({k: self.plot.values_at(point)[0]})
            return True

        self.plot.box.dragged = move
        self.plot.clicked.connect(move)
        self.layout = column((self.plot, 1), frame(Flow(*controls, margin=(18, 0, 6, 4))), spacing=0)


class SlicesView(View):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.point = np.empty(0)
        self.slices: list[_Slice] = []
        self.prediction, self.detail = label("", "heading", wrap=True), label("", "muted", wrap=True)
        self.extremes = {sense: label("", "muted", wrap=True) for sense in _SENSES}
        self._found: dict[str, Array] = {}
        self._search: Task | None = None
        self.jumps = {
            sense: button(text, partial(self._jump, sense), tip=tr("Moves the point there."))
            for sense, text in (("max", tr("Maximum")), ("min", tr("Minimum")))
        }
        self.map, self.bar = MapPlot(phrase("Surface over two inputs")), ColourBar()
        self.marker = self.map.dots(theme().mark, 13, hollow=True, depth=12)
        self.map.box.setMouseEnabled(False, False)
        self.map.box.dragged = self._drag_on_map
        self.map.clicked.connect(self._drag_on_map)
        self.pair = [Choice(name, lambda _: self.refresh()) for name in (tr("Input across"), tr("Input up"))]
        self.surface = frame(
            column(
                row((self.pair[0], 1), label("×"), (self.pair[1], 1), margin=(18, 0, 6, 0)),
                (row((self.map, 1), self.bar, spacing=0), 1),
                spacing=0,
            )
        )
        self.grid = tight_grid()
        self.halves = row((scrolled(frame(self.grid)), 1), (self.surface, 1), spacing=0)
        self.plots = frame(self.halves)
        ends = frame(
            Flow(
                *(part for sense in _SENSES for part in (self.jumps[sense], self.extremes[sense])), margin=(6, 2, 6, 0)
            )
        )
        self.setLayout(
            column(
                frame(Flow(self.prediction, self.detail, margin=(6, 4, 6, 0), spacing=10)),
                (self.plots, 1),
                ends,
                spacing=2,
            )
        )

    def suits(self, scene: Scene) -> bool:
        return self.session.view.get("ask") not in KINDS

    def move_to(self, values: dict[int, float]) -> None:
        self.point[list(values)] = list(values.values())
        self.session.view["point"] = self.point.tolist()
        self.refresh()

    def _jump(self, sense: str) -> None:
        self.move_to(dict(enumerate(self._found[sense])))

    def typed(self, k: int) -> None:
        try:
            self.move_to({k: parse_value(self.slices[k].entry.text())})
        except InputError as error:
            self.detail.setText(str(error))

    def _drag_on_map(self, point: QPointF, *_: bool) -> bool:
        self.move_to(dict(zip((choice.value for choice in self.pair), self.map.values_at(point), strict=True)))
        return True

    def _rebuild(self, scene: Scene, columns: int) -> None:
        clear(self.grid)
        view = self.session.view
        kept = view.get("point", ()) if view.get("point for") == list(scene.data.inputs) else ()
        self.point = np.array(kept, float) if len(kept) == scene.inputs else scene.cloud.centre.copy()
        for k, levels in scene.data.levels.items():
            if self.point[k] not in levels.values():
                self.point[k] = scene.cloud.centre[k]
        self.session.view.update({"point": self.point.tolist(), "point for": list(scene.data.inputs)})
        self.slices = [_Slice(self, k, scene.input(k)) for k in range(min(scene.inputs, _MOST_SLICES))]
        for k, part in enumerate(self.slices):
            self.grid.addLayout(part.layout, *divmod(k, columns))
        for k in range(20):
            self.grid.setColumnStretch(k, int(k < columns))
        for k, choice in enumerate(self.pair):
            choice.offer({each: scene.data.inputs[each] for each in scene.numbers})
            choice.select(scene.numbers[k] if k < len(scene.numbers) else None)
        self.halves.setStretch(0, 1 if columns == 1 else 3)
        self.halves.setStretch(1, 1 if columns == 1 else 2)

    def resizeEvent(self, _: QResizeEvent) -> None:
        self.refresh()

    def draw(self, scene: Scene) -> None:
        is_wide = self.width() > 28 * self.fontMetrics().height()
        columns = 2 if scene.inputs > 2 and self.width() > 42 * self.fontMetrics().height() else 1
        if self.changed("inputs", scene.subject, columns, scene.data.levels):
            self._rebuild(scene, columns)
        has_map = len(scene.numbers) > 1 and is_wide
        self.surface.setVisible(has_map)
        value = scene.predict(self.point[None])
        self._draw_slices(scene, value, columns)
        self._show_prediction(scene, value[0])
        if has_map:
            self._draw_map(scene)
        settled = scene.model.core if scene.model and not scene.running else None
        if self.changed("extremes", settled, scene.output):
            self._find_extremes(scene)

    def _draw_slices(self, scene: Scene, value: Array, columns: int) -> None:
        """`value` holds the one prediction at the point."""
        model, target = scene.model, scene.target
        slopes = model.gradient(self.point[None]).reshape(-1, scene.inputs)[scene.output] if model else None
        low, high = scene.target_span()
        if np.isfinite(height := float(target.to_plot(value)[0])):  # the point may lie beyond every measured value
            low, high = min(low, height - 0.08 * (high - height)), max(high, height + 0.08 * (height - low))
        for k, part in enumerate(self.slices):
            quantity = scene.input(k)
            place = quantity.to_plot(self.point[k : k + 1])
            part.plot.hidden_label = target.name
            part.plot.label(quantity, target if k % columns == 0 else Quantity("", target.log))
            part.plot.home(scene.span(k, 0.03), (low, high))
            part.curve.show(scene, self.point, k, 160 if scene.inputs > 1 else 600)
            part.line.setValue(place[0])
            part.dot.setData(*((place, part.plot.tame(value)) if model else ([], [])))
            part.level.select(self.point[k])
            set_text(part.entry, quantity.text(self.point[k], 7))
            if quantity.date:
                part.entry.setFixedWidth(11 * self.fontMetrics().height())
            part.slope.setText("" if slopes is None else tr("slope {value}", value=number(slopes[k], 3)))

    def _show_prediction(self, scene: Scene, value: float) -> None:
        model, point = scene.model, self.point[None]
        self.prediction.setText(f"{scene.target.name} = {number(value, 7)}" if model else "")
        details = intervals_at(model, point, scene.output) if model else []
        if model and not model.in_range(point)[0]:
            details.append(tr("No data supports this point."))
        self.detail.setText("   ".join(details))

    def _draw_map(self, scene: Scene) -> None:
        pair, scale = [choice.value for choice in self.pair], ColourScale.of_output(scene)
        if pair[0] == pair[1]:
            pair[1] = next(k for k in scene.numbers if k != pair[0])
            self.pair[1].select(pair[1])
        quantities, spans = tuple(map(scene.input, pair)), tuple(map(scene.span, pair))
        self.map.label(*quantities)
        self.map.home(spans[0], spans[1])
        self.marker.setData(
            *(quantity.to_plot(self.point[k : k + 1]) for quantity, k in zip(quantities, pair, strict=True))
        )
        if self.changed(
            "map", scene.model, scene.output, pair, np.delete(self.point, pair).tolist(), scale, quantities
        ):
            self.map.show_sheet(sheet_through(scene, self.point, pair, 60), scale)
            self.bar.show_scale(scale, scene.target.name)

    def _find_extremes(self, scene: Scene) -> None:
        self.session.abandon(self._search)
        self._found = {}
        for sense in _SENSES:
            self.jumps[sense].setEnabled(False)
        model, data = scene.model, scene.data
        if model is None or scene.running:
            return

        def search(_: Task) -> dict[str, _Extreme]:
            return {sense: _extreme_of(scene, model, sense) for sense in _SENSES}

        def show(task: Task) -> None:
            if not (task.value and isValid(self)):
                return
            for sense, extreme in task.value.items():
                self._found[sense] = extreme.point
                self.jumps[sense].setEnabled(True)
                text = tr(
                    "{value} (measured: {measured}, row {row})",
                    value=number(extreme.value, 5),
                    measured=number(data.y[extreme.row, scene.output], 5),
                    row=data.row_ids([extreme.row])[0] + 1,
                )
                self.extremes[sense].setText(text)

        self._search = self.session.start(search, show)
