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
    is_quotient: bool = False


_INFIX = {
    "or": Binding.OR,
    "and": Binding.AND,
    **dict.fromkeys(COMPARISONS, Binding.COMPARISON),
    "+": Binding.SUM,
    "-": Binding.SUM,
    "*": Binding.PRODUCT,
    "/": Binding.PRODUCT,
}


_GREEK_NAMES = "alpha beta gamma delta epsilon zeta eta theta kappa lambda mu nu xi rho sigma tau phi chi psi omega"
_GREEK = dict(zip(_GREEK_NAMES.split(), "αβγδεζηθκλμνξρστφχψω", strict=True))


def _parts_of(name: str) -> tuple[str, str]:
    """A stem and its index: `sigma2` and `k_on` have one."""
    match = re.fullmatch(r"([A-Za-z]+)(?:_([A-Za-z0-9]+)|([0-9]+))", name)
    return (match[1], match[2] or match[3]) if match and (len(match[1]) <= 2 or match[1] in _GREEK) else (name, "")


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
        stem, index = _parts_of(name)
        letter = _GREEK.get(stem, html.escape(stem))
        return Piece(f"<i>{letter}</i>" + (f"<sub>{html.escape(index)}</sub>" if index else ""))

    def sign(self, function: str) -> str:
        spelt = {"*": "·\u200b", "-": " − ", "negative": "−", "<=": " ≤ ", ">=": " ≥ ", "==": " = ", "!=": " ≠ "}
        return spelt.get(function) or html.escape(super().sign(function))

    def call(self, function: str, operands: list[Piece]) -> Piece:
        """A quotient that begins a product is bracketed, since 1/2·x can be read in two ways."""
        if function == "*" and operands[0].is_quotient:
            operands = [Piece(self.bracketed(operands[0].text)), operands[1]]
        return super().call(function, operands)._replace(is_quotient=function == "/")

    def power(self, base: Piece, exponent: Piece) -> Piece:
        if "<su" in exponent.text:  # Qt raises or lowers text only once
            return super().power(base, exponent)
        return Piece(f"{self.within(base, Binding.ATOM)}<sup>{exponent.text}</sup>", Binding.POWER)

    def function(self, name: str, operands: list[Piece]) -> Piece:
        if name == "abs":
            return Piece(f"|{operands[0].text}|")
        return super().function({"log": "ln", "sqrt": "√"}.get(name, name), operands)


_LATEX_ESCAPES = {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}", **{sign: "\\" + sign for sign in "#$%&_{}"}}
_LATEX_OPERATORS = ("sin", "cos", "tan", "cot", "sec", "csc", "sinh", "cosh", "tanh", "exp", "min", "max")


class Latex(Notation):
    def number(self, value: float, symbol: str) -> Piece:
        digits, _, power = f"{value:.10g}".partition("e")
        if power and not symbol:
            return Piece(rf"{digits} \times 10^{{{int(power)}}}", Binding.PRODUCT)
        return Piece({"π": r"\pi"}.get(symbol, symbol) or digits)

    def name(self, name: str) -> Piece:
        stem, index = _parts_of(name)
        is_letter = len(stem) == 1 and stem.isascii() and stem.isalpha()
        escaped = "".join(_LATEX_ESCAPES.get(sign, sign) for sign in stem)
        if stem in _GREEK:
            letter = "\\" + stem
        elif is_letter:
            letter = stem
        else:
            letter = rf"\textit{{{escaped}}}"
        return Piece(letter + (f"_{{{index}}}" if index else ""))

    def bracketed(self, text: str) -> str:
        return rf"\left({text}\right)"

    def sign(self, function: str) -> str:
        spelt = {"*": r" \cdot ", "<=": r" \le ", ">=": r" \ge ", "==": " = ", "!=": r" \ne ", "and": r" \land "}
        return {**spelt, "or": r" \lor ", "not": r"\lnot "}.get(function) or super().sign(function)

    def call(self, function: str, operands: list[Piece]) -> Piece:
        if function == "/":
            return Piece(rf"\frac{{{operands[0].text}}}{{{operands[1].text}}}", Binding.POWER)
        return super().call(function, operands)

    def power(self, base: Piece, exponent: Piece) -> Piece:
        return Piece(f"{self.within(base, Binding.ATOM)}^{{{exponent.text}}}", Binding.POWER)

    def function(self, name: str, operands: list[Piece]) -> Piece:
        if name in ("sqrt", "abs"):
            return Piece((r"\sqrt{%s}" if name == "sqrt" else r"\left|%s\right|") % operands[0].text)
        spelt = {"log": r"\ln", "log10": r"\log_{10}", "log2": r"\log_2"}.get(name)
        return super().function(
            spelt or ("\\" + name if name in _LATEX_OPERATORS else rf"\operatorname{{{name}}}"), operands
        )
