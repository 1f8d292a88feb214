import csv
import io
import json
import subprocess
import sys

import numpy as np
import pytest

from splinefit_gui import fit, load_model, read_table
from splinefit_gui.cli import main
from splinefit_gui.project.examples import EXAMPLES
from splinefit_gui.project.recipes import joined_for_windows


@pytest.fixture
def data(tmp_path, monkeypatch, random):
    monkeypatch.chdir(tmp_path)
    rows = [f"{a:.4f},{b:.4f},{a + b * b:.4f}\n" for a, b in random.random((80, 2))]
    (tmp_path / "data.csv").write_text("a,b,c\n" + "".join(rows))
    return "data.csv"


@pytest.fixture
def splinefit(capsys):
    def run(*words, status=0):
        assert main(words) == status
        return capsys.readouterr()

    return run


def test_the_command_line_and_python_agree(splinefit, data):
    printed = splinefit(
        "fit", data, "--x", "b,a", "--range", "a=0.1:", "--exclude", "2-4", "--seed", "2", "--out", "m.json", "--json"
    )
    report = fit(read_table(data), x=["b", "a"], ranges={"a": (0.1, np.inf)}, exclude=[1, 2, 3], seed=2).report
    assert json.loads(printed.out) | {"seconds": 0} == report | {"seconds": 0} and report["notes"][0] in printed.err
    assert load_model("m.json").inputs == ("b", "a")


def test_predict_matches_columns_by_name_and_keeps_every_row(splinefit, data, tmp_path):
    splinefit("fit", data, "--method", "spline", "--out", "m.json")
    (tmp_path / "new.csv").write_text("b,note,a\n0.5,x,0.25\n,y,0.5\n0.5,z,3\n")
    rows = list(csv.DictReader(io.StringIO(splinefit("predict", "m.json", "new.csv").out)))
    assert [row["note"] for row in rows] == ["x", "y", "z"] and [float(row["in_range"]) for row in rows] == [1, 0, 0]
    assert float(rows[0]["c_predicted"]) == pytest.approx(0.5, abs=1e-3) and rows[1]["c_predicted"] == ""


def test_predictions_carry_an_interval_that_names_its_kind(splinefit, data):
    splinefit("fit", data, "--method", "bp", "--set", "hidden=2", "--set", "epochs=10", "--out", "m.json")
    usual = next(csv.DictReader(io.StringIO(splinefit("predict", "m.json", data).out)))
    assert float(usual["c_prediction95_low"]) < float(usual["c_predicted"]) < float(usual["c_prediction95_high"])
    both = next(
        csv.DictReader(io.StringIO(splinefit("predict", "m.json", data, "--band", "both", "--level", "0.5").out))
    )
    point = [[float(both["a"]), float(both["b"])]]
    for kind in ("confidence", "prediction"):
        ends = [[float(both[f"c_{kind}50_{end}"])] for end in ("low", "high")]
        np.testing.assert_allclose(ends, load_model("m.json").band(point, kind, 0.5))


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_example_fits(splinefit, name):
    report = json.loads(splinefit("fit", "--example", name, "--json").out)
    assert report["verdict"] == ("memorised" if name == "overfitting" else "good")


def test_sweep_inspect_export_and_settings(splinefit, data, tmp_path):
    words = ("sweep", data, "--method", "spline", "--vary", "grid=4x5,6x7", "--vary", "degree=1:3:3", "--out", "m.json")
    assert (
        len(json.loads(splinefit(*words, "--repeats", "2", "--json").out)["runs"]) == 12
        and "best" in splinefit(*words).out
    )
    assert json.loads(splinefit("inspect", data, "--json").out)["tables"][0]["rows"] == 80
    assert "bytes" in splinefit("export", "m.json", "--to", "c", "--out", "m.c").out
    splinefit("export", "m.json", "--to", "table", "--breakpoints", "5x4", "--data", data, "--out", "t.csv")
    assert len(read_table("t.csv")) == 20 and "hidden=auto" in splinefit("settings", "bp").out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("fit", "one source"), ("fit nowhere.csv", "nowhere.csv"), ("fit data.csv --x q", "“q”"), ("fit data.csv --set grid", "KEY=VALUE"),
        ("fit data.csv --method magic", "magic"), ("fit --formula -x^^2 --domain x=0:1", "character 4"), ("fit --example none", "paper-1"),
        ("fit data.csv --seed x", "--seed"), ("predict data.csv data.csv", "not a SplineFit model"), ("fitt data.csv", "fitt"),
        ("fit data.csv --out no/where.json", "Cannot write"), ("sweep data.csv --vary nothing=1,2", "nothing"),
    ],
)  # fmt: skip
def test_bad_input_exits_2_with_one_line(splinefit, data, words, cause):
    printed = splinefit(*words.split(), status=2)
    assert cause in printed.err and printed.err.count("\n") == 1 and printed.out == ""


def test_divergence_exits_1(splinefit):
    assert "learning rate" in splinefit("fit", "--example", "tutorial-sine", "--set", "learning_rate=50", status=1).err


def test_the_api_and_the_settings_load_neither_qt_nor_numba():
    code = "import sys, splinefit_gui.api.fitting, splinefit_gui.api.groups, splinefit_gui.cli.commands; print({'PySide6', 'numba', 'pandas'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "set()\n"


def test_a_copied_command_survives_the_shells_of_windows(capsys):
    words = ["splinefit", "fit", "C:\\my data\\", "--where", "a<3 & b^2", "--set", "grid=4,4", "--x", "T"]
    assert joined_for_windows(words) == 'splinefit fit "C:\\my data\\\\" --where "a<3 & b^2" --set "grid=4,4" --x T'
    assert joined_for_windows(["splinefit", "--column", 'z = "cost $"']) == 'splinefit --% --column "z = ""cost $"""'
    assert main(["--%", "settings", "kernel"]) == 0 and "nugget" in capsys.readouterr().out
