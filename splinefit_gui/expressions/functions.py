"""What an expression can call. Operators are functions too, named by their signs."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

_SMALL_POWERS = {-2.0, -1.0, *map(float, range(2, 13))}


class Function(NamedTuple):
    apply: Callable[..., Any]
    operands: int = 1


def _special(name: str) -> Callable[..., Any]:
    def apply(*operands: Any) -> Any:
        import scipy.special  # slow to load, and seldom needed

        return getattr(scipy.special, name)(*operands)

    return apply


def _test(holds: Callable[..., Any], operands: int = 2) -> Function:
    """1 or 0; and undefined where an operand is, so that a missing value passes no test."""

    def apply(*values: Any) -> Any:
        return np.where(np.isnan(values[0]) | np.isnan(values[-1]), np.nan, holds(*values))

    return Function(apply, operands)


def _choose(condition: Any, then: Any, otherwise: Any) -> Any:
    return np.where(np.isnan(condition), np.nan, np.where(condition != 0, then, otherwise))


def _power(base: Any, exponent: Any) -> Any:
    """A few products are many times quicker than a general power."""
    if isinstance(exponent, float) and exponent in _SMALL_POWERS:
        product = base
        for _ in range(int(abs(exponent)) - 1):
            product = np.multiply(product, base)
        return product if exponent > 0 else np.divide(1.0, product)
    return np.power(base, exponent)


TRIGONOMETRIC = ("sin", "cos", "tan", "sinh", "cosh", "tanh")
_PLAIN = ("exp", "log", "log10", "log2", "sqrt", "cbrt", "abs", "sign", "floor", "ceil", "round")

NAMED = {
    **{name: Function(getattr(np, name)) for name in TRIGONOMETRIC},
    **{"a" + name: Function(getattr(np, "arc" + name)) for name in TRIGONOMETRIC},
    "cot": Function(lambda x: 1 / np.tan(x)),
    "sec": Function(lambda x: 1 / np.cos(x)),
    "csc": Function(lambda x: 1 / np.sin(x)),
    **{name: Function(getattr(np, name)) for name in _PLAIN},
    "erf": Function(_special("erf")),
    "erfc": Function(_special("erfc")),
    "atan2": Function(np.arctan2, 2),
    "hypot": Function(np.hypot, 2),
    "min": Function(np.minimum, 2),
    "max": Function(np.maximum, 2),
    "mod": Function(np.mod, 2),
    "if": Function(_choose, 3),
}
COMPARISONS = {
    "<": _test(np.less),
    "<=": _test(np.less_equal),
    ">": _test(np.greater),
    ">=": _test(np.greater_equal),
    "==": _test(np.equal),
    "!=": _test(np.not_equal),
}
FUNCTIONS = {
    **NAMED,
    **COMPARISONS,
    "+": Function(np.add, 2),
    "-": Function(np.subtract, 2),
    "*": Function(np.multiply, 2),
    "/": Function(np.divide, 2),
    "^": Function(_power, 2),
    "negative": Function(np.negative),
    "and": _test(np.logical_and),
    "or": Function(lambda a, b: np.fmax(np.sign(np.abs(a)), np.sign(np.abs(b))), 2),
    "not": _test(np.logical_not, 1),
}

# Every way of writing a function's name, and the function that it means
SPELLINGS = {
    **{name: name for name in NAMED},
    **{"arc" + name: "a" + name for name in TRIGONOMETRIC},
    "ln": "log",
    "lg": "log10",
    "pow": "^",
}
CONSTANTS = {"pi": math.pi, "π": math.pi, "e": math.e}
