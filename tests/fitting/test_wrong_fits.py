"""Fits that were once wrong and praised. Each kind is shown on data of our own, and on the file that revealed it if that is at hand."""

import json
import warnings

import numpy as np
import pytest

from splinefit_gui import fit, sweep
from splinefit_gui.base.arrays import grid_points
from splinefit_gui.cli import main
from splinefit_gui.export.tables.lookup import make_lookup

each_method = pytest.mark.parametrize("method", ["auto", "spline"])
DOSES = np.array([0, 0.3, 1, 3, 10, 30, 100, 300, 1000, 3000])


def said(result):
    return " ".join(result.report["notes"])


@pytest.fixture(params=["own", "public"])
def rows(request, public_data):
    """The test's own rows, and then those of the public file."""

    def choose(name, x, y):
        if request.param == "public":
            x, y = public_data(name, "faults")
        return np.asarray(x, float).reshape(len(y), -1), np.asarray(y, float)

    return choose


def test_a_pulse_that_the_held_rows_miss_earns_no_praise(rows, random):
    x, y = rows("knock", np.arange(2600) / 50, 3 + random.normal(0, 0.002, 2600) + 20 * (np.arange(2600) == 1234))
    for seed in range(3):
        report = fit(x, y, "spline", seed).report
        assert report["verdict"] != "good" or report["r_squared"] > 0.5


@each_method
@pytest.mark.parametrize(("name", "repeats"), [("dose_blank", 1), ("dose_blank_x3", 3)])
def test_a_dilution_series_with_a_blank_gives_the_s_curve(method, name, repeats, rows, random):
    dose = np.repeat(DOSES, repeats)
    x, y = rows(name, dose, 5 + 80 * dose / (dose + 20) + random.normal(0, 0.5, len(dose)))
    result, between = fit(x, y, method), np.r_[0, np.geomspace(x[x > 0].min() / 9, x.max(), 300)]
    curve = result.model.predict(between)
    assert result.report["settings"]["log_inputs"] is True and result.report["train_rmse"] < 0.02 * np.ptp(y)
    assert (np.maximum.accumulate(curve) - curve).max() < 0.03 * np.ptp(y) and result.model.in_range(between).all()


def test_a_dose_from_its_signal_gets_a_log_output_unasked(rows):
    x, y = rows("dose_inverse", np.round(DOSES[1:] / (DOSES[1:] + 20), 3), DOSES[1:])
    result = fit(x, y)
    assert result.report["settings"]["log_output"] is True and 1 / 3 < result.model.predict(x)[0] / y[0] < 3


@pytest.mark.parametrize("settings", [{"smoothing": 0}, {"tolerance": 0.01}])
@pytest.mark.parametrize(
    ("name", "values"), [("rising5", [1, 9, 9.5, 9.6, 30]), ("rising_flat", [2, 2, 2, 2, 2.1, 8, 9, 20])]
)
def test_a_rising_curve_passes_through_rising_points(name, values, settings, rows):
    x, y = rows(name, np.arange(len(values)) ** 1.3, values)
    result = fit(x, y, "spline", monotone="rising", **settings)
    assert np.abs(result.model.predict(x) - y).max() <= 0.01 and "scatter" not in said(result)
    assert np.diff(result.model.predict(np.linspace(x.min(), x.max(), 2000))).min() > -1e-9


@each_method
def test_five_clean_points_give_their_arch(method, rows):
    x, y = rows("arch5", [0, 1, 5, 8.5, 10], [0, 3.9, 10, 5.6, -0.4])
    assert np.abs(fit(x, y, method).model.predict(x) - y).max() < 0.15 * np.ptp(y)


def test_one_model_has_one_verdict(rows):
    x, y = rows("plateau", np.arange(12), [0, 3, 6, 7, 7, 7, 7, 7, 7, 7, 7, 7])
    auto, spline = (fit(x, y, method, monotone="rising") for method in ("auto", "spline"))
    np.testing.assert_array_equal(auto.model.predict(x), spline.model.predict(x))
    assert auto.report["notes"] == spline.report["notes"]


def test_a_constant_input_beside_outliers_warns_of_nothing(rows, random):
    x = np.column_stack([random.random(200), np.full(200, 40.0)])
    x, y = rows("constant_input", x, np.sin(5 * x[:, 0]) + random.normal(0, 0.02, 200) + 3 * (np.arange(200) == 9))
    with warnings.catch_warnings(action="error"):
        assert fit(x, y, "spline").report["verdict"] == "outliers"


