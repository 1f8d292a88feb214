"""Two inputs: the true or measured surface beside the fitted one, in 3-D or as maps, and their difference."""

from functools import lru_cache, partial

import numpy as np
from PySide6.QtWidgets import QWidget

from splinefit_gui.base.arrays import Array, grid_points
from splinefit_gui.base.language import phrase, tr
from splinefit_gui.models.model import Model
from splinefit_gui.models.questions.lines import knots_of
from splinefit_gui.models.support import Support
from splinefit_gui.ui.plotting.colours import ColourBar, ColourScale, rgb
from splinefit_gui.ui.plotting.curves import run_colour, run_keys
from splinefit_gui.ui.plotting.legend import Key, Legend, no_data_key
from splinefit_gui.ui.plotting.maps import MapPlot, Sheet, grid_segments, in_step_with, lattice
from splinefit_gui.ui.plotting.plot import padded
from splinefit_gui.ui.plotting.rows import Placer, RowMarks
from splinefit_gui.ui.plotting.ticks import Span
from splinefit_gui.ui.scene import Quantity, Scene
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.space.meshes import Box, point_shape, surface_shape, wire_shape
from splinefit_gui.ui.space.renderer import Renderer, Shape
from splinefit_gui.ui.space.space import HOME, Camera, SpacePlot
from splinefit_gui.ui.tabs.view import View
from splinefit_gui.ui.theme import theme
from splinefit_gui.ui.widgets import column, row

MODES = {
    "side": phrase("Side by side"),
    "overlay": phrase("Overlay"),
    "contours": phrase("Contours"),
    "error": phrase("Error map"),
}
SPATIAL_MODES = ("side", "overlay")
_MOST_DOTTED = 1500  # exact rows, beyond which their surface says it all
_CUT_SHARE = 0.03  # of a surface, which must be cut off by the box for the legend to say so


@lru_cache(maxsize=4)
def _depths(support: Support, quantities: tuple[Quantity, ...], spans: tuple[Span, ...], count: int) -> Array:
    """The support's depth on a lattice, falling away outside its box too."""
    points = grid_points(lattice(quantities, spans, count)[1])
    s, (low, high) = support.scaled(points), support.scaled(np.array([support.low, support.high]))
    beyond = (np.maximum(low - s, s - high) / np.where(high > low, high - low, 1)).max(axis=1)
    is_beyond = beyond > 1e-9  # a logarithm and back can step just outside
    return np.where(is_beyond, -beyond, support.depth(points)).reshape(count, count)


def _uphill_azimuth(scene: Scene) -> float:
    """Looking from the lowest corner, the least of the surface hides behind itself."""
    rises = (scene.cloud.x - scene.cloud.x.mean(axis=0)).T @ (scene.y - scene.y.mean()) >= 0
    return HOME[0] + {(True, True): 0, (False, True): 90, (False, False): 180, (True, False): 270}[rises[0], rises[1]]


def _in_space(scene: Scene, x: Array, heights: Array) -> tuple[Array, Array, Array]:
    return scene.input(0).to_plot(x[:, 0]), scene.input(1).to_plot(x[:, 1]), heights


