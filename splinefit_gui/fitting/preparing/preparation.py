"""From a dataset to a job: scale and order the rows, and set up their splitter and their supported region."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from splinefit_gui.base.arrays import Array, blocks, column_ranges, thinned
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.base.parallel import checkpoint, in_parallel
from splinefit_gui.data.categories import level_name, require_few_levels
from splinefit_gui.data.dataset import Dataset, find_grid
from splinefit_gui.fitting.core.job import Job, log_weights
from splinefit_gui.fitting.core.method import Method
from splinefit_gui.fitting.core.settings import AUTO, Settings, as_value
from splinefit_gui.fitting.preparing.drift import FEWEST_ROWS, measure_drift, series_without_trend
from splinefit_gui.fitting.preparing.region import MOST_SUPPORTING_ROWS, find_support
from splinefit_gui.fitting.preparing.region.levels import of_numbers, with_levels
from splinefit_gui.fitting.preparing.scales import choose_scaling
from splinefit_gui.fitting.samples import MOST_SORTED_ROWS, Samples
from splinefit_gui.fitting.splitting.folds import GROUPS, STRETCHES, Splitter, drawn_rows, held_share
from splinefit_gui.fitting.splitting.units import Units, find_units, is_switch, numbered
from splinefit_gui.models.cores.core import Core
from splinefit_gui.models.model import Model
from splinefit_gui.models.scaling import Scale, Scaling
from splinefit_gui.models.support import Support
from splinefit_gui.reporting.findings import Finding

Value = TypeVar("Value")

_BLOCK = 1 << 17
_LARGEST_VALUE = 1e150
_MOST_DRIFT_ROWS = 200_000
_FEWEST_STRETCHES = 12
_SPANS_IN_STRETCH = 3  # leaves most of a held stretch out of the drift's reach from the rows that are kept


def _remembered(data: Dataset, name: str, key: Any, make: Callable[[], Value]) -> Value:
    """Only the latest is kept for each name, since it may be as large as the data."""
    known = data.memo.get(name)
    if known is None or known[0] != key:
        known = data.memo[name] = key, make()
    value: Value = known[1]
    return value


@dataclass(frozen=True)
class Prepared:
    data: Dataset
    job: Job
    box: Support
    is_grid: bool
    order: Array | None  # the dataset's row for each of the splitter's samples, unless they are the same
    findings: Sequence[Finding]

    @property
    def splitter(self) -> Splitter:
        assert self.job.splitter
        return self.job.splitter

    @property
    def chosen(self) -> Settings:
        sides = {"log_inputs": self.box.scales, "log_output": self.job.scaling.outputs}
        return {name: as_value([scale.log_floor is not None for scale in side]) for name, side in sides.items()}

    def data_rows(self, rows: Array) -> Array:
        return rows if self.order is None else self.order[rows]

    def _find_support(self) -> Support:
        data, box = self.data, self.box
        if data.truth or not self.job.scaling.used:
            return box
        numbers = [k for k in range(len(box.low)) if k not in data.levels]
        # A curve through two points is there to join them; a finding says the rest.
        if len(self.job.samples.numbers) > 1:
            columns = data.axes or data.x.T
            box = replace(box, switches=tuple(k for k in numbers if is_switch(columns[k])))
        if self.is_grid or not self.job.samples.numbers:
            return box
        # Gaps along one input are cheap to find among all the rows.
        rows = thinned(len(data), len(data) if len(numbers) == 1 else MOST_SUPPORTING_ROWS)
        x = data.x[self.data_rows(rows)]
        if any(scale.is_clipped for scale in box.scales):
            x = np.clip(x, box.low, box.high)

        def units() -> Units:
            return self.splitter.find_units().take(rows)

        if not data.levels:
            return find_support(box, x, units)
        return with_levels(box, numbers, find_support(of_numbers(box, numbers), x[:, numbers], units), x)

    @property
    def support(self) -> Support:
        return _remembered(self.data, "support", self.box.scales, self._find_support)

    def model(self, core: Core, scaling: Scaling | None = None, hurried: bool = False) -> Model:
        """A `hurried` model makes do with the box, if the supported region is still to be found."""
        is_known = self.data.memo.get("support", [None])[0] == self.box.scales
        support = self.box if hurried and not is_known else self.support
        data = self.data
        scaling, dates = scaling or self.job.scaling, data.dates & set(data.inputs)
        origin = data.named_levels, data.formulas, data.where, data.group
        return Model(data.inputs, data.outputs, scaling, support, core, data.flat_output, None, dates, *origin)


def _scaled(table: Array, scales: dict[int, Scale], order: Array | None) -> Array:
    """The columns in `scales`, scaled and reordered a block at a time, with no second copy of the table."""
    scaled = np.empty((len(scales), len(table)))

    def fill(block: slice) -> None:
        rows = table[block] if order is None else table.take(order[block], axis=0)
        for out, (k, scale) in zip(scaled, scales.items(), strict=True):
            scale.to_scaled(rows[:, k], out[block])

    # `take` would copy a table that is not contiguous, once for each block.
    table = table if order is None else np.ascontiguousarray(table)
    in_parallel(fill, blocks(len(table), _BLOCK))
    return scaled.T


def _held_rows_last(data: Dataset, scales: dict[int, Scale], share: float, seed: int) -> tuple[Array, int]:
    """For very many rows: an order with the held rows last, and the place of the first of those."""

    def draw(block: slice) -> Array:
        return drawn_rows(_scaled(data.x[block], scales, None), share, seed)

    held = np.concatenate(in_parallel(draw, blocks(len(data), _BLOCK)))
    if not share / 2 < held.mean() < (1 + share) / 2:  # too few distinct points for a fair draw
        held = np.random.default_rng(seed).random(len(data), np.float32) < share
    order = np.concatenate([np.flatnonzero(rows).astype(np.int32) for rows in (~held, held)])
    return order, len(data) - int(np.count_nonzero(held))


def _samples(data: Dataset, scaling: Scaling, axes: tuple[Array, ...] | None, order: Array | None) -> Samples:
    weights = data.weights
    if weights is not None:
        weights = weights if data.sigma is None else weights * log_weights(data.y, scaling)
        weights = (weights if order is None else weights[order]) / weights.mean()
    y = _scaled(data.y, dict(enumerate(scaling.outputs)), order)
    if axes and scaling.used:
        return Samples(y, None, weights, tuple(scaling.inputs[k].to_scaled(axes[k]) for k in scaling.used))
    return Samples(
        y, _scaled(data.x, {k: scaling.inputs[k] for k in scaling.used}, order), weights, None, scaling.categories
    )


def _unit_sigma(data: Dataset, scaling: Scaling, samples: Samples, order: Array | None) -> float | None:
    if data.sigma is None or samples.weights is None or len(data.outputs) > 1:
        return None
    position = int(samples.weights.argmax())
    row = position if order is None else order[position]
    return float(data.sigma[row] / scaling.outputs[0].stretch(data.y[row])[0] * np.sqrt(samples.weights[position]))


def _stretches(data: Dataset, scaling: Scaling, unit_scales: dict[int, Scale]) -> tuple[Array, float]:
    """For each row, its stretch of time; and the span of the drift in rows.

    Time is the order column, or else a curve's input, or else the order of the file.
    """
    times = (
        data.x[:, scaling.used[0]] if data.times is None and len(scaling.used) == 1 and not data.levels else data.times
    )
    in_order = np.arange(len(data)) if times is None else np.argsort(times, kind="stable")
    span = 1.0
    if len(data) >= FEWEST_ROWS:
        rows = in_order[:_MOST_DRIFT_ROWS]
        u, y = _scaled(data.x[rows], unit_scales, None), scaling.scale_outputs(data.y[rows])
        span = max(measure_drift(series_without_trend(u, column)).span for column in y.T)
    span = float(np.clip(span, 1, max(len(data) / _FEWEST_STRETCHES, 1)))
    length = np.clip(_SPANS_IN_STRETCH * span, 1, max(len(data) / _FEWEST_STRETCHES, 1))
    return (np.argsort(in_order) // length).astype(int), span


def _find_units(samples: Samples, scaling: Scaling, box: Support) -> Units:
    """Distances count in shares of each input's range, even for a method that takes raw data.

    Levels have no say. Others measured at the same point would give a held row away, and a new point has none.
    """
    if samples.categories:
        scaling = replace(scaling, used=tuple(scaling.used[k] for k in samples.numbers))
        samples = samples.pooled
    if not scaling.used:
        return Units()
    if samples.axes is None and scaling.inputs != box.scales:
        x = scaling.inputs_to_user(samples.u)
        samples = replace(samples, points=_scaled(x, dict(enumerate(box.scales[k] for k in scaling.used)), None))
    return find_units(samples)


def prepare(data: Dataset, method: Method, settings: Settings, seed: int) -> Prepared:
    low, high = np.array([axis[[0, -1]] for axis in data.axes]).T if data.axes else column_ranges(data.x)
    if max(-low.min(), high.max(), -data.y.min(), data.y.max()) > _LARGEST_VALUE:
        raise InputError(tr("The data holds a value beyond ±1e150. If it marks a missing value, leave that row out."))
    if data.groups is not None and data.groups.min() == data.groups.max():
        raise InputError(tr("The column to hold out by has only one value, so nothing would be left to fit."))
    require_few_levels(data.named_levels)
    scaling, scales, findings = choose_scaling(data, method, settings, low, high)
    box = Support(low, high, scales)
    used, unit_scales = list(scaling.used), {k: box.scales[k] for k in scaling.used}
    share = None if settings["validation"] in (AUTO, 0) else settings["validation"]

    axes, order, first_held = data.axes, None, None
    if axes is None and len(used) > 1 and not data.levels and (grid := find_grid(data.x)):
        axes, order = grid
    if axes is None and len(data) <= MOST_SORTED_ROWS:
        order = np.lexsort([*data.y.T, *data.x.T[sorted(used, key=data.levels.__contains__)[::-1]]])
    elif axes is None and used and settings["validation"] != 0:
        order, first_held = _held_rows_last(data, unit_scales, held_share(len(data), share), seed)
    checkpoint()
    samples = _samples(data, scaling, axes, order)

    named, span = None, 1.0
    if used and (settings["drift"] or data.times is not None):
        stretches, span = _stretches(data, scaling, unit_scales)
        named = STRETCHES, stretches
    if data.groups is not None:
        named = GROUPS, numbered(data.groups)
    if named and order is not None:
        named = named[0], named[1][order]
    units_key = box.scales, scaling.used, first_held and (seed, share)
    units = partial(_remembered, data, "units", units_key, partial(_find_units, samples, scaling, box))
    job = Job(
        samples.without_copies(),
        settings,
        seed,
        scaling,
        tuple(data.inputs[k] for k in used),
        Splitter(samples, units, share, seed, named, first_held),
        has_sigma=data.sigma is not None,
        unit_sigma=_unit_sigma(data, scaling, samples, order),
        output_names=data.outputs,
        level_names={position: tuple(map(level_name, data.levels[used[position]])) for position in scaling.categories},
        drift_span=span if settings["drift"] else 1.0,
    )
    if (truth := data.truth) and not data.noise and len(used) == len(data.inputs):
        job = replace(job, truth=lambda u: scaling.scale_outputs(truth(scaling.inputs_to_user(u))))
    return Prepared(data, job, box, axes is not None, order, findings)
