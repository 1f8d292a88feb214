"""Users' files, as they are, to tables. Libraries decode and parse; this package finds the table."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.base.parallel import Stopped
from splinefit_gui.base.paths import PathLike, cannot_open
from splinefit_gui.data.reading.options import MOST_BYTES, MOST_UNPACKED_BYTES, ReadOptions, require_at_most
from splinefit_gui.data.reading.source import SAMPLE_BYTES, Source, find_encoding
from splinefit_gui.data.reading.text import read_delimited
from splinefit_gui.data.reading.variables import read_matlab, read_numpy
from splinefit_gui.data.reading.workbooks import read_workbook, require_modest_sheets
from splinefit_gui.data.table import Table, listed, unique_names

SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".mat", ".npy", ".npz")

_ZIP, _XLS, _NUMPY, _MATLAB = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x93NUMPY", (b"MATLAB 5.0 MAT", b"MATLAB 7.3 MAT")
_AUTOMATIC = ReadOptions()


@contextmanager
def _opened(path: PathLike) -> Iterator[BinaryIO]:
    try:
        with Path(path).open("rb") as file:
            yield file if file.seekable() else io.BytesIO(file.read(MOST_BYTES + 1))
    except OSError as error:
        raise cannot_open(path, error) from error


def _is_binary(path: PathLike, content: bytes) -> bool:
    """By content, since instruments write text under any suffix, .xls included."""
    old_matlab = Path(path).suffix.lower() == ".mat" and b"\0" in content[:4]  # version 4 has no signature
    return content.startswith((_ZIP, _XLS, _NUMPY, *_MATLAB)) or old_matlab


def _read_binary(content: bytes, options: ReadOptions, progress: Callable[[float], None]) -> list[Table]:
    if content.startswith(_ZIP):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            require_at_most(unpacked, MOST_UNPACKED_BYTES, tr("bytes when unpacked"))
            if all(name.endswith(".npy") for name in archive.namelist()):
                return read_numpy(content, options)
            require_modest_sheets(archive)
    if content.startswith((_ZIP, _XLS)):
        return read_workbook(content, options, progress)
    return (read_numpy if content.startswith(_NUMPY) else read_matlab)(content, options)


def _named(tables: list[Table], source: str) -> list[Table]:
    if not tables:
        raise InputError(tr("No table of numbers was found in {source}.", source=source))
    names = unique_names(table.name or source for table in tables)
    return [replace(table, name=name) for table, name in zip(tables, names, strict=True)]


def read_tables(
    path: PathLike, options: ReadOptions = _AUTOMATIC, progress: Callable[[float], None] | None = None
) -> list[Table]:
    """Read every table in a file.

    Parameters
    ----------
    path : path-like
    options : ReadOptions
        Whatever the reader should not find out for itself.
    progress : callable, optional
        Is given the fraction that has been read.

    Returns
    -------
    list of Table
    """
    progress = progress or (lambda _: None)
    with _opened(path) as file:
        require_at_most(file.seek(0, io.SEEK_END), MOST_BYTES, tr("bytes"))
        file.seek(0)
        head = file.read(SAMPLE_BYTES)
        if _is_binary(path, head):
            content = head + file.read()
            try:
                tables = _read_binary(content, options, progress)
            except (InputError, Stopped, KeyboardInterrupt, SystemExit):
                raise
            except BaseException as error:  # these parsers raise nearly anything; a Rust panic is not an Exception
                message = tr("{path} is damaged, protected or in a form that cannot be read.", path=path)
                raise InputError(message) from error
        else:
            encoding = find_encoding(head, options.encoding)
            tables = read_delimited(Source(file, encoding), options, encoding, progress)
    progress(1.0)
    return _named(tables, Path(path).name)


def read_text(text: str, options: ReadOptions = _AUTOMATIC) -> list[Table]:
    """Every table in pasted cells."""
    source = Source(io.BytesIO(text.encode(errors="replace")), "utf-8")
    return _named(read_delimited(source, options, "", lambda _: None), tr("the pasted text"))


def choose_table(tables: Sequence[Table], wanted: str | None = None) -> Table:
    """The table with this name, or this number from 1. By default, the first of those with the most numbers."""
    if wanted is None or wanted == "":
        return max(tables, key=lambda table: (len(table.columns) > 1, len(table) * len(table.columns)))
    by_number = {str(number): table for number, table in enumerate(tables, 1)}
    known = by_number | {table.name.casefold(): table for table in tables} | {table.name: table for table in tables}
    for key in (str(wanted), str(wanted).strip().casefold()):
        if key in known:
            return known[key]
    names = listed(table.name for table in tables)
    raise InputError(tr("There is no table “{name}”. Choose from: {names}.", name=wanted, names=names))


def read_table(path: PathLike, **options: Any) -> Table:
    """Read one table of a file. Whatever is not given is found automatically.

    Parameters
    ----------
    path : path-like
        A text file, a workbook, or a .mat, .npy or .npz file.
    table : str, optional
        Which table or sheet: its name, or its number from 1.
    header_row : int, optional
        The line with the column names, from 1; or 0 for none.
    separator, decimal, encoding : str, optional
    missing : str or float, optional
        A marker for missing values, such as -200.
    date_order : {"dmy", "mdy"}, optional

    Returns
    -------
    Table
        `table["name"]` is a numeric column, with NaN for a missing value and dates as seconds since 1970.

    Raises
    ------
    InputError
        If the file cannot be read, or is ambiguous.
    """
    if options.get("missing") is not None:
        options["missing"] = str(options["missing"])
    chosen = ReadOptions(**options)
    return choose_table(read_tables(path, chosen), chosen.table)


def preview_text(path: PathLike, options: ReadOptions = _AUTOMATIC) -> str:
    """The first lines as they are decoded, or nothing if the file is not text."""
    with _opened(path) as file:
        head = file.read(SAMPLE_BYTES)
    if _is_binary(path, head):
        return ""
    text = head.decode(find_encoding(head, options.encoding), "replace").removeprefix("\ufeff")
    return "\n".join(line[:1000] for line in re.split(r"\r\n?|\n", text)[:60])
