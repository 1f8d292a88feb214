"""The one driver: it prepares, runs, validates and reports for every method."""

import operator
import time
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.base.parallel import Stopped, checkpoint, one_blas_thread, stoppable
from splinefit_gui.data.dataset import Dataset
from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.core.method import Ability, Method, abilities_needed
from splinefit_gui.fitting.core.running import run_method
from splinefit_gui.fitting.core.settings import Settings
from splinefit_gui.fitting.core.steps import Outcome, Step, finish
from splinefit_gui.fitting.judging.assessment import Assessment
from splinefit_gui.fitting.methods.table import DEFAULT_METHOD, METHODS, complete_settings, method_named
from splinefit_gui.fitting.preparing.preparation import Prepared, prepare
from splinefit_gui.fitting.result import Result, Validation
from splinefit_gui.fitting.samples import Samples
from splinefit_gui.fitting.validation import against_formula, cross_validate, held_out, random_points
from splinefit_gui.models.model import Model
from splinefit_gui.reporting.report import StopReason


@dataclass(frozen=True)
class Request:
    method: str = DEFAULT_METHOD
    settings: Settings = field(default_factory=dict)
    seed: int = 0


@dataclass(frozen=True)
class Update:
    """A step as users see it. The last one before validation carries a result that lacks only those figures."""

    step: Step
    model: Model | None
    result: Result | None = None


def _require_abilities(method: Method, data: Dataset, settings: Settings) -> None:
    needed = abilities_needed(settings, data.weights is not None)
    if method.validates_itself and (data.groups is not None or data.times is not None):
        needed.add(Ability.GROUPS)
    for ability in Ability:
        if ability in needed and ability not in method.abilities(settings):
            able = (name for name, other in METHODS.items() if ability in other.abilities(complete_settings(name, {})))
            message = tr(
                "{method} cannot {ability} with these settings. With their defaults, these can: {others}.",
                method=method.name,
                ability=tr(ability.value),
                others=", ".join(able),
            )
            raise InputError(message)


def _checked_seed(seed: Any) -> int:
    if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**63:
        raise InputError(tr("The seed must be a whole number, zero or more."))
    return operator.index(seed)


def _watched(prepared: Prepared, stride: Callable[[], int]) -> Job:
    job, data = replace(prepared.job, stride=stride, watched=True), prepared.data
    if data.truth and job.settings["validation"] != 0 and job.scaling.used:
        x, y = random_points(prepared, 256 * min(len(data.inputs), 2) ** 2)
        return replace(job, probe=Samples(job.scaling.scale_outputs(y), job.scaling.scale_inputs(x)))
    return job


class _Progress:
    """What is kept of a run as it goes, so that Stop can still deliver."""

    def __init__(self) -> None:
        self.iteration = 0
        self.best: Outcome | None = None
        self._series: dict[str, list[Array]] = {}
        self._started = time.perf_counter()

    @property
    def seconds(self) -> float:
        """Without the time for which a watcher held the run."""
        return time.perf_counter() - self._started

    @property
    def history(self) -> dict[str, Array]:
        return {name: np.concatenate(parts) for name, parts in self._series.items()}

    def follow(self, prepared: Prepared, method: Method, job: Job) -> Generator[Update, None, Outcome]:
        has_shown = False
        with closing(run_method(method, job)) as steps:
            while True:
                checkpoint()
                try:
                    step = next(steps)
                except StopIteration as end:
                    outcome: Outcome = end.value
                    self.iteration = outcome.iterations or self.iteration
                    self.best = replace(outcome, iterations=self.iteration)
                    return self.best
                for name, rows in step.history.items():
                    self._series.setdefault(name, []).append(rows)
                self.iteration = step.iteration
                if step.best:
                    self.best = step.best
                elif step.core:
                    self.best = Outcome(step.core, StopReason.STOPPED, scaling=step.scaling)
                is_hurried = not (job.watched and has_shown)
                model = prepared.model(step.core, step.scaling, is_hurried) if step.core else None
                has_shown |= model is not None
                paused = time.perf_counter()
                yield Update(step, model)
                self._started += time.perf_counter() - paused


