"""An equation in the window: typed or picked, and its parameters moved, fixed and bounded."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel, QPushButton, QSlider, QTableWidget

from splinefit_gui import fit
from splinefit_gui.ui.app.self_test import pause
from splinefit_gui.ui.tabs.parameters import FIXED, MOST, VALUE
from splinefit_gui.ui.theme import theme
from tests.ui.clipping import clipped


@pytest.fixture
def wave(user):
    user.session.live = False
    user.open(user.csv(1, 60))
    user.choose("Method", "Equation")
    user.session.live = True
    user.type("Equation", "A*sin(w*x) + e")
    return user.settle()


def values_of(run):
    return {each["name"]: each["value"] for each in run.result.report["parameters"]}


def test_a_typed_equation_is_read_fitted_and_copied(user, wave):
    texts = [each.text() for each in user.window.findChildren(QLabel) if each.isVisible()]
    assert any("<i>x</i> → a" in text and "<i>w</i>, <i>e</i>" in text for text in texts)
    assert values_of(wave) == pytest.approx({"A": 1, "w": 1, "e": 0}, abs=0.05)
    assert "±" in user.find("Parameters", QTableWidget).item(1, VALUE).text() and not clipped(user.window)
    as_text, as_latex, _ = user.find("Copy", QPushButton).menu().actions()
    as_text.trigger()
    copied = fit(QGuiApplication.clipboard().text(), domain="a=0:4", method="spline", validation=0).model
    assert copied.predict([2.0]) == pytest.approx(wave.result.model.predict([2.0]), abs=1e-5)
    as_latex.trigger()
    assert r"z &= A \cdot \sin\left(w \cdot a\right) + e" in QGuiApplication.clipboard().text()
    user.type("Equation", "A*sin(w*x")
    assert user.settle() is wave and any("closing bracket" in each.text() for each in user.window.findChildren(QLabel))


def test_a_slider_moves_the_curve_and_then_fixes_its_parameter(user, wave):
    slider = user.find("w", QSlider)
    middle, aside = slider.rect().center(), slider.rect().center() + QPoint(slider.width() // 4, 0)
    QTest.mousePress(slider, Qt.LeftButton, pos=middle)
    QTest.mouseMove(slider, aside)
    held = user.session.scene.model.core.values[0]
    assert held[1] > 1.05 and held[0] == values_of(wave)["A"] and user.session.state.run is wave
    QTest.mouseRelease(slider, Qt.LeftButton, pos=aside)
    moved = values_of(user.settle())
    assert moved["w"] == held[1] and moved["A"] != held[0]
    table = user.find("Parameters", QTableWidget)
    assert table.item(1, FIXED).checkState() == Qt.Checked
    table.item(1, FIXED).setCheckState(Qt.Unchecked)
    assert values_of(user.settle()) == pytest.approx(values_of(wave))
    table.item(0, MOST).setText("0.9")
    assert values_of(user.settle())["A"] in (0.9, pytest.approx(-1, abs=0.05))
    user.type("Equation", "B*sin(w*x)")
    assert user.settle().request.settings["bounds"] is None and not user.session.failure


def test_the_error_map_and_the_correlations(user, wave):
    user.tab("Network")
    user.settle()
    assert user.painted(user.find("Error over two parameters"), theme().mark)
    user.click("Correlations")
    assert float(user.find("Correlations", QTableWidget).item(0, 2).text()) == pytest.approx(
        wave.result.report["correlations"][0][1], abs=1e-4
    )


def test_the_library_is_picked_from_and_ranked(user, wave):
    user.click("Library…")
    user.click("Sine")
    assert user.settle().title == "sine"
    user.click("Library…")
    user.click("Rank them all on my data")
    board, ranked = user.settle().result.summary.leaderboard, user.find("Leaderboard")
    place = next(k for k, entry in enumerate(board) if k and entry.method == "equation")
    QTest.mouseClick(ranked.viewport(), Qt.LeftButton, pos=ranked.visualItemRect(ranked.topLevelItem(place)).center())
    assert user.settle().title == board[place].label and ranked.isVisible()
    pause(1)
    assert np.isfinite(user.session.scene.fitted).all() and not clipped(user.window)


def test_the_table_outlives_a_stopped_fit(user, wave):
    for command in ("step", "step", "stop"):
        user.menu(command)
        pause(60)
    assert user.settle().result.report["stop_reason"] == "stopped"
    assert user.find("Parameters", QTableWidget).rowCount() == 3
