"""The Ask tab: slices to explore, and a page for each kind of question."""

from PySide6.QtWidgets import QStackedLayout, QWidget

from splinefit_gui.base.language import tr
from splinefit_gui.reporting.answers.kinds import KINDS
from splinefit_gui.ui.flow import Flow
from splinefit_gui.ui.scene import Scene
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.tabs.ask.questions import QuestionView
from splinefit_gui.ui.tabs.ask.slices import SlicesView
from splinefit_gui.ui.tabs.view import View
from splinefit_gui.ui.widgets import column, exclusive_toggles, frame

_SLICES = "slices"


class AskTab(View):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.slices, self.questions, self.pages = SlicesView(session), QuestionView(session), QStackedLayout()
        texts = {_SLICES: tr("Slices")} | {name: tr(kind.label) for name, kind in KINDS.items()}
        tips = {_SLICES: tr("A curve for each input, through a point that you move.")}
        tips |= {name: tr(kind.help) for name, kind in KINDS.items()}
        self.modes = exclusive_toggles(self, texts, self._choose, tips)
        self.controls = frame(Flow(*self.modes.values(), spacing=3, margin=(6, 2, 0, 0)))
        self.setLayout(column(self.controls, (self.pages, 1), spacing=2))
        for page in (self.slices, self.questions):
            self.pages.addWidget(page)

    @property
    def picture(self) -> QWidget:
        return self.questions.picture if self.questions.isVisible() else self.slices.picture

    def _choose(self, name: str) -> None:
        self.session.choose_view("ask", name)
        if name in KINDS and not KINDS[name].needs_values and self.questions.position is None:
            self.questions.change()  # a click is all that such a question takes

    def draw(self, scene: Scene) -> None:
        offered = {name: bool(scene.numbers) or name in ("output", "best") for name in KINDS}
        offered |= {_SLICES: True, "importance": scene.inputs > 1}
        if not offered.get(name := self.session.view.get("ask", _SLICES)):
            name = self.session.view["ask"] = _SLICES
        for own, button in self.modes.items():
            button.setVisible(offered[own])
        self.modes[name].setChecked(True)
        self.pages.setCurrentWidget(self.slices if name == _SLICES else self.questions)
