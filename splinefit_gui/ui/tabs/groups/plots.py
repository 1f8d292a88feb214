"""Three ways to see all groups: on one plot, side by side, and as a parameter against the group."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QGridLayout, QWidget

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.language import phrase, tr
from splinefit_gui.fitting.groups.grouped import Grouped
from splinefit_gui.fitting.preparing.logarithms import spans_decades
from splinefit_gui.ui.plotting.curves import Lines
from splinefit_gui.ui.plotting.error_bars import ErrorBars
from splinefit_gui.ui.plotting.legend import Legend
from splinefit_gui.ui.plotting.plot import Plot, padded
from splinefit_gui.ui.plotting.rows import level_keys
from splinefit_gui.ui.plotting.ticks import Span
from splinefit_gui.ui.scene import Quantity
from splinefit_gui.ui.tabs.groups.sketches import Sketch
from splinefit_gui.ui.theme import colour, theme
from splinefit_gui.ui.widgets import column

MOST_SIDE_BY_SIDE = 12
_GAP = np.full((2, 1), np.nan)


class Drawing(NamedTuple):
    sketches: Mapping[str, Sketch]
    tones: Mapping[str, str]
    axes: Sequence[tuple[Quantity, Span]]
    odd: Mapping[str, str]


def _plotted(plot: Plot, values: Array) -> Array:
    return np.array([plot.across.to_plot(values[0]), plot.tame(values[1])])


class _Picking:
    """Names the group under the pointer, and opens it on a click."""

    def __init__(self, plot: Plot, opened: Callable[[str], None]) -> None:
        self.plot = plot
        self.names = list[str]()
        self.places = np.empty((2, 0))
        plot.readout = lambda point: self.name_at(point) or plot.coordinates(point)
        plot.clicked.connect(lambda point: opened(name) if (name := self.name_at(point)) else None)

    def name_at(self, point: QPointF) -> str | None:
        k = self.plot.nearest(point, *self.places)
        return None if k is None else self.names[k]


class Overlay(QWidget):
    def __init__(self, opened: Callable[[str], None]) -> None:
        super().__init__()
        self.plot, self.legend = Plot(phrase("All groups")), Legend()
        self.lines, self.dots = Lines(self.plot, 1.6), self.plot.dots(theme().data)
        self.bars = ErrorBars(self.plot)
        self.pointed = self.plot.line(theme().mark, 3, depth=9)
        self.picking, self._drawing = _Picking(self.plot, opened), Drawing({}, {}, (), {})
        self.setLayout(column(self.legend, (self.plot, 1), spacing=0))

    def point_at(self, name: str | None) -> None:
        sketch = self._drawing.sketches.get(name or "")
        self.pointed.setData(*_plotted(self.plot, sketch.line if sketch else np.empty((2, 0))))

    def display(self, drawing: Drawing, total: int, is_new: bool) -> None:
        self._drawing = drawing
        plot = self.plot
        sketches, tones, axes, odd = drawing
        plot.label(axes[0][0], axes[1][0])
        plot.home(axes[0][1], axes[1][1], is_new)
        # One line for each colour, with the odd groups on top
        order = sorted(set(tones.values()), key=lambda tone: (tone == theme().bad, tone))
        lines = (
            [part for n, each in sketches.items() if tones[n] == tone for part in (each.line, _GAP)] for tone in order
        )
        plotted = (_plotted(plot, np.hstack([_GAP, *own])) for own in lines)
        self.lines.show([(tone, across, up) for tone, (across, up) in zip(order, plotted, strict=True)])
        for tone, line in self.lines.items:
            is_crowd = len(sketches) > len(theme().levels) and tone != theme().bad
            line.setPen(plot.stroke(tone, 1, alpha=0.45) if is_crowd else plot.stroke(tone, 1.8))
        dots, count = _plotted(plot, np.hstack([each.dots for each in sketches.values()])), len(sketches)
        brushes = {tone: pg.mkBrush(colour(tone, 0.75 if dots.shape[1] < 600 else 0.25)) for tone in order}
        owners = [name for name, each in sketches.items() for _ in each.dots.T]
        size = (6 if len(owners) < 200 else 4) * plot.dot_scale
        self.dots.setData(*dots, brush=[brushes[tones[name]] for name in owners], size=size)
        self.bars.show([(tones[name], each.dots[0], each.dots[1], each.sigma) for name, each in sketches.items()])
        self.picking.names = owners + [name for name, each in sketches.items() for _ in each.line.T]
        self.picking.places = np.hstack([dots, *(_plotted(plot, each.line) for each in sketches.values())])
        keys = [("line", theme().accent, tr("{drawn:,} of {count:,} groups", drawn=count, count=total))]
        if odd:
            keys.append(("line", theme().bad, tr("standing out")))
        self.legend.show_entries(level_keys(list(sketches), "line") if count <= len(theme().levels) else keys)
        self.point_at(None)


class SideBySide(QWidget):
    """All on the same axes."""

    def __init__(self, opened: Callable[[str], None]) -> None:
        super().__init__()
        self.opened = opened
        self.grid = QGridLayout(self)
        self.names = list[str]()
        self.cells: list[tuple[Plot, pg.ScatterPlotItem, pg.PlotCurveItem]] = []
        self.grid.setSpacing(0)
        self.grid.setContentsMargins(0, 0, 0, 0)

    @property
    def shape(self) -> tuple[int, int]:
        """The rows and columns that there is room for."""
        line = self.fontMetrics().height()
        return int(np.clip(self.height() // (8 * line), 1, 3)), int(np.clip(self.width() // (11 * line), 1, 4))

    def _open(self, position: int, *_: object) -> None:
        self.opened(self.names[position])

    def display(self, drawing: Drawing) -> None:
        self.names = list(drawing.sketches)
        across, up = drawing.axes
        count = len(self.names)
        columns = min(self.shape[1], -(-count // min(self.shape[0], max(round(count**0.5), 1))))
        while len(self.cells) < count:
            plot = Plot(phrase("One group"))
            plot.box.setMouseEnabled(False, False)
            plot.clicked.connect(partial(self._open, len(self.cells)))
            self.cells.append((plot, plot.dots(theme().data, 4, 0.7), plot.line(theme().accent, 1.8)))
        for position, (plot, dots, line) in enumerate(self.cells):
            self.grid.removeWidget(plot)
            if position < count:
                name = self.names[position]
                self.grid.addWidget(plot, *divmod(position, columns))
                plot.part = name
                plot.label(across[0], up[0])
                plot.home(across[1], up[1], True)
                plot.heading(name)
                dots.setData(*_plotted(plot, drawing.sketches[name].dots))
                line.setPen(plot.stroke(theme().bad if name in drawing.odd else theme().accent, 1.8))
                line.setData(*_plotted(plot, drawing.sketches[name].line))
            plot.setVisible(position < count)
        for k in range(MOST_SIDE_BY_SIDE):
            self.grid.setColumnStretch(k, int(k < columns))
            self.grid.setRowStretch(k, int(k * columns < count))


class AgainstGroup(QWidget):
    """Where the groups are named by numbers, those make the axis."""

    def __init__(self, opened: Callable[[str], None]) -> None:
        super().__init__()
        self.plot, self.legend = Plot(phrase("A parameter against the group")), Legend()
        self.bars, self.dots = self.plot.line(theme().accent, 1.5), self.plot.dots(theme().accent, 8, depth=6)
        self.odd, self.picking = self.plot.dots(theme().bad, 14, hollow=True, depth=7), _Picking(self.plot, opened)
        self.setLayout(column(self.legend, (self.plot, 1), spacing=0))

    def display(self, grouped: Grouped, parameter: str | None, numbers: Mapping[str, float], is_date: bool) -> None:
        """Without a `parameter`, it shows the error."""
        names, plot = list(grouped.fitted), self.plot
        errors = [[each.error, *[np.nan] * 3] for each in grouped.fitted.values()]
        values, _, low, high = (grouped.parameter(parameter) if parameter else np.array(errors).reshape(-1, 4)).T
        if all(name in numbers for name in names):
            amounts = np.array([numbers[name] for name in names])
            across = Quantity(grouped.by, not is_date and amounts.min() > 0 and spans_decades(amounts), is_date)
            places = across.to_plot(amounts)
            span = padded(places.min(), places.max())
        else:
            across, places = Quantity(grouped.by, levels=tuple(_shortened(names))), np.arange(float(len(names)))
            span = -0.6, len(names) - 0.4
        # A value that the rows leave open must not flatten the rest, nor must one interval far wider than theirs.
        is_known = np.isfinite(values) & (np.isfinite(low) | ~np.isfinite(low).any())
        known = values[is_known] if is_known.any() else np.zeros(1)
        up = Quantity(parameter or "RMSE", bool(known.min() > 0 and known.max() > 20 * known.min()))
        plot.label(across, up)
        widths = (up.to_plot(high) - up.to_plot(low))[is_known]
        reach = np.nan_to_num(np.quantile(widths, 0.8) / 2 if len(widths) else 0)
        heights = padded(up.to_plot(known).min() - reach, up.to_plot(known).max() + reach, 0.08)
        plot.home(span, heights, True)
        values = np.clip(up.to_plot(values), *heights)
        self.dots.setData(places, values, size=(8 if len(names) < 100 else 4) * plot.dot_scale)
        self.bars.setData(np.repeat(places, 3), plot.tame(np.column_stack([low, high, low * np.nan]).ravel()))
        is_odd = np.array([name in grouped.odd for name in names], bool)
        self.odd.setData(places[is_odd], values[is_odd])
        self.picking.names, self.picking.places = names, np.array([places, values])
        keys = [("line", theme().accent, tr("95% interval"))] if parameter else []
        if is_odd.any():
            keys.append(("ring", theme().bad, tr("standing out")))
        self.legend.show_entries(keys)


def _shortened(names: list[str]) -> list[str]:
    """Without a file ending that they all have."""
    endings = {Path(name).suffix for name in names}
    return (
        [name.removesuffix(min(endings)) for name in names]
        if len(endings) == 1 and min(endings)[1:].isalpha()
        else names
    )
