"""Excel and OpenDocument workbooks."""

import datetime
import io
import re
import zipfile
from collections.abc import Callable
from dataclasses import replace

from splinefit_gui.base.language import tr
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.data.reading.assembly import assemble
from splinefit_gui.data.reading.blocks import BlockFinder, make_row
from splinefit_gui.data.reading.cells import Cell
from splinefit_gui.data.reading.options import MOST_SHEET_CELLS, ReadOptions, require_at_most
from splinefit_gui.data.table import Table

_EXTENT = re.compile(rb'<(?:\w+:)?dimension ref="(?:\w+:)?([A-Z]{1,3})([0-9]{1,10})"')


def require_modest_sheets(archive: zipfile.ZipFile) -> None:
    """A sheet is loaded as a full rectangle, so one cell in a far corner could exhaust the memory."""
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and name.endswith(".xml"):
            with archive.open(name) as sheet:
                extent = _EXTENT.search(sheet.read(8192))
            if extent:
                width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(extent[1])))
                require_at_most(width * int(extent[2]), MOST_SHEET_CELLS, tr("cells"))


def _cell(value: object) -> Cell:
    if isinstance(value, float):
        return value
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    return float(value) if isinstance(value, int) else str(value).strip()


def read_workbook(content: bytes, options: ReadOptions, progress: Callable[[float], None]) -> list[Table]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum

    tables = []
    with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
        names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        for position, name in enumerate(names):
            sheet, finder = book.get_sheet_by_name(name, load_merged_cells=False), BlockFinder(options.header_row)
            if sheet.end is None:
                continue
            require_at_most((sheet.end[0] + 1) * (sheet.end[1] + 1), MOST_SHEET_CELLS, tr("cells"))
            for line, values in enumerate(sheet.iter_rows(), 1):
                if line % 100 == 1:
                    checkpoint()
                    progress((position + (line - 1) / (sheet.end[0] + 1)) / len(names))
                finder.add(make_row(line, list(map(_cell, values)), options.missing))
            found = assemble(finder, options, tr("sheet “{name}”", name=name))
            tables += [replace(table, name=name) for table in found]
    return tables
