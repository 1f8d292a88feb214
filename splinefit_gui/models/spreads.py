"""A spread says how firmly the rows pin a fit down at each point: its standard error, were the noise 1."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.lapack import factor_dense, inverse_root
from splinefit_gui.models.cores.bspline import BSpline
from splinefit_gui.models.cores.core import Core, finite_array, load_core, save_core
from splinefit_gui.models.cores.encodings import Combinations, Encoding
from splinefit_gui.models.cores.equation import Equation
from splinefit_gui.models.cores.kernel import Neurons

_DIRECTIONS = 24


class Spread(ABC):
    kind: ClassVar[str]

    @abstractmethod
    def at(self, u: Array) -> Array:
        """(rows, outputs), or (rows, 1) if the outputs share it."""

    def covariance(self, u: Array, output: int) -> Array | None:
        """(rows, rows): how the errors at these points go together. None if that is not known."""
        return None

    @abstractmethod
    def to_json(self) -> dict[str, Any]: ...

    @classmethod
    @abstractmethod
    def from_json(cls, saved: dict[str, Any]) -> Self: ...


def smoothing_correlation(places: Array, freedoms: Array) -> Array:
    """That of a smoothing spline (Silverman, 1984). `places` run from 0 to 1 along axes with these degrees of freedom."""
    correlation = np.ones((len(places), len(places)))
    for along, freedom in zip(places.T, freedoms, strict=True):
        t = 2 * freedom * np.abs(along[:, None] - along)
        correlation *= np.exp(-t) * (np.cos(t) + np.sin(t)) if np.ptp(along) else 1
    return correlation


def _sum_of(covariances: list[Array | None], weights: Sequence[float]) -> Array | None:
    known = [each * weight for each, weight in zip(covariances, weights, strict=True) if each is not None]
    return np.sum(known, axis=0) if known else None


def save_spread(spread: Spread) -> dict[str, Any]:
    return {"kind": spread.kind, **spread.to_json()}


def load_spread(saved: dict[str, Any]) -> Spread:
    return {kind.kind: kind for kind in Spread.__subclasses__()}[saved["kind"]].from_json(saved)


@dataclass(frozen=True, eq=False)
class Level(Spread):
    """The same everywhere."""

    kind = "level"
    value: float

    def at(self, u: Array) -> Array:
        return np.full((len(u), 1), self.value)

    def to_json(self) -> dict[str, Any]:
        return {"value": self.value}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        return cls(float(finite_array(saved["value"])))


@dataclass(frozen=True, eq=False)
class Tabulated(Spread):
    """Read from a table, which for a spline is far smaller than the covariance of its coefficients."""

    kind = "table"
    table: BSpline
    freedoms: Array | None = None  # the spline's degrees of freedom along each axis

    def at(self, u: Array) -> Array:
        # Outside the table the spread never narrows, and grows at least in proportion to the distance.
        low, high = np.array([axis.breaks[[0, -1]] for axis in self.table.axes]).T
        inside = np.clip(u, low, high)
        distances = np.abs(u - inside).sum(axis=1)
        spread, beyond = self.table.predict(inside), distances > 0
        spread[beyond] = np.maximum(self.table.predict(u[beyond]), spread[beyond] * (1 + distances[beyond, None]))
        return spread

    def covariance(self, u: Array, output: int) -> Array | None:
        if self.freedoms is None:
            return None
        places = []
        for axis, along in zip(self.table.axes, u.T, strict=True):  # evenly in the nodes, which follow the knots
            nodes, inside = axis.breaks, np.clip(along, axis.breaks[0], axis.breaks[-1])
            places.append(np.interp(inside, nodes, np.linspace(0, 1, len(nodes))) + (along - inside) / np.ptp(nodes))
        spread = self.at(u)
        return spread * spread.T * smoothing_correlation(np.column_stack(places), self.freedoms)

    def to_json(self) -> dict[str, Any]:
        return {"table": self.table.to_json(), "freedoms": None if self.freedoms is None else self.freedoms.tolist()}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        table, freedoms = BSpline.from_json(saved["table"]), saved.get("freedoms")  # format 4 brought these
        return cls(table, None if freedoms is None else finite_array(freedoms, len(table.axes)))


def few_directions(root: Array) -> Array:
    """Columns that, times their transpose, are on average what `root` times its own is."""
    if root.shape[1] <= _DIRECTIONS:
        return root
    # Dividing by two fewer allows for the luck of so few draws, as Student's t would.
    return root @ np.random.default_rng(0).choice([-1.0, 1.0], (root.shape[1], _DIRECTIONS)) / np.sqrt(_DIRECTIONS - 2)


@dataclass(frozen=True, eq=False)
class Variants(Spread):
    """gain × √Σ(variant − centre)², over cores that the rows allow about as well as `centre`."""

    kind = "variants"
    centre: Core
    variants: tuple[Core, ...]
    gain: float

    def at(self, u: Array) -> Array:
        middle = self.centre.predict(u)
        squares = np.zeros_like(middle)
        for variant in self.variants:
            squares += (variant.predict(u) - middle) ** 2
        return self.gain * np.sqrt(squares)

    def covariance(self, u: Array, output: int) -> Array:
        misses = np.array([variant.predict(u) for variant in self.variants]) - self.centre.predict(u)
        root = self.gain * misses[:, :, output % misses.shape[2]]
        return root.T @ root

    def to_json(self) -> dict[str, Any]:
        return {"centre": save_core(self.centre), "variants": list(map(save_core, self.variants)), "gain": self.gain}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        variants = tuple(map(load_core, saved["variants"]))
        return cls(load_core(saved["centre"]), variants, float(finite_array(saved["gain"])))


@dataclass(frozen=True, eq=False)
class Propagated(Spread):
    """From the covariance of an equation's parameters, to first order."""

    kind = "propagated"
    equation: Equation
    roots: Array  # (outputs, parameters, parameters); each times its transpose is a covariance

    def at(self, u: Array) -> Array:
        return np.linalg.norm(self.equation.sensitivities(u).transpose(1, 0, 2) @ self.roots, axis=2).T

    def covariance(self, u: Array, output: int) -> Array:
        root = self.equation.sensitivities(u)[:, output] @ self.roots[output]
        return root @ root.T

    def to_json(self) -> dict[str, Any]:
        return {"equation": self.equation.to_json(), "roots": self.roots.tolist()}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        equation = Equation.from_json(saved["equation"])
        return cls(equation, finite_array(saved["roots"], *equation.values.shape, len(equation.parameters)))


