"""A run's errors against its iterations, on a log axis. Dragging along them shows the model as it was."""

import math

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QResizeEvent

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.language import phrase, tr
from splinefit_gui.fitting.core.steps import BETWEEN_NODES, TRAINING, VALIDATION
from splinefit_gui.reporting.numbers import number
from splinefit_gui.ui.plotting.curves import Lines, run_colour
from splinefit_gui.ui.plotting.legend import Key, Legend
from splinefit_gui.ui.plotting.plot import Plot
from splinefit_gui.ui.plotting.standings import Standings
from splinefit_gui.ui.scene import Quantity, Scene
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.tabs.view import View
from splinefit_gui.ui.theme import pen, theme
from splinefit_gui.ui.widgets import SCREEN_ONLY, column, row

Series = tuple[str, str, Array]  # its name as shown, its colour, and rows of (iteration, error)

_MOST_POINTS = 300
_FEW_POINTS = 40


def _thinned(rows: Array, log: bool) -> Array:
    if len(rows) <= _MOST_POINTS:
        return rows
    picks = np.geomspace(1, len(rows), _MOST_POINTS) - 1 if log else np.linspace(0, len(rows) - 1, _MOST_POINTS)
    return rows[np.unique(picks.round().astype(int))]


class _ErrorPlot(Plot):
    def __init__(self, session: Session, name: str) -> None:
        super().__init__(name)
        self.session = session
        self.lines, self.points = Lines(self, 1.6), self.dots(theme().accent)
        self.threshold = self.rule(0, tone=theme().bad)
        self.marked = self.rule(90, tone=theme().muted)
        self.now = self.rule(90)
        self.now.setPen(pen(theme().mark, 1.5))
        self.now.setData(0, SCREEN_ONLY)
        self.box.setMouseEnabled(False, False)
        self.box.dragged = self._dragged
        self.clicked.connect(self._dragged)
        self.setAccessibleDescription(tr("Drag along it to see the model as it was."))

    def _dragged(self, point: QPointF, *_: bool) -> bool:
        self.session.scrub(self.values_at(point)[0])
        return True

    def show_series(self, series: list[Series], level: float | None, running: bool, depth: float = math.inf) -> None:
        """Zero sits below the least error, so that no curve vanishes. At most `depth` decades show below the last series."""
        positive = [float(np.min(rows[:, 1], where=rows[:, 1] > 0, initial=np.inf)) for _, _, rows in series]
        floor, lines = max(min([*positive, 1.0]) / 100, 1e-300), []
        for _, tone, every in series:
            rows = _thinned(every, self.across.log)
            lines.append((tone, self.across.to_plot(rows[:, 0]), np.log10(np.clip(rows[:, 1], floor, 1e300))))
        self.lines.show(lines)
        few = [
            {"pos": place, "brush": tone}
            for tone, across, up in lines
            for place in zip(across, up, strict=True)
            if len(across) <= _FEW_POINTS and math.isfinite(place[1])
        ]
        if few or len(self.points.data):
            self.points.setData(few, size=5 * self.text_scale)
        self.threshold.setVisible(bool(level))
        self.threshold.setValue(math.log10(level or 1))
        heights = np.concatenate([np.empty(0), *(up[np.isfinite(up)] for _, _, up in lines)])
        if not len(heights):
            self.home((0, 10), (-2, 0))
            return
        first, last = min(across[0] for _, across, _ in lines), max(across[-1] for _, across, _ in lines)
        low = max(float(heights.min()), float(np.nanmin(lines[-1][2], initial=np.inf)) - depth)
        high = float(heights.max())
        if level:
            low, high = min(low, math.log10(level)), max(high, math.log10(level))
        least = 1 if self.across.log else 4
        if running:  # in jumps: an axis that moves with every frame is hard to read
            last = (
                math.ceil(last)
                if self.across.log
                else first + 10 * 2 ** math.ceil(math.log2(max(last - first, 10) / 10))
            )
            low, high = math.floor(2 * low) / 2, math.ceil(2 * high) / 2
        across, up = max(last - first, least) * 0.02, max(high - low, 0.3) * 0.1
        self.home((first - across, max(last, first + least) + across), (low - up, high + up))


def _own_series(scene: Scene) -> list[Series]:
    """With the unseen points' last."""
    spare = iter(theme().series if TRAINING in scene.history else (theme().accent, *theme().series))
    fixed = {TRAINING: theme().accent, VALIDATION: theme().unseen, BETWEEN_NODES: theme().unseen}
    names = sorted(scene.history, key=lambda name: name == VALIDATION)
    return [(name, fixed.get(name) or next(spare), scene.history[name]) for name in names]


