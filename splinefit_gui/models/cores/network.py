"""The feed-forward network: one weight layout and one activation table for every optimiser and for prediction."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from splinefit_gui.base.arrays import Array, blocks
from splinefit_gui.models.cores.core import Core, finite_array
from splinefit_gui.models.operations import INPUTS, Layer, Lowered, Operation, ending_in


class Activation(NamedTuple):
    apply: Callable[[Array], Array]
    slope: Callable[[Array], Array]  # from the activation's value, which the forward pass already has
    reach: float  # half the width of the zone in which it bends


ACTIVATIONS = {
    "tanh": Activation(np.tanh, lambda a: 1 - a * a, 1.0),
    "logsig": Activation(lambda z: 0.5 + 0.5 * np.tanh(0.5 * z), lambda a: a * (1 - a), 2.0),
    "softplus": Activation(lambda z: np.maximum(z, 0) + np.log1p(np.exp(-np.abs(z))), lambda a: -np.expm1(-a), 2.0),
    "relu": Activation(lambda z: np.maximum(z, 0), np.sign, 1.0),
}


def weight_count(sizes: Sequence[int]) -> int:
    return sum((before + 1) * after for before, after in pairwise(sizes))


def split_layers(flat: Array, sizes: Sequence[int]) -> list[Array]:
    """Views of shape (inputs + 1, neurons, ...), one for each layer. The last row holds the biases."""
    layers, start = [], 0
    for before, after in pairwise(sizes):
        end = start + (before + 1) * after
        layers.append(flat[start:end].reshape(before + 1, after, *flat.shape[1:]))
        start = end
    return layers


@dataclass(frozen=True, eq=False)
class Network(Core):
    """Hidden layers with one activation, then a linear output layer. With no hidden layer it is a plane.

    Inside, signals have the shape (neurons, rows), so that every inner loop runs along the rows.
    """

    kind = "network"
    sizes: tuple[int, ...]  # inputs, hidden layers, outputs
    activation: str
    weights: Array

    @cached_property
    def layers(self) -> list[Array]:
        return split_layers(self.weights, self.sizes)

    @property
    def size(self) -> int:
        return len(self.weights)

    @property
    def label(self) -> str:
        return "bp " + "-".join(map(str, self.sizes)) if len(self.sizes) > 2 else "linear"

    def with_weights(self, weights: Array) -> "Network":
        return Network(self.sizes, self.activation, weights)

    def forward(self, inputs: Array) -> list[Array]:
        """The signals of every layer, from `inputs` (inputs, rows) to the outputs."""
        signals = [inputs]
        for depth, layer in enumerate(self.layers, 1):
            # BLAS is slow on a product whose inner dimension is 1.
            total = layer[:-1].T * signals[-1] if len(layer) == 2 else layer[:-1].T @ signals[-1]
            total += layer[-1][:, None]
            signals.append(total if depth == len(self.layers) else ACTIVATIONS[self.activation].apply(total))
        return signals

    def backward(self, signals: list[Array], seed: Array) -> list[Array]:
        """Propagate `seed` (outputs, rows) back. Returns δ for each layer: ∂(seed·y)/∂(its summed input)."""
        deltas = [seed]
        for layer, signal in zip(self.layers[:0:-1], signals[-2:0:-1], strict=True):
            delta = ACTIVATIONS[self.activation].slope(signal)
            delta *= layer[:-1] * deltas[0] if layer.shape[1] == 1 else layer[:-1] @ deltas[0]
            deltas.insert(0, delta)
        return deltas

    def weight_gradient(self, signals: list[Array], seed: Array) -> Array:
        """∂(Σ seed·y)/∂weights. With the errors as the seed, this is the direction of steepest descent."""
        gradient = np.empty_like(self.weights)
        parts = split_layers(gradient, self.sizes)
        for part, signal, delta in zip(parts, signals, self.backward(signals, seed), strict=False):
            np.matmul(signal, delta.T, out=part[:-1])
            delta.sum(axis=1, out=part[-1])
        return gradient

    def jacobian(self, signals: list[Array], seed: Array, out: Array) -> None:
        """The same derivative for each row apart, into `out` (weights, rows)."""
        for part, signal, delta in zip(
            split_layers(out, self.sizes), signals, self.backward(signals, seed), strict=False
        ):
            part[-1] = delta
            np.multiply(signal.astype(out.dtype, copy=False)[:, None], part[-1], out=part[:-1])

    def _blocks(self, rows: int) -> list[slice]:
        return blocks(rows, max(64, 65536 // max(self.sizes)))

    def predict(self, u: Array) -> Array:
        outputs = np.empty((len(u), self.sizes[-1]))
        for block in self._blocks(len(u)):
            outputs[block] = self.forward(u[block].T)[-1].T
        return outputs

    def gradient(self, u: Array) -> Array:
        slopes = np.empty((len(u), self.sizes[-1], self.sizes[0]))
        for block in self._blocks(len(u)):
            signals = self.forward(u[block].T)
            for output, unit in enumerate(np.eye(self.sizes[-1])):
                slopes[block, output] = (self.layers[0][:-1] @ self.backward(signals, unit[:, None])[0]).T
        return slopes

    def lower(self, number: int) -> Lowered:
        operations: list[Operation] = []
        for depth, layer in enumerate(self.layers, 1):
            source = operations[-1].name if operations else INPUTS
            activation = self.activation if depth < len(self.layers) else None
            operations.append(Layer(f"net{number}_{depth}", source, layer.T, activation))
        return ending_in(operations, self.sizes[-1])

    def to_json(self) -> dict[str, Any]:
        return {"sizes": list(self.sizes), "activation": self.activation, "weights": self.weights.tolist()}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        sizes = tuple(int(size) for size in saved["sizes"])
        if saved["activation"] not in ACTIVATIONS or len(sizes) < 2:
            raise ValueError("unknown kind of network")
        return cls(sizes, saved["activation"], finite_array(saved["weights"], weight_count(sizes)))
