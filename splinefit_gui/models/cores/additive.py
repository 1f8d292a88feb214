"""A plane, plus curves of one input and surfaces of two."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.language import tr
from splinefit_gui.models.cores.blend import Blend
from splinefit_gui.models.cores.bspline import BSpline
from splinefit_gui.models.cores.core import Core, finite_array
from splinefit_gui.models.cores.encodings import Encoding
from splinefit_gui.models.cores.levels import Encoded
from splinefit_gui.models.cores.network import Network
from splinefit_gui.models.operations import Lowered, renamed


class Piece(NamedTuple):
    inputs: tuple[int, ...]
    spline: BSpline


@dataclass(frozen=True, eq=False)
class Additive(Core):
    """One output. An input that has a curve has no slope in the plane."""

    kind = "additive"
    plane: Array  # a slope for each input, and then the constant
    pieces: tuple[Piece, ...]

    @property
    def size(self) -> int:
        return int(np.count_nonzero(self.plane)) + sum(piece.spline.size for piece in self.pieces)

    @property
    def label(self) -> str:
        pairs = sum(len(piece.inputs) > 1 for piece in self.pieces)
        curves = len(self.pieces) - pairs
        return f"spline sum {curves}+{pairs}" if pairs else f"spline sum {curves}" if curves else tr("straight")

    @cached_property
    def _sum(self) -> Blend:
        plane = Network((len(self.plane) - 1, 1), "tanh", self.plane)
        pieces = (Encoded(Encoding(inputs, {}), spline) for inputs, spline in self.pieces)
        return Blend((plane, *pieces), np.ones((1 + len(self.pieces), 1)))

    def predict(self, u: Array) -> Array:
        return self._sum.predict(u)

    def gradient(self, u: Array) -> Array:
        return self._sum.gradient(u)

    def lower(self, number: int) -> Lowered:
        return renamed(self._sum.lower(1), f"_sum{number}")

    def to_json(self) -> dict[str, Any]:
        pieces = [{"inputs": list(inputs), **spline.to_json()} for inputs, spline in self.pieces]
        return {"plane": self.plane.tolist(), "pieces": pieces}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        pieces = tuple(Piece(tuple(map(int, each["inputs"])), BSpline.from_json(each)) for each in saved["pieces"])
        return cls(finite_array(saved["plane"], -1), pieces)
