"""Inputs that break other fitting tools."""

from functools import partial

import numpy as np
import pytest

from splinefit_gui import InputError, fit
from splinefit_gui.base.arrays import grid_points

each_method = pytest.mark.parametrize("method", ["spline", "bp", "auto"])


def notes(result):
    return " ".join(result.report["notes"])


@pytest.fixture
def curve(random):
    x = np.sort(random.uniform(0, 60, 100))
    return x, np.sin(x / 8) + random.normal(0, 0.05, 100)


def test_descending_rows_and_appended_sweeps_fit_as_sorted_ones(curve):
    x, y = curve
    expected = fit(x, y, "spline").model.predict(x)
    for order in (np.arange(100)[::-1], np.r_[0:100:2, 99:0:-2], np.r_[0:100, 99:-1:-1]):
        np.testing.assert_allclose(fit(x[order], y[order], "spline").model.predict(x), expected, atol=1e-7)


@each_method
@pytest.mark.parametrize("gap", [0, 1e-5])
def test_replicates_keep_the_slope_bounded(method, gap, random):
    x = np.repeat(np.linspace(0, 60, 30), 2) + np.tile([0, gap], 30)
    model = fit(x, np.sin(x / 8) + random.normal(0, 0.1, 60), method).model
    assert np.abs(model.gradient(np.r_[x, np.linspace(0, 60, 500)])).max() < 0.25


def test_copies_of_rows_cannot_flatter_the_validation(random):
    x, y = random.random(60), random.normal(size=60)
    assert fit(np.tile(x, 3), np.tile(y, 3), "spline", smoothing=0, degree=1).report["validation_rmse"] > y.std()


@each_method
def test_an_input_that_spans_decades_gets_a_log_scale(method, random):
    frequency = np.geomspace(1, 1e5, 120)
    gain = -10 * np.log10(1 + (frequency / 30) ** 2)
    result = fit(frequency, gain + random.normal(0, 0.1, 120), method)
    assert np.abs(result.model.predict(frequency) - gain).max() < 0.2 and "log scale" in notes(result)
    assert np.isfinite(result.model.predict([0.0, -1.0])).all()


@pytest.mark.parametrize("cell", [np.nan, np.inf, None])
def test_a_bad_cell_drops_its_row_and_is_counted(cell, curve):
    x, y = curve
    result = fit(x, [*y[:-1], cell], "spline")
    assert (result.report["rows"], result.report["rows_dropped"]) == (99, 1) and "left out" in notes(result)
    np.testing.assert_array_equal(result.model.predict(x), fit(x[:-1], y[:-1], "spline").model.predict(x))


@each_method
@pytest.mark.parametrize("rows", [1, 2, 3, 4, 5])
@pytest.mark.parametrize("inputs", [1, 2])
def test_very_few_rows_give_a_tame_model(method, rows, inputs, random):
    x = random.random((rows, inputs))
    y = 2 + 3 * x[:, 0]
    model = fit(x, y, method).model
    np.testing.assert_allclose(model.predict(x), y, atol=1e-6 if rows <= 2 or method == "spline" else 0.3)
    assert np.abs(model.predict(random.random((50, inputs))) - 3.5).max() < 3


@each_method
def test_constants(method, curve):
    x, y = curve
    assert fit(x, np.full(100, 0.1), method).model.predict([-5, 500]) == pytest.approx([0.1, 0.1])
    assert fit(np.ones(4), [1, 2, 3, 6], method).model.predict([7]) == pytest.approx([3])
    result = fit(np.column_stack([np.full(100, 7), x]), y, method)
    assert "x1 is constant" in notes(result) and result.report["validation_rmse"] < 0.07


@each_method
def test_equal_inputs_fit_along_their_line(method, curve):
    x, y = curve
    result = fit(np.column_stack([x, x]), y, method)
    assert "one-dimensional" in notes(result) and result.report["validation_rmse"] < 0.07
    assert result.model.in_range([[30, 30], [10, 50]]).tolist() == [True, False]


@each_method
@pytest.mark.parametrize("inputs", [1, 2])
def test_pure_noise_gives_a_nearly_flat_model(method, inputs, random):
    x = random.random((200, inputs))
    result = fit(x, random.normal(size=200), method)
    assert result.model.predict(x).std() < 0.25 and "no better than the mean" in notes(result)


