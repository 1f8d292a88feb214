"""A model along one input: its curve, bands, knots and the stretches that the data does not support."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter, QPainterPath
from PySide6.QtWidgets import QGraphicsPathItem

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.language import tr
from splinefit_gui.models.cores.blend import parts_of
from splinefit_gui.models.model import Model
from splinefit_gui.models.uncertainty import BAND_NAMES, CONFIDENCE, PREDICTION, USUAL_LEVEL
from splinefit_gui.project.document import Run
from splinefit_gui.reporting.numbers import interval
from splinefit_gui.ui.plotting.plot import Legend, Plot, Span
from splinefit_gui.ui.plotting.rows import RowMarks
from splinefit_gui.ui.scene import Quantity, Scene
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.tabs.view import View
from splinefit_gui.ui.theme import colour, theme
from splinefit_gui.ui.widgets import column


def run_colour(position: int) -> str:
    tones = (theme().accent, *theme().series)
    return tones[position % len(tones)]


def run_keys(runs: Sequence[Run]) -> list[tuple[str, str, str]]:
    return [("line", run_colour(k), f"{run.number}. {run.title}") for k, run in enumerate(runs)]


def knots_of(model: Model, k: int, output: int) -> Array:
    """The knots along input k, in the user's units."""
    if k in model.scaling.used:
        position = model.scaling.used.index(k)
        for core, share in parts_of(model.core):
            if share[output % len(share)] and len(knots := core.knots(position)):
                return model.scaling.inputs[k].from_scaled(knots)
    return np.empty(0)


def band_name(kind: str) -> str:
    return tr(BAND_NAMES[kind], level=100 * USUAL_LEVEL)


def intervals_at(model: Model, point: Array, output: int) -> list[str]:
    """Each kind of interval at one point, (1, inputs), with its name."""
    texts = []
    for kind in BAND_NAMES:
        if (bounds := model.band_columns(point, kind)) is not None:
            low, high = bounds[:, 0, output]
            texts.append(f"{band_name(kind)}: {interval(low, high)}")
    return texts


def band_keys() -> list[tuple[str, str, str]]:
    return [("dark area", theme().accent, band_name(CONFIDENCE)), ("pale area", theme().accent, band_name(PREDICTION))]


class Lines:
    """As many lines as the moment needs."""

    def __init__(self, plot: Plot, width: float = 2.0) -> None:
        self.plot, self.width = plot, width
        self.items: list[tuple[str, pg.PlotCurveItem]] = []

    def show(self, lines: Sequence[tuple[str, Array, Array]]) -> None:
        if [tone for tone, _, _ in lines] != [tone for tone, _ in self.items]:
            for _, item in self.items:
                self.plot.box.removeItem(item)
            self.items = [(tone, self.plot.line(tone, self.width)) for tone, _, _ in lines]
        for (_, item), (_, across, up) in zip(self.items, lines, strict=True):
            item.setData(across, up)


class Unsupported(pg.GraphicsObject):
    """Shades stretches of the horizontal axis over the plot's whole height."""

    def __init__(self) -> None:
        super().__init__()
        self.stretches: list[Span] = []

    def show_where(self, places: Array, outside: Array) -> None:
        edges = np.flatnonzero(np.diff(np.concatenate([[0], outside, [0]]))).reshape(-1, 2)
        stretches = [(places[start], places[min(end, len(places) - 1)]) for start, end in edges]
        if stretches != self.stretches:
            self.stretches = stretches
            self.update()

    def viewRangeChanged(self) -> None:
        self.prepareGeometryChange()

    def boundingRect(self) -> QRectF:
        return self.viewRect() or QRectF()

    def paint(self, painter: QPainter, *_: object) -> None:
        area = self.boundingRect()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        for start, end in self.stretches:
            painter.fillRect(QRectF(start, area.top(), end - start, area.height()), colour(theme().faint, 0.2))


class ModelCurve:
    """The model's curve through `point`, along one input, over whatever range the plot shows."""

    def __init__(self, plot: Plot) -> None:
        self.plot, self.lines = plot, Lines(plot, 2.2)
        self.shade = plot.add(Unsupported(), -5)
        self.bands = {PREDICTION: self._band(0.09), CONFIDENCE: self._band(0.22)}
        self.has_bands = False
        self._key: object = None

    def _band(self, alpha: float) -> QGraphicsPathItem:
        item = QGraphicsPathItem()
        item.setPen(pg.mkPen(None))
        item.setBrush(colour(theme().accent, alpha))
        return self.plot.add(item, 0)

    def points(self, point: Array, k: int, count: int) -> tuple[Array, Array]:
        low, high = self.plot.box.viewRange()[0]
        places = np.linspace(low, high, count)
        x = np.tile(point, (count, 1))
        x[:, k] = self.plot.across.from_plot(places)
        return places, x

    def show(self, scene: Scene, point: Array, k: int, count: int, bands: bool = True) -> None:
        places, x = self.points(point, k, count)
        models = scene.models
        key = models, scene.output, x[[0, -1]].tolist(), count, bands, self.plot.up, scene.y_span
        if key == self._key:
            return
        self._key = key
        self.lines.show(
            [(run_colour(n), places, self.plot.tame(scene.predict(x, model))) for n, model in enumerate(models)]
        )
        self.shade.show_where(places, ~models[0].in_range(x) if models else np.zeros(count, bool))
        for kind, item in self.bands.items():
            band = models[0].band(x, kind) if bands and len(models) == 1 else None
            self.has_bands = band is not None
            if band:
                low, high = (self.plot.tame(side.reshape(count, -1)[:, scene.output]) for side in band)
                item.setPath(pg.arrayToQPath(np.concatenate([places, places[::-1]]), np.concatenate([low, high[::-1]])))
            elif not item.path().isEmpty():
                item.setPath(QPainterPath())


