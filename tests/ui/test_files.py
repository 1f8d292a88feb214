"""Data in, models out, and work kept."""

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox, QPushButton, QTableWidget

from splinefit_gui import fit, load_model, read_table
from splinefit_gui.ui.app.about import notice_for
from splinefit_gui.ui.dialogs.model import ModelDialog
from splinefit_gui.ui.dialogs.reading import ReadingDialog
from splinefit_gui.ui.theme import theme


def test_a_dropped_file_fits_with_no_question_then_swaps_and_narrows(user):
    content = QMimeData()
    content.setUrls([QUrl.fromLocalFile(str(user.csv(1)))])
    user.window.dropEvent(QDropEvent(QPointF(9, 9), Qt.CopyAction, content, Qt.LeftButton, Qt.NoModifier))
    assert user.settle().result.error < 0.05
    user.type("to", "1.4")
    assert user.settle().result.model.support.high[0] <= 1.4
    user.click("Swap the output and the last input")
    model = user.settle().result.model
    assert model.inputs == ("z",) and model.predict([0.5])[0] == pytest.approx(np.arcsin(0.5), abs=0.05)


def test_columns_are_chosen_by_ticks(user):
    user.open(user.csv(5))
    user.find("Inputs").item(4).setCheckState(Qt.Unchecked)
    user.choose("Output", "b")
    model = user.settle().result.model
    assert (model.inputs, model.outputs) == (("a", "c", "d"), ("b",))


def test_pasted_cells_keep_their_names_as_text(user):
    QGuiApplication.clipboard().setText("<b>x\t=1+1\n" + "\n".join(f"{k}\t{k * k}" for k in range(12)))
    user.click("Paste cells")
    assert user.settle().result.model.outputs == ("=1+1",)
    assert user.find("Error of the fit").axes["bottom"].label.toPlainText().strip() == "<b>x"


def test_an_ambiguous_file_asks_and_a_bad_one_loses_nothing(user):
    path = user.folder / "data.csv"
    path.write_text("day,z\n" + "".join(f"0{k}/0{9 - k}/2024,{k}\n" for k in (1, 3, 2, 7, 5)))
    assert user.open(path) is None
    user.click("day first")
    run = user.settle()
    path.write_text("nothing here")
    assert user.open(path) is run and "No table" in user.notice


def test_the_preview_changes_how_a_file_is_read_and_reload_refits(user):
    path = user.folder / "data.csv"
    path.write_text("x,y\n" + "".join(f"{k},{-200 if k == 4 else 2 * k}\n" for k in range(10)))
    user.open(path)
    user.click("Preview")
    user.settle()
    user.type("Missing value", "-200")
    user.settle()
    user.click("Use this table")
    assert user.settle().result.report["rows_dropped"] == 1
    path.write_text(path.read_text() + "10,20\n")
    user.click("Reload the file")
    assert (user.settle().result.report["rows"], user.session.state.run.result.report["rows_dropped"]) == (10, 1)


def test_every_export_writes_its_file(user):
    model = user.open(user.csv(2)).result.model
    for action, name in {
        "python": "m.py",
        "c": "m.c",
        "c float": "f.c",
        "matlab": "m.m",
        "excel": "m.xlsx",
        "model": "m.json",
        "residuals": "r.csv",
        "predictions": "p.xlsx",
    }.items():
        path = user.will_save_as(name)
        user.menu(action)
        user.settle()
        assert path.stat().st_size > 500 and f"Saved {name}" in user.notice
    table = read_table(user.folder / "r.csv")
    np.testing.assert_allclose(
        table["z_predicted"], load_model(user.folder / "m.json").predict(np.column_stack([table["a"], table["b"]]))
    )
    user.menu("lookup")
    user.type("Breakpoints", "5x4")
    user.settle()
    path = user.will_save_as("table.csv")
    user.click("Save…")
    user.settle()
    assert len(read_table(path)) == 20
    user.menu("copy command")
    assert QGuiApplication.clipboard().text().startswith("splinefit fit") and model.inputs == ("a", "b")


def test_a_saved_project_reopens_with_its_view_and_is_listed(user, new_user):
    run = user.open(user.csv(2))
    user.click("Error map")
    user.tab("Ask")
    user.will_save_as("work.splinefit")
    user.menu("save")
    user.settle()
    assert not user.window.isWindowModified()
    again = new_user()
    again.click("work.splinefit")
    x = run.problem.dataset().x
    np.testing.assert_array_equal(again.settle().result.model.predict(x), run.result.model.predict(x))
    assert again.window.workspace.stage.tabs["Ask"].isVisible() and again.session.view["surface"] == "error"


