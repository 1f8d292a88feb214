"""Calculated columns and filters."""

import numpy as np
import pytest

from splinefit_gui import InputError, check, fit, load_model
from splinefit_gui.cli import main
from splinefit_gui.data.calculating import calculated, passing, read_definition
from splinefit_gui.data.reading import read_text
from splinefit_gui.data.stacking import stacked

TEXT = """day,state,Z real (Ω),Z imag (Ω),T (°C),t (s)
2024-01-01,treated,3,4,20,1
2024-01-15 12:00,not treated,6,8,30,2
2024-02-01,Treated,5,12,,3
2024-03-01,S.24,8,15,50,4
"""


@pytest.fixture
def table():
    return read_text(TEXT)[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("|Z| (Ω) = hypot(Z real, z imag (Ω))", [5, 10, 13, 17]),
        ("u = row*0.002", [0.002, 0.004, 0.006, 0.008]),
        ("u = T + 273 + t", [294, 305, np.nan, 327]),
        ('u = "Z real"/(t - 2)', [-3, np.nan, 5, 4]),
        ("u = if(state = treated, 1, 0) + (t >= 4)", [1, 0, 1, 1]),
        ("u = (day - 2024-01-01)/86400", [0, 14.5, 31, 60]),
    ],
)
def test_formulas_take_names_with_spaces_and_units(table, text, expected):
    name, formula = read_definition(text)
    np.testing.assert_allclose(calculated(table, {name: formula})[name], expected)


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        ("state = treated and t > 1", [2]),
        ("state = not treated or state == S.24", [1, 3]),
        ('State != "TREATED"', [1, 3]),
        ("not state = treated", [1, 3]),
        ("25 < T <= 50", [1, 3]),
        ("day <= 15/01/2024 and state != B2", [0, 1]),
        ("day >= 2024-01-15 and row < 4", [1, 2]),
    ],
)
def test_filters(table, condition, rows):
    assert np.flatnonzero(passing(table, condition)).tolist() == rows


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ("state = treeted", "no level “treeted”"),
        ("stat > 1", "Did you mean state"),
        ("state > 1", "holds text"),
        ("state = B2", "no level “B2”"),
        ("day > 03/01/2024", "year-month-day"),
        ("t = 1 or 10", "whole condition"),
        ("t + 1", "must be a condition"),
        ("__import__('os')", "Unknown function"),
    ],
)
def test_a_wrong_filter_names_its_cause(table, condition, cause):
    with pytest.raises(InputError, match=cause):
        passing(table, condition)


def test_a_column_is_never_overwritten_and_rows_count_within_each_file(table):
    with pytest.raises(InputError, match="already has a column"):
        calculated(table, {"day": "1"})
    both = calculated(stacked({"a": table, "b": table}, "file"), {"n": "row"})
    assert both["n"].tolist() == [1, 2, 3, 4] * 2


def test_the_model_repeats_them_on_new_data(tmp_path, capsys):
    def write(name, start):
        rows = [f"{k},{3 * k},{4 * k + 100 * (k % 2)},{'off' if k % 2 else 'on'}" for k in range(start, start + 40)]
        (tmp_path / name).write_text("\n".join(["ms,re,im,mode", *rows]))
        return str(tmp_path / name)

    columns = ["--column", "t (s) = ms/1000", "--column", "Z = hypot(re, im)", "--where", "mode = on"]
    assert main(["fit", write("a.csv", 0), *columns, "--x", "t", "--y", "Z", "--out", str(tmp_path / "m.json")]) == 0
    model, (new,) = load_model(tmp_path / "m.json"), read_text((tmp_path / write("b.csv", 4)).read_text())
    assert model.predict(new)[:30] == pytest.approx(5 * np.arange(4, 34), abs=1e-3)
    assert check(model, new, 0.01)["passed"] and not check(model, new, 0.01, where="")["passed"]
    assert fit(new, "Z", columns={"Z": "hypot(re, im)"}, where="mode = on").model.inputs == ("ms",)
