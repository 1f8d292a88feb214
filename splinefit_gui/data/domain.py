"""Where a formula is sampled, and the values of its other letters: `x=0:2pi, a=1.5`."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.expressions.formula import parse_number
from splinefit_gui.expressions.parser import heading_of, parse
from splinefit_gui.expressions.tokens import plain_characters
from splinefit_gui.expressions.tree import names_in

_INPUT_LETTERS = "xyzt"
_INPUT_LETTER = re.compile(r"[xyztθ]|x_?[1-9][0-9]*")
_WORD = re.compile(r"[^\W\d]{4,}\w*|[^\x00-\u2e7f]+")  # in Latin letters or in Chinese
_GREEK_WORDS = {"alpha", "beta", "gamma", "delta", "epsilon", "kappa", "lambda", "sigma", "omega", "zeta"}
_NAME = r"(?P<name>[^\W\d]\w*)"
_IS = rf"(?:{_NAME}\s*(?:=|∈|\bin\b|\bfrom\b)\s*)?"
_RANGE_FORMS = (
    _IS + r"(?P<low>.+?)\s*(?::|\.\.+|…|~|\bto\b)\s*(?P<high>[^:]+)",
    _IS + r"[\[(](?P<low>[^,;]+)[,;](?P<high>[^,;]+)[\])]",
    rf"(?P<low>.+?)\s*(?:<=?|≤)\s*{_NAME}\s*(?:<=?|≤)\s*(?P<high>.+)",
)


class Domain(NamedTuple):
    ranges: dict[str, tuple[float, float]]
    letters: dict[str, float]


def domain_text(domain: str | Mapping[str, Any]) -> str:
    """From a mapping of names to (low, high), or to one number."""
    if isinstance(domain, str):
        return domain
    parts = {name: value if hasattr(value, "__len__") else [value] for name, value in domain.items()}
    return ", ".join(
        f"{name}=" + ":".join(repr(float(end)).removesuffix(".0") for end in ends) for name, ends in parts.items()
    )


def _parts(text: str) -> list[str]:
    """Parted by the commas that no bracket holds, and at the × of `[0, 1] × [0, 2]`."""
    text = re.sub(r"(?<=\])\s*[×x*]\s*(?=\[)", ",", text)
    return [part.strip() for part in re.split(r"[,;](?![^(\[]*[)\]])", text) if part.strip()]


def _written(text: str) -> tuple[list[tuple[str | None, str, str]], dict[str, str]]:
    """The ranges, each with its name if it has one, and the letters' values; all still as text."""
    ranges, letters = [], {}
    for part in _parts(text.translate(str.maketrans("，；：（）＝【】", ",;:()=[]"))):
        if part.count(":") > 1:
            raise InputError(
                tr("Write the range “{text}” without a step. Samples sets the number of points.", text=part)
            )
        if match := next(filter(None, (re.fullmatch(form, part) for form in _RANGE_FORMS)), None):
            ranges.append((match["name"], match["low"], match["high"]))
        elif match := re.fullmatch(rf"{_NAME}\s*=(?P<value>.+)", part):
            letters[match["name"]] = match["value"]
        else:
            raise InputError(
                tr("Write the range “{text}” as name=low:high.", text=part if "=" in text else text.strip())
            )
    return ranges, letters


def _sort_names(formula: str, inputs: Sequence[str], letters: Sequence[str]) -> tuple[list[str], list[str]]:
    """The formula's inputs and its other letters. Beyond those that are given, custom decides: x is an input, a is not."""
    heading = heading_of(formula)
    usual = [letter for letter in _INPUT_LETTERS if letter != heading.name]
    names = list(names_in(parse(formula, [*inputs, *letters, *heading.arguments, *usual], heading.end)))
    for small in "xyz":
        if small in names and small.upper() in names:
            raise InputError(
                tr("The formula has both {capital} and {small}. Write them alike.", capital=small.upper(), small=small)
            )
    custom = _INPUT_LETTER if any(map(_INPUT_LETTER.fullmatch, names)) else _WORD

    def is_input(name: str) -> bool:
        if name in inputs or name in heading.arguments:
            return True
        is_usual = custom.fullmatch(name) and name not in _GREEK_WORDS
        return bool(is_usual) and not heading.arguments and name not in letters

    found = sorted(filter(is_input, names)) or [name for name in names if name not in letters][-1:]
    return found, [name for name in names if name not in found]


def parse_domain(text: str, formula: str) -> Domain:
    """A range without a name, such as `[0, 2pi]`, goes to the formula's inputs that have none, in their order."""
    written, letters = _written(text)
    ends = {name: (low, high) for name, low, high in written if name}
    if unnamed := [(low, high) for name, low, high in written if not name]:
        open_names = [name for name in _sort_names(formula, list(ends), list(letters))[0] if name not in ends]
        if len(unnamed) not in (1, len(open_names)) or not open_names:
            raise InputError(tr("Say which input each range is for, as in x=0:1."))
        ends |= zip(open_names, unnamed * len(open_names), strict=False)
    ranges = {name: (parse_number(low), parse_number(high)) for name, (low, high) in ends.items()}
    for name, (low, high) in ranges.items():
        if not (low < high and math.isfinite(high - low)):
            raise InputError(tr("The range of {name} must run from low to high.", name=name))
    return Domain(ranges, {name: parse_number(value) for name, value in letters.items() if name not in ranges})


def ranges_text(text: str) -> str:
    """A domain as it was typed, without its letters."""
    return ", ".join(part for part in _parts(text) if not _written(part)[1]) if _written(text)[1] else text


def completed(formula: str, typed: str, letters: Mapping[str, float], follow: bool) -> str:
    """The domain `typed`, with a value for each letter of `formula`: as typed, or as in `letters`, or 1.

    If it is to `follow` the formula, it also gains a range for each new input, and loses those of the others.
    """
    written, typed_letters = _written(typed)
    named = {name: f"{name}={low.strip()}:{high.strip()}" for name, low, high in written if name}
    values = {**letters, **{name: parse_number(value) for name, value in typed_letters.items()}}
    inputs, others = _sort_names(formula, list(named), list(values))
    ranges = ranges_text(typed)
    if len(named) == len(written) and inputs:
        needed, given = set(map(plain_characters, inputs)), set(map(plain_characters, named))
        if follow and needed != given:
            ranges = ", ".join(named.get(name, f"{name}=-1:1") for name in inputs)
        elif needed - given and (idle := given - needed):
            raise InputError(
                tr(
                    "The domain is for {name}, but the formula is in {inputs}.",
                    name=min(idle),
                    inputs=", ".join(inputs),
                )
            )
        else:
            ranges = ", ".join(filter(None, [ranges, *(f"{name}=-1:1" for name in inputs if name not in named)]))
    return ", ".join(filter(None, [ranges, domain_text({name: values.get(name, 1.0) for name in others})]))
