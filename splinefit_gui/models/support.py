"""The region that the data supports: its bounding box, less the large empty parts of every pair of inputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

import numpy as np

from splinefit_gui.base.arrays import Array, blocks
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.models.cores.core import finite_array
from splinefit_gui.models.scaling import Scale

_MOST_PAIRED_INPUTS = 10
_FEW_LEVELS = 12
_BRIDGED_GAP = 0.2  # of the range; data on both sides of a narrower gap supports it
# Keeps cell edges off round numbers, where rounding would decide which side a point falls on.
_EDGE_SHIFT = 0.00137


@dataclass(frozen=True, eq=False)
class Support:
    low: Array
    high: Array
    scales: tuple[Scale, ...]  # from an input to its cell number
    cells: int
    masks: dict[tuple[int, ...], Array]  # for one input or a pair: the supported cells. Full masks are left out.

    def _cell(self, k: int, values: Array) -> Array:
        return np.clip(self.scales[k].to_scaled(values), 0, self.cells - 1).astype(np.intp)

    def contains(self, x: Array) -> Array:
        inside = np.asarray(((x >= self.low) & (x <= self.high)).all(axis=1))
        cells = {k: self._cell(k, np.where(inside, x[:, k], self.low[k])) for k in set().union(*self.masks)}
        for inputs, mask in self.masks.items():
            inside &= mask[tuple(cells[k] for k in inputs)]
        return inside

    def to_json(self) -> dict[str, Any]:
        masks = [
            {"inputs": list(inputs), "supported": "".join(np.where(mask.ravel(), "1", "0"))}
            for inputs, mask in self.masks.items()
        ]
        scales = [vars(scale) for scale in self.scales]
        return {
            "low": self.low.tolist(),
            "high": self.high.tolist(),
            "scales": scales,
            "cells": self.cells,
            "masks": masks,
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        cells, scales = int(saved["cells"]), load_scales(saved["scales"])
        masks = {
            tuple(range(len(scales))[k] for k in mask["inputs"]): (np.array(list(mask["supported"])) == "1").reshape(
                [cells] * len(mask["inputs"])
            )
            for mask in saved["masks"]
        }
        return cls(
            finite_array(saved["low"], len(scales)), finite_array(saved["high"], len(scales)), scales, cells, masks
        )


def load_scales(saved: list[dict[str, Any]]) -> tuple[Scale, ...]:
    scales = []
    for entry in saved:
        centre, spread, floor = finite_array([entry["centre"], entry["spread"], entry["log_floor"] or 0], 3).tolist()
        if spread <= 0 or floor < 0:
            raise ValueError("a scale is not positive")
        scales.append(Scale(centre, spread, floor or None))
    return tuple(scales)


def _grow(mask: Array, radii: Sequence[int]) -> Array:
    """Dilate by a box."""
    for axis, radius in enumerate(radii):
        index = np.arange(mask.shape[axis])
        window = (np.abs(index[:, None] - index) <= radius).astype(np.float32)
        mask = (window @ mask if axis == 0 else mask @ window) > 0
    return mask


def _close(occupied: Array, radii: Sequence[int]) -> Array:
    """Fill gaps narrower than twice the radii, without growing into open space such as an unmeasured corner."""
    padded = np.pad(occupied, [(radius + 1, radius + 1) for radius in radii])
    closed = _grow(~_grow(~_grow(padded, radii), radii), [1] * len(radii))
    return closed[tuple(slice(radius + 1, -radius - 1) for radius in radii)]


def find_support(x: Array | None, low: Array, high: Array, floors: Sequence[float | None]) -> Support:
    """The support of the rows `x`; with None, the whole box. `floors` marks the inputs on a log scale."""
    inputs = len(low)
    cells = {1: 128, 2: 48}.get(inputs, 16)
    scales = []
    for start, end, floor in zip(low, high, floors, strict=True):
        start, end = Scale(log_floor=floor).to_scaled(np.array([start, end])).tolist()
        width = (end - start) / cells or 1.0
        scales.append(Scale(start - _EDGE_SHIFT * width, width, floor))
    box = Support(low, high, tuple(scales), cells, {})
    varying = [k for k in range(inputs) if high[k] > low[k]]
    if x is None or not varying:
        return box
    groups = list(combinations(varying, 2 if 1 < len(varying) <= _MOST_PAIRED_INPUTS else 1))
    occupied = {group: np.zeros([cells] * len(group), bool) for group in groups}
    for block in blocks(len(x), 65536):
        checkpoint()
        numbers = {k: box._cell(k, x[block, k]) for k in varying}
        for (first, *second), mask in occupied.items():
            mask.ravel()[numbers[first] * cells + numbers[second[0]] if second else numbers[first]] = True
    masks = {}
    for group, mask in occupied.items():
        spacing = mask.sum() ** (-1 / len(group))
        radii = []
        for axis in range(len(group)):
            levels = np.flatnonzero(mask.any(axis=1 - axis) if mask.ndim == 2 else mask)
            between_levels = np.diff(levels).max() if len(levels) <= _FEW_LEVELS else 0
            radii.append(int(np.ceil(max(cells * max(_BRIDGED_GAP, 3 * spacing), between_levels) / 2)))
        if not (closed := _close(mask, radii)).all():
            masks[group] = closed
    return Support(low, high, box.scales, cells, masks)
