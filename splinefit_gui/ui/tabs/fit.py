"""The Fit tab: a curve, a surface, or predicted against measured, by the number of inputs."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QButtonGroup, QStackedLayout, QWidget

from splinefit_gui.base.language import phrase, tr
from splinefit_gui.models.questions.lines import knots_of
from splinefit_gui.ui.flow import Flow
from splinefit_gui.ui.plotting.curves import run_colour, run_keys
from splinefit_gui.ui.plotting.legend import Legend
from splinefit_gui.ui.plotting.plot import Plot
from splinefit_gui.ui.plotting.rows import RowMarks, level_keys
from splinefit_gui.ui.scene import Quantity, Scene
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.space.graphics import Graphics
from splinefit_gui.ui.tabs.curve import CurveView
from splinefit_gui.ui.tabs.levels import MOST_BANDS, LevelsView, cells_of
from splinefit_gui.ui.tabs.parameters import ParametersPanel
from splinefit_gui.ui.tabs.surface import MODES, SPATIAL_MODES, SurfaceView
from splinefit_gui.ui.tabs.view import View
from splinefit_gui.ui.theme import theme
from splinefit_gui.ui.widgets import Choice, column, frame, hint, show_text, toggle

_LEVELS, _CURVE, _SURFACE, _PARITY = range(4)  # kinds of view; a curve's and a surface's are their numbers of inputs
_OPTIONS = {
    "bands": (
        phrase("Bands"),
        phrase("The confidence band holds the true curve, and the prediction band a new measurement, 95 times in 100."),
    ),
    "knots": (phrase("Knots"), phrase("Shows where the spline's pieces join. On a curve, they can be dragged.")),
    "together": (
        phrase("One set of axes"),
        phrase("Draws the error with the target and the output, as the tutorial does."),
    ),
    "beyond": (phrase("Beyond"), phrase("Shows what the model does outside the data.")),
}


def _kind_of(scene: Scene) -> int:
    if scene.data.levels:
        return _LEVELS if scene.is_along_one_input and not scene.compared else _PARITY
    return min(scene.inputs, _PARITY)


class ParityView(View):
    """Predicted against measured. A perfect fit lies on the diagonal."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot, self.legend = Plot(phrase("Predicted against measured")), Legend()
        self.marks = RowMarks(self.plot, session, theme().accent)
        self.diagonal = self.plot.line(theme().truth, 1.5, depth=4)
        self.others = [self.plot.dots(run_colour(k), 4, 0.6) for k in range(1, 4)]
        self.setLayout(column(self.legend, (self.plot, 1), spacing=0))

    def draw(self, scene: Scene) -> None:
        target = scene.target
        self.plot.label(
            *(Quantity(text, target.log) for text in (tr("measured {name}", name=target.name), tr("predicted")))
        )
        span = scene.target_span()
        self.plot.home(span, span, self.changed("axes", scene.subject, target))
        self.diagonal.setData(np.array(span), np.array(span))
        model = scene.compared[0].result.model if scene.compared else scene.model
        self.marks.show(scene, lambda x, y: (target.to_plot(y), self.plot.tame(scene.predict(x, model))), model)
        if self.changed("compared", scene.compared, scene.output):
            for dots in self.others:
                dots.clear()
            for dots, run in zip(self.others, scene.compared[1:], strict=False):
                dots.setData(target.to_plot(scene.y), self.plot.tame(scene.predict(scene.cloud.x, run.result.model)))
        levels = level_keys(scene.input(scene.colour_by).levels) if scene.data.levels and not scene.compared else []
        self.legend.show_entries(
            [*run_keys(scene)[:4], *levels, ("line", theme().truth, tr("perfect fit")), *self.marks.legend()]
        )


