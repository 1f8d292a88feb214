"""The Progress panel: a timeline to rewind and replay, over the error curve. It folds to that one line, or grows."""

from typing import Literal

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QWidget

from splinefit_gui.base.language import tr
from splinefit_gui.data.problem import TableSource
from splinefit_gui.ui.scene import Scene
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.tabs.history import HistoryView
from splinefit_gui.ui.theme import icon
from splinefit_gui.ui.widgets import Slider, column, icon_button, label, named, row, toggle

Size = Literal["folded", "open", "large"]

_REPLAY_MILLISECONDS = 6000
_FEWEST_LINES = 32  # of text in the window's height, for the curve to be open unasked


def moment_text(scene: Scene, iteration: int) -> str:
    unit = scene.chart.unit or scene.method.iteration_name
    return f"{tr(unit)}{' = ' if len(unit) == 1 else ' '}{iteration:,}"


class Timeline(QWidget):
    """One notch for each kept model, and a last one for the end."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.caption = session, label("", "muted")
        self.play = icon_button("replay", tr("Replay"), self._play_or_pause)
        self.slider = named(Slider(1), tr("Timeline"), tr("Drag, or use the arrow keys, to see the model as it was."))
        self.slider.setPageStep(5)
        self.slider.setMinimumWidth(30)
        self.slider.valueChanged.connect(self._go_to)
        self.slider.sliderPressed.connect(self._stop)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._advance)
        self.setLayout(row(self.play, (self.slider, 1), self.caption))
        session.scene_changed.connect(self._show)
        self._show()

    def _go_to(self, position: int) -> None:
        kept = self.session.checkpoints
        self.session.scrub(kept[position][0] if position < len(kept) else None)

    def _play_or_pause(self) -> None:
        if self._timer.isActive():
            self._stop()
            return
        if not self.session.is_scrubbing:
            self.slider.setValue(0)
        self._timer.start(min(_REPLAY_MILLISECONDS // max(self.slider.maximum(), 1), 700))
        self.play.setIcon(icon("pause"))

    def _stop(self) -> None:
        self._timer.stop()
        self.play.setIcon(icon("replay"))

    def _advance(self) -> None:
        self.slider.setValue(self.slider.value() + 1)

    def _show(self) -> None:
        session, scene = self.session, self.session.scene
        kept = [iteration for iteration, _ in session.checkpoints]
        self.setEnabled(len(kept) > 1)
        self.slider.blockSignals(True)
        self.slider.setMaximum(max(len(kept), 1))
        self.slider.blockSignals(False)
        self.slider.place(
            kept.index(scene.iteration)
            if scene and session.is_scrubbing and scene.iteration in kept
            else self.slider.maximum()
        )
        if not session.is_scrubbing and self._timer.isActive():
            self._stop()
        if scene is None or not kept:
            self.caption.clear()
            return
        end = scene.result.summary.iterations if scene.result else kept[-1]
        chosen = max(end, kept[-1])
        if scene.result and scene.chart.marked:  # the search went on past the model that it kept
            chosen = int(scene.result.summary.figure(scene.chart.marked[0]) or chosen)
        self.caption.setText(moment_text(scene, chosen if scene.iteration is None else scene.iteration))
        widest = moment_text(scene, max(end, kept[-1], scene.iteration or 0))
        self.caption.setMinimumWidth(self.fontMetrics().horizontalAdvance(widest) + 4)


class ProgressPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.history = HistoryView(session)
        self.timeline = Timeline(session)
        self.heading = toggle(tr("Progress"), lambda _: None)
        self.heading.setObjectName("section")
        self.heading.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.heading.clicked.connect(lambda is_open: session.choose_view("progress", "open" if is_open else "folded"))
        self.log = toggle(tr("log"), lambda _: None, tr("Spreads the first iterations out, on a log axis."))
        self.log.clicked.connect(lambda on: session.choose_view("log iterations", on))
        self.enlarge = icon_button("enlarge", tr("Enlarge or shrink the error curve"), self._enlarge)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.strip = row(self.heading, (self.timeline, 1), self.log, self.enlarge, margin=(2, 0, 2, 0))
        self.setLayout(column(self.strip, (self.history, 1), spacing=0))

    def _enlarge(self) -> None:
        self.session.choose_view("progress", "open" if self.wanted_size == "large" else "large")

    @property
    def wanted_size(self) -> Size:
        """Unless the user has chosen, it folds once their own data has a fit: the result is what they came for."""
        session, problem = self.session, self.session.state.problem
        if problem is None or problem.is_blank:
            return "folded"
        if (chosen := session.view.get("progress")) in ("folded", "open", "large"):
            return chosen
        has_run = any(run.problem.subject == problem.subject for run in session.state.runs[-3:])
        is_own_data = isinstance(problem.source, TableSource) and session.state.lesson is None
        is_done_with = is_own_data and (has_run or session.tool == "draw") and not (session.pace or session.paused)
        return (
            "folded" if is_done_with or self.window().height() < _FEWEST_LINES * self.fontMetrics().height() else "open"
        )

    def show_as(self, size: Size) -> None:
        self.heading.setChecked(size != "folded")
        self.heading.setIcon(icon("right" if size == "folded" else "down"))
        self.history.setVisible(size != "folded")
        self.log.setChecked(bool(self.session.view.get("log iterations")))
        self.log.setVisible(size != "folded" and not (self.session.scene and self.session.scene.chart.standings))
