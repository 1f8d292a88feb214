"""The two ways in which a core meets a category, whose column of u holds the place of its level, or −1 if unseen."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.expressions.tree import Name, Node, Number, call, chained
from splinefit_gui.models.cores.core import finite_array
from splinefit_gui.models.operations import INPUTS, Formulas


def _input(position: int) -> Name:
    return Name(f"u{position}")


def _formulas(name: str, trees: list[Node], positions: Any) -> Formulas:
    return Formulas(name, tuple(trees), {_input(k).name: (INPUTS, k) for k in positions})


def _is(position: int, level: int) -> Node:
    return call("==", _input(position), Number(float(level)))


@dataclass(frozen=True, eq=False)
class Encoding:
    """Some columns of u as they are, and then an indicator for each level, less that level's share of the rows.

    An unseen level has zeros throughout, and so stands at the mean of the others.
    """

    numbers: tuple[int, ...]
    shares: dict[int, Array]  # for the position of each category

    @classmethod
    def of(cls, u: Array, numbers: tuple[int, ...], categories: tuple[int, ...]) -> Self:
        return cls(numbers, {k: np.bincount(u[:, k].astype(int)) / len(u) for k in categories})

    @cached_property
    def indicated(self) -> dict[int, Array]:
        """The levels that get an indicator. Of two, one says it all."""
        present = {k: np.flatnonzero(shares) for k, shares in self.shares.items()}
        return {k: levels[1:] if len(levels) <= 2 else levels for k, levels in present.items()}

    @property
    def owners(self) -> list[int]:
        """For each new column, the position in u that it comes from."""
        return [*self.numbers, *(k for k, levels in self.indicated.items() for _ in levels)]

    def apply(self, u: Array) -> Array:
        columns = [u[:, self.numbers]]
        for k, levels in self.indicated.items():
            shares = self.shares[k]
            table = (np.arange(len(shares))[:, None] == levels) - shares[levels]
            table = np.vstack([table * (shares > 0)[:, None], np.zeros(len(levels))])
            columns.append(table[np.where((u[:, k] >= 0) & (u[:, k] < len(shares)), u[:, k], -1).astype(int)])
        return np.asfortranarray(np.hstack(columns))

    def lower(self, name: str) -> Formulas:
        trees: list[Node] = list(map(_input, self.numbers))
        for k, levels in self.indicated.items():
            is_known = call(">=", _input(k), Number(0.0))
            shares = (call("*", Number(float(self.shares[k][level])), is_known) for level in levels)
            trees += [call("-", _is(k, level), share) for level, share in zip(levels, shares, strict=True)]
        return _formulas(name, trees, set(self.owners))

    def to_json(self) -> dict[str, Any]:
        return {"numbers": list(self.numbers), "shares": [[k, shares.tolist()] for k, shares in self.shares.items()]}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        return cls(tuple(map(int, saved["numbers"])), {int(k): finite_array(own, -1) for k, own in saved["shares"]})


@dataclass(frozen=True, eq=False)
class Combinations:
    """Cells of levels, each with a part of its own. A row in none gets the mean of those that it could be in."""

    categories: tuple[int, ...]  # their positions in u
    levels: Array  # (cells, categories)
    shares: Array  # of the fitted rows

    @classmethod
    def of(cls, u: Array, categories: tuple[int, ...]) -> tuple[Self, Array]:
        """Those that occur, and the cell of each row."""
        keys = np.zeros(len(u))
        for k in categories:
            keys = keys * (u[:, k].max() + 1) + u[:, k]
        _, firsts, cells, counts = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
        return cls(categories, u[firsts][:, categories].astype(int), counts / len(u)), cells

    def weights(self, u: Array) -> Array:
        """(rows, cells), adding up to 1 in each row."""
        weights = np.tile(self.shares, (len(u), 1))
        for k, levels in zip(self.categories, self.levels.T, strict=True):
            weights *= (u[:, k, None] == levels) | (u[:, k, None] < 0)
        weights[~weights.any(axis=1)] = self.shares
        return weights / weights.sum(axis=1, keepdims=True)

    def mix(self, u: Array, evaluate: Any, shape: tuple[int, ...]) -> Array:
        """`evaluate(cell, rows of u)` gives an array of `shape` for each row. It is asked only where it counts."""
        total = np.zeros((len(u), *shape))
        for cell, weights in enumerate(self.weights(u).T):
            if len(rows := np.flatnonzero(weights)):
                total[rows] += weights[rows].reshape(-1, *[1] * len(shape)) * evaluate(cell, u[rows])
        return total

    def lower(self, name: str) -> list[Formulas]:
        """The last of them makes the `weights`."""

        def could_be(levels: list[int]) -> list[Node]:
            pairs = zip(self.categories, levels, strict=True)
            return [call("+", _is(k, level), call("<", _input(k), Number(0.0))) for k, level in pairs]

        shares = list(map(Number, self.shares.tolist()))
        trees = [
            chained("*", [share, *could_be(levels)]) for levels, share in zip(self.levels.tolist(), shares, strict=True)
        ]
        matches, total, cells = f"{name}_matches", Name("total"), [Name(f"m{k}") for k in range(len(trees))]
        elements = {cell.name: (matches, k) for k, cell in enumerate(cells)}
        weights = [call("if", total, call("/", cell, total), share) for cell, share in zip(cells, shares, strict=True)]
        return [
            _formulas(matches, list(trees), self.categories),
            Formulas(f"{name}_total", (chained("+", cells),), elements),
            Formulas(name, tuple(weights), {**elements, total.name: (f"{name}_total", 0)}),
        ]

    def to_json(self) -> dict[str, Any]:
        return {"categories": list(self.categories), "levels": self.levels.tolist(), "shares": self.shares.tolist()}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        categories, shares = tuple(map(int, saved["categories"])), finite_array(saved["shares"], -1)
        return cls(categories, finite_array(saved["levels"], len(shares), len(categories)).astype(int), shares)
