"""The Fit tab: a curve, a surface, or predicted against measured, by the number of inputs."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QButtonGroup, QStackedLayout, QWidget

from splinefit_gui.base.language import phrase, tr
from splinefit_gui.fitting.methods.table import METHODS
from splinefit_gui.ui.plotting.plot import Legend, Plot
from splinefit_gui.ui.plotting.rows import RowMarks
from splinefit_gui.ui.scene import Quantity, Scene
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.space.graphics import Graphics
from splinefit_gui.ui.tabs.curve import CurveView, knots_of, run_colour, run_keys
from splinefit_gui.ui.tabs.surface import MODES, SPATIAL_MODES, SurfaceView
from splinefit_gui.ui.tabs.view import View
from splinefit_gui.ui.theme import theme
from splinefit_gui.ui.widgets import column, label, row, show_text, toggle

_OPTIONS = {
    "bands": (
        phrase("Bands"),
        phrase("The confidence band holds the true curve, and the prediction band a new measurement, 95 times in 100."),
    ),
    "knots": (phrase("Knots"), phrase("Shows where the spline's pieces join.")),
    "beyond": (phrase("Beyond"), phrase("Shows what the model does outside the data.")),
}


class ParityView(View):
    """Predicted against measured. A perfect fit lies on the diagonal."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot, self.legend = Plot(tr("Predicted against measured")), Legend()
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
        self.plot.home(span, span, self.changed("axes", scene.cloud, target))
        self.diagonal.setData(np.array(span), np.array(span))
        model = scene.compared[0].result.model if scene.compared else scene.model
        self.marks.show(scene, lambda x, y: (target.to_plot(y), self.plot.tame(scene.predict(x, model))), model)
        if self.changed("compared", scene.compared, scene.output):
            for dots in self.others:
                dots.clear()
            for dots, run in zip(self.others, scene.compared[1:], strict=False):
                dots.setData(target.to_plot(scene.y), self.plot.tame(scene.predict(scene.cloud.x, run.result.model)))
        self.legend.show_entries(
            [*run_keys(scene.compared[:4]), ("line", theme().truth, tr("perfect fit")), *self.marks.legend()]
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
        self.reason = label("", "muted", wrap=True)
        self._syncing = False
        self.setLayout(
            column(
                row(*self.modes.values(), None, *self.options.values(), spacing=2),
                (self.pages, 1),
                self.reason,
                spacing=0,
            )
        )
        graphics.settled.connect(self._redraw)
        session.activity_changed.connect(self._follow_mode)

    @property
    def picture(self) -> QWidget:
        return self.pages.currentWidget() or self

    def _follow_mode(self) -> None:
        if self.changed("excluding", self.session.excluding):
            self._redraw()

    def _choose_mode(self, mode: str, on: bool) -> None:
        if on:
            self._choose("surface", mode)

    def _choose(self, name: str, value: object) -> None:
        if not self._syncing:
            self.session.view[name] = value
            self.session.redraw()

    def _redraw(self) -> None:
        self.refresh()
        for view in self.views.values():
            view.refresh()

    def draw(self, scene: Scene) -> None:
        kind = min(scene.inputs, 3)
        if kind not in self.views:
            self.views[kind] = {1: CurveView, 2: SurfaceView, 3: ParityView}[kind](self.session)
            self.pages.addWidget(self.views[kind])
        view = self.views[kind]
        if isinstance(view, SurfaceView) and not view.spaces and (renderer := self.graphics.renderer()):
            view.use_renderer(renderer)
        self.pages.setCurrentWidget(view)
        mode = view.mode if isinstance(view, SurfaceView) else None
        states = {name: bool(self.session.view.get(name, name == "bands")) for name in self.options}
        model = scene.model
        applies = {
            "bands": kind == 1 and METHODS[scene.method].has_bands,
            "knots": kind <= 2
            and model is not None
            and any(len(knots_of(model, k, scene.output)) for k in range(kind)),
            "beyond": kind <= 2,
        }
        if self.changed("controls", kind, mode, states, applies, self.graphics.problem, self.session.excluding):
            self._syncing = True
            for name, button in self.modes.items():
                button.setVisible(kind == 2)
                button.setEnabled(name not in SPATIAL_MODES or not (self.graphics.problem or self.session.excluding))
                button.setChecked(name == mode)
            for name, button in self.options.items():
                button.setVisible(applies[name])
                button.setChecked(states[name])
            self._syncing = False
            show_text(self.reason, self.graphics.problem if kind == 2 else "")
