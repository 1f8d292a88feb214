"""What a method declares about itself, so that no shared code needs its name."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import phrase
from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.core.settings import Setting, Settings, as_list
from splinefit_gui.fitting.core.steps import Outcome, Steps
from splinefit_gui.fitting.core.watching import Watching
from splinefit_gui.fitting.samples import Samples
from splinefit_gui.reporting.findings import Finding
from splinefit_gui.reporting.report import Report


class Ability(Enum):
    """What a problem may ask of a method. The values complete the sentence “It cannot …”."""

    WEIGHTS = phrase("use weights or σ")
    MONOTONE = phrase("keep a fit monotone")
    ROBUST = phrase("discount outliers")
    DRIFT = phrase("tell a trend from drift")
    GROUPS = phrase("hold out the groups or stretches that you name")


class Levels(Enum):
    """How a method meets categories."""

    APART = auto()  # it never sees them: the levels get offsets, or a fit each
    AS_INPUTS = auto()  # each level is an input of its own
    ITSELF = auto()
    REFUSED = auto()


def abilities_needed(settings: Settings, weighted: bool) -> set[Ability]:
    asked = {
        Ability.WEIGHTS: weighted,
        Ability.MONOTONE: set(as_list(settings["monotone"])) != {"none"},
        Ability.ROBUST: settings["robust"],
        Ability.DRIFT: settings["drift"],
    }
    return {ability for ability, is_asked in asked.items() if is_asked}


@dataclass(frozen=True)
class Candidate:
    """One of a method's entries in Auto's race. Work counts floating-point operations; 1e11 take about a second."""

    settings: Settings = field(default_factory=dict)
    note: str = ""  # what its core's label does not tell
    work: Callable[[Samples], float] = lambda _: 0.0  # of one fit
    # A leader searches on all rows first, in view. Its folds reuse what it chose, and it wins a tie.
    leads: bool = False
    is_steady: bool = False  # seldom far from the best, so that a rival must beat it clearly
    learns: bool = False  # it too is fitted to all rows first, for its folds to reuse what it chose
    unrivalled: bool = False  # a leader that suits these rows so well that there is no race
    preview: Settings = field(default_factory=dict)  # for a quick first look, where nothing leads
    # For the fit on all rows, given the work left for it and the number of winners
    finale: Callable[[Job, float, int], Settings] = lambda *_: {}


SOLVED = "solved"  # among a group's settings: its outcome from `fit_alike`


@dataclass(frozen=True)
class Alike:
    """What a method makes of all groups at once, before each is finished on its own."""

    outcomes: Sequence[Outcome | None]  # None for one that it has left
    chosen: Settings = field(default_factory=dict)  # what `auto` came to, for all
    hints: Settings = field(default_factory=dict)
    are_plain: bool = False  # whether it has seen that their residuals are only noise
    findings: Sequence[Finding] = ()  # of the groups against each other
    comparisons: Sequence[Mapping[str, Any]] = ()


class LevelFailed(InputError):
    """The rows of one level, or one group, cannot be fitted."""

    def __init__(self, label: str, reason: str) -> None:
        super().__init__(f"{label}: {reason}")
        self.label, self.reason = label, reason


@dataclass(frozen=True)
class Method:
    """A way of fitting. Only the first six fields are needed."""

    name: str
    label: str
    help: str
    iteration_name: str
    settings: tuple[Setting, ...]
    run: Callable[[Job], Steps[Outcome]]
    abilities: Callable[[Settings], Collection[Ability]] = lambda _: ()
    scales_data: Callable[[Settings], bool] = lambda _: True  # if not, it gets the user's own numbers
    has_own_inputs: bool = False  # it needs every input as it is: none dropped, and none as its logarithm
    fewest_rows: Callable[[int], int] = lambda inputs: min(inputs + 2, 16)  # for so many inputs; fewer get a plane
    # Given the training rows of one fold, and the work that all its candidates together may spend on them
    candidates: Callable[[Job, Samples, float], Sequence[Candidate]] = lambda *_: ()
    diagnose: Callable[[Report], Iterable[Finding]] = lambda _: ()  # findings that need the errors
    levels: Callable[[Job], Levels] = lambda _: Levels.APART
    # Given each group's job, and a way to get one job of all their rows, with the group as its last category
    fit_alike: Callable[[Sequence[Job], Callable[[], Job]], Alike] | None = None
    is_tamed: Callable[[Job], bool] = lambda _: False  # whether its predictions are held near the measured outputs
    heeds_every_row: Callable[[Settings], bool] = lambda _: False  # if so, even a wild input keeps its place
    has_bands: bool = True
    validates_itself: bool = False
    watching: Watching = field(default_factory=Watching)

    @property
    def defaults(self) -> dict[str, Any]:
        """Of its own settings, without the problem's."""
        return {setting.name: setting.default for setting in self.settings}
