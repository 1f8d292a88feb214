"""Projects saved in earlier formats, rewritten into the present one. Their models migrate themselves."""

from dataclasses import asdict
from typing import Any

from splinefit_gui.base.language import phrase
from splinefit_gui.project.looks import Looks

Saved = dict[str, Any]

_FIGURES_OF_1 = {
    "total_error": phrase("Total error"),
    "n_first": phrase("First n that passed"),
    "n_max": phrase("Largest n that passed"),
    "table_2_relative_error": phrase("Relative error at (−0.984, 0.975)"),
    "effective_weights": None,
    "still_improving": None,
}
_SEVERITIES_OF_1 = {"good": "praise", "discounted": "note", "stopped": "stopped", "diverged": "failure"}


def _problem_from_1(problem: Saved | None) -> None:
    if problem and (selection := problem["source"].get("selection")):
        selection["roles"] = {role: selection.pop(role) for role in ("weights", "sigma")}


def _run_from_1(run: Saved) -> None:
    """Format 1 kept its findings only as sentences, so they stay in the language that they were saved in."""
    _problem_from_1(run["problem"])
    report, verdicts = run["report"], run.pop("verdicts")
    findings = [{**verdict, "severity": _SEVERITIES_OF_1.get(verdict["code"], "doubt")} for verdict in verdicts]
    findings += [
        {"code": "note", "severity": "note", "sentence": note, "remedy": None}
        for note in report["notes"][len(verdicts) :]
    ]
    report.update(findings=[{**finding, "kind": "sentence"} for finding in findings], validation_rmse_at_levels=None)
    run.update(figure_labels={key: label for key, label in _FIGURES_OF_1.items() if key in report}, out_of_fold=None)


def migrate(saved: Saved) -> None:
    if saved["version"] == 1:
        _problem_from_1(saved["problem"])
        for table in saved["tables"]:
            table.update(typed=None, notes=[])
        for run in saved["runs"]:
            _run_from_1(run)
    if saved["version"] <= 2:
        saved.update(sweep=None, notes="", lesson=saved["problem"] and saved["problem"]["example"])
        for run in saved["runs"]:
            run["timeline"] = None
        for problem in filter(None, (saved["problem"], *(run["problem"] for run in saved["runs"]))):
            if "table" in problem["source"]:
                problem["source"]["edited"] = False
    if saved["version"] <= 3:
        saved["groups"] = None
        for table in saved["tables"]:
            table.update(formulas={}, stacked_by=None, unread={})
        for holder in filter(None, (saved, saved["sweep"], *saved["runs"])):
            if holder["problem"] and "table" in (source := holder["problem"]["source"]):
                source["paths"] = []
                source["selection"].update(categories=[], where="", by=None)
    if saved["version"] <= 4:
        saved.update(questions=[], looks=asdict(Looks()))
        for table in saved["tables"]:
            table["checksums"] = {}
        if saved["view"].get("tab") == "Slices":
            saved["view"]["tab"] = "Ask"
