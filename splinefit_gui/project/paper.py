"""The paper's own experiments: its table 2, and its network beside a B-spline network."""

from dataclasses import replace

from splinefit_gui.data.dataset import Dataset
from splinefit_gui.fitting.driver import Request, fit_dataset
from splinefit_gui.fitting.methods.table import METHODS
from splinefit_gui.fitting.preparing.own_grid import rows_used
from splinefit_gui.models.model import Model
from splinefit_gui.project.examples import EXAMPLES
from splinefit_gui.reporting.report import Report

TARGETS = EXAMPLES["paper-1"], EXAMPLES["paper-2"]


def table_2(request: Request) -> list[Report]:
    """Both targets, with the search that `request` sets. One after the other, so that each time is its own."""
    own = {setting.name for setting in METHODS[request.method].settings}
    settings = {name: value for name, value in request.settings.items() if name in own}
    return [
        fit_dataset(target.problem.dataset(), Request(target.method, settings | dict(target.settings))).summary
        for target in TARGETS
    ]


def bspline_beside(data: Dataset, method: str, model: Model) -> Model:
    """The bicubic B-spline through the very samples that `model` was fitted to."""
    samples = replace(rows_used(data, METHODS[method], model), truth=None, noise=0.0)
    logs = [scale.log_floor is not None for scale in model.scaling.inputs]
    return fit_dataset(
        samples,
        Request("spline", {"smoothing": 0, "degree": 3, "validation": 0, "log_inputs": logs, "log_output": False}),
    ).model
