"""Finds the inputs that matter, so that a network need not learn to ignore a great many that do not."""

import numpy as np
from numpy.polynomial.legendre import legvander

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.fitting.samples import Samples
from splinefit_gui.models.cores.network import Network, weight_count

_MOST_ROWS, _MOST_TERMS = 3000, 40
_DEGREE = 4
_SURPRISE = 4.0  # −log of the chance that an idle input gets in at one step


def useful_inputs(every: Samples) -> list[int]:
    """Forward selection among curves of one input and products of two, while the gain is beyond chance."""
    samples = every.thinned(_MOST_ROWS)
    rows, inputs = samples.u.shape
    # Ranks keep a wild row from deciding anything. Equal values share theirs.
    ranks = [np.searchsorted(np.sort(v), v) + np.searchsorted(np.sort(v), v, "right") for v in samples.u.T]
    curves = legvander(np.array(ranks) / rows - 1, _DEGREE)[..., 1:]
    curves -= curves.mean(axis=1, keepdims=True)
    directions, sizes, _ = np.linalg.svd(curves, full_matrices=False)
    bases = directions * (sizes > 1e-6)[:, None]  # (inputs, rows, degree), orthonormal
    lines = curves[..., 0] / (curves[..., 0].std(axis=1, keepdims=True) + 1e-12)
    terms, chosen = [np.ones((rows, 1))], set[int]()
    # The χ² that the best of so many idle curves, or idle products, would rarely reach
    curve_bar = 2 * (np.log(inputs) + _SURPRISE) + 2 * np.log(np.log(inputs) + _SURPRISE + 1)
    product_bar = 2 * (np.log(inputs**2 / 2) + _SURPRISE)
    while len(terms) <= _MOST_TERMS and sum(term.shape[1] for term in terms) < rows / 2:
        checkpoint()
        design = np.hstack(terms)
        left = samples.y - design @ np.linalg.lstsq(design, samples.y)[0]
        left /= left.std(axis=0) + 1e-9
        curve_gains = ((left.T @ bases) ** 2).sum(axis=2).max(axis=1)
        product_gains = np.triu(np.max([((lines * column) @ lines.T) ** 2 / rows for column in left.T], axis=0), 1)
        if curve_gains.max() > curve_bar:
            chosen.add(k := int(curve_gains.argmax()))
            terms.append(bases[k])
        elif product_gains.max() > product_bar:
            first, second = divmod(int(product_gains.argmax()), inputs)
            chosen |= {first, second}
            terms.append((lines[first] * lines[second])[:, None])
        else:
            break
    return sorted(chosen) or [int(np.argmax(((samples.y.T @ bases) ** 2).sum(axis=(1, 2))))]


def only_inputs(samples: Samples, kept: list[int]) -> Samples:
    return Samples(samples.y, samples.u[:, kept], samples.weights)


def widened(network: Network, kept: list[int], inputs: int) -> Network:
    """The same function of all the inputs: the others get weights of zero."""
    sizes = (inputs, *network.sizes[1:])
    wide = Network(sizes, network.activation, np.zeros(weight_count(sizes)))
    rows: Array = np.array([*kept, inputs])
    wide.layers[0][rows] = network.layers[0]
    for layer, narrow in zip(wide.layers[1:], network.layers[1:], strict=True):
        layer[:] = narrow
    return wide
