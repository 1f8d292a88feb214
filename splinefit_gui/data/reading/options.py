"""What a user can say about how a file is read, and how large a file may be."""

from dataclasses import dataclass
from typing import Any

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr

MOST_BYTES = 2_000_000_000
MOST_ROWS = 25_000_000
MOST_COLUMNS = 20_000
MOST_UNPACKED_BYTES = 1_000_000_000
MOST_SHEET_CELLS = 30_000_000

SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class ReadOptions:
    """None leaves a choice to the reader."""

    table: str | None = None  # a name, or a number from 1
    header_row: int | None = None  # a line number from 1, or 0 for no header
    separator: str | None = None  # a character, "tab" or "space"
    decimal: str | None = None
    encoding: str | None = None
    missing: str | None = None
    date_order: str | None = None  # "dmy" or "mdy"
    rows_follow: str | None = None  # the variable that runs down the rows of a square grid

    def __post_init__(self) -> None:
        separator = SEPARATOR_NAMES.get(self.separator or "", self.separator or ",")
        if len(separator) != 1 or separator in '"\r\n\0':
            raise InputError(tr("The separator must be one character, “tab” or “space”."))
        if self.decimal not in (None, ".", ","):
            raise InputError(tr("The decimal mark must be “.” or “,”."))
        if self.date_order not in (None, "dmy", "mdy"):
            raise InputError(tr("The date order must be “dmy” or “mdy”."))
        if (self.header_row or 0) < 0:
            raise InputError(tr("The header row must be a line number, or 0 for none."))


class AmbiguousFile(InputError):
    """The file has two readings. Setting the field `option` of ReadOptions to one of `choices` settles it."""

    def __init__(self, message: str, option: str, choices: dict[Any, str]) -> None:
        super().__init__(message)
        self.option = option
        self.choices = choices  # each with the words for it


def require_at_most(count: int, most: int, unit: str) -> None:
    if count > most:
        raise InputError(tr("The file is too large: the limit is {most:,} {unit}.", most=most, unit=unit))