@pytest.mark.parametrize("method", ["spline", "auto"])
def test_an_unmeasured_corner_is_tame_and_unsupported(method, random):
    x = grid_points([np.linspace(0, 1, 12), np.linspace(0, 1, 10)])
    y, corner = np.sin(3 * x[:, 0]) * np.cos(2 * x[:, 1]) + random.normal(0, 0.01, 120), (x > 0.65).all(axis=1)
    model = fit(x[~corner], y[~corner], method).model
    assert np.abs(model.predict(x[corner]) - y[corner]).max() < 0.25 * np.ptp(y)
    assert not model.in_range(x[corner]).any() and model.in_range(random.uniform(0, [1, 0.55], (200, 2))).all()


@pytest.mark.parametrize("gridded", [True, False])
def test_a_plane_continues_outside_and_is_flagged(gridded, random):
    x = grid_points([np.linspace(-1, 1, 9)] * 2) if gridded else random.uniform(-1, 1, (100, 2))
    model = fit(x, x.sum(axis=1), "spline").model
    assert model.predict([[3, 0]])[0] == pytest.approx(3, abs=1e-6) and not model.in_range([[3, 0]])[0]


def test_the_band_widens_in_a_gap(random):
    x = np.r_[random.uniform(0, 3, 80), random.uniform(7, 10, 80)]
    model = fit(x, np.sin(x) + random.normal(0, 0.1, 160), "spline").model
    low, high = model.band([1.5, 5, 12])
    assert (high - low)[1:].min() > 3 * (high - low)[0] and not model.in_range([5])[0]


@pytest.mark.parametrize("method", ["spline", "auto"])
def test_a_rippled_trend_is_monotone_on_a_fine_grid(method, random):
    x = np.linspace(0, 10, 200)
    result = fit(x, x + np.sin(3 * x) + random.normal(0, 0.1, 200), method, monotone="rising")
    assert (
        np.diff(result.model.predict(np.linspace(-2, 12, 20_000))).min() > -1e-12 and result.report["train_rmse"] < 0.45
    )


@each_method
def test_monotone_holds_with_five_inputs(method, random):
    x, probes = random.random((80, 5)), random.random((200, 5))
    ask = partial(fit, x, x.sum(axis=1) + np.sin(9 * x[:, 0]), method, monotone="rising")
    if method == "bp":
        with pytest.raises(InputError, match="monotone"):
            ask()
    else:
        assert ask().model.gradient(probes).min() > -1e-9


def test_a_zero_sigma_names_its_row(curve):
    with pytest.raises(InputError, match="row 42"):
        fit(*curve, sigma=np.where(np.arange(100) == 41, 0, 0.1))


def test_bp_fits_three_periods_far_from_the_origin():
    x = np.linspace(0, 1080, 200)
    assert fit(x, 1e5 + np.sin(np.radians(x)), "bp").report["validation_rmse"] < 1e-3


@pytest.mark.parametrize("optimizer", ["sgd", "momentum"])
def test_divergence_names_the_learning_rate(optimizer, curve):
    result = fit(*curve, "bp", optimizer=optimizer, learning_rate=50)
    assert (
        result.report["stop_reason"] == "diverged"
        and "learning rate 50" in notes(result)
        and "data" not in notes(result)
    )
    assert np.isfinite(result.model.core.weights).all()
    assert fit(*curve, "bp", optimizer=optimizer, epochs=300, **result.summary.remedy.settings).error < 0.2


@pytest.mark.parametrize(
    ("code", "method", "settings"),
    [
        ("good", "auto", {}), ("memorised", "bp", {"hidden": 40, "regularization": 0, "restarts": 1}),
        ("too_early", "bp", {"optimizer": "sgd", "epochs": 3}), ("pattern", "spline", {"grid": 4}),
    ],
)  # fmt: skip
def test_verdicts(code, method, settings, curve):
    result = fit(*curve, method, **settings)
    assert result.report["verdict"] == code and (result.summary.remedy is None) == (code == "good")


def test_a_noisy_diagonal_strip_stays_tame_in_the_empty_corners(random):
    box = grid_points([np.linspace(0, 1, 20)] * 2)
    for _ in range(10):
        x = random.random((450, 2))
        x = x[np.abs(x[:, 0] - x[:, 1]) < 0.2]
        y = np.exp(6 * (x[:, 1] - x[:, 0])) + np.sin(8 * x[:, 0]) + random.normal(0, 0.5, len(x))
        assert np.abs(fit(x, y, "spline", validation=0).model.predict(box) - y.mean()).max() < 3 * np.ptp(y)
