"""Where the knots go."""

from functools import lru_cache

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.core.settings import as_list
from splinefit_gui.fitting.samples import SAME_POINT
from splinefit_gui.models.cores.basis import Axis


def levels(column: Array) -> Array:
    """The distinct values of an input, with replicates counted once."""
    values = np.unique(column)
    return values[np.concatenate([[True], np.diff(values) > SAME_POINT])]


def resample(marks: Array, count: int) -> Array:
    """`count` marks over the same span, as dense as `marks` are."""
    return np.interp(np.linspace(0, len(marks) - 1, count), np.arange(len(marks)), marks)


def given_breaks(job: Job) -> Array | None:
    """The knots that the user placed, with the two ends. Any that lie beyond the data are left out."""
    if (places := job.settings["knot_places"]) is None:
        return None
    if job.samples.inputs != 1:
        raise InputError(tr("knot_places is for a curve of one input."))
    inner = job.scaling.inputs[job.scaling.used[0]].to_scaled(np.array(as_list(places), float))
    return levels(np.concatenate([[-1, 1], inner[np.abs(inner) < 1 - 2 * SAME_POINT]]))


@lru_cache(maxsize=32)
def even_axis(count: int, degree: int) -> Axis:
    degree = min(degree, count - 1)
    return Axis(np.linspace(-1, 1, count - degree + 1), degree)


def _share_below(values: Array) -> tuple[Array, Array]:
    """A smooth distribution, part the data's and part even, so that clusters cannot pull knots together."""
    marks = np.unique(np.concatenate([[-1, 1], np.clip(resample(values, min(len(values), 25)), -1, 1)]))
    shares = np.diff(np.interp(marks, values, np.linspace(0, 1, len(values))))
    shares = np.minimum(0.7 * shares + 0.15 * np.diff(marks), 15 * np.diff(marks))
    return marks, np.concatenate([[0], np.cumsum(shares)]) / shares.sum()


def is_uneven(values: Array) -> bool:
    """Whether some of the distinct `values` crowd far more than chance would make them."""
    gaps = np.diff(resample(values, min(max(len(values) // 4, 5), 11)))
    return len(values) > 4 and bool(gaps.min() < 0.4 * gaps.mean())


def data_axis(values: Array, count: int, degree: int) -> Axis:
    """Knots that are closer where the distinct `values` are."""
    even = even_axis(count, degree)
    if len(values) < 3:
        return even
    marks, shares = _share_below(values)
    return Axis(np.interp((even.breaks + 1) / 2, shares, marks), even.degree)


def interpolating_axis(nodes: Array, degree: int) -> Axis:
    """As many B-splines as nodes, with the not-a-knot end condition."""
    degree = min(degree, len(nodes) - 1)
    sites = nodes if degree % 2 else (nodes[1:] + nodes[:-1]) / 2
    skipped = (degree + 1) // 2
    return Axis(np.concatenate([nodes[:1], sites[skipped : len(sites) - skipped], nodes[-1:]]), degree)
