"""The Result panel: one plain sentence, the error on unseen points, and Auto's leaderboard."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QTreeWidgetItem, QWidget

from splinefit_gui.base.language import tr
from splinefit_gui.fitting.driver import assess_midway
from splinefit_gui.fitting.groups.grouped import Grouped
from splinefit_gui.fitting.result import Result
from splinefit_gui.project.document import GroupRun
from splinefit_gui.reporting.as_text import Line, error_lines, headline, method_lines, parameter_lines
from splinefit_gui.reporting.findings import Remedy
from splinefit_gui.reporting.numbers import number
from splinefit_gui.reporting.report import Entry, simplest_within
from splinefit_gui.ui.background import Latest
from splinefit_gui.ui.flow import Flow
from splinefit_gui.ui.notice import VERDICT_STYLES
from splinefit_gui.ui.panels.lists import WrappingList
from splinefit_gui.ui.panels.progress import moment_text
from splinefit_gui.ui.scene import Scene
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.tasks import FitTask
from splinefit_gui.ui.widgets import WrappingButton, column, frame, label, plain_tip, restyle, show_text


def group_lines(grouped: Grouped) -> tuple[Line, list[Line]]:
    errors = {name: result.error for name, result in grouped.fitted.items()}
    is_tested = all(each.summary.validation_kind for each in grouped.fitted.values())
    worst = max(errors, key=errors.__getitem__)
    kind = tr("median RMSE on unseen points") if is_tested else tr("median RMSE, not all of it validated")
    lines = [
        (tr("Groups"), f"{len(grouped.results):,}"),
        (tr("Largest RMSE"), number(errors[worst])),
        ("", f"{grouped.by} = {worst}"),
    ]
    return (kind, number(median(errors.values()))), lines


def _share_text(entry: Entry) -> str:
    if entry.share:
        return f"{entry.share:.0%}"
    return tr("out") if entry.dropped else ""


class ResultPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.sentence = session, label(wrap=True)
        self._remedy: Remedy | None = None
        self.remedy = WrappingButton(tr("Fit again"), self._apply_remedy)
        self.midway = Latest(session, self, self._show)
        self.verdict = frame(column(self.sentence, self.remedy, margin=8), "busy")
        self.figure = label("", "figure")
        self.kind = label("", "muted", wrap=True)
        self.notes = label("", "muted", wrap=True)
        self.grid = column(spacing=2)
        self._lines: list[tuple[QWidget, QLabel, QLabel]] = []
        self.board = WrappingList(tr("Leaderboard"), [tr("Candidate"), "RMSE", tr("Share")], shows_all=True)
        self.board.itemClicked.connect(self._open_entry)
        self.board.itemActivated.connect(self._open_entry)
        self.simplest = WrappingButton(tr("Simplest within 5%"), self._open_simplest)
        self._entries: Sequence[Entry] = ()
        self._shown: object = ()
        self.figures = frame(column(column(self.figure, self.kind, spacing=0), self.grid))
        self.setLayout(
            column(
                label(tr("Result"), "heading"),
                self.verdict,
                self.figures,
                self.board,
                self.simplest,
                self.notes,
                None,
                spacing=7,
            )
        )
        for signal in (session.scene_changed, session.activity_changed):
            signal.connect(self._show)
        self._show()

    def _apply_remedy(self) -> None:
        source = self.session.table_source
        if self._remedy and self._remedy.input and source:
            inputs = (*source.selection.inputs, self._remedy.input)
            self.session.change_source(replace(source, selection=replace(source.selection, inputs=inputs)))
        elif self._remedy:
            self.session.configure(self._remedy.settings, self._remedy.method, always=True)
        else:
            self.session.fit()

    def _open_entry(self, item: QTreeWidgetItem) -> None:
        self._open(self._entries[self.board.indexOfTopLevelItem(item)])

    def _open_simplest(self) -> None:
        if entry := simplest_within(self._entries):
            self._open(entry)

    def _open(self, entry: Entry) -> None:
        self.session.configure(entry.settings, entry.method, always=True)

    def _say(self, style: str, sentence: str, remedy: str = "") -> None:
        if self.verdict.objectName() != style:
            self.verdict.setObjectName(style)
            restyle(self.verdict)
        self.sentence.setText(sentence)
        self.remedy.say(remedy or tr("Fit again"))
        self.remedy.setVisible(bool(remedy))

    def _midway_result(self, scene: Scene) -> Result | None:
        """For a model that a run passed through. During a replay it may lag, so it is shown with its own iteration."""
        model, problem = scene.model, self.session.state.problem
        assert model and problem
        self.midway.ask(
            (problem, scene.request, model.core),
            lambda: assess_midway(problem.dataset(), scene.request, model, scene.iteration or 0),
        )
        result: Result | None = self.midway.value
        return result if result and self.midway.key[:2] == (problem, scene.request) else None

    def _show_midway(self, scene: Scene) -> Result | None:
        result, words = self._midway_result(scene), [tr("Paused.")] if self.session.paused else []
        if result:
            words.append(tr("At {moment}:", moment=moment_text(scene, result.summary.iterations)))
            words += [finding.sentence for finding in result.summary.judgements]
        self._say(
            VERDICT_STYLES[result.summary.verdict.severity] if result else "busy",
            " ".join(words) or tr("Testing on unseen rows…"),
        )
        return result

    def _show_stage(self, task: FitTask, scene: Scene | None) -> None:
        if task.paused:
            stage = tr("Paused.")
        elif task.newest and task.newest.result:
            stage = tr("Testing on unseen rows…")
        else:
            stage = tr("Fitting…")
        if scene and scene.running and task.pace:  # slow enough to read
            latest = [f"{tr(name)}: {number(rows[-1, 1])}" for name, rows in scene.history.items() if len(rows)]
            stage = "\n".join([stage, moment_text(scene, scene.iteration or 0), *latest])
        self._say("busy", stage)

    def _show(self) -> None:
        session, scene = self.session, self.session.scene
        result = self._show_verdict()
        self._show_board(() if session.shows_all_groups else session.leaderboard)
        grouped = None
        if session.shows_all_groups and session.groups and session.groups.grouped.fitted and not session.failure:
            grouped = session.groups.grouped
        if (shown := (result, grouped, scene and scene.output)) == self._shown:
            return
        self._shown = shown
        self.figures.setVisible(bool(result or grouped))
        summary = grouped or (result and result.summary)
        show_text(self.notes, "\n".join(note.sentence for note in summary.notes) if summary else "")
        if grouped:
            self._show_lines(*group_lines(grouped))
        elif result and scene:
            self._show_figures(result, scene)

    def _show_verdict(self) -> Result | None:
        """Returns the result whose figures go with it."""
        session, scene, task = self.session, self.session.scene, self.session.fitting
        groups, has_all = session.groups, session.shows_all_groups
        result = scene.result if scene and not (session.failure or has_all) else None
        failed = groups.grouped.results.get(session.group or "") if groups and not has_all else None
        self._remedy = None
        if session.failure or isinstance(failed, str):
            self._say("bad", session.failure or str(failed))
        elif (grouping := session.grouping) is not None:
            self._say("busy", tr("Fitting the groups… {share:.0%}", share=grouping.progress))
        elif has_all and groups and session.state.is_fitted:
            self._show_groups(groups)
        elif scene and scene.held:
            self._say("busy", tr("Let go, and the fit is made and tested afresh."))
        elif scene and scene.midway:
            result = self._show_midway(scene)
        elif task:
            self._show_stage(task, scene)
        elif (result or groups) and not session.state.is_fitted:
            self._say("warning", tr("Out of date: this fit is for other settings or rows."), tr("Fit again"))
        elif result:
            report = result.summary
            self._remedy = report.remedy
            sentences = " ".join(finding.sentence for finding in report.judgements)
            self._say(
                VERDICT_STYLES[report.verdict.severity], sentences, tr(report.remedy.label) if report.remedy else ""
            )
        else:
            self._say("busy", tr("Press Fit to begin.") if scene else tr("The fit appears with the first point."))
        return result

    def _show_groups(self, groups: GroupRun) -> None:
        if not groups.is_whole:
            self._say("busy", tr("You stopped the fit, so some groups are missing."), tr("Fit again"))
            return
        severity, sentence = groups.grouped.verdict
        self._remedy = next((each.remedy for each in groups.grouped.findings if each.remedy), None)
        self._say(VERDICT_STYLES[severity], sentence, tr(self._remedy.label) if self._remedy else "")

    def _show_board(self, entries: Sequence[Entry]) -> None:
        self.board.setVisible(bool(entries))
        simplest = None if self.session.fitting else simplest_within(entries)
        self.simplest.setVisible(simplest is not None and simplest.share < 1)
        if simplest:
            tip = tr("For small code: {model}, with {count:,} numbers.", model=simplest.label, count=simplest.size)
            self.simplest.setToolTip(plain_tip(tip))
        if entries != self._entries:
            self._entries = entries
            self.board.clear()
            is_race = any(entry.method != self.session.state.request.method for entry in entries if entry.share)
            self.board.headerItem().setText(2, tr("Share") if is_race else tr("Size"))
            tip = (
                tr(
                    "Each candidate's error on held-out rows, and its share of the model. “Out” was dropped early. Click one to open it as an ordinary run."
                )
                if is_race
                else tr(
                    "Ranked by the error on unseen rows and by simplicity, with a spline to measure them against. Click one to open it."
                )
            )
            self.board.setToolTip(plain_tip(tip))
            for entry in entries:
                last = _share_text(entry) if is_race else str(entry.size)
                item = QTreeWidgetItem(self.board, [entry.label, number(entry.error, 3), last])
                item.setToolTip(0, plain_tip(entry.label))
            self.board.fit_height()

    def _show_figures(self, result: Result, scene: Scene) -> None:
        report = result.summary
        lines = error_lines(report, scene.output, scene.data.dates)
        if not scene.midway:  # an equation's parameters have their own table
            lines += [*([] if scene.equation else parameter_lines(report)), *method_lines(report)]
        self._show_lines(headline(report, scene.output), lines)

    def _show_lines(self, leading: Line, lines: list[Line]) -> None:
        self.kind.setText(leading[0])
        self.figure.setText(leading[1])
        while len(self._lines) < len(lines):
            self._add_line()
        for position, (line, title, value) in enumerate(self._lines):
            line.setVisible(position < len(lines))
            if position < len(lines):
                show_text(title, lines[position][0])
                value.setText(lines[position][1])
                if value.objectName() != (style := "" if title.text() else "muted"):
                    value.setObjectName(style)
                    restyle(value)

    def _add_line(self) -> None:
        """A label and its value, which takes a line of its own before it would lose a digit; or a remark."""
        title, value = label("", "muted", wrap=True), label(wrap=True)
        value.setAlignment(Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignRight)
        self._lines.append((frame(Flow(title, None, value)), title, value))
        self.grid.addWidget(self._lines[-1][0])
