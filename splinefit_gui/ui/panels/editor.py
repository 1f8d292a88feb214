"""The controls for one setting, made from its declaration."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.fitting.core.settings import AUTO, Setting, as_list, as_text, as_value, significant
from splinefit_gui.ui.flow import Flow
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.widgets import (
    Choice,
    GrowingEdit,
    Slider,
    check_box,
    column,
    frame,
    icon_button,
    label,
    line_edit,
    named,
    plain_tip,
    restyle,
    row,
    set_text,
    show_text,
)

SLIDER_STEPS = 200
_MOST_LISTED_INPUTS = 12


class Editor(QWidget):
    def __init__(self, session: Session, setting: Setting) -> None:
        super().__init__()
        self.session, self.setting = session, setting
        self.title, self.help = tr(setting.label), tr(setting.help)
        self.setToolTip(plain_tip(self.help))

    def commit(self, value: Any, gesture: object = None) -> None:
        if value != self.session.state.settings[self.setting.name]:
            self.session.configure({self.setting.name: value}, gesture=gesture)

    def display(self, value: Any, chosen: Any) -> None:
        """`chosen` is what the last fit made of `auto`."""
        raise NotImplementedError


def _placeholder(value: Any, shown: Any) -> str:
    if value is None:
        return tr("none")
    return tr("auto") if shown in (AUTO, None) else f"{tr('auto')}: {as_text(shown)}"


class NumberEditor(Editor):
    def __init__(self, session: Session, setting: Setting) -> None:
        super().__init__(session, setting)
        self.entry = line_edit(self.title, self._typed, tip=self.help)
        self.reset = icon_button("reset", tr("Reset {name}", name=self.title), self._reset)
        self.value = frame(row(self.reset, self.entry, spacing=2))
        self.problem, self.slider = label("", "problem", wrap=True), named(Slider(SLIDER_STEPS), self.title, self.help)
        self.setLayout(
            column(
                frame(Flow(label(self.title, wrap=True), None, self.value, spacing=2)),
                self.slider,
                self.problem,
                spacing=1,
            )
        )
        self.problem.hide()
        self.slider.setVisible(setting.slider is not None)
        self.slider.sliderPressed.connect(self._grabbed)
        self.slider.valueChanged.connect(self._slid)
        self._gesture: object = None
        self._shape: list[float] = [1.0]  # a slider scales the values of a list together

    def _grabbed(self) -> None:
        self._gesture = object()

    def _share(self, value: float) -> float:
        low, high = self.setting.slider or (0, 1)
        return (
            math.log(max(value, low) / low) / math.log(high / low) if self.setting.log else (value - low) / (high - low)
        )

    def _slid(self, position: int) -> None:
        low, high = self.setting.slider or (0, 1)
        share = position / SLIDER_STEPS
        setting = self.setting
        value = low * (high / low) ** share if setting.log else low + share * (high - low)
        values = [min(max(value * part, setting.limits[0]), setting.limits[1]) for part in self._shape]
        values = [round(part) if setting.kind == "int" else significant(part, 2) for part in values]
        if not (self.slider.isSliderDown() or (self.slider.hasFocus() and self._gesture)):
            self._grabbed()
        self.commit(as_value(values), self._gesture)

    def _complain(self, problem: str) -> None:
        show_text(self.problem, problem)
        self.entry.setProperty("invalid", bool(problem))
        restyle(self.entry)

    def _typed(self) -> None:
        self._gesture = None
        try:
            value = self.setting.parse(self.entry.text()) if self.entry.text().strip() else self.setting.default
        except InputError as error:
            self._complain(str(error))
        else:
            self._complain("")
            self.commit(value)

    def _reset(self) -> None:
        self.entry.setText("")
        self._typed()

    def display(self, value: Any, chosen: Any) -> None:
        open_ended = value in (AUTO, None)
        shown = chosen if open_ended else value
        if self.problem.isVisibleTo(self) and not self.entry.hasFocus():
            self._complain("")
        set_text(self.entry, "" if open_ended else as_text(value))
        self.entry.setPlaceholderText(_placeholder(value, shown))
        metrics = self.fontMetrics()
        needed = metrics.horizontalAdvance(self.entry.text() or self.entry.placeholderText()) + 20
        if needed > 11 * metrics.height() and shown not in (AUTO, None):
            self.entry.setPlaceholderText(as_text(shown))
        self.entry.setFixedWidth(min(max(needed, 5 * metrics.height()), 11 * metrics.height()))
        self.entry.setToolTip(plain_tip(f"{self.help}\n{self.entry.text() or self.entry.placeholderText()}"))
        self.reset.setVisible(value != self.setting.default)
        if self.slider.property("automatic") != open_ended:
            self.slider.setProperty("automatic", open_ended)
            restyle(self.slider)
        if self.slider.isSliderDown():
            return
        values = [0] if shown in (AUTO, None) else as_list(shown)
        size = math.prod(values) ** (1 / len(values)) if min(values) > 0 else 0
        self._shape = [part / size for part in values] if size else [1.0]
        position = round(self._share(size) * SLIDER_STEPS)
        # Several positions can round to one whole number; snapping back would trap the arrow keys there.
        if not (self.slider.hasFocus() and self._gesture):
            self.slider.place(position)


def _words(setting: Setting) -> dict[Any, str]:
    words = {value: setting.shown(value) for value in ((True, False) if setting.kind == "bool" else setting.choices)}
    return {AUTO: tr("auto"), **words} if setting.can_be_auto else words


class ChoiceEditor(Editor):
    """One drop-down, or one for each input."""

    def __init__(self, session: Session, setting: Setting, inputs: Sequence[str]) -> None:
        super().__init__(session, setting)
        names = list(inputs) if setting.per_input and 1 < len(inputs) <= _MOST_LISTED_INPUTS else [self.title]
        self.choices = [
            Choice(
                f"{self.title} {name}" if len(names) > 1 else name,
                partial(self._chosen, k),
                _words(setting),
                self.help,
            ).roomy()
            for k, name in enumerate(names)
        ]
        for choice in self.choices:
            choice.fits_its_text = True
        rows = [
            frame(Flow(label(name, "muted" if len(names) > 1 else "", wrap=True), None, choice))
            for name, choice in zip(names, self.choices, strict=True)
        ]
        heading = [label(self.title, wrap=True)] if len(names) > 1 else []
        self.setLayout(column(*heading, *rows, spacing=3))
        self._settled: list[Any] = []

    def _chosen(self, k: int, value: Any) -> None:
        # `auto` is all or nothing, so the other inputs keep what it had made of them.
        values = [value if position == k else settled for position, settled in enumerate(self._settled)]
        self.commit(AUTO if value == AUTO else as_value([False if part == AUTO else part for part in values]))

    def display(self, value: Any, chosen: Any) -> None:
        count = len(self.choices)
        in_force = chosen if value == AUTO and chosen is not None else value
        values = (as_list(value) * count)[:count]  # one value stands for every input
        self._settled = (as_list(in_force) * count)[:count]
        for choice, own, settled in zip(self.choices, values, self._settled, strict=True):
            words = _words(self.setting)
            if own == AUTO and settled != AUTO:
                words[AUTO] += f": {words[settled]}"
            choice.offer(words)
            choice.select(own)


class SwitchEditor(Editor):
    def __init__(self, session: Session, setting: Setting) -> None:
        super().__init__(session, setting)
        self.box = check_box(self.title, self.commit, self.help)
        self.setLayout(row(self.box))

    def display(self, value: Any, chosen: Any) -> None:
        self.box.setChecked(value)


class ListEditor(Editor):
    """For many numbers or for formulas, which need all the width and more lines."""

    def __init__(self, session: Session, setting: Setting) -> None:
        super().__init__(session, setting)
        self.entry, self.problem = GrowingEdit(self.title, self._typed, self.help), label("", "problem", wrap=True)
        self.entry.setPlaceholderText(tr("auto") if setting.along_input else tr("none"))
        self.reset = icon_button("reset", tr("Reset {name}", name=self.title), lambda: self.commit(setting.default))
        self.setLayout(column(row((label(self.title, wrap=True), 1), self.reset), self.entry, self.problem, spacing=2))
        self.problem.hide()

    def _typed(self) -> None:
        try:
            self.commit(self.setting.parse(self.entry.text()))
        except InputError as error:
            show_text(self.problem, str(error))
        else:
            self.problem.hide()

    def display(self, value: Any, chosen: Any) -> None:
        if value is None or isinstance(value, str):
            set_text(self.entry, value or "")
        else:
            set_text(self.entry, as_text(value).replace(",", ", "))
        self.reset.setVisible(value != self.setting.default)
