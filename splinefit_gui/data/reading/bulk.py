"""The fast path: pandas reads large pieces of a table whose layout is already known."""

import io
import re
from dataclasses import dataclass
from typing import Self

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.data.reading.blocks import Block, Bulk
from splinefit_gui.data.reading.cells import DATE, MISSING_MARKS, NUMBER, TEXT, decimal_marks
from splinefit_gui.data.reading.columns import cells_by_column, column_kinds
from splinefit_gui.data.reading.options import AmbiguousFile, ReadOptions
from splinefit_gui.data.typed import Lines

# pandas reads infinities itself, and a marker that is a number would cost it another pass.
_BLANKS = ["", *(mark for mark in MISSING_MARKS if "inf" not in mark.lower())]

_COMMENTED_OUT = re.compile(rb"(?m)^(?:#(?![0-9])|%|//|!)")


@dataclass(frozen=True)
class BulkReader:
    kinds: str
    width: int  # including any empty cells at the end of a line
    separator: str
    decimal: str
    missing: str | None

    @classmethod
    def continuing(cls, block: Block, separator: str, options: ReadOptions) -> Self | None:
        """A reader for more rows like the last ones of `block`, if pandas can read such rows."""
        sample = block.rows[-100:]
        kinds = column_kinds(sample, len(block.shape))
        cells = (c for c, kind in zip(cells_by_column(sample, len(kinds)), kinds, strict=True) if kind == NUMBER)
        try:
            marks = {known} if (known := options.decimal or block.decimal) else set(decimal_marks(cells))
        except AmbiguousFile:
            return None
        if len(marks) != 1 or separator in marks or not separator.isascii():
            return None
        return cls(kinds, max(len(kinds), len(sample[-1].cells)), separator, marks.pop(), options.missing)

    def read(self, piece: bytes) -> tuple[Bulk, int] | None:
        """The rows of `piece`, numbered from 0, and its count of lines. None unless each line is a row or blank."""
        columns = self._columns(piece)
        if columns is None:
            return None
        count = int(np.count_nonzero(np.frombuffer(piece, np.uint8) == ord("\n")))
        lines: range | Array = range(count)
        if count != len(columns[0]):
            texts = piece.split(b"\n")
            lines = np.flatnonzero([bool(text.strip()) for text in texts])
            piece = b"\n".join(texts[k] for k in lines)
        # pandas lets a stray quote swallow every line up to the next one.
        is_whole = len(lines) == len(columns[0])
        return (Bulk(columns, lines, Lines(piece, self.separator), self.decimal), count) if is_whole else None

    def _columns(self, piece: bytes) -> list[Array] | None:
        import pandas as pd

        texts = {k for k, kind in enumerate(self.kinds) if kind in (TEXT, DATE)}
        blanks = [*_BLANKS, self.missing or ""]
        try:
            frame = pd.read_csv(
                io.BytesIO(piece),
                sep=r"\s+" if self.separator == " " else self.separator,
                decimal=self.decimal,
                header=None,
                dtype={k: object if k in texts else float for k in range(self.width)} if texts else float,
                na_values={k: blanks for k in range(self.width) if k not in texts} if texts else blanks,
                keep_default_na=False,
                skipinitialspace=self.separator != " " and b" " in piece[:1000],  # it slows parsing by a fifth
            )
        except (ValueError, OverflowError):
            return None
        if not len(self.kinds) <= frame.shape[1] <= self.width:
            return None
        columns = [
            column.fillna("").str.strip().to_numpy(object) if k in texts else column.to_numpy()
            for k, column in frame.items()
        ]
        if self.kinds[0] == TEXT and _COMMENTED_OUT.search(piece):
            return None
        # A row without a number is blank or a remark, and numbers past the last column have slipped.
        empty = np.logical_and.reduce([np.isnan(columns[k]) for k, kind in enumerate(self.kinds) if kind == NUMBER])
        if np.any(empty) or not all(np.isnan(column).all() for column in columns[len(self.kinds) :]):
            return None
        return columns[: len(self.kinds)]
