"""Workbooks' own features, and the formats that libraries read."""

import datetime
import json
import shutil
import subprocess

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlsxwriter
from arro3.core import Array, DataType
from arro3.core import Table as ArrowTable
from arro3.io import write_parquet
from numpy.testing import assert_array_equal
from scipy.io import savemat

from splinefit_gui import InputError, fit, read_table
from splinefit_gui.data.reading.options import AmbiguousFile


@pytest.fixture
def book(tmp_path):
    return xlsxwriter.Workbook(tmp_path / "book.xlsx")


@pytest.mark.parametrize("suffix", [".xlsx", ".ods"])
def test_merged_cells_hidden_rows_and_hidden_sheets(book, tmp_path, tmp_path_factory, suffix):
    shown, hidden = book.add_worksheet("Shown"), book.add_worksheet("Old")
    shown.write_row(0, 0, ["speed", "load", "sag"])
    for k in range(6):
        shown.write_row(k + 1, 1, [k % 3, k * 1.5])
    for first, speed in ((1, 100), (4, 200)):
        shown.merge_range(first, 0, first + 2, 0, speed)
    shown.set_row(2, options={"hidden": True})
    for k in range(50):
        hidden.write_row(k, 0, [k, k * k])
    hidden.hide()
    book.close()
    if suffix == ".ods":
        if not shutil.which("soffice"):
            pytest.skip("LibreOffice is not installed")
        profile = f"-env:UserInstallation={(tmp_path_factory.getbasetemp() / 'office').as_uri()}"
        command = ["soffice", profile, "--headless", "--convert-to", "ods", "book.xlsx"]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    table = read_table(tmp_path / f"book{suffix}")
    assert list(table["speed"]) == [100] * 3 + [200] * 3
    assert "also has: Old" in table.notes[0] and "hides are read too: 1" in table.notes[1]


def test_elapsed_times_and_percentages(book):
    sheet, hours = book.add_worksheet(), np.array([0.5, 12, 24, 30.25, 49])
    sheet.write_row(0, 0, ["elapsed", "share", "typed"])
    sheet.write_column(1, 0, hours / 24, book.add_format({"num_format": "h:mm:ss"}))
    sheet.write_column(1, 1, [0.12] * 5, book.add_format({"num_format": "0%"}))
    sheet.write_column(1, 2, ["12%"] * 5)
    book.close()
    table = read_table(book.filename)
    assert_array_equal(table["elapsed"], hours * 3600)
    assert_array_equal(table["share"], table["typed"])


def test_formulas_without_results_are_named(tmp_path):
    book = openpyxl.Workbook()
    for row in [["a", "b", "power"], *([k, k * k, f"=A{k + 2}*B{k + 2}"] for k in range(9))]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    table = read_table(tmp_path / "a.xlsx")
    for output in (None, "power"):
        with pytest.raises(InputError, match="“power” holds formulas whose results were not saved"):
            fit(table, output)
    assert fit(table, "b", "spline").model.inputs == ("a",)


def test_a_far_cell_is_refused_by_name(book):
    sheet = book.add_worksheet()
    sheet.write_column(0, 0, range(50))
    sheet.write("Z1048576", "note")
    book.close()
    with pytest.raises(InputError, match="Z1048576"):
        read_table(book.filename)


def test_a_square_grid_is_asked_about(tmp_path):
    x, y = np.arange(4.0), np.arange(10.0, 14)
    savemat(path := tmp_path / "a.mat", {"x": x, "y": y, "Z": x - 2 * y[:, None]})
    with pytest.raises(AmbiguousFile) as question:
        read_table(path)
    assert set(question.value.choices) == {"x", "y"}
    table = read_table(path, rows_follow="y")
    assert_array_equal(table["Z"], table["x"] - 2 * table["y"])


@pytest.mark.parametrize("version", ["v7", "v7.3"])
def test_matlab_struct_arrays_and_tables(tmp_path, version):
    time = np.arange(5.0)
    signals = np.array([("push", time % 2), ("shake", time % 3)], [("label", object), ("values", object)])
    save_to_mat = pytest.importorskip("matio").save_to_mat
    save_to_mat(str(tmp_path / "a.mat"), {"time": time, "signals": signals}, version=version)
    table = read_table(tmp_path / "a.mat")
    assert table.order == ("time", "push values", "shake values") and table["shake values"][-1] == 1
    frame = pd.DataFrame({"day": pd.date_range("1970-01-02", periods=3), "load": [1.5, 2, 4], "site": [*"abc"]})
    save_to_mat(str(tmp_path / "b.mat"), {"trial": frame}, version=version)
    table = read_table(tmp_path / "b.mat")
    assert (table.name, table.dates, table["day"][0], list(table.texts["site"])) == ("trial", {"day"}, 86400, [*"abc"])


def test_parquet(tmp_path):
    columns = {
        "at": Array([0, 1500, None], DataType.int64()).cast(DataType.timestamp("ms", tz="UTC")),
        "serial": Array([2**60 + k for k in range(3)], DataType.int64()),
        "site": Array(["a", None, "c"], DataType.string()),
        "load": Array([1.5, None, 4], DataType.float32()),
    }
    write_parquet(ArrowTable.from_pydict(columns), tmp_path / "a.parquet")
    table = read_table(tmp_path / "a.parquet")
    assert_array_equal([table["at"], table["load"]], [[0, 1.5, np.nan], [1.5, np.nan, 4]])
    assert (table.dates, list(table.texts["site"])) == ({"at"}, ["a", "", "c"])
    assert table.typed.column("serial")[1] == str(2**60 + 1)


RECORDS = [
    {"day": str(datetime.date(1970, 1, 2 + k)), "probe": {"load": load}} for k, load in enumerate([1, None, 2.5])
]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(RECORDS, indent=1),
        json.dumps({"version": 2, "rows": RECORDS}),
        "\n".join(map(json.dumps, RECORDS)),
        *(
            pd.DataFrame({"day": [record["day"] for record in RECORDS], "probe.load": [1, None, 2.5]}).to_json(
                orient=how
            )
            for how in ("split", "columns")
        ),
        json.dumps({"day": [record["day"] for record in RECORDS], "probe.load": [1, None, 2.5]}),
    ],
)
def test_json_records(tmp_path, text):
    (tmp_path / "a.json").write_text(text)
    table = read_table(tmp_path / "a.json")
    assert_array_equal([table["day"] / 86400, table["probe.load"]], [[1, 2, 3], [1, np.nan, 2.5]])


def test_long_serial_numbers_beside_a_gap_keep_their_digits(tmp_path):
    columns = {"serial": Array([2**60 + 1, None], DataType.int64()), "count": Array([None, 3], DataType.int64())}
    write_parquet(ArrowTable.from_pydict(columns), tmp_path / "a.parquet")
    table = read_table(tmp_path / "a.parquet")
    assert table.typed.column("serial") == [str(2**60 + 1), ""]
    assert_array_equal(table["count"], [np.nan, 3])