@dataclass(frozen=True, eq=False)
class Mixed(Spread):
    """Of a blend. Its parts all saw the same noise, so their errors add up and do not cancel."""

    kind = "mixed"
    parts: tuple[Spread, ...]
    shares: Array  # (parts, outputs)

    def at(self, u: Array) -> Array:
        return np.sum([part.at(u) * share for part, share in zip(self.parts, self.shares, strict=True)], axis=0)

    def covariance(self, u: Array, output: int) -> Array | None:
        shares = self.shares[:, output % self.shares.shape[1]]
        parts = [part.covariance(u, output) if share else None for part, share in zip(self.parts, shares, strict=True)]
        return _sum_of(parts, shares * shares.sum())

    def to_json(self) -> dict[str, Any]:
        return {"parts": list(map(save_spread, self.parts)), "shares": self.shares.tolist()}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        parts = tuple(map(load_spread, saved["parts"]))
        return cls(parts, finite_array(saved["shares"], len(parts), -1))


@dataclass(frozen=True, eq=False)
class OfEncoded(Spread):
    """Of a core that sees its inputs through an encoding."""

    kind = "encoded"
    encoding: Encoding
    spread: Spread

    def at(self, u: Array) -> Array:
        return self.spread.at(self.encoding.apply(u))

    def covariance(self, u: Array, output: int) -> Array | None:
        return self.spread.covariance(self.encoding.apply(u), output)

    def to_json(self) -> dict[str, Any]:
        return {"encoding": self.encoding.to_json(), "spread": save_spread(self.spread)}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        return cls(Encoding.from_json(saved["encoding"]), load_spread(saved["spread"]))


