"""A look-up table's breakpoints: as the user writes them, or placed so that the largest error is small."""

import math
import re
from collections.abc import Sequence

import numpy as np

from splinefit_gui.base.arrays import Array, roundest
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.data.table import names_only
from splinefit_gui.data.typing_in import parse_value
from splinefit_gui.models.model import Model

Breakpoints = Sequence[int | Array]  # for each input: how many to place, or the values

MOST_CELLS = 1_000_000
_DEFAULT_COUNTS = {1: 32, 2: 16, 3: 10, 4: 7, 5: 5, 6: 4}
_ROUNDS = 24
_TIME_UNITS = (86400, 3600, 60)
_LEEWAY = 0.3  # of the way to its neighbour, that a breakpoint may move to become round


def _require_cells(count: float) -> None:
    if count > MOST_CELLS:
        raise InputError(tr("A look-up table may have at most {most:,} cells.", most=MOST_CELLS))


def _axis(text: str) -> int | Array:
    if re.fullmatch(r"\s*[0-9]{1,12}\s*", text):
        return int(text)
    values: list[float] = []
    for part in filter(str.strip, re.split("[,，]", text)):
        if part.count(":") == 2 and not re.search(r"\d[ T]\d", part):
            low, high, step = map(parse_value, part.split(":"))
            if step <= 0 or high < low:
                return np.empty(0)
            _require_cells(len(values) + (high - low) / step)
            # 15 digits undo the rounding in 0.1 + 0.2.
            values += [float(f"{low + k * step:.15g}") for k in range(math.floor((high - low) / step + 1e-9) + 1)]
        else:
            values.append(parse_value(part))
    return np.array(values)


def check_breakpoints(breakpoints: Breakpoints, model: Model) -> None:
    if len(model.inputs) not in _DEFAULT_COUNTS:
        raise InputError(tr("A look-up table may have at most {most} inputs.", most=max(_DEFAULT_COUNTS)))
    if len(breakpoints) != len(model.inputs):
        raise InputError(tr("Give breakpoints for each of: {names}.", names=", ".join(model.inputs)))
    for name, axis in zip(model.inputs, breakpoints, strict=True):
        if name in model.categories:
            if not np.array_equal(axis, list(model.categories[name].values())):
                raise InputError(tr("{name} is a category, so its breakpoints are its levels.", name=name))
        elif (axis < 2) if isinstance(axis, int) else (len(axis) < 2 or not (np.diff(axis) > 0).all()):
            raise InputError(tr("{name} needs at least two breakpoints, in rising order.", name=name))
    _require_cells(math.prod(axis if isinstance(axis, int) else len(axis) for axis in breakpoints))


def parse_breakpoints(text: str, model: Model) -> Breakpoints:
    """`16x12`, `16` for every input, or `A=0,1,5; B=0:10:2.5; C=8`. An input that is not named gets a default count."""
    count = len(model.inputs)
    axes: list[int | Array] = [_DEFAULT_COUNTS.get(count, 2) if k in model.scaling.used else 2 for k in range(count)]
    if re.fullmatch(r"\s*[0-9]+\s*([xX×*]\s*[0-9]+\s*)*", text):
        axes = [_axis(part) for part in re.split("[xX×*]", text)]
        if len(axes) == 1:
            axes *= count
        if len(axes) == count - len(model.categories):  # the counts were for the numeric inputs alone
            for k in model.support.categories:
                axes.insert(k, 2)
    else:
        names = names_only(model.inputs)
        for position, part in enumerate(filter(str.strip, re.split("[;；\n]", text))):
            name, _, values = part.rpartition("=")
            k = model.inputs.index(names.resolve(name.strip())) if name.strip() else position
            axes[k : k + 1] = [_axis(values)]
    for k in model.support.categories:
        if k < len(axes) and isinstance(axes[k], int):
            axes[k] = np.array(model.support.scales[k].codes)
    check_breakpoints(axes, model)
    return axes


def probe_points(model: Model, axes: Sequence[Array], count: int) -> Array:
    """Supported points, as many in a narrow cell as in a wide one. Some lie on the table's edges, where errors peak."""
    shares = np.clip(np.random.default_rng(0).uniform(-0.05, 1.05, (len(axes), count)), 0, 1)
    points = np.column_stack(
        [np.interp(share, np.linspace(0, 1, len(axis)), axis) for share, axis in zip(shares, axes, strict=True)]
    )
    for k in model.support.categories:
        codes = np.array(model.support.scales[k].codes)
        points[:, k] = codes[np.minimum(shares[k] * len(codes), len(codes) - 1).astype(int)]
    inside = model.in_range(points)
    return points[inside] if inside.any() else points


