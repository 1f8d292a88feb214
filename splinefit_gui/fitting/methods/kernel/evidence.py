"""A Gaussian process's lengths, trend and noise, by marginal likelihood.

The covariance is σ²(φ + 1 + τ(u·u′ + 1) + η/weight), with σ² profiled out. Newton's steps use the average of the observed
and the expected information, which costs no more than the gradient and arrives in about a fifth of BFGS's steps.
"""

from collections.abc import Generator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from splinefit_gui.base.arrays import Array, squared_distances
from splinefit_gui.base.lapack import factor_dense, inverse, solve_dense
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.fitting.samples import Samples
from splinefit_gui.models.cores.kernel import SHAPES

LEAST_NOISE = 1e-8  # with less, the weights grow until their sum loses digits
_LONGEST_STEP = 1.5
# The priors' deviations, in logarithms. They only matter where the rows are few for the inputs.
_OF_MEAN_GAIN, _OF_ONE_GAIN, _OF_TREND, _OF_NOISE = 2.0, 1.0, 3.0, 6.0
_TAIL = 2.0  # the degrees of freedom of a gain's prior; few, so that an idle input can drop out


@dataclass(frozen=True, eq=False)
class Layout:
    """The parameters are logarithms: a gain for each input, or for all indicators of a category; then τ and η."""

    members: Array  # (inputs, gains): 1 where an input has that gain
    usual: Array  # the priors' centres
    fixed: Array  # NaN for those that are searched

    @classmethod
    def of(cls, samples: Samples, owners: tuple[int, ...]) -> "Layout":
        places = np.unique(owners or np.arange(samples.inputs), return_inverse=True)[1]
        members = 1.0 * (places[:, None] == np.arange(places.max() + 1))
        variances = samples.thinned(2000).u.var(axis=0) @ members + 1e-6
        # Two rows are then about one length apart.
        usual = np.array([*-0.5 * np.log(2 * len(variances) * variances), -1 - np.log(variances.sum()), -4.0])
        return cls(members, usual, np.full(len(usual), np.nan))

    def within_bounds(self, parameters: Array) -> Array:
        low, high = self.usual - 9, self.usual + 9
        low[-1] = np.log(LEAST_NOISE * (1 + np.exp(min(parameters[-2], high[-2]))))
        return np.where(np.isnan(self.fixed), np.clip(parameters, low, high), self.fixed)

    def gains(self, parameters: Array, shape: str) -> Array:
        return self.members @ np.exp(parameters[:-2]) * SHAPES[shape].stretch ** 0.5

    def prior(self, parameters: Array) -> tuple[float, Array, Array]:
        """−2 log prior, its gradient, and a positive curvature."""
        offsets, count = parameters - self.usual, len(parameters) - 2
        centring = np.eye(count) - 1 / count
        apart = centring @ offsets[:-2]
        curvature = np.diag([0.0] * count + [2 / _OF_TREND**2, 2 / _OF_NOISE**2])
        curvature[:-2, :-2] = 2 / (count * _OF_MEAN_GAIN) ** 2
        cost = offsets @ curvature @ offsets / 2 + (_TAIL + 1) * np.log1p(apart**2 / (_TAIL * _OF_ONE_GAIN**2)).sum()
        curvature[:-2, :-2] += centring * (2 * (_TAIL + 1) / (_TAIL * _OF_ONE_GAIN**2 + apart**2)) @ centring
        return float(cost), curvature @ offsets, curvature


class Point:
    """The cost of one choice of parameters, and what follows from it."""

    def __init__(self, layout: Layout, samples: Samples, shape: str, parameters: Array) -> None:
        checkpoint()
        self.layout, self.samples, self.shape = layout, samples, shape
        self.parameters = layout.within_bounds(parameters)
        self.trend, self.noise = np.exp(self.parameters[-2:]).tolist()
        self._s, y = samples.u * layout.gains(self.parameters, shape), samples.y[:, 0]
        self._linear = np.column_stack([samples.u, np.ones(len(y))]) * self.trend**0.5
        self._noises = self.noise / (np.ones(len(y)) if samples.weights is None else np.maximum(samples.weights, 1e-12))
        self._factor, self._slopes = SHAPES[shape].with_slope(squared_distances(self._s, self._s))
        with_level = np.column_stack([self._linear, np.ones(len(y))])
        self._factor += with_level @ with_level.T.copy()
        self._factor.flat[:: len(y) + 1] += self._noises
        try:
            factor_dense(self._factor)
        except np.linalg.LinAlgError:
            self.cost = np.inf
            return
        self.alpha = solve_dense(self._factor, np.ascontiguousarray(y))
        self.variance = float(y @ self.alpha) / len(y) + 1e-300
        logarithms = len(y) * np.log(self.variance) + 2 * np.log(self._factor.diagonal()).sum()
        self.cost = float(logarithms) + layout.prior(self.parameters)[0]

    @cached_property
    def _inverse(self) -> Array:
        return inverse(self._factor)

    @property
    def errors(self) -> tuple[float, float]:
        """RMS errors: on the rows, and on each row had it been left out."""
        squares = map(self.samples.mean_square, (self.alpha * self._noises, self.alpha / self._inverse.diagonal()))
        training, left_out = np.sqrt(list(squares)).tolist()
        return training, left_out

    def derivatives(self) -> tuple[Array, Array]:
        s, alpha, inverted, members = self._s, self.alpha[:, None], self._inverse, self.layout.members
        checkpoint()
        sums = self._slopes @ np.hstack([alpha, s * alpha, s * s * alpha])
        first, second = np.hsplit(sums[:, 1:], 2)
        # The change of the covariance with each parameter, times α
        moves = np.column_stack(
            [
                2 * (s * s * sums[:, :1] - 2 * s * first + second) @ members,
                self._linear @ (self._linear.T @ alpha),
                self._noises * self.alpha,
            ]
        )
        products = (inverted * self._slopes) @ np.column_stack([s, np.ones(len(s))])
        traces = [
            *4 * np.sum(s * (s * products[:, -1:] - products[:, :-1]), axis=0) @ members,
            np.sum(self._linear * (inverted @ self._linear)),
            inverted.diagonal() @ self._noises,
        ]
        pulls, (_, slope, curvature) = moves.T @ self.alpha / self.variance, self.layout.prior(self.parameters)
        information = moves.T @ (inverted @ moves) / self.variance - np.outer(pulls, pulls) / len(s)
        return traces - pulls + slope, information + curvature


def descend(point: Point, most_steps: int, precision: float) -> Generator[Point, None, Point]:
    """Yields each better point, until a step promises less than `precision`."""
    layout, damping, known = point.layout, 0.0, None
    for _ in range(most_steps if point.cost < np.inf else 0):
        gradient, curvature = known = known or point.derivatives()
        is_moving = layout.within_bounds(point.parameters - 1e-3 * np.sign(gradient)) != point.parameters
        step, system = np.zeros(len(gradient)), curvature[np.ix_(is_moving, is_moving)]
        step[is_moving] = -np.linalg.solve(system + (damping + 1e-3) * np.eye(len(system)), gradient[is_moving])
        if -gradient @ step / 2 < precision:
            break
        trial = Point(
            layout, point.samples, point.shape, point.parameters + step / max(np.abs(step).max() / _LONGEST_STEP, 1)
        )
        if trial.cost < point.cost:
            point, damping, known = trial, damping / 4, None
            yield point
        else:
            damping = max(8 * damping, np.median(system.diagonal()))
    return point
