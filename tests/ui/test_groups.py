"""Categories, groups, calculated columns and the next file, through the window."""

import shlex

import numpy as np
import openpyxl
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog, QFileDialog
from ui.clipping import clipped

from splinefit_gui import load_model, read_table
from splinefit_gui.cli import main
from splinefit_gui.ui.tabs.parameters import SHARED, VALUE
from splinefit_gui.ui.theme import theme


@pytest.fixture
def assay(tmp_path, random):
    conc, state = np.tile(np.geomspace(0.02, 1, 12), 2), np.repeat(["treated", "<b>plain"], 12)
    rate = np.where(state == "treated", 210, 160) * conc / (0.06 + conc) + random.normal(0, 3, 24)
    pd.DataFrame({"conc": conc, "rate": rate, "state": state}).to_csv(tmp_path / "assay.csv", index=False)
    return tmp_path / "assay.csv"


@pytest.fixture
def probes(tmp_path, random):
    t, paths = np.linspace(0, 100, 30), [tmp_path / f"probe{k}.csv" for k in range(1, 11)]
    for k, path in enumerate(paths, 1):
        u = (4 + (k == 7)) * (1 - np.exp(-t / 60)) + random.normal(0, 0.02, 30)
        pd.DataFrame({"T (°C)": t, "U (mV)": u}).to_csv(path, index=False)
    return paths


def click_cell(table, row, column, offset=None):
    box = table.visualRect(table.model().index(row, column))
    spot = box.center()
    spot.setX(spot.x() if offset is None else box.left() + offset)
    QTest.mouseClick(table.viewport(), Qt.LeftButton, pos=spot)


def test_four_actions_take_an_assay_to_the_test_of_a_shared_parameter(user, assay):
    user.drop(assay)
    user.choose("Method", "Equation")
    user.type("Equation", "Vm*conc/(K+conc)")
    user.settle()
    table, plot = user.find("Parameters"), user.find("Fitted curves")
    assert table.rowCount() == 4 and all(user.painted(plot, tone) > 300 for tone in theme().levels[:2])
    click_cell(table, 2, SHARED, 10)
    user.settle()
    assert [table.item(row, 0).text() for row in range(table.rowCount())] == ["Vm (<b>plain)", "Vm (treated)", "K"]
    assert table.item(2, VALUE).text().startswith("0.0") and not clipped(user.window)
    assert "one value of K for every state: F(1, 20)" in user.sentence + user.window.workspace.result.notes.text()


def test_every_tab_takes_a_category_and_slices_offer_its_levels(user, assay):
    user.drop(assay)
    user.choose("Method", "Back-propagation network")
    for name in ("Residuals", "Network", "Table"):
        tab = user.tab(name)
    assert tab.model.data(tab.model.index(0, 2)) == "treated"
    tab.model.setData(tab.model.index(0, 2), "<b>plain")
    assert user.settle().problem.source.table.texts["state"][0] == "<b>plain"
    slices, values = user.tab("Ask").slices, []
    for level in ("treated", "<b>plain"):
        user.choose("state", level)
        values.append(float(slices.prediction.text().split()[-1]))
    assert values[0] > 1.15 * values[1]


def test_a_pooled_category_is_offered_back(user, assay):
    user.drop(assay)
    user.find("Inputs").item(1).setCheckState(Qt.Unchecked)
    user.settle()
    assert "differ with state" in user.sentence
    user.click("Use it as an input")
    assert user.settle().result.model.inputs == ("conc", "state")


def test_ten_files_go_from_a_drop_to_a_workbook_and_ten_c_files(user, probes, tmp_path):
    user.drop(*probes)
    assert user.sentence.startswith("Standing out from the rest: probe7.csv") and not clipped(user.window)
    user.monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "out"))
    user.menu("c")
    user.settle()
    assert sorted(path.stem for path in (tmp_path / "out").glob("*.c")) == sorted(path.stem for path in probes)
    assert openpyxl.load_workbook(tmp_path / "out/summary.xlsx")["Groups"].max_row == 11


