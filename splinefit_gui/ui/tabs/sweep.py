"""The Sweep tab: errors over one or two settings, filling in as the fits finish."""

import math
from functools import partial

from PySide6.QtCore import QEvent, QPointF
from PySide6.QtGui import QCursor, QResizeEvent

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.sampling import FormulaSource
from splinefit_gui.fitting.core.settings import Setting, as_text
from splinefit_gui.fitting.sweep import (
    ADDED_NOISE,
    SAMPLES,
    Cell,
    Summary,
    Sweep,
    parse_values,
    suggested_values,
    summarise,
    variable_settings,
)
from splinefit_gui.project.document import Swept
from splinefit_gui.reporting.numbers import number
from splinefit_gui.ui.flow import Flow
from splinefit_gui.ui.plotting.glimpse import Glimpse
from splinefit_gui.ui.plotting.sweeps import Index, SweepPlots
from splinefit_gui.ui.scene import Scene
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.tabs.view import View
from splinefit_gui.ui.widgets import Choice, GrowingEdit, button, column, frame, label, spin_box


def _values_text(values: list[object]) -> str:
    return ("; " if any(isinstance(value, list) for value in values) else ", ").join(map(as_text, values))


class SweepTab(View):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.summary: Summary | None = None
        self._settings: dict[str, Setting] = {}
        self._glimpsed: object = None
        self.names = [
            Choice(name, partial(self._suggest, k)).roomy()
            for k, name in enumerate((tr("First setting"), tr("Second setting")))
        ]
        tip = tr("A list such as 4, 8, 16, or low:high:count.")
        self.values = [
            GrowingEdit(name, lambda: None, tip)
            for name in (tr("Values of the first setting"), tr("Values of the second setting"))
        ]
        self.repeats = spin_box(tr("Repeats"), 1, 100, tr("Each repeat uses another seed."))
        self.repeats.setValue(3)
        self.start = button(tr("Start"), self._start_or_stop, "primary")
        self.best = button(tr("Open the best"), lambda: self._open(self.summary and self.summary.best))
        self.smallest = button(
            tr("Open the smallest adequate"),
            lambda: self._open(self.summary and self.summary.smallest),
            tip=tr("The fewest weights within 10% of the best error."),
        )
        self.status = label("", "muted", wrap=True)
        self.errors = self.plots = SweepPlots(lambda point: self._open(self._index_at(point)), self._hover)
        words = [label(tr("Vary")), label(tr("and"))]
        for word in words:
            word.setMinimumWidth(max(each.sizeHint().width() for each in words))
        lines = [
            frame(Flow(word, choice, (entry, 1)))
            for word, choice, entry in zip(words, self.names, self.values, strict=True)
        ]
        actions = Flow(label(tr("Repeats")), self.repeats, self.start, None, self.best, self.smallest)
        self.controls = frame(column(*lines, frame(actions), spacing=4))
        self.setLayout(column(self.controls, self.status, (self.errors, 100), None, spacing=3, margin=(6, 4, 6, 0)))
        self.glimpse = Glimpse(self)
        for plot in (self.errors.plot, self.errors.training):
            plot.installEventFilter(self)
        session.ticked.connect(self._show_cells)

    def eventFilter(self, _: object, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self.glimpse.hide()
        return False

    def resizeEvent(self, _: QResizeEvent) -> None:
        self._show_cells()

    def _fill_form(self, plan: Sweep) -> None:
        self.names[1].select(None)
        self._suggest(1)
        for choice, entry, (name, values) in zip(self.names, self.values, plan.values.items(), strict=False):
            if name in self._settings:
                choice.select(name)
                entry.setEnabled(True)
                entry.setText(_values_text(list(values)))
        self.repeats.setValue(plan.repeats)

    def _suggest(self, k: int, _: object = None) -> None:
        setting, scene = self._settings.get(self.names[k].value), self.session.scene
        values = suggested_values(setting, scene.problem.dataset()) if setting and scene else []
        self.values[k].setEnabled(setting is not None)
        self.values[k].setText(_values_text(values))

    def draw(self, scene: Scene) -> None:
        state, swept = self.session.state, self.session.sweep
        is_formula = isinstance(scene.problem.source, FormulaSource)
        declared = {
            name: setting
            for name, setting in variable_settings(state.request.method).items()
            if (setting is not ADDED_NOISE or is_formula)
            and setting.applies(state.settings)
            and (setting.slider or setting.kind in ("choice", "bool"))
        }
        is_new = self.changed("settings", state.request.method, list(declared), scene.subject)
        if is_new:
            self._settings = declared
            labels = {name: tr(setting.label) for name, setting in declared.items()}
            for k, options in enumerate((labels, {None: tr("nothing else"), **labels})):
                self.names[k].offer(options)
                self.names[k].setCurrentIndex(0)
                if k == 0 and not scene.method.settings:
                    self.names[k].select(SAMPLES.name)
                self._suggest(k)
        if (
            (self.changed("plan", swept and swept.plan) or is_new)
            and swept
            and swept.plan.base.method == state.request.method
        ):
            self._fill_form(swept.plan)
        self._show_cells()

    def _start_or_stop(self) -> None:
        if self.session.batch:
            self.session.batch.stop()
            return
        try:
            chosen = {
                choice.value: entry.text()
                for choice, entry in zip(self.names, self.values, strict=True)
                if choice.value
            }
            values = {name: parse_values(self._settings[name], text) for name, text in chosen.items()}
            self.session.start_batch(Sweep(self.session.state.request, values, self.repeats.value()))
        except InputError as error:
            self.status.setText(str(error))
        else:
            self._show_cells()

    def _index_at(self, point: QPointF) -> Index | None:
        shape = self.summary.median.shape if self.summary else ()
        index = (round(point.x()), round(point.y()))[: len(shape)]
        return index if shape and all(0 <= k < length for k, length in zip(index, shape, strict=True)) else None

    def _typical(self, index: Index | None) -> Cell | None:
        """The repeat with the median error, which is the one that the plot shows."""
        swept = self.session.sweep
        cells = sorted(
            (cell for cell in (swept.cells if swept else ()) if cell.place[:-1] == index), key=lambda cell: cell.error
        )
        return cells[(len(cells) - 1) // 2] if cells else None

    def _hover(self, point: QPointF) -> str:
        swept, cell = self.session.sweep, self._typical(self._index_at(point))
        if not (swept and cell and cell.summary):
            self.glimpse.hide()
            return cell.failure if cell else ""
        if cell is not self._glimpsed:
            self._glimpsed = cell
            plan = swept.plan
            data = swept.problem.dataset()
            declared = variable_settings(plan.base.method)
            lines = [
                f"{tr(declared[name].label)}: {declared[name].shown(values[k])}"
                for (name, values), k in zip(plan.values.items(), cell.place, strict=False)
            ]
            lines.append(f"{tr('training')}: {number(cell.training_error, 3)}")
            if cell.summary.validation_kind:
                lines.append(f"{tr('validation')}: {number(cell.error, 3)}")
            self.glimpse.show_fit(lines, data, plan.dataset(data, cell.place), self.session.output, cell.glimpse)
        self.glimpse.show_near(self.mapFromGlobal(QCursor.pos()))
        return ""

    def _open(self, index: Index | None) -> None:
        if (swept := self.session.sweep) and (cell := self._typical(index)):
            self.session.use_request(cell.request, problem=swept.plan.problem(swept.problem, cell.place), paced=False)

    def _on_show(self, swept: Swept) -> Index | None:
        state = self.session.state
        settings = state.settings
        for cell in swept.cells:
            request = cell.request
            if (request.method, request.seed) == (state.request.method, state.request.seed) and state.problem:
                is_same = all(value == settings[name] for name, value in request.settings.items())
                if is_same and swept.plan.problem(swept.problem, cell.place).same_rows(state.problem):
                    return cell.place[:-1]
        return None

    def _status(self, swept: Swept | None) -> str:
        state = self.session.state
        if not (swept and self.summary and state.problem):
            return tr("Choose what to vary, then press Start.")
        sentences = [
            tr(
                "{done} of {count} fits. Click one to open it.",
                done=len(swept.cells),
                count=math.prod(swept.plan.shape),
            )
        ]
        if not self.summary.is_validated:
            sentences.append(tr("These are training errors, which favour overfitting, so none is named the best."))
        if not (swept.problem.same_rows(state.problem) or swept.plan.data_changes([0, 0])):
            sentences.append(tr("The data has changed since."))
        return " ".join(sentences)

    def _show_cells(self) -> None:
        swept, state, running = self.session.sweep, self.session.state, self.session.batch is not None
        key = swept and (swept.plan, len(swept.cells)), running, state.request, state.problem, self.width()
        if not (self.isVisible() and self.changed("cells", key)):
            return
        self.start.setText(tr("Stop") if running else tr("Start"))
        self.summary = summary = summarise(swept.plan, swept.cells) if swept else None
        for widget in (self.best, self.smallest):
            widget.setVisible(bool(swept))
            widget.setEnabled(bool(summary and summary.best))
        self.status.setText(self._status(swept))
        self.errors.setVisible(bool(swept))
        if swept and summary:
            self.errors.show_summary(swept.plan, summary, None if running else self._on_show(swept))
