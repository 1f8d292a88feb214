"""A network's standard error, from the curvature of its cost (Laplace's approximation).

The weights' covariance is (JᵀJ + α)⁻¹ times the noise's variance. It is kept as a few networks that each differ from
the trained one along a direction drawn from that covariance, which takes far less room than the matrix.
"""

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.lapack import factor_dense, inverse_root
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.fitting.methods.bp.marquardt import Passes
from splinefit_gui.fitting.methods.bp.training import Trained
from splinefit_gui.fitting.samples import Samples
from splinefit_gui.models.cores.network import Network
from splinefit_gui.models.spreads import Variants, few_directions

_MOST_WEIGHTS = 2100  # beyond this, only the last layer counts
_MOST_ROWS = 4000
_NUDGE = 1e-5  # the largest change of a weight: small enough for the response to be linear


def _covariance_root(network: Network, samples: Samples, rows: int, alphas: Array | None) -> tuple[Array, float]:
    """Directions R with RRᵀ near the covariance, and how many weights the rows determine."""
    passes = Passes(samples)
    point = passes.evaluate(network)
    curvature = passes.normal_equations(point, single=False)[0] * (rows / len(samples))
    # Without a stated pull, the weights' own size says how far those that the rows leave free might have gone.
    own_pull = point.squares / passes.count / (np.mean(network.weights**2) + 1e-12)
    pulls = (alphas if alphas is not None and alphas.any() else own_pull) + 1e-12 * curvature.diagonal().max()
    curvature[np.diag_indices(network.size)] += pulls
    checkpoint()
    factor_dense(curvature)
    checkpoint()
    root = inverse_root(curvature)
    determined = network.size - float(np.sum(pulls * np.einsum("ij,ij->i", root, root)))
    return few_directions(root), determined


def network_spread(trained: Trained, every: Samples) -> tuple[Variants | None, float]:
    """The spread, and the effective number of weights for each output."""
    network, samples, outputs = trained.network, every.thinned(_MOST_ROWS), every.y.shape[1]
    if network.size <= _MOST_WEIGHTS:
        root, determined = _covariance_root(network, samples, len(every), trained.alphas)
    elif (last := network.layers[-1]).size <= _MOST_WEIGHTS:
        features = Samples(samples.y, network.forward(samples.u.T)[-2].T, samples.weights)
        top = Network(network.sizes[-2:], network.activation, last.ravel())
        root, determined = _covariance_root(top, features, len(every), None)
        root = np.pad(root, [(network.size - last.size, 0), (0, 0)])
    else:
        return None, min(network.size / outputs, len(every) / 2)
    step = _NUDGE / np.abs(root).max()
    variants = tuple(network.with_weights(network.weights + step * direction) for direction in root.T)
    return Variants(network, variants, 1 / step), determined / outputs
