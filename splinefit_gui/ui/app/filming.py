"""Steps through the timeline and takes a picture at each stop, a turn of the event loop apart."""

import numpy as np
from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from splinefit_gui.base.language import tr
from splinefit_gui.ui.notice import Notice, saved_notice
from splinefit_gui.ui.panels.progress import moment_text
from splinefit_gui.ui.plotting.animation import MOST_FRAMES, frame_of, save_animation
from splinefit_gui.ui.session import Session


class Filming(QObject):
    def __init__(self, picture: QWidget, session: Session, path: str) -> None:
        super().__init__(picture)  # it ends with the view that it films
        self.picture = picture
        self.session = session
        self.path = path
        self.size = picture.size()
        self.run = session.state.run
        kept = [iteration for iteration, _ in session.checkpoints]
        picks = np.linspace(0, len(kept) - 1, min(len(kept), MOST_FRAMES - 1)).round().astype(int)
        self.stops: list[int | None] = [*(kept[k] for k in picks), None]
        self.frames: list[QImage] = []
        self.timer = QTimer(self, interval=1)
        self.timer.timeout.connect(self._shoot)
        self.timer.start()
        session.scrub(self.stops[0])
        session.noticed.emit(Notice(tr("Recording the timeline…"), "busy", [(tr("Cancel"), self._end)]))

    def _end(self) -> None:
        self.timer.stop()
        self.deleteLater()
        self.session.noticed.emit(None)
        self.session.scrub(None)

    def _shoot(self) -> None:
        session, scene, path = self.session, self.session.scene, self.path
        if (
            scene is None
            or self.run is None
            or session.state.run is not self.run
            or session.fitting
            or not self.picture.isVisible()
        ):
            self._end()
            session.noticed.emit(Notice(tr("The view changed while it was being recorded, so nothing was saved.")))
            return
        if session.tasks:  # some views work their picture out in the background
            return
        iteration = self.stops[len(self.frames)]
        last = max(self.run.result.summary.iterations, self.run.checkpoints[-1][0])
        self.frames.append(
            frame_of(self.picture, moment_text(scene, last if iteration is None else iteration), self.size)
        )
        if len(self.frames) < len(self.stops):
            session.scrub(self.stops[len(self.frames)])
            return
        self._end()
        frames = self.frames

        session.attempt(lambda: save_animation(frames, path), lambda _: session.noticed.emit(saved_notice(path)))
