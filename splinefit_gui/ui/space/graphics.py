"""The window's one OpenGL renderer, which exists only after the probe has passed."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QGuiApplication

from splinefit_gui.base.language import tr
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.space.opengl import NO_OPENGL, opengl_problem
from splinefit_gui.ui.tasks import Task

if TYPE_CHECKING:
    from splinefit_gui.ui.space.renderer import Renderer


class Graphics(QObject):
    settled = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session, self.problem = session, ""
        self.known = self._asked = False
        self._renderer: Renderer | None = None

    def probe(self) -> None:
        if not self._asked:
            self._asked, platform = True, QGuiApplication.platformName()
            self.session.start(lambda _: opengl_problem(platform), self._probed)

    def _probed(self, task: Task) -> None:
        self.known, self.problem = True, task.value or ""
        self.settled.emit()

    def renderer(self) -> "Renderer | None":
        self.probe()
        if self.known and not self.problem and self._renderer is None:
            from splinefit_gui.ui.space.renderer import Renderer

            self._renderer = Renderer()
            if not self._renderer.works:
                self.problem = tr(NO_OPENGL)
        return None if self.problem else self._renderer

    def release(self) -> None:
        if self._renderer:
            self._renderer.release()
