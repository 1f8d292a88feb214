"""A blank cell is a missing value in its own row and column, though no separator marks it."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from splinefit_gui.data.reading import read_text

NAN = np.nan


def pasted(lines):
    (table,) = read_text("\n".join(lines) + "\n")
    return table


def aligned(rows, side=">"):
    return ["".join(f"{cell:{side}12}" for cell in row).rstrip() for row in rows]


def readings(count):
    return [[str(k), f"{k * 1.5:.2f}", f"{900 - k / 4:.2f}"] for k in range(count)]


def assert_holds(table, rows):
    for name, cells in zip(table.order, zip(*rows, strict=True), strict=True):
        assert table.typed.column(name) == list(cells)
        if name in table.columns:
            assert_array_equal(table[name], [float(cell or NAN) for cell in cells])


@pytest.mark.parametrize("side", "<>^")
@pytest.mark.parametrize("column", [0, 1, 2])
@pytest.mark.parametrize("blank", [[4], [0], [11], range(9), range(12)], ids=str)
def test_aligned_cells_keep_their_columns(side, column, blank):
    names, rows = ("Time (s)", "Inlet flow", "Outlet"), readings(12)
    for k in blank:
        rows[k][column] = ""
    table = pasted(aligned([names, *rows], side))
    if column == 2 and len(blank) == len(rows):  # as in a CSV, an empty last column is none
        names, rows = names[:2], [row[:2] for row in rows]
    assert table.order == names and not table.notes
    assert_holds(table, rows)


@pytest.mark.parametrize("column", [0, 1, 2])
@pytest.mark.parametrize("blank", [0, 3])
def test_blanks_beside_names(column, blank):
    rows = [[f"S{time}", *others] for time, *others in readings(8)]
    rows[blank][column] = ""
    assert_holds(pasted(aligned([["Sample", "Load", "Temp"], *rows], "<")), rows)


def test_no_line_need_be_full():
    rows = readings(8)
    for k, row in enumerate(rows):
        row[1 + k % 2] = ""
    assert_holds(pasted(aligned([["t", "a", "b"], *rows])), rows)


def test_a_blank_without_a_header():
    rows = readings(8)
    rows[3][1] = ""
    assert_holds(pasted(aligned(rows)), rows)


def test_each_table_has_columns_of_its_own():
    rows = readings(8)
    rows[3][1] = ""
    tables = read_text("\n".join([*aligned(["abc", *rows]), "", *aligned(["uvw", *rows], "<")]))
    assert [table.order for table in tables] == [tuple("abc"), tuple("uvw")]
    for table in tables:
        assert_holds(table, rows)


@pytest.mark.parametrize("count", [12, 15_000])
@pytest.mark.parametrize("gap", [" ", "   ", None])
def test_a_row_whose_blank_cannot_be_placed_is_left_out(count, gap):
    rows = readings(count)
    lines = [gap.join(row) for row in ["abc", *rows]] if gap else aligned(["abc", *rows])
    time, _, outlet = rows.pop(count // 2)
    lines[count // 2 + 1] = (2 * gap if gap else " ").join([time, outlet])
    table = pasted(lines)
    assert_holds(table, rows)
    assert table.notes == (f"Lines of the table that were left out: {count // 2 + 2}.",)


@pytest.mark.parametrize("count", [12, 15_000])
@pytest.mark.parametrize("gap", [" ", "   "])
def test_ragged_rows_may_end_early(count, gap):
    rows = readings(count)
    for row in rows[::5]:
        row[2] = ""
    table = pasted([gap.join(row).rstrip() for row in ["abc", *rows]])
    assert table.order == tuple("abc") and not table.notes
    assert_holds(table, rows)


@pytest.mark.parametrize("column", [0, 1, 2])
@pytest.mark.parametrize("blank", [[5000, 5001, 9000], range(0, 12_000, 7), range(8000)], ids=str)
def test_a_large_file_reads_as_a_small_one_does(column, blank):
    rows = readings(12_000)
    for k in blank:
        rows[k][column] = ""
    assert_holds(pasted(aligned(["abc", *rows])), rows)


def test_a_large_file_without_blanks_is_not_searched_for_them(monkeypatch):
    monkeypatch.setattr("splinefit_gui.data.reading.alignment._outlines", None)
    assert len(pasted(aligned(["abc", *readings(12_000)]))) == 12_000


@pytest.mark.parametrize("count", [9, 30_000])
@pytest.mark.parametrize("blank", ["", '""', "  "])
def test_a_blank_line_in_a_lone_column_is_a_missing_value(count, blank):
    cells = [f"{k}.25" for k in range(count)]
    for k in (1, count // 2, count // 2 + 1, count - 2):
        cells[k] = ""
    table = pasted(["Load (kN)", *(cell or blank for cell in cells), "", ""])
    assert_holds(table, [[cell] for cell in cells])


def test_blank_lines_that_only_space_a_lone_column_are_no_rows():
    assert list(pasted(["x", "", "1", "", "2", "", "3", "", "5"])["x"]) == [1, 2, 3, 5]
    assert list(pasted(["x", "1", "2", "3", "# paused", "5", "", "Total"])["x"]) == [1, 2, 3, 5]
    assert list(pasted(["x", "run=1", "1", "2", "3", "", "run=2", "5", "6", "7"])["x"]) == [1, 2, 3, 5, 6, 7]
