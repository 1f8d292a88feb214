"""A trained network's answer to a moved row, without training it anew."""

from dataclasses import replace

import numpy as np

from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.core.watching import Before
from splinefit_gui.fitting.methods.bp.marquardt import Passes
from splinefit_gui.models.cores.network import Network

_TRIES = 6
_MOST_WEIGHTS = 400


def follow_network(job: Job, before: Before) -> Network | None:
    """Damped steps that fit only the change: the old residuals stay, whichever optimiser left them."""
    start = before.core
    if not isinstance(start, Network) or start.size > _MOST_WEIGHTS:
        return None
    passes = Passes(replace(job.samples, y=job.samples.y - before.residuals))
    point = passes.evaluate(start)
    pull = np.mean(before.residuals**2) + 1e-6  # the noise's variance, over that of weights of size 1
    damping = 10 * pull
    curvature, descent = passes.normal_equations(point, single=False)
    for _ in range(_TRIES):
        weights = point.network.weights
        change = np.linalg.solve(
            curvature + (pull + damping) * np.eye(start.size), descent - pull * (weights - start.weights)
        )
        if (trial := passes.evaluate(start.with_weights(weights + change))).squares < point.squares:
            point, damping = trial, damping / 4
            curvature, descent = passes.normal_equations(point, single=False)
        else:
            damping *= 8
    return point.network
