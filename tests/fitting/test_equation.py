"""Equations: against SciPy and exact arithmetic, on made-up data in any units, and where the data says too little."""

from fractions import Fraction

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import curve_fit

from splinefit_gui import InputError, fit
from splinefit_gui.expressions.calculus import derivative
from splinefit_gui.expressions.equation import read_equation
from splinefit_gui.expressions.functions import NAMED
from splinefit_gui.expressions.parser import parse
from splinefit_gui.expressions.tree import Evaluator
from tests.fitting.equation_trials import LIBRARY_LAWS, TYPED_LAWS, draw, is_among_first_three, reaches_the_truth

X = np.linspace(0.2, 8, 40)
Y = 3 * np.exp(-0.6 * X) + 1 + np.random.default_rng(0).normal(0, 0.03, len(X))
DECAY = "a*exp(-k*x) + c"


def decay(x, a, k, c):
    return a * np.exp(-k * x) + c


def solve(equation, x=X, y=Y, **settings):
    return fit(x, y, method="equation", equation=equation, **settings)


def column(result, key, of="parameters"):
    return [each[key] for each in result.report[of]]


def said(result):
    return " ".join(finding.sentence for finding in result.summary.findings)


@pytest.mark.parametrize("name", sorted(set(NAMED) - {"sign", "floor", "ceil", "round"}))
def test_derivatives_agree_with_differences(name):
    shift = "1.2 + " if name == "acosh" else ""
    tree = parse(f"{name}({', '.join([shift + 'a*x', 'a^x', 'x/a'][: NAMED[name].operands])})", ["a", "x"])
    x, value, slope = np.array([0.3, 0.9]), Evaluator([tree]), Evaluator([derivative(tree, "a")])
    expected = (value({"a": 0.7 + 1e-6, "x": x})[0] - value({"a": 0.7 - 1e-6, "x": x})[0]) / 2e-6
    np.testing.assert_allclose(slope({"a": 0.7, "x": x})[0], expected, rtol=1e-6)


@pytest.mark.parametrize("rows", [40, 200_000])
def test_values_errors_and_correlations_agree_with_scipy(rows, random):
    x = np.linspace(0.2, 8, rows)
    y = decay(x, 3, 0.6, 1) + random.normal(0, 0.03, rows)
    values, covariance = curve_fit(decay, x, y, (3, 0.6, 1), xtol=1e-14, ftol=1e-14)
    errors, result = np.sqrt(covariance.diagonal()), solve(DECAY, x, y, derived="half = ln(2)/k")
    assert np.abs((column(result, "value") - values) / errors).max() < 0.01
    np.testing.assert_allclose(column(result, "standard_error"), errors, rtol=1e-3)
    np.testing.assert_allclose(
        np.subtract(column(result, "high"), column(result, "value")), stats.t.ppf(0.975, rows - 3) * errors, rtol=1e-3
    )
    np.testing.assert_allclose(result.report["correlations"], covariance / errors / errors[:, None], atol=1e-3)
    assert result.report["sum_of_squares"] == pytest.approx(np.sum((decay(x, *values) - y) ** 2))
    assert column(result, "standard_error", "derived") == [
        pytest.approx(np.log(2) / values[1] ** 2 * errors[1], rel=1e-3)
    ]
    assert result.report["verdict"] == "good"


def test_an_absolute_sigma_sets_the_errors_and_chi_squared(random):
    sigma = 0.02 + 0.01 * X
    y = decay(X, 3, 0.6, 1) + sigma * random.standard_normal(len(X))
    values, covariance = curve_fit(decay, X, y, (3, 0.6, 1), sigma, absolute_sigma=True)
    result = solve(DECAY, y=y, sigma=sigma)
    np.testing.assert_allclose(column(result, "value"), values, rtol=1e-5)
    np.testing.assert_allclose(column(result, "standard_error"), np.sqrt(covariance.diagonal()), rtol=1e-4)
    assert result.report["chi_squared"] == pytest.approx(np.sum(((decay(X, *values) - y) / sigma) ** 2))


