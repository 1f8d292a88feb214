"""The kernel network, sums of splines, and staying tame among many inputs."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from splinefit_gui import fit
from splinefit_gui.reporting.report import Entry, simplest_within


def rmse(errors):
    return np.sqrt(np.mean(np.square(errors)))


def test_the_kernel_network_is_the_textbook_gaussian_process(random):
    x, probes = random.uniform(-1, 1, (40, 2)), random.uniform(-0.8, 0.8, (50, 2))
    y = np.sin(3 * x[:, 0]) * x[:, 1] + random.normal(0, 0.05, 40)
    shares = np.array([0.15, 0.25])
    model = fit(x, y, "kernel", shape="matern32", lengths=shares.tolist(), nugget=0.01, trend=0, validation=0).model

    def covariance(a, b):
        reach = np.sqrt(3) * cdist(*(each / (shares * np.ptp(x, axis=0)) for each in (a, b)))
        return (1 + reach) * np.exp(-reach) + 1

    weights = np.linalg.solve(covariance(x, x) + 0.01 * np.eye(40), y - y.mean())
    assert model.predict(probes) == pytest.approx(covariance(probes, x) @ weights + y.mean(), abs=1e-6)


def test_the_kernel_network_drops_idle_inputs_and_keeps_to_its_centres(random):
    x, probes = random.random((600, 6)), random.random((500, 6))
    y, truth = (np.sin(5 * each[:, 0]) * each[:, 1] for each in (x, probes))
    result = fit(x, y + random.normal(0, 0.05, 600), "kernel", centres=40, validation=0)
    lengths, (low, high) = result.report["settings"]["lengths"], result.model.band(probes)
    assert min(lengths[2:]) > 3 * max(lengths[:2]) and len(result.model.core.weights) <= 40
    assert rmse(result.model.predict(probes) - truth) < 0.02 and np.mean((low < truth) & (truth < high)) > 0.85


def test_a_sum_finds_its_curves_and_its_pair(random):
    x, probes = random.uniform(-1, 1, (1500, 6)), random.uniform(-0.9, 0.9, (500, 6))
    y, truth = (np.sin(4 * each[:, 0]) + each[:, 1] * each[:, 2] + 0.5 * each[:, 3] for each in (x, probes))
    model = fit(x, y + random.normal(0, 0.1, 1500), "spline", validation=0).model
    assert {(0,), (1, 2)} <= {piece.inputs for piece in model.core.pieces} and len(model.core.pieces) < 6
    assert rmse(model.predict(probes) - truth) < 0.025


def test_with_little_noise_the_straight_sum_is_least_squares(random):
    x = random.normal(size=(200, 5)) * [1, 1e3, 1e-3, 5, 1]
    y = x @ [1, 2e-3, 500, -0.4, 3] + random.normal(0, 0.01, 200)
    plane = np.column_stack([x, np.ones(200)])
    expected = plane @ np.linalg.lstsq(plane, y)[0]
    assert fit(x, y, "spline", terms="line").model.predict(x) == pytest.approx(expected, abs=1e-4)


def test_auto_answers_straight_rows_with_the_line(random):
    sizes = []
    for _ in range(5):
        x = random.normal(size=(60, 5))
        sizes.append(fit(x, x @ np.arange(5) + random.normal(0, 1, 60)).model.core.size)
    assert np.median(sizes) <= 6


@pytest.mark.parametrize("method", ["auto", "bp", "kernel", "spline"])
@pytest.mark.parametrize("count", [1, 6])
def test_a_wild_input_spoils_nothing(method, count, random):
    x, probes = random.random((150, 4)), random.random((300, 4))
    y, truth = (np.sin(4 * each[:, 0]) + each[:, 1] for each in (x, probes))
    x[:count, 0] = 9999
    model = fit(x, y + random.normal(0, 0.03, 150), method, validation=0).model
    assert rmse(model.predict(probes) - truth) < 0.25 * truth.std()
    assert y.min() - np.ptp(y) < model.predict([-9999, 0.5, 0.5, 0.5])[0] < y.max() + np.ptp(y)


def test_an_exact_plane_goes_on_and_no_bound_cuts_its_corners(random):
    x, slopes = random.random((80, 4)), np.arange(1.0, 5)
    assert fit(x, x @ slopes).model.predict([10.0] * 4) == pytest.approx(100)
    assert fit(x, x @ slopes, "kernel").model.predict([0.97] * 4) == pytest.approx(9.7, abs=0.01)


def test_a_monotone_sum_keeps_its_pairs(random):
    x, probes = random.random((200, 4)), random.uniform(0.05, 0.95, (3000, 4))
    y, truth = (5 * each[:, 0] * each[:, 1] + each[:, 0] * np.sin(3 * each[:, 2]) for each in (x, probes))
    model = fit(x, y + random.normal(0, 0.05, 200), "spline", monotone="rising,rising,none,none", validation=0).model
    assert rmse(model.predict(probes) - truth) < 0.04 and model.gradient(probes)[:, :2].min() > -1e-9


def test_two_inputs_are_found_among_more_than_there_are_rows(random):
    x, probes = random.normal(size=(30, 40)), random.normal(size=(200, 40))
    y, truth = (3 * each[:, 0] - 2 * each[:, 1] for each in (x, probes))
    assert rmse(fit(x, y + random.normal(0, 0.1, 30)).model.predict(probes) - truth) < 0.2


def test_the_simplest_within_five_percent():
    rows = [("best", 1.0, 300, False), ("near", 1.04, 20, False), ("far", 1.06, 3, False), ("out", 0.9, 2, True)]
    board = [Entry(label, "bp", {}, error, size, dropped=dropped) for label, error, size, dropped in rows]
    assert simplest_within(board).label == "near" and simplest_within([]) is None


@pytest.mark.parametrize(("method", "settings"), [("spline", {}), ("spline", {"lower_limit": 0}), ("kernel", {})])
def test_one_point_at_a_time_gives_the_same(method, settings, random):
    x, probes = random.uniform(2, 9, 80), np.linspace(-30, 40, 141)
    model = fit(x, np.sin(x) + 0.9, method, validation=0, **settings).model
    assert np.concatenate([model.predict(value) for value in probes.tolist()]) == pytest.approx(model.predict(probes))
