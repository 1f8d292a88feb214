"""What kind of file this is. The content decides, since instruments write text under any suffix, .xls included."""

import io
import re
from enum import Enum, auto
from pathlib import Path
from typing import BinaryIO

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.base.paths import PathLike


class Format(Enum):
    TEXT = auto()
    ZIP = auto()  # a workbook, NumPy's archive or a project
    XLS = auto()
    NUMPY = auto()
    MATLAB = auto()
    PARQUET = auto()
    MODEL = auto()
    JSON = auto()


_START_BYTES, _END_BYTES = 4000, 40
_START = rb"(?:\xef\xbb\xbf)?\s*"
_READABLE = {
    rb"PK\x03\x04": Format.ZIP,
    rb"\xd0\xcf\x11\xe0": Format.XLS,
    rb"\x93NUMPY": Format.NUMPY,
    rb"MATLAB [57]\.[03] MAT": Format.MATLAB,
    rb"PAR1[\x00-\x1f]": Format.PARQUET,
    _START + rb'\{\s*"format":\s*"splinefit-model"': Format.MODEL,
    _START + rb'(?:\{\s*"[^"\n]*"\s*:|\[\s*[\[{])': Format.JSON,
}
_FOREIGN = {
    rb"(?s)" + _START + rb"##TITLE ?=.{0,2000}##JCAMP": "JCAMP-DX",
    rb"\x89HDF": "HDF5",
    rb"CDF[\x01\x02\x05]": "NetCDF",
    rb"SQLite format 3": "SQLite",
    rb"TDSm": "TDMS",
    rb"SIMPLE  = +T": "FITS",
    rb"ARROW1": "Arrow",
    rb"CPYU?A \d": "Origin",
    rb"\$FL[23]@": "SPSS",
    rb"%PDF-": "PDF",
    rb"\{\\rtf": "RTF",
    rb"\x1f\x8b": "gzip",
    rb"\x89PNG": "PNG",
    rb"\xff\xd8\xff": "JPEG",
}


def refusal(name: str) -> InputError:
    return InputError(tr("{name} files cannot be read. Export the table as CSV or as a workbook.", name=name))


def format_of(path: PathLike, file: BinaryIO) -> Format:
    """Raises for a format that has structure of its own, since its numbers would make a table of nonsense."""
    size = file.seek(0, io.SEEK_END)
    file.seek(max(size - _END_BYTES, 0))
    tail = file.read().rstrip()
    file.seek(0)
    head = file.read(_START_BYTES)
    file.seek(0)
    if Path(path).suffix.lower() == ".mat" and b"\0" in head[:4]:  # version 4 has no signature
        return Format.MATLAB
    for pattern, name in _FOREIGN.items():
        if re.match(pattern, head):
            raise refusal(name)
    # Markup that ends in something else is only the preamble of a table.
    if re.match(_START + rb"<[?!A-Za-z]", head) and re.search(rb"</[^<>]+>$", tail):
        raise refusal("HTML" if b"<html" in head.lower() else "XML")
    kind = next((kind for pattern, kind in _READABLE.items() if re.match(pattern, head)), Format.TEXT)
    is_preamble = kind == Format.JSON and not re.search(rb'[\]}"\[{]', tail)
    return Format.TEXT if is_preamble else kind