def test_work_is_recovered_after_a_crash_but_not_from_a_running_window(user, new_user):
    run = user.open(user.csv(1))
    user.window.projects.autosave()
    user.settle()
    again = new_user()
    again.window.projects.offer_recovery()
    assert again.notice == ""
    user.window.projects._own_lock.unlock()  # as the death of its process would
    again.window.projects.offer_recovery()
    again.click("Recover")
    assert again.settle().result.report == run.result.report and again.window.isWindowModified()
    again.will_answer(QMessageBox.Discard)
    again.menu("new")
    assert again.window.welcome.isVisible()


def test_an_unexpected_error_offers_its_details(user):
    user.session.noticed.emit(notice_for(KeyError("lost key")))
    user.click("Copy the details")
    assert "lost key" in QGuiApplication.clipboard().text() and "SplineFit" in QGuiApplication.clipboard().text()


def test_an_export_never_replaces_the_data(user):
    path = user.csv(1)
    before = path.read_bytes()
    user.open(path)
    user.will_save_as(path.name)
    user.menu("residuals")
    user.settle()
    assert "is an input" in user.notice and path.read_bytes() == before


def test_a_project_that_another_window_has_saved_is_asked_about(user, new_user):
    user.example("runge")
    path = user.will_save_as("shared.splinefit")
    user.menu("save")
    user.settle()
    other = new_user()
    other.open(path)
    asked = other.will_answer(QMessageBox.Cancel)
    for each in (other, other):
        each.menu("save")
        each.settle()
    theirs = path.stat().st_mtime_ns
    assert not asked
    user.menu("save")
    user.settle()
    assert "another window" in asked[0][2] and path.stat().st_mtime_ns == theirs


def test_the_offer_of_recovery_outlasts_opening_a_file(user, new_user):
    user.open(user.csv(1))
    user.window.projects.autosave()
    user.settle()
    user.window.projects._own_lock.unlock()
    again = new_user()
    again.window.projects.offer_recovery()
    again.open(user.csv(1))
    assert again.find("Recover")


def test_a_pair_of_another_table_is_picked_from_plots_and_one_click_leaves_one_input(user):
    rest = "".join(f"{k},{k % 7},{k % 5}.5\n" for k in range(30))
    sweep = "".join(f"{k},{k * k}\n" for k in range(12))
    (user.folder / "two.csv").write_text(f"note\n\nrest\nt,a,b\n{rest}\nsweep\nf,z\n{sweep}")
    user.open(user.folder / "two.csv")
    inputs = user.find("Inputs")
    QTest.mouseMove(inputs.viewport(), inputs.visualItemRect(inputs.item(1)).center())
    user.wait(inputs.only.isVisible, 5)
    user.click("only")
    assert user.settle().result.model.inputs == ("a",) and "2 tables" in user.notice
    user.click("Pick from plots")
    user.settle()
    assert user.painted(user.find("z against f"), theme().accent) > 20
    user.click("z against f")
    assert user.settle().result.model.outputs == ("z",) and user.session.state.problem.source.options.table == "sweep"


def test_a_model_file_opens_as_a_model(user):
    x = np.linspace(0, 4, 30)
    fit(x, 3 * x, "spline").model.save(user.folder / "model.json")
    user.open(user.folder / "model.json")
    user.type("x", "2.5")
    (dialog,) = user.window.findChildren(ModelDialog)
    assert float(dialog.value.text()) == pytest.approx(7.5) and user.painted(dialog.plot, theme().accent) > 200
    user.type("x", "9")
    assert "outside the range" in dialog.problem.text()
    user.click("Close")


def test_preview_shows_both_readings_of_an_ambiguous_file(user):
    (user.folder / "a.csv").write_text("0;5;10\n" + "".join(f"{k},5;1,5;{k * k},5\n" for k in range(8)))
    user.open(user.folder / "a.csv")
    user.click("Preview")
    user.settle()
    (dialog,) = user.window.findChildren(ReadingDialog)
    assert [table.rowCount() for table in dialog.answers.findChildren(QTableWidget)] == [8, 9]
    dialog.answers.findChildren(QPushButton)[0].click()
    user.settle()
    user.click("Use this table")
    assert user.settle().result.model.outputs == ("10",)
