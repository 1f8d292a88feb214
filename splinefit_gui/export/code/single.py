"""The error that single precision brings, measured by running the steps in float32 as the C code does."""

from collections.abc import Callable
from typing import Any

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.export.program import Program
from splinefit_gui.expressions.tree import Evaluator
from splinefit_gui.models.cores.kernel import SHAPES
from splinefit_gui.models.cores.network import ACTIVATIONS
from splinefit_gui.models.operations import INPUTS, Formulas, Layer, Spline


def _layer(step: Layer, vectors: dict[str, Array]) -> Array:
    source, weights = vectors[step.source], step.weights.astype(np.float32)
    total = np.tile(weights[:, -1], (len(source), 1))
    for column, row in zip(source.T, weights.T, strict=False):  # in the order that C adds them
        total += column[:, None] * row
    if step.activation in SHAPES:
        return SHAPES[step.activation].apply(np.abs(total))
    return ACTIVATIONS[step.activation].apply(total) if step.activation else total


def _basis(u: Array, knots: Array, degree: int) -> tuple[Array, list[Array]]:
    clamped = np.clip(u, knots[degree], knots[-degree - 1])
    first = np.searchsorted(knots[degree + 1 : -degree - 1], clamped, "right")
    values = [np.ones_like(u)]
    for level in range(1, degree + 1):
        at, carry = clamped if level < degree else clamped + degree * (u - clamped), np.zeros_like(u)
        for r in range(level):
            low, high = knots[first + degree + r + 1 - level], knots[first + degree + r + 1]
            share = values[r] * (at - low) / (high - low)
            values[r], carry = carry + (values[r] - share), share
        values.append(carry)
    return first, values


def _spline(step: Spline, vectors: dict[str, Array]) -> Array:
    axes = zip(vectors[step.source].T, step.knots, step.degrees, strict=True)
    bases = [_basis(column, knots.astype(np.float32), degree) for column, knots, degree in axes]
    coefficients = step.coefficients.astype(np.float32)

    def total(*index: Array) -> Array:
        if len(index) == len(bases):
            return coefficients[index]
        first, values = bases[len(index)]
        return np.sum([value * total(*index, first + r) for r, value in enumerate(values)], axis=0)

    return total()[:, None]


def _formulas(step: Formulas, vectors: dict[str, Array]) -> Array:
    values = Evaluator(step.trees)({name: vectors[source][:, k] for name, (source, k) in step.elements.items()})
    return np.array(values, np.float32).reshape(len(values), len(vectors[INPUTS])).T


_RUNNERS: dict[type, Callable[[Any, dict[str, Array]], Array]] = {Layer: _layer, Spline: _spline, Formulas: _formulas}


def float_error(program: Program) -> float:
    """The largest error in and a little beyond the data, as a share of the output's range."""
    model, x = program.model, program.probes
    if not program.operations:
        return 0.0
    vectors = {INPUTS: model.scaling.scale_inputs(x).astype(np.float32)}
    with np.errstate(all="ignore"):
        for step, runner in program.paired(_RUNNERS, "C"):
            checkpoint()
            vectors[step.name] = runner(step, vectors)
        sums = [
            sum(share * vectors[source][:, k].astype(float) for share, source, k in terms) + np.zeros(len(x))
            for terms in program.sums
        ]
        errors = (
            np.abs(model.scaling.to_user(model.bounded(np.column_stack(sums))) - model.predict_columns(x))
            / program.output_ranges
        )
    return float(np.nan_to_num(errors, nan=np.inf, posinf=np.inf).max())
