"""Every example and tab, in each theme, language, text size and window size."""

from itertools import product

import numpy as np
import pytest
from PySide6.QtWidgets import QLabel
from ui.clipping import clipped

from splinefit_gui.fitting.sweep import Sweep
from splinefit_gui.project.examples import EXAMPLES
from splinefit_gui.ui.app.self_test import pause, pixels_of
from splinefit_gui.ui.app.stage import TABS
from splinefit_gui.ui.plotting.plot import Plot
from splinefit_gui.ui.preferences import remember
from splinefit_gui.ui.space.space import SpacePlot
from splinefit_gui.ui.tabs.network import pages_for

LOOKS = list(product(["light", "dark"], ["en", "zh_CN"], [1.0, 1.4, 2.0], [(1024, 768), (1920, 1080)]))


def switch(user, look):
    theme, language, text_scale, size = look
    remember("theme", theme)
    remember("language", language)
    user.window.resize(*size)
    user.window.prefer("text_scale", text_scale)
    settle(user)


def settle(user):
    user.settle()
    pause(15)
    user.settle()


def is_empty(plot):
    pixels = pixels_of(plot)
    if isinstance(plot, Plot):
        area = plot.box.sceneBoundingRect().toRect()
        pixels = pixels[area.top() : area.bottom(), area.left() : area.right()]
    return np.count_nonzero(np.ptp(pixels[::2], axis=2) > 45) < 5  # grids, axes and text are grey


def walk(user, look):
    """A picture of each view, and what is wrong with any."""
    scene, pictures, faults = user.session.scene, {}, []
    pages = pages_for(scene, scene.model.core) or [None]
    views = [(tab, page) for tab in TABS for page in (pages if tab == "Network" else [None])]
    for k, (tab, page) in enumerate([*views[1:], views[0]]):
        user.session.view.update(tab=tab, page=page)
        user.window.workspace.sides.setCurrentIndex(k % 2)
        user.session.redraw()
        settle(user)
        plots = [plot for kind in (Plot, SpacePlot) for plot in user.window.findChildren(kind) if plot.isVisible()]
        faults += [f"{look} {tab} {page}: clipped {text}" for text in clipped(user.window)]
        faults += [f"{look} {tab} {page}: empty {plot.accessibleName()}" for plot in plots if is_empty(plot)]
        if page != "targets":  # which holds a time
            pictures[tab, page] = pixels_of(user.window.workspace.stage.pages.currentWidget())
    return pictures, faults


def there_and_back(user, example, looks):
    switch(user, LOOKS[0])
    run = user.example(example)
    user.session.start_batch(Sweep(run.request, {"samples": [20, 30]}))
    settle(user)
    before, faults = walk(user, LOOKS[0])
    for look in looks:
        switch(user, look)
        faults += walk(user, look)[1]
    switch(user, LOOKS[0])
    at_once, after = pixels_of(user.window.workspace.stage.pages.currentWidget()), walk(user, LOOKS[0])[0]
    for view, picture in [*after.items(), (("Fit", None), at_once)]:
        if picture.shape != before[view].shape or np.abs(picture - before[view]).mean() > 0.5:
            faults.append(f"{view} differs")
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize(("example", "look"), [("paper-1", 8)])
def test_an_example_in_one_other_look(user, example, look):
    there_and_back(user, example, [LOOKS[look]])


@pytest.mark.thorough
@pytest.mark.parametrize("example", EXAMPLES)
def test_every_example_in_every_look(user, example):
    there_and_back(user, example, LOOKS[1:])


def test_the_walk_would_notice_clipped_text_and_an_empty_plot(user):
    user.example("runge")
    plot = user.find("Error of the fit")
    next(each for each in user.window.findChildren(QLabel) if each.text() == "Domain").setFixedWidth(12)
    plot.box.setYRange(5, 6)
    pause(20)
    assert clipped(user.window) == ["QLabel 'Domain'"] and is_empty(plot)
