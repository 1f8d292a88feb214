"""An equation to be fitted: which of its names are inputs, and which are parameters."""

import re
from collections.abc import Collection, Sequence
from difflib import get_close_matches
from functools import lru_cache
from typing import NamedTuple

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.base.units import without_unit
from splinefit_gui.expressions.functions import SPELLINGS
from splinefit_gui.expressions.library import LIBRARY, entry_named
from splinefit_gui.expressions.parser import heading_of, parse
from splinefit_gui.expressions.printing import Notation
from splinefit_gui.expressions.tree import Call, Name, Node, Number, call, names_in, rewritten, substituted

MOST_PARAMETERS = 50
_OF_E = -1  # as a name's position: it was the constant e, and no column of that name

_DATE = re.compile(r"(?<![\w.])(?:\d{4}([-/])\d\d?\1\d\d?|\d\d?([-/])\d\d?\2(?:19|20)\d\d)(?![\w.])")


class Reading(NamedTuple):
    tree: Node  # in the columns' own names
    parameters: tuple[str, ...]  # in the order of the text
    aliases: dict[str, str]  # each name that was taken for an input, and that input


def _aliases(inputs: Sequence[str]) -> dict[str, str]:
    """A column goes by its name, by that without its unit, and by x or x1, x2…"""
    short = [without_unit(name) for name in inputs]
    short = [match[1] if (match := re.fullmatch(r"\[(\w+)\]", stem)) else stem for stem in short]
    aliases = {f"x{k}": name for k, name in enumerate(inputs, 1)} if len(inputs) > 1 else {"x": inputs[0]}
    aliases |= {stem: name for stem, name in zip(short, inputs, strict=True) if stem and short.count(stem) == 1}
    return aliases | {name: name for name in inputs}


def _settle_e(tree: Node) -> Node:
    """e is Euler's number only where it is raised to a power that varies. Anywhere else it is a parameter."""

    def change(node: Node) -> Node:
        if isinstance(node, Call) and node.function == "^":
            base, power = node.operands
            if isinstance(base, Name) and base.position == _OF_E and names_in(power):
                return call("exp", power)
        return Name("e", _OF_E) if isinstance(node, Number) and node.symbol == "e" else node

    return rewritten(tree, change)


def equation_text(given: str, spans: Sequence[tuple[float, float]]) -> str:
    """`given` itself, or the text of the library's entry of that name for inputs with these ranges."""
    if (entry := entry_named(given)) is None:
        return given
    if entry.inputs != len(spans):
        message = tr(
            "{name} is an equation of {needed} input(s), but there are {count}. Choose the inputs to match.",
            name=entry.name,
            needed=entry.inputs,
            count=len(spans),
        )
        raise InputError(message)
    return entry.filled(spans)


@lru_cache(maxsize=256)
def read_equation(text: str, inputs: tuple[str, ...], outputs: tuple[str, ...] = ()) -> Reading:
    heading, aliases = heading_of(text), _aliases(inputs)
    if heading.name in SPELLINGS or heading.name in inputs:
        raise InputError(tr("Write the equation as the output alone, equal to a formula in the inputs."))
    if date := _DATE.search(text):  # it would be read as a subtraction
        message = tr(
            "An equation cannot hold a date. Fit against a calculated column, such as (Date - {date}) / 86400.",
            date=date[0],
        )
        raise InputError(message)
    if len(heading.arguments) == len(inputs):
        aliases = dict(zip(heading.arguments, inputs, strict=True)) | aliases
    tree = _settle_e(parse(text, aliases, heading.end, strict=True))
    names = list(names_in(tree))
    if not aliases.keys() & names:  # then a name in another letter case can only mean the column
        folded = {alias.casefold(): name for alias, name in aliases.items()}
        aliases = {name: folded[name.casefold()] for name in names if name.casefold() in folded}
    if not aliases.keys() & names and len(inputs) == 1:  # and a lone column may go by its initial, or by t
        aliases = dict.fromkeys([each for each in ("t", inputs[0][:1]) if each in names][:1], inputs[0])
    parameters = tuple(name for name in names if name not in aliases)
    _require_sense(text, names, parameters, inputs, outputs)
    used = {name: aliases[name] for name in names if name in aliases}
    return Reading(substituted(tree, {alias: Name(name) for alias, name in used.items()}), parameters, used)


def read_derived(text: str, parameters: Collection[str]) -> tuple[str, Node]:
    """The name and the tree of `half life = ln(2)/k`. Without a name, the text is its own."""
    named = re.match(r"([^=<>!]+?)\s*=(?!=)", text)
    is_named = named and named[1].count("(") == named[1].count(")")
    title, start = (named[1], named.end()) if named and is_named else (text, 0)
    return title.strip(), parse(text, parameters, start, new_letters=False, strict=True)


def _either(first: str, second: str) -> str:
    return first if first == second else tr("{first}, or in {second}", first=first, second=second)


def _require_sense(
    text: str, names: list[str], parameters: Sequence[str], inputs: Sequence[str], outputs: Sequence[str]
) -> None:
    listed = ", ".join(Notation().name(name).text for name in inputs[:12])
    is_constant = re.fullmatch(r"\w{1,2}", text.strip())  # a fit of the mean
    if len(names) == len(parameters) and not is_constant:
        for guess in get_close_matches(text.strip().lower(), [entry.name for entry in LIBRARY], 1):
            raise InputError(tr("The library has no “{name}”. Did you mean {guess}?", name=text.strip(), guess=guess))
        usual = "x" if len(inputs) == 1 else "x1, x2"
        raise InputError(tr("The equation names no input. Write it in {names}.", names=_either(usual, listed)))
    if "x" in parameters and len(inputs) > 1:
        raise InputError(tr("x could be any of {names}. Use their names, or x1, x2.", names=listed))
    for name in set(parameters) & {*outputs, *map(without_unit, outputs)}:
        may_be_chance = name != "y" and re.fullmatch(r"\w[0-9]*", name)  # c or A1 is more likely a parameter
        if not may_be_chance:
            raise InputError(tr("{name} is the output, so it cannot stand on the right-hand side.", name=name))
    if not parameters:
        raise InputError(tr("The equation has no parameters to fit. Every name in it is an input."))
    if len(parameters) > MOST_PARAMETERS:
        raise InputError(tr("An equation may have at most {count} parameters.", count=MOST_PARAMETERS))
