"""The parts of a view that can each be a figure."""

from functools import partial

from PySide6.QtWidgets import QWidget

from splinefit_gui.base.language import tr
from splinefit_gui.project.looks import Page
from splinefit_gui.ui.plotting.diagram import Diagram
from splinefit_gui.ui.plotting.pictures import paint_view
from splinefit_gui.ui.plotting.plot import Plot
from splinefit_gui.ui.plotting.standings import Standings
from splinefit_gui.ui.printing.drawing import drawing_of
from splinefit_gui.ui.printing.figure import paint_figure
from splinefit_gui.ui.printing.files import Paint
from splinefit_gui.ui.space.space import SpacePlot

_PANELS = (Plot, SpacePlot, Diagram, Standings)


def panels_in(view: QWidget) -> list[QWidget]:
    """A strip goes with the plot above it."""
    found = [each for each in (view, *view.findChildren(QWidget)) if isinstance(each, _PANELS) and each.isVisible()]
    return [each for each in found if not (isinstance(each, Plot) and each.leader)]


def panel_at(widget: QWidget | None) -> QWidget | None:
    while widget is not None and not isinstance(widget, _PANELS):
        widget = widget.parentWidget()
    return widget.leader if isinstance(widget, Plot) and widget.leader else widget


def main_panel(view: QWidget) -> QWidget:
    """Of the data beside the fit, the fit."""
    panels = panels_in(view) or [view]
    return panels[-1] if len(panels) == 2 else panels[0]


def panel_name(panel: QWidget) -> str:
    if not isinstance(panel, _PANELS):
        return tr("The whole view, as on screen")
    name, part = panel.accessibleName(), panel.part if isinstance(panel, Plot) else ""
    return name if part in name else f"{name}: {part}"


def painting_of(panel: QWidget, page: Page) -> Paint:
    if not isinstance(panel, _PANELS):
        return partial(paint_view, panel)
    drawing = drawing_of(panel, page.with_residuals)
    return lambda painter, area: paint_figure(painter, drawing, page, area)
