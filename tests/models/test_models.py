from pathlib import Path

import numpy as np
import pytest
from scipy.interpolate import BSpline as ScipySpline

from splinefit_gui import InputError, fit, load_model
from splinefit_gui.models.cores.basis import BLOCK_ROWS, Axis

SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.mark.parametrize("degree", range(1, 6))
def test_the_basis_equals_scipys(degree, random):
    axis = Axis(np.sort(np.concatenate([[-1, 1], random.uniform(-1, 1, 9) ** 3])), degree)
    x = np.concatenate([random.uniform(-1, 1, 300), axis.breaks])
    np.testing.assert_allclose(axis.matrix(x), ScipySpline.design_matrix(x, axis.knots, degree).toarray(), atol=1e-12)


def test_large_and_small_batches_predict_the_same_bits(random):
    x = random.random((300, 2))
    model, many = fit(x, np.sin(5 * x).sum(axis=1), "spline").model, random.uniform(-1, 2, (2 * BLOCK_ROWS, 2))
    np.testing.assert_array_equal(model.predict(many)[:100], model.predict(many[:100]))


@pytest.mark.parametrize("method", ["spline", "bp"])
@pytest.mark.parametrize("logs", [False, True])
def test_gradients_match_differences_in_the_users_units(method, logs, random):
    x = random.uniform(1, 30, (120, 2))
    y = np.column_stack([5 + np.sin(x[:, 0] / 9) * x[:, 1] / 10, np.sqrt(x.sum(axis=1))])
    model = fit(x, y, method, log_inputs=logs, log_output=logs, validation=0).model
    points = random.uniform(0.5, 35, (20, 2))
    differences = [(model.predict(points + step) - model.predict(points - step)) / 2e-4 for step in 1e-4 * np.eye(2)]
    np.testing.assert_allclose(model.gradient(points), np.stack(differences, axis=-1), atol=1e-6)


def test_a_missing_input_predicts_nan_and_is_out_of_range():
    model = fit(np.arange(9.0), np.arange(9.0) ** 2, "spline").model
    assert np.isnan(model.predict([1, np.nan, np.inf])).tolist() == [False, True, True]
    assert model.in_range([1, np.nan, np.inf]).tolist() == [True, False, False]


def test_every_row_is_in_range_and_a_hole_is_not(random):
    x = random.uniform(-1, 1, (1500, 2))
    x = x[np.hypot(*x.T) > 0.5]
    model = fit(x, x.sum(axis=1), "bp", hidden=2, validation=0).model
    assert model.in_range(x).all()
    assert model.in_range([[0, 0], [0.7, 0.1], [1.1, 0]]).tolist() == [False, True, False]


def test_a_newer_or_damaged_model_gets_a_clear_message(tmp_path, random):
    text, path = (SAMPLES / "blend-1.json").read_text(encoding="utf-8"), tmp_path / "model.json"
    path.write_text(text.replace('"version": 1', '"version": 99'), encoding="utf-8")
    with pytest.raises(InputError, match="newer"):
        load_model(path)
    refused = 0
    for start in random.integers(len(text), size=300):
        path.write_text(text[:start] + text[start + random.integers(1, 40) :], encoding="utf-8")
        try:
            load_model(path).predict([[1.0, 1.0]])
        except InputError:
            refused += 1
    assert refused > 150
