"""From a dataset to a job: choose the scales, set aside idle inputs, order the rows and split them."""

import math
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from splinefit_gui.base.arrays import Array, blocks, column_ranges, thinned
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.base.parallel import checkpoint, in_parallel
from splinefit_gui.data.dataset import Dataset, find_grid
from splinefit_gui.fitting.core.samples import (
    HOLD_OUT,
    MOST_SORTED_ROWS,
    Fold,
    Samples,
    Split,
    held_share,
    lottery,
    split_samples,
)
from splinefit_gui.fitting.core.settings import AUTO, Settings, as_value
from splinefit_gui.fitting.core.steps import Job, per_input
from splinefit_gui.models.cores.core import Core
from splinefit_gui.models.model import Model
from splinefit_gui.models.scaling import Scale, Scaling
from splinefit_gui.models.support import Support, find_support

_BLOCK = 1 << 17
_LARGEST_VALUE = 1e150


@dataclass(frozen=True)
class Prepared:
    data: Dataset
    job: Job
    support: Support
    order: Array | None  # the dataset's row for each sample, unless they are the same
    chosen: Settings
    notes: list[str]

    def model(self, core: Core) -> Model:
        return Model(self.data.inputs, self.data.outputs, self.job.scaling, self.support, core, self.data.flat_output)


def _skew(values: Array) -> float:
    centred = values - values.mean()
    centred /= np.abs(centred).max() or 1.0
    squares = centred * centred
    return float(np.mean(squares * centred) / (squares.mean() ** 1.5 or 1.0))


def _spans_decades(values: Array, low: float, high: float) -> bool:
    """Whether the values crowd at the low end, and their logarithms do not."""
    return low > 0 and high > 50 * low and _skew(values) > max(1.0, 2 * abs(_skew(np.log(values))))


def _log_floor(name: str, low: float) -> float:
    if low <= 0:
        raise InputError(tr("{name} goes down to {low:g}, so it cannot have a log scale.", name=name, low=low))
    return low / 100


def _input_scale(low: float, high: float, floor: float | None) -> Scale:
    start, end = Scale(log_floor=floor).to_scaled(np.array([low, high])).tolist()
    return Scale((start + end) / 2, (end - start) / 2 or 1.0, floor)


