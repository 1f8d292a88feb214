"""The Lesson panel: an example's few lines and experiments, and the user's own notes."""

from functools import partial

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from splinefit_gui.base.language import tr
from splinefit_gui.project.examples import EXAMPLES
from splinefit_gui.project.lessons import LESSONS
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.teaching import try_out
from splinefit_gui.ui.widgets import WrappingButton, clear, column, frame, icon_button, label, named, row


class LessonPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.heading, self.text = session, label("", "heading"), label(wrap=True)
        self.moral = label(wrap=True)
        self.moral_card = frame(column(self.moral, margin=6), "busy")
        self.experiments = column(spacing=3)
        self.buttons: dict[str, WrappingButton] = {}
        self.notes = named(QPlainTextEdit(), tr("Notes"))
        self.notes.setPlaceholderText(tr("Your own notes. They are saved with the project."))
        self.notes.setTabChangesFocus(True)
        self.notes.setMinimumSize(1, 5 * self.fontMetrics().height())
        self.notes.textChanged.connect(self._noted)
        self.add_notes = icon_button("rename", tr("Write your own notes"), lambda: session.choose_view("notes", True))
        self.setLayout(
            column(
                row(self.heading, None, self.add_notes),
                (self.notes, 100),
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
    def has_notes(self) -> bool:
        return bool(self.session.state.notes or self.session.view.get("notes"))

    @property
    def is_wanted(self) -> bool:
        return self.has_notes or self.session.state.lesson in LESSONS

    def _noted(self) -> None:
        if (text := self.notes.toPlainText()) != self.session.state.notes:
            self.session.view["notes"] = True  # so that the box stays when its last letter is deleted
            self.session.document.change(self._gesture, notes=text)

    def _show(self) -> None:
        state, tried = self.session.state, self.session.view.get("experiment")
        if (shown := (state.lesson, tried, state.notes, self.has_notes)) == self._shown:
            return
        self._shown, lesson = shown, LESSONS.get(state.lesson or "")
        if state.notes != self.notes.toPlainText():
            self.notes.setPlainText(state.notes)
        if self.has_notes and self.notes.isHidden() and not state.notes:
            self.notes.show()
            self.notes.setFocus()
        self.notes.setVisible(self.has_notes)
        self.add_notes.setVisible(not self.has_notes)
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
        moral = next((tr(each.moral) for each in experiments if each.label == tried), "")
        self.text.setText(tr(lesson.text) if lesson else "")
        self.text.setVisible(bool(lesson) and not moral)
        self.moral.setText(moral)
        self.moral_card.setVisible(bool(moral))
        for name, widget in self.buttons.items():
            widget.setChecked(name == tried)

    def _try(self, position: int) -> None:
        name, self._shown = self.session.state.lesson or "", ()
        try_out(self.session, EXAMPLES[name], LESSONS[name].experiments[position])
        self._show()
