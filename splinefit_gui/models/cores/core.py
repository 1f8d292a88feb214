"""What every kind of fitted function offers to the envelope around it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np

from splinefit_gui.base.arrays import Array, grid_points
from splinefit_gui.models.operations import Lowered

_DIFFERENCE_STEP = 1e-6  # near the cube root of rounding, which balances the two errors of a central difference


class Core(ABC):
    """A function from scaled inputs (rows, inputs) to scaled outputs (rows, outputs).

    A subclass is known to saved files, by its `kind`, as soon as it is defined.
    """

    kind: ClassVar[str]
    is_stepped: ClassVar[bool] = False  # whether it is flat between jumps, and so has no slopes to speak of

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of fitted weights."""

    @property
    @abstractmethod
    def label(self) -> str:
        """A name with the core's shape, such as `bp 2-20-1`."""

    @property
    def short_label(self) -> str:
        """The name for a narrow list."""
        return self.label

    @abstractmethod
    def predict(self, u: Array) -> Array: ...

    @abstractmethod
    def lower(self, number: int) -> Lowered:
        """The core as export operations. Their names hold `number`, which tells the parts of a blend apart."""

    def gradient(self, u: Array) -> Array:
        """First derivatives, (rows, outputs, inputs). By central differences, unless a core knows them exactly."""
        slopes = []
        for unit in np.eye(u.shape[1]):
            step = _DIFFERENCE_STEP * np.maximum(np.abs(u @ unit), 1)[:, None]
            slopes.append((self.predict(u + step * unit) - self.predict(u - step * unit)) / (2 * step))
        return np.stack(slopes, axis=-1)

    def predict_point(self, u: list[float]) -> list[float]:
        """For a caller's loop over single points, where arrays cost more than the arithmetic."""
        with np.errstate(all="ignore"):
            values: list[float] = self.predict(np.array([u]))[0].tolist()
        return values

    def predict_grid(self, axes: Sequence[Array]) -> Array:
        return self.predict(grid_points(axes))

    def knots(self, position: int) -> Array:
        """Where the pieces join along one input, if the core is made of pieces."""
        return np.empty(0)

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
