"""`equation`: the parameters of an equation that the user types or picks, with no starting values."""

from dataclasses import replace
from functools import partial

import numpy as np

from splinefit_gui.base.language import phrase
from splinefit_gui.expressions.equation import Reading
from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.core.method import Ability, Levels, Method
from splinefit_gui.fitting.core.settings import AUTO, Setting, Settings
from splinefit_gui.fitting.core.steps import finish
from splinefit_gui.fitting.core.watching import Before, Chart, Watching
from splinefit_gui.fitting.methods.equation.fitting import NAME, fit_alike, fit_equation
from splinefit_gui.fitting.methods.equation.polishing import polish
from splinefit_gui.fitting.methods.equation.solving import make_task
from splinefit_gui.models.cores.equation import Equation


def _is_given(settings: Settings) -> bool:
    return bool(settings["equation"] != AUTO)


def _follow(job: Job, before: Before) -> Equation | None:
    if not isinstance(core := before.core, Equation):
        return None
    task, _ = make_task(job, Reading(core.tree, core.parameters, {name: name for name in core.inputs}), job.settings, 0)
    known = dict(zip(core.parameters, core.values[0].tolist(), strict=True))
    found = finish(polish(task, np.array([known[name] for name in task.form.names]), 0.05)).values
    known |= zip(task.form.names, found.tolist(), strict=True)
    return replace(core, values=np.array([list(known.values())]))


SETTINGS = (
    Setting(
        "equation", phrase("Equation"),
        phrase("A formula in the inputs' names or in x; its other names are parameters. Or a name from the library. Auto ranks the library."),
        "equation", AUTO,
    ),
    Setting(
        "derived", phrase("Derived quantities"), phrase("Formulas in the parameters, which get errors too: half_life = ln(2)/k; 1/k"),
        "text", None, applies=_is_given,
    ),
    Setting(
        "shared", phrase("Shared"), phrase("Parameters that have one value for all levels or groups: K, n"),
        "names", None, advanced=True, applies=_is_given,
    ),
    Setting("fixed", phrase("Fixed"), phrase("Parameters that keep a value: c=0"), "values", None, advanced=True, applies=_is_given),
    Setting("bounds", phrase("Bounds"), phrase("Ranges for parameters. An end may be open: k=0:"), "ranges", None, advanced=True, applies=_is_given),
    Setting(
        "start", phrase("Start from"), phrase("Values to start from. They stand unless the search finds a clearly better fit."),
        "values", None, advanced=True, applies=_is_given,
    ),
    Setting(
        "search", phrase("Search widely"), phrase("Without this, the fit only descends from the start that you give."),
        "bool", True, advanced=True, applies=_is_given,
    ),
)  # fmt: skip


def beside(yardstick: Method) -> Method:
    """The method, which holds its fits against those of `yardstick`."""
    return Method(
        NAME,
        phrase("Equation"),
        phrase("Finds the parameters of your own equation, or ranks a library of them. It needs no starting values."),
        phrase("step"),
        SETTINGS,
        partial(fit_equation, yardstick),
        abilities=lambda _: {Ability.WEIGHTS, Ability.ROBUST, Ability.GROUPS},
        scales_data=lambda _: False,
        has_own_inputs=True,
        fewest_rows=lambda _: 0,
        levels=lambda _: Levels.ITSELF,
        fit_alike=partial(fit_alike, yardstick),
        watching=Watching(lambda settings: Chart(standings=not _is_given(settings)), _follow),
    )
