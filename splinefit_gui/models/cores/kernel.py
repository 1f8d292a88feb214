"""The radial-basis network: f(u) = Σ wᵢ φ(|g·(u − cᵢ)|²) + a plane."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from splinefit_gui.base.arrays import Array, blocks, squared_distances
from splinefit_gui.expressions.tree import Name, Number, call, chained
from splinefit_gui.models.cores.core import Core, finite_array
from splinefit_gui.models.operations import INPUTS, Formulas, Layer, Lowered, Term

_BLOCK_CELLS = 1 << 16


class Shape(NamedTuple):
    """Each function overwrites z, the squared distance."""

    apply: Callable[[Array], Array]
    with_slope: Callable[[Array], tuple[Array, Array]]  # φ and dφ/dz
    stretch: float  # of z, so that a length means about the same for every shape


def _gaussian(z: Array) -> Array:
    z *= -0.5
    return np.exp(z, out=z)


def _gaussian_with_slope(z: Array) -> tuple[Array, Array]:
    return _gaussian(z), -0.5 * z


def _decay(t: Array) -> Array:
    decay = np.negative(t)
    return np.exp(decay, out=decay)


def _matern32_with_slope(z: Array) -> tuple[Array, Array]:
    decay = _decay(np.sqrt(z, out=z))
    z += 1
    z *= decay
    decay *= -0.5
    return z, decay


def _matern52_with_slope(z: Array) -> tuple[Array, Array]:
    t = np.sqrt(z)
    decay = _decay(t)
    t += 1
    t *= decay
    z *= decay
    z *= 1 / 3
    z += t
    t *= -1 / 6
    return z, t


SHAPES = {
    "gaussian": Shape(_gaussian, _gaussian_with_slope, 1.0),
    "matern52": Shape(lambda z: _matern52_with_slope(z)[0], _matern52_with_slope, 5.0),
    "matern32": Shape(lambda z: _matern32_with_slope(z)[0], _matern32_with_slope, 3.0),
}


@dataclass(frozen=True, eq=False)
class Neurons:
    shape: str
    gains: Array  # for each input
    centres: Array  # (neurons, inputs)

    @cached_property
    def places(self) -> Array:
        return self.centres * self.gains

    def blocks(self, rows: int) -> list[slice]:
        return blocks(rows, max(_BLOCK_CELLS // len(self.centres), 64))

    def outputs(self, u: Array) -> Array:
        """(rows, neurons)"""
        return SHAPES[self.shape].apply(squared_distances(u * self.gains, self.places))

    def to_json(self) -> dict[str, Any]:
        return {"shape": self.shape, "gains": self.gains.tolist(), "centres": self.centres.tolist()}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        if saved["shape"] not in SHAPES:
            raise ValueError("unknown shape of neuron")
        gains = finite_array(saved["gains"], -1)
        return cls(saved["shape"], gains, finite_array(saved["centres"], -1, len(gains)))


@dataclass(frozen=True, eq=False)
class Kernel(Core):
    """One output."""

    kind = "kernel"
    neurons: Neurons
    weights: Array
    plane: Array  # a slope for each input, and then the constant

    @property
    def size(self) -> int:
        return self.neurons.centres.size + len(self.weights) + 2 * len(self.plane) - 1

    @property
    def label(self) -> str:
        return f"kernel {len(self.weights)}"

    def predict(self, u: Array) -> Array:
        values = u @ self.plane[:-1] + self.plane[-1]
        for block in self.neurons.blocks(len(u)):
            values[block] += self.neurons.outputs(u[block]) @ self.weights
        return values[:, None]

    def gradient(self, u: Array) -> Array:
        neurons, slopes = self.neurons, np.empty(u.shape)
        for block in neurons.blocks(len(u)):
            s = u[block] * neurons.gains
            pulls = SHAPES[neurons.shape].with_slope(squared_distances(s, neurons.places))[1] * self.weights
            slopes[block] = 2 * neurons.gains * (s * pulls.sum(axis=1, keepdims=True) - pulls @ neurons.places)
        return (slopes + self.plane[:-1])[:, None]

    def lower(self, number: int) -> Lowered:
        """|s − c|² = |s|² − 2 c·s + |c|², so the neurons are an ordinary layer over s and |s|²."""
        places, names = self.neurons.places, [Name(f"u{k}") for k in range(len(self.neurons.gains))]
        scaled = [call("*", Number(gain), name) for gain, name in zip(self.neurons.gains.tolist(), names, strict=True)]
        square = chained("+", (call("*", each, each) for each in scaled))
        point = Formulas(f"point{number}", (*scaled, square), {name.name: (INPUTS, k) for k, name in enumerate(names)})
        weights = np.column_stack([-2 * places, np.ones(len(places)), np.sum(places**2, axis=1)])
        neurons = Layer(f"radial{number}", point.name, weights, self.neurons.shape)
        sums = [
            Layer(f"kernel{number}", neurons.name, np.append(self.weights, 0)[None], None),
            Layer(f"trend{number}", INPUTS, self.plane[None], None),
        ]
        return Lowered([point, neurons, *sums], [[Term(1.0, each.name, 0) for each in sums]])

    def to_json(self) -> dict[str, Any]:
        return {**self.neurons.to_json(), "weights": self.weights.tolist(), "plane": self.plane.tolist()}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        neurons = Neurons.from_json(saved)
        weights = finite_array(saved["weights"], len(neurons.centres))
        plane = finite_array(saved["plane"], len(neurons.gains) + 1)
        return cls(neurons, weights, plane)
