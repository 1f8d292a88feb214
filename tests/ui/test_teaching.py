"""The two sources, the timeline, comparisons, lessons, help and the presentation."""

import re

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QTextDocumentFragment
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox, QPlainTextEdit, QTableView

from splinefit_gui import read_table
from splinefit_gui.fitting.sweep import Sweep
from splinefit_gui.project.examples import EXAMPLES
from splinefit_gui.project.lessons import LESSONS
from splinefit_gui.ui.app.self_test import pause
from splinefit_gui.ui.theme import theme


def experiment(user, name):
    user.click(name)
    user.session.set_pace(None)
    return user.settle()


def cells(table):
    model = table.model()
    return [[model.index(i, j).data() for j in range(model.columnCount())] for i in range(model.rowCount())]


def test_every_experiment_asks_for_a_fit_that_exists():
    for name, example in EXAMPLES.items():
        for each in LESSONS[name].experiments:
            assert len(each.problem(example).dataset())
            Sweep(each.requests(example)[0], each.sweep or {"samples": [9]}).check()


def test_the_worked_update_follows_the_tutorials_equations_from_epoch_0(user):
    user.example("tutorial-sine")
    assert "goal = 0.001" in user.window.workspace.progress.history.legend.accessibleName()
    user.click("Work through one update")
    user.wait(lambda: user.session.can_step_sample)
    text = QTextDocumentFragment.fromHtml(user.find("The worked update").text()).toPlainText().replace("−", "-")
    (w1, b1), w2 = user.session.scene.model.core.layers[0], user.session.scene.model.core.layers[1][:-1, 0]
    u = user.session.next_sample().u[0]
    a = 1 / (1 + np.exp(-w1 * u - b1))
    e = np.sin(u) - w2 @ a
    delta = a[0] * (1 - a[0]) * w2[0] * e
    assert user.session.scene.iteration == 0 and not b1.any()
    for name, value in {"Δw2": 0.1 * e * a[0], "Δb2": 0.1 * e, "Δw1": 0.1 * delta * u, "Δb1": 0.1 * delta}.items():
        assert float(re.search(name + r" = η.*?×.*?=\s(\S+)", text, re.DOTALL)[1]) == pytest.approx(value, rel=1e-3)


def test_a_rewound_fit_shows_its_own_errors_and_the_timeline_is_saved_and_filmed(user):
    user.example("overfitting")
    path = user.will_save_as("lesson.splinefit")
    user.menu("notes")
    QTest.keyClicks(user.find("Notes", QPlainTextEdit), "Mind the U")
    user.menu("save")
    user.settle()
    user.menu("new")
    run, timeline = user.open(path), user.find("Timeline")
    errors = run.result.history["validation"][:, 1]
    assert (
        errors[0] > 5 * errors.min() < errors[-1] and user.window.workspace.lesson.notes.toPlainText() == "Mind the U"
    )
    timeline.setValue(4)
    user.settle()
    assert user.sentence.startswith("At epoch 4: A sound fit")
    assert float(user.window.workspace.result.figure.text()) == pytest.approx(errors[4], rel=0.1)
    user.click("Replay")
    user.wait(lambda: user.session.scene.iteration > 5)
    user.example("runge")
    film = user.will_save_as("run.gif")
    user.menu("animation")
    user.wait(lambda: "Saved run.gif" in user.notice)
    with Image.open(film) as frames:
        assert frames.n_frames >= 4 and not user.session.is_scrubbing


@pytest.mark.thorough
def test_compared_runs_are_named_by_what_differs_and_their_paths_share_a_landscape(user):
    user.example("tutorial-sine")
    experiment(user, "Race four optimisers")
    page = user.window.workspace.stage.tabs["Network"].pages["landscape"]
    assert re.findall(r"\d\. ([\w -]+)", page.legend.accessibleName()) == [
        "gradient descent",
        "momentum",
        "Adam",
        "Levenberg-Marquardt",
    ]
    assert [row[1] for row in cells(user.find("Compared runs"))][2] == "Adam" and user.painted(
        page.map, theme().series[1]
    ) > 30


def test_runs_on_other_rows_of_a_file_are_both_drawn(user):
    user.open(user.csv(1))
    user.choose("Method", "Spline network")
    user.settle()
    user.type("to", "2")
    user.settle()
    user.session.show_runs(user.session.state.runs[:0:-1])
    assert len(user.session.scene.models) == 2 and user.session.scene.span(0)[1] > 3.5
    assert "different rows" in user.window.workspace.stage.comparison.remark.text()


