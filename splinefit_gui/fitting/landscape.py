"""The training error over a plane of weights: the plane in which some runs moved the most."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array, grid_points, rms
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.fitting.samples import Samples
from splinefit_gui.models.cores.network import Network

_MOST_ROWS, _FEWEST_ROWS = 200, 30
_WORK = 3e7  # weights × rows × nodes
_MARGIN = 0.25


class Landscape(NamedTuple):
    across: Array
    up: Array
    errors: Array  # (across, up): the RMSE on the samples' scale
    paths: list[Array]  # each as (steps, 2)
    here: Array
    share: float  # of the paths' squared extent, how much lies in the plane


def _directions(offsets: Sequence[Array]) -> Array:
    """(2, weights). Each path counts the same, however far it went; two faint rows give a still one a plane too."""
    spare = 1e-6 * np.random.default_rng(0).standard_normal((2, offsets[0].shape[1]))
    moves = np.vstack([*(part / (np.linalg.norm(part) or 1) for part in offsets), spare])
    directions = np.linalg.svd(moves, full_matrices=False)[2][:2]
    signs = np.where(directions @ offsets[0][0] > 0, -1, 1)  # the first path starts at the lower left
    return directions * signs[:, None]


def landscape(network: Network, paths: Sequence[Array], samples: Samples, count: int = 41) -> Landscape:
    """The plane passes through `network`. Each path holds rows of weights; the first one's end is the origin."""
    origin = paths[0][-1]
    offsets = [path - origin for path in paths]
    directions = _directions(offsets)
    flat, here = [part @ directions.T for part in offsets], (network.weights - origin) @ directions.T
    low, high = (end(np.vstack([*flat, here]), axis=0) for end in (np.min, np.max))
    spans = high - low
    room = np.maximum(_MARGIN * spans, 0.1 * spans.max()) if spans.any() else 0.5
    axes = list(np.linspace(low - room, high + room, count).T)
    rows = samples.thinned(int(np.clip(_WORK / (network.size * count**2), _FEWEST_ROWS, _MOST_ROWS)))
    inputs, targets = np.ascontiguousarray(rows.u.T), rows.y.T
    roots = 1 if rows.weights is None else np.sqrt(rows.weights)
    errors = []
    for place in grid_points(axes):
        checkpoint()
        moved = network.with_weights(network.weights + (place - here) @ directions)
        errors.append(rms((moved.forward(inputs)[-1] - targets) * roots))
    shares = [np.sum(part**2) / np.sum(whole**2) for part, whole in zip(flat, offsets, strict=True) if whole.any()]
    return Landscape(axes[0], axes[1], np.reshape(errors, (count, count)), flat, here, float(np.mean(shares or [1.0])))
