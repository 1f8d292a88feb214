"""The scale of each column, and the inputs that a fit can ignore."""

import math
from itertools import combinations

import numpy as np

from splinefit_gui.base.arrays import Array, blocks, thinned
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import phrase, tr
from splinefit_gui.data.dataset import Dataset
from splinefit_gui.fitting.core.method import Method
from splinefit_gui.fitting.core.settings import AUTO, Settings, as_list, per_input
from splinefit_gui.fitting.preparing.logarithms import choose_logarithms, log_floor, spans_decades
from splinefit_gui.fitting.preparing.wild import find_wild
from splinefit_gui.models.scaling import Scale, Scaling
from splinefit_gui.reporting.findings import Finding, Severity, declare

_BLOCK = 1 << 17
_ROOM = 0.2  # of the range

_LOG_SCALE = declare("log scale", Severity.NOTE, phrase("{name} spans decades, so it is fitted on a log scale."))
_CONSTANT_INPUT = declare("constant input", Severity.NOTE, phrase("{name} is constant, so it is ignored."))
_COPIED_INPUT = declare(
    "copied input",
    Severity.NOTE,
    phrase(
        "{a} and {b} move together, so in these inputs the data is one-dimensional: the fit holds only along that line."
    ),
)
_IN_SECONDS = declare(
    "in seconds",
    Severity.NOTE,
    phrase("{name} counts seconds from 1970, so rates are per second. Divide it by 86400 for days."),
)


def _refuse_log(name: str, low: float) -> InputError:
    return InputError(tr("{name} goes down to {low:g}, so it cannot have a log scale.", name=name, low=low))


def unit_scale(low: float, high: float, floor: float | None) -> Scale:
    """The scale on which an input runs from −1 to 1."""
    start, end = Scale(log_floor=floor).to_scaled(np.array([low, high])).tolist()
    return Scale((start + end) / 2, (end - start) / 2 or 1.0, floor)


def _with_room(scale: Scale, below: bool, above: bool) -> Scale:
    """For wild values, which then stand at ±1, apart from the rest."""
    centre = scale.centre + _ROOM * scale.spread * (int(above) - int(below))
    spread = scale.spread * (1 + _ROOM * (int(above) + int(below)))
    return Scale(centre, spread, scale.log_floor, is_clipped=True)


def _output_scale(column: Array, log: bool, standardise: bool) -> Scale:
    floor = log_floor(column) if log else None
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


def _logarithms(
    data: Dataset, method: Method, settings: Settings, low: Array
) -> tuple[list[bool], list[bool], list[Finding]]:
    inputs = per_input("log_inputs", settings["log_inputs"], len(low), range(len(low)))
    outputs, count = as_list(settings["log_output"]), len(data.outputs)
    if len(outputs) not in (1, count):
        raise InputError(tr("log_output has {given} values for {count} outputs.", given=len(outputs), count=count))
    outputs *= count // len(outputs)
    inputs = [False if k in data.levels else value for k, value in enumerate(inputs)]
    for k in range(len(low)):
        if inputs[k] is True and low[k] < 0:
            raise _refuse_log(data.inputs[k], float(low[k]))
    for name, column, log in zip(data.outputs, data.y.T, outputs, strict=True):
        if log is True and column.min() <= 0:
            raise _refuse_log(name, float(column.min()))
    # A tolerance, a goal, a formula and a σ shared by several outputs all speak of absolute errors.
    has_target = any(each.absolute and settings[each.name] != each.default for each in method.settings)
    is_absolute = has_target or data.truth is not None or (data.sigma is not None and count > 1)
    scales_data = method.scales_data(settings)
    open_inputs, open_outputs = AUTO in inputs and scales_data, AUTO in outputs and scales_data and not is_absolute
    inputs, outputs = [value is True for value in inputs], [value is True for value in outputs]
    key = "logarithms", open_inputs, open_outputs, *inputs, *outputs
    if key not in data.memo:
        data.memo[key] = choose_logarithms(
            data, low, None if open_inputs else inputs, None if open_outputs else outputs
        )
    logged_inputs, logged_outputs = data.memo[key]
    columns = zip((*data.inputs, *data.outputs), inputs + outputs, logged_inputs + logged_outputs, strict=True)
    return logged_inputs, logged_outputs, [_LOG_SCALE(name=name) for name, asked, log in columns if log and not asked]