def test_the_paper_shows_its_own_grid_its_tables_and_its_rival(user):
    run = user.example("paper-1")
    assert len(user.session.scene.data) == run.result.report["rows"] == 55 * 57
    experiment(user, "The samples (table 1)")
    assert user.find("The sampling grid", QTableView).model().index(0, 56).data() == "1"  # y sin(x + y) = 0
    experiment(user, "Both targets (table 2)")
    assert cells(user.find("Both targets"))[4][1] == "0.00354"
    experiment(user, "Beside a B-spline network")
    paper, spline = (
        10 ** user.find(f"Error of the {name} network").sheet.values.max() for name in ("paper's", "B-spline")
    )
    assert paper == pytest.approx(0.016, rel=0.2) and spline == pytest.approx(7.8e-7, rel=0.1)
    experiment(user, "The error outside the domain")
    assert user.painted(user.find("Map of the fit"), theme().bad) > 500
    user.session.set_pace(12)
    user.choose("Solver", "iterative")
    assert user.session.pace > 1000 and not user.window.workspace.method.editors["rounds"].isVisible()


def test_a_sweep_over_the_data_shows_a_hovered_fit_marks_the_opened_one_and_is_saved(user):
    user.example("noisy-curve")
    tab = user.tab("Sweep")
    for position, name, values in (("first", "Sample count", "20, 40"), ("second", "Added noise", "0.01, 0.3")):
        user.choose(f"{position.title()} setting", name)
        user.type(f"Values of the {position} setting", values)
    tab.repeats.setValue(1)
    user.click("Start")
    user.settle()
    user.click_plot(tab.errors.plot, 1, 1)
    assert user.painted(user.find("The fit under the pointer"), theme().accent) > 100
    run, median = user.settle(), tab.summary.median
    assert (run.problem.source.samples, run.problem.source.noise, run.result.error) == (40, 0.3, median[1, 1])
    assert user.painted(tab.errors.training, theme().mark) > 100
    path = user.will_save_as("sweep.splinefit")
    user.menu("save")
    user.settle()
    user.menu("runge")
    assert user.find("Fitted curve")
    user.will_answer(QMessageBox.Discard)
    user.open(path)
    np.testing.assert_array_equal(user.tab("Sweep").summary.median, median)


def test_the_clicked_error_curve_is_exported_and_the_notice_moves_nothing(user):
    user.example("noisy-curve")
    plot = user.find("Error against iteration")
    user.click_plot(plot, 3, -1)
    path, place = user.will_save_as("errors.png"), plot.mapTo(user.window, plot.rect().center())
    user.menu("picture")
    assert user.find("Panel").currentText() == "Error against iteration"
    user.click("Save…")
    pause(20)
    assert QImage(str(path)).size().toTuple() == (2008, 1535)
    assert "Saved" in user.notice and plot.mapTo(user.window, plot.rect().center()) == place


def test_predictions_find_the_table_that_has_the_models_columns(user):
    text = "rest\nt,a,b\n" + "".join(f"{k},{k % 7},{k % 5}.5\n" for k in range(30)) + "\nsweep\nf,z\n"
    (user.folder / "copy.csv").write_text(text + "".join(f"{k},{k * k}\n" for k in range(12)))
    (user.folder / "one.csv").write_text("f,z\n" + "".join(f"{k},{k * k}\n" for k in range(12)))
    user.open(user.folder / "one.csv")
    user.monkeypatch.setattr(
        "PySide6.QtWidgets.QFileDialog.getOpenFileName", lambda *_: (str(user.folder / "copy.csv"), "")
    )
    path = user.will_save_as("out.csv")
    user.menu("predictions")
    user.wait(lambda: "Saved" in user.notice)
    assert read_table(path)["z_predicted"][3] == pytest.approx(9, abs=0.01)


def test_keys_help_and_the_presentation(user):
    QTest.keyClick(user.find("Runge's function"), Qt.Key_Return)
    user.session.set_pace(None)
    assert user.settle().number == 1
    user.find("Method").setFocus()
    QTest.keyClick(user.window.focusWidget(), Qt.Key_Tab)
    assert user.window.focusWidget().accessibleName() == "Terms"
    for page, words in (
        ("sources", "pseudo-inverse"),
        ("formulas", "hypot"),
        ("keys", "F11"),
        ("manual", "Drop a file"),
    ):
        user.menu(page)
        assert words in user.find("Page").toPlainText()
    user.find("Page").window().close()
    thin = user.painted(plot := user.find("Fitted curve"), theme().accent) / plot.width()
    user.menu("present")
    user.settle()
    plot = user.find("Fitted curve")
    assert plot.width() > 0.9 * user.window.width() and user.painted(plot, theme().accent) / plot.width() > 1.3 * thin
    user.menu("escape")
    user.settle()
    user.menu("new")
    assert user.example("runge").number == 1
