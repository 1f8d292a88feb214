"""A 3-D plot: OpenGL draws the shapes; the box, ticks and names are painted around that image."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QFontMetrics,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPolygonF,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QSizePolicy, QToolTip, QWidget

from splinefit_gui.base.arrays import Array, round_values
from splinefit_gui.base.language import tr
from splinefit_gui.reporting.numbers import moment
from splinefit_gui.ui.plotting.maps import Sheet
from splinefit_gui.ui.plotting.ticks import tick_text
from splinefit_gui.ui.space.meshes import HALF_SIZES, Box
from splinefit_gui.ui.space.renderer import Renderer, Shape
from splinefit_gui.ui.theme import colour, pen, theme
from splinefit_gui.ui.widgets import named, plain_tip

HOME = (-38.0, 27.0, 1.0)


class Camera(QObject):
    """Shared by the views that turn together."""

    moved = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.pose = self.home = HOME  # azimuth and elevation in degrees, zoom

    def place(self, azimuth: float, elevation: float, zoom: float) -> None:
        self.pose = azimuth, min(max(elevation, -20), 89), min(max(zoom, 0.5), 5)
        self.moved.emit()

    def nudge(self, turn: float = 0, tilt: float = 0, zoom: float = 1) -> None:
        self.place(self.pose[0] + turn, self.pose[1] + tilt, self.pose[2] * zoom)

    def rotation(self) -> Array:
        """Rows: right, up, and away from the viewer."""
        turn, tilt = map(math.radians, self.pose[:2])
        right, ahead = np.array([math.cos(turn), math.sin(turn), 0]), np.array([-math.sin(turn), math.cos(turn), 0])
        sky = np.array([0, 0, 1.0])
        return np.array(
            [right, ahead * math.sin(tilt) + sky * math.cos(tilt), ahead * math.cos(tilt) - sky * math.sin(tilt)]
        )


class SpacePlot(QWidget):
    def __init__(self, name: str, renderer: Renderer, camera: Camera) -> None:
        super().__init__()
        self.renderer, self.camera, self.title = renderer, camera, ""
        self.box: Box | None = None
        self.shapes: Sequence[Shape] = ()
        self.sheet: Sheet | None = None  # the one that hovering reads
        self.tones: Sequence[str] = ()  # of the legend's keys that apply to it
        self._image: tuple[object, QImage] | None = None
        self._grip, self.sharpness = QPointF(), 0.0  # pixels for each unit, where it is not drawn for the screen
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        named(self, name).setAccessibleDescription(
            tr("Drag to turn, scroll to zoom, double-click to reset. Keys: arrows, +, − and Home.")
        )
        camera.moved.connect(self.update)

    def show_shapes(self, title: str, box: Box, shapes: Sequence[Shape], sheet: Sheet | None) -> None:
        self.title, self.box, self.shapes, self.sheet, self._image = title, box, shapes, sheet, None
        self.update()

    def resizeEvent(self, _: QResizeEvent) -> None:
        """In a small plot, large text would leave no room for the surface."""
        font = QApplication.font()
        room = min(self.width(), self.height()) / 14 / QFontMetrics(font).height()
        font.setPointSizeF(max(font.pointSizeF() * min(room, 1), min(font.pointSizeF(), 8)))
        self.setFont(font)

    def _projection(self) -> tuple[Array, Array]:
        """The matrix and the offset from the unit box to pixels and depth."""
        line = self.fontMetrics().height()
        scale = (
            max(min((self.width() - 4.8 * line) / 2.8, (self.height() - 4.8 * line) / 2.7), 10) * self.camera.pose[2]
        )
        matrix = self.camera.rotation() * [[scale], [-scale], [0.3]]
        return matrix, np.array([self.width() / 2 + 1.5 * line, self.height() / 2 - 0.3 * line, 0])

    def _pixel(self, place: Array) -> QPointF:
        matrix, offset = self._current
        return QPointF(*(matrix @ place + offset)[:2])

    def _ticks(self, k: int) -> list[tuple[float, str]]:
        assert self.box
        quantity, (low, high) = self.box.quantities[k], self.box.spans[k]
        length = np.linalg.norm(self._current[0][:2, k]) * 2 * HALF_SIZES[k] / self.fontMetrics().height()
        places = round_values(
            low, high, int(np.clip(length / (6 if quantity.date else 2.2), 2 if quantity.date else 3, 5))
        )
        if quantity.log and high - low > 1.5:
            places = np.arange(math.ceil(low), high, math.ceil((high - low) / 5), dtype=float)
        if quantity.date:
            texts = [moment(place)[:10] for place in places]  # the day alone
        elif quantity.log:
            texts = [quantity.text(10.0**place, 2) for place in places]
        else:
            texts = [tick_text(place, low, high) for place in places]
        return list(zip(self.box.unit(k, places).tolist(), texts, strict=True))

    def _paint_walls(self, painter: QPainter, far: Array) -> None:
        for k in range(3):
            a, b = (axis for axis in range(3) if axis != k)
            wall, along, over = np.eye(3)[k] * far[k], np.eye(3)[a], np.eye(3)[b]
            corners = [
                wall + along * s * HALF_SIZES[a] + over * t * HALF_SIZES[b]
                for s, t in ((-1, -1), (1, -1), (1, 1), (-1, 1))
            ]
            painter.setPen(pen(theme().border))
            painter.setBrush(colour(theme().hover, 0.7 if k == 2 else 0.35))
            painter.drawPolygon(QPolygonF([self._pixel(corner) for corner in corners]))
            for axis, direction, reach in ((a, along, over * HALF_SIZES[b]), (b, over, along * HALF_SIZES[a])):
                for place, _ in self._ticks(axis):
                    painter.drawLine(
                        self._pixel(wall + direction * place - reach), self._pixel(wall + direction * place + reach)
                    )

    def _paint_axis(self, painter: QPainter, k: int, edge: Array) -> None:
        """Ticks and the name along the edge that passes through `edge`, on the side away from the box."""
        assert self.box
        metrics, direction = self.fontMetrics(), np.eye(3)[k]
        along = self._current[0][:2, k]
        if np.linalg.norm(along) < 1.5 * metrics.height():
            return
        along = along / np.linalg.norm(along)
        middle = self._pixel(edge)
        outward = np.array([along[1], -along[0]])
        outward *= 1 if outward @ (self._current[0] @ edge)[:2] > 0 else -1
        painter.setPen(colour(theme().muted))
        depth = 0.0
        for place, text in self._ticks(k):
            box = QRectF(0, 0, metrics.horizontalAdvance(text), metrics.height())
            foot = self._pixel(edge + direction * place)
            reach = abs(outward[0]) * box.width() / 2 + abs(outward[1]) * box.height() / 2
            box.moveCenter(foot + QPointF(*outward * (reach + 5)))
            painter.drawLine(foot, foot + QPointF(*outward * 3))
            if not any(box.intersects(other) for other in self._written):
                painter.drawText(box.adjusted(-2, 0, 2, 0), Qt.AlignmentFlag.AlignCenter, text)
                self._written.append(box.adjusted(-5, 3, 5, -3))
            depth = max(depth, 2 * reach)
        angle = math.degrees(math.atan2(along[1], along[0]))
        painter.save()
        painter.translate(middle + QPointF(*outward * (depth + 9 + metrics.height() / 2)))
        painter.rotate(-90 if k == 2 else (angle + 90) % 180 - 90)
        painter.setPen(colour(theme().text))
        name = metrics.elidedText(self.box.quantities[k].name, Qt.TextElideMode.ElideRight, 11 * metrics.height())
        painter.drawText(QRectF(-300, -metrics.height(), 600, 2 * metrics.height()), Qt.AlignmentFlag.AlignCenter, name)
        painter.restore()

    def _rendered(self) -> QImage:
        ratio = self.sharpness or self.devicePixelRatioF()
        key = self.size(), ratio, self.camera.pose
        if self._image is None or self._image[0] != key:
            matrix, offset = self._current
            view, to_clip = np.eye(4), np.array([2 / self.width(), -2 / self.height(), 1])
            view[:3, :3], view[:3, 3] = matrix * to_clip[:, None], offset * to_clip + [-1, 1, 0]
            self._image = key, self.renderer.render(self.shapes, view, self.size() * ratio, ratio)
        return self._image[1]

    def paintEvent(self, _: QPaintEvent) -> None:
        if self.box is None:
            return
        self._current, self._written = self._projection(), list[QRectF]()
        far = np.where(self._current[0][2] > 0, 1, -1) * HALF_SIZES
        far[2] = -HALF_SIZES[2]
        sides = [far * [1, -1, 0], far * [-1, 1, 0]]
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_walls(painter, far)
            painter.drawImage(0, 0, self._rendered())
            self._paint_axis(painter, 2, min(sides, key=lambda side: self._pixel(side).x()))
            self._paint_axis(painter, 0, far * [0, -1, 1])
            self._paint_axis(painter, 1, far * [-1, 0, 1])
            painter.setPen(colour(theme().text))
            top = max(self._pixel(far * [1, 1, -1]).y() - 1.8 * self.fontMetrics().height(), 0)
            painter.drawText(
                QRectF(self._current[1][0] - self.width(), top, 2 * self.width(), 40),
                Qt.AlignmentFlag.AlignHCenter,
                self.title,
            )

    def readout(self, position: QPointF) -> str:
        if not (self.box and self.sheet):
            return ""
        matrix, offset = self._projection()
        pixels = self.box.nodes(self.sheet).reshape(-1, 3) @ matrix.T + offset
        near = np.flatnonzero(np.hypot(pixels[:, 0] - position.x(), pixels[:, 1] - position.y()) < 5)
        if not len(near):
            return ""
        i, j = np.unravel_index(near[pixels[near, 2].argmin()], self.sheet.values.shape)
        places = self.sheet.across[i], self.sheet.up[j], self.sheet.values[i, j]
        return "\n".join(
            f"{q.name} = {q.text(float(q.from_plot(place)))}"
            for q, place in zip(self.box.quantities, places, strict=True)
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._grip = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons():
            moved = event.position() - self._grip
            self._grip = event.position()
            self.camera.nudge(-0.45 * moved.x(), 0.45 * moved.y())
        else:
            text = self.readout(event.position())
            QToolTip.showText(event.globalPosition().toPoint(), text and plain_tip(text), self)

    def mouseDoubleClickEvent(self, _: QMouseEvent) -> None:
        self.camera.place(*self.camera.home)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.camera.nudge(zoom=1.001 ** event.angleDelta().y())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key
        nudges: dict[int, tuple[float, ...]] = {
            key.Key_Left: (6,), key.Key_Right: (-6,), key.Key_Up: (0, -6), key.Key_Down: (0, 6),
            key.Key_Plus: (0, 0, 1.15), key.Key_Equal: (0, 0, 1.15), key.Key_Minus: (0, 0, 1 / 1.15),
        }  # fmt: skip
        if event.key() in nudges:
            self.camera.nudge(*nudges[event.key()])
        elif event.key() == key.Key_Home:
            self.camera.place(*self.camera.home)
        else:
            event.ignore()
