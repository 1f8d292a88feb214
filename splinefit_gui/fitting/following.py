"""A fit that keeps up with the hand. It is only for the eye: on release, the driver fits as it always does."""

from dataclasses import replace

import numpy as np

from splinefit_gui.base.parallel import one_blas_thread
from splinefit_gui.data.dataset import Dataset
from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.core.settings import Settings
from splinefit_gui.fitting.core.watching import Before
from splinefit_gui.fitting.methods.table import METHODS, complete_settings
from splinefit_gui.fitting.samples import Samples
from splinefit_gui.models.cores.blend import blend, parts_of
from splinefit_gui.models.model import Model
from splinefit_gui.reporting.report import Report

MOST_FOLLOWED_ROWS = 5000


def follow(model: Model, report: Report, fitted: Dataset, moved: Dataset, changes: Settings) -> Model:
    """What `model`, a fit of `fitted`, becomes for the same rows `moved`, or with `changes` to its settings."""
    model = replace(model, uncertainty=None)
    scaling, method = model.scaling, METHODS[report.method]
    if moved.categories or not (len(fitted) == len(moved) <= MOST_FOLLOWED_ROWS and scaling.used):
        return model
    order = np.lexsort(moved.x.T[::-1])
    weights = None if moved.weights is None else moved.weights[order] / moved.weights.mean()
    samples = Samples(scaling.scale_outputs(moved.y[order]), scaling.scale_inputs(moved.x[order]), weights)
    settings = {**complete_settings(method.name, {}), **report.settings, **changes}
    job = Job(samples, settings, report.seed, scaling, tuple(moved.inputs[k] for k in scaling.used), delivered=False)
    u, y = scaling.scale_inputs(fitted.x[order]), scaling.scale_outputs(fitted.y[order])
    cores, shares = zip(*parts_of(model.core), strict=True)
    with one_blas_thread(), np.errstate(all="ignore"):
        followed = [method.watching.follow(job, Before(core, report, y - core.predict(u))) or core for core in cores]
    return replace(model, core=blend(followed, np.array(shares)))
