"""The paper's network and a B-spline network on the same samples, as error maps on one scale."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import Qt

from splinefit_gui.base.arrays import grid_points
from splinefit_gui.base.language import phrase, tr
from splinefit_gui.models.cores.paper import PaperNetwork
from splinefit_gui.models.model import Model
from splinefit_gui.models.questions.lines import knots_of
from splinefit_gui.project.paper import bspline_beside
from splinefit_gui.reporting.numbers import number
from splinefit_gui.ui.background import Latest
from splinefit_gui.ui.plotting.colours import ColourBar, ColourScale
from splinefit_gui.ui.plotting.maps import MapPlot, Sheet, in_step_with
from splinefit_gui.ui.scene import Scene
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.tabs.network.page import Page
from splinefit_gui.ui.widgets import (
    column,
    frame,
    label,
    row,
    toggle,
)

_MARGIN = 0.15


def _error_sheets(scene: Scene, model: Model, margin: float) -> list[Sheet]:
    """Against a formula; or at every node of a file's grid, most of which neither network saw."""
    data, used = scene.problem.dataset(), list(model.scaling.used)
    models, quantities = (model, bspline_beside(data, scene.request.method, model)), list(map(scene.input, used))
    if data.truth:
        places = [
            in_step_with(
                scene.input(k).to_plot(knots_of(model, k, 0)), scene.span(k, margin), 150 if scene.moving else 330
            )
            for k in used
        ]
        x = grid_points([quantity.from_plot(line) for quantity, line in zip(quantities, places, strict=True)])
        true = data.truth(x)[:, 0]
    else:
        order = np.lexsort(data.x[:, used[::-1]].T)
        x, true = data.x[order], data.y[order, scene.output]
        places = [quantity.to_plot(np.unique(x[:, k])) for quantity, k in zip(quantities, used, strict=True)]
    return [
        Sheet(places[0], places[1], np.abs(true - scene.predict(x, each)).reshape(len(places[0]), -1))
        for each in models
    ]


class BesidePage(Page):
    def __init__(self, session: Session, refresh: Callable[[], None]) -> None:
        super().__init__(session, refresh)
        self.maps = (MapPlot(phrase("Error of the paper's network")), MapPlot(phrase("Error of the B-spline network")))
        self.bar = ColourBar()
        self.figures = [label("", "muted", wrap=True) for _ in self.maps]
        self.beyond = toggle(tr("Beyond"), lambda _: None, tr("Shows what the model does outside the data."))
        self.beyond.clicked.connect(lambda on: session.choose_view("beyond", on))
        self.errors = Latest(session, self, refresh)
        self._shown: object = None
        for figure in self.figures:
            figure.setAlignment(Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop)
        maps = row(*((plot, 1) for plot in self.maps), self.bar, spacing=0)
        figures = row(*((each, 1) for each in self.figures))
        self.picture = frame(column((maps, 1), figures, spacing=0))
        self.setLayout(column(row(None, self.beyond), (self.picture, 1), spacing=0))

    def draw(self, scene: Scene, model: Model, core: PaperNetwork) -> None:
        margin = _MARGIN if self.session.view.get("beyond") and scene.data.truth else 0.0
        self.beyond.setVisible(scene.data.truth is not None)
        self.beyond.setChecked(bool(margin))
        self.errors.ask((core, margin, scene.output, scene.moving), lambda: _error_sheets(scene, model, margin))
        if (sheets := self.errors.value) is None:
            self.figures[0].setText(self.errors.failure)
        elif sheets is not self._shown:
            self._shown = sheets
            self._show(scene, sheets, list(model.scaling.used), bool(self.errors.key[1]))

    def _show(self, scene: Scene, sheets: list[Sheet], used: list[int], is_beyond: bool) -> None:
        domain = (scene.span(used[0]), scene.span(used[1]))
        sizes = np.concatenate([sheet.values.ravel() for sheet in sheets])
        most = float(np.nanmax(sizes)) or 1e-16
        least = float(np.nanquantile(sizes[sizes > 1e-12 * most], 0.03)) if (sizes > 0).any() else most / 10
        scale = ColourScale(np.log10(min(least, most / 10)), np.log10(most), log=True)
        for plot, figure, sheet, title in zip(
            self.maps, self.figures, sheets, (tr("The paper's"), tr("B-spline")), strict=True
        ):
            plot.label(*map(scene.input, used))
            plot.home((sheet.across[0], sheet.across[-1]), (sheet.up[0], sheet.up[-1]))
            plot.show_sheet(sheet._replace(values=np.log10(np.maximum(sheet.values, 1e-300))), scale, contours=False)
            plot.show_outline(*(domain if is_beyond else (None, None)))
            plot.heading(title)
            inside = sheet.within(*domain)
            lines = [tr("Largest inside: {error}", error=number(np.nanmax(sheet.values[inside]), 2))]
            if is_beyond:
                lines.append(tr("Largest outside: {error}", error=number(np.nanmax(sheet.values[~inside]), 2)))
            figure.setText("\n".join(lines))
        self.bar.show_scale(scale, tr("size of the error"))
