"""`auto`: races the candidates of every method on the same folds, and delivers the best, or a blend."""

from collections.abc import Mapping
from functools import partial

from splinefit_gui.base.language import phrase
from splinefit_gui.fitting.core.method import Ability, Method
from splinefit_gui.fitting.methods.auto.race import race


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
    )
