"""A method with a new kind of core, on raw data, needs no change to shared code."""

import json
import runpy
import shutil
import subprocess
from dataclasses import dataclass

import numpy as np
import pytest
from toy_method import Stick

from splinefit_gui import InputError, export_model, fit, load_model, read_table
from splinefit_gui.cli import main
from splinefit_gui.export import TARGETS
from splinefit_gui.models.operations import Operation, ending_in

POINTS = np.linspace(1100, 5900, 400)
TRUTH = 50 + 0.04 * np.maximum(POINTS - 3200, 0)


@pytest.fixture
def result(stick):
    return fit(read_table(stick), method="stick")


def test_it_fits_raw_data_and_is_validated_and_judged(result):
    report = result.report
    assert result.model.core.corner == report["parameters"][0]["value"] == pytest.approx(3200, abs=15)
    assert report["validation_rmse"] == pytest.approx(0.3, rel=0.2) and report["verdict"] == "good"
    assert result.model.gradient([2000, 5000])[:, 0] == pytest.approx([0, 0.04], abs=1e-3)
    assert fit(POINTS, POINTS, "stick").report["verdict"] == "barely bent"


def test_it_gets_bands(result, random):
    (low, high), measured = result.model.band(POINTS, "prediction"), TRUTH + random.normal(0, 0.3, 400)
    assert 0.9 < np.mean((low < measured) & (measured < high)) < 0.99
    low, high = result.model.band(POINTS)
    assert np.mean((low < TRUTH) & (high > TRUTH)) > 0.8 and np.median(high - low) == pytest.approx(0.18, rel=0.5)


def test_it_enters_auto_and_can_win(stick):
    result = fit(read_table(stick))
    assert result.summary.leaderboard[0].method == "stick" and isinstance(result.model.core, Stick)
    assert np.abs(result.model.predict(POINTS) - TRUTH).max() < 0.3 and np.ptp(result.model.band([4000])) < 0.4
    assert result.report["validation_rmse"] == pytest.approx(0.3, rel=0.2) and "change_of_slope" in result.report


def test_the_terminal_shows_its_figures_and_settings(stick, capsys):
    assert main(["fit", str(stick), "--method", "stick", "--set", "refinements=3"]) == main(["settings", "stick"]) == 0
    printed = capsys.readouterr().out
    assert "Change of slope" in printed and "corner" in printed and "refinements=4" in printed
    main(["fit", str(stick), "--method", "stick", "--json"])
    assert json.loads(capsys.readouterr().out)["change_of_slope"] == pytest.approx(0.04, abs=1e-3)


def test_it_saves_and_exports(result, tmp_path):
    result.model.save(tmp_path / "model.json")
    model = load_model(tmp_path / "model.json")
    np.testing.assert_array_equal(model.band(POINTS), result.model.band(POINTS))
    for name, target in TARGETS.items():
        export_model(model, name, tmp_path / f"model{target.suffix}")
    np.testing.assert_allclose(runpy.run_path(str(tmp_path / "model.py"))["predict"](POINTS), model.predict(POINTS))
    if shutil.which("gcc"):
        subprocess.run("gcc -DMODEL_SELF_TEST model.c -lm && ./a.out", shell=True, cwd=tmp_path, check=True)


@pytest.mark.parametrize("language", TARGETS)
def test_an_unknown_operation_is_an_error_in_every_language(result, language, tmp_path, monkeypatch):
    @dataclass(frozen=True, eq=False)
    class Unheard(Operation):
        pass

    monkeypatch.setattr(Stick, "lower", lambda *_: ending_in([Unheard("unheard")], 1))
    with pytest.raises(InputError, match="cannot be exported"):
        export_model(result.model, language, tmp_path / "model.out")
    assert not (tmp_path / "model.out").exists()
