import errno
import json
import os
import runpy
import shlex
import signal
import sys
import time
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from splinefit_gui import InputError, load_model, read_table
from splinefit_gui.cli import main
from splinefit_gui.cli.arguments import parse_arguments
from splinefit_gui.cli.sources import problem_of
from splinefit_gui.data.carrying import follow_rows
from splinefit_gui.data.problem import Problem, TableSource
from splinefit_gui.data.selection import Selection
from splinefit_gui.data.table import Table
from splinefit_gui.fitting.driver import Request, fit_dataset
from splinefit_gui.project.document import MOST_UNPINNED_RUNS, Document, Run, State
from splinefit_gui.project.examples import EXAMPLES
from splinefit_gui.project.recipes import command_line, python_code
from splinefit_gui.project.storage import load_project, save_project

SAMPLES = Path(__file__).parents[1] / "samples"


def run_of(problem, request):
    return Run(0, problem, request, fit_dataset(problem.dataset(), request))


@pytest.fixture
def state(tmp_path, random):
    path = tmp_path / "it's data.csv"
    path.write_text(
        "T (°C);a,b;label;z\n" + "".join(f"{a:.3f};{b:.3f};é;{a * b:.3f}\n" for a, b in random.random((60, 2))),
        encoding="utf-8",
    )
    source = TableSource(
        read_table(path), Selection(("T (°C)", "a,b"), ("z",), ranges=(("a,b", -np.inf, 0.9),)), str(path)
    )
    problem, request = (
        Problem(source, np.array([3, 4, 5, 9], np.int32)),
        Request("spline", {"grid": [6, 5], "lower_limit": -1.0}, 4),
    )
    document = Document(State(problem, request))
    document.add_run(run_of(EXAMPLES["noisy-curve"].problem, Request()))
    document.add_run(run_of(problem, request))
    document.edit_run(2, name="<b>mine", pinned=True)
    return document.state


def test_a_reopened_project_is_whole(state, tmp_path, random):
    save_project(tmp_path / "p.splinefit", state, {"tab": "Ask"})
    reopened, view = load_project(tmp_path / "p.splinefit")
    assert view == {"tab": "Ask"} and reopened.is_fitted and reopened.request == state.request
    assert reopened.problem.source.selection == state.problem.source.selection
    assert reopened.problem.source.table.texts["label"].tolist() == ["é"] * 60
    for before, after in zip(state.runs, reopened.runs, strict=True):
        points = random.random((20, len(before.result.model.inputs)))
        np.testing.assert_array_equal(after.result.model.predict(points), before.result.model.predict(points))
        np.testing.assert_array_equal(after.problem.dataset().y, before.problem.dataset().y)
        assert (after.title, after.pinned, after.result.report, after.result.summary) == (
            before.title,
            before.pinned,
            before.result.report,
            before.result.summary,
        )


def test_a_project_in_format_1_opens():
    (state, _), expected = (
        load_project(SAMPLES / "project-1.splinefit"),
        json.loads((SAMPLES / "expected.json").read_text()),
    )
    assert state.problem.excluded.tolist() == [2, 7] and state.run.title == "sample" and len(state.runs) == 2
    np.testing.assert_allclose(state.run.result.model.predict(expected["points"]), expected["project"], rtol=1e-9)


def rewritten(source, target, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == "project.json" else old.read(name))


def test_a_newer_project_is_refused_and_left_alone(tmp_path):
    path = tmp_path / "new.splinefit"
    rewritten(SAMPLES / "project-1.splinefit", path, lambda text: text.replace(b'"version": 1', b'"version": 2', 1))
    before = path.read_bytes()
    with pytest.raises(InputError, match="newer"):
        load_project(path)
    assert path.read_bytes() == before


def test_mangled_projects_open_or_give_a_clear_error(tmp_path, random):
    whole, path, refused = (SAMPLES / "project-1.splinefit").read_bytes(), tmp_path / "bad.splinefit", 0

    def mangle(content):
        start = random.integers(len(content))
        return (
            content[:start]
            + random.choice([b"", b"9", b"null", b"\xff", b"[]"])
            + content[start + random.integers(1, 30) :]
        )

    for trial in range(600):
        if trial % 2:
            path.write_bytes(mangle(whole))
        else:
            rewritten(SAMPLES / "project-1.splinefit", path, mangle)
        try:
            load_project(path)
        except InputError:
            refused += 1
    assert refused > 300


