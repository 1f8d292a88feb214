"""The Method panel: the method, its few main settings, and the rest folded away."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtWidgets import QWidget

from splinefit_gui.base.language import tr
from splinefit_gui.fitting.core.settings import PROBLEM_SETTINGS, Setting
from splinefit_gui.fitting.methods.table import METHODS, settings_of
from splinefit_gui.ui.panels.editor import ChoiceEditor, Editor, ListEditor, NumberEditor, SwitchEditor
from splinefit_gui.ui.panels.equation import EquationEditor
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.widgets import Choice, Section, clear, column, label, named, order_tab_stops, row, spin_box


def _categories(session: Session) -> list[str]:
    if (source := session.table_source) is None:
        return []
    return [name for name in source.selection.inputs if source.selection.is_category(source.table, name)]


def editor_for(session: Session, setting: Setting, inputs: Sequence[str]) -> Editor:
    if setting.kind == "equation":
        return EquationEditor(session, setting, [name for name in inputs if name not in _categories(session)])
    if setting.along_input or setting.kind in ("text", "names", "values", "ranges"):
        return ListEditor(session, setting)
    if setting.kind in ("int", "float"):
        return NumberEditor(session, setting)
    if setting.kind == "bool" and not setting.can_be_auto:
        return SwitchEditor(session, setting)
    return ChoiceEditor(session, setting, inputs)


class MethodPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.method = Choice(
            tr("Method"),
            lambda name: session.configure({}, name),
            {name: tr(method.label) for name, method in METHODS.items()},
        )
        self.about = label("", "muted", wrap=True)
        self.seed = spin_box(
            tr("Seed"),
            0,
            2**31 - 1,
            tr("Decides the random start and the validation split. The same seed gives the same fit."),
        )
        self.seed.setFixedWidth(5 * self.fontMetrics().height())
        self.seed.valueChanged.connect(self._reseed)
        self.main, self.advanced, self.problem = column(spacing=7), column(spacing=7), column(spacing=7)
        self.sections = (
            Section(tr("Constraints and scales"), self.problem),
            Section(tr("Advanced"), column(self.advanced, row(label(tr("Seed")), None, self.seed), spacing=7)),
        )
        self.editors: dict[str, Editor] = {}
        self._built: object = None
        self.body = column(
            label(tr("Method"), "heading"), self.method, self.about, self.main, *self.sections, spacing=7
        )
        self.setLayout(self.body)
        session.document_changed.connect(self._show)
        self._show()

    def _reseed(self, seed: int) -> None:
        if seed != self.session.state.request.seed:
            self.session.use_request(replace(self.session.state.request, seed=seed), always=False)

    def _build(self, method: str, inputs: tuple[str, ...]) -> None:
        for layout in (self.main, self.advanced, self.problem):
            clear(layout)
        self.editors = {setting.name: editor_for(self.session, setting, inputs) for setting in settings_of(method)}
        for name, editor in self.editors.items():
            if editor.setting.advanced or name == "validation":
                self.advanced.addWidget(editor)
            elif editor.setting in PROBLEM_SETTINGS:
                self.problem.addWidget(editor)
            else:
                self.main.addWidget(editor)
        order_tab_stops(self.method, self.body)
        self.method.select(method)
        self.about.setText(tr(METHODS[method].help))
        self.about.setVisible(not METHODS[method].settings)
        named(self.method, tr("Method"), self.about.text())

    def _show(self) -> None:
        state = self.session.state
        layout = state.request.method, state.problem.inputs if state.problem else ()
        if (layout, _categories(self.session)) != self._built:
            self._built = layout, _categories(self.session)
            self._build(*layout)
        run, settings = state.run, state.settings
        applies = (
            run
            and state.problem
            and run.request.method == state.request.method
            and run.problem.source == state.problem.source
        )
        chosen = run.result.summary.settings if run and applies else {}
        settled = {name: chosen.get(name, value) if value == "auto" else value for name, value in settings.items()}
        # What is said of parameters needs an equation that stays, not a ranking's winner.
        settled |= {name: settings[name] for name, editor in self.editors.items() if editor.setting.kind == "equation"}
        for name, editor in self.editors.items():
            editor.setVisible(
                editor.setting.applies(settled) and (len(layout[1]) == 1 or not editor.setting.along_input)
            )
            editor.display(settings[name], chosen.get(name))
        self.seed.blockSignals(True)
        self.seed.setValue(min(state.request.seed, self.seed.maximum()))
        self.seed.blockSignals(False)
