"""Monotone splines. Coefficients that rise along an axis give a spline that rises everywhere along it."""

from collections.abc import Sequence

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.fitting.methods.spline.penalty import Penalty
from splinefit_gui.fitting.methods.spline.scattered import ScatteredSystem

_MOST_ROUNDS = 80


def _entries(count: int, k: int, start: int, offset: int, length: int) -> tuple[slice | int, ...]:
    """The stencil's entries that couple neighbours `offset` apart along axis k."""
    return tuple(
        part
        for axis in range(count)
        for part in ((slice(start, start + length), offset) if axis == k else (slice(None), 0))
    )


def monotone_coefficients(
    system: ScatteredSystem, penalty: Penalty, stencil: Array, directions: Sequence[int]
) -> Array:
    """Tie neighbours that step the wrong way with stiff springs, until the set of ties settles."""
    coefficients = system.coefficients(penalty, stencil)
    ties: dict[int, Array] = {}
    for stiffness in (1e1, 1e3, 1e6):  # soft springs first: they find the set in far fewer rounds
        for attempt in range(_MOST_ROUNDS // 3):
            wrong = {k: sign * np.diff(coefficients, axis=k) < 0 for k, sign in enumerate(directions) if sign}
            if attempt and all(np.array_equal(wrong[k], ties[k]) for k in wrong):
                break
            ties, tied = wrong, stencil.reshape(system.pattern(penalty).stencil_shape).copy()
            for k, springs in ties.items():
                for start, offset, sign in ((0, 0, 1), (1, 0, 1), (0, 1, -1)):
                    tied[_entries(len(directions), k, start, offset, springs.shape[k])] += (
                        sign * stiffness * system.typical * springs
                    )
            coefficients = system.coefficients(penalty, tied)
    for k, sign in enumerate(directions):
        if sign:  # the springs leave tiny violations; running extremes remove them, and keep the other axes' order
            rising = sign * coefficients
            from_above = np.flip(np.minimum.accumulate(np.flip(rising, k), k), k)
            coefficients = sign * (np.maximum.accumulate(rising, k) + from_above) / 2
    return np.ascontiguousarray(coefficients)
