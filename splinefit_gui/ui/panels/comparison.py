"""Compared runs as a table: the settings that differ, and what came of them."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

from splinefit_gui.base.language import tr
from splinefit_gui.fitting.splitting.folds import RANDOM_POINTS
from splinefit_gui.project.differences import differences
from splinefit_gui.project.document import Run
from splinefit_gui.reporting.numbers import number, seconds
from splinefit_gui.ui.plotting.curves import run_colour
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.widgets import cell_table, column, fill_table, hint, show_text

_MOST_ROWS_IN_SIGHT = 5


def _outcome(run: Run, output: int) -> list[str]:
    report = run.result.summary
    own = report.outputs[min(output, len(report.outputs) - 1)]
    errors = (number(errors and errors.rmse) for errors in (own.training, own.validation))
    return [*errors, f"{report.iterations:,}", f"{report.size:,}", seconds(report.seconds)]


class Comparison(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.table = cell_table(tr("Compared runs"))
        self.remark = hint()
        self.table.setSelectionMode(self.table.SelectionMode.NoSelection)
        self.setLayout(column(self.table, self.remark, spacing=2, margin=(6, 0, 0, 0)))
        self._shown: object = None
        session.scene_changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        session, scene = self.session, self.session.scene
        runs = [run for run in session.state.runs if run.number in session.compared]
        drawn = scene.compared if scene else ()
        if (runs, drawn, session.output) == self._shown:
            return
        self._shown = runs, drawn, session.output
        self.setVisible(len(runs) > 1)
        if len(runs) < 2:
            return
        found = differences(runs)
        headings = [
            "#",
            *(each.heading for each in found),
            tr("Training RMSE"),
            tr("Validation RMSE"),
            tr("Iterations"),
            tr("Size"),
            tr("Time"),
        ]
        rows = [
            [str(run.number), *(each.texts[k] for each in found), *_outcome(run, session.output)]
            for k, run in enumerate(runs)
        ]
        fill_table(self.table, headings, rows)
        for k, run in enumerate(runs):
            if run in drawn and (item := self.table.item(k, 0)):
                item.setData(Qt.ItemDataRole.DecorationRole, QColor(run_colour(drawn.index(run))))  # as in the plots
        lines = min(len(runs), _MOST_ROWS_IN_SIGHT) * self.table.verticalHeader().defaultSectionSize()
        self.table.setFixedHeight(lines + self.table.horizontalHeader().sizeHint().height() + 10)
        if session.is_scrubbing or len(drawn) == len(runs):
            is_fair = all(
                run.comparable_with(runs[0]) or run.result.summary.validation_kind == RANDOM_POINTS for run in runs
            )
            show_text(self.remark, "" if is_fair else tr("These errors were measured on different rows."))
        else:
            show_text(self.remark, tr("Runs on other columns cannot share a plot."))