def test_a_full_disk_leaves_the_previous_file(state, tmp_path, monkeypatch):
    path = tmp_path / "kept" / "p.splinefit"
    path.parent.mkdir()
    save_project(path, state, {})
    before = path.read_bytes()

    def full(*_, **__):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(zipfile.ZipFile, "writestr", full)
    with pytest.raises(InputError, match="No space"):
        save_project(path, State(), {})
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]


@pytest.mark.skipif(sys.platform != "linux", reason="forks the test process")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.thorough
def test_being_killed_while_saving_never_damages_the_file(state, tmp_path, random):
    path, versions = tmp_path / "p.splinefit", set()
    save_project(path, state, {"version": -1})
    for trial in range(100):
        if not (child := os.fork()):
            try:
                while True:
                    save_project(path, state, {"version": trial})
            finally:
                os._exit(1)
        time.sleep(random.uniform(0, 0.04))
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
        versions.add(load_project(path)[1]["version"])
    assert len(versions) > 1 and list(tmp_path.glob(".*.part*"))  # some saves ended, and some were cut short


def test_a_gesture_is_one_undo_step_and_one_run(state):
    document, drag = Document(state), object()
    for grid in (7, 8, 9):
        document.configure({"grid": grid}, gesture=drag)
        document.add_run(state.runs[0], drag)
    assert len(document.state.runs) == 3 and document.has_unsaved_work
    document.undo()
    assert document.state is state and not (document.can_undo or document.has_unsaved_work)
    document.redo()
    assert document.state.settings["grid"] == 9


def test_old_runs_are_dropped_unless_pinned(state):
    document = Document(state)
    for _ in range(2 * MOST_UNPINNED_RUNS):
        document.add_run(state.runs[0])
    assert len(document.state.runs) == MOST_UNPINNED_RUNS + 1 and document.state.runs[0].pinned


def test_constraints_follow_their_input_when_columns_change(state):
    document = Document(state)
    document.configure({"monotone": "none,rising"})
    document.change_source(TableSource(state.problem.source.table, Selection(("a,b", "z"), ("T (°C)",))))
    assert document.state.settings["monotone"] == ["rising", "none"] and document.state.settings["grid"] == "auto"
    assert document.state.problem.excluded.tolist() == [3, 4, 5, 9]


def test_exclusions_follow_their_rows_when_a_file_changes():
    x = np.arange(6.0)
    before = Problem(TableSource(Table("", {"x": x, "y": 2 * x}), Selection(("x",), ("y",))), np.array([1, 4]))
    assert follow_rows(before, Table("", {"x": x[2:], "y": 2 * x[2:]})).tolist() == [2]


@pytest.mark.parametrize("position", [0, 1])
def test_the_copied_command_and_python_repeat_the_fit(state, position, tmp_path, monkeypatch):
    run = state.runs[position]
    x = run.problem.dataset().x
    monkeypatch.chdir(tmp_path)
    assert main(shlex.split(command_line(run.problem, run.request))[1:]) == 0
    Path("again.py").write_text(python_code(run.problem, run.request), encoding="utf-8")
    for model in (load_model("model.json"), runpy.run_path("again.py")["result"].model):
        np.testing.assert_array_equal(model.predict(x), run.result.model.predict(x))


@pytest.mark.parametrize("words", ["a.csv --by file", "a.csv b.csv", "book.xlsx --sheets"])
def test_stacked_sources_are_repeated_as_they_were_read(words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name in "ab":
        rows = [("t", "u"), *((t, -200 if t == 5 else 2 * t + 1) for t in range(12))]
        Path(f"{name}.csv").write_text("".join(f"{t},{u}\n" for t, u in rows), encoding="utf-8")
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save("book.xlsx")
    options = "--missing -200 --method equation --set equation=line"
    problem, request = problem_of(parse_arguments(f"fit {words} {options}".split()))

    assert main(shlex.split(command_line(problem, request))[1:]) == 0
    Path("again.py").write_text(python_code(problem, request), encoding="utf-8")
    results = runpy.run_path("again.py")["result"]
    assert {name: result.report["rows"] for name, result in results.items()} == dict.fromkeys(problem.groups(), 11)
