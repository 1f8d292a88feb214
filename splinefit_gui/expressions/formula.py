"""Typed formulas: a recursive-descent parser that builds NumPy closures. Nothing is ever executed as Python."""

import math
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr

Node = Callable[[Mapping[str, Array]], Any]

LONGEST_FORMULA = 2000
DEEPEST_NESTING = 50

_UNARY: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "exp", "sqrt", "cbrt")},
    **{name: getattr(np, name) for name in ("log", "log10", "log2", "abs", "sign", "floor", "ceil", "round")},
    **{
        prefix + name: getattr(np, "arc" + name)
        for prefix in ("a", "arc")
        for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")
    },
    "ln": np.log,
    "erf": np.vectorize(math.erf, otypes=[float]),
}
_BINARY: dict[str, Callable[..., Any]] = {
    "atan2": np.arctan2, "hypot": np.hypot, "min": np.minimum, "max": np.maximum, "mod": np.mod, "pow": np.power,
}  # fmt: skip
_CONSTANTS = {"pi": math.pi, "π": math.pi, "e": math.e}
_OPERATORS: dict[str, Callable[..., Any]] = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}
_SPELLINGS = {"**": "^", ".^": "^", ".*": "*", "./": "/", "×": "*", "·": "*", "÷": "/", "−": "-"}
_SUPERSCRIPTS = {"²": 2.0, "³": 3.0}
_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)|(?P<name>[^\W\d²³][^\W²³]*)|\*\*|\.[*/^]|\S"
)
_NAMED_RESULT = re.compile(r"\s*(\w+)\s*(?:\([\w\s,]*\))?\s*=")


class FormulaError(InputError):
    def __init__(self, problem: str, text: str, position: int) -> None:
        excerpt = " ".join(f"{text[max(position - 20, 0) : position]}▸{text[position : position + 20]}".split())
        super().__init__(
            tr("{problem} at character {at}: {excerpt}", problem=problem, at=position + 1, excerpt=excerpt)
        )
        self.position = position


class _Token(NamedTuple):
    kind: str | None
    text: str
    position: int


def _apply(function: Callable[..., Any], *operands: Node) -> Node:
    return lambda values: function(*(operand(values) for operand in operands))


def _constant(number: float) -> Node:
    return lambda _: number


class _Parser:
    def __init__(self, text: str, start: int) -> None:
        self.text = text
        self.tokens = [self._token(match) for match in _TOKEN.finditer(text, start)] + [_Token("end", "", len(text))]
        self.index = self.depth = 0
        self.variables: dict[str, int] = {}

    @staticmethod
    def _token(match: re.Match[str]) -> _Token:
        text = match[0]
        if match.lastgroup is None and text not in _SUPERSCRIPTS:
            text = _SPELLINGS.get(text) or unicodedata.normalize("NFKC", text)
        return _Token(match.lastgroup, text, match.start())

    @property
    def ahead(self) -> _Token:
        return self.tokens[self.index]

    def take(self, *symbols: str) -> str | None:
        if self.ahead.text not in symbols:
            return None
        self.index += 1
        return self.tokens[self.index - 1].text

    def error(self, problem: str, token: _Token | None = None) -> FormulaError:
        return FormulaError(problem, self.text, (token or self.ahead).position)

    def chain(self, operand: Callable[[], Node], *symbols: str) -> Node:
        first, rest = operand(), []
        while symbol := self.take(*symbols) or ("*" if "*" in symbols and self.factor_follows_number() else None):
            rest.append((_OPERATORS[symbol], operand()))

        def evaluate(values: Mapping[str, Array]) -> Any:
            total = first(values)
            for operation, node in rest:
                total = operation(total, node(values))
            return total

        return evaluate

    def factor_follows_number(self) -> bool:
        """People write 2x and 3(x+1)."""
        return self.tokens[self.index - 1].kind == "number" and (self.ahead.kind == "name" or self.ahead.text == "(")

    def sum(self) -> Node:
        return self.chain(lambda: self.chain(self.signed, "*", "/"), "+", "-")

    def signed(self) -> Node:
        self.depth += 1
        if self.depth > DEEPEST_NESTING:
            raise self.error(tr("The formula is nested too deeply"))
        if sign := self.take("+", "-"):
            node = _apply(np.negative if sign == "-" else np.positive, self.signed())
        else:
            node = self.atom()
            if superscript := self.take(*_SUPERSCRIPTS):
                node = _apply(np.power, node, _constant(_SUPERSCRIPTS[superscript]))
            elif self.take("^"):
                node = _apply(np.power, node, self.signed())
        self.depth -= 1
        return node

    def atom(self) -> Node:
        token = self.ahead
        if self.take("("):
            return self.closed(self.sum())
        if token.kind not in ("number", "name"):
            raise self.error(tr("Expected a number, a name or an opening bracket"))
        self.index += 1
        if token.kind == "number":
            return _constant(float(token.text))
        name = token.text.lower()
        if self.take("("):
            return self.call(token)
        if name in _UNARY:
            raise self.error(tr("Expected an opening bracket after {name}", name=token.text))
        if token.text in _CONSTANTS or name == "pi":
            return _constant(_CONSTANTS[name])
        self.variables.setdefault(token.text, token.position)
        return lambda values: values[token.text]

    def call(self, token: _Token) -> Node:
        name = token.text.lower()
        if name in _UNARY:
            return self.closed(_apply(_UNARY[name], self.sum()))
        if name not in _BINARY:
            from difflib import get_close_matches

            for guess in get_close_matches(name, [*_UNARY, *_BINARY], 1):
                raise self.error(tr("Unknown function {name} (did you mean {guess}?)", name=name, guess=guess), token)
            raise self.error(tr("Unknown function {name}", name=token.text), token)
        first = self.sum()
        if not self.take(","):
            raise self.error(tr("Expected a comma and a second argument"))
        return self.closed(_apply(_BINARY[name], first, self.sum()))

    def closed(self, node: Node) -> Node:
        if not self.take(")"):
            raise self.error(tr("Expected a closing bracket"))
        return node


