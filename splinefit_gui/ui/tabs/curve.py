"""One input: the data and the fit, with the error beneath."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPointF

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.language import phrase, tr
from splinefit_gui.models.questions.lines import knots_of
from splinefit_gui.ui.plotting.curves import (
    Lines,
    ModelCurve,
    band_keys,
    intervals_at,
    run_colour,
    run_keys,
    steady_limit,
)
from splinefit_gui.ui.plotting.error_bars import ErrorBars
from splinefit_gui.ui.plotting.hands import Hands
from splinefit_gui.ui.plotting.legend import Legend, no_data_key
from splinefit_gui.ui.plotting.plot import Plot
from splinefit_gui.ui.plotting.rows import RowMarks
from splinefit_gui.ui.scene import Quantity, Scene
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.tabs.view import View
from splinefit_gui.ui.theme import theme
from splinefit_gui.ui.widgets import column

_MOST_DOTTED = 100  # an exact formula's samples, beyond which its line says it all


def can_move_knots(scene: Scene) -> bool:
    is_settled = scene.result is not None and not (scene.compared or scene.midway)
    return is_settled and scene.method.watching.with_knots is not None and len(scene.data.outputs) == 1


class CurveView(View):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot, self.errors, self.legend = Plot(phrase("Fitted curve")), Plot(phrase("Error of the fit")), Legend()
        self.plot.stack_on(self.errors)
        self.plot.readout = self._readout
        self.curve, self.marks = ModelCurve(self.plot), RowMarks(self.plot, session)
        self.bars = ErrorBars(self.plot)
        self.truth = self.plot.line(theme().truth, 2, depth=4)
        self.knots = self.plot.dots(theme().text, 10, symbol="d", hollow=True, depth=7)
        self.sample = self.plot.dots(theme().mark, 13, hollow=True, depth=10)
        self.residuals = RowMarks(self.errors, session, theme().bad, most=1500)
        self.error_lines = Lines(self.errors, 1.6)
        self.errors.rule(0)
        self.error_here = self.plot.line(theme().bad, 1.6, dashed=True, depth=3)
        self.hands = Hands(self.plot, session, self.marks.nearest)
        self._limit, self._drawing = 0.0, False
        self.plot.box.sigRangeChanged.connect(self._panned)
        self.setLayout(column(self.legend, (self.plot, 2), (self.errors, 1), spacing=0))

    def suits(self, scene: Scene) -> bool:
        return scene.inputs == 1 and not scene.data.levels

    def _panned(self) -> None:
        if not self._drawing:
            self.refresh()

    def _readout(self, point: QPointF) -> str:
        scene, x = self.session.scene, np.array([self.plot.values_at(point)[:1]])
        if not (scene and scene.model):
            return self.plot.coordinates(point)
        slope = scene.model.gradient(x).ravel()[scene.output]
        values = (
            (scene.input(0), x[0, 0]),
            (Quantity(tr("fitted")), scene.predict(x)[0]),
            (Quantity(tr("slope")), slope),
        )
        lines = [f"{quantity.name} = {quantity.text(value)}" for quantity, value in values]
        return "\n".join([*lines, *intervals_at(scene.model, x, scene.output)])

    def _set_axes(self, scene: Scene) -> bool:
        """Returns whether they are new."""
        across, up, session = scene.input(0), scene.target, self.session
        margin = 0.3 if session.view.get("beyond") else 0.0
        spans = scene.span(0, margin or 0.015), scene.target_span(margin or 0.1)
        if self._is_together(scene):
            room = 0.15 * (spans[1][1] - spans[1][0])
            spans = spans[0], (min(spans[1][0], -room), max(spans[1][1], room))
        fresh = self.changed("axes", scene.subject, across, up)
        if session.tool == "draw":
            if not session.canvas or session.canvas[0] != (across, up, margin):
                session.canvas = (
                    (across, up, margin),
                    (scene.span(0, margin or 0.05), scene.target_span(margin or 0.25)),
                )
            spans, fresh = session.canvas[1], False
        self._drawing = True
        self.plot.label(across if self._is_together(scene) else replace(across, name=""), up)
        self.errors.label(across, Quantity(tr("difference") if scene.compared else tr("error")))
        self.plot.home(*spans, fresh)
        self._drawing = False
        has_strip = not self._is_together(scene)
        if self.changed("strip", has_strip):
            self.errors.setVisible(has_strip)
            self.plot.axes["bottom"].setStyle(showValues=not has_strip)
        return fresh

    def _is_together(self, scene: Scene) -> bool:
        return bool(self.session.view.get("together")) and not (scene.target.log or scene.compared)

    def _draw_knots(self, scene: Scene) -> int:
        shown = scene.model and self.session.view.get("knots")
        knots = knots_of(scene.model, 0, scene.output) if scene.model and shown else np.empty(0)
        heights = self.plot.tame(scene.predict(knots[:, None])) if len(knots) else knots
        if len(knots) or len(self.knots.data):
            self.knots.setData(scene.input(0).to_plot(knots), heights)
        movable = slice(1, -1) if can_move_knots(scene) else slice(0)
        self.hands.knots = knots[movable], heights[movable]
        return len(knots)

    def _draw_sample(self, scene: Scene) -> None:
        self.sample.clear()
        if scene.sample and scene.model:
            scaling = scene.model.scaling
            x = scaling.inputs_to_user(scene.sample.u[None])[0]
            y = scaling.to_user(scene.sample.target[None])[:, scene.output]
            self.sample.setData(scene.input(0).to_plot(x), scene.target.to_plot(y))

    def _draw_errors(self, scene: Scene, places: Array, x: Array, fresh: bool) -> None:
        across = scene.input(0)
        if scene.compared:
            first, *others = (scene.predict(x, run.result.model) for run in scene.compared)
            lines = [(run_colour(n), other - first) for n, other in enumerate(others, 1)]
        else:
            lines = [(theme().bad, self._true - scene.predict(x))] if scene.data.is_exact and scene.model else []
        self.error_here.setVisible(self._is_together(scene))
        if self._is_together(scene):
            order = np.argsort(scene.cloud.x[:, 0])
            at_rows = across.to_plot(scene.cloud.x[order, 0]), (scene.y - scene.fitted)[order]
            at, errors = (places, lines[0][1]) if lines else at_rows
            self.error_here.setData(at, self.plot.tame(errors))
            return
        inside = (x[:, 0] >= scene.cloud.low[0]) & (x[:, 0] <= scene.cloud.high[0])
        errors = (
            np.concatenate([values[inside] for _, values in lines])
            if lines
            else (scene.y - scene.fitted)[~scene.excluded]
        )
        self._limit = steady_limit(errors, self._limit if scene.moving else 0.0, 3 if scene.held else 1)
        if self.changed("limit", self._limit) or fresh:
            self.errors.box.setYRange(-self._limit, self._limit, padding=0)
        self.error_lines.show(
            [(tone, places, np.clip(values, -1e3 * self._limit, 1e3 * self._limit)) for tone, values in lines]
        )

        def place(x: Array, y: Array) -> tuple[Array, Array]:
            return across.to_plot(x[:, 0]), y - (scene.fitted if x is scene.cloud.x else scene.predict(x))

        self.residuals.show(scene, place, None if lines else scene.model, visible=not lines)

    def draw(self, scene: Scene) -> None:
        data = scene.data
        across = scene.input(0)
        up = scene.target
        fresh = self._set_axes(scene)
        count = 300 if scene.moving else 800
        self.curve.show(scene, np.zeros(1), 0, count, self.session.view.get("bands", True))
        places, x = self.curve.points(np.zeros(1), 0, count)
        if self.changed("truth", data.truth, up, places[0], places[-1], count):
            self._true = data.truth(x)[:, 0] if data.truth else places * np.nan
            self.truth.setData(places, self.plot.tame(self._true))
        dotted = not data.is_exact or len(data) <= _MOST_DOTTED or self.session.tool != ""
        self.marks.show(scene, lambda x, y: (across.to_plot(x[:, 0]), up.to_plot(y)), None, visible=dotted)
        self.bars.show([(theme().data, *scene.measured(0))])
        knots = self._draw_knots(scene)
        if self.changed("sample", id(scene.sample)):
            self._draw_sample(scene)
        self._draw_errors(scene, places, x, fresh)
        offered = [
            (dotted, [("dot", theme().data, tr("data"))]),
            (data.truth, [("line", theme().truth, tr("true"))]),
            (scene.model, run_keys(scene) or [("line", theme().accent, tr("fitted"))]),
            (self._is_together(scene), [("dash", theme().bad, tr("error"))]),
            (self.curve.has_bands, band_keys()),
            (knots, [("ring", theme().text, tr("knots"))]),
            (len(self.curve.arrows.data), [("arrow", theme().accent, tr("off the scale"))]),
            (self.curve.shade.stretches, [no_data_key()]),
        ]
        if not scene.held:  # another line of keys would move the plot under the hand
            self.legend.show_entries(
                [key for is_drawn, keys in offered if is_drawn for key in keys] + self.marks.legend()
            )
