"""Surfaces seen from above: heat maps with labelled contours."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath
from PySide6.QtWidgets import QGraphicsPathItem

from splinefit_gui.base.arrays import Array, grid_points
from splinefit_gui.base.language import tr
from splinefit_gui.reporting.numbers import number
from splinefit_gui.ui.plotting.colours import ColourScale, is_dark
from splinefit_gui.ui.plotting.plot import Plot
from splinefit_gui.ui.plotting.ticks import Span
from splinefit_gui.ui.scene import Quantity, Scene
from splinefit_gui.ui.theme import colour, pen, theme

Label = tuple[QPointF, str, Array]  # place, text, and the colour of the ground there


class Sheet(NamedTuple):
    """Values on a grid, whose axes are given as plotted."""

    across: Array
    up: Array
    values: Array  # (across, up)
    depths: Array | None = None  # within the supported region; negative outside it

    @property
    def supported(self) -> Array | None:
        return None if self.depths is None else self.depths >= 0

    def within(self, across: Span, up: Span) -> Array:
        """Which of the values lie in this box."""
        return np.outer(
            (self.across >= across[0]) & (self.across <= across[1]), (self.up >= up[0]) & (self.up <= up[1])
        )

    def seen_part(self, line: Array) -> Array:
        """Those of its points, (points, 2), that lie on supported ground."""
        nodes = (np.searchsorted(axis[:-1], places) for axis, places in zip(self[:2], line.T, strict=True))
        return line if self.supported is None else line[self.supported[tuple(nodes)]]

    def evenly(self) -> "Sheet":
        """On evenly spaced axes, as an image needs: each place takes its nearest line."""
        if all(np.allclose(np.diff(axis), np.diff(axis).mean(), rtol=1e-3, atol=0) for axis in (self.across, self.up)):
            return self
        axes = [np.linspace(axis[0], axis[-1], 200) for axis in (self.across, self.up)]
        lines = [
            np.searchsorted((old[1:] + old[:-1]) / 2, new)
            for old, new in zip((self.across, self.up), axes, strict=True)
        ]
        return Sheet(axes[0], axes[1], self.values[np.ix_(*lines)])


class _Contours(pg.GraphicsObject):
    def __init__(self) -> None:
        super().__init__()
        self.path, self.area = QPainterPath(), QRectF()
        self.labels: list[Label] = []

    def trace(self, sheet: Sheet | None, scale: ColourScale) -> None:
        from contourpy import contour_generator

        self.prepareGeometryChange()
        self.path, self.labels = QPainterPath(), []
        if sheet is None:
            return
        self.area = QRectF(QPointF(sheet.across[0], sheet.up[0]), QPointF(sheet.across[-1], sheet.up[-1]))
        tracer: Any = contour_generator(sheet.across, sheet.up, sheet.values.T, line_type="Separate")
        pieces: list[Any] = []
        for position, level in enumerate(scale.contours):
            lines = sorted(tracer.lines(level), key=len, reverse=True)[:300]
            pieces += [part for line in lines for part in (line, [[np.nan, np.nan]])]
            ground, text = scale.colours(np.array(level)), scale.text(level)
            for line in map(sheet.seen_part, lines[:2]):
                if len(line) > len(sheet.across) / 5:
                    place = line[int(len(line) * (0.3 + 0.17 * (position % 3)))]
                    self.labels.append((QPointF(*place), text, ground))
        if pieces:
            self.path = pg.arrayToQPath(*np.vstack(pieces).T, connect="finite")
        self.update()

    def boundingRect(self) -> QRectF:
        return self.area

    def paint(self, painter: QPainter, *_: object) -> None:
        transform, metrics = painter.transform(), painter.fontMetrics()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(pen("#10151f", 1, alpha=0.4))
        painter.drawPath(self.path)
        painter.setTransform(transform.inverted()[0], combine=True)
        frame, taken = transform.mapRect(self.area), list[QRectF]()
        for place, text, ground in self.labels:
            dark = is_dark(ground)
            box = QRectF(0, 0, metrics.horizontalAdvance(text) + 6, metrics.height())
            box.moveCenter(transform.map(place))
            if frame.contains(box) and not any(box.intersects(other) for other in taken):
                taken.append(box.adjusted(-4, -2, 4, 2))
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(colour("#10151f" if dark else "white", 0.4))
                painter.drawRoundedRect(box, 3, 3)
                painter.setPen(colour("white" if dark else "#10151f"))
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)


def filled_path(tracer: Any, low: float, high: float) -> QPainterPath:
    """The ground between two levels, from a contourpy generator whose fill type is OuterOffset."""
    path = QPainterPath()
    for points, offsets in zip(*tracer.filled(low, high), strict=True):
        for ring in np.split(points, offsets[1:-1]):
            path.addPath(pg.arrayToQPath(*ring.T))
    return path


def _unsupported_path(sheet: Sheet) -> QPainterPath:
    """The ground that the data does not support. Its outline is traced between the nodes, so it is smooth."""
    from contourpy import contour_generator

    if sheet.depths is None or not (sheet.depths < 0).any():
        return QPainterPath()
    # The image reaches half a step beyond the outer nodes.
    across, up = (np.concatenate([[1.5 * v[0] - 0.5 * v[1]], v, [1.5 * v[-1] - 0.5 * v[-2]]]) for v in sheet[:2])
    tracer = contour_generator(across, up, np.pad(sheet.depths.T, 1, "edge"), fill_type="OuterOffset")
    return filled_path(tracer, -np.inf, -1e-12)


class _Image(pg.ImageItem):
    smooth = True

    def paint(self, painter: QPainter, *rest: object) -> None:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self.smooth)
        super().paint(painter, *rest)


class MapPlot(Plot):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.sheet: Sheet | None = None
        self.colours, self.has_contours = ColourScale(0, 1), False
        self.image, self.contours = self.add(_Image(axisOrder="col-major"), -2), self.add(_Contours(), 1.2)
        self.veil = self.add(QGraphicsPathItem(), 1.5)  # over the contours, under the marks of rows
        self.veil.setPen(pg.mkPen(None))
        ground, shade = np.array(colour(theme().surface).getRgbF()), np.array(colour(theme().faint).getRgbF())
        red, green, blue, _ = 0.75 * ground + 0.25 * shade  # the legend's key, but opaque
        self.veil.setBrush(QColor.fromRgbF(red, green, blue, 1.0))
        self.outline = self.line(theme().text, 1.4, dashed=True, depth=3)
        self.readout = self._readout

    def show_sheet(self, sheet: Sheet | None, scale: ColourScale, contours: bool = True, smooth: bool = True) -> None:
        """Where the data gives no support, the map is veiled."""
        self.sheet = sheet = sheet and sheet.evenly()
        self.colours, self.has_contours = scale, contours
        self.image.setVisible(sheet is not None)
        self.contours.trace(sheet if contours else None, scale)
        self.veil.setPath(_unsupported_path(sheet) if sheet else QPainterPath())
        if sheet:
            opacity = 255 * np.isfinite(sheet.values)
            self.image.smooth = smooth
            self.image.setImage(np.dstack([scale.colours(sheet.values), opacity.astype(np.uint8)]), autoLevels=False)
            half = [
                (axis[-1] - axis[0]) / (len(axis) - 1) / 2 if len(axis) > 1 else 0.5
                for axis in (sheet.across, sheet.up)
            ]
            self.image.setRect(
                QRectF(
                    QPointF(sheet.across[0] - half[0], sheet.up[0] - half[1]),
                    QPointF(sheet.across[-1] + half[0], sheet.up[-1] + half[1]),
                )
            )

    def show_outline(self, across: Span | None, up: Span | None) -> None:
        corners = (np.array(across)[[0, 1, 1, 0, 0]], np.array(up)[[0, 0, 1, 1, 0]]) if across and up else ([], [])
        self.outline.setData(*corners)

    def _readout(self, point: QPointF) -> str:
        text, sheet = self.coordinates(point), self.sheet
        if sheet and sheet.across[0] <= point.x() <= sheet.across[-1] and sheet.up[0] <= point.y() <= sheet.up[-1]:
            node = np.abs(sheet.across - point.x()).argmin(), np.abs(sheet.up - point.y()).argmin()
            text += "\n≈ " + number(10.0 ** sheet.values[node] if self.colours.log else sheet.values[node])
            if sheet.supported is not None and not sheet.supported[node]:
                text += "\n" + tr("no data")
        return text

    def knot_lines(self) -> pg.PlotCurveItem:
        return self.add(pg.PlotCurveItem(pen=pen(theme().surface, 1, alpha=0.55), connect="pairs"), 1)


def lattice(quantities: Sequence[Quantity], spans: Sequence[Span], count: int) -> tuple[list[Array], list[Array]]:
    """Even places along some axes, and the values there."""
    places = [np.linspace(*span, count) for span in spans]
    return places, [quantity.from_plot(line) for quantity, line in zip(quantities, places, strict=True)]


def sheet_through(scene: Scene, point: Array, pair: Sequence[int], count: int) -> Sheet | None:
    """The model over two inputs, with the others held at `point`."""
    if scene.model is None:
        return None
    places, values = lattice(list(map(scene.input, pair)), list(map(scene.span, pair)), count)
    x, pair = np.tile(point, (count * count, 1)), list(pair)
    x[:, pair] = np.clip(grid_points(values), scene.cloud.low[pair], scene.cloud.high[pair])
    return Sheet(
        places[0], places[1], scene.predict(x).reshape(count, -1), scene.model.support.depth(x).reshape(count, -1)
    )


def in_step_with(knots: Array, span: Span, count: int) -> Array:
    """About `count` even places. An error repeats from knot to knot, so any other spacing than theirs would show moiré."""
    gaps = np.diff(knots)
    if not len(gaps) or np.ptp(gaps) > 1e-6 * gaps.mean() or span[1] - span[0] > count * gaps.mean():
        return np.linspace(*span, count)
    step = gaps.mean() / max(round(count * gaps.mean() / (span[1] - span[0])), 2)
    first, last = ((end - knots[0]) / step - 0.5 for end in span)
    return knots[0] + (np.arange(np.ceil(first), last) + 0.5) * step


def grid_segments(across: Array, up: Array) -> tuple[Array, Array]:
    """End points, in pairs, of the lines of a grid."""
    if not (len(across) and len(up)):
        return np.empty(0), np.empty(0)
    return (
        np.concatenate([np.repeat(across, 2), np.tile(across[[0, -1]], len(up))]),
        np.concatenate([np.tile(up[[0, -1]], len(across)), np.repeat(up, 2)]),
    )
