"""`auto`: races splines and networks on the same folds, and delivers the best, or a blend."""

from splinefit_gui.base.language import phrase
from splinefit_gui.fitting.core.steps import Method
from splinefit_gui.fitting.methods.auto.race import race

METHOD = Method(
    "auto",
    phrase("Auto"),
    phrase(
        "Tries splines and networks, and keeps what predicts unseen rows best. For a tolerance, choose the spline network."
    ),
    phrase("candidate"),
    (),
    frozenset({"weights", "monotone", "robust"}),
    race,
)
