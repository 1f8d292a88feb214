"""The fits of all groups, and which of them are odd."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from splinefit_gui.base.arrays import Array, robust_deviation, thinned
from splinefit_gui.base.language import tr
from splinefit_gui.data.table import listed
from splinefit_gui.fitting.result import Result
from splinefit_gui.reporting.findings import Finding, Severity

_FEWEST_GROUPS = 5  # for any to be the odd one out
_PROBES = 40
_ERROR_RATIO = 2.0  # the least that is worth pointing out


def _far_off(values: Array, least_deviation: Array | float = 0.0) -> Array:
    """Beyond what the farthest of so many normal values would be, allowing for how unsure the spread of few is."""
    count, offsets = len(values), values - np.median(values)
    deviation = np.maximum(robust_deviation(offsets), least_deviation)
    return np.abs(offsets) > (np.sqrt(2 * np.log(100 * count)) + 20 / count) * deviation + 1e-9 * np.abs(values)


@dataclass(frozen=True, eq=False)
class Grouped:
    by: str
    results: Mapping[str, Result | str]  # for a group that failed, why
    findings: Sequence[Finding] = ()  # of the groups against each other
    comparisons: Sequence[Mapping[str, Any]] = ()  # the tests behind those

    @cached_property
    def fitted(self) -> dict[str, Result]:
        return {name: result for name, result in self.results.items() if isinstance(result, Result)}

    @cached_property
    def parameter_names(self) -> list[str]:
        reports = (result.summary for result in self.fitted.values())
        return list(dict.fromkeys(each.name for report in reports for each in (*report.parameters, *report.derived)))

    def parameter(self, name: str) -> Array:
        """(fitted groups, 4): value, standard error, low and high, with NaN for what is not known."""
        reports = (result.summary for result in self.fitted.values())
        found = (next((p[1:5] for p in (*r.parameters, *r.derived) if p.name == name), [None] * 4) for r in reports)
        return np.array(list(found), float).reshape(-1, 4)

    def _odd_curves(self) -> Array:
        """Each curve's distance from the middle one, at points where the first group has data."""
        models = [result.model for result in self.fitted.values()]
        x = models[0].support.sample(10 * _PROBES, np.random.default_rng(0))
        x = x[thinned(len(x), _PROBES)]
        curves = np.array([model.predict_columns(model.recoded(x, models[0].categories))[:, 0] for model in models])
        is_shared = np.all([((x >= m.support.low) & (x <= m.support.high)).all(axis=1) for m in models], axis=0)
        curves = curves[:, is_shared & np.isfinite(curves).all(axis=0)]
        if not curves.size:
            return np.zeros(len(models), bool)
        distances = np.sqrt(np.mean((curves - np.median(curves, axis=0)) ** 2, axis=1))
        noise = np.median([result.error for result in self.fitted.values()])
        return (distances > noise) & _far_off(np.concatenate([distances, -distances]))[: len(models)]

    def _oddities(self) -> Iterator[tuple[str, Array]]:
        errors = np.log(np.array([result.error for result in self.fitted.values()]) + 1e-300)
        yield tr("error"), _far_off(errors) & (errors > np.median(errors) + np.log(_ERROR_RATIO))
        for name in self.parameter_names:
            values, deviations = self.parameter(name).T[:2]
            if np.isfinite(values).all():
                yield name, _far_off(values, np.nan_to_num(deviations))
        if not self.parameter_names:
            yield tr("curve"), self._odd_curves()

    @cached_property
    def odd(self) -> dict[str, str]:
        """The groups that stand out from the rest, each with what does."""
        found: dict[str, list[str]] = {}
        names = list(self.fitted)
        for what, are_odd in self._oddities() if len(names) >= _FEWEST_GROUPS else ():
            for k in np.flatnonzero(are_odd):
                found.setdefault(names[k], []).append(what)
        return {name: listed(found[name], 4) for name in names if name in found}

    @property
    def verdict(self) -> tuple[Severity, str]:
        failed = [name for name in self.results if name not in self.fitted]
        doubted = [name for name, each in self.fitted.items() if each.summary.verdict.severity > Severity.PRAISE]
        doubts = []
        if failed:
            doubts.append(tr("Not fitted: {names}.", names=listed(failed, 5)))
        if self.odd:
            doubts.append(tr("Standing out from the rest: {names}.", names=listed(self.odd, 5)))
        if doubted:
            doubts.append(tr("Fits in doubt ({count:,}): {names}.", count=len(doubted), names=listed(doubted, 5)))
        doubts += [finding.sentence for finding in self.findings if finding.severity >= Severity.DOUBT]
        if doubts:
            return Severity.DOUBT, " ".join(doubts)
        return Severity.PRAISE, tr("Every group has a sound fit.")

    @property
    def notes(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == Severity.NOTE]

    @property
    def sentences(self) -> list[str]:
        return [self.verdict[1], *(note.sentence for note in self.notes)]

    def to_json(self) -> dict[str, Any]:
        def report(name: str, result: Result | str) -> dict[str, Any]:
            if isinstance(result, str):
                return {"group": name, "verdict": "failed", "error": result, "notes": [result]}
            return {**result.report, "odd": self.odd.get(name)}

        reports = [report(name, result) for name, result in self.results.items()]
        return {"by": self.by, "groups": reports, "comparisons": list(self.comparisons), "notes": self.sentences}
