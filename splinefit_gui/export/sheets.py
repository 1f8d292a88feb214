"""Writing workbooks in which numbers keep every digit and text stays text."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.base.paths import PathLike, replacing

_MOST_ROWS, _MOST_COLUMNS = 1_048_576, 16_384
DATE_FORMAT = "yyyy-mm-dd hh:mm:ss"
DAY, DAY_OF_1970 = 86400, 25569
FIRST_DATE = (61 - DAY_OF_1970) * DAY  # before March 1900, spreadsheets count days wrongly or not at all


class Exact(float):
    """XlsxWriter formats numbers to 16 digits, one too few to tell every two timestamps apart."""

    def __format__(self, _: str) -> str:
        return repr(float(self)).upper().removesuffix(".0")


def serial_day(seconds: float) -> float:
    return seconds / DAY + DAY_OF_1970


def require_room(rows: int, columns: int) -> None:
    if rows > _MOST_ROWS or columns > _MOST_COLUMNS:
        raise InputError(tr("This is too large for an Excel sheet."))


@contextmanager
def workbook(path: PathLike) -> Iterator[Any]:
    import xlsxwriter

    content = io.BytesIO()
    book = xlsxwriter.Workbook(content, {"in_memory": True})
    yield book
    book.close()
    with replacing(path) as scratch:
        scratch.write_bytes(content.getvalue())


def add_notes(book: Any, title: str, sentences: Iterable[str]) -> None:
    sheet = book.add_worksheet(title)
    for row, sentence in enumerate(sentences):
        sheet.write_string(row, 0, sentence)


def write_names(book: Any, sheet: Any, names: list[str], row: int = 0) -> None:
    """A frozen row of column names."""
    bold = book.add_format({"bold": True, "bottom": 1})
    for column, name in enumerate(names):
        sheet.write_string(row, column, name, bold)
        sheet.set_column(column, column, min(max(len(name) + 2, 18), 40))
    sheet.freeze_panes(row + 1, 0)
