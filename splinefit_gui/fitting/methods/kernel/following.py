"""A kernel network's answer to a moved row: new weights, with the neurons' shape and lengths as they were."""

from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.core.settings import AUTO
from splinefit_gui.fitting.core.watching import Before
from splinefit_gui.fitting.methods.kernel.weights import solve_weights
from splinefit_gui.models.cores.kernel import Kernel

_SPARE_CENTRES = 10


def follow_kernel(job: Job, before: Before) -> Kernel | None:
    trend, nugget = job.settings["trend"], job.settings["nugget"]
    if not isinstance(before.core, Kernel) or AUTO in (trend, nugget):
        return None
    neurons = before.core.neurons
    most = len(neurons.centres) + _SPARE_CENTRES
    return solve_weights(job.samples, neurons.shape, neurons.gains, trend, nugget, most).core
