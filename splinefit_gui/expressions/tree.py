"""The tree, and the one walk over it. A long sum makes a deep tree, so nothing here recurses."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, TypeVar

from splinefit_gui.expressions.functions import FUNCTIONS

Value = TypeVar("Value")


@dataclass(frozen=True, eq=False)
class Number:
    value: float
    symbol: str = ""  # for π and e


@dataclass(frozen=True, eq=False)
class Name:
    name: str
    position: int = 0  # in the text that it was read from


@dataclass(frozen=True, eq=False)
class Call:
    function: str  # a key of FUNCTIONS
    operands: tuple["Node", ...]


Node = Number | Name | Call


def call(function: str, *operands: Node) -> Call:
    return Call(function, operands)


def chained(function: str, operands: Iterable[Node]) -> Node:
    """a + b + c"""
    return reduce(lambda a, b: call(function, a, b), operands)


def operands_of(node: Node) -> tuple[Node, ...]:
    return node.operands if isinstance(node, Call) else ()


def in_order(*roots: Node) -> list[Node]:
    """Every node once, from left to right, each after its operands."""
    done: dict[Node, None] = {}
    waiting = [(root, False) for root in reversed(roots)]
    while waiting:
        node, is_ready = waiting.pop()
        if is_ready:
            done[node] = None
        elif node not in done:
            waiting += [(node, True), *((operand, False) for operand in reversed(operands_of(node)))]
    return list(done)


def fold(root: Node, visit: Callable[[Node, list[Value]], Value]) -> Value:
    """`visit` is given each node, with what it made of that node's operands."""
    made: dict[Node, Value] = {}
    for node in in_order(root):
        made[node] = visit(node, [made[operand] for operand in operands_of(node)])
    return made[root]


def names_in(root: Node) -> dict[str, int]:
    """Each name, and where it first stands, in the order of the text."""
    names: dict[str, int] = {}
    for node in in_order(root):
        if isinstance(node, Name):
            names.setdefault(node.name, node.position)
    return names


def rewritten(root: Node, change: Callable[[Node], Node]) -> Node:
    """`change` is given each node, whose operands it has already had."""
    return fold(
        root, lambda node, operands: change(Call(node.function, tuple(operands)) if isinstance(node, Call) else node)
    )


def substituted(root: Node, nodes: Mapping[str, Node]) -> Node:
    return rewritten(root, lambda node: nodes.get(node.name, node) if isinstance(node, Name) else node)


def to_postfix(root: Node) -> list[Any]:
    """For JSON, where no parser has a say: a number is itself, a name is [name], and a call is its function."""

    def visit(node: Node, operands: list[list[Any]]) -> list[Any]:
        if isinstance(node, Call):
            return [*(item for operand in operands for item in operand), node.function]
        return [[node.name]] if isinstance(node, Name) else [node.value]

    return fold(root, visit)


def from_postfix(items: Sequence[Any]) -> Node:
    stack: list[Node] = []
    for item in items:
        if isinstance(item, str):
            stack.append(Call(item, tuple([stack.pop() for _ in range(FUNCTIONS[item].operands)][::-1])))
        elif isinstance(item, list):
            stack.append(Name(str(item[0])))
        else:
            stack.append(Number(float(item), "π" if item == math.pi else ""))
    (root,) = stack
    return root


class Evaluator:
    """Trees as a list of NumPy calls. A part that they share is worked out once, and dropped after its last use."""

    def __init__(self, roots: Sequence[Node]) -> None:
        slots: dict[object, int] = {}
        slot_of: dict[Node, int] = {}
        self._start: list[Any] = []
        self._names: dict[str, int] = {}
        self._steps: list[tuple[Callable[..., Any], list[int], int, list[int]]] = []
        for node in in_order(*roots):
            sources = [slot_of[operand] for operand in operands_of(node)]
            if isinstance(node, Call):
                key: object = (node.function, *sources)
            else:
                key = node.name if isinstance(node, Name) else node.value
            if key not in slots:
                slots[key] = slot = len(slots)
                self._start.append(node.value if isinstance(node, Number) else None)
                if isinstance(node, Name):
                    self._names[node.name] = slot
                elif isinstance(node, Call):
                    self._steps.append((FUNCTIONS[node.function].apply, sources, slot, []))
            slot_of[node] = slots[key]
        self._results = [slot_of[root] for root in roots]
        last_use = {source: spent for _, sources, _, spent in self._steps for source in sources}
        for source in last_use.keys() - self._results:
            last_use[source].append(source)

    def __call__(self, values: Mapping[str, Any]) -> list[Any]:
        """A value for each root. NumPy's warnings are the caller's to silence."""
        slots = self._start.copy()
        for name, slot in self._names.items():
            slots[slot] = values[name]
        for apply, sources, target, spent in self._steps:
            slots[target] = apply(*[slots[source] for source in sources])
            for source in spent:
                slots[source] = None
        return [slots[slot] for slot in self._results]
