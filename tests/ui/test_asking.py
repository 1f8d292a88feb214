"""The Ask tab, figures and reports, through their controls."""

import re
from html import unescape

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest

from splinefit_gui.project.storage import load_project
from splinefit_gui.ui.app.self_test import pause
from splinefit_gui.ui.plotting.colours import following_levels
from splinefit_gui.ui.plotting.error_bars import bars_of
from splinefit_gui.ui.theme import theme


def ask(user, kind, values=None):
    view = user.tab("Ask").questions
    user.click(kind)
    if values is not None:
        user.find("Values").setPlainText(values)
        user.wait(lambda: view.question.values == values)
    user.settle()
    return view


def cells(view):
    table = view.table
    return [[table.item(i, j).text() for j in range(table.columnCount())] for i in range(table.rowCount())]


def saved_figure(user, name):
    path = user.will_save_as(name)
    user.menu("picture")
    user.click("Save…")
    pause(5)
    return path


def test_a_curve_answers_each_question_and_marks_it(user):
    model = user.open(user.csv(1)).result.model
    view = ask(user, "Input", "0.5 7")
    assert [float(row[1]) for row in cells(view)[:2]] == pytest.approx([root.x for root in model.solve(0.5)], abs=0.01)
    assert cells(view)[2][-1] == "none in range" and user.painted(view.marked, theme().mark) > 100
    plot = ask(user, "Area").marked.curve.plot
    user.drag(plot.viewport(), *(user.spot(plot, x, 0) for x in (1, 1.5, 2, 3)))
    user.settle()
    assert float(cells(view)[0][1]) == pytest.approx(np.cos(1) - np.cos(3), abs=0.04)
    user.menu("undo")
    user.settle()
    assert view.question.values == ""
    assert float(cells(ask(user, "Peaks"))[0][0]) == pytest.approx(np.pi / 2, abs=0.1)
    assert user.painted(ask(user, "Slope", "1").marked.curve.slopes, theme().accent) > 200
    user.click_plot(ask(user, "Output").marked.curve.plot, 2, 0)
    user.settle()
    assert [float(text) for text in cells(view)[0][:2]] == pytest.approx([2, np.sin(2)], abs=0.04)
    user.click("Copy")
    assert QGuiApplication.clipboard().text().startswith("a\tz\tz 95% confidence from")
    assert "not a number" in ask(user, "Output", "two").problem.text() and not cells(view)


def test_best_points_obey_their_conditions_and_go_into_the_report(user):
    user.open(user.csv(2))
    view = ask(user, "Best")
    user.type("b", "< 2")
    user.settle()
    assert [float(text) for text in cells(view)[0][3:]] == pytest.approx([np.pi / 2, 2], abs=0.1)
    user.choose("For each value of", "a")
    user.settle()
    assert len(cells(view)) > 10 and user.painted(view.marked.map, theme().mark) > 300
    assert [row[0] for row in cells(ask(user, "What matters"))] == ["a", "b"]
    user.click("In the report")
    user.session.document.change(notes="<script>mine</script>")
    path = user.will_save_as("r.html")
    user.menu("report")
    user.settle()
    page = path.read_text(encoding="utf-8")
    assert "Highest z for each a, with b ≤ 2" in page and "Which inputs" not in page
    assert "<script>" not in page and "<script>mine" in unescape(page)


def test_each_unknown_is_read_off_its_own_groups_curve(user):
    (user.folder / "d.csv").write_text(
        "lot,x,y\n" + "".join(f"{n},{x},{k * x + x % 2 / 50}\n" for k, n in ((1, "p"), (2, "q")) for x in range(12))
    )
    user.open(user.folder / "d.csv")
    user.choose("Groups", "lot")
    user.settle()
    view = ask(user, "Input", "8")
    user.click("For every group")
    user.settle()
    assert [(row[0], round(float(row[2]))) for row in cells(view)] == [("p", 8), ("q", 4)]
    (user.folder / "u.csv").write_text("lot,y\nq,6\np,6\n")
    user.will_open(user.folder / "u.csv")
    path = user.will_save_as("s.csv")
    user.click("From a file…")
    user.wait(path.exists)
    user.settle()
    assert np.loadtxt(path, delimiter=",", skiprows=1, usecols=2).round().tolist() == [3, 6]


def test_a_plot_is_edited_in_place_without_a_refit_and_the_project_keeps_that(user):
    run = user.open(user.csv(1))
    plot = user.find("Fitted curve")
    QTest.mouseDClick(plot.viewport(), Qt.LeftButton, pos=QPoint(8, 100))
    QTest.mouseRelease(plot.viewport(), Qt.LeftButton, pos=QPoint(8, 100))
    before = user.painted(plot, theme().accent)
    user.choose("Line width", "300%")
    assert user.painted(plot, theme().accent) > 2 * before
    user.type("X axis label", "<b>time")
    user.type("Y axis to", "3")
    user.click("X axis log")
    assert not user.find("Y axis log").isEnabled()
    user.find("Title").window().close()
    assert user.settle() is run and plot.across.log and plot.box.viewRange()[1][1] == 3
    assert plot.strip.axes["bottom"].label.toPlainText().strip() == "<b>time"
    ask(user, "Input", "0.5")
    path = user.will_save_as("p.splinefit")
    user.menu("save")
    user.settle()
    state = load_project(path)[0]
    assert (state.looks, state.questions) == (user.session.state.looks, user.session.state.questions)


def test_a_figure_has_its_size_and_owes_nothing_to_the_theme_or_the_window(user):
    user.open(user.csv(1))
    first = Image.open(saved_figure(user, "a.png"))
    assert first.size == (2008, 1535) and first.info["dpi"] == pytest.approx((600, 600), abs=0.1)
    user.window.resize(1500, 900)
    for name, value in (("theme", "dark"), ("text_scale", 1.4)):
        user.window.prefer(name, value)
    user.settle()
    assert np.abs(np.array(Image.open(saved_figure(user, "b.tif")), int) - np.array(first)).mean() < 0.01
    user.menu("picture")
    user.choose("Made for", "Slide")
    user.type("Width", "1000")
    user.click("Copy")
    user.click("Close")
    assert QGuiApplication.clipboard().image().size().toTuple() == (1000, 1080)


def test_a_map_stays_vector_and_takes_the_users_levels(user):
    user.open(user.csv(2))
    user.click("Contours")
    user.menu("picture")
    user.type("Contour levels", "0.25, 0.75, 1.25")
    user.click("Close")
    svg = saved_figure(user, "m.svg").read_text(encoding="utf-8")
    assert (
        'width="85mm"' in svg
        and "<image" not in svg
        and {"0.25", "0.75", "1.25"} <= set(re.findall(r">([^<]+)</text>", svg))
    )
    assert b"/Subtype /Image" not in saved_figure(user, "m.pdf").read_bytes()


def test_contour_levels_crowd_where_the_values_do(random):
    levels = np.array(following_levels(93 - np.minimum(random.lognormal(1.5, 1.3, 800), 93), 0, 93))
    assert np.count_nonzero(levels >= 88) >= 3 and levels.min() <= 50 and (2 * levels == (2 * levels).round()).all()
    assert following_levels(random.uniform(0, 93, 800), 0, 93) == ()


def test_replicates_give_their_mean_and_its_error():
    x, y = np.array([1.0, 2, 1, 1]), np.array([1.0, 9, 2, 6])
    np.testing.assert_allclose(bars_of("error", x, y, None), [[1], [3], [np.std([1, 2, 6], ddof=1) / 3**0.5]])
