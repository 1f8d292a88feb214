"""Settings that give a value, or a range, to each of some names."""

import math
import re
from collections.abc import Mapping
from typing import Any

from splinefit_gui.expressions.formula import parse_number


def _number(value: Any) -> float | None:
    """None for no value, and for the open end of a range."""
    if isinstance(value, str):
        value = None if value.strip().lstrip("+-").lower() in ("", "inf", "none", "null") else parse_number(value)
    if value is not None and math.isnan(value):
        raise ValueError("not a number")
    return None if value is None or math.isinf(value) else float(value)


def _range(given: Any) -> list[float | None]:
    """From a pair, or from `0:10`, `(0, 10)` or `[0, 10]`."""
    if isinstance(given, str):
        unbracketed = re.sub(r"^\s*[(\[](.*,.*)[)\]]\s*$", r"\1", given)
        given = re.split("[:,]", unbracketed)
    low, high = map(_number, given or ())
    if low is not None and high is not None and low >= high:
        raise ValueError("an empty range")
    return [low, high]


def parse_named(given: Any, are_ranges: bool) -> dict[str, Any]:
    """From a mapping, or from `a=1, k=0:10`. A name alone has the value None. Raises ValueError or TypeError."""
    if isinstance(given, str):
        parts = re.split(r"[,;，](?![^(\[]*[)\]])", given.strip().strip("{}"))
        pairs = [re.split("[=:]", part, maxsplit=1) for part in parts if part.strip()]
        given = {pair[0].strip(" '\""): pair[1] if len(pair) > 1 else None for pair in pairs}
    named = {}
    for name, value in (given if isinstance(given, Mapping) else dict.fromkeys(given)).items():
        if not (isinstance(name, str) and name.isidentifier()):
            raise ValueError("not a name")
        named[name] = _range(value) if are_ranges else _number(value)
    return named


def named_text(named: Mapping[str, Any]) -> str:
    def text(value: Any) -> str:
        if isinstance(value, list):
            return ":".join(map(text, value))
        return "" if value is None else repr(value).removesuffix(".0")

    return ",".join(f"{name}={text(value)}".removesuffix("=") for name, value in named.items())
