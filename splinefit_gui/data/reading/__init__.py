"""Users' files, as they are, to tables. Libraries decode and parse; this package finds the table."""

import hashlib
import io
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.base.parallel import Stopped
from splinefit_gui.base.paths import PathLike, cannot_open
from splinefit_gui.data.reading.cells import label
from splinefit_gui.data.reading.formats import Format, format_of, refusal
from splinefit_gui.data.reading.options import MOST_BYTES, MOST_UNPACKED_BYTES, ReadOptions, require_at_most
from splinefit_gui.data.reading.records import read_json, read_parquet
from splinefit_gui.data.reading.sheet_facts import sheet_facts
from splinefit_gui.data.reading.source import SAMPLE_BYTES, Source, find_encoding, telling_words
from splinefit_gui.data.reading.text import read_delimited
from splinefit_gui.data.reading.variables import read_matlab, read_numpy
from splinefit_gui.data.reading.workbooks import read_workbook
from splinefit_gui.data.table import Table, listed, unique_names, varies

SUFFIXES = (
    ".csv",
    ".tsv",
    ".txt",
    ".dat",
    ".xlsx",
    ".xlsm",
    ".xlsb",
    ".xls",
    ".ods",
    ".mat",
    ".npy",
    ".npz",
    ".parquet",
    ".json",
)

_AUTOMATIC = ReadOptions()


@contextmanager
def _opened(path: PathLike) -> Iterator[BinaryIO]:
    try:
        with Path(path).open("rb") as file:
            yield file if file.seekable() else io.BytesIO(file.read(MOST_BYTES + 1))
    except OSError as error:
        raise cannot_open(path, error) from error


def _read_zip(content: bytes, options: ReadOptions, progress: Callable[[float], None]) -> list[Table]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        unpacked, names = sum(member.file_size for member in archive.infolist()), archive.namelist()
        require_at_most(unpacked, MOST_UNPACKED_BYTES, tr("bytes when unpacked"))
        if all(name.endswith(".npy") for name in names):
            return read_numpy(content, options)
        if "project.json" in names:
            raise InputError(tr("This is a SplineFit project, not a data file."))
        if not any(name.startswith("xl/") or name == "content.xml" for name in names):
            raise refusal("Word" if "word/document.xml" in names else "ZIP")
        return read_workbook(content, sheet_facts(archive), options, progress)


def _read_structured(
    kind: Format, path: PathLike, content: bytes, options: ReadOptions, progress: Callable[[float], None]
) -> list[Table]:
    match kind:
        case Format.MODEL:
            raise InputError(tr("This is a SplineFit model, not a data file."))
        case Format.ZIP:
            return _read_zip(content, options, progress)
        case Format.XLS:
            return read_workbook(content, {}, options, progress)
        case Format.MATLAB:
            return read_matlab(path, content, options)
    return {Format.NUMPY: read_numpy, Format.PARQUET: read_parquet, Format.JSON: read_json}[kind](content, options)


def _checksum(file: BinaryIO) -> str:
    file.seek(0)
    return str(hashlib.file_digest(file, "sha256").hexdigest())  # type: ignore[call-overload]


def _named(tables: list[Table], source: str) -> list[Table]:
    if not tables:
        raise InputError(tr("No table of numbers was found in {source}.", source=source))
    names = unique_names(table.name or source for table in tables)
    tables = [replace(table, name=name) for table, name in zip(tables, names, strict=True)]
    return [_among(table, names) for table in tables] if len(tables) > 1 else tables


def _among(table: Table, names: list[str]) -> Table:
    others = listed((name for name in names if name != table.name), 5)
    note = tr("This is the table “{name}”. The file also has: {others}.", name=table.name, others=others)
    return replace(table, notes=(note, *table.notes))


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
        kind, head = format_of(path, file), file.read(SAMPLE_BYTES)
        if kind != Format.TEXT:
            content = head + file.read()
            try:
                tables = _read_structured(kind, path, content, options, progress)
            except (InputError, Stopped, KeyboardInterrupt, SystemExit):
                raise
            except BaseException as error:  # these parsers raise nearly anything; a Rust panic is not an Exception
                message = tr("{path} is damaged, protected or in a form that cannot be read.", path=path)
                raise InputError(message) from error
        else:
            encoding = find_encoding(head, options.encoding)
            tables = read_delimited(Source(file, encoding), options, encoding, progress)
        checksums = {Path(path).name: _checksum(file)}
    progress(1.0)
    return _named([replace(table, checksums=checksums) for table in tables], Path(path).name)


def read_text(text: str, options: ReadOptions = _AUTOMATIC) -> list[Table]:
    """Every table in pasted cells."""
    source = Source(io.BytesIO(text.encode(errors="replace")), "utf-8")
    return _named(read_delimited(source, options, "", lambda _: None), tr("the pasted text"))


def _promise(table: Table) -> tuple[bool, bool, int]:
    varying = sum(map(varies, table.columns.values()))
    return not table.hidden, varying > 1, len(table) * varying


def choose_table(tables: Sequence[Table], wanted: str | None = None) -> Table:
    """The table with this name, or this number from 1. By default, the visible one with the most numbers that vary."""
    if wanted is None or wanted == "":
        return tables[0] if len(tables) == 1 else max(tables, key=_promise)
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
        A text file, a workbook, JSON records, or a Parquet, MATLAB or NumPy file.
    table : str, optional
        Which table or sheet: its name, or its number from 1.
    header_row : int, optional
        The line with the column names, from 1; or 0 for none.
    separator, decimal, encoding : str, optional
    missing : str or float, optional
        A marker for missing values, such as -200.
    date_order : {"dmy", "mdy"}, optional
    rows_follow : str, optional
        For a square grid in a MATLAB or NumPy file: the vector that runs down its rows.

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
        kind, head = format_of(path, file), file.read(SAMPLE_BYTES)
    if kind != Format.TEXT:
        return ""
    text = head.decode(find_encoding(head, options.encoding), "replace").removeprefix("\ufeff")
    return "\n".join(line[:1000] for line in re.split(r"\r\n?|\n", text)[:60])


def names_by_encoding(path: PathLike, encodings: Iterable[str]) -> dict[str, str]:
    """How each encoding reads the first words in which they differ. Nothing for a file of plain ASCII."""
    with _opened(path) as file:
        kind, head = format_of(path, file), file.read(SAMPLE_BYTES)
    if head.isascii() or b"\0" in head or kind != Format.TEXT:
        return {}
    words = b", ".join(telling_words(head)[:3])
    return {encoding: label(words.decode(encoding, "replace"))[:30] for encoding in encodings}


def is_model(path: PathLike) -> bool:
    """Whether this is a file that `Model.save` wrote."""
    with suppress(InputError), _opened(path) as file:
        return format_of(path, file) == Format.MODEL
    return False
