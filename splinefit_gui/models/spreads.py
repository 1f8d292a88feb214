"""A spread says how firmly the rows pin a fit down at each point: its standard error, were the noise 1."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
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

    @abstractmethod
    def to_json(self) -> dict[str, Any]: ...

    @classmethod
    @abstractmethod
    def from_json(cls, saved: dict[str, Any]) -> Self: ...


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

    def at(self, u: Array) -> Array:
        # Outside the table the spread never narrows, and grows at least in proportion to the distance.
        low, high = np.array([axis.breaks[[0, -1]] for axis in self.table.axes]).T
        inside = np.clip(u, low, high)
        distances = np.abs(u - inside).sum(axis=1)
        spread, beyond = self.table.predict(inside), distances > 0
        spread[beyond] = np.maximum(self.table.predict(u[beyond]), spread[beyond] * (1 + distances[beyond, None]))
        return spread

    def to_json(self) -> dict[str, Any]:
        return {"table": self.table.to_json()}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        return cls(BSpline.from_json(saved["table"]))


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

    def to_json(self) -> dict[str, Any]:
        return {**self.neurons.to_json(), "counts": self.counts.tolist(), "trend": self.trend, "noise": self.noise}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        neurons, (trend, noise) = Neurons.from_json(saved), finite_array([saved["trend"], saved["noise"]], 2).tolist()
        return cls(neurons, finite_array(saved["counts"], len(neurons.centres)), trend, noise)
