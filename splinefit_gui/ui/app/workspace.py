"""The working screen: data and method on the left, tabs over the error curve, result and runs on the right."""

from collections.abc import Callable

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QSplitter, QStackedLayout, QTabBar, QWidget

from splinefit_gui.base.language import phrase, tr
from splinefit_gui.ui.panels.data import DataPanel
from splinefit_gui.ui.panels.method import MethodPanel
from splinefit_gui.ui.panels.result import ResultPanel
from splinefit_gui.ui.panels.runs import RunsPanel
from splinefit_gui.ui.preferences import preference, remember
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.space.graphics import Graphics
from splinefit_gui.ui.tabs.fit import FitTab
from splinefit_gui.ui.tabs.history import HistoryView
from splinefit_gui.ui.tabs.network import NetworkTab
from splinefit_gui.ui.tabs.residuals import ResidualsTab
from splinefit_gui.ui.tabs.slices import SlicesTab
from splinefit_gui.ui.tabs.sweep import SweepTab
from splinefit_gui.ui.tabs.table import TableTab
from splinefit_gui.ui.tabs.view import View
from splinefit_gui.ui.widgets import Choice, action_button, column, frame, named, row, scrolled

TABS: dict[str, Callable[..., View]] = {
    phrase("Fit"): FitTab,
    phrase("Residuals"): ResidualsTab,
    phrase("Slices"): SlicesTab,
    phrase("Network"): NetworkTab,
    phrase("Sweep"): SweepTab,
    phrase("Table"): TableTab,
}


def _splitter(orientation: Qt.Orientation, *parts: tuple[QWidget, int, int]) -> QSplitter:
    splitter = QSplitter(orientation, handleWidth=8)
    for position, (widget, _, stretch) in enumerate(parts):
        splitter.addWidget(widget)
        splitter.setStretchFactor(position, stretch)
    splitter.setSizes([size for _, size, _ in parts])
    return splitter


class Workspace(QWidget):
    def __init__(
        self,
        session: Session,
        graphics: Graphics,
        exclude: QAction,
        review: Callable[[], None],
        reload: Callable[[], None],
    ) -> None:
        super().__init__()
        self.session, self.graphics = session, graphics
        self.data, self.method = DataPanel(session, review, reload), MethodPanel(session)
        self.result, self.runs, self.history = ResultPanel(session), RunsPanel(session), HistoryView(session)
        self.bar, self.pages = (
            named(
                QTabBar(expanding=False, usesScrollButtons=False, elideMode=Qt.TextElideMode.ElideRight), tr("Views")
            ),
            QStackedLayout(),
        )
        self.tabs: dict[str, View] = {}  # each is built when it is first shown
        for name in TABS:
            self.bar.addTab(tr(name))
        self.bar.currentChanged.connect(lambda index: self.show_tab(list(TABS)[index]))
        self.output = Choice(tr("Output on show"), lambda k: session.look_at(output=k)).roomy()
        top = row(
            (self.bar, 1),
            self.output,
            action_button(exclude, text=self.fontMetrics().height() < 21),
            margin=(4, 0, 0, 0),
        )
        line = self.fontMetrics().height()
        side = max(16.5 * line, 236)
        left = frame(
            column(scrolled(frame(column(self.data, self.method, None, spacing=14, margin=11))), margin=1), "card"
        )
        plots = frame(column(top, (self.pages, 1), spacing=2, margin=(4, 2, 6, 6)), "card")
        result = frame(column(scrolled(frame(column(self.result, margin=11))), margin=1), "card")
        vertical = Qt.Orientation.Vertical
        self.splitters = {
            "middle": _splitter(vertical, (plots, 490, 4), (frame(column(self.history, margin=5), "card"), 150, 1)),
            "right": _splitter(
                vertical, (result, 440, 2), (frame(column(self.runs, margin=(11, 8, 8, 6)), "card"), 200, 1)
            ),
        }
        self.splitters["columns"] = _splitter(
            Qt.Orientation.Horizontal,
            (left, round(side), 0),
            (self.splitters["middle"], 700, 1),
            (self.splitters["right"], round(min(side + 4 * line, 330)), 0),
        )
        for name, splitter in self.splitters.items():
            splitter.restoreState(preference(f"layout/{name}", QByteArray()))
            splitter.splitterMoved.connect(
                lambda *_, name=name: remember(f"layout/{name}", self.splitters[name].saveState())
            )
        self.setLayout(column(self.splitters["columns"], margin=(8, 5, 8, 8)))
        session.scene_changed.connect(self._show_outputs)
        self._show_outputs()
        self.show_tab(session.view.get("tab", "Fit"))

    def _show_outputs(self) -> None:
        outputs = self.session.scene.data.outputs if self.session.scene else ()
        self.output.setVisible(len(outputs) > 1)
        if len(outputs) > 1:
            self.output.offer(dict(enumerate(outputs)))
            self.output.select(self.session.output)

    def show_tab(self, name: str) -> None:
        name = self.session.view["tab"] = name if name in TABS else "Fit"
        if name not in self.tabs:
            self.tabs[name] = FitTab(self.session, self.graphics) if name == "Fit" else TABS[name](self.session)
            self.pages.addWidget(self.tabs[name])
        self.pages.setCurrentWidget(self.tabs[name])
        self.bar.setCurrentIndex(list(TABS).index(name))

    @property
    def picture(self) -> QWidget:
        """What Export takes as the plot: the error curve if it has the focus, or else the tab's."""
        return self.history if self.history.plot.hasFocus() else self.tabs[list(TABS)[self.bar.currentIndex()]].picture
