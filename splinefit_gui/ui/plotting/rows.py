"""The data's rows as points on a plot: excluded, outlying and selected ones marked; click or lasso to exclude."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QImage, QPainter, QPolygonF

from splinefit_gui.base.arrays import Array, blocks
from splinefit_gui.base.language import tr
from splinefit_gui.ui.plotting.colours import ColourScale
from splinefit_gui.ui.plotting.legend import Key
from splinefit_gui.ui.plotting.plot import Plot
from splinefit_gui.ui.scene import MOST_DRAWN_POINTS, Scene, among
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.theme import colour, level_colour, pen, theme

Placer = Callable[[Array, Array], tuple[Array, Array]]  # rows' inputs and output -> their places on the plot

_MOVING_POINTS = 300
_MOST_RINGED = 500
_LASSO_CELLS = 1024


def _dot_size(count: int) -> float:
    for most, size in ((100, 7), (600, 5.5), (2000, 4)):
        if count < most:
            return size
    return 3


def level_places(scene: Scene) -> Array:
    """For each drawn row, the place of its level in the category that colours the plots."""
    return scene.input(scene.colour_by).to_plot(scene.cloud.x[:, scene.colour_by]).astype(int)


def level_keys(names: Sequence[str], mark: str = "dot") -> list[Key]:
    most = len(theme().levels)
    keys = [(mark, level_colour(k), name) for k, name in enumerate(names[:most])]
    if len(names) > most:
        keys.append(("", theme().muted, tr("and {count} more", count=len(names) - most)))
    return keys


def inside_outline(outline: Array, across: Array, up: Array) -> Array:
    """Which points lie in the polygon. It is painted into a bitmap, so the cost is one look-up a point."""
    low, high = outline.min(axis=0), outline.max(axis=0)
    near = np.flatnonzero((across > low[0]) & (across < high[0]) & (up > low[1]) & (up < high[1]))
    if not len(near):
        return near
    scale = (_LASSO_CELLS - 1) / (high - low)
    image = QImage(_LASSO_CELLS, _LASSO_CELLS, QImage.Format.Format_Alpha8)
    image.fill(0)
    with QPainter(image) as painter:
        painter.setBrush(Qt.GlobalColor.black)
        painter.drawPolygon(QPolygonF([QPointF(*corner) for corner in ((outline - low) * scale).tolist()]))
    bitmap = np.frombuffer(image.constBits(), np.uint8).reshape(_LASSO_CELLS, -1)
    return near[
        bitmap[((up[near] - low[1]) * scale[1]).astype(int), ((across[near] - low[0]) * scale[0]).astype(int)] > 0
    ]


class RowMarks:
    def __init__(self, plot: Plot, session: Session, tone: str | None = None, most: int = MOST_DRAWN_POINTS) -> None:
        colours = theme()
        self.plot, self.session, self.tone, self.most = plot, session, tone or colours.data, most
        self.kept = plot.dots(self.tone)
        self.excluded = plot.dots(colours.faint, 9, symbol="x", depth=3)
        self.outliers = plot.dots(colours.bad, 12, hollow=True, depth=8)
        self.selected = plot.dots(colours.mark, 14, hollow=True, depth=9)
        self._outline = plot.line(colours.accent, 1.5, dashed=True, depth=20)
        self._corners: list[tuple[float, float]] = []
        self._scene: Scene | None = None
        self._placer: Placer = lambda x, y: (x[:, 0], y)
        self._places: tuple[Array, Array] = np.empty(0), np.empty(0)
        self._key: Any = None
        self._beneath = plot.readout
        plot.box.dragged, plot.readout = self._dragged, self._readout
        plot.clicked.connect(self._clicked)

    def show(
        self,
        scene: Scene,
        placer: Placer,
        key: object,
        tint: tuple[ColourScale, Array] | None = None,
        visible: bool = True,
    ) -> None:
        """`key` is whatever, beside the rows, decides the places and colours."""
        self._scene, self._placer = scene, placer
        cloud = scene.cloud
        is_moving = scene.moving and key is scene.model  # the places follow the model, and so change with every frame
        outliers = scene.result.outliers if scene.result else cloud.ids[:0]
        key = (
            cloud,
            scene.output,
            scene.colour_by,
            scene.problem,
            scene.selected,
            outliers.tobytes(),
            self.plot.across,
            self.plot.up,
            visible,
            is_moving,
            key,
        )
        if key == self._key:
            return
        self._key, self._places = key, placer(cloud.x, scene.y)
        across, up = self._places
        shown = np.isfinite(across) & np.isfinite(up)
        kept, count = shown & ~scene.excluded & visible, len(across)
        most = _MOVING_POINTS if is_moving else self.most
        kept[np.arange(count) % math.ceil(count / most) > 0] = False
        self.kept.setData(across[kept], up[kept], **self._style(scene, kept, tint))
        self.excluded.setData(across[shown & scene.excluded], up[shown & scene.excluded])
        self._ring(self.outliers, scene, outliers[~among(outliers, scene.problem.excluded)])
        self._ring(self.selected, scene, np.array(scene.selected, int))

    def _style(self, scene: Scene, kept: Array, tint: tuple[ColourScale, Array] | None) -> dict[str, Any]:
        """The more rows, the smaller and paler."""
        count = len(kept)
        size, outline = _dot_size(count), None
        if tint:
            scale, values = tint
            brushes = np.array([pg.mkBrush(*entry) for entry in scale.table[4::8].tolist()])  # every eighth colour
            brush = brushes[scale.index(values[kept]) // 8]
            size += 2.5
            outline = pen(theme().text, 0.6, alpha=0.5) if count < 2000 else None
        elif scene.data.levels:
            brushes = np.array([pg.mkBrush(colour(tone, 0.85 if count < 600 else 0.6)) for tone in theme().levels])
            brush = brushes[level_places(scene)[kept] % len(brushes)]
        else:
            brush = colour(self.tone, 0.8 if count < 600 else 0.55)
        return {"size": size * self.plot.dot_scale, "pen": outline, "brush": brush}

    def _ring(self, item: pg.ScatterPlotItem, scene: Scene, ids: Array) -> None:
        """These rows are marked whether or not they are among those drawn."""
        rows = scene.rows_of(ids[:_MOST_RINGED])
        places = np.empty((2, 0))
        if len(rows):
            places = np.array(self._placer(scene.data.x[rows], scene.data.y[rows, scene.output]))
        item.setData(*places[:, np.isfinite(places).all(axis=0)])

    def legend(self) -> list[tuple[str, str, str]]:
        keys = (
            (self.excluded, "cross", theme().faint, tr("excluded")),
            (self.outliers, "ring", theme().bad, tr("outlier")),
        )
        return [(mark, tone, text) for item, mark, tone, text in keys if len(item.data)]

    def nearest(self, point: QPointF) -> int | None:
        """Among the drawn rows."""
        return self.plot.nearest(point, *self._places)

    def _readout(self, point: QPointF) -> str:
        scene, k = self._scene, self.nearest(point)
        if scene is None or k is None or not len(self.kept.data):
            return self._beneath(point)
        lines = [tr("Row {row}", row=scene.cloud.ids[k] + 1)]
        lines += [
            f"{scene.input(i).name} = {scene.input(i).text(scene.cloud.x[k, i], 7)}"
            for i in range(min(scene.inputs, 8))
        ]
        lines.append(f"{scene.target.name} = {scene.target.text(scene.y[k], 7)}")
        if scene.model:
            lines.append(f"{tr('fitted')} = {scene.target.text(scene.fitted[k], 7)}")
        return "\n".join(lines)

    def _clicked(self, point: QPointF) -> None:
        scene, k = self._scene, self.nearest(point)
        if scene and k is not None and self.session.tool == "exclude":
            self.session.toggle_rows(scene.cloud.ids[k : k + 1])
        elif scene and (k is not None or scene.selected):
            self.session.look_at(selected=() if k is None else (int(scene.cloud.ids[k]),))

    def _dragged(self, point: QPointF, start: bool, finish: bool) -> bool:
        if not (self.session.tool == "exclude" and self._scene):
            return False
        self._corners = [*([] if start else self._corners), (point.x(), point.y())]
        outline = np.array([*self._corners, self._corners[0]])
        self._outline.setData(*(outline[:0] if finish else outline).T)
        if finish:  # every row counts, drawn or not
            data, output = self._scene.data, self._scene.output
            rows = [
                b.start + inside_outline(outline, *self._placer(data.x[b], data.y[b, output]))
                for b in blocks(len(data), 1 << 19)
            ]
            self.session.toggle_rows(data.row_ids(np.concatenate(rows)))
        return True
