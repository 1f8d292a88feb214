"""One or two settings, tried over a range of values on all cores."""

import math
import re
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array, rms, thinned
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import phrase, tr
from splinefit_gui.data.dataset import Dataset
from splinefit_gui.data.problem import Problem
from splinefit_gui.data.sampling import MOST_SAMPLES, FormulaSource
from splinefit_gui.expressions.formula import parse_number
from splinefit_gui.fitting.batches import fit_each
from splinefit_gui.fitting.core.settings import Setting, significant
from splinefit_gui.fitting.driver import Request
from splinefit_gui.fitting.methods.table import complete_settings, settings_of
from splinefit_gui.fitting.result import Result
from splinefit_gui.reporting.as_json import report_to_json
from splinefit_gui.reporting.report import Figure, Report, StopReason

MOST_RUNS = 10_000
_ADEQUATE = 1.1  # times the best error

SAMPLES = Setting(
    "samples", phrase("Sample count"), phrase("How many points of the formula, or how many of the rows, are fitted."),
    "int", None, limits=(1, MOST_SAMPLES), slider=(10, 2000), log=True,
)  # fmt: skip
ADDED_NOISE = Setting(
    "added_noise", phrase("Added noise"), phrase("The standard deviation of the noise on a formula's samples."),
    "float", None, limits=(0, 1e100), slider=(1e-3, 1), log=True,
)  # fmt: skip
_OF_THE_DATA = {SAMPLES.name: "samples", ADDED_NOISE.name: "noise"}  # with their names in a formula's source


def variable_settings(method: str) -> dict[str, Setting]:
    """All that a sweep can vary."""
    return {setting.name: setting for setting in (*settings_of(method), SAMPLES, ADDED_NOISE)}


def _varied(data: Dataset, changes: Mapping[str, Any]) -> Dataset:
    if not changes:
        return data
    if data.redrawn:
        return data.redrawn(**changes)
    if "noise" in changes:
        raise InputError(tr("Noise can be added to a formula only."))
    if changes["samples"] > len(data):
        raise InputError(tr("The data has only {count:,} rows.", count=len(data)))
    return data.take(thinned(len(data), changes["samples"]))


def _spread(setting: Setting, low: float, high: float, count: int) -> list[Any]:
    values = (np.geomspace if setting.log and min(low, high) > 0 else np.linspace)(low, high, count)
    return list(
        dict.fromkeys(round(value) if setting.kind == "int" else significant(value) for value in values.tolist())
    )


