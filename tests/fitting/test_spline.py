from functools import partial, reduce

import numpy as np
import pytest
from scipy.interpolate import RectBivariateSpline, make_interp_spline

from splinefit_gui import InputError, fit
from splinefit_gui.base.arrays import grid_points
from splinefit_gui.fitting.methods.spline.gridded import GriddedSystem
from splinefit_gui.fitting.methods.spline.knots import even_axis
from splinefit_gui.fitting.methods.spline.penalty import PENALTIES, Penalty
from splinefit_gui.fitting.methods.spline.scattered import ScatteredSystem
from splinefit_gui.fitting.samples import Samples

spline = partial(fit, method="spline")
PAPER = "y*sin(x+y)*exp(-y^2)+1"


def paper(points):
    x, y = points.T
    return y * np.sin(x + y) * np.exp(-(y**2)) + 1


def design_matrix(axes, u):
    return np.array(
        [
            reduce(np.kron, [axis.matrix(np.array([value]))[0] for axis, value in zip(axes, row, strict=True)])
            for row in u
        ]
    )


def roughness(axis, order):
    """∫(derivative)² on an even axis that runs from 0 to 1, from plain differences."""
    step = 1 / (len(axis.breaks) - 1)
    differences = np.diff(np.eye(axis.count), order, axis=0) / step**order
    return differences.T @ differences * step


@pytest.mark.parametrize("degree", range(1, 6))
def test_interpolation_of_a_curve_equals_scipys(degree, random):
    x, y, between = np.cumsum(random.uniform(0.2, 1, 25)), random.normal(size=25), np.linspace(1, 12, 200)
    np.testing.assert_allclose(
        spline(x, y, smoothing=0, degree=degree).model.predict(between),
        make_interp_spline(x, y, degree)(between),
        atol=1e-10,
    )


def test_interpolation_of_a_grid_equals_scipys_in_any_row_order(random):
    axes, values = (
        (np.cumsum(random.uniform(0.5, 1, 14)), np.cumsum(random.uniform(0.5, 1, 9))),
        random.normal(size=(14, 9)),
    )
    points, order = random.uniform(1, 4.5, (200, 2)), random.permutation(values.size)
    expected = RectBivariateSpline(*axes, values).ev(*points.T)
    for result in (
        spline(axes, values, smoothing=0),
        spline(grid_points(axes)[order], values.ravel()[order], smoothing=0),
    ):
        np.testing.assert_allclose(result.model.predict(points), expected, atol=1e-10)


@pytest.mark.parametrize("name", PENALTIES)
@pytest.mark.parametrize("shape", [(40,), (7, 11), (6, 5, 7)])
def test_a_penalised_fit_and_its_statistics_equal_a_dense_solve(name, shape, random):
    u, y, weights = random.uniform(-1, 1, (400, len(shape))), random.normal(size=400), random.uniform(0.5, 1.5, 400)
    axes = [even_axis(count, 3) for count in shape]
    system, penalty = ScatteredSystem(Samples(y[:, None], u, weights), axes), Penalty(axes, name)
    parameters = np.log([0.03, 0.05, 0.04][: len(shape)] + [0.2] * penalty.field)
    solution, basis = system.solve(penalty, parameters), design_matrix(axes, u)
    terms = [
        reduce(np.kron, [roughness(axis, j) for axis, j in zip(axes, term, strict=True)]) for term in penalty.terms
    ]
    inverse = np.linalg.inv(basis.T * weights @ basis + 400 * np.tensordot(penalty.strengths(parameters), terms, 1))
    coefficients, leverage = (
        inverse @ (basis.T @ (weights * y)),
        np.einsum("ri,ij,rj->r", basis, inverse, basis) * weights,
    )
    np.testing.assert_allclose(
        basis @ solution.coefficients.ravel(), basis @ coefficients, atol=1e-6 if name == "fourth" else 1e-8
    )
    assert solution.freedom == pytest.approx(leverage.sum(), rel=1e-6)
    np.testing.assert_allclose(
        system.residuals(penalty, solution)[1], (y - basis @ coefficients) / (1 - leverage), atol=1e-5
    )
    slopes = [
        (system.solve(penalty, parameters + step).cost - system.solve(penalty, parameters - step).cost) / 2e-3
        for step in 1e-3 * np.eye(len(parameters))
    ]
    np.testing.assert_allclose(solution.gradient, slopes, rtol=1e-3, atol=2e-2)


