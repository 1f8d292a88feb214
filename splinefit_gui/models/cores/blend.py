"""A weighted sum of cores: a committee, a blend of methods, or one spline for each output."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.language import tr
from splinefit_gui.models.cores.core import Core, finite_array, load_core, save_core
from splinefit_gui.models.operations import Lowered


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

    @property
    def short_label(self) -> str:
        return tr("blend") if len({member.label for member in self.members}) > 1 else self.label

    def _mix(self, parts: Sequence[Array]) -> Array:
        return np.sum([part * share for part, share in zip(parts, self.shares, strict=True)], axis=0)

    def predict(self, u: Array) -> Array:
        return self._mix([member.predict(u) for member in self.members])

    def predict_grid(self, axes: Sequence[Array]) -> Array:
        return self._mix([member.predict_grid(axes) for member in self.members])

    def gradient(self, u: Array) -> Array:
        return self._mix([member.gradient(u).swapaxes(1, 2) for member in self.members]).swapaxes(1, 2)

    def lower(self, number: int) -> Lowered:
        whole = Lowered([], [[] for _ in self.shares.T])
        for member_number, (member, shares) in enumerate(zip(self.members, self.shares, strict=True), number):
            if not shares.any():
                continue
            operations, sums = member.lower(member_number)
            whole.operations.extend(operations)
            for k in np.flatnonzero(shares):
                terms = sums[k if len(sums) > 1 else 0]
                whole.sums[k].extend(term._replace(share=term.share * float(shares[k])) for term in terms)
        return whole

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