def _compared_series(scene: Scene) -> tuple[list[Series], str]:
    """The same kind of error for every run, if they have one in common."""
    histories = [run.result.history for run in scene.compared]
    shared = next(
        (name for name in (VALIDATION, BETWEEN_NODES, TRAINING) if all(name in each for each in histories)), ""
    )
    curves = [each[shared] if shared else next(iter(each.values()), np.empty((0, 2))) for each in histories]
    return [(name, run_colour(k), curves[k]) for k, name in enumerate(scene.run_names)], shared


class HistoryView(View):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot = _ErrorPlot(session, phrase("Error against iteration"))
        self.beside = _ErrorPlot(session, phrase("Error between the nodes"))
        self.legend, self.standings = Legend(), Standings()
        self.setLayout(
            column(self.legend, (row((self.plot, 3), (self.beside, 2), (self.standings, 1), spacing=0), 1), spacing=0)
        )

    def resizeEvent(self, _: QResizeEvent) -> None:
        self.refresh()

    def draw(self, scene: Scene) -> None:
        chart, is_log = scene.chart, bool(self.session.view.get("log iterations"))
        across = Quantity(
            tr(chart.unit or scene.method.iteration_name), is_log, whole=not is_log, floor=1.0 if is_log else None
        )
        for plot in (self.plot, self.beside):
            plot.now.setVisible(self.session.is_scrubbing)
            plot.now.setValue(across.to_plot(np.array([float(scene.iteration or 0)]))[0])
        is_wide = self.width() > 26 * self.fontMetrics().height()
        if not self.changed(
            "curves", id(scene.history), id(scene.result), scene.compared, scene.running, across, is_wide
        ):
            return
        self._kept = scene  # keeps those ids from being reused
        has_standings = chart.standings and not scene.compared
        has_two = bool(chart.apart) and is_wide and not scene.compared
        for widget, shown in (
            (self.standings, has_standings),
            (self.plot, not has_standings),
            (self.legend, not has_standings),
            (self.beside, has_two),
        ):
            widget.setVisible(shown)
        if has_standings:
            self.standings.show_entries(self.session.leaderboard, scene.running)
        else:
            self._draw_curves(scene, across, has_two)

    def _draw_curves(self, scene: Scene, across: Quantity, has_two: bool) -> None:
        chart = scene.chart
        keys: list[Key] = []
        if scene.compared:
            series, kind = _compared_series(scene)
            title = "RMSE" if kind else tr("error")
            threshold, depth = None, math.inf
            if kind:
                keys.append(("", "", tr(kind) + ":"))
        else:
            series = _own_series(scene)
            title = "RMSE" if scene.history.keys() <= {TRAINING, VALIDATION} else tr("error")
            threshold = chart.threshold
            depth = 2 if VALIDATION in scene.history else math.inf  # a training error at rounding must not flatten it
            if chart.half_squares and len(scene.data.outputs) == 1:
                series = [(name, tone, rows ** [1, 2] * [1, 0.5]) for name, tone, rows in series]
                title = "E = ½e²"
                depth *= 2
            elif chart.half_squares:  # the outputs' errors are mixed in the RMSE, so E does not follow from it
                threshold = None
        series = [each for each in series if len(each[2])]
        apart = [each for each in series if each[0] in chart.apart]
        series = [each for each in series if each[0] not in chart.apart]
        self.plot.label(across, Quantity(title, log=True))
        self.plot.show_series(series, threshold and threshold[1], scene.running, depth)
        self.beside.label(across, Quantity("RMSE", log=True))
        self.beside.show_series(apart, None, scene.running)
        keys += [("line", tone, tr(name)) for name, tone, _ in series]
        if threshold and threshold[1]:
            keys.append(("dash", theme().bad, f"{tr(threshold[0])} = {number(threshold[1])}"))
        marked = (
            scene.result.summary.figure(chart.marked[1])
            if chart.marked and scene.result and not scene.compared
            else None
        )
        for plot in (self.plot, self.beside):
            plot.marked.setVisible(marked is not None)
            plot.marked.setValue(across.to_plot(np.array([float(marked or 0)]))[0])
        if chart.marked and marked is not None:
            keys.append(("dash", theme().muted, f"{chart.marked[0]} = {marked}"))
        self.legend.show_entries(keys + [("line", tone, tr(name)) for name, tone, _ in apart if has_two])
