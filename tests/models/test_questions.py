"""Answers against SciPy and the textbook, and their intervals against simulation."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, optimize, signal, stats

from splinefit_gui import InputError, fit, load_model
from splinefit_gui.models.questions.roots import crossings

TWO_PEAKS = "a*exp(-((x-b)/c)^2) + d*exp(-((x-f)/g)^2)"
METHODS = {"spline": {}, "kernel": {}, "bp": {"hidden": 8}, "equation": {"equation": TWO_PEAKS}}


def two_peaks(x):
    return np.exp(-((x - 3) ** 2)) + 0.6 * np.exp(-((x - 7) ** 2) / 2)


@pytest.fixture(scope="module", params=METHODS)
def curve(request):
    x = np.linspace(0, 10, 120)
    y = two_peaks(x) + np.random.default_rng(1).normal(0, 0.02, len(x))
    return fit(x, y, request.param, **METHODS[request.param]).model


def test_crossings_are_those_of_a_plain_search(random):
    curves, owner, values = random.normal(size=(4, 30)), random.integers(4, size=50), random.normal(size=50)
    found = crossings(curves, owner, values)
    for k, value in enumerate(values):
        expected = np.flatnonzero(np.diff(np.sign(curves[owner[k]] - value)))
        assert found.places[found.owners == k].astype(int).tolist() == expected.tolist()


def test_every_root_is_found_and_its_interval_ends_on_the_band(curve):
    roots = curve.solve(0.4)
    brackets = [(1, 3), (3, 5), (5, 7), (7, 9)]
    expected = [optimize.brentq(lambda x: curve.predict(x)[0] - 0.4, *ends, xtol=1e-13) for ends in brackets]
    np.testing.assert_allclose([root.x for root in roots], expected, atol=1e-8)
    for root in roots:
        assert root.low < root.x < root.high
        np.testing.assert_allclose(
            np.abs(np.array(curve.band([root.low, root.high], "prediction")) - 0.4).min(axis=0), 0, atol=1e-4
        )
    assert curve.solve(1.5) == [] and list(map(len, curve.solve([0.8, math.nan, 0.4]))) == [2, 0, 4]
    widths = [np.ptp(curve.solve(0.8, readings=count)[0][1:]) for count in (1, 4, math.inf)]
    assert widths == sorted(set(widths), reverse=True)


def test_areas_slopes_peaks_and_optima_agree_with_scipy(curve):
    def f(x):
        return curve.predict(float(x))[0]

    assert curve.integral(1, 8) == pytest.approx(integrate.quad(f, 1, 8, epsabs=1e-10, limit=500)[0], rel=1e-8)
    assert curve.integral(8, 1) == -curve.integral(1, 8)
    assert curve.slope(2.3) == pytest.approx((f(2.3001) - f(2.2999)) / 2e-4, rel=1e-6)
    best = optimize.minimize_scalar(lambda x: -f(x), bounds=(2, 4), options={"xatol": 1e-10})
    assert curve.optimum().value == pytest.approx(-best.fun, abs=1e-12) and not curve.optimum().at_edge
    x = np.linspace(0, 10, 100_001)
    tops = signal.find_peaks(curve.predict(x), prominence=0.2)[0]
    widths = signal.peak_widths(curve.predict(x), tops)[0] * x[1]
    np.testing.assert_allclose([(p.x, p.width) for p in curve.peaks()], np.column_stack([x[tops], widths]), atol=2e-4)
    assert [round(dip.x) for dip in curve.peaks(dips=True)] == [5]


def test_a_saved_model_gives_the_same_answers(curve, tmp_path):
    curve.save(tmp_path / "m.json")
    again = load_model(tmp_path / "m.json")
    assert again.origin == curve.origin and again.integral(1, 8).high == pytest.approx(curve.integral(1, 8).high)


def test_a_straight_line_has_the_textbook_intervals(random):
    x = np.linspace(0, 10, 9)
    y = 1 + 2 * x + random.normal(0, 0.4, len(x))
    line, model = stats.linregress(x, y), fit(x, y, "equation", equation="a + b*x", validation=0).model
    s, t, sxx = np.std(y - line.intercept - line.slope * x, ddof=2), stats.t.ppf(0.975, 7), np.var(x) * 9
    # Fieller's limits are the roots of a quadratic in the distance from the mean.
    rise, k = 17 - y.mean(), (t * s) ** 2
    limits = np.sort(np.roots([line.slope**2 - k / sxx, -2 * rise * line.slope, rise**2 - k * (1 + 1 / 9)])) + 5
    np.testing.assert_allclose(model.solve(17)[0][1:], limits, rtol=1e-5)
    assert model.slope(3).high - model.slope(3) == pytest.approx(t * line.stderr, rel=1e-3)
    assert model.integral(0, 10).high - model.integral(0, 10) == pytest.approx(t * 10 * s / 3, rel=1e-3)


@pytest.mark.parametrize(("method", "settings"), [("auto", {}), ("equation", {"equation": "a*x/(b+x)"})])
def test_intervals_hold_the_truth_as_often_as_they_say(method, settings, random):
    def truth(x):
        return 10 * x / (4 + x)

    x, inputs, areas, slopes = np.linspace(0.5, 10, 30), [], [], []
    for _ in range(60):
        model, unknown = (
            fit(x, truth(x) + random.normal(0, 0.1, 30), method, **settings).model,
            random.uniform(2, 7, 40),
        )
        solved = model.solve(truth(unknown) + random.normal(0, 0.1, 40))
        inputs += [
            any(root.low <= each <= root.high for root in roots) for each, roots in zip(unknown, solved, strict=True)
        ]
        area, slope = model.integral(2, 8), model.slope(4)
        areas.append(area.low <= 60 - 40 * math.log(2) <= area.high)
        slopes.append(slope.low <= 40 / 64 <= slope.high)
    assert 0.92 <= np.mean(inputs) <= 0.98 and min(np.mean(areas), np.mean(slopes)) >= 0.87


def test_noise_has_no_peaks(random):
    x = np.linspace(0, 1, 200)
    assert (
        sum(len(fit(x, x + random.normal(0, 0.3, 200), "spline", grid=30, smoothing=0).model.peaks()) for _ in range(5))
        <= 2
    )


def test_a_pole_is_no_root_and_an_end_of_the_data_is_one():
    x = np.r_[np.linspace(0, 0.98, 50), np.linspace(1.02, 2, 50)]
    assert fit(x, 1 / (x - 1), "equation", equation="a/(x-b)").model.solve(0.5) == []
    assert [root.x for root in fit(x, 3 * x, "spline").model.solve(6.0)] == [pytest.approx(2)]


@pytest.fixture(scope="module")
def recipes():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.random((400, 5)), columns=["a (kg)", "b", "c", "d", "idle"])
    frame["kind"] = random.choice(["old", "new"], 400)
    a, b, c, d = frame.to_numpy()[:, :4].astype(float).T
    frame["gain"] = (
        4 * a - 6 * (b - 0.4) ** 2 + 4 * (c - 0.5) * (d - 0.5) + (frame.kind == "new") / 4 + random.normal(0, 0.02, 400)
    )
    frame["cost"] = a + b
    return fit(frame, ["gain", "cost"], "kernel", validation=0)


def test_no_supported_point_beats_the_optimum(recipes, random):
    model = recipes.model
    points = model.support.sample(100_000, random)
    for sense, sign in (("max", 1), ("min", -1)):
        best = model.optimum(sense)
        assert sign * best.value >= (sign * model.predict(points)[:, 0]).max() and model.in_range(best.point)[0]
    assert model.optimum().x["kind"] == "new" and model.optimum().at_edge


def test_conditions_hold_and_the_optimum_is_scipys(recipes):
    model = recipes.model
    best = model.optimum("max", {"c": 0.5, "D": 0.5, "idle": 0.5, "kind": "old"}, {"a": (None, 0.7), "cost": (None, 1)})

    def outputs(z):
        return model.predict([[*z, 0.5, 0.5, 0.5, "old"]])[0]

    limit = {"type": "ineq", "fun": lambda z: 1 - outputs(z)[1]}
    found = optimize.minimize(
        lambda z: -outputs(z)[0], [0.5, 0.4], method="SLSQP", bounds=[(0, 0.7), (0, 1)], constraints=limit, tol=1e-12
    )
    assert best.value == pytest.approx(-found.fun, abs=1e-5) and best.outputs["cost"] <= 1 and best.x["c"] == 0.5
    assert best.prediction.low < best.low < best.value < best.high
    for wrong in ({"hold": {"b": 3}}, {"within": {"cost": (None, -5)}}, {"hold": {"kind": "odd"}}, {"sense": "best"}):
        with pytest.raises(InputError):
            model.optimum(**wrong)


def test_the_best_for_each_value_follows_the_ridge():
    found = fit("-(y - x^2)^2", domain="x=0:1,y=0:1", method="spline").model.optima_along("x", [0.3, 0.5, 0.9, 7])
    np.testing.assert_allclose([each.x["y"] for each in found], [0.09, 0.25, 0.81], atol=1e-3)


def test_importance_is_each_inputs_share_of_the_variance_with_interactions(recipes):
    shares = recipes.importance()
    variances = np.array([16 / 12, 36 * (1 / 180 + 0.04 / 12), 16 / 144, 16 / 144, 0, 1 / 64])
    np.testing.assert_allclose([shares[name] for name in recipes.model.inputs], variances / variances.sum(), atol=0.04)
    assert sum(shares.values()) == pytest.approx(1) and list(shares)[::5] == ["a (kg)", "idle"]


def test_the_other_inputs_must_be_held(recipes):
    with pytest.raises(InputError, match="Hold all but one"):
        recipes.model.solve(2.0)
    hold = {"b": 0.4, "c": 0.5, "d": 0.5, "idle": 0.5, "kind": "old"}
    assert [root.x for root in recipes.model.solve(2.0, hold=hold)] == [pytest.approx(0.5, abs=0.01)]


def test_a_saturated_reading_leaves_its_input_open(random):
    x = np.linspace(0, 10, 100)
    model = fit(x, np.minimum(15 * x + random.normal(0, 1, 100), 100), "spline", upper_limit=100).model
    assert {(round(root.low), root.high) for root in model.solve(100)} <= {(6, math.inf), (7, math.inf)}
    assert model.solve(100)


def test_a_peak_far_narrower_than_the_range_is_not_missed():
    x = np.r_[np.linspace(0, 1000, 100), np.linspace(432.08, 432.12, 40)]
    y, start = np.exp(-(((x - 432.1) / 0.005) ** 2)), "a=1, b=432.1, c=0.005"
    model = fit(x, y, "equation", equation="a*exp(-((x-b)/c)^2)", start=start, validation=0).model
    assert (len(model.solve(0.5)), len(model.peaks()), model.optimum().value) == (2, 1, pytest.approx(1))
    assert model.integral(0, 1000) == pytest.approx(0.005 * math.pi**0.5)


def test_a_staircase_has_roots_but_no_slope_and_extrapolation_warns():
    model = fit("sin(x)*cos(y)", domain="x=0:1.5,y=0:1", method="spline-paper").model
    assert [root.x for root in model.solve(0.5, hold={"y": 0})] == [pytest.approx(math.pi / 6, abs=0.05)]
    with pytest.raises(InputError, match="staircase"):
        model.slope(1, hold={"y": 0})
    with pytest.warns(UserWarning, match="outside the data"):
        model.integral(0, 9, hold={"y": 0})
