"""Questions, unknowns and records through the command line."""

import base64
import csv
import hashlib
import math
import os
import re
import shlex
import subprocess
import sys
from html import unescape
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from splinefit_gui import InputError, load_model
from splinefit_gui.cli import main
from splinefit_gui.cli.arguments import QUESTION_KINDS
from splinefit_gui.reporting.answers.kinds import KINDS
from splinefit_gui.reporting.answers.question import numbers_in, span_in

NAME = "<i>signal</i> & co"


@pytest.fixture(autouse=True)
def standards(tmp_path, monkeypatch, random):
    monkeypatch.chdir(tmp_path)
    dose, plate = np.tile(np.linspace(1, 10, 20), 2), np.repeat([1, 2], 20)
    signal = plate * dose + random.normal(0, 0.05, 40)
    rows = (f"{'AB'[k - 1]},{x:.4f},{y:.4f}\n" for k, x, y in zip(plate, dose, signal, strict=True))
    Path("d.csv").write_text(f"plate,dose,{NAME}\n" + "".join(rows))


def run(command):
    assert main(shlex.split(command)) == 0


@pytest.mark.parametrize(("text", "values"), [
    ("1 2.5\n3", [1, 2.5, 3]), ("1,2,3", [1, 2, 3]), ("1, 2", [1, 2]), ("1,5\n2,5", [1.5, 2.5]), ("1.5,2.5", [1.5, 2.5]),
    ("1;2；3", [1, 2, 3]), ("2*pi", [2 * math.pi]), ("", []),
])  # fmt: skip
def test_values_are_read_as_people_type_them(text, values):
    assert numbers_in(text).tolist() == values


@pytest.mark.parametrize(("text", "span"), [
    ("28", (28, 28)), ("<350", (-math.inf, 350)), ("≥ 5", (5, math.inf)), ("1 to 5", (1, 5)), ("1-5", (1, 5)),
    ("-3:-1", (-3, -1)), (":2", (-math.inf, 2)), ("1e-3 2e-3", (1e-3, 2e-3)), ("-5", (-5, -5)),
])  # fmt: skip
def test_ranges_are_too(text, span):
    assert span_in(text) == span


def test_a_comma_that_could_mean_either_is_refused():
    with pytest.raises(InputError, match="comma"):
        numbers_in("1,500")


def test_unknowns_keep_their_rows_and_each_gets_its_own_level(capsys):
    run("fit d.csv --out m.json")
    Path("u.csv").write_text(f"id,plate,{NAME}\n007,A,4\n008,B,4\n009,A,99\n010,B,\n")
    run("solve m.json u.csv --out s.csv")
    rows = list(csv.DictReader(Path("s.csv").read_text().splitlines()))
    assert [(row["id"], row["solutions"]) for row in rows] == [("007", "1"), ("008", "1"), ("009", "0"), ("010", "0")]
    for row in rows[:2]:
        expected = load_model("m.json").solve(4, hold={"plate": row["plate"]})[0]
        assert [
            float(row["dose_solved" + end]) for end in ("", "_prediction95_low", "_prediction95_high")
        ] == pytest.approx(expected, rel=1e-5)
    assert "no solution in range: 2" in capsys.readouterr().err and rows[2]["dose_solved"] == ""


def test_ask_prints_and_saves_what_python_gives(capsys):
    run("fit d.csv --out m.json")
    run("ask m.json best --given plate=A --given 'dose<6' --out a.csv")
    best = load_model("m.json").optimum("max", {"plate": "A"}, {"dose": (None, 6)})
    assert float(Path("a.csv").read_text().splitlines()[1].split(",")[0]) == pytest.approx(best.value, rel=1e-12)
    assert "with plate = A, dose ≤ 6" in capsys.readouterr().out
    assert main(["ask", "m.json", "area", "1", "x"]) == main(["ask", "m.json", "best", "--given", "dse=3"]) == 2


def test_exports_say_where_the_model_came_from():
    run("fit d.csv --where 'plate = A' --x dose --out m.json")
    checksum, error = hashlib.sha256(Path("d.csv").read_bytes()).hexdigest(), load_model("m.json").origin.errors[0]
    for to, name in (
        ("c", "m.c"),
        ("python", "m.py"),
        ("matlab", "m.m"),
        ("table", "t.c"),
        ("excel", "m.xlsx"),
        ("table", "t.xlsx"),
    ):
        run(f"export m.json --to {to} --out {name}")
        text = (
            str([list(sheet.values) for sheet in openpyxl.load_workbook(name)])
            if "xlsx" in name
            else Path(name).read_text()
        )
        assert checksum in text and f"(cross-validation): {error:.4g}" in text and "20 rows of d.csv" in text
    run("export m.json --to table --even --round --breakpoints 6 --out t.csv")
    assert np.loadtxt("t.csv", delimiter=",", skiprows=1)[:, 0].tolist() == [0, 2, 4, 6, 8, 10]


def without_display(command):
    environment = {name: value for name, value in os.environ.items() if "DISPLAY" not in name and "QT_" not in name}
    words = [sys.executable, "-m", "splinefit_gui", *shlex.split(command)]
    return subprocess.run(
        words,
        env=environment | {"PYTHONPATH": str(Path(__file__).parents[1])},
        capture_output=True,
        text=True,
        check=True,
    )


def test_a_record_needs_no_display_and_its_command_repeats_the_fit():
    done = without_display("fit d.csv --by plate --exclude 3 --ask 'input 4' --out models --report r.html")
    page = Path("r.html").read_text(encoding="utf-8")
    assert "<i>" not in page and not re.search(r"""(src|href)=["'](?!data:)""", page) and "plugin" not in done.stderr
    figures = [base64.b64decode(text).decode() for text in re.findall(r'base64,([^"]+)', page)]
    assert len(figures) == 3 and all("&lt;i&gt;signal" in svg and "<image" not in svg for svg in figures)
    text, model = unescape(page), load_model("models/A.json")
    wanted = [
        hashlib.sha256(Path("d.csv").read_bytes()).hexdigest(),
        "plate = B",
        f"dose for a given {NAME}",
        f"{model.origin.errors[0]:.4g}",
    ]
    assert [each for each in wanted if each not in text] == []
    Path("models/A.json").unlink()
    run(re.search(r">splinefit (fit .*)</td>", text)[1])
    assert load_model("models/A.json").predict(4.0) == model.predict(4.0)


def test_a_pdf_has_vector_figures_and_a_wrong_name_costs_no_fit(capsys):
    without_display("fit d.csv --ask importance --ask best --report r.pdf --language zh_CN")
    content = Path("r.pdf").read_bytes()
    assert content.startswith(b"%PDF") and b"/Subtype /Image" not in content and content.count(b"/Type /Page\n") >= 2
    assert main(["fit", "d.csv", "--report", "r.docx"]) == 2 and capsys.readouterr().out == ""


def test_the_command_line_offers_every_kind_of_question():
    assert tuple(KINDS) == QUESTION_KINDS
