"""Whether curves differ between levels or groups, by the F test of one fit for all against a fit for each."""

from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial.legendre import legvander

from splinefit_gui.base.arrays import Array, thinned
from splinefit_gui.base.language import phrase
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.reporting.findings import Finding, Severity, declare
from splinefit_gui.reporting.numbers import number

COMPARISONS = "comparisons"  # the key of a report's figure
SIGNIFICANT = 0.05

_MOST_ROWS = 50_000
_DEGREES = (1, 2, 3, 4, 6, 8, 11, 15)
_MOST_PAIRED_INPUTS = 5
_MOST_TERMS = 120
_WAVES = (0, 6, 10, 16, 24, 40, 64)

_DIFFER = declare("curves differ", Severity.NOTE, phrase("The curves differ with {name}: {test}."))
_ALIKE = declare("curves alike", Severity.NOTE, phrase("Nothing shows that the curves differ with {name}: {test}."))


class Fit(NamedTuple):
    squares: float
    freedom: float  # the degrees of it that are left

    @property
    def score(self) -> float:
        """Generalised cross-validation, up to a factor."""
        return self.squares / max(self.freedom, 1e-9) ** 2


class FTest(NamedTuple):
    ratio: float
    numerator: int  # degrees of freedom
    denominator: int
    p: float

    @property
    def explained(self) -> float:
        """The share of the simpler fit's mean square that the fuller one takes away."""
        return (self.ratio - 1) / (self.ratio + self.denominator / self.numerator)

    @property
    def text(self) -> str:
        p = "p < 1e-12" if self.p < 1e-12 else f"p = {self.p:.2g}".replace("e-0", "e-")
        return f"F({self.numerator}, {self.denominator}) = {number(self.ratio, 3)}, {p}"

    def to_json(self, shared: list[str] | None) -> dict[str, Any]:
        """`shared` names the parameters that the simpler fit has in common; None for the whole curve."""
        return {"shared": shared, "F": self.ratio, "df": [self.numerator, self.denominator], "p": self.p}

    def of_curves(self, name: str) -> Finding:
        return (_DIFFER if self.p < SIGNIFICANT else _ALIKE)(name=name, test=self.text)


def f_test(simple: Fit, full: Fit, rounding: float = 0.0) -> FTest | None:
    """None if the rows are too few. A gain below `rounding` is none."""
    from scipy.special import fdtrc

    extra, left = round(simple.freedom - full.freedom), round(full.freedom)
    if extra < 1 or left < 1:
        return None
    gain = max(simple.squares - full.squares - rounding, 0.0)
    ratio = float(min(gain / extra / max(full.squares / left, rounding / left, 1e-300), 1e300))
    return FTest(ratio, extra, left, float(fdtrc(extra, left, ratio)))


def _span(columns: Array, least: float) -> Array:
    """Orthonormal directions, without those in which the columns are smaller than `least`."""
    directions, sizes, _ = np.linalg.svd(columns, full_matrices=False)
    return directions[:, sizes > least]


def _linear_fit(design: Array, y: Array) -> Fit:
    values, _, rank, _ = np.linalg.lstsq(design, y, rcond=1e-9)
    return Fit(float(np.sum((y - design @ values) ** 2)), y.size - rank * y.shape[1])


def smooth_design(u: Array, y: Array, roots: Array, most: float) -> Array:
    """A polynomial in each input and their products in pairs, times the `roots` of the weights.

    Its degree is the one that predicts `y` best, among those with at most `most` terms.
    """
    spans = np.ptp(u, axis=0)
    u = (2 * (u - u.min(axis=0)) - spans)[:, spans > 0] / spans[spans > 0]
    pairs = [a * b for a, b in combinations(u.T, 2)] if u.shape[1] <= _MOST_PAIRED_INPUTS else []

    def design(degree: int, rows: Any) -> Array:
        curves = [legvander(column[rows], degree)[:, 1:] for column in u.T]
        products = [pair[rows] for pair in pairs] if degree > 1 else []
        return np.column_stack([np.ones(len(u))[rows], *curves, *products]) * roots[rows, None]

    def score(degree: int) -> float:
        return _linear_fit(design(degree, rows), y[rows] * roots[rows, None]).score

    rows, room = thinned(len(u), 2000), min(most, _MOST_TERMS)
    degrees = [d for d in _DEGREES if 1 + d * u.shape[1] + len(pairs) * (d > 1) <= room] or [1]
    return design(min(degrees[1:] or degrees, key=score), slice(None))


def _common_waves(u: Array, y: Array, roots: Array, design: Array) -> Array:
    """Cosines along each input, as many as help to predict what `design` leaves of `y`."""
    spans, rows = np.ptp(u, axis=0), thinned(len(u), 2000)
    angles = np.pi * (u - u.min(axis=0))[:, spans > 0] / spans[spans > 0]

    def waves(count: int, rows: Any) -> Array:
        return np.cos(angles[rows, :, None] * np.arange(1, count + 1)).reshape(len(roots[rows]), -1) * roots[rows, None]

    def score(count: int) -> float:
        return _linear_fit(np.hstack([design[rows], waves(count, rows)]), y[rows]).score

    counts = [count for count in _WAVES if count * angles.shape[1] <= min(len(u) / 3, _MOST_TERMS)]
    return waves(min(counts, key=score), slice(None))


def compare_levels(u: Array, y: Array, weights: Array | None, levels: Array) -> FTest | None:
    """For any shape: one detailed curve, against that and a polynomial for each level. `levels` has a code for each row.

    Without the detail, levels that cover different ranges would seem to differ wherever the polynomial misses.
    """
    rows = thinned(len(y), _MOST_ROWS)
    rows = rows[np.argsort(levels[rows], kind="stable")]
    roots = np.ones(len(rows)) if weights is None else np.sqrt(weights[rows])
    starts = np.flatnonzero(np.diff(levels[rows])) + 1
    y = (y[rows] - y[rows[0]]) / (np.ptp(y[rows], axis=0) + 1e-300)
    design = smooth_design(u[rows], y, roots, 0.4 * len(rows) / (len(starts) + 1))
    y = y * roots[:, None]
    waves, left, used = _common_waves(u[rows], y, roots, design), [], 0
    for own, targets in zip(np.split(design, starts), np.split(np.hstack([waves, y]), starts), strict=True):
        checkpoint()
        directions = _span(own, 1e-9 * np.abs(own).max())
        left.append(targets - directions @ (directions.T @ targets))
        used += directions.shape[1]
    waves_left, y_left = np.hsplit(np.vstack(left), [waves.shape[1]])
    directions = _span(waves_left, 1e-7 * float(np.linalg.norm(roots)))
    squares = float(np.sum((y_left - directions @ (directions.T @ y_left)) ** 2))
    full = Fit(squares, y.size - (used + directions.shape[1]) * y.shape[1])
    return f_test(_linear_fit(np.hstack([design, waves]), y), full, 1e-18 * len(y))
