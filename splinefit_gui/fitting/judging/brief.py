"""The result of a fit that its method has found plain, where no test on unseen rows is asked for.

It skips the search for outliers and patterns, which among thousands of small groups takes longer than their fits.
"""

import math
from dataclasses import replace

from splinefit_gui.fitting.core.method import Method
from splinefit_gui.fitting.core.steps import Outcome
from splinefit_gui.fitting.judging.assessment import data_findings
from splinefit_gui.fitting.judging.diagnosis import UNTESTED
from splinefit_gui.fitting.preparing.preparation import Prepared
from splinefit_gui.fitting.result import Result
from splinefit_gui.models.uncertainty import Scatter, Uncertainty
from splinefit_gui.reporting.report import Errors, OutputReport, Report


def brief_result(prepared: Prepared, method: Method, outcome: Outcome, seconds: float) -> Result:
    """For one output, with no weights and no scaling."""
    data, job, core = prepared.data, prepared.job, outcome.core
    assert outcome.spread and isinstance(outcome.freedom, int)
    y = data.y[:, 0]
    misses, centred = y - job.scaling.to_user(core.predict(data.x))[:, 0], y - y.sum() / len(y)
    squares, worst, spare = float(misses @ misses), abs(misses).argmax(), len(job.samples) - outcome.freedom
    training = Errors(math.sqrt(squares / len(y)), float(abs(misses[worst])), data.x[worst].tolist())
    noise = training.rmse * math.sqrt(len(job.samples) / spare)
    report = Report(
        method=method.name,
        model=core.label,
        size=core.size,
        inputs=data.inputs,
        outputs=(OutputReport(data.outputs[0], training, 1 - squares / float(centred @ centred)),),
        settings={**job.settings, **prepared.chosen},
        seed=job.seed,
        rows=len(y),
        rows_dropped=data.dropped,
        iterations=outcome.iterations,
        seconds=seconds,
        stop_reason=outcome.stop_reason,
        parameters=outcome.parameters,
        figures=outcome.figures,
        findings=[UNTESTED(), *outcome.findings, *data_findings(data), *prepared.findings],
    )
    uncertainty = Uncertainty(outcome.spread, (Scatter(noise, noise, freedom=float(spare)),))
    return Result.of_fit(replace(prepared.model(core), uncertainty=uncertainty), report, data)
