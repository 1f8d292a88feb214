"""The form for how one plot looks. Each change goes into the document, and so shows at once and can be undone."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QCheckBox, QFormLayout, QFrame, QLayout, QLineEdit, QWidget
from shiboken6 import isValid

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.editing import read_cell
from splinefit_gui.project.looks import Colouring, Ends, Style
from splinefit_gui.reporting.answers.question import numbers_in
from splinefit_gui.reporting.numbers import number
from splinefit_gui.ui.plotting import error_bars
from splinefit_gui.ui.plotting.colours import PALETTES, ColourBar, ColourScale
from splinefit_gui.ui.plotting.legend import CORNERS, Legend
from splinefit_gui.ui.plotting.maps import MapPlot
from splinefit_gui.ui.plotting.plot import Plot, companion
from splinefit_gui.ui.scene import Quantity
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.widgets import (
    Choice,
    Section,
    button,
    check_box,
    column,
    label,
    line_edit,
    row,
    set_text,
    show_text,
)

_SIZES = (0.5, 0.75, 1.0, 1.5, 2.0, 3.0)  # of lines and points, against the usual
_MOST_LEVELS = 60
_MOST_NAMES = 12


def _replaced(pair: tuple[Any, Any], k: int, value: Any) -> tuple[Any, Any]:
    return (value, pair[1]) if k == 0 else (pair[0], value)


def _quantity(plot: Plot, k: int) -> Quantity:
    """Axis 0 runs across, and axis 1 up."""
    return plot.up if k else (plot.shown_strip or plot).across


class LookForm(QWidget):
    def __init__(self, session: Session, panel: QWidget) -> None:
        super().__init__()
        self.session = session
        self.panel = panel
        self.form = QFormLayout()
        self.form.setVerticalSpacing(5)
        self.form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.problem = label("", "problem", wrap=True)
        self._refreshers: list[Callable[[], Any]] = []
        bar, scene = companion(panel, "bar", ColourBar), session.scene
        if isinstance(panel, Plot):
            self._add_plot(panel)
        may_have_colours = isinstance(panel, MapPlot) or not isinstance(panel, Plot)  # a 3-D view, too
        if may_have_colours and bar and scene and bar.scale == ColourScale.of_output(scene):
            self._add_colours(scene.column)
        if self.form.rowCount():
            self.form.addRow("", row(button(tr("Reset the look"), self._reset), None))
        self.setLayout(column(self.form, self.problem, None))
        self.problem.hide()
        session.scene_changed.connect(self._refresh, Qt.ConnectionType.QueuedConnection)
        self._refresh()

    def _refresh(self) -> None:
        if isValid(self.panel) and self.session.scene:
            for refresh in self._refreshers:
                refresh()

    def _entry(
        self, name: str, text: Callable[[], str], usual: Callable[[], str], entered: Callable[[str], None]
    ) -> QLineEdit:
        """`text` gives what it holds, and `usual` its placeholder. `entered` may raise InputError."""

        def enter() -> None:
            try:
                entered(entry.text())
                self.problem.hide()
            except InputError as error:
                show_text(self.problem, str(error))

        entry = line_edit(name, enter)
        self._refreshers += [lambda: set_text(entry, text()), lambda: entry.setPlaceholderText(usual())]
        return entry

    def _add_choice(
        self, name: str, options: dict[Any, str], value: Callable[[], Any], chosen: Callable[[Any], None]
    ) -> None:
        choice = Choice(name, chosen, options)
        self._refreshers.append(lambda: choice.select(value()))
        self.form.addRow(name, choice)

    def _ends(
        self,
        name: str,
        quantity: Quantity,
        ends: Callable[[], Ends],
        usual: Callable[[], Any],
        entered: Callable[[Ends], None],
    ) -> list[QWidget]:
        def enter(k: int, text: str) -> None:
            low, high = _replaced(ends(), k, read_cell(text.strip(), quantity.date) if text.strip() else None)
            if low is not None and high is not None and low >= high:
                raise InputError(tr("The range of {name} must run from low to high.", name=name))
            entered((low, high))

        def text(k: int) -> str:
            return "" if (end := ends()[k]) is None else quantity.text(end, 12)

        def hint(k: int) -> str:
            return quantity.text(usual()[k], 4)

        names = tr("{name} from", name=name), tr("{name} to", name=name)
        return [self._entry(names[k], partial(text, k), partial(hint, k), partial(enter, k)) for k in (0, 1)]

    def _change(self, **changes: Any) -> None:
        assert isinstance(self.panel, Plot)
        styles = {**self.session.state.looks.styles, self.panel.style_key: replace(self.panel.look, **changes)}
        self.session.restyle(styles={key: style for key, style in styles.items() if style != Style()})

    def _add_style_choice(self, plot: Plot, name: str, field: str, options: dict[Any, str]) -> None:
        self._add_choice(name, options, lambda: getattr(plot.look, field), lambda value: self._change(**{field: value}))

    def _log_box(self, plot: Plot, k: int, name: str) -> QCheckBox:
        session, scene = self.session, self.session.scene
        column_name = _quantity(plot, k).name or plot.hidden_label
        tip = tr("Changes every plot of this column, and not the model.")
        box = check_box(tr("Log"), lambda on: session.restyle(logs={**session.state.looks.logs, column_name: on}), tip)
        box.setAccessibleName(tr("{name} log", name=name))
        self._refreshers.append(lambda: box.setChecked(_quantity(plot, k).log))
        is_output_of_map = isinstance(plot, MapPlot) and k == 1 and scene and column_name == scene.column
        box.setEnabled(bool(scene and scene.can_be_log(column_name) and not is_output_of_map))
        return box

    def _add_axis(self, plot: Plot, k: int, name: str) -> None:

        title = self._entry(
            tr("{name} label", name=name),
            lambda: plot.look.labels[k],
            lambda: _quantity(plot, k).name or plot.hidden_label,
            lambda text: self._change(labels=_replaced(plot.look.labels, k, text)),
        )
        self.form.addRow(name, title)
        if _quantity(plot, k).levels:
            return
        ends = self._ends(
            name,
            _quantity(plot, k),
            lambda: plot.look.limits[k],
            lambda: _quantity(plot, k).from_plot(np.array(plot.box.viewRange()[k])),
            lambda ends: self._change(limits=_replaced(plot.look.limits, k, ends)),
        )
        self.form.addRow("", row(ends[0], label("–"), ends[1], self._log_box(plot, k, name)))

    def _add_names(self, plot: Plot, texts: list[str]) -> None:
        def shown(old: str) -> str:
            return plot.look.names.get(old, old)

        def rename(old: str, new: str) -> None:
            self._change(names={key: text for key, text in {**plot.look.names, old: new}.items() if text != key})

        entries = [
            self._entry(text, partial(shown, text), lambda: tr("hidden"), partial(rename, text)) for text in texts
        ]
        self.form.addRow("", Section(tr("Names in the legend"), column(*entries, spacing=3)))

    def _add_plot(self, plot: Plot) -> None:
        title = self._entry(
            tr("Title"), lambda: plot.look.title, lambda: plot.title, lambda text: self._change(title=text)
        )
        self.form.addRow(tr("Title"), title)
        for k, name in enumerate((tr("X axis"), tr("Y axis"))):
            self._add_axis(plot, k, name)
        if (legend := companion(plot, "legend", Legend)) and legend.entries:
            places = {
                "": tr("Automatic"),
                "above": tr("Above"),
                **{name: tr(text) for name, text in CORNERS.items()},
                "none": tr("None"),
            }
            self._add_style_choice(plot, tr("Legend"), "legend", places)
            self._add_names(plot, [text for _, _, text in legend.entries[:_MOST_NAMES]])
        if plot.has_error_bars and (scene := self.session.scene):
            kinds = {name: tr(text) for name, text in error_bars.KINDS.items()}
            if scene.data.sigma is None:
                kinds = {"": tr("None"), "deviation": kinds["deviation"], "error": kinds["error"]}
            self._add_style_choice(plot, tr("Error bars"), "error_bars", kinds)
        sizes = {size: f"{size:.0%}" for size in _SIZES}
        self._add_style_choice(plot, tr("Line width"), "line_width", sizes)
        self._add_style_choice(plot, tr("Points on paper"), "point_size", sizes)
        grids = {None: tr("On screen only"), True: tr("Always"), False: tr("Never")}
        self._add_style_choice(plot, tr("Grid lines"), "has_grid", grids)

    def _add_colours(self, name: str) -> None:
        session = self.session

        def own() -> Colouring:
            return session.state.looks.colourings.get(name, Colouring())

        def scale() -> ColourScale:
            assert session.scene
            return ColourScale.of_output(session.scene)

        def change(**changes: Any) -> None:
            session.restyle(colourings={**session.state.looks.colourings, name: replace(own(), **changes)})

        def listed(levels: Any) -> str:
            return ", ".join(number(level, 12) for level in levels)

        def enter_levels(text: str) -> None:
            if len(levels := numbers_in(text)) > _MOST_LEVELS:
                raise InputError(tr("Ask for at most {most} values at once.", most=_MOST_LEVELS))
            change(levels=tuple(sorted(set(levels.tolist()))))

        palettes = {key: tr(text) for key, (text, _) in PALETTES.items()}
        self._add_choice(tr("Colours"), palettes, lambda: own().palette, lambda key: change(palette=key))
        ends = self._ends(
            tr("Colours"),
            Quantity(name),
            lambda: own().ends,
            lambda: (scale().low, scale().high),
            lambda ends: change(ends=ends),
        )
        self.form.addRow("", row(ends[0], label("–"), ends[1]))
        levels = self._entry(
            tr("Contour levels"), lambda: listed(own().levels), lambda: listed(scale().contours), enter_levels
        )
        self.form.addRow(tr("Contour levels"), levels)
        title = self._entry(tr("Colour bar"), lambda: own().title, lambda: name, lambda text: change(title=text))
        self.form.addRow(tr("Colour bar"), title)

    def _reset(self) -> None:
        looks, scene, key = self.session.state.looks, self.session.scene, getattr(self.panel, "style_key", "")
        columns = (*scene.data.inputs, scene.column) if scene else ()
        self.session.restyle(
            styles={name: style for name, style in looks.styles.items() if name != key},
            logs={name: is_log for name, is_log in looks.logs.items() if name not in columns},
            colourings={name: each for name, each in looks.colourings.items() if name not in columns},
        )


def edit_in_place(session: Session, panel: QWidget) -> None:
    """A small window beside the pointer, which a click elsewhere closes."""
    popup = QFrame(panel.window(), Qt.WindowType.Popup)
    popup.setObjectName("toast")
    popup.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    popup.setLayout(column(LookForm(session, panel), margin=12))
    popup.layout().setSizeConstraint(QLayout.SizeConstraint.SetMinimumSize)  # type: ignore[union-attr]
    popup.resize(23 * popup.fontMetrics().height(), popup.sizeHint().height())
    room, place = panel.screen().availableGeometry(), QCursor.pos()
    popup.move(min(place.x(), room.right() - popup.width()), min(place.y(), room.bottom() - popup.height()))
    panel.destroyed.connect(popup.close)
    popup.show()
    popup.focusNextChild()
