"""All of the user's state. It is immutable, so undo is a list of earlier states and saving needs no lock."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from splinefit_gui.data.problem import Problem, Source, TableSource, input_names
from splinefit_gui.fitting.core.settings import AUTO, PROBLEM_SETTINGS, Settings, as_list, as_value
from splinefit_gui.fitting.driver import Request
from splinefit_gui.fitting.groups.grouped import Grouped
from splinefit_gui.fitting.methods.table import complete_settings, settings_of
from splinefit_gui.fitting.result import Result
from splinefit_gui.fitting.splitting.folds import RANDOM_POINTS
from splinefit_gui.fitting.sweep import Cell, Sweep
from splinefit_gui.models.model import Model
from splinefit_gui.project.examples import is_plain_example
from splinefit_gui.project.looks import Looks
from splinefit_gui.reporting.answers.question import Question

UNDO_STEPS = 100
MOST_UNPINNED_RUNS = 50


@dataclass(frozen=True, eq=False)
class Run:
    number: int
    problem: Problem
    request: Request
    result: Result
    name: str = ""
    pinned: bool = False
    checkpoints: Sequence[tuple[int, Model]] = ()  # earlier models, each with its iteration

    @property
    def title(self) -> str:
        return self.name or self.result.model.core.short_label

    def comparable_with(self, other: "Run") -> bool:
        """Whether both errors come from the same rows and the same split."""
        mine, theirs = self.result.summary, other.result.summary
        same_seed = mine.seed == theirs.seed or mine.validation_kind in (None, RANDOM_POINTS)
        same_kind = mine.validation_kind == theirs.validation_kind
        same_share = mine.settings["validation"] == theirs.settings["validation"]
        return same_seed and same_kind and same_share and self.problem.same_rows(other.problem)


class Swept(NamedTuple):
    problem: Problem
    plan: Sweep
    cells: Sequence[Cell]


class GroupRun(NamedTuple):
    problem: Problem
    request: Request
    grouped: Grouped
    is_whole: bool = True  # rather than stopped, or under way

    def run_of(self, name: str | None) -> Run | None:
        result = self.grouped.fitted.get(name or "")
        return Run(0, self.problem.of_group(name), self.request, result) if result else None


@dataclass(frozen=True, eq=False)
class State:
    problem: Problem | None = None
    request: Request = field(default_factory=Request)
    runs: tuple[Run, ...] = ()
    current: int | None = None  # the number of the run on show
    sweep: Swept | None = None
    notes: str = ""
    lesson: str | None = None  # the example that the work began from
    groups: GroupRun | None = None
    questions: tuple[Question, ...] = ()
    looks: Looks = field(default_factory=Looks)

    @property
    def run(self) -> Run | None:
        return next((run for run in self.runs if run.number == self.current), None)

    @property
    def fit(self) -> Run | GroupRun | None:
        """The groups, where the problem has them; or else the run on show."""
        return self.groups if self.problem and self.problem.by else self.run

    @property
    def settings(self) -> dict[str, Any]:
        return complete_settings(self.request.method, self.request.settings)

    @property
    def is_fitted(self) -> bool:
        """Whether the run on show belongs to the present data and settings."""
        fit = self.fit
        if fit is None or self.problem is None or not fit.problem.same_rows(self.problem):
            return False
        then, now = fit.request, self.request
        has_same_settings = complete_settings(then.method, then.settings) == self.settings
        return then.method == now.method and then.seed == now.seed and has_same_settings


def _supersedes(run: Run, last: Run) -> bool:
    """Point after point is one piece of work. Undo still goes back through them."""
    are_edited = all(
        isinstance(each.problem.source, TableSource) and each.problem.source.edited for each in (run, last)
    )
    is_kept = last.pinned or last.name or run.problem.source == last.problem.source
    return are_edited and not is_kept and run.request == last.request and run.problem.subject == last.problem.subject


class Document:
    """Commands that share a `gesture`, such as one drag of a slider, make one undo step and one run."""

    def __init__(self, state: State | None = None) -> None:
        self.state = self.saved_state = state or State()
        self.path: str | None = None
        self._undone: list[State] = []
        self._done: deque[State] = deque(maxlen=UNDO_STEPS)
        self._gesture: object = None
        self._gesture_run: tuple[object, int] | None = None
        self._last_number = 0
        self.observers: list[Callable[[State], None]] = []  # each is given the state before the change

    def _become(self, state: State) -> None:
        before, self.state = self.state, state
        for observer in list(self.observers):
            observer(before)

    def change(self, gesture: object = None, **changes: Any) -> None:
        if gesture is None or gesture is not self._gesture:
            self._done.append(self.state)
        self._gesture = gesture
        self._undone.clear()
        self._become(replace(self.state, **changes))

    def reset(self, state: State, path: str | None = None) -> None:
        self._done.clear()
        self._undone.clear()
        self._gesture = None
        self._last_number = 0
        self.saved_state = state
        self.path = path
        self._become(state)

    @property
    def can_undo(self) -> bool:
        return bool(self._done)

    @property
    def can_redo(self) -> bool:
        return bool(self._undone)

    @property
    def has_unsaved_work(self) -> bool:
        """An example as it opened can be had again with a click, so it is not worth a question."""
        state, saved = self.state, self.saved_state
        parts = ("problem", "request", "runs", "notes", "questions", "looks")
        is_saved = all(getattr(state, part) == getattr(saved, part) for part in parts)
        if state.problem is None or (is_saved and state.sweep is saved.sweep and state.groups is saved.groups):
            return False
        if state.notes or state.sweep or state.looks != Looks() or any(each.values for each in state.questions):
            return True
        if state.problem.is_blank and not state.runs:
            return False
        fits = [(state.problem, state.request), *((run.problem, run.request) for run in state.runs)]
        return any(run.name or run.pinned for run in state.runs) or not all(is_plain_example(*fit) for fit in fits)

    def undo(self) -> None:
        if self._done:
            self._undone.append(self.state)
            self._gesture = None
            self._become(self._done.pop())

    def redo(self) -> None:
        if self._undone:
            self._done.append(self.state)
            self._gesture = None
            self._become(self._undone.pop())

    def configure(self, settings: Settings, method: str | None = None, gesture: object = None) -> None:
        """Change some settings. A new method keeps only those that describe the problem."""
        request = self.state.request
        kept = request.settings
        if method not in (None, request.method):
            kept = {setting.name: kept[setting.name] for setting in PROBLEM_SETTINGS if setting.name in kept}
        method = method or request.method
        self.change(gesture, request=Request(method, complete_settings(method, {**kept, **settings}), request.seed))

    def change_source(self, source: Source, gesture: object = None) -> None:
        """Other columns of the same table, or another formula. Settings for single inputs follow those inputs by name."""
        problem, request = self.state.problem, self.state.request
        assert problem
        before, after = input_names(problem.source), input_names(source)
        settings = self.state.settings
        for setting in settings_of(request.method):
            value = settings[setting.name]
            if setting.per_input and before != after and (isinstance(value, list) or setting.name == "monotone"):
                values = as_list(value) if isinstance(value, list) else [value] * len(before)
                followed = [dict(zip(before, values, strict=False)).get(name, setting.default) for name in after]
                settings[setting.name] = setting.default if AUTO in followed or not followed else as_value(followed)
            if setting.along_input and before != after:
                settings[setting.name] = setting.default
        same_rows = isinstance(source, TableSource) and isinstance(problem.source, TableSource)
        changed = Problem(source, problem.excluded) if same_rows else Problem(source)
        kept = (question for question in self.state.questions if question.output in ("", *changed.columns))
        questions = tuple(question.within(changed.columns) for question in kept)
        self.change(gesture, problem=changed, request=replace(request, settings=settings), questions=questions)

    def add_run(self, run: Run, gesture: object = None) -> None:
        """Number `run` and show it. It replaces the run before, if both are of one piece of work."""
        runs = list(self.state.runs)
        if runs and _supersedes(run, runs[-1]) and runs[-1].number == self._last_number:
            del runs[-1]
        elif gesture is not None and self._gesture_run and self._gesture_run[0] is gesture:
            runs = [other for other in runs if other.number != self._gesture_run[1] or other.pinned]
        else:
            self._last_number = max([self._last_number, *(other.number for other in runs)]) + 1
        if any(other.number == self._last_number for other in runs):  # the one to be replaced was pinned meanwhile
            self._last_number += 1
        self._gesture_run = gesture, self._last_number
        for old in [other for other in runs if not (other.pinned or other.name)][: 1 - MOST_UNPINNED_RUNS]:
            runs.remove(old)
        self._add_result(gesture, runs=(*runs, replace(run, number=self._last_number)), current=self._last_number)

    def add_groups(self, groups: GroupRun, gesture: object = None) -> None:
        self._add_result(gesture, groups=groups)

    def _add_result(self, gesture: object, **changes: Any) -> None:
        """It joins the undo step of the edit that caused it, if there was one."""
        if gesture is None:
            self.change(**changes)
        else:
            self._become(replace(self.state, **changes))

    def show_run(self, number: int) -> None:
        self._become(replace(self.state, current=number))

    def edit_run(self, number: int, **changes: Any) -> None:
        self.change(runs=tuple(replace(run, **changes) if run.number == number else run for run in self.state.runs))

    def delete_runs(self, numbers: Sequence[int]) -> None:
        runs = tuple(run for run in self.state.runs if run.number not in numbers)
        current = self.state.current
        if current in numbers:
            current = runs[-1].number if runs else None
        self.change(runs=runs, current=current)

    def restore(self, run: Run) -> None:
        self.change(problem=run.problem, request=run.request, current=run.number)
