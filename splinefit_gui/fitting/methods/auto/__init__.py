"""`auto`: races the candidates of every method on the same folds, and delivers the best, or a blend."""

from collections.abc import Mapping
from functools import partial

from splinefit_gui.base.language import phrase
from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.core.method import Ability, Levels, Method
from splinefit_gui.fitting.core.watching import Before, Chart, Watching
from splinefit_gui.fitting.methods.auto.race import race
from splinefit_gui.models.cores.core import Core


def _follow(methods: Mapping[str, Method], job: Job, before: Before) -> Core | None:
    """Whichever winner knows the core."""
    for entry in before.report.leaderboard:
        method = methods[entry.method]
        own = job.with_settings({**method.defaults, **entry.settings})
        if entry.share and (core := method.watching.follow(own, before)):
            return core
    return None


def racing(methods: Mapping[str, Method]) -> Method:
    """The method that races whatever `methods` holds at the time."""
    return Method(
        "auto",
        phrase("Auto"),
        phrase(
            "Tries splines and networks, and keeps what predicts unseen rows best. For a tolerance, choose the spline network."
        ),
        phrase("candidate"),
        (),
        partial(race, methods),
        abilities=lambda _: set(Ability),
        levels=lambda _: Levels.ITSELF,
        watching=Watching(lambda _: Chart(standings=True), partial(_follow, methods)),
    )