def test_the_search_reaches_the_truth_in_any_units():
    laws = LIBRARY_LAWS + TYPED_LAWS
    trials = [(law, draw(law, np.random.default_rng([seed, k]))) for seed in range(2) for k, law in enumerate(laws)]
    missed = [law.given for law, trial in trials if not reaches_the_truth(law, trial)]
    assert len(missed) <= 0.02 * len(trials), missed


@pytest.mark.thorough
def test_intervals_cover_95_in_100():
    covered = []
    for equation, law, truth, rows in (
        (DECAY, decay, (3, 0.6, 1), 8),
        ("V*x/(K + x)", lambda x, v, k: v * x / (k + x), (3, 1.5), 12),
        ("A*exp(-(x - m)^2/(2*s^2))", lambda x, a, m, s: a * np.exp(-((x - m) ** 2) / (2 * s**2)), (2, 4, 0.8), 40),
    ):
        x, random = np.linspace(0.2, 8, rows), np.random.default_rng(rows)
        for _ in range(400):
            result = solve(equation, x, law(x, *truth) + random.normal(0, 0.08, rows), validation=0)
            covered += list(np.less(column(result, "low"), truth) & np.less(truth, column(result, "high")))
    print(f"Covered: {np.mean(covered):.4f}")
    assert 0.93 <= np.mean(covered) <= 0.97


@pytest.mark.thorough
def test_the_ranking_finds_the_law():
    missed = [
        law.given
        for k, law in enumerate(LIBRARY_LAWS)
        if not is_among_first_three(law, draw(law, np.random.default_rng(k), 200, units=False))
    ]
    assert len(missed) <= 0.1 * len(LIBRARY_LAWS), missed


def test_the_ranking_lists_a_spline_and_its_entries_open():
    result = solve("auto")
    board = result.summary.leaderboard
    assert board[0].label == result.model.core.label and [entry.method for entry in board].count("spline") == 1
    opened = fit(X, Y, board[0].method, **board[0].settings)
    np.testing.assert_allclose(opened.model.predict(X), result.model.predict(X))


def test_a_polynomial_of_degree_ten_in_years_agrees_with_exact_arithmetic(random):
    years, y = list(range(1990, 2026)), random.normal(0, 1, 36).cumsum()
    rest, basis = list(map(Fraction, y)), []

    def without(vector, other):
        share = sum(a * b for a, b in zip(vector, other, strict=True)) / sum(b * b for b in other)
        return [a - share * b for a, b in zip(vector, other, strict=True)]

    for power in range(11):
        vector = [Fraction(year) ** power for year in years]
        for other in basis:
            vector = without(vector, other)
        basis.append(vector)
        rest = without(rest, vector)
    assert np.abs(y - np.array(rest, float) - solve("poly10", years, y).model.predict(years)).max() < 1e-11 * np.ptp(y)


def test_e_is_a_parameter_unless_it_has_a_power_that_varies():
    assert column(solve("a + b*x + c*x^2 + d*x^3 + e*x^4"), "name") == list("abcde")
    np.testing.assert_allclose(column(solve("a*e^(-k*x) + c"), "value"), column(solve(DECAY), "value"))


def test_fixed_and_bounded_parameters():
    (a, k), _ = curve_fit(lambda x, a, k: decay(x, a, k, 0.98), X, Y, (3, 0.6))
    fixed, bounded = solve(DECAY, fixed={"c": 0.98}), solve(DECAY, bounds="c=:0.98")
    for result in (fixed, bounded):
        np.testing.assert_allclose(column(result, "value"), [a, k, 0.98], rtol=1e-5)
        assert column(result, "standard_error")[2] is None
    assert "c sits on its bound" in said(bounded) and "bound" not in said(fixed)


def test_a_robust_fit_discounts_outliers():
    y = Y + 2.0 * np.isin(np.arange(len(X)), (3, 20, 31))
    result = solve(DECAY, y=y, robust=True)
    assert result.report["outlier_rows"] == [4, 21, 32]
    np.testing.assert_allclose(column(result, "value"), column(solve(DECAY), "value"), rtol=0.02)


