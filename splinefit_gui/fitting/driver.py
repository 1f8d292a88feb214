"""The one driver: it prepares, runs, validates and reports for every method."""

import operator
import time
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from splinefit_gui.base.arrays import Array, thinned
from splinefit_gui.base.errors import FitError, InputError
from splinefit_gui.base.language import tr
from splinefit_gui.base.parallel import Stopped, checkpoint, in_parallel, one_blas_thread, stoppable
from splinefit_gui.data.dataset import Dataset
from splinefit_gui.fitting.core.samples import RANDOM_POINTS, Fold, Samples
from splinefit_gui.fitting.core.settings import Settings, as_list, as_value
from splinefit_gui.fitting.core.simplest import run_method
from splinefit_gui.fitting.core.steps import Job, Method, Outcome, Step, Unseen, finish
from splinefit_gui.fitting.judging.verdict import find_outliers, judge
from splinefit_gui.fitting.methods.table import DEFAULT_METHOD, complete_settings, method_named
from splinefit_gui.fitting.preparing.preparation import Prepared, prepare
from splinefit_gui.fitting.result import Errors, Result, error_fields, measure
from splinefit_gui.models.model import Model

_JUDGED_ROWS = 20_000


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


def _require_support(method: Method, data: Dataset, settings: Settings) -> None:
    wanted = {
        "weights": (data.weights is not None, tr("use weights or σ")),
        "monotone": (set(as_list(settings["monotone"])) != {"none"}, tr("keep a fit monotone")),
        "robust": (settings["robust"], tr("discount outliers")),
    }
    for ability, (asked, words) in wanted.items():
        if asked and ability not in method.supports:
            raise InputError(tr("{method} cannot {ability}. Use spline or auto.", method=method.name, ability=words))


def _checked_seed(seed: Any) -> int:
    if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**63:
        raise InputError(tr("The seed must be a whole number, zero or more."))
    return operator.index(seed)


def _random_points(prepared: Prepared, count: int) -> tuple[Array, Array]:
    """Points of a formula's domain, and its noise-free values there."""
    support = prepared.support
    assert prepared.data.truth
    x = np.random.default_rng(1).uniform(support.low, support.high, (count, len(support.low)))
    y = prepared.data.truth(x)
    defined = np.isfinite(y[:, 0])
    return x[defined], y[defined]


def _predict_folds(job: Job, method: Method, outcome: Outcome) -> Unseen | None:
    if job.split is None or job.every_row is None:
        return None
    rows = job.every_row
    other, settings = outcome.refit or (None, outcome.chosen)

    def predict(fold: Fold) -> tuple[Array, Array]:
        training, u = fold.training(rows), rows.take(fold.held).u
        part = job.unwatched(samples=training, settings={**job.settings, **settings}, split=None, delivered=False)
        counted = np.ones(len(u), bool)
        if outcome.swings and rows.inputs == 1:
            # A curve through every row is for use between them. Its wild end slopes would swamp that error.
            counted = (u[:, 0] >= training.u.min()) & (u[:, 0] <= training.u.max())
        return finish(run_method(other or method, part)).core.predict(u), counted

    try:
        predicted, counted = map(np.concatenate, zip(*in_parallel(predict, job.split.folds), strict=True))
    except InputError:
        return None  # the method needs every row, as a spline does on a small grid of four inputs
    return Unseen(job.split.kind, job.split.held[counted], predicted[counted])


def _validate(prepared: Prepared, model: Model, unseen: Unseen | None) -> tuple[str | None, Errors | None]:
    data = prepared.data
    if prepared.job.settings["validation"] == 0:
        return None, None
    if data.truth:
        x, y = _random_points(prepared, 2000 if len(data.inputs) == 1 else 20_000)
        return (RANDOM_POINTS, measure(y - model.predict_columns(x), x.__getitem__)) if len(x) else (None, None)
    if unseen is None or not len(unseen.rows):
        return None, None
    rows = unseen.rows if prepared.order is None else prepared.order[unseen.rows]
    residuals = data.y[rows] - model.scaling.to_user(unseen.predicted)
    return unseen.kind, measure(residuals, lambda worst: data.inputs_at(rows[worst]))


