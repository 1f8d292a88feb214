"""Expressions as people write them: `2x`, `x sin x`, `sin²(x)`, `|x|`, `(x > 3)`."""

import re
from collections.abc import Callable, Collection
from typing import NamedTuple

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.expressions.functions import COMPARISONS, CONSTANTS, FUNCTIONS, SPELLINGS, TRIGONOMETRIC
from splinefit_gui.expressions.tokens import Token, plain_characters, tokens_of
from splinefit_gui.expressions.tree import Call, Name, Node, Number, call

LONGEST_FORMULA = 2000
DEEPEST_NESTING = 50

_NAMED_RESULT = re.compile(r"\s*(?:(\w+)\s*(?:\(([\w\s,]*)\))?\s*)?=(?!=)")


class FormulaError(InputError):
    def __init__(self, problem: str, text: str, position: int) -> None:
        excerpt = " ".join(f"{text[max(position - 20, 0) : position]}▸{text[position : position + 20]}".split())
        super().__init__(
            tr("{problem} at character {at}: {excerpt}", problem=problem, at=position + 1, excerpt=excerpt)
        )
        self.position = position


class Heading(NamedTuple):
    """The `f(x, y) =` that a formula may begin with."""

    name: str | None = None
    arguments: tuple[str, ...] = ()
    end: int = 0


def heading_of(text: str) -> Heading:
    match = _NAMED_RESULT.match(plain_characters(text[:LONGEST_FORMULA]))
    return Heading(match[1], tuple(re.findall(r"\w+", match[2] or "")), match.end()) if match else Heading()


