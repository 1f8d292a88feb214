"""The Network tab: what the model is made of, and what each part adds."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedLayout, QTableWidgetItem, QWidget

from splinefit_gui.base.arrays import Array, grid_points
from splinefit_gui.base.language import tr
from splinefit_gui.fitting.core.steps import SampleUpdate
from splinefit_gui.models.cores.blend import parts_of
from splinefit_gui.models.cores.bspline import BSpline
from splinefit_gui.models.cores.network import Network, split_layers
from splinefit_gui.models.cores.paper import PaperNetwork, hidden_layer
from splinefit_gui.models.model import Model
from splinefit_gui.reporting.numbers import number
from splinefit_gui.ui.plotting.colours import ColourBar, ColourScale
from splinefit_gui.ui.plotting.diagram import Diagram
from splinefit_gui.ui.plotting.maps import MapPlot, Sheet
from splinefit_gui.ui.plotting.plot import Legend, Plot, padded
from splinefit_gui.ui.scene import Quantity, Scene
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.tabs.curve import Lines, run_colour
from splinefit_gui.ui.tabs.surface import lattice
from splinefit_gui.ui.tabs.view import View
from splinefit_gui.ui.theme import theme
from splinefit_gui.ui.widgets import Choice, button, cell_table, column, frame, label, row


def without_neuron(network: Network, depth: int, position: int) -> Network:
    silenced = network.with_weights(network.weights.copy())
    silenced.layers[depth][position] = 0
    return silenced


def _joined(across: Array, curves: Array) -> tuple[Array, Array]:
    """The columns of `curves` as one line with breaks."""
    return np.tile(np.append(across, np.nan), curves.shape[1]), np.vstack([curves, curves[:1] * np.nan]).T.ravel()


class _NeuronsPage(QWidget):
    def __init__(self, tab: View) -> None:
        super().__init__()
        self.diagram, self.curve, self.map, self.bar = (
            Diagram(),
            Plot(tr("What the neurons add")),
            MapPlot(tr("What the neuron adds")),
            ColourBar(),
        )
        self.faint, self.lines = self.curve.line(theme().faint, 1, depth=3), Lines(self.curve)
        self.table = cell_table(tr("The last update"))
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 5)
        self.table.horizontalHeader().setSectionResizeMode(self.table.horizontalHeader().ResizeMode.Stretch)
        self.diagram.focus_moved.connect(tab.refresh)
        side = column((row((self.curve, 1), (self.map, 1), self.bar, spacing=0), 1), (self.table, 1), spacing=0)
        self.setLayout(row((self.diagram, 4), (side, 5), spacing=0))

    def draw(self, scene: Scene, model: Model, network: Network) -> None:
        used = model.scaling.used
        self.diagram.show_network(
            network, [model.inputs[k] for k in used], model.outputs, scene.sample.change if scene.sample else None
        )
        neuron = self.diagram.neuron
        self.table.setVisible(scene.sample is not None)
        if scene.sample:
            self._list(network, scene.sample)
        shown = list(used[:2]) or [0]
        quantities, spans, count = (
            tuple(map(scene.input, shown)),
            tuple(map(scene.span, shown)),
            200 if len(shown) == 1 else 50,
        )
        places, values = lattice(quantities, spans, count)
        x = np.tile(scene.cloud.centre, (count ** len(shown), 1))
        x[:, shown] = grid_points(values)
        whole = scene.predict(x, replace(model, core=network))

        def added(depth: int, position: int) -> Array:
            return whole - scene.predict(x, replace(model, core=without_neuron(network, depth, position)))

        for widget in (self.curve, self.map, self.bar):
            widget.setVisible((widget is self.curve) == (len(shown) == 1))
        title = (
            tr("What neuron {number} adds", number=neuron[1] + 1)
            if neuron
            else tr("Hover a neuron to see what it adds")
        )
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
            self.faint.setData(*_joined(places[0], self.curve.tame(shares)))
            lit = (
                [(theme().truth, places[0], self.curve.tame(added(*neuron) - added(*neuron).mean() + middle))]
                if neuron
                else []
            )
            self.lines.show([(theme().accent, places[0], self.curve.tame(whole)), *lit])
            self.curve.heading(title)
        else:
            heights = added(*neuron) if neuron else whole
            scale = ColourScale.around_zero(heights) if neuron else ColourScale(*scene.y_span)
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

    def _list(self, network: Network, sample: SampleUpdate) -> None:
        changes = split_layers(sample.change, network.sizes)
        columns = {"δ": sample.deltas[0], "Δw₁": changes[0][0], "Δb₁": changes[0][-1], "Δw₂": changes[1][:-1, 0]}
        self.table.setColumnCount(len(columns))
        self.table.setRowCount(network.sizes[1])
        self.table.setHorizontalHeaderLabels(list(columns))
        for k, values in enumerate(columns.values()):
            for position, value in enumerate(values):
                self.table.setItem(position, k, QTableWidgetItem(number(value, 3)))


class _BasisPage(QWidget):
    def __init__(self, tab: View) -> None:
        super().__init__()
        self.basis, self.stems, self.map, self.bar = (
            Plot(tr("Basis functions")),
            Plot(tr("Weights")),
            MapPlot(tr("Weight grid")),
            ColourBar(),
        )
        self.lines, self.dots = Lines(self.basis, 1.3), self.stems.dots(theme().accent, 6)
        self.polygon = self.stems.line(theme().faint, 1, depth=1)
        self.along = Choice(tr("Input"), lambda _: tab.refresh())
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
        self.basis.heading(tr("Basis functions"))
        self.lines.show([(run_colour(n), *_joined(places, curves[:, n::3])) for n in range(min(3, curves.shape[1]))])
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
        scale, names = ColourScale.around_zero(table), [model.inputs[k] for k in model.scaling.used]
        self.map.label(*(Quantity(tr("index along {name}", name=name), whole=True) for name in names[:2]))
        self.map.home((0.5, table.shape[0] + 0.5), (0.5, table.shape[1] + 0.5))
        self.map.show_sheet(
            Sheet(np.arange(1.0, table.shape[0] + 1), np.arange(1.0, table.shape[1] + 1), table),
            scale,
            contours=False,
            smooth=False,
        )
        self.map.heading(tr("Weight grid") if weights.ndim == 2 else tr("Weight grid, middle layer"))
        self.bar.show_scale(scale, tr("weight"))


class NetworkTab(View):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.neurons, self.basis, self.pages = _NeuronsPage(self), _BasisPage(self), QStackedLayout()
        self.pages.addWidget(self.neurons)
        self.pages.addWidget(self.basis)
        self.nothing = label(tr("This model is not made of neurons."), "muted", wrap=True)
        self.nothing.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.pages.addWidget(self.nothing)
        self.member = Choice(tr("Part of the blend"), lambda _: self.refresh()).roomy()
        self.legend, self.update_text = Legend(), label("", "muted", wrap=True)
        self.step = button(
            tr("Step one sample"),
            session.step_sample,
            tip=tr("While gradient descent is paused, shows its next update."),
        )
        self.plots: QWidget = frame(self.pages)
        self.setLayout(
            column(
                row(self.member, self.step, (self.legend, 1), margin=(6, 2, 0, 0)),
                self.update_text,
                (self.plots, 1),
                spacing=2,
            )
        )
        self.update_text.setContentsMargins(6, 0, 6, 0)
        session.activity_changed.connect(self.refresh)

    def draw(self, scene: Scene) -> None:
        model, sample = scene.model, scene.sample
        self.plots.setVisible(model is not None)
        self.step.setVisible(self.session.state.settings.get("optimizer") == "sgd")
        self.step.setEnabled(self.session.can_step_sample)
        self.update_text.setVisible(sample is not None)
        if model is None:
            return
        parts = [core for core, share in parts_of(model.core) if share[scene.output % len(share)]]
        self.member.offer({k: f"{k + 1}. {core.label}" for k, core in enumerate(parts)})
        self.member.setVisible(len(parts) > 1)
        core, keys = parts[self.member.value], []
        if isinstance(core, Network) and core.sizes[-1] == len(model.outputs):
            self.pages.setCurrentWidget(self.neurons)
            self.neurons.draw(scene, model, core)
            texts = (tr("weight rose"), tr("weight fell")) if sample else (tr("positive weight"), tr("negative weight"))
            keys = [("line", theme().bad, texts[0]), ("line", theme().accent, texts[1])]
        elif isinstance(core, BSpline | PaperNetwork):
            self.pages.setCurrentWidget(self.basis)
            self.basis.draw(scene, model, core)
        else:
            self.pages.setCurrentWidget(self.nothing)
        self.legend.show_entries(keys)
        if sample:
            values = {"u": sample.u, "target": sample.target, "output": sample.target - sample.error, "e": sample.error}
            self.update_text.setText(
                tr(
                    "Input u = {u}, target {target}, output {output}, so e = {e}.",
                    **{name: number(part.tolist()) for name, part in values.items()},
                )
            )
