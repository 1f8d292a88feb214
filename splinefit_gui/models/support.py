"""The region that the data supports: the part of its bounding box that is near the rows, in all inputs at once."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from splinefit_gui.base.arrays import Array, blocks, squared_distances
from splinefit_gui.models.cores.core import finite_array
from splinefit_gui.models.scaling import Scale, load_scales, scale_columns

_SWITCH_MARGIN = 0.0123  # of its range
_BLOCK = 2048  # points whose distances to every centre stay in cache


@dataclass(frozen=True, eq=False)
class Balls:
    """Points s for which |s @ turn − centre| ≤ radius, for some ball. The turn flattens the balls with the data."""

    centres: Array  # (balls, inputs)
    radii: Array
    turn: Array | None = None  # (inputs, inputs)

    def depth(self, s: Array) -> Array:
        """How far each point lies within its best ball; negative outside them all."""
        turned, depths = s if self.turn is None else s @ self.turn, np.empty(len(s))
        for block in blocks(len(s), _BLOCK):
            depths[block] = (self.radii - np.sqrt(squared_distances(turned[block], self.centres))).max(axis=1)
        return depths

    def to_json(self) -> dict[str, Any]:
        turn = None if self.turn is None else self.turn.tolist()
        return {"kind": "balls", "centres": self.centres.tolist(), "radii": self.radii.tolist(), "turn": turn}


@dataclass(frozen=True, eq=False)
class Cells:
    """A table of supported cells over one input or two. Only models first saved in format 1 have these."""

    inputs: tuple[int, ...]
    supported: Array

    def depth(self, s: Array) -> Array:
        cells = np.clip(s[:, self.inputs], 0, len(self.supported) - 1).astype(np.intp)
        return np.where(self.supported[tuple(cells.T)], 1.0, -1.0)

    @property
    def digits(self) -> str:
        """The table as 0s and 1s, with the last input fastest."""
        return "".join(np.where(self.supported.ravel(), "1", "0"))

    def to_json(self) -> dict[str, Any]:
        return {"kind": "cells", "inputs": list(self.inputs), "count": len(self.supported), "supported": self.digits}


Region = Balls | Cells


def _load_region(saved: dict[str, Any], inputs: int) -> Region:
    if saved["kind"] == "cells":
        positions = tuple(range(inputs)[k] for k in saved["inputs"])
        supported = np.array(list(saved["supported"])) == "1"
        return Cells(positions, supported.reshape([int(saved["count"])] * len(positions)))
    radii = finite_array(saved["radii"], -1)
    turn = None if saved["turn"] is None else finite_array(saved["turn"], inputs, inputs)
    return Balls(finite_array(saved["centres"], len(radii), inputs), radii, turn)


class Reach(NamedTuple):
    """One level of a category was measured only from `low` to `high` of another input."""

    category: int
    code: float
    along: int
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Support:
    """The points of the box from `low` to `high` that lie in every region, in no switch's gap, and at known levels."""

    low: Array
    high: Array
    scales: tuple[Scale, ...]  # from the inputs to s, which the regions work with
    regions: tuple[Region, ...] = ()
    switches: tuple[int, ...] = ()  # inputs that were measured only at their two ends, and are supported only there
    reaches: tuple[Reach, ...] = ()

    @property
    def categories(self) -> list[int]:
        return [k for k, scale in enumerate(self.scales) if scale.codes]

    @property
    def needs_scaled(self) -> bool:
        """Whether any test beyond the box and the gaps applies."""
        return bool(self.regions or self.categories)

    def gap(self, k: int) -> tuple[float, float]:
        """The open interval that a switch does not support."""
        margin = _SWITCH_MARGIN * (self.high[k] - self.low[k])
        return float(self.low[k] + margin), float(self.high[k] - margin)

    def scaled(self, x: Array) -> Array:
        return scale_columns(self.scales, list(x.T), len(x))

    def unscaled(self, s: Array) -> Array:
        """`s` in the user's units, moved into the box and onto the nearer end of each switch."""
        x = np.column_stack([scale.from_scaled(column) for scale, column in zip(self.scales, s.T, strict=True)])
        for k in self.switches:
            x[:, k] = np.where(x[:, k] < (self.low[k] + self.high[k]) / 2, self.low[k], self.high[k])
        return np.clip(x, self.low, self.high)

    def depth(self, x: Array) -> Array:
        """A continuous measure, for drawing, that is zero on the regions' outline. It ignores the box."""
        s = self.scaled(x)
        depths = [np.ones(len(x)), *(region.depth(s) for region in self.regions)]
        for k in self.switches:
            start, end = self.gap(k)
            depths.append(np.maximum(start - x[:, k], x[:, k] - end) / (end - start))
        depths += [np.where(s[:, k] < 0, -1.0, 1.0) for k in self.categories]
        depth = np.min(depths, axis=0)
        for category, code, k, low, high in self.reaches:
            rows = np.flatnonzero(x[:, category] == code)
            within = np.minimum(x[rows, k] - low, high - x[rows, k]) / (self.high[k] - self.low[k])
            depth[rows] = np.minimum(depth[rows], within)
        return depth

    def contains(self, x: Array) -> Array:
        inside = np.asarray(((x >= self.low) & (x <= self.high)).all(axis=1))
        if self.switches or self.needs_scaled:
            inside[inside] = self.depth(x[inside]) >= 0
        return inside

    def sample(self, count: int, random: np.random.Generator) -> Array:
        """Up to `count` supported points, from all over the region, however small a share of the box it is."""
        low, high = self.scaled(np.array([self.low, self.high]))
        s = random.uniform(low, high, (count, len(low)))
        balls = next((region for region in self.regions if isinstance(region, Balls)), None)
        if balls and len(low) - len(self.categories) > 2:
            chosen, directions = random.integers(len(balls.radii), size=count), random.standard_normal(s.shape)
            lengths = balls.radii[chosen] * random.random(count) ** (1 / len(low)) / np.linalg.norm(directions, axis=1)
            s = balls.centres[chosen] + directions * lengths[:, None]
            s = s if balls.turn is None else s @ np.linalg.pinv(balls.turn)
        for k in self.categories:
            s[:, k] = random.integers(len(self.scales[k].codes), size=count)
        x = self.unscaled(s)
        return x[self.contains(x)]

    def to_json(self) -> dict[str, Any]:
        return {
            "low": self.low.tolist(),
            "high": self.high.tolist(),
            "scales": [vars(scale) for scale in self.scales],
            "regions": [region.to_json() for region in self.regions],
            "switches": list(self.switches),
            "reaches": [reach._asdict() for reach in self.reaches],
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        scales = load_scales(saved["scales"])
        low, high = (finite_array(saved[end], len(scales)) for end in ("low", "high"))
        regions = tuple(_load_region(region, len(scales)) for region in saved["regions"])
        places = range(len(scales))
        reaches = tuple(
            Reach(
                places[each["category"]],
                float(each["code"]),
                places[each["along"]],
                float(each["low"]),
                float(each["high"]),
            )
            for each in saved["reaches"]
        )
        return cls(low, high, scales, regions, tuple(places[k] for k in saved["switches"]), reaches)