@pytest.mark.parametrize(
    ("equation", "sentence"),
    [
        ("a*b*exp(-k*x) + c", "cannot determine a, b apart"),
        ("a*exp(-k*x) + c + d*(x > 99)", "cannot determine d"),
        ("a + b*x", "A spline fits clearly better"),
    ],
)
def test_what_the_data_cannot_tell_is_said(equation, sentence):
    result = solve(equation)
    assert sentence in said(result) and result.report["verdict"] != "good"


@pytest.mark.parametrize(
    ("equation", "settings", "message"),
    [
        ("a*ln(x - 1)", {}, "undefined on 5 of the rows"),
        ("2*x + 1", {}, "no parameters"),
        ("a + b*x + c*x^2 + d*x^3", {"x": X[:3], "y": Y[:3]}, "parameters .4. than there are distinct rows .3."),
        ("a*q + b", {}, "names no input"),
        ("A*exp(-x/2tau)", {}, "above or below the fraction line"),
        (DECAY, {"fixed": "k=2", "bounds": "k=0:1"}, "outside its bounds"),
        ("gausian", {}, "Did you mean gaussian"),
        (DECAY, {"fixed": "q=1"}, "no parameter “q”"),
        ("__import__('os').getcwd()", {}, "at character"),
    ],
)
def test_refusals_name_the_cause(equation, settings, message):
    with pytest.raises(InputError, match=message):
        solve(equation, **settings)


@pytest.mark.thorough
def test_few_rows_or_an_outlier_crown_no_monster(random):
    dose = np.geomspace(0.2, 30, 12)
    winners = [
        solve("auto", dose, 5 * dose / (2 + dose) + random.normal(0, 0.1, 12), validation=0).model.core
        for _ in range(3)
    ]
    spoilt = solve("auto", y=Y + 2.5 * (np.arange(len(X)) == 17))
    assert max(core.size for core in (*winners, spoilt.model.core)) <= 4 and spoilt.report["outlier_rows"] == [18]


@pytest.mark.parametrize(
    ("columns", "text"),
    [
        (["Time (min)"], "=C0*np.exp(-k*t)"),
        (["[S] (mM)", "[I] (uM)"], "C0[S]/(k*[I] + [S] (mM))"),
    ],
)
def test_inputs_go_by_the_names_that_people_use(columns, text):
    reading = read_equation(text, tuple(columns))
    assert reading.parameters == ("C0", "k") and set(reading.aliases.values()) == set(columns)


def test_wrong_units_and_a_far_zero_are_named():
    celsius, years = np.linspace(20, 80, 12), np.arange(1990.0, 2021)
    result = solve("arrhenius", celsius, 1e9 * np.exp(-60000 / 8.314 / (celsius + 273.15)))
    assert "in kelvin" in said(result) and result.report["verdict"] != "good"
    assert (
        "Write (x - 1990) in its place"
        in solve("a*exp(k*x)", years, np.exp(0.4 * (years - 1990))).summary.verdict.sentence
    )


def test_errors_that_uneven_noise_makes_too_small_are_doubted_and_the_remedy_cures_it():
    x = np.linspace(0, 10, 200)
    truth, noise = 100 * np.exp(-0.45 * x), np.random.default_rng(0).normal(0, 0.05, 200)
    settings = {"method": "equation", "equation": "A*exp(-k*x)"}
    assert fit(x, truth + noise, **settings).report["verdict"] == "good"
    uneven = fit(x, truth * (1 + noise), **settings)
    assert uneven.report["verdict"] != "good"
    [remedy] = [finding.remedy for finding in uneven.summary.findings if finding.kind.code == "uneven"]
    assert fit(x, truth * (1 + noise), **settings, **remedy.settings).report["verdict"] == "good"


def test_a_steep_start_that_the_equation_expects_is_no_outlier():
    days = np.arange(0, 365, 14.0)
    capacity = 5 - 0.04 * np.sqrt(days) + np.random.default_rng(0).normal(0, 0.003, len(days))
    assert fit(days, capacity, method="equation", equation="Q - k*sqrt(x)").report["verdict"] == "good"


@pytest.mark.parametrize("date", ["2025-01-06", "2025/1/6", "06/01/2025"])
def test_a_date_in_an_equation_is_not_taken_for_arithmetic(date):
    with pytest.raises(InputError, match="cannot hold a date"):
        read_equation(f"a + b*(x - {date})", ("x",))
