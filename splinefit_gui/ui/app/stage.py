"""The tabs, with the tools that work on their plots."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QStackedLayout, QTabBar, QWidget

from splinefit_gui.base.language import phrase, tr
from splinefit_gui.data.problem import usable_groups
from splinefit_gui.ui.panels.comparison import Comparison
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.space.graphics import Graphics
from splinefit_gui.ui.tabs.ask import AskTab
from splinefit_gui.ui.tabs.blank import BlankView
from splinefit_gui.ui.tabs.fit import FitTab
from splinefit_gui.ui.tabs.groups import GroupsView
from splinefit_gui.ui.tabs.network import NetworkTab
from splinefit_gui.ui.tabs.residuals import ResidualsTab
from splinefit_gui.ui.tabs.sweep import SweepTab
from splinefit_gui.ui.tabs.table import TableTab
from splinefit_gui.ui.tabs.view import View
from splinefit_gui.ui.widgets import Choice, action_button, column, frame, named, row

TABS: dict[str, Callable[..., View]] = {
    phrase("Fit"): FitTab,
    phrase("Residuals"): ResidualsTab,
    phrase("Ask"): AskTab,
    phrase("Network"): NetworkTab,
    phrase("Sweep"): SweepTab,
    phrase("Table"): TableTab,
}


class Stage(QWidget):
    def __init__(
        self, session: Session, graphics: Graphics, actions: Mapping[str, QAction], bare: bool = False
    ) -> None:
        """A `bare` stage shows the plots alone."""
        super().__init__()
        self.session, self.graphics, self._is_bare = session, graphics, bare
        self.tabs: dict[str, View] = {}  # each is built when it is first shown
        self.bar, self.pages = named(QTabBar(expanding=False, usesScrollButtons=False), tr("Views")), QStackedLayout()
        for name in TABS:
            self.bar.addTab(tr(name))
        self.bar.currentChanged.connect(lambda index: session.choose_view("tab", list(TABS)[index]))
        self.list = Choice(
            tr("Views"), lambda name: session.choose_view("tab", name), {name: tr(name) for name in TABS}
        ).roomy()
        self.output = Choice(tr("Output on show"), lambda k: session.look_at(output=k)).roomy()
        self.group = Choice(tr("Group on show"), partial(session.choose_view, "group")).roomy()
        self.all_groups: GroupsView | None = None
        self._actions = actions
        self.tools = {name: action_button(actions[name]) for name in ("draw", "exclude")}
        self.top = row(
            self.bar, self.list, None, self.group, self.output, *self.tools.values(), margin=(4, 0, 0, 0), spacing=3
        )
        self.blank = BlankView(session)
        self.nothing = QWidget()
        self.comparison = Comparison(session)
        top = frame(self.top)
        self.pages.addWidget(self.nothing)
        self.pages.addWidget(self.blank)
        self.setLayout(column(top, (self.pages, 1), self.comparison, spacing=2))
        top.setHidden(bare)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setMinimumSize(1, 1)
        session.scene_changed.connect(self._show)
        self._show()

    def resizeEvent(self, _: QResizeEvent | None = None) -> None:
        """The tools give up their text first; then the tabs become a list."""
        styles = Qt.ToolButtonStyle
        for squeeze in range(3):
            for tool in self.tools.values():
                tool.setToolButtonStyle(styles.ToolButtonIconOnly if squeeze else styles.ToolButtonTextBesideIcon)
            self.bar.setVisible(squeeze < 2)
            self.list.setVisible(squeeze == 2)
            self.top.invalidate()
            if self.top.sizeHint().width() <= self.width():
                break

    def _show_groups(self) -> None:
        session, problem = self.session, self.session.state.problem
        names = usable_groups(problem.source) if problem and session.group is not None else {}
        if self.group.isHidden() == bool(names):
            self.group.setVisible(bool(names))
            self.resizeEvent()
        if names:
            every = {None: tr("All groups")} if session.view["tab"] == "Fit" else {}
            self.group.offer({**every, **{name: name for name in names}})
            self.group.select(None if session.shows_all_groups else session.group)

    def _show(self) -> None:
        session, scene, problem = self.session, self.session.scene, self.session.state.problem
        outputs = scene.data.outputs if scene else ()
        if self.output.isHidden() == (len(outputs) > 1):
            self.output.setVisible(len(outputs) > 1)
            self.resizeEvent()
        if len(outputs) > 1:
            self.output.offer(dict(enumerate(outputs)))
            self.output.select(session.output)
        if session.view.get("tab") not in TABS:
            session.view["tab"] = "Fit"
        name = session.view["tab"]
        self.bar.setCurrentIndex(list(TABS).index(name))
        self.list.select(name)
        self._show_groups()
        if session.shows_all_groups:
            if self.all_groups is None:
                self.all_groups = GroupsView(session, self._actions)
                self.pages.addWidget(self.all_groups)
            self.pages.setCurrentWidget(self.all_groups)
            return
        if scene is None:
            self.pages.setCurrentWidget(self.blank if problem and problem.is_blank else self.nothing)
            return
        self.pages.setCurrentWidget(self.tab(name))

    def tab(self, name: str) -> View:
        if name not in self.tabs:
            tab = self.tabs[name] = FitTab(self.session, self.graphics) if name == "Fit" else TABS[name](self.session)
            if self._is_bare and tab.controls:
                tab.controls.hide()
            self.pages.addWidget(tab)
        return self.tabs[name]

    @property
    def picture(self) -> QWidget:
        shown = self.pages.currentWidget()
        return shown.picture if isinstance(shown, View) else shown
