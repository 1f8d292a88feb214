"""A sweep's errors: two curves over one setting, or two maps with their values over two."""

from collections.abc import Callable

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.language import phrase, tr
from splinefit_gui.fitting.sweep import Summary, Sweep, variable_settings
from splinefit_gui.reporting.numbers import number
from splinefit_gui.ui.plotting.colours import ColourBar, ColourScale, is_dark
from splinefit_gui.ui.plotting.legend import Key, Legend
from splinefit_gui.ui.plotting.maps import Label, MapPlot, Sheet
from splinefit_gui.ui.plotting.plot import padded
from splinefit_gui.ui.scene import Quantity
from splinefit_gui.ui.theme import colour, pen, theme
from splinefit_gui.ui.widgets import column, row

Index = tuple[int, ...]


def _logs(errors: Array) -> Array:
    return np.log10(np.clip(np.where(np.isinf(errors), np.nan, errors), 1e-300, 1e300))


class _Values(pg.GraphicsObject):
    """Each cell's error, written in it where there is room."""

    def __init__(self) -> None:
        super().__init__()
        self.logs, self.colours = np.empty((0, 0)), ColourScale(0, 1)

    def write(self, logs: Array, scale: ColourScale) -> None:
        self.prepareGeometryChange()
        self.logs, self.colours = logs, scale
        self.update()

    @property
    def labels(self) -> list[Label]:
        """For paper, as the contours have them."""
        cells = np.argwhere(np.isfinite(self.logs)).tolist()
        return [
            (QPointF(i, j), number(10.0 ** self.logs[i, j], 2), self.colours.colours(self.logs[i, j])) for i, j in cells
        ]

    def boundingRect(self) -> QRectF:
        return QRectF(-0.5, -0.5, *self.logs.shape)

    def paint(self, painter: QPainter, *_: object) -> None:
        transform, font = painter.transform(), painter.font()
        painter.setTransform(transform.inverted()[0], combine=True)
        cell, texts = transform.mapRect(QRectF(0, 0, 1, 1)), {}
        for i, j in np.argwhere(np.isfinite(self.logs)).tolist():
            value = 10.0 ** self.logs[i, j]
            needs_shortening = value < 0.01 and cell.width() < 60
            texts[i, j] = f"{value:.0e}".replace("e-0", "e-") if needs_shortening else number(value, 2)
        widest = max(map(painter.fontMetrics().horizontalAdvance, texts.values()), default=1)
        shrink = min((cell.width() - 4) / widest, cell.height() / painter.fontMetrics().height(), 1)
        font.setPointSizeF(font.pointSizeF() * max(shrink, 0.7))
        painter.setFont(font)
        for (i, j), text in texts.items() if shrink >= 0.7 else ():
            painter.setPen(colour("white" if is_dark(self.colours.colours(self.logs[i, j])) else "#10151f"))
            painter.drawText(transform.mapRect(QRectF(i - 0.5, j - 0.5, 1, 1)), Qt.AlignmentFlag.AlignCenter, text)


class _Panel(MapPlot):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.box.setMouseEnabled(False, False)
        self.values = self.add(_Values(), 4)
        self.failed = self.dots(theme().faint, 10, symbol="x", depth=6)
        self.frames = [
            self.line(tone, 2.6, depth=7 + k) for k, tone in enumerate((theme().text, theme().bad, theme().mark))
        ]

    def frame_cells(self, *indices: Index | None) -> None:
        """Each frame lies within the one before, so that all show on one cell."""
        for k, (line, index) in enumerate(zip(self.frames, indices, strict=True)):
            reach = 0.5 - 0.055 * (len(indices) - 1 - k)
            corners = (
                np.array(index) + reach * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]])
                if index
                else np.empty((0, 2))
            )
            line.setData(*corners.T)


