"""Inputs with a wild value, such as a slipped decimal point, which would squeeze all other rows into a corner."""

from typing import NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array, thinned
from splinefit_gui.base.language import phrase
from splinefit_gui.data.dataset import Dataset
from splinefit_gui.fitting.preparing.logarithms import spans_decades
from splinefit_gui.reporting.findings import Finding, Severity, declare

_FEWEST_ROWS = 20
_WILD_SHARE = 0.01  # of the rows, at most, but for one
_MARKED_SHARE = 0.1  # of the rows, if they hold one value among many, such as −999 for a missing reading
_FAR = 3.0  # times the range of the others
_ON_TREND = 0.1  # how nearly a plane through the others must predict a far row, as a share of its distance from them

_WILD = declare(
    "wild input",
    Severity.NOTE,
    phrase(
        "{name} = {value:g} in row {row} lies far beyond the other rows. It counts as just outside them, and is out of range."
    ),
)


class Wild(NamedTuple):
    rows: Array
    ranges: dict[int, tuple[float, float]]  # for each input that has any: that of the other rows
    findings: list[Finding]


def _far_rows(column: Array, sample: Array, low: float, high: float) -> Array:
    """Those beyond a gap that dwarfs the range of the rest."""
    spared = max(int(_WILD_SHARE * len(sample)), 1)
    ranked = np.sort(sample)
    repeats = (np.count_nonzero(ranked == end) for end in ranked[[0, -1]])
    has_many_values = np.count_nonzero(np.diff(ranked)) >= _FEWEST_ROWS
    most = _MARKED_SHARE * len(sample) if has_many_values else 0
    below, above = (max(spared, count if count <= most else 0) for count in repeats)
    bulk = ranked[below:-above]
    start, end = bulk[0], bulk[-1]
    reach = _FAR * (end - start)
    are_all_near = low > start - reach and high < end + reach
    if not reach or are_all_near or (start >= 0 and low >= 0 and spans_decades(bulk)):
        return np.empty(0, int)
    is_far = (column < start - reach) | (column > end + reach)
    near = column[~is_far]
    gaps = np.maximum(near.min() - column[is_far], column[is_far] - near.max())
    return np.flatnonzero(is_far) if gaps.min(initial=np.inf) > np.ptp(near) else np.empty(0, int)


def _are_on_trend(data: Dataset, rows: Array) -> bool:
    others = np.setdiff1d(thinned(len(data), 2000), rows)
    centre, mean, x = data.x[others].mean(axis=0), data.y[others].mean(axis=0), data.x[others]
    spans = np.where(np.ptp(x, axis=0) > 0, np.ptp(x, axis=0), 1)
    slopes = np.linalg.lstsq((x - centre) / spans, data.y[others] - mean)[0]
    misses = data.y[rows] - mean - (data.x[rows] - centre) / spans @ slopes
    return bool((np.abs(misses) < _ON_TREND * np.abs(data.y[rows] - mean)).all())


def find_wild(data: Dataset, low: Array, high: Array, inputs: list[int]) -> Wild:
    """Among these `inputs`, whose ranges are from `low` to `high`."""
    wild = Wild(np.empty(0, int), {}, [])
    if len(data) < _FEWEST_ROWS or data.axes or data.truth:
        return wild
    sample = data.x[:: len(data) // 5000 + 1]
    for k in inputs:
        column = data.x[:, k]
        if len(rows := _far_rows(column, sample[:, k], low[k], high[k])) and not _are_on_trend(data, rows):
            others = np.delete(column, rows)
            wild.ranges[k] = float(others.min()), float(others.max())
            wild.findings.append(
                _WILD(name=data.inputs[k], value=float(column[rows[0]]), row=int(data.row_ids(rows)[0]) + 1)
            )
            wild = wild._replace(rows=np.union1d(wild.rows, rows))
    return wild
