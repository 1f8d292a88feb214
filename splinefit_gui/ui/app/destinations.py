"""Where an export goes: never over a file that the work came from."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QWidget

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.base.paths import refuse_overwriting
from splinefit_gui.data.problem import TableSource
from splinefit_gui.ui.dialogs.files import ask_where
from splinefit_gui.ui.notice import saved_notice
from splinefit_gui.ui.session import Session


class Destinations:
    def __init__(self, window: QWidget, session: Session) -> None:
        self.window = window
        self.session = session

    @property
    def source_files(self) -> list[str]:
        """Of the data on show, and of every run."""
        state = self.session.state
        sources = [problem.source for problem in (state.problem, *(run.problem for run in state.runs)) if problem]
        return [path for each in sources if isinstance(each, TableSource) for path in each.files]

    def ask(self, name: str, kinds: dict[str, str], also_read: str | None = None) -> str:
        """A path; or nothing, if the user cancels or chooses a source file or the one `also_read`."""
        path = ask_where(self.window, tr("Export"), name, kinds)
        try:
            refuse_overwriting(path, also_read, *self.source_files)
        except InputError as error:
            self.session.complain(error)
            return ""
        return path

    def ask_and_write(
        self,
        name: str,
        kinds: dict[str, str],
        write: Callable[[str], Sequence[str] | None],
        also_read: str | None = None,
    ) -> bool:
        """Whether writing has begun. `write` runs off the GUI thread, and may return remarks for the user."""
        path = self.ask(name, kinds, also_read)
        if path:
            self.session.attempt(
                lambda: write(path), lambda remarks: self.session.noticed.emit(saved_notice(path, remarks or ()))
            )
        return bool(path)
