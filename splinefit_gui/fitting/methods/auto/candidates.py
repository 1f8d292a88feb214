"""Who enters the race. The list follows from the data's size alone, never from the clock."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from splinefit_gui.fitting.core.samples import Samples
from splinefit_gui.fitting.core.settings import Settings, as_list, as_value, complete
from splinefit_gui.fitting.core.steps import Job, Method
from splinefit_gui.fitting.methods import bp, spline
from splinefit_gui.fitting.methods.bp.search import iteration_work, sizes_for
from splinefit_gui.fitting.methods.spline.routes import can_fit
from splinefit_gui.models.cores.network import weight_count

_SHAPES = ([3], [8], [6, 4], [16], [10, 6], [16, 10], [24, 14], [32, 20])
_OVERHEAD = 1.2e7  # an iteration's fixed cost, as floating-point operations that take as long


@dataclass(frozen=True)
class Candidate:
    method: Method
    settings: Settings

    def job(self, base: Job, **changes: Any) -> Job:
        settings = {**base.settings, **complete(self.method.settings, self.settings, self.method.name)}
        return replace(base, settings=settings, **changes)

    def having(self, settings: Settings) -> "Candidate":
        return Candidate(self.method, {**self.settings, **settings})

    def work(self, samples: Samples) -> float:
        """What one training of a network costs."""
        return self.settings["epochs"] * (iteration_work(samples, as_list(self.settings["hidden"])) + _OVERHEAD)


def allowance(rows: int) -> float:
    """The work that networks may do in all, about one second of one core for each 1e11."""
    return float(np.interp(np.log(rows), np.log([50, 500, 2000, 10_000]), [6e10, 2e11, 9e11, 3.2e12]))


def spline_candidate(job: Job) -> Candidate | None:
    """Only a spline can be monotone, so then it enters even where it will have to refuse."""
    return Candidate(spline.METHOD, {}) if can_fit(job) or any(job.directions) else None


def network_candidates(job: Job, training: Samples, folds: int, budget: float) -> list[Candidate]:
    """Networks from small to large, none with far more weights than there are values to fit."""
    if any(job.directions):
        return []
    entrants: list[Candidate] = []
    for hidden in _SHAPES:
        weights = weight_count(sizes_for(training, hidden))
        epochs = 80 if len(training) < 500 else 120
        candidate = Candidate(bp.METHOD, {"hidden": as_value(hidden), "epochs": epochs, "restarts": 1})
        if not entrants or (
            weights < 0.7 * training.y.size and weights <= 1200 and candidate.work(training) * folds < 0.3 * budget
        ):
            entrants.append(candidate)
    # With many rows the smallest networks have no chance, but one stays in as the simple answer.
    entrants = entrants[:1] + entrants[1:][-4:]
    if len(entrants) > 2 and training.inputs > 2:  # ramps err differently from S-curves, which is what a blend needs
        entrants.insert(-1, entrants[-2].having({"activation": "softplus"}))
    while len(entrants) > 2 and sum(candidate.work(training) for candidate in entrants) * folds > 0.7 * budget:
        del entrants[1]
    return entrants
