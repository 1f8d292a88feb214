"""Error against iteration, on a log axis. Dragging along it shows the model as it was."""

import math
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, Qt

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.language import tr
from splinefit_gui.fitting.core.steps import BETWEEN_NODES, TRAINING, VALIDATION
from splinefit_gui.fitting.methods.table import METHODS
from splinefit_gui.ui.plotting.plot import Legend, Plot
from splinefit_gui.ui.scene import Quantity, Scene
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.tabs.curve import Lines, run_colour, run_keys
from splinefit_gui.ui.tabs.view import View
from splinefit_gui.ui.theme import pen, theme
from splinefit_gui.ui.widgets import button, column, label, row

_MOST_POINTS = 300
_FEW_POINTS = 40


def plotted(rows: Array, floor: float) -> tuple[Array, Array]:
    """Iterations and log errors, thinned. Zero sits at `floor`, so that the curve never vanishes."""
    rows = (
        rows[np.unique(np.linspace(0, len(rows) - 1, _MOST_POINTS).round().astype(int))]
        if len(rows) > _MOST_POINTS
        else rows
    )
    return rows[:, 0], np.log10(np.clip(rows[:, 1], floor, 1e300))


class _Scrubber(Plot):
    def __init__(self, session: Session) -> None:
        super().__init__(tr("Error against iteration"))
        self.session = session
        self.box.setMouseEnabled(False, False)
        self.box.dragged = self._dragged
        self.clicked.connect(self._dragged)
        self.setAccessibleDescription(tr("Drag, or use the arrow keys, to see the model as it was."))

    def _dragged(self, point: QPointF, *_: bool) -> bool:
        self.session.scrub(point.x())
        return True

    def keyPressEvent(self, event: Any) -> None:
        kept, scene = [iteration for iteration, _ in self.session.checkpoints], self.session.scene
        now = math.inf if scene is None or scene.iteration is None else scene.iteration
        if event.key() == Qt.Key.Key_Left and kept:
            self.session.scrub(max((k for k in kept if k < now), default=kept[0]))
        elif event.key() in (Qt.Key.Key_Right, Qt.Key.Key_End):
            self.session.scrub(min((k for k in kept if k > now and event.key() == Qt.Key.Key_Right), default=None))
        else:
            event.ignore()


class HistoryView(View):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot, self.legend, self.caption = _Scrubber(session), Legend(), label("", "heading")
        self.lines, self.dots = Lines(self.plot, 1.6), self.plot.dots(theme().accent)
        self.cursor_line = self.plot.rule(90)
        self.cursor_line.setPen(pen(theme().text, 1.5))
        self.back = button(tr("Back to the end"), lambda: session.scrub(None))
        self.back.setStyleSheet("padding: 0 8px")
        self.setLayout(
            column(row(self.caption, self.back, (self.legend, 1), margin=(6, 0, 0, 0)), (self.plot, 1), spacing=0)
        )

    def _series(self, scene: Scene) -> tuple[list[tuple[str, Array]], list[tuple[str, str, str]]]:
        if scene.compared:
            curves = [run.result.history for run in scene.compared]
            chosen = [
                next((h[name] for name in (VALIDATION, BETWEEN_NODES, *h) if name in h), np.empty((0, 2)))
                for h in curves
            ]
            return [(run_colour(k), rows) for k, rows in enumerate(chosen)], run_keys(scene.compared)
        spare = iter([theme().accent] * (TRAINING not in scene.history) + list(theme().series))
        fixed = {TRAINING: theme().accent, VALIDATION: theme().truth, BETWEEN_NODES: theme().truth}
        tones = {name: fixed.get(name) or next(spare) for name in scene.history}
        return [(tones[name], rows) for name, rows in scene.history.items()], [
            ("line", tone, tr(name)) for name, tone in tones.items()
        ]

    def draw(self, scene: Scene) -> None:
        unit = tr(METHODS[scene.method].iteration_name)
        scrubbed = self.session.is_scrubbing
        self.back.setVisible(scrubbed)
        self.cursor_line.setVisible(scrubbed)
        self.cursor_line.setValue(scene.iteration or 0)
        self.caption.setText(
            tr("As it was at {iteration:,}", iteration=scene.iteration) if scrubbed else tr("Progress")
        )
        if not self.changed("curves", id(scene.history), scene.compared, scene.running):
            return
        self._history = scene.history  # keeps its id from being reused
        series, keys = self._series(scene)
        series = [(tone, rows) for tone, rows in series if len(rows)]
        positive = [float(np.min(rows[:, 1], where=rows[:, 1] > 0, initial=np.inf)) for _, rows in series]
        floor = max(min([*positive, 1.0]) / 100, 1e-300)
        lines = [(tone, *plotted(rows, floor)) for tone, rows in series]
        self.lines.show(lines)
        few = [
            (tone, x, y)
            for tone, across, up in lines
            if len(across) <= _FEW_POINTS
            for x, y in zip(across, up, strict=True)
            if math.isfinite(y)
        ]
        if few or len(self.dots.data):
            self.dots.setData(
                [x for _, x, _ in few], [y for _, _, y in few], brush=[tone for tone, _, _ in few] or None, size=5
            )
        self.legend.show_entries(keys)
        self.plot.label(
            Quantity(unit, whole=True),
            Quantity("RMSE" if scene.history.keys() <= {TRAINING, VALIDATION} else tr("error"), log=True),
        )
        heights = np.concatenate([up[np.isfinite(up)] for _, _, up in lines] or [np.empty(0)])
        if len(heights):
            first, last = min(across[0] for _, across, _ in lines), max(across[-1] for _, across, _ in lines)
            low, high = float(heights.min()), float(heights.max())
            if len(unseen := scene.history.get(VALIDATION, ())) and not scene.compared:
                # A training error that falls to rounding would flatten the curve that matters.
                low = max(low, float(plotted(np.asarray(unseen), floor)[1].min()) - 2)
            if scene.running:  # in jumps: an axis that moves with every frame is hard to read
                last, low, high = (
                    first + 10 * 2 ** math.ceil(math.log2(max(last - first, 10) / 10)),
                    math.floor(2 * low) / 2,
                    math.ceil(2 * high) / 2,
                )
            across, up = max(last - first, 4) * 0.02, max(high - low, 0.3) * 0.1
            self.plot.home((first - across, max(last, first + 4) + across), (low - up, high + up))
