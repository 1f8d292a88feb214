"""A spline's answer to a moved row or knot: one solve, with what the last search chose."""

from dataclasses import replace

from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.core.settings import AUTO, Settings
from splinefit_gui.fitting.core.watching import Before
from splinefit_gui.fitting.methods.spline.design import Design, Designer
from splinefit_gui.models.cores.bspline import BSpline
from splinefit_gui.reporting.report import Report

_UNSEARCHED = {"smoothing": 0, "degree": 3, "penalty": "second", "shrinkage": 0, "adaptive": False}


def _settled(settings: Settings) -> Settings:
    """A fit to a tolerance leaves these open, and is plain least squares."""
    return {name: plain if settings[name] == AUTO else settings[name] for name, plain in _UNSEARCHED.items()}


def with_knots(report: Report, places: list[float]) -> Settings:
    """All else is held, so that the knots alone explain the change."""
    held = {name: _settled(report.settings)[name] for name in ("smoothing", "degree", "penalty")}
    return {**held, "knot_places": places, "grid": AUTO, "tolerance": None, "adaptive": False}


def follow_spline(job: Job, before: Before) -> BSpline | None:
    if not (isinstance(before.core, BSpline) and job.samples.inputs == 1):
        return None
    (axis,), settings = before.core.axes, {**job.settings, **_settled(job.settings)}
    if settings["knot_places"] is None:
        settings["knot_places"] = job.scaling.inputs_to_user(axis.breaks[1:-1, None])[:, 0].tolist()
    designer = Designer(replace(job, settings=settings), job.samples)
    design = Design((axis.count,), axis.degree, "data", settings["penalty"], settings["adaptive"])
    return designer.deliver(designer.fit(design))[0]
