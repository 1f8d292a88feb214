"""What the views draw at one moment."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np

from splinefit_gui.base.arrays import Array, column_ranges, thinned
from splinefit_gui.base.language import tr
from splinefit_gui.data.categories import level_name
from splinefit_gui.data.dataset import Dataset, Levels, find_grid
from splinefit_gui.data.problem import Problem
from splinefit_gui.fitting.core.method import Method
from splinefit_gui.fitting.core.steps import SampleUpdate
from splinefit_gui.fitting.core.watching import Chart
from splinefit_gui.fitting.driver import Request
from splinefit_gui.fitting.methods.table import METHODS, complete_settings
from splinefit_gui.fitting.preparing.own_grid import rows_used
from splinefit_gui.fitting.result import Result
from splinefit_gui.models.cores.equation import Equation
from splinefit_gui.models.cores.levels import ByLevel
from splinefit_gui.models.model import Model
from splinefit_gui.models.questions.importance import central_row, typical_rows
from splinefit_gui.models.scaling import Scale
from splinefit_gui.project.differences import distinct_names
from splinefit_gui.project.document import GroupRun, Run
from splinefit_gui.project.looks import Looks
from splinefit_gui.reporting.numbers import moment, number

MOST_DRAWN_POINTS = 4000


@dataclass(frozen=True)
class Quantity:
    """How a column is shown along an axis."""

    name: str
    log: bool = False
    date: bool = False
    whole: bool = False
    floor: float | None = None  # for a log axis that must reach zero: below this, it runs on evenly
    levels: tuple[str, ...] = ()  # for an axis of choices, which stand at 0, 1, 2…
    codes: tuple[float, ...] = ()  # if those are a category's levels

    @classmethod
    def of_levels(cls, name: str, levels: Levels) -> "Quantity":
        return cls(name, levels=tuple(map(level_name, levels)), codes=tuple(levels.values()))

    def to_plot(self, values: Array) -> Array:
        if self.codes:
            return Scale(codes=self.codes).to_scaled(values)
        if self.floor:
            return Scale(0, np.log(10), self.floor).to_scaled(values)
        return np.log10(np.maximum(values, 1e-300)) if self.log else values

    def from_plot(self, places: Array) -> Array:
        if self.codes:
            return Scale(codes=self.codes).from_scaled(places)
        if self.floor:
            return Scale(0, np.log(10), self.floor).from_scaled(np.atleast_1d(places)).reshape(np.shape(places))
        return 10.0 ** np.clip(places, -300, 300) if self.log else places

    def text(self, value: float, digits: int = 5) -> str:
        if self.codes:
            return self.levels[self.codes.index(value)] if value in self.codes else tr("(unseen)")
        return moment(value) if self.date else number(value, digits)


class Cloud:
    """A dataset's extent, and the share of its rows that is drawn."""

    def __init__(self, data: Dataset, extent: "Cloud | None" = None) -> None:
        self.data, self.rows = data, thinned(len(data), MOST_DRAWN_POINTS)
        self.low: Array
        self.high: Array
        self.y_low: Array
        self.y_high: Array
        self.low, self.high = (extent.low, extent.high) if extent else column_ranges(data.x)
        self.y_low, self.y_high = (extent.y_low, extent.y_high) if extent else column_ranges(data.y)
        self.x = data.x[self.rows]
        self.y = data.y[self.rows]
        self.ids = data.row_ids(self.rows)

    @cached_property
    def centre(self) -> Array:
        return central_row(typical_rows(self.data))

    @cached_property
    def grid(self) -> tuple[tuple[Array, ...], Array] | None:
        """For two inputs on a full grid: at most 120 lines of each axis, and the rows at their nodes."""
        found = find_grid(self.data.x) if len(self.low) == 2 and len(self.data) <= 300_000 else None
        if found is None or min(map(len, found[0])) < 2:
            return None
        lines = [np.linspace(0, len(axis) - 1, min(len(axis), 120)).round().astype(int) for axis in found[0]]
        axes = tuple(axis[kept] for axis, kept in zip(found[0], lines, strict=True))
        return axes, found[1].reshape(len(found[0][0]), -1)[np.ix_(*lines)]


