"""`kernel`: a radial-basis network, which is a Gaussian process or kriging by another name."""

from functools import partial

from splinefit_gui.base.language import phrase
from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.core.method import Ability, Candidate, Levels, Method
from splinefit_gui.fitting.core.outputs import fit_each_output
from splinefit_gui.fitting.core.settings import AUTO, Setting
from splinefit_gui.fitting.core.watching import Watching
from splinefit_gui.fitting.methods.kernel.following import follow_kernel
from splinefit_gui.fitting.methods.kernel.search import MOST_SEARCHED_ROWS, fit_kernel
from splinefit_gui.fitting.methods.kernel.weights import most_centres
from splinefit_gui.fitting.samples import Samples
from splinefit_gui.models.cores.kernel import SHAPES

_MOST_RACED_CENTRES = 500
_OVERHEAD = 1e9  # of a search on a few rows, as floating-point operations that take as long


def _work(samples: Samples) -> float:
    return samples.y.shape[1] * (
        8.0 * len(samples) * min(most_centres(len(samples)), len(samples), _MOST_RACED_CENTRES) ** 2 + _OVERHEAD
    )


def _candidates(job: Job, _training: Samples, _budget: float) -> list[Candidate]:
    """On many rows of few inputs, the spline's random field is the same model, and far quicker."""
    is_wanted = job.samples.inputs > 3 or len(job.samples) <= MOST_SEARCHED_ROWS
    settings = {"centres": _MOST_RACED_CENTRES} if most_centres(len(job.samples)) > _MOST_RACED_CENTRES else {}
    return [Candidate(settings, work=_work, learns=True, is_steady=True)] if is_wanted else []


SETTINGS = (
    Setting(
        "shape", phrase("Neuron"), phrase("How smooth the fit is between the rows, from the smoothest to the roughest."),
        "choice", AUTO, choices=tuple(SHAPES),
        words={"gaussian": phrase("Gaussian"), "matern52": "Matérn 5/2", "matern32": "Matérn 3/2"},
    ),
    Setting(
        "lengths", phrase("Length"), phrase("How far a neuron reaches along each input, as a share of its range. An idle input has a long one."),
        "float", AUTO, limits=(1e-9, 1e9), slider=(1e-3, 30), log=True, most=200, per_input=True,
    ),
    Setting(
        "nugget", phrase("Nugget"), phrase("The noise's variance beside the signal's. More smooths more."),
        "float", AUTO, limits=(1e-10, 1e9), slider=(1e-8, 10), log=True,
    ),
    Setting(
        "centres", phrase("Most centres"), phrase("Fewer make smaller code. Auto takes those that the rows can tell apart, up to 1,000."),
        "int", AUTO, limits=(1, 2000), slider=(2, 1000), log=True,
    ),
    Setting(
        "trend", phrase("Trend"), phrase("The variance of a straight trend beside the signal's. With 0, the fit returns to its mean far from the data."),
        "float", AUTO, limits=(0, 1e9), slider=(1e-4, 100), log=True, advanced=True,
    ),
)  # fmt: skip

METHOD = Method(
    "kernel",
    phrase("Kernel network"),
    phrase("Radial neurons with a length for each input: a Gaussian process, or kriging. It suits small tables."),
    phrase("step"),
    SETTINGS,
    partial(fit_each_output, fit_kernel),
    abilities=lambda _: {Ability.WEIGHTS, Ability.GROUPS},
    candidates=_candidates,
    is_tamed=lambda _: True,
    levels=lambda _: Levels.AS_INPUTS,
    watching=Watching(follow=follow_kernel),
)