def suggested_values(setting: Setting, data: Dataset) -> list[Any]:
    if setting is SAMPLES:
        most = 4 * len(data) if data.redrawn else len(data)
        return _spread(setting, max(most // 32, min(8, most)), most, 6)
    if setting is ADDED_NOISE:
        return [0, *(significant(share * float(data.y.std()), 1) for share in (0.01, 0.03, 0.1, 0.3))]
    if setting.slider is None:
        return list(setting.choices or (False, True))
    low, high = setting.slider
    values = _spread(setting, low, high / 2 if setting.log else high, 9)
    return values if setting.kind == "int" else [significant(value, 1) for value in values]


def parse_values(setting: Setting, text: str) -> list[Any]:
    """`4,8,16`, or `low:high:count`. Values that are lists are written `20x10`, or parted by semicolons."""
    if match := re.fullmatch(r"([^:]+):([^:]+):\s*([0-9]{1,3})\s*", text):
        return _spread(setting, parse_number(match[1]), parse_number(match[2]), int(match[3]))
    return [setting.parse(part) for part in re.split(";" if ";" in text else "[,，]", text) if part.strip()]


class Cell(NamedTuple):
    """One run of a sweep. Only its report is kept: the request repeats the fit exactly."""

    place: tuple[int, ...]  # a position for each setting, then the repeat
    request: Request
    summary: Report | None  # None if the fit failed
    failure: str = ""
    glimpse: Array | None = None  # its predictions at a few points, for a small picture

    @property
    def error(self) -> float:
        has_model = self.summary is not None and self.summary.stop_reason != StopReason.DIVERGED
        return self.summary.error if self.summary and has_model else math.inf

    @property
    def training_error(self) -> float:
        outputs = self.summary.outputs if self.summary and self.error < math.inf else ()
        return rms(np.array([output.training.rmse for output in outputs])) if outputs else math.inf

    @property
    def report(self) -> dict[str, Any]:
        if self.summary:
            return report_to_json(self.summary)
        method, settings = self.request.method, complete_settings(self.request.method, self.request.settings)
        failed = {"stop_reason": "failed", "validation_rmse": None, "weights": 0, "notes": [self.failure]}
        return {"method": method, "settings": settings, "seed": self.request.seed, **failed}


@dataclass(frozen=True)
class Sweep:
    base: Request
    values: Mapping[str, Sequence[Any]]
    repeats: int = 1

    @property
    def shape(self) -> tuple[int, ...]:
        return (*map(len, self.values.values()), self.repeats)

    def _values_at(self, index: Sequence[int]) -> dict[str, Any]:
        return {name: values[k] for (name, values), k in zip(self.values.items(), index, strict=False)}

    def request(self, index: Sequence[int]) -> Request:
        varied = {name: value for name, value in self._values_at(index).items() if name not in _OF_THE_DATA}
        return replace(self.base, settings={**self.base.settings, **varied}, seed=self.base.seed + index[-1])

    def data_changes(self, index: Sequence[int]) -> dict[str, Any]:
        declared, values = variable_settings(self.base.method), self._values_at(index)
        return {own: declared[name].parse(values[name]) for name, own in _OF_THE_DATA.items() if name in values}

    def dataset(self, data: Dataset, index: Sequence[int]) -> Dataset:
        return _varied(data, self.data_changes(index))

    def problem(self, problem: Problem, index: Sequence[int]) -> Problem:
        """The one whose rows are those of a cell."""
        if not (changes := self.data_changes(index)):
            return problem
        if isinstance(problem.source, FormulaSource):
            return Problem(replace(problem.source, **changes))
        left_out = np.setdiff1d(problem.dataset().row_ids(), self.dataset(problem.dataset(), index).row_ids())
        return problem.toggled(left_out) if len(left_out) else problem

    def check(self) -> None:
        if not self.values or not 1 <= math.prod(self.shape) <= MOST_RUNS:
            raise InputError(tr("A sweep takes a setting to vary, and 1 to {most:,} runs.", most=MOST_RUNS))
        for name, values in self.values.items():
            for value in values:
                if name not in _OF_THE_DATA:
                    complete_settings(self.base.method, {**self.base.settings, name: value})
                elif variable_settings(self.base.method)[name].parse(value) is None:
                    raise InputError(tr("“{text}” is not a number.", text=value))

    def run(self, data: Dataset, glimpsed: Array | None = None) -> Generator[Cell, None, None]:
        """Every cell once before any repeat, so that the picture fills early. `glimpsed` holds points to predict at."""
        self.check()
        indices = sorted(product(*map(range, self.shape)), key=lambda index: index[-1])
        requests, keys = list(map(self.request, indices)), [tuple(self.data_changes(k).items()) for k in indices]
        datasets = {key: _varied(data, dict(key)) for key in set(keys)}
        with closing(
            fit_each([(datasets[key], request) for key, request in zip(keys, requests, strict=True)])
        ) as results:
            for index, request, key, result in zip(indices, requests, keys, results, strict=True):
                if not isinstance(result, Result):
                    yield Cell(index, request, None, str(result))
                    continue
                varied = {name: dict(key)[own] for name, own in _OF_THE_DATA.items() if name in self.values}
                report = replace(
                    result.summary,
                    figures=[*result.summary.figures, *(Figure(name, None, value) for name, value in varied.items())],
                )
                glimpse = None if glimpsed is None else result.model.predict_columns(glimpsed)
                yield Cell(index, request, report, glimpse=glimpse)


class Summary(NamedTuple):
    """Over the repeats, for each combination of values. NaN where nothing has run, infinite where runs failed."""

    median: Array
    low: Array
    high: Array
    best: tuple[int, ...] | None
    smallest: tuple[int, ...] | None  # the fewest weights among those nearly as good as the best
    training: Array  # the median training error
    is_validated: bool  # if not, these are training errors, which favour overfitting, and so no run is the best


def _order_statistics(errors: Array) -> tuple[Array, Array, Array]:
    """The median, the least and the most along the last axis, of those that are not NaN."""
    ranked, counts = np.sort(errors, axis=-1), np.count_nonzero(~np.isnan(errors), axis=-1)[..., None]
    below, above, high = (
        np.take_along_axis(ranked, np.maximum(k, 0), -1)[..., 0] for k in ((counts - 1) // 2, counts // 2, counts - 1)
    )
    return (below + above) / 2, ranked[..., 0], high


def summarise(sweep: Sweep, cells: Sequence[Cell]) -> Summary:
    (errors, training), sizes = np.full((2, *sweep.shape), np.nan), np.zeros(sweep.shape[:-1])
    for cell in cells:
        errors[cell.place], training[cell.place] = cell.error, cell.training_error
        sizes[cell.place[:-1]] = cell.summary.size if cell.summary else 0
    median, low, high = _order_statistics(errors)
    is_validated = all(cell.summary.validation_kind for cell in cells if cell.summary and cell.error < math.inf)
    usable = [tuple(index) for index in np.argwhere(np.isfinite(median) & is_validated).tolist()]
    best = min(usable, key=lambda index: median[index], default=None)
    adequate = [index for index in usable if median[index] <= _ADEQUATE * median[best]]
    smallest = min(adequate, key=lambda index: (sizes[index], median[index]), default=None)
    return Summary(median, low, high, best, smallest, _order_statistics(training)[0], is_validated)
