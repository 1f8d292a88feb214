"""Exports that are drawn: figures, animations and reports. Their modules load late, since they need pyqtgraph."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.project.looks import Page
from splinefit_gui.project.record import SUFFIXES, record_of
from splinefit_gui.reporting.blocks import Block
from splinefit_gui.ui.app.destinations import Destinations
from splinefit_gui.ui.notice import Notice, copied_notice, saved_notice
from splinefit_gui.ui.session import Session

if TYPE_CHECKING:
    from splinefit_gui.ui.printing.files import Paint


class Front(Protocol):
    """The workspace or the presentation, whichever is on show."""

    stage: Any

    @property
    def picture(self) -> QWidget: ...

    def error_curve(self) -> QWidget: ...


class Figures:
    def __init__(self, window: QWidget, session: Session, front: Callable[[], Front]) -> None:
        self.window = window
        self.session = session
        self.front = front
        self.destinations = Destinations(window, session)
        session.plot_chosen.connect(self.edit)

    @property
    def _stem(self) -> str:
        source = self.session.table_source
        return Path(self.session.document.path or (source and source.path) or "fit").stem

    def _panel(self, view: QWidget) -> QWidget:
        """The one that was clicked last, if it is in `view`."""
        from splinefit_gui.ui.printing.panels import main_panel, panel_at

        panel = panel_at(self.window.focusWidget())
        return panel if panel and panel.isVisible() and view.isAncestorOf(panel) else main_panel(view)

    def _save(self, page: Page, paint: "Paint") -> bool:
        from splinefit_gui.ui.printing.files import KINDS, save_figure

        if path := self.destinations.ask(f"{self._stem}-figure", KINDS):
            try:
                save_figure(path, page, paint)
            except InputError as error:
                self.session.complain(error)
            else:
                self.session.noticed.emit(saved_notice(path))
        return bool(path)

    def export(self, error_curve: bool = False) -> None:
        from splinefit_gui.ui.dialogs.figure import FigureDialog
        from splinefit_gui.ui.printing.panels import panels_in

        view = self.front().error_curve() if error_curve else self.front().picture
        panels = list(dict.fromkeys([*panels_in(view), view]))
        FigureDialog(self.window, self.session, panels, self._panel(view), self._save, self.copy).open()

    def edit(self, panel: QWidget | None = None) -> None:
        from splinefit_gui.ui.dialogs.look import edit_in_place

        edit_in_place(self.session, panel or self._panel(self.front().picture))

    def copy(self, panel: QWidget | None = None) -> None:
        from splinefit_gui.ui.printing.files import image_of
        from splinefit_gui.ui.printing.panels import painting_of

        page = self.session.state.looks.page
        panel = panel or self._panel(self.front().picture)
        try:
            QGuiApplication.clipboard().setImage(image_of(page, painting_of(panel, page)))
        except InputError as error:
            self.session.complain(error)
        else:
            self.session.noticed.emit(copied_notice())

    def animation(self) -> None:
        from splinefit_gui.ui.app.filming import Filming

        if path := self.destinations.ask("animation", {".gif": "GIF"}):
            Filming(self.front().stage.picture, self.session, path)

    def report(self) -> None:
        from splinefit_gui.ui.record.writing import write_record

        session, state = self.session, self.session.state
        if not (path := self.destinations.ask(f"{self._stem}-report", SUFFIXES)):
            return

        def write(blocks: Sequence[Block]) -> None:
            try:
                write_record(state, blocks, path)
            except InputError as error:
                session.complain(error)
                return
            add_notes = tr("Add your own notes"), partial(session.choose_view, "notes", True)
            session.noticed.emit(saved_notice(path, actions=[] if state.notes else [add_notes]))

        session.noticed.emit(Notice(tr("Writing the report…"), "busy"))
        session.attempt(lambda: record_of(state), write)