def test_smoothing_a_grid_axis_by_axis_equals_a_dense_solve(random):
    nodes, y = (np.linspace(-1, 1, 15), np.linspace(-1, 1, 12)), random.normal(size=(180, 1))
    axes = [even_axis(8, 3), even_axis(7, 3)]
    solution = GriddedSystem(Samples(y, None, axes=nodes), axes).solve(Penalty(axes, "second"), np.log([0.05, 0.1]))
    basis, grams = (
        design_matrix(axes, grid_points(nodes)),
        [axis.matrix(line).T @ axis.matrix(line) for axis, line in zip(axes, nodes, strict=True)],
    )
    penalty = 0.05**4 * 15 * np.kron(roughness(axes[0], 2), grams[1]) + 0.1**4 * 12 * np.kron(
        grams[0], roughness(axes[1], 2)
    )
    np.testing.assert_allclose(
        solution.coefficients.ravel(), np.linalg.solve(basis.T @ basis + penalty, basis.T @ y[:, 0]), atol=1e-9
    )


def test_four_inputs_need_a_grid(random):
    axes, points = (np.linspace(0, 1, 8),) * 4, random.random((200, 4))
    values = np.sin(2 * grid_points(axes).sum(axis=1)) + random.normal(0, 0.05, 8**4)
    assert (
        np.std(spline(axes, values.reshape(8, 8, 8, 8)).model.predict(points) - np.sin(2 * points.sum(axis=1))) < 0.025
    )
    with pytest.raises(InputError, match="full grid"):
        spline(points, points.sum(axis=1), terms="joint")


def test_a_formula_meets_its_tolerance_on_independent_points(random):
    result, points = spline(PAPER, domain="x=-1:1,y=-1:1", tolerance=1e-10), random.uniform(-1, 1, (200_000, 2))
    assert (
        result.report["stop_reason"] == "goal" and np.abs(result.model.predict(points) - paper(points)).max() <= 1e-10
    )


def test_knots_gather_where_a_formula_needs_them():
    result, x = spline("sqrt(x)", domain="x=0.0001:1", tolerance=1e-6), np.geomspace(1e-4, 1, 20_000)
    assert np.abs(result.model.predict(x) - np.sqrt(x)).max() <= 1e-6 and result.report["weights"] < 70


@pytest.mark.thorough
def test_between_the_papers_samples_the_error_is_10000_times_smaller(random):
    axes, points = (np.linspace(-1, 1, 55), np.linspace(-1, 1, 57)), random.uniform(-1, 1, (20_000, 2))
    errors = [
        np.abs(
            fit(axes, paper(grid_points(axes)).reshape(55, 57), method, validation=0).model.predict(points)
            - paper(points)
        ).max()
        for method in ("spline", "spline-paper")
    ]
    assert errors[0] < errors[1] / 10_000


def test_thermocouple_temperature_from_voltage(public_data):
    temperature, voltage = public_data("thermocouple_type_k")
    kept = temperature[:, 0] >= -200
    result = spline(voltage[kept], temperature[kept, 0], tolerance=0.05)
    assert result.report["train_max_error"] <= 0.05 and result.report["weights"] <= 40


def test_scattered_surface_meets_a_tolerance(random):
    points = random.uniform(-1, 1, (1500, 2))
    report = spline(points, paper(points), tolerance=1e-4, validation=0).report
    assert report["train_max_error"] <= 1e-4 and report["weights"] < 200


