"""Several files or sheets as one table, with a column that says where each row came from."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.base.paths import PathLike
from splinefit_gui.data.categories import typed_labels
from splinefit_gui.data.reading import choose_table, read_tables
from splinefit_gui.data.reading.cells import label
from splinefit_gui.data.reading.options import MOST_ROWS, ReadOptions, require_at_most
from splinefit_gui.data.table import Table, listed, unique_names

MOST_GROUPS = 10_000
FILE, SHEET = "file", "sheet"


def require_few_groups(count: int) -> None:
    if count > MOST_GROUPS:
        raise InputError(
            tr("That makes {count:,} groups, but at most {most:,} can be fitted.", count=count, most=MOST_GROUPS)
        )


def _same_column(table: Table, name: str, names: Sequence[str]) -> str | None:
    """A unit that differs makes it another column. Without a header, only the order is left to go by."""
    if not table.has_header and len(table.order) == len(names):
        return table.order[names.index(name)]
    return table.find_any(name)


def _texts(table: Table, name: str | None) -> Array:
    if name in table.texts:
        return table.texts[name]
    if name and (labels := typed_labels(table, name)):
        return np.array(labels, object)
    values = table.columns[name].tolist() if name else [np.nan] * len(table)
    return np.array([label(value) if value == value else "" for value in values], object)


def stacked(tables: Mapping[str, Table | InputError], kind: str) -> Table:
    """The columns are those of the commonest header. A table that could not be read is kept as a reason."""
    read = {name: table for name, table in tables.items() if isinstance(table, Table)}
    if not read:
        raise next(error for error in tables.values() if isinstance(error, InputError))
    require_at_most(sum(map(len, read.values())), MOST_ROWS, tr("rows"))
    headers = Counter(table.order for table in read.values())
    typical = max(read.values(), key=lambda table: (table.has_header, headers[table.order]))
    columns, texts = {}, {}
    for name in typical.order:
        parts = [(table, _same_column(table, name, typical.order)) for table in read.values()]
        if name in typical.texts:
            texts[name] = np.concatenate([_texts(*part) for part in parts])
        else:
            columns[name] = np.concatenate([t.columns.get(own or "", np.full(len(t), np.nan)) for t, own in parts])
    source = unique_names([*typical.order, kind])[-1]
    texts[source] = np.repeat(np.array(list(read), object), list(map(len, read.values())))
    count = len(tables)
    unread = {name: str(error) for name, error in tables.items() if name not in read}
    for name, table in read.items():
        if lacking := [
            each for each in typical.columns if _same_column(table, each, typical.order) not in table.columns
        ]:
            unread[name] = tr(
                "It has no column of numbers “{name}”. It has: {names}.", name=lacking[0], names=listed(table.order, 8)
            )
    return Table(
        tr("{count} files", count=count) if kind == FILE else tr("{count} sheets", count=count),
        columns,
        typical.dates,
        texts,
        (*typical.order, source),
        listed(tables, 3),
        responses=typical.responses,
        stacked_by=source,
        unread=unread,
        checksums={
            name if kind == FILE else file: checksum
            for name, table in read.items()
            for file, checksum in table.checksums.items()
        },
    )


def file_names(paths: Sequence[PathLike]) -> list[str]:
    """Each with as many of its folders as it takes to tell them apart."""
    parts = [Path(path).parts for path in paths]
    for depth in range(1, max(map(len, parts)) + 1):
        if len(set(names := ["/".join(own[-depth:]) for own in parts])) == len(set(parts)):
            break
    return names


def read_files(paths: Sequence[PathLike], options: ReadOptions) -> Table:
    require_few_groups(len(paths))
    tables: dict[str, Table | InputError] = {}
    for name, path in zip(file_names(paths), paths, strict=True):
        checkpoint()
        try:
            tables[name] = choose_table(read_tables(path, options), options.table)
        except InputError as error:
            tables[name] = error
    return stacked(tables, FILE)


def similar_sheets(tables: Sequence[Table]) -> list[Table]:
    """The visible tables that have the columns of the likeliest one."""
    first = choose_table(tables)
    return [
        table
        for table in tables
        if (table is first or not table.hidden) and all(_same_column(table, n, first.order) for n in first.columns)
    ]


def stacked_sheets(tables: Sequence[Table]) -> Table:
    similar = similar_sheets(tables)
    unlike = InputError(tr("Its columns differ from those of the other sheets."))
    return stacked({each.name: each if each in similar else unlike for each in tables if not each.hidden}, SHEET)
