"""The strip across the top: the main actions, the pace, progress and notices."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox, QFrame, QMenu, QProgressBar, QToolButton, QWidget

from splinefit_gui.base.language import tr
from splinefit_gui.fitting.core.settings import significant
from splinefit_gui.ui.session import Notice, Session
from splinefit_gui.ui.theme import icon
from splinefit_gui.ui.widgets import (
    Slider,
    action_button,
    button,
    clear,
    column,
    frame,
    icon_button,
    label,
    named,
    restyle,
    row,
)

_PACE_STEPS = 41  # ten to a decade from one iteration a second, and then full speed
_QUICK_MILLISECONDS = 250


def _divider() -> QFrame:
    line = QFrame()
    line.setObjectName("divider")
    line.setFixedSize(1, 20)
    return line


class NoticeBar(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.text, self.buttons = label(wrap=True), row()
        self.strip = frame(
            row((self.text, 1), self.buttons, icon_button("close", tr("Dismiss"), self._dismiss), margin=(10, 4, 6, 4)),
            "busy",
        )
        self.setLayout(row(self.strip, margin=(8, 3, 8, 0)))
        self._patience = QTimer(self, singleShot=True, interval=_QUICK_MILLISECONDS)
        self._patience.timeout.connect(self.show)
        self._shown: Notice | None = None
        self._lasting: Notice | None = None
        session.noticed.connect(self._show)
        self.hide()

    def _dismiss(self) -> None:
        if self._shown is self._lasting:
            self._lasting = None
        self._show(None)

    def _act(self, action: Callable[[], Any]) -> None:
        self._dismiss()
        action()

    def _show(self, notice: Notice | None) -> None:
        if notice and notice.lasting:
            self._lasting = notice
        self._shown = notice = notice or self._lasting
        self._patience.stop()
        self.setVisible(notice is not None and notice.style != "busy")
        clear(self.buttons)
        if notice:
            self.text.setText(notice.text)
            self.strip.setObjectName(notice.style)
            restyle(self.strip)
            for text, action in notice.actions:
                self.buttons.addWidget(button(text, partial(self._act, action)))
            if notice.style == "busy":  # quick work ends before its notice would jolt the layout
                self._patience.start()


class Toolbar(QWidget):
    def __init__(self, session: Session, actions: dict[str, QAction], menus: dict[str, QMenu]) -> None:
        super().__init__()
        self.session, line = session, self.fontMetrics().height()
        self.pace = named(
            Slider(_PACE_STEPS),
            tr("Pace"),
            tr("Slows the fit so that you can watch it. The result is the same at any pace."),
        )
        self.pace.setFixedWidth(110)
        self.pace.valueChanged.connect(
            lambda position: session.set_pace(
                None if position == _PACE_STEPS else significant(10 ** (position / 10), 2)
            )
        )
        self.speed = label("", "muted")
        self.speed.setMinimumWidth(self.fontMetrics().horizontalAdvance(tr("full speed")) + 6)
        self.live = named(
            QCheckBox(tr("Live refit")), tr("Live refit"), tr("Fits again whenever a setting or the data changes.")
        )
        self.live.clicked.connect(actions["live"].trigger)
        roomy = line < 21  # with enlarged text, the icons alone must do
        self.buttons = {
            name: action_button(actions[name], "primary" * (name == "fit"), name == "fit" or roomy)
            for name in ("open", "fit", "pause", "step", "stop")
        }
        self.buttons |= {name: action_button(actions[name], text=False) for name in ("undo", "redo")}
        for name, text in (("examples", tr("Examples")), ("export", tr("Export"))):
            self.buttons[name] = action_button(QAction(icon(name), text, self), "menu", roomy)
            self.buttons[name].setMenu(menus[name])
            self.buttons[name].setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        b = self.buttons
        pace = row(label(tr("Pace")), self.pace, self.speed, self.live, spacing=8, margin=(6, 0, 0, 0))
        strip = row(
            b["open"],
            b["examples"],
            _divider(),
            b["fit"],
            b["pause"],
            b["step"],
            b["stop"],
            _divider(),
            pace,
            None,
            b["undo"],
            b["redo"],
            _divider(),
            b["export"],
            spacing=5,
            margin=(8, 3, 8, 6),
        )
        self.progress = named(QProgressBar(textVisible=False, maximum=100), tr("Progress"))
        self.notice = NoticeBar(session)
        self.setLayout(column(frame(strip, "toolbar"), self.progress, self.notice, spacing=0))
        session.activity_changed.connect(self._show)
        session.ticked.connect(self._show_progress)
        self._show()

    def nudge_pace(self, direction: int) -> None:
        self.pace.setValue(self.pace.value() + 3 * direction)

    def _show(self) -> None:
        pace = self.session.pace
        self.pace.place(_PACE_STEPS if pace is None else round(10 * math.log10(pace)))
        self.speed.setText(tr("full speed") if pace is None else tr("{count:g}/s", count=pace))
        self.live.setChecked(self.session.live)
        self._show_progress()

    def _show_progress(self) -> None:
        share = max((task.progress for task in self.session.tasks if not task.signal.is_set()), default=0)
        self.progress.setValue(4 * round(25 * share))  # each new value repaints at once