@pytest.mark.parametrize("case", ["noise", "jump"])
def test_an_impossible_tolerance_says_where_and_why(case, random):
    x = np.linspace(0, 1, 200)
    result = (
        spline(x, x + random.normal(0, 0.1, 200), tolerance=0.01)
        if case == "noise"
        else spline("sign(x-0.3)", domain="x=0:1", tolerance=1e-3)
    )
    assert result.report["stop_reason"] == "tolerance not met"
    assert (
        "at x = " in result.report["notes"][-1]
        and ("No smooth curve" if case == "noise" else "not smooth") in result.report["notes"][-1]
    )


@pytest.mark.thorough
def test_bands_cover_the_truth_and_new_measurements(random):
    shares = []
    for trial in range(40):
        x, waves = random.random((1200, 1 + trial % 2)), random.normal(0, 5, (1 + trial % 2, 2))
        truth = np.sin(x @ waves + random.uniform(0, 6, 2)).sum(axis=1)
        y = truth + random.normal(0, 0.2, len(x))
        model = spline(x[:250], y[:250], validation=0).model
        bands = [
            (model.band(x[250:], kind), values[250:]) for kind, values in (("confidence", truth), ("prediction", y))
        ]
        shares.append([np.mean((low <= values) & (values <= high)) for (low, high), values in bands])
    assert all(0.92 < share < 0.98 for share in np.mean(shares, axis=0))


@pytest.mark.parametrize("method", ["spline", "bp", "auto"])
def test_robust_discounts_and_marks_outliers(method, random):
    x = np.linspace(0, 6, 150)
    y = np.sin(x) + random.normal(0, 0.05, 150)
    y[[20, 70, 71, 120]] += [3, -4, -4, 5]
    plain, robust = fit(x, y, method), fit(x, y, method, robust=True)
    assert np.abs(robust.model.predict(x) - np.sin(x)).max() < 0.07
    assert robust.report["outlier_rows"] == [21, 71, 72, 121]
    assert next(f for f in plain.summary.findings if f.kind.code == "outliers").remedy.settings == {"robust": True}


@pytest.mark.parametrize("method", ["spline", "bp", "auto"])
def test_precise_rows_count_for_more(method, random):
    x, sigma = np.linspace(0, 6, 200), np.tile([0.01, 1.0], 100)
    model = fit(x, np.sin(x) + sigma * random.normal(size=200), method, sigma=sigma).model
    assert np.abs(model.predict(x) - np.sin(x)).max() < 0.03


def test_a_surface_is_monotone_along_each_constrained_input(random):
    x = random.random((400, 2))
    y = x[:, 0] + 0.15 * np.sin(15 * x[:, 0]) - np.tanh(9 * x[:, 1] - 4) + random.normal(0, 0.05, 400)
    result = spline(x, y, monotone="rising,falling")
    surface = result.model.predict_grid([np.linspace(0.01, 0.99, 150)] * 2)[..., 0]
    assert np.diff(surface, axis=0).min() > -1e-12 and np.diff(surface, axis=1).max() < 1e-12
    assert result.report["train_rmse"] < 0.08


def test_very_many_rows_give_the_same_fit_in_any_order(random):
    x = random.random((70_000, 2))
    y, order = paper(x) + random.normal(0, 0.05, len(x)), random.permutation(len(x))
    first, second = spline(x, y), spline(x[order], y[order])
    assert first.report["validation_rmse"] == pytest.approx(0.05, rel=0.03) == second.report["validation_rmse"]
    np.testing.assert_allclose(first.model.predict(x[:99]), second.model.predict(x[:99]), atol=1e-8)


def test_a_grid_too_fine_to_solve_is_refused(random):
    with pytest.raises(InputError, match="too fine"):
        spline(random.random((50, 2)), random.random(50), grid="2000x2000")
