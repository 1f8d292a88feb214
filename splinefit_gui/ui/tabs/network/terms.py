"""The terms of a sum of splines: each input's curve among the rows, and each pair's surface."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from splinefit_gui.base.arrays import Array, grid_points, thinned
from splinefit_gui.base.language import phrase, tr
from splinefit_gui.models.cores.additive import Additive
from splinefit_gui.models.model import Model
from splinefit_gui.ui.plotting.colours import ColourBar, ColourScale
from splinefit_gui.ui.plotting.curves import Lines
from splinefit_gui.ui.plotting.maps import MapPlot, Sheet, lattice
from splinefit_gui.ui.plotting.plot import Plot, padded
from splinefit_gui.ui.scene import Quantity, Scene
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.tabs.network.page import Page
from splinefit_gui.ui.theme import theme
from splinefit_gui.ui.widgets import SCREEN_ONLY, Choice, column, frame, hint, row

_MOST_ROWS, _NODES = 3000, 60


def _alone(core: Additive, inputs: tuple[int, ...]) -> Additive:
    plane = np.zeros(len(core.plane))
    plane[inputs[0]] = core.plane[inputs[0]] * (len(inputs) == 1)
    return replace(core, plane=plane, pieces=tuple(piece for piece in core.pieces if piece.inputs == inputs))


class TermsPage(Page):
    def __init__(self, session: Session, refresh: Callable[[], None]) -> None:
        super().__init__(session, refresh)
        self.curve, self.map, self.bar = Plot(phrase("One term")), MapPlot(phrase("A pair's term")), ColourBar()
        self.rows, self.lines = self.curve.dots(theme().faint, 4), Lines(self.curve, 2.5)
        self.term = Choice(tr("Term"), lambda _: refresh()).roomy()
        self.term.setProperty(SCREEN_ONLY, True)
        self.picture = frame(row((self.curve, 1), (self.map, 1), self.bar, spacing=0))
        words = tr("The fit is the sum of these terms, the largest first. Each dot is a row, less all the other terms.")
        self.setLayout(column(row(self.term, None, margin=(6, 0, 0, 0)), (self.picture, 1), hint(words), spacing=0))

    def draw(self, scene: Scene, model: Model, core: Additive) -> None:
        scaling, output, drawn = model.scaling, model.scaling.outputs[scene.output], thinned(len(scene.y), _MOST_ROWS)
        x = scene.cloud.x[drawn]
        u = scaling.scale_inputs(scene.for_model(x, model))
        every = [*((k,) for k in range(u.shape[1])), *(piece.inputs for piece in core.pieces if len(piece.inputs) > 1)]
        at_rows = {inputs: _alone(core, inputs).predict(u)[:, 0] * output.spread for inputs in every}
        every.sort(key=lambda inputs: -at_rows[inputs].std())
        self.term.offer({n: " × ".join(model.inputs[scaling.used[k]] for k in own) for n, own in enumerate(every)})
        self.term.setVisible(len(every) > 1)
        inputs = every[self.term.value]
        shown, middle = [scaling.used[k] for k in inputs], at_rows[inputs].mean()
        quantities, spans = tuple(map(scene.input, shown)), tuple(map(scene.span, shown))
        places, values = lattice(quantities, spans, _NODES if len(shown) > 1 else 300)
        nodes = np.zeros((len(places[0]) ** len(shown), u.shape[1]))
        nodes[:, inputs] = grid_points([scaling.inputs[k].to_scaled(own) for k, own in zip(shown, values, strict=True)])
        heights: Array = _alone(core, inputs).predict(nodes)[:, 0] * output.spread - middle
        name = tr("adds to {name}", name=f"ln({scene.target.name})" if output.log_floor else scene.target.name)
        for widget in (self.curve, self.map, self.bar):
            widget.setVisible((widget is self.curve) == (len(shown) == 1))
        if len(shown) == 1:
            residuals = (output.to_scaled(scene.cloud.y[drawn, scene.output]) - core.predict(u)[:, 0]) * output.spread
            partial = at_rows[inputs] - middle + residuals
            self.curve.label(quantities[0], Quantity(name))
            self.curve.home(
                scene.span(shown[0], 0.03), padded(min(partial.min(), heights.min()), max(partial.max(), heights.max()))
            )
            self.rows.setData(quantities[0].to_plot(x[:, shown[0]]), partial)
            self.lines.show([(theme().accent, places[0], heights)])
            return
        scale = ColourScale.around_zero(at_rows[inputs] - middle)
        self.map.label(*quantities)
        self.map.home(spans[0], spans[1])
        self.map.show_sheet(Sheet(places[0], places[1], heights.reshape(_NODES, _NODES)), scale)
        self.bar.show_scale(scale, name)
