"""Every action, with its shortcut, and the menus that hold them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu

from splinefit_gui.base.language import LANGUAGES, tr
from splinefit_gui.data.editing import can_draw
from splinefit_gui.project.examples import EXAMPLES
from splinefit_gui.ui.app.about import show_about
from splinefit_gui.ui.app.log import show_log
from splinefit_gui.ui.preferences import LARGEST_TEXT, SMALLEST_TEXT, preference
from splinefit_gui.ui.session import Tool
from splinefit_gui.ui.teaching import open_example
from splinefit_gui.ui.theme import icon

if TYPE_CHECKING:
    from splinefit_gui.ui.app.window import MainWindow


_TEXT_STEP = 0.2
_FOR_ANY_PLOT = ("picture", "copy picture", "error curve")  # the exports that need no fit
_FOR_ALL_GROUPS = ("report", "python", "c", "c float", "matlab", "excel", "model", "predictions")
_FOR_ONE_GROUP = ("lookup", "residuals")


class Commands(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self.window, self.session = window, window.session
        self.actions: dict[str, QAction] = {}
        self.menus: dict[str, QMenu] = {}
        for build in (self._file, self._edit, self._run, self._view, self._export, self._help):
            build()
        for signal in (self.session.document_changed, self.session.activity_changed):
            signal.connect(self._enable)
        self._shown_group: object = None
        self.session.scene_changed.connect(self._follow_group)
        self._enable()

    def _follow_group(self) -> None:
        if (shown := (self.session.group, self.session.shows_all_groups)) != self._shown_group:
            self._shown_group = shown
            self._enable()

    def _menu(self, name: str, title: str, parent: QMenu | None = None) -> QMenu:
        self.menus[name] = (parent or self.window.menuBar()).addMenu(title)
        return self.menus[name]

    def _add(
        self,
        menu: QMenu | None,
        name: str,
        text: str,
        slot: Callable[[], Any],
        keys: str = "",
        picture: str = "",
        checkable: bool = False,
    ) -> QAction:
        action = self.actions[name] = QAction(text, self, checkable=checkable, iconVisibleInMenu=False)
        action.setShortcuts([QKeySequence(key) for key in keys.split()])
        action.triggered.connect(lambda: slot())
        if picture:
            action.setIcon(icon(picture, "white" if name == "fit" else None))
        if keys:
            action.setToolTip(
                f"{action.toolTip()} ({action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})"
            )
        (menu or self.window).addAction(action)
        return action

    def _file(self) -> None:
        menu, opener, projects = self._menu("file", tr("&File")), self.window.opener, self.window.projects
        self._add(menu, "new", tr("New"), projects.new, "Ctrl+N")
        self._add(menu, "open", tr("Open…"), opener.browse, "Ctrl+O", "open")
        recent = self._menu("recent", tr("Recent"), menu)
        recent.aboutToShow.connect(self._list_recent)
        examples = self._menu("examples", tr("Examples"), menu)
        for name, example in EXAMPLES.items():
            self._add(examples, name, tr(example.title), partial(open_example, self.session, example))
        examples.addSeparator()
        self._add(examples, "formula", tr("Type a formula"), opener.new_formula, "Ctrl+T")
        self._add(examples, "blank", tr("Draw on an empty plot"), opener.new_drawing)
        self._add(menu, "reload", tr("Reload the file"), opener.reload, "Ctrl+R")
        self._add(menu, "check", tr("Check the model against a file…"), self.window.answerer.check, "Ctrl+K")
        menu.addSeparator()
        self._add(menu, "save", tr("Save"), projects.save, "Ctrl+S")
        self._add(menu, "save as", tr("Save as…"), partial(projects.save, ask=True), "Ctrl+Shift+S")
        menu.addSeparator()
        self._add(menu, "quit", tr("Quit"), self.window.close, "Ctrl+Q")

    def _list_recent(self) -> None:
        menu = self.menus["recent"]
        menu.clear()
        for path in preference("recent", []):
            menu.addAction(Path(path).name.replace("&", "&&"), partial(self.window.opener.open, path))
        if menu.isEmpty():
            menu.addAction(tr("none")).setEnabled(False)

    def _edit(self) -> None:
        menu, session = self._menu("edit", tr("&Edit")), self.session
        self._add(menu, "undo", tr("Undo"), partial(session.travel, session.document.undo), "Ctrl+Z", "undo")
        self._add(
            menu, "redo", tr("Redo"), partial(session.travel, session.document.redo), "Ctrl+Shift+Z Ctrl+Y", "redo"
        )
        menu.addSeparator()
        self._add(menu, "paste", tr("Paste cells"), self.window.opener.paste, "Ctrl+V")
        exclude = self._add(
            menu,
            "exclude",
            tr("Exclude points"),
            partial(self._take_up, "exclude"),
            "Ctrl+E",
            "lasso",
            True,
        )
        exclude.setIconText(tr("Exclude"))
        exclude.setToolTip(tr("Click or lasso points to leave them out, or to bring them back (Ctrl+E)"))
        draw = self._add(menu, "draw", tr("Draw points"), partial(self._take_up, "draw"), "Ctrl+D", "draw", True)
        draw.setIconText(tr("Draw"))
        draw.setToolTip(tr("Add, move or sketch the points of a curve (Ctrl+D)"))
        self._add(menu, "edit plot", tr("Edit this plot…"), self.window.figures.edit)
        self._add(menu, "notes", tr("Write your own notes"), partial(session.choose_view, "notes", True))

    def _take_up(self, tool: Tool) -> None:
        self.session.set_mode(tool="" if self.session.tool == tool else tool)
        if self.session.tool == "draw":
            self.window.show_tab("Fit")

    def _stop_or_leave(self) -> None:
        if self.window.presenting:
            self.window.present(False)
        else:
            self.session.stop()

    def _run(self) -> None:
        menu, session = self._menu("run", tr("&Run")), self.session
        self._add(menu, "fit", tr("Fit"), session.fit, "F5 Ctrl+Return", "fit")
        self._add(menu, "pause", tr("Pause"), lambda: session.pause(not session.paused), "F6", "pause", True)
        self._add(menu, "step", tr("Step"), session.step, "F7", "step")
        self._add(menu, "stop", tr("Stop"), session.stop, "F8", "stop")
        self._add(None, "escape", tr("Stop, or leave the presentation"), self._stop_or_leave, "Esc")
        menu.addSeparator()
        self._add(menu, "slower", tr("Slower"), lambda: self.window.toolbar.nudge_pace(-1), "Ctrl+[")
        self._add(menu, "faster", tr("Faster"), lambda: self.window.toolbar.nudge_pace(1), "Ctrl+]")
        self._add(
            menu, "live", tr("Live refit"), lambda: session.set_mode(live=not session.live), "Ctrl+L", checkable=True
        )

    def _preference_menu(self, parent: QMenu, name: str, title: str, options: dict[str, str]) -> None:
        menu, group = self._menu(name, title, parent), QActionGroup(self)
        for value, text in {"system": tr("As the system"), **options}.items():
            action = self._add(menu, f"{name} {value}", text, partial(self.window.prefer, name, value), checkable=True)
            group.addAction(action)
            action.setChecked(preference(name, "system") == value)

    def _view(self) -> None:
        menu, scale = self._menu("view", tr("&View")), preference("text_scale", 1.0)
        for position, name in enumerate(("Fit", "Residuals", "Ask", "Network", "Sweep", "Table"), 1):
            self._add(menu, f"tab {name}", tr(name), partial(self.window.show_tab, name), f"Ctrl+{position}")
        menu.addSeparator()
        self._add(
            menu,
            "present",
            tr("Presentation"),
            lambda: self.window.present(not self.window.presenting),
            "F11",
            "present",
        )
        menu.addSeparator()
        self._preference_menu(menu, "theme", tr("Theme"), {"light": tr("Light"), "dark": tr("Dark")})
        self._preference_menu(menu, "language", tr("Language"), LANGUAGES)
        self._add(
            menu,
            "larger",
            tr("Larger text"),
            partial(self.window.prefer, "text_scale", min(scale + _TEXT_STEP, LARGEST_TEXT)),
            "Ctrl++ Ctrl+=",
        )
        self._add(
            menu,
            "smaller",
            tr("Smaller text"),
            partial(self.window.prefer, "text_scale", max(scale - _TEXT_STEP, SMALLEST_TEXT)),
            "Ctrl+-",
        )
        self._add(menu, "normal", tr("Normal text"), partial(self.window.prefer, "text_scale", 1.0), "Ctrl+0")

    def _export(self) -> None:
        menu = self._menu("export", tr("E&xport"))
        exporter, figures, answerer = self.window.exporter, self.window.figures, self.window.answerer
        self._add(menu, "report", tr("Report as PDF or HTML…"), figures.report, "Ctrl+P")
        self._add(menu, "picture", tr("Figure…"), figures.export, "Ctrl+Shift+E")
        menu.addSeparator()
        self._add(menu, "python", tr("Python function…"), partial(exporter.code, "python"))
        self._add(menu, "c", tr("C function (double)…"), partial(exporter.code, "c"))
        self._add(menu, "c float", tr("C function (float)…"), partial(exporter.code, "c", "float"))
        self._add(menu, "matlab", tr("MATLAB or Octave function…"), partial(exporter.code, "matlab"))
        self._add(menu, "excel", tr("Excel workbook with formulas…"), partial(exporter.code, "excel"))
        self._add(menu, "lookup", tr("Look-up table…"), exporter.lookup)
        self._add(menu, "model", tr("Model file (JSON)…"), exporter.model)
        menu.addSeparator()
        self._add(menu, "summary", tr("Summary of the groups…"), exporter.summary)
        self._add(menu, "residuals", tr("Predictions and residuals…"), answerer.residuals)
        self._add(menu, "predictions", tr("Predictions for another file…"), answerer.predictions)
        menu.addSeparator()
        self._add(menu, "error curve", tr("Error curve as a figure…"), partial(figures.export, error_curve=True))
        self._add(menu, "animation", tr("Timeline as an animation (GIF)…"), figures.animation)
        self._add(menu, "copy picture", tr("Copy the plot"), figures.copy, "Ctrl+Shift+C")
        self._add(menu, "copy command", tr("Copy the command line for this fit"), partial(exporter.copy_recipe, False))
        self._add(menu, "copy python", tr("Copy the Python for this fit"), partial(exporter.copy_recipe, True))

    def _help(self) -> None:
        menu = self._menu("help", tr("&Help"))
        for name, text, keys in (
            ("manual", tr("Manual"), "F1"),
            ("sources", tr("The two sources"), ""),
            ("formulas", tr("Formulas and functions"), ""),
            ("keys", tr("Keys"), ""),
        ):
            self._add(menu, name, text, partial(self._show_help, name), keys)
        menu.addSeparator()
        self._add(menu, "log", tr("Show the log"), show_log)
        self._add(menu, "about", tr("About SplineFit"), partial(show_about, self.window))

    def _show_help(self, page: str) -> None:
        from splinefit_gui.ui.dialogs.help import HelpDialog

        (self.window.findChild(HelpDialog) or HelpDialog(self.window, list(self.actions.values()))).turn_to(page)

    @property
    def _has_groups(self) -> bool:
        return bool(self.session.groups and not self.session.grouping)

    def _enable(self) -> None:
        session, problem = self.session, self.session.state.problem
        has_rows = problem is not None and not problem.is_blank
        is_grouped = bool(problem and problem.by)
        enabled = {
            **dict.fromkeys(("save", "save as", "notes", "present"), problem is not None),
            "fit": has_rows,
            "step": has_rows and not is_grouped,
            "exclude": has_rows and not session.shows_all_groups,
            "pause": session.fitting is not None,
            "stop": bool(session.fitting or session.grouping),
            "check": self._has_groups if session.shows_all_groups else session.run_on_show is not None,
            "edit plot": has_rows,
            "draw": can_draw(problem),
            "undo": session.document.can_undo,
            "redo": session.document.can_redo,
            "reload": bool(session.table_source and session.table_source.files),
        }
        for name, is_enabled in (enabled | self._enabled_exports()).items():
            self.actions[name].setEnabled(is_enabled)
        self.actions["summary"].setVisible(is_grouped)
        self._show_modes()

    def _enabled_exports(self) -> dict[str, bool]:
        session, run = self.session, self.session.run_on_show
        has_groups = self._has_groups
        exports = self.menus["export"].actions()
        enabled = {name: run is not None for name, action in self.actions.items() if action in exports}
        enabled |= dict.fromkeys(_FOR_ANY_PLOT, session.state.problem is not None)
        if session.shows_all_groups:
            enabled |= dict.fromkeys(_FOR_ALL_GROUPS, has_groups) | dict.fromkeys(_FOR_ONE_GROUP, False)
        return enabled | {"summary": has_groups, "animation": run is not None and len(run.checkpoints) > 1}

    def _show_modes(self) -> None:
        session, pause = self.session, self.actions["pause"]
        text = tr("Resume") if session.paused else tr("Pause")
        if pause.text() != text:
            pause.setText(text)
            pause.setIcon(icon("fit" if session.paused else "pause"))
        pause.setChecked(session.paused)
        self.actions["live"].setChecked(session.live)
        for tool in ("exclude", "draw"):
            self.actions[tool].setChecked(session.tool == tool)
