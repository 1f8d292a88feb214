"""A model as a look-up table, to be read by linear interpolation along each axis."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

import numpy as np

from splinefit_gui.base.arrays import Array, grid_points, rms
from splinefit_gui.base.language import phrase, tr
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.base.paths import PathLike
from splinefit_gui.data.dataset import Dataset, Levels
from splinefit_gui.export.provenance import provenance
from splinefit_gui.export.tables.breakpoints import (
    Breakpoints,
    cell_of,
    check_breakpoints,
    even_axes,
    parse_breakpoints,
    placed_axes,
    probe_points,
    round_axes,
)
from splinefit_gui.models.model import Model

__all__ = ["Lookup", "make_lookup", "parse_breakpoints", "write_lookup"]

SPACINGS = {
    "placed": phrase("Least error"),
    "round": phrase("Round values"),
    "even": phrase("Even spacing"),
    "even round": phrase("Even, round steps"),
}
_PROBES = 50_000


def _corners(axes: Sequence[Array], points: Array) -> Iterator[tuple[tuple[Array, ...], Array]]:
    """For each corner of the points' cells: its index in the table, and its weight."""
    cells = [cell_of(axis, np.clip(values, axis[0], axis[-1])) for axis, values in zip(axes, points.T, strict=True)]
    for ends in product(*(range(min(len(axis), 2)) for axis in axes)):
        checkpoint()
        sides = [(cell + end, along if end else 1 - along) for (cell, along), end in zip(cells, ends, strict=True)]
        yield tuple(index for index, _ in sides), np.prod([weight for _, weight in sides], axis=0)


@dataclass(frozen=True, eq=False)
class Lookup:
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    axes: tuple[Array, ...]
    values: Array  # (len(axes[0]), len(axes[1]), …, outputs)
    supported: Array  # the same shape, without the outputs
    categories: Mapping[str, Levels] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    about: Sequence[str] = ()  # where the model came from

    def predict(self, points: Array) -> Array:
        """(rows, inputs) to (rows, outputs). Past the ends of an axis, the end's value holds."""
        total = np.zeros((len(points), len(self.outputs)))
        for index, weight in _corners(self.axes, points):
            total += weight[:, None] * self.values[index]
        return total


def _tame(values: Array, supported: Array, axes: Sequence[Array], probes: Array, exact: Array) -> Array:
    """Unsupported cells stay within the values that the model takes over the data.

    Those that a supported point interpolates from keep the model's trend. The rest copy the nearest of the others.
    """
    seen = np.concatenate([exact, values[supported]])
    values = np.clip(values, seen.min(axis=0), seen.max(axis=0))
    needed = supported.copy()
    for index, _ in _corners(axes, probes):
        needed[index] = True
    if needed.any():
        from scipy.ndimage import distance_transform_edt

        values = values[tuple(distance_transform_edt(~needed, return_distances=False, return_indices=True))]
    return values


def _tabulate(model: Model, axes: Sequence[Array]) -> tuple[Lookup, Array]:
    """The table, and its errors (points, outputs) against the model in the supported region."""
    nodes, shape = grid_points(axes), [len(axis) for axis in axes]
    supported = model.in_range(nodes).reshape(shape)
    # A set for the narrow cells, and an even one for the wide cells.
    probes = np.vstack([probe_points(model, lines, _PROBES) for lines in (axes, [axis[[0, -1]] for axis in axes])])
    exact = model.predict_columns(probes)
    values = _tame(model.predict_columns(nodes).reshape(*shape, -1), supported, axes, probes, exact)
    if model.origin:  # a controller that reads the table must not meet a sign that was never measured
        lows, highs = np.array(model.origin.measured).T
        values = np.clip(values, np.where(lows >= 0, 0, -np.inf), np.where(highs <= 0, 0, np.inf))
    lookup = Lookup(
        model.inputs,
        model.outputs,
        tuple(axes),
        values,
        supported,
        model.categories,
        about=provenance(model, "A look-up table"),
    )
    return lookup, lookup.predict(probes) - exact


def make_lookup(model: Model, breakpoints: Breakpoints, data: Dataset | None = None, spacing: str = "placed") -> Lookup:
    """`spacing`, one of SPACINGS, says what becomes of a count."""
    check_breakpoints(breakpoints, model)
    is_round = "round" in spacing
    # Placing does not always beat even spacing, so where it is allowed both are tried.
    options = [round_axes(model, breakpoints, is_even=True) if is_round else even_axes(model, breakpoints)]
    if "even" not in spacing and any(isinstance(axis, int) for axis in breakpoints):
        options.append(round_axes(model, breakpoints, is_even=False) if is_round else placed_axes(model, breakpoints))
    candidates = [_tabulate(model, axes) for axes in options]
    spreads = np.array([np.ptp(column) or 1.0 for column in candidates[0][0].values.reshape(-1, len(model.outputs)).T])
    lookup, errors = min(candidates, key=lambda candidate: np.round(np.abs(candidate[1] / spreads).max(), 12))
    misfit = None if data is None else lookup.predict(model.recoded(data.x, data.categories)) - data.y
    for k, name in enumerate(model.outputs):
        worst = np.abs(errors[:, k]).max()
        lookup.notes.append(
            tr("{name}: the table differs from the model by at most {most:.3g}.", name=name, most=worst)
        )
        if misfit is not None:
            figures = {"name": name, "rms": rms(misfit[:, k]), "most": np.abs(misfit[:, k]).max()}
            lookup.notes.append(
                tr("{name}: it differs from the measurements by {rms:.3g} (RMS), at most {most:.3g}.", **figures)
            )
    if count := np.count_nonzero(~lookup.supported):
        lookup.notes.append(
            tr("{count:,} of {cells:,} cells lie outside the data.", count=count, cells=lookup.supported.size)
        )
    return lookup


def write_lookup(lookup: Lookup, path: PathLike, *, prefix: str = "model", precision: str = "double") -> None:
    """As C for .c and .h, as a workbook for .xlsx, and otherwise as CSV."""
    from splinefit_gui.export.tables import lookup_files

    suffix = Path(path).suffix.lower()
    if suffix in (".c", ".h"):
        lookup_files.write_c(lookup, path, prefix, precision)
    elif suffix == ".xlsx":
        lookup_files.write_workbook(lookup, path)
    else:
        lookup_files.write_csv(lookup, path)
