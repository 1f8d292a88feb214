"""A tree as text. One walk places the brackets; a notation only spells the parts."""

import html
import re
from enum import IntEnum
from typing import NamedTuple

from splinefit_gui.expressions.functions import COMPARISONS
from splinefit_gui.expressions.tree import Name, Node, Number, fold


class Binding(IntEnum):
    """How tightly a piece of text holds together."""

    OR = 0
    AND = 1
    NOT = 2
    COMPARISON = 3
    SUM = 4
    PRODUCT = 5
    SIGN = 6
    POWER = 7
    ATOM = 8


class Piece(NamedTuple):
    text: str
    binding: Binding = Binding.ATOM
    is_signed: bool = False  # whether it begins with a minus


_INFIX = {
    "or": Binding.OR,
    "and": Binding.AND,
    **dict.fromkeys(COMPARISONS, Binding.COMPARISON),
    "+": Binding.SUM,
    "-": Binding.SUM,
    "*": Binding.PRODUCT,
    "/": Binding.PRODUCT,
}


class Notation:
    """Plain text that the parser reads back. Other notations override what they spell differently."""

    def print(self, root: Node) -> str:
        return fold(root, self._visit).text

    def _visit(self, node: Node, operands: list[Piece]) -> Piece:
        if isinstance(node, Name):
            return self.name(node.name)
        if not isinstance(node, Number):
            return self.call(node.function, operands)
        size = self.number(abs(node.value), node.symbol)
        return self.call("negative", [size]) if node.value < 0 else size

    def number(self, value: float, symbol: str) -> Piece:
        return Piece({"π": "pi"}.get(symbol, symbol) or repr(value).removesuffix(".0"))

    def name(self, name: str) -> Piece:
        quote = "`" if '"' in name else '"'
        return Piece(name if re.fullmatch(r"[^\W\d]\w*", name) else quote + name + quote)

    def bracketed(self, text: str) -> str:
        return f"({text})"

    def within(self, piece: Piece, least: int) -> str:
        return piece.text if piece.binding >= least else self.bracketed(piece.text)

    def sign(self, function: str) -> str:
        return {"*": "*", "/": "/", "negative": "-", "not": "not "}.get(function, f" {function} ")

    def call(self, function: str, operands: list[Piece]) -> Piece:
        if function in _INFIX:
            (left, right), binding = operands, _INFIX[function]
            least = binding + (binding == Binding.COMPARISON)
            after = self.within(right, Binding.ATOM if right.is_signed and binding >= Binding.SUM else binding + 1)
            is_signed = left.is_signed and left.binding >= least
            return Piece(self.within(left, least) + self.sign(function) + after, binding, is_signed)
        if function == "negative":
            (operand,) = operands
            least = Binding.ATOM if operand.is_signed else Binding.PRODUCT
            return Piece(self.sign(function) + self.within(operand, least), Binding.PRODUCT, True)
        if function == "not":
            return Piece(self.sign(function) + self.within(operands[0], Binding.COMPARISON), Binding.NOT)
        return self.power(*operands) if function == "^" else self.function(function, operands)

    def power(self, base: Piece, exponent: Piece) -> Piece:
        return Piece(f"{self.within(base, Binding.ATOM)}^{self.within(exponent, Binding.ATOM)}", Binding.POWER)

    def function(self, name: str, operands: list[Piece]) -> Piece:
        return Piece(name + self.bracketed(", ".join(operand.text for operand in operands)))


class Markup(Notation):
    """The HTML that Qt's labels take: italic names, raised powers, and a dot for every product."""

    def number(self, value: float, symbol: str) -> Piece:
        return Piece(symbol or f"{value:.10g}")

    def name(self, name: str) -> Piece:
        return Piece(f"<i>{html.escape(name)}</i>")

    def sign(self, function: str) -> str:
        spelt = {"*": "·\u200b", "-": " − ", "negative": "−", "<=": " ≤ ", ">=": " ≥ ", "==": " = ", "!=": " ≠ "}
        return spelt.get(function) or html.escape(super().sign(function))

    def power(self, base: Piece, exponent: Piece) -> Piece:
        if "<sup>" in exponent.text:  # Qt raises text only once
            return super().power(base, exponent)
        return Piece(f"{self.within(base, Binding.ATOM)}<sup>{exponent.text}</sup>", Binding.POWER)

    def function(self, name: str, operands: list[Piece]) -> Piece:
        if name == "abs":
            return Piece(f"|{operands[0].text}|")
        return super().function({"log": "ln", "sqrt": "√"}.get(name, name), operands)
