"""Column names, from the rows above a table."""

import re
from itertools import takewhile

from splinefit_gui.data.reading.blocks import Block, Row
from splinefit_gui.data.reading.cells import MISSING_MARKS, NUMBER, TEXT, Cell, kind

_SYMBOL = (
    r"(?:[GMkhdcmuµμnp]?(?:m|g|s|A|K|V|W|J|N|Pa|Hz|Ω|[Oo]hms?|F|H|T|S|C|[lL]|mol|bar|eV|Wh|Ah|Nm|B)"
    r"|h|hr|min|sec|days?|years?|rpm|rad|deg ?[CF]?|°[CF]?|℃|%|ppm|ppb|psi|ft|in|lbs?|mph|bits|units?|counts?|USD|EUR|#|1)"
    r"(?:\^?-?\d|[²³])?"
)
_UNIT = re.compile(rf"[(\[].*[)\]]|{_SYMBOL}(?: ?[/·*. ] ?{_SYMBOL}){{0,3}}|-")
_RULE = re.compile(r"[-=_:+|*~\s]+")


def label(cell: Cell) -> str:
    """A cell as a name: one line, with nothing invisible in it."""
    text = " ".join((cell if isinstance(cell, str) else f"{cell:.15g}").split())
    text = text[1:] if re.match(r"'[-=+@]", text) else text  # the apostrophe only keeps a spreadsheet from calculating
    return "".join(filter(str.isprintable, text))[:200]


def _realigned(row: Row, block: Block) -> Row:
    """Spaces both separate names and occur within them, so the words are regrouped to match the columns."""
    first = block.rows[0]
    if not row.aligned or len(row.cells) == len(first.cells):
        return row
    for pattern in (r"\s{2,}|\t", r"\s+(?![\s(\[])"):
        if len(cells := re.split(pattern, row.aligned.strip())) == len(first.cells):
            break
    else:
        if "  " not in row.aligned.strip():
            if len(row.cells) != len(first.cells) - 1 or row.comment:
                return row._replace(shape="")
            cells = ["", *row.cells]  # R and pandas leave the row labels unnamed
        else:
            spans = [match.span() for match in re.finditer(r"\S+", first.aligned)]
            cells = [""] * len(spans)
            for word in list(re.finditer(r"\S+", row.aligned))[:200]:
                overlaps = [min(end, word.end()) - max(start, word.start()) for start, end in spans]
                nearest = overlaps.index(max(overlaps))
                cells[nearest] = f"{cells[nearest]} {word[0]}".strip()
    return row._replace(cells=cells, shape="".join(map(kind, cells)).rstrip())


def _is_units(row: Row) -> bool:
    cells = [label(cell) for cell in row.cells if cell != ""]
    return 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in cells) >= len(cells) > 0 and not row.has_values()


def _nearby(block: Block) -> list[Row]:
    """The unbroken run of rows nearest above the table, nearest first."""
    rows = [row for row in reversed(block.above) if not (row.shape and _RULE.fullmatch("".join(map(label, row.cells))))]
    while rows and not rows[0].shape:
        del rows[0]
    return [_realigned(row, block) for row in takewhile(lambda row: row.shape, rows[:4])]


def find_header(block: Block) -> tuple[Row | None, Row | None]:
    """The row of names and the row of units, where there are any."""
    rows = _nearby(block)
    if block.header:
        header = _realigned(block.header, block)
        return header, next(filter(_is_units, rows), None)
    numeric = block.shape.count(NUMBER)
    # Names may be numbers, as in `x,y,2020`, or look like missing values, as in `x,NA`.
    full = [row for row in rows[:1] if TEXT in row.shape and len(row.shape) == len(block.shape) and not row.comment]
    headers = [row for row in rows if block.names_in(row) and not (row.comment and len(row.shape) > len(block.shape))]
    if not headers:
        return (full[0] if full and full[0].shape.count(TEXT) * 2 >= numeric else None), None
    best = max(headers, key=lambda row: (not _is_units(row), block.names_in(row)))
    if block.names_in(best) < block.names_in(headers[0]) or (
        best is not headers[0] and best.comment > headers[0].comment
    ):
        best = headers[0]
    return best, next((row for row in rows if row.line > best.line and _is_units(row)), None)


def column_names(header: Row | None, units: Row | None, width: int) -> list[str]:
    """A name for each column, such as `Load (kN)`; empty where the file gives none."""
    names, measures = (([*map(label, row.cells)] if row else []) + [""] * width for row in (header, units))
    return [
        f"{name} ({unit.strip('[]()')})"
        if name and unit not in ("", "#") and unit.strip("[]()") not in MISSING_MARKS
        else name
        for name, unit in zip(names[:width], measures, strict=False)
    ]


def title(block: Block, header: Row | None) -> str:
    """A lone cell above the names."""
    above = [row for row in block.above if row.shape and not row.comment and (not header or row.line < header.line)]
    return label(above[-1].aligned or above[-1].cells[0])[:60] if above and above[-1].shape in ("t", "tt") else ""
