"""A report as the dict that `--json` prints and projects keep, and back."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from splinefit_gui.reporting.findings import Finding
from splinefit_gui.reporting.report import Entry, Errors, Figure, OutputReport, Parameter, Report, StopReason

_ERROR_KEYS = ("rmse", "max_error", "max_error_at")  # for the fields of Errors


def _per_output(values: Sequence[Any]) -> Any:
    return values[0] if len(values) == 1 else list(values)


def _error_fields(prefix: str, errors: Sequence[Errors | None]) -> dict[str, Any]:
    known = [each for each in errors if each]
    return {
        f"{prefix}_{key}": _per_output([each[k] for each in known]) if known else None
        for k, key in enumerate(_ERROR_KEYS)
    }


def report_to_json(report: Report) -> dict[str, Any]:
    outputs = report.outputs
    at_levels = [output.at_levels for output in outputs]
    saved = {
        "method": report.method,
        "model": report.model,
        "weights": report.size,
        "inputs": list(report.inputs),
        "outputs": [output.name for output in outputs],
        "settings": dict(report.settings),
        "seed": report.seed,
        "rows": report.rows,
        "rows_dropped": report.rows_dropped,
        "iterations": report.iterations,
        "seconds": report.seconds,
        "stop_reason": report.stop_reason.value,
        **_error_fields("train", [output.training for output in outputs]),
        "r_squared": _per_output([output.r_squared for output in outputs]),
        **_error_fields("validation", [output.validation for output in outputs]),
        "validation_kind": report.validation_kind,
        "validation_rmse_at_levels": None if None in at_levels else _per_output(at_levels),
        **{figure.key: figure.value for figure in report.figures},
        "verdict": report.verdict.kind.code,
        "outlier_rows": list(report.outlier_rows),
        "notes": [finding.sentence for finding in report.findings],
        "findings": [finding.to_json() for finding in report.findings],
    }
    if report.parameters:
        saved["parameters"] = [parameter._asdict() for parameter in report.parameters]
    if report.derived:
        saved["derived"] = [quantity._asdict() for quantity in report.derived]
    if report.categories:
        saved["categories"] = {name: dict(levels) for name, levels in report.categories.items()}
    if report.leaderboard:
        saved["leaderboard"] = [asdict(entry) for entry in report.leaderboard]
    return saved


def report_from_json(saved: dict[str, Any], figure_labels: Mapping[str, str | None]) -> Report:
    """`figure_labels` says which keys are the method's own figures."""
    names = saved["outputs"]

    def own(key: str, k: int) -> Any:
        return saved[key][k] if len(names) > 1 and saved[key] is not None else saved[key]

    def errors(prefix: str, k: int) -> Errors:
        rmse, largest, where = (own(f"{prefix}_{key}", k) for key in _ERROR_KEYS)
        return Errors(float(rmse), float(largest), [float(value) for value in where])

    outputs = tuple(
        OutputReport(
            str(name),
            errors("train", k),
            own("r_squared", k),
            None if saved["validation_rmse"] is None else errors("validation", k),
            own("validation_rmse_at_levels", k),
        )
        for k, name in enumerate(names)
    )
    if not (outputs and saved["findings"]):
        raise ValueError("the report is incomplete")
    return Report(
        method=str(saved["method"]),
        model=str(saved["model"]),
        size=int(saved["weights"]),
        inputs=tuple(saved["inputs"]),
        outputs=outputs,
        settings=dict(saved["settings"]),
        seed=int(saved["seed"]),
        rows=int(saved["rows"]),
        rows_dropped=int(saved["rows_dropped"]),
        iterations=int(saved["iterations"]),
        seconds=float(saved["seconds"]),
        stop_reason=StopReason(saved["stop_reason"]),
        validation_kind=saved["validation_kind"],
        parameters=[Parameter(**parameter) for parameter in saved.get("parameters", ())],
        derived=[Parameter(**quantity) for quantity in saved.get("derived", ())],
        figures=[Figure(key, label, saved[key]) for key, label in figure_labels.items()],
        findings=[Finding.from_json(finding) for finding in saved["findings"]],
        outlier_rows=list(saved["outlier_rows"]),
        leaderboard=[Entry(**entry) for entry in saved.get("leaderboard", ())],
        categories={name: dict(levels) for name, levels in saved.get("categories", {}).items()},
    )
