"""What one cell holds, in the many ways that people and locales write numbers."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from splinefit_gui.base.language import tr
from splinefit_gui.data.reading.dates import looks_temporal
from splinefit_gui.data.reading.options import AmbiguousFile

Cell = Any  # stripped text, or a float from a workbook

# One letter for each kind of cell, so that a row's shape is a short string.
NUMBER, DATE, TEXT, MISSING, EMPTY = "n", "d", "t", "m", " "
VALUES = NUMBER + DATE

UNCALCULATED = "#FORMULA"  # stands for a workbook's formula whose result was not saved
MISSING_MARKS = frozenset(
    "- -- --- – — . ? * / NA N/A n/a na n.a. N.A. NaN nan NAN -nan NULL null None none nil missing <NA> NaT "  # noqa: SIM905
    "inf -inf +inf Inf -Inf INF -INF Infinity -Infinity ∞ -∞ 1.#INF -1.#INF 1.#QNAN -1.#IND n.d. ND "
    "#N/A #NV #DIV/0! #VALUE! #WERT! #REF! #NAME? #NUM! #NULL! #FORMULA".split()
)
_PLAIN = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_SPELLED = {
    mark: re.compile(
        rf"[-+]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{group} '’][0-9]{{3}})+)(?:[{mark}][0-9]*)?|[{mark}][0-9]+)"
        r"(?:[eEdD][-+]?[0-9]+)?"
    )
    for mark, group in (".,", ",.")
}
_TO_PYTHON = {mark: str.maketrans(mark + "dD", ".ee", group + " '’") for mark, group in (".,", ",.")}
_SIGNS = str.maketrans("−–", "--", "$€£¥")
_HAS_DIGIT = re.compile(r"\d")
_SYMBOL = (
    r"(?:[GMkhdcmuµμnp]?(?:m|g|s|A|K|V|W|J|N|Pa|Hz|Ω|[Oo]hms?|F|H|T|S|C|[lL]|mol|bar|eV|Wh|Ah|Nm|B)"
    r"|h|hr|min|sec|days?|years?|rpm|rad|deg ?[CF]?|°[CF]?|℃|%|ppm|ppb|psi|ft|in|lbs?|mph|bits|units?|counts?|USD|EUR|#|1)"
    r"(?:\^?-?\d|[²³])?"
)
_UNIT = re.compile(rf"[(\[].*[)\]]|{_SYMBOL}(?: ?[/·*. ] ?{_SYMBOL}){{0,3}}|-")


def label(cell: Cell) -> str:
    """A cell as a name: one line, with nothing invisible in it."""
    text = " ".join((cell if isinstance(cell, str) else f"{cell:.15g}").split())
    text = text[1:] if re.match(r"'[-=+@]", text) else text  # the apostrophe only keeps a spreadsheet from calculating
    return "".join(filter(str.isprintable, text))[:200]


def is_unit(cell: Cell) -> bool:
    return bool(_UNIT.fullmatch(label(cell)))


def _bare(text: str) -> str:
    """Without currency or per cent signs, in ASCII digits, and with any minus sign in front."""
    if not text.isascii():
        # Superscripts are not digits: normalising would turn 10² into 102.
        text = text if re.search("[²³¹⁰-⁹]", text) else unicodedata.normalize("NFKC", text)
    text = text.translate(_SIGNS).removesuffix("%").strip()
    if text[:1] == "(" and text[-1:] == ")":
        return "-" + text[1:-1]
    return "-" + text[:-1] if text[-1:] == "-" else text


def _read(bare: str, mark: str) -> float | None:
    return float(bare.translate(_TO_PYTHON[mark])) if _SPELLED[mark].fullmatch(bare) else None


def number(cell: Cell, decimal: str) -> float:
    """The cell's value, or NaN. The `decimal` mark settles only the spellings that have two readings."""
    if not isinstance(cell, str):
        return cell
    if decimal == "." and _PLAIN.fullmatch(cell):
        return float(cell)
    bare = _bare(cell)
    value = _read(bare, decimal)
    if value is None:
        value = _read(bare, "," if decimal == "." else ".")
    if value is None:
        return math.nan
    return value / 100 if cell.endswith(("%", "％")) else value  # as a spreadsheet takes it


def kind(cell: Cell) -> str:
    if not isinstance(cell, str) or _PLAIN.fullmatch(cell):
        return NUMBER
    if not cell:
        return EMPTY
    if cell in MISSING_MARKS:
        return MISSING
    if len(cell) > 400 or not _HAS_DIGIT.search(cell):
        return TEXT
    if _SPELLED[","].fullmatch(cell):
        return NUMBER
    if looks_temporal(cell):
        return DATE
    return TEXT if math.isnan(number(cell, ".")) else NUMBER


def decimal_clues(cells: Iterable[Cell]) -> tuple[set[str], str | None]:
    """The decimal marks that the cells prove, and a cell such as 1,234 that could have either."""
    proven, doubtful = set(), None
    for cell in cells:
        if isinstance(cell, str) and ("," in cell or ("." in cell and "." not in proven)):
            bare = _bare(cell)
            marks = [mark for mark, pattern in _SPELLED.items() if pattern.fullmatch(bare)]
            if len(marks) == 1:
                proven.add(marks[0])
            elif marks and "," not in (doubtful or ""):
                doubtful = cell
    return proven, doubtful


def doubtful_mark(text: str) -> AmbiguousFile:
    message = tr("“{text}” can be read in two ways. Set the decimal mark: a comma or a point.", text=text)
    return AmbiguousFile(message, "decimal", {",": tr("comma (1,5)"), ".": tr("point (1.5)")})


def decimal_marks(columns: Iterable[Sequence[Cell]]) -> list[str]:
    """Each column's decimal mark: from its own cells where they show it, and otherwise from the other columns."""
    clues = [(cells, *decimal_clues(cells)) for cells in columns]
    everywhere = set().union(*(proven for _, proven, _ in clues))
    marks = []
    for cells, proven, doubtful in clues:
        known = proven or everywhere
        if len(known) != 1 and doubtful:
            # 1.234 is taken at its word, unless it stands among whole hundreds such as 987.
            hundreds = (isinstance(cell, str) and len(cell) == 3 and cell.isdigit() for cell in cells)
            if "," in doubtful or any(hundreds):
                raise doubtful_mark(doubtful)
        marks.append("," if known == {","} else ".")
    return marks
