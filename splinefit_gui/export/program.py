"""A model lowered to a few kinds of step, which each language only has to print.

Every step reads one vector and makes another. The first is `u`, the scaled inputs.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.models.cores.blend import parts_of
from splinefit_gui.models.cores.bspline import BSpline
from splinefit_gui.models.cores.core import Core
from splinefit_gui.models.cores.network import Network
from splinefit_gui.models.cores.paper import PaperNetwork
from splinefit_gui.models.model import Model

INPUTS = "u"


class Layer(NamedTuple):
    """activation(weights @ source + biases)"""

    name: str
    source: str
    weights: Array  # (neurons, sources + 1); the last column holds the biases
    activation: str | None


class Spline(NamedTuple):
    """One value: the tensor-product B-spline of `u`.

    Every language finds the basis by de Boor's recursion at c, the input clamped to the knots' range. Only the last
    level uses c + degree·(u − c) instead, which continues each B-spline along its tangent with no derivative code.
    """

    name: str
    knots: tuple[Array, ...]
    degrees: tuple[int, ...]
    coefficients: Array

    @property
    def strides(self) -> list[int]:
        return [int(np.prod(self.coefficients.shape[k + 1 :])) for k in range(len(self.knots))]


class Paper(NamedTuple):
    name: str
    core: PaperNetwork


Step = Layer | Spline | Paper


class Term(NamedTuple):
    share: float
    source: str
    position: int


@dataclass(frozen=True, eq=False)
class Program:
    model: Model
    steps: tuple[Step, ...]
    sums: tuple[tuple[Term, ...], ...]  # each scaled output is the sum of its terms and its constant
    constants: Array

    @cached_property
    def probes(self) -> Array:
        """Points in the data's box, and a fifth as many up to a tenth beyond it, evenly on each input's scale."""
        support, random = self.model.support, np.random.default_rng(0)
        shares = random.uniform(0, 1, (2400, len(support.low)))
        shares[2000:] = 1.2 * shares[2000:] - 0.1
        columns = []
        for scale, low, high, share in zip(self.model.scaling.inputs, support.low, support.high, shares.T, strict=True):
            start, end = scale.to_scaled(np.array([low, high]))
            columns.append(scale.to_user(start + share * (end - start)) if high > low else np.full(len(share), low))
        return np.column_stack(columns)

    @cached_property
    def output_ranges(self) -> Array:
        values = self.model.predict_columns(self.probes[:2000])
        spans, sizes = np.ptp(values, axis=0), np.abs(values).max(axis=0)
        return np.where(spans > 1e-12 * sizes, spans, np.where(sizes > 0, sizes, 1))

    @cached_property
    def test_points(self) -> tuple[Array, Array, Array]:
        """Inputs, expected outputs and in-range flags: a few points within the data, and one beyond it."""
        inside = self.model.in_range(self.probes)
        chosen = [*np.argsort(~inside, kind="stable")[:4], *np.flatnonzero(~inside)[-1:]]
        return self.probes[chosen], self.model.predict_columns(self.probes[chosen]), inside[chosen]


def _steps(core: Core, number: int) -> list[Step]:
    if isinstance(core, BSpline):
        knots, degrees = zip(*((axis.knots, axis.degree) for axis in core.axes), strict=True)
        return [Spline(f"spline{number}", knots, degrees, core.coefficients)]
    if isinstance(core, PaperNetwork):
        return [Paper(f"paper{number}", core)]
    assert isinstance(core, Network)
    names = [INPUTS, *(f"net{number}_{depth}" for depth in range(1, len(core.sizes)))]
    activations = [core.activation] * (len(core.layers) - 1) + [None]
    return [Layer(names[k + 1], names[k], layer.T, activations[k]) for k, layer in enumerate(core.layers)]


def lower(model: Model) -> Program:
    outputs, inputs = len(model.outputs), len(model.scaling.used)
    if not inputs:
        return Program(model, (), ((),) * outputs, model.core.predict(np.empty((1, 0)))[0])
    steps: list[Step] = []
    sums: list[list[Term]] = [[] for _ in range(outputs)]
    for number, (core, shares) in enumerate(parts_of(model.core), 1):
        if not shares.any():
            continue
        steps += _steps(core, number)
        width = core.predict(np.zeros((1, inputs))).shape[1]
        for k, share in enumerate(np.broadcast_to(shares, outputs)):
            if share:
                sums[k].append(Term(float(share), steps[-1].name, k if width > 1 else 0))
    return Program(model, tuple(steps), tuple(map(tuple, sums)), np.zeros(outputs))
