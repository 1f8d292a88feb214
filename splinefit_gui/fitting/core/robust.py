"""Weights that discount outliers."""

import numpy as np

from splinefit_gui.base.arrays import Array, robust_deviation

CAUCHY_WIDTH = 2.385  # deviations; it loses only 5% efficiency on normal noise
_BISQUARE_WIDTH = 6.0


def outlier_weights(residuals: Array, is_gentle: bool) -> Array:
    """Cauchy's if gentle, or else Tukey's bisquare.

    Gentle rounds should come first: the bisquare would throw out the neighbours that an outlier has dragged off.
    """
    squares = (residuals / (robust_deviation(residuals) + 1e-9)) ** 2
    if is_gentle:
        return 1 / (1 + squares / CAUCHY_WIDTH**2)
    return np.maximum(1 - squares / _BISQUARE_WIDTH**2, 1e-4) ** 2
