"""Excel and OpenDocument workbooks."""

import datetime
import io
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from splinefit_gui.base.language import tr
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.data.reading.assembly import assemble
from splinefit_gui.data.reading.blocks import BlockFinder, make_row
from splinefit_gui.data.reading.cells import UNCALCULATED, Cell
from splinefit_gui.data.reading.options import MOST_SHEET_CELLS, ReadOptions, require_at_most
from splinefit_gui.data.reading.sheet_facts import Place, SheetFacts
from splinefit_gui.data.table import Table


def _cell(value: object) -> Cell:
    if isinstance(value, float):
        return value
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    return float(value) if isinstance(value, int) else str(value).strip()


def _elapsed(moment: datetime.date) -> str:
    """A time past 24 hours arrives as a day in 1900, a year in which spreadsheets count a 29th of February."""
    hours = 24 * (moment.timetuple().tm_yday + (moment.month > 2)) + getattr(moment, "hour", 0)
    return f"{hours}:{moment:%M:%S.%f}".removesuffix(".000000")


def _restore_elapsed_times(rows: list[list[Any]]) -> None:
    days = [(row, k) for row in rows for k, value in enumerate(row) if isinstance(value, datetime.date)]
    calendars = {k for row, k in days if row[k].year != 1900}
    for row, k in days:
        if k not in calendars:
            row[k] = _elapsed(row[k])


def _rows(sheet: Any, merged: Sequence[tuple[Place, Place]], facts: SheetFacts) -> list[list[Any]]:
    """The cells as someone who looks at the sheet would take them."""
    rows = sheet.to_python(skip_empty_area=False)
    _restore_elapsed_times(rows)
    for (top, left), (bottom, _) in merged:
        for row in rows[top + 1 : bottom + 1] if left < len(rows[0]) else ():
            row[left] = rows[top][left]
    for line, place in facts.uncalculated:
        if line < len(rows):
            rows[line] += [""] * (place + 1 - len(rows[line]))
            rows[line][place] = UNCALCULATED
    return rows


def _on_sheet(table: Table, sheet: str, is_alone: bool, is_hidden: bool, facts: SheetFacts) -> Table:
    notes = [tr("The sheet “{name}” is hidden.", name=sheet)] if is_hidden else []
    if facts.hidden_rows:
        notes.append(tr("Rows that the sheet hides are read too: {count:,}.", count=facts.hidden_rows))
    name = f"{sheet}: {table.name}" if table.name and not is_alone else sheet
    return replace(table, name=name, hidden=is_hidden, notes=(*notes, *table.notes))


def read_workbook(
    content: bytes, facts: Mapping[str, SheetFacts], options: ReadOptions, progress: Callable[[float], None]
) -> list[Table]:
    from python_calamine import CalamineWorkbook, MergedCellsNotSupported, SheetTypeEnum, SheetVisibleEnum

    tables = []
    with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
        sheets = [about for about in book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
        for position, about in enumerate(sheets):
            own, finder = facts.get(about.name, SheetFacts()), BlockFinder(options.header_row)
            try:
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=True)
                merged: Sequence[tuple[Place, Place]] = sheet.merged_cell_ranges or ()
            except MergedCellsNotSupported:
                sheet, merged = book.get_sheet_by_name(about.name, load_merged_cells=False), own.merged
            if sheet.end is None:
                continue
            require_at_most((sheet.end[0] + 1) * (sheet.end[1] + 1), MOST_SHEET_CELLS, tr("cells"))
            for line, values in enumerate(_rows(sheet, merged, own), 1):
                if line % 100 == 1:
                    checkpoint()
                    progress((position + (line - 1) / (sheet.end[0] + 1)) / len(sheets))
                finder.add(make_row(line, list(map(_cell, values)), options.missing))
            found = assemble(finder, options, tr("sheet “{name}”", name=about.name))
            is_hidden = about.visible != SheetVisibleEnum.Visible
            tables += [_on_sheet(table, about.name, table is found[0], is_hidden, own) for table in found]
    return tables
