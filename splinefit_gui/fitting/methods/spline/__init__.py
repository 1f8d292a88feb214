"""`spline`: tensor-product B-spline neurons for scattered, noisy and gappy data."""

from splinefit_gui.base.language import phrase
from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.core.levels import pooled_job
from splinefit_gui.fitting.core.method import Ability, Candidate, Levels, Method
from splinefit_gui.fitting.core.settings import AUTO, Setting, Settings, as_list
from splinefit_gui.fitting.core.watching import Chart, Watching
from splinefit_gui.fitting.methods.spline.claims import diagnose_tolerance
from splinefit_gui.fitting.methods.spline.following import follow_spline, with_knots
from splinefit_gui.fitting.methods.spline.penalty import PENALTIES
from splinefit_gui.fitting.methods.spline.routes import JOINT, LINE, SUM, can_fit, fit_spline, terms_for
from splinefit_gui.fitting.samples import Samples

_MOST_RIVALLED_NODES = 12_000


def _smooths(settings: Settings) -> bool:
    return settings["tolerance"] is None and _is_joint(settings)


def _chart(settings: Settings) -> Chart:
    return (
        Chart() if settings["tolerance"] is None else Chart(2, threshold=(phrase("tolerance"), settings["tolerance"]))
    )


def _is_joint(settings: Settings) -> bool:
    return settings["terms"] in (AUTO, JOINT)


def _levels(job: Job) -> Levels:
    return Levels.APART if terms_for(pooled_job(job)) == JOINT else Levels.AS_INPUTS


def _could_explode(job: Job) -> bool:
    """Slopes add up where several inputs are extreme at once, and a log output then multiplies them."""
    return job.samples.inputs > 1 and any(scale.log_floor for scale in job.scaling.outputs)


def _sum_work(samples: Samples) -> float:
    return samples.y.shape[1] * (10.0 * len(samples) * min(12 * samples.inputs + 100, 500) ** 2 + 1e9)


def _candidates(job: Job, _training: Samples, _budget: float) -> list[Candidate]:
    """The straight line is in every race."""
    samples, candidates = job.samples, []
    if not job.owners and can_fit(pooled_job(job)):
        is_made_for_it = samples.is_large_grid and (len(samples) > _MOST_RIVALLED_NODES or samples.inputs > 3)
        candidates.append(Candidate({"terms": JOINT}, leads=True, unrivalled=is_made_for_it))
    if samples.inputs > 1:
        candidates.append(Candidate({"terms": SUM}, work=_sum_work))
    return [*candidates, Candidate({"terms": LINE})]


SETTINGS = (
    Setting(
        "terms", phrase("Terms"),
        phrase("One joint surface takes up to three inputs. A sum of curves and a few pairs takes any number, and each term can be plotted."),
        "choice", AUTO, choices=(JOINT, SUM, LINE),
        words={JOINT: phrase("one surface"), SUM: phrase("sum of curves"), LINE: phrase("straight")},
    ),
    Setting(
        "grid", phrase("Grid"), phrase("Coefficients along each input, such as 20x20. A finer grid can follow finer detail."),
        "int", AUTO, limits=(2, 10**7), slider=(4, 200), log=True, most=4, per_input=True,
        applies=lambda settings: settings["knot_places"] is None,
    ),
    Setting(
        "smoothing", phrase("Smoothing"),
        phrase("The share of each input's range over which the fit averages. 0 passes through the data; 1 is nearly flat."),
        "float", AUTO, limits=(0, 1e30), slider=(1e-4, 1), log=True, most=4, per_input=True, applies=_smooths,
    ),
    Setting(
        "degree", phrase("Degree"), phrase("1 joins straight lines, 3 is the usual cubic, 5 suits very smooth and exact data."),
        "int", AUTO, limits=(1, 5), slider=(1, 5),
    ),
    Setting(
        "tolerance", phrase("Tolerance"), phrase("The largest error allowed, in your units. Finds a small grid that meets it."),
        "float", None, limits=(1e-300, 1e300), slider=(1e-10, 100), log=True, absolute=True, applies=_is_joint,
    ),
    Setting(
        "penalty", phrase("Penalty"),
        phrase("What counts as rough: the second, third or fourth derivative, or that of a random field, which suits terrain."),
        "choice", AUTO, choices=tuple(PENALTIES), advanced=True, applies=_smooths,
    ),
    Setting(
        "shrinkage", phrase("Shrinkage"), phrase("How firmly a field returns to the mean away from the data."),
        "float", AUTO, limits=(0, 100), slider=(1e-4, 10), log=True, advanced=True,
        applies=lambda settings: settings["penalty"] in ("field2", "field3"),
    ),
    Setting(
        "knots", phrase("Knots"), phrase("Spaced evenly, or closer where the data is dense."),
        "choice", AUTO, choices=(phrase("even"), phrase("data")), advanced=True,
        applies=lambda settings: _smooths(settings) and settings["knot_places"] is None,
    ),
    Setting(
        "knot_places", phrase("Knots at"), phrase("A curve's inner knots, in the input's units. Dragging a knot on the plot sets them."),
        "float", None, most=400, along_input=True, advanced=True, applies=_is_joint,
    ),
    Setting(
        "adaptive", phrase("Adaptive"), phrase("Smooths less where the data bends sharply, and more where it is calm."),
        "bool", AUTO, advanced=True, applies=_smooths,
    ),
    Setting(
        "noise", phrase("Noise"), phrase("Uneven finds where the rows scatter more, and gives those less weight."),
        "choice", AUTO, choices=(phrase("even"), phrase("uneven")), advanced=True, applies=_smooths,
    ),
)  # fmt: skip

METHOD = Method(
    "spline",
    phrase("Spline network"),
    phrase(
        "Smooth B-spline neurons with weights from one solve, as one surface of a few inputs, or a sum of curves of many."
    ),
    phrase("trial"),
    SETTINGS,
    fit_spline,
    abilities=lambda _: set(Ability),
    candidates=_candidates,
    levels=_levels,
    is_tamed=_could_explode,
    heeds_every_row=lambda settings: settings["tolerance"] is not None or 0 in as_list(settings["smoothing"]),
    diagnose=diagnose_tolerance,
    watching=Watching(_chart, follow_spline, with_knots),
)
