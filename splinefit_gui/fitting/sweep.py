"""One or two settings, tried over a range of values on all cores."""

import math
import re
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.dataset import Dataset
from splinefit_gui.expressions.formula import parse_number
from splinefit_gui.fitting.batches import fit_each
from splinefit_gui.fitting.core.settings import Setting, significant
from splinefit_gui.fitting.driver import Request
from splinefit_gui.fitting.methods.table import complete_settings
from splinefit_gui.fitting.result import Result
from splinefit_gui.reporting.as_json import report_to_json
from splinefit_gui.reporting.report import Report, StopReason

MOST_RUNS = 10_000
_ADEQUATE = 1.1  # times the best error


def _spread(setting: Setting, low: float, high: float, count: int) -> list[Any]:
    values = (np.geomspace if setting.log and min(low, high) > 0 else np.linspace)(low, high, count)
    return list(
        dict.fromkeys(round(value) if setting.kind == "int" else significant(value) for value in values.tolist())
    )


def suggested_values(setting: Setting) -> list[Any]:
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

    @property
    def error(self) -> float:
        has_model = self.summary is not None and self.summary.stop_reason != StopReason.DIVERGED
        return self.summary.error if self.summary and has_model else math.inf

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

    def request(self, index: Sequence[int]) -> Request:
        varied = {name: values[k] for (name, values), k in zip(self.values.items(), index, strict=False)}
        return replace(self.base, settings={**self.base.settings, **varied}, seed=self.base.seed + index[-1])

    def check(self) -> None:
        if not self.values or not 1 <= math.prod(self.shape) <= MOST_RUNS:
            raise InputError(tr("A sweep takes a setting to vary, and 1 to {most:,} runs.", most=MOST_RUNS))
        for name, values in self.values.items():
            for value in values:
                complete_settings(self.base.method, {**self.base.settings, name: value})

    def run(self, data: Dataset) -> Generator[Cell, None, None]:
        """Every cell once before any repeat, so that the picture fills early."""
        self.check()
        indices = sorted(product(*map(range, self.shape)), key=lambda index: index[-1])
        requests = list(map(self.request, indices))
        with closing(fit_each([(data, request) for request in requests])) as results:
            for index, request, result in zip(indices, requests, results, strict=True):
                if isinstance(result, Result):
                    yield Cell(index, request, result.summary)
                else:
                    yield Cell(index, request, None, str(result))


class Summary(NamedTuple):
    """Over the repeats, for each combination of values. NaN where nothing has run, infinite where runs failed."""

    median: Array
    low: Array
    high: Array
    best: tuple[int, ...] | None
    smallest: tuple[int, ...] | None  # the fewest weights among those nearly as good as the best
    is_validated: bool  # if not, these are training errors, which favour overfitting, and so no run is the best


def summarise(sweep: Sweep, cells: Sequence[Cell]) -> Summary:
    errors, sizes = np.full(sweep.shape, np.nan), np.zeros(sweep.shape[:-1])
    for cell in cells:
        errors[cell.place], sizes[cell.place[:-1]] = cell.error, cell.summary.size if cell.summary else 0
    ranked, counts = np.sort(errors, axis=-1), np.count_nonzero(~np.isnan(errors), axis=-1)[..., None]
    below, above, high = (
        np.take_along_axis(ranked, np.maximum(k, 0), -1)[..., 0] for k in ((counts - 1) // 2, counts // 2, counts - 1)
    )
    median = (below + above) / 2
    is_validated = all(cell.summary.validation_kind for cell in cells if cell.summary and cell.error < math.inf)
    usable = [tuple(index) for index in np.argwhere(np.isfinite(median) & is_validated).tolist()]
    best = min(usable, key=lambda index: median[index], default=None)
    adequate = [index for index in usable if median[index] <= _ADEQUATE * median[best]]
    smallest = min(adequate, key=lambda index: (sizes[index], median[index]), default=None)
    return Summary(median, ranked[..., 0], high, best, smallest, is_validated)
