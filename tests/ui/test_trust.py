"""What the window says about bands, support and findings, and that it names no method."""

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QLabel

from splinefit_gui.base.arrays import grid_points
from splinefit_gui.ui.app.self_test import pause, pixels_of
from splinefit_gui.ui.theme import theme


def texts(widget):
    return [label.text() for label in widget.findChildren(QLabel) if label.isVisible()]


def write(user, header, *columns):
    np.savetxt(user.folder / "rows.csv", np.column_stack(columns), "%.8g", ",", header=header, comments="")
    return user.folder / "rows.csv"


def test_a_new_method_shows_its_figures_and_bands_and_saves_in_a_project(stick, user):
    user.open(stick)
    user.choose("Method", "Broken stick")
    user.settle()
    user.type("Refinements", "5")
    run = user.settle()
    assert run.title == "stick" and run.result.report["iterations"] == 5
    assert {"Change of slope", "corner"} <= set(texts(user.window.workspace.result))
    curve = user.tab("Fit").views[1]
    assert (
        "95% confidence, 95% prediction" in curve.legend.accessibleName() and user.painted(curve, theme().accent) > 300
    )
    assert "This model is not made of neurons." in texts(user.tab("Network"))
    path = user.will_save_as("stick.splinefit")
    user.menu("save")
    user.settle()
    assert user.open(path).result.summary == run.result.summary


def test_every_prediction_comes_with_named_intervals(user):
    user.open(user.csv(1))
    user.choose("Method", "Back-propagation network")
    model = user.settle().result.model
    readout = user.tab("Fit").views[1]._readout(QPointF(2, 0))
    assert "95% confidence: " in readout and "95% prediction: " in readout
    assert "95% prediction: " in user.tab("Ask").slices.detail.text()
    rows = user.tab("Table").model
    low, high = map(float, rows.data(rows.index(0, 5)).split(" to "))
    assert rows.headings[5] == "95% prediction"
    np.testing.assert_allclose([[low], [high]], model.band(user.session.scene.data.x[:1], "prediction"), atol=0.01)


def test_a_blank_dose_is_drawn_at_a_zero_on_the_log_axis(user, random):
    dose = np.repeat([0, 1, 3, 10, 30, 100, 300, 1000, 3000], 2)
    user.open(write(user, "dose,signal", dose, dose / (dose + 30) + random.normal(0, 0.01, 18)))
    plot = user.tab("Fit").views[1].plot
    axis, (low, high) = plot.axes["bottom"], plot.box.viewRange()[0]
    ticks = axis.tickValues(low, high, 600)[0][1]
    assert axis.tickStrings(ticks, 1, 1)[:3] == ["0", "1", "10"] and high - low < 5


def test_unsupported_ground_is_veiled_with_a_smooth_outline(user, random):
    x = grid_points([np.linspace(0, 1, 30)] * 2)
    x = x[x[:, 1] < 0.3 + 0.6 * x[:, 0]]
    user.open(write(user, "a,b,c", x, x[:, 0] + random.normal(0, 0.01, len(x))))
    user.click("Contours")
    plot = user.tab("Fit").views[2].maps[1]
    pixels = pixels_of(plot)
    first, last, top = user.spot(plot, 0.2, 0.1), user.spot(plot, 0.8, 0.1), user.spot(plot, 0, 0.97).y()
    is_coloured = np.ptp(pixels[top : first.y(), first.x() : last.x()], axis=2) > 30
    outline = is_coloured.argmax(axis=0)
    assert outline[0] - outline[-1] > 60 and np.quantile(np.abs(np.diff(outline)), 0.95) <= 4


def test_drift_is_named_in_either_language_and_one_click_fits_the_trend(user, random):
    x = np.arange(800.0)
    y = np.sin(x / 150) + np.convolve(random.normal(0, 0.1, 900), 0.9 ** np.arange(101), "valid")
    user.open(write(user, "t,level", x, y))
    assert "drifting noise" in user.sentence and user.window.workspace.result.verdict.objectName() == "warning"
    user.window.prefer("language", "zh_CN")
    pause(50)
    assert "漂移" in user.sentence
    user.window.prefer("language", "en")
    pause(50)
    user.click("Fit the trend only")
    assert user.settle().result.report["validation_kind"] == "whole stretches" and "drifting" not in user.sentence


def test_a_text_column_can_be_held_out_by(user, random):
    lines = (f"day {k % 8},{k / 80},{k / 80 + random.normal(0, 0.05)}\n" for k in range(80))
    (user.folder / "days.csv").write_text("day,x,y\n" + "".join(lines))
    user.open(user.folder / "days.csv")
    user.click("More columns")
    user.choose("Hold out by", "day")
    user.settle()
    assert "RMSE on unseen points (whole groups)" in texts(user.window.workspace.result)


def test_a_sweep_goes_on_in_view_when_the_window_is_made_anew(user):
    user.example("tutorial-sine")
    user.tab("Sweep").repeats.setValue(100)
    user.click("Start")
    user.window.prefer("theme", "dark")
    pause(50)
    tab = user.window.workspace.stage.tabs["Sweep"]
    user.wait(lambda: len(user.session.sweep.cells) > 1)
    assert tab.start.text() == "Stop" and tab.repeats.value() == 100
    tab.start.click()
    user.settle()
    assert tab.start.text() == "Start" and 1 < len(user.session.sweep.cells) < 900
