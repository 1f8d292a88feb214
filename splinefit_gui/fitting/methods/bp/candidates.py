"""The networks that enter Auto's race. The list follows from the data alone, never from the clock."""

from functools import partial
from typing import Any

import numpy as np

from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.core.method import Candidate
from splinefit_gui.fitting.core.settings import Settings, as_value
from splinefit_gui.fitting.methods.bp.screening import only_inputs, useful_inputs
from splinefit_gui.fitting.methods.bp.search import iteration_work, sizes_for
from splinefit_gui.fitting.samples import Samples
from splinefit_gui.models.cores.network import weight_count

_SHAPES = ([3], [8], [6, 4], [16], [10, 6], [16, 10], [24, 14], [32, 20])
_OVERHEAD = 1.2e7  # an iteration's fixed cost, as floating-point operations that take as long
_MOST_WEIGHTS = 1200
_MOST_IN_COMMITTEES = 12
_MOST_COMMITTEE_ROWS = 12_000  # with more, one network is steady enough
_MANY_INPUTS = 12


def _candidate(hidden: list[int], epochs: int, kept: list[int] | None, **more: Any) -> Candidate:
    """`kept` lists the inputs that screening is expected to leave."""

    def work(samples: Samples) -> float:
        narrow = samples if kept is None else only_inputs(samples.thinned(20_000), kept)
        return epochs * (iteration_work(narrow, hidden) + _OVERHEAD)

    def committee(job: Job, budget: float, winners: int) -> Settings:
        most = min(2 + job.samples.inputs, _MOST_IN_COMMITTEES // winners)
        size = 1 if len(job.samples) > _MOST_COMMITTEE_ROWS else np.clip(budget / work(job.samples), 1, most)
        return {"restarts": int(size), "combine": "average"}

    settings = {"hidden": as_value(hidden), "epochs": epochs, "restarts": 1, **more}
    notes = [more["activation"]] if "activation" in more else []
    if kept is not None:
        settings["screening"] = True
        notes.append("screening")  # its core has every input, and the race keeps only one candidate of a label
    return Candidate(settings, " ".join(notes), work, preview={"epochs": 12}, finale=committee)


def _by_size(training: Samples, budget: float, kept: list[int] | None) -> list[Candidate]:
    """Networks from small to large, none with far more weights than there are values to fit."""
    network = partial(_candidate, epochs=120 if 500 <= len(training) < 3000 else 80, kept=kept)
    narrow = training if kept is None else only_inputs(training, kept)

    def is_affordable(hidden: list[int]) -> bool:
        weights = weight_count(sizes_for(narrow, hidden))
        has_room = weights < 0.7 * training.y.size and weights <= _MOST_WEIGHTS
        return has_room and network(hidden).work(training) < 0.3 * budget

    # With many rows the smallest networks have no chance, but one stays in as the simple answer.
    shapes = [_SHAPES[0], *list(filter(is_affordable, _SHAPES[1:]))[-4:]]
    entrants = list(map(network, shapes))
    if len(entrants) > 2 and narrow.inputs > 2:  # ramps err differently from S-curves, which is what a blend needs
        entrants.insert(-1, network(shapes[-2], activation="softplus"))
    while len(entrants) > 2 and sum(candidate.work(training) for candidate in entrants) > 0.7 * budget:
        del entrants[1]
    return entrants


def network_candidates(_: Job, training: Samples, budget: float) -> list[Candidate]:
    if training.inputs >= _MANY_INPUTS and len(kept := useful_inputs(training)) <= training.inputs / 2:
        # The search can miss an input, so networks of all the inputs stay in.
        return [*_by_size(training, budget / 2, kept), *_by_size(training, budget / 2, None)[-2:]]
    return _by_size(training, budget, None)
