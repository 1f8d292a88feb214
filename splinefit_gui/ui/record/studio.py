"""A record's figures. They come from the window's own views, built out of sight, so both always show the same."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QWidget
from shiboken6 import delete

from splinefit_gui.project.document import State
from splinefit_gui.project.looks import Page
from splinefit_gui.project.record import Subject, fit_of
from splinefit_gui.ui.printing.drawing import Drawing, drawing_of
from splinefit_gui.ui.scene import Scene
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.tabs.ask.plots import AnswerPlots
from splinefit_gui.ui.tabs.curve import CurveView
from splinefit_gui.ui.tabs.groups import GroupsView
from splinefit_gui.ui.tabs.levels import LevelsView
from splinefit_gui.ui.tabs.residuals import ResidualsTab
from splinefit_gui.ui.tabs.surface import SurfaceView
from splinefit_gui.ui.widgets import column

Figure = tuple[Drawing, Page]

TEXT_WIDTH = 174.0  # millimetres
WIDE = Page(172, 98, text_points=8)
_LOW = Page(172, 72, text_points=8)
_HALF = Page(85, 66, text_points=8)
_THIRD = Page(56, 42, text_points=8)
_MOST_EFFECTS, _MOST_PARAMETERS = 12, 6
_FEWEST_COMPARED = 3


def _in_rows(figures: list[Figure], abreast: int) -> list[list[Figure]]:
    return [figures[k : k + abreast] for k in range(0, len(figures), abreast)]


class Studio(QWidget):
    def __init__(self, state: State) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        self.session = Session()
        fit = fit_of(state)
        self.session.setParent(self)
        self.session.live = False
        self.session.document.reset(replace(state, problem=fit.problem, request=fit.request))
        self._view = QWidget()
        self.stand = column(self._view)
        self.stand.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self.setLayout(self.stand)
        self.resize(1000, 700)
        self.show()

    def _put_up(self, view: QWidget) -> None:
        """A view draws itself once it shows."""
        delete(self._view)
        self._view = view
        self.stand.addWidget(view)
        view.show()

    def _of_answer(self, scene: Scene, subject: Subject) -> list[list[Figure]]:
        assert subject.answer is not None
        plots = AnswerPlots()
        self._put_up(plots)
        plots.display(scene, subject.answer.marks)
        page = plots.pages.currentWidget()
        if page is plots.ranking:
            ranked = [(drawing_of(plot), _THIRD) for plot in plots.ranking.effects[:_MOST_EFFECTS]]
            shares = drawing_of(plots.ranking.plot), replace(_LOW, height=20 + 4.5 * len(plots.ranking.effects))
            return [[shares], *_in_rows(ranked, 3)]
        if page is plots.map:
            return [[(drawing_of(plots.map.plot), WIDE)]]
        return [[(drawing_of(plots.curve.slopes if subject.answer.marks.has_slopes else plots.curve.plot), _LOW)]]

    def _of_fit(self, scene: Scene) -> list[list[Figure]]:
        session = self.session
        if scene.is_along_one_input:
            curve = LevelsView(session) if scene.data.levels else CurveView(session)
            self._put_up(curve)
            page = WIDE if session.group is None else replace(WIDE, height=80)
            return [[(drawing_of(curve.plot, with_strip=True), page)]]
        rows = []
        if scene.inputs == 2 and not scene.data.levels:
            surface = SurfaceView(session)
            self._put_up(surface)
            rows.append([(drawing_of(surface.maps[1]), WIDE)])
        residuals = ResidualsTab(session, most_inputs=0)
        self._put_up(residuals)
        return [*rows, [(drawing_of(plot), _HALF) for plot in (residuals.parity.plot, residuals.against[0].plot)]]

    def _of_parameters(self, view: GroupsView) -> list[list[Figure]]:
        """Curves that differ by little lie on top of each other, where their parameters do not."""
        groups = self.session.groups
        assert groups
        if len(groups.grouped.fitted) < _FEWEST_COMPARED:
            return []
        names: list[str | None] = [*groups.grouped.parameter_names[:_MOST_PARAMETERS]] or [None]  # None is the error
        figures = []
        for name in names:
            self.session.view.update({"groups": "parameter", "group parameter": name})
            view.refresh()
            figures.append((drawing_of(view.against.plot), replace(_HALF, height=52)))
        return _in_rows(figures, 2)

    def figures(self, subject: Subject) -> list[list[Figure]]:
        """Row by row."""
        self._put_up(QWidget())
        self.session.view = {"group": subject.group}
        self.session.look_at(subject.output)
        scene = self.session.scene
        assert scene
        if subject.answer is not None:
            return self._of_answer(scene, subject)
        if self.session.shows_all_groups:
            groups = GroupsView(self.session, {})
            self._put_up(groups)
            return [[(drawing_of(groups.overlay.plot), WIDE)], *self._of_parameters(groups)]
        return self._of_fit(scene)
