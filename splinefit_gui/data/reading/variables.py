"""MATLAB and NumPy files, whose named arrays are gathered into tables by their shapes."""

import io
import struct
import sys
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
from splinefit_gui.base.paths import PathLike
from splinefit_gui.data.dataset import as_columns
from splinefit_gui.data.frames import is_pandas, named_columns
from splinefit_gui.data.reading.cells import label
from splinefit_gui.data.reading.columns import blank_out
from splinefit_gui.data.reading.matrices import is_axis, long_form
from splinefit_gui.data.reading.options import (
    MOST_COLUMNS,
    MOST_ROWS,
    MOST_UNPACKED_BYTES,
    AmbiguousFile,
    ReadOptions,
    require_at_most,
)
from splinefit_gui.data.reading.records import named_table
from splinefit_gui.data.table import Table, unique_names

_FEW_COLUMNS = 10
# A MAT file's types of element; and, from an array's flags, its classes and the bit for an imaginary part
_MAT_VALUES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_MAT_ARRAY, _MAT_COMPRESSED = 14, 15
_MAT_PLAIN_CLASSES = range(4, 16)  # characters and numbers
_MAT_SPARSE = 5
_MAT_COMPLEX = 0x800


def _plain(value: Any) -> Any:
    """Without the wrapping that MATLAB puts around a lone value."""
    while isinstance(value, np.ndarray) and value.size == 1 and value.dtype == object:
        value = value.item()
    return value


def _elements(name: str, array: Array) -> dict[str, Any]:
    """The fields of a MATLAB struct array. Single values make columns; signals take their element's name."""
    records = [{key: _plain(element[key]) for key in array.dtype.names or ()} for element in array.ravel()]
    if len(records) == 1:
        return records[0]
    if all(np.size(value) == 1 for record in records for value in record.values()):
        return {key: np.array([np.ravel(record[key])[0] for record in records]) for key in array.dtype.names or ()}
    fields: dict[str, Any] = {}
    for position, record in enumerate(records, 1):
        texts = (np.ravel(value) for value in record.values() if isinstance(value, str | np.ndarray))
        own = next((str(text[0]) for text in texts if text.dtype.kind == "U" and len(text) == 1), "")
        prefix = own if own and not any(key.startswith(f"{own} ") for key in fields) else f"{name}{position}"
        fields |= {f"{prefix} {key}": value for key, value in record.items()}
    return fields


def _leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """The plain arrays, and MATLAB's tables, within structures, cells and records."""
    value = _plain(value)
    fields: dict[str, Any] = {}
    if isinstance(value, dict):
        fields = {str(key): inner for key, inner in value.items() if not str(key).startswith("__")}
    elif is_pandas(value):
        yield label(name), value
    elif (array := np.asarray(value)).dtype.names:
        fields = _elements(name, array) if array.dtype.hasobject else {key: array[key] for key in array.dtype.names}
    elif array.dtype.kind == "c":
        fields = {f"{name}_real": array.real, f"{name}_imag": array.imag}
    elif array.size > 1 and array.dtype == object:
        cells = [np.asarray(_plain(cell)) for cell in array.ravel()]
        if all(cell.size == 1 and cell.dtype.kind in "biufU" for cell in cells):
            fields = {name: np.array([cell.item() for cell in cells]).reshape(array.shape)}
        else:
            fields = {f"{name}{position}": cell for position, cell in enumerate(array.ravel(), 1)}
    elif array.size > 1 and array.dtype.kind in "biufmMUT":
        yield label(name), array.squeeze()
    for key, inner in fields.items():
        yield from _leaves(key, inner)


def _grid(name: str, values: Array, vectors: dict[str, Array], rows_follow: str | None) -> dict[str, Array] | None:
    """The long form of an array that has a vector for each of its axes."""
    axes = [key for key, vector in vectors.items() if len(vector) in values.shape and is_axis(vector)][:6]
    readings = [
        keys for keys in permutations(axes, values.ndim) if tuple(len(vectors[k]) for k in keys) == values.shape
    ]
    if not readings:
        return None
    keys = next((keys for keys in readings if keys[0] == rows_follow), readings[0])
    # meshgrid puts the first input along the columns and ndgrid down the rows, and a square does not show which.
    turned = (keys[1], keys[0], *keys[2:])
    if keys[0] != rows_follow and turned in readings and not np.array_equal(values, values.swapaxes(0, 1)):
        message = tr(
            "“{name}” is square, so its rows may follow “{one}” or “{other}”. Set which one the rows follow (--rows-follow).",
            name=name,
            one=keys[0],
            other=keys[1],
        )
        raise AmbiguousFile(message, "rows_follow", {key: tr("rows follow {name}", name=key) for key in turned[:2]})
    return long_form([*keys, name], [vectors[key] for key in keys], values)