def cell_of(axis: Array, values: Array) -> tuple[Array, Array]:
    """The interval that holds each value, and how far along it the value lies."""
    if len(axis) == 1:
        return np.zeros(len(values), int), np.zeros(len(values))
    cell = np.searchsorted(axis[1:-1], values, "right")
    return cell, (values - axis[cell]) / (axis[cell + 1] - axis[cell])


def _interval_errors(model: Model, axis: Array, k: int, points: Array, exact: Array) -> Array:
    """The largest error in each interval of interpolating along input `k` alone, in units of the outputs' spread."""
    cell, along = cell_of(axis, points[:, k])
    moved, line = points.copy(), np.zeros_like(exact)
    for end, weight in ((0, 1 - along), (1, along)):
        moved[:, k] = axis[cell + end]
        line += weight[:, None] * model.predict_columns(moved)
    errors = np.zeros(len(axis) - 1)
    np.maximum.at(errors, cell, (np.abs(line - exact) / (np.ptp(exact, axis=0) + 1e-300)).max(axis=1))
    return errors


def _tidied(axis: Array) -> Array:
    """Inner breakpoints with no more digits than their spacing calls for."""
    gaps = np.minimum(np.diff(axis)[:-1], np.diff(axis)[1:])
    inner = [round(float(value), 2 - math.floor(math.log10(gap))) for value, gap in zip(axis[1:-1], gaps, strict=True)]
    return np.array([axis[0], *inner, axis[-1]])


def even_axes(model: Model, breakpoints: Breakpoints) -> list[Array]:
    """An input that was constant gets its one value."""
    ends = zip(breakpoints, model.support.low, model.support.high, strict=True)
    return [
        np.unique(np.linspace(low, high, a)) if isinstance(a, int) else np.asarray(a, float) for a, low, high in ends
    ]


def _unit(model: Model, k: int, gap: float) -> float:
    """Of what round values are round multiples."""
    return next((unit for unit in _TIME_UNITS if unit <= gap), 1) if model.inputs[k] in model.dates else 1


def _even_round(model: Model, k: int, count: int) -> Array:
    """The finest round step that reaches both ends with no more than `count` values."""
    low, high = model.support.low[k], model.support.high[k]
    unit = _unit(model, k, (high - low) / count)
    power = 10.0 ** math.floor(math.log10((high - low) / count / unit))
    for step in (unit * power * factor for factor in (1, 2, 2.5, 5, 10, 20, 25, 50)):
        values = step * np.arange(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)
        if len(values) <= count and (unit == 1 or step % unit == 0):
            break
    return np.array([float(f"{value:.14g}") for value in values])


def _rounded(model: Model, k: int, axis: Array) -> Array:
    """Each breakpoint goes to the roundest value near it. The two ends only move outwards."""
    gaps, values = _LEEWAY * np.diff(axis), []
    lows, highs = axis - np.append(gaps[0], gaps), axis + np.append(gaps, gaps[-1])
    highs[0], lows[-1] = axis[0], axis[-1]
    for low, high in zip(lows, highs, strict=True):
        unit = _unit(model, k, high - low)
        values.append(unit * roundest(low / unit, high / unit))
    return np.array(values)


def round_axes(model: Model, breakpoints: Breakpoints, is_even: bool) -> list[Array]:
    axes = (even_axes if is_even else placed_axes)(model, breakpoints)
    for k, count in enumerate(breakpoints):
        if isinstance(count, int) and len(axes[k]) > 1:
            axes[k] = _even_round(model, k, count) if is_even else _rounded(model, k, axes[k])
    return axes


def placed_axes(model: Model, breakpoints: Breakpoints) -> list[Array]:
    """Move breakpoints until every interval has the same error, which grows with the square of its width."""
    axes = even_axes(model, breakpoints)
    free = [k for k in model.scaling.used if isinstance(breakpoints[k], int) and len(axes[k]) > 2]
    best = {k: (math.inf, axes[k]) for k in free}
    for _ in range(_ROUNDS if free else 0):
        checkpoint()
        points = probe_points(model, axes, min(max(8000, 30 * max(map(len, axes))), 200_000))
        exact = model.predict_columns(points)
        for k in free:
            errors = _interval_errors(model, axes[k], k, points, exact)
            if errors.max() < best[k][0]:
                best[k] = errors.max(), axes[k]
            if errors.max() > 1e-12:
                # A power below ½ damps the moves; the floor keeps a breakpoint or two in flat and empty stretches.
                need = np.concatenate([[0], np.cumsum((errors / errors.max() + 1e-3) ** 0.3)])
                moved = np.interp(np.linspace(0, need[-1], len(need)), need, axes[k])
                if np.diff(moved).min() > 1e-9 * np.ptp(moved):
                    axes[k] = _tidied(moved)
    return [best[k][1] if k in best else axis for k, axis in enumerate(axes)]