class _Reporter:
    """Measures a model on its own rows once, then reports with or without the validation figures."""

    def __init__(self, prepared: Prepared, method: Method, outcome: Outcome, series: dict[str, list[Array]]) -> None:
        self.prepared, self.method, self.outcome = prepared, method, outcome
        self.history = {name: np.concatenate(parts) for name, parts in series.items()}
        self.model = model = prepared.model(outcome.core)
        data = prepared.data
        sample = thinned(len(data), _JUDGED_ROWS)
        self.x = data.inputs_at(sample)
        if outcome.stop_reason == "stopped":  # Stop must not wait for a pass over millions of rows
            self.residuals = data.y[sample] - model.predict_columns(self.x)
            self.training = measure(self.residuals, self.x.__getitem__)
        else:
            fitted = (
                model.predict_grid(data.axes).reshape(len(data), -1) if data.axes else model.predict_columns(data.x)
            )
            residuals = np.subtract(data.y, fitted, out=fitted if fitted.flags.writeable else None)
            self.residuals, self.training = residuals[sample], measure(residuals, data.inputs_at)
        if not np.isfinite(self.training.rmse).all():
            raise FitError(tr("The fit failed: its predictions are not finite."))
        self.spread = (data.y[sample] - data.y[0]).std(axis=0)
        judged = self.residuals
        if prepared.job.settings["log_output"]:
            judged = judged / data.y[sample] * np.median(data.y[sample], axis=0)
        if data.weights is not None:
            judged = judged * np.sqrt(data.weights[sample] / np.median(data.weights[sample]))[:, None]
        suspects = sample[:0] if data.truth else sample[find_outliers(self.x, judged, self.spread)]
        self.outliers = data.row_ids(suspects) if len(suspects) else suspects
        self.outlier_count = round(len(suspects) * len(data) / len(sample))

    def result(self, unseen: Unseen | None, seconds: float) -> Result:
        prepared, outcome, data = self.prepared, self.outcome, self.prepared.data
        kind, validation = _validate(prepared, self.model, unseen)
        explained = [
            1 - (e / s) ** 2 if s > 1e-150 * e else None
            for e, s in zip(self.training.rmse, self.spread.tolist(), strict=True)
        ]
        report = {
            "method": self.method.name,
            "model": outcome.core.label,
            "weights": outcome.core.size,
            "inputs": list(data.inputs),
            "outputs": list(data.outputs),
            "settings": {**prepared.job.settings, **prepared.chosen, **outcome.chosen},
            "seed": prepared.job.seed,
            "rows": len(data),
            "rows_dropped": data.dropped,
            "iterations": outcome.iterations,
            "seconds": seconds,
            "stop_reason": outcome.stop_reason,
            **error_fields("train", self.training),
            "r_squared": as_value(explained),
            **error_fields("validation", validation),
            "validation_kind": kind,
            **outcome.figures,
        }
        verdicts = judge(report, data.inputs, self.x, self.residuals, self.spread, data.noise, self.outlier_count)
        dropped = (
            [tr("Rows left out for a missing or undefined value: {count:,}.", count=data.dropped)]
            if data.dropped
            else []
        )
        report["verdict"] = verdicts[0].code
        report["outlier_rows"] = (self.outliers + 1).tolist()
        report["notes"] = [*(verdict.sentence for verdict in verdicts), *dropped, *prepared.notes, *outcome.notes]
        return Result(self.model, report, verdicts, self.history, outcome.leaderboard, self.outliers)


def run(data: Dataset, request: Request, stride: Callable[[], int] | None = None) -> Generator[Update, None, Result]:
    """Fit `data`. A watcher passes `stride`, the most iterations that the next step may cover.

    Inside `stoppable`, a stop ends the run with the best model so far, or raises `Stopped` if there is none.
    """
    method = method_named(request.method)
    settings = complete_settings(method.name, request.settings)
    _require_support(method, data, settings)
    with one_blas_thread():
        started, waited = time.perf_counter(), 0.0
        prepared = prepare(data, settings, _checked_seed(request.seed))
        job = prepared.job
        if stride:
            job = replace(job, stride=stride, watched=True)
            if data.truth and settings["validation"] != 0 and job.scaling.used:
                x, y = _random_points(prepared, 256 * min(len(data.inputs), 2) ** 2)
                job = replace(job, probe=Samples(job.scaling.scale_outputs(y), job.scaling.scale_inputs(x)))
        series: dict[str, list[Array]] = {}
        last, best = Step(0, 0.0), None
        try:
            with closing(run_method(method, job)) as steps:
                while True:
                    checkpoint()
                    try:
                        last = next(steps)
                    except StopIteration as end:
                        outcome: Outcome = end.value
                        break
                    for name, rows in last.history.items():
                        series.setdefault(name, []).append(rows)
                    best = last.best or (Outcome(last.core, "stopped") if last.core else best)
                    paused = time.perf_counter()
                    yield Update(last, prepared.model(last.core) if last.core else None)
                    waited += time.perf_counter() - paused
            best = outcome = replace(outcome, iterations=outcome.iterations or last.iteration)
            reporter = _Reporter(prepared, method, outcome, series)
        except Stopped:
            if best is None:
                raise
            outcome = replace(best, stop_reason="stopped", iterations=last.iteration)
            with stoppable(None):
                reporter = _Reporter(prepared, method, outcome, series)
                return reporter.result(outcome.unseen, time.perf_counter() - started - waited)

        seconds, unseen = time.perf_counter() - started - waited, outcome.unseen
        if unseen is None and job.split and outcome.stop_reason != "diverged" and not method.validates_itself:
            try:
                if stride:
                    yield Update(
                        Step(last.iteration, 1.0, outcome.core), reporter.model, reporter.result(None, seconds)
                    )
                unseen = _predict_folds(job, method, outcome)
            except Stopped:
                pass  # the model is complete; only its validation figure is missing
        with stoppable(None):
            return reporter.result(unseen, seconds)


def fit_dataset(data: Dataset, request: Request) -> Result:
    return finish(run(data, request))
