"""A plot as shapes in its own coordinates, with nothing of the screen or the theme left in them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainterPath, QPen
from PySide6.QtWidgets import QGraphicsItem, QGraphicsPathItem, QWidget

from splinefit_gui.base.arrays import Array
from splinefit_gui.project.looks import Style
from splinefit_gui.ui.plotting.colours import ColourBar, ColourScale
from splinefit_gui.ui.plotting.curves import Unsupported
from splinefit_gui.ui.plotting.legend import Key, Legend, renamed
from splinefit_gui.ui.plotting.maps import MapPlot, Sheet, filled_path
from splinefit_gui.ui.plotting.plot import Plot, companion
from splinefit_gui.ui.plotting.ticks import Span
from splinefit_gui.ui.scene import Quantity
from splinefit_gui.ui.theme import THEMES, colour, line_scale, on_paper, paper_theme, theme
from splinefit_gui.ui.widgets import SCREEN_ONLY

_SHADES = 32  # of a map that has no contours
_MARGIN = 0.025  # of a plot: a narrower stretch without data is only the room around it
_VEIL = "#eceef2"


class Ink(NamedTuple):
    colour: QColor
    width: float  # like every size here, in pixels of a plain screen
    dashed: bool = False


class Stroke(NamedTuple):
    path: QPainterPath
    ink: Ink
    is_contour: bool = False  # it breaks where a label lies


class Fill(NamedTuple):
    path: QPainterPath
    colour: QColor
    is_seamless: bool = False  # it meets others, and no hairline may show between them


class Dot(NamedTuple):
    place: QPointF
    size: float
    symbol: str
    fill: QColor | None
    ink: Ink | None


class Words(NamedTuple):
    place: QPointF
    text: str
    ground: QColor


Shape = Stroke | Fill | Dot | Words


@dataclass(frozen=True)
class Drawing:
    quantities: tuple[Quantity, Quantity] = (Quantity(""), Quantity(""))  # under the names that are to be printed
    spans: tuple[Span, Span] = ((0, 1), (0, 1))
    shapes: Sequence[Shape] = ()
    title: str = ""
    keys: Sequence[Key] = ()
    look: Style = field(default_factory=Style)
    scale: ColourScale | None = None
    scale_title: str = ""
    bands: Sequence[float] = ()  # the edges of the colour bar's bands
    strip: "Drawing | None" = None
    widget: QWidget | None = None  # one that paints itself, in place of axes and shapes


def _ink(pen: QPen | None) -> Ink | None:
    if pen is None or pen.style() == Qt.PenStyle.NoPen:
        return None
    return Ink(on_paper(pen.color()), round(pen.widthF() / line_scale(), 2), pen.style() != Qt.PenStyle.SolidLine)


def _box(rect: QRectF) -> QPainterPath:
    path = QPainterPath()
    path.addRect(rect)
    return path


def band_edges(scale: ColourScale, has_contours: bool) -> list[float]:
    """Between the contours; or else in even steps of colour."""
    if has_contours:
        return [scale.low, *(level for level in scale.contours if scale.low < level < scale.high), scale.high]
    if scale.knee:
        even = np.linspace(-1, 1, _SHADES + 1) * np.arcsinh(scale.high / scale.knee)
        return list((np.sinh(even) * scale.knee).tolist())
    return list(np.linspace(scale.low, scale.high, _SHADES + 1).tolist())


def band_colour(scale: ColourScale, low: float, high: float) -> QColor:
    middle = float(np.clip(scale.share(np.array([low, high])), 0, 1).mean())
    with paper_theme():
        return QColor(*scale.table[round(255 * middle)].tolist())


def _sheet_shapes(plot: MapPlot, sheet: Sheet) -> Iterator[Shape]:
    from contourpy import contour_generator

    scale = plot.colours
    if not plot.image.smooth or min(sheet.values.shape) < 2:
        width, height = (np.ptp(axis) / (len(axis) - 1) if len(axis) > 1 else 1 for axis in sheet[:2])
        for i, j in np.argwhere(np.isfinite(sheet.values)).tolist():
            cell = QRectF(sheet.across[i] - width / 2, sheet.up[j] - height / 2, width, height)
            yield Fill(_box(cell), band_colour(scale, sheet.values[i, j], sheet.values[i, j]), is_seamless=True)
        return
    tracer: Any = contour_generator(sheet.across, sheet.up, sheet.values.T, fill_type="OuterOffset")
    edges = band_edges(scale, plot.has_contours)
    open_ended = [-np.inf, *edges[1:-1], np.inf]  # values beyond the scale take its outermost colours
    for (low, high), ends in zip(pairwise(edges), pairwise(open_ended), strict=True):
        yield Fill(filled_path(tracer, *ends), band_colour(scale, low, high), is_seamless=True)


def _dots(plot: Plot, item: pg.ScatterPlotItem) -> Iterator[Dot]:
    for spot in item.points():
        brush = spot.brush()
        fill = None if brush.style() == Qt.BrushStyle.NoBrush else on_paper(brush.color())
        if np.isfinite([spot.pos().x(), spot.pos().y()]).all():
            yield Dot(spot.pos(), round(spot.size() / plot.dot_scale, 1), spot.symbol(), fill, _ink(spot.pen()))


def _rule(item: pg.InfiniteLine, area: QRectF) -> QPainterPath:
    ends: Array = np.array([[area.left(), area.right()], [area.top(), area.bottom()]])
    ends[int(item.angle == 0)] = item.value()
    path: QPainterPath = pg.arrayToQPath(*ends)
    return path


def _map_shapes(plot: MapPlot, item: Any) -> Iterator[Shape]:
    if item is plot.image and plot.sheet:
        yield from _sheet_shapes(plot, plot.sheet)
    elif item is plot.contours:
        yield Stroke(plot.contours.path, Ink(colour("#10151f", 0.55), 0.6), is_contour=True)
    elif item is plot.veil:
        yield Fill(plot.veil.path(), QColor(_VEIL))


def _shapes(plot: Plot, item: Any) -> Iterator[Shape]:
    area = plot.box.viewRect()
    if isinstance(plot, MapPlot) and item in (plot.image, plot.contours, plot.veil):
        yield from _map_shapes(plot, item)
    elif isinstance(item, pg.PlotCurveItem) and (ink := _ink(item.opts["pen"])) and item.xData is not None:
        yield Stroke(pg.arrayToQPath(item.xData, item.yData, item.opts["connect"]), ink)
    elif isinstance(item, pg.ScatterPlotItem):
        yield from _dots(plot, item)
    elif isinstance(item, pg.InfiniteLine) and (ink := _ink(item.pen)):
        yield Stroke(_rule(item, area), ink)
    elif isinstance(item, pg.BarGraphItem):
        yield Fill(item.shape(), on_paper(pg.mkBrush(item.opts["brush"]).color()))
    elif isinstance(item, QGraphicsPathItem):
        yield Fill(item.path(), on_paper(item.brush().color()))
    elif isinstance(item, Unsupported):
        yield from (
            Fill(_box(QRectF(low, area.top(), high - low, area.height())), QColor(_VEIL))
            for low, high in item.stretches
            if high - low > _MARGIN * area.width()
        )
    for place, text, ground in getattr(item, "labels", ()):
        if not (isinstance(plot, MapPlot) and plot.veil.path().contains(place)):
            yield Words(place, text, QColor(*ground.tolist()))


def _tones_of(shapes: Sequence[Shape]) -> set[str]:
    inks = [
        shape.ink
        for shape in shapes
        if isinstance(shape, Dot) or (isinstance(shape, Stroke) and not shape.path.isEmpty())
    ]
    fills = [shape.colour for shape in shapes if isinstance(shape, Fill) and not shape.path.isEmpty()]
    fills += [shape.fill for shape in shapes if isinstance(shape, Dot) and shape.fill]
    tones = {tone.name() for tone in (*fills, *(ink.colour for ink in inks if ink))}
    return tones | {THEMES["light"].faint} if _VEIL in tones else tones


def _keys(widget: QWidget, look: Style, tones: set[str]) -> list[Key]:
    """A legend may serve several plots, so only the keys whose colours this one has are kept."""
    legend = companion(widget, "legend", Legend)
    keys = [
        (mark, on_paper(colour(tone or theme().muted)).name(), text)
        for mark, tone, text in renamed(legend.entries if legend else (), look)
    ]

    def is_drawn(mark: str, tone: str) -> bool:
        is_for_any_colour = mark.endswith("area") and tone == THEMES["light"].data  # as the levels' bands are
        return tone in tones or not mark or is_for_any_colour

    return [(mark, tone, text) for mark, tone, text in keys if is_drawn(mark, tone)]


def _with_bar(drawing: Drawing, widget: QWidget, has_contours: bool) -> Drawing:
    bar = companion(widget, "bar", ColourBar)
    if not (bar and bar.scale and not bar.isHidden()):
        return drawing
    return replace(
        drawing,
        scale=bar.scale,
        scale_title=bar.scale.title or bar.title,
        bands=band_edges(bar.scale, has_contours or bool(bar.scale.levels)),
    )


def _filled_spans(plot: MapPlot, spans: tuple[Span, Span]) -> tuple[Span, Span]:
    """Without the thin margin that the screen leaves around a map."""
    if plot.sheet is None or not plot.image.smooth:
        return spans
    shown, own = np.array(spans), np.array([axis[[0, -1]] for axis in plot.sheet[:2]])
    (left, right), (low, high) = np.where(
        np.abs(own - shown) < _MARGIN * np.ptp(shown, axis=1, keepdims=True), own, shown
    ).tolist()
    return (left, right), (low, high)


def _of_widget(widget: QWidget) -> Drawing:
    tones = {on_paper(colour(tone)).name() for tone in getattr(widget, "tones", ())}
    return _with_bar(Drawing(keys=_keys(widget, Style(), tones), widget=widget), widget, has_contours=False)


def drawing_of(panel: QWidget, with_strip: bool = False) -> Drawing:
    if not isinstance(panel, Plot):
        return _of_widget(panel)
    items = panel.box.childGroup.childItems()  # in the order in which they are painted
    printed = [item for item in items if item.isVisible() and QGraphicsItem.data(item, 0) != SCREEN_ONLY]
    shapes = [shape for item in printed for shape in _shapes(panel, item)]
    strip = panel.shown_strip
    across, up = (strip or panel).axes["bottom"], panel.axes["left"]
    (left, right), (low, high) = panel.box.viewRange()
    has_legend = panel.prints_legend and not panel.leader
    drawing = Drawing(
        quantities=(
            replace(across.quantity, name=across.title),
            replace(up.quantity, name=up.title or panel.hidden_label),
        ),
        spans=((left, right), (low, high)),
        shapes=shapes,
        title=panel.title if panel.prints_heading else panel.look.title.strip(),
        keys=_keys(panel, panel.look, _tones_of(shapes)) if has_legend else [],
        look=panel.look,
    )
    if isinstance(panel, MapPlot):
        drawing = replace(drawing, spans=_filled_spans(panel, drawing.spans))
        drawing = _with_bar(drawing, panel, panel.has_contours and panel.sheet is not None)
    return replace(drawing, strip=drawing_of(strip)) if strip and with_strip else drawing
