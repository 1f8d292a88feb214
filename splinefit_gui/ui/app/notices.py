"""A sentence that floats over the foot of the window, so that nothing moves for it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QFrame, QWidget

from splinefit_gui.base.language import tr
from splinefit_gui.data.problem import Problem, TableSource
from splinefit_gui.fitting.driver import Request
from splinefit_gui.ui.flow import Flow
from splinefit_gui.ui.notice import Notice
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.widgets import button, clear, frame, icon_button, label, restyle, row

_QUICK_MILLISECONDS = 250
_CHOOSING_MILLISECONDS = 10_000
_GLANCE_MILLISECONDS = 3000  # for any good news
_CHARACTER_MILLISECONDS = 60


def _origin(problem: Problem | None) -> object:
    """The same, whichever of a table's columns are chosen."""
    source = problem and problem.source
    return source.table if isinstance(source, TableSource) else source


class NoticeBar(QFrame):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self.setObjectName("toast")
        self.text, self.buttons = label(wrap=True), row()
        self.words = Flow(self.text, None, frame(self.buttons), spacing=12)
        self.strip = frame(
            row((frame(self.words), 1), icon_button("close", tr("Dismiss"), self._dismiss), margin=(12, 6, 6, 6)),
            "busy",
        )
        self.setLayout(row(self.strip))
        self._patience = QTimer(self, singleShot=True, interval=_QUICK_MILLISECONDS)
        self._patience.timeout.connect(self._appear)
        self._fading = QTimer(self, singleShot=True)
        self._fading.timeout.connect(self._dismiss)
        self._shown: Notice | None = None
        self._lasting: Notice | None = None
        self.session, self._about = session, self._subject(session)
        session.noticed.connect(self._show)
        session.document_changed.connect(self._drop_if_outdated)
        parent.installEventFilter(self)
        self.hide()

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and self.isVisible():
            self._appear()
        return False

    def _appear(self) -> None:
        parent, line = self.parentWidget(), self.fontMetrics().height()
        assert parent
        self.show()
        self.words.invalidate()
        width = min(self.words.sizeHint().width() + 3 * line + 12, parent.width() - 24, 60 * line)
        height = max(self.words.heightForWidth(width - 2 * line - 26), line + 8) + 14
        self.setGeometry((parent.width() - width) // 2, parent.height() - height - 4 * line, width, height)
        self.raise_()

    def _dismiss(self) -> None:
        if self._shown is self._lasting:
            self._lasting = None
        self._show(None)

    @staticmethod
    def _subject(session: Session) -> tuple[Problem | None, Request]:
        return session.state.problem, session.state.request

    def _drop_if_outdated(self) -> None:
        """A complaint ends with any change, and an offer with the table or the method."""
        is_complaint = self._shown and self._shown.style == "bad" and not self._shown.actions
        is_offer = self._shown and self._shown.style == "info" and not self._shown.lasting
        now = self._subject(self.session)
        (problem, request), (old_problem, old_request) = now, self._about
        has_moved_on = request.method != old_request.method or _origin(problem) != _origin(old_problem)
        if (is_complaint and now != self._about) or (is_offer and has_moved_on):
            self._show(None)

    def _act(self, action: Callable[[], Any]) -> None:
        self._dismiss()
        action()

    def _show(self, notice: Notice | None) -> None:
        if notice and notice.lasting:
            self._lasting = notice
        self._shown = notice = notice or self._lasting
        self._about = self._subject(self.session)
        self._patience.stop()
        self._fading.stop()
        self.hide()
        clear(self.buttons)
        if notice is None:
            return
        self.text.setText(notice.text)
        self.strip.setObjectName(notice.style)
        restyle(self.strip)
        for text, action in notice.actions:
            self.buttons.addWidget(added := button(text, partial(self._act, action)))
            added.show()
        if notice.style == "busy":  # quick work ends before its notice would flash by
            self._patience.start()
        else:
            self._appear()
        if notice.style in ("good", "info") and not notice.lasting:  # it covers controls, so even an offer ends
            self._fading.start(
                _GLANCE_MILLISECONDS
                + _CHARACTER_MILLISECONDS * len(notice.text)
                + _CHOOSING_MILLISECONDS * len(notice.actions)
            )