def _ready_validation(prepared: Prepared, assessment: Assessment) -> Validation:
    """What is known without fitting any more."""
    if prepared.job.settings["validation"] == 0:
        return Validation()
    if prepared.data.truth:
        return against_formula(prepared, assessment.model)
    return Validation(held_out(prepared, assessment.outcome.unseen))


def _needs_folds(prepared: Prepared, method: Method, outcome: Outcome) -> bool:
    job = prepared.job
    is_wanted = job.settings["validation"] != 0 and outcome.stop_reason != StopReason.DIVERGED
    return is_wanted and bool(job.scaling.used) and not (prepared.data.truth or method.validates_itself)


def get_ready(data: Dataset, method: Method, settings: Settings, seed: int) -> Prepared:
    """`settings` must be complete."""
    _require_abilities(method, data, settings)
    return prepare(data, method, settings, _checked_seed(seed))


def run(data: Dataset, request: Request, stride: Callable[[], int] | None = None) -> Generator[Update, None, Result]:
    """Fit `data`. A watcher passes `stride`, the most iterations that the next step may cover.

    Inside `stoppable`, a stop ends the run with the best model so far, or raises `Stopped` if there is none.
    """
    method, progress = method_named(request.method), _Progress()
    with one_blas_thread():
        prepared = get_ready(data, method, complete_settings(method.name, request.settings), request.seed)
        return (yield from _run(prepared, method, prepared.job, progress, stride))


def fit_prepared(prepared: Prepared, method: Method, hints: Settings) -> Result:
    """`hints` spare the method some work. They are no settings, and so are not reported."""
    job = prepared.job.with_settings(hints)
    return finish(_run(prepared, method, job, _Progress(), None))


def _run(
    prepared: Prepared, method: Method, job: Job, progress: _Progress, stride: Callable[[], int] | None
) -> Generator[Update, None, Result]:
    default = METHODS[DEFAULT_METHOD]
    try:
        outcome = yield from progress.follow(prepared, method, _watched(prepared, stride) if stride else job)
        assessment = Assessment(prepared, method, default, outcome, progress.history)
    except Stopped:
        if progress.best is None:
            raise
        outcome = replace(progress.best, stop_reason=StopReason.STOPPED, iterations=progress.iteration)
        with stoppable(None):
            assessment = Assessment(prepared, method, default, outcome, progress.history)
            return assessment.result(_ready_validation(prepared, assessment), progress.seconds)

    seconds, validation = progress.seconds, None
    if _needs_folds(prepared, method, outcome):
        with suppress(Stopped):  # the model is complete; only its validation figure would be missing
            if stride and outcome.unseen is None:
                result = assessment.result(Validation(), seconds)
                yield Update(Step(progress.iteration, 1.0, outcome.core), result.model, result)
            validation = cross_validate(prepared, method.name, outcome)
    with stoppable(None):
        return assessment.result(validation or _ready_validation(prepared, assessment), seconds)


def assess_midway(data: Dataset, request: Request, model: Model, iteration: int) -> Result:
    """The errors and the verdict of a model that a run passed through. Only a formula has unseen points for it."""
    method = replace(method_named(request.method), diagnose=lambda _: (), has_bands=False)
    with one_blas_thread():
        prepared = prepare(data, method, complete_settings(method.name, request.settings), request.seed)
        outcome = Outcome(model.core, StopReason.STOPPED, iteration, scaling=model.scaling)
        assessment = Assessment(prepared, method, method, outcome, {})
        assessment.is_stopped = False  # it is measured as quickly as a stopped fit, but judged on its merits
        return assessment.result(_ready_validation(prepared, assessment), 0.0)


def fit_dataset(data: Dataset, request: Request) -> Result:
    return finish(run(data, request))
