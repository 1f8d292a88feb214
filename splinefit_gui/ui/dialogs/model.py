"""A saved model without its data: see it, ask it for values, and pass it on."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QDialog, QFormLayout, QMenu, QWidget

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import phrase, tr
from splinefit_gui.data.typing_in import parse_value
from splinefit_gui.models.model import Model
from splinefit_gui.models.uncertainty import BAND_NAMES, PREDICTION, USUAL_LEVEL
from splinefit_gui.reporting.numbers import number
from splinefit_gui.ui.plotting.plot import Plot
from splinefit_gui.ui.scene import Quantity
from splinefit_gui.ui.theme import colour, pen, theme
from splinefit_gui.ui.widgets import Choice, button, column, frame, label, line_edit, row, scrolled, show_text

_POINTS = 400


class ModelDialog(QDialog):
    def __init__(
        self,
        parent: QWidget,
        name: str,
        model: Model,
        predict: Callable[[], Any],
        check: Callable[[], Any],
        exports: Mapping[str, Callable[[], Any]],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(name)
        self.model = model
        support = model.support
        self.quantities = [
            Quantity.of_levels(name, model.categories[name])
            if scale.codes
            else Quantity(name, log=bool(scale.log_floor and low > 0), date=name in model.dates)
            for name, scale, low in zip(model.inputs, model.scaling.inputs, support.low, strict=True)
        ]
        start = support.sample(200, np.random.default_rng(0))
        start = start[np.argmin(np.abs(model.scaling.scale_inputs(start)).sum(axis=1))] if len(start) else support.low
        form = QFormLayout()
        self.entries = [line_edit(name, self._show) for name in model.inputs]
        self.levels: dict[int, Choice] = {}
        for k, (entry, quantity, value) in enumerate(zip(self.entries, self.quantities, start, strict=True)):
            entry.setText(quantity.text(value, 4))
            if quantity.codes:
                self.levels[k] = Choice(
                    quantity.name, lambda _: self._show(), dict(zip(quantity.codes, quantity.levels, strict=True))
                )
                self.levels[k].select(value)
            form.addRow(label(quantity.name), self.levels.get(k, entry))
        self.along = Choice(tr("Along"), lambda _: self._show(), dict(enumerate(model.inputs)))
        self.along.select(next((k for k in range(len(model.inputs)) if k not in self.levels), 0))
        self.output = Choice(tr("Output"), lambda _: self._show(), dict(enumerate(model.outputs)))
        for choice in (self.along, self.output):
            form.addRow(choice.accessibleName(), choice)
            form.setRowVisible(choice, choice.count() > 1)
        self.value = label("", "figure")
        self.interval = label("", "muted", wrap=True)
        self.problem = label("", "problem", wrap=True)
        self.plot = Plot(phrase("The model"))
        self._drawn: list[Any] = []
        export, menu = button(tr("Export"), lambda: None), QMenu(self)
        for text, action in exports.items():
            menu.addAction(text + "…", action)
        export.setMenu(menu)
        side = scrolled(
            frame(
                column(
                    label(model.core.label, "heading", wrap=True), form, self.value, self.interval, self.problem, None
                )
            )
        )
        side.setFixedWidth(17 * self.fontMetrics().height())
        buttons = row(
            button(tr("Predictions for another file…"), predict),
            button(tr("Check against a file…"), check),
            export,
            None,
            button(tr("Close"), self.reject),
        )
        self.setLayout(column((row(side, (self.plot, 1), spacing=14), 1), buttons, margin=14, spacing=10))
        self.resize(900, 480)
        self.finished.connect(self.deleteLater)
        self._show()

    def _show(self) -> None:
        try:
            values = [
                self.levels[k].value if k in self.levels else parse_value(entry.text())
                for k, entry in enumerate(self.entries)
            ]
        except InputError as error:
            show_text(self.problem, str(error))
            return
        point = np.array([values])
        model, output = self.model, self.output.value
        value, bounds = model.predict_columns(point)[0, output], model.band_columns(point, PREDICTION)
        self.value.setText(number(value, 6))
        texts = [model.outputs[output]]
        if bounds is not None:
            low, high = (number(end, 4) for end in bounds[:, 0, output])
            texts.append(f"{tr(BAND_NAMES[PREDICTION], level=100 * USUAL_LEVEL)}: {low} … {high}")
        self.interval.setText("\n".join(texts))
        show_text(self.problem, "" if model.in_range(point)[0] else tr("This point is outside the range of the data."))
        self._draw(point[0], value)

    def _draw(self, point: np.ndarray, value: float) -> None:
        model = self.model
        along = self.along.value
        output = self.output.value
        tones = theme()
        quantity, points = self.quantities[along], np.tile(point, (_POINTS, 1))
        start, end = quantity.to_plot(np.array([model.support.low[along], model.support.high[along]]))
        room = 0.45 if quantity.codes else 0.0  # beside the first level and the last
        places = np.linspace(start - room, end + room, _POINTS)
        points[:, along] = np.clip(quantity.from_plot(places), model.support.low[along], model.support.high[along])
        curve = model.predict_columns(points)[:, output]
        for item in self._drawn:
            self.plot.box.removeItem(item)
        items = []
        self.plot.label(quantity, Quantity(model.outputs[output]))
        if (bounds := model.band_columns(points, PREDICTION)) is not None:
            edges = (pg.PlotCurveItem(places, edge[:, output]) for edge in bounds)
            items.append(pg.FillBetweenItem(*edges, brush=colour(tones.accent, 0.15)))
        items.append(pg.PlotCurveItem(places, curve, pen=pen(tones.accent, 1, dashed=True), antialias=True))
        supported = np.where(model.in_range(points), curve, np.nan)
        items.append(pg.PlotCurveItem(places, supported, pen=pen(tones.accent, 2), connect="finite", antialias=True))
        items.append(pg.ScatterPlotItem(quantity.to_plot(point[[along]]), [value], size=9, pen=None, brush=tones.mark))
        self._drawn = [self.plot.add(item) for item in items]
        heights = curve if bounds is None else bounds[:, :, output]
        margin = 0.05 * (np.ptp(heights) or 1)
        self.plot.home((places[0], places[-1]), (heights.min() - margin, heights.max() + margin), reset=True)
