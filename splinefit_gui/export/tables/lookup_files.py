"""A look-up table as CSV, as a workbook and as C arrays."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from splinefit_gui.base.arrays import grid_points
from splinefit_gui.base.paths import PathLike, write_text
from splinefit_gui.data.table import Table, unique_names
from splinefit_gui.export.code import printing
from splinefit_gui.export.code.c import CFile, braced
from splinefit_gui.export.sheets import Exact, add_notes, require_room, workbook
from splinefit_gui.export.tables.writing import add_sheet, write_table
from splinefit_gui.reporting.numbers import level_of

if TYPE_CHECKING:
    from splinefit_gui.export.tables.lookup import Lookup

_LOCATE = """
// The interval that holds x, and how far along it x lies. Past either end, the end's value holds.
static long $_locate(const double *axis, long count, double x, REAL *along)
{
    long cell = 0, end = count - 1;
    x = x < axis[0] ? axis[0] : x > axis[end] ? axis[end] : x;
    while (end - cell > 1) {
        const long middle = (cell + end) / 2;
        if (x < axis[middle]) end = middle; else cell = middle;
    }
    *along = end > cell ? (REAL)((x - axis[cell]) / (axis[end] - axis[cell])) : 0;
    return cell;
}
"""


def _long_form(lookup: "Lookup") -> Table:
    values = lookup.values.reshape(-1, len(lookup.outputs))
    columns = [*grid_points(lookup.axes).T, *values.T, lookup.supported.ravel().astype(float)]
    names = unique_names(
        [*lookup.inputs, *lookup.outputs, "supported", *(f"{name}_level" for name in lookup.categories)]
    )
    labels = [
        np.array(list(levels), object)[np.searchsorted(list(levels.values()), columns[lookup.inputs.index(name)])]
        for name, levels in lookup.categories.items()
    ]
    texts = dict(zip(names[len(columns) :], labels, strict=True))
    return Table("", dict(zip(names, columns, strict=False)), texts=texts)


def write_csv(lookup: "Lookup", path: PathLike) -> None:
    write_table(_long_form(lookup), path)


def _add_matrix(book: Any, lookup: "Lookup", output: int) -> None:
    down, across = lookup.axes
    require_room(len(down) + 2, len(across) + 1)
    sheet = book.add_worksheet(f"Matrix {output + 1}" if len(lookup.outputs) > 1 else "Matrix")
    bold, shaded = book.add_format({"bold": True}), book.add_format({"bg_color": "#D9D9D9", "italic": True})
    sheet.write_string(0, 0, lookup.outputs[output], bold)
    sheet.write_string(1, 0, " \\ ".join(lookup.inputs), bold)
    places = [(k + 2, 0) for k in range(len(down))], [(1, k + 1) for k in range(len(across))]
    for name, axis, cells in zip(lookup.inputs, lookup.axes, places, strict=True):
        for cell, value in zip(cells, axis.tolist(), strict=True):
            if name in lookup.categories:
                sheet.write_string(*cell, level_of(value, lookup.categories[name]), bold)
            else:
                sheet.write_number(*cell, Exact(value), bold)
    for (i, j), value in np.ndenumerate(lookup.values[..., output]):
        sheet.write_number(i + 2, j + 1, Exact(value), None if lookup.supported[i, j] else shaded)
    sheet.set_column(0, 0, 28)
    sheet.freeze_panes(2, 1)


def write_workbook(lookup: "Lookup", path: PathLike) -> None:
    with workbook(path) as book:
        for output in range(len(lookup.outputs) if len(lookup.axes) == 2 else 0):
            _add_matrix(book, lookup, output)
        add_sheet(book, "Cells", _long_form(lookup))
        add_notes(book, "Notes", [*lookup.notes, *lookup.about])


def _interpolation(lookup: "Lookup", file: CFile) -> list[str]:
    count, outputs = len(lookup.axes), len(lookup.outputs)
    strides = [int(np.prod(lookup.supported.shape[k + 1 :])) * (len(axis) > 1) for k, axis in enumerate(lookup.axes)]
    lines = [f"static const long strides[{count}] = {{{', '.join(map(str, strides))}}};"]
    lines += [f"{file.real} along[{count}];", "long first = 0;", "int supported = 1;"]
    for k, axis in enumerate(lookup.axes):
        table = file.table(f"axis{k}", axis, "double")  # float cannot hold timestamps
        lines.append(f"first += strides[{k}] * {file.prefix}_locate({table}, {len(axis)}, x[{k}], &along[{k}]);")
        lines.append(f"supported &= x[{k}] >= {table}[0] && x[{k}] <= {table}[{len(axis) - 1}];")
        if lookup.inputs[k] in lookup.categories:
            lines.append(f"supported &= along[{k}] == 0 || along[{k}] == 1;")
    values, flags = file.table("values", lookup.values), file.table("supported", lookup.supported, "unsigned char")
    each_axis = [
        "const int upper = (corner >> k) & 1;",
        "weight *= upper ? along[k] : 1 - along[k];",
        "cell += upper * strides[k];",
    ]
    each_corner = [
        f"{file.real} weight = 1;",
        "long cell = first;",
        braced(f"for (int k = 0; k < {count}; k++)", each_axis),
        f"for (int i = 0; i < {outputs}; i++) y[i] += weight * {values}[cell * {outputs} + i];",
        f"if (weight > 0 && !{flags}[cell]) supported = 0;",
    ]
    lines.append(f"for (int i = 0; i < {outputs}; i++) y[i] = 0;")
    return [*lines, braced(f"for (int corner = 0; corner < {2**count}; corner++)", each_corner), "return supported;"]


def write_c(lookup: "Lookup", path: PathLike, prefix: str, precision: str) -> None:
    file = CFile(prefix, precision)
    body = _interpolation(lookup, file)
    is_header = Path(path).suffix.lower() == ".h"
    linkage = "static inline " if is_header else ""
    opening = [
        *map(printing.harmless, lookup.about),
        f"The constant tables take {file.size} bytes.",
        f"{prefix}_lookup interpolates linearly, and returns 1 if the data supports every cell that it used.",
        f"In {prefix}_values the outputs vary fastest, and then the last axis.",
        *(f"  x[{k}]  {printing.quoted(name)}" for k, name in enumerate(lookup.inputs)),
        *(
            f"          {code:.15g} for {printing.quoted(name)} = {printing.quoted(label)}"
            for name, levels in lookup.categories.items()
            for label, code in levels.items()
        ),
        *(f"  y[{k}]  {printing.quoted(name)}" for k, name in enumerate(lookup.outputs)),
        *map(printing.harmless, lookup.notes),
    ]
    function = braced(f"{linkage}int {prefix}_lookup(const double *x, double *y)", body, "\n")
    ends = np.array([axis[[0, -1]] for axis in lookup.axes]).T
    parts = [file.require_wide_double(*ends), "\n".join(file.tables), file.fill(_LOCATE), function]
    if is_header:
        parts = [f"#ifndef {prefix}_LOOKUP_H\n#define {prefix}_LOOKUP_H", *parts, "#endif"]
    write_text(path, "\n\n".join([printing.comment("//", opening), *filter(None, parts)]) + "\n")
