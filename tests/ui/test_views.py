"""Every tab, through its controls and its pixels."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QAbstractSlider, QComboBox, QLineEdit, QScrollBar, QSpinBox

from splinefit_gui.reporting.report import simplest_within
from splinefit_gui.ui.app.self_test import pause, pixels_of
from splinefit_gui.ui.app.stage import TABS
from splinefit_gui.ui.theme import THEMES, theme

TEAL = "#21918c"  # the middle of the colour scale


@pytest.fixture(params=[(1, True), (2, True), (2, False), (5, False)], ids=str)  # only surfaces use OpenGL
def fitted(request, user, monkeypatch):
    inputs, opengl = request.param
    if not opengl:
        monkeypatch.setenv("SPLINEFIT_NO_OPENGL", "1")
    user.open(user.csv(inputs))
    return inputs


def test_residuals_slices_network_and_table(user, fitted):
    model, data = user.session.scene.model, user.session.scene.data
    assert user.painted(user.window.workspace.picture, TEAL if fitted == 2 else theme().accent) > 300

    residuals = user.tab("Residuals")
    assert (
        all(user.painted(marks.plot, theme().bad) > 50 for marks in residuals.against)
        and len(residuals.against) == fitted + 1
    )
    assert residuals.bars.opts["height"].sum() == len(data)

    slices = user.tab("Ask").slices
    user.type("a", "1.5")
    assert slices.prediction.text() == f"z = {model.predict(slices.point[None])[0]:.7g}" and slices.point[0] == 1.5
    user.click_plot(slices.slices[0].plot, 3, 0.5 + data.y.min())
    assert slices.point[0] == pytest.approx(3, abs=0.1)
    user.click("Maximum")
    assert model.predict(slices.point[None])[0] >= model.predict(data.x).max() and model.in_range(slices.point[None])[0]
    # Among five inputs, the supported ground may not reach the far corner at the sine's own peak.
    assert fitted == 5 or slices.point[0] == pytest.approx(np.pi / 2, abs=0.5)
    assert fitted == 1 or user.painted(slices.map, "#addc30") > 100

    assert user.painted(user.tab("Network"), theme().accent) > 30

    table = user.tab("Table")
    QTest.mouseClick(
        table.table.viewport(), Qt.LeftButton, pos=table.table.visualRect(table.model.index(3, fitted + 1)).center()
    )
    assert user.session.selected == (3,) and len(table.plots.marks.selected.data) == 1
    user.click("Exclude or include")
    assert user.settle().result.report["rows"] == len(data) - 1
    user.click("Include all")
    assert user.settle().result.report["rows"] == len(data)


def test_lasso_and_click_exclude_points_and_undo_brings_them_back(user, fitted):
    data = user.session.scene.data
    user.click("Exclude")
    plot = user.find({1: "Fitted curve", 2: "Map of the data", 5: "Predicted against measured"}[fitted])
    pause(20)
    across = data.y[:, 0] if fitted == 5 else data.x[:, 0]
    (left, right), (bottom, top) = plot.box.viewRange()
    ordered = np.sort(across)[20:80]
    gap = np.diff(ordered).argmax()
    edge, start, inset = ordered[gap : gap + 2].mean(), left + (right - left) * 0.006, (top - bottom) * 0.006
    corners = [(edge, bottom + inset), (edge, top - inset), (start, top - inset), (start, bottom + inset)]
    user.drag(plot.viewport(), *(user.spot(plot, *corner) for corner in corners))
    assert user.settle().problem.excluded.tolist() == np.flatnonzero(across < edge).tolist()
    user.click("Undo")
    assert user.settle().result.report["rows"] == len(data)
    row = across.argmax()
    user.click_plot(
        plot, across[row], {1: data.y[row, 0], 2: data.x[row, -1], 5: user.session.scene.fitted[row]}[fitted]
    )
    assert len(user.settle().problem.excluded) == 1


@pytest.mark.thorough
def test_a_sweep_fills_in_and_a_cell_opens_its_fit(user, fitted):
    user.choose("Method", "Back-propagation network")
    user.type("Epochs", "25")
    sweep = user.tab("Sweep")
    user.type("Values of the first setting", "1, 3, 6")
    if fitted > 1:
        user.choose("Second setting", "Activation")
    sweep.repeats.setValue(1 + (fitted == 1))
    user.click("Start")
    user.settle()
    assert np.isfinite(sweep.summary.median).all() and user.painted(sweep.errors.plot, theme().bad) > 20
    user.click_plot(sweep.errors.plot, 1, 2 if fitted > 1 else np.log10(sweep.summary.median[1]))
    run = user.settle()
    assert run.request.settings["hidden"] == 3 and run.result.error in [
        cell.error for cell in user.session.sweep.cells if cell.place[0] == 1
    ]


def test_the_scrubber_shows_earlier_models(user):
    run = user.example("tutorial-sine")
    plot, end = user.find("Error against iteration"), pixels_of(user.find("Fitted curve"))
    user.drag(plot.viewport(), user.spot(plot, 400, -1), user.spot(plot, 200, -1), user.spot(plot, 100, -1))
    assert user.session.scene.iteration == pytest.approx(100, abs=25) and len(run.checkpoints) <= 120
    assert np.abs(pixels_of(user.find("Fitted curve")) - end).mean() > 0.5
    QTest.keyClick(user.find("Timeline"), Qt.Key_End)
    assert user.session.scene.model is run.result.model


def test_neurons_show_what_they_add_and_single_samples_their_update(user):
    user.menu("tutorial-sine")
    user.click("Pause")
    user.wait(lambda: user.session.can_step_sample)
    user.menu("tab Network")
    tab = user.window.workspace.stage.tabs["Network"]
    diagram, curve = user.find("Network diagram"), user.find("What the neurons add")
    assert user.painted(curve, theme().mark) < 20
    QTest.keyClick(diagram, Qt.Key_Down)
    assert diagram.neuron == (1, 0) and user.painted(curve, theme().mark) > 100
    network, (start, hidden, _) = user.session.scene.model.core, diagram.places()
    assert f"weight = {network.layers[0][0, 4]:.4g}" in diagram.readout((start[0] + 3 * hidden[4]) / 4)
    assert diagram.readout(hidden[4]) == f"Neuron 5\nbias = {network.layers[0][1, 4]:.4g}"
    user.click("Step one sample")
    assert "weight rose" in tab.pages["neurons"].legend.accessibleName()


def test_surfaces_turn_together_and_have_four_views(user, probed):
    if probed:
        pytest.skip(probed)
    user.example("paper-1")
    assert (user.window.graphics.problem, user.window.graphics.known) == ("", True)
    left, right = user.find("Surface of the data"), user.find("Surface of the fit")
    before = pixels_of(right)
    assert (
        user.painted(left, TEAL) > 300
        and user.painted(right, TEAL) > 300
        and "z = " in right.readout(right.rect().center())
    )
    user.drag(left, QPoint(100, 100), QPoint(160, 110))
    assert np.abs(pixels_of(right) - before).mean() > 2
    user.click("Overlay")
    assert user.painted(right, theme().truth) > 100 and not left.isVisible()
    user.click("Contours")
    assert len(user.find("Map of the fit").contours.labels) > 3
    user.click("Error map")
    assert np.abs(user.find("Map of the fit").sheet.values).max() == pytest.approx(0.017, rel=0.15)


def test_without_opengl_surfaces_are_maps_and_the_window_says_why(user, monkeypatch):
    monkeypatch.setenv("SPLINEFIT_NO_OPENGL", "1")
    user.example("franke")
    assert (
        "maps" in user.window.workspace.stage.tabs["Fit"].reason.text()
        and user.painted(user.find("Map of the fit"), TEAL) > 500
    )


def test_a_display_without_opengl_fails_the_probe(application):
    from splinefit_gui.ui.space.opengl import opengl_problem

    assert "no working OpenGL" in opengl_problem("minimal")


def test_theme_language_and_text_size_apply_at_once_and_persist(user, new_user):
    run = user.example("noisy-curve")
    height = user.window.fontMetrics().height()
    for name in ("theme dark", "language zh_CN", "larger"):
        user.menu(name)
        user.settle()
    assert user.session.state.run is run and user.painted(user.window.workspace.picture, THEMES["dark"].accent) > 300
    again = new_user()
    assert again.window.commands.actions["fit"].text() == "拟合" and pixels_of(again.window).mean() < 80
    assert again.window.fontMetrics().height() > height
    again.menu("language en")
    again.settle()


def test_every_control_has_an_accessible_name_and_takes_the_keyboard(user):
    user.open(user.csv(2))
    user.choose("Method", "Spline network")
    for name in TABS:
        user.tab(name)
        for kind in (QAbstractButton, QAbstractSlider, QComboBox, QLineEdit):
            for widget in user.window.centralWidget().findChildren(kind):
                if (
                    widget.isVisible()
                    and not isinstance(widget, QScrollBar)
                    and not isinstance(widget.parent(), QSpinBox)
                ):
                    assert widget.accessibleName() and widget.focusPolicy() & Qt.TabFocus, (name, widget)


def test_a_race_of_many_inputs_shows_its_error_bars_terms_and_neurons(user, random):
    x = random.random((200, 4))
    y = np.sin(5 * x[:, 0]) + 4 * (x[:, 1] - 0.5) * (x[:, 2] - 0.5) + random.normal(0, 0.05, 200)
    np.savetxt(user.folder / "four.csv", np.column_stack([x, y]), delimiter=",", header="a,b,c,d,z", comments="")
    user.open(user.folder / "four.csv")
    board = user.settle().result.summary.leaderboard
    assert all(0 < entry.standard_error < entry.error for entry in board)
    assert user.window.workspace.result.simplest.isVisible() == (simplest_within(board).share < 1)
    user.window.workspace.result.simplest.click()
    assert (
        user.settle().result.model.core.label.startswith("spline sum") and user.session.state.request.method == "spline"
    )
    assert user.painted(user.tab("Network"), theme().accent) > 300
    user.choose("Term", "b × c")
    assert user.find("A pair's term").isVisible()
    user.choose("Method", "Kernel network")
    user.settle()
    assert user.painted(user.find("Radial neurons"), theme().accent) > 300
