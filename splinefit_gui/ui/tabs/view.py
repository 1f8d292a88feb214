"""A view draws the session's scene, and only while it can be seen."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from splinefit_gui.ui.scene import Scene
from splinefit_gui.ui.session import Session


class View(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.plots: QWidget | None = None  # where controls surround them
        self.controls: QWidget | None = None  # those that a presentation does without
        self._seen: dict[str, tuple[object, ...]] = {}
        self._drawn: Scene | None = None
        session.scene_changed.connect(self._follow)

    @property
    def picture(self) -> QWidget:
        """The part that Export takes as the plot."""
        return self.plots or self

    def suits(self, scene: Scene) -> bool:
        return True

    def draw(self, scene: Scene) -> None:
        raise NotImplementedError

    def _follow(self) -> None:
        if self.session.scene is not self._drawn:
            self.refresh()

    def refresh(self) -> None:
        scene = self.session.scene
        if scene and self.isVisible() and self.suits(scene):
            self._drawn = scene
            self.draw(scene)

    def changed(self, part: str, *key: object) -> bool:
        """Whether `key` differs from the last call for `part`, so that frames redraw only what moved."""
        before, self._seen[part] = self._seen.get(part), key
        return before != key

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()
