"""Cores that bring categories to other cores, which know only numbers."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.language import tr
from splinefit_gui.expressions.tree import Name, Node, Number, call, chained
from splinefit_gui.models.cores.blend import parts_of
from splinefit_gui.models.cores.core import Core, load_core, save_core
from splinefit_gui.models.cores.encodings import Combinations, Encoding
from splinefit_gui.models.operations import INPUTS, Formulas, Lowered, Term, renamed


@dataclass(frozen=True, eq=False)
class Encoded(Core):
    """A core that sees each level as an input of its own."""

    kind = "encoded"
    encoding: Encoding
    core: Core

    @property
    def size(self) -> int:
        return self.core.size

    @property
    def label(self) -> str:
        return self.core.label

    @property
    def short_label(self) -> str:
        return self.core.short_label

    def predict(self, u: Array) -> Array:
        return self.core.predict(self.encoding.apply(u))

    def gradient(self, u: Array) -> Array:
        inner, numbers = self.core.gradient(self.encoding.apply(u)), self.encoding.numbers
        slopes = np.zeros((*inner.shape[:2], u.shape[1]))
        slopes[..., numbers] = inner[..., : len(numbers)]
        return slopes

    def lower(self, number: int) -> Lowered:
        encoded = self.encoding.lower(f"encoded{number}")
        operations, sums = renamed(self.core.lower(1), f"_{number}", encoded.name)
        return Lowered([encoded, *operations], sums)

    def to_json(self) -> dict[str, Any]:
        return {"encoding": self.encoding.to_json(), "core": save_core(self.core)}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        return cls(Encoding.from_json(saved["encoding"]), load_core(saved["core"]))


@dataclass(frozen=True, eq=False)
class ByLevel(Core):
    """A part for each cell, which sees the columns `numbers` of u; plus perhaps an offset for each level."""

    kind = "by level"
    cells: Combinations
    parts: tuple[Core, ...]
    numbers: tuple[int, ...] | None = None  # None for all of them
    offsets: Encoded | None = None

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts) + (self.offsets.size if self.offsets else 0)

    @property
    def label(self) -> str:
        name = max((core for part in self.parts for core, _ in parts_of(part)), key=lambda core: core.size).label
        return tr("{model} by level", model=name) if len(self.parts) > 1 else tr("{model} with offsets", model=name)

    def seen(self, u: Array) -> Array:
        return u if self.numbers is None else np.asfortranarray(u[:, self.numbers])

    def predict(self, u: Array) -> Array:
        shape = self.parts[0].predict(self.seen(u[:0])).shape[1:]
        values = self.cells.mix(u, lambda cell, rows: self.parts[cell].predict(self.seen(rows)), shape)
        return values + self.offsets.predict(u) if self.offsets else values

    def gradient(self, u: Array) -> Array:
        shape = self.parts[0].gradient(self.seen(u[:0])).shape[1:]
        inner = self.cells.mix(u, lambda cell, rows: self.parts[cell].gradient(self.seen(rows)), shape)
        slopes = np.zeros((*inner.shape[:2], u.shape[1]))
        slopes[..., slice(None) if self.numbers is None else self.numbers] = inner
        return slopes

    def _chosen(self, name: str, parts: list[Lowered]) -> Lowered:
        """A part with no weight is skipped, and not multiplied by 0: it may be undefined there."""
        weighing = self.cells.lower(f"{name}_weights")
        trees: list[Node] = []
        elements = {}

        def element(source: str, position: int) -> Name:
            elements[f"{source}_{position}"] = source, position
            return Name(f"{source}_{position}")

        def times_share(term: Term) -> Node:
            value = element(term.source, term.position)
            return value if term.share == 1 else call("*", Number(term.share), value)

        for sums in zip(*(part.sums for part in parts), strict=True):
            values = [chained("+", map(times_share, terms)) for terms in sums]
            weights = [element(weighing[-1].name, cell) for cell in range(len(parts))]
            pairs = zip(weights, values, strict=True)
            trees += [call("if", weight, call("*", weight, value), Number(0.0)) for weight, value in pairs]
        operations = [*weighing, *(step for part in parts for step in part.operations)]
        places = np.arange(len(trees)).reshape(-1, len(parts)).tolist()
        return Lowered(
            [*operations, Formulas(name, tuple(trees), elements)], [[Term(1.0, name, k) for k in own] for own in places]
        )

    def lower(self, number: int) -> Lowered:
        picking = [] if self.numbers is None else [Encoding(self.numbers, {}).lower(f"numbers{number}")]
        source = picking[0].name if picking else INPUTS
        parts = [renamed(part.lower(1), f"_{number}_{cell}", source) for cell, part in enumerate(self.parts)]
        operations, sums = parts[0] if len(parts) == 1 else self._chosen(f"levels{number}", parts)
        if self.offsets:
            shifting, shifts = renamed(self.offsets.lower(number), "_offsets")
            operations, sums = [*operations, *shifting], [[*a, *b] for a, b in zip(sums, shifts, strict=True)]
        return Lowered([*picking, *operations], sums)

    def to_json(self) -> dict[str, Any]:
        return {
            "cells": self.cells.to_json(),
            "parts": list(map(save_core, self.parts)),
            "numbers": self.numbers and list(self.numbers),
            "offsets": self.offsets and self.offsets.to_json(),
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        cells, parts = Combinations.from_json(saved["cells"]), tuple(map(load_core, saved["parts"]))
        if len(parts) != len(cells.shares):
            raise ValueError("the parts do not match the cells")
        numbers = None if saved["numbers"] is None else tuple(map(int, saved["numbers"]))
        return cls(cells, parts, numbers, saved["offsets"] and Encoded.from_json(saved["offsets"]))
