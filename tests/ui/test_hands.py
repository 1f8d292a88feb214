"""Hands on the data: points, cells, knots and letters."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QContextMenuEvent, QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QSlider

from splinefit_gui.fitting.driver import fit_dataset
from splinefit_gui.ui.app.self_test import pause


def test_points_are_clicked_sketched_and_removed_on_an_empty_plot(user):
    user.click("Draw on an empty plot")
    user.click_plot(user.find("Empty plot"), 1, 2)
    user.settle()
    plot = user.find("Fitted curve")
    assert user.session.scene.data.x[0, 0] == pytest.approx(1, abs=0.05) and plot.box.viewRange()[0] == [0, 10]
    user.drag(plot.viewport(), *(user.spot(plot, x, 1 + x * 0.8) for x in (2, 4, 6, 9)))
    run = user.settle()
    assert run.result.report["rows"] > 20 and run.result.model.predict([5])[0] == pytest.approx(5, abs=0.15)
    spot = user.spot(plot, *user.session.scene.data.x[0], *user.session.scene.data.y[0])
    QApplication.sendEvent(plot.viewport(), QContextMenuEvent(QContextMenuEvent.Mouse, spot, spot))
    assert user.settle().result.report["rows"] == run.result.report["rows"] - 1 and len(user.session.state.runs) == 1
    for _ in range(3):
        user.click("Undo")
    assert user.find("Empty plot") and not user.session.failure


@pytest.mark.parametrize("method", ["Spline network", "Kernel network", "Back-propagation network"])
def test_the_fit_follows_a_dragged_point_and_ends_as_a_fresh_fit_would(user, method):
    path = user.csv(1, 25)
    text = path.read_text()
    user.session.live = False
    user.open(path)
    user.session.live = True
    user.choose("Method", method)
    before, data = user.settle(), user.session.scene.data
    user.click("Draw")
    plot, k = user.find("Fitted curve"), np.abs(data.x - 2.5).argmin()
    x, y = data.x[k, 0], data.y[k, 0]
    QTest.mousePress(plot.viewport(), Qt.LeftButton, pos=user.spot(plot, x, y))
    for drop in (0.3, 0.8):
        pause(15)
        QTest.mouseMove(plot.viewport(), user.spot(plot, x, y - drop))
    assert user.session.scene.model.predict([x])[0] < before.result.model.predict([x])[0] - 0.05
    QTest.mouseRelease(plot.viewport(), Qt.LeftButton, pos=user.spot(plot, x, y - 0.8))
    run = user.settle()
    assert run.problem.dataset().y[k, 0] == pytest.approx(y - 0.8, abs=0.02) and path.read_text() == text
    np.testing.assert_array_equal(
        run.result.model.predict(data.x), fit_dataset(run.problem.dataset(), run.request).model.predict(data.x)
    )
    user.click("Undo")
    assert user.settle() is before and user.session.scene.data.y[k, 0] == y


def test_a_dragged_knot_moves_alone_and_is_undone(user):
    user.example("runge")
    user.click("Place four knots by hand")
    user.session.set_pace(None)
    before, plot = user.settle(), user.find("Fitted curve")
    start = user.spot(plot, 0.2, before.result.model.predict([0.2])[0])
    user.drag(plot.viewport(), start, user.spot(plot, 0.1, 0.6), user.spot(plot, 0.05, 0.6))
    run = user.settle()
    assert run.result.model.core.knots(0) == pytest.approx([-1, -0.6, -0.2, 0.05, 0.6, 1], abs=0.01)
    assert run.result.error < before.result.error
    user.click("Undo")
    assert user.settle() is before


def test_cells_are_typed_pasted_added_deleted_and_saved(user):
    (user.folder / "a.csv").write_text("id,x,y\n" + "".join(f"A0{k},{k},{2 * k}\n" for k in range(1, 9)))
    user.open(user.folder / "a.csv")
    user.choose("Method", "Spline network")
    table = user.tab("Table").table
    model = table.model()
    model.setData(model.index(1, 2), "4,5")
    model.setData(model.index(2, 2), "many")
    assert "not a number" in user.notice
    QGuiApplication.clipboard().setText("8\t16,5\n9\t18,5\n10\t20,5")
    table.setFocus()
    table.setCurrentIndex(model.index(7, 1))
    QTest.keyClick(table, Qt.Key_V, Qt.ControlModifier)
    user.click("Add a row")
    table.selectRow(0)
    user.click("Delete rows")
    expected = [4.5, 6, 8, 10, 12, 14, 16.5, 18.5, 20.5, 20.5]
    assert user.settle().problem.dataset().y[:, 0].tolist() == expected
    path = user.will_save_as("edited.splinefit")
    user.menu("save")
    user.settle()
    source = user.open(path).problem.source
    assert source.edited and source.table["y"].tolist() == expected and source.table.texts["id"][0] == "A02"


def test_a_letter_becomes_a_slider_and_the_reading_is_shown(user):
    user.click("Type a formula")
    user.choose("Method", "Spline network")
    user.type("Formula", "y = a sin(bx)")
    user.type("Domain", "[0, 2pi]")
    user.type("b", "2")
    QTest.keyClick(user.find("a", QSlider), Qt.Key_End)
    assert user.settle().result.model.predict([5.0])[0] == pytest.approx(5 * np.sin(10), abs=1e-3)
    user.type("Formula", "z = xy")
    assert user.settle().result.model.inputs == ("x", "y")
    assert "<i>x</i>·" in user.window.workspace.data.formula.reading.text()


def test_a_typed_date_is_read_as_one_or_refused(user):
    (user.folder / "a.csv").write_text("day,y\n" + "".join(f"2024-02-0{k},{k * k}\n" for k in range(1, 9)))
    before = user.open(user.folder / "a.csv")
    model = user.tab("Table").table.model()
    for column, text, words in ((1, "03/02/2024", "two days"), (1, "7", "not a date"), (2, "1,250", "thousands")):
        model.setData(model.index(2, column), text)
        assert words in user.notice and user.settle() is before
    model.setData(model.index(2, 1), "13/02/2024")
    assert np.ptp(user.settle().problem.dataset().x) == 12 * 86400 and not user.window.notice.isVisible()
