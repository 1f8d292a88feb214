"""A network as neurons and links. A link's colour is its weight's sign; its thickness, the size."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.language import tr
from splinefit_gui.models.cores.network import Network, split_layers
from splinefit_gui.ui.theme import colour, pen, theme
from splinefit_gui.ui.widgets import named

MOST_DRAWN_NEURONS = 60
_GRADES = 6


class Diagram(QWidget):
    focus_moved = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.network: Network | None = None
        self.layers: list[Array] = []
        self.names: tuple[Sequence[str], Sequence[str]] = (), ()
        self.neuron: tuple[int, int] | None = None  # hidden layer from 1, and position
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        named(self, tr("Network diagram")).setAccessibleDescription(
            tr("Hover a neuron, or use the arrow keys, to see what it adds.")
        )

    def show_network(
        self, network: Network, inputs: Sequence[str], outputs: Sequence[str], values: Array | None = None
    ) -> None:
        """`values` replace the weights, in their layout."""
        if self.network is None or network.sizes != self.network.sizes:
            self.neuron = None
        self.network, self.names = network, (inputs, outputs)
        self.layers = network.layers if values is None else split_layers(values, network.sizes)
        self.update()

    def _margins(self) -> list[float]:
        metrics = self.fontMetrics()
        return [
            min(max(map(metrics.horizontalAdvance, names), default=0), self.width() / 4) + 22 for names in self.names
        ]

    def places(self) -> list[list[QPointF]]:
        assert self.network
        left, right = self._margins()
        columns = np.linspace(left, self.width() - right, len(self.network.sizes))
        places = []
        for x, size in zip(columns, self.network.sizes, strict=True):
            count = min(size, MOST_DRAWN_NEURONS)
            gap = min((self.height() - 12) / max(count, 1), 46)
            places.append([QPointF(x, self.height() / 2 + (k - (count - 1) / 2) * gap) for k in range(count)])
        return places

    def _paint_links(self, painter: QPainter, depth: int, before: list[QPointF], after: list[QPointF]) -> None:
        weights = self.layers[depth][: len(before), : len(after)]
        grades = (
            np.ceil(np.nan_to_num(weights / (np.abs(weights).max(initial=0) or 1)) * _GRADES - (weights < 0))
            .clip(-_GRADES, _GRADES)
            .astype(int)
        )
        lit = np.full(weights.shape, self.neuron is None)
        if self.neuron and self.neuron[0] in (depth, depth + 1):
            (lit if self.neuron[0] == depth else lit.T)[self.neuron[1]] = True
        for bright in (False, True):
            for grade in sorted(np.unique(grades[lit == bright]).tolist(), key=abs):
                share = abs(grade) / _GRADES
                painter.setPen(
                    pen(
                        theme().bad if grade > 0 else theme().accent,
                        0.4 + 3 * share,
                        alpha=(0.25 + 0.65 * share) * (1 if bright else 0.15),
                    )
                )
                painter.drawLines(
                    [QLineF(before[i], after[j]) for i, j in np.argwhere((grades == grade) & (lit == bright)).tolist()]
                )

    def paintEvent(self, _: QPaintEvent) -> None:
        if self.network is None:
            return
        places, metrics, margins = self.places(), self.fontMetrics(), self._margins()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for depth in range(len(places) - 1):
                self._paint_links(painter, depth, places[depth], places[depth + 1])
            for depth, layer in enumerate(places):
                radius = min(9.0, 0.4 * (self.height() - 12) / max(len(layer), 1))
                for k, place in enumerate(layer):
                    painter.setPen(pen(theme().muted, 1.2))
                    painter.setBrush(colour(theme().truth if (depth, k) == self.neuron else theme().surface))
                    painter.drawEllipse(place, radius, radius)
            painter.setPen(colour(theme().text))
            for side, layer in enumerate((places[0], places[-1])):
                width, align = margins[side] - 14, Qt.AlignmentFlag.AlignLeft if side else Qt.AlignmentFlag.AlignRight
                for place, name in zip(layer, self.names[side], strict=False):
                    box = QRectF(place.x() + 14 if side else 0, place.y() - 20, width, 40)
                    painter.drawText(
                        box,
                        align | Qt.AlignmentFlag.AlignVCenter,
                        metrics.elidedText(name, Qt.TextElideMode.ElideRight, int(width)),
                    )

    def _hidden(self) -> dict[tuple[int, int], QPointF]:
        layers = self.places()[1:-1] if self.network else []
        return {(depth, k): place for depth, layer in enumerate(layers, 1) for k, place in enumerate(layer)}

    def _focus_on(self, neuron: tuple[int, int] | None) -> None:
        if neuron != self.neuron:
            self.neuron = neuron
            self.update()
            self.focus_moved.emit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        distances = {neuron: QLineF(place, event.position()).length() for neuron, place in self._hidden().items()}
        self._focus_on(
            min((neuron for neuron in distances if distances[neuron] < 30), key=distances.__getitem__, default=None)
        )

    def leaveEvent(self, _: QEvent) -> None:
        self._focus_on(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        neurons, step = list(self._hidden()), {Qt.Key.Key_Down: 1, Qt.Key.Key_Up: -1}.get(Qt.Key(event.key()))
        if step and neurons:
            self._focus_on(neurons[(neurons.index(self.neuron) + step) % len(neurons) if self.neuron else 0])
        else:
            event.ignore()
