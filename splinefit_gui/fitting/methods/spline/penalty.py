"""What counts as rough.

With every input running from 0 to 1, a fit minimises  mean(weight·e²) + Σₜ θₜ ∫(∂ʲf)², one term t for each
multi-index j. A plain penalty of order m has the terms hₖ²ᵐ ∫(∂ₖᵐf)². A field expands (κ + Σ hₖ² ∂ₖ²)ᵐ, which is
the Matérn prior, and the thin plate at κ = 0. Here hₖ is the `smoothing` of input k and κ the `shrinkage`.
"""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array, outer
from splinefit_gui.base.language import phrase
from splinefit_gui.base.lapack import factor_band, solve_band
from splinefit_gui.fitting.methods.spline.banded import kronecker
from splinefit_gui.models.cores.basis import Axis


class Family(NamedTuple):
    order: int
    field: bool


PENALTIES = {
    phrase("second"): Family(2, False),
    phrase("third"): Family(3, False),
    phrase("fourth"): Family(4, False),
    phrase("field2"): Family(2, True),
    phrase("field3"): Family(3, True),
}
# How far the penalty may outweigh the data, or fall below it, before rounding spoils the solve.
_STIFFEST, _SLACKEST = 1e11, 1e-9


class Derivative:
    """One axis's divided differences of some order, which stand in for that derivative."""

    def __init__(self, axis: Axis, order: int, stiffness: Array | None = None) -> None:
        self.count, self.order = axis.count, min(order, axis.count)
        places = (axis.centres + 1) / 2
        lengths = np.gradient(places)
        self.taps = np.ones((axis.count, 1))  # row i applies to coefficients i, i + 1, …
        for level in range(self.order):
            lengths = np.diff(places)
            taps = np.zeros((len(lengths), level + 2))
            taps[:, 1:] = self.taps[1:]
            taps[:, :-1] -= self.taps[:-1]
            self.taps, places = taps / lengths[:, None], (places[1:] + places[:-1]) / 2
        self.places = places
        self.weights = lengths if stiffness is None else lengths * np.interp(places, (axis.centres + 1) / 2, stiffness)

    def of(self, table: Array) -> Array:
        """The derivative along the last axis of `table`."""
        return np.sum([table[..., a : a + len(self.taps)] * tap for a, tap in enumerate(self.taps.T)], axis=0)

    def band(self, width: int) -> Array:
        """∫(derivative)² as a quadratic form: band[i, d] couples coefficients i and i + d."""
        band = np.zeros((self.count, width))
        for a in range(self.order + 1):
            products = (self.weights * self.taps[:, a])[:, None] * self.taps[:, a:]
            band[a : a + len(self.taps), : self.order + 1 - a] += products
        return band

    def matrix(self) -> Array:
        root = self.of(np.eye(self.count)) * np.sqrt(self.weights)
        return root @ root.T


