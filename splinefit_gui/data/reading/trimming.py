"""The rows of a block that are not measurements: totals, a leading count, and rows that have slipped."""

import math
import re
import statistics

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.reading.blocks import NO_READING, Block, Row
from splinefit_gui.data.reading.cells import EMPTY, NUMBER, TEXT, VALUES, number
from splinefit_gui.data.reading.columns import column_kinds

_CENTRE = r"mean|average|avg|median|mittelwert|moyenne|平均值?"
_SUMMARY = re.compile(
    rf"(?i)(?:(?:grand |sub)?totals?|sum|std\.? ?dev|sd|summe|gesamt|合计|总计|(?P<centre>{_CENTRE})):?"
)
_LAST_ROWS = 5  # that may be totals


def _numbers_above(row: Row, block: Block) -> list[tuple[float, list[float]]]:
    """Each number of `row`, with those of the measurements in its column."""
    rows = [other for other in block.rows if other.line < row.line and not any(map(_is_summary_word, other.cells))]
    return [
        (number(row.cells[k], "."), [number(other.cells[k], ".") for other in rows if other.shape[k : k + 1] == NUMBER])
        for k, kind in enumerate(row.shape)
        if kind == NUMBER
    ]


def _is_summary_word(cell: object) -> bool:
    return isinstance(cell, str) and bool(_SUMMARY.fullmatch(cell))


def _is_central(value: float, others: list[float]) -> bool:
    rounding = 0.02 * (max(others) - min(others))
    return any(abs(value - centre(others)) <= rounding for centre in (statistics.fmean, statistics.median))


def _is_footer(row: Row, block: Block, kinds: str) -> bool:
    """A total or a remark under the data."""
    for k, cell in enumerate(row.cells):
        if not (isinstance(cell, str) and (word := _SUMMARY.fullmatch(cell))):
            continue
        if kinds[k] != TEXT:
            return True
        # Among labels, it may just be the name of a group.
        if sum(other.cells[k : k + 1] == [cell] for other in block.rows) > 1:
            return False
        if block.bulk or not word["centre"]:
            return True
        return all(_is_central(value, above) for value, above in _numbers_above(row, block) if above)
    first = len(kinds) - len(kinds.lstrip())
    if row.shape[first : first + 1] == TEXT and kinds[first] in VALUES and not NO_READING.fullmatch(row.cells[first]):
        leads = "".join(other.shape[first : first + 1] for other in block.rows[-100:])
        return TEXT not in leads.rstrip(TEXT)
    if row.shape[first : first + 1] != EMPTY or block.bulk or len(block.rows) < 4:
        return False
    # An unlabelled row that holds the sums of the rows above it.
    pairs = _numbers_above(row, block)
    return any(total for total, _ in pairs) and all(math.isclose(total, sum(above)) for total, above in pairs)


def strays(block: Block, header: Row | None, commas: bool) -> dict[int, str]:
    """Why each such line is left out. `commas` says that commas separate the cells."""
    rows, kinds = block.rows, column_kinds(block.rows, len(block.shape))
    reasons, worded = {}, [row for row in rows if TEXT in row.shape]
    for row in worded if kinds[0] in VALUES else ():
        if _is_summary_word(row.cells[0]):
            reasons[row.line] = tr("a total or a remark under the table")
        elif str(row.cells[0]).startswith("#") and row.shape[0] == TEXT:
            reasons[row.line] = tr("a comment")
    for row in [row for row in rows[:0:-1][:_LAST_ROWS] if row.line not in reasons]:
        if not _is_footer(row, block, kinds):
            break
        reasons[row.line] = tr("a total or a remark under the table")
    for row in rows:
        if row.is_adrift and len(row.cells) < len(block.shape):
            reasons.setdefault(row.line, tr("a cell is missing, and the spaces do not show which"))
    if header:
        slipped = [row for row in rows if NUMBER in row.shape[len(header.cells) :]]
        if 2 * len(slipped) <= len(rows):
            reasons |= {row.line: tr("more cells than the header") for row in slipped}
        elif commas and not header.comment and not any("." in "".join(row.cells) for row in rows[:100]):
            message = tr(
                "Line {line} has more cells than the header. Are commas also decimal marks?", line=slipped[0].line
            )
            raise InputError(message)
    elif len(rows) > 3:
        widths = {len(row.cells) for row in rows[1:]}
        if len(widths) == 1 and len(rows[0].cells) < min(widths):
            reasons[rows[0].line] = tr("fewer cells than the rows below")
    return reasons if len(reasons) < len(rows) else {}