def _groups(arrays: dict[str, Array], rows_follow: str | None) -> list[dict[str, Array]]:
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
        elif grid := _grid(name, array, vectors, rows_follow):
            grids.append(grid)
        elif array.ndim == 2:
            columns = array if len(array) <= _FEW_COLUMNS < array.shape[1] else array.T
            require_at_most(len(columns), MOST_COLUMNS, tr("columns"))
            by_shape[columns.shape[1:]].update({f"{name}{k}": column.copy() for k, column in enumerate(columns, 1)})
    return [*grids, *by_shape.values()]


def _clock_first(group: dict[str, Array]) -> dict[str, Array]:
    """Variables are often stored by the alphabet. One in even steps is an input, and must not come last."""
    *others, (name, last) = group.items()
    is_clock = last.dtype == float and is_axis(last) and np.allclose(np.diff(last), last[1] - last[0], 1e-6, 0)
    return {name: last, **group} if is_clock and not any(v.dtype == float and is_axis(v) for _, v in others) else group


def _matlab_table(name: str, frame: Any, options: ReadOptions) -> Table:
    is_timetable = frame.index.dtype.kind in "mM"
    columns = named_columns(frame.reset_index() if is_timetable else frame)
    return named_table(name, columns, options, "MATLAB")


def _tables(variables: Any, options: ReadOptions, how: str) -> list[Table]:
    found = list(_leaves("column", variables))
    leaves = [(name, value) for name, value in found if not is_pandas(value)]
    arrays, dates = {}, set()
    for name, (_, array) in zip(unique_names(name for name, _ in leaves), leaves, strict=True):
        require_at_most(max(array.shape), MOST_ROWS, tr("rows"))
        if array.dtype.kind == "M":
            dates.add(name)
        if array.dtype.kind in "UT":
            arrays[name] = np.strings.strip(array).astype(object)
        else:
            with np.errstate(all="ignore"):
                arrays[name] = blank_out(as_columns(array.ravel(), name).reshape(array.shape).copy(), options.missing)
    tables = [_matlab_table(name, value, options) for name, value in found if is_pandas(value)]
    for group in map(_clock_first, _groups(arrays, options.rows_follow)):
        if columns := {name: values for name, values in group.items() if values.dtype == float}:
            texts = {name: values for name, values in group.items() if name not in columns}
            tables.append(Table("", columns, frozenset(dates & set(columns)), texts, tuple(group), how))
    return tables


def _element_types(content: memoryview, order: str, padded: bool = True) -> list[int]:
    """Walk a MAT file's nested elements. The parser trusts their tags, and a damaged one can crash the whole process."""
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
            array_class = flags & 0xFF
            expected = 4 + (2 if array_class == _MAT_SPARSE else 0) + (1 if flags & _MAT_COMPLEX else 0)
            if array_class in _MAT_PLAIN_CLASSES and (len(parts) < expected or not _MAT_VALUES.issuperset(parts)):
                raise ValueError("an array lacks its values")
        elif kind not in (*_MAT_VALUES, _MAT_ARRAY):
            raise ValueError("unknown kind of element")
        types.append(kind)
        at += 8 + size + (-size % 8 if padded else 0)
    return types


def _matlab_variables(path: PathLike, content: bytes) -> Any:
    if sys.version_info < (3, 14):
        from matio import load_from_mat

        return load_from_mat(str(path))
    from scipy.io import loadmat

    variables = {} if content.startswith(b"MATLAB 7.3") else loadmat(str(path))
    if not variables or "__function_workspace__" in variables:
        raise InputError(tr("MATLAB's tables, objects and 7.3 files need the packaged app, or Python 3.11 to 3.13."))
    return {name: value for name, value in variables.items() if not name.startswith("__")}


def read_matlab(path: PathLike, content: bytes, options: ReadOptions) -> list[Table]:
    if content[124:128] in (b"\0\1IM", b"\1\0MI"):  # versions 5 to 7, in either byte order
        _element_types(memoryview(content)[128:], "<" if content[126:128] == b"IM" else ">", padded=False)
    return _tables(_matlab_variables(path, content), options, "MATLAB")


def read_numpy(content: bytes, options: ReadOptions) -> list[Table]:
    loaded = np.load(io.BytesIO(content), allow_pickle=False)
    return _tables(loaded if isinstance(loaded, np.ndarray) else dict(loaded), options, "NumPy")
