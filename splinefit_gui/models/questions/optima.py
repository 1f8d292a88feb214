"""The best point that the data supports, under the user's conditions."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.models.questions.estimates import Estimate, require_level
from splinefit_gui.models.questions.evolution import Search
from splinefit_gui.models.questions.lines import Line, held_values, position_of, value_of
from splinefit_gui.models.uncertainty import CONFIDENCE, PREDICTION, USUAL_LEVEL

if TYPE_CHECKING:
    from splinefit_gui.models.model import Model

Within = Mapping[str, Sequence[Any]]

MOST_VALUES = 200
_SIGNS = {"max": 1, "min": -1}
_NUDGE = 2e-3  # of an input's range


class Optimum(NamedTuple):
    """`low` and `high` bound the true value there, and `prediction` a new measurement."""

    x: dict[str, Any]  # each input, with a category as its label
    value: float
    low: float
    high: float
    prediction: Estimate
    outputs: dict[str, float]
    at_edge: bool  # whether the data ends here, so that a better point may lie beyond
    point: Array  # the inputs as an array holds them


def _box_and_limits(model: "Model", hold: Mapping[str, Any] | None, within: Within | None) -> tuple[Array, Array]:
    """The low and high ends of the inputs, (2, inputs), and of the outputs, (2, outputs)."""
    names = (*model.inputs, *model.outputs)
    unbounded = np.full(len(model.outputs), np.inf)
    ends = np.array([np.append(model.support.low, -unbounded), np.append(model.support.high, unbounded)])
    asked = [(k, value, value) for k, value in held_values(model, hold).items()]
    for name, span in (within or {}).items():
        k = position_of(name, names)
        if np.shape(span) != (2,) or names[k] in model.categories:
            raise InputError(tr("Give the range of {name} as two numbers, low and high.", name=name))
        start, end = span
        low = -math.inf if start is None else value_of(model, names[k], start)
        high = math.inf if end is None else value_of(model, names[k], end)
        if low > high:
            raise InputError(tr("The range of {name} must run from low to high.", name=name))
        asked.append((k, low, high))
    for k, low, high in asked:
        if low > ends[1, k] or high < ends[0, k]:
            values = {"name": names[k], "low": ends[0, k], "high": ends[1, k]}
            raise InputError(tr("That leaves no data: {name} runs from {low:.6g} to {high:.6g}.", **values))
        ends[:, k] = max(ends[0, k], low), min(ends[1, k], high)
    return ends[:, : len(model.inputs)], ends[:, len(model.inputs) :]


def _is_at_edge(search: Search, point: Array, box: Array) -> bool:
    """Whether a small step, which the user's conditions allow, leaves the data and does better."""
    support = search.model.support
    free = [k for k in np.flatnonzero(box[1] > box[0]) if k not in (*support.categories, *support.switches)]
    steps = _NUDGE * np.diag(support.high - support.low)[free]
    moved = point + np.vstack([steps, -steps])
    is_barred = ((moved < box[0]) & (box[0] > support.low)) | ((moved > box[1]) & (box[1] < support.high))
    values = search.sign * search.model.predict_columns(np.vstack([point, moved]))[:, search.output]
    return bool((~is_barred.any(axis=1) & ~support.contains(moved) & (values[1:] > values[0])).any())


def _described(search: Search, point: Array, box: Array, level: float) -> Optimum:
    model = search.model

    def interval(kind: str) -> list[float]:
        band = model.band_columns(point[None], kind, level)
        return [math.nan, math.nan] if band is None else list(map(float, band[:, 0, search.output]))

    x: dict[str, Any] = dict(zip(model.inputs, point.tolist(), strict=True))
    for name, levels in model.categories.items():
        x[name] = next(label for label, code in levels.items() if code == x[name])
    values = model.predict_columns(point[None])[0].tolist()
    low, high = interval(CONFIDENCE)
    return Optimum(
        x=x,
        value=values[search.output],
        low=low,
        high=high,
        prediction=Estimate(values[search.output], *interval(PREDICTION)),
        outputs=dict(zip(model.outputs, values, strict=True)),
        at_edge=_is_at_edge(search, point, box),
        point=point,
    )


def _best_in(
    model: "Model", sense: str, output: str | None, boxes: Array, limits: Array, level: float
) -> list[Optimum]:
    require_level(level)
    if sense not in _SIGNS:
        raise InputError(tr("Ask for “max” or “min”."))
    search = Search(model, position_of(output, model.outputs), _SIGNS[sense], boxes, limits)
    with np.errstate(all="ignore"):
        points = search.run() if boxes.size else ()
    found = [
        _described(search, point, boxes[:, k], level) for k, point in enumerate(points) if np.isfinite(point).all()
    ]
    if not found:
        raise InputError(tr("No point that the data supports meets these conditions."))
    return found


def optimum(
    model: "Model", sense: str = "max", hold: Mapping[str, Any] | None = None, within: Within | None = None, *,
    output: str | None = None, level: float = USUAL_LEVEL,
) -> Optimum:  # fmt: skip
    """Find the best point among those that the data supports.

    Parameters
    ----------
    sense : {"max", "min"}
    hold : dict, optional
        Values for some inputs.
    within : dict, optional
        `{name: (low, high)}`, for inputs or outputs. An end may be None.
    output : str, optional
        The one to make best. By default the first.
    level : float
        Of the intervals.

    Returns
    -------
    Optimum
        With `x` by name, `value`, its interval `low` to `high`, all `outputs`, and `at_edge`.

    Raises
    ------
    InputError
        If no supported point meets the conditions.

    Examples
    --------
    >>> from splinefit_gui import fit
    >>> x = np.linspace(0, 3, 40)
    >>> round(fit(x, x * (2 - x)).model.optimum("max").x["x"], 3)
    1.0
    """
    box, limits = _box_and_limits(model, hold, within)
    return _best_in(model, sense, output, box[:, None], limits, level)[0]


def optima_along(
    model: "Model", name: str, values: Sequence[Any] | None = None, sense: str = "max",
    hold: Mapping[str, Any] | None = None, within: Within | None = None, *,
    output: str | None = None, level: float = USUAL_LEVEL,
) -> list[Optimum]:  # fmt: skip
    """Find the best point for each value of one input.

    Parameters
    ----------
    name : str
    values : sequence, optional
        By default its levels, or about 20 round values.
    sense, hold, within, output, level
        As for `optimum`.

    Returns
    -------
    list of Optimum
        A value at which no supported point meets the conditions has none.

    Examples
    --------
    >>> from splinefit_gui import fit
    >>> model = fit("-(y - x/2)^2", domain="x=0:2,y=0:2").model
    >>> [round(best.x["y"], 2) for best in model.optima_along("x", [1, 2])]
    [0.5, 1.0]
    """
    k = position_of(name, model.inputs)
    box, limits = _box_and_limits(model, hold, within)
    if values is not None:
        places = np.array([value_of(model, model.inputs[k], value) for value in values])
    elif k in model.support.categories:
        places = np.array(model.support.scales[k].codes)
    else:
        places = Line(model, k, box[0]).round_places(20, (box[0, k], box[1, k]))
    if len(places) > MOST_VALUES:
        raise InputError(tr("Ask for at most {most} values at once.", most=MOST_VALUES))
    places = places[(places >= box[0, k]) & (places <= box[1, k])]
    boxes = np.repeat(box[:, None], len(places), axis=1)
    boxes[:, :, k] = places
    return _best_in(model, sense, output, boxes, limits, level)
