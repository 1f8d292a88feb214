"""What kind of file this is. The content decides, since instruments write text under any suffix, .xls included."""

import re
from enum import Enum, auto
from pathlib import Path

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
    rb"(?i)" + _START + rb"<(?:!doctype html|html)": "HTML",
    rb"(?s)" + _START + rb"<(?:\?xml|[A-Za-z][^<>]*>\s*<[A-Za-z][^<>]*>.*</)": "XML",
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


def format_of(path: PathLike, head: bytes) -> Format:
    """Raises for a format that has structure of its own, since its numbers would make a table of nonsense."""
    if Path(path).suffix.lower() == ".mat" and b"\0" in head[:4]:  # version 4 has no signature
        return Format.MATLAB
    for pattern, name in _FOREIGN.items():
        if re.match(pattern, head):
            raise refusal(name)
    return next((kind for pattern, kind in _READABLE.items() if re.match(pattern, head)), Format.TEXT)
