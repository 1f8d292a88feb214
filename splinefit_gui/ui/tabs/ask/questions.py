"""One kind of question: its form, its plot and its answer. What is asked is kept in the document, for the report."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QSplitter

from splinefit_gui.base.language import tr
from splinefit_gui.export.tables.writing import table_text
from splinefit_gui.project.answering import answer_of
from splinefit_gui.reporting.answers.answer import Answer
from splinefit_gui.reporting.answers.kinds import KINDS
from splinefit_gui.reporting.answers.question import Question
from splinefit_gui.ui.background import Latest
from splinefit_gui.ui.flow import Flow
from splinefit_gui.ui.scene import Scene
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.tabs.ask.form import QuestionForm, takes_rows
from splinefit_gui.ui.tabs.ask.plots import AnswerPlots
from splinefit_gui.ui.tabs.view import View
from splinefit_gui.ui.widgets import (
    Choice,
    button,
    cell_table,
    check_box,
    column,
    fill_table,
    frame,
    label,
    row,
    scrolled,
    show_text,
)

_MOST_ROWS = 200  # on screen; a copy or a file has them all
_MOST_ROWS_IN_SIGHT = 8
_MOST_ABREAST = 6
_CLICKED_DIGITS = 4


class QuestionView(View):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.latest = Latest(session, self, self.refresh)
        self._gesture: object = None
        self._drag_start = QPointF()
        self.form, self.marked = QuestionForm(self.change, self._read_file), AnswerPlots()
        self.plots = self.marked
        self.side = scrolled(self.form)
        self.side.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.side.setFixedWidth(round(11.5 * self.fontMetrics().height()))
        self.title = label("", "heading", wrap=True)
        self.notes = label("", "muted", wrap=True)
        self.problem = label("", "problem", wrap=True)
        self.table = cell_table(tr("Answer"))
        self.kept = Choice(tr("Questions asked"), lambda k: session.choose_view("question", k)).roomy()
        self.in_report = check_box(tr("In the report"), lambda on: self.change(in_report=on))
        self.each_group = check_box(tr("For every group"), lambda on: self.change(group=None if on else session.group))
        self.buttons = [
            button(
                tr("Ask another"),
                self._ask_another,
                tip=tr("Keeps this answer for the report, and begins a new question."),
            ),
            button(tr("Copy"), self._copy),
            button(tr("Save the table…"), lambda: session.answer_chosen.emit(self.answer)),
        ]
        tools = frame(Flow(self.in_report, self.each_group, self.kept, None, *self.buttons))
        self.below = frame(
            column(self.title, self.problem, (self.table, 1), self.notes, tools, spacing=4, margin=(6, 0, 2, 0))
        )
        self.halves = QSplitter(Qt.Orientation.Vertical, handleWidth=8, childrenCollapsible=False)
        self.halves.addWidget(frame(row(self.side, (self.marked, 1), spacing=2)))
        self.halves.addWidget(self.below)
        self.halves.setStretchFactor(0, 1)
        self.setLayout(column(self.halves))
        self.marked.curve.plot.clicked.connect(self._clicked)
        self.marked.curve.plot.box.dragged = self._dragged

    @property
    def kind(self) -> str:
        return str(self.session.view.get("ask"))

    def suits(self, scene: Scene) -> bool:
        return self.kind in KINDS

    def _blank(self) -> Question:
        scene = self.session.scene
        output = scene.column if scene and len(scene.data.outputs) > 1 else ""
        return Question(self.kind, output=output, group=self.session.group, in_report=False)

    def _positions(self) -> list[int]:
        """Of the kept questions of this kind, for the output and the group on show."""
        blank = self._blank()
        asked = enumerate(self.session.state.questions)
        return [
            k
            for k, each in asked
            if each.kind == blank.kind and each.output in ("", blank.output) and each.group in (None, blank.group)
        ]

    @property
    def position(self) -> int | None:
        own, chosen = self._positions(), self.session.view.get("question")
        if chosen in own:
            return chosen
        return own[-1] if own else None

    @property
    def question(self) -> Question:
        return self._blank() if self.position is None else self.session.state.questions[self.position]

    @property
    def _is_answered(self) -> bool:
        """Whether the last answer, or failure, is for this kind of question and this fit."""
        run = self.session.run_on_show
        if self.latest.key is None or run is None:
            return False
        question, result = self.latest.key
        return question.kind == self.kind and result is run.result

    @property
    def answer(self) -> Answer | None:
        return self.latest.value if self._is_answered else None

    def change(self, **changes: Any) -> None:
        questions, position = list(self.session.state.questions), self.position
        question = replace(self.question, **{"in_report": True, "output": self._blank().output, **changes})
        if "given" in changes and KINDS[question.kind].is_along_a_line and self.form.along:
            # Left unsaid, the line would move on to the next input that has no value.
            question = replace(question, along=question.along or self.form.along)
        if "along" in changes and question.kind not in ("output", "input"):  # the values were of the input before
            question = replace(question, values="")
        position = len(questions) if position is None else position
        questions[position : position + 1] = [question]
        if tuple(questions) != self.session.state.questions:
            self.session.document.change(self._gesture, questions=tuple(questions))

    def _ask_another(self) -> None:
        self.session.add_question(replace(self.question, values="", in_report=True))

    def _read_file(self) -> None:
        self.session.file_asked.emit(self.question)

    def _copy(self) -> None:
        if (found := self.answer) is not None:
            QGuiApplication.clipboard().setText(table_text(found.table()))

    def _typed(self, k: int, point: QPointF) -> str:
        """With the digits that a pointer can mean."""
        plot = self.marked.curve.plot
        quantity, (low, high) = (plot.across, plot.up)[k], plot.box.viewRange()[k]
        value = plot.values_at(point)[k]
        value = value if quantity.log else round(value, 2 - math.floor(math.log10(high - low)))
        return quantity.text(value, _CLICKED_DIGITS if quantity.log else 12)

    def _clicked(self, point: QPointF) -> None:
        scene, name = self.session.scene, self.marked.curve.plot.across.name
        is_pasted_list = len(self.question.values.split()) > 2
        if scene and takes_rows(scene, self.kind):
            self.change(given={**self.question.given, name: self._typed(0, point)})
        elif self.kind in ("output", "input", "slope") and not is_pasted_list:
            self.change(values=self._typed(1 if self.kind == "input" else 0, point))

    def _dragged(self, point: QPointF, start: bool, finish: bool) -> bool:
        if start:
            self._gesture, self._drag_start = object(), point
        elif self.kind == "area":
            low, high = (self._typed(0, each) for each in sorted([self._drag_start, point], key=QPointF.x))
            self.change(values=f"{low} … {high}")
        else:
            self._clicked(point)
        if finish:
            self._gesture = None
        return True

    def _show_answer(self, scene: Scene, found: Answer | None, problem: str) -> None:
        self.marked.display(scene, found.marks if found is not None else None)
        if not self.changed("answer", found, problem, self.height()):
            return
        show_text(self.problem, problem)
        if found is None:
            show_text(self.title, "")
            show_text(self.notes, "")
            self._show_table([], [])
            return
        notes = list(found.notes)
        if len(found) > _MOST_ROWS:
            notes.append(tr("These are the first {most:,} of {count:,} rows.", most=_MOST_ROWS, count=len(found)))
        show_text(self.title, found.title)
        show_text(self.notes, " ".join(notes))
        self._show_table(found.headings, found.rows(_MOST_ROWS))

    def _show_table(self, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        if len(rows) == 1 and len(headings) > _MOST_ABREAST:  # it would run out of sight, so it wraps
            cells = [text for pair in zip(headings, rows[0], strict=True) for text in pair]
            headings = [""] * _MOST_ABREAST
            rows = [cells[k : k + _MOST_ABREAST] for k in range(0, len(cells), _MOST_ABREAST)]
        self.table.clearContents()
        self.table.horizontalHeader().setVisible(any(headings))
        fill_table(self.table, headings, rows)
        for each in self.buttons:
            each.setEnabled(bool(rows))
        in_sight = min(len(rows), _MOST_ROWS_IN_SIGHT)
        if self.changed("height", self.kind, in_sight, self.height()):
            lines = max(in_sight, 2) + 5  # with the title, the headings, the notes and the buttons
            height = min((self.fontMetrics().height() + 6) * lines, 2 * self.height() // 5)
            self.halves.setSizes([self.height() - height - self.halves.handleWidth(), height])

    def draw(self, scene: Scene) -> None:
        session, question, run = self.session, self.question, self.session.run_on_show
        along = (
            scene.data.inputs.index(question.along)
            if question.along in scene.data.inputs
            else next(iter(scene.numbers), 0)
        )
        self.form.display(scene, question, along)
        self.side.setVisible(question.kind != "importance")
        self.in_report.setChecked(question.in_report)
        self.each_group.setVisible(session.group is not None)
        self.each_group.setChecked(question.group is None)
        self.kept.offer({k: tr("Question {number}", number=n) for n, k in enumerate(self._positions(), 1)})
        self.kept.select(self.position)
        self.kept.setVisible(self.kept.count() > 1)
        if run is None:
            self._show_answer(
                scene, None, "" if session.fitting or session.grouping else tr("There is no fit to ask yet.")
            )
            return
        fit, group = session.groups if session.group is not None and session.groups else run, session.group
        self.latest.ask((replace(question, in_report=True), run.result), lambda: answer_of(question, fit, group))
        failure = self.latest.failure if self._is_answered else ""
        self._show_answer(replace(scene, model=run.result.model), self.answer, failure)
