"""What a method offers to someone who watches it, or takes hold of its data. All of it is optional."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from splinefit_gui.base.arrays import Array
from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.core.settings import Settings
from splinefit_gui.models.cores.core import Core
from splinefit_gui.reporting.report import Report


class Chart(NamedTuple):
    """How a run's history is drawn. Its texts are phrases."""

    pace: float = 8  # iterations a second that the eye can follow
    unit: str | None = None  # if not the method's own word for an iteration
    half_squares: bool = False  # E = ½e², in place of the RMSE
    threshold: tuple[str, float] | None = None  # the error at which the run ends, and its name
    marked: tuple[str, str] | None = None  # the name and the key of a figure that is an iteration
    apart: tuple[str, ...] = ()  # series of another size, for a plot of their own
    standings: bool = False  # the leaderboard, in place of curves


class Before(NamedTuple):
    """The fit as it was, before a row or a knot was moved."""

    core: Core  # one part of it, if it is a blend
    report: Report
    residuals: Array  # for each of the job's rows, on its scale


@dataclass(frozen=True)
class Watching:
    chart: Callable[[Settings], Chart] = lambda _: Chart()
    # Within a frame: about what a new fit would make of this core, or None if it is another method's
    follow: Callable[[Job, Before], Core | None] = lambda *_: None
    with_knots: Callable[[Report, list[float]], Settings] | None = None  # the settings for these inner knots
    own_grid: Callable[[Core], Sequence[Array] | None] = lambda _: None  # the lines that it was fitted on, if not all
    stepping: Settings | None = None  # the settings under which it can lay open one update at a time
