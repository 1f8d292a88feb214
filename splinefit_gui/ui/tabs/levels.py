"""One numeric input and some categories: a curve for each level, with the errors beneath."""

from dataclasses import replace

import numpy as np
from PySide6.QtGui import QPainterPath

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.language import phrase, tr
from splinefit_gui.models.uncertainty import CONFIDENCE
from splinefit_gui.reporting.answers.asking import band_name
from splinefit_gui.ui.plotting.curves import Lines, ModelCurve, add_band, band_keys, band_path, steady_limit
from splinefit_gui.ui.plotting.error_bars import ErrorBars
from splinefit_gui.ui.plotting.legend import Key, Legend
from splinefit_gui.ui.plotting.plot import Plot
from splinefit_gui.ui.plotting.rows import RowMarks, level_keys, level_places
from splinefit_gui.ui.scene import Quantity, Scene
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.tabs.view import View
from splinefit_gui.ui.theme import colour, level_colour, theme
from splinefit_gui.ui.widgets import column

MOST_BANDS = 5
_MOST_CURVES = 100
_POINTS = 200


def cells_of(scene: Scene) -> Array:
    """One drawn row for each combination of levels."""
    firsts = np.unique(scene.cloud.x[:, list(scene.data.levels)], axis=0, return_index=True)[1]
    return scene.cloud.x[firsts[:_MOST_CURVES]]


class LevelsView(View):
    """With no numeric input, the levels stand along the axis."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot, self.errors, self.legend = Plot(phrase("Fitted curves")), Plot(phrase("Error of the fit")), Legend()
        self.plot.stack_on(self.errors)
        self.errors.rule(0)
        self.lines, self.bars = Lines(self.plot), ModelCurve(self.plot)
        self.bands = [add_band(self.plot, theme().accent, 0.15) for _ in range(MOST_BANDS)]
        self.marks, self.residuals = RowMarks(self.plot, session), RowMarks(self.errors, session, most=1500)
        self._limit, self.error_bars = 0.0, ErrorBars(self.plot)
        self.setLayout(column(self.legend, (self.plot, 3), (self.errors, 1), spacing=0))

    def suits(self, scene: Scene) -> bool:
        return bool(scene.data.levels) and scene.is_along_one_input

    def _draw_curves(self, scene: Scene, k: int) -> list[Key]:
        """Each runs only as far as its level was measured, unless the user asks for more."""
        model, view, cells = scene.model, self.session.view, cells_of(scene)
        places, lines, has_bands = np.linspace(*scene.span(k, 0.3 if view.get("beyond") else 0), _POINTS), [], False
        for item in self.bands:
            item.setPath(QPainterPath())
        for position, cell in enumerate(cells if model and scene.numbers else ()):
            assert model
            x = np.tile(cell, (_POINTS, 1))
            tone = level_colour(int(scene.input(scene.colour_by).to_plot(cell[scene.colour_by :][:1])[0]))
            x[:, k] = scene.input(k).from_plot(places)
            x[:, k] = x[:, k] if view.get("beyond") else np.clip(x[:, k], scene.cloud.low[k], scene.cloud.high[k])
            is_drawn = model.in_range(x) | bool(view.get("beyond"))
            heights = self.plot.tame(scene.predict(x))
            lines.append((tone, places, np.where(is_drawn, heights, np.nan)))
            band = model.band_columns(x, CONFIDENCE) if view.get("bands", True) and len(cells) <= MOST_BANDS else None
            if band is not None:
                low, high = np.where(is_drawn, self.plot.tame(band[..., scene.output]), heights)
                self.bands[position].setBrush(colour(tone, 0.15))
                self.bands[position].setPath(band_path(places, low, high))
                has_bands = True
        self.lines.show(lines)
        return [("area", theme().data, band_name(CONFIDENCE))] if has_bands else []

    def draw(self, scene: Scene) -> None:
        k = scene.numbers[0] if scene.numbers else 0
        across, up, margin = scene.input(k), scene.target, 0.3 if self.session.view.get("beyond") else 0.0
        fresh = self.changed("axes", scene.subject, across, up)
        self.plot.label(replace(across, name=""), up)
        self.errors.label(across, Quantity(tr("error")))
        self.plot.home(scene.span(k, margin or 0.015), scene.target_span(margin or 0.1), fresh)
        keys = self._draw_curves(scene, k)
        self.bars.show(
            replace(scene, model=None) if scene.numbers else scene,
            scene.cloud.centre,
            k,
            800,
            self.session.view.get("bands", True),
        )
        if not scene.numbers:
            keys = band_keys() if self.bars.has_bands else []
        self.marks.show(scene, lambda x, y: (across.to_plot(x[:, k]), up.to_plot(y)), None)
        places = level_places(scene)
        self.error_bars.show(
            [(level_colour(level), *scene.measured(k, places == level)) for level in np.unique(places)]
        )
        self._limit = steady_limit((scene.y - scene.fitted)[~scene.excluded], self._limit if scene.moving else 0.0)
        self.errors.box.setYRange(-self._limit, self._limit, padding=0)
        self.residuals.show(scene, lambda x, y: (across.to_plot(x[:, k]), y - scene.predict(x)), scene.model)
        levels = level_keys(scene.input(scene.colour_by).levels) if scene.numbers else []
        self.legend.show_entries([*levels, *keys, *self.marks.legend()])