def test_a_tolerance_says_where_it_fails_between_rows():
    temperature = np.arange(3.0, 400)
    result = fit(temperature**2, temperature, "spline", tolerance=0.005, log_inputs=False)
    assert result.report["verdict"] == "tolerance" and result.report["validation_max_error_at"][0] < 400
    assert "not between them" in said(result) and "at x = " in said(result)


def test_the_thermocouples_tolerance_fails_between_its_coldest_rows(public_data):
    temperature, voltage = public_data("thermocouple_type_k")
    result = fit(voltage, temperature[:, 0], "spline", tolerance=0.05)
    assert result.report["verdict"] == "tolerance" and "not between them" in said(result) and "x = -6.4" in said(result)


@pytest.mark.parametrize("source", ["own", "public"])
def test_a_negative_value_in_range_is_found_and_a_limit_mends_it(source, public_data):
    x = grid_points([np.arange(7.0), np.arange(9.0)])
    (x, y), settings = (x, 0.1 + 90 * (x[:, 0] > 2) + x[:, 1] / 9), {"smoothing": 0, "log_output": False}
    if source == "public":
        (x, y), settings = public_data("motor_efficiency_map"), {}
    result = fit(x, y, "spline", validation=0.2, **settings)
    finding = next(finding for finding in result.summary.findings if finding.kind.name == "negative")
    assert result.report["verdict"] != "good" and finding.values["value"] < 0
    mended = fit(x, y, "spline", validation=0, **settings, **finding.remedy.settings)
    assert make_lookup(mended.model, [20, 20]).values.min() >= 0 and "below zero" not in said(mended)


@pytest.mark.parametrize("source", ["own", "public"])
def test_among_many_inputs_nothing_wild_is_in_range_and_the_maximum_is_the_maximum(source, public_data, random):
    x = random.exponential(1, (400, 3)) @ random.normal(size=(3, 6)) + random.normal(0, 0.2, (400, 6))
    y = np.tanh(x[:, 0]) * x[:, 1] + np.abs(x[:, 2]) + random.normal(0, 0.2, 400)
    if source == "public":
        x, y = public_data("concrete_strength")
    model = fit(x, y, "bp", hidden=10, restarts=1, validation=0).model
    points = np.vstack(
        [random.uniform(x.min(axis=0), x.max(axis=0), (50_000, x.shape[1])), model.support.sample(20_000, random)]
    )
    values = model.predict(points[model.in_range(points)])
    assert y.min() - 0.3 * np.ptp(y) < values.min() and values.max() < y.max() + 0.3 * np.ptp(y)
    assert values.max() <= model.optimum().value and model.in_range(x).all()


def test_a_noisy_formula_sets_clean_error_against_clean_spread(random):
    result = fit("y*sin(x+y)*exp(-y^2)+1", domain="x=-1:1,y=-1:1", samples=441, noise=0.2, method="spline-paper")
    x, y = random.uniform(-1, 1, (2, 50_000))
    truth = y * np.sin(x + y) * np.exp(-(y**2)) + 1
    explained = 1 - np.mean((result.model.predict(np.column_stack([x, y])) - truth) ** 2) / truth.var()
    assert result.report["findings"][0]["values"]["share"] == pytest.approx(100 * explained, abs=2)


def test_a_sweep_without_validation_says_so_and_names_no_best(capsys, tmp_path):
    words = [
        "sweep",
        "--example",
        "noisy-curve",
        "--set",
        "validation=0",
        "--set",
        "smoothing=0",
        "--vary",
        "grid=6,40",
    ]
    assert main(words) == 0
    printed = capsys.readouterr().out
    assert "training RMSE" in printed and "best" not in printed and "adequate" not in printed
    assert main([*words, "--out", str(tmp_path / "m.json")]) == 2 and not (tmp_path / "m.json").exists()
    reports = sweep(np.arange(9), np.arange(9) ** 2, "spline", vary={"degree": [1]}, validation=0)
    assert json.loads(json.dumps(reports))[0]["verdict"] == "untested"


def test_a_narrow_peak_in_a_formula_is_found_or_the_claim_gives_its_spacing():
    found = fit("x + exp(-((x-0.37)/0.001)^2)", domain="x=0:1", method="spline", tolerance=1e-3)
    assert found.model.predict([0.37])[0] == pytest.approx(1.37, abs=1e-3)
    hidden = fit("x + exp(-((x-0.371)^2+(y-0.613)^2)/1e-9)", domain="x=0:1,y=0:2", method="spline", tolerance=1e-3)
    assert "could miss a narrower feature: x = 0.006, y = 0.01" in said(hidden)
