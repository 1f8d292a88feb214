"""An equation as source code, with its inputs and parameters under names that the language allows."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from splinefit_gui.expressions.printing import Binding, Notation, Piece
from splinefit_gui.expressions.tree import Call, Name, Node, Number, call, names_in, rewritten, substituted
from splinefit_gui.models.operations import Expression, Formulas

_ZERO, _ONE = Number(0.0), Number(1.0)

# Functions that some language lacks, or defines differently, in terms of those that all have
_IN_SIMPLER_TERMS: dict[str, Callable[..., Node]] = {
    "cot": lambda a: call("/", _ONE, call("tan", a)),
    "sec": lambda a: call("/", _ONE, call("cos", a)),
    "csc": lambda a: call("/", _ONE, call("sin", a)),
    "sign": lambda a: call("-", call(">", a, _ZERO), call("<", a, _ZERO)),
    "mod": lambda a, b: call("-", a, call("*", b, call("floor", call("/", a, b)))),
    "and": lambda a, b: call("*", call("!=", a, _ZERO), call("!=", b, _ZERO)),
    "or": lambda a, b: call("max", call("!=", a, _ZERO), call("!=", b, _ZERO)),
    "not": lambda a: call("==", a, _ZERO),
}


def _simpler(node: Node) -> Node:
    if isinstance(node, Call) and node.function in _IN_SIMPLER_TERMS:
        return _IN_SIMPLER_TERMS[node.function](*node.operands)
    return node


def _spelt_out(letter: str) -> str:
    words = unicodedata.name(letter, "").lower().split()
    return words[-1] if words[:1] == ["greek"] else letter


def identifiers(names: Iterable[str], strict: bool = False) -> dict[str, str]:
    """A final _ keeps a word from every keyword, macro and function.

    Where names are `strict`, as in a spreadsheet, a letter needs it too, and letter case tells nothing apart.
    """
    found: dict[str, str] = {}
    for name in names:
        words = re.findall(r"[A-Za-z0-9]+", "".join(map(_spelt_out, name)))
        stem = re.sub(r"^(?![A-Za-z])", "v", "_".join(words))[:40]
        plain = stem if re.fullmatch(r"[A-Za-z]_?[0-9]*", stem) and not strict else stem + "_"
        taken = {each.lower() if strict else each for each in found.values()}
        options = (plain, *(f"{stem}_{k}_" for k in range(2, len(found) + 3)))
        found[name] = next(each for each in options if (each.lower() if strict else each) not in taken)
    return found


@dataclass(frozen=True)
class Language(Notation):
    """`spellings` gives a function's other name, or a formula with a {} field for each operand."""

    spellings: Mapping[str, str]
    test: str  # makes 1 or 0 of a comparison
    usual: Callable[[str], str] = str  # the name of a function that is not among the spellings
    signs: Mapping[str, str] = field(default_factory=dict)

    def write(self, step: Expression, names: Mapping[str, str]) -> str:
        return self._write(step.tree, names)

    def values(self, step: Formulas, element: Callable[[str, int], str]) -> list[str]:
        names = {name: element(*place) for name, place in step.elements.items()}
        return [self._write(tree, names) for tree in step.trees]

    def _write(self, tree: Node, names: Mapping[str, str]) -> str:
        return self.print(substituted(rewritten(tree, _simpler), {name: Name(names[name]) for name in names_in(tree)}))

    def number(self, value: float, symbol: str) -> Piece:
        return Piece(repr(value))

    def name(self, name: str) -> Piece:
        return Piece(name)

    def sign(self, function: str) -> str:
        return "-" if function == "negative" else f" {self.signs.get(function, function)} "

    def call(self, function: str, operands: list[Piece]) -> Piece:
        piece = super().call(function, operands)
        return Piece(self.test.format(piece.text)) if piece.binding == Binding.COMPARISON else piece

    def power(self, base: Piece, exponent: Piece) -> Piece:
        return self.function("^", [base, exponent])

    def function(self, name: str, operands: list[Piece]) -> Piece:
        spelt = self.spellings.get(name) or self.usual(name)
        if "{" in spelt:
            return Piece(spelt.format(*(self.within(operand, Binding.ATOM) for operand in operands)))
        return super().function(spelt, operands)
