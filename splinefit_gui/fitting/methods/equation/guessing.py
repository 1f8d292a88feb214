"""Random values for the bent parameters that suit the data, whatever its units.

Each guess picks two rows, a and b, at a random distance. Going down the tree, it then asks for what makes the equation
do something between them: an exponent that changes by about 1, terms of a sum that are comparable, or an offset that
cancels at a. So a centre lands on a row, a width is a distance between rows, and a rate is its inverse.
"""

from typing import Any, NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.expressions.functions import FUNCTIONS
from splinefit_gui.expressions.tree import Call, Name, Node, Number, fold
from splinefit_gui.fitting.methods.equation.form import Task, terms_of

_POSITIVE_SHARE = 0.75
_WILD_SHARE = 0.04  # of values, which ignore the tree
_SCALING_FUNCTIONS = {"negative": 1.0, "abs": 1.0, "sqrt": 2.0, "cbrt": 3.0}  # with the power that undoes each
_DEEPEST = 150


class Wish(NamedTuple):
    """For a node's size: at b, less `relative` times that at a. Where it `is_exact`, its sign counts too."""

    size: Array
    relative: Any = 0.0
    is_exact: Any = False


def frequencies(x: Array, signal: Array, count: int, random: np.random.Generator) -> Array:
    """Angular frequencies, drawn by their power in `signal`. Binning lets the FFT take uneven rows."""
    span, levels = float(np.ptp(x)), np.unique(x[:20_000])
    if len(levels) < 3:
        return np.ones(count)
    cycles = min(span / np.median(np.diff(levels)) / 2, 2 * len(x)) + 1
    bins, centred = int(min(8 * cycles, 1 << 17)) + 8, x - x.mean()
    signal = signal - signal.mean() - centred * (centred @ signal) / (centred @ centred)
    binned = np.bincount(
        ((x - x.min()) / span * (bins - 1) + 0.5).astype(int), signal / (np.abs(signal).max() or 1), bins
    )
    size = 1 << int(np.ceil(np.log2(4 * bins)))
    heights = np.abs(
        np.fft.rfft(binned.astype(np.float32), size)[1 : int(min(cycles - 1, bins / 2) * size / (bins - 1)) + 2]
    )
    power = heights.astype(float) * heights * heights + 1e-300
    picks = np.searchsorted(np.cumsum(power), random.random(count) * power.sum() * (1 - 1e-12)) + 1
    return 2 * np.pi * picks * (bins - 1) / (size * span)


