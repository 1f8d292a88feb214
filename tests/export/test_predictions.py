import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_array_equal

from splinefit_gui import check, fit_groups, load_model
from splinefit_gui.base.errors import InputError
from splinefit_gui.data.reading import read_table, read_text
from splinefit_gui.export.tables.predictions import predict_table
from splinefit_gui.export.tables.writing import write_table

CELLS = "day;=y;备注;=1+1\n2024-01-31 10:30;2;=A1;50\n2024-02-01;3;ok;\n2024-02-02;4;-;99999\n"


@pytest.fixture
def model(cases):
    return cases["curve"].model


@pytest.fixture
def predicted(model):
    return predict_table([model], read_text(CELLS)[0])


def test_every_row_and_column_is_kept(model, predicted):
    assert predicted.order == ("day", "=y", "备注", "=1+1", "=y_predicted", "in_range", "=y_residual")
    expected = model.predict([50, np.nan, 99999])
    assert_array_equal(predicted["=y_predicted"], expected)
    assert_array_equal(predicted["=y_residual"], [2, 3, 4] - expected)
    assert list(predicted["in_range"]) == [model.in_range(50)[0], 0, 0]
    assert predict_table([model], predicted).order[-2] == "in_range_2"


def test_columns_go_by_order_only_without_a_header(model):
    assert_array_equal(predict_table([model], read_text("1\n2\n")[0])["=y_predicted"], model.predict([1, 2]))
    with pytest.raises(InputError, match="no column “=1\\+1”"):
        predict_table([model], read_text("other\n1\n2\n")[0])


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_files_read_back(predicted, tmp_path, name):
    write_table(predicted, tmp_path / name)
    again = read_table(tmp_path / name)
    assert (again.order, again.dates) == (predicted.order, {"day"})
    for column, values in predicted.columns.items():
        assert_array_equal(again[column], values)


def test_text_stays_text(predicted, tmp_path, capsys):
    write_table(predicted, tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert [(sheet[cell].value, sheet[cell].data_type) for cell in ("D1", "C2")] == [("=1+1", "s"), ("=A1", "s")]
    write_table(predicted, None)
    header, first, *_ = capsys.readouterr().out.splitlines()
    assert header.startswith("day,'=y,备注,'=1+1,") and first.startswith("2024-01-31 10:30,2,'=A1,50,")


def test_a_saved_model_of_a_group_answers_only_for_its_own_rows(tmp_path):
    rows = "".join(f"{name},{x},{slope * x}\n" for name, slope in (("A", 1), ("B", 3)) for x in range(8))
    table = read_text(f"probe,x,y\n{rows}")[0]
    fit_groups(table, by="probe", method="equation", equation="a*x")["B"].model.save(tmp_path / "B.json")
    model = load_model(tmp_path / "B.json")
    predicted = predict_table([model], table)
    assert np.isnan(predicted["y_predicted"][:8]).all() and "8" in predicted.notes[-1]
    assert np.allclose(predicted["y_predicted"][8:], 3 * np.arange(8))
    assert check(model, table, tolerance=1e-6).items() >= {"passed": True, "rows": 8, "group": "probe = B"}.items()
    assert check(model, read_text("probe,x,y\nC,1,3\nC,2,7\n")[0])["rows"] == 2


def written_cells(table, path):
    write_table(table, path)
    return [row[1] for row in openpyxl.load_workbook(path).active.iter_rows(min_row=2)]


@pytest.mark.parametrize(
    "codes",
    [
        ["1.10", "1.1", "1.20"],
        ["007", "12", "130"],
        ["+4412345", "+4412346", "+331234"],
        ["1234567890123456789", "5", "6"],
    ],
)
def test_a_column_of_codes_stays_text_throughout(codes, tmp_path):
    (table,) = read_text("x,code\n" + "".join(f"{k},{code}\n" for k, code in enumerate(codes)))
    assert [cell.value for cell in written_cells(table, tmp_path / "out.xlsx")] == codes


@pytest.mark.parametrize(
    ("readings", "formats"),
    [
        (["1.10", "1.25", "2.00"], ["0.00", "General", "0.00"]),
        (["+12", "-3", "+4"], ["General"] * 3),
        (["2", "2.0", "+1.50E+00"], ["General", "0.0", "General"]),
    ],
)
def test_readings_stay_numbers_and_show_their_last_zeros(readings, formats, tmp_path):
    (table,) = read_text("x,y\n" + "".join(f"{k},{reading}\n" for k, reading in enumerate(readings)))
    cells = written_cells(table, tmp_path / "out.xlsx")
    assert [cell.value for cell in cells] == list(map(float, readings))
    assert [cell.number_format for cell in cells] == formats


def test_a_workbooks_column_of_text_stays_text(model, tmp_path):
    book, lots = openpyxl.Workbook(), ["1.10", "1.2", "1E5"]
    for row in [("=1+1 ", "lot"), *enumerate(lots)]:
        book.active.append(row)
    book.active["A1"].data_type = "s"
    book.save(tmp_path / "in.xlsx")
    predicted = predict_table([model], read_table(tmp_path / "in.xlsx"))
    assert [cell.value for cell in written_cells(predicted, tmp_path / "out.xlsx")] == lots
