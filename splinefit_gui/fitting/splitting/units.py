"""Finds the rows that were measured as one: near-repeats of a set point, and the rows of a sweep.

Join rows to their neighbours, shortest links first. Independent rows give lengths that grow steadily. Set points and
sweeps give a jump, from the links within them to the links between them.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array, squared_distances, thinned
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.fitting.samples import SAME_POINT, Samples

# A new point can lie half a gap from the rows. From this ratio on, that is clearly farther than a row's neighbours.
WIDE_GAP = 3.0
FEWEST_UNITS = 3  # two to fit, and one between them to test
_SURPRISE = 10.0  # −log of the chance that independent rows would give such a jump
_THIN = 1.4  # how much farther than its nearest edge the bulk of a unit may lie from the next unit
_ALL_LINKED, _PATCH_POINTS, _MOST_LABELLED = 2000, 700, 20_000
_ZOOM = 6
_MOST_JUMPS = 4


class Units(NamedTuple):
    """A number for each row, from 0, or None where there is nothing of the kind."""

    repeats: Array | None = None  # tight clusters, or exact replicates that leave few points
    sweeps: Array | None = None
    jittered: bool = False  # whether the repeats are only near

    def take(self, rows: Array) -> "Units":
        repeats, sweeps = (None if labels is None else numbered(labels[rows]) for labels in self[:2])
        return Units(repeats, sweeps, self.jittered)


def numbered(labels: Array) -> Array:
    """The labels as 0, 1, 2…, in their own order."""
    return np.unique(labels, return_inverse=True)[1]


def centroids(points: Array, labels: Array) -> Array:
    return np.column_stack([np.bincount(labels, column) for column in points.T]) / np.bincount(labels)[:, None]


def _cells(points: Array, width: float) -> Array:
    return np.floor(points / width + 0.381966)  # off round numbers, where rounding would part equal points


def _cell_numbers(points: Array, width: float) -> Array:
    """One number for the points in each cell of a grid, rising with the first input."""
    cells = _cells(points, width)
    order = np.lexsort(cells.T[::-1])
    numbers = np.empty(len(points), np.intp)
    numbers[order] = np.concatenate([[0], np.cumsum(np.diff(cells[order], axis=0).any(axis=1))])
    return numbers


def distinct(points: Array, width: float = SAME_POINT) -> Array:
    """One point for each occupied cell, sorted."""
    return points[np.unique(_cell_numbers(points, width), return_index=True)[1]]


def _jumps(lengths: Array) -> Array:
    """The positions in the sorted `lengths` at which they jump and leave most points joined; the sharpest first."""
    count, positions = len(lengths), np.arange(1, len(lengths))
    longer = count - positions
    # Independent rows have lengths with an exponential tail, in which the step below the k longest shrinks as 1/k.
    surprise = longer * np.log((count + 1) / longer) * (lengths[1:] / lengths[:-1] - 1)
    is_wide = lengths[1:] >= WIDE_GAP * lengths[(positions - 1) // 2]
    leaves_units = (longer + 1 >= FEWEST_UNITS) & (longer + 1 <= 2 * (count + 1) / 3)
    jumps = positions[(surprise > _SURPRISE) & is_wide & leaves_units]
    return jumps[np.argsort(lengths[jumps - 1] / lengths[jumps])[:_MOST_JUMPS]]


def _are_units(points: Array, labels: Array) -> bool:
    """Whether most clusters hold several points, none holds most, as beside stray rows, and they are thin for their gaps."""
    sizes = np.bincount(labels)
    if sizes.max() > len(labels) / 2 or np.count_nonzero(sizes > 1) < max(len(sizes) / 2, FEWEST_UNITS):
        return False
    rows = thinned(len(points), _PATCH_POINTS)
    points, labels = points[rows], numbered(labels[rows])
    away = np.sqrt(squared_distances(points, points).min(axis=1, where=labels[:, None] != labels, initial=np.inf))
    gaps = np.full(labels.max() + 1, np.inf)
    np.minimum.at(gaps, labels, away)
    return bool(np.median(away - _THIN * gaps[labels]) <= 0)


def _first_gap(points: Array) -> tuple[float, float] | None:
    """Among distinct points: the longest link within the clearest units, and the shortest between them."""
    if len(points) <= FEWEST_UNITS:
        return None
    if points.shape[1] == 1:
        steps = np.diff(points[:, 0])
        lengths = np.sort(steps)

        def clusters(reach: float) -> Array:
            return np.concatenate([[0], np.cumsum(steps > reach)])
    else:
        from scipy.cluster.hierarchy import fcluster, linkage

        tree = linkage(points, "single")
        lengths = tree[:, 2]

        def clusters(reach: float) -> Array:
            return fcluster(tree, reach, "distance") - 1

    for position in _jumps(np.maximum(lengths, 2 * SAME_POINT)):
        checkpoint()
        if _are_units(points, clusters(lengths[position - 1])):
            return float(lengths[position - 1]), float(lengths[position])
    return None


def _patches(u: Array) -> Iterator[Array]:
    """Distinct points: all, or a sample of ever smaller neighbourhoods, since thinning blurs fine gaps."""
    if u.shape[1] == 1:
        values = np.sort(u[:, 0])
        yield values[np.concatenate([[True], np.diff(_cells(values, SAME_POINT)) > 0]), None]
    elif len(u) <= _ALL_LINKED:
        yield distinct(u)
    else:
        near = u[thinned(len(u), 5 * _MOST_LABELLED)]
        near = near[np.argsort(squared_distances(near, np.median(near[:: len(u) // 1000], axis=0)[None])[:, 0])]
        while len(near) > _PATCH_POINTS / 2:
            yield distinct(near[thinned(len(near), _PATCH_POINTS)])
            near = near[: len(near) // _ZOOM]


def _linked(u: Array, reach: float) -> Array:
    """Numbers for the clusters of rows that chains of steps shorter than `reach` join."""
    if u.shape[1] == 1:
        values = np.sort(u[:, 0])
        return np.searchsorted(values[1:][np.diff(values) > reach], u[:, 0], "right")
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    # One mark for each small cell keeps the pairs few, however many rows crowd a set point.
    marks = distinct(u[thinned(len(u), _MOST_LABELLED)], reach / 4 / np.sqrt(u.shape[1]))
    tree = KDTree(marks)
    _, neighbours = tree.query(marks, min(len(marks), max(32, 1_000_000 // len(marks))), distance_upper_bound=reach)
    starts, places = np.nonzero(neighbours < len(marks))
    links = coo_array((np.ones(len(starts), bool), (starts, neighbours[starts, places])), (len(marks),) * 2)
    checkpoint()
    return numbered(connected_components(links, directed=False)[1][tree.query(u)[1]])


def _clusters(u: Array) -> tuple[Array, float] | None:
    """The rows' clearest units, and the gap between them."""
    for patch in _patches(u):
        checkpoint()
        if gap := _first_gap(patch):
            labels = _linked(u, (gap[0] + gap[1]) / 2)
            if labels.max() + 1 >= FEWEST_UNITS and np.bincount(labels).max() <= 0.75 * len(labels):
                return labels, gap[1]
    return None