def steady_limit(values: Array, before: float) -> float:
    """A symmetric range for `values`, which keeps its size while that will do: moving axes distract, and cost time."""
    sizes = np.abs(values[np.isfinite(values)])
    needed = float(sizes.max()) * 1.1 if len(sizes) else 0.0
    return before if 0.3 * before < needed <= before else min(max(needed * 1.15, 1e-300), 1e300) if needed else 1.0


class CurveView(View):
    """One input: the data and the fit, with the error beneath."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot, self.errors, self.legend = Plot(tr("Fitted curve")), Plot(tr("Error of the fit")), Legend()
        self.plot.stack_on(self.errors)
        self.plot.readout = self._readout
        self.curve, self.marks = ModelCurve(self.plot), RowMarks(self.plot, session)
        self.truth = self.plot.line(theme().truth, 2, depth=4)
        self.knots = self.plot.dots(theme().text, 10, symbol="d", hollow=True, depth=7)
        self.sample = self.plot.dots(theme().bad, 13, hollow=True, depth=10)
        self.residuals, self.error_lines = (
            RowMarks(self.errors, session, theme().bad, most=1500),
            Lines(self.errors, 1.6),
        )
        self.errors.rule(0)
        self._limit, self._drawing = 0.0, False
        self.plot.box.sigXRangeChanged.connect(self._panned)
        self.setLayout(column(self.legend, (self.plot, 2), (self.errors, 1), spacing=0))

    def suits(self, scene: Scene) -> bool:
        return scene.inputs == 1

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

    def draw(self, scene: Scene) -> None:
        data, across, up, options = scene.data, scene.input(0), scene.target, self.session.view
        fresh = self.changed("axes", scene.cloud, across, up)
        self._drawing = True
        self.plot.label(replace(across, name=""), up)
        self.errors.label(across, Quantity(tr("difference") if scene.compared else tr("error")))
        span = scene.span(0, 0.3 if options.get("beyond") else 0.015)
        self.plot.home(span, scene.target_span(0.3 if options.get("beyond") else 0.1), fresh)
        self._drawing = False

        count = 300 if scene.moving else 800
        self.curve.show(scene, np.zeros(1), 0, count, options.get("bands", True))
        places, x = self.curve.points(np.zeros(1), 0, count)
        exact = data.truth is not None and not data.noise
        if self.changed("truth", scene.cloud, up, places[0], places[-1], count):
            self._true = data.truth(x)[:, 0] if data.truth else places * np.nan
            self.truth.setData(places, self.plot.tame(self._true))
        dotted = not exact or len(data) <= 100
        self.marks.show(scene, lambda x, y: (across.to_plot(x[:, 0]), up.to_plot(y)), None, visible=dotted)
        knots = knots_of(scene.model, 0, scene.output) if scene.model and options.get("knots") else np.empty(0)
        if len(knots) or len(self.knots.data):
            self.knots.setData(across.to_plot(knots), self.plot.tame(scene.predict(knots[:, None])))
        if self.changed("sample", id(scene.sample)):
            self.sample.clear()
            if scene.sample and scene.model:
                scaling = scene.model.scaling
                self.sample.setData(
                    across.to_plot(scaling.inputs_to_user(scene.sample.u[None])[0]),
                    up.to_plot(scaling.to_user(scene.sample.target[None])[:, scene.output]),
                )

        inside = (x[:, 0] >= scene.cloud.low[0]) & (x[:, 0] <= scene.cloud.high[0])
        if scene.compared:
            first, *others = (scene.predict(x, run.result.model) for run in scene.compared)
            lines = [(run_colour(n), other - first) for n, other in enumerate(others, 1)]
        else:
            lines = [(theme().bad, self._true - scene.predict(x))] if exact and scene.model else []
        errors = (
            np.concatenate([values[inside] for _, values in lines])
            if lines
            else (scene.y - scene.fitted)[~scene.excluded]
        )
        self._limit = steady_limit(errors, self._limit)
        if self.changed("limit", self._limit) or fresh:
            self.errors.box.setYRange(-self._limit, self._limit, padding=0)
        self.error_lines.show(
            [(tone, places, np.clip(values, -1e3 * self._limit, 1e3 * self._limit)) for tone, values in lines]
        )
        self.residuals.show(
            scene,
            lambda x, y: (across.to_plot(x[:, 0]), y - scene.predict(x)),
            None if lines else scene.model,
            visible=not lines,
        )

        offered = [
            (dotted, [("dot", theme().data, tr("data"))]),
            (data.truth, [("line", theme().truth, tr("true"))]),
            (scene.model, run_keys(scene.compared) or [("line", theme().accent, tr("fitted"))]),
            (self.curve.has_bands, band_keys()),
            (len(knots), [("ring", theme().text, tr("Knots"))]),
            (self.curve.shade.stretches, [("area", theme().faint, tr("no data"))]),
        ]
        keys = [key for is_drawn, some in offered if is_drawn for key in some]
        self.legend.show_entries(keys + self.marks.legend())
