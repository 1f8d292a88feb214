"""From a method's outcome to a result: its errors, its bands, its findings and its report."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from splinefit_gui.base.arrays import Array, rms, thinned
from splinefit_gui.base.errors import FitError
from splinefit_gui.base.language import phrase, tr
from splinefit_gui.data.dataset import Dataset
from splinefit_gui.fitting.comparing import COMPARISONS, FTest
from splinefit_gui.fitting.core.job import log_weights
from splinefit_gui.fitting.core.method import Ability, Method
from splinefit_gui.fitting.core.steps import History, Outcome
from splinefit_gui.fitting.judging.calibration import Fitted, Tested, calibrate
from splinefit_gui.fitting.judging.case import Case
from splinefit_gui.fitting.judging.diagnosis import diagnose
from splinefit_gui.fitting.judging.levels import compare_curves, ignored_categories
from splinefit_gui.fitting.judging.residuals import Residuals, find_outliers
from splinefit_gui.fitting.judging.trimming import trimmed
from splinefit_gui.fitting.preparing.own_grid import rows_used
from splinefit_gui.fitting.preparing.preparation import Prepared
from splinefit_gui.fitting.result import HeldOut, OutOfFold, Result, Validation
from splinefit_gui.models.spreads import Level
from splinefit_gui.models.uncertainty import Uncertainty
from splinefit_gui.reporting.findings import Finding, Remedy, Severity, declare
from splinefit_gui.reporting.report import Errors, Figure, OutputReport, Report, StopReason

_JUDGED_ROWS = 20_000
_SERIES_ROWS = 4000
_SIGMA_MISMATCH = 1.5
_CLEARLY_LARGER = 1.2  # times the largest error at unseen rows

_STOPPED = declare("stopped", Severity.STOPPED, phrase("You stopped the fit. This is the best model found until then."))
_OUTLIERS = declare("outliers", Severity.DOUBT, phrase("{count:,} of the rows may be outliers."))
_DISCOUNTED = declare(
    "discounted",
    Severity.NOTE,
    phrase("{count:,} of the rows were discounted as outliers, and left out of the errors."),
)
_NOT_HELD = declare(
    "not held",
    Severity.NOTE,
    phrase(
        "The largest errors are at rows that were not held out, such as the ends. Expect an RMSE of at least {rmse:.3g} over the whole range."
    ),
)
_REMARK = declare("remark", Severity.NOTE, "{sentence}")
_DROPPED = declare("dropped", Severity.NOTE, phrase("Rows left out for a missing or undefined value: {count:,}."))
_SIGMA_TOO_SMALL = declare(
    "sigma",
    Severity.DOUBT,
    phrase("The rows scatter {ratio:.2g} times as much as their σ says. The bands follow the scatter."),
)
_SIGMA_TOO_LARGE = declare(
    "sigma too large",
    Severity.NOTE,
    phrase("The rows scatter only {ratio:.2g} times as much as their σ says. The bands follow σ."),
)
_TREND_ONLY = declare(
    "trend only",
    Severity.NOTE,
    phrase("The wiggles are treated as drifting noise, with a memory of about {count:,} rows."),
)


def _measure(residuals: Array, inputs_at: Callable[[Array], Array], left_out: Array) -> list[Errors]:
    """For each output. `inputs_at` maps rows of `residuals`, which this may change, to their inputs."""
    residuals[left_out] = 0
    growth = np.sqrt(len(residuals) / max(len(residuals) - len(left_out), 1))
    errors = []
    for column in residuals.T:
        worst = max(column.argmax(), column.argmin(), key=lambda row: abs(column[row]))
        where = inputs_at(np.array([worst]))[0]
        errors.append(Errors(float(rms(column) * growth), float(abs(column[worst])), where.tolist()))
    return errors


def _hidden_errors(report: Report) -> Iterator[Finding]:
    """Unseen rows should do worse than seen ones. If they do better, the worst rows are among those never held out."""
    seen, unseen = report.outputs[0].training, report.outputs[0].validation
    if unseen and seen.rmse > unseen.rmse and seen.largest > _CLEARLY_LARGER * unseen.largest:
        yield _NOT_HELD(rmse=seen.rmse)


def data_findings(data: Dataset) -> list[Finding]:
    findings = [_REMARK(sentence=each) for each in data.remarks]
    if data.dropped:
        findings.append(_DROPPED(count=data.dropped))
    return findings


def _one_output(rows: Residuals, k: int) -> Residuals:
    return replace(rows, y=rows.y[:, k : k + 1], predicted=rows.predicted[:, k : k + 1])


class Assessment:
    """Measures a model on its own rows once, then reports with or without the validation figures.

    `default` is the method that a remedy turns to when this one cannot help.
    """

    def __init__(self, prepared: Prepared, method: Method, default: Method, outcome: Outcome, history: History) -> None:
        self.prepared, self.outcome, self.history = prepared, outcome, history
        self.method, self.default = method, default
        self.data = data = prepared.data
        self.job = job = prepared.job
        self.is_stopped = outcome.stop_reason == StopReason.STOPPED
        self.model = model = replace(prepared.model(outcome.core, outcome.scaling), bounds=outcome.bounds)
        self.sample = sample = thinned(len(data), _JUDGED_ROWS)
        x = data.inputs_at(sample)
        # Stop must not wait for a pass over millions of rows.
        measures_sample = self.is_stopped or len(sample) == len(data)
        if measures_sample:
            fitted = model.predict_columns(x)
            at_sample = fitted.copy()
        else:
            fitted = (
                model.predict_grid(data.axes).reshape(len(data), -1) if data.axes else model.predict_columns(data.x)
            )
            at_sample = fitted[sample]
        if not np.isfinite(at_sample).all():
            raise FitError(tr("The fit failed: its predictions are not finite."))
        self._all_rows = rows = self._residuals(x, data.y[sample], at_sample, sample)
        self.is_robust = bool(job.settings["robust"])
        self.suspects = sample[:0] if data.truth else find_outliers(rows, self.is_robust)
        self._outlying = np.abs(rows.errors[self.suspects]).max(axis=1).min(initial=np.inf)
        self.kept = np.delete(np.arange(len(sample)), self.suspects if self.is_robust else [])
        self.rows = rows.take(self.kept) if len(self.kept) < len(rows) else rows
        if not self.is_stopped and outcome.stop_reason != StopReason.DIVERGED:
            self.model = trimmed(model, x, self.rows.y)

        y = data.y[sample] if measures_sample else data.y
        left_out = self.suspects if self.is_robust else sample[:0]
        if self.is_robust and not measures_sample:
            left_out = self._discounted(self._residuals(data.x, y, fitted, np.arange(len(data))))
        residuals = np.subtract(y, fitted, out=fitted if fitted.flags.writeable else None)
        self.training = _measure(residuals, x.__getitem__ if measures_sample else data.inputs_at, left_out)
        self.used = used = rows_used(data, method, model) if data.is_exact else data
        if used is not data:
            self.training = _measure(used.y - model.predict_columns(used.x), used.inputs_at, sample[:0])
        if not all(np.isfinite(errors.rmse) for errors in self.training):
            raise FitError(tr("The fit failed: its predictions are not finite."))

    @cached_property
    def _weights(self) -> Array | None:
        """For each row of the dataset, on the model's scale, with a mean of 1."""
        data = self.data
        if data.weights is None:
            return None
        weights = data.weights if data.sigma is None else data.weights * log_weights(data.y, self.model.scaling)
        return np.maximum(weights / weights.mean(), 1e-200)

    def _residuals(self, x: Array, y: Array, predicted: Array, rows: Array | None) -> Residuals:
        scaling = self.model.scaling
        weights = np.ones(len(y)) if self._weights is None or rows is None else self._weights[rows]
        return Residuals(
            scaling.scale_inputs(x),
            scaling.scale_outputs(y),
            scaling.scale_outputs(predicted),
            weights,
            scaling.categories,
        )

    def _final(self, rows: Array) -> Residuals:
        """The delivered model's residuals at these rows of the dataset."""
        x = self.data.inputs_at(rows)
        return self._residuals(x, self.data.y[rows], self.model.predict_columns(x), rows)

    def _discounted(self, final: Residuals) -> Array:
        """Among any rows: those that lie as far off as the outliers of a robust fit."""
        return np.flatnonzero(self.is_robust & (np.abs(final.errors).max(axis=1) >= self._outlying * (1 - 1e-9)))

    def _test(self, held: HeldOut) -> tuple[list[Errors], Residuals, Array | None]:
        """The errors to report; and for a sample of the points, their residuals and the delivered model's."""
        left_out = np.empty(0, int)
        if self.is_robust and held.rows is not None:
            discounted = self._discounted(self._final(held.rows))
            left_out = discounted if len(discounted) < len(held.y) else left_out
        errors = _measure(held.y - held.predicted, held.x.__getitem__, left_out)
        chosen = np.setdiff1d(thinned(len(held.y), _JUDGED_ROWS), left_out, assume_unique=True)
        rows = None if held.rows is None else held.rows[chosen]
        residuals = self._residuals(held.x[chosen], held.y[chosen], held.predicted[chosen], rows)
        return errors, residuals, None if rows is None else self._final(rows).errors

    @cached_property
    def _fitted(self) -> list[Fitted]:
        data, outcome = self.data, self.outcome
        stated = self.job.unit_sigma
        if stated:  # from the job's scale to the model's
            stated = stated * self.job.scaling.outputs[0].spread / self.model.scaling.outputs[0].spread
        count = round(len(self.job.samples) * len(self.kept) / len(self.sample))
        return [
            Fitted(
                _one_output(self.rows, k),
                count,
                float(freedom),
                self.job.drift_span,
                data.is_exact,
                outcome.noise,
                stated,
            )
            for k, freedom in enumerate(outcome.freedoms(len(data.outputs)))
        ]

    def _uncertainty(self, held: HeldOut | None, unseen: Residuals | None, final: Array | None) -> Uncertainty | None:
        if not self.method.has_bands:
            return None
        scatters = []
        for k, fitted in enumerate(self._fitted):
            tested = None
            if held and unseen is not None:
                tested = Tested(
                    _one_output(unseen, k), None if final is None else final[:, k], held.units, held.kept_share
                )
            if (scatter := calibrate(fitted, tested)) is None:
                return None
            scatters.append(scatter)
        mean_spread = Level(float(np.sqrt(self._fitted[0].leverage)))
        return Uncertainty(self.outcome.spread or mean_spread, tuple(scatters))

    def _run_of_rows(self, times: Array | None) -> Residuals:
        """Neighbours by `times`, or else in the file. Those that were discounted are left out."""
        if times is None:
            rows = np.arange(min(len(self.data), _SERIES_ROWS))
        else:
            start = np.median(times[self.sample]) if len(times) > 2 * _SERIES_ROWS else -np.inf
            rows = np.flatnonzero(times >= start)
            if len(rows) > _SERIES_ROWS:
                rows = np.sort(rows[np.argpartition(times[rows], _SERIES_ROWS)[:_SERIES_ROWS]])
            rows = rows[np.argsort(times[rows], kind="stable")]
        run = self._all_rows.take(rows) if len(self.sample) == len(self.data) else self._final(rows)
        return run.take(np.delete(np.arange(len(run)), self._discounted(run))) if self.is_robust else run

    @cached_property
    def _runs(self) -> tuple[Residuals, Residuals | None]:
        used = self.model.scaling.used
        is_curve = len(used) == 1 and not self.model.scaling.categories
        return self._run_of_rows(self.data.times), self._run_of_rows(self.data.x[:, used[0]]) if is_curve else None

    @cached_property
    def _comparison(self) -> tuple[str, FTest] | None:
        """Unless the method has made its own."""
        if self.is_stopped or not self.data.categories or any(each.key == COMPARISONS for each in self.outcome.figures):
            return None
        return compare_curves(self.model, self.data.inputs_at(self.sample[self.kept]), self.rows)

    def _remedy(self, label: str, setting: str, ability: Ability) -> Remedy:
        is_able = ability in self.method.abilities(self.job.settings)
        return Remedy(label, {setting: True}, None if is_able else self.default.name)

    @property
    def _robust_remedy(self) -> Remedy:
        return self._remedy(phrase("Discount outliers"), "robust", Ability.ROBUST)

    def _remarks(self) -> Iterator[Finding]:
        """Findings about the rows rather than the fit."""
        if count := round(len(self.suspects) * len(self.data) / len(self.sample)):
            yield _DISCOUNTED(count=count) if self.is_robust else _OUTLIERS(self._robust_remedy, count=count)
        ratio = self._fitted[0].scatter_over_sigma or 1.0
        if ratio > _SIGMA_MISMATCH:
            yield _SIGMA_TOO_SMALL(ratio=ratio)
        elif ratio < 1 / _SIGMA_MISMATCH:
            yield _SIGMA_TOO_LARGE(ratio=ratio)
        if self.job.drift_span >= 2:
            yield _TREND_ONLY(count=round(self.job.drift_span))

    def _case(self, report: Report, held: HeldOut | None, unseen: Residuals | None, levels: Residuals | None) -> Case:
        in_time, along_curve = self._runs
        return Case(
            self.data,
            self.model,
            report,
            self.rows,
            in_time,
            along_curve,
            freedom=self._fitted[0].freedom,
            unseen=unseen,
            units=held.units if held else 0,
            at_levels=levels,
            other_method=None if self.method is self.default else Remedy(phrase("Try Auto"), method=self.default.name),
            drift_remedy=self._remedy(phrase("Fit the trend only"), "drift", Ability.DRIFT),
            robust_remedy=self._robust_remedy,
        )

    def _findings(
        self, report: Report, held: HeldOut | None, unseen: Residuals | None, levels: Residuals | None
    ) -> list[Finding]:
        findings = [_STOPPED()] if self.is_stopped else [*self.outcome.findings, *self.method.diagnose(report)]
        if all(finding.severity < Severity.STOPPED for finding in findings):
            case = self._case(report, held, unseen, levels)
            pooled = ignored_categories(self.data, self.model, self.sample[self.kept], self.rows)
            findings += [*pooled, *diagnose(case), *self._remarks()]
            if self._comparison:
                findings.append(self._comparison[1].of_curves(self._comparison[0]))
        if held and held.rows is not None and len(held.rows) < len(self.data) and len(self.data.inputs) <= 2:
            findings += _hidden_errors(report)
        findings += data_findings(self.data)
        # One word of praise is enough, and none stands beside a doubt.
        gravest = max(finding.severity for finding in findings)
        praise = [finding for finding in findings if finding.severity == Severity.PRAISE]
        unspoken = praise[1:] if gravest == Severity.PRAISE else praise
        spoken = [finding for finding in (*findings, *self.prepared.findings) if finding not in unspoken]
        return sorted(spoken, key=lambda finding: -finding.severity)

    def result(self, validation: Validation, seconds: float) -> Result:
        data, outcome, held = self.data, self.outcome, validation.unseen
        errors, unseen, final = self._test(held) if held else (None, None, None)
        level_errors, levels, _ = self._test(validation.at_levels) if validation.at_levels else (None, None, None)
        spreads = (data.y[self.sample[self.kept]] - data.y[self.sample[self.kept[0]]]).std(axis=0).tolist()
        outputs = tuple(
            OutputReport(
                name,
                training,
                1 - (training.rmse / spread) ** 2 if spread > 1e-150 * training.rmse else None,
                errors[k] if errors else None,
                level_errors[k].rmse if level_errors else None,
            )
            for k, (name, training, spread) in enumerate(zip(data.outputs, self.training, spreads, strict=True))
        )
        figures, fitted = list(outcome.figures), self._fitted[0]
        if fitted.stated_noise and fitted.variance is not None:
            figures.append(
                Figure("reduced_chi_squared", phrase("Reduced χ²"), fitted.variance / fitted.stated_noise**2)
            )
        if self._comparison:
            figures.append(Figure(COMPARISONS, None, [self._comparison[1].to_json(None)]))
        report = Report(
            method=self.method.name,
            model=outcome.core.label,
            size=outcome.core.size,
            inputs=data.inputs,
            outputs=outputs,
            settings={**self.job.settings, **outcome.chosen, **self.prepared.chosen},
            seed=self.job.seed,
            rows=len(self.used),
            rows_dropped=data.dropped,
            iterations=outcome.iterations,
            seconds=seconds,
            stop_reason=outcome.stop_reason,
            validation_kind=held.kind if held else None,
            parameters=list(outcome.parameters),
            derived=list(outcome.derived),
            figures=figures,
            outlier_rows=(data.row_ids(self.sample[self.suspects]) + 1).tolist(),
            leaderboard=list(outcome.leaderboard),
            categories=self.model.categories,
        )
        report = replace(report, findings=self._findings(report, held, unseen, levels))
        model = replace(self.model, uncertainty=self._uncertainty(held, unseen, final))
        out_of_fold = OutOfFold(data.row_ids(held.rows), held.predicted) if held and held.rows is not None else None
        return Result.of_fit(model, report, data, history=self.history, out_of_fold=out_of_fold)
