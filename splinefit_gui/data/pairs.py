"""The pairs of columns that most look like a curve, to offer when a file holds many."""

from collections.abc import Sequence
from itertools import chain, combinations, zip_longest
from typing import NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.data.selection import numbers_the_rows
from splinefit_gui.data.table import Table, varies

_ROWS = 400
_MOST_COLUMNS = 30
_ENOUGH_VALUES = 10  # a column with fewer distinct ones shows less of a curve
_SWEEP_BONUS = 0.25  # a quantity that was set is likely to be the input


class Pair(NamedTuple):
    table: Table
    x: str
    y: str
    points: Array  # (rows, 2): a sample
    promise: float


def _is_swept(x: Array) -> bool:
    """Whether `x` runs in about even steps or ratios, as a quantity that was set does."""
    steps = [np.diff(x), *([np.diff(np.log(x))] if x.min() > 0 else [])]
    return any(each.std() < 0.3 * abs(each.mean()) for each in steps)


def _promise(points: Array) -> float:
    """How much of y's variation is smooth along x. Two clocks, or one column in two units, tell nothing."""
    x, y = ((points - points.min(axis=0)) / np.ptp(points, axis=0)).T
    steps = np.diff(y[np.argsort(x, kind="stable")])
    smooth = 1 - np.mean(steps**2) / (2 * y.var())
    is_copy = abs(np.corrcoef(x, y)[0, 1]) > 0.99999
    distinct = min(len(np.unique(x)), len(np.unique(y)), _ENOUGH_VALUES)
    return float(smooth * distinct / _ENOUGH_VALUES - is_copy + _SWEEP_BONUS * _is_swept(points[:, 0]))


def _pairs_of(table: Table) -> list[Pair]:
    rows = np.linspace(0, len(table) - 1, min(len(table), _ROWS)).astype(int)
    names = [name for name, values in table.columns.items() if varies(values[rows])][:_MOST_COLUMNS]
    measured = [name for name in names if not numbers_the_rows(name, table.columns[name])]
    names = measured if len(measured) > 1 else names
    pairs = []
    for x, y in combinations(names, 2):
        checkpoint()
        points = np.column_stack([table.columns[x][rows], table.columns[y][rows]])
        points = points[np.isfinite(points).all(axis=1)]
        if all(map(varies, points.T)):
            ahead, back = _promise(points), _promise(points[:, ::-1])
            is_reversed = back > ahead + 0.15  # inputs tend to stand on the left
            pairs.append(Pair(table, y, x, points[:, ::-1], back) if is_reversed else Pair(table, x, y, points, ahead))
    # An output's best input comes before any output's second best.
    pairs.sort(key=lambda pair: -round(pair.promise, 1))
    turns = {name: iter(range(len(pairs))) for name in names}
    return sorted(pairs, key=lambda pair: 0.3 * next(turns[pair.y]) - round(pair.promise, 1))


def likely_pairs(tables: Sequence[Table], count: int) -> list[Pair]:
    """The tables take turns, so that each is seen; the pairs then come table by table."""
    turns = chain.from_iterable(zip_longest(*map(_pairs_of, tables[:count])))
    return sorted([pair for pair in turns if pair][:count], key=lambda pair: tables.index(pair.table))
