"""A formula as a source of data."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from splinefit_gui.base.arrays import Array, grid_points
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.dataset import Dataset, from_arrays
from splinefit_gui.data.domain import Domain, parse_domain
from splinefit_gui.expressions.formula import Formula

MOST_SAMPLES = 20_000_000


@dataclass(frozen=True)
class FormulaSource:
    formula: str
    domain: str  # with the values of the formula's other letters
    samples: int | None = None  # in all, not per axis
    noise: float = 0.0
    scattered: bool = False  # random points instead of an even grid

    def read(self) -> tuple[Formula, Domain]:
        domain = parse_domain(self.domain, self.formula)
        return Formula(self.formula, domain.ranges, domain.letters), domain

    def dataset(self, excluded: Array | None = None) -> Dataset:
        formula, (ranges, _) = self.read()
        names = list(ranges)
        if not names:
            raise InputError(tr("Give the formula a variable and a domain, such as x=0:1."))
        count = min(200 * 8 ** (len(names) - 1), 4000) if self.samples is None else self.samples
        if not 1 <= count <= MOST_SAMPLES // len(names):
            raise InputError(tr("The sample count must be between 1 and {most:,}.", most=MOST_SAMPLES // len(names)))
        if not 0 <= self.noise < math.inf:
            raise InputError(tr("The noise must be zero or positive."))
        low, high = np.array(list(ranges.values())).T

        def truth(points: Array) -> Array:
            return formula.evaluate(names, points, high - low)[:, None]

        def redrawn(**changes: Any) -> Dataset:
            return replace(self, **changes).dataset()

        # The samples belong to the data, so they stay the same whatever seed the fit has.
        random = np.random.default_rng(0)
        if self.scattered or len(names) > 3:
            points = random.uniform(low, high, (count, len(names)))
            points[:2] = [low, high][:count]
        else:
            points = grid_points(list(np.linspace(low, high, round(count ** (1 / len(names)))).T))
        values = truth(points)[:, 0] + self.noise * random.standard_normal(len(points))
        if not np.isfinite(values).any():
            raise InputError(tr("The formula has no finite value anywhere in this domain."))
        output = next(name for name in (formula.result_name, "y", "z", "f", "value") if name and name not in names)
        data = from_arrays(
            points,
            values,
            inputs=names,
            outputs=[output],
            truth=truth,
            noise=self.noise,
            redrawn=redrawn,
            source=self.formula,
        )
        return data if excluded is None else data.without(excluded)
