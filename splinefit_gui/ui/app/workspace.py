"""The working screen: data and method on the left, tabs over the progress, and result, lesson and runs on the right."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from PySide6.QtCore import QByteArray, QCoreApplication, QEvent, QPoint, Qt, QTimer
from PySide6.QtGui import QAction, QCursor, QResizeEvent
from PySide6.QtWidgets import QApplication, QMenu, QSplitter, QTabBar, QWidget

from splinefit_gui.base.language import tr
from splinefit_gui.ui.app.stage import Stage
from splinefit_gui.ui.panels.data import DataPanel
from splinefit_gui.ui.panels.lesson import LessonPanel
from splinefit_gui.ui.panels.method import MethodPanel
from splinefit_gui.ui.panels.progress import ProgressPanel
from splinefit_gui.ui.panels.result import ResultPanel
from splinefit_gui.ui.panels.runs import RunsPanel
from splinefit_gui.ui.preferences import preference, remember
from splinefit_gui.ui.printing.panels import panel_at
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.space.graphics import Graphics
from splinefit_gui.ui.widgets import column, frame, named, scrolled

_SIDE_LINES = 15.5  # a side panel's least width, in heights of a line of text
_THREE_COLUMNS_LINES = 60
_ROOMY_LINES, _ROOMY_SIDE_LINES = 75, (16.5, 19)  # from this width of the window on, the sides get more
_PROGRESS_LINES = 13
_PICTURE_ACTIONS = ("edit plot", "picture", "copy picture", "animation")


def _splitter(orientation: Qt.Orientation, *parts: tuple[QWidget, float, int]) -> QSplitter:
    splitter = QSplitter(orientation, handleWidth=8, childrenCollapsible=False)
    for position, (widget, _, stretch) in enumerate(parts):
        splitter.addWidget(widget)
        splitter.setStretchFactor(position, stretch)
    splitter.setSizes([round(size) for _, size, _ in parts])
    return splitter


def _card(*panels: QWidget | None) -> QWidget:
    area = scrolled(frame(column(*panels, spacing=14, margin=10)))
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return frame(column(area, margin=1), "card")


def panels_of(
    session: Session,
    graphics: Graphics,
    actions: Mapping[str, QAction],
    review: Callable[[], None],
    reload: Callable[[], None],
) -> Iterator[QWidget]:
    """One at a time, so that a launch can answer the user in between."""
    yield DataPanel(session, review, reload)
    for kind in (MethodPanel, ResultPanel, LessonPanel, RunsPanel):
        yield kind(session)
    yield Stage(session, graphics, actions)
    yield ProgressPanel(session)


class Workspace(QWidget):
    data: DataPanel
    method: MethodPanel
    result: ResultPanel
    lesson: LessonPanel
    runs: RunsPanel
    stage: Stage
    progress: ProgressPanel

    def __init__(self, session: Session, actions: Mapping[str, QAction], panels: Sequence[Any]) -> None:
        """`panels` are those of `panels_of`."""
        super().__init__()
        self.session = session
        self._actions = actions
        line = self.fontMetrics().height()
        self.data, self.method, self.result, self.lesson, self.runs, self.stage, self.progress = panels
        self.left, self.lesson_card = _card(self.data, self.method, None), _card(self.lesson)
        self.progress_card = frame(column(self.progress, margin=5), "card")
        runs, vertical = frame(column(self.runs, margin=(10, 8, 8, 6)), "card"), Qt.Orientation.Vertical
        self.middle = _splitter(
            vertical, (frame(column(self.stage, margin=(4, 2, 6, 6)), "card"), 490, 1), (self.progress_card, 150, 0)
        )
        self.right = _splitter(vertical, (_card(self.result), 290, 5), (self.lesson_card, 255, 3), (runs, 135, 2))
        self.columns = _splitter(
            Qt.Orientation.Horizontal,
            (self.left, 16.5 * line, 0),
            (self.middle, 40 * line, 1),
            (self.right, 18 * line, 0),
        )
        for side in (self.left, self.right):
            side.setMinimumWidth(round(_SIDE_LINES * line))
        self.middle.setMinimumWidth(1)
        self.sides = named(QTabBar(expanding=False), tr("Side panel"))  # where the window is too narrow for both
        for name in (tr("Set-up"), tr("Result")):
            self.sides.addTab(name)
        self.sides.setCurrentIndex(session.view.get("side", 1))
        self.sides.currentChanged.connect(lambda index: session.choose_view("side", index))
        self.sides.currentChanged.connect(self._arrange)
        self.columns.splitterMoved.connect(lambda: remember(self._layout_name, self.columns.saveState()))
        self.right.splitterMoved.connect(self._leave_right_column)
        self._shared_by_hand: object = None
        self.setLayout(column(self.sides, (self.columns, 1), spacing=2, margin=(8, 5, 8, 8)))
        self.setMinimumSize(1, 1)
        for area in (self.stage, self.progress):
            area.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            area.customContextMenuRequested.connect(lambda _, area=area: self._offer_pictures(area))
        self._arranged: dict[str, object] = {}
        for signal in (session.scene_changed, session.activity_changed):
            signal.connect(self._arrange)

    @property
    def _is_narrow(self) -> bool:
        return self.width() < _THREE_COLUMNS_LINES * self.fontMetrics().height()

    @property
    def _layout_name(self) -> str:
        return f"layout/columns {self.fontMetrics().height()} {self._is_narrow}"

    def _is_new(self, part: str, *state: object) -> bool:
        before, self._arranged[part] = self._arranged.get(part), state
        return before != state

    def resizeEvent(self, _: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        if self._is_new("columns", self._is_narrow, self.sides.currentIndex()):
            self._arrange_columns()
        self.lesson_card.setVisible(self.lesson.is_wanted)
        if self._is_new("lesson", self.session.state.lesson, self.lesson.is_writing, self.height()):
            QTimer.singleShot(0, self, self._share_right_column)
        self._arrange_progress()

    def _arrange_columns(self) -> None:
        line, is_narrow = self.fontMetrics().height(), self._is_narrow
        self.sides.setVisible(is_narrow)
        self.columns.insertWidget(1 if is_narrow else 2, self.right)
        for index, side in enumerate((self.left, self.right)):
            side.setVisible(not is_narrow or index == self.sides.currentIndex())
        lines = _ROOMY_SIDE_LINES if self.width() >= _ROOMY_LINES * line else (_SIDE_LINES, _SIDE_LINES)
        left, right = (round(each * line) for each in lines)
        beside_left = self.width() - left - 32  # less the margins and handles
        if is_narrow:
            self.columns.setSizes([left, right, beside_left])
        else:
            self.columns.setSizes([left, beside_left - right, right])
            self.columns.restoreState(preference(self._layout_name, QByteArray()))

    def _arrange_progress(self) -> None:
        line, scene = self.fontMetrics().height(), self.session.scene
        self.progress_card.setHidden(self.session.group is not None)
        size, is_tall = self.progress.wanted_size, bool(scene and scene.chart.apart)
        if self._is_new(
            "progress",
            size,
            is_tall,
            self.height(),
            self.session.view.get("log iterations"),
            scene and scene.chart.standings,
        ):
            self.progress.show_as(size)
            strip = self.progress.strip.sizeHint().height() + 12
            self.progress_card.setMaximumHeight(strip if size == "folded" else 1 << 20)
            height = {
                "folded": strip,
                "open": min(round((_PROGRESS_LINES + 2 * is_tall) * line), 3 * self.height() // 8),
                "large": 2 * self.height() // 3,
            }[size]
            self.middle.setSizes([self.middle.height() - height - 8, height])

    def _leave_right_column(self) -> None:
        self._shared_by_hand = self.session.state.lesson, self.lesson.is_wanted

    def _share_right_column(self) -> None:
        """The lesson gets what it needs, up to its share, and the result the rest."""
        if self._shared_by_hand == (self.session.state.lesson, self.lesson.is_wanted):
            return
        line, height = self.fontMetrics().height(), self.right.height()
        needed = self.lesson.heightForWidth(self.right.width() - 24) + 2.8 * line
        lesson = min(round(needed), 2 * height // 5) if self.lesson.is_wanted else 0
        runs = max(height // 5, 6 * line)
        self.right.setSizes([height - lesson - runs, lesson, runs])

    def _offer_pictures(self, area: QWidget) -> None:
        (panel_at(QApplication.widgetAt(QCursor.pos())) or area).setFocus()
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addActions([self._actions[name] for name in _PICTURE_ACTIONS])
        menu.popup(QCursor.pos() + QPoint(1, 1))

    def error_curve(self) -> QWidget:
        """Unfolded, if need be."""
        if self.progress.history.isHidden():
            self.session.choose_view("progress", "open")
            QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        return self.progress.history

    @property
    def picture(self) -> QWidget:
        """What Export takes as the plot: the error curve if that was clicked last, or else the tab's."""
        clicked = self.window().focusWidget()
        is_on_curve = (
            clicked is not None
            and self.progress.isAncestorOf(clicked)
            and not self.progress.timeline.isAncestorOf(clicked)
        )
        return self.error_curve() if is_on_curve else self.stage.picture
