"""The control for an equation: its text, how that was read, and the way into the library."""

import html
from collections.abc import Sequence
from typing import Any

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.expressions.equation import Reading, equation_text, read_derived, read_equation
from splinefit_gui.expressions.library import LIBRARY, entry_named
from splinefit_gui.expressions.parser import FormulaError
from splinefit_gui.expressions.printing import Markup
from splinefit_gui.expressions.tree import names_in
from splinefit_gui.fitting.core.settings import AUTO, Setting
from splinefit_gui.ui.panels.editor import Editor
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.widgets import GrowingEdit, button, column, label, rich_label, row, set_text, show_text

_BY_NAME = ("fixed", "start", "bounds")


def _still_derivable(derived: str | None, parameters: Sequence[str]) -> str:
    def is_derivable(text: str) -> bool:
        try:
            return names_in(read_derived(text, parameters)[1]).keys() <= set(parameters)
        except InputError:
            return False

    return ";".join(filter(is_derivable, (derived or "").split(";")))


class EquationEditor(Editor):
    def __init__(self, session: Session, setting: Setting, inputs: Sequence[str]) -> None:
        super().__init__(session, setting)
        self.inputs, self.entry = tuple(inputs) or ("x",), GrowingEdit(self.title, self._typed, self.help)
        self.entry.setPlaceholderText("a*exp(-k*x) + c" if len(inputs) < 2 else "a + b*x1 + c*x2")
        self.library = button(tr("Library…"), self._browse)
        self.library.setVisible(any(entry.inputs == len(inputs) for entry in LIBRARY))
        self.reading, self.problem = rich_label(), label("", "problem", wrap=True)
        self.reading.setObjectName("muted")
        heading = row((label(self.title, wrap=True), 1), self.library)
        self.setLayout(column(heading, self.entry, self.problem, self.reading, spacing=3))
        self.problem.hide()
        self._shown: object = None

    def _browse(self) -> None:
        from splinefit_gui.ui.dialogs.library import LibraryDialog

        LibraryDialog(self, len(self.inputs), self._pick).open()

    def _pick(self, name: str) -> None:
        self.session.configure(
            {self.setting.name: name, **dict.fromkeys((*_BY_NAME, "derived", "shared"))}, always=True
        )

    def _read(self, given: str) -> Reading:
        return read_equation(equation_text(given, [(-1, 1)] * len(self.inputs)), self.inputs)

    def _typed(self) -> None:
        """What was said of parameters holds on for those that the new equation also has."""
        given, settings = self.setting.parse(self.entry.text()), self.session.state.settings
        try:
            names = () if given == AUTO else self._read(given).parameters
        except InputError as error:
            if isinstance(error, FormulaError):
                self.entry.setCursorPosition(error.position)
            show_text(self.problem, str(error))
            self.reading.hide()
            return
        self._shown = None
        kept = {
            each: {name: value for name, value in (settings[each] or {}).items() if name in names} for each in _BY_NAME
        }
        shared = [name for name in settings["shared"] or () if name in names]
        derived = _still_derivable(settings["derived"], names)
        self.session.configure({self.setting.name: given, "derived": derived, "shared": shared or None, **kept})
        self.display(given, None)

    def _described(self, given: str) -> str:
        reading, markup = self._read(given), Markup()
        inputs = [
            markup.name(alias).text + ("" if alias == name else f" → {html.escape(name)}")
            for alias, name in reading.aliases.items()
        ]
        lines = [
            html.escape(entry.title) if (entry := entry_named(given)) else "",
            tr("Inputs: {names}", names=", ".join(inputs)) if inputs else "",
            tr("Parameters: {names}", names=", ".join(markup.name(name).text for name in reading.parameters)),
        ]
        return "<br>".join(filter(None, lines))

    def display(self, value: Any, chosen: Any) -> None:
        if (value, chosen) == self._shown:
            return
        self._shown = value, chosen
        set_text(self.entry, "" if value == AUTO else value)
        self.problem.hide()
        try:
            text = (
                html.escape(tr("Type your own, or leave it empty to rank the library."))
                if value == AUTO
                else self._described(value)
            )
        except InputError:  # the columns have changed, and the fit will say so
            text = ""
        show_text(self.reading, text)
