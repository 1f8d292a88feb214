"""The Result panel: one plain sentence, the error on unseen points, and Auto's leaderboard."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QTreeWidgetItem, QWidget

from splinefit_gui.base.language import tr
from splinefit_gui.fitting.methods.table import METHODS
from splinefit_gui.fitting.result import Result
from splinefit_gui.reporting.as_text import error_lines, headline, method_lines
from splinefit_gui.reporting.findings import Remedy, Severity
from splinefit_gui.reporting.numbers import number
from splinefit_gui.reporting.report import Entry
from splinefit_gui.ui.panels.runs import list_widget
from splinefit_gui.ui.scene import Scene
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.widgets import button, column, frame, label, plain_tip, restyle, show_text

_STYLES = {Severity.PRAISE: "good", Severity.DOUBT: "warning", Severity.STOPPED: "busy", Severity.FAILURE: "bad"}


class ResultPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.sentence = session, label(wrap=True)
        self._remedy: Remedy | None = None
        self.remedy = button(tr("Fit again"), self._apply_remedy)
        self.verdict = frame(column(self.sentence, self.remedy, margin=8), "busy")
        self.figure, self.kind, self.notes = (
            label("", "figure"),
            label("", "muted", wrap=True),
            label("", "muted", wrap=True),
        )
        self.grid = QGridLayout()
        self.grid.setContentsMargins(0, 0, 0, 0)
        self.grid.setVerticalSpacing(3)
        self.grid.setColumnStretch(1, 1)
        self._lines: list[tuple[QLabel, QLabel, QLabel]] = []
        self.board = list_widget(tr("Leaderboard"), [tr("Candidate"), "RMSE", tr("Share")])
        self.board.setToolTip(
            plain_tip(
                tr(
                    "Each candidate's error on held-out rows, and its share of the model. “Out” was dropped early. Click one to open it as an ordinary run."
                )
            )
        )
        self.board.itemClicked.connect(self._open_entry)
        self.board.itemActivated.connect(self._open_entry)
        self._entries: Sequence[Entry] = ()
        self._shown: object = ()
        self.figures = frame(column(column(self.figure, self.kind, spacing=0), self.grid))
        self.setLayout(
            column(label(tr("Result"), "heading"), self.verdict, self.figures, self.board, self.notes, None, spacing=7)
        )
        for signal in (session.scene_changed, session.activity_changed):
            signal.connect(self._show)
        self._show()

    def _apply_remedy(self) -> None:
        if self._remedy:
            self.session.configure(self._remedy.settings, self._remedy.method, always=True)
        else:
            self.session.fit()

    def _open_entry(self, item: QTreeWidgetItem) -> None:
        entry = self._entries[self.board.indexOfTopLevelItem(item)]
        self.session.configure(entry.settings, entry.method, always=True)

    def _say(self, style: str, sentence: str, remedy: str = "") -> None:
        if self.verdict.objectName() != style:
            self.verdict.setObjectName(style)
            restyle(self.verdict)
        self.sentence.setText(sentence)
        self.remedy.setText(remedy)
        self.remedy.setAccessibleName(remedy or tr("Fit again"))
        self.remedy.setVisible(bool(remedy))

    def _show(self) -> None:
        session, scene, task = self.session, self.session.scene, self.session.fitting
        result = scene.result if scene and not session.failure else None
        self._remedy = None
        if session.failure:
            self._say("bad", session.failure)
        elif task:
            stage = (
                tr("Paused.")
                if task.paused
                else tr("Testing on unseen rows…")
                if task.newest and task.newest.result
                else tr("Fitting…")
            )
            if scene and scene.running and (task.paused or task.pace):  # slow enough to read
                latest = [f"{tr(name)}: {number(rows[-1, 1])}" for name, rows in scene.history.items() if len(rows)]
                stage = "\n".join([stage, f"{tr(METHODS[scene.method].iteration_name)}: {scene.iteration}", *latest])
            self._say("busy", stage)
        elif result and not session.state.is_fitted:
            self._say("warning", tr("Out of date: this fit is for other settings or rows."), tr("Fit again"))
        elif result:
            report = result.summary
            self._remedy = report.remedy
            sentences = " ".join(finding.sentence for finding in report.judgements)
            self._say(_STYLES[report.verdict.severity], sentences, tr(report.remedy.label) if report.remedy else "")
        else:
            self._say("busy", tr("Press Fit to begin."))
        best = task and task.newest and task.newest.step.best
        self._show_board(result.summary.leaderboard if result else best.leaderboard if best else ())
        if (shown := (result, scene and scene.output)) != self._shown:
            self._shown = shown
            self.figures.setVisible(result is not None)
            show_text(self.notes, "\n".join(note.sentence for note in result.summary.notes) if result else "")
            if result and scene:
                self._show_figures(result, scene)

    def _show_board(self, entries: Sequence[Entry]) -> None:
        self.board.setVisible(bool(entries))
        if entries != self._entries:
            self._entries = entries
            self.board.clear()
            for entry in entries:
                item = QTreeWidgetItem(
                    self.board,
                    [
                        entry.label,
                        number(entry.error),
                        f"{entry.share:.0%}" if entry.share else tr("out") if entry.dropped else "",
                    ],
                )
                item.setToolTip(0, plain_tip(entry.label))
            self.board.setFixedHeight(
                self.board.header().sizeHint().height() + sum(map(self.board.sizeHintForRow, range(len(entries)))) + 4
            )

    def _show_figures(self, result: Result, scene: Scene) -> None:
        report = result.summary
        kind, figure = headline(report, scene.output)
        self.figure.setText(figure)
        self.kind.setText(kind)
        lines = [*error_lines(report, scene.output, scene.data.dates), *method_lines(report)]
        while len(self._lines) < len(lines):
            self._add_line()
        lines += [("", "")] * (len(self._lines) - len(lines))
        for (title, value, remark), (name, text) in zip(self._lines, lines, strict=True):
            show_text(title, name)
            show_text(value, text if name else "")
            show_text(remark, "" if name else text)

    def _add_line(self) -> None:
        """A label and a value; or a remark across both columns."""
        title, value, remark = label("", "muted"), label(wrap=True), label("", "muted", wrap=True)
        position = len(self._lines)
        self.grid.addWidget(title, position, 0, Qt.AlignmentFlag.AlignTop)
        self.grid.addWidget(value, position, 1)
        self.grid.addWidget(remark, position, 0, 1, 2)
        for widget in (value, remark):
            widget.setAlignment(Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignRight)
        self._lines.append((title, value, remark))
