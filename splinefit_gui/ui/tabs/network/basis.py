"""A spline network's neurons, and their weights."""

from collections.abc import Callable

import numpy as np

from splinefit_gui.base.language import phrase, tr
from splinefit_gui.models.cores.bspline import BSpline
from splinefit_gui.models.cores.paper import PaperNetwork, hidden_layer
from splinefit_gui.models.model import Model
from splinefit_gui.ui.plotting.colours import ColourBar, ColourScale
from splinefit_gui.ui.plotting.curves import Lines, run_colour
from splinefit_gui.ui.plotting.maps import MapPlot, Sheet
from splinefit_gui.ui.plotting.plot import Plot, padded
from splinefit_gui.ui.scene import Quantity, Scene
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.tabs.network.page import Page, joined
from splinefit_gui.ui.theme import theme
from splinefit_gui.ui.widgets import (
    SCREEN_ONLY,
    Choice,
    column,
    row,
)


class BasisPage(Page):
    def __init__(self, session: Session, refresh: Callable[[], None]) -> None:
        super().__init__(session, refresh)
        self.basis = Plot(phrase("Basis functions"))
        self.stems = Plot(phrase("Weights"))
        self.map = MapPlot(phrase("Weight grid"))
        self.bar = ColourBar()
        self.lines, self.dots = Lines(self.basis, 1.3), self.stems.dots(theme().accent, 6)
        self.polygon = self.stems.line(theme().faint, 1, depth=1)
        self.along = Choice(tr("Input"), lambda _: refresh())
        self.along.setProperty(SCREEN_ONLY, True)
        self.setLayout(
            row(
                (column(self.along, (self.basis, 1), margin=(6, 0, 0, 0)), 1),
                (row((self.stems, 1), (self.map, 1), self.bar, spacing=0), 1),
                spacing=0,
            )
        )

    def draw(self, scene: Scene, model: Model, core: BSpline | PaperNetwork) -> None:
        used = model.scaling.used if isinstance(core, BSpline) else model.scaling.used[:1]
        self.along.offer({position: model.inputs[k] for position, k in enumerate(used)})
        self.along.setVisible(len(used) > 1)
        position, k = self.along.value, used[self.along.value]
        places = np.linspace(*scene.span(k), 500)
        u = model.scaling.inputs[k].to_scaled(scene.input(k).from_plot(places))
        if isinstance(core, BSpline):
            curves, weights = core.axes[position].matrix(u)[:, :400], core.coefficients
            curves[curves == 0] = np.nan
        else:
            curves, weights = hidden_layer(u, core.x_nodes, False), core.weights[..., scene.output]
        self.basis.label(scene.input(k), Quantity(tr("neuron's output")))
        self.basis.home(scene.span(k), padded(min(np.nanmin(curves), 0), np.nanmax(curves)))
        self.basis.heading(tr("Neurons"))
        self.lines.show([(run_colour(n), *joined(places, curves[:, n::3])) for n in range(min(3, curves.shape[1]))])
        for widget in (self.stems, self.map, self.bar):
            widget.setVisible((widget is self.stems) == (weights.ndim == 1))
        if weights.ndim == 1:
            index = np.arange(1, len(weights) + 1)[:: len(weights) // 5000 + 1]
            self.stems.label(Quantity(tr("neuron"), whole=True), Quantity(tr("weight")))
            self.stems.home(padded(1, len(weights)), padded(weights.min(), weights.max()))
            self.stems.heading(tr("Weights"))
            self.dots.setData(index, weights[index - 1], size=6 if len(index) < 100 else 3)
            self.polygon.setData(index, weights[index - 1])
            return
        table = weights[(slice(None), slice(None), *(length // 2 for length in weights.shape[2:]))]
        scale, names = ColourScale.over_decades(table, table), [model.inputs[k] for k in model.scaling.used]
        self.map.label(*(Quantity(tr("index along {name}", name=name), whole=True) for name in names[:2]))
        self.map.home((0.5, table.shape[0] + 0.5), (0.5, table.shape[1] + 0.5))
        self.map.show_sheet(
            Sheet(np.arange(1.0, table.shape[0] + 1), np.arange(1.0, table.shape[1] + 1), table),
            scale,
            contours=False,
            smooth=False,
        )
        self.map.heading(tr("Weights") if weights.ndim == 2 else tr("Middle layer"))
        self.bar.show_scale(scale, tr("weight"))
