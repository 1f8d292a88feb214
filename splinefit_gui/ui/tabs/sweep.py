"""The Sweep tab: validation error over one or two settings, filling in as the fits finish."""

from functools import partial
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QGridLayout

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.fitting.core.settings import Setting, as_text
from splinefit_gui.fitting.methods.table import METHODS, settings_of
from splinefit_gui.fitting.sweep import Cell, Summary, Sweep, parse_values, suggested_values, summarise
from splinefit_gui.reporting.numbers import number
from splinefit_gui.ui.plotting.colours import ColourBar, ColourScale
from splinefit_gui.ui.plotting.maps import MapPlot, Sheet
from splinefit_gui.ui.plotting.plot import Legend, padded
from splinefit_gui.ui.scene import Quantity, Scene
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.tabs.view import View
from splinefit_gui.ui.tasks import describe
from splinefit_gui.ui.theme import pen, theme
from splinefit_gui.ui.widgets import Choice, button, column, frame, label, line_edit, row, spin_box


class SweepTab(View):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.summary: Summary | None = None
        self._settings: dict[str, Setting] = {}
        self.names = [
            Choice(name, partial(self._suggest, k)).roomy()
            for k, name in enumerate((tr("First setting"), tr("Second setting")))
        ]
        tip = tr("A list such as 4, 8, 16, or low:high:count.")
        self.values = [
            line_edit(name, lambda: None, tip=tip)
            for name in (tr("Values of the first setting"), tr("Values of the second setting"))
        ]
        self.repeats = spin_box(tr("Repeats"), 1, 100, tr("Each repeat uses another seed."))
        self.repeats.setValue(3)
        self.start = button(tr("Start"), self._start_or_stop, "primary")
        self.best = button(tr("Open the best"), lambda: self._open(self.summary and self.summary.best))
        self.smallest = button(
            tr("Open the smallest adequate"),
            lambda: self._open(self.summary and self.summary.smallest),
            tip=tr("The fewest weights within 10% of the best error."),
        )
        self.status, self.legend = label("", "muted", wrap=True), Legend()
        self.plot, self.bar = MapPlot(tr("Validation error over the settings")), ColourBar()
        self.plot.box.setMouseEnabled(False, False)
        self.plot.readout = self._readout
        self.plot.clicked.connect(lambda point: self._open(self._index_at(point)))
        self.line, self.dots = self.plot.line(theme().accent), self.plot.dots(theme().accent, 7, depth=6)
        self.spread = self.plot.add(pg.PlotCurveItem(pen=pen(theme().accent, 5, alpha=0.3), connect="pairs"))
        self.failed = self.plot.dots(theme().faint, 10, symbol="x", depth=6)
        self.marks = (
            self.plot.dots(theme().truth, 17, hollow=True, depth=8),
            self.plot.dots(theme().bad, 24, hollow=True, depth=8),
        )
        form = QGridLayout()
        for k, text in enumerate((tr("Vary"), tr("and"))):
            for position, widget in enumerate((label(text), self.names[k], self.values[k])):
                form.addWidget(widget, k, position)
        form.addLayout(row(label(tr("Repeats")), self.repeats), 0, 3)
        form.addWidget(self.start, 1, 3)
        form.setColumnStretch(2, 1)
        form.setSpacing(6)
        self.plots = frame(column(self.legend, (row((self.plot, 1), self.bar, spacing=0), 1), spacing=0))
        self.setLayout(
            column(
                form, (self.plots, 1), row((self.status, 1), self.best, self.smallest), spacing=2, margin=(6, 4, 6, 0)
            )
        )
        session.ticked.connect(self._show_cells)

    @property
    def plan(self) -> Sweep | None:
        return self.session.batch.plan if self.session.batch else None

    @property
    def cells(self) -> list[Cell]:
        return list(self.session.batch.cells) if self.session.batch else []

    def _fill_form(self, plan: Sweep) -> None:
        """A view that is made anew, as for another language, shows the sweep that is already there."""
        for choice, entry, (name, values) in zip(self.names, self.values, plan.values.items(), strict=False):
            if name in self._settings:
                choice.select(name)
                entry.setEnabled(True)
                entry.setText(
                    ("; " if any(isinstance(value, list) for value in values) else ", ").join(map(as_text, values))
                )
        self.repeats.setValue(plan.repeats)

    def _suggest(self, k: int, _: object = None) -> None:
        setting = self._settings.get(self.names[k].value)
        self.values[k].setEnabled(setting is not None)
        self.values[k].setText(", ".join(map(as_text, suggested_values(setting))) if setting else "")
        self.values[k].setCursorPosition(0)

    def draw(self, scene: Scene) -> None:
        state = self.session.state
        declared = [
            s
            for s in settings_of(state.request.method)
            if s.applies(state.settings) and (s.slider or s.kind in ("choice", "bool"))
        ]
        if self.changed("settings", state.request.method, [setting.name for setting in declared]):
            self._settings = {setting.name: setting for setting in declared}
            labels = {name: tr(setting.label) for name, setting in self._settings.items()}
            for k, options in enumerate((labels, {None: tr("nothing else"), **labels})):
                self.names[k].offer(options)
                self.names[k].setCurrentIndex(0)
                self._suggest(k)
            if self.plan and self.plan.base.method == state.request.method:
                self._fill_form(self.plan)
        self._show_cells()

    def _start_or_stop(self) -> None:
        if (batch := self.session.batch) and not batch.ended:
            batch.stop()
            return
        try:
            chosen = {
                choice.value: entry.text()
                for choice, entry in zip(self.names, self.values, strict=True)
                if choice.value
            }
            plan = Sweep(
                self.session.state.request,
                {name: parse_values(self._settings[name], text) for name, text in chosen.items()},
                self.repeats.value(),
            )
            self.session.start_batch(plan)
        except InputError as error:
            self.status.setText(str(error))

    def _index_at(self, point: QPointF) -> tuple[int, ...] | None:
        shape = self.plan.shape[:-1] if self.plan else ()
        index = (round(point.x()), round(point.y()))[: len(shape)]
        return index if shape and all(0 <= k < length for k, length in zip(index, shape, strict=True)) else None

    def _readout(self, point: QPointF) -> str:
        if not (self.plan and self.summary and (index := self._index_at(point))):
            return ""
        lines = [
            f"{name} = {as_text(values[k])}" for (name, values), k in zip(self.plan.values.items(), index, strict=True)
        ]
        return "\n".join([*lines, f"RMSE = {number(self.summary.median[index])}"])

    def _open(self, index: Any) -> None:
        """The repeat with the median error, which is the one that the plot shows."""
        cells = sorted((cell for cell in self.cells if cell.place[:-1] == index), key=lambda cell: cell.error)
        if self.plan and cells:
            self.session.set_pace(None)
            self.session.use_request(self.plan.request(cells[(len(cells) - 1) // 2].place))

    def _show_cells(self) -> None:
        plan, cells, batch = self.plan, self.cells, self.session.batch
        running = bool(batch and not batch.ended)
        if not self.isVisible() or not self.changed(
            "cells", id(plan), len(cells), running, self.session.state.request.method
        ):
            return
        self.start.setText(tr("Stop") if running else tr("Start"))
        self.summary = summary = summarise(plan, cells) if plan else None
        for widget in (self.best, self.smallest):
            widget.setEnabled(bool(summary and summary.best))
        self.plot.setVisible(plan is not None)
        self.bar.setVisible(bool(plan and len(plan.values) == 2))
        self.legend.setVisible(plan is not None)
        if not (plan and summary):
            has_settings = METHODS[self.session.state.request.method].settings
            self.status.setText(
                tr("Choose what to vary, then press Start.")
                if has_settings
                else tr("Auto has few settings to vary. Choose another method to sweep its own.")
            )
            return
        status = tr("{done} of {count} fits. Click one to open it.", done=len(cells), count=int(np.prod(plan.shape)))
        if not summary.is_validated:
            status += " " + tr("These are training errors, which favour overfitting, so none is named the best.")
        self.status.setText(describe(batch.error) if batch and batch.error else status)
        self._plot(plan, summary)

    def _plot(self, plan: Sweep, summary: Summary) -> None:
        logs = np.log10(np.clip(np.where(np.isinf(summary.median), np.nan, summary.median), 1e-300, 1e300))
        known, failed = np.isfinite(logs), np.argwhere(np.isinf(summary.median))
        low, high = (float(logs[known].min()), float(logs[known].max())) if known.any() else (-1.0, 0.0)
        labels = {setting.name: tr(setting.label) for setting in settings_of(plan.base.method)}
        quantities = [Quantity(labels[name]) for name in plan.values]
        for side, values in zip(("bottom", "left"), [*plan.values.values(), None], strict=False):
            self.plot.axes[side].setTicks(values and [list(enumerate(map(as_text, values)))[:: len(values) // 13 + 1]])
        self.plot.axes["left"].setWidth(6 * self.fontMetrics().height())
        curve, title = logs.ndim == 1, tr("validation RMSE") if summary.is_validated else tr("training RMSE")
        for item in (self.line, self.dots, self.spread):
            item.setVisible(curve)
        spans = [(-0.5, length - 0.5) for length in logs.shape]
        scale = ColourScale(low, max(min(high, low + 2), low + 1e-3), log=True)
        self.plot.show_sheet(
            None if curve else Sheet(np.arange(logs.shape[0]), np.arange(logs.shape[1]), logs),
            scale,
            contours=False,
            smooth=False,
        )
        if curve:
            ends = np.log10(np.clip(np.column_stack([summary.low, summary.high])[known], 1e-300, 10 ** (high + 0.5)))
            top = padded(min(low, ends.min(initial=low)), max(high, ends.max(initial=high)), 0.1)
            self.plot.label(quantities[0], Quantity(title, log=True))
            self.plot.home(spans[0], top)
            self.line.setData(np.arange(len(logs)), logs)
            self.dots.setData(np.flatnonzero(known), logs[known])
            self.spread.setData(np.repeat(np.flatnonzero(known), 2), ends.ravel())
            self.failed.setData(failed[:, 0], np.full(len(failed), high))
        else:
            self.plot.label(*quantities)
            self.plot.home(spans[0], spans[1])
            self.bar.show_scale(scale, title)
            self.failed.setData(*failed.T)
        for mark, index in zip(self.marks, (summary.best, summary.smallest), strict=True):
            mark.setData(*(([index[0]], [logs[index] if curve else index[1]]) if index else ([], [])))
        keys = []
        if summary.best:
            keys += [("ring", theme().truth, tr("best")), ("ring", theme().bad, tr("smallest adequate"))]
        if curve:
            keys.append(("area", theme().accent, tr("spread over seeds")))
        if len(failed):
            keys.append(("cross", theme().faint, tr("failed")))
        self.legend.show_entries(keys)
