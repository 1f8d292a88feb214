import csv
import datetime
import random
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import xlsxwriter
from numpy.testing import assert_array_equal
from scipy.io import savemat

from splinefit_gui.base.errors import InputError
from splinefit_gui.data import reading
from splinefit_gui.data.reading import preview_text, read_table, read_tables

REAL_FILES = Path(__file__).parents[3] / "shared" / "data" / "import"


@pytest.fixture
def workbook(tmp_path):
    path = tmp_path / "book.xlsx"
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        book.add_worksheet("Notes").write(0, 0, "Measured by Ann")
        book.add_worksheet("Empty")
        sheet = book.add_worksheet("Data")
        sheet.write(1, 1, "Trial")
        sheet.write_row(3, 1, ["day", "site", "load"])
        for row, load in enumerate([1.5, "2,5", "#N/A", 4]):
            sheet.write_row(4 + row, 1, [datetime.date(1970, 1, 2 + row), "north", load])
        sheet.write_row(8, 1, ["Total", "", 8])
    return path


def assert_is_the_trial(path):
    (table,) = read_tables(path)
    assert (table.name, table.order, table.dates) == ("Data", ("day", "site", "load"), {"day"})
    assert_array_equal(table["day"], 86400 * np.arange(1, 5))
    assert_array_equal(table["load"], [1.5, 2.5, np.nan, 4])
    assert "header in line 4, lines left out: 2" in table.summary


def test_xlsx(workbook):
    assert_is_the_trial(workbook)
    assert read_table(workbook, header_row=4).order == ("day", "site", "load")
    assert preview_text(workbook) == ""


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
@pytest.mark.parametrize("suffix", ["xls", "ods"])
def test_other_workbooks(workbook, suffix, tmp_path_factory):
    profile = f"-env:UserInstallation={(tmp_path_factory.getbasetemp() / 'office').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", suffix, workbook.name]
    subprocess.run(command, cwd=workbook.parent, check=True, capture_output=True)
    assert_is_the_trial(workbook.with_suffix(f".{suffix}"))


def test_workbooks_that_inflate_are_refused(workbook, tmp_path, monkeypatch):
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("Z1048576", 1)
        sheet.write("AZ1", 1)
    with pytest.raises(InputError, match="cells"):
        read_table(tmp_path / "far.xlsx")
    monkeypatch.setattr(reading, "MOST_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="unpacked"):
        read_table(workbook)


@pytest.mark.parametrize("suffix", [".mat", ".npz"])
@pytest.mark.parametrize("meshed", [False, True])
def test_a_grid_of_variables(tmp_path, suffix, meshed):
    a, b = np.arange(3.0), np.arange(10.0, 14)
    across, down = np.meshgrid(a, b)
    variables = {"a": across if meshed else a, "b": down if meshed else b, "z": across * down, "gain": 2.0}
    path = tmp_path / f"grid{suffix}"
    savemat(path, variables) if suffix == ".mat" else np.savez(path, **variables)
    table = read_table(path)
    assert len(table) == 12 and table.order[-1] == "z"
    assert_array_equal(table["z"], table["a"] * table["b"])


def test_structures_records_and_plain_arrays(tmp_path):
    savemat(tmp_path / "s.mat", {"run": {"t": np.uint8([1, 2, 200]), "v": [4.0, 5, 6], "who": ["a", "bb", "c"]}})
    table = read_table(tmp_path / "s.mat")
    assert (list(table["t"]), list(table.texts["who"])) == ([1, 2, 200], ["a", "bb", "c"])
    np.save(tmp_path / "r.npy", np.array([("1970-01-02", 2), ("1970-01-03", 4)], [("day", "M8[D]"), ("v", "i4")]))
    table = read_table(tmp_path / "r.npy")
    assert (list(table["day"]), table.dates) == ([86400, 172800], {"day"})
    rows = np.arange(40.0).reshape(20, 2)
    for array in (rows, rows.T):
        np.save(tmp_path / "p.npy", array)
        assert_array_equal(read_table(tmp_path / "p.npy")["column2"], rows[:, 1])


def test_pickled_arrays_are_refused(tmp_path):
    np.save(tmp_path / "p.npy", np.array([1.0, 2.0, 3.0], object))
    with pytest.raises(InputError, match="cannot be read"):
        read_table(tmp_path / "p.npy")


@pytest.mark.parametrize(("position", "byte"), [(145, 0x08), (176, 0xEE)])
def test_tags_that_would_crash_the_matlab_parser(tmp_path, position, byte):
    savemat(path := tmp_path / "a.mat", {"x": np.arange(9.0), "y": np.arange(9.0)})
    content = bytearray(path.read_bytes())
    content[position] = byte  # x claims an imaginary part, or values of an unknown type
    path.write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        read_table(path)


def test_mangled_files_give_a_table_or_a_clear_error(workbook, tmp_path):
    variables = {"x": np.arange(9.0), "y": np.ones((9, 2))}
    np.save(tmp_path / "a.npy", variables["y"])
    np.savez_compressed(tmp_path / "a.npz", **variables)
    savemat(tmp_path / "a.mat", variables, do_compression=True)
    savemat(tmp_path / "a.plain.mat", {"run": variables})
    chance = random.Random(0)
    for path in [workbook, *sorted(tmp_path.glob("a.*"))]:
        whole, refused = path.read_bytes(), 0
        for _ in range(60):
            content = bytearray(whole)
            at = chance.randrange(len(content))
            content[at : at + chance.choice([1, 1, 4, len(content)])] = chance.randbytes(chance.choice([0, 1, 1, 4]))
            path.write_bytes(content)
            refused += 1
            with suppress(InputError):
                refused -= len(read_table(path)) > 0
        assert refused > 10


@pytest.mark.skipif(not REAL_FILES.is_dir(), reason="the collection of real instrument files is not beside the project")
def test_real_files():
    for entry in csv.DictReader((REAL_FILES / "INDEX.csv").read_text(encoding="utf-8").splitlines()):
        tables = [table for table in read_tables(REAL_FILES / entry["file"]) if len(table) == int(entry["rows"])]
        sums = [np.nansum(table[name]) for table in tables for name in table.columns if entry["column"] in name]
        assert pytest.approx(float(entry["column_sum"]), rel=1e-7) in sums, entry["file"]