@dataclass(frozen=True, eq=False)
class OfLevels(Spread):
    """One for each cell of levels."""

    kind = "by level"
    cells: Combinations
    parts: tuple[Spread, ...]

    def at(self, u: Array) -> Array:
        outputs = max(part.at(u[:0]).shape[1] for part in self.parts)
        return self.cells.mix(u, lambda cell, rows: self.parts[cell].at(rows), (outputs,))

    def covariance(self, u: Array, output: int) -> Array | None:
        total = np.zeros((len(u), len(u)))
        for part, weights in zip(self.parts, self.cells.weights(u).T, strict=True):
            if len(rows := np.flatnonzero(weights)):
                if (own := part.covariance(u[rows], output)) is None:
                    return None
                total[np.ix_(rows, rows)] += own * np.outer(weights[rows], weights[rows])
        return total

    def to_json(self) -> dict[str, Any]:
        return {"cells": self.cells.to_json(), "parts": list(map(save_spread, self.parts))}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        return cls(Combinations.from_json(saved["cells"]), tuple(map(load_spread, saved["parts"])))


@dataclass(frozen=True, eq=False)
class Independent(Spread):
    """Of a sum of parts that err each in its own way."""

    kind = "independent"
    parts: tuple[Spread, ...]

    def at(self, u: Array) -> Array:
        return np.sqrt(sum(part.at(u) ** 2 for part in self.parts))

    def covariance(self, u: Array, output: int) -> Array | None:
        return _sum_of([part.covariance(u, output) for part in self.parts], [1] * len(self.parts))

    def to_json(self) -> dict[str, Any]:
        return {"parts": list(map(save_spread, self.parts))}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        return cls(tuple(map(load_spread, saved["parts"])))


@dataclass(frozen=True, eq=False)
class Kriging(Spread):
    """A Gaussian process's, had each row been measured at the centre nearest to it. That needs no matrix to be saved."""

    kind = "kriging"
    neurons: Neurons
    counts: Array  # the weight of the rows at each centre
    trend: float  # the variance of each slope, and
    noise: float  # that of a row, beside the neurons' of 1

    def _prior(self, u: Array) -> Array:
        return self.neurons.outputs(u) + 1 + self.trend * (u @ self.neurons.centres.T + 1)

    @cached_property
    def _root(self) -> Array:
        matrix = self._prior(self.neurons.centres) + np.diag(self.noise / self.counts + 1e-12 * (1 + self.trend))
        factor_dense(matrix)
        return inverse_root(matrix)

    def at(self, u: Array) -> Array:
        variances = 2 + self.trend * (np.sum(u**2, axis=1) + 1)
        for block in self.neurons.blocks(len(u)):
            variances[block] -= np.sum((self._prior(u[block]) @ self._root) ** 2, axis=1)
        return np.sqrt(np.maximum(variances / self.noise, 1 / self.counts.sum()))[:, None]

    def covariance(self, u: Array, output: int) -> Array:
        explained = self._prior(u) @ self._root
        among_points = replace(self, neurons=replace(self.neurons, centres=u))._prior(u)
        return (among_points - explained @ explained.T) / self.noise

    def to_json(self) -> dict[str, Any]:
        return {**self.neurons.to_json(), "counts": self.counts.tolist(), "trend": self.trend, "noise": self.noise}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        neurons = Neurons.from_json(saved)
        trend, noise = finite_array([saved["trend"], saved["noise"]], 2).tolist()
        return cls(neurons, finite_array(saved["counts"], len(neurons.centres)), trend, noise)
