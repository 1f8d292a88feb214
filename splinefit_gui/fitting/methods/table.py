"""The table of methods. A new method is one sub-package and one line here."""

from typing import Any

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.fitting.core.method import Method
from splinefit_gui.fitting.core.settings import PROBLEM_SETTINGS, Setting, Settings, complete
from splinefit_gui.fitting.methods import auto, bp, equation, kernel, paper, spline

METHODS: dict[str, Method] = {}
METHODS.update(
    {
        method.name: method
        for method in (
            auto.racing(METHODS),
            equation.beside(spline.METHOD),
            spline.METHOD,
            kernel.METHOD,
            bp.METHOD,
            paper.METHOD,
        )
    }
)
DEFAULT_METHOD = "auto"


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise InputError(
            tr("There is no method “{name}”. Choose one of: {names}.", name=name, names=", ".join(METHODS))
        )
    return METHODS[name]


def settings_of(method: str) -> tuple[Setting, ...]:
    return method_named(method).settings + PROBLEM_SETTINGS


def complete_settings(method: str, given: Settings) -> dict[str, Any]:
    declared = settings_of(method)
    for name in sorted(given.keys() - {setting.name for setting in declared}):
        owner = next((other.name for other in METHODS.values() if name in other.defaults), None)
        if owner:
            message = tr(
                "{name} is a setting of the method {owner}, not of {method}.", name=name, owner=owner, method=method
            )
            raise InputError(message)
    return complete(declared, given, method)
