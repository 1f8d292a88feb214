"""A text file as a series of pieces that end at line ends. Decoding waits until a piece is examined."""

import codecs
import io
import re
import threading
from typing import BinaryIO

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.reading.options import require_at_most

SAMPLE_BYTES = 200_000
_ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("gb18030", "windows-1252", "cp932", "cp949", "big5", "windows-1251"),
]
_WESTERN = ["windows-1252", "utf-8"]
# °C or µm alone is also a valid Big5 or Cyrillic word. Those scripts are candidates only beside more than such signs.
_BEYOND_WESTERN = re.compile(rb"[\x80-\xff]{3}|[\0\x81-\x88\x8a-\x95\x97-\xaf\xb4\xb6\xb8-\xbf]")
_LONGEST_LINE = 1_000_000
_MOST_QUOTED_LINES = 20


def telling_words(head: bytes) -> list[bytes]:
    """The words that differ from one encoding to another. Among all the cells, digits would drown them."""
    words = [] if head.isascii() else re.split(rb"[\s,;]+", head)
    whole = words[:-1] if len(head) == SAMPLE_BYTES else words  # the last may be cut within a character
    return [word for word in whole if not word.isascii()]


def find_encoding(head: bytes, given: str | None) -> str:
    import chardet

    sample = head if b"\0" in head else b"".join(word + b"," for word in telling_words(head))
    candidates = _ENCODINGS if _BEYOND_WESTERN.search(sample) else _WESTERN
    encoding = (
        given or chardet.detect(sample, include_encodings=candidates, no_match_encoding=candidates[0])["encoding"]
    )
    if not encoding:
        raise InputError(tr("This is not a text file, a workbook, or a MATLAB or NumPy file."))
    try:
        b"1".decode(encoding, "replace")
    except (LookupError, ValueError) as error:
        raise InputError(tr("“{name}” is not a known encoding.", name=encoding)) from error
    return codecs.lookup(encoding).name


class Source:
    def __init__(self, file: BinaryIO, encoding: str) -> None:
        file.seek(0)
        if "1\n".encode(encoding)[-2:] != b"1\n" or b"\n" not in file.read(SAMPLE_BYTES):
            # Wide characters and old Mac line ends cannot be cut at the byte for a line feed.
            file.seek(0)
            text = io.StringIO(file.read().decode(encoding, "replace"), newline=None).read()
            file, encoding = io.BytesIO(text.encode(errors="replace")), "utf-8"
        self._file, self._encoding, self._lock = file, encoding, threading.Lock()
        self.size = file.seek(0, io.SEEK_END)

    def line_end(self, position: int) -> int:
        self._file.seek(position)
        rest = len(self._file.readline(_LONGEST_LINE + 1))
        require_at_most(rest, _LONGEST_LINE, tr("bytes in a line"))
        return position + rest

    def _read(self, start: int, end: int) -> bytes:
        with self._lock:
            self._file.seek(start)
            return self._file.read(end - start)

    def piece(self, start: int, size: int) -> bytes:
        """From `start` to the first line end after `size` bytes that is not within quotes."""
        piece = self._read(start, self.line_end(start + size))
        if b'"' in piece and piece.count(b'"') % 2:
            more = b""
            for _ in range(_MOST_QUOTED_LINES):
                more += self._file.readline(_LONGEST_LINE)
                if more.count(b'"') % 2:
                    return piece + more
        return piece

    def decode(self, piece: bytes) -> str:
        return piece.decode(self._encoding, "replace").removeprefix("\ufeff")

    def utf8(self, start: int, end: int) -> bytes:
        """Safe to call from several threads at once."""
        piece = self._read(start, end)
        return piece if piece.isascii() else self.decode(piece).encode(errors="replace")
