import numpy as np
import pytest

from splinefit_gui import InputError, fit

TARGET = {"X": "y*sin(x+y)*exp(-y^2)+1", "domain": "x=-1:1,y=-1:1", "method": "spline-paper", "scaling": False}


def target(x, y):
    return y * np.sin(x + y) * np.exp(-(y**2)) + 1


def neurons(x, nodes, basis):
    return [1, x, x**2, x**3] + [
        (x - node) ** 3 if x > node else float(x == node and basis == "jump") for node in nodes[1:-1]
    ]


def test_target_1_reproduces_the_paper():
    result = fit(**TARGET)
    report = result.report
    assert report["total_error"] <= 1e-23 and report["n_first"] == 5 and report["n_max"] >= 50
    assert result.history["total error at the nodes"][:, 0].tolist() == list(range(5, 55))


@pytest.mark.parametrize(("n", "largest"), [(5, 0.14), (20, 0.042), (54, 0.017)])
def test_the_error_between_the_nodes(n, largest):
    report = fit(**TARGET, start=n, rounds=1).report
    assert report["validation_max_error"] == pytest.approx(largest, rel=0.15)
    assert n < 54 or report["table_2_relative_error"] == pytest.approx(3.54e-3, rel=0.01)


@pytest.mark.parametrize("basis", ["jump", "plain"])
def test_weights_and_both_prediction_rules_equal_a_transcription(basis):
    xs, ys = np.linspace(-1, 1, 8), np.linspace(-1, 1, 10)
    hidden, z = np.array([neurons(x, xs, basis) for x in xs]), target(xs[:, None], ys)
    weights, model = np.linalg.pinv(hidden) @ z, fit(**TARGET, start=7, rounds=1, basis=basis).model
    np.testing.assert_allclose(model.core.weights[..., 0], weights, atol=1e-11)
    for x, y in [(1.3, 0.2), (-1.2, -0.9), (0.1, 1.4), (xs[3], -1.01), (2, 2)]:
        assert model.predict([[x, y]])[0] == pytest.approx(
            neurons(x, xs, basis) @ weights[:, np.abs(ys - y).argmin()], abs=1e-10
        )
    assert model.predict([[xs[2] + 0.01, ys[5] + 0.2]])[0] == pytest.approx((hidden @ weights)[2:4, 5:7].mean())


def test_iterative_weights_reach_the_direct_ones():
    iterative, direct = fit(**TARGET, solver="iterative"), fit(**TARGET, rounds=1)
    assert iterative.report["stop_reason"] == "goal" and 2400 < iterative.report["iterations"] < 2800
    np.testing.assert_allclose(iterative.model.core.weights, direct.model.core.weights, atol=1e-10)
    assert fit(**TARGET, solver="iterative", learning_rate=1).report["stop_reason"] == "diverged"
    assert fit(**TARGET, solver="iterative", start=30, epochs=100).report["stop_reason"] == "did not converge"


def test_if_no_n_passes_the_best_between_the_nodes_is_kept():
    report = fit(**TARGET, epsilon=0, rounds=10).report
    assert (report["n_max"], report["model"]) == (None, "spline-paper n=14") and "No n reached" in report["notes"][-1]


def test_an_uneven_grid_validates_on_its_unused_lines():
    xs, ys = 100 + 50 * np.linspace(0, 1, 40) ** 1.5, np.geomspace(1, 9, 30)
    report = fit((xs, ys), 1e3 * np.sin(xs[:, None] / 30) * ys, "spline-paper").report
    assert (report["n_max"], report["validation_kind"]) == (27, "unused grid lines")
    assert 1 < report["validation_rmse"] < 400


def test_scattered_data_is_pointed_to_spline(random):
    with pytest.raises(InputError, match="use spline"):
        fit(random.random((90, 2)), random.random(90), "spline-paper")


def test_volcano(public_data):
    assert fit(*public_data("volcano"), "spline-paper").report["validation_rmse"] <= 1.5
