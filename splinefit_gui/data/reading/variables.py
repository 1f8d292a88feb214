"""MATLAB and NumPy files, whose named arrays are gathered into tables by their shapes."""

import io
import struct
import zlib
from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations
from typing import Any

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.data.dataset import as_columns
from splinefit_gui.data.reading.assembly import blank_out
from splinefit_gui.data.reading.headings import label
from splinefit_gui.data.reading.matrices import is_axis, long_form
from splinefit_gui.data.reading.options import (
    MOST_COLUMNS,
    MOST_ROWS,
    MOST_UNPACKED_BYTES,
    ReadOptions,
    require_at_most,
)
from splinefit_gui.data.table import Table, unique_names

_FEW_COLUMNS = 10
_MAT_VALUES, _MAT_ARRAY, _MAT_COMPRESSED = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}, 14, 15


def _leaves(name: str, value: Any) -> Iterator[tuple[str, Array]]:
    """The plain arrays within structures and records."""
    if isinstance(value, dict):
        fields = {key: inner for key, inner in value.items() if not key.startswith("__")}
    elif (array := np.asarray(value)).dtype.names:
        fields = {key: array[key] for key in array.dtype.names}
    elif array.dtype.kind == "c":
        fields = {f"{name}_real": array.real, f"{name}_imag": array.imag}
    else:
        fields = {}
        if array.size > 1 and array.dtype.kind in "biufmMU":
            yield label(name), array.squeeze()
    for key, inner in fields.items():
        yield from _leaves(key, inner)


def _grid(name: str, values: Array, vectors: dict[str, Array]) -> dict[str, Array] | None:
    """The long form of an array that has a vector for each of its axes."""
    axes = [key for key, vector in vectors.items() if len(vector) in values.shape and is_axis(vector)][:6]
    for keys in permutations(axes, values.ndim):
        if tuple(len(vectors[key]) for key in keys) == values.shape:
            return long_form([*keys, name], [vectors[key] for key in keys], values)
    return None


def _groups(arrays: dict[str, Array]) -> list[dict[str, Array]]:
    vectors = {name: array for name, array in arrays.items() if array.ndim == 1 and array.dtype == float}
    by_shape: dict[tuple[int, ...], dict[str, Array]] = defaultdict(dict)
    grids = []
    for name, array in arrays.items():
        checkpoint()
        twins = [other for other in arrays.values() if other.shape == array.shape]
        if array.ndim == 1:
            by_shape[array.shape][name] = array
        elif array.dtype != float:
            continue
        elif len(twins) > array.ndim and any((twin == twin[:1]).all() for twin in twins):  # as from meshgrid
            by_shape[array.shape][name] = array.ravel()
        elif grid := _grid(name, array, vectors):
            grids.append(grid)
        elif array.ndim == 2:
            columns = array if len(array) <= _FEW_COLUMNS < array.shape[1] else array.T
            require_at_most(len(columns), MOST_COLUMNS, tr("columns"))
            by_shape[columns.shape[1:]].update({f"{name}{k}": column.copy() for k, column in enumerate(columns, 1)})
    return [*grids, *by_shape.values()]


def _tables(variables: Any, options: ReadOptions, how: str) -> list[Table]:
    leaves = list(_leaves("column", variables))
    arrays, dates = {}, set()
    for name, (_, array) in zip(unique_names(name for name, _ in leaves), leaves, strict=True):
        require_at_most(max(array.shape), MOST_ROWS, tr("rows"))
        if array.dtype.kind == "M":
            dates.add(name)
        if array.dtype.kind == "U":
            arrays[name] = np.char.strip(array).astype(object)
        else:
            with np.errstate(all="ignore"):
                arrays[name] = blank_out(as_columns(array.ravel(), name).reshape(array.shape).copy(), options.missing)
    tables = []
    for group in _groups(arrays):
        if columns := {name: values for name, values in group.items() if values.dtype == float}:
            texts = {name: values for name, values in group.items() if name not in columns}
            tables.append(Table("", columns, frozenset(dates & set(columns)), texts, tuple(group), how))
    return tables


def _element_types(content: memoryview, order: str, padded: bool = True) -> list[int]:
    """Walk a MAT file's nested elements. SciPy trusts their tags, and a damaged one can crash the whole process."""
    types, at = [], 0
    while at < len(content):
        checkpoint()
        kind, size = struct.unpack_from(order + "II", content, at)
        kind, size = (kind & 0xFFFF, 0) if kind >> 16 else (kind, size)  # a small element lies within its tag
        body = content[at + 8 : at + 8 + size]
        if kind == _MAT_COMPRESSED:
            unpacked = zlib.decompressobj().decompress(body, MOST_UNPACKED_BYTES + 1)
            require_at_most(len(unpacked), MOST_UNPACKED_BYTES, tr("bytes when unpacked"))
            _element_types(memoryview(unpacked), order)
        elif kind == _MAT_ARRAY and size:
            parts, (flags,) = _element_types(body, order), struct.unpack_from(order + "I", body, 8)
            # After the flags, shape and name come the values, a sparse array's indices, and any imaginary part.
            expected = 4 + 2 * (flags & 0xFF == 5) + bool(flags & 0x800)
            if 4 <= flags & 0xFF <= 15 and (len(parts) < expected or not _MAT_VALUES.issuperset(parts)):
                raise ValueError("an array lacks its values")
        elif kind not in (*_MAT_VALUES, _MAT_ARRAY):
            raise ValueError("unknown kind of element")
        types.append(kind)
        at += 8 + size + -size % 8 * padded
    return types


def read_matlab(content: bytes, options: ReadOptions) -> list[Table]:
    from scipy.io import loadmat

    if content.startswith(b"MATLAB 7.3"):
        raise InputError(tr("MATLAB 7.3 files cannot be read. Save the file with the -v7 option."))
    if content.startswith(b"MATLAB"):
        _element_types(memoryview(content)[128:], "<" if content[126:128] == b"IM" else ">", padded=False)
    return _tables(loadmat(io.BytesIO(content), simplify_cells=True), options, "MATLAB")


def read_numpy(content: bytes, options: ReadOptions) -> list[Table]:
    loaded = np.load(io.BytesIO(content), allow_pickle=False)
    return _tables(loaded if isinstance(loaded, np.ndarray) else dict(loaded), options, "NumPy")
