"""An answer, marked on the curve or the map that it was read from."""

from dataclasses import replace

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QPainterPath
from PySide6.QtWidgets import QStackedLayout, QWidget

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.language import phrase, tr
from splinefit_gui.models.questions.calculus import slopes_along
from splinefit_gui.models.questions.importance import Effect
from splinefit_gui.reporting.answers.answer import Marks
from splinefit_gui.ui.plotting.colours import ColourBar, ColourScale
from splinefit_gui.ui.plotting.curves import ModelCurve, add_band, band_keys, band_path
from splinefit_gui.ui.plotting.legend import Key, Legend, no_data_key
from splinefit_gui.ui.plotting.maps import MapPlot, sheet_through
from splinefit_gui.ui.plotting.plot import Plot, padded
from splinefit_gui.ui.scene import Quantity, Scene
from splinefit_gui.ui.theme import colour, theme
from splinefit_gui.ui.widgets import clear, column, frame, row, scrolled, tight_grid

MOST_RANKED = 16
_POINTS = 400
_EFFECTS_ABREAST = 3
_SLOPE_POINTS = 200


def _broken(pairs: Array) -> Array:
    """(lines, 2) as one line with gaps."""
    return np.column_stack([pairs, np.full(len(pairs), np.nan)]).ravel()


def _is_ridge(marks: Marks) -> bool:
    """Whether the answer is a best point for each value of an input."""
    return marks.points is not None and len(marks.points) > 1


def _taking_in(quantity: Quantity, span: tuple[float, float], values: Array, margin: float) -> tuple[float, float]:
    """`span`, widened for those of `values` that its axis can show."""
    values = values[np.isfinite(values)]
    places = np.concatenate([span, quantity.to_plot(values[values > 0] if quantity.log else values)])
    return padded(places.min(), places.max(), margin)


