"""The search for a best point: differential evolution, on several islands at once.

It needs no gradient, and its steps take the shape of whatever ridge or ragged edge an island has settled on.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.models.support import Balls

if TYPE_CHECKING:
    from splinefit_gui.models.model import Model

_FORBIDDEN = -1e200  # the merit of a point that breaks a condition, times 1 + how badly
_PROBES = 16_000
_PROBES_AN_INPUT = 4000
_FEWEST_PROBES = 600  # for each box
_STAGES = ((24, 25), (6, 50), (2, 200))  # how many islands stay, and for how many rounds
_FEW_STAGES = ((8, 15), (2, 25), (1, 80))  # for each of many boxes
_APART = 0.1  # of the box, between the islands' starts
_INSIDE = 1e-10  # a point right on the edge might fall outside by rounding, when it is next tested
_SETTLED = 1e-8  # of the box: an island that has shrunk to this has its answer
_ROUNDING = 1e-12  # of a merit


@dataclass(frozen=True, eq=False)
class Search:
    """For the greatest `sign` × output within each of several boxes. An input is held where a box has no width."""

    model: "Model"
    output: int
    sign: int
    boxes: Array  # (2, boxes, inputs)
    limits: Array  # (2, outputs)

    def _points(self, s: Array) -> Array:
        """From scaled points, (boxes, …, inputs), to the user's units and into their boxes."""
        x = self.model.support.unscaled(s.reshape(-1, s.shape[-1])).reshape(len(s), -1, s.shape[-1])
        return np.clip(x, self.boxes[0][:, None], self.boxes[1][:, None]).reshape(s.shape)

    def _merits(self, s: Array) -> Array:
        """Any point within the data outranks any outside it; and there, any that keeps the limits outranks the rest."""
        checkpoint()
        x = self._points(s).reshape(-1, s.shape[-1])
        depths = self.model.support.depth(x)
        # An end of a level's range is exactly 0 deep, and counts as inside.
        shortfall = np.where(depths == 0, 0, np.maximum(_INSIDE - depths, 0))
        inside = shortfall == 0
        merits = _FORBIDDEN * (2 + shortfall)

        y = self.model.predict_columns(x[inside])
        excess = np.maximum(np.maximum(self.limits[0] - y, y - self.limits[1]), 0).sum(axis=1)
        penalty = _FORBIDDEN * (1 + excess / (excess + np.abs(y).sum(axis=1)))
        own = np.where(excess > 0, penalty, self.sign * y[:, self.output])
        merits[inside] = np.where(np.isfinite(y).all(axis=1), own, 2 * _FORBIDDEN)
        return merits.reshape(s.shape[:-1])

    def _probes(self, low: Array, high: Array, free: int, random: np.random.Generator) -> Array:
        """(boxes, count, inputs): scaled points from which the islands' starts are picked."""
        support = self.model.support
        count = max(min(_PROBES, _PROBES_AN_INPUT * free) // len(low), _FEWEST_PROBES)
        s = random.uniform(low, high, (count, *low.shape)).swapaxes(0, 1)
        if free > 2:  # the rows may fill only a sliver of the box
            near = support.scaled(support.sample(count, random))
            for balls in (region for region in support.regions if isinstance(region, Balls)):
                centres = balls.centres if balls.turn is None else balls.centres @ np.linalg.pinv(balls.turn)
                near = np.vstack([random.permutation(centres)[: count // 2], near])
            near = near[: count * 9 // 10]
            s[:, : len(near)] = np.clip(near, low[:, None], high[:, None])
        if self.model.origin:  # a peak may be too narrow for any random point to hit
            rows = support.scaled(np.array(self.model.origin.landmarks))[: count // 10]
            s[:, -len(rows) :] = np.clip(rows, low[:, None], high[:, None])
        for k in support.categories:
            s[..., k] = random.integers(low[:, k, None].round(), high[:, k, None].round() + 1, s.shape[:2])
        return s

    def _starts(self, s: Array, spans: Array, count: int) -> Array:
        """(boxes, count, inputs): the best probes that lie apart."""
        merits = self._merits(s)
        each = np.arange(len(s))
        best = np.argsort(-merits, axis=1)[:, : 60 * count]
        s, merits = s[each[:, None], best], merits[each[:, None], best]
        starts = []
        for _ in range(count):
            starts.append(s[each, merits.argmax(axis=1)])
            merits[(np.abs(s - starts[-1][:, None]) <= _APART * spans[:, None]).all(axis=2)] = -np.inf
        return np.stack(starts, axis=1)

    def _evolve(self, s: Array, merits: Array, ends: Array, rounds: int, random: np.random.Generator) -> None:
        """In place. `s` is (boxes, islands, members, inputs)."""
        for _ in range(rounds):
            if (np.ptp(s, axis=2, keepdims=True) <= _SETTLED * (ends[1] - ends[0])).all():
                break
            size = s.shape[2]
            leaders = np.argsort(-merits, axis=2)[..., random.integers(size // 4, size=size)]
            toward = np.take_along_axis(s, leaders[..., None], axis=2) - s
            step = toward + s[:, :, random.permutation(size)] - s[:, :, random.permutation(size)]
            trials = np.clip(s + random.uniform(0.5, 1, (*merits.shape, 1)) * step, *ends)
            is_better = (tried := self._merits(trials)) >= merits
            s[is_better], merits[is_better] = trials[is_better], tried[is_better]

    def _snapped(self, best: Array, merits: Array) -> Array:
        """The search only ever nears a bound, so a point goes onto one where that is no worse."""
        near = 100 * _SETTLED * np.ptp(self.boxes, axis=0)
        for end in self.boxes:
            snapped = np.where(np.abs(best - end) <= near, end, best)
            is_as_good = self._merits(self.model.support.scaled(snapped)) >= merits - _ROUNDING * np.abs(merits)
            best = np.where(is_as_good[:, None], snapped, best)
        return best

    def run(self) -> Array:
        """(boxes, inputs), with NaN for a box in which no supported point meets the limits."""
        support = self.model.support
        random = np.random.default_rng(0)
        low, high = map(support.scaled, self.boxes)
        boxes, inputs = low.shape
        each = np.arange(boxes)
        spans = high - low
        spans[:, support.categories] = 0  # an island keeps its levels
        free = max(int(spans.any(axis=0).sum()), 1)
        stages = _STAGES if boxes == 1 else _FEW_STAGES
        islands = min(stages[0][0], free**2 + 2)
        members = min(8 + 3 * free, 64)

        starts = self._starts(self._probes(low, high, free, random), spans, islands)
        moves = random.standard_normal((boxes, islands, members, inputs))
        moves[:, :, 0] = 0  # the start itself is a member
        ends = np.array([low, high])[:, :, None, None]
        s = np.clip(starts[:, :, None] + moves * _APART * spans[:, None, None], *ends)
        merits = self._merits(s)
        for staying, rounds in stages:
            kept = each[:, None], np.argsort(-merits.max(axis=2), axis=1)[:, :staying]
            s, merits = s[kept], merits[kept]
            self._evolve(s, merits, ends, rounds, random)

        merits = merits.reshape(boxes, -1)
        best = self._points(s).reshape(boxes, -1, inputs)[each, merits.argmax(axis=1)]
        best = self._snapped(best, merits.max(axis=1))
        is_found = (merits.max(axis=1) > _FORBIDDEN) & support.contains(best)
        return np.where(is_found[:, None], best, np.nan)