def _output_scale(name: str, column: Array, log: bool, standardise: bool) -> Scale:
    floor = _log_floor(name, float(column.min())) if log else None
    if not standardise:
        return Scale(log_floor=floor)
    # Any scale near the true one will do, so a long column is only sampled.
    values = Scale(log_floor=floor).to_scaled(column[:: max(len(column) // 100_003, 1)])
    shifted = values - values[0]
    size = float(np.abs(shifted).max()) or (0.0 if log else float(np.ptp(column)))
    spread = size * float((shifted / size).std()) if size else 0.0
    return Scale(float(values[0] + shifted.mean()), spread or size or 1.0, floor)


def _is_copy(x: Array, first: int, second: int, scales: list[Scale]) -> bool:
    def same(rows: slice, sign: int) -> bool:
        gap = scales[first].to_scaled(x[rows, first]) - sign * scales[second].to_scaled(x[rows, second])
        return bool(np.abs(gap).max() < 1e-9)

    return any(all(same(rows, sign) for rows in [slice(8), *blocks(len(x), _BLOCK)]) for sign in (1, -1))


def _choose_scaling(data: Dataset, settings: Settings, low: Array, high: Array, notes: list[str]) -> Scaling:
    count, standardise = len(data.inputs), settings.get("scaling", True)
    logs = per_input("log_inputs", settings["log_inputs"], count, range(count))
    if AUTO in logs:
        crowded = standardise and ((low > 0) & (high > 50 * low)).any()
        sample = data.inputs_at(thinned(len(data), MOST_SORTED_ROWS)) if crowded else None
        logs = [sample is not None and _spans_decades(sample[:, k], low[k], high[k]) for k in range(count)]
        notes += [
            tr("{name} spans decades, so it is fitted on a log scale.", name=data.inputs[k])
            for k in np.flatnonzero(logs)
        ]
    floors = [_log_floor(data.inputs[k], float(low[k])) if logs[k] else None for k in range(count)]
    scales = [_input_scale(low[k], high[k], floors[k]) for k in range(count)]

    used = [k for k in range(count) if high[k] - low[k] > 1e-14 * abs(high[k])]
    notes += [tr("{name} is constant, so it is ignored.", name=data.inputs[k]) for k in range(count) if k not in used]
    monotone = per_input("monotone", settings["monotone"], count, range(count))
    for first, second in combinations(used if data.axes is None else [], 2):
        if first in used and second in used and _is_copy(data.x, first, second, scales):
            idle = first if monotone[first] == "none" and monotone[second] != "none" else second
            used.remove(idle)
            notes.append(
                tr("{a} and {b} move together, so in these inputs the data is one-dimensional: the fit holds only along that line.",
                   a=data.inputs[first], b=data.inputs[second])
            )  # fmt: skip

    lower, upper = settings["lower_limit"], settings["upper_limit"]
    lower, upper = -math.inf if lower is None else lower, math.inf if upper is None else upper
    if lower >= upper:
        raise InputError(tr("The lower limit must be below the upper limit."))
    outputs = [
        _output_scale(name, y, settings["log_output"], standardise)
        for name, y in zip(data.outputs, data.y.T, strict=True)
    ]
    inputs = scales if standardise else [Scale(log_floor=floor) for floor in floors]
    return Scaling(tuple(inputs), tuple(outputs), tuple(used), lower, upper)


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


def _hold_out_last(data: Dataset, scaling: Scaling, share: float | None, seed: int) -> tuple[Array, Split]:
    """For very many rows: an order with the held rows last, so that the training rows are a view."""
    salt, share = float(np.random.default_rng(seed).random()), held_share(len(data), share)

    def draw(block: slice) -> Array:
        return lottery(list(scaling.scale_inputs(data.x[block]).T), salt) < share

    held = np.concatenate(in_parallel(draw, blocks(len(data), _BLOCK)))
    if not share / 2 < held.mean() < (1 + share) / 2:  # too few distinct points for a fair draw
        held = np.random.default_rng(seed).random(len(data), np.float32) < share
    kept = len(data) - int(np.count_nonzero(held))
    order = np.concatenate([np.flatnonzero(rows).astype(np.int32) for rows in (~held, held)])
    return order, Split(HOLD_OUT, [Fold(slice(0, kept), slice(kept, len(data)))])


def prepare(data: Dataset, settings: Settings, seed: int) -> Prepared:
    low, high = np.array([axis[[0, -1]] for axis in data.axes]).T if data.axes else column_ranges(data.x)
    if max(-low.min(), high.max(), -data.y.min(), data.y.max()) > _LARGEST_VALUE:
        raise InputError(tr("The data holds a value beyond ±1e150. If it marks a missing value, leave that row out."))
    notes: list[str] = []
    scaling = _choose_scaling(data, settings, low, high, notes)
    used = list(scaling.used)
    share = None if settings["validation"] == AUTO else settings["validation"]
    splits = share != 0 and data.truth is None and bool(used)

    axes, order, split = data.axes, None, None
    if axes is None and len(used) > 1 and (grid := find_grid(data.x)):
        axes, order = grid
    if axes is None and len(data) <= MOST_SORTED_ROWS:
        order = np.lexsort([*data.y.T, *data.x.T[used[::-1]]])
    elif axes is None and splits:
        order, split = _hold_out_last(data, scaling, share, seed)
    checkpoint()
    samples = Samples(
        _scaled(data.y, dict(enumerate(scaling.outputs)), order),
        None if axes and used else _scaled(data.x, {k: scaling.inputs[k] for k in used}, order),
        None
        if data.weights is None
        else (data.weights if order is None else data.weights[order]) / data.weights.mean(),
        tuple(scaling.inputs[k].to_scaled(axes[k]) for k in used) if axes and used else None,
    )
    if splits and split is None:
        split = split_samples(samples, share, seed)

    floors = [scale.log_floor for scale in scaling.inputs]
    support = find_support(None if axes or data.truth else data.x, low, high, floors)
    job = Job(samples.without_copies(), settings, seed, scaling, tuple(data.inputs[k] for k in used), split, samples)
    if (truth := data.truth) and not data.noise and len(used) == len(data.inputs):
        job = replace(job, truth=lambda u: scaling.scale_outputs(truth(scaling.inputs_to_user(u))))
    return Prepared(data, job, support, order, {"log_inputs": as_value([floor is not None for floor in floors])}, notes)
