"""What is drawn of each group: some of its rows, and its fit."""

from typing import NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array, thinned
from splinefit_gui.base.language import tr
from splinefit_gui.data.dataset import Dataset
from splinefit_gui.models.model import Model
from splinefit_gui.ui.plotting.plot import padded
from splinefit_gui.ui.plotting.ticks import Span
from splinefit_gui.ui.scene import Quantity, Scene, among

_POINTS = 120


class Sketch(NamedTuple):
    """In the user's units."""

    dots: Array  # (2, rows)
    line: Array  # (2, points)
    sigma: Array | None = None


def sketch_of(data: Dataset, model: Model | None, scene: Scene, most_rows: int) -> Sketch:
    """A curve; or, for several inputs, predicted against measured."""
    rows = thinned(len(data), most_rows)
    rows = rows[~among(data.row_ids(rows), scene.problem.excluded)]
    x, y = data.x[rows], data.y[rows, scene.output]
    if len(data.inputs) > 1 or data.levels:
        predicted = model.predict_columns(x)[:, scene.output] if model else y * np.nan
        return Sketch(np.array([y, predicted]), np.empty((2, 0)))
    sigma = None if data.sigma is None else data.sigma[rows]
    if model is None:
        return Sketch(np.array([x[:, 0], y]), np.empty((2, 0)), sigma)
    support = model.support
    start, end = support.scaled(np.array([support.low, support.high]))
    along = support.unscaled(np.linspace(start, end, _POINTS))
    return Sketch(np.array([x[:, 0], y]), np.array([along[:, 0], model.predict_columns(along)[:, scene.output]]), sigma)


def common_axes(scene: Scene, sketches: list[Sketch], is_by_outputs: bool) -> list[tuple[Quantity, Span]]:
    """Across and up. An axis is logarithmic if the first group's is, and every group allows it."""
    target = Quantity(tr("value") if is_by_outputs else scene.target.name, scene.target.log)
    quantities = [scene.input(0), target]
    if scene.inputs > 1 or scene.data.levels:
        quantities = [Quantity(text, target.log) for text in (tr("measured {name}", name=target.name), tr("predicted"))]
    axes = []
    for quantity, values in zip(quantities, np.hstack([each.dots for each in sketches]), strict=True):
        values = values[np.isfinite(values)] if np.isfinite(values).any() else np.ones(1)
        if quantity.log and (values.min() < 0 if quantity.floor else values.min() <= 0):
            quantity = Quantity(quantity.name)
        places = quantity.to_plot(values)
        axes.append((quantity, padded(places.min(), places.max(), 0.05)))
    return axes
