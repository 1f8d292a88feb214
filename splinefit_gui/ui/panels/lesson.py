"""The Lesson panel: an example's few lines and experiments, and the user's own notes."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from splinefit_gui.base.language import tr
from splinefit_gui.project.examples import EXAMPLES
from splinefit_gui.project.lessons import LESSONS
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.teaching import try_out
from splinefit_gui.ui.widgets import WrappingButton, clear, column, frame, icon_button, label, named, row, show_text


class LessonPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.heading = label("", "heading")
        self.text = label(wrap=True)
        self.moral = label(wrap=True)
        self.moral_card = frame(column(self.moral, margin=6), "busy")
        self.experiments = column(spacing=3)
        self.buttons: dict[str, WrappingButton] = {}
        self.notes = named(QPlainTextEdit(), tr("Notes"))
        self.notes.setPlaceholderText(tr("Your own notes. They are saved with the project."))
        self.notes.setTabChangesFocus(True)
        self.notes.setMinimumSize(1, 5 * self.fontMetrics().height())
        self.notes.textChanged.connect(self._noted)
        self.written = label(wrap=True)
        self.add_notes = icon_button(
            "rename", tr("Write your own notes"), lambda: session.choose_view("notes", not self.is_writing)
        )
        self.add_notes.setCheckable(True)
        close = partial(session.choose_view, "notes", False)
        QShortcut(QKeySequence("Esc"), self.notes, close, context=Qt.ShortcutContext.WidgetShortcut)
        self.setLayout(
            column(
                row(self.heading, None, self.add_notes),
                (self.notes, 100),
                self.written,
                self.text,
                self.moral_card,
                self.experiments,
                None,
                spacing=5,
            )
        )
        self._lesson: object = ()
        self._shown: object = ()
        self._gesture = object()
        session.scene_changed.connect(self._show)
        self._show()

    @property
    def is_writing(self) -> bool:
        return bool(self.session.view.get("notes"))

    @property
    def has_notes(self) -> bool:
        return self.is_writing or bool(self.session.state.notes)

    @property
    def is_wanted(self) -> bool:
        return self.has_notes or self.session.state.lesson in LESSONS

    def _noted(self) -> None:
        if (text := self.notes.toPlainText()) != self.session.state.notes:
            self.session.document.change(self._gesture, notes=text)

    def _tried(self) -> str | None:
        """The experiment on show. Other settings end it, unless trying them is the experiment."""
        state, name = self.session.state, self.session.view.get("experiment")
        for each in LESSONS[state.lesson].experiments if state.lesson in LESSONS else ():
            if each.label == name and (each.sweep or state.request in each.requests(EXAMPLES[state.lesson or ""])):
                return each.label
        return None

    def _show(self) -> None:
        state, tried = self.session.state, self._tried()
        if (shown := (state.lesson, tried, state.notes, self.is_writing)) == self._shown:
            return
        self._shown = shown
        lesson = LESSONS.get(state.lesson or "")
        if state.notes != self.notes.toPlainText():
            self.notes.setPlainText(state.notes)
        if self.is_writing and self.notes.isHidden():
            self.notes.show()
            self.notes.setFocus()
        self.notes.setVisible(self.is_writing)
        self.add_notes.setChecked(self.is_writing)
        show_text(self.written, "" if self.is_writing else state.notes)
        self.heading.setText(tr("Lesson") if lesson else tr("Notes"))
        experiments = lesson.experiments if lesson else ()
        if lesson is not self._lesson:
            self._lesson = lesson
            clear(self.experiments)
            self.buttons = {
                each.label: WrappingButton(tr(each.label), partial(self._try, k)) for k, each in enumerate(experiments)
            }
            for widget in self.buttons.values():
                widget.setCheckable(True)
                self.experiments.addWidget(widget)
                widget.show()  # now, so that the panel's height counts it
        moral = next((tr(each.moral) for each in experiments if each.label == tried), "")
        self.text.setText(tr(lesson.text) if lesson else "")
        self.text.setVisible(bool(lesson) and not moral)
        self.moral.setText(moral)
        self.moral_card.setVisible(bool(moral))
        for name, widget in self.buttons.items():
            widget.setChecked(name == tried)

    def _try(self, position: int) -> None:
        name = self.session.state.lesson or ""
        self._shown = ()
        try_out(self.session, EXAMPLES[name], LESSONS[name].experiments[position])
        self._show()
