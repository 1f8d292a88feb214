"""A fit for each group, through Python and the command line."""

import json
import threading

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.optimize import curve_fit

from splinefit_gui import InputError, check, fit, fit_groups, load_model, read_table
from splinefit_gui.base.parallel import Stopped, stoppable
from splinefit_gui.cli import main

DECAY = {"method": "equation", "equation": "a*exp(-k*t) + c"}


def decays(count, random, rows=30):
    t, k = np.linspace(0, 5, rows), random.uniform(0.7, 1.1, count)
    y = 3 * np.exp(-k[:, None] * t) + 1 + random.normal(0, 0.02, (count, rows))
    return pd.DataFrame(
        {"probe": np.repeat([f"P{n + 1}" for n in range(count)], rows), "t": np.tile(t, count), "u": y.ravel()}
    )


def values_of(report, key="value"):
    return [each[key] for each in report["parameters"]]


@pytest.mark.parametrize("settings", [{"method": "spline"}, DECAY], ids=["spline", "equation"])
def test_each_group_is_what_it_would_be_alone(random, settings):
    frame = decays(11, random).sample(frac=1, random_state=0)
    results = fit_groups(frame, by="probe", **settings)
    assert list(results) == [f"P{n}" for n in range(1, 12)]
    alone = fit(frame[frame.probe == "P10"], "u", x="t", **settings)
    assert results["P10"].model.predict([1.0]) == pytest.approx(alone.model.predict([1.0]), rel=1e-9)
    assert results["P10"].report["validation_rmse"] == pytest.approx(alone.report["validation_rmse"])
    assert results["P10"].report["group"] == "P10" and results.report["comparisons"][0]["p"] < 1e-6


@pytest.mark.parametrize("validation", [0, "auto"])
def test_many_groups_at_once_reach_the_optima_and_errors_of_scipy(random, validation):
    frame = decays(40, random).iloc[:-7]
    frame.loc[frame.probe == "P7", "u"] = 5 - 2 * np.exp(-12 * np.linspace(0, 5, 30)) + random.normal(0, 0.02, 30)
    results = fit_groups(frame, by="probe", validation=validation, **DECAY)
    for name, rows in frame.groupby("probe"):
        start = [-2, 12, 5] if name == "P7" else [3, 1, 1]
        values, covariance = curve_fit(
            lambda t, a, k, c: a * np.exp(-k * t) + c, rows.t, rows.u, start, xtol=1e-13, ftol=1e-13
        )
        assert values_of(results[name].report) == pytest.approx(values, rel=1e-5)
        assert values_of(results[name].report, "standard_error") == pytest.approx(
            np.sqrt(np.diag(covariance)), rel=1e-3
        )
    alone = fit(frame[frame.probe == "P40"], "u", x="t", validation=validation, **DECAY)
    assert np.ravel(results["P40"].model.band([1.0])) == pytest.approx(np.ravel(alone.model.band([1.0])), rel=1e-3)
    assert results["P40"].error == pytest.approx(alone.error, rel=1e-3)
    assert [report["group"] for report in results.report["groups"] if report["odd"]] == ["P7"]


def test_folds_fitted_at_once_predict_as_they_would_one_by_one(random):
    rows = decays(1, random)
    result = fit(rows, "u", x="t", **DECAY)
    one_by_one = fit(rows, "u", x="t", robust=True, **DECAY)  # no row is discounted, but the folds take the usual way
    assert result.out_of_fold.predicted == pytest.approx(one_by_one.out_of_fold.predicted, rel=1e-5)


def test_groups_that_share_a_parameter_get_the_global_fit(random):
    frame = decays(4, random)
    together, results = (
        fit(frame, "u", shared="c, a", **DECAY),
        fit_groups(frame, by="probe", shared=["a", "c"], **DECAY),
    )
    known = {each["name"]: each for each in together.report["parameters"]}
    for key in ("value", "standard_error"):
        assert values_of(results["P2"].report, key) == pytest.approx(
            [known[name][key] for name in ("a", "k (P2)", "c")]
        )
    assert results.report["comparisons"] == together.report["comparisons"]
    assert results["P2"].report["validation_rmse"] < 0.03


