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
        if are_ranges:
            ends = (
                re.split("[:,]", re.sub(r"^\s*[(\[](.*,.*)[)\]]\s*$", r"\1", value))
                if isinstance(value, str)
                else value
            )
            low, high = map(_number, ends or ())
            if low is not None and high is not None and low >= high:
                raise ValueError("an empty range")
        named[name] = [low, high] if are_ranges else _number(value)
    return named


def named_text(named: Mapping[str, Any]) -> str:
    def text(value: Any) -> str:
        return (
            ":".join(map(text, value))
            if isinstance(value, list)
            else ""
            if value is None
            else repr(value).removesuffix(".0")
        )

    return ",".join(f"{name}={text(value)}".removesuffix("=") for name, value in named.items())
