"""What every kind of fitted function offers to the envelope around it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np

from splinefit_gui.base.arrays import Array, grid_points


class Core(ABC):
    """A function from scaled inputs (rows, inputs) to scaled outputs (rows, outputs)."""

    kind: ClassVar[str]

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of fitted weights."""

    @property
    @abstractmethod
    def label(self) -> str:
        """A short name, such as `bp 2-20-1`."""

    @abstractmethod
    def predict(self, u: Array) -> Array: ...

    @abstractmethod
    def gradient(self, u: Array) -> Array:
        """First derivatives, (rows, outputs, inputs)."""

    def predict_grid(self, axes: Sequence[Array]) -> Array:
        return self.predict(grid_points(axes))

    def uncertainty(self, u: Array) -> tuple[Array, Array] | None:
        """The fit's standard error (rows, outputs) and the noise's (outputs,), if this core knows them."""
        return None

    @abstractmethod
    def to_json(self) -> dict[str, Any]: ...

    @classmethod
    @abstractmethod
    def from_json(cls, saved: dict[str, Any]) -> Self: ...


def save_core(core: Core) -> dict[str, Any]:
    return {"kind": core.kind, **core.to_json()}


def load_core(saved: dict[str, Any]) -> Core:
    return {kind.kind: kind for kind in Core.__subclasses__()}[saved["kind"]].from_json(saved)


def finite_array(saved: Any, *shape: int) -> Array:
    """Saved numbers as an array of the given shape. Kernels trust what passes here."""
    array = np.array(saved, dtype=float).reshape(shape)
    if not np.isfinite(array).all():
        raise ValueError("a number is not finite")
    return array
