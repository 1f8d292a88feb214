"""What every method must do. A method joins this suite by being in the method table."""

import json
import runpy
import threading

import numpy as np
import pytest

from splinefit_gui import InputError, export_model, fit, load_model
from splinefit_gui.base.arrays import grid_points
from splinefit_gui.base.parallel import stoppable
from splinefit_gui.data.dataset import from_arrays
from splinefit_gui.fitting.core.settings import as_text
from splinefit_gui.fitting.driver import Request, run
from splinefit_gui.fitting.methods.table import METHODS
from splinefit_gui.reporting.report import StopReason

# A noisy full grid, which every method accepts.
X = grid_points([np.linspace(1000, 6000, 13), np.linspace(-2, 3, 12)])
Y = 40 + 10 * np.sin(X[:, 0] / 2000) * np.cos(X[:, 1] / 2) + np.random.default_rng(0).normal(0, 0.1, len(X))
POINTS = np.random.default_rng(1).uniform([1000, -2], [6000, 3], (50, 2))


@pytest.fixture(scope="module", params=METHODS)
def method(request):
    return request.param


@pytest.fixture(scope="module")
def result(method):
    return fit(X, Y, method, seed=3)


def drain(updates, after_each=lambda update: None):
    while True:
        try:
            after_each(next(updates))
        except StopIteration as end:
            return end.value


def test_fits_and_reports(method, result):
    report = json.loads(json.dumps(result.report, allow_nan=False))
    assert (report["method"], report["rows"], report["rows_dropped"]) == (method, len(X), 0)
    assert report["train_rmse"] == pytest.approx(np.sqrt(np.mean((result.model.predict(X) - Y) ** 2)))
    assert (
        0.08 < report["validation_rmse"] < 0.3 * Y.std() and report["validation_rmse"] < report["validation_max_error"]
    )
    assert report["stop_reason"] in list(StopReason) and report["notes"] and report["seconds"] > 0


def test_the_seed_decides_the_result_whatever_the_pace(method, result):
    watched = drain(run(from_arrays(X, Y), Request(method, {}, 3), lambda: 1))
    np.testing.assert_array_equal(watched.model.predict(POINTS), result.model.predict(POINTS))
    assert watched.report["validation_rmse"] == result.report["validation_rmse"]


def test_the_reported_settings_typed_back_in_give_the_same_fit(method, result):
    again = fit(X, Y, method, seed=3, **{name: as_text(value) for name, value in result.report["settings"].items()})
    np.testing.assert_allclose(again.model.predict(POINTS), result.model.predict(POINTS), rtol=1e-9)


def test_row_order_does_not_matter(method, result, random):
    order = random.permutation(len(X))
    np.testing.assert_allclose(
        fit(X[order], Y[order], method, seed=3).model.predict(POINTS), result.model.predict(POINTS), rtol=1e-5
    )


@pytest.mark.parametrize(("x_scale", "x_shift", "y_scale", "y_shift"), [(1e-6, 0, 1e9, 0), (1, 1.7e9, 1, 1e6)])
def test_units_do_not_matter(method, result, x_scale, x_shift, y_scale, y_shift):
    model = fit(X * x_scale + x_shift, Y * y_scale + y_shift, method, seed=3).model
    np.testing.assert_allclose(
        (model.predict(POINTS * x_scale + x_shift) - y_shift) / y_scale,
        result.model.predict(POINTS),
        atol=1e-3 * Y.std(),
    )


def test_stop_keeps_the_best_model_so_far(method):
    signal, seen = threading.Event(), []

    def stop_at_the_second(update):
        seen.append(update)
        if len(seen) == 2:
            signal.set()

    with stoppable(signal):
        stopped = drain(run(from_arrays(X, Y), Request(method), lambda: 1), stop_at_the_second)
    assert (len(seen), stopped.report["stop_reason"]) == (2, "stopped")
    assert stopped.report["train_rmse"] < Y.std()


def test_a_saved_model_predicts_bit_for_bit(result, tmp_path):
    result.model.save(tmp_path / "model.json")
    loaded, points = load_model(tmp_path / "model.json"), POINTS * 1.5
    np.testing.assert_array_equal(loaded.predict(points), result.model.predict(points))
    np.testing.assert_array_equal(loaded.in_range(points), result.model.in_range(points))


def test_the_python_export_works_in_the_users_units(result, tmp_path):
    export_model(result.model, "python", tmp_path / "exported.py")
    np.testing.assert_allclose(
        runpy.run_path(str(tmp_path / "exported.py"))["predict"](POINTS * 1.5),
        result.model.predict(POINTS * 1.5),
        rtol=1e-9,
    )


def test_several_outputs(method):
    both = fit(X, np.column_stack([Y, 1e3 * X[:, 1]]), method)
    assert both.model.predict(POINTS).shape == (50, 2)
    assert np.all(np.array(both.report["validation_rmse"]) < 0.3 * np.array([Y.std(), 1e3 * X[:, 1].std()]))


def test_limits_hold_everywhere(method):
    predicted = fit(X, Y, method, lower_limit=42, upper_limit=45, validation=0).model.predict(
        np.vstack([POINTS, POINTS * 9])
    )
    assert (predicted.min(), predicted.max()) == (42, 45)


def test_no_validation_reports_none(method):
    report = fit(X, Y, method, validation=0).report
    assert report["validation_rmse"] is report["validation_max_error"] is report["validation_kind"] is None


@pytest.mark.parametrize(
    ("x", "y", "settings", "words"),
    [
        (X, Y[:-1], {}, "rows"), (X[:0], Y[:0], {}, "No row"), (X, Y * np.nan, {}, "No row"), (X, ["a"] * len(X), {}, "numbers"),
        (X, Y * 1j, {}, "real"), (X, Y, {"colour": 1}, "no setting"), (X, Y, {"validation": 2}, "validation"),
        (X, Y, {"seed": -1}, "seed"), (X, Y - 40, {"log_output": True}, "log scale"), (X, Y * 1e300, {}, "beyond"),
        (X, Y, {"log_inputs": [1, 0, 1]}, "3 values"), (X, Y, {"lower_limit": 2, "upper_limit": 1}, "below"),
    ],
)  # fmt: skip
def test_bad_input_is_named(method, x, y, settings, words):
    with pytest.raises(InputError, match=words):
        fit(x, y, method, **settings)
