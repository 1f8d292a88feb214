"""For a projector: one plot fills the screen, over a line with the transport, the timeline and the error."""

from collections.abc import Mapping

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from splinefit_gui.base.language import tr
from splinefit_gui.fitting.core.steps import BETWEEN_NODES, TRAINING, VALIDATION
from splinefit_gui.reporting.numbers import number
from splinefit_gui.ui.app.stage import Stage
from splinefit_gui.ui.panels.progress import Timeline
from splinefit_gui.ui.scene import Scene
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.space.graphics import Graphics
from splinefit_gui.ui.tabs.history import HistoryView
from splinefit_gui.ui.widgets import action_button, column, frame, icon_button, label, row


def _error_of(scene: Scene) -> float | None:
    """At the iteration on show, on unseen points if there are any; or else that of the finished fit."""
    name = next((name for name in (VALIDATION, BETWEEN_NODES, TRAINING) if name in scene.history), None)
    if name and scene.iteration is not None:
        iterations, errors = scene.history[name].T
        if len(so_far := errors[iterations <= scene.iteration]):
            return float(so_far[-1])
    is_finished = not (scene.midway or scene.held or scene.compared)
    return scene.result.error if scene.result and is_finished else None


class Presentation(QWidget):
    def __init__(self, session: Session, graphics: Graphics, actions: Mapping[str, QAction]) -> None:
        """It shows the error curve if that was enlarged, and otherwise the tab."""
        super().__init__()
        self.session, self.error = session, label("", "heading")
        self.stage, self.history = Stage(session, graphics, actions, bare=True), HistoryView(session)
        buttons = [
            action_button(actions[name], "primary" if name == "fit" else "", text=False)
            for name in ("fit", "pause", "step", "draw")
        ]
        swap = icon_button("swap", tr("Show the error curve, or the plot"), self._swap)
        leave = icon_button("close", tr("Leave the presentation (Esc)"), actions["present"].trigger)
        strip = row(*buttons, (Timeline(session), 1), self.error, swap, leave, spacing=10)
        self.setLayout(column(frame(column((self.stage, 1), (self.history, 1), strip, margin=12), "card")))
        self.setMinimumSize(1, 1)
        session.scene_changed.connect(self._show)
        self._show()

    def _swap(self) -> None:
        self.session.choose_view("progress", "open" if self.stage.isHidden() else "large")

    def _show(self) -> None:
        scene, shows_errors = self.session.scene, self.session.view.get("progress") == "large"
        self.stage.setHidden(shows_errors)
        self.history.setVisible(shows_errors)
        error = _error_of(scene) if scene else None
        self.error.setText("" if error is None else f"RMSE {number(error, 3)}")
        self.error.setMinimumWidth(self.fontMetrics().horizontalAdvance("RMSE 0.0000000"))

    def error_curve(self) -> QWidget:
        self.session.choose_view("progress", "large")
        return self.history

    @property
    def picture(self) -> QWidget:
        return self.history if self.stage.isHidden() else self.stage.picture
