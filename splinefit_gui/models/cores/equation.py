"""The user's own equation, with values for its parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Self

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.expressions.calculus import derivative
from splinefit_gui.expressions.printing import Notation
from splinefit_gui.expressions.tree import Evaluator, Node, Number, call, from_postfix, substituted, to_postfix
from splinefit_gui.models.cores.core import Core, finite_array
from splinefit_gui.models.operations import Expression, Lowered, Term

_LONGEST_LABEL = 36


@lru_cache(maxsize=64)
def _evaluator(tree: Node, is_logged: bool, names: tuple[str, ...] | None) -> Evaluator:
    """Of the tree itself, or of its derivatives by `names`."""
    root = call("log", tree) if is_logged else tree
    return Evaluator([root] if names is None else [derivative(root, name) for name in names])


_text = lru_cache(maxsize=64)(Notation().print)


@dataclass(frozen=True, eq=False)
class Equation(Core):
    """It sees the user's own numbers. Each output has its own values."""

    kind = "equation"
    tree: Node
    inputs: tuple[str, ...]
    parameters: tuple[str, ...]
    values: Array  # (outputs, parameters)
    logged: tuple[bool, ...]  # for each output: whether the envelope expects its logarithm
    name: str = ""  # in the library

    @property
    def size(self) -> int:
        return self.values.size

    @property
    def label(self) -> str:
        text = self.name or _text(self.tree)
        return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1].rstrip() + "…"

    def with_value(self, output: int, parameter: str, value: float) -> "Equation":
        values = self.values.copy()
        values[output, self.parameters.index(parameter)] = value
        return replace(self, values=values)

    def varied(self, u: Array, output: int, changes: Mapping[str, Array | float]) -> Array:
        """One output, with other values for some parameters. Arrays of them broadcast against the rows."""
        known = dict(zip((*self.inputs, *self.parameters), (*u.T, *self.values[output].tolist()), strict=True))
        return np.zeros(len(u)) + _evaluator(self.tree, self.logged[output], None)({**known, **changes})[0]

    def written(self, output: int) -> Node:
        """With the values in place of the parameters."""
        return substituted(
            self.tree, dict(zip(self.parameters, map(Number, self.values[output].tolist()), strict=True))
        )

    def _evaluate(self, u: Array, names: tuple[str, ...] | None) -> Array:
        """(rows, outputs, one for each name)"""
        results = np.empty((len(self.values), 1 if names is None else len(names), len(u)))
        with np.errstate(all="ignore"):
            for out, values, is_logged in zip(results, self.values.tolist(), self.logged, strict=True):
                known = dict(zip((*self.inputs, *self.parameters), (*u.T, *values), strict=True))
                for row, result in zip(out, _evaluator(self.tree, is_logged, names)(known), strict=True):
                    row[:] = result
        return results.transpose(2, 0, 1)

    def predict(self, u: Array) -> Array:
        return self._evaluate(u, None)[..., 0]

    def gradient(self, u: Array) -> Array:
        return self._evaluate(u, self.inputs)

    def sensitivities(self, u: Array) -> Array:
        """Derivatives by the parameters. One that is 0 × ∞, as of x^n at x = 0, is zero."""
        return np.nan_to_num(self._evaluate(u, self.parameters), posinf=0, neginf=0)

    def lower(self, number: int) -> Lowered:
        operations: Sequence[Expression] = [
            Expression(
                f"equation{number + k}",
                call("log", self.tree) if is_logged else self.tree,
                self.inputs,
                dict(zip(self.parameters, values, strict=True)),
            )
            for k, (values, is_logged) in enumerate(zip(self.values.tolist(), self.logged, strict=True))
        ]
        return Lowered(list(operations), [[Term(1.0, operation.name, 0)] for operation in operations])

    def to_json(self) -> dict[str, Any]:
        names = {"inputs": list(self.inputs), "parameters": list(self.parameters), "name": self.name}
        return {"tree": to_postfix(self.tree), **names, "values": self.values.tolist(), "logged": list(self.logged)}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        inputs, parameters = (tuple(map(str, saved[side])) for side in ("inputs", "parameters"))
        values, logged = finite_array(saved["values"], -1, len(parameters)), tuple(map(bool, saved["logged"]))
        return cls(from_postfix(saved["tree"]), inputs, parameters, values, logged, str(saved["name"]))
