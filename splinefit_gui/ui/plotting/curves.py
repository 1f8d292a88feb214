"""A model along one input: its curve, bands, knots and the stretches that the data does not support."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPainterPath
from PySide6.QtWidgets import QGraphicsPathItem

from splinefit_gui.base.arrays import Array
from splinefit_gui.models.model import Model
from splinefit_gui.models.uncertainty import BAND_NAMES, CONFIDENCE, PREDICTION
from splinefit_gui.reporting.answers.asking import band_name
from splinefit_gui.reporting.numbers import interval
from splinefit_gui.ui.plotting.legend import Key
from splinefit_gui.ui.plotting.plot import Plot
from splinefit_gui.ui.plotting.ticks import Span
from splinefit_gui.ui.scene import Scene
from splinefit_gui.ui.theme import colour, theme

_ARROWS = 10


def run_colour(position: int) -> str:
    tones = (theme().accent, *theme().series)
    return tones[position % len(tones)]


def run_keys(scene: Scene) -> list[Key]:
    return [("line", run_colour(k), name) for k, name in enumerate(scene.run_names)]


def intervals_at(model: Model, point: Array, output: int) -> list[str]:
    """Each kind of interval at one point, (1, inputs), with its name."""
    texts = []
    for kind in BAND_NAMES:
        if (bounds := model.band_columns(point, kind)) is not None:
            low, high = bounds[:, 0, output]
            texts.append(f"{band_name(kind)}: {interval(low, high)}")
    return texts


def band_keys() -> list[Key]:
    return [("dark area", theme().accent, band_name(CONFIDENCE)), ("pale area", theme().accent, band_name(PREDICTION))]


def add_band(plot: Plot, tone: str, alpha: float) -> QGraphicsPathItem:
    item = QGraphicsPathItem()
    item.setPen(pg.mkPen(None))
    item.setBrush(colour(tone, alpha))
    return plot.add(item, 0)


def band_path(places: Array, low: Array, high: Array) -> QPainterPath:
    path: QPainterPath = pg.arrayToQPath(np.concatenate([places, places[::-1]]), np.concatenate([low, high[::-1]]))
    return path


class Lines:
    """As many lines as the moment needs."""

    def __init__(self, plot: Plot, width: float = 2.0, depth: float = 5) -> None:
        self.plot, self.width, self.depth = plot, width, depth
        self.items: list[tuple[str, pg.PlotCurveItem]] = []

    def show(self, lines: Sequence[tuple[str, Array, Array]]) -> None:
        if [tone for tone, _, _ in lines] != [tone for tone, _ in self.items]:
            for _, item in self.items:
                self.plot.box.removeItem(item)
            self.items = [(tone, self.plot.line(tone, self.width, depth=self.depth)) for tone, _, _ in lines]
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
        self.bands = {
            PREDICTION: add_band(plot, theme().accent, 0.09),
            CONFIDENCE: add_band(plot, theme().accent, 0.22),
        }
        self.arrows = plot.dots(theme().accent, 11, symbol="t1", depth=11)
        self.has_bands = False
        self._key: object = None

    def points(self, point: Array, k: int, count: int) -> tuple[Array, Array]:
        low, high = self.plot.box.viewRange()[0]
        places = np.linspace(low, high, count)
        x = np.tile(point, (count, 1))
        x[:, k] = self.plot.across.from_plot(places)
        return places, x

    def _point_beyond(self, lines: Sequence[tuple[str, Array, Array]]) -> None:
        """Arrows at the edge, along any long stretch of a curve that lies off the scale."""
        (low, high), spots = self.plot.box.viewRange()[1], []
        inset = 9 * self.plot.text_scale * self.plot.box.viewPixelSize()[1]
        for tone, across, up in lines:
            parts = len(up) // _ARROWS * _ARROWS
            for places, heights in zip(
                across[:parts].reshape(_ARROWS, -1), up[:parts].reshape(_ARROWS, -1), strict=True
            ):
                if heights.min() > high or heights.max() < low:
                    symbol, height = ("t1", high - inset) if heights[0] > high else ("t", low + inset)
                    spots.append({"pos": (places.mean(), height), "symbol": symbol, "brush": tone})
        if spots or len(self.arrows.data):
            self.arrows.setData(spots)

    def show(self, scene: Scene, point: Array, k: int, count: int, bands: bool = True) -> None:
        places, x = self.points(point, k, count)
        models = scene.models
        key = models, scene.output, x[[0, -1]].tolist(), count, bands, self.plot.up, self.plot.box.viewRange()[1]
        if key == self._key:
            return
        self._key = key
        lines = [(run_colour(n), places, self.plot.tame(scene.predict(x, model))) for n, model in enumerate(models)]
        # Along a category, each level is a short bar.
        is_gap = np.abs(places - places.round()) > 0.3 if self.plot.across.codes else np.zeros(count, bool)
        self.lines.show([(tone, across, np.where(is_gap, np.nan, up)) for tone, across, up in lines])
        self._point_beyond(lines)
        x = scene.for_model(x, models[0]) if models else x
        self.shade.show_where(places, ~(models[0].in_range(x) | is_gap) if models else np.zeros(count, bool))
        for kind, item in self.bands.items():
            band = models[0].band(x, kind) if bands and len(models) == 1 else None
            self.has_bands = band is not None
            if band:
                low, high = (self.plot.tame(side.reshape(count, -1)[:, scene.output]) for side in band)
                item.setPath(band_path(places, low, np.where(is_gap, low, high)))
            elif not item.path().isEmpty():
                item.setPath(QPainterPath())


def steady_limit(values: Array, before: float, room: float = 1.0) -> float:
    """A symmetric range for `values`, which keeps its size while that will do: moving axes distract, and cost time."""
    sizes = np.abs(values[np.isfinite(values)])
    needed = float(sizes.max()) * 1.1 if len(sizes) else 0.0
    if 0.3 / room * before < needed <= before:
        return before
    return min(max(needed * 1.15 * room**0.5, 1e-300), 1e300) if needed else 1.0
