"""The main window. It only lays out; the session does the work."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QByteArray, QMimeData, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QMenuBar, QStackedLayout, QWidget
from shiboken6 import delete

from splinefit_gui.base.language import tr
from splinefit_gui.ui.preferences import apply_preferences, preference, remember
from splinefit_gui.ui.theme import icon
from splinefit_gui.ui.widgets import column, frame, label, row

if TYPE_CHECKING:
    from splinefit_gui.ui.app.presentation import Presentation
    from splinefit_gui.ui.app.workspace import Workspace


class MainWindow(QMainWindow):
    def __init__(self, bare: bool = False) -> None:
        """A `bare` window needs nothing but Qt, so it can show at once. It keeps a drop until `release_drops`."""
        super().__init__()
        apply_preferences()
        self.is_furnished = self._may_close = self.presenting = False
        self._holds_drops = bare
        self._early_drop: QMimeData | None = None
        self.setWindowTitle("SplineFit")
        self.setWindowIcon(icon("splinefit", size=256))
        self.setAcceptDrops(True)
        self.resize((self.screen().availableSize() * 0.92).boundedTo(QSize(1440, 860)))
        self.restoreGeometry(preference("layout/window", QByteArray()))
        if bare:
            self.setCentralWidget(frame(row(None, label(tr("Drop a file here to fit it"), "title"), None)))
        else:
            self.furnish()

    def furnish(self) -> None:
        from splinefit_gui.ui.app.answering import Answerer
        from splinefit_gui.ui.app.exporting import Exporter
        from splinefit_gui.ui.app.figures import Figures
        from splinefit_gui.ui.app.opening import Opener
        from splinefit_gui.ui.app.projects import Projects
        from splinefit_gui.ui.session import Session
        from splinefit_gui.ui.space.graphics import Graphics

        self.session = Session()
        self.session.setParent(self)
        self.session.live = preference("live", True)
        self.graphics = Graphics(self.session)
        self.projects = Projects(self, self.session)
        self.answerer = Answerer(self, self.session)
        self.exporter = Exporter(self, self.session, self.answerer)
        self.figures = Figures(self, self.session, lambda: self.front)
        self.opener = Opener(self, self.session, self.projects, self.exporter.open_model)
        self._build()
        self.session.document_changed.connect(self._follow)
        self.projects.saved.connect(self._follow)
        self.projects.opened.connect(self._follow)
        self.is_furnished = True

    def release_drops(self) -> None:
        self._holds_drops = False
        if self._early_drop:
            self.opener.take(self._early_drop)

    def _build(self) -> None:
        from splinefit_gui.ui.app.commands import Commands
        from splinefit_gui.ui.app.notices import NoticeBar
        from splinefit_gui.ui.app.toolbar import Toolbar
        from splinefit_gui.ui.app.welcome import Welcome

        self.setMenuBar(QMenuBar())
        self.commands = Commands(self)
        self.toolbar = Toolbar(self.session, self.commands.actions, self.commands.menus)
        self.welcome = Welcome(self.session, self.commands.actions, self.opener.open)
        self._workspace: Workspace | None = None
        self.building = self._build_workspace()
        self._presentation: Presentation | None = None
        self.pages = QStackedLayout()
        self.setCentralWidget(frame(column(self.toolbar, (self.pages, 1), spacing=0)))
        self.commands.setParent(self.centralWidget())  # so that the next build replaces it too
        self.notice = NoticeBar(self.session, self.centralWidget())
        self.pages.addWidget(self.welcome)
        if self.presenting:
            from splinefit_gui.ui.app import presentation

            self._presentation = presentation.Presentation(self.session, self.graphics, self.commands.actions)
            self.pages.addWidget(self._presentation)
            self._presentation.addActions(list(self.commands.actions.values()))  # hidden menus answer no keys
            self.menuBar().hide()
            self.toolbar.hide()
        self._follow()

    def _build_workspace(self) -> Iterator[None]:
        from splinefit_gui.ui.app.workspace import Workspace, panels_of

        panels, actions, stand = [], self.commands.actions, QWidget(self.centralWidget())
        stand.hide()
        for panel in panels_of(self.session, self.graphics, actions, self.opener.review, self.opener.reload):
            panel.setParent(stand)
            panel.ensurePolished()
            panels.append(panel)
            yield
        self._workspace = Workspace(self.session, actions, panels)
        self.pages.addWidget(self._workspace)
        stand.deleteLater()

    @property
    def workspace(self) -> "Workspace":
        """Whatever the launch has not built of it yet is built now."""
        if self._workspace is None:
            list(self.building)
        assert self._workspace
        return self._workspace

    @property
    def front(self) -> "Workspace | Presentation":
        return self._presentation or self.workspace

    def show_tab(self, name: str) -> None:
        self.session.choose_view("tab", name)

    def present(self, on: bool) -> None:
        if on != self.presenting:
            self.presenting = on
            full = Qt.WindowState.WindowFullScreen
            self.setWindowState(self.windowState() | full if on else self.windowState() & ~full)
            QTimer.singleShot(0, self, self._rebuild)

    def _follow(self) -> None:
        document = self.session.document
        self.pages.setCurrentWidget(self.front if document.state.problem else self.welcome)
        if not document.state.problem:
            self.present(False)
        self.setWindowTitle(f"{Path(document.path).stem}[*] – SplineFit" if document.path else "SplineFit[*]")
        self.setWindowModified(document.has_unsaved_work)

    def prefer(self, name: str, value: Any) -> None:
        """A new theme, language or text size. The session holds all state, so the widgets are simply made anew."""
        remember(name, value)
        QTimer.singleShot(0, self, self._rebuild)  # the menu that asked for this is among them

    def _rebuild(self) -> None:
        from splinefit_gui.ui.app.carrying import carried_over

        with carried_over(self):
            delete(self.takeCentralWidget())
            apply_preferences(self.presenting)
            self._build()
            self.centralWidget().show()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasUrls() or event.mimeData().hasText():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        if not self._holds_drops:
            self.opener.take(event.mimeData())
        else:  # Qt's own copy ends with the drag
            self._early_drop = QMimeData()
            self._early_drop.setUrls(event.mimeData().urls())
            self._early_drop.setText(event.mimeData().text())

    def _allow_closing(self) -> None:
        self._may_close = True
        QTimer.singleShot(0, self, self.close)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.is_furnished:
            return
        if not self._may_close:
            self.projects.after_asking(self._allow_closing)
        if not self._may_close:
            event.ignore()
            return
        if not self.presenting:
            remember("layout/window", self.saveGeometry())
        remember("live", self.session.live)
        self.hide()
        self.projects.close()
        self.graphics.release()
        super().closeEvent(event)
