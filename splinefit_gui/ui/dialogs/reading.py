"""How a file is read, with a preview that follows each choice."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QDialog, QFormLayout, QPlainTextEdit, QTableWidget, QTableWidgetItem, QTabWidget, QWidget

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.pairs import Pair, likely_pairs
from splinefit_gui.data.reading import choose_table, names_by_encoding, preview_text, read_tables, read_text
from splinefit_gui.data.reading.options import AmbiguousFile, ReadOptions
from splinefit_gui.data.table import Table
from splinefit_gui.ui.plotting.thumbnails import COLUMNS, ROWS, Gallery
from splinefit_gui.ui.scene import Quantity
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.tasks import Task, describe
from splinefit_gui.ui.widgets import (
    Choice,
    button,
    cell_table,
    clear,
    column,
    frame,
    label,
    line_edit,
    named,
    restyle,
    row,
    spin_box,
)

_PREVIEW_ROWS, _PREVIEW_COLUMNS = 100, 60
_MOST_LEFT_OUT = 2000  # lines that are listed


def _option_words() -> dict[str, dict[str | None, str]]:
    return {
        "separator": {",": tr("comma"), ";": tr("semicolon"), "tab": tr("tab"), "space": tr("spaces"), "|": "|"},
        "decimal": {".": tr("point (1.5)"), ",": tr("comma (1,5)")},
        "encoding": {
            "utf-8-sig": "UTF-8",
            "utf-16": "UTF-16",
            "gb18030": "GBK",
            "cp1252": "Windows-1252",
            "cp1251": "Windows-1251",
            "shift_jis": "Shift JIS",
            "cp949": "CP949",
            "big5": "Big5",
        },
        "date_order": {"dmy": tr("day first"), "mdy": tr("month first")},
    }


def _text(value: Any, is_date: bool) -> str:
    if isinstance(value, str):
        return value
    return "" if math.isnan(value) else Quantity("", date=is_date).text(value, 10)


def _texts(table: Table) -> dict[str, list[str]]:
    values, shown = table.columns | table.texts, table.order[:_PREVIEW_COLUMNS]
    return {name: [_text(value, name in table.dates) for value in values[name][:_PREVIEW_ROWS]] for name in shown}


def _fill(widget: QTableWidget, columns: dict[str, list[str]]) -> None:
    widget.clear()
    widget.setColumnCount(len(columns))
    widget.setRowCount(max(map(len, columns.values()), default=0))
    widget.setHorizontalHeaderLabels(list(columns))
    for k, cells in enumerate(columns.values()):
        for position, text in enumerate(cells):
            widget.setItem(position, k, QTableWidgetItem(text))
    widget.resizeColumnsToContents()


class ReadingDialog(QDialog):
    """For the file at `path`, or else for the pasted `text`."""

    def __init__(
        self,
        parent: QWidget,
        session: Session,
        path: str | None,
        text: str,
        options: ReadOptions,
        use: Callable[[Table, ReadOptions, Pair | None], None],
        on_plots: bool = False,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("How the file is read"))
        self.session, self.path, self.text, self.options, self.use = session, path, text, options, use
        self.table: Table | None = None
        self._pair: Pair | None = None
        self._task: Task | None = None
        self.tables = Choice(tr("Table"), lambda name: self._change(table=name))
        form = self._build_form(options)
        self._build_pages()
        self.pages.setCurrentIndex(int(on_plots))
        self.status = label("", "muted", wrap=True)
        self.ok = button(tr("Use this table"), self.accept, "primary")
        buttons = row((self.status, 1), button(tr("Cancel"), self.reject), self.ok)
        self.setLayout(column((row(form, (self.pages, 1), spacing=14), 1), buttons, margin=14, spacing=10))
        self.resize(1040, 660)
        self.finished.connect(self._finish)
        self._change()

    def _build_form(self, options: ReadOptions) -> QFormLayout:
        self.header = spin_box(tr("Header row"), -1, 10**6, tr("The line with the column names; 0 for none."))
        self.header.setSpecialValueText(tr("auto"))
        self.header.setValue(-1 if options.header_row is None else options.header_row)
        self.header.valueChanged.connect(lambda line: self._change(header_row=None if line < 0 else line))
        self.missing = line_edit(
            tr("Missing value"), lambda: self._change(missing=self.missing.text().strip() or None), tr("such as -200")
        )
        self.missing.setText(options.missing or "")
        titles = {
            "separator": tr("Separator"),
            "decimal": tr("Decimal mark"),
            "encoding": tr("Encoding"),
            "date_order": tr("Dates"),
        }
        self.choices = {
            name: Choice(titles[name], partial(self._choose, name), {None: tr("auto"), **words})
            for name, words in _option_words().items()
        }
        for name, choice in self.choices.items():
            choice.select(getattr(options, name))
        form = QFormLayout()
        for widget in (self.tables, self.header, *self.choices.values(), self.missing):
            widget.setFixedWidth(11 * self.fontMetrics().height())
            form.addRow(widget.accessibleName(), widget)
        return form

    def _build_pages(self) -> None:
        self.raw = named(
            QPlainTextEdit(readOnly=True, lineWrapMode=QPlainTextEdit.LineWrapMode.NoWrap, tabChangesFocus=True),
            tr("The file's first lines"),
        )
        self.raw.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.cells = cell_table(tr("The table as read"))
        self.left_out, self.gallery = cell_table(tr("Lines left out")), Gallery(self._pick)
        self.left_out.verticalHeader().hide()
        self.left_out.horizontalHeader().setStretchLastSection(True)
        self.left_out.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self._cards = row(spacing=14)
        self.answers = frame(self._cards)
        self.answers.hide()
        self.pages = named(QTabWidget(documentMode=True), tr("Views of the file"))
        self.pages.addTab(
            frame(column((self.raw, 2), (self.cells, 3), (self.answers, 3), margin=(0, 8, 0, 0))), tr("Table")
        )
        self.pages.addTab(self.gallery, tr("Likely pairs"))
        self.pages.addTab(frame(column(self.left_out, margin=(0, 8, 0, 0))), "")  # its title comes with the count

    def _choose(self, name: str, value: Any) -> None:
        self._change(**{name: value})

    def _change(self, **changes: Any) -> None:
        self.options = options = replace(self.options, **changes)
        path, text = self.path, self.text
        self.session.abandon(self._task)
        self.ok.setEnabled(False)
        self.status.setText(tr("Reading…"))
        self._lines, self._readings = text[:20_000], dict[str, str]()

        def tables_for(chosen: ReadOptions, task: Task) -> list[Table]:
            return read_text(text, chosen) if path is None else read_tables(path, chosen, task.set_progress)

        def read(task: Task) -> tuple[list[Table], list[Pair]]:
            if path is not None:
                self._lines = preview_text(path, options)
                self._readings = names_by_encoding(path, filter(None, _option_words()["encoding"]))
            try:
                tables = tables_for(options, task)
            except AmbiguousFile as question:
                for value in question.choices:
                    with suppress(InputError):  # that reading may lead to a further question
                        alternatives[value] = choose_table(
                            tables_for(replace(options, **{question.option: value}), task)
                        )
                raise
            return tables, likely_pairs(sorted(tables, key=lambda table: table.hidden), COLUMNS * ROWS)

        alternatives: dict[Any, Table] = {}
        self._task = self.session.start(read, partial(self._show, alternatives))

    def _show(self, alternatives: dict[Any, Table], task: Task) -> None:
        self.raw.setPlainText("\n".join(f"{k:>3}  {line}" for k, line in enumerate(self._lines.splitlines(), 1)))
        self.raw.setVisible(bool(self._lines))
        self._show_encodings()
        self.status.setObjectName("problem" if task.error else "muted")
        restyle(self.status)
        self._show_question(task.error if isinstance(task.error, AmbiguousFile) else None, alternatives)
        tables, pairs = task.value or ([], [])
        self.gallery.display(pairs)
        if not tables:
            self.status.setText(describe(task.error) if task.error else "")
            self._show_table(Table("", {}))
            return
        names = [table.name for table in tables]
        if self.options.table not in names:
            self.options = replace(self.options, table=None)
        self.table = table = choose_table(tables, self.options.table)
        self.tables.offer({name: name for name in names})
        self.tables.select(table.name)
        self.status.setText(" ".join([table.summary + ".", *table.unusable.values()]))
        self._show_table(table)
        self.ok.setEnabled(True)

    def _show_question(self, question: AmbiguousFile | None, alternatives: dict[Any, Table]) -> None:
        """Each reading of an ambiguous file, side by side."""
        clear(self._cards)
        self.answers.setVisible(question is not None)
        self.cells.setVisible(question is None)
        if question is None:
            return
        for value, words in question.choices.items():
            cells = cell_table(tr("The table as read"))
            _fill(cells, _texts(alternatives.get(value, Table("", {}))))
            choose = button(words.replace("&", "&&"), partial(self._answer, question.option, value))
            self._cards.addLayout(column(cells, choose), 1)

    def _answer(self, option: str, value: Any) -> None:
        if option in self.choices:
            self.choices[option].select(value)
        if option == "header_row":
            self.header.setValue(value)
        else:
            self._choose(option, value)

    def _show_encodings(self) -> None:
        """A few letters are too little for any detector, but people know their own words when they see them."""
        offered = {
            key: f"{name}: {self._readings[key]}" if key in self._readings else name
            for key, name in _option_words()["encoding"].items()
        }
        choice = self.choices["encoding"]
        choice.offer({None: tr("auto"), **offered})
        choice.view().setMinimumWidth(choice.view().sizeHintForColumn(0) + 24)

    def _show_table(self, table: Table) -> None:
        _fill(self.cells, _texts(table))
        entries = table.left_out[:_MOST_LEFT_OUT]
        titles = tr("Line"), tr("Reason"), tr("Text")
        _fill(self.left_out, {title: [str(entry[k]) for entry in entries] for k, title in enumerate(titles)})
        self.pages.setTabText(2, tr("Left out ({count:,})", count=len(table.left_out)))

    def _pick(self, pair: Pair) -> None:
        self.table, self._pair = pair.table, pair
        self.options = replace(self.options, table=pair.table.name if self.tables.count() > 1 else None)
        self.accept()

    def _finish(self, accepted: int) -> None:
        self.session.abandon(self._task)
        if accepted and self.table:
            self.use(self.table, self.options, self._pair)
        self.deleteLater()