def _replicates_among_many(u: Array) -> Array | None:
    """For rows that are too many to have been sorted: numbers, if they repeat only a few points."""
    sample = u[thinned(len(u), _ALL_LINKED)]
    return _linked(u, SAME_POINT) if len(distinct(sample)) < len(sample) / 2 else None


def is_switch(column: Array) -> bool:
    """Whether an input takes exactly two values."""
    for values in (column[:_PATCH_POINTS], column):  # the first few nearly always settle it
        if not ((values == values.min()) | (values == values.max())).all():
            return False
    return bool(column.min() < column.max())


def _grid_sweeps(axes: tuple[Array, ...]) -> Array | None:
    counts = [len(axis) for axis in axes]
    coarse = [k for k, count in enumerate(counts) if count >= FEWEST_UNITS and WIDE_GAP * (count - 1) < max(counts)]
    if not coarse:
        return None
    along = min(coarse, key=counts.__getitem__)
    lines = np.arange(counts[along]).reshape([-1 if k == along else 1 for k in range(len(counts))])
    return np.broadcast_to(lines, counts).ravel()


def find_units(samples: Samples) -> Units:
    if samples.axes:
        return Units(sweeps=_grid_sweeps(samples.axes))
    u = samples.u
    exact = samples.replicates if samples.is_sorted else _replicates_among_many(u)
    switches = np.array(list(map(is_switch, u.T)))  # their gaps are out of range, and so call for no test
    ranging = u[:, ~switches] if switches.any() else u
    found = None if switches.all() else _clusters(ranging)
    if found is None:
        return Units(exact)
    labels, gap = found
    centres = centroids(ranging, labels)
    radii = np.zeros(len(centres))
    np.maximum.at(radii, labels, np.linalg.norm(ranging - centres[labels], axis=1))
    if WIDE_GAP * 2 * np.median(radii) > gap:
        return Units(exact, labels)
    sweeps = _clusters(centres)
    repeats = _cell_numbers(np.column_stack([labels, u[:, switches] == u[0, switches]]), 1.0)
    return Units(repeats, None if sweeps is None else sweeps[0][labels], jittered=True)