@pytest.mark.parametrize("shared", [None, "b"])
def test_one_failure_does_not_stop_the_rest(random, shared):
    frame = decays(4, random).assign(t=lambda rows: rows.t + 1 - 3 * (rows.probe == "P3"))
    frame.loc[frame.probe == "P1", "u"] = np.nan
    with pytest.warns(UserWarning, match="P1"):
        results = fit_groups(frame, by="probe", method="equation", equation="a + b*log(t)", shared=shared)
    assert list(results) == ["P2", "P4"] and "undefined" in results.failures["P3"] and "“u”" in results.failures["P1"]
    assert pd.DataFrame(results.summary()).verdict.tolist()[::2] == ["failed", "failed"]


def test_groups_go_by_numbers_by_outputs_and_by_tables(random):
    frame = decays(3, random)
    numbered = fit_groups(frame.assign(probe=frame.probe.str[1].astype(int) * 10), by="probe", **DECAY)
    wide = fit_groups(frame.pivot(index="t", columns="probe", values="u").reset_index(), by="outputs", **DECAY)
    apart = fit_groups({name: rows[["t", "u"]] for name, rows in frame.groupby("probe")}, **DECAY)
    assert list(numbered) == [10, 20, 30] and wide["P2"].model.outputs == ("P2",)
    assert values_of(numbered[20].report) == values_of(wide["P2"].report) == values_of(apart["P2"].report)


def test_a_ranking_gives_all_groups_one_equation(random):
    results = fit_groups(decays(3, random), by="probe", method="equation")
    assert len({result.report["settings"]["equation"] for result in results.values()} - {"auto"}) == 1