class SweepPlots(QWidget):
    def __init__(self, clicked: Callable[[QPointF], None], hovered: Callable[[QPointF], str]) -> None:
        super().__init__()
        self.legend, self.bar = Legend(), ColourBar()
        self.plot = _Panel(phrase("Validation error over the settings"))
        self.training = _Panel(phrase("Training error over the settings"))
        for plot in (self.plot, self.training):
            plot.readout = hovered
            plot.clicked.connect(clicked)
        tones = theme().accent, theme().unseen
        self.lines = [(self.plot.line(tone), self.plot.dots(tone, 7, depth=6)) for tone in tones]
        self.spread = self.plot.add(pg.PlotCurveItem(pen=pen(theme().unseen, 5, alpha=0.3), connect="pairs"))
        rings = (theme().text, 15), (theme().bad, 21), (theme().mark, 27)
        self.rings = [self.plot.dots(tone, size, hollow=True, depth=8) for tone, size in rings]
        self.setLayout(
            column(self.legend, (row((self.training, 1), (self.plot, 1), self.bar, spacing=0), 1), spacing=0)
        )

    def show_summary(self, plan: Sweep, summary: Summary, opened: Index | None) -> None:
        declared, is_curve = variable_settings(plan.base.method), summary.median.ndim == 1
        has_two = not is_curve and summary.is_validated and self.width() > 30 * self.fontMetrics().height()
        self.training.setVisible(has_two)
        self.bar.setVisible(not is_curve)
        quantities = [
            Quantity(tr(declared[name].label), levels=tuple(map(declared[name].shown, values)))
            for name, values in plan.values.items()
        ]
        marked = summary.best, summary.smallest, opened
        for item in (self.spread, *self.rings, *(item for pair in self.lines for item in pair)):
            item.setVisible(is_curve)
        keys = (
            self._draw_curves(quantities[0], summary, marked)
            if is_curve
            else self._draw_maps(quantities, summary, marked)
        )
        names = (theme().text, tr("best")), (theme().bad, tr("smallest adequate")), (theme().mark, tr("on show"))
        keys += [("ring" if is_curve else "frame", *name) for name, index in zip(names, marked, strict=True) if index]
        if np.isinf(summary.median).any():
            keys.append(("cross", theme().faint, tr("failed")))
        self.legend.show_entries(keys)

    def _draw_curves(self, across: Quantity, summary: Summary, marked: tuple[Index | None, ...]) -> list[Key]:
        plot, logs, training = self.plot, _logs(summary.median), _logs(summary.training)
        known, places = np.isfinite(logs), np.arange(len(logs))
        low, high = (float(logs[known].min()), float(logs[known].max())) if known.any() else (-1.0, 0.0)
        ends = np.log10(np.clip(np.column_stack([summary.low, summary.high])[known], 1e-300, 10 ** (high + 0.5)))
        least = max(float(np.nanmin(training, initial=low)), low - 2)  # an error at rounding would flatten the rest
        plot.show_sheet(None, ColourScale(0, 1))
        plot.values.write(np.empty((0, 0)), ColourScale(0, 1))
        plot.frame_cells(None, None, None)
        plot.heading("")
        plot.label(across, Quantity("RMSE", log=True))
        plot.home(
            (-0.5, len(logs) - 0.5), padded(min(least, ends.min(initial=low)), max(high, ends.max(initial=high)), 0.12)
        )
        for (line, dots), heights in zip(
            self.lines, (training, logs if summary.is_validated else logs * np.nan), strict=True
        ):
            line.setData(places, heights)
            dots.setData(places[np.isfinite(heights)], heights[np.isfinite(heights)])
        self.spread.setData(np.repeat(places[known], 2), ends.ravel())
        failed = places[np.isinf(summary.median)]
        plot.failed.setData(failed, np.full(len(failed), high))
        for ring, index in zip(self.rings, marked, strict=True):
            ring.setData(*(([index[0]], [logs[index]]) if index and known[index] else ([], [])))
        keys = [("line", theme().accent, tr("training"))]
        if summary.is_validated:
            keys.append(("line", theme().unseen, tr("validation")))
        if np.ptp(ends, axis=1).any():
            keys.append(("area", theme().unseen, tr("spread over seeds")))
        return keys

    def _draw_maps(self, quantities: list[Quantity], summary: Summary, marked: tuple[Index | None, ...]) -> list[Key]:
        logs = [_logs(summary.training), _logs(summary.median)]
        known = [part[np.isfinite(part)] for part in logs]
        low, high = (float(known[1].min()), float(known[1].max())) if len(known[1]) else (-1.0, 0.0)
        least, most = max(float(known[0].min(initial=low)), low - 1), min(float(known[0].max(initial=high)), low + 2)
        scale = ColourScale(least, max(most, least + 1e-3), log=True)
        titles = tr("training RMSE"), tr("validation RMSE") if summary.is_validated else tr("training RMSE")
        for plot, values, title in zip((self.training, self.plot), logs, titles, strict=True):
            plot.label(*quantities)
            plot.heading(title)
            plot.home((-0.5, values.shape[0] - 0.5), (-0.5, values.shape[1] - 0.5))
            plot.show_sheet(
                Sheet(np.arange(values.shape[0]), np.arange(values.shape[1]), values),
                scale,
                contours=False,
                smooth=False,
            )
            plot.values.write(values, scale)
            plot.failed.setData(*np.argwhere(np.isinf(summary.median)).T)
            plot.frame_cells(*(marked if plot is self.plot else (None, None, marked[-1])))
        self.bar.show_scale(scale, "RMSE")
        return []
