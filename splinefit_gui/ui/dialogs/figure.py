"""One panel as a figure: its size, its look, a preview, and the file."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QWidget
from shiboken6 import isValid

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import phrase, tr
from splinefit_gui.data.editing import read_cell
from splinefit_gui.project.looks import Page
from splinefit_gui.reporting.numbers import number
from splinefit_gui.ui.dialogs.look import LookForm
from splinefit_gui.ui.plotting.plot import Plot
from splinefit_gui.ui.printing.files import INCH, Paint, image_of
from splinefit_gui.ui.printing.panels import painting_of, panel_name
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.widgets import (
    Choice,
    button,
    check_box,
    clear,
    column,
    frame,
    label,
    line_edit,
    named,
    row,
    scrolled,
    set_text,
    show_text,
)

PRESETS = {
    phrase("Paper, one column"): Page(85, 65, 600, 8),
    phrase("Paper, full width"): Page(175, 100, 600, 9),
    phrase("Slide"): Page(338.667, 190.5, 144, 22, in_pixels=True),
}
_PREVIEW_PIXELS = 1300  # along its longer side
_RANGES = {"width": (20, 2000), "height": (20, 2000), "dpi": (30, 2400), "text_points": (3, 100)}


class _Preview(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.image = QImage()
        named(self, tr("Preview"))

    def paintEvent(self, _: QPaintEvent) -> None:
        area = QRectF(self.rect())
        page = QRectF(area.topLeft(), QSizeF(self.image.size()).scaled(area.size(), Qt.AspectRatioMode.KeepAspectRatio))
        page.moveCenter(area.center())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(page, self.image)


class FigureDialog(QDialog):
    def __init__(
        self, parent: QWidget, session: Session, panels: Sequence[QWidget], first: QWidget,
        save: Callable[[Page, Paint], bool], copy: Callable[[QWidget], None],
    ) -> None:  # fmt: skip
        super().__init__(parent)
        self.setWindowTitle(tr("Export a figure"))
        self.session = session
        self.preview = _Preview()
        self.looks = column()
        self.problem = label("", "problem", wrap=True)
        self.panels = Choice(tr("Panel"), self._choose, {panel: panel_name(panel) for panel in panels})
        self.presets = Choice(
            tr("Made for"), self._use_preset, {**{name: tr(name) for name in PRESETS}, "": tr("Own size")}
        )
        self.unit = Choice(
            tr("Unit"), lambda on: self._change(in_pixels=on), {False: tr("mm"), True: tr("pixels")}
        ).roomy()
        self.unit.setMinimumWidth(5 * self.fontMetrics().height())
        names = {"width": tr("Width"), "height": tr("Height"), "dpi": "dpi", "text_points": tr("Text size")}
        self.entries: dict[str, QLineEdit] = {
            key: line_edit(name, partial(self._typed, key)) for key, name in names.items()
        }
        self.strip = check_box(tr("With the strip beneath"), lambda on: self._change(with_residuals=on))
        self.size_note = label("", "muted")
        form = self._page_form()
        side = scrolled(
            frame(column(form, self.problem, label(tr("Look"), "heading"), self.looks, None, spacing=10, margin=10))
        )
        card = frame(column(side, margin=1), "card")
        card.setFixedWidth(25 * self.fontMetrics().height())
        saving = button(tr("Save…"), lambda: self.accept() if save(self.page, self._painting()) else None, "primary")
        buttons = row(
            self.size_note,
            None,
            button(tr("Copy"), lambda: copy(self.panels.value)),
            button(tr("Close"), self.reject),
            saving,
        )
        self.setLayout(column((row((self.preview, 1), card, spacing=14), 1), buttons, margin=14, spacing=10))
        self.resize(QSize(1100, 640).boundedTo(self.screen().availableSize() * 0.92))
        self.problem.hide()
        self.finished.connect(self.deleteLater)
        session.scene_changed.connect(self._show, Qt.ConnectionType.QueuedConnection)
        self.panels.select(first)
        self._choose(first)

    def _page_form(self) -> QFormLayout:
        form, entries = QFormLayout(), self.entries
        form.addRow(tr("Panel"), self.panels)
        form.addRow("", self.strip)
        form.addRow(tr("Made for"), self.presets)
        form.addRow(tr("Page size"), row(entries["width"], label("×"), entries["height"], self.unit))
        form.addRow(tr("Text size"), row(entries["text_points"], label(tr("pt")), entries["dpi"], label("dpi")))
        return form

    @property
    def page(self) -> Page:
        return self.session.state.looks.page

    def _painting(self) -> Paint:
        return painting_of(self.panels.value, self.page)

    def _choose(self, panel: QWidget) -> None:
        clear(self.looks)
        self.looks.addWidget(LookForm(self.session, panel))
        self._show()

    def _change(self, **changes: float) -> None:
        self.session.restyle(page=replace(self.page, **changes))  # type: ignore[arg-type]

    def _use_preset(self, name: str) -> None:
        if name:
            self.session.restyle(page=replace(PRESETS[name], with_residuals=self.page.with_residuals))

    def _units_in_a_millimetre(self, key: str) -> float:
        return self.page.dpi / INCH if self.page.in_pixels and key in ("width", "height") else 1.0

    def _typed(self, key: str) -> None:
        page = self.page
        factor = self._units_in_a_millimetre(key)
        low, high = _RANGES[key]
        try:
            value = read_cell(self.entries[key].text().strip().removesuffix("mm").removesuffix("px")) / factor
            if not low <= value <= high:
                raise InputError(tr("Give a value from {low:.0f} to {high:.0f}.", low=low * factor, high=high * factor))
        except InputError as error:
            show_text(self.problem, str(error))
            return
        self.problem.hide()
        if key == "dpi" and page.in_pixels:  # the pixels stay
            self._change(dpi=value, width=page.width * page.dpi / value, height=page.height * page.dpi / value)
        else:
            self._change(**{key: value})

    def _show(self) -> None:
        page, panel = self.page, self.panels.value
        if not (isValid(panel) and panel.isVisible()):
            self.reject()
            return
        self.presets.select(
            next((name for name, each in PRESETS.items() if each == replace(page, with_residuals=False)), "")
        )
        self.unit.select(page.in_pixels)
        self.strip.setChecked(page.with_residuals)
        self.strip.setVisible(isinstance(panel, Plot) and panel.strip is not None)
        for key, entry in self.entries.items():
            factor = self._units_in_a_millimetre(key)
            set_text(entry, number(round(getattr(page, key) * factor, 1 if factor == 1 else 0), 6))
        sizes = {"width": page.width, "height": page.height, "across": page.pixels[0], "up": page.pixels[1]}
        self.size_note.setText(tr("{width:.4g} × {height:.4g} mm. As PNG or TIFF, {across} × {up} pixels.", **sizes))
        self.preview.image = image_of(
            replace(page, dpi=_PREVIEW_PIXELS * INCH / max(page.width, page.height)), self._painting()
        )
        self.preview.update()
