"""Column names, from the rows above a table."""

import re
from itertools import takewhile
from typing import NamedTuple

from splinefit_gui.data.reading.blocks import Block, Row
from splinefit_gui.data.reading.cells import MISSING_MARKS, NUMBER, TEXT, is_unit, kind, label

_LAST_PART = re.compile(r"(.+?) ?([(\[][^()\[\]]*[)\]]|, ?\S+)")
LEAD_IN = re.compile(r".*:|[^\w\s]\w?")  # a word before the names, as in `Data: y x`
_RULE = re.compile(r"[-=_:+|*~\s]+")


class Heading(NamedTuple):
    """The rows that name a table's columns."""

    names: Row | None = None
    units: Row | None = None
    groups: Row | None = None  # above the names

    @property
    def rows(self) -> list[Row]:
        return [row for row in (self.groups, self.names, self.units) if row]

    def top_line(self, block: Block) -> int:
        """Where the table begins, with its heading if it has one."""
        return min((row.line for row in self.rows), default=block.rows[0].line)


def _realigned(row: Row, block: Block) -> Row:
    """Spaces both separate names and occur within them, so the words are regrouped to match the columns."""
    if not row.aligned:
        return row
    first = next((other for other in block.rows if "" not in other.cells), block.rows[0])
    if len(row.cells) == len(first.cells):
        return row
    if len(row.cells) == len(first.cells) + 1 and LEAD_IN.fullmatch(row.cells[0]):
        return row._replace(cells=row.cells[1:], shape=row.shape[1:])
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
            filled = [k for k, cell in enumerate(first.cells) if cell] if "" in first.cells else range(len(spans))
            cells = [""] * max(len(spans), len(first.cells))
            for word in list(re.finditer(r"\S+", row.aligned))[:200]:
                overlaps = [min(end, word.end()) - max(start, word.start()) for start, end in spans[: len(filled)]]
                nearest = filled[overlaps.index(max(overlaps))]
                cells[nearest] = f"{cells[nearest]} {word[0]}".strip()
    return row._replace(cells=cells, shape="".join(map(kind, cells)).rstrip())


def _nearby(block: Block) -> list[Row]:
    """The unbroken run of rows nearest above the table, nearest first."""
    rows = [row for row in reversed(block.above) if not (row.shape and _RULE.fullmatch("".join(map(label, row.cells))))]
    while rows and not rows[0].shape:
        del rows[0]
    return [_realigned(row, block) for row in takewhile(lambda row: row.shape, rows[:4])]


def _names_and_units(block: Block, rows: list[Row]) -> tuple[Row | None, Row | None]:
    """The row of names and the row of units, where there are any."""
    if block.header:
        header = _realigned(block.header, block)
        return header, next(filter(Row.is_units, rows), None)
    numeric = block.shape.count(NUMBER)
    # Names may be numbers, as in `x,y,2020`, or look like missing values, as in `x,NA`.
    full = [row for row in rows[:1] if TEXT in row.shape and len(row.shape) == len(block.shape) and not row.comment]
    headers = [row for row in rows if block.names_in(row) and not (row.comment and len(row.shape) > len(block.shape))]
    if not headers:
        return (full[0] if full and full[0].shape.count(TEXT) * 2 >= numeric else None), None
    best = max(headers, key=lambda row: (not row.is_units(), block.names_in(row)))
    names_fewer = block.names_in(best) < block.names_in(headers[0])
    is_only_comment = best.comment and not headers[0].comment
    if names_fewer or is_only_comment:
        best = headers[0]
    return best, next((row for row in rows if row.line > best.line and row.is_units()), None)


def _heads_groups(upper: Row, names: Row, block: Block) -> bool:
    """Whether `upper` is a second row of names, as against a title or a line of the preamble."""
    width = len(block.shape)
    if upper.comment or upper.aligned or TEXT not in upper.shape[1:] or len(upper.shape) > max(width, len(names.shape)):
        return False
    own = [label(cell) for cell, kind in zip(names.cells, block.shape, strict=False) if kind == NUMBER]
    needs_help = len(set(own) - {""}) < block.shape.count(NUMBER)
    is_indented = upper.shape.index(TEXT) > len(block.shape) - len(block.shape.lstrip())
    is_merged = any(a == b != "" for a, b in zip(upper.cells, names.cells, strict=False)) and upper.cells != names.cells
    return needs_help or is_indented or is_merged or (width > 2 and upper.shape == TEXT * width)


def _two_rows(upper: Row, lower: Row, units: Row | None, block: Block) -> Heading:
    """An upper row that names every column by itself leaves the lower one only to qualify the names."""
    pairs = zip(row_labels(upper, len(block.shape)), row_labels(lower, len(block.shape)), block.shape, strict=True)
    own = {high for high, low, kind in pairs if kind == NUMBER and high not in ("", low)}
    return (
        Heading(upper, lower) if len(own) == block.shape.count(NUMBER) and not units else Heading(lower, units, upper)
    )


def find_heading(block: Block) -> Heading:
    rows = _nearby(block)
    names, units = _names_and_units(block, rows)
    if names and not block.header:
        for upper in rows:
            if upper.line == names.line - 1 and _heads_groups(upper, names, block):
                return _two_rows(upper, names, units, block)
        for lower in rows:
            # A second row of names may name only some columns, as min and max do under a single name.
            if lower.line == names.line + 1 and lower is not units and block.names_in(lower) and not lower.comment:
                return (
                    _two_rows(names, lower, units, block)
                    if _heads_groups(names, lower, block)
                    else Heading(names, units)
                )
    return Heading(names, units)


def row_labels(row: Row | None, width: int) -> list[str]:
    return [*map(label, row.cells if row else ()), *[""] * width][:width]


def _without_unit(name: str) -> str:
    match = _LAST_PART.fullmatch(name)
    return match[1] if match and is_unit(match[2].strip("([]) ,/")) else name


def column_names(heading: Heading, width: int) -> list[str]:
    """A name for each column, such as `Inlet pressure (kPa)`; empty where the file gives none."""
    names, group = [], ""
    for name, unit, upper in zip(*(row_labels(row, width) for row in heading), strict=True):
        group = upper or (group if name else "")  # a group's name stands over the first of its columns
        name = name if group == name else f"{group} {name}".strip()
        if name and unit not in ("", "#") and (bare := unit.strip("[]()")) not in MISSING_MARKS:
            name = f"{_without_unit(name)} ({bare})"
        names.append(name)
    return names


def title(block: Block, heading: Heading) -> str:
    """A lone cell above the names."""
    top = heading.top_line(block)
    above = [row for row in block.above if row.shape and not row.comment and row.line < top]
    return label(above[-1].aligned or above[-1].text)[:60] if above and above[-1].shape.strip() in ("t", "tt") else ""