class CurveAnswer(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.plot, self.slopes, self.legend = Plot(phrase("The answer on the curve")), Plot(phrase("Slope")), Legend()
        plot, tones = self.plot, theme()
        self.curve, self.rows = ModelCurve(plot), plot.dots(tones.data, 5, 0.6)
        self.filled, self.levels = add_band(plot, tones.mark, 0.18), plot.line(tones.mark, 1, dashed=True, depth=6)
        self.bars, self.dots = plot.line(tones.mark, 2.4, depth=12), plot.dots(tones.mark, 9, depth=13)
        self.joined = plot.line(tones.mark, 2, depth=11)
        self.slope, self.slope_band = self.slopes.line(tones.accent), add_band(self.slopes, tones.accent, 0.22)
        self.slope_dots = self.slopes.dots(tones.mark, 9, depth=13)
        self.slopes.rule(0)
        self.slopes.prints_legend = False
        plot.axes["left"].aligned, self.slopes.axes["left"].aligned = [self.slopes.axes["left"]], [plot.axes["left"]]
        for each in (plot, self.slopes):
            each.box.setMouseEnabled(False, False)
        self.setLayout(column(self.legend, (plot, 1), (self.slopes, 1), spacing=0))

    def _draw_slopes(self, scene: Scene, marks: Marks) -> None:
        line, plot = marks.line, self.slopes
        assert line
        x, is_logged = line.nodes(_SLOPE_POINTS, between=1), self.plot.across.log and self.plot.up.log

        def scaled(x: Array) -> Array:
            """On logarithmic axes, the slope that one sees."""
            return x / line.values(x) if is_logged else np.ones(len(x))

        values, halves = np.array(slopes_along(line, x)) * scaled(x)
        known = np.nan_to_num(np.concatenate([values, [0]]), posinf=0, neginf=0)
        room = float(np.nan_to_num(np.nanmedian(halves))) if np.isfinite(halves).any() else 0.0
        plot.label(scene.input(line.along), Quantity(tr("log-log slope") if is_logged else tr("slope")))
        plot.home(self.plot.box.viewRange()[0], padded(known.min() - room, known.max() + room))
        places, typed = plot.across.to_plot(x), np.array([at for at, _ in marks.dots])
        self.slope.setData(places, plot.tame(values))
        self.slope_band.setPath(
            band_path(places, *plot.tame(np.array([values - halves, values + halves]))) if room else QPainterPath()
        )
        self.slope_dots.setData(plot.across.to_plot(typed), line.slopes(typed) * scaled(typed) if len(typed) else typed)

    def _set_axes(self, scene: Scene, marks: Marks, k: int) -> None:
        across, up = scene.input(k), scene.target
        x, y = np.reshape(marks.dots, (-1, 2)).T
        x = np.concatenate([x, marks.stretch or ()])
        y = np.concatenate([y, np.reshape(marks.bars, (-1, 4))[:, 1::2].ravel()])
        if marks.stretch:  # an area reaches down to zero
            y = np.append(y, 0)
        self.plot.part = across.name
        self.plot.label(across, up)
        self.plot.home(_taking_in(across, scene.span(k), x, 0.02), _taking_in(up, scene.target_span(0), y, 0.08))

    def display(self, scene: Scene, marks: Marks) -> None:
        line, plot = marks.line, self.plot
        assert line
        k, is_ridge = line.along, _is_ridge(marks)
        self._set_axes(scene, marks, k)
        self.curve.show(replace(scene, model=None if is_ridge else line.model, compared=()), line.point, k, _POINTS)
        # Rows show only if they lie on this very line.
        is_on_line = (np.delete(scene.cloud.x, k, axis=1) == np.delete(line.point, k)).all(axis=1)
        x, y, _ = scene.measured(k, is_on_line & (not is_ridge))
        self.rows.setData(plot.across.to_plot(x), plot.tame(y), size=(6 if len(x) < 200 else 3.5) * plot.dot_scale)
        left, right = plot.box.viewRange()[0]

        def placed(values: Array) -> Array:
            return np.clip(plot.across.to_plot(np.clip(values, -1e300, 1e300)), left, right)

        dots, bars = np.reshape(marks.dots, (-1, 2)), np.reshape(marks.bars, (-1, 4))
        self.dots.setData(placed(dots[:, 0]), plot.tame(dots[:, 1]))
        if is_ridge and not plot.across.codes:
            self.joined.setData(placed(dots[:, 0]), plot.tame(dots[:, 1]))
        else:
            self.joined.setData([], [])
        self.bars.setData(_broken(placed(bars[:, ::2])), _broken(plot.tame(bars[:, 1::2])))
        heights = plot.tame(np.repeat(marks.levels, 2)).reshape(-1, 2)
        self.levels.setData(_broken(np.tile([left, right], (len(heights), 1))), _broken(heights))
        self.filled.setPath(QPainterPath())
        if marks.stretch:
            under = line.evenly(_POINTS, marks.stretch)
            self.filled.setPath(band_path(placed(under), plot.tame(0 * under), plot.tame(line.values(under))))
        self.slopes.setVisible(marks.has_slopes)
        if marks.has_slopes:
            self._draw_slopes(scene, marks)
        self.legend.show_entries(self._keys(marks, has_rows=len(x) > 0))

    def _keys(self, marks: Marks, has_rows: bool) -> list[Key]:
        keys: list[Key] = [("dot", theme().data, tr("data"))] if has_rows else []
        if not _is_ridge(marks):
            keys.append(("line", theme().accent, tr("fitted")))
            if self.curve.has_bands:
                keys += band_keys()
        if len(marks.dots) or marks.stretch:
            keys.append(("area" if marks.stretch else "dot", theme().mark, tr("answer")))
        if self.curve.shade.stretches:
            keys.append(no_data_key())
        return keys


class MapAnswer(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.plot, self.bar, self.legend = MapPlot(phrase("The answer on the map")), ColourBar(), Legend()
        self.edge, self.ridge = self.plot.line("#fefefe", 4.4, depth=10), self.plot.line(theme().mark, 2.2, depth=11)
        self.halo, self.dots = self.plot.dots("#fefefe", 12, depth=12), self.plot.dots(theme().mark, 9, depth=13)
        self.setLayout(column(self.legend, (row((self.plot, 1), self.bar, spacing=0), 1), spacing=0))

    def display(self, scene: Scene, marks: Marks) -> None:
        assert marks.line and marks.points is not None
        pair, scale, is_ridge = marks.free[:2], ColourScale.of_output(scene), _is_ridge(marks)
        self.plot.label(*map(scene.input, pair))
        self.plot.home(scene.span(pair[0], 0.015), scene.span(pair[1], 0.015))
        self.plot.show_sheet(sheet_through(scene, marks.line.point, pair, 150 if scene.inputs == 2 else 70), scale)
        self.bar.show_scale(scale, scene.column)
        bounds = [marks.within.get(scene.data.inputs[k], (-np.inf, np.inf)) for k in pair]
        spans = [
            tuple(scene.input(k).to_plot(np.clip(ends, scene.cloud.low[k], scene.cloud.high[k])))
            for k, ends in zip(pair, bounds, strict=True)
        ]
        is_bounded = bool(np.isfinite(bounds).any())
        self.plot.show_outline(*(spans if is_bounded else (None, None)))
        across, up = (scene.input(k).to_plot(marks.points[:, k]) for k in pair)
        for line in (self.edge, self.ridge):
            line.setData(across, up)
        for dots, size in ((self.halo, 7.5 if is_ridge else 14), (self.dots, 5.5 if is_ridge else 10)):
            dots.setData(across, up, size=size * self.plot.dot_scale)
        name = tr("best for each {name}", name=scene.data.inputs[pair[0]]) if is_ridge else tr("best")
        keys = [("line" if is_ridge else "dot", theme().mark, name)]
        if is_bounded:
            keys.append(("dash", theme().text, tr("your bounds")))
        if not self.plot.veil.path().isEmpty():
            keys.append(no_data_key())
        self.legend.show_entries(keys)


class Ranking(QWidget):
    """The shares as bars, and each input's effect on one common scale."""

    def __init__(self) -> None:
        super().__init__()
        self.plot, self.grid, self.effects = Plot(phrase("Inputs ranked")), tight_grid(), list[Plot]()
        self.plot.box.setMouseEnabled(False, False)
        self.shares = self.plot.add(
            pg.BarGraphItem(x0=0, y=[], height=0.66, width=[], brush=colour(theme().accent, 0.85), pen=pg.mkPen(None))
        )
        self.bars = self.plot.line(theme().text, 1.2)
        self.setLayout(row((self.plot, 2), (scrolled(frame(self.grid)), 3), spacing=0))

    def _add_effect(self, scene: Scene, effect: Effect, span: tuple[float, float], position: int) -> None:
        across = scene.input(effect.position)
        plot = Plot(phrase("Effect of {name}"), scene.data.inputs[effect.position])
        self.grid.addWidget(plot, *divmod(position, _EFFECTS_ABREAST))
        plot.box.setMouseEnabled(False, False)
        plot.setMinimumHeight(7 * self.fontMetrics().height())
        plot.hidden_label = tr("mean {name}", name=scene.column)
        plot.label(across, Quantity(""))
        if position % _EFFECTS_ABREAST:
            plot.axes["left"].go_without_numbers()
        plot.home(scene.span(effect.position, 0.03), span)
        marks = plot.dots(theme().accent, 8) if across.codes else plot.line(theme().accent)
        marks.setData(across.to_plot(effect.places), effect.heights)
        self.effects.append(plot)

    def display(self, scene: Scene, marks: Marks) -> None:
        ranked = marks.effects[:MOST_RANKED]
        shares = 100 * np.array([(each.share, each.share.low, each.share.high) for each in ranked[::-1]])
        names, places = tuple(scene.data.inputs[each.position] for each in ranked[::-1]), np.arange(len(ranked))
        self.plot.label(Quantity(tr("share (%)")), Quantity("", levels=names))
        self.plot.home((0, 1.05 * shares.max()), (-0.7, len(ranked) - 0.3))
        self.shares.setOpts(y=places, width=shares[:, 0])
        self.bars.setData(_broken(shares[:, 1:]), _broken(np.column_stack([places, places])))
        clear(self.grid)
        heights = np.concatenate([each.heights for each in ranked])
        self.effects = []
        for position, effect in enumerate(ranked):
            self._add_effect(scene, effect, padded(heights.min(), heights.max(), 0.1), position)
        for k in range(_EFFECTS_ABREAST):
            stretch = 4 if k == 0 else 3  # the first column also holds the numbers
            self.grid.setColumnStretch(k, stretch if k < len(ranked) else 0)


class AnswerPlots(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.curve = CurveAnswer()
        self.map = MapAnswer()
        self.ranking = Ranking()
        self.pages = QStackedLayout(self)
        self.blank = QWidget()
        for page in (self.blank, self.curve, self.map, self.ranking):
            self.pages.addWidget(page)

    def display(self, scene: Scene, marks: Marks | None) -> None:
        if marks is None or not (marks.line or marks.effects):
            self.pages.setCurrentWidget(self.blank)
            return
        # With more free inputs than two, a line of best points would lie in no one map.
        fills_a_plane = len(marks.free) == 2 if _is_ridge(marks) else len(marks.free) >= 2
        page: CurveAnswer | MapAnswer | Ranking = self.curve
        if marks.effects:
            page = self.ranking
        elif fills_a_plane and marks.free[0] in scene.numbers:
            page = self.map
        self.pages.setCurrentWidget(page)
        page.display(scene, marks)