def test_the_limits_and_a_stop(random):
    frame = pd.DataFrame({"g": np.arange(30_000) // 2, "x": random.random(30_000), "y": random.random(30_000)})
    with pytest.raises(InputError, match="15,000 groups, but at most 10,000"):
        fit_groups(frame, by="g")
    with pytest.raises(InputError, match="At most 100 groups can share"):
        fit_groups(decays(101, random), by="probe", shared="c", **DECAY)
    (signal := threading.Event()).set()
    with stoppable(signal), pytest.raises(Stopped):
        fit_groups(decays(3, random), by="probe")


@pytest.fixture
def files(random, tmp_path):
    """As people save them: one has another separator, one another order and letter case."""
    paths = []
    for k, (name, rows) in enumerate(decays(10, random).groupby("probe", sort=False)):
        rows = rows[["u", "t"]].rename(columns=str.upper) if k == 4 else rows[["t", "u"]]
        rows.to_csv(tmp_path / f"{name}.csv", index=False, **({"sep": ";", "decimal": ","} if k == 0 else {}))
        paths.append(str(tmp_path / f"{name}.csv"))
    return paths


def test_one_command_takes_ten_files_to_a_summary_and_ten_c_files(files, tmp_path, capsys):
    options = ["--method", "equation", "--set", f"equation={DECAY['equation']}", "--out", str(tmp_path / "out")]
    assert main(["fit", *files, *options, "--to", "c", "--prefix", "cal_{group}", "--json"]) == 0
    reports = json.loads(capsys.readouterr().out)["groups"]
    assert [report["group"] for report in reports] == [f"P{n}.csv" for n in range(1, 11)]
    assert values_of(reports[4]) == pytest.approx(values_of(fit(read_table(files[4]), "u", **DECAY).report))
    assert len(list((tmp_path / "out").glob("*.c"))) == 10 and "cal_P5_predict" in (tmp_path / "out/P5.c").read_text()
    names, *rows = openpyxl.load_workbook(tmp_path / "out/summary.xlsx")["Groups"].values
    assert [row[names.index("k")] for row in rows] == [values_of(report)[1] for report in reports]


def test_a_file_that_cannot_be_read_is_named_and_the_rest_are_fitted(files, tmp_path, capsys):
    (tmp_path / "empty.csv").write_text("nothing here")
    assert (
        main(["fit", *files[:2], str(tmp_path / "empty.csv"), "--method", "spline", "--out", str(tmp_path / "out")])
        == 1
    )
    assert "empty.csv: No table" in capsys.readouterr().err and load_model(tmp_path / "out/P2.json").inputs == ("t",)
    assert main(["fit", *files[:2], "--summary", files[1]]) == 2


def test_sheets_and_labels_that_are_no_safe_file_names(random, tmp_path, capsys):
    frame = decays(3, random)
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        for name, rows in frame.groupby("probe"):
            rows[["t", "u"]].to_excel(book, sheet_name=name, index=False)
    assert main(["fit", str(tmp_path / "book.xlsx"), "--by", "sheet", "--method", "spline", "--json"]) == 0
    assert [report["group"] for report in json.loads(capsys.readouterr().out)["groups"]] == ["P1", "P2", "P3"]
    frame["probe"] = frame.probe.map({"P1": "../a", "P2": "=A", "P3": "Summary"})
    paths = fit_groups(frame, by="probe", method="spline").save(tmp_path / "out", "excel")
    assert [path.name for path in paths] == ["a.xlsx", "A_2.xlsx", "Summary_2.xlsx", "summary.xlsx"]
    assert openpyxl.load_workbook(paths[-1])["Groups"]["A3"].data_type == "s"


def test_a_check_gives_the_errors_the_bias_and_the_exit_status(random, tmp_path, capsys):
    old = decays(1, random, 80)
    model = fit(old, "u", x="t", **DECAY).model
    new = pd.DataFrame({"t": np.linspace(0.1, 4.9, 60)})
    errors = random.normal(0, 0.02, 60)
    same = check(model, new.assign(u=model.predict(new) + errors), 0.1)
    assert same["passed"] and same["drifted"] is False and same["share_in_band"] > 0.85
    assert (same["rmse"], same["bias"]) == pytest.approx((np.sqrt(np.mean(errors**2)), errors.mean()))
    model.save(tmp_path / "m.json")
    new.assign(u=model.predict(new) + errors + 0.08).to_csv(tmp_path / "new.csv", index=False)
    command = ["check", str(tmp_path / "m.json"), str(tmp_path / "new.csv")]
    assert main(command) == 0 and "something has changed" in capsys.readouterr().out
    assert main([*command, "--tolerance", "0.1", "--json"]) == 1
    assert json.loads(capsys.readouterr().out)["rows_beyond_tolerance"] == (np.flatnonzero(errors > 0.02) + 1).tolist()
    assert main([*command, "--tolerance", "-1"]) == 2


def test_a_plate_of_wells_gets_upright_curves_and_accounts_for_every_well(random):
    dose = np.geomspace(0.01, 100, 9)
    wells = {f"A{k}": 0.1 + 1.9 / (1 + random.uniform(0.5, 2) / dose) + random.normal(0, 0.03, 9) for k in range(1, 25)}
    plate = pd.DataFrame({"dose": dose, **wells, "B1": np.nan})
    with pytest.warns(UserWarning, match="B1"):
        results = fit_groups(plate, by="outputs", method="equation", equation="4pl")
    assert len(results) == 24 and (results.summary()["n"][:24] > 0).all()
    assert len(fit_groups(plate.iloc[:, :4], by="outputs", method="equation")) == 3


def test_labels_that_look_like_numbers_stay_apart(tmp_path):
    lots = ["1.1", "1.10", "2", "3", "4", "5", "6", "7", "8", "9", "QC"]
    (tmp_path / "lots.csv").write_text(
        "\n".join(["lot,x,y", *(f"{lot},{x},{x * x}" for x in range(8) for lot in lots)])
    )
    assert list(fit_groups(read_table(tmp_path / "lots.csv"), by="lot", method="spline")) == lots


def test_a_group_that_a_filter_empties_is_listed_unless_the_filter_names_it(random):
    frame = decays(3, random).query("probe != 'P2' or t < 2")
    with pytest.warns(UserWarning, match="P2"):
        fit_groups(frame, by="probe", where="t > 2", method="spline")
    assert not fit_groups(frame, by="probe", where="probe != P2", method="spline").failures


def test_a_check_finds_the_one_level_that_has_drifted(random):
    frame = decays(8, random)
    report = check(fit(frame, "u", **DECAY).model, frame.assign(u=frame.u + 0.2 * (frame.probe == "P3")))
    assert report["drifted"] and report["drifted_levels"] == ["probe = P3"]
