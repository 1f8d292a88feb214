"""The terms of a sum of splines, each as columns whose coefficients have a plain ridge for their roughness."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.fitting.methods.spline.knots import data_axis, levels
from splinefit_gui.fitting.methods.spline.penalty import Derivative
from splinefit_gui.models.cores.basis import Axis

_PAIR_COEFFICIENTS = 6


class Margin:
    """One input's B-splines, recombined: first the straight line, then ever rougher waves, of equal roughness."""

    def __init__(self, column: Array, count: int, degree: int) -> None:
        values = levels(column)
        self.column, self.axis = column, data_axis(values, max(min(count, len(values)), 2), degree)

    @cached_property
    def modes(self) -> Array:
        """(B-splines, modes). Over the rows, each has a mean of 0, and the waves have no slope."""
        axis = self.axis
        even = Axis(np.linspace(-1, 1, len(axis.breaks)), axis.degree)  # where the rows crowd, expect finer detail
        roughness, waves = np.linalg.eigh(Derivative(even, 2).matrix())
        plain = np.column_stack([np.ones(axis.count), axis.centres])
        modes = np.column_stack([axis.centres, waves[:, 2:] / np.sqrt(roughness[2:])])
        basis = axis.matrix(self.column)
        gram = basis.T @ basis / len(basis)
        modes[:, 0] -= self.column.mean()
        modes[:, 1:] -= plain @ np.linalg.lstsq(plain.T @ gram @ plain, plain.T @ gram @ modes[:, 1:])[0]
        sizes = np.sqrt(np.abs(np.sum(modes[:, :2] * (gram @ modes[:, :2]), axis=0))) + 1e-12
        # The first wave is as large as the line.
        return modes / np.array([sizes[0], *[sizes[-1]] * (axis.count - 2)])


class Term(NamedTuple):
    inputs: tuple[int, ...]
    axes: tuple[Axis, ...]
    modes: Array  # (coefficients, columns)

    def columns(self, u: Array) -> Array:
        bases = [axis.matrix(u[:, k]) for axis, k in zip(self.axes, self.inputs, strict=True)]
        basis = bases[0] if len(bases) == 1 else (bases[0][:, :, None] * bases[1][:, None]).reshape(len(u), -1)
        return basis @ self.modes


def curve_term(k: int, margin: Margin) -> Term:
    """Only the waves. The line belongs to the plane."""
    return Term((k,), (margin.axis,), margin.modes[:, 1:])


def pair_margin(column: Array, is_straight: bool) -> Margin:
    return Margin(column, 2 if is_straight else _PAIR_COEFFICIENTS, 3)


def pair_term(inputs: tuple[int, int], first: Margin, second: Margin) -> Term:
    """Only what no sum of two curves could give."""
    return Term(inputs, (first.axis, second.axis), np.kron(first.modes, second.modes))
