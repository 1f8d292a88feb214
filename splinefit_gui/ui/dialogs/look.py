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
from splinefit_gui.ui.widgets import Choice, Section, button, column, label, line_edit, named, row, set_text, show_text

_WIDTHS = (0.5, 0.75, 1.0, 1.5, 2.0, 3.0)
_MOST_LEVELS = 60
_MOST_NAMES = 12


def _replaced(pair: tuple[Any, Any], k: int, value: Any) -> tuple[Any, Any]:
    return (value, pair[1]) if k == 0 else (pair[0], value)


class LookForm(QWidget):
    def __init__(self, session: Session, panel: QWidget) -> None:
        super().__init__()
        self.session, self.panel, self.form = session, panel, QFormLayout()
        self.form.setVerticalSpacing(5)
        self.form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.problem = label("", "problem", wrap=True)
        self._refreshers: list[Callable[[], Any]] = []
        bar, scene = companion(panel, "bar", ColourBar), session.scene
        if isinstance(panel, Plot):
            self._add_plot(panel)
        is_map = isinstance(panel, MapPlot) or not isinstance(panel, Plot)
        if is_map and bar and scene and bar.scale == ColourScale.of_output(scene):
            self._add_colours(scene.column)
        if self.form.rowCount():
            self.form.addRow("", row(button(tr("Reset the look"), self._reset), None))
        self.setLayout(column(self.form, self.problem, None))
        self.problem.hide()
        session.scene_changed.connect(self._refresh, Qt.ConnectionType.QueuedConnection)
        self._refresh()

    def _refresh(self) -> None:
        for refresh in self._refreshers if isValid(self.panel) and self.session.scene else ():
            refresh()

    def _entry(
        self, name: str, text: Callable[[], str], usual: Callable[[], str], entered: Callable[[str], None]
    ) -> QLineEdit:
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

    def _add_axis(self, plot: Plot, k: int, name: str) -> None:
        def quantity() -> Quantity:
            return ((plot.strip or plot).across if plot.strip and not plot.strip.isHidden() else plot.across, plot.up)[
                k
            ]

        title = self._entry(
            tr("{name} label", name=name),
            lambda: plot.look.labels[k],
            lambda: quantity().name or plot.hidden_label,
            lambda text: self._change(labels=_replaced(plot.look.labels, k, text)),
        )
        self.form.addRow(name, title)
        if quantity().levels:
            return
        ends = self._ends(
            name,
            quantity(),
            lambda: plot.look.limits[k],
            lambda: quantity().from_plot(np.array(plot.box.viewRange()[k])),
            lambda ends: self._change(limits=_replaced(plot.look.limits, k, ends)),
        )
        scene, column_name = self.session.scene, quantity().name or plot.hidden_label
        log = named(
            QCheckBox(tr("Log")),
            tr("{name} log", name=name),
            tr("Changes every plot of this column, and not the model."),
        )
        log.clicked.connect(lambda on: self.session.restyle(logs={**self.session.state.looks.logs, column_name: on}))
        self._refreshers.append(lambda: log.setChecked(quantity().log))
        log.setEnabled(
            bool(
                scene
                and scene.can_be_log(column_name)
                and not (k and column_name == scene.column and isinstance(plot, MapPlot))
            )
        )
        self.form.addRow("", row(ends[0], label("–"), ends[1], log))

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
            self._add_choice(tr("Legend"), places, lambda: plot.look.legend, lambda place: self._change(legend=place))
            self._add_names(plot, [text for _, _, text in legend.entries[:_MOST_NAMES]])
        if plot.has_error_bars and (scene := self.session.scene):
            kinds = {name: tr(text) for name, text in error_bars.KINDS.items()}
            if scene.data.sigma is None:
                kinds = {"": tr("None"), "deviation": kinds["deviation"], "error": kinds["error"]}
            self._add_choice(
                tr("Error bars"), kinds, lambda: plot.look.error_bars, lambda kind: self._change(error_bars=kind)
            )
        widths = {width: f"{width:.0%}" for width in _WIDTHS}
        self._add_choice(
            tr("Line width"), widths, lambda: plot.look.line_width, lambda width: self._change(line_width=width)
        )
        self._add_choice(
            tr("Points on paper"), widths, lambda: plot.look.point_size, lambda size: self._change(point_size=size)
        )
        grids = {None: tr("On screen only"), True: tr("Always"), False: tr("Never")}
        self._add_choice(
            tr("Grid lines"), grids, lambda: plot.look.has_grid, lambda shown: self._change(has_grid=shown)
        )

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
