"""Sources whose columns come with their names: Parquet, JSON records, and frames."""

import io
import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.data.dataset import as_columns
from splinefit_gui.data.reading.assembly import has_numbers, table_of
from splinefit_gui.data.reading.blocks import Block, make_row
from splinefit_gui.data.reading.cells import Cell, label
from splinefit_gui.data.reading.columns import Column, blank_out, read_columns
from splinefit_gui.data.reading.options import MOST_COLUMNS, MOST_ROWS, ReadOptions, require_at_most
from splinefit_gui.data.table import Table
from splinefit_gui.data.typed import Lines, TypedCells

_LARGEST_EXACT = 2**53


def _cell(value: Any) -> Cell:
    """A long serial number stays text, since a float would change its last digits."""
    if isinstance(value, float) or (isinstance(value, int) and abs(value) < _LARGEST_EXACT):
        return float(value) if value == value else ""
    return "" if value is None else str(value).strip()


def _is_rounded(whole_numbers: Array) -> bool:
    return bool((np.abs(whole_numbers) >= _LARGEST_EXACT).any())


def _column(name: str, values: Array, options: ReadOptions) -> tuple[Column, list[Cell] | None]:
    """The column, and its cells if its numbers might not show them as they are."""
    checkpoint()
    if values.dtype.kind in "biufmM":
        numbers = blank_out(as_columns(values, name)[:, 0].copy(), options.missing)
        is_rounded = values.dtype.kind in "iu" and _is_rounded(numbers)
        return Column(numbers, values.dtype.kind == "M"), list(map(str, values)) if is_rounded else None
    if (types := set(map(type, values))) <= {float, int, type(None)}:
        numbers = values.astype(float)
        if int not in types or not _is_rounded(numbers):
            return _column(name, numbers, options)
    cells, block = list(map(_cell, values.tolist())), Block([])
    rows = {cell: make_row(0, [cell], options.missing) for cell in set(cells)}
    for cell in cells:
        block.append(rows[cell])
    columns = read_columns(block, options, [name])[0] or [Column(np.full(len(cells), np.nan))]
    return Column(np.array(cells, object)) if columns[0].second else columns[0], cells


def named_table(name: str, columns: Iterable[tuple[str, Array]], options: ReadOptions, how: str) -> Table:
    """Columns of one length. Text is read as it would be in a file, so that dates and numbers in it are found."""
    read = [(label(title), *_column(title, values, options)) for title, values in columns]
    require_at_most(len(read), MOST_COLUMNS, tr("columns"))
    table = table_of(name, [(title or "column", column) for title, column, _ in read], how)
    require_at_most(len(table), MOST_ROWS, tr("rows"))
    typed = {key: cells for key, (*_, cells) in zip(table.order, read, strict=True) if cells and key in table.columns}
    if not typed:
        return table
    lines = Lines.of(zip(*typed.values(), strict=True))
    return replace(table, typed=TypedCells((lines,), {key: place for place, key in enumerate(typed)}))


def _objects(values: Iterable[Any]) -> Array:
    return np.fromiter(values, object)


def _arrow_values(column: Any) -> Array:
    from arro3.core import DataType

    kind = column.type
    if (DataType.is_floating(kind) or DataType.is_integer(kind)) and not column.null_count:
        return np.asarray(column.to_numpy())
    if DataType.is_timestamp(kind) or DataType.is_duration(kind):
        counts = column.cast(DataType.int64()).to_pylist()
        return np.array(counts, f"{'M' if DataType.is_timestamp(kind) else 'm'}8[{kind.time_unit}]")
    return _objects((column.cast(kind.value_type) if DataType.is_dictionary(kind) else column).to_pylist())


def read_parquet(content: bytes, options: ReadOptions) -> list[Table]:
    from arro3.io import read_parquet

    whole = read_parquet(io.BytesIO(content)).read_all()
    columns = zip(whole.column_names, map(_arrow_values, whole.columns), strict=True)
    return [table for table in [named_table("", columns, options, "Parquet")] if has_numbers(table)]


def _fields(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _is_flat(values: Iterable[Any]) -> bool:
    return not {list, dict} & set(map(type, values))


def _json_columns(value: Any) -> dict[str, list[Any]]:
    """The columns of a list of records, of a list of rows, or of an object of lists. Otherwise none."""
    if isinstance(value, dict) and isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        return dict(zip(map(str, value["columns"]), _json_columns(value["data"]).values(), strict=False))
    if isinstance(value, dict):
        # pandas writes a column as an object with a key for each row number.
        value = {k: list(v.values()) if isinstance(v, dict) and "".join(v).isdigit() else v for k, v in value.items()}
        lists = {key: inner for key, inner in value.items() if isinstance(inner, list) and _is_flat(inner)}
        return lists if len(lists) > 1 and len(set(map(len, lists.values()))) == 1 else {}
    if all(isinstance(row, list) for row in value) and len(set(map(len, value))) == 1:
        columns = {f"column{k}": list(cells) for k, cells in enumerate(zip(*value, strict=True), 1)}
    elif all(isinstance(row, dict) for row in value):
        records = [dict(_fields(row)) for row in value]
        names = dict.fromkeys(key for record in records for key in record)
        require_at_most(len(names), MOST_COLUMNS, tr("columns"))
        columns = {name: [record.get(name) for record in records] for name in names}
    else:
        return {}
    return columns if all(map(_is_flat, columns.values())) else {}


def _json_tables(name: str, value: Any, options: ReadOptions) -> Iterator[Table]:
    columns = _json_columns(value) if isinstance(value, dict | list) else {}
    if columns and len(next(iter(columns.values()))) > 1:
        yield named_table(name, ((key, _objects(cells)) for key, cells in columns.items()), options, "JSON")
        if "columns" in value:
            return
    for key, inner in value.items() if isinstance(value, dict) else ():
        yield from _json_tables(label(key), inner, options)


def read_json(content: bytes, options: ReadOptions) -> list[Table]:
    """One document, or a record on each line."""
    lines = content.strip().splitlines()
    is_by_lines = len(lines) > 1 and all(line.rstrip().endswith(b"}") for line in lines[:2])
    document = [json.loads(line) for line in lines if line.strip()] if is_by_lines else json.loads(content)
    if tables := list(filter(has_numbers, _json_tables("", document, options))):
        return tables
    raise InputError(tr("This JSON file holds no list of records, so it cannot be read as a table."))
