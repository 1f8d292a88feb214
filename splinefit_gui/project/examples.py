"""The built-in examples. Each is a formula, with its method and settings."""

from dataclasses import dataclass, field
from typing import Any

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import phrase, tr
from splinefit_gui.data.problem import Problem
from splinefit_gui.data.sampling import FormulaSource
from splinefit_gui.fitting.core.settings import PROBLEM_SETTINGS, Settings
from splinefit_gui.fitting.driver import Request
from splinefit_gui.fitting.methods.table import complete_settings


@dataclass(frozen=True)
class Example:
    name: str
    title: str
    caption: str
    source: FormulaSource
    method: str
    settings: Settings = field(default_factory=dict)
    pace: float | None = None  # iterations a second in the window; None is full speed

    @property
    def problem(self) -> Problem:
        return Problem(self.source, example=self.name)

    @property
    def request(self) -> Request:
        return Request(self.method, complete_settings(self.method, self.settings))

    def settings_for(self, method: str) -> dict[str, Any]:
        """Another method keeps only those that describe the problem."""
        shared = {setting.name for setting in PROBLEM_SETTINGS}
        return {name: value for name, value in self.settings.items() if method == self.method or name in shared}


_TUTORIAL = {
    "hidden": 20, "activation": "logsig", "optimizer": "sgd", "learning_rate": 0.1, "epochs": 9999,
    "samples_per_epoch": 400, "goal": 1e-3, "regularization": 0, "early_stopping": False, "restarts": 1,
    "initial_weights": "uniform", "scaling": False, "log_inputs": False,
}  # fmt: skip
_OVERFITTING = {
    "hidden": 30,
    "optimizer": "lm",
    "epochs": 150,
    "initial_weights": "uniform",
    "regularization": 0,
    "early_stopping": False,
    "restarts": 1,
}
_PAPER = {"scaling": False, "log_inputs": False}
_SQUARE = "x=-1:1, y=-1:1"
_FRANKE = (
    "0.75*exp(-((9x-2)^2 + (9y-2)^2)/4) + 0.75*exp(-(9x+1)^2/49 - (9y+1)/10)"
    " + 0.5*exp(-((9x-7)^2 + (9y-3)^2)/4) - 0.2*exp(-(9x-4)^2 - (9y-7)^2)"
)
# Output power over output power plus copper, iron, friction and fixed losses.
_MOTOR = "efficiency = 100 / (1 + (0.09*torque^2 + 0.08*speed + 2e-5*speed^2 + 120) / (0.1047*speed*torque))"

EXAMPLES = {
    example.name: example
    for example in (
        Example(
            "tutorial-sine", phrase("The tutorial's sine"), phrase("A 1-20-1 network learns by gradient descent"),
            FormulaSource("y = sin(t)", "t=0.01:10", 1000), "bp", _TUTORIAL, pace=150,
        ),
        Example(
            "paper-1", phrase("The paper's target 1"), phrase("The spline network searches for its grid"),
            FormulaSource("z = y*sin(x+y)*exp(-y^2) + 1", _SQUARE, 441), "spline-paper", _PAPER, pace=12,
        ),
        Example(
            "paper-2", phrase("Target 2 (stand-in)"), phrase("The paper's is lost; sin(r)/r takes its place"),
            FormulaSource("z = sin(8*hypot(x,y)) / (8*hypot(x,y))", _SQUARE, 441), "spline-paper", _PAPER, pace=12,
        ),
        Example(
            "franke", phrase("Franke's surface"), phrase("600 scattered points with noise"),
            FormulaSource("z = " + _FRANKE, "x=0:1, y=0:1", 600, 0.03, True), "spline", pace=6,
        ),
        Example(
            "runge", phrase("Runge's function"), phrase("Knots gather until the error is under 1e-6"),
            FormulaSource("y = 1 / (1 + 25x^2)", "x=-1:1", 201), "spline", {"tolerance": 1e-6}, pace=2,
        ),
        Example(
            "noisy-curve", phrase("A noisy curve"), phrase("Smoothing chosen from the data, with bands"),
            FormulaSource("y = exp(-x/3) * sin(2x) + x/12", "x=0:10", 150, 0.08, True), "spline", pace=8,
        ),
        Example(
            "overfitting", phrase("Overfitting"), phrase("Too many neurons memorise 30 noisy points"),
            FormulaSource("y = sin(x)", "x=0:6.3", 30, 0.2, True), "bp", _OVERFITTING, pace=20,
        ),
        Example(
            "motor-map", phrase("A motor map (synthetic)"), phrase("Auto races splines against networks"),
            FormulaSource(_MOTOR, "speed=500:8000, torque=10:200", 400, 0.2, True), "auto", {"lower_limit": 0, "upper_limit": 100},
        ),
    )
}  # fmt: skip


def example_named(name: str) -> Example:
    if name not in EXAMPLES:
        raise InputError(
            tr("There is no example “{name}”. Choose one of: {names}.", name=name, names=", ".join(EXAMPLES))
        )
    return EXAMPLES[name]


def is_plain_example(problem: Problem, request: Request) -> bool:
    example = EXAMPLES.get(problem.example or "")
    return example is not None and request == example.request and not len(problem.excluded)
