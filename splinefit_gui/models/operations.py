"""The few operations that every core lowers to, and that each export language only has to print.

An operation reads one vector and makes another. The first vector is `u`, the scaled inputs.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

from splinefit_gui.base.arrays import Array
from splinefit_gui.expressions.tree import Node

INPUTS = "u"


@dataclass(frozen=True, eq=False)
class Operation:
    name: str  # of the vector that it makes


@dataclass(frozen=True, eq=False)
class Layer(Operation):
    """activation(weights @ source + biases)"""

    source: str
    weights: Array  # (neurons, sources + 1); the last column holds the biases
    activation: str | None


@dataclass(frozen=True, eq=False)
class Spline(Operation):
    """One value: the tensor-product B-spline of its `source`.

    Every language finds the basis by de Boor's recursion at c, the input clamped to the knots' range. Only the last
    level uses c + degree·(u − c) instead, which continues each B-spline along its tangent with no derivative code.
    """

    knots: tuple[Array, ...]
    degrees: tuple[int, ...]
    coefficients: Array
    source: str = INPUTS

    @property
    def strides(self) -> list[int]:
        return [math.prod(self.coefficients.shape[k + 1 :]) for k in range(len(self.knots))]


@dataclass(frozen=True, eq=False)
class CellMeans(Operation):
    """The paper's prediction rule."""

    x_nodes: Array
    y_nodes: Array
    jump: bool
    weights: Array


@dataclass(frozen=True, eq=False)
class Expression(Operation):
    """One value: an equation in the inputs as the user gives them, and in named parameters."""

    tree: Node
    inputs: tuple[str, ...]
    parameters: dict[str, float]


@dataclass(frozen=True, eq=False)
class Formulas(Operation):
    """A value for each tree. Their names stand for elements of earlier vectors."""

    trees: tuple[Node, ...]
    elements: dict[str, tuple[str, int]]


class Term(NamedTuple):
    """share × source[position]"""

    share: float
    source: str
    position: int


class Lowered(NamedTuple):
    """A core as operations in order. Each scaled output is the sum of its terms."""

    operations: list[Operation]
    sums: list[list[Term]]


def ending_in(operations: list[Operation], outputs: int) -> Lowered:
    """Operations whose last vector is the outputs."""
    return Lowered(operations, [[Term(1.0, operations[-1].name, k)] for k in range(outputs)])


def renamed(lowered: Lowered, suffix: str, inputs: str = INPUTS) -> Lowered:
    """With `suffix` on the name of every vector that it makes, and reading the vector `inputs` in place of u."""
    names = {INPUTS: inputs, **{operation.name: operation.name + suffix for operation in lowered.operations}}

    def moved(operation: Operation) -> Operation:
        if isinstance(operation, Layer | Spline):
            operation = replace(operation, source=names[operation.source])
        elif isinstance(operation, Formulas):
            elements = {name: (names[source], k) for name, (source, k) in operation.elements.items()}
            operation = replace(operation, elements=elements)
        return replace(operation, name=names[operation.name])

    sums = [[term._replace(source=names[term.source]) for term in terms] for terms in lowered.sums]
    return Lowered(list(map(moved, lowered.operations)), sums)
