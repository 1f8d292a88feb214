"""An equation made ready for fitting. The parameters that enter linearly are solved for, and need no start."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.expressions.calculus import derivative, with_zeros
from splinefit_gui.expressions.tree import Call, Evaluator, Name, Node, call, in_order, names_in

_JUMPING = ("<", "<=", ">", ">=", "==", "!=", "sign", "floor", "ceil", "round", "mod", "and", "or", "not")


def terms_of(tree: Node) -> list[Node]:
    """Those of the outermost sum."""
    terms, waiting = [], [tree]
    while waiting:
        node = waiting.pop()
        if isinstance(node, Call) and node.function in ("+", "-"):
            waiting += node.operands[::-1]
        else:
            terms.append(node)
    return terms


class Form:
    """`names` lists the free parameters: first the `linear` ones, then the `bent`."""

    def __init__(self, tree: Node, free: tuple[str, ...]) -> None:
        self.tree = tree
        calls = [node for node in in_order(tree) if isinstance(node, Call)]
        slopes = {name: derivative(tree, name) for name in free}
        switches = [
            node.operands[0] if node.function == "if" else node for node in calls if node.function in (*_JUMPING, "if")
        ]
        self.jumping = [name for name in free if any(name in names_in(node) for node in switches)]
        self.linear: list[str] = []
        for name in free:
            if name not in self.jumping and not names_in(slopes[name]).keys() & {name, *self.linear}:
                self.linear.append(name)
        self.bent = [name for name in free if name not in self.linear]
        self.names, self._slopes = [*self.linear, *self.bent], slopes
        self.waves = [
            node.operands[0]
            for node in calls
            if node.function in ("sin", "cos", "tan") and names_in(node).keys() & self.bent
        ]

    @cached_property
    def basis(self) -> Evaluator:
        """What each linear parameter multiplies, and then the rest."""
        return Evaluator([*(self._slopes[name] for name in self.linear), with_zeros(self.tree, self.linear)])

    @cached_property
    def bent_slopes(self) -> Evaluator:
        return Evaluator([self._slopes[name] for name in self.bent])

    @cached_property
    def whole(self) -> Evaluator:
        """The derivative by each free parameter, and then the value."""
        return Evaluator([*(self._slopes[name] for name in self.names), self.tree])

    @cached_property
    def whole_logged(self) -> Evaluator:
        return Evaluator([*(call("/", self._slopes[name], self.tree) for name in self.names), call("log", self.tree)])

    @cached_property
    def terms(self) -> list[list[int]]:
        """The positions among the bent parameters of those of each term, such as each peak."""
        groups = ([k for k, name in enumerate(self.bent) if name in names_in(term)] for term in terms_of(self.tree))
        return [list(group) for group in dict.fromkeys(map(tuple, groups)) if group]

    @cached_property
    def phases(self) -> list[str]:
        """Parameters that are only ever added to the angle of a wave."""
        added = [term.name for wave in self.waves for term in terms_of(wave) if isinstance(term, Name)]
        return [name for name in self.bent if name in added]


form_of = lru_cache(maxsize=256)(Form)


@dataclass(frozen=True, eq=False)
class Task:
    """A form, one output's rows, and what the user has said of the parameters."""

    form: Form
    inputs: Mapping[str, Array]
    y: Array
    roots: Array | None  # of the rows' weights
    fixed: Mapping[str, float]
    low: Array  # for each of the form's names
    high: Array
    is_logged: bool = False  # whether errors count in the logarithm of y

    @cached_property
    def is_bounded(self) -> bool:
        return bool(np.isfinite(self.low).any() or np.isfinite(self.high).any())

    def take(self, rows: Array | slice) -> "Task":
        inputs = {name: column[rows] for name, column in self.inputs.items()}
        roots = None if self.roots is None else self.roots[rows]
        return Task(self.form, inputs, self.y[rows], roots, self.fixed, self.low, self.high, self.is_logged)

    def of_starts(self, starts: Array) -> "Task":
        """Where columns have a row for each start of a swarm: with only these."""

        def own(column: Any) -> Any:
            return column[starts] if np.ndim(column) == 2 else column

        inputs = {name: own(column) for name, column in self.inputs.items()}
        return replace(self, inputs=inputs, y=own(self.y), roots=own(self.roots))

    def known(self, names: list[str], values: Any) -> dict[str, Any]:
        """All that an evaluator needs, given a value for each of `names`."""
        return {**self.inputs, **self.fixed, **dict(zip(names, values, strict=True))}

    def linearised(self, values: Array) -> Array:
        """(parameters + 1, rows): the weighted Jacobian, and under it the weighted residuals."""
        return self.weighed(self.form, values.tolist())

    def weighed(self, form: Form, values: Any) -> Array:
        """The same, where each of the `values` may differ from row to row."""
        table = np.empty((len(values) + 1, *self.y.shape))
        results = (form.whole_logged if self.is_logged else form.whole)(self.known(form.names, values))
        for row, result in zip(table, results[:-1], strict=False):
            row[:] = result
        np.subtract(np.log(self.y) if self.is_logged else self.y, results[-1], out=table[-1])
        if self.roots is not None:
            table *= self.roots
        return table