class Formula:
    """A parsed expression, such as `z = sin(x) * y^2`."""

    def __init__(self, text: str) -> None:
        if len(text) > LONGEST_FORMULA:
            raise InputError(tr("A formula may have at most {count} characters.", count=LONGEST_FORMULA))
        named = _NAMED_RESULT.match(text)
        parser = _Parser(text, named.end() if named else 0)
        self._root = parser.sum()
        if parser.ahead.kind != "end":
            raise parser.error(tr("Expected an operator"))
        self.text = text
        self.result_name = named[1] if named else None
        self._positions = parser.variables
        self.variables = sorted(parser.variables)

    def require_only(self, names: Sequence[str]) -> None:
        for name, position in self._positions.items():
            if name not in names:
                raise FormulaError(tr("The domain gives no range for {name}", name=name), self.text, position)

    def _raw(self, names: Sequence[str], points: Array) -> Array:
        with np.errstate(all="ignore"):
            return np.zeros(len(points)) + self._root(dict(zip(names, points.T, strict=True)))

    def evaluate(self, names: Sequence[str], points: Array, spans: Array) -> Array:
        """Values at the rows of `points`. A 0/0 takes its limit where it has one; anything else undefined is NaN."""
        values = self._raw(names, points)
        undefined = ~np.isfinite(values)
        if undefined.any():
            scale = 0.0 if undefined.all() else np.median(np.abs(values[~undefined]))
            values[undefined] = self._limits(names, points[undefined], spans, scale)
        return values

    def _limits(self, names: Sequence[str], points: Array, spans: Array, scale: float) -> Array:
        direction = spans / np.sqrt(1 + np.arange(len(names)))
        left, right, far_left, far_right = (
            self._raw(names, points + step * direction) for step in (-1e-5, 1e-5, -2e-5, 2e-5)
        )
        with np.errstate(all="ignore"):
            near, far = (left + right) / 2, (far_left + far_right) / 2
            slack = 1e-2 * (np.abs(near) + scale)
            two_sided = np.where(np.abs(left - right) + np.abs(near - far) <= slack, (4 * near - far) / 3, np.nan)
            # At the edge of where the formula exists, as x*log(x) at 0, only one side has values.
            close, closer = (
                np.fmax(self._raw(names, points - step * direction), self._raw(names, points + step * direction))
                for step in (1e-10, 1e-14)
            )
            one_sided = np.where(np.abs(close - closer) <= 1e-4 * (np.abs(closer) + scale), closer, np.nan)
        limits = np.where(np.isnan(left) != np.isnan(right), one_sided, two_sided)
        return np.where(np.isfinite(limits), limits, np.nan)


def parse_number(text: str) -> float:
    """A number, or an expression of constants such as `2*pi`."""
    formula = Formula(text)
    value = math.nan if formula.variables else float(formula.evaluate([], np.empty((1, 0)), np.empty(0))[0])
    if not math.isfinite(value):
        raise InputError(tr("“{text}” is not a number.", text=text.strip()))
    return value
