"""Categories as inputs, for every method."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from splinefit_gui import InputError, fit, load_model

SHAPES = {"low": lambda x: 1 + x, "mid": lambda x: 2 + np.sin(4 * x), "high": lambda x: 4 - 2 * x**2}


def truth(frame):
    return np.array([SHAPES[kind](x) for x, kind in zip(frame.x, frame.kind, strict=True)])


@pytest.fixture
def rows(random):
    frame = pd.DataFrame({"x": random.uniform(0, 1, 150), "kind": random.choice(list(SHAPES), 150)})
    return frame.assign(y=truth(frame) + random.normal(0, 0.03, 150))


@pytest.mark.parametrize(
    "settings", [{}, {"method": "spline"}, {"method": "bp"}, {"method": "equation", "equation": "poly4"}], ids=str
)
def test_each_level_gets_its_curve_and_an_unseen_one_lies_among_them(rows, settings, tmp_path):
    result = fit(rows, "y", **settings)
    result.model.save(tmp_path / "m.json")
    model, new = (
        load_model(tmp_path / "m.json"),
        pd.DataFrame({"kind": list(SHAPES) * 9, "x": np.linspace(0.1, 0.9, 27)}),
    )
    assert np.abs(model.predict(new) - truth(new)).max() < 0.06 and model.in_range(new).all()
    assert result.report["verdict"] == "good" and 0.02 < result.report["validation_rmse"] < 0.045
    assert np.array_equal(model.predict(new), model.predict(new[["x", "kind"]].to_numpy()))
    known, unseen = model.predict([[0.4, kind] for kind in SHAPES]), [[0.4, "other"]]
    assert model.predict(unseen)[0] == pytest.approx(known.mean(), abs=0.5) and not model.in_range(unseen)[0]
    (low,), (high,) = model.band(unseen)
    assert low < known.min() and high > known.max()
    slopes = (model.predict(new.assign(x=new.x + 1e-6)) - model.predict(new)) / 1e-6
    assert model.gradient(new) == pytest.approx(np.column_stack([slopes, 0 * slopes]), abs=1e-3)


def test_the_paper_refuses_them(rows):
    with pytest.raises(InputError, match="takes no category, such as kind"):
        fit(rows, "y", method="spline-paper")


def test_levels_that_only_differ_by_an_offset_share_one_curve_and_it_can_be_monotone(random):
    x, run = random.uniform(0, 1, 240), random.choice([101, 205, 320, 417], 240)
    frame = pd.DataFrame({"x": x, "run": run, "y": np.tanh(8 * x - 4) + run % 7 + random.normal(0, 0.05, 240)})
    model = fit(frame, "y", "spline", categories="run", monotone="rising").model
    curves = model.predict([[x, run] for run in (101, 417) for x in np.linspace(0, 1, 200)]).reshape(2, -1)
    assert np.diff(curves).min() > -1e-9 and curves[0] - curves[1] == pytest.approx(101 % 7 - 417 % 7, abs=0.03)
    assert model.categories == {"run": {"101": 101, "205": 205, "320": 320, "417": 417}}
    assert model.in_range([[0.5, 205], [0.5, 206]]).tolist() == [True, False]


def test_a_level_is_in_range_only_where_it_was_measured(rows):
    model = fit(rows[(rows.kind != "mid") | (rows.x < 0.4)], "y", "spline").model
    assert model.in_range([[0.2, "mid"], [0.8, "mid"], [0.8, "low"]]).tolist() == [True, False, True]


def test_the_spelling_of_a_label_does_not_matter_unless_its_case_may_be_its_meaning(rows):
    untidy = rows.assign(kind=[(kind, kind.upper(), f" {kind.title()}")[k % 7 % 3] for k, kind in enumerate(rows.kind)])
    clean, messy = (fit(frame, "y", "spline") for frame in (rows, untidy))
    assert np.array_equal(clean.model.predict(untidy), messy.model.predict(rows))
    genes = rows.assign(kind=rows.kind.map({"low": "aa", "mid": "Aa", "high": "AA"}))
    assert sorted(fit(genes, "y", "spline").model.categories["kind"]) == ["AA", "Aa", "aa"]


def test_labels_that_read_as_numbers_on_their_own_are_still_found(rows):
    rows = rows.assign(kind=rows.kind.map({"low": "control", "mid": "10 mg", "high": "vehicle"}))
    model = fit(rows, "y", "spline").model
    assert np.array_equal(model.predict(rows[rows.kind == "10 mg"]), model.predict(rows)[rows.kind == "10 mg"])


def test_a_column_of_unique_text_is_a_label_and_one_that_matters_is_never_dropped_in_silence(rows):
    report = fit(rows.assign(serial=[f"S-{k}" for k in range(150)]), "y", "spline").report
    assert report["inputs"] == ["x", "kind"] and "serial (a label)" in " ".join(report["notes"])
    pooled = fit(rows, "y", "spline", x="x").report
    assert pooled["verdict"] == "pooled" and pooled["findings"][0]["remedy"]["input"] == "kind"
    idle = rows[rows.kind == "mid"].assign(operator=lambda frame: np.resize(["first", "second"], len(frame)))
    assert fit(idle, "y", "spline", x="x").report["verdict"] == "good"


def test_too_many_levels_are_refused(random):
    frame = pd.DataFrame({"x": random.random(900), "run": np.arange(900) % 300, "y": random.random(900)})
    with pytest.raises(InputError, match="300 levels, but a category may have at most 100"):
        fit(frame, "y", categories="run")


def test_bands_of_levels_cover_the_truth():
    covered = []
    for seed in range(12):
        random = np.random.default_rng(seed)
        frame = pd.DataFrame({"x": random.uniform(0, 1, 90), "kind": random.choice(list(SHAPES), 90)})
        y = truth(frame) if seed % 2 else np.sin(4 * frame.x) + (frame.kind == "mid")
        low, high = fit(frame, y + random.normal(0, 0.1, 90), "spline", validation=0).model.band(frame)
        covered.append(np.mean((low < y) & (y < high)))
    assert 0.9 < np.mean(covered) < 0.995


def test_one_sharp_curve_measured_over_different_ranges_is_not_taken_for_several():
    from splinefit_gui.fitting.comparing import compare_levels

    random, x = np.random.default_rng(0), np.linspace([0, 0, 4], [6, 10, 10], 30).reshape(-1, 1)
    noisy = (np.exp(-((x - 5) ** 2) / 0.5) + random.normal(0, 0.01, x.shape) for _ in range(40))
    assert np.mean([compare_levels(x, y, None, np.arange(90) % 3).p < 0.05 for y in noisy]) < 0.2


def test_the_test_of_curves_raises_false_alarms_at_its_stated_rate():
    from splinefit_gui.fitting.comparing import compare_levels

    random = np.random.default_rng(0)
    x, levels = random.uniform(-1, 1, (60, 1)), np.arange(60) % 3
    p = [compare_levels(x, np.sin(3 * x) + random.normal(0, 0.1, x.shape), None, levels).p for _ in range(300)]
    assert stats.kstest(p, "uniform").pvalue > 0.01


@pytest.mark.parametrize("is_weighted", [False, True])
def test_a_global_fit_and_its_f_test_agree_with_scipy(random, is_weighted):
    x, level = np.tile(np.geomspace(0.02, 2, 12), 3), np.repeat(np.arange(3), 12)
    sigma = 1 + 3 * x + level if is_weighted else np.ones(36)
    y = np.array([200, 160, 90])[level] * x / (np.array([0.06, 0.05, 0.07])[level] + x) + random.normal(0, 2 * sigma)

    def reference(model, start):
        values, covariance = optimize.curve_fit(model, x, y, start, sigma, xtol=1e-14, ftol=1e-14)
        return values, np.sqrt(np.diag(covariance)), np.sum(((y - model(x, *values)) / sigma) ** 2)

    values, errors, shared = reference(lambda x, *p: np.array(p[:3])[level] * x / (p[3] + x), [200, 160, 90, 0.06])
    apart = reference(lambda x, *p: np.array(p[:3])[level] * x / (np.array(p[3:])[level] + x), [150] * 3 + [0.06] * 3)[
        2
    ]
    ratio = (shared - apart) / 2 / (apart / 30)
    frame = pd.DataFrame({"x": x, "dose": np.array(["a", "b", "c"])[level], "y": y, "w": sigma**-2})
    report = fit(frame, "y", "equation", weights="w", equation="V*x/(K+x)", shared="K").report
    assert [each["name"] for each in report["parameters"]] == ["V (a)", "V (b)", "V (c)", "K"]
    assert [each["value"] for each in report["parameters"]] == pytest.approx(values, rel=1e-6)
    assert [each["standard_error"] for each in report["parameters"]] == pytest.approx(errors, rel=1e-5)
    expected = {"shared": ["K"], "F": pytest.approx(ratio), "df": [2, 30], "p": pytest.approx(stats.f.sf(ratio, 2, 30))}
    assert report["comparisons"][0] == expected


def test_sharing_what_differs_is_doubted(random):
    x, level = np.tile(np.linspace(0, 4, 20), 2), np.repeat([0, 1], 20)
    frame = pd.DataFrame(
        {"x": x, "g": np.array(["a", "b"])[level], "y": np.exp(-(1 + level) * x) + random.normal(0, 0.01, 40)}
    )
    report = fit(frame, "y", "equation", equation="a*exp(-k*x)", shared=["k"]).report
    assert "shared" in [finding["code"] for finding in report["findings"]] and report["verdict"] != "good"
