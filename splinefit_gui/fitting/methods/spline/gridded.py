"""Full grids, solved one axis at a time."""

from collections.abc import Sequence

import numpy as np

from splinefit_gui.base.arrays import Array, along_axes, outer
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.fitting.methods.spline.evidence import Solution, evidence
from splinefit_gui.fitting.methods.spline.knots import interpolating_axis
from splinefit_gui.fitting.methods.spline.penalty import Penalty
from splinefit_gui.fitting.samples import Samples
from splinefit_gui.models.cores.basis import Axis
from splinefit_gui.models.cores.bspline import BSpline


def interpolate_along(axis: Axis, nodes: Array, table: Array, k: int) -> Array:
    from splinefit_gui.models.cores.grid_kernels import solve_band

    first, values, _ = axis.basis(nodes)
    return solve_band(first, values, table, k)


def interpolate(nodes: Sequence[Array], values: Array, degree: int) -> BSpline:
    """The not-a-knot spline through `values`, given in the grid's row order."""
    axes = tuple(interpolating_axis(line, degree) for line in nodes)
    table = values.reshape([len(line) for line in nodes])
    for k, (axis, line) in enumerate(zip(axes, nodes, strict=True)):
        table = interpolate_along(axis, line, table, k)
    return BSpline(axes, table)


class GriddedSystem:
    """In the Demmler-Reinsch basis of each axis, the data term and a plain penalty are both diagonal."""

    def __init__(self, samples: Samples, axes: Sequence[Axis]) -> None:
        assert samples.axes
        self.samples, self.axes, self.rows = samples, tuple(axes), len(samples)
        self._whitening, orthonormal = [], []
        for axis, nodes in zip(axes, samples.axes, strict=True):
            checkpoint()
            matrix = axis.matrix(nodes)
            gram = matrix.T @ matrix
            self._whitening.append(np.linalg.inv(np.linalg.cholesky(gram + 1e-14 * gram.max() * np.eye(len(gram)))).T)
            orthonormal.append((matrix @ self._whitening[-1]).T)
        table = samples.y.reshape([len(nodes) for nodes in samples.axes])
        self._projection = along_axes(orthonormal, table)
        checkpoint()
        missed = table - along_axes([basis.T for basis in orthonormal], self._projection)
        self._missed = float(np.vdot(missed, missed)) + 1e-26 * self.rows
        self._diagonal: dict[str, tuple[list[Array], Array, Array]] = {}

    def _diagonalised(self, penalty: Penalty) -> tuple[list[Array], Array, Array]:
        """Each axis's modes, the data in those modes, and each term's eigenvalues."""
        if penalty.name not in self._diagonal:
            turns, values = [], []
            for whitening, derivatives, nodes in zip(
                self._whitening, penalty.derivatives, self.samples.axes or (), strict=True
            ):
                checkpoint()
                derivative = derivatives[penalty.order]
                eigenvalues, turn = np.linalg.eigh(whitening.T @ derivative.matrix() @ whitening * len(nodes))
                eigenvalues = np.maximum(eigenvalues, 1e-15 * eigenvalues[-1])
                eigenvalues[: derivative.order] = 0
                turns.append(turn)
                values.append(eigenvalues)
            spectra = [
                outer([v if j else np.ones(len(v)) for v, j in zip(values, term, strict=True)]).ravel()
                for term in penalty.terms
            ]
            modes = [whitening @ turn for whitening, turn in zip(self._whitening, turns, strict=True)]
            self._diagonal[penalty.name] = (
                modes,
                along_axes([turn.T for turn in turns], self._projection).ravel(),
                np.array(spectra),
            )
        return self._diagonal[penalty.name]

    def solve(self, penalty: Penalty, parameters: Array) -> Solution:
        checkpoint()
        modes, data, spectra = self._diagonalised(penalty)
        strengths = penalty.strengths(parameters)
        stiffness = strengths @ spectra
        kept = 1 / (1 + stiffness)
        fitted = kept * data
        energies, squares = spectra @ fitted**2, self._missed + float(np.sum((stiffness * fitted) ** 2))
        misfit = squares + float(strengths @ energies)
        cost, gradient = evidence(
            penalty, spectra, strengths, self.rows, misfit, -float(np.log(kept).sum()), energies, spectra @ kept
        )
        coefficients = np.ascontiguousarray(along_axes(modes, fitted.reshape(self._projection.shape)))
        return Solution(
            parameters, coefficients, kept.reshape(coefficients.shape), float(kept.sum()), squares, cost, gradient
        )

    def spline(self, solution: Solution) -> BSpline:
        return BSpline(self.axes, solution.coefficients)

    def variance_on_grid(self, penalty: Penalty, solution: Solution, nodes: Sequence[Array]) -> Array:
        modes = self._diagonalised(penalty)[0]
        shapes = [(axis.matrix(line) @ mode) ** 2 for axis, line, mode in zip(self.axes, nodes, modes, strict=True)]
        return along_axes(shapes, solution.inverse)
