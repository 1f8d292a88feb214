"""Predictions beside a table's own columns, and any table as a file."""

import csv
import math
import re
import sys
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from splinefit_gui.base.arrays import blocks
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.base.paths import PathLike, replacing
from splinefit_gui.data.selection import column_of
from splinefit_gui.data.table import Table, unique_names
from splinefit_gui.export.sheets import Exact, require_room, workbook, write_names
from splinefit_gui.models.model import Model
from splinefit_gui.models.uncertainty import PREDICTION, USUAL_LEVEL

_FORMULA = re.compile(r"\s*(?:[=@]|[-+].*[^-+\d.,\s])", re.S)
_EPOCH, _EXCEL_EPOCH_DAYS, _DAY = datetime(1970, 1, 1), 25569, 86400


def predict_table(
    model: Model, table: Table, bands: Sequence[str] = (PREDICTION,), level: float = USUAL_LEVEL
) -> Table:
    """`table` with predictions, `in_range`, residuals for the outputs that it has, and an interval of each kind."""
    names = [*model.inputs, *model.outputs]
    unnamed = all(re.fullmatch(r"column\d*", name) for name in table.columns)
    source = table
    if unnamed and len(table.columns) in (len(model.inputs), len(names)) and model.inputs[0] not in table:
        source = Table(
            table.name, dict(zip(names, table.columns.values(), strict=False))
        )  # only order is left to go by
    x = np.column_stack([column_of(source, name) for name in model.inputs])
    predicted = dict(zip(model.outputs, model.predict_columns(x).T, strict=True))
    added = {f"{name}_predicted": values for name, values in predicted.items()}
    added["in_range"] = model.in_range(x).astype(float)
    for name, values in predicted.items():
        if name in source and source.find(name) not in map(source.find, model.inputs):
            added[f"{name}_residual"] = source[name] - values
    for kind in bands:
        if (bounds := model.band_columns(x, kind, level)) is not None:
            for k, name in enumerate(model.outputs):
                stem = f"{name}_{kind}{100 * level:g}"
                added[f"{stem}_low"], added[f"{stem}_high"] = bounds[:, :, k]
    order = unique_names([*table.order, *added])
    columns = table.columns | dict(zip(order[len(table.order) :], added.values(), strict=True))
    return Table(table.name, columns, table.dates, table.texts, tuple(order), table.summary)


def _as_text(text: str) -> str:
    """A spreadsheet would run a CSV cell that looks like a formula, but not after an apostrophe."""
    return "'" + text if _FORMULA.match(text) else text


def _cells(table: Table, name: str, rows: slice) -> list[str]:
    if name in table.texts:
        return [_as_text(str(text)) for text in table.texts[name][rows]]
    values = table.columns[name][rows].tolist()
    if name in table.dates and not any(abs(value) > 6e10 for value in values):
        moments = ("" if math.isnan(value) else str(_EPOCH + timedelta(seconds=value)) for value in values)
        return [moment.removesuffix(" 00:00:00") for moment in moments]
    return ["" if math.isnan(value) else repr(value).removesuffix(".0") for value in values]


def _write_csv(table: Table, file: TextIO) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(_as_text, table.order))
    for rows in blocks(len(table), 5000):
        checkpoint()
        writer.writerows(zip(*(_cells(table, name, rows) for name in table.order), strict=True))


def add_sheet(book: Any, title: str, table: Table) -> None:
    require_room(len(table) + 1, len(table.order))
    sheet, date = book.add_worksheet(title), book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
    write_names(book, sheet, list(table.order))
    for column, name in enumerate(table.order):
        for row, value in enumerate((table.texts[name] if name in table.texts else table.columns[name]).tolist(), 1):
            checkpoint()
            if isinstance(value, str):
                sheet.write_string(row, column, value)
            elif math.isfinite(value) and name in table.dates:
                sheet.write_number(row, column, Exact(value / _DAY + _EXCEL_EPOCH_DAYS), date)
            elif math.isfinite(value):
                sheet.write_number(row, column, Exact(value))


def write_table(table: Table, path: PathLike | None) -> None:
    """As a workbook if `path` ends in .xlsx, and otherwise as CSV. None is the standard output."""
    if path is None:
        _write_csv(table, sys.stdout)
    elif Path(path).suffix.lower() == ".xlsx":
        with workbook(path) as book:
            add_sheet(book, "Data", table)
    else:
        # Excel takes a CSV for UTF-8 only if it has a byte-order mark, which trips other programs: use it if needed.
        plain = all("".join(map(str, texts)).isascii() for texts in (table.order, *table.texts.values()))
        with (
            replacing(path) as scratch,
            scratch.open("w", encoding="utf-8" if plain else "utf-8-sig", newline="") as file,
        ):
            _write_csv(table, file)
