"""A network as neurons and links. A link's colour is its weight's sign; its thickness, the size."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.language import tr
from splinefit_gui.ui.theme import colour, pen, theme
from splinefit_gui.ui.widgets import named, plain_tip

Neuron = tuple[int, int]  # its layer, from 0 for the inputs, and its position there

MOST_DRAWN_NEURONS = 60
_GRADES = 6
_REACH = 4  # pixels from a link


class Wiring(NamedTuple):
    links: Sequence[Array]  # between each layer and the next: (before, after)
    inputs: Sequence[str]
    outputs: Sequence[str]
    of_neuron: Callable[[Neuron], str]  # what hovering says
    of_link: Callable[[Neuron, int], str]  # given where it starts, and its end's position
    captions: Sequence[str] = ()  # for the one hidden layer, in place of numbers; each needs a line of its own

    @property
    def sizes(self) -> list[int]:
        return [len(self.links[0]), *(table.shape[1] for table in self.links)]


class Diagram(QWidget):
    focus_moved = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.wiring: Wiring | None = None
        self.neuron: Neuron | None = None
        self.tones = theme().bad, theme().accent  # of the legend's keys that apply to it
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        named(self, tr("Network diagram")).setAccessibleDescription(
            tr("Hover a neuron, or use the arrow keys, to see what it adds.")
        )

    def show_wiring(self, wiring: Wiring) -> None:
        if self.wiring is None or wiring.sizes != self.wiring.sizes:
            self.neuron = None
        self.wiring = wiring
        self.update()

    def _margins(self) -> list[float]:
        assert self.wiring
        widths = (max(map(self.fontMetrics().horizontalAdvance, names), default=0) for names in self.wiring[1:3])
        return [min(width, self.width() / 4) + 1.6 * self.fontMetrics().height() for width in widths]

    def places(self) -> list[dict[int, QPointF]]:
        """For each layer, by position. Of a long layer, the first neurons and the last are drawn, with a gap between."""
        assert self.wiring
        left, right = self._margins()
        line = self.fontMetrics().height()
        sizes = self.wiring.sizes
        most = max(int((self.height() - 12) / (1.35 * line)), 4) if self.wiring.captions else MOST_DRAWN_NEURONS
        layers = []
        for x, size in zip(np.linspace(left, self.width() - right, len(sizes)), sizes, strict=True):
            slots = list(range(size)) if size <= most else [*range(most - 2), -1, size - 1]
            gap = min((self.height() - 12) / max(len(slots), 1), 3 * line)
            layers.append(
                {
                    k: QPointF(x, self.height() / 2 + (slot - (len(slots) - 1) / 2) * gap)
                    for slot, k in enumerate(slots)
                    if k >= 0
                }
            )
        return layers

    def _half_caption(self) -> float:
        assert self.wiring
        return max((self.fontMetrics().horizontalAdvance(text) / 2 + 6 for text in self.wiring.captions), default=0)

    def _ends(self, depth: int, before: dict[int, QPointF], after: dict[int, QPointF]) -> list[list[QPointF]]:
        """Where the links start and end. They meet a captioned neuron at its side, so as not to pass behind others."""
        side = QPointF(self._half_caption(), 0)
        return [
            [each + side * depth for each in before.values()],
            [each - side * (1 - depth) for each in after.values()],
        ]

    def _paint_links(
        self, painter: QPainter, depth: int, before: dict[int, QPointF], after: dict[int, QPointF]
    ) -> None:
        assert self.wiring
        weights = self.wiring.links[depth][np.ix_(list(before), list(after))]
        starts, ends = self._ends(depth, before, after)
        shares = np.nan_to_num(weights / (np.abs(weights).max(initial=0) or 1))
        is_plain = weights.size > 1 and (weights == 1).all()  # such links say nothing, and must not shout
        grades = (np.sign(shares) * np.ceil(np.abs(shares) * (0 if is_plain else _GRADES))).astype(int)
        lit = np.full(weights.shape, self.neuron is None)
        for side, layer, own in ((lit, before, depth), (lit.T, after, depth + 1)):
            if self.neuron and self.neuron[0] == own and self.neuron[1] in layer:
                side[list(layer).index(self.neuron[1])] = True
        for bright in (False, True):
            for grade in sorted(np.unique(grades[lit == bright]).tolist(), key=abs):
                share = abs(grade) / _GRADES
                tone = {1: theme().bad, 0: theme().faint, -1: theme().accent}[np.sign(grade)]
                painter.setPen(pen(tone, 0.5 + 3 * share, alpha=(0.3 + 0.6 * share) * (1 if bright else 0.15)))
                painter.drawLines(
                    [QLineF(starts[i], ends[j]) for i, j in np.argwhere((grades == grade) & (lit == bright)).tolist()]
                )

    def _paint_layer(self, painter: QPainter, depth: int, layer: dict[int, QPointF], is_hidden: bool) -> None:
        assert self.wiring
        line, centre, spots = self.fontMetrics().height(), Qt.AlignmentFlag.AlignCenter, list(layer.values())
        gap = spots[1].y() - spots[0].y() if len(spots) > 1 else 3 * line
        radius, captions = min(0.75 * line, 0.47 * gap), self.wiring.captions if is_hidden else ()
        font = self.font()
        font.setPointSizeF(font.pointSizeF() * (1 if captions else np.clip(1.35 * radius / line, 0.62, 0.9)))
        painter.setFont(font)
        half = self._half_caption() if captions else radius
        every = 5 if 5 * gap > 0.7 * line else 10  # neurons for each number
        if captions or 2 * radius > 0.72 * line:
            every = 1
        for k, place in layer.items():
            box = QRectF(place - QPointF(half, radius), place + QPointF(half, radius))
            painter.setPen(pen(theme().mark, 2.2) if (depth, k) == self.neuron else pen(theme().muted, 1.1))
            painter.setBrush(colour(theme().surface))
            painter.drawRoundedRect(box, radius, radius)
            painter.setPen(colour(theme().text))
            if is_hidden and every == 1:
                painter.drawText(box.adjusted(-9, -9, 9, 9), centre, captions[k] if captions else str(k + 1))
            elif is_hidden and (k + 1) % every == 0:  # too small to hold their numbers
                tag = QRectF(place.x() + radius + 1, place.y() - 0.35 * line, 1.2 * line, 0.7 * line)
                painter.fillRect(tag, colour(theme().surface))
                painter.drawText(tag.adjusted(-9, -9, 9, 9), centre, str(k + 1))
        if len(layer) < self.wiring.sizes[depth]:
            painter.setFont(self.font())
            painter.drawText(QRectF(spots[-1].x() - 20, spots[-2].y(), 40, spots[-1].y() - spots[-2].y()), centre, "⋮")

    def paintEvent(self, _: QPaintEvent) -> None:
        if self.wiring is None:
            return
        places, metrics, margins = self.places(), self.fontMetrics(), self._margins()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for depth in range(len(places) - 1):
                self._paint_links(painter, depth, places[depth], places[depth + 1])
            for depth, layer in enumerate(places):
                if layer:
                    self._paint_layer(painter, depth, layer, 0 < depth < len(places) - 1)
            painter.setFont(self.font())
            painter.setPen(colour(theme().text))
            for side, (layer, names) in enumerate(((places[0], self.wiring.inputs), (places[-1], self.wiring.outputs))):
                width = margins[side] - metrics.height()
                align = Qt.AlignmentFlag.AlignLeft if side else Qt.AlignmentFlag.AlignRight
                for k, place in layer.items():
                    box = QRectF(place.x() + metrics.height() if side else 0, place.y() - 40, width, 80)
                    painter.drawText(
                        box,
                        align | Qt.AlignmentFlag.AlignVCenter,
                        metrics.elidedText(names[k], Qt.TextElideMode.ElideRight, int(width)),
                    )

    def _neurons(self) -> dict[Neuron, QPointF]:
        return {
            (depth, k): place
            for depth, layer in enumerate(self.places() if self.wiring else [])
            for k, place in layer.items()
        }

    def _neuron_at(self, position: QPointF) -> Neuron | None:
        distances = {neuron: QLineF(place, position).length() for neuron, place in self._neurons().items() if neuron[0]}
        nearest = min(distances, key=distances.__getitem__, default=None)
        return nearest if nearest and distances[nearest] < 1.1 * self.fontMetrics().height() else None

    def readout(self, position: QPointF) -> str:
        if self.wiring is None:
            return ""
        if neuron := self._neuron_at(position):
            return self.wiring.of_neuron(neuron)
        places = self.places()
        for depth, (before, after) in enumerate(pairwise(places)):
            starts, ends = (
                np.array([place.toTuple() for place in side]).reshape(-1, 2)
                for side in self._ends(depth, before, after)
            )
            if len(starts) and starts[0, 0] < position.x() < ends[0, 0]:
                run, rises = ends[0, 0] - starts[0, 0], ends[:, 1] - starts[:, 1:]
                misses = (
                    np.abs(starts[:, 1:] + rises * (position.x() - starts[0, 0]) / run - position.y())
                    * run
                    / np.hypot(run, rises)
                )
                i, j = np.unravel_index(misses.argmin(), misses.shape)
                return self.wiring.of_link((depth, list(before)[i]), list(after)[j]) if misses.min() < _REACH else ""
        return ""

    def _focus_on(self, neuron: Neuron | None) -> None:
        if neuron != self.neuron:
            self.neuron = neuron
            self.update()
            self.focus_moved.emit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        neuron, text = self._neuron_at(event.position()), self.readout(event.position())
        self._focus_on(neuron if self.wiring and neuron and neuron[0] < len(self.wiring.links) else None)
        QToolTip.showText(event.globalPosition().toPoint(), text and plain_tip(text), self)

    def leaveEvent(self, _: QEvent) -> None:
        self._focus_on(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        neurons = [neuron for neuron in self._neurons() if self.wiring and 0 < neuron[0] < len(self.wiring.links)]
        step = {Qt.Key.Key_Down: 1, Qt.Key.Key_Up: -1}.get(Qt.Key(event.key()))
        if step and neurons:
            self._focus_on(neurons[(neurons.index(self.neuron) + step) % len(neurons) if self.neuron in neurons else 0])
        else:
            event.ignore()
