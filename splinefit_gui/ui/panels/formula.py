"""A formula as data: its text, how that was read, its domain, and a slider for each other letter."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Protocol

from PySide6.QtWidgets import QCheckBox, QWidget

from splinefit_gui.base.language import tr
from splinefit_gui.data.domain import completed, domain_text, ranges_text
from splinefit_gui.data.problem import Source
from splinefit_gui.data.sampling import FormulaSource
from splinefit_gui.expressions.formula import parse_number
from splinefit_gui.expressions.parser import FormulaError, heading_of
from splinefit_gui.expressions.printing import Markup, Notation
from splinefit_gui.fitting.core.settings import as_text, significant
from splinefit_gui.ui.flow import Flow
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.widgets import (
    GrowingEdit,
    Slider,
    clear,
    column,
    frame,
    label,
    line_edit,
    named,
    order_tab_stops,
    rich_label,
    row,
    set_text,
    show_text,
)

_STEPS = 200


class Apply(Protocol):
    def __call__(self, make: Callable[[], Source], gesture: object = None) -> None: ...


class _Letter(QWidget):
    """The slider runs from −5 to 5, times the power of ten that a typed value calls for."""

    def __init__(self, name: str, changed: Callable[[Callable[[], float], object], None]) -> None:
        super().__init__()
        self.entry = line_edit(name, lambda: changed(lambda: parse_number(self.entry.text()), None))
        self.entry.setFixedWidth(5 * self.fontMetrics().height())
        self.slider, self._reach = named(Slider(_STEPS), name), 5.0
        self._gesture: object = None
        self.slider.sliderPressed.connect(self._grabbed)
        self.slider.valueChanged.connect(
            lambda step: changed(partial(self._value_at, step), self._gesture if self.slider.isSliderDown() else None)
        )
        self.setLayout(row(label(name), (self.slider, 1), self.entry))

    def _grabbed(self) -> None:
        self._gesture = object()

    def _value_at(self, step: int) -> float:
        return significant((2 * step / _STEPS - 1) * self._reach)

    def display(self, value: float) -> None:
        set_text(self.entry, as_text(significant(value, 6)))
        is_too_fine = 0 < abs(value) < self._reach / 50 and not self.slider.hasFocus()
        if abs(value) > self._reach or is_too_fine:
            self._reach = 5 * 10.0 ** math.ceil(math.log10(abs(value) / 5))
        self.slider.place(round((value / self._reach + 1) * _STEPS / 2))


class FormulaForm(QWidget):
    def __init__(self, session: Session, apply: Apply) -> None:
        super().__init__()
        self.session, self.apply = session, apply
        self.source: FormulaSource | None = None
        tip = tr("For example z = xy, x sin x, or a sin(bx). Letters other than x, y, z and t become sliders.")
        self.formula, self.reading = GrowingEdit(tr("Formula"), self._entered, tip), rich_label()
        self.reading.setObjectName("muted")
        self.domain = GrowingEdit(
            tr("Domain"), self._entered, tr("A range for each input: x=-1:1, y=0:2pi, or [0, 2pi].")
        )
        self.samples = line_edit(tr("Samples"), self._entered, tr("auto"), tr("How many points, in all."))
        self.noise = line_edit(
            tr("Noise"), self._entered, "0", tr("The standard deviation of noise added to the samples.")
        )
        self.scattered = named(
            QCheckBox(tr("Random points")),
            tr("Random points"),
            tr("Scatters the samples, instead of placing them on a grid."),
        )
        self.scattered.clicked.connect(self._entered)
        self.letters: dict[str, _Letter] = {}
        self.sliders, self.own_grid = column(spacing=4), label("", "muted", wrap=True)
        pairs = [frame(row(label(entry.accessibleName()), entry)) for entry in (self.samples, self.noise)]
        self.sampling = pairs[0]
        self.body = column(
            self.formula,
            self.reading,
            self.sliders,
            row(label(tr("Domain")), self.domain),
            frame(Flow(*pairs)),
            self.scattered,
            self.own_grid,
        )
        self.setLayout(self.body)
        session.scene_changed.connect(self._show_grid)
        self._show_grid()

    def _show_grid(self) -> None:
        scene = self.session.scene
        is_own = bool(scene and scene.own_grid)
        for widget in (self.sampling, self.scattered):
            widget.setHidden(is_own)
        show_text(
            self.own_grid, tr("The method takes {count:,} samples.", count=len(scene.data)) if scene and is_own else ""
        )

    def _typed_source(self) -> FormulaSource:
        assert self.source
        formula, typed = self.formula.text(), self.domain.text()
        if formula != self.source.formula:
            self.reading.hide()
        try:
            domain = completed(
                formula, typed, self.source.read()[1].letters, follow=typed == ranges_text(self.source.domain)
            )
        except FormulaError as error:
            self.formula.setCursorPosition(error.position)
            raise
        samples = round(parse_number(self.samples.text())) if self.samples.text().strip() else None
        return FormulaSource(
            formula, domain, samples, parse_number(self.noise.text().strip() or "0"), self.scattered.isChecked()
        )

    def _entered(self) -> None:
        self.apply(self._typed_source)

    def _set_letter(self, name: str, value: Callable[[], float], gesture: object) -> None:
        def source() -> FormulaSource:
            assert self.source
            letters = self.source.read()[1].letters | {name: value()}
            return replace(self.source, domain=f"{ranges_text(self.source.domain)}, {domain_text(letters)}")

        self.apply(source, gesture)

    def display(self, source: FormulaSource) -> None:
        self.source = source
        formula, domain = source.read()
        texts = (
            source.formula,
            ranges_text(source.domain),
            str(source.samples or ""),
            as_text(source.noise) if source.noise else "",
        )
        for entry, text in zip((self.formula, self.domain, self.samples, self.noise), texts, strict=True):
            set_text(entry, text)  # type: ignore[arg-type]
        for entry in (self.samples, self.noise):
            entry.setFixedWidth(max(map(self.fontMetrics().horizontalAdvance, (entry.text(), "0.000"))) + 20)
        typed, spelt = source.formula[heading_of(source.formula).end :], Notation().print(formula.tree)
        is_plain = "".join(typed.split()) == "".join(spelt.split()) or (
            self.session.state.problem and self.session.state.problem.example
        )
        show_text(self.reading, "" if is_plain else tr("Read as {formula}", formula=Markup().print(formula.tree)))
        self.scattered.setChecked(source.scattered)
        if list(domain.letters) != list(self.letters):
            clear(self.sliders)
            self.letters = {name: _Letter(name, partial(self._set_letter, name)) for name in domain.letters}
            for letter in self.letters.values():
                self.sliders.addWidget(letter)
            order_tab_stops(self.formula, self.body)
        for name, letter in self.letters.items():
            letter.display(domain.letters[name])
