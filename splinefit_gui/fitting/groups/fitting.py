"""Fits every group, on all cores. One failure does not stop the rest."""

import time
from collections.abc import Generator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from splinefit_gui.base.errors import FitError, InputError
from splinefit_gui.base.language import tr
from splinefit_gui.base.parallel import Batch, checkpoint, one_blas_thread
from splinefit_gui.data.dataset import Dataset
from splinefit_gui.data.grouping import Groups, joined
from splinefit_gui.data.selection import EACH_OUTPUT
from splinefit_gui.fitting.comparing import compare_levels
from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.core.method import SOLVED, Alike, LevelFailed
from splinefit_gui.fitting.core.steps import Outcome
from splinefit_gui.fitting.driver import Request, fit_prepared, get_ready
from splinefit_gui.fitting.groups.grouped import Grouped
from splinefit_gui.fitting.judging.brief import brief_result
from splinefit_gui.fitting.methods.table import complete_settings, method_named
from splinefit_gui.fitting.preparing.preparation import Prepared
from splinefit_gui.fitting.result import Result

_FEWEST_THREADED_ROWS = 2000  # finishing a smaller fit is all Python, where a second thread only gets in the way
_MOST_COMPARED_GROUPS = 200  # among more, some always differ
_MOST_COMPARED_INPUTS = 3


class GroupFit:
    """`steps` does the work. What has been fitted so far can be had at any time, and so after a stop too."""

    def __init__(self, groups: Groups, by: str, request: Request, known: Mapping[str, Result] | None = None) -> None:
        """`known` holds results that still apply, where each group is fitted on its own."""
        self.groups, self.by, self.seed, self.method = groups, by, request.seed, method_named(request.method)
        self.settings = complete_settings(request.method, request.settings)
        self._results: dict[str, Result | str] = dict({} if self.method.fit_alike else known or {})
        self._results |= {name: str(error) for name, error in groups.items() if not isinstance(error, Dataset)}
        self._alike = Alike(())
        self._noun = tr("output") if by == EACH_OUTPUT else by

    @property
    def done(self) -> int:
        return len(self._results)

    @property
    def so_far(self) -> Grouped:
        results = dict(self._results)
        ordered = {name: results[name] for name in self.groups if name in results}
        return Grouped(self.by, ordered, self._alike.findings, self._alike.comparisons)

    def _ready(self, data: Dataset) -> Prepared:
        return get_ready(data, self.method, self.settings, self.seed)

    def _datasets(self, names: Mapping[str, object]) -> dict[str, Dataset]:
        return {name: data for name in names if isinstance(data := self.groups[name], Dataset)}

    def _fit_alike(self, waiting: dict[str, Dataset]) -> dict[str, Prepared]:
        """Returns the groups that are still in it, in the order of the outcomes."""
        assert self.method.fit_alike
        prepared = {}
        for name, data in waiting.items():
            checkpoint()
            try:
                prepared[name] = self._ready(data)
            except InputError as error:
                self._results[name] = str(error)

        def all_rows() -> Job:
            return self._ready(joined(self._datasets(prepared), self._noun)).job

        while prepared:
            try:
                self._alike = self.method.fit_alike([each.job for each in prepared.values()], all_rows)
                break
            except LevelFailed as failure:
                self._results[failure.label] = failure.reason
                del prepared[failure.label]
        return prepared

    def _finish(self, seconds: float, task: tuple[Prepared | Dataset, Outcome | None]) -> Result | str:
        (given, outcome), alike = task, self._alike
        try:
            prepared = given if isinstance(given, Prepared) else self._ready(given)
            if alike.chosen:
                prepared = replace(prepared, job=replace(prepared.job, settings={**self.settings, **alike.chosen}))
            if outcome and alike.are_plain and self.settings["validation"] == 0:
                return brief_result(prepared, self.method, outcome, seconds)
            return fit_prepared(prepared, self.method, {**alike.hints, **({SOLVED: outcome} if outcome else {})})
        except (InputError, FitError) as error:
            return str(error)

    def _compare(self) -> None:
        """Unless the method has."""
        fitted = self.so_far.fitted
        if self._alike.comparisons or not 1 < len(fitted) <= _MOST_COMPARED_GROUPS:
            return
        data, model = joined(self._datasets(fitted), self._noun), next(iter(fitted.values())).model
        if len(data.categories) > 1 or len(model.inputs) > _MOST_COMPARED_INPUTS or len(model.outputs) > 1:
            return
        logs = model.scaling.outputs[0].log_floor and data.y.min() > 0 and data.sigma is None
        u, y = model.support.scaled(data.x[:, :-1]), np.log(data.y) if logs else data.y
        if test := compare_levels(u, y, data.weights, data.x[:, -1]):
            findings = [test.of_curves(self._noun), *self._alike.findings]
            self._alike = replace(self._alike, findings=findings, comparisons=[test.to_json(None)])

    def steps(self) -> Generator[None, None, Grouped]:
        """One for each group. Raises only what is wrong for all of them."""
        started = time.perf_counter()
        waiting = {name: data for name, data in self._datasets(self.groups).items() if name not in self._results}
        with one_blas_thread():
            left: Mapping[str, Prepared | Dataset] = self._fit_alike(waiting) if self.method.fit_alike else waiting
            tasks = list(zip(left.values(), self._alike.outcomes or [None] * len(left), strict=True))
            finish = partial(self._finish, (time.perf_counter() - started) / max(len(tasks), 1))
            has_large_group = any(len(each) >= _FEWEST_THREADED_ROWS for each in waiting.values())
            is_threaded = not self.method.fit_alike or has_large_group
            with Batch(finish, tasks if is_threaded else []) as batch:
                for name, result in zip(left, batch if is_threaded else map(finish, tasks), strict=True):
                    self._results[name] = result if isinstance(result, str) else replace(result, group=name)
                    yield
            self._compare()
        if not self.so_far.fitted:
            name, reason = next(iter(self.so_far.results.items()))
            raise InputError(reason if len(set(self._results.values())) == 1 else f"{name}: {reason}")
        return self.so_far