def _used_inputs(
    data: Dataset, settings: Settings, varies: Array, scales: list[Scale]
) -> tuple[list[int], list[Finding]]:
    used = np.flatnonzero(varies).tolist()
    findings = [_CONSTANT_INPUT(name=data.inputs[k]) for k in np.flatnonzero(~varies)]
    monotone = per_input("monotone", settings["monotone"], len(varies), range(len(varies)))
    for first, second in combinations(used if data.axes is None else [], 2):
        if first in used and second in used and _is_copy(data.x, first, second, scales):
            used.remove(first if monotone[first] == "none" and monotone[second] != "none" else second)
            findings.append(_COPIED_INPUT(a=data.inputs[first], b=data.inputs[second]))
    return used, findings


def choose_scaling(
    data: Dataset, method: Method, settings: Settings, low: Array, high: Array
) -> tuple[Scaling, tuple[Scale, ...], list[Finding]]:
    """`low` and `high` hold each input's range, and are narrowed where a value is wild.

    Also gives the scales on which each input runs from −1 to 1.
    """
    lower = -math.inf if settings["lower_limit"] is None else settings["lower_limit"]
    upper = math.inf if settings["upper_limit"] is None else settings["upper_limit"]
    if lower >= upper:
        raise InputError(tr("The lower limit must be below the upper limit."))
    may_clip = method.scales_data(settings) and not method.heeds_every_row(settings)
    asked = per_input("log_inputs", settings["log_inputs"], len(low), range(len(low)))
    wild = find_wild(
        data, low, high, [k for k in range(len(low)) if may_clip and k not in data.levels and asked[k] is not True]
    )
    extents = np.array([low, high])
    for k, ends in wild.ranges.items():
        low[k], high[k] = ends
    tame = data.without(data.row_ids(wild.rows)) if wild.ranges else data
    logged_inputs, logged_outputs, findings = _logarithms(tame, method, settings, low)
    logged_outputs = [log and (tame is data or data.y[:, k].min() > 0) for k, log in enumerate(logged_outputs)]
    if method.has_own_inputs and settings["log_inputs"] == AUTO:  # for distances and plots alone
        rows = data.inputs_at(thinned(len(data), 5000))
        logged_inputs = [bool(low[k] >= 0 and spans_decades(column)) for k, column in enumerate(rows.T)]
    floors = [
        log_floor(data.axes[k] if data.axes else tame.x[:, k]) if log and k not in data.levels else None
        for k, log in enumerate(logged_inputs)
    ]
    coded = {k: Scale(codes=tuple(levels.values())) for k, levels in data.levels.items()}
    units = [coded.get(k, scale) for k, scale in enumerate(map(unit_scale, low, high, floors))]
    for k in wild.ranges:
        units[k] = _with_room(units[k], extents[0, k] < low[k], extents[1, k] > high[k])
    used, idle = _used_inputs(data, settings, high - low > 1e-14 * np.abs(high), units)
    scales_data = method.scales_data(settings)
    if method.has_own_inputs:
        inputs = [coded.get(k, Scale()) for k in range(len(low))]
        used, idle = list(range(len(low))), []
        findings += [_IN_SECONDS(name=name) for name in data.inputs if name in data.dates]
    elif scales_data:
        inputs = units
    else:
        inputs = [coded.get(k, Scale(log_floor=floor)) for k, floor in enumerate(floors)]
    outputs = [_output_scale(y, log, scales_data) for y, log in zip(data.y.T, logged_outputs, strict=True)]
    return (
        Scaling(tuple(inputs), tuple(outputs), tuple(used), lower, upper),
        tuple(units),
        findings + wild.findings + idle,
    )
