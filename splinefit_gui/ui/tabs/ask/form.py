"""The form for a question. It shows only what applies to that kind of question and to these columns."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from splinefit_gui.base.language import tr
from splinefit_gui.data.categories import level_name
from splinefit_gui.reporting.answers.kinds import KINDS
from splinefit_gui.reporting.answers.question import Question
from splinefit_gui.ui.scene import Scene
from splinefit_gui.ui.widgets import Choice, button, clear, column, label, line_edit, named, set_text

_TYPING_MILLISECONDS = 250
_MOST_FIELDS = 40


def takes_rows(scene: Scene, kind: str) -> bool:
    """Whether a question of this kind needs a whole row of inputs, where one number would not do."""
    return kind == "output" and (scene.inputs > 1 or bool(scene.data.levels))


class _ValuesBox(QPlainTextEdit):
    """Takes a pasted column as readily as one number, and asks when the typing pauses."""

    def __init__(self, entered: Callable[[str], None]) -> None:
        super().__init__()
        self.setTabChangesFocus(True)
        self.setFixedHeight(4 * self.fontMetrics().height())
        self.pause = QTimer(self, singleShot=True, interval=_TYPING_MILLISECONDS)
        self.pause.timeout.connect(lambda: entered(self.toPlainText()))
        self.textChanged.connect(self.pause.start)

    def show_text(self, text: str) -> None:
        if not self.pause.isActive() and text != self.toPlainText():
            self.setPlainText(text)
            self.pause.stop()


class QuestionForm(QWidget):
    def __init__(self, change: Callable[..., None], read_file: Callable[[], Any]) -> None:
        super().__init__()
        self.change = change
        self._read_file = read_file
        self.parts = column(spacing=3)
        self.setLayout(column(self.parts, None, margin=(6, 4, 6, 4)))
        self.values: _ValuesBox | None = None
        self.fields: dict[str, QLineEdit | Choice] = {}
        self.choices: dict[str, Choice] = {}
        self._question, self.along = Question("output"), ""
        self._shape: object = None

    def _add(self, title: str, control: QWidget) -> None:
        heading = label(title, "muted", wrap=True)
        heading.setContentsMargins(0, 4, 0, 0)
        self.parts.addWidget(heading)
        self.parts.addWidget(control)

    def _give(self, name: str, text: str) -> None:
        given = {**self._question.given, name: text.strip()}
        self.change(given={key: value for key, value in given.items() if value})

    def _add_choice(self, field: str, title: str, options: dict[str, str]) -> None:
        self.choices[field] = Choice(title, lambda value: self.change(**{field: value}), options)
        self._add(title, self.choices[field])

    def _add_values(self, title: str, hint: str) -> None:
        self.values = named(_ValuesBox(lambda text: self.change(values=text)), tr("Values"))
        self.values.setPlaceholderText(hint)
        self._add(title, self.values)

    def _add_field(self, scene: Scene, name: str, usual: str, tip: str) -> None:
        field: QLineEdit | Choice
        if levels := scene.data.named_levels.get(name):
            field = Choice(
                name, partial(self._give, name), {"": usual, **{own: level_name(own) for own in levels if own}}
            )
        else:
            field = line_edit(name, lambda: self._give(name, self.fields[name].text()), usual, tip)  # type: ignore[union-attr]
        self.fields[name] = field
        self._add(name, field)

    def _build_best(self, scene: Scene, question: Question) -> None:
        if scene.inputs > 1:
            self._add_choice(
                "along", tr("For each value of"), {"": tr("none"), **{name: name for name in scene.data.inputs}}
            )
        if question.along:
            self._add_values(tr("At these values"), tr("automatic"))
        tip = tr("Hold it at a value, such as 28; or bound it: < 350, > 5, or 150 to 200.")
        self.parts.addSpacing(4)
        self.parts.addWidget(label(tr("Hold or bound the others, such as 28 or < 350."), "muted", wrap=True))
        others = [
            name for name in (*scene.data.inputs, *scene.data.outputs) if name not in (scene.column, question.along)
        ]
        for name in others[:_MOST_FIELDS]:
            self._add_field(scene, name, tr("any"), tip)

    def _build_line(self, scene: Scene, question: Question, along: int) -> None:
        inputs, has_rows = scene.data.inputs, takes_rows(scene, question.kind)
        if len(scene.numbers) > 1:
            title = tr("Plot along") if has_rows else tr("Along")
            self._add_choice("along", title, {inputs[k]: inputs[k] for k in scene.numbers})
        prompts = {
            "output": (inputs[along], tr("Type or paste values")),
            "input": (scene.column, tr("Type or paste values")),
            "slope": (inputs[along], tr("evenly spaced")),
            "area": (inputs[along], tr("Drag on the plot, or type 1 to 5")),
        }
        if question.kind in prompts and not has_rows:
            self._add_values(*prompts[question.kind])
        held = [k for k in range(scene.inputs) if has_rows or k != along]
        for k in held[:_MOST_FIELDS]:
            typical = scene.input(k).text(scene.cloud.centre[k], 7)
            self._add_field(scene, inputs[k], typical, tr("If this is empty, a typical row's value is used."))
        if has_rows:
            self._add_values(tr("Or paste rows"), ", ".join(inputs))
        if KINDS[question.kind].needs_values:
            self.parts.addSpacing(6)
            self.parts.addWidget(
                button(
                    tr("From a file…"),
                    self._read_file,
                    tip=tr("Answers every row of a file, and saves it with the answers."),
                )
            )

    def _build(self, scene: Scene, question: Question, along: int) -> None:
        kind = KINDS[question.kind]
        clear(self.parts)
        self.values = None
        self.fields, self.choices = {}, {}
        if kind.choices:
            title = tr("Each value is") if question.kind == "input" else tr("Look for")
            self._add_choice("choice", title, {name: tr(text) for name, text in kind.choices.items()})
        if kind.is_along_a_line:
            self._build_line(scene, question, along)
        elif question.kind == "best":
            self._build_best(scene, question)

    def display(self, scene: Scene, question: Question, along: int) -> None:
        kind = KINDS[question.kind]
        self._question = question
        self.along = scene.data.inputs[along]
        for_each = question.along if question.kind == "best" else ""
        shape = question.kind, for_each, along, scene.subject, scene.column, scene.cloud
        if shape != self._shape:
            self._shape = shape
            self._build(scene, question, along)
        if self.values:
            self.values.show_text(question.values)
        usual = {"along": self.along if kind.is_along_a_line else "", "choice": next(iter(kind.choices), "")}
        for name, choice in self.choices.items():
            choice.select(getattr(question, name) or usual[name])
        for name, field in self.fields.items():
            if isinstance(field, Choice):
                field.select(question.given.get(name, ""))
            else:
                set_text(field, question.given.get(name, ""))
