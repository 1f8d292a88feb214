"""The Residuals tab: against each input and the prediction, as a histogram, and predicted against measured."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from splinefit_gui.base.language import phrase, tr
from splinefit_gui.ui.plotting.curves import steady_limit
from splinefit_gui.ui.plotting.plot import Plot
from splinefit_gui.ui.plotting.rows import RowMarks
from splinefit_gui.ui.scene import Quantity, Scene
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.tabs.fit import ParityView
from splinefit_gui.ui.tabs.view import View
from splinefit_gui.ui.theme import colour, theme
from splinefit_gui.ui.widgets import column, frame, scrolled, tight_grid


class ResidualsTab(View):
    def __init__(self, session: Session, most_inputs: int = 24) -> None:
        super().__init__(session)
        self.most_inputs = most_inputs
        self.parity, self.histogram = ParityView(session), Plot(phrase("Histogram of the residuals"))
        self.parity.legend.hide()
        self.bars = self.histogram.add(
            pg.BarGraphItem(x0=[], width=1, height=[], brush=colour(theme().bad, 0.6), pen=theme().surface)
        )
        self.against: list[RowMarks] = []  # the prediction, then each input
        self._limit = 0.0
        self.grid = tight_grid()
        self.plots = frame(self.grid)
        self.setLayout(column(scrolled(self.plots)))

    def _arrange(self, count: int, columns: int) -> None:
        while len(self.against) < count:
            self.against.append(RowMarks(Plot(phrase("Residuals")), self.session, theme().bad))
            self.against[-1].plot.rule(0)
        widgets: list[QWidget] = [self.parity, self.histogram, *(marks.plot for marks in self.against)]
        for position, widget in enumerate(widgets):
            self.grid.removeWidget(widget)
            widget.setMinimumHeight(9 * self.fontMetrics().height())
            if position < count + 2:
                self.grid.addWidget(widget, *divmod(position, columns))
            widget.setVisible(position < count + 2)
        for k in range(len(widgets)):
            self.grid.setColumnStretch(k, int(k < columns))
            self.grid.setRowStretch(k, int(k * columns < count + 2))

    def resizeEvent(self, _: QResizeEvent) -> None:
        self.refresh()

    def draw(self, scene: Scene) -> None:
        count = min(scene.inputs, self.most_inputs) + 1
        fresh = self.changed("axes", scene.subject, scene.output, scene.floors)
        columns = int(np.clip(self.width() // (15 * self.fontMetrics().height()), 1, 2 if count <= 2 else 3))
        if self.changed("count", count, columns):
            self._arrange(count, columns)
        residuals = (scene.y - scene.fitted)[~scene.excluded]
        self._limit = limit = steady_limit(residuals, self._limit if scene.moving else 0.0)
        for k, marks in enumerate(self.against[:count], -1):
            across = Quantity(tr("predicted"), scene.target.log) if k < 0 else scene.input(k)
            marks.plot.part = "" if k < 0 else across.name
            marks.plot.label(across, Quantity(tr("residual")))
            marks.plot.home(
                scene.target_span() if k < 0 else scene.span(k, 0.04),
                (-limit, limit),
                fresh,
            )

            def place(
                x: np.ndarray, y: np.ndarray, k: int = k, across: Quantity = across
            ) -> tuple[np.ndarray, np.ndarray]:
                fitted = scene.fitted if x is scene.cloud.x else scene.predict(x)
                return across.to_plot(fitted if k < 0 else x[:, k]), y - fitted

            marks.show(scene, place, scene.model)
        bins = int(np.clip(2 * np.sqrt(len(residuals)), 9, 41)) | 1
        counts, edges = np.histogram(residuals[np.isfinite(residuals)] / limit, bins, (-1, 1))
        self.bars.setOpts(x0=edges[:-1] * limit, width=2 * limit / bins, height=counts)
        self.histogram.label(
            Quantity(tr("residual")), Quantity(tr("rows") if len(scene.y) == len(scene.data) else tr("rows drawn"))
        )
        self.histogram.home((-limit, limit), (0, 1.1 * max(counts.max(), 1)), fresh)
