"""From the lengths to a network: as few of the rows as will do for its centres, and weights from all of them."""

from typing import NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array, blocks, squared_distances
from splinefit_gui.base.lapack import factor_dense, factor_pivoted, inverse_diagonal, inverse_root, solve_dense
from splinefit_gui.base.parallel import Batch, checkpoint
from splinefit_gui.fitting.samples import Samples
from splinefit_gui.models.cores.kernel import Kernel, Neurons
from splinefit_gui.models.spreads import Kriging

MOST_CENTRES = 1000
_FEWEST_ALLOWED = 150
_MOST_WORK = 6e10  # rows × centres²
_CANDIDATES = 1.6  # for each centre
_UNSEEN = 10.0  # a feature whose variance is this much of the noise's, over the rows, could not be told from none
_BLOCK_ROWS = 1024


class Solved(NamedTuple):
    core: Kernel
    freedom: float


def most_centres(rows: int) -> int:
    return int(np.clip(np.sqrt(_MOST_WORK / rows), _FEWEST_ALLOWED, MOST_CENTRES))


def solve_weights(samples: Samples, shape: str, gains: Array, trend: float, noise: float, most: int) -> Solved:
    """Ridge regression on features that have the process's covariance (the subset of regressors)."""
    candidates = np.ascontiguousarray(samples.thinned(round(_CANDIDATES * max(most, 200))).u)
    tolerance = max(noise * min(_UNSEEN / len(samples), 0.03), 1e-11)
    chosen, factor = factor_pivoted(Neurons(shape, gains, candidates).outputs(candidates), min(tolerance, 0.5))
    checkpoint()
    neurons, root = Neurons(shape, gains, candidates[chosen[:most]]), inverse_root(factor[:most, :most])
    slopes = np.sqrt([trend] * samples.inputs + [trend + 1])

    def products(block: slice) -> Array:
        rows = samples.take(block)
        table = np.column_stack(
            [neurons.outputs(rows.u) @ root, rows.u * slopes[:-1], np.full(len(rows), slopes[-1]), rows.y]
        )
        checkpoint()
        table *= 1 if rows.weights is None else np.sqrt(rows.weights)[:, None]
        return table.T @ table

    with Batch(products, blocks(len(samples), _BLOCK_ROWS)) as parts:
        total = np.asarray(sum(parts))
    matrix = total[:-1, :-1] + (noise + 1e-15 * total.trace()) * np.eye(len(total) - 1)
    factor_dense(matrix)
    values, count = solve_dense(matrix, total[:-1, -1].copy()), len(root)
    freedom = len(matrix) - noise * float(inverse_diagonal(matrix).sum())
    return Solved(
        Kernel(neurons, root @ values[:count], slopes * values[count:]), float(np.clip(freedom, 1, len(samples)))
    )


def spread_of(samples: Samples, neurons: Neurons, trend: float, noise: float) -> Kriging:
    rows, counts = samples.thinned(20_000), np.full(len(neurons.centres), 1e-3)
    for block in neurons.blocks(len(rows)):
        nearest = squared_distances(rows.u[block] * neurons.gains, neurons.places).argmin(axis=1)
        counts += np.bincount(nearest, None if rows.weights is None else rows.weights[block], len(counts))
    return Kriging(neurons, counts * len(samples) / len(rows), trend, noise)
