"""Exact derivatives of a tree. Zeros and ones drop out as it is built, so a derivative names only what it depends on."""

from functools import cache

from splinefit_gui.expressions.parser import parse
from splinefit_gui.expressions.tree import Call, Name, Node, Number, call, fold, rewritten, substituted

ZERO, ONE = Number(0.0), Number(1.0)

# The derivative by each operand, in terms of the operands a, b, c and the function's own value f. Others are flat.
_SLOPES = {
    "+": ("1", "1"), "-": ("1", "-1"), "*": ("b", "a"), "/": ("1/b", "-(f/b)"), "^": ("b*a^(b - 1)", "f*log(a)"),
    "negative": ("-1",), "exp": ("f",), "log": ("1/a",), "log10": ("1/(a*log(10))",), "log2": ("1/(a*log(2))",),
    "sqrt": ("0.5/f",), "cbrt": ("1/(3*f^2)",), "abs": ("sign(a)",),
    "sin": ("cos(a)",), "cos": ("-sin(a)",), "tan": ("1 + f^2",),
    "cot": ("-(1 + f^2)",), "sec": ("f*tan(a)",), "csc": ("-(f*cot(a))",),
    "sinh": ("cosh(a)",), "cosh": ("sinh(a)",), "tanh": ("1 - f^2",),
    "asin": ("1/sqrt(1 - a^2)",), "acos": ("-1/sqrt(1 - a^2)",), "atan": ("1/(1 + a^2)",),
    "asinh": ("1/sqrt(a^2 + 1)",), "acosh": ("1/sqrt(a^2 - 1)",), "atanh": ("1/(1 - a^2)",),
    "erf": ("2/sqrt(pi)*exp(-a^2)",), "erfc": ("-2/sqrt(pi)*exp(-a^2)",),
    "atan2": ("b/(a^2 + b^2)", "-a/(a^2 + b^2)"), "hypot": ("a/f", "b/f"),
    "min": ("(a <= b)", "(a > b)"), "max": ("(a >= b)", "(a < b)"), "mod": ("1", "-floor(a/b)"),
}  # fmt: skip


def is_number(node: Node, value: float) -> bool:
    return isinstance(node, Number) and node.value == value


def _simplest(node: Node) -> Node:
    if not isinstance(node, Call):
        return node
    function, a, b = node.function, node.operands[0], node.operands[-1]
    if function == "negative" and isinstance(a, Number):
        return Number(0.0 - a.value)
    if function in ("+", "-") and isinstance(a, Number) and isinstance(b, Number):
        return Number(a.value + b.value if function == "+" else a.value - b.value)
    if (function in ("*", "/") and is_number(a, 0)) or (function == "*" and is_number(b, 0)):
        return ZERO
    if (function in ("+", "-") and is_number(b, 0)) or (function in ("*", "/", "^") and is_number(b, 1)):
        return a
    if (function == "+" and is_number(a, 0)) or (function == "*" and is_number(a, 1)):
        return b
    if function == "if" and all(is_number(branch, 0) for branch in node.operands[1:]):
        return ZERO
    return call("negative", b) if function == "-" and is_number(a, 0) else node


def simplified(root: Node) -> Node:
    return rewritten(root, _simplest)


def with_zeros(root: Node, names: list[str]) -> Node:
    return simplified(substituted(root, dict.fromkeys(names, ZERO)))


@cache
def _rule(text: str) -> Node:
    return parse(text, "abcf", new_letters=False)


def _slope(node: Call, position: int) -> Node:
    known = {**dict(zip("abc", node.operands, strict=False)), "f": node}
    rule = _rule(_SLOPES[node.function][position])
    return rewritten(rule, lambda part: known[part.name] if isinstance(part, Name) else _simplest(part))


def derivative(root: Node, name: str) -> Node:
    def visit(node: Node, inner: list[Node]) -> Node:
        if not isinstance(node, Call):
            return ONE if isinstance(node, Name) and node.name == name else ZERO
        if node.function == "if":
            return _simplest(call("if", node.operands[0], *inner[1:]))
        total: Node = ZERO
        for position, change in enumerate(inner if node.function in _SLOPES else ()):
            if not is_number(change, 0):
                total = _simplest(call("+", total, _simplest(call("*", _slope(node, position), change))))
        return total

    return fold(root, visit)
