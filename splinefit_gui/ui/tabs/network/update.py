"""The next update of a paused gradient descent, worked out."""

from collections.abc import Callable

from PySide6.QtGui import QResizeEvent

from splinefit_gui.base.language import tr
from splinefit_gui.models.cores.network import Network
from splinefit_gui.models.model import Model
from splinefit_gui.ui.flow import Flow
from splinefit_gui.ui.scene import Scene
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.tabs.network.page import Page
from splinefit_gui.ui.tabs.network.worked import MOST_LISTED_NEURONS, WorkedUpdate
from splinefit_gui.ui.theme import theme
from splinefit_gui.ui.widgets import (
    Choice,
    WrappingButton,
    column,
    frame,
    hint,
    rich_label,
    scrolled,
)


class UpdatePage(Page):
    def __init__(self, session: Session, refresh: Callable[[], None]) -> None:
        super().__init__(session, refresh)
        self.neuron = Choice(tr("Neuron"), lambda k: session.choose_view("neuron", k)).roomy()
        self.begin = WrappingButton(tr("Start gradient descent, paused at epoch 0"), self._begin)
        self.remark, self.picture = hint(), rich_label()
        self.working = self.picture
        self.working.setAccessibleName(tr("The worked update"))
        self.working.setContentsMargins(6, 4, 6, 4)
        self.sheet = scrolled(frame(column(self.working, None)))
        self.setLayout(
            column(
                frame(Flow(self.neuron, (self.remark, 1), margin=(6, 2, 0, 0))),
                self.begin,
                (self.sheet, 100),
                None,
                spacing=4,
            )
        )

    def resizeEvent(self, _: QResizeEvent) -> None:
        self.refresh()

    def _begin(self) -> None:
        scene = self.session.scene
        assert scene and scene.method.watching.stepping
        gesture = object()
        self.session.document.configure({**scene.method.watching.stepping}, scene.request.method, gesture)
        self.session.fit(paused=True, gesture=gesture)

    def draw(self, scene: Scene, model: Model, network: Network) -> None:
        sample = self.session.next_sample()
        for widget in (self.neuron, self.sheet):
            widget.setVisible(sample is not None)
        self.begin.setVisible(sample is None)
        if sample is None:
            self.remark.setText(tr("While gradient descent is paused, this page works through its next update."))
            return
        self.remark.setText(
            "" if model.scaling.is_identity else tr("The numbers are scaled, as the network sees them.")
        )
        self.neuron.offer(
            {k: tr("Neuron {number}", number=k + 1) for k in range(min(network.sizes[1], MOST_LISTED_NEURONS))}
        )
        self.neuron.select(self.session.view.get("neuron"))
        worked = WorkedUpdate(sample, self.neuron.value, scene.output, (theme().muted, theme().tint))
        line = self.fontMetrics().height()
        self.working.setMinimumWidth(30 * line)  # for its table
        self.working.setText(worked.html(side_by_side=self.width() > 30 * line))
