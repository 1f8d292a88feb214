"""A formula as a function of its inputs, defined wherever it has a limit."""

import math
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.expressions.parser import FormulaError, heading_of, parse
from splinefit_gui.expressions.tree import Evaluator, names_in


class Formula:
    """Such as `z = a sin(x) y^2`, given its `inputs` and a value for each of its other `letters`."""

    def __init__(self, text: str, inputs: Collection[str] = (), letters: Mapping[str, float] | None = None) -> None:
        heading, self.letters = heading_of(text), dict(letters or {})
        self.result_name, known = heading.name, [*inputs, *self.letters]
        self.tree = parse(text, known, heading.end, new_letters=False)
        for name, position in names_in(self.tree).items():
            if name not in known:
                raise FormulaError(tr("The domain gives no range for {name}", name=name), text, position)
        self._evaluator = Evaluator([self.tree])

    def _raw(self, names: Sequence[str], points: Array) -> Array:
        with np.errstate(all="ignore"):
            (values,) = self._evaluator(self.letters | dict(zip(names, points.T, strict=True)))
            return np.zeros(len(points)) + values

    def evaluate(self, names: Sequence[str], points: Array, spans: Array) -> Array:
        """Values at the rows of `points`. A 0/0 takes its limit where it has one; anything else undefined is NaN."""
        values = self._raw(names, points)
        undefined = ~np.isfinite(values)
        if undefined.any():
            scale = 0.0 if undefined.all() else np.median(np.abs(values[~undefined]))
            values[undefined] = self._limits(names, points[undefined], spans, scale)
        return values

    def _limits(self, names: Sequence[str], points: Array, spans: Array, scale: float) -> Array:
        direction = spans / np.sqrt(1 + np.arange(len(names)))
        left, right, far_left, far_right = (
            self._raw(names, points + step * direction) for step in (-1e-5, 1e-5, -2e-5, 2e-5)
        )
        with np.errstate(all="ignore"):
            near, far = (left + right) / 2, (far_left + far_right) / 2
            slack = 1e-2 * (np.abs(near) + scale)
            two_sided = np.where(np.abs(left - right) + np.abs(near - far) <= slack, (4 * near - far) / 3, np.nan)
            # At the edge of where the formula exists, as x*log(x) at 0, only one side has values.
            close, closer = (
                np.fmax(self._raw(names, points - step * direction), self._raw(names, points + step * direction))
                for step in (1e-10, 1e-14)
            )
            one_sided = np.where(np.abs(close - closer) <= 1e-4 * (np.abs(closer) + scale), closer, np.nan)
        limits = np.where(np.isnan(left) != np.isnan(right), one_sided, two_sided)
        return np.where(np.isfinite(limits), limits, np.nan)


def parse_number(text: str) -> float:
    """A number, or an expression of constants such as `2*pi`."""
    tree = parse(text)
    with np.errstate(all="ignore"):
        value = math.nan if names_in(tree) else float(Evaluator([tree])({})[0])
    if not math.isfinite(value):
        raise InputError(tr("“{text}” is not a number.", text=text.strip()))
    return value