class FitTab(View):
    def __init__(self, session: Session, graphics: Graphics) -> None:
        super().__init__(session)
        self.graphics, self.pages = graphics, QStackedLayout()
        self.views: dict[int, View] = {}
        self.modes = {mode: toggle(tr(text), partial(self._choose_mode, mode)) for mode, text in MODES.items()}
        self._group = QButtonGroup(self)
        for button in self.modes.values():
            self._group.addButton(button)
        self.options = {
            name: toggle(tr(text), partial(self._choose, name), tr(tip)) for name, (text, tip) in _OPTIONS.items()
        }
        self.reason, self._syncing = hint(), False
        self.colour_by = Choice(tr("Colour by"), partial(session.choose_view, "colour by")).roomy()
        self.controls = frame(
            Flow(*self.modes.values(), self.colour_by, None, *self.options.values(), spacing=3, margin=(6, 2, 0, 0))
        )
        self.parameters = ParametersPanel(session)
        self.setLayout(column(self.controls, (self.pages, 1), self.reason, self.parameters, spacing=0))
        self.parameters.hide()
        graphics.settled.connect(self._redraw)

    @property
    def picture(self) -> QWidget:
        return self.pages.currentWidget() or self

    def _choose_mode(self, mode: str, on: bool) -> None:
        if on:
            self._choose("surface", mode)

    def _choose(self, name: str, value: object) -> None:
        if not self._syncing:
            self.session.choose_view(name, value)

    def _redraw(self) -> None:
        self.refresh()
        for view in self.views.values():
            view.refresh()

    def view_for(self, kind: int) -> View:
        is_new = kind not in self.views
        if is_new:
            classes = {_LEVELS: LevelsView, _CURVE: CurveView, _SURFACE: SurfaceView, _PARITY: ParityView}
            self.views[kind] = classes[kind](self.session)
        view = self.views[kind]
        if isinstance(view, SurfaceView) and not view.spaces and (renderer := self.graphics.renderer()):
            view.use_renderer(renderer)
        if is_new:  # only now, since this shows it and so draws it
            self.pages.addWidget(view)
        return view

    def _options_that_apply(self, scene: Scene, kind: int, is_together: bool) -> dict[str, bool]:
        has_room_for_bands = kind == _CURVE or (
            kind == _LEVELS and (not scene.numbers or len(cells_of(scene)) <= MOST_BANDS)
        )
        ended_without_bands = scene.result and not scene.running and not scene.result.model.uncertainty
        expects_bands = not (scene.compared or ended_without_bands) or self.session.tool == "draw"
        model = scene.model if kind in (_CURVE, _SURFACE) else None
        can_share_axes = kind == _CURVE and not (scene.target.log or scene.compared)
        return {
            "bands": has_room_for_bands and scene.method.has_bands and expects_bands,
            "knots": model is not None and any(len(knots_of(model, k, scene.output)) for k in range(scene.inputs)),
            "together": can_share_axes and (scene.data.truth is not None or is_together),
            "beyond": kind != _PARITY and bool(scene.numbers),
        }

    def _hint(self, scene: Scene, shows_knots: bool) -> str:
        if scene.data.levels:
            return ""
        if scene.inputs != 1:
            return self.graphics.problem if scene.inputs == 2 else ""
        if self.session.tool == "draw":
            return tr(
                "Click to add a point, drag one to move it, or drag elsewhere to sketch. A right click removes one."
            )
        return tr("Drag a knot to move it.") if shows_knots and scene.method.watching.with_knots else ""

    def draw(self, scene: Scene) -> None:
        kind, is_excluding = _kind_of(scene), self.session.tool == "exclude"
        self.colour_by.setVisible(len(scene.data.levels) > 1)
        self.colour_by.offer({name: tr("Colour by {name}", name=name) for name in scene.data.named_levels})
        self.colour_by.select(scene.coloured)
        view = self.view_for(kind)
        self.pages.setCurrentWidget(view)
        is_ranking = scene.running and scene.chart.standings and not scene.result
        self.parameters.setVisible(bool(scene.equation) and not (scene.compared or is_ranking))
        if self.parameters.isVisibleTo(self):
            self.parameters.display(scene)
        mode = view.mode if isinstance(view, SurfaceView) else None
        states = {name: bool(self.session.view.get(name, name == "bands")) for name in self.options}
        applies = self._options_that_apply(scene, kind, states["together"])
        reason = self._hint(scene, applies["knots"] and states["knots"])
        if not scene.held and self.changed("controls", kind, mode, states, applies, reason, is_excluding):
            self._syncing = True
            for name, button in self.modes.items():
                button.setVisible(kind == _SURFACE)
                button.setEnabled(name not in SPATIAL_MODES or not (self.graphics.problem or is_excluding))
                button.setChecked(name == mode)
            for name, button in self.options.items():
                button.setVisible(applies[name])
                button.setChecked(states[name])
            self._syncing = False
            show_text(self.reason, reason)
