"""The strip across the top: the main actions, the pace and progress."""

import math

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QCheckBox, QFrame, QMenu, QProgressBar, QSizePolicy, QToolButton, QWidget

from splinefit_gui.base.language import tr
from splinefit_gui.fitting.core.settings import significant
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.theme import icon
from splinefit_gui.ui.widgets import (
    Slider,
    action_button,
    column,
    frame,
    label,
    named,
    row,
)

# How hard the strip must be squeezed for each button to lose its text.
_LOSES_TEXT_AT = {"pause": 1, "step": 1, "stop": 1, "open": 2, "examples": 2, "export": 2}
_PACE_STEPS = 41  # ten to a decade from one iteration a second, and then full speed


def _divider() -> QFrame:
    line = QFrame()
    line.setObjectName("divider")
    line.setFixedSize(1, 20)
    return line


class Toolbar(QWidget):
    def __init__(self, session: Session, actions: dict[str, QAction], menus: dict[str, QMenu]) -> None:
        super().__init__()
        self.session = session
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
        self.buttons = {
            name: action_button(actions[name], "primary" if name == "fit" else "")
            for name in ("open", "fit", "pause", "step", "stop")
        }
        self.buttons |= {name: action_button(actions[name], text=False) for name in ("undo", "redo", "present")}
        for name, text in (("examples", tr("Examples")), ("export", tr("Export"))):
            self.buttons[name] = action_button(QAction(icon(name), text, self), "menu")
            self.buttons[name].setMenu(menus[name])
            self.buttons[name].setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.pace_name = label(tr("Pace"))
        self.strip = row(
            *self._buttons_named("open", "examples"),
            _divider(),
            *self._buttons_named("fit", "pause", "step", "stop"),
            _divider(),
            row(self.pace_name, self.pace, self.speed, self.live, spacing=8, margin=(6, 0, 0, 0)),
            None,
            *self._buttons_named("undo", "redo"),
            _divider(),
            *self._buttons_named("present", "export"),
            spacing=5,
            margin=(8, 3, 8, 6),
        )
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.progress = named(QProgressBar(textVisible=False, maximum=100), tr("Progress"))
        self.setLayout(column(frame(self.strip, "toolbar"), self.progress, spacing=0))
        session.activity_changed.connect(self._show)
        session.ticked.connect(self._show_progress)
        self._show()

    def _buttons_named(self, *names: str) -> list[QToolButton]:
        return [self.buttons[name] for name in names]

    def resizeEvent(self, _: QResizeEvent) -> None:
        """What does not fit gives up its text first, and then its place. The menus have it all."""
        styles, pause = Qt.ToolButtonStyle, self.buttons["pause"]
        words = max(map(self.fontMetrics().horizontalAdvance, (tr("Pause"), tr("Resume"))))
        for squeeze in range(4):
            for name, limit in _LOSES_TEXT_AT.items():
                has_text = squeeze < limit
                self.buttons[name].setToolButtonStyle(
                    styles.ToolButtonTextBesideIcon if has_text else styles.ToolButtonIconOnly
                )
            pause.setMinimumWidth(
                0 if squeeze else pause.sizeHint().width() + words - self.fontMetrics().horizontalAdvance(pause.text())
            )
            for widget in (self.live, self.pace_name):
                widget.setVisible(squeeze < 3)
            self.strip.invalidate()
            if self.strip.sizeHint().width() <= self.width():
                break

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
