"""On data as it is really measured, with a known truth: can the error, the bands, the range and the verdict be believed?"""

from functools import partial

import numpy as np
import pytest
from scipy.signal import lfilter

from splinefit_gui import InputError, fit, read_table
from splinefit_gui.base.arrays import grid_points, rms

spline = partial(fit, method="spline")


def kinds(result):
    return [finding["kind"] for finding in result.report["findings"]]


def covered(model, x, y, kind="prediction", level=0.95):
    low, high = model.band(x, kind, level)
    return (low <= y) & (y <= high)


def wander(random, rows, memory):
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], random.normal(size=rows + 500))[500:]


# What is held out


@pytest.mark.parametrize(("levels", "repeats"), [((15,), 6), ((40,), 1500), ((7, 6), 8), ((9, 9), 700)])
def test_jittered_set_points_are_held_out_whole(levels, repeats, random):
    points = grid_points([np.linspace(0, 1, count) for count in levels])
    offsets = random.normal(0, 0.2, len(points))
    x = np.repeat(points, repeats, axis=0)
    y = np.sin(2 * x.sum(axis=1)) + np.repeat(offsets, repeats) + random.normal(0, 0.01, len(x))
    order = random.permutation(len(x))
    report = spline((3e6 + 5e3 * (x + random.normal(0, 3e-4, x.shape)))[order], y[order]).report
    assert report["validation_kind"] == "whole set points" and 0.14 < report["validation_rmse"] < 0.6
    assert report["validation_rmse_at_levels"] < report["validation_rmse"] / 2 and report["verdict"] != "good"


@pytest.mark.parametrize(("along", "slant", "jitter"), [(60, 0, 0), (80, 0.05, 0.002), (4000, 0, 0), (900, 0, 0.001)])
def test_sweeps_are_held_out_whole_and_bridged(along, slant, jitter, random):
    x = grid_points([np.linspace(0, 1, along), np.linspace(0, 1, 6)])
    y = np.sin(5 * x[:, 0]) + np.tile([0, 0.3, -0.3, 0.3, -0.3, 0], along) + random.normal(0, 0.01, len(x))
    x[:, 1] += slant * x[:, 0] + random.normal(0, jitter, len(x))
    result = spline(x * [8000, 1e-3], y)
    assert result.report["validation_kind"] == "whole sweeps" and result.report["validation_rmse"] > 0.2
    assert result.report["validation_rmse_at_levels"] < 0.05 and "sparse" in kinds(result)
    assert result.model.in_range(random.uniform(0.1, 0.9, (300, 2)) * [8000, 1e-3]).all()


@pytest.mark.parametrize("inputs", [1, 2, 3])
@pytest.mark.parametrize("rows", [40, 400, 3000])
def test_independent_rows_are_held_out_singly_and_praised(inputs, rows, random):
    x = random.random((rows, inputs))
    report = spline(x, np.sin(2 * x.sum(axis=1)) + random.normal(0, 0.03, rows)).report
    assert (report["validation_kind"], report["verdict"]) == (
        "held-out rows" if rows > 2000 else "cross-validation",
        "good",
    )


def test_a_switch_is_not_taken_for_two_sweeps(random):
    x = np.column_stack([random.random(200), random.integers(0, 2, (200, 2))])
    result = fit(x, np.sin(3 * x[:, 0]) + x[:, 1] - x[:, 2] + random.normal(0, 0.05, 200), "bp", hidden=3)
    assert (result.report["validation_kind"], result.report["verdict"]) == ("cross-validation", "good")
    assert result.model.in_range([[0.5, 1, 0], [0.5, 0.5, 0.5]]).tolist() == [True, False]


def test_each_row_is_held_once_and_replicates_together(random):
    x = np.repeat(random.random((40, 2)), 3, axis=0)
    result = spline(x, x.sum(axis=1) + random.normal(0, 0.1, 120))
    ids, predicted = result.out_of_fold
    assert sorted(ids) == list(range(120)) and not np.ptp(predicted[np.argsort(ids)].reshape(40, 3), axis=1).any()


def test_a_named_column_is_held_out_whole(random, tmp_path):
    batch, x = np.repeat(np.arange(10), 30), random.random(300)
    x = (x + batch) / 10  # each batch has a stretch to itself, so the fit can learn its offset
    y = x + random.normal(0, 0.3, 10)[batch] + random.normal(0, 0.01, 300)
    (tmp_path / "d.csv").write_text(
        "Batch,x,y\n" + "".join(f"b{k},{a},{b}\n" for k, a, b in zip(batch, x, y, strict=True))
    )
    plain, named = spline(x, y).report, spline(read_table(tmp_path / "d.csv"), hold_out_by="batch").report
    assert named["validation_kind"] == "whole groups" and named["validation_rmse"] > 3 * plain["validation_rmse"]
    assert spline(x, y, hold_out_by=batch).report["validation_rmse"] == pytest.approx(named["validation_rmse"])
    with pytest.raises(InputError, match="only one value"):
        spline(x, y, hold_out_by=np.ones(300))


