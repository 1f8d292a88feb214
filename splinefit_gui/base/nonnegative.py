"""Non-negative least squares. SciPy's would bring all of its optimisers into the packages and into each first fit."""

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.parallel import checkpoint


def nonnegative_least_squares(matrix: Array, right: Array) -> Array:
    """The x ≥ 0 that brings `matrix` @ x nearest to `right`, by Lawson and Hanson's active set."""
    x, is_free = np.zeros(matrix.shape[1]), np.zeros(matrix.shape[1], bool)
    sizes = np.linalg.norm(matrix, axis=0) + 1e-300
    for _ in range(10 * min(matrix.shape)):
        checkpoint()
        pulls = np.where(is_free, 0, (right - matrix @ x) @ matrix / sizes)
        if pulls.max() <= 1e-13 * np.linalg.norm(right):
            break
        is_free[entering := pulls.argmax()] = True
        while True:
            aim = np.zeros(len(x))
            aim[is_free] = np.linalg.lstsq(matrix[:, is_free], right)[0]
            if not len(blocked := np.flatnonzero(is_free & (aim <= 0))):
                break
            shares = x[blocked] / (x[blocked] - aim[blocked] + 1e-300)
            x += shares.min() * (aim - x)
            is_free[blocked[shares.argmin()]] = False
        x = aim
        if not is_free[entering]:  # its pull was only rounding
            break
    return x
