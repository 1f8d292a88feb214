"""The Data panel: a table's columns, or a formula and its domain."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import phrase, tr
from splinefit_gui.data.problem import Problem, Source, TableSource
from splinefit_gui.data.sampling import FormulaSource
from splinefit_gui.data.selection import EACH_OUTPUT, Selection, is_by_outputs, is_source_of, kept_rows, regrouped
from splinefit_gui.data.typing_in import parse_value
from splinefit_gui.fitting.core.settings import as_text
from splinefit_gui.reporting.numbers import moment
from splinefit_gui.ui.panels.calculating import CalculatingForm
from splinefit_gui.ui.panels.column_list import ColumnList
from splinefit_gui.ui.panels.formula import Apply, FormulaForm
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.widgets import (
    Choice,
    Section,
    button,
    column,
    icon_button,
    label,
    line_edit,
    plain_tip,
    row,
    set_text,
    show_text,
)

_OPEN = (-math.inf, math.inf)
_SAMPLED_ROWS = 20_000
_ROLES = {
    "sigma": (phrase("σ column"), phrase("Each row's standard deviation. Precise rows count for more.")),
    "weights": (phrase("Weights"), phrase("How much each row counts, relative to the others.")),
    "hold_out_by": (
        phrase("Hold out by"),
        phrase("A batch, a specimen or a day. The error is then that for one that was not measured."),
    ),
    "order_by": (
        phrase("Order by"),
        phrase("When each row was measured. The error is then tested on whole stretches of time."),
    ),
}


def _can_group(cells: list[Any], is_category: bool) -> bool:
    return len(set(cells)) * (2 if is_category else 4) <= len(cells)


def _form(*rows: tuple[str, QWidget]) -> QGridLayout:
    grid = QGridLayout()
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setSpacing(6)
    for position, (text, widget) in enumerate(rows):
        grid.addWidget(label(text), position, 0)
        grid.addWidget(widget, position, 1)
    grid.setColumnStretch(1, 1)
    return grid


class TableForm(QWidget):
    def __init__(self, apply: Apply, review: Callable[[], None], reload: Callable[[], None]) -> None:
        super().__init__()
        self.apply = apply
        self.source: TableSource | None = None
        self.name, self.summary = label(wrap=True), label("", "muted", wrap=True)
        self.review = button(tr("Preview"), review, tip=tr("Shows how the file was read, and lets you change that."))
        self.review.setStyleSheet("padding: 2px 8px")
        self.reload = icon_button("reset", tr("Reload the file"), reload)
        self.inputs = ColumnList(tr("Inputs"), lambda names: self._select(inputs=names))
        self.output = Choice(tr("Output"), lambda name: self._select(outputs=(name,)))
        self.swap = icon_button("swap", tr("Swap the output and the last input"), self._swap)
        tip = tr("Fits only the rows within a range of this column. Either end may be empty.")
        self.ranged = Choice(tr("Range"), lambda _: self._show_range(), tip=tip)
        self.ends = [line_edit(name, self._range_typed, name, tip) for name in (tr("from"), tr("to"))]
        self.kept = label("", "muted", wrap=True)
        self.outputs = ColumnList(tr("Outputs"), lambda names: self._select(outputs=names))
        self.roles = {
            role: Choice(tr(name), partial(self._give_role, role), tip=tr(tip)) for role, (name, tip) in _ROLES.items()
        }
        roles = _form(*((tr(_ROLES[role][0]), choice) for role, choice in self.roles.items()))
        self.categories = ColumnList(tr("Categories"), self._mark)
        self.categories.setToolTip(plain_tip(tr("Inputs whose values only name things, such as a run number.")))
        lists = label(tr("Categories")), self.categories, label(tr("Outputs")), self.outputs
        self.more = Section(tr("More columns"), column(roles, *lists))
        self.formulas = CalculatingForm(apply)
        self.calculating = Section(tr("Calculate and filter"), column(self.formulas))
        self.by = Choice(
            tr("Groups"), self._group, tip=tr("Makes a fit for each value of a column, or for each output.")
        )
        self.picks = picks = _form((tr("Output"), self.output), (tr("Groups"), self.by), (tr("Range"), self.ranged))
        picks.addWidget(self.swap, 0, 2)
        picks.addLayout(row(*self.ends), 3, 1)
        self.setLayout(
            column(
                self.name,
                row((self.summary, 1), column(self.review, row(None, self.reload), spacing=2), spacing=3),
                label(tr("Inputs")),
                self.inputs,
                picks,
                self.kept,
                self.calculating,
                self.more,
                spacing=5,
            )
        )

    def _range_typed(self) -> None:
        def source() -> TableSource:
            assert self.source
            chosen, name = self.source.selection, self.ranged.value
            low, high = (
                parse_value(entry.text()) if entry.text().strip() else end
                for entry, end in zip(self.ends, _OPEN, strict=True)
            )
            ranges = [span for span in chosen.ranges if span[0] != name]
            if (low, high) != _OPEN:
                ranges.append((name, low, high))
            return replace(self.source, selection=replace(chosen, ranges=tuple(ranges)))

        self.apply(source)

    def _show_range(self) -> None:
        assert self.source
        name, ranges = self.ranged.value, self.source.selection.ranges
        ends = next((span[1:] for span in ranges if span[0] == name), _OPEN)
        for entry, end in zip(self.ends, ends, strict=True):
            as_typed = moment if name in self.source.table.dates else as_text
            set_text(entry, "" if end in _OPEN else as_typed(end))
        where = self.source.selection.where
        if where:
            count = int(kept_rows(self.source.table, self.source.selection).sum())
            self.kept.setText(tr("{count:,} of {rows:,} rows are kept.", count=count, rows=len(self.source.table)))
        elif ranges and len(self.source.table):
            count, names = len(Problem(self.source).all_rows()), ", ".join(span[0] for span in ranges)
            self.kept.setText(
                tr(
                    "{count:,} of {rows:,} rows are within the range of {names}.",
                    count=count,
                    rows=len(self.source.table),
                    names=names,
                )
            )
        self.kept.setVisible(bool(ranges or where))

    def _swap(self) -> None:
        assert self.source
        chosen = self.source.selection
        if numbers := [name for name in chosen.inputs if not chosen.is_category(self.source.table, name)]:
            last = numbers[-1]
            inputs = tuple(chosen.outputs[0] if name == last else name for name in chosen.inputs)
            self._select(inputs=inputs, outputs=(last, *chosen.outputs[1:]))

    def _mark(self, names: tuple[str, ...]) -> None:
        """A column that is marked as a category is wanted as an input."""
        assert self.source
        chosen = self.source.selection
        added = [name for name in names if name not in (*chosen.categories, *chosen.inputs, chosen.by)]
        self._select(categories=names, inputs=(*chosen.inputs, *added))

    def _group(self, by: str | None) -> None:
        source = self.source
        assert source
        self.apply(lambda: replace(source, selection=regrouped(source.table, source.selection, by)))

    def _show_groups(self, source: TableSource) -> None:
        """Offered are the columns that repeat their values."""
        table, chosen = source.table, source.selection
        heads = {name: cells[:_SAMPLED_ROWS].tolist() for name, cells in {**table.columns, **table.texts}.items()}
        able = [
            n
            for n in table.order
            if n not in chosen.outputs and (n == chosen.by or _can_group(heads[n], chosen.is_category(table, n)))
        ]
        has_outputs = len(table.columns) > 2 and EACH_OUTPUT not in table.order
        options = {**{name: name for name in able}, **({EACH_OUTPUT: tr("each output")} if has_outputs else {})}
        self.by.offer({None: tr("none"), **options})
        self.by.select(chosen.by)
        for k in range(2):
            if (item := self.picks.itemAtPosition(1, k)) and (widget := item.widget()):
                widget.setVisible(bool(options))

    def _give_role(self, role: str, name: str | None) -> None:
        """The column stops being an input, unless it is the only one. σ and weights rule each other out."""
        assert self.source
        chosen, rival = self.source.selection, {"sigma": {"weights": None}, "weights": {"sigma": None}}.get(role, {})
        inputs = tuple(other for other in chosen.inputs if other != name)
        self._select(roles=replace(chosen.roles, **{role: name}, **rival), inputs=inputs or chosen.inputs)

    def _select(self, **changes: Any) -> None:
        """A column that takes a new role gives up its old one."""
        source = self.source
        assert source
        before: Selection = source.selection
        chosen = replace(before, **changes)
        chosen = replace(
            chosen,
            categories=tuple(name for name in chosen.categories if name not in chosen.outputs),
            by=None if chosen.by in (*chosen.inputs, *chosen.outputs) else chosen.by,
        )
        if "outputs" in changes and "inputs" not in changes:
            inputs = tuple(name for name in chosen.inputs if name not in chosen.outputs)
            inputs = tuple(name for name in inputs if not is_source_of(source.table, name, chosen.outputs)) or inputs
            chosen = replace(
                chosen, inputs=inputs or tuple(name for name in before.outputs if name not in chosen.outputs)
            )

        def checked() -> TableSource:
            if not (chosen.inputs and chosen.outputs):
                raise InputError(tr("Choose at least one input and one output."))
            return replace(source, selection=chosen)

        self.apply(checked)

    def _show_file(self, source: TableSource) -> None:
        room = 13 * self.fontMetrics().height()
        self.name.setText(self.fontMetrics().elidedText(source.table.name, Qt.TextElideMode.ElideMiddle, room))
        self.name.setToolTip(plain_tip(source.path or source.table.name))
        self.summary.setText(
            tr("Rows: {count:,}, edited by hand", count=len(source.table)) if source.edited else source.table.summary
        )
        self.review.setVisible(not source.edited and not (source.table.stacked_by and source.path))
        self.reload.setVisible(bool(source.files))

    def display(self, source: TableSource) -> None:
        fresh = self.source is None or self.source.table is not source.table
        self.source = source
        chosen = source.selection
        in_use = list(dict.fromkeys([*source.table.columns, *chosen.inputs, *chosen.outputs]))
        every = list(dict.fromkeys([*source.table.order, *in_use]))
        names = [name for name in in_use if name not in source.table.texts]  # those that hold numbers
        self._show_file(source)
        self.inputs.display([name for name in every if name not in (*chosen.outputs, chosen.by)], chosen.inputs)
        self.categories.display(
            [name for name in source.table.columns if name not in chosen.outputs], chosen.categories
        )
        self.formulas.display(source)
        if fresh and (source.table.formulas or chosen.where):
            self.calculating.heading.setChecked(True)
        self._show_groups(source)
        self.outputs.display(names, chosen.outputs)
        self.output.offer({name: name for name in names})
        self.output.select(chosen.outputs[0])
        if is_by_outputs(source.table, chosen.by):
            self.output.offer({None: tr("{count} columns", count=len(chosen.outputs))})
        for widget in (self.output, self.swap):
            widget.setEnabled(not is_by_outputs(source.table, chosen.by))
        for role, choice in self.roles.items():
            able = source.table.order if role == "hold_out_by" else source.table.columns
            choice.offer({None: tr("none"), **{name: name for name in able if name not in chosen.outputs}})
            choice.select(getattr(chosen.roles, role))
        self.more.setVisible(len(names) + len(source.table.texts) > 2)
        self.ranged.offer({name: name for name in names})
        if fresh:
            self.ranged.select(
                chosen.ranges[0][0] if chosen.ranges else next((n for n in chosen.inputs if n in names), None)
            )
        self._show_range()


class DataPanel(QWidget):
    def __init__(self, session: Session, review: Callable[[], None], reload: Callable[[], None]) -> None:
        super().__init__()
        self.session, self.problem = session, label("", "problem", wrap=True)
        self.formula, self.table = FormulaForm(session, self._apply), TableForm(self._apply, review, reload)
        self._shown: Source | None = None
        self.setLayout(column(label(tr("Data"), "heading"), self.formula, self.table, self.problem))
        session.document_changed.connect(self._show)
        self._show()

    def _apply(self, make: Callable[[], Source], gesture: object = None) -> None:
        try:
            self.session.change_source(make(), gesture)
        except InputError as error:
            show_text(self.problem, str(error))
        else:
            self.problem.hide()

    def _show(self) -> None:
        problem = self.session.state.problem
        if problem is None or problem.source is self._shown:
            return
        self._shown = source = problem.source
        self.problem.hide()
        self.formula.setVisible(isinstance(source, FormulaSource))
        self.table.setVisible(isinstance(source, TableSource))
        if isinstance(source, FormulaSource):
            self.formula.display(source)
        else:
            self.table.display(source)
