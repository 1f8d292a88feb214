"""Saving and opening projects, and the autosave that outlives a crash."""

import uuid
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QLockFile, QObject, QTimer, Signal
from PySide6.QtWidgets import QMessageBox, QWidget

from splinefit_gui.base.language import tr
from splinefit_gui.base.paths import stamp_of, user_folder
from splinefit_gui.project.document import State
from splinefit_gui.project.storage import SUFFIX, load_project, save_project
from splinefit_gui.ui.dialogs.files import ask_where
from splinefit_gui.ui.notice import Notice, Offer
from splinefit_gui.ui.preferences import remember_file
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.tasks import Task

AUTOSAVE_MILLISECONDS = 5000


def _lock(path: Path) -> QLockFile | None:
    """A lock that a dead process left behind does not count, which is how a crash is recognised."""
    lock = QLockFile(f"{path}.lock")
    lock.setStaleLockTime(0)
    return lock if lock.tryLock(0) else None


class Projects(QObject):
    opened = Signal()
    saved = Signal()

    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self.window, self.session, self.document = window, session, session.document
        self._folder = user_folder("data") / "recovery"
        with suppress(OSError):  # the first autosave reports it
            self._folder.mkdir(parents=True, exist_ok=True)
        self.recovery = self._folder / f"{uuid.uuid4().hex}{SUFFIX}"
        self._own_lock = _lock(self.recovery)
        self._autosaving: Task | None = None
        self._saving: Task | None = None
        self._stamp: object = None  # of the project's file, as this window last read or wrote it
        self._timer = QTimer(self, singleShot=True, interval=AUTOSAVE_MILLISECONDS)
        self._timer.timeout.connect(self.autosave)
        session.document_changed.connect(self._schedule)

    def _schedule(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _writer(self, path: Path | str) -> Callable[[], State]:
        state, view = self.session.state, {**deepcopy(self.session.view), "pace": self.session.pace}

        def write() -> State:
            save_project(path, state, view)
            return state

        return write

    def autosave(self) -> None:
        if self._autosaving and not self._autosaving.ended:
            self._schedule()
        elif self.document.has_unsaved_work:
            self._autosaving = self.session.attempt(self._writer(self.recovery))
        else:
            self.recovery.unlink(missing_ok=True)

    def save(self, ask: bool = False, then: Callable[[], Any] | None = None) -> None:
        if self._saving:
            self._saving.thread.join()  # an earlier save must not land on top of this one
        path = self.document.path
        if path and not ask and stamp_of(path) not in (None, self._stamp):
            answer = self._ask_about_newer(path)
            if answer == QMessageBox.StandardButton.Cancel:
                return
            ask = answer == QMessageBox.StandardButton.No
        if ask or not path:
            path = ask_where(
                self.window, tr("Save the project"), Path(path or "fit").stem, {SUFFIX: tr("SplineFit project")}
            )
        if not path:
            return

        write = self._writer(path)

        def write_and_stamp() -> State:
            state = write()
            self._stamp = stamp_of(path)
            return state

        def mark_saved(state: State) -> None:
            self.document.saved_state, self.document.path = state, path
            remember_file(path)
            self.saved.emit()
            self.autosave()
            if then:
                then()

        self._saving = self.session.attempt(write_and_stamp, mark_saved)

    def _ask_about_newer(self, path: str) -> QMessageBox.StandardButton:
        buttons = QMessageBox.StandardButton
        question = tr(
            "{name} has been changed by another window or program. Replace it? Choose No to save under another name.",
            name=Path(path).name,
        )
        return QMessageBox.question(
            self.window, "SplineFit", question, buttons.Yes | buttons.No | buttons.Cancel, buttons.No
        )

    def after_asking(self, proceed: Callable[[], Any]) -> None:
        """Call `proceed` once no unsaved work would be lost, or the user has let it go."""
        buttons = QMessageBox.StandardButton
        answer = buttons.Discard
        if self.document.has_unsaved_work:
            answer = QMessageBox.question(
                self.window,
                "SplineFit",
                tr("Save your work first?"),
                buttons.Save | buttons.Discard | buttons.Cancel,
                buttons.Save,
            )
        if answer == buttons.Save:
            self.save(then=proceed)
        elif answer == buttons.Discard:
            proceed()

    def new(self) -> None:
        self.after_asking(lambda: self.session.begin_anew(State(), {}))

    def _load(self, path: str, loaded: Callable[[], Any]) -> None:
        stamp = stamp_of(path)

        def show(state: State, view: dict[str, Any]) -> None:
            self.session.noticed.emit(None)
            self.session.begin_anew(state, view, path)
            self._stamp = stamp
            loaded()
            self.opened.emit()

        self.session.attempt(lambda: load_project(path), lambda project: self.after_asking(partial(show, *project)))

    def open(self, path: str) -> None:
        self._load(path, lambda: remember_file(path))

    def offer_recovery(self) -> None:
        for path in sorted(self._folder.glob(f"[!.]*{SUFFIX}"), key=lambda path: -path.stat().st_mtime):
            if path != self.recovery and (lock := _lock(path)):
                lock.unlock()
                actions: list[Offer] = [
                    (tr("Recover"), partial(self._load, str(path), partial(self._adopt, path))),
                    (tr("Discard"), path.unlink),
                ]
                text = tr("SplineFit did not close properly last time. Your work was kept.")
                self.session.noticed.emit(Notice(text, "warning", actions, lasting=True))
                return

    def _adopt(self, path: Path) -> None:
        self.document.saved_state, self.document.path = State(), None
        path.replace(self.recovery)

    def close(self) -> None:
        self._timer.stop()
        if self._saving:
            self._saving.thread.join()
        self.session.close()
        self.recovery.unlink(missing_ok=True)
        if self._own_lock:
            self._own_lock.unlock()
