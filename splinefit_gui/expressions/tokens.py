"""Text to tokens. What a run of letters means depends on the names that are known: `xy` is x·y, but `speed` is one."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from functools import cache
from typing import Literal, NamedTuple

from splinefit_gui.expressions.functions import CONSTANTS, FUNCTIONS, SPELLINGS

Kind = Literal["number", "name", "constant", "function", "power", "sign", "end"]

_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"
_SIGNS = {
    "**": "^", ".^": "^", ".*": "*", "./": "/", "×": "*", "·": "*", "⋅": "*", "∗": "*", "÷": "/", "−": "-", "–": "-",
    "≤": "<=", "≥": ">=", "≠": "!=", "<>": "!=", "~=": "!=", "&&": "and", "&": "and", "||": "or",
    "[": "(", "{": "(", "]": ")", "}": ")",
}  # fmt: skip
_LOGIC = ("and", "or", "not")
_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    rf"|(?P<power>⁻?[{_SUPERSCRIPTS[:-1]}]+)|(?P<word>[^\W\d{_SUPERSCRIPTS}][^\W{_SUPERSCRIPTS}]*)"
    r"""|(?P<quoted>"[^"]*"|'[^']*'|`[^`]*`|“[^”]*”)|\*\*|\.[*/^]|[<>=!~]=|<>|&&|(?<=\s)\|\|(?=\s)|\S"""
)
_LONGEST_PRODUCT = 24  # letters
_GREEK = ("mu", "nu")  # which would otherwise be a letter times u
_UNARY = sorted((name for name, meant in SPELLINGS.items() if FUNCTIONS[meant].operands == 1), key=len, reverse=True)


class Token(NamedTuple):
    kind: Kind
    text: str
    position: int


def plain_characters(text: str) -> str:
    """Full-width and mathematical letters and signs as the ordinary ones. Every character keeps its position."""
    plain = ((character, unicodedata.normalize("NFKC", character)) for character in text)
    return "".join(new if len(new) == 1 and old not in _SUPERSCRIPTS else old for old, new in plain)


def _factors(word: str, following: str, known: Collection[str], new_letter: bool) -> list[Token] | None:
    """`word` as letters, constants and functions side by side. One new letter may stand before them, as in `ax`."""

    def options(at: int, may_be_new: bool) -> Iterator[tuple[Kind, str]]:
        rest = word[at:]
        for name in _UNARY:
            if rest.startswith(name) and (rest != name or re.match(rf"[(\[{{^|\w{_SUPERSCRIPTS}]", following)):
                yield "function", name
        if at and word[:at].endswith(tuple(_UNARY)) and (digits := re.match("[0-9]+", rest)):
            yield "number", digits[0]
        if rest[0] in known:
            yield "name", rest[0]
            return
        yield from (("constant", name) for name in ("pi", "π") if rest.startswith(name))
        if rest == "e" and following.startswith("^"):
            yield "constant", "e"
        elif may_be_new and rest[0].isalpha() and len(rest) > 1 and rest not in _GREEK:
            yield "name", rest[0]

    @cache
    def split(at: int, may_be_new: bool) -> list[Token] | None:
        if at == len(word):
            return []
        for kind, text in options(at, may_be_new):
            if (rest := split(at + len(text), may_be_new and kind != "name")) is not None:
                return [Token(kind, text, at), *rest]
        return None

    return split(0, new_letter) if len(word) <= _LONGEST_PRODUCT else None


def _read_word(word: str, following: str, known: Collection[str], new_letters: bool) -> list[Token]:
    def as_function(name: str) -> list[Token] | None:
        is_called = name in SPELLINGS and (name in _UNARY or following.startswith(("(", "[")))
        return [Token("function", name, 0)] if is_called else None

    if word.lower() in _LOGIC:
        return [Token("sign", word.lower(), 0)]
    if word in CONSTANTS or word.lower() == "pi":
        return [Token("constant", word.lower(), 0)]
    return (
        as_function(word)
        or _factors(word, following, known, new_letter=False)
        or (as_function(word.lower()) if word.isupper() else None)
        or _factors(word, following, known, new_letters)
        or as_function(word.lower())
        or [Token("name", word, 0)]
    )


def tokens_of(text: str, start: int, known: Collection[str], new_letters: bool) -> list[Token]:
    """A known name is taken whole, whatever it holds: spaces, a unit, or the name of a constant."""
    plain, tokens = plain_characters(text), list[Token]()
    spellings = {plain_characters(name): name for name in sorted(known, key=len, reverse=True)}
    # A name that reads as a number, or as arithmetic on other names, has to be quoted.
    whole = [name for name in spellings if re.match(r"[^\W\d]", name) and not _is_arithmetic(name, spellings)]
    at = start
    while match := _TOKEN.search(plain, at):
        begin, at, kind = match.start(), match.end(), match.lastgroup
        following = plain[at:].lstrip()
        if bracketed := next((name for name in spellings if name[:1] == "[" and plain.startswith(name, begin)), None):
            tokens.append(Token("name", spellings[bracketed], begin))
            at = begin + len(bracketed)
        elif match[0] in ("np", "numpy", "math") and re.match(r"\.[a-z]", plain[at:]):
            at += 1
        elif kind == "word":
            name = next((name for name in whole if _stands_at(name, plain, begin, at)), None)
            if name and not (name in SPELLINGS and following.startswith("(")):
                tokens.append(Token("name", spellings[name], begin))
                at = begin + len(name)
                continue
            for part in _read_word(match[0], following, spellings, new_letters):
                spelt = spellings.get(part.text, part.text) if part.kind == "name" else part.text
                tokens.append(Token(part.kind, spelt, begin + part.position))
        elif kind == "quoted":
            tokens.append(Token("name", text[begin + 1 : at - 1], begin))
        elif kind == "power":
            tokens.append(Token("power", unicodedata.normalize("NFKC", match[0]).replace("−", "-"), begin))
        elif match[0] == "√":
            tokens.append(Token("function", "sqrt", begin))
        else:
            tokens.append(Token("number" if kind else "sign", _SIGNS.get(match[0], match[0]), begin))
    return [*tokens, Token("end", "", len(text))]


def _stands_at(name: str, text: str, begin: int, word_end: int) -> bool:
    end = begin + len(name)
    is_cut_short = end > word_end and name[-1].isalnum() and text[end : end + 1].isalnum()
    return end >= word_end and text.startswith(name, begin) and not is_cut_short


def _is_arithmetic(name: str, known: Collection[str]) -> bool:
    parts = [part.strip() for part in re.split(r"[-+*/^]", name)]
    return len(parts) > 1 and all(part in known or part.isdigit() for part in parts)
