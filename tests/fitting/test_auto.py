import numpy as np
import pytest

from splinefit_gui import InputError, fit, sweep
from splinefit_gui.data.dataset import from_arrays
from splinefit_gui.fitting.driver import Request
from splinefit_gui.fitting.methods.auto.blending import choose_shares
from splinefit_gui.fitting.sweep import Sweep, summarise


def test_a_network_loses_a_long_oscillation_and_wins_a_ridge(random):
    x = np.linspace(0, 1, 400)
    assert fit(x, np.sin(150 * x) + random.normal(0, 0.1, 400)).summary.leaderboard[0].method != "bp"
    x = random.uniform(-1, 1, (300, 3))
    result = fit(x, np.tanh(6 * x.sum(axis=1)) + random.normal(0, 0.02, 300))
    assert result.summary.leaderboard[0].method == "bp" and result.report["validation_rmse"] < 0.03
    assert sum(entry.share for entry in result.summary.leaderboard) == pytest.approx(1)


def test_a_candidate_opens_as_an_ordinary_run(random):
    x = np.linspace(0, 6, 80)
    y = np.sin(x) + random.normal(0, 0.1, 80)
    for entry in fit(x, y).summary.leaderboard:
        assert fit(x, y, entry.method, **entry.settings).report["model"].startswith(entry.label)


def test_a_blend_needs_a_gain_and_the_simpler_of_equals_wins(random):
    first, second = random.normal(size=(2, 2000))
    assert choose_shares(np.array([first, second]), [1, 1], 3) == pytest.approx([0.5, 0.5], abs=0.11)
    assert choose_shares(np.array([first, 1.001 * first]), [50, 5], 3).tolist() == [0, 1]
    assert choose_shares(np.array([first, first + 3 * second]), [50, 5], 3).tolist() == [1, 0]


@pytest.mark.parametrize(("method", "settings"), [("auto", {}), ("spline", {"smoothing": 0, "degree": 1})])
@pytest.mark.thorough
def test_the_validation_figure_is_honest_with_fifty_rows(method, settings, random):
    ratios = []
    for _ in range(30 if method == "auto" else 200):
        x = random.random(2050)
        y = np.sin(random.uniform(3, 12) * x) + random.normal(0, 0.2, len(x))
        result = fit(x[:50], y[:50], method, **settings)
        errors = (result.model.predict(x[50:]) - y[50:])[result.model.in_range(x[50:])]
        ratios.append(result.report["validation_rmse"] / np.sqrt(np.mean(errors**2)))
    assert 0.9 < np.median(ratios) < 1.15


def test_a_sweep_repeats_what_single_fits_give(random):
    x = np.linspace(0, 6, 60)
    y = np.sin(x) + random.normal(0, 0.1, 60)
    reports = sweep(x, y, "bp", 5, vary={"hidden": [1, 4], "activation": ["tanh", "logsig"]}, repeats=2, restarts=1)
    assert [(r["settings"]["hidden"], r["seed"]) for r in reports] == [(1, 5), (1, 6)] * 2 + [(4, 5), (4, 6)] * 2
    assert (
        reports[-1]["validation_rmse"]
        == fit(x, y, "bp", 6, hidden=4, activation="logsig", restarts=1).report["validation_rmse"]
    )
    with pytest.raises(InputError, match="hidden"):
        sweep(x, y, "bp", vary={"hidden": [3, 0]})


def test_a_sweep_marks_the_best_and_the_smallest_adequate_and_survives_a_failure(random):
    x = np.linspace(0, 6, 200)
    plan = Sweep(Request("spline"), {"grid": [4, 12, 60, 10**6]})
    summary = summarise(plan, list(plan.run(from_arrays(x, np.sin(2 * x) + random.normal(0, 0.1, 200)))))
    assert summary.smallest == (1,) and summary.best in ((1,), (2,)) and summary.median[3] == np.inf


@pytest.mark.thorough
def test_detail_that_only_all_the_rows_reveal_is_kept(random):
    x = random.random((200_000, 2))
    truth = np.tanh(5 * (x[:, 0] - x[:, 1])) + 0.05 * np.sin(45 * x[:, 0]) * np.sin(45 * x[:, 1])
    model = fit(x, truth + random.normal(0, 0.25, len(x)), validation=0).model
    assert np.std(model.predict(x) - truth) < 0.02  # the ripple alone is 0.025


def test_a_screened_network_is_not_taken_for_the_full_one_of_its_shape(random):
    x = random.random((120, 14))
    board = fit(x, np.tanh(6 * (x[:, 0] - x[:, 1])) + random.normal(0, 0.05, 120)).summary.leaderboard
    smallest = [entry for entry in board if entry.settings.get("hidden") == 3]
    assert sorted("screening" in entry.settings for entry in smallest) == [False, True]
