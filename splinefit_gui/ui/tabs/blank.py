"""An empty plot, on which the first points are drawn."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from splinefit_gui.base.language import phrase, tr
from splinefit_gui.data.problem import TableSource
from splinefit_gui.ui.plotting.hands import Hands
from splinefit_gui.ui.plotting.plot import Plot
from splinefit_gui.ui.scene import Quantity
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.widgets import column, hint

_SPANS = (0.0, 10.0), (0.0, 10.0)


class BlankView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.plot = session, Plot(phrase("Empty plot"))
        self.hands = Hands(self.plot, session, lambda _: None)
        self.plot.box.sigRangeChanged.connect(self._hand_over_axes)
        self.setLayout(
            column(hint(tr("Click to add a point, or drag to sketch a curve.")), (self.plot, 1), margin=(0, 6, 0, 0))
        )

    def _hand_over_axes(self) -> None:
        """The first point then appears where it was put."""
        self.session.canvas = (self.plot.across, self.plot.up, 0.0), tuple(map(tuple, self.plot.box.viewRange()))

    def showEvent(self, _: QShowEvent) -> None:
        if (problem := self.session.state.problem) and isinstance(problem.source, TableSource):
            chosen = problem.source.selection
            self.plot.label(Quantity(chosen.inputs[0]), Quantity(chosen.outputs[0]))
            across, up = self.session.canvas[1] if self.session.canvas else _SPANS
            self.plot.home(across, up, reset=True)
            self._hand_over_axes()
