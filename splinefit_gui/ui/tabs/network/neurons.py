"""A network's links, and what each neuron adds."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from splinefit_gui.base.arrays import Array, grid_points
from splinefit_gui.base.language import phrase, tr
from splinefit_gui.models.cores.network import Network, split_layers
from splinefit_gui.models.model import Model
from splinefit_gui.reporting.numbers import number
from splinefit_gui.ui.plotting.colours import ColourBar, ColourScale
from splinefit_gui.ui.plotting.curves import Lines
from splinefit_gui.ui.plotting.diagram import Diagram, Neuron, Wiring
from splinefit_gui.ui.plotting.legend import Legend
from splinefit_gui.ui.plotting.maps import MapPlot, Sheet, lattice
from splinefit_gui.ui.plotting.plot import Plot, padded
from splinefit_gui.ui.scene import Quantity, Scene
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.tabs.network.page import Page, joined
from splinefit_gui.ui.theme import theme
from splinefit_gui.ui.widgets import (
    column,
    frame,
    hint,
    row,
)


def without_neuron(network: Network, depth: int, position: int) -> Network:
    silenced = network.with_weights(network.weights.copy())
    silenced.layers[depth][position] = 0
    return silenced


def _wiring(scene: Scene, model: Model, network: Network) -> Wiring:
    """After a single update, the links show its changes."""
    sample, inputs = scene.sample, [model.inputs[k] for k in model.scaling.used]
    changes = split_layers(sample.change, network.sizes) if sample else None

    def name(depth: int, position: int) -> str:
        names = {len(network.layers): model.outputs, 0: inputs}.get(depth)
        return names[position] if names else tr("Neuron {number}", number=position + 1)

    def value(title: str, depth: int, source: int, target: int) -> str:
        change = f" (Δ = {number(changes[depth][source, target], 3)})" if changes else ""
        return f"{title} = {number(network.layers[depth][source, target])}{change}"

    def of_neuron(neuron: Neuron) -> str:
        depth, position = neuron
        lines = [name(*neuron), value(tr("bias"), depth - 1, -1, position)]
        if sample:
            lines.append(f"{tr('output')} = {number(sample.before.forward(sample.u[:, None])[depth][position, 0])}")
            lines.append(f"δ = {number(sample.deltas[depth - 1][position])}")
        return "\n".join(lines)

    def of_link(start: Neuron, end: int) -> str:
        return f"{name(*start)} → {name(start[0] + 1, end)}\n{value(tr('weight'), *start, end)}"

    return Wiring([layer[:-1] for layer in changes or network.layers], inputs, model.outputs, of_neuron, of_link)


class NeuronsPage(Page):
    def __init__(self, session: Session, refresh: Callable[[], None]) -> None:
        super().__init__(session, refresh)
        self.diagram, self.legend, self.bar = Diagram(), Legend(), ColourBar()
        self.curve, self.map = Plot(phrase("What the neurons add")), MapPlot(phrase("What the neuron adds"))
        self.faint, self.lines = self.curve.line(theme().faint, 1, depth=3), Lines(self.curve)
        self.diagram.focus_moved.connect(refresh)
        side = row((self.curve, 1), (self.map, 1), self.bar, spacing=0)
        self.picture = frame(column(self.legend, (row((self.diagram, 4), (side, 5), spacing=0), 1), spacing=0))
        self.setLayout(
            column(
                (self.picture, 1),
                hint(tr("Hover a link for its weight, or a neuron for its bias and what it adds.")),
                spacing=0,
            )
        )

    def draw(self, scene: Scene, model: Model, network: Network) -> None:
        self.diagram.show_wiring(_wiring(scene, model, network))
        used, neuron = model.scaling.used, self.diagram.neuron
        texts = (
            (tr("weight rose"), tr("weight fell")) if scene.sample else (tr("positive weight"), tr("negative weight"))
        )
        keys = [("line", theme().bad, texts[0]), ("line", theme().accent, texts[1])]
        if len(used) == 1:
            keys += [("line", theme().series[0], tr("output")), ("line", theme().faint, tr("what one neuron adds"))]
        self.legend.show_entries(keys)
        shown = list(used[:2]) or [0]
        quantities = tuple(map(scene.input, shown))
        spans = tuple(map(scene.span, shown))
        count = 200 if len(shown) == 1 else 50
        places, values = lattice(quantities, spans, count)
        x = np.tile(scene.cloud.centre, (count ** len(shown), 1))
        x[:, shown] = grid_points(values)
        whole = scene.predict(x, replace(model, core=network))

        def added(depth: int, position: int) -> Array:
            return whole - scene.predict(x, replace(model, core=without_neuron(network, depth, position)))

        for widget in (self.curve, self.map, self.bar):
            widget.setVisible((widget is self.curve) == (len(shown) == 1))
        title = tr("Neuron {number}", number=neuron[1] + 1) if neuron else tr("All neurons")
        if len(shown) == 1:
            last = len(network.sizes) - 2
            shares = np.column_stack(
                [added(last, k) for k in range(min(network.sizes[-2], 60))] if last else [whole * np.nan]
            )
            # Each neuron also adds a constant, which the bias cancels; only its shape is of interest.
            middle = float(whole.mean())
            shares += middle - shares.mean(axis=0)
            self.curve.label(quantities[0], Quantity(scene.target.name))
            self.curve.home(spans[0], padded(*scene.y_span, 0.7))
            self.faint.setData(*joined(places[0], self.curve.tame(shares)))
            lit = (
                [(theme().mark, places[0], self.curve.tame(added(*neuron) - added(*neuron).mean() + middle))]
                if neuron
                else []
            )
            self.lines.show([(theme().series[0], places[0], self.curve.tame(whole)), *lit])
            self.curve.heading(title)
        else:
            heights = added(*neuron) if neuron else whole
            scale = ColourScale.around_zero(heights) if neuron else ColourScale.of_output(scene)
            self.map.label(*quantities)
            self.map.home(spans[0], spans[1])
            self.map.show_sheet(
                Sheet(
                    places[0],
                    places[1],
                    heights.reshape(count, count),
                    model.support.depth(x).reshape(count, count),
                ),
                scale,
            )
            self.map.heading(title)
            self.bar.show_scale(scale, scene.target.name)
