"""Data too slight for any method gets the simplest model that it supports."""

import numpy as np

from splinefit_gui.base.language import phrase
from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.core.steps import Outcome
from splinefit_gui.fitting.samples import Samples
from splinefit_gui.models.cores.network import Network
from splinefit_gui.models.spreads import Level
from splinefit_gui.reporting.findings import Severity, declare
from splinefit_gui.reporting.report import StopReason

_NO_INPUT_VARIES = declare("no input varies", Severity.NOTE, phrase("No input varies, so the model is a constant."))
_ONLY_LINEAR = declare("only linear", Severity.NOTE, phrase("So few rows support only a linear model."))


def fit_plane(samples: Samples, free: list[bool] | None = None) -> Network:
    """The least-squares plane with the smallest slopes. Inputs that are not `free` get none."""
    centre, mean = (np.average(table, axis=0, weights=samples.weights) for table in (samples.u, samples.y))
    centred = (samples.u - centre) * (1 if free is None else np.array(free))
    weighted = centred if samples.weights is None else centred * samples.weights[:, None]
    slopes = np.linalg.lstsq(weighted.T @ centred, weighted.T @ (samples.y - mean), rcond=1e-12)[0]
    return Network((samples.inputs, len(mean)), "tanh", np.vstack([slopes, mean - centre @ slopes]).ravel())


def constant_outcome(samples: Samples) -> Outcome:
    mean = np.average(samples.y, axis=0, weights=samples.weights)
    core = Network((samples.inputs, len(mean)), "tanh", np.concatenate([np.zeros(samples.inputs * len(mean)), mean]))
    findings = [] if samples.inputs else [_NO_INPUT_VARIES()]
    return Outcome(core, StopReason.SOLVED, spread=Level(len(samples) ** -0.5), freedom=1, findings=findings)


def plane_outcome(job: Job) -> Outcome:
    plane, signs = fit_plane(job.samples), np.array(job.directions)
    free = np.ones(job.samples.inputs, bool)
    while (against := (plane.layers[0][:-1] * signs[:, None] < -1e-12).any(axis=1)).any():
        free &= ~against
        plane = fit_plane(job.samples, free.tolist())
    freedom = min(int(free.sum()) + 1, len(job.samples))
    spread = Level((freedom / len(job.samples)) ** 0.5)
    return Outcome(plane, StopReason.SOLVED, spread=spread, freedom=freedom, findings=[_ONLY_LINEAR()])