@lru_cache(maxsize=2)
def cloud_of(data: Dataset) -> Cloud:
    return Cloud(data)


@lru_cache(maxsize=2)
def own_cloud(cloud: Cloud, method: str, model: Model) -> Cloud:
    """Of the grid on which a method sampled a formula for itself, if it did."""
    used = rows_used(cloud.data, METHODS[method], model) if cloud.data.is_exact else cloud.data
    return cloud if used is cloud.data else Cloud(used, cloud)


def chart_of(request: Request) -> Chart:
    return METHODS[request.method].watching.chart(complete_settings(request.method, request.settings))


@dataclass(frozen=True, eq=False)
class Scene:
    problem: Problem
    cloud: Cloud
    output: int = 0
    model: Model | None = None
    result: Result | None = None
    history: Mapping[str, Array] = field(default_factory=dict)
    request: Request = field(default_factory=Request)
    iteration: int | None = None  # while running or scrubbing
    running: bool = False
    paused: bool = False
    midway: bool = False  # whether the model is one that a run passed through, and stands still
    held: bool = False  # whether the hand is moving a row or a knot
    own_grid: bool = False  # whether the rows are the method's own samples of a formula
    compared: tuple[Run, ...] = ()
    selected: tuple[int, ...] = ()  # row ids
    sample: SampleUpdate | None = None
    groups: GroupRun | None = None  # where the rows are those of one among many
    coloured: str | None = None  # the category by which the user chose to colour the rows
    floors: tuple[float | None, ...] = ()  # of the model's log scales: each input's, then that of the output on show
    looks: Looks = field(default_factory=Looks)

    @property
    def data(self) -> Dataset:
        return self.cloud.data

    @property
    def method(self) -> Method:
        return METHODS[self.request.method]

    @property
    def equation(self) -> Equation | None:
        """With levels, that of the first."""
        core = self.model and self.model.core
        core = core.parts[0] if isinstance(core, ByLevel) else core
        return core if isinstance(core, Equation) else None

    @property
    def colour_by(self) -> int:
        """The position of the category that colours the rows, if there is any."""
        chosen = (k for k in self.data.levels if self.data.inputs[k] == self.coloured)
        return next(chosen, next(iter(self.data.levels), 0))

    @property
    def numbers(self) -> list[int]:
        """The inputs that are no categories."""
        return [k for k in range(self.inputs) if k not in self.data.levels]

    @property
    def is_along_one_input(self) -> bool:
        """Whether the fit is a curve, or a curve for each level."""
        return len(self.numbers) == 1 or self.inputs == 1

    @property
    def chart(self) -> Chart:
        return chart_of(self.request)

    @property
    def subject(self) -> tuple[object, ...]:
        """While this stays, so do the user's zoom and other choices."""
        return self.problem.subject

    @cached_property
    def run_names(self) -> list[str]:
        """Of the compared runs."""
        return [f"{run.number}. {name}" for run, name in zip(self.compared, distinct_names(self.compared), strict=True)]

    @property
    def inputs(self) -> int:
        return len(self.data.inputs)

    @property
    def models(self) -> list[Model]:
        """Those being compared, or the one on show."""
        return [run.result.model for run in self.compared] or ([self.model] if self.model else [])

    @property
    def moving(self) -> bool:
        """Whether another frame is about to follow, so that speed matters more than detail."""
        return self.held or (self.running and not self.paused)

    def input(self, k: int) -> Quantity:
        if k in self.data.levels:
            return Quantity.of_levels(self.data.inputs[k], self.data.levels[k])
        name, floor, low = self.data.inputs[k], self.floors[k] if self.floors else None, self.cloud.low[k]
        is_log = self.looks.logs.get(name, bool(floor)) and self.can_be_log(name)
        if not (is_log and low == 0):
            floor = None
        elif not floor:  # the axis must reach zero, and the model does not say how
            values = self.cloud.x[:, k]
            floor = float(values.min(where=values > 0, initial=self.cloud.high[k]))
        return Quantity(name, is_log, name in self.data.dates, floor=floor)

    def can_be_log(self, name: str) -> bool:
        if name == self.column:
            return bool(self.cloud.y_low[self.output] > 0)
        if name not in self.data.inputs or name in self.data.dates or name in self.data.categories:
            return False
        k = self.data.inputs.index(name)
        return bool(self.cloud.low[k] >= 0 and self.cloud.high[k] > 0)

    @property
    def column(self) -> str:
        """The output on show."""
        return self.data.outputs[self.output]

    @property
    def target(self) -> Quantity:
        is_log = self.looks.logs.get(self.column, bool(self.floors and self.floors[-1]))
        return Quantity(self.column, is_log and self.can_be_log(self.column))

    def span(self, k: int, margin: float = 0.0) -> tuple[float, float]:
        """The data's extent along input k, as plotted."""
        if k in self.data.levels:
            return -0.5, len(self.data.levels[k]) - 0.5
        boxes = [self.cloud, *(run.result.model.support for run in self.compared)]
        ends = min(box.low[k] for box in boxes), max(box.high[k] for box in boxes)  # type: ignore[attr-defined]
        low, high = self.input(k).to_plot(np.array(ends)).tolist()
        extra = (high - low) * margin if high > low else abs(low) * 0.1 or 1.0
        return low - extra, high + extra

    @property
    def y(self) -> Array:
        return self.cloud.y[:, self.output]

    @property
    def y_span(self) -> tuple[float, float]:
        low, high = float(self.cloud.y_low[self.output]), float(self.cloud.y_high[self.output])
        return (low, high) if high > low else (low - (abs(low) * 0.1 or 1), high + (abs(low) * 0.1 or 1))

    def target_span(self, margin: float = 0.06) -> tuple[float, float]:
        """The output's extent, as plotted."""
        low, high = self.target.to_plot(np.array(self.y_span)).tolist()
        return low - margin * (high - low), high + margin * (high - low)

    @cached_property
    def excluded(self) -> Array:
        """For each drawn row."""
        return among(self.cloud.ids, self.problem.excluded)

    def measured(self, k: int, drawn: Array | bool = True) -> tuple[Array, Array, Array | None]:
        """Input k, the output and σ, of those among the `drawn` rows that are not excluded."""
        rows, sigma = self.cloud.rows[~self.excluded & drawn], self.data.sigma
        return (
            self.cloud.x[~self.excluded & drawn, k],
            self.data.y[rows, self.output],
            None if sigma is None else sigma[rows],
        )

    @cached_property
    def fitted(self) -> Array:
        """For each drawn row."""
        return self.predict(self.cloud.x)

    def predict(self, x: Array, model: Model | None = None) -> Array:
        model = model or self.model
        return (
            np.full(len(x), np.nan)
            if model is None
            else model.predict_columns(self.for_model(x, model))[:, self.output]
        )

    def for_model(self, x: Array, model: Model) -> Array:
        """A compared run may come from a table whose levels have other codes."""
        return model.recoded(x, self.data.categories)

    def rows_of(self, ids: Array) -> Array:
        """The dataset's rows with these ids."""
        known = self.data.ids
        return ids[ids < len(self.data)] if known is None else np.searchsorted(known, ids[among(ids, known)])


def among(ids: Array, rising: Array) -> Array:
    if not len(rising):
        return np.zeros(len(ids), bool)
    return rising[np.minimum(np.searchsorted(rising, np.asarray(ids, rising.dtype)), len(rising) - 1)] == ids
