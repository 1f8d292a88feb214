"""Starting, steering and ending fits."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox, QSlider

from splinefit_gui.fitting.driver import fit_dataset
from splinefit_gui.fitting.methods.table import METHODS
from splinefit_gui.project.examples import EXAMPLES
from splinefit_gui.ui.app.self_test import pause
from splinefit_gui.ui.theme import theme


def test_pause_step_and_pace_leave_the_result_unchanged(user):
    user.click("The tutorial's sine")
    user.wait(lambda: user.session.scene.running and user.session.scene.iteration > 10)
    user.click("Pause")
    user.wait(lambda: user.sentence.startswith("Paused."))
    pause(150)
    assert user.find("Resume")
    before = user.session.scene.iteration
    user.click("Step")
    user.wait(lambda: user.session.scene.iteration > before)
    pause(80)
    assert user.session.scene.iteration == before + 1
    QTest.keyClick(user.find("Pace"), Qt.Key_End)
    QTest.keyClick(user.window, Qt.Key_F6)
    example = EXAMPLES["tutorial-sine"]
    np.testing.assert_array_equal(
        user.settle().result.model.core.weights,
        fit_dataset(example.problem.dataset(), example.request).model.core.weights,
    )
    workspace = user.window.workspace
    for view, tone in ((workspace.picture, theme().truth), (workspace.progress.history, theme().unseen)):
        assert user.painted(view, theme().accent) > 200 and user.painted(view, tone) > 100


def test_stop_keeps_a_model(user):
    user.menu("paper-1")
    user.wait(lambda: user.session.scene.running)
    user.click("Stop")
    assert user.settle().result.report["stop_reason"] == "stopped" and "You stopped" in user.sentence


def test_divergence_is_explained_and_one_click_mends_it(user):
    user.example("tutorial-sine")
    user.type("Learning rate", "50")
    user.settle()
    assert "diverged" in user.sentence
    user.click("Lower the learning rate")
    assert user.settle().result.error < 0.1


def test_a_failing_method_ends_with_a_sentence_and_the_next_fit_works(user, monkeypatch):
    def broken(job):
        raise ZeroDivisionError("by design")

    with monkeypatch.context() as patch:
        patch.setitem(METHODS, "spline", replace(METHODS["spline"], run=broken))
        assert user.example("runge") is None and "by design" in user.sentence
    user.click("Fit")
    assert user.settle().result.report["stop_reason"] == "goal"


def test_closing_in_mid_run_ends_the_thread(user):
    user.menu("tutorial-sine")
    user.click("Pause")
    thread = user.session.fitting.thread
    assert user.window.close() and not thread.is_alive()


@pytest.mark.thorough
def test_random_actions_leave_no_stale_result(user, random):
    paths, actions = [user.csv(inputs, 40) for inputs in (1, 2, 5)], user.window.commands.actions
    names = ["fit", "pause", "step", "stop"] * 3 + [
        "undo",
        "redo",
        "live",
        "tutorial-sine",
        "paper-1",
        "noisy-curve",
        "tab Fit",
        "tab Ask",
        "tab Network",
        "tab Table",
        "tab Residuals",
    ]
    user.window.resize(900, 560)  # painting takes most of this test's time
    user.menu("runge")
    for _ in range(200):
        choice = random.integers(len(names) + 1)
        if choice == len(names):
            user.window.opener.open(str(random.choice(paths)))
        else:
            actions[names[choice]].trigger()
        pause(int(random.choice([0, 0, 2, 20])))
        scene = user.session.scene
        assert scene is None or scene.model is None or scene.model.inputs == user.session.state.problem.inputs
    user.example("noisy-curve")
    assert user.session.state.is_fitted
    for run in user.session.state.runs:
        assert (run.result.model.inputs, run.result.report["method"]) == (run.problem.inputs, run.request.method)


def test_dragging_a_slider_makes_one_run_and_keeps_the_zoom(user):
    user.example("noisy-curve")
    plot, slider = user.find("Fitted curve"), user.find("Smoothing", QSlider)
    QTest.keyClick(plot, Qt.Key_Plus)
    zoom, start = plot.box.viewRange(), round(7 + (slider.width() - 14) * slider.value() / slider.maximum())
    user.drag(slider, *(QPoint(start + step, slider.height() // 2) for step in range(0, 70, 7)))
    run = user.settle()
    assert len(user.session.state.runs) == 2 and user.session.state.is_fitted and plot.box.viewRange() == zoom
    assert (
        run.result.report["settings"]["smoothing"]
        > 5 * user.session.state.runs[0].result.report["settings"]["smoothing"]
    )
    user.click("Undo")
    assert user.session.state.settings["smoothing"] == "auto" and len(user.session.state.runs) == 1
    user.click("Redo")
    user.click("Reset Smoothing")
    assert user.settle().request.settings["smoothing"] == "auto"


def test_without_live_refit_a_result_is_marked_out_of_date(user):
    user.example("noisy-curve")
    user.click("Live refit")
    user.type("Grid", "many")
    assert "whole number" in user.window.workspace.method.editors["grid"].problem.text()
    user.type("Grid", "6")
    assert "Out of date" in user.sentence
    user.click("Fit again")
    assert user.settle().title == "spline 6"


def test_a_formula_typo_is_pointed_at_and_loses_nothing(user):
    user.click("Type a formula")
    before = user.settle()
    user.type("Formula", "sin(x) + coss(x)")
    assert "did you mean cos" in user.window.workspace.data.problem.text() and user.session.state.run is before
    user.type("Formula", "x * y")
    assert user.settle().result.model.inputs == ("x", "y")


@pytest.mark.parametrize("error", [0.0, 1e300, np.inf])
def test_extreme_errors_stay_visible_on_the_log_plot(user, error):
    run = user.example("runge")
    history = {"training": np.array([[1, error], [2, error], [3, 1e-3], [4, error]])}
    user.session.document.add_run(replace(run, result=replace(run.result, history=history)))
    assert user.painted(user.find("Error against iteration"), theme().accent) > 200


def test_runs_compare_rename_pin_restore_and_delete(user):
    user.open(user.csv(1))
    board = user.find("Leaderboard")
    QTest.mouseClick(
        board.viewport(),
        Qt.LeftButton,
        pos=board.visualItemRect(board.findItems("bp 1-3-1", Qt.MatchExactly)[0]).center(),
    )
    assert user.settle().request.method == "bp"
    panel = user.window.workspace.runs

    def pick(position, keys=Qt.NoModifier):
        pause(1)
        QTest.mouseClick(
            panel.tree.viewport(), Qt.LeftButton, keys, panel.tree.visualItemRect(panel.items()[position]).center()
        )

    pick(0)
    pick(1, Qt.ControlModifier)
    assert user.painted(user.find("Fitted curve"), theme().series[0]) > 100
    pick(1)
    assert "Out of date" in user.sentence
    user.click("Restore this run's settings and rows")
    assert user.session.state.request.method == "auto" and user.session.state.is_fitted
    user.click("Pin, so that it is never dropped")
    user.click("Rename")
    QTest.keyClicks(panel.tree.focusWidget(), "<b>best")
    QTest.keyClick(panel.tree.focusWidget(), Qt.Key_Return)
    assert (user.settle().title, user.session.state.run.pinned) == ("<b>best", True)
    user.click("Delete")
    assert [run.number for run in user.session.state.runs] == [2]
    user.click("Undo")
    user.session.toggle_rows(np.array([0]))
    user.settle()
    assert [item.comparable for item in panel.items()] == [True, False, False]


def test_closing_asks_before_discarding_work(user):
    user.open(user.csv(1))
    asked = user.will_answer(QMessageBox.Cancel)
    assert not user.window.close() and asked
    path = user.will_save_as("kept.splinefit")
    user.will_answer(QMessageBox.Save)
    user.window.close()
    user.wait(lambda: not user.window.isVisible())
    assert path.exists()
