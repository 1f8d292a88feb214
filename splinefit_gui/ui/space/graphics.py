"""The window's one OpenGL renderer, which exists only after the probe has passed."""

from collections.abc import Iterator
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
            self._asked = True
            platform = QGuiApplication.platformName()
            self.session.start(lambda _: opengl_problem(platform), self._probed)

    def _probed(self, task: Task) -> None:
        self.problem = task.value or ""
        self._get_ready(self._first_uses())

    def _first_uses(self) -> Iterator[None]:
        """A driver compiles each program when it is first used, and all at once would stall the window."""
        if not self.problem:
            from splinefit_gui.ui.space.renderer import KINDS, Renderer

            self._renderer = Renderer()
            self.problem = "" if self._renderer.works else tr(NO_OPENGL)
            for kind in KINDS:
                yield
                self._renderer.draws_a_triangle(kind)
        yield
        self.known = True
        self.settled.emit()

    def _get_ready(self, steps: Iterator[None]) -> None:
        if next(steps, False) is None:  # as a task, so that whoever waits for the session waits for this too
            self.session.start(lambda _: None, lambda _: self._get_ready(steps))

    def renderer(self) -> "Renderer | None":
        self.probe()
        return self._renderer if self.known and not self.problem else None

    def release(self) -> None:
        if self._renderer:
            self._renderer.release()
