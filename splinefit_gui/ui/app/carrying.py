"""The little that widgets hold themselves, carried over when they are made anew: zooms, and open sections."""

from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtWidgets import QWidget

from splinefit_gui.ui.plotting.plot import Plot
from splinefit_gui.ui.widgets import Section


@contextmanager
def carried_over(window: QWidget) -> Iterator[None]:
    """By their order, since a new language changes their names."""

    def plots() -> list[Plot]:
        return [plot for plot in window.findChildren(Plot) if plot.isVisible() and plot.box.state["mouseEnabled"][0]]

    zooms = [plot.box.viewRange() if plot.zoomed else None for plot in plots()]
    opened = [section.heading.isChecked() for section in window.findChildren(Section)]
    yield
    for section, is_open in zip(window.findChildren(Section), opened, strict=False):
        section.heading.setChecked(is_open)
    if len(zooms) == len(plots()):
        for plot, zoom in zip(plots(), zooms, strict=True):
            if zoom:
                plot.zoom_to(*zoom)