class _Parser:
    def __init__(self, text: str, tokens: list[Token], known: Collection[str], strict: bool) -> None:
        self.text, self.tokens, self.known, self.strict = text, tokens, known, strict
        self.index = self.depth = 0
        self.closer = ""  # of the innermost open bracket or bar

    @property
    def ahead(self) -> Token:
        return self.tokens[self.index]

    def advance(self) -> Token:
        self.index += 1
        return self.tokens[self.index - 1]

    def sees(self, *signs: str) -> bool:
        return self.ahead.kind == "sign" and self.ahead.text in signs

    def take(self, *signs: str) -> str | None:
        return self.advance().text if self.sees(*signs) else None

    def error(self, problem: str, token: Token | None = None) -> FormulaError:
        return FormulaError(problem, self.text, (token or self.ahead).position)

    def chain(self, operand: Callable[[], Node], *signs: str) -> Node:
        node = operand()
        while sign := self.take(*signs):
            node = call(sign, node, operand())
        return node

    def expression(self) -> Node:
        return self.chain(lambda: self.chain(self.comparison, "and"), "or")

    def comparison(self) -> Node:
        """`0 < x < 1` is two tests. A lone `=` is one only in brackets: outside, it would be an implicit equation."""
        is_denied = False
        while self.take("not"):
            is_denied = not is_denied
        left, node = self.sum(), None
        while sign := self.take(*COMPARISONS, *(["="] if self.closer else [])):
            right = self.sum()
            test = call("==" if sign == "=" else sign, left, right)
            left = right
            node = test if node is None else call("and", node, test)
        return call("not", node or left) if is_denied else node or left

    def sum(self) -> Node:
        return self.chain(self.product, "+", "-")

    @property
    def factor_follows(self) -> bool:
        opens = self.sees("(") or (self.sees("|") and self.closer != "|")
        return opens or self.ahead.kind in ("name", "constant", "function")

    def product(self) -> Node:
        node = self.signed()
        while sign := self.take("*", "/") or ("*" if self.factor_follows else None):
            node = call(sign, node, self.signed())
            if self.strict and sign == "/" and self.factor_follows:
                raise self.error(tr("This could be above or below the fraction line, so add brackets or a *"))
        return node

    def signed(self) -> Node:
        self.depth += 1
        if self.depth > DEEPEST_NESTING:
            raise self.error(tr("The formula is nested too deeply"))
        if sign := self.take("+", "-"):
            node = call("negative", self.signed()) if sign == "-" else self.signed()
        else:
            node = self.atom()
            if self.ahead.kind == "power":
                node = call("^", node, Number(float(self.advance().text)))
            elif self.take("^"):
                node = call("^", node, self.exponent_of(node))
        self.depth -= 1
        return node

    def exponent_of(self, base: Node) -> Node:
        """`e^2x` is e^(2x), as `exp 2x` would be, while `x^2y` is x²·y."""
        exponent, is_e = self.signed(), isinstance(base, Number) and base.symbol == "e"
        while is_e and self.ahead.kind in ("name", "constant") and self.text[self.ahead.position - 1].isalnum():
            exponent = call("*", exponent, self.signed())
        return exponent

    def enclosed(self, closer: str, count: int = 1) -> list[Node]:
        outer, self.closer = self.closer, closer
        nodes = [self.expression()]
        while len(nodes) < count:
            if not self.take(","):
                raise self.error(tr("Expected a comma and another argument"))
            nodes.append(self.expression())
        if not self.take(closer):
            raise self.error(tr("Expected a closing bracket") if closer == ")" else tr("Expected a closing |"))
        self.closer = outer
        return nodes

    def atom(self) -> Node:
        if self.take("("):
            return self.enclosed(")")[0]
        if self.take("|"):
            return call("abs", *self.enclosed("|"))
        if self.ahead.kind not in ("number", "constant", "function", "name"):
            raise self.error(tr("Expected a number, a name or an opening bracket"))
        token = self.advance()
        if token.kind == "number":
            return Number(float(token.text))
        if token.kind == "constant":
            return Number(CONSTANTS[token.text], "e" if token.text == "e" else "π")
        if token.kind == "function":
            return self.function(SPELLINGS[token.text])
        is_called = self.sees("(") and self.ahead.position == token.position + len(token.text)
        is_called &= self.text[self.ahead.position : self.ahead.position + 1] != "["
        if is_called and token.text not in self.known and re.fullmatch(r"\w*[a-zA-Z]{3}\w*", token.text):
            raise self.unknown_function(token)
        return Name(token.text, token.position)

    def unknown_function(self, token: Token) -> FormulaError:
        from difflib import get_close_matches

        for guess in get_close_matches(token.text.lower(), SPELLINGS, 1):
            return self.error(
                tr("Unknown function {name} (did you mean {guess}?)", name=token.text, guess=guess), token
            )
        return self.error(tr("Unknown function {name}", name=token.text), token)

    def function_power(self) -> float | None:
        """The 2 of `sin^2 x` or `sin²x`."""
        if self.ahead.kind == "power":
            return float(self.advance().text)
        if not self.take("^"):
            return None
        is_bracketed, sign = self.take("("), self.take("-") or ""
        if self.ahead.kind != "number":
            raise self.error(tr("Expected a number as the function's power"))
        power = float(sign + self.advance().text)
        if is_bracketed and not self.take(")"):
            raise self.error(tr("Expected a closing bracket"))
        return power

    def function(self, name: str) -> Node:
        """Without brackets, the argument runs to the next sign or function: `sin 2x cos x`."""
        power = self.function_power()
        if power == -1 and name in TRIGONOMETRIC:
            name, power = "a" + name, None
        if self.take("("):
            node = Call(name, tuple(self.enclosed(")", FUNCTIONS[name].operands)))
        else:
            argument = self.signed()
            while self.ahead.kind in ("name", "constant"):
                argument = call("*", argument, self.signed())
            node = call(name, argument)
        return node if power is None else call("^", node, Number(power))


def _parse(text: str, known: Collection[str], start: int, new_letters: bool, strict: bool, closer: str = "") -> Node:
    if len(text) > LONGEST_FORMULA:
        raise InputError(tr("A formula may have at most {count} characters.", count=LONGEST_FORMULA))
    parser = _Parser(text, tokens_of(text, start, known, new_letters), known, strict)
    parser.closer = closer
    root = parser.expression()
    if parser.ahead.kind != "end":
        raise parser.error(tr("Expected an operator"))
    return root


def parse(
    text: str, known: Collection[str] = (), start: int = 0, new_letters: bool = True, strict: bool = False
) -> Node:
    """The tree of `text` from `start` on. With `new_letters`, `ax` is a·x even where only x is `known`.

    If `strict`, x/2a is refused: a fit would make up for either reading, and give a wrong parameter with no sign of it.
    """
    return _parse(text, known, start, new_letters, strict)


def parse_condition(text: str, known: Collection[str]) -> Node:
    """A formula that names no result, so that a lone `=` can only be a test."""
    return _parse(text, known, 0, new_letters=False, strict=True, closer="end")
