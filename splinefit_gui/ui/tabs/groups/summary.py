"""A row for each group: its verdict, its error and its parameters."""

import math
from collections.abc import Callable
from textwrap import shorten
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QHeaderView, QTableView

from splinefit_gui.base.language import tr
from splinefit_gui.fitting.groups.grouped import Grouped
from splinefit_gui.fitting.result import Result
from splinefit_gui.reporting.as_text import parameter_texts
from splinefit_gui.reporting.findings import Severity
from splinefit_gui.reporting.numbers import number
from splinefit_gui.ui.theme import colour, theme
from splinefit_gui.ui.widgets import named, plain_tip

Index = QModelIndex | QPersistentModelIndex
_ROLE = Qt.ItemDataRole
_NAME, _VERDICT, _ERROR, _FIRST_PARAMETER = range(4)  # columns
_FAILED, _SOUND = 0, 3  # the verdicts' keys; each doubt takes one off
_LONGEST_REASON = 48


class _Cell(NamedTuple):
    text: str
    key: Any  # to sort by


def _verdict(grouped: Grouped, name: str) -> _Cell:
    result, odd = grouped.results[name], grouped.odd.get(name)
    if isinstance(result, str):
        return _Cell(shorten(tr("failed: {reason}", reason=result), _LONGEST_REASON, placeholder="…"), _FAILED)
    doubts = [] if result.summary.verdict.severity <= Severity.PRAISE else [tr("in doubt")]
    if odd:
        doubts.append(tr("odd: {what}", what=odd))
    return _Cell(", ".join(doubts) or tr("sound"), _SOUND - len(doubts))


class _Rows(QAbstractTableModel):
    """Cells are made only as they are looked at, or sorted by."""

    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.grouped, self.names, self.headings = Grouped("", {}), list[str](), list[str]()
        self._order = 0, Qt.SortOrder.AscendingOrder

    def show(self, grouped: Grouped) -> None:
        self.beginResetModel()
        self.grouped, self._places = grouped, {name: k for k, name in enumerate(grouped.results)}
        self.headings = [grouped.by, tr("Verdict"), "RMSE", *(grouped.parameter_names or [tr("Model")]), tr("Rows")]
        self._sort()
        self.endResetModel()

    def _sort(self) -> None:
        k, order = self._order
        self.names = list(self.grouped.results)
        if 0 <= k < len(self.headings):
            self.names.sort(key=lambda name: self._cell(name, k).key, reverse=order == Qt.SortOrder.DescendingOrder)

    def sort(self, k: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._order = k, order
        self.show(self.grouped)

    def _cell(self, name: str, k: int) -> _Cell:
        if k == _NAME:
            return _Cell(name, self._places[name])
        if k == _VERDICT:
            return _verdict(self.grouped, name)
        result = self.grouped.results[name]
        is_model = k == _FIRST_PARAMETER and not self.grouped.parameter_names
        if not isinstance(result, Result):
            return _Cell("", "" if is_model else math.inf)
        report = result.summary
        if k == _ERROR:
            return _Cell(
                number(report.error, 3) if report.validation_kind else f"({number(report.error, 3)})", report.error
            )
        if k == len(self.headings) - 1:
            return _Cell(f"{report.rows:,}", report.rows)
        if is_model:
            return _Cell(result.model.core.short_label, result.model.core.short_label)
        own = (each for each in (*report.parameters, *report.derived) if each.name == self.headings[k])
        return next((_Cell(parameter_texts(each)[0], each.value) for each in own), _Cell("", math.inf))

    def rowCount(self, _: Index | None = None) -> int:
        return len(self.names)

    def columnCount(self, _: Index | None = None) -> int:
        return len(self.headings)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _ROLE.DisplayRole) -> Any:
        return (
            self.headings[section] if role == _ROLE.DisplayRole and orientation == Qt.Orientation.Horizontal else None
        )

    def data(self, index: Index, role: int = _ROLE.DisplayRole) -> Any:
        name = self.names[index.row()]
        if role == _ROLE.DisplayRole:
            return self._cell(name, index.column()).text
        if role == _ROLE.BackgroundRole:
            key = _verdict(self.grouped, name).key
            if key == _SOUND:
                return None
            return colour(theme().bad_tint if key == _FAILED else theme().warning_tint)
        if role == _ROLE.ToolTipRole:
            result = self.grouped.results[name]
            return plain_tip(
                result if isinstance(result, str) else " ".join(each.sentence for each in result.summary.judgements)
            )
        return None


class Summary(QTableView):
    def __init__(self, opened: Callable[[str], None], pointed: Callable[[str | None], None]) -> None:
        super().__init__()
        named(self, tr("Summary of the groups"))
        self.rows = _Rows(self)
        self.setModel(self.rows)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setMouseTracking(True)
        self.setSortingEnabled(True)
        self.sortByColumn(0, Qt.SortOrder.AscendingOrder)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setResizeContentsPrecision(60)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setStretchLastSection(True)
        header.setHighlightSections(False)
        for signal in (self.clicked, self.activated):
            signal.connect(lambda index: opened(self.rows.names[index.row()]))
        self.entered.connect(lambda index: pointed(self.rows.names[index.row()]))
        self._pointed = pointed

    def sizeHintForColumn(self, k: int) -> int:
        return super().sizeHintForColumn(k) + self.fontMetrics().height()

    def leaveEvent(self, _: object) -> None:
        self._pointed(None)

    def display(self, grouped: Grouped) -> None:
        place = self.verticalScrollBar().value()
        self.rows.show(grouped)
        self.verticalScrollBar().setValue(place)
