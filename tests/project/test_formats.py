"""What earlier versions saved opens whole, and predicts as it did. `expected.json` holds what those versions gave."""

import json
import runpy
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from splinefit_gui import export_model, load_model
from splinefit_gui.project.answering import answer_of
from splinefit_gui.project.storage import load_project, save_project

SAMPLES = Path(__file__).parents[1] / "samples"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text(encoding="utf-8"))


def check(model, expected):
    points = np.array(EXPECTED["spread points"])
    np.testing.assert_allclose(model.predict(points), expected["predict"], rtol=1e-9)
    assert model.in_range(points).tolist() == expected["in_range"]
    for kind in ("confidence", "prediction"):
        if expected[kind] is None:
            assert model.band(points, kind) is None
        else:
            np.testing.assert_allclose(model.band(points, kind, 0.9), expected[kind], rtol=1e-9)


@pytest.mark.parametrize("name", EXPECTED["models"])
def test_a_model_keeps_its_predictions_range_and_bands(name, tmp_path):
    model = load_model(SAMPLES / name)
    check(model, EXPECTED["models"][name])
    model.save(tmp_path / "again.json")
    check(load_model(tmp_path / "again.json"), EXPECTED["models"][name])


def test_the_cell_masks_of_format_1_still_export(tmp_path):
    model, expected = load_model(SAMPLES / "corner-1.json"), EXPECTED["models"]["corner-1.json"]
    assert not all(expected["in_range"]) and model.support.regions
    export_model(model, "python", tmp_path / "m.py")
    assert (
        runpy.run_path(str(tmp_path / "m.py"))["in_range"](EXPECTED["spread points"]).tolist() == expected["in_range"]
    )
    if shutil.which("gcc"):
        export_model(model, "c", tmp_path / "m.c")
        subprocess.run("gcc -DMODEL_SELF_TEST m.c -lm && ./a.out", shell=True, cwd=tmp_path, check=True)


@pytest.mark.parametrize("name", EXPECTED["projects"])
def test_a_project_keeps_every_run_and_all_of_its_report(name, tmp_path):
    state, view = load_project(SAMPLES / name)
    save_project(tmp_path / "again.splinefit", state, view)
    for opened in (state, load_project(tmp_path / "again.splinefit")[0]):
        assert opened.is_fitted and opened.runs[0].problem.source.selection.roles.sigma == "s"
        for run, expected in zip(opened.runs, EXPECTED["projects"][name], strict=True):
            check(run.result.model, expected)
            assert {key: run.result.report[key] for key in expected["report"]} == expected["report"]


def test_format_3_keeps_its_timeline_sweep_notes_and_equation():
    state, _ = load_project(SAMPLES / "findings-3.splinefit")
    assert state.notes == "Ask why k is 3" and [cell.place for cell in state.sweep.cells] == [(0, 0), (1, 0)]
    iteration, model = state.run.checkpoints[-1]
    assert iteration == 1 and model.core.parameters == ("p", "k", "q")


def test_format_4_keeps_its_groups_formulas_and_filter():
    state, _ = load_project(SAMPLES / "groups-4.splinefit")
    source, grouped = state.problem.source, state.groups.grouped
    assert (source.selection.by, source.selection.where, list(source.table.formulas)) == ("kind", "t > 0.05", ["twice"])
    predicted = {name: result.model.predict(0.5)[0] for name, result in grouped.results.items()}
    assert predicted == pytest.approx(EXPECTED["groups"], rel=1e-9)


def test_a_model_of_format_3_keeps_its_levels():
    model = load_model(SAMPLES / "levels-3.json")
    points = [[0.5, "brass"], [0.5, "steel"], [0.5, "tin"]]
    np.testing.assert_allclose([model.predict(points), *model.band(points)], EXPECTED["levels"], rtol=1e-9)
    assert model.in_range(points).tolist() == [True, True, False]


def test_a_model_of_format_4_keeps_its_origin_and_the_interval_of_its_area():
    model = load_model(SAMPLES / "origin-4.json")
    area = model.integral(1, 5)
    assert (model.origin.source, model.origin.rows, len(model.origin.checksums["sine.csv"])) == ("sine.csv", 40, 64)
    assert [area, area.low, area.high] == pytest.approx(EXPECTED["area"], rel=1e-7)


def test_format_5_keeps_its_questions_and_looks():
    state, _ = load_project(SAMPLES / "asked-5.splinefit")
    assert answer_of(state.questions[0], state.run).columns[1].cells[0] == pytest.approx(EXPECTED["area"][0], rel=1e-9)
    looks = state.looks
    assert (looks.styles["a plot"].limits, looks.logs, looks.colourings["u"].levels, looks.page.width) == (
        ((None, 4), (0, None)),
        {"t": True},
        (0.5,),
        120,
    )