class SurfaceView(View):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.legend, self.bar, self.camera = Legend(), ColourBar(), Camera(self)
        self.maps = MapPlot(phrase("Map of the data")), MapPlot(phrase("Map of the fit"))
        self.marks = [RowMarks(plot, session) for plot in self.maps]
        self.knots = self.maps[1].knot_lines()
        self.spaces: list[SpacePlot] = []
        self.panes = row(*((plot, 1) for plot in self.maps), self.bar, spacing=0)
        self.setLayout(column(self.legend, (self.panes, 1), spacing=0))
        for plot in self.maps:
            plot.box.sigRangeChangedManually.connect(partial(self._follow_zoom, plot))
        self.camera.moved.connect(self._remember_camera)

    def _follow_zoom(self, leader: MapPlot, _: object) -> None:
        for plot in self.maps:
            if plot is not leader:
                plot.box.setRange(leader.box.viewRect(), padding=0)
                plot.zoomed = True

    def _remember_camera(self) -> None:
        self.session.view["camera"] = list(self.camera.pose)

    def use_renderer(self, renderer: Renderer) -> None:
        self.spaces = [
            SpacePlot(name, renderer, self.camera) for name in (tr("Surface of the data"), tr("Surface of the fit"))
        ]
        for position, space in enumerate(self.spaces):
            self.panes.insertWidget(position, space, 1)

    @property
    def mode(self) -> str:
        mode = self.session.view.get("surface", "side")
        can_be_spatial = self.spaces and self.session.tool != "exclude"  # the lasso needs a map
        return mode if mode in MODES and (can_be_spatial or mode not in SPATIAL_MODES) else "contours"

    def suits(self, scene: Scene) -> bool:
        return scene.inputs == 2 and not scene.data.levels

    def _sheet(self, scene: Scene, model: Model | None, count: int) -> Sheet | None:
        if model is None:
            return None
        places, values = lattice(self._quantities, self._spans, count)
        depths = _depths(model.support, self._quantities, self._spans, count)
        return Sheet(places[0], places[1], model.predict_grid(values)[..., scene.output], depths)

    def _reference(self, scene: Scene, count: int) -> Sheet | None:
        """The formula, or measurements that form a grid."""
        if self.changed("reference", scene.data.truth or scene.cloud, scene.output, self._spans, count):
            self._known = None
            if scene.data.truth:
                places, values = lattice(self._quantities, self._spans, count)
                self._known = Sheet(places[0], places[1], scene.data.truth(grid_points(values)).reshape(count, count))
            elif scene.cloud.grid:
                axes, rows = scene.cloud.grid
                self._known = Sheet(
                    scene.input(0).to_plot(axes[0]), scene.input(1).to_plot(axes[1]), scene.data.y[rows, scene.output]
                )
        return self._known

    def _show_only(self, *shown: QWidget) -> None:
        plots: list[QWidget] = [*self.spaces, *self.maps]
        for plot in plots:
            plot.setVisible(plot in shown)

    def draw(self, scene: Scene) -> None:
        margin = 0.25 if self.session.view.get("beyond") else 0.0
        self._quantities, self._spans = (scene.input(0), scene.input(1)), (scene.span(0, margin), scene.span(1, margin))
        self._titles = [tr("True") if scene.data.truth else tr("Measured"), tr("Fitted")]
        if scene.compared:
            self._titles = scene.run_names[:2]
        draw = self._draw_spaces if self.mode in SPATIAL_MODES else self._draw_maps
        keys = draw(scene, ColourScale.of_output(scene))
        if self.mode == "error" and scene.data.truth:
            keys += [("dash", theme().text, tr("the domain"))] if margin else []
        elif scene.model and (
            scene.model.support.regions or scene.model.support.switches or margin or len(scene.problem.excluded)
        ):
            keys.append(no_data_key())
        self.legend.show_entries(keys)
        for space in self.spaces:
            space.tones = [tone for mark, tone, _ in keys if mark != "dot" or self.mode == "overlay"]

    def _place_camera(self, scene: Scene) -> None:
        """Where the user left it, if that was for this data."""
        view, subject = self.session.view, [*scene.data.inputs, scene.target.name, *scene.y_span]
        if self.changed("subject", subject):
            self.camera.home = (_uphill_azimuth(scene), *HOME[1:])
        kept = view.get("camera", ()) if view.get("camera for") == subject else ()
        view["camera for"] = subject
        pose = tuple(kept) if len(kept) == 3 else self.camera.home
        if pose != self.camera.pose:
            self.camera.place(*pose)
        self._remember_camera()

    def _draw_spaces(self, scene: Scene, scale: ColourScale) -> list[Key]:
        self._place_camera(scene)
        overlay = self.mode == "overlay"
        box = Box((*self._quantities, Quantity(scene.target.name)), (*self._spans, padded(*scene.y_span, 0.04)))
        known = self._reference(scene, 90)
        places = _in_space(scene, scene.cloud.x[~scene.excluded], scene.y[~scene.excluded])
        dotted = not known or bool(scene.data.noise) or len(scene.data) <= _MOST_DOTTED or scene.own_grid
        points = [point_shape(box, places, rgb("#2b3342"), 0.75)] if dotted and not scene.compared else []
        keys = [("dot", theme().data, tr("data"))] if points else []
        sheets = [self._sheet(scene, model, 50 if scene.moving else 90) for model in scene.models] or [None]
        right = sheets[1] if scene.compared and not overlay else sheets[0]
        shapes: list[Shape] = [surface_shape(box, right, scale)] if right else []
        if overlay and scene.compared:
            shapes += [wire_shape(box, sheet, run_colour(k)) for k, sheet in enumerate(sheets) if sheet]
            keys += run_keys(scene)
        elif overlay:
            shapes += points
            if known:
                shapes.append(wire_shape(box, known, theme().truth))
                keys.append(("line", theme().truth, tr("true") if scene.data.truth else tr("measured")))
        elif self.changed("left", scene.cloud, scene.problem, scene.output, box, scene.compared, scale):
            if left := sheets[0] if scene.compared else known:
                beside = [surface_shape(box, left, scale), *points]
            else:
                beside = [point_shape(box, places, scale.colours(places[2]), 0.25)]
            self.spaces[0].show_shapes(self._titles[0], box, beside, left)
        if right and scene.model and self.session.view.get("knots"):
            lines = [knots_of(scene.model, k, scene.output) for k in (0, 1)]
            if all(map(len, lines)):
                x = grid_points(lines)
                shapes.append(point_shape(box, _in_space(scene, x, scene.predict(x)), rgb("white"), 0.2))
        low, high = box.spans[2]
        if right and np.mean(((right.values < low) | (right.values > high))[right.supported]) > _CUT_SHARE:
            keys.append(("arrow", theme().accent, tr("flat where it is off the scale")))
        self.spaces[1].show_shapes("" if overlay else self._titles[1], box, shapes, right)
        self.bar.show_scale(scale, scene.target.name)
        self._show_only(*(self.spaces[1:] if overlay else self.spaces))
        return keys

    def _draw_maps(self, scene: Scene, scale: ColourScale) -> list[Key]:
        count = 70 if scene.moving else 150
        left, right = self.maps
        fresh = self.changed("axes", scene.subject, self._quantities)
        for plot in self.maps:
            plot.label(*self._quantities)
            plot.home(padded(*self._spans[0], 0.015), padded(*self._spans[1], 0.015), fresh)

        def place(x: Array, _: Array) -> tuple[Array, Array]:
            return scene.input(0).to_plot(x[:, 0]), scene.input(1).to_plot(x[:, 1])

        first = (
            self._sheet(scene, scene.compared[0].result.model, count)
            if scene.compared
            else self._reference(scene, count)
        )
        fitted = self._sheet(scene, scene.compared[1].result.model if scene.compared else scene.model, count)
        lines = [
            knots_of(scene.model, k, scene.output) if scene.model and self.session.view.get("knots") else np.empty(0)
            for k in (0, 1)
        ]
        self.knots.setData(*grid_segments(*(q.to_plot(line) for q, line in zip(self._quantities, lines, strict=True))))
        if self.mode == "error":
            self._draw_error(scene, first, fitted, place)
            self._show_only(right)
            return self.marks[1].legend()
        if self.changed("left map", scene.cloud, scene.output, self._spans, scene.compared, count, scale):
            left.show_sheet(first, scale)
        right.show_outline(None, None)
        noisy = bool(scene.data.noise) or scene.own_grid or self.session.tool == "exclude"
        self.marks[0].show(
            scene, place, scale, None if scene.own_grid else (scale, scene.y), visible=not first or noisy
        )
        self.marks[1].show(scene, place, None, visible=False)
        right.show_sheet(fitted, scale)
        for plot, title in zip(self.maps, self._titles, strict=True):
            plot.heading(title)
            plot.prints_heading = bool(scene.compared)
        self.bar.show_scale(scale, scene.target.name)
        self._show_only(left, right)
        return self.marks[0].legend()

    def _formula_error(self, scene: Scene, model: Model) -> Sheet:
        """The truth is known everywhere, so nothing is veiled."""
        assert scene.data.truth
        count, axes = 120 if scene.moving else 400, enumerate(zip(self._quantities, self._spans, strict=True))
        places = [in_step_with(quantity.to_plot(knots_of(model, k, 0)), span, count) for k, (quantity, span) in axes]
        values = [quantity.from_plot(line) for quantity, line in zip(self._quantities, places, strict=True)]
        true = scene.data.truth(grid_points(values)).reshape(len(values[0]), -1)
        return Sheet(places[0], places[1], true - model.predict_grid(values)[..., 0])

    def _draw_error(self, scene: Scene, first: Sheet | None, fitted: Sheet | None, place: Placer) -> None:
        sheet, plot, domain = None, self.maps[1], (scene.span(0), scene.span(1))
        if first and fitted and scene.compared:
            sheet = fitted._replace(values=first.values - fitted.values)
        elif scene.model and scene.data.truth:
            sheet = self._formula_error(scene, scene.model)
        elif first and scene.model and scene.cloud.grid:
            sheet = first._replace(
                values=first.values - scene.model.predict_grid(scene.cloud.grid[0])[..., scene.output]
            )
        errors = sheet.values[True if sheet.supported is None else sheet.supported] if sheet else scene.y - scene.fitted
        scale = ColourScale.around_zero(errors)
        is_beyond = domain != self._spans and scene.data.truth is not None
        if sheet and is_beyond and not scene.compared:
            scale = ColourScale.over_decades(sheet.values, sheet.values[sheet.within(*domain)])
        plot.show_sheet(sheet, scale, contours=False)
        plot.show_outline(*(domain if is_beyond else (None, None)))
        plot.heading(" − ".join(self._titles))
        plot.prints_heading = True
        self.marks[1].show(
            scene, place, None if sheet else (scene.model, scale), None if sheet else (scale, errors), visible=not sheet
        )
        self.bar.show_scale(scale, tr("difference") if scene.compared else tr("error"))