class Guesser:
    """`focus` says how much each row is wanted as a; `kept` holds values to keep, and NaN for those to guess."""

    def __init__(
        self, task: Task, focus: Array, kept: Array, waves: dict[str, Array], random: np.random.Generator
    ) -> None:
        self.task, self.random, self.waves, self.count = task, random, waves, len(kept)
        self.kept = dict(zip(task.form.bent, kept.T, strict=True))
        rows, totals = len(task.y), np.cumsum(focus)
        a = np.minimum(np.searchsorted(totals, random.random(self.count) * totals[-1]), rows - 1)
        distances = np.ceil((rows - 1.0) ** np.sqrt(random.random(self.count)) * 0.8)
        steps = (distances * self._signs(0.5)).astype(int)
        b = np.clip(np.where((a + steps < 0) | (a + steps >= rows), a - steps, a + steps), 0, rows - 1)
        if len(task.inputs) > 1:  # neighbours in the order are near in the first input alone
            b = random.integers(rows, size=self.count)
        self.pair = np.array([a, b])
        self.values: dict[str, Any] = {name: column[self.pair] for name, column in task.inputs.items()}
        self.values |= {**task.fixed, **dict.fromkeys(task.form.linear, 1.0)}
        self.names: dict[Node, frozenset[str]] = {}

        def gather(node: Node, inner: list[frozenset[str]]) -> frozenset[str]:
            self.names[node] = frozenset([node.name] if isinstance(node, Name) else []).union(*inner)
            return self.names[node]

        fold(task.form.tree, gather)

    def _signs(self, positive: float) -> Array:
        return np.where(self.random.random(self.count) < positive, 1.0, -1.0)

    def _near_one(self, decades: float) -> Array:
        return 10 ** (decades * self.random.standard_normal(self.count))

    def _either(self, share: float, first: Any, second: Any) -> Array:
        return np.where(self.random.random(self.count) < share, first, second)

    def _is_open(self, node: Node) -> bool:
        return not self.names[node] <= self.values.keys()

    def _varies(self, node: Node) -> bool:
        return not self.names[node].isdisjoint(self.task.inputs)

    def _has_linear(self, node: Node) -> bool:
        return not self.names[node].isdisjoint(self.task.form.linear)

    def _value(self, node: Node) -> Array:
        """At a and at b, once nothing in it is open."""

        def visit(part: Node, inner: list[Any]) -> Any:
            if isinstance(part, Call):
                return FUNCTIONS[part.function].apply(*inner)
            return part.value if isinstance(part, Number) else self.values[part.name]

        return np.broadcast_to(fold(node, visit), (2, self.count))

    def _size(self, node: Node, relative: Any) -> Array:
        a, b = self._value(node)
        return np.where((size := b - relative * a) != 0, size, np.where(b != 0, b, a))

    def _wild(self) -> Array:
        x = next(iter(self.task.inputs.values()))
        span = float(np.ptp(x)) or 1.0
        scales = np.array([1.0, 1.0, span, 1 / span, float(np.abs(self.task.y).max()) or 1.0])
        scale = scales[self.random.integers(len(scales), size=self.count)]
        return scale * self._either(0.8, self._near_one(0.6), self._near_one(4)) * self._signs(_POSITIVE_SHARE)

    def _assign(self, name: str, value: Array) -> None:
        value = np.where(np.isfinite(value) & (self.random.random(self.count) > _WILD_SHARE), value, self._wild())
        k = self.task.form.names.index(name)
        low, high = self.task.low[k], self.task.high[k]
        if np.isfinite(low) or np.isfinite(high):
            if np.isfinite(high - low):
                inside = low + (high - low) * self.random.random(self.count)
            else:
                inside = low + np.abs(value) if np.isfinite(low) else high - np.abs(value)
            value = np.where((value >= low) & (value <= high), value, inside)
        self.values[name] = np.where(np.isnan(self.kept[name]), value, self.kept[name])

    def _force(self, node: Node, decades: float = 0.5) -> None:
        """Whatever nothing in the tree has a wish for is a plain number."""
        for name in sorted(self.names[node] - self.values.keys()):
            self._assign(name, self._near_one(decades) * self._signs(0.9))

    def _settle(self, node: Node, wish: Wish | None, depth: int = 0) -> None:
        if not self._is_open(node) or depth > _DEEPEST:
            return
        if isinstance(node, Name) and wish:
            self._assign(
                node.name, np.where(wish.is_exact, wish.size, np.abs(wish.size) * self._signs(_POSITIVE_SHARE))
            )
        elif isinstance(node, Call):
            kinds = {"+": self._sum, "-": self._sum, "*": self._product, "/": self._product, "^": self._power}
            is_comparison = len(node.operands) == 2 and node.function not in kinds
            (self._sum if is_comparison else kinds.get(node.function, self._function))(node, wish, depth + 1)

    def _in_turn(self, node: Call) -> tuple[Node, Node]:
        """The operands, with the one first that is known already, or else that the data has a say in."""
        first, second = sorted(node.operands, key=lambda part: (self._is_open(part), not self._varies(part)))
        return first, second

    def _sum(self, node: Call, wish: Wish | None, depth: int) -> None:
        first, second = self._in_turn(node)
        self._settle(first, wish, depth)
        if self._is_open(first):  # the other may know a size for it
            self._settle(second, wish, depth)
            first, second = (second, first) if not self._is_open(second) else (first, second)
        if self._is_open(first) or self._has_linear(first):
            self._settle(second, wish, depth)
            return
        a, b = self._value(first)
        is_offset = self._varies(first) and not self._varies(second)
        comparable = np.where(b != 0, b, a) * self._near_one(0.5)
        if wish:
            comparable = self._either(0.3, wish.size * self._near_one(0.3), comparable)
        if not is_offset:
            self._settle(second, Wish(comparable, self._either(0.5, 1.0, 0.0)), depth)
            return
        beside = a + (b - a) * self._either(
            0.75, 0.1 * self.random.standard_normal(self.count), self._signs(0.5) * 3 * self._near_one(0.6)
        )
        is_squared = isinstance(first, Call) and first.function == "^"  # it cancels nothing, as in (x − m)² + g²
        if node.function == "+":
            cancelling, share = -beside, 0.5
        else:
            cancelling, share = beside, 0.9
        cancels = self.random.random(self.count) < (0.1 if is_squared else share)
        self._settle(second, Wish(np.where(cancels, cancelling, comparable), 0.0, cancels), depth)

    def _product(self, node: Call, wish: Wish | None, depth: int) -> None:
        first, second = self._in_turn(node)
        self._settle(first, None, depth)
        if wish is None or self._has_linear(node):
            self._settle(second, None, depth)
            return
        if self._is_open(first):
            self._settle(second, None, depth)
            if self._is_open(second) and self._varies(first) and not self._varies(second):
                first, second = second, first
            if not self._is_open(second):
                first, second = second, first
            self._force(first)
        size = self._size(first, wish.relative if self._varies(first) and not self._varies(second) else 0.0)
        if node.function == "*":
            wanted = wish.size / size
        elif second is node.operands[0]:
            wanted = wish.size / self._size(
                Call("/", (Number(1.0), first)), wish.relative if not self._varies(second) else 0.0
            )
        else:
            wanted = size / wish.size
        self._settle(second, wish._replace(size=wanted), depth)

    def _power(self, node: Call, wish: Wish | None, depth: int) -> None:
        base, exponent = node.operands
        if self._varies(exponent):  # an exponential by another name
            if self._is_open(base):
                self._settle(exponent, None, depth)
                self._force(exponent)
                self._settle(
                    base,
                    Wish(np.exp(self._signs(0.5) * self._near_one(0.4) / self._size(exponent, 1.0)), 0.0, True),
                    depth,
                )
            self._settle(exponent, Wish(self._near_one(0.4), 1.0), depth)
            return
        self._settle(exponent, Wish(self._near_one(0.35)), depth)
        self._force(exponent)
        power = self._value(exponent)[0]
        self._settle(
            base, wish and Wish(np.abs(wish.size) ** (1 / power), wish.relative * (power == np.round(power))), depth
        )

    def _function(self, node: Call, wish: Wish | None, depth: int) -> None:
        inner = node.operands[0]
        if node.function == "if":
            for part in node.operands:
                self._settle(part, None if part is inner else wish, depth)
        elif power := _SCALING_FUNCTIONS.get(node.function):
            if wish:
                wish = wish._replace(size=-wish.size if node.function == "negative" else np.abs(wish.size) ** power)
            self._settle(inner, wish, depth)
        elif not self._varies(inner) or node.function.startswith("log"):
            self._settle(inner, Wish(self._near_one(0.4)), depth)
        elif node.function in ("sin", "cos", "tan"):
            self._wave(inner, depth)
        else:
            self._settle(inner, Wish(self._near_one(0.35), self._either(0.75, 1.0, 0.0)), depth)

    def _wave(self, angle: Node, depth: int) -> None:
        along = next(name for name in self.task.inputs if name in self.names[angle])
        a, b = self.values[along]
        heard = self.random.permutation(self.waves[along])[: self.count] * np.abs(b - a)
        self._settle(angle, Wish(self._either(0.85, heard, 2 * self._near_one(0.4)), 1.0), depth)
        for term in terms_of(angle):
            if isinstance(term, Name) and term.name in self.kept:
                self._assign(term.name, self.random.uniform(-np.pi, np.pi, self.count))

    def guesses(self) -> Array:
        """(count, bent parameters)"""
        tree, y = self.task.form.tree, self.task.y[self.pair]
        for term in terms_of(tree):
            is_alone = term is tree
            size = y[1] if is_alone else self._either(0.5, y[1], y[1] - y[0]) * self._near_one(0.2)
            self._settle(term, Wish(size, 0.0, is_alone))
        for name in self.task.form.bent:
            if name not in self.values:
                self._assign(name, self._either(0.5, self.random.random(self.count), self._wild()))
        return np.column_stack([self.values[name] for name in self.task.form.bent])
