"""A kernel network's neurons, and how far they reach along each input."""

from collections.abc import Callable

import numpy as np

from splinefit_gui.base.arrays import thinned
from splinefit_gui.base.language import phrase, tr
from splinefit_gui.models.cores.kernel import SHAPES, Kernel
from splinefit_gui.models.model import Model
from splinefit_gui.reporting.numbers import number
from splinefit_gui.ui.plotting.curves import Lines
from splinefit_gui.ui.plotting.plot import Plot, padded
from splinefit_gui.ui.scene import Quantity, Scene
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.tabs.network.page import Page, joined
from splinefit_gui.ui.theme import theme
from splinefit_gui.ui.widgets import SCREEN_ONLY, Choice, column, frame, hint, row

_MOST_DRAWN = 40


class RadialPage(Page):
    def __init__(self, session: Session, refresh: Callable[[], None]) -> None:
        super().__init__(session, refresh)
        self.bells, self.weights = Plot(phrase("Radial neurons")), Plot(phrase("Weights"))
        self.faint, self.lines = self.bells.line(theme().faint, 1, depth=3), Lines(self.bells, 2.5)
        self.rising, self.falling = self.weights.dots(theme().bad, 6), self.weights.dots(theme().accent, 6)
        self.weights.rule(0)
        self.along = Choice(tr("Input"), lambda _: refresh()).roomy()
        self.along.setProperty(SCREEN_ONLY, True)
        self.picture = frame(row((self.bells, 1), (self.weights, 1), spacing=0))
        words = tr(
            "Each neuron answers to rows near its centre. The shorter its length along an input, the more the fit can bend there."
        )
        self.setLayout(column(row(self.along, None, margin=(6, 0, 0, 0)), (self.picture, 1), hint(words), spacing=0))

    def draw(self, scene: Scene, model: Model, core: Kernel) -> None:
        used, neurons = model.scaling.used, core.neurons
        lengths = SHAPES[neurons.shape].stretch ** 0.5 / neurons.gains / 2
        names = {
            position: tr(
                "{name}: length {length}", name=model.inputs[used[position]], length=number(lengths[position], 2)
            )
            for position in np.argsort(lengths).tolist()
        }
        self.along.offer(names)
        self.along.setVisible(len(used) > 1)
        position, k = self.along.value, used[self.along.value]
        quantity, scale, places = scene.input(k), model.scaling.inputs[k], np.linspace(*scene.span(k), 300)
        centres = np.unique(neurons.centres[:, position])
        gaps = scale.to_scaled(quantity.from_plot(places))[:, None] - centres[thinned(len(centres), _MOST_DRAWN)]
        bells = SHAPES[neurons.shape].apply((gaps * neurons.gains[position]) ** 2)
        self.bells.label(quantity, Quantity(tr("neuron's output")))
        self.bells.home(scene.span(k), padded(0, 1))
        self.bells.heading(tr("Neurons"))
        self.faint.setData(*joined(places, bells))
        self.lines.show([(theme().accent, places, bells[:, bells.shape[1] // 2])])

        across = quantity.to_plot(scale.from_scaled(neurons.centres[:, position]))
        self.weights.label(quantity, Quantity(tr("weight")))
        self.weights.home(scene.span(k, 0.04), padded(min(core.weights.min(), 0), max(core.weights.max(), 0)))
        self.weights.heading(tr("Weights"))
        for dots, is_own in ((self.rising, core.weights > 0), (self.falling, core.weights <= 0)):
            dots.setData(across[is_own], core.weights[is_own], size=6 if len(across) < 200 else 4)
