"""The Network tab: what the model is made of. Each kind of core has its own pages."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedLayout, QWidget

from splinefit_gui.base.language import phrase, tr
from splinefit_gui.models.cores.additive import Additive
from splinefit_gui.models.cores.bspline import BSpline
from splinefit_gui.models.cores.core import Core
from splinefit_gui.models.cores.equation import Equation
from splinefit_gui.models.cores.kernel import Kernel
from splinefit_gui.models.cores.network import Network
from splinefit_gui.models.cores.paper import PaperNetwork
from splinefit_gui.ui.flow import Flow
from splinefit_gui.ui.scene import Scene
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.tabs.network.basis import BasisPage
from splinefit_gui.ui.tabs.network.beside import BesidePage
from splinefit_gui.ui.tabs.network.landscape import LandscapePage
from splinefit_gui.ui.tabs.network.neurons import NeuronsPage
from splinefit_gui.ui.tabs.network.page import Page
from splinefit_gui.ui.tabs.network.paper import FigurePage, SamplesPage, TargetsPage
from splinefit_gui.ui.tabs.network.parameters import CorrelationsPage, ErrorMapPage
from splinefit_gui.ui.tabs.network.radial import RadialPage
from splinefit_gui.ui.tabs.network.terms import TermsPage
from splinefit_gui.ui.tabs.network.update import UpdatePage
from splinefit_gui.ui.tabs.view import View
from splinefit_gui.ui.unfolding import plain_parts, seen_by
from splinefit_gui.ui.widgets import Choice, button, column, exclusive_toggles, frame, label

PAGES: dict[str, tuple[str, type[Page]]] = {
    "neurons": (phrase("Neurons"), NeuronsPage),
    "update": (phrase("One update"), UpdatePage),
    "landscape": (phrase("Landscape"), LandscapePage),
    "figure": (phrase("Figure 1"), FigurePage),
    "basis": (phrase("Weights"), BasisPage),
    "radial": (phrase("Neurons"), RadialPage),
    "terms": (phrase("Terms"), TermsPage),
    "samples": (phrase("Table 1"), SamplesPage),
    "targets": (phrase("Table 2"), TargetsPage),
    "beside": (phrase("Beside a B-spline"), BesidePage),
    "error map": (phrase("Error map"), ErrorMapPage),
    "correlations": (phrase("Correlations"), CorrelationsPage),
}


def pages_for(scene: Scene, core: Core) -> list[str]:
    if isinstance(core, Network) and core.sizes[-1] == len(scene.data.outputs):
        is_trained_here = scene.method.watching.stepping is not None and len(core.sizes) > 2
        return ["neurons", "update", "landscape"] if is_trained_here else ["neurons"]
    if isinstance(core, Equation):
        return ["error map", "correlations"] if len(core.parameters) > 1 else []
    if isinstance(core, PaperNetwork):
        return ["figure", "basis", "samples", "targets", "beside"]
    if isinstance(core, Kernel | Additive):
        return ["radial" if isinstance(core, Kernel) else "terms"]
    return ["basis"] if isinstance(core, BSpline) else []


class NetworkTab(View):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.pages: dict[str, Page] = {}  # each is built when it is first shown
        self.stack, self.nothing = QStackedLayout(), label(tr("This model is not made of neurons."), "muted", wrap=True)
        self.nothing.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.stack.addWidget(self.nothing)
        texts = {name: tr(text) for name, (text, _) in PAGES.items()}
        self.buttons = exclusive_toggles(self, texts, partial(session.choose_view, "page"))
        self.member = Choice(tr("Part of the blend"), lambda k: session.choose_view("member", k)).roomy()
        self.step = button(
            tr("Step one sample"),
            session.step_sample,
            tip=tr("Makes the next update, and goes on to the sample after it."),
        )
        self.controls = frame(
            Flow(*self.buttons.values(), self.member, None, self.step, spacing=3, margin=(6, 2, 0, 0))
        )
        self.body = frame(self.stack)
        self.setLayout(column(self.controls, (self.body, 1), spacing=2))
        session.activity_changed.connect(self._follow_pause)

    @property
    def picture(self) -> QWidget:
        page = self.stack.currentWidget()
        return page.picture if isinstance(page, Page) else self

    def _follow_pause(self) -> None:
        if self.changed("can step", self.session.can_step_sample):
            self.refresh()

    def draw(self, scene: Scene) -> None:
        model, view = scene.model, self.session.view
        self.body.setVisible(model is not None)
        if model is None:
            return
        parts = plain_parts(model, scene.output)
        self.member.offer({k: f"{k + 1}. {part.core.label} {part.level}".strip() for k, part in enumerate(parts)})
        self.member.select(view.get("member"))
        self.member.setVisible(len(parts) > 1)
        part = parts[self.member.value]
        (scene, model), core = seen_by(scene, model, part), part.core
        # The pages that retrace the training know nothing of levels and groups.
        names = pages_for(scene, core)
        if part.encoding or (scene.groups and isinstance(core, Network)):
            names = names[:1]
        name = view["page"] if view.get("page") in names else next(iter(names), None)
        for each, widget in self.buttons.items():
            widget.setVisible(each in names and len(names) > 1)
            widget.setChecked(each == name)
        self.step.setVisible(self.session.can_step_sample and name != "landscape")
        if name is None:
            self.stack.setCurrentWidget(self.nothing)
            return
        if name not in self.pages:
            self.pages[name] = PAGES[name][1](self.session, self.refresh)
            self.stack.addWidget(self.pages[name])
        self.stack.setCurrentWidget(self.pages[name])
        self.pages[name].draw(scene, model, core)
