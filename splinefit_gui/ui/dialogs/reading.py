"""How a file is read, with a preview that follows each choice."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QDialog, QFormLayout, QPlainTextEdit, QTableWidgetItem, QWidget

from splinefit_gui.base.language import tr
from splinefit_gui.data.reading import choose_table, preview_text, read_tables, read_text
from splinefit_gui.data.reading.options import ReadOptions
from splinefit_gui.data.table import Table
from splinefit_gui.ui.scene import Quantity
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.tasks import Task, describe
from splinefit_gui.ui.widgets import Choice, button, cell_table, column, label, line_edit, named, restyle, row, spin_box

_PREVIEW_ROWS, _PREVIEW_COLUMNS = 100, 60


def option_words() -> dict[str, dict[str | None, str]]:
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
        },
        "date_order": {"dmy": tr("day first"), "mdy": tr("month first")},
    }


class ReadingDialog(QDialog):
    """For the file at `path`, or else for the pasted `text`."""

    def __init__(
        self,
        parent: QWidget,
        session: Session,
        path: str | None,
        text: str,
        options: ReadOptions,
        use: Callable[[Table, ReadOptions], None],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("How the file is read"))
        self.session, self.path, self.text, self.options, self.use = session, path, text, options, use
        self.table: Table | None = None
        self._task: Task | None = None
        self.tables = Choice(tr("Table"), lambda name: self._change(table=name))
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
            for name, words in option_words().items()
        }
        for name, choice in self.choices.items():
            choice.select(getattr(options, name))
        form = QFormLayout()
        for widget in (self.tables, self.header, *self.choices.values(), self.missing):
            widget.setFixedWidth(11 * self.fontMetrics().height())
            form.addRow(widget.accessibleName(), widget)
        self.raw = named(
            QPlainTextEdit(readOnly=True, lineWrapMode=QPlainTextEdit.LineWrapMode.NoWrap, tabChangesFocus=True),
            tr("The file's first lines"),
        )
        self.raw.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.cells = cell_table(tr("The table as read"))
        self.status, self.ok = label("", "muted", wrap=True), button(tr("Use this table"), self.accept, "primary")
        self.setLayout(
            column(
                (row(form, (column((self.raw, 2), (self.cells, 3)), 1), spacing=14), 1),
                row((self.status, 1), button(tr("Cancel"), self.reject), self.ok),
                margin=14,
                spacing=10,
            )
        )
        self.resize(940, 560)
        self.finished.connect(self._finish)
        self._change()

    def _choose(self, name: str, value: Any) -> None:
        self._change(**{name: value})

    def _change(self, **changes: Any) -> None:
        self.options = options = replace(self.options, **changes)
        path, text = self.path, self.text
        self.session.abandon(self._task)
        self.ok.setEnabled(False)
        self.status.setText(tr("Reading…"))
        self._lines = text[:20_000]

        def read(task: Task) -> list[Table]:
            if path is None:
                return read_text(text, options)
            self._lines = preview_text(path, options)
            return read_tables(path, options, task.set_progress)

        self._task = self.session.start(read, self._show)

    def _show(self, task: Task) -> None:
        self.raw.setPlainText("\n".join(f"{k:>3}  {line}" for k, line in enumerate(self._lines.splitlines(), 1)))
        self.raw.setVisible(bool(self._lines))
        self.cells.clear()
        self.status.setObjectName("problem" if task.error else "muted")
        restyle(self.status)
        if not task.value:
            self.status.setText(describe(task.error) if task.error else "")
            return
        names = [table.name for table in task.value]
        if self.options.table not in names:
            self.options = replace(self.options, table=None)
        self.table = table = choose_table(task.value, self.options.table)
        self.tables.offer({name: name for name in names})
        self.tables.select(table.name)
        self.status.setText(table.summary)
        shown = table.order[:_PREVIEW_COLUMNS]
        self.cells.setColumnCount(len(shown))
        self.cells.setRowCount(min(len(table), _PREVIEW_ROWS))
        self.cells.setHorizontalHeaderLabels(list(shown))
        for k, name in enumerate(shown):
            quantity = Quantity(name, date=name in table.dates)
            for position, value in enumerate((table.columns | table.texts)[name][:_PREVIEW_ROWS]):
                self.cells.setItem(
                    position,
                    k,
                    QTableWidgetItem(
                        value if isinstance(value, str) else "" if value != value else quantity.text(value, 10)
                    ),
                )
        self.cells.resizeColumnsToContents()
        self.ok.setEnabled(True)

    def _finish(self, accepted: int) -> None:
        self.session.abandon(self._task)
        if accepted and self.table:
            self.use(self.table, self.options)
        self.deleteLater()
