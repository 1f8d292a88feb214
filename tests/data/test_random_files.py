"""Tables in random layouts, formats and encodings come back whole, or give a question. Never as another table."""

import json
import random

import numpy as np
import pytest
import xlsxwriter
from scipy.io import savemat

from splinefit_gui import read_tables
from splinefit_gui.data.reading.options import AmbiguousFile

NAMES = {
    "utf-8": ["θ (°)", "load", "sag", "流量"],
    "utf-8-sig": ["time", "Länge", "flow", "head"],
    "utf-16": ["time", "2θ", "flow", "head"],
    "cp1252": ["Größe", "Länge", "Höhe", "Stärke"],
    "gb18030": ["温度", "压力", "流量", "时间"],
    "cp1251": ["время", "давление", "расход", "высота"],
}


def numbers(chance, rows, width):
    generator = np.random.default_rng(chance.randrange(2**32))
    values = generator.normal(0, 10.0 ** generator.integers(0, 4, width), (rows, width)).round(chance.choice([2, 4]))
    if chance.random() < 0.5:
        values[:, 0] = np.arange(rows) * chance.choice([1, 0.25])
    return values


def laid_out(chance, names, rows, has_cells):
    """The lines of cells, and the names and numbers of each table that they hold."""
    width = chance.randint(2, 4)
    names, values = names[:width], numbers(chance, rows, width)
    layout = chance.choice(["plain", "units", "stacked", "labelled", *["beside", "gaps"] * has_cells])
    if layout == "units":
        units = ["s", "kN", "mm", "V"][:width]
        plain = [name.removesuffix(" (°)") for name in names]
        return [plain, units, *values.tolist()], [([f"{n} ({u})" for n, u in zip(plain, units, strict=True)], values)]
    if layout == "labelled":
        half = rows // 2
        lines = [names, ["gain=2"], *values[:half].tolist(), ["gain=5"], *values[half:].tolist()]
        return lines, [(["gain", *names], np.column_stack([np.where(np.arange(rows) < half, 2, 5), values]))]
    if layout == "gaps":
        values[chance.sample(range(1, rows), 2), -1] = np.nan
        return [names, *([chance.choice(["", "NA"]) if v != v else v for v in r] for r in values.tolist())], [
            (names, values)
        ]
    if layout == "plain":
        return [names, *values.tolist(), *[["Total", *[1.5] * (width - 1)]] * chance.randint(0, 1)], [(names, values)]
    other = numbers(chance, max(5, int(rows * chance.choice([0.5, 1, 1.5]))), width)
    if layout == "stacked":
        return [names, *values.tolist(), [], names[::-1], *other.tolist()], [(names, values), (names[::-1], other)]
    gap = [""] * chance.randint(0, 1)
    left, right = (
        [names, *each.tolist(), *[[""] * width] * (max(rows, len(other)) - len(each))] for each in (values, other)
    )
    return [a + gap + b for a, b in zip(left, right, strict=True)], [(names, values), (names, other)]


def write_text(chance, path, rows):
    encoding, separator = chance.choice(list(NAMES)), chance.choice([",", ";", "\t", "   "])
    lines, tables = laid_out(chance, NAMES[encoding], rows, separator != "   ")
    decimal = "." if separator == "," else chance.choice(".,")
    above = chance.choice(
        [[], [["Bench trial"], []], [["# exported by the logger"]], [["Operator", "Ann"], ["Rate", 5.5], []]]
    )
    texts = (
        separator.join(c if isinstance(c, str) else repr(c).replace(".", decimal) for c in line)
        for line in above + lines
    )
    ending = chance.choice(["\n", "\r\n"])
    path.write_bytes((ending.join(texts) + ending * chance.randint(0, 2)).encode(encoding))
    return tables


def write_workbook(chance, path, rows):
    lines, tables = laid_out(chance, NAMES["utf-8"], rows, True)
    with xlsxwriter.Workbook(path) as book:
        sheet, top, left = book.add_worksheet(), chance.randint(0, 3), chance.randint(0, 2)
        for k, line in enumerate(lines):
            sheet.write_row(top + k, left, line)
    return tables


def write_named(chance, path, rows):
    names, values = ["time", "load", "sag"], numbers(chance, rows, 3)
    if chance.random() < 0.5:
        savemat(path, {"run": dict(zip(names, values.T, strict=True))}, appendmat=False)
    else:
        path.write_text(json.dumps([dict(zip(names, row, strict=True)) for row in values.tolist()]))
    return [(names, values)]


def check(seed, path, rows):
    """Returns whether a question was asked."""
    chance = random.Random(seed)
    writers = [write_text] * 6 + [write_named] + [write_workbook] * (rows < 1000)
    expected = chance.choice(writers)(chance, path, rows)
    try:
        tables = read_tables(path)
    except AmbiguousFile:
        return True
    assert [table.order for table in tables] == [tuple(names) for names, _ in expected], seed
    for table, (_, values) in zip(tables, expected, strict=True):
        np.testing.assert_array_equal(np.column_stack(list(table.columns.values())), values, f"seed {seed}")
        for name in table.typed.places if table.typed else ():
            assert len(table.typed.column(name)) == len(table), seed
    return False


@pytest.mark.parametrize(("rows", "files"), [(6, 120), (40, 80), (14_000, 12)])
def test_every_number_comes_back(tmp_path, rows, files):
    questions = sum(check(rows + seed, tmp_path / "data", rows) for seed in range(files))
    assert questions <= files // 20