class Penalty:
    """The terms of one family on one grid. Its parameters are log h for each axis, then log κ for a field.

    A profile multiplies h² along an axis, one factor for each coefficient.
    """

    def __init__(self, axes: Sequence[Axis], name: str, profiles: Sequence[Array] | None = None) -> None:
        self.axes, self.name, self.profiles = tuple(axes), name, profiles
        self.order, self.field = order, field = PENALTIES[name]
        self.width = max(order, *(axis.degree for axis in axes)) + 1
        indices = [j for j in product(range(order + 1), repeat=len(axes)) if sum(j) <= order]
        self.terms = indices if field else [j for j in indices if max(j) == order]
        self.exponents = np.array([[2 * k for k in j] + [order - sum(j)] * field for j in self.terms], float)
        self._multiples = np.array(
            [math.factorial(order) / math.prod(map(math.factorial, (*j, order - sum(j)))) for j in self.terms]
        )
        self.derivatives = [
            {
                j: Derivative(axis, j, None if profiles is None else profiles[k] ** j)
                for j in {term[k] for term in self.terms}
            }
            for k, axis in enumerate(axes)
        ]

    def strengths(self, parameters: Array) -> Array:
        return self._multiples * np.exp(self.exponents @ parameters)

    @cached_property
    def _bands(self) -> list[dict[int, Array]]:
        return [{j: derivative.band(self.width) for j, derivative in axis.items()} for axis in self.derivatives]

    @cached_property
    def stencils(self) -> Array:
        return np.array(
            [kronecker([bands[j] for bands, j in zip(self._bands, term, strict=True)]) for term in self.terms]
        )

    @cached_property
    def spectra(self) -> Array:
        """Each term's eigenvalues, in one order for all terms, for the penalty's determinant.

        Exact for a plain penalty. For a field, derivatives of different orders are taken to share their eigenvectors.
        """
        values = []
        for derivatives in self.derivatives:
            mass = np.sqrt(derivatives[0].weights) if 0 in derivatives else None
            values.append({j: _spectrum(derivative, mass) for j, derivative in derivatives.items()})
        return np.array([outer([axis[j] for axis, j in zip(values, term, strict=True)]).ravel() for term in self.terms])

    @cached_property
    def bounds(self) -> tuple[Array, Array]:
        stiffness = [np.maximum(bands[self.order][:, 0] * len(bands[self.order]), 1) for bands in self._bands]
        low = [math.log(_SLACKEST / np.median(s)) / (2 * self.order) for s in stiffness]
        high = [min(math.log(_STIFFEST / s.max()) / (2 * self.order), math.log(100)) for s in stiffness]
        if self.field:
            low.append(math.log(1e-9))
            high.append(math.log(100))
        return np.array(low), np.array(high)


_remembered_penalty = lru_cache(maxsize=64)(Penalty)


def plain_penalty(axes: tuple[Axis, ...], name: str) -> Penalty:
    """Short curves on even knots share their axes, and so their penalties."""
    return (_remembered_penalty if len(axes) == 1 and axes[0].count <= 1000 else Penalty)(axes, name)


def _spectrum(derivative: Derivative, mass: Array | None) -> Array:
    values: Array = np.ones(derivative.count)  # a lone term's eigenvalues only add a constant to the log determinant
    if mass is not None and derivative.order:
        values = np.linalg.eigvalsh(derivative.matrix() / mass / mass[:, None])
        values = np.maximum(values, 1e-15 * values[-1])
    values[: derivative.order] = 0
    return values


def _smeared(values: Array, places: Array, reach: float) -> Array:
    """`values` averaged with weights exp(−distance / reach), in linear time: that is what solving f − reach²f″ = values does."""
    springs, masses = reach**2 / np.diff(places), np.gradient(places)
    band = np.column_stack([masses + np.append(springs, 0) + np.append(0, springs), np.append(-springs, 0)])
    factor_band(band)
    return np.maximum(solve_band(band, masses * values), 0)


def roughness_profiles(penalty: Penalty, coefficients: Array, smoothing: Array) -> list[Array]:
    """Profiles that relax the penalty where a pilot fit bends sharply, and stiffen it where the fit is calm."""
    profiles = []
    for k, (axis, derivatives) in enumerate(zip(penalty.axes, penalty.derivatives, strict=True)):
        derivative = derivatives[penalty.order]
        energy = np.mean(derivative.of(np.moveaxis(coefficients, k, -1).reshape(-1, axis.count)) ** 2, axis=0)
        if not energy.any():
            profiles.append(np.ones(axis.count))
            continue
        reach = np.clip(3 * smoothing[k], 1.5 / axis.count, 0.2)
        local = _smeared(np.interp((axis.centres + 1) / 2, derivative.places, energy), (axis.centres + 1) / 2, reach)
        profiles.append((local / local.mean() + 0.003) ** (-1 / penalty.order))
    return profiles