def test_groups_are_sorted_opened_edited_undone_and_saved(user, new_user, probes, capsys, monkeypatch):
    user.drop(*probes)
    user.choose("Method", "Equation")
    user.type("Equation", "a*(1 - exp(-x/tau))")
    user.settle()
    for mode, plot in (("Side by side", "One group"), ("Against the group", "A parameter against the group")):
        user.click(mode)
        assert user.painted(user.find(plot), theme().accent) > 30
    for expected in (1, 10):
        user.click("Share tau")
        user.settle()
        assert len(set(user.session.groups.grouped.parameter("tau")[:, 0])) == expected
    summary = user.find("Summary of the groups")
    summary.sortByColumn(3, Qt.DescendingOrder)
    click_cell(summary, 0, 0)
    before = user.session.run_on_show.result
    assert before.group == "probe7.csv" and user.find("Fitted curve") and user.sentence.startswith("A close fit")
    user.session.toggle_rows(user.session.scene.cloud.ids[:3])
    user.settle()
    assert [each.summary.rows for each in user.session.groups.grouped.fitted.values()] == [30] * 6 + [27] + [30] * 3
    user.menu("undo")
    user.settle()
    assert user.session.run_on_show.result is before

    user.menu("copy command")
    monkeypatch.chdir(user.folder)
    assert main(shlex.split(QGuiApplication.clipboard().text())[1:]) == 0
    assert load_model("models/probe7.json").predict([50.0]) == before.model.predict([50.0])
    path = user.will_save_as("all.splinefit")
    user.menu("save")
    user.settle()
    assert load_model(path).predict([50.0]) == before.model.predict([50.0])
    other = new_user()
    other.open(path)
    other.choose("Group on show", "All groups")
    assert other.sentence.startswith("Standing out") and other.session.state.is_fitted


def test_a_column_becomes_the_groups_and_then_a_category_again(user, assay):
    user.drop(assay)
    user.choose("Groups", "state")
    user.settle()
    assert list(user.session.groups.grouped.fitted) == ["<b>plain", "treated"]
    user.choose("Groups", "none")
    assert user.settle().result.model.inputs == ("conc", "state")


def test_the_next_file_keeps_the_set_up_and_the_last_model_is_checked_against_it(user, probes):
    user.drop(probes[0])
    user.choose("Method", "Spline network")
    user.click("Calculate and filter")
    user.type("Calculated column 1", "U (V) = U (mV)/1000")
    user.choose("Output", "U (V)")
    user.type("Filter", "T > 10")
    first = user.settle()
    assert (first.result.summary.rows, first.result.model.inputs) == (27, ("T (°C)",))
    second = user.drop(probes[6])
    assert (second.request, second.result.summary.rows) == (first.request, 27) and "set-up is kept" in user.notice
    assert {"probe1.csv" in item.name for item in user.window.workspace.runs.items()} == {True, False}
    user.click("Check the last model against it")
    user.settle()
    dialog = user.window.findChild(QDialog)
    QTest.keyClicks(dialog.tolerance, "0,0001")
    QTest.keyClick(dialog.tolerance, Qt.Key_Return)
    assert dialog.sentence.text().startswith("Fail: 27 of 27") and user.painted(dialog.plot, theme().bad) > 300
    dialog.reject()
    user.type("Filter", "T > oops")
    assert "oops" in user.window.workspace.data.problem.text() and user.session.state.is_fitted


def ageing(path, days, shift=0.0, remark=""):
    random = np.random.default_rng(len(days))
    rows = [
        f"{day};{chamber};{5 - rate * day**0.5 + random.normal(0, 0.004) + shift * (chamber == 'hot'):.3f};"
        for day in days
        for chamber, rate in (("cold", 0.01), ("hot", 0.04))
    ]
    rows[0] += remark
    path.write_text("\n".join(["day;chamber;Q;remark", *rows]).replace(".", ","), encoding="utf-8")
    return path


def test_each_group_of_the_next_file_is_checked_and_predicted_by_its_own_model(user):
    first = ageing(user.folder / "first.csv", range(0, 400, 10), remark="new cells")
    first.write_text(first.read_text() + "\n400;cold;4,8;")  # which settles the decimal mark
    later = ageing(user.folder / "later.csv", range(100, 300, 20), shift=-0.06)
    user.drop(first)
    user.choose("Groups", "chamber")
    user.settle()
    user.will_open(later)
    user.menu("check")
    user.settle()
    dialog = user.window.findChild(QDialog)
    assert dialog.overview.text() == "Changed or failed (1 of 2): chamber = hot."
    assert dialog.chosen.currentText() == "chamber = hot" and dialog.checks[1].check.bias == pytest.approx(
        -0.06, abs=0.006
    )
    dialog.reject()
    out = user.will_save_as("predicted.csv")
    user.menu("predictions")
    user.settle()
    user.settle()
    table = read_table(out)
    assert table["Q_residual"] == pytest.approx(np.tile([0, -0.06], 10), abs=0.015)
    user.drop(later)
    assert "set-up is kept" in user.notice and user.session.state.problem.by == "chamber"
