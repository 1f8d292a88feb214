"""A table's calculated columns and its filter."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QWidget

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.calculating import calculated, read_definition
from splinefit_gui.data.problem import TableSource
from splinefit_gui.data.selection import choose_columns
from splinefit_gui.ui.widgets import GrowingEdit, column, label, set_text


def _with_formulas(source: TableSource, texts: list[str]) -> TableSource:
    """A column that is renamed keeps its part in the fit, and one that is removed gives it up."""
    pairs = [read_definition(text) if text.strip() else None for text in texts]
    formulas = dict(filter(None, pairs))
    if len(formulas) < len(list(filter(None, pairs))):
        raise InputError(tr("Two calculated columns cannot have the same name."))
    table, chosen = calculated(source.table, formulas), source.selection
    names = {old: new and new[0] for old, new in zip(source.table.formulas, pairs, strict=False)}

    def followed(own: tuple[str, ...]) -> list[str]:
        return [new for name in own if (new := names.get(name, name))]

    roles = replace(chosen.roles, **{role: names.get(name, name) for role, name in chosen.roles.given.items()})
    ranges = [(new, low, high) for name, low, high in chosen.ranges if (new := names.get(name, name))]
    inputs, outputs, categories = map(followed, (chosen.inputs, chosen.outputs, chosen.categories))
    by = chosen.by and names.get(chosen.by, chosen.by)
    selection = choose_columns(table, inputs, outputs, roles, ranges, categories, chosen.where, by)
    return replace(source, table=table, selection=selection)


class CalculatingForm(QWidget):
    def __init__(self, apply: Callable[[Callable[[], TableSource]], None]) -> None:
        super().__init__()
        self.apply = apply
        self.entries = list[GrowingEdit]()
        self.lines = column(spacing=4)
        self.source: TableSource | None = None
        tip = tr("Fits only the rows that meet a condition, such as: state = treated and conc > 0.05")
        self.where = GrowingEdit(tr("Filter"), partial(apply, self._filtered), tip)
        self.where.setPlaceholderText("x > 0")
        self.setLayout(column(label(tr("Calculated columns")), self.lines, label(tr("Filter")), self.where, spacing=4))

    def _filtered(self) -> TableSource:
        assert self.source
        return replace(self.source, selection=replace(self.source.selection, where=self.where.text().strip()))

    def _calculated(self) -> TableSource:
        assert self.source
        return _with_formulas(
            self.source, [entry.text() for entry in self.entries[: len(self.source.table.formulas) + 1]]
        )

    def _add_entry(self) -> None:
        tip = tr(
            "A name and a formula, such as Z = hypot(Zreal, Zimag) or t = row*0.002. Empty it to remove the column."
        )
        entry = GrowingEdit(
            tr("Calculated column {number}", number=len(self.entries) + 1), partial(self.apply, self._calculated), tip
        )
        entry.setPlaceholderText(tr("name = formula"))
        self.entries.append(entry)
        self.lines.addWidget(entry)

    def display(self, source: TableSource) -> None:
        self.source = source
        texts = [*(f"{name} = {text}" for name, text in source.table.formulas.items()), ""]
        while len(self.entries) < len(texts):
            self._add_entry()
        for position, entry in enumerate(self.entries):
            entry.setVisible(position < len(texts))
            set_text(entry, texts[position] if position < len(texts) else "")
        set_text(self.where, source.selection.where)
