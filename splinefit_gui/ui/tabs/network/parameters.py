"""Looking into an equation: how its parameters go together, and its error over any two of them."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import Qt

from splinefit_gui.base.arrays import Array, thinned
from splinefit_gui.base.language import phrase, tr
from splinefit_gui.fitting.parameter_maps import ParameterMap, parameter_map
from splinefit_gui.fitting.samples import Samples
from splinefit_gui.models.cores.equation import Equation
from splinefit_gui.models.model import Model
from splinefit_gui.ui.background import Latest
from splinefit_gui.ui.flow import Flow
from splinefit_gui.ui.plotting.colours import ColourBar, ColourScale
from splinefit_gui.ui.plotting.curves import Lines
from splinefit_gui.ui.plotting.legend import Legend
from splinefit_gui.ui.plotting.maps import MapPlot, Sheet
from splinefit_gui.ui.scene import Quantity, Scene
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.tabs.network.page import Page
from splinefit_gui.ui.tabs.parameters import parameters_of
from splinefit_gui.ui.theme import colour, theme
from splinefit_gui.ui.widgets import Choice, cell_table, column, fill_table, frame, hint, label, row

_MAPPED_ROWS = 1000


def _correlations(scene: Scene, core: Equation) -> Array:
    """NaN where there is none: during the fit, and for a parameter that is fixed or undetermined."""
    count, table = len(core.parameters), None
    if scene.result and scene.result.model.core is core:
        table = scene.result.summary.figure("correlations")
    return (
        np.full((count, count), np.nan)
        if table is None
        else np.array(table, float).reshape(-1, count, count)[scene.output]
    )


def _closest_pair(correlations: Array) -> tuple[int, int]:
    strengths = np.triu(np.nan_to_num(np.abs(correlations)) + 1, 1)
    first, second = np.unravel_index(strengths.argmax(), strengths.shape)
    return int(first), int(second)


class CorrelationsPage(Page):
    def __init__(self, session: Session, refresh: Callable[[], None]) -> None:
        super().__init__(session, refresh)
        self.table = self.picture = cell_table(tr("Correlations"))
        self.table.cellClicked.connect(self._open_map)
        remark = tr("Near ±1, a change in one parameter can be made up for by the other. Click a cell for its map.")
        self.setLayout(column((self.table, 1), hint(remark), spacing=2, margin=(6, 0, 0, 0)))

    def _open_map(self, position: int, place: int) -> None:
        if place and position != place - 1:
            self.session.view["pair"] = [place - 1, position]
            self.session.choose_view("page", "error map")

    def draw(self, scene: Scene, model: Model, core: Equation) -> None:
        values = _correlations(scene, core)
        texts = [["" if np.isnan(value) else f"{value:+.4f}" for value in line] for line in values]
        fill_table(
            self.table,
            ["", *core.parameters],
            [[name, *line] for name, line in zip(core.parameters, texts, strict=True)],
        )
        for (i, j), value in np.ndenumerate(np.nan_to_num(values)):
            if item := self.table.item(i, j + 1):
                tone = colour(theme().bad if value > 0 else theme().accent, 0.45 * value**2 * (i != j))
                item.setBackground(tone)
                item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)


class ErrorMapPage(Page):
    def __init__(self, session: Session, refresh: Callable[[], None]) -> None:
        super().__init__(session, refresh)
        self.map, self.bar, self.legend = MapPlot(phrase("Error over two parameters")), ColourBar(), Legend()
        self.halo, self.path = Lines(self.map, 4.5), Lines(self.map, 2.2, depth=6)
        self.here = self.map.dots(theme().mark, 15, hollow=True, depth=9)
        self.choices = [Choice(name, lambda _: self._chosen()).roomy() for name in (tr("Across"), tr("Up"))]
        pickers = [frame(row(label(choice.accessibleName()), choice)) for choice in self.choices]
        self.survey, self.remark = Latest(session, self, refresh), hint()
        self._drawn: object = None
        self.picture = frame(column(self.legend, (row((self.map, 1), self.bar, spacing=0), 1), spacing=0))
        self.setLayout(column(frame(Flow(*pickers, margin=(6, 0, 0, 0))), (self.picture, 1), self.remark, spacing=0))

    def _chosen(self) -> None:
        self.session.choose_view("pair", [choice.value for choice in self.choices])

    def _pair(self, scene: Scene, core: Equation) -> tuple[int, int]:
        count, chosen = len(core.parameters), self.session.view.get("pair")
        across, up = chosen if chosen and max(chosen) < count else _closest_pair(_correlations(scene, core))
        return across, up if up != across else (up + 1) % count

    def draw(self, scene: Scene, model: Model, core: Equation) -> None:
        pair, output = self._pair(scene, core), scene.output
        for choice, k in zip(self.choices, pair, strict=True):
            choice.offer(dict(enumerate(core.parameters)))
            choice.select(k)
        cores = [kept.core for _, kept in self.session.checkpoints]
        path = np.array(
            [each.values[output] for each in (*cores, core) if isinstance(each, Equation) and each.tree == core.tree]
        )
        path = path[:-1] if scene.midway and len(path) > 1 else path
        errors = np.array([each.standard_error or 0.0 for each in parameters_of(scene, core)])

        def survey() -> tuple[ParameterMap, list[str], Array, Array]:
            data = scene.problem.dataset()
            rows = thinned(len(data), _MAPPED_ROWS)
            weights = None if data.weights is None else data.weights[rows]
            samples = Samples(model.scaling.scale_outputs(data.y[rows]), data.inputs_at(rows), weights)
            found = parameter_map(core, samples, output, pair, errors, path)
            return found, [core.parameters[k] for k in pair], path[:, pair], core.values[output, pair]

        self.survey.ask((scene.problem, core, pair, output, len(path)), survey)
        self.remark.setText(
            self.survey.failure
            or tr("The other parameters are held. A long, narrow valley means that these two trade off.")
        )
        if self.survey.value is not None and self.survey.value is not self._drawn:
            self._drawn = self.survey.value
            self._show(*self.survey.value)

    def _show(self, found: ParameterMap, names: list[str], path: Array, here: Array) -> None:
        logs = np.log10(np.clip(found.errors, 1e-300, 1e300))
        known = logs[np.isfinite(logs)] if np.isfinite(logs).any() else np.zeros(1)
        scale = ColourScale(
            float(known.min()), max(float(np.quantile(known, 0.9)), float(known.min()) + 1e-3), log=True
        )
        self.map.label(*map(Quantity, names))
        self.map.home((found.across[0], found.across[-1]), (found.up[0], found.up[-1]))
        self.map.show_sheet(Sheet(found.across, found.up, np.nan_to_num(logs, nan=known.max())), scale)
        self.bar.show_scale(scale, tr("training RMSE"))
        # A wild early trial would be too far off for Qt to draw a line to it.
        reach = 50 * np.array([np.ptp(found.across), np.ptp(found.up)])
        path = here + (path - here) / np.maximum(np.abs((path - here) / reach).max(axis=1, keepdims=True), 1)
        self.halo.show([("white", path[:, 0], path[:, 1])])
        self.path.show([(theme().accent, path[:, 0], path[:, 1])])
        self.here.setData(pos=[here])
        self.legend.show_entries(
            [("line", theme().accent, tr("the search's path")), ("ring", theme().mark, tr("the values now"))]
        )
