"""Which inputs and outputs are fitted on a log scale, when the user leaves that open.

A column is a candidate if it spans decades and crowds at its low end. The likelihood of the rows then decides.
"""

from functools import cache

import numpy as np

from splinefit_gui.base.arrays import Array, thinned
from splinefit_gui.data.dataset import Dataset
from splinefit_gui.fitting.preparing import pilot
from splinefit_gui.fitting.samples import MOST_SORTED_ROWS
from splinefit_gui.models.scaling import Scale

_DECADES = 50  # the least ratio of largest to smallest
_CLEAR = 3.0  # a gain in log likelihood that chance rarely gives
_TOLERABLE_LOSS = 1.1  # in mean square error, in the user's units
_OVERWHELMING = 1.0  # a gain for each row that outweighs any such loss, which the few largest values decide


def _skew(values: Array) -> float:
    centred = values - values.mean()
    centred /= np.abs(centred).max() or 1.0
    squares = centred * centred
    return float(np.mean(squares * centred) / (squares.mean() ** 1.5 or 1.0))


def spans_decades(values: Array) -> bool:
    """Whether the values crowd at the low end, and their logarithms do not. Zeros, such as blanks, have no say."""
    positive = values[values > 0]
    if len(positive) <= len(values) / 2 or positive.max() <= _DECADES * positive.min():
        return False
    return _skew(positive) > max(1.0, 2 * abs(_skew(np.log(positive))))


def log_floor(column: Array) -> float:
    """Where the logarithm gives way to its tangent: far below the data, or, to reach a zero, at the least value."""
    low = float(column.min())
    return low / 100 if low > 0 else float(np.min(column, where=column > 0, initial=column.max())) or 1.0


def choose_logarithms(
    data: Dataset, low: Array, inputs: list[bool] | None, outputs: list[bool] | None
) -> tuple[list[bool], list[bool]]:
    """Fill in whichever of `inputs` and `outputs` is None. `low` holds each input's least value."""
    rows = thinned(len(data), MOST_SORTED_ROWS if len(data) <= MOST_SORTED_ROWS else 5000)
    x, y = data.inputs_at(rows), data.y[rows]
    crowded = inputs or [k not in data.levels and low[k] >= 0 and spans_decades(x[:, k]) for k in range(len(low))]
    decades = outputs or [
        y[:, k].min() > 0 and spans_decades(y[:, k]) and data.y[:, k].min() > 0 for k in range(y.shape[1])
    ]
    input_options = [tuple(crowded)]
    if inputs is None and any(crowded):
        input_options.append((False,) * len(low))
    if len(input_options) == 1 and (outputs or not any(decades)):
        return list(map(bool, crowded)), list(map(bool, decades))

    by_value = np.lexsort([*y.T, *x.T[::-1]])
    chosen = by_value[np.linspace(0, len(rows) - 1, min(len(rows), pilot.MOST_ROWS)).round().astype(int)]
    x, y = x[chosen], y[chosen]
    weights = np.ones(len(y)) if data.weights is None else data.weights[rows[chosen]]

    @cache
    def evidence(logged_inputs: tuple[bool, ...], output: int, logged: bool) -> pilot.Evidence:
        columns = zip(x.T, logged_inputs, strict=True)
        u = np.column_stack([Scale(log_floor=log_floor(v)).to_scaled(v) if log else v for v, log in columns])
        spans = np.ptp(u, axis=0)
        u = (2 * (u - u.min(axis=0)) - spans) / np.where(spans > 0, spans, 1)
        numbers = np.delete(u, list(data.levels), axis=1)
        u = np.hstack([numbers, *(x[:, k, None] == np.unique(x[:, k]) for k in data.levels)])
        values = y[:, output] / (np.abs(y[:, output]).max() or 1.0)
        if not logged:
            return pilot.weigh(u, values, weights)
        found = pilot.weigh(u, np.log(values), weights if data.sigma is None else weights * values**2 + 1e-300)
        return pilot.Evidence(found.likelihood - np.log(values).sum(), values * np.expm1(np.minimum(found.misses, 50)))

    def wants_log(logged_inputs: tuple[bool, ...], output: int) -> bool:
        if outputs or not decades[output]:
            return bool(decades[output])
        plain, logged = (evidence(logged_inputs, output, log) for log in (False, True))
        gain = logged.likelihood - plain.likelihood
        costs_little = weights @ logged.misses**2 <= _TOLERABLE_LOSS * (weights @ plain.misses**2)
        return bool(gain > _CLEAR and (costs_little or gain > _OVERWHELMING * len(y)))

    def likelihood(logged_inputs: tuple[bool, ...]) -> float:
        return sum(evidence(logged_inputs, k, wants_log(logged_inputs, k)).likelihood for k in range(y.shape[1]))

    best = input_options[0]
    if len(input_options) > 1 and likelihood(input_options[1]) > likelihood(best) + _CLEAR:
        best = input_options[1]
    return list(map(bool, best)), [wants_log(best, k) for k in range(y.shape[1])]
