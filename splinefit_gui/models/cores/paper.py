"""The paper's two-input spline network: truncated cubes in x, and one weight column for each y line."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from splinefit_gui.base.arrays import Array, blocks
from splinefit_gui.models.cores.core import Core, finite_array
from splinefit_gui.models.operations import CellMeans, Lowered, ending_in

# Scaling can move a point on a grid line by a rounding error; it must still count as on the line.
ON_LINE = 1e-9


def hidden_layer(x: Array, nodes: Array, jump: bool) -> Array:
    """1, x, x², x³ and φ(x − xᵢ) at the inner nodes, (len(x), len(nodes) + 2). `jump` makes φ(0) = 1."""
    offsets = x[:, None] - nodes[1:-1]
    cubes = np.maximum(offsets, 0) ** 3
    if jump:
        cubes[np.abs(offsets) <= ON_LINE] = 1
    return np.hstack([np.vander(x, 4, increasing=True), cubes])


@dataclass(frozen=True, eq=False)
class PaperNetwork(Core):
    kind = "paper"
    is_stepped = True
    x_nodes: Array  # n + 1
    y_nodes: Array  # n + 3
    jump: bool
    weights: Array  # (n + 3 neurons, n + 3 lines, outputs)

    @property
    def size(self) -> int:
        return self.weights.size

    @property
    def label(self) -> str:
        return f"spline-{self.short_label}"

    @property
    def short_label(self) -> str:
        return f"paper n={len(self.x_nodes) - 1}"

    @cached_property
    def node_outputs(self) -> Array:
        return np.tensordot(hidden_layer(self.x_nodes, self.x_nodes, self.jump), self.weights, 1)

    @cached_property
    def cell_means(self) -> Array:
        corners = self.node_outputs
        return (corners[:-1, :-1] + corners[1:, :-1] + corners[:-1, 1:] + corners[1:, 1:]) / 4

    @property
    def y_midpoints(self) -> Array:
        return (self.y_nodes[1:] + self.y_nodes[:-1]) / 2

    def _outside(self, u: Array) -> Array:
        low, high = np.array([self.x_nodes[[0, -1]], self.y_nodes[[0, -1]]]).T
        return np.flatnonzero(((u < low - ON_LINE) | (u > high + ON_LINE)).any(axis=1))

    def _nearest_column(self, neurons: Array, y: Array) -> Array:
        return np.einsum("rn,nro->ro", neurons, self.weights[:, np.searchsorted(self.y_midpoints, y + ON_LINE)])

    def predict(self, u: Array) -> Array:
        """Inside: the mean of the outputs at the cell's corners. Outside: the hidden layer times the nearest column."""
        lines = (self.x_nodes, self.y_nodes)
        i, j = (np.searchsorted(nodes[1:-1], column + ON_LINE) for nodes, column in zip(lines, u.T, strict=True))
        outputs = self.cell_means[i, j]
        outside = self._outside(u)
        for block in blocks(len(outside), 4096):
            x, y = u[outside[block]].T
            outputs[outside[block]] = self._nearest_column(hidden_layer(x, self.x_nodes, self.jump), y)
        return outputs

    def gradient(self, u: Array) -> Array:
        """Zero inside the domain, where the paper's rule is constant in each cell."""
        slopes = np.zeros((len(u), self.weights.shape[2], 2))
        outside = self._outside(u)
        x, y = u[outside].T
        powers = np.column_stack([0 * x, 0 * x + 1, 2 * x, 3 * x**2])
        neurons = np.hstack([powers, 3 * np.maximum(x[:, None] - self.x_nodes[1:-1], 0) ** 2])
        slopes[outside, :, 0] = self._nearest_column(neurons, y)
        return slopes

    def knots(self, position: int) -> Array:
        return (self.x_nodes, self.y_nodes)[position]

    def lower(self, number: int) -> Lowered:
        rule = CellMeans(f"paper{number}", self.x_nodes, self.y_nodes, self.jump, self.weights)
        return ending_in([rule], self.weights.shape[2])

    def to_json(self) -> dict[str, Any]:
        nodes = {"x_nodes": self.x_nodes.tolist(), "y_nodes": self.y_nodes.tolist()}
        return {**nodes, "jump": self.jump, "weights": self.weights.tolist()}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        x_nodes, y_nodes = finite_array(saved["x_nodes"], -1), finite_array(saved["y_nodes"], -1)
        weights = finite_array(saved["weights"], len(x_nodes) + 2, len(y_nodes), -1)
        return cls(x_nodes, y_nodes, bool(saved["jump"]), weights)
