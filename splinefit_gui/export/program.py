"""A model lowered to operations, with the points on which each export checks itself."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.models.model import Model
from splinefit_gui.models.operations import Operation, Term

Printer = TypeVar("Printer")
_PROBES_WITHIN, _PROBES_BEYOND = 2000, 400


@dataclass(frozen=True, eq=False)
class Program:
    model: Model
    operations: list[Operation]
    sums: list[list[Term]]  # each scaled output is the sum of its terms and its constant
    constants: Array

    def paired(self, printers: Mapping[type, Printer], language: str) -> list[tuple[Operation, Printer]]:
        """Each operation with what prints it in `language`. One that has no printer there is an error."""
        if any(type(operation) not in printers for operation in self.operations):
            message = tr(
                "The model {model} cannot be exported to {language}. A look-up table takes any model.",
                model=self.model.core.label,
                language=language,
            )
            raise InputError(message)
        return [(operation, printers[type(operation)]) for operation in self.operations]

    def has(self, kind: type) -> bool:
        return any(isinstance(operation, kind) for operation in self.operations)

    @cached_property
    def probes(self) -> Array:
        """Points in the data's box, and a fifth as many up to a tenth beyond it, evenly on each input's scale."""
        support, random = self.model.support, np.random.default_rng(0)
        shares = random.uniform(0, 1, (_PROBES_WITHIN + _PROBES_BEYOND, len(support.low)))
        shares[_PROBES_WITHIN:] = 1.2 * shares[_PROBES_WITHIN:] - 0.1
        columns = []
        for scale, low, high, share in zip(self.model.scaling.inputs, support.low, support.high, shares.T, strict=True):
            start, end = scale.to_scaled(np.array([low, high]))
            column = scale.to_user(start + share * (end - start)) if high > low else np.full(len(share), low)
            if scale.codes:  # beyond the box, a level that was never seen
                is_known = (share >= 0) & (share <= 1)
                column = np.where(is_known, scale.from_scaled(share * len(scale.codes) - 0.5), min(low, 0) - 1)
            columns.append(column)
        probes = np.column_stack(columns)
        supported = support.sample(400, random)  # among many inputs, the box may hold almost none
        probes[: len(supported)] = supported
        is_defined = np.isfinite(self.model.predict_columns(probes)).all(axis=1)  # an equation need not be, everywhere
        probes[~is_defined] = probes[is_defined.argmax()]
        return probes

    @cached_property
    def output_ranges(self) -> Array:
        values = self.model.predict_columns(self.probes[:_PROBES_WITHIN])
        spans, sizes = np.ptp(values, axis=0), np.abs(values).max(axis=0)
        return np.where(spans > 1e-12 * sizes, spans, np.where(sizes > 0, sizes, 1))

    @cached_property
    def test_points(self) -> tuple[Array, Array, Array]:
        """Inputs, expected outputs and in-range flags: a few points within the data, and one beyond it."""
        inside = self.model.in_range(self.probes)
        chosen = [*np.argsort(~inside, kind="stable")[:4], *np.flatnonzero(~inside)[-1:]]
        return self.probes[chosen], self.model.predict_columns(self.probes[chosen]), inside[chosen]


def lower(model: Model) -> Program:
    outputs = len(model.outputs)
    if not model.scaling.used:
        return Program(model, [], [[]] * outputs, model.core.predict(np.empty((1, 0)))[0])
    operations, sums = model.core.lower(1)
    return Program(model, operations, sums, np.zeros(outputs))
