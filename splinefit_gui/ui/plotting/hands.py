"""Hands on a curve: adding, moving, sketching and removing points, and dragging knots."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF
from PySide6.QtGui import QContextMenuEvent

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.data.dataset import Dataset
from splinefit_gui.data.editing import can_draw, editable, with_cells, with_rows, without_rows
from splinefit_gui.data.problem import Problem, TableSource
from splinefit_gui.fitting.core.settings import Settings
from splinefit_gui.fitting.following import follow
from splinefit_gui.ui.plotting.plot import Plot
from splinefit_gui.ui.scene import Scene
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.theme import theme

_SKETCH_SPACING = 12  # pixels

Drag = Callable[[QPointF, bool], None]  # given each place, and whether it is the last


def edit_rows(session: Session, change: Callable[[Problem], Problem]) -> None:
    """Apply `change` to the rows on show as one step of undo, or say why not."""
    problem, scene = session.state.problem, session.scene
    assert problem
    try:
        session.edit(change(editable(scene.problem, scene.data) if scene else problem))
    except InputError as error:
        session.complain(error)


def _show_following(session: Session, start: Scene, problem: Problem, changes: Settings, fitted: Dataset) -> None:
    model = start.model
    if session.live and model and start.result:
        with suppress(InputError, np.linalg.LinAlgError):  # the fit on release will say what is wrong
            model = follow(model, start.result.summary, fitted, problem.dataset(), changes)
    session.hold(problem, model)


class Hands(QObject):
    """`row_at` finds the drawn row under the pointer. The view keeps `knots` as the inner ones that it draws."""

    def __init__(self, plot: Plot, session: Session, row_at: Callable[[QPointF], int | None]) -> None:
        super().__init__(plot)
        self.plot, self.session, self.row_at = plot, session, row_at
        self.knots: tuple[Array, Array] = np.empty(0), np.empty(0)
        self._stroke = plot.dots(theme().data, 7, 0.8, depth=9)
        self._drag: Drag | None = None
        self._otherwise, plot.box.dragged = plot.box.dragged, self._dragged
        plot.clicked.connect(self._clicked)
        plot.viewport().installEventFilter(self)

    @property
    def _is_drawing(self) -> bool:
        return self.session.tool == "draw" and can_draw(self.session.state.problem)

    def _values(self, point: QPointF) -> tuple[float, float]:
        """Within the plot, and with no more digits than a pixel is worth."""
        area, (width, height) = self.plot.box.viewRect(), self.plot.box.viewPixelSize()
        point = QPointF(min(max(point.x(), area.left()), area.right()), min(max(point.y(), area.top()), area.bottom()))
        pairs = zip(self.plot.values_at(point), self.plot.values_at(point + QPointF(width, height)), strict=True)
        x, y = (
            round(value, 1 - int(np.floor(np.log10(abs(beside - value) or 1e-300) + 0.5))) for value, beside in pairs
        )
        return x, y

    def _add(self, points: list[QPointF]) -> None:
        def add(problem: Problem) -> Problem:
            assert isinstance(problem.source, TableSource)
            chosen, values = problem.source.selection, np.array(list(map(self._values, points)))
            return with_rows(problem, dict(zip((*chosen.inputs, *chosen.outputs), values.T, strict=True)))

        edit_rows(self.session, add)

    def _clicked(self, point: QPointF) -> None:
        if self._is_drawing and self.row_at(point) is None:
            self._add([point])

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        """A right click on a point removes it."""
        if not (isinstance(event, QContextMenuEvent) and self._is_drawing and (scene := self.session.scene)):
            return False
        if (k := self.row_at(self.plot.box.mapSceneToView(self.plot.mapToScene(event.pos())))) is not None:
            edit_rows(self.session, lambda problem: without_rows(problem, scene.cloud.ids[[k]]))
        return k is not None

    def _dragged(self, point: QPointF, start: bool, finish: bool) -> bool:
        if start:
            try:
                self._drag = self._take_hold(point)
            except InputError as error:
                self._drag = None
                self.session.complain(error)
        if self._drag is None:
            return self._otherwise(point, start, finish)
        if not start:
            self._drag(point, finish)
        return True

    def _take_hold(self, point: QPointF) -> Drag | None:
        scene = self.session.scene
        knot = self.plot.nearest(point, self.plot.across.to_plot(self.knots[0]), self.knots[1])
        if scene and knot is not None and self.session.tool != "exclude":
            return self._move_knot(scene, knot)
        if not self._is_drawing:
            return None
        row = self.row_at(point)
        return self._move_row(scene, row) if scene and row is not None else self._sketch(point)

    def _move_row(self, start: Scene, k: int) -> Drag:
        problem, ids, data = editable(start.problem, start.data), start.cloud.ids[[k]], start.data
        fitted = problem.dataset()

        def drag(point: QPointF, finish: bool) -> None:
            x, y = np.array(self._values(point))[:, None]
            moved = with_cells(problem, ids, {data.inputs[0]: x, data.outputs[0]: y})
            with suppress(InputError):  # the only row has left the chosen range
                _show_following(self.session, start, moved, {}, fitted)
            if finish:
                edit_rows(self.session, lambda _: moved)
                self.session.let_go()

        return drag

    def _move_knot(self, start: Scene, k: int) -> Drag:
        places, with_knots, fitted = self.knots[0].copy(), start.method.watching.with_knots, start.problem.dataset()
        ends = start.cloud.low[0], start.cloud.high[0]
        assert with_knots and start.result
        report, margin = start.result.summary, 1e-3 * (ends[1] - ends[0])
        # The others are rounded too, so that the setting can be read.
        places = np.array([self._values(QPointF(place, 0))[0] for place in self.plot.across.to_plot(places)])

        def drag(point: QPointF, finish: bool) -> None:
            places[k] = np.clip(self._values(point)[0], ends[0] + margin, ends[1] - margin)
            changes = with_knots(report, sorted(set(places.tolist())))
            _show_following(self.session, start, start.problem, changes, fitted)
            if finish:
                self.session.edit(start.problem, changes)

        return drag

    def _sketch(self, first: QPointF) -> Drag:
        points = [first]

        def drag(point: QPointF, finish: bool) -> None:
            (width, height), step = self.plot.box.viewPixelSize(), point - points[-1]
            length = float(np.hypot(step.x() / width, step.y() / height)) / _SKETCH_SPACING
            points.extend([points[-1] + step * (count / length) for count in range(1, int(length) + 1)])
            self._stroke.setData(pos=[] if finish else [(each.x(), each.y()) for each in points])
            if finish:
                self._add(points)

        return drag
