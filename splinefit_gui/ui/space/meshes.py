"""Sheets and points as shapes in the unit box. Vertices are float32, so users' units never reach them."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.ui.plotting.colours import ColourScale, rgb
from splinefit_gui.ui.plotting.maps import Sheet
from splinefit_gui.ui.plotting.ticks import Span
from splinefit_gui.ui.scene import Quantity
from splinefit_gui.ui.space.renderer import LINES, POINTS, TRIANGLES, Shape
from splinefit_gui.ui.theme import colour, on_paper

# A mesh keeps its colours in either theme, so that it prints alike from both.
_UNSUPPORTED = "#c5cbd6"
HALF_SIZES = np.array([1.0, 1.0, 0.8])
_LIGHT = np.array([-0.35, -0.45, 0.82])


class Box(NamedTuple):
    quantities: tuple[Quantity, Quantity, Quantity]
    spans: tuple[Span, Span, Span]

    def unit(self, k: int, places: Array) -> Array:
        low, high = self.spans[k]
        return np.clip((places - low) / (high - low) * 2 - 1, -1.0, 1.0) * HALF_SIZES[k]

    def nodes(self, sheet: Sheet) -> Array:
        across, up = np.meshgrid(self.unit(0, sheet.across), self.unit(1, sheet.up), indexing="ij")
        heights = self.unit(2, sheet.values)
        if sheet.supported is not None:  # guesses far outside the box would hide the fit
            heights[~sheet.supported & (np.abs(heights) >= HALF_SIZES[2])] = np.nan
        return np.dstack([across, up, heights])


@lru_cache(maxsize=4)
def _triangles(rows: int, columns: int) -> Array:
    corners = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    return (corners + np.array([0, 1, columns, 1, columns + 1, columns])).reshape(-1, 3)


def _whole(vertices: Array, pieces: Array) -> Array:
    """The vertices of those lines or triangles that have no undefined corner."""
    defined = np.isfinite(vertices[:, 2])
    return vertices.astype(np.float32)[(pieces if defined.all() else pieces[defined[pieces].all(axis=1)]).ravel()]


def surface_shape(box: Box, sheet: Sheet, scale: ColourScale) -> Shape:
    nodes = box.nodes(sheet)
    with np.errstate(all="ignore"):
        slopes = np.gradient(nodes[..., 2], nodes[:, 0, 0], nodes[0, :, 1])
        facing = (_LIGHT[2] - slopes[0] * _LIGHT[0] - slopes[1] * _LIGHT[1]) / np.sqrt(
            1 + slopes[0] ** 2 + slopes[1] ** 2
        )
    colours = scale.colours(sheet.values) / 255 * (0.72 + 0.34 * np.nan_to_num(facing).clip(0))[..., None]
    if sheet.depths is not None:
        # Fading over a few nodes, by depth, hides the steps of the mesh.
        step = 2 / len(sheet.depths)
        fade = 0.85 * np.clip(0.5 - sheet.depths / (2 * step), 0, 1)[..., None]
        colours = (1 - fade) * colours + fade * rgb(_UNSUPPORTED) / 255
    levels = scale.contours
    heights = np.interp(sheet.values, [scale.low, *levels, scale.high], [-0.5, *range(len(levels)), len(levels) - 0.5])
    return Shape(
        TRIANGLES, _whole(np.dstack([nodes, colours, heights]).reshape(-1, 7), _triangles(*sheet.values.shape))
    )


def wire_shape(box: Box, sheet: Sheet, tone: str) -> Shape:
    nodes = box.nodes(sheet)
    vertices = np.dstack(
        [nodes, np.broadcast_to([*rgb(on_paper(colour(tone)).name()) / 255, 0], (*nodes.shape[:2], 4))]
    ).reshape(-1, 7)
    index, pairs = np.arange(len(vertices)).reshape(nodes.shape[:2]), []
    for lines in (index, index.T):
        chosen = lines[np.linspace(0, len(lines) - 1, min(len(lines), 17)).round().astype(int)]
        pairs.append(np.stack([chosen[:, :-1], chosen[:, 1:]], axis=-1).reshape(-1, 2))
    return Shape(LINES, _whole(vertices, np.vstack(pairs)))


def point_shape(box: Box, places: tuple[Array, Array, Array], colours: Array, rim: float) -> Shape:
    vertices = np.empty((len(places[0]), 7), np.float32)
    vertices[:, :3] = np.column_stack([box.unit(k, values) for k, values in enumerate(places)])
    vertices[:, 3:6], vertices[:, 6] = colours / 255, rim
    return Shape(POINTS, vertices, 6 if len(vertices) < 300 else 4 if len(vertices) < 1500 else 3)
