"""The training error around the present weights, with the way that each run took."""

from collections.abc import Callable, Sequence

import numpy as np

from splinefit_gui.base.arrays import Array, rms, thinned
from splinefit_gui.base.language import phrase, tr
from splinefit_gui.data.dataset import Dataset
from splinefit_gui.fitting.landscape import Landscape, landscape
from splinefit_gui.fitting.samples import Samples
from splinefit_gui.models.cores.network import Network
from splinefit_gui.models.model import Model
from splinefit_gui.ui.background import Latest
from splinefit_gui.ui.plotting.colours import ColourBar, ColourScale
from splinefit_gui.ui.plotting.curves import Lines, run_keys
from splinefit_gui.ui.plotting.legend import Key, Legend
from splinefit_gui.ui.plotting.maps import MapPlot, Sheet
from splinefit_gui.ui.scene import Quantity, Scene
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.tabs.network.page import Page
from splinefit_gui.ui.theme import pen, theme
from splinefit_gui.ui.widgets import column, frame, hint, row


def _path(checkpoints: Sequence[tuple[int, Model]], model: Model, like: Network) -> Array:
    """The weights of those earlier models that are networks of the same shape, on the same scales."""
    cores = [kept.core for _, kept in checkpoints if kept.scaling == model.scaling]
    alike = [
        core
        for core in cores
        if isinstance(core, Network) and (core.sizes, core.activation) == (like.sizes, like.activation)
    ]
    return np.array([core.weights for core in alike]).reshape(-1, like.size)


def _survey(data: Dataset, model: Model, network: Network, paths: list[Array], count: int) -> Landscape:
    rows, scaling = thinned(len(data), 2000), model.scaling
    weights = None if data.weights is None else data.weights[rows] / data.weights[rows].mean()
    found = landscape(
        network,
        paths,
        Samples(scaling.scale_outputs(data.y[rows]), scaling.scale_inputs(data.inputs_at(rows)), weights),
        count,
    )
    return found._replace(errors=found.errors * rms(np.array([scale.spread for scale in scaling.outputs])))


class LandscapePage(Page):
    def __init__(self, session: Session, refresh: Callable[[], None]) -> None:
        super().__init__(session, refresh)
        self.map = MapPlot(phrase("Loss landscape"))
        self.bar = ColourBar()
        self.legend = Legend()
        self.remark = hint()
        self.halos, self.paths = Lines(self.map, 4.5), Lines(self.map, 2.2, depth=6)
        self.starts = self.map.dots("white", 11, symbol="s", depth=7)
        self.ends = self.map.dots(theme().accent, 10, depth=8)
        self.here = self.map.dots(theme().mark, 17, hollow=True, depth=9)
        self.survey = Latest(session, self, refresh)
        self._drawn: Landscape | None = None
        self.picture = frame(column(self.legend, (row((self.map, 1), self.bar, spacing=0), 1), spacing=0))
        self.setLayout(column((self.picture, 1), self.remark, spacing=0))

    def draw(self, scene: Scene, model: Model, network: Network) -> None:
        timelines = [run.checkpoints for run in scene.compared] or [self.session.checkpoints]
        paths = {k: path for k, kept in enumerate(timelines) if len(path := _path(kept, model, network))} or {
            0: network.weights[None]
        }
        if not (scene.midway or scene.running):
            # The delivered weights may be another restart's, which no path leads to.
            network = network.with_weights(next(iter(paths.values()))[-1])
        keys = run_keys(scene) or [("line", theme().accent, tr("the path"))]
        key = (
            scene.problem,
            network.weights.tobytes(),
            scene.compared,
            [len(path) for path in paths.values()],
            scene.moving,
        )

        def survey() -> tuple[Landscape, list[Key]]:
            found = _survey(scene.problem.dataset(), model, network, list(paths.values()), 25 if scene.moving else 41)
            return found, [keys[k] for k in paths]

        self.survey.ask(key, survey)
        if self.survey.value is None:
            self.remark.setText(self.survey.failure)
        elif self.survey.value[0] is not self._drawn:
            self._show(*self.survey.value)
            remark = tr(
                "The plane in which the weights moved most: it holds {share:.0%} of their movement. The colours are exact only in it.",
                share=self.survey.value[0].share,
            )
            if len(paths) < len(timelines):
                remark += " " + tr("Networks of another shape are left out.")
            self.remark.setText(
                remark if scene.compared else remark + " " + tr("Select several runs to compare their paths.")
            )

    def _show(self, found: Landscape, keys: list[Key]) -> None:
        self._drawn = found
        logs = np.log10(np.clip(found.errors, 1e-300, 1e300))
        scale = ColourScale(float(logs.min()), max(float(np.quantile(logs, 0.97)), float(logs.min()) + 1e-3), log=True)
        self.map.label(Quantity(tr("first direction")), Quantity(tr("second direction")))
        self.map.home((found.across[0], found.across[-1]), (found.up[0], found.up[-1]))
        self.map.show_sheet(Sheet(found.across, found.up, logs), scale)
        self.bar.show_scale(scale, tr("training RMSE"))
        self.halos.show([("white", path[:, 0], path[:, 1]) for path in found.paths])
        self.paths.show([(key[1], path[:, 0], path[:, 1]) for key, path in zip(keys, found.paths, strict=True)])
        outline = pen("white", 1.5)
        self.starts.setData(pos=[path[0] for path in found.paths], brush="#10151f", pen=outline)
        self.ends.setData(pos=[path[-1] for path in found.paths], brush=[key[1] for key in keys], pen=outline)
        self.here.setData(pos=[found.here])
        self.legend.show_entries(
            [*keys, ("square", theme().text, tr("start")), ("ring", theme().mark, tr("the weights now"))]
        )