def test_the_rule_is_the_same_at_every_size(random):
    errors = []
    for rows in (600, 49_996, 120_000):
        x = np.tile([10.0, 20, 30, 40], rows // 4)
        errors.append(spline(x, np.tile([0, 3, -1, 2], rows // 4) + random.normal(0, 0.1, rows)).error)
    assert min(errors) > 2 and max(errors) < 1.2 * min(errors)


def test_two_levels_cannot_test_what_lies_between(random):
    x = np.repeat([0.0, 100], 10)
    assert "nothing between" in kinds(fit(x, x + random.normal(0, 1, 20)))


# Bands


@pytest.mark.parametrize("give_sigma", [False, True])
def test_bands_follow_noise_that_varies_over_a_surface(give_sigma, random):
    def deviation(x):
        return 2e3 + 4e4 * x[:, 1] ** 2

    x = random.random((6800, 2))
    y = 1e5 * np.sin(3 * x.sum(axis=1)) + deviation(x) * random.normal(size=len(x))
    model = spline(x[:800], y[:800], sigma=deviation(x[:800]) if give_sigma else None).model
    hits, quiet = covered(model, x[800:], y[800:]), np.array([[0.5, 0.1]])
    assert 0.92 < hits.mean() < 0.98 and hits[x[800:, 1] > 0.85].mean() > 0.88
    assert np.ptp(model.band(quiet, "prediction")) < 2 * 3.92 * deviation(quiet)[0]


@pytest.mark.parametrize("level", [0.5, 0.95])
def test_a_line_through_few_rows_has_students_bands(level, random):
    from scipy.stats import t

    x, at = np.arange(7.0), np.array([0.5, 3.0, 6.0])
    y = 2 * x + random.normal(0, 0.1, 7)
    residuals = y - np.polyval(np.polyfit(x, y, 1), x)
    half = t.ppf((1 + level) / 2, 5) * np.sqrt(residuals @ residuals / 5 * (1 + 1 / 7 + (at - 3) ** 2 / 28))
    low, high = spline(x, y, grid=2, degree=1, validation=0).model.band(at, "prediction", level)
    np.testing.assert_allclose((high - low) / 2, half, rtol=1e-3)


def test_bands_on_seven_rows_cover_at_any_level(random):
    hits, x = [], np.linspace(0, 1, 7)
    for _ in range(60):
        model, fresh = spline(x, 5 - x + random.normal(0, 0.1, 7)).model, random.random(50)
        y = 5 - fresh + random.normal(0, 0.1, 50)
        hits.append([covered(model, fresh, y, level=level).mean() for level in (0.5, 0.8, 0.99)])
    assert np.mean(hits, axis=0) == pytest.approx([0.5, 0.8, 0.97], abs=0.07)


def test_bands_follow_heavy_tails(random):
    x = random.random(13_000)
    y = np.sin(5 * x) + 0.05 * random.laplace(size=len(x))
    model = spline(x[:3000], y[:3000]).model
    shares = [covered(model, x[3000:], y[3000:], level=level).mean() for level in (0.5, 0.99)]
    assert shares[0] == pytest.approx(0.5, abs=0.05) and shares[1] > 0.98


@pytest.mark.parametrize(
    ("method", "inputs", "settings"),
    [
        ("bp", 3, {"hidden": 8, "restarts": 1}), ("bp", 1, {"optimizer": "adam", "hidden": 8, "epochs": 150}),
        ("auto", 4, {}), ("spline", 1, {"tolerance": 0.2}), ("spline", 1, {"smoothing": 0, "degree": 1}),
    ],
)  # fmt: skip
def test_every_model_has_bands_that_cover(method, inputs, settings, random):
    x = random.random((2200, inputs))
    truth = np.sin(4 * x.mean(axis=1))
    y = truth + random.normal(0, 0.05, len(x))
    model = fit(x[:200], y[:200], method, **settings).model
    assert 0.9 < covered(model, x[200:], y[200:]).mean() < 0.99
    assert covered(model, x[200:], truth[200:], "confidence").mean() > 0.6  # one fit's errors all go together


def test_a_networks_confidence_band_covers_the_truth_on_average(random):
    shares = []
    for _ in range(40):  # one fit's share varies by a tenth
        x = random.random((650, 2))
        truth = np.tanh(x @ random.normal(0, 2, 2))
        model = fit(
            x[:150], truth[:150] + random.normal(0, 0.05, 150), "bp", hidden=4, restarts=1, epochs=100, validation=0
        ).model
        shares.append(covered(model, x[150:], truth[150:], "confidence").mean())
    assert 0.88 < np.mean(shares) < 0.995


def test_a_formula_within_a_tolerance_has_a_band_about_as_wide_as_its_error(random):
    model, x = spline("sin(x)", domain="x=0:9", tolerance=1e-4).model, random.uniform(0, 9, 2000)
    assert covered(model, x, np.sin(x), "confidence").mean() > 0.9 and np.ptp(model.band(x), axis=0).max() < 1e-3


def test_sigma_is_absolute_unless_the_rows_contradict_it(random):
    x = np.linspace(0, 1, 80)
    y = x + random.normal(0, 0.1, 80)
    generous, mean = (spline(x, y, sigma=np.full(80, sigma)) for sigma in (0.5, 0.01))
    assert np.ptp(generous.model.band([0.5], "prediction")) == pytest.approx(3.92 * 0.5, rel=0.05)
    assert np.ptp(mean.model.band([0.5], "prediction")) == pytest.approx(3.92 * 0.1, rel=0.2)
    assert (generous.report["verdict"], mean.report["verdict"]) == ("good", "sigma")
    assert mean.report["reduced_chi_squared"] == pytest.approx(100, rel=0.4)


# The range


def test_in_range_means_near_the_rows_in_all_inputs_at_once(random):
    turn = random.uniform(0, 4 * np.pi, 700)
    helix = np.column_stack([np.cos(turn), np.sin(turn), turn]) * [1e-3, 50, 1e4] + random.normal(
        0, [2e-5, 1, 100], (700, 3)
    )
    model = fit(helix[:500], turn[:500], "bp", hidden=2, epochs=10, validation=0).model
    assert model.in_range(helix[:500]).all() and model.in_range(helix[500:]).mean() > 0.93
    assert not model.in_range([[0, 0, 6e4], [-1e-3, 0, 2 * np.pi * 1e4]]).any()


def test_a_mixture_of_five_supports_only_its_plane(random):
    x = random.dirichlet(np.ones(5), 700) * 100
    model = fit(x[:400], x[:400] @ np.arange(5), "bp", hidden=1, epochs=10, validation=0).model
    assert model.in_range(x[400:]).mean() > 0.88 and not model.in_range(x[400:] * 0.85).any()


def test_two_clouds_and_a_stray_row_leave_gaps_in_a_plane(random):
    x = np.vstack([random.normal(0, 1, (150, 2)), random.normal(20, 1, (150, 2)), [[60, 0]]])
    model = spline(x, x[:, 0], grid=4, validation=0).model
    assert model.in_range(x).all() and not model.in_range([[10, 10], [0, 20], [40, 0], [40, 10]]).any()


def test_a_missing_week_in_a_long_series_is_out_of_range(random):
    hours = np.delete(np.arange(8000.0), np.s_[3000:3168])
    model = spline(hours, np.sin(hours / 900), grid=12, validation=0).model
    assert model.in_range([2999, 3080, 3168, 5000.5]).tolist() == [True, False, True, True]


@pytest.mark.parametrize("inputs", [3, 8, 60])
def test_the_support_stays_small(inputs, random):
    x = random.normal(size=(3000, inputs))
    model = fit(x, x[:, 0], "bp", hidden=1, epochs=3, restarts=1, validation=0).model
    assert model.support.regions[0].centres.size < 2500 and model.in_range(x).all()


# Detail, scales and drift


@pytest.mark.thorough
def test_a_long_curve_gets_the_coefficients_that_it_needs(random):
    t = np.arange(40_000) * 60.0 + 1.7e9
    truth = np.sin(np.arange(40_000) * 2 * np.pi / 16)
    result = spline(t, truth + random.normal(0, 0.1, len(t)), validation=0)
    assert result.report["weights"] > 5000 and rms(result.model.predict(t) - truth) < 0.07


@pytest.mark.parametrize("method", ["spline", "bp"])
def test_a_log_output_is_chosen_for_relative_noise_and_not_for_absolute(method, random):
    x = random.random((150, 2))
    truth = 1e-9 * 10 ** (5 * x[:, 0] - x[:, 1])
    relative = fit(x, truth * np.exp(random.normal(0, 0.05, 150)), method)
    assert relative.report["settings"]["log_output"] is True and rms(np.log(relative.model.predict(x) / truth)) < 0.03
    decay = 0.5 + 100 * np.exp(-6 * x[:, 0])
    assert fit(x[:, 0], decay + random.normal(0, 0.1, 150), method).report["settings"]["log_output"] is False


def test_a_straight_calibration_on_a_dilution_series_stays_straight(random):
    x = np.repeat([0, 1, 2, 5, 10, 20, 50, 100, 200, 500], 2)
    result = spline(x, 0.3 + 0.01 * x + random.normal(0, 0.005, 20))
    assert result.report["settings"]["log_inputs"] is False and result.model.predict([350])[0] == pytest.approx(
        3.8, abs=0.02
    )


def test_sigma_becomes_relative_with_a_log_output(random):
    x = np.linspace(1, 3, 120)
    truth = 10 ** (4 * x + 0.3 * np.sin(7 * x))
    result = spline(x, truth * np.exp(random.normal(0, 0.02, 120)), sigma=0.02 * truth)
    assert rms(np.log(result.model.predict(x) / truth)) < 0.012 and result.report["reduced_chi_squared"] < 1.5


@pytest.mark.parametrize(("rows", "memory", "white"), [(400, 0.8, 0), (2000, 0.95, 0.3), (9000, 0.99, 0)])
def test_drift_is_recognised_and_its_trend_has_honest_bands(rows, memory, white, random):
    x = np.linspace(0, 3600, rows)
    truth = 20 + 3 * np.sin(x / 700)

    def measured():
        return truth + 0.5 * (wander(random, rows, memory) + white * random.normal(size=rows))

    y = measured()
    plain = spline(x, y)
    assert plain.report["verdict"] == "drift"
    trend = spline(x, y, **plain.summary.remedy.settings)
    assert rms(trend.model.predict(x) - truth) < 0.3 and trend.report["validation_rmse"] == pytest.approx(0.55, rel=0.3)
    assert (
        covered(trend.model, x, truth, "confidence").mean() > 0.7 and covered(trend.model, x, measured()).mean() > 0.85
    )


@pytest.mark.parametrize("shape", ["ripple", "steps", "peaks", "chirp"])
def test_real_detail_is_not_called_drift(shape, random):
    x = np.sort(random.random(900))
    truth = {
        "ripple": x + np.sin(200 * x),
        "steps": np.floor(4 * x),
        "peaks": sum(
            1 / (1 + ((x - centre) / width) ** 2) for centre, width in ((0.2, 0.01), (0.5, 0.05), (0.8, 0.02))
        ),
        "chirp": np.sin(60 * x**2),
    }[shape]
    assert "drift" not in kinds(spline(x, truth + random.normal(0, 0.03, 900)))


def test_drift_in_the_order_of_measurement_on_a_surface(random):
    time = np.arange(600)
    x = np.column_stack([np.sin(time / 37), np.cos(time / 91)])
    y = x[:, 0] * x[:, 1] + 0.2 * wander(random, 600, 0.9)
    assert spline(x, y).report["verdict"] != "good"
    order = random.permutation(600)
    report = spline(x[order], y[order], order_by=time[order], drift=True).report
    assert report["validation_kind"] == "whole stretches" and report["validation_rmse"] > 0.16


def test_a_network_refuses_drift(random):
    with pytest.raises(InputError, match=r"drift.*spline"):
        fit(np.arange(99), random.random(99), "bp", drift=True)


@pytest.mark.parametrize("degree", ["auto", 1, 2, 3, 5])
def test_a_falling_curve_passes_through_its_points(degree, random):
    for _ in range(10):
        x, y = (
            np.cumsum(random.uniform(0.05, 3, 9)),
            -np.cumsum(random.exponential(1, 9) ** 3 * (random.random(9) < 0.7)) * 1e7,
        )
        model = spline(x, y, monotone="falling", smoothing=0, degree=degree, validation=0, log_inputs=False).model
        assert np.abs(model.predict(x) - y).max() < 1e-9 * np.ptp(y)
        assert np.diff(model.predict(np.linspace(x[0], x[-1], 3000))).max() < 1e-9 * np.ptp(y)


def test_a_rising_grid_is_interpolated_and_stays_rising(random):
    axes, values = (np.arange(6.0), np.arange(5.0)), np.cumsum(np.cumsum(random.exponential(1, (6, 5)) ** 4, 0), 1)
    model = spline(axes, values, monotone="rising", smoothing=0, validation=0, log_output=False).model
    np.testing.assert_allclose(model.predict_grid(axes)[..., 0], values, atol=1e-9)
    fine = model.predict_grid([np.linspace(0, 5, 99), np.linspace(0, 4, 99)])[..., 0]
    assert min(np.diff(fine, axis=0).min(), np.diff(fine, axis=1).min()) > -1e-9


def test_a_tolerance_along_a_curved_crease_is_met_or_not_claimed(random):
    result, x = spline("abs(x^2+y-0.3)", domain="x=-1:1,y=-1:1", tolerance=0.02), random.uniform(-1, 1, 400_000)
    crease = np.column_stack([x, 0.3 - x**2])
    assert np.abs(result.model.predict(crease)).max() <= 0.02 or result.report["verdict"] == "tolerance"


def test_idle_inputs_are_screened_out_even_when_only_a_product_matters(random):
    x = random.uniform(-1, 1, (900, 40))
    y = 2 * x[:, 7] * x[:, 30] + np.cos(3 * x[:, 12]) + random.normal(0, 0.05, 900)
    result = fit(x[:500], y[:500], "bp", screening=True, hidden=8, restarts=1)
    assert rms(result.model.predict(x[500:]) - y[500:]) < 0.07 and "x8, x13, x31." in result.report["notes"][-1]


# Traps that look like a good fit


@pytest.mark.parametrize("gridded", [True, False])
def test_between_an_inputs_only_two_levels_is_out_of_range(gridded, random):
    x = grid_points([np.linspace(0, 1, 25), np.array([20.0, 80])])
    x[:, 0] += 0 if gridded else random.normal(0, 0.01, 50)
    model = spline(x, (1 + x[:, 0]) * np.exp(x[:, 1] / 30) + random.normal(0, 0.03, 50)).model
    assert model.in_range([[0.5, 20], [0.5, 80], [0.5, 25], [0.5, 50]]).tolist() == [True, True, False, False]


@pytest.mark.parametrize(("rows", "end"), [(40, -1), (200, 0)])
def test_a_dropout_in_an_end_row_is_not_passed_over(rows, end, random):
    x = np.linspace(1, 10, rows)
    y = 50 + x + random.normal(0, 0.2, rows)
    y[end] = 0
    assert "outliers" in [finding["code"] for finding in spline(x, y).report["findings"]]


@pytest.mark.parametrize("treatment", ["filtered", "resampled", "held"])
def test_noise_that_was_smoothed_is_not_praised(treatment, random):
    x, noise = np.linspace(0, 10, 600), random.normal(0, 0.2, 620)
    wiggles = {
        "filtered": np.convolve(noise, np.hanning(21), "valid") / 3,
        "resampled": np.interp(x, np.linspace(0, 10, 50), noise[:50]),
        "held": np.repeat(noise[:150], 4),
    }[treatment]
    assert spline(x, np.sin(x / 2) + wiggles).report["verdict"] == "drift"


def test_hysteresis_is_noticed(random):
    x = np.r_[np.linspace(-1, 1, 60), np.linspace(1, -1, 60)]
    y = np.tanh(3 * x) + 0.08 * np.repeat([1, -1], 60) * (1 - x * x) + random.normal(0, 0.005, 120)
    assert "streaks" in kinds(spline(x, y))


def test_a_design_with_few_points_is_sparse_and_not_worthless(random):
    x = np.array([[-1, -1], [-1, 1], [1, -1], [1, 1], [0, 0]] * 4)
    result = spline(x, x @ [2, 1] + 3 * x[:, 0] ** 2 + random.normal(0, 0.1, 20))
    assert result.report["verdict"] == "sparse" and "no_better" not in kinds(result)


def test_a_robust_fit_lists_a_whole_run_that_it_ignored(random):
    x = np.linspace(0, 10, 200)
    y = np.sin(x) + random.normal(0, 0.05, 200)
    y[100:106] = -5
    report = spline(x, y, robust=True).report
    assert report["outlier_rows"] == list(range(101, 107)) and report["train_rmse"] < 0.07


def test_counts_and_passes_have_no_outliers(random):
    x = np.linspace(0, 10, 300)
    for y in (random.poisson(20 * np.exp(-x) + 0.1), 1.0 * (random.random(300) < 1 / (1 + np.exp(10 - 2 * x)))):
        assert not {"outliers", "drift"} & set(kinds(spline(x, y)))


def test_praise_on_a_log_scale_says_so(random):
    x = np.geomspace(0.1, 1000, 100)
    assert "typical error is" in spline(x, x * np.exp(random.normal(0, 0.3, 100))).report["notes"][0]
