"""The Fit tab where there are groups: all their curves, over a summary. A click opens one."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QCheckBox, QMenu, QSplitter, QStackedLayout, QWidget

from splinefit_gui.base.arrays import thinned
from splinefit_gui.base.language import phrase, tr
from splinefit_gui.data.categories import amounts_of
from splinefit_gui.data.problem import TableSource, usable_groups
from splinefit_gui.data.selection import is_by_outputs
from splinefit_gui.fitting.groups.grouped import Grouped
from splinefit_gui.models.cores.equation import Equation
from splinefit_gui.ui.flow import Flow
from splinefit_gui.ui.notice import Notice
from splinefit_gui.ui.scene import MOST_DRAWN_POINTS, Scene
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.tabs.groups.plots import AgainstGroup, Drawing, Overlay, SideBySide
from splinefit_gui.ui.tabs.groups.sketches import common_axes, sketch_of
from splinefit_gui.ui.tabs.groups.summary import Summary
from splinefit_gui.ui.tabs.parameters import share
from splinefit_gui.ui.tabs.view import View
from splinefit_gui.ui.theme import level_colour, theme
from splinefit_gui.ui.widgets import Choice, button, clear, column, exclusive_toggles, frame, label, named, row

_MODES = {"overlay": phrase("One plot"), "multiples": phrase("Side by side"), "parameter": phrase("Against the group")}
_EXPORTS = ("report", "summary", "c", "c float", "python", "matlab", "excel", "model")
_MOST_OVERLAID = 120  # beside those that stand out


class GroupsView(View):
    def __init__(self, session: Session, actions: Mapping[str, QAction]) -> None:
        super().__init__(session)
        self.overlay = Overlay(self._open)
        self.multiples = SideBySide(self._open)
        self.against = AgainstGroup(self._open)
        self.summary, self.pages = Summary(self._open, self.overlay.point_at), QStackedLayout()
        self.plots = frame(self.pages)  # now, or the first page would flash up as a window of its own
        self.summary.horizontalHeader().sortIndicatorChanged.connect(self.refresh, Qt.ConnectionType.QueuedConnection)
        texts = {mode: tr(text) for mode, text in _MODES.items()}
        self.modes = exclusive_toggles(self, texts, partial(session.choose_view, "groups"))
        for page in (self.overlay, self.multiples, self.against):
            self.pages.addWidget(page)
        self.parameter = Choice(tr("Parameter"), partial(session.choose_view, "group parameter")).roomy()
        self.page = Choice(tr("Page"), partial(session.choose_view, "group page")).roomy()
        self.export = button(tr("Export all"), lambda: None, tip=tr("A file for each group, and the summary."))
        menu = QMenu(self)
        menu.addActions([actions[name] for name in _EXPORTS if name in actions])
        self.export.setMenu(menu)
        self.sharing = row(spacing=8)
        self.controls = frame(
            Flow(
                *self.modes.values(),
                self.parameter,
                self.page,
                None,
                frame(self.sharing),
                self.export,
                spacing=3,
                margin=(6, 2, 0, 0),
            )
        )
        self.halves = QSplitter(Qt.Orientation.Vertical, handleWidth=8, childrenCollapsible=False)
        self.halves.addWidget(self.plots)
        self.halves.addWidget(self.summary)
        self.halves.setStretchFactor(0, 1)
        self.setLayout(column(self.controls, (self.halves, 1), spacing=2))

    @property
    def picture(self) -> QWidget:
        return self.pages.currentWidget() or self

    def suits(self, scene: Scene) -> bool:
        return self.session.shows_all_groups

    def resizeEvent(self, _: QResizeEvent) -> None:
        self.refresh()

    def _open(self, name: str) -> None:
        problem, groups = self.session.state.problem, self.session.groups
        if problem and name in usable_groups(problem.source):
            self.session.choose_view("group", name)
        elif groups:
            self.session.noticed.emit(Notice(f"{name}: {groups.grouped.results[name]}"))

    def _share(self, name: str, winner: str, is_shared: bool) -> None:
        share(self.session, name, is_shared, winner)

    def _show_sharing(self, grouped: Grouped) -> None:
        core = next((result.model.core for result in grouped.fitted.values()), None)
        names = core.parameters if isinstance(core, Equation) else ()
        shared = self.session.state.settings.get("shared") or ()
        if not self.changed("sharing", names, shared, core and core.label):
            return
        clear(self.sharing)
        if isinstance(core, Equation):
            self.sharing.addWidget(label(tr("Shared:"), "muted"))
            for name in names:
                box = QCheckBox(name.replace("&", "&&"))
                box.setChecked(name in shared)
                box.toggled.connect(partial(self._share, name, core.name))
                self.sharing.addWidget(named(box, tr("Share {name}", name=name), tr("Fits one value for all groups.")))

    def _drawing(
        self, scene: Scene, source: TableSource, grouped: Grouped, names: list[str], shown: list[str]
    ) -> Drawing:
        """The axes take in all of `names`, of which those `shown` are drawn."""
        rows, most = usable_groups(source), max(MOST_DRAWN_POINTS // len(shown), 10)
        models = {name: result.model for name, result in grouped.fitted.items()}
        sketches = {
            name: sketch_of(rows[name], models.get(name), scene, most) for name in dict.fromkeys([*names, *shown])
        }
        axes, odd = common_axes(scene, list(sketches.values()), is_by_outputs(source.table, grouped.by)), grouped.odd
        tones = {name: theme().bad if name in odd else theme().accent for name in shown}
        if len(shown) <= len(theme().levels):
            tones = {name: level_colour(k) for k, name in enumerate(shown)}
        return Drawing({name: sketches[name] for name in shown}, tones, axes, odd)

    def _draw_plots(self, scene: Scene, source: TableSource, grouped: Grouped, mode: str) -> None:
        view, every = self.session.view, list(usable_groups(source))
        drawn = {every[k] for k in thinned(len(every), _MOST_OVERLAID)} | set(list(grouped.odd)[:_MOST_OVERLAID])
        names, count = [name for name in every if name in drawn], self.multiples.shape[0] * self.multiples.shape[1]
        ordered = [name for name in self.summary.rows.names if name in usable_groups(source)] or every
        pages = {
            k: f"{start + 1}–{min(start + count, len(ordered))}"
            for k, start in enumerate(range(0, len(ordered), count))
        }
        self.page.offer(pages)
        self.page.select(view.get("group page"))
        self.page.setVisible(mode == "multiples" and len(pages) > 1)
        self.parameter.offer({**{name: name for name in grouped.parameter_names}, None: "RMSE"})
        self.parameter.select(view.get("group parameter", next(iter(grouped.parameter_names), None)))
        self.parameter.setVisible(mode == "parameter")
        if mode == "overlay":
            self.overlay.display(
                self._drawing(scene, source, grouped, names, names), len(every), self.changed("axes", scene.subject)
            )
        elif mode == "multiples":
            self.multiples.display(
                self._drawing(scene, source, grouped, names, ordered[self.page.value * count :][:count])
            )
        elif grouped.fitted:
            table = source.table
            numbers = amounts_of(table, grouped.by)
            self.against.display(grouped, self.parameter.value, numbers, grouped.by in table.dates)

    def draw(self, scene: Scene) -> None:
        problem = self.session.state.problem
        assert problem and problem.by and isinstance(problem.source, TableSource)
        grouped = scene.groups.grouped if scene.groups else Grouped(problem.by, {})
        mode = self.session.view["groups"] if self.session.view.get("groups") in _MODES else "overlay"
        self.modes[mode].setChecked(True)
        self.pages.setCurrentIndex(list(_MODES).index(mode))
        if self.changed("rows", grouped):
            self.summary.display(grouped)
        if self.changed("height", min(len(usable_groups(problem.source)), 10), self.height()):
            line = self.fontMetrics().height() + 6
            height = min((len(usable_groups(problem.source)) + 2) * line, 2 * self.height() // 5)
            self.halves.setSizes([self.halves.height() - height - 8, height])
        self._show_sharing(grouped)
        self._draw_plots(scene, problem.source, grouped, mode)
