"""Data too slight for any method gets the simplest model that it supports."""

import numpy as np

from splinefit_gui.base.language import tr
from splinefit_gui.fitting.core.samples import Samples
from splinefit_gui.fitting.core.steps import Job, Method, Outcome, Steps
from splinefit_gui.models.cores.network import Network


def fit_plane(samples: Samples, free: list[bool] | None = None) -> Network:
    """The least-squares plane with the smallest slopes. Inputs that are not `free` get none."""
    centre, mean = (np.average(table, axis=0, weights=samples.weights) for table in (samples.u, samples.y))
    centred = (samples.u - centre) * (1 if free is None else np.array(free))
    weighted = centred if samples.weights is None else centred * samples.weights[:, None]
    slopes = np.linalg.lstsq(weighted.T @ centred, weighted.T @ (samples.y - mean), rcond=1e-12)[0]
    return Network((samples.inputs, len(mean)), "tanh", np.vstack([slopes, mean - centre @ slopes]).ravel())


def run_method(method: Method, job: Job) -> Steps[Outcome]:
    samples = job.samples
    if samples.inputs == 0 or not (np.ptp(samples.y[:100], axis=0).any() or np.ptp(samples.y, axis=0).any()):
        mean = np.average(samples.y, axis=0, weights=samples.weights)
        weights = np.concatenate([np.zeros(samples.inputs * len(mean)), mean])
        notes = [] if samples.inputs else [tr("No input varies, so the model is a constant.")]
        return Outcome(Network((samples.inputs, len(mean)), "tanh", weights), "solved", notes=notes)
    if len(samples) <= samples.inputs + 1 and job.truth is None:
        plane = fit_plane(samples)
        signs = np.array(job.directions)
        free = np.ones(samples.inputs, bool)
        while (against := (plane.layers[0][:-1] * signs[:, None] < -1e-12).any(axis=1)).any():
            free &= ~against
            plane = fit_plane(samples, free.tolist())
        return Outcome(plane, "solved", notes=[tr("So few rows support only a linear model.")])
    return (yield from method.run(job))
