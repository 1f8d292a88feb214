"""A weighted sum of cores: a committee, a blend of methods, or one spline for each output."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.models.cores.core import Core, finite_array, load_core, save_core


@dataclass(frozen=True, eq=False)
class Blend(Core):
    kind = "blend"
    members: tuple[Core, ...]
    shares: Array  # (members, outputs); a member with one output feeds every output in which it has a share

    @property
    def size(self) -> int:
        return sum(member.size for member in self.members)

    @property
    def label(self) -> str:
        counts = Counter(member.label for member in self.members)
        return " + ".join(label if count == 1 else f"{label} (×{count})" for label, count in counts.items())

    def _mix(self, parts: Sequence[Array]) -> Array:
        return np.sum([part * share for part, share in zip(parts, self.shares, strict=True)], axis=0)

    def predict(self, u: Array) -> Array:
        return self._mix([member.predict(u) for member in self.members])

    def predict_grid(self, axes: Sequence[Array]) -> Array:
        return self._mix([member.predict_grid(axes) for member in self.members])

    def gradient(self, u: Array) -> Array:
        return self._mix([member.gradient(u).swapaxes(1, 2) for member in self.members]).swapaxes(1, 2)

    def uncertainty(self, u: Array) -> tuple[Array, Array] | None:
        """The mean over the members that know theirs. All saw the same noise, so their errors do not cancel."""
        estimates = [(member.uncertainty(u), share) for member, share in zip(self.members, self.shares, strict=True)]
        known = [(estimate, share) for estimate, share in estimates if estimate]
        total = np.sum([share for _, share in known], axis=0)
        if not np.all(total):
            return None
        error, noise = (np.sum([pair[part] * share for pair, share in known], axis=0) / total for part in (0, 1))
        return error, noise

    def to_json(self) -> dict[str, Any]:
        return {"members": [save_core(member) for member in self.members], "shares": self.shares.tolist()}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        members = tuple(load_core(member) for member in saved["members"])
        return cls(members, finite_array(saved["shares"], len(members), -1))


def blend(members: Sequence[Core], shares: Array) -> Core:
    """A flat blend of `members`, or the member itself if there is only one."""
    if len(members) == 1:
        return members[0]
    pairs = [
        (inner, share * inner_share)
        for member, share in zip(members, shares, strict=True)
        for inner, inner_share in parts_of(member)
    ]
    return Blend(tuple(member for member, _ in pairs), np.array([share for _, share in pairs]))


def parts_of(core: Core) -> list[tuple[Core, Array]]:
    """The plain cores within `core`, each with its share of the outputs."""
    return list(zip(core.members, core.shares, strict=True)) if isinstance(core, Blend) else [(core, np.ones(1))]
