"""A model beside new measurements: both drawn, with the errors, and a pass or a fail."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from PySide6.QtWidgets import QDialog, QFormLayout, QWidget

from splinefit_gui.base.arrays import Array, thinned
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import phrase, tr
from splinefit_gui.data.editing import read_cell
from splinefit_gui.data.problem import Problem
from splinefit_gui.data.table import Table, listed
from splinefit_gui.models.model import Model
from splinefit_gui.models.questions.checking import Check
from splinefit_gui.models.uncertainty import PREDICTION
from splinefit_gui.project.record import SUFFIXES, record_of_check
from splinefit_gui.reporting.answers.asking import band_name
from splinefit_gui.reporting.checks import check_lines, check_verdict
from splinefit_gui.ui.dialogs.files import ask_where
from splinefit_gui.ui.notice import VERDICT_STYLES, saved_notice
from splinefit_gui.ui.plotting.curves import add_band, band_path
from splinefit_gui.ui.plotting.legend import Legend
from splinefit_gui.ui.plotting.plot import Plot, padded
from splinefit_gui.ui.scene import MOST_DRAWN_POINTS, Quantity
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.theme import theme
from splinefit_gui.ui.widgets import Choice, button, column, frame, label, line_edit, restyle, row, show_text

_POINTS = 400


class Checked(NamedTuple):
    model: Model
    fitted: Problem | None  # the rows that the model was made from, if they are at hand
    check: Check

    @property
    def name(self) -> str:
        output = self.check.output if len(self.model.outputs) > 1 else ""
        return ", ".join(filter(None, (self.check.group, output))) or self.check.output


def _overview(checks: list[Checked], tolerance: float | None) -> str:
    tried = ((each.name, each.check.against(tolerance)) for each in checks)
    if amiss := [name for name, check in tried if check.has_drifted or check.passed is False]:
        return tr(
            "Changed or failed ({count} of {all}): {names}.", count=len(amiss), all=len(checks), names=listed(amiss, 6)
        )
    return tr("None of the {count} has changed or failed.", count=len(checks))


class CheckDialog(QDialog):
    """`checks` has one for each group and output."""

    def __init__(self, parent: QWidget, session: Session, table: Table, checks: list[Checked]) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Check against {name}", name=table.name))
        self.session, self.table, self.checks = session, table, checks
        model = checks[0].model
        tones = theme()
        self.plot = Plot(phrase("The model and the new rows"))
        self.errors = Plot(phrase("Errors of the new rows"))
        self.legend = Legend()
        self.plot.stack_on(self.errors)
        self.errors.rule(0)
        self.band, self.curve = add_band(self.plot, tones.accent, 0.15), self.plot.line(tones.accent)
        self.old_dots = self.plot.dots(tones.faint, 5, 0.7, depth=1)
        self.limits = [self.errors.rule(0, 0, tones.bad) for _ in range(2)]
        self.dots = [plot.dots(tones.unseen, 6, 0.85, depth=6) for plot in (self.plot, self.errors)]
        self.failed = [plot.dots(tones.bad, 12, hollow=True, depth=7) for plot in (self.plot, self.errors)]
        self.sentence, self.problem = label(wrap=True), label("", "problem", wrap=True)
        self.verdict, self.figures = frame(column(self.sentence, margin=8), "busy"), QFormLayout()
        self.tolerance = line_edit(
            tr("Tolerance"), self._show, tr("none"), tr("The largest error that passes, in the output's units.")
        )
        self.tolerance.setText(str(session.view.get("tolerance", "")))
        self.chosen = Choice(tr("Check"), lambda _: self._show(), {k: each.name for k, each in enumerate(checks)})
        self.chosen.setCurrentIndex(next((k for k, each in enumerate(checks) if each.check.has_drifted), 0))
        self.overview = label(wrap=True)
        where = label(tr("Only the rows where {condition}, as in the fit.", condition=model.where), "muted", wrap=True)
        side = frame(
            column(
                self.overview,
                self.chosen,
                self.verdict,
                row(label(tr("Tolerance") + " ±"), self.tolerance),
                self.problem,
                self.figures,
                where,
                None,
                spacing=10,
            )
        )
        where.setVisible(bool(model.where))
        for widget in (self.overview, self.chosen):
            widget.setVisible(len(checks) > 1)
        side.setFixedWidth(23 * self.fontMetrics().height())
        plots = column(self.legend, (self.plot, 2), (self.errors, 1), spacing=0)
        self.setLayout(
            column(
                (row((frame(plots, "card"), 1), side, spacing=14), 1),
                row(None, button(tr("Report as PDF or HTML…"), self._report), button(tr("Close"), self.reject)),
                margin=14,
            )
        )
        self.resize(980, 560)
        self.finished.connect(self.deleteLater)
        self._show()

    def _show(self) -> None:
        self.model, fitted, check = self.checks[self.chosen.value]
        self.old = fitted.dataset() if fitted else None
        text = self.tolerance.text().strip().lstrip("±")
        self.problem.hide()
        try:
            check = check.against(read_cell(text) if text else None)
            self.session.view["tolerance"] = text
        except InputError as error:
            show_text(self.problem, str(error))
        self.overview.setText(_overview(self.checks, check.tolerance))
        severity, sentence = check_verdict(check)
        self.sentence.setText(sentence)
        self.verdict.setObjectName(VERDICT_STYLES[severity])
        restyle(self.verdict)
        while self.figures.rowCount():
            self.figures.removeRow(0)
        for title, value in check_lines(check):
            self.figures.addRow(label(title, "muted"), label(value))
        self._draw(check)
        self._shown = check

    def _report(self) -> None:
        from splinefit_gui.ui.printing.drawing import drawing_of
        from splinefit_gui.ui.record.studio import WIDE
        from splinefit_gui.ui.record.writing import write_blocks

        if path := ask_where(self, tr("Export"), f"{Path(self.table.name).stem}-check", SUFFIXES):
            try:
                write_blocks(
                    record_of_check(self.model, self._shown, self.table),
                    lambda _: [[(drawing_of(self.plot, True), WIDE)]],
                    path,
                )
                self.session.noticed.emit(saved_notice(path))
            except InputError as error:
                show_text(self.problem, str(error))

    def _draw_model(self, across: Quantity, span: tuple[float, float], output: int, is_curve: bool) -> None:

        places = np.linspace(*span, _POINTS)
        x = across.from_plot(places)[:, None]
        self.curve.setData(places, self.plot.tame(self.model.predict_columns(x)[:, output] if is_curve else x[:, 0]))
        if is_curve and (band := self.model.band_columns(x, PREDICTION)) is not None:
            self.band.setPath(band_path(places, *self.plot.tame(band[..., output])))

    def _draw(self, check: Check) -> None:

        model, output = self.model, self.model.outputs.index(check.output)
        is_curve, name = len(model.inputs) == 1 and not model.categories, model.inputs[0]

        def along(x: Array) -> Array:
            return x[:, 0] if is_curve else model.predict_columns(x)[:, output]

        new, old = np.array([along(check.x), check.measured]), np.empty((2, 0))
        if self.old:
            rows = thinned(len(self.old), MOST_DRAWN_POINTS)
            old = np.array([along(self.old.inputs_at(rows)), self.old.y[rows, output]])
        is_log = is_curve and bool(model.support.scales[0].log_floor) and min(new[0].min(), model.support.low[0]) > 0
        across = Quantity(name, is_log, name in model.dates) if is_curve else Quantity(tr("predicted"))
        places, heights = np.hstack([new, old])
        if is_curve:  # the model's own range shows too
            places = np.append(places, [model.support.low[0], model.support.high[0]])
        span = padded(np.nanmin(across.to_plot(places)), np.nanmax(across.to_plot(places)), 0.02)
        self.plot.label(Quantity("", across.log, across.date), Quantity(check.output))
        self.errors.label(across, Quantity(tr("error")))
        self.plot.home(span, padded(np.nanmin(heights), np.nanmax(heights), 0.1))
        limit = 1.2 * max(abs(check.errors[check.worst]), check.tolerance or 0) or 1.0
        self.errors.box.setYRange(-limit, limit, padding=0)
        self._draw_model(across, span, output, is_curve)
        self.old_dots.setData(across.to_plot(old[0]), old[1])
        known = np.flatnonzero(np.isfinite(new[0] + check.errors))
        beyond = known[check.beyond[known]]
        for items, rows in ((self.dots, known), (self.failed, beyond)):
            rows = np.union1d(rows[thinned(len(rows), MOST_DRAWN_POINTS)], rows[rows == check.worst])
            for item, values in zip(items, (check.measured, check.errors), strict=True):
                item.setData(across.to_plot(new[0, rows]), values[rows])
        for line, sign in zip(self.limits, (-1, 1), strict=True):
            line.setVisible(check.tolerance is not None)
            line.setValue(sign * (check.tolerance or 0))
        self._show_keys(has_band=is_curve and check.band is not None, has_failures=len(beyond) > 0)

    def _show_keys(self, has_band: bool, has_failures: bool) -> None:
        tones = theme()
        offered = [
            (self.old, ("dot", tones.faint, tr("fitted rows"))),
            (True, ("line", tones.accent, tr("The model"))),
            (has_band, ("area", tones.accent, band_name(PREDICTION))),
            (True, ("dot", tones.unseen, self.table.name)),
            (has_failures, ("ring", tones.bad, tr("beyond the tolerance"))),
        ]
        self.legend.show_entries([key for is_drawn, key in offered if is_drawn])
