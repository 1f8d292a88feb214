"""A model held against measurements that it was not fitted to."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from splinefit_gui.base.arrays import Array, rms
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.calculating import formulas_behind, passing, repeated
from splinefit_gui.data.categories import level_name
from splinefit_gui.data.grouping import rows_of_groups
from splinefit_gui.data.table import Table
from splinefit_gui.models.uncertainty import PREDICTION, USUAL_LEVEL

if TYPE_CHECKING:
    from splinefit_gui.models.model import Model

_BEYOND_CHANCE = 0.005
_BAND_SLACK = 0.1  # a band is itself unsure, so it need hold only 85% of new rows


def with_columns_of(model: "Model", table: Table) -> Table:
    """With the model's calculated columns, as far as they can be had; and with its names, if the table has none."""
    names = [*model.inputs, *model.outputs]
    if not table.has_header and table.find_any(names[0]) is None:  # only order is left to go by
        own = table.order if model.categories else tuple(table.columns)
        if len(own) in (len(model.inputs), len(names)):
            meant = dict(zip(own, names, strict=False))
            columns, texts = ({meant[n]: side[n] for n in own if n in side} for side in (table.columns, table.texts))
            return Table(table.name, columns, texts=texts)
    for name in model.formulas:
        with suppress(InputError):  # one that is needed says so when it is asked for
            table = repeated(table, formulas_behind(model.formulas, [name]))
    return table


def own_group(model: "Model", table: Table) -> Array | None:
    """A mask of the rows of the model's group. None if the table has no such rows: then all of it must be meant."""
    if model.group is None or not table.find_any(model.group[0]):
        return None
    by, name = model.group
    is_own = np.zeros(len(table), bool)
    is_own[rows_of_groups(table, by, [name])[0]] = True
    return is_own if is_own.any() else None


def present_groups(models: Sequence["Model"], table: Table) -> list["Model"]:
    """Those of `models` whose group has rows in the table."""
    table = with_columns_of(models[0], table)
    groups = [model.group for model in models if model.group]
    if len(groups) < len(models) or not table.find_any(groups[0][0]):
        return []
    rows = rows_of_groups(table, groups[0][0], [name for _, name in groups])
    return [model for model, own in zip(models, rows, strict=True) if len(own)]


@dataclass(frozen=True, eq=False)
class Check:
    """For one output. The arrays hold the rows that have a value in every column."""

    output: str
    ids: Array  # their places in the table, from 0
    x: Array
    measured: Array
    predicted: Array
    band: Array | None  # (2, rows), for a new measurement
    in_range: Array
    rows_skipped: int
    levels: Mapping[str, Array]  # for each level of a category, as `state = treated`: a mask of its rows
    tolerance: float | None = None
    group: str = ""  # as `state = treated`, if the rows of other groups were passed over

    def against(self, tolerance: float | None) -> "Check":
        if tolerance is not None and not 0 < tolerance < np.inf:
            raise InputError(tr("The tolerance must be a positive number."))
        return replace(self, tolerance=tolerance)

    @cached_property
    def errors(self) -> Array:
        """Measured less predicted; NaN where the model has no value."""
        return self.measured - self.predicted

    @cached_property
    def _known(self) -> Array:
        return self.errors[np.isfinite(self.errors)]

    @property
    def rmse(self) -> float:
        return rms(self._known)

    @property
    def bias(self) -> float:
        return float(self._known.mean())

    @property
    def bias_error(self) -> float | None:
        """Its standard error, from the scatter of these rows alone."""
        return float(self._known.std(ddof=1) / np.sqrt(len(self._known))) if len(self._known) > 1 else None

    @property
    def worst(self) -> int:
        return int(np.nanargmax(np.abs(self.errors)))

    @cached_property
    def in_band(self) -> Array | None:
        return None if self.band is None else (self.measured >= self.band[0]) & (self.measured <= self.band[1])

    @cached_property
    def beyond(self) -> Array:
        """A mask of the rows beyond the tolerance, allowing for the rounding of the difference."""
        if self.tolerance is None:
            return np.zeros(len(self.ids), bool)
        return ~(np.abs(self.errors) <= self.tolerance + 4 * np.spacing(np.abs(self.measured)))

    @property
    def passed(self) -> bool | None:
        return None if self.tolerance is None else not self.beyond.any()

    def _miss_the_band(self, rows: Array, chance: float) -> bool:
        """Whether far fewer of them lie in it than should."""
        from scipy.special import bdtr

        if self.in_band is None:
            return False
        inside = self.in_band[rows & self.in_range]
        return bool(len(inside) and bdtr(int(inside.sum()), len(inside), USUAL_LEVEL - _BAND_SLACK) < chance)

    @cached_property
    def drifted_levels(self) -> list[str]:
        return [
            name for name, rows in self.levels.items() if self._miss_the_band(rows, _BEYOND_CHANCE / len(self.levels))
        ]

    @property
    def has_drifted(self) -> bool | None:
        if self.in_band is None or not self.in_range.any():
            return None
        return self._miss_the_band(self.in_range, _BEYOND_CHANCE) or bool(self.drifted_levels)

    def to_json(self) -> dict[str, Any]:
        return {
            "output": self.output,
            "group": self.group or None,
            "rows": len(self.ids),
            "rows_skipped": self.rows_skipped,
            "rows_out_of_range": int(np.count_nonzero(~self.in_range)),
            "rmse": self.rmse,
            "bias": self.bias,
            "bias_standard_error": self.bias_error,
            "max_error": float(abs(self.errors[self.worst])),
            "max_error_row": int(self.ids[self.worst]) + 1,
            "share_in_band": None if self.in_band is None else float(self.in_band.mean()),
            "drifted": self.has_drifted,
            "drifted_levels": self.drifted_levels,
            "tolerance": self.tolerance,
            "rows_beyond_tolerance": (self.ids[self.beyond] + 1).tolist(),
            "passed": self.passed,
        }


def _level_masks(model: "Model", x: Array) -> dict[str, Array]:
    return {
        f"{category} = {level_name(label)}": x[:, model.inputs.index(category)] == code
        for category, levels in model.categories.items()
        for label, code in levels.items()
    }


def _check_output(model: "Model", name: str, x: Array, y: Array, kept: Array) -> Check:
    k = model.outputs.index(name)
    ids = np.flatnonzero(kept & np.isfinite(y) & np.isfinite(x).all(axis=1))
    points = x[ids]
    predicted = model.predict_columns(points)[:, k]
    if not np.isfinite(predicted).any():
        raise InputError(tr("No row has both a measured {name} and a prediction.", name=name))
    band = model.band_columns(points, PREDICTION)
    return Check(
        output=name,
        ids=ids,
        x=points,
        measured=y[ids],
        predicted=predicted,
        band=None if band is None else band[..., k],
        in_range=model.in_range(points),
        rows_skipped=int(kept.sum()) - len(ids),
        levels=_level_masks(model, points),
    )


def check_model(model: "Model", table: Table, tolerance: float | None = None, where: str | None = None) -> list[Check]:
    """One for each output that the table has. The model's own filter applies, unless `where` replaces it.

    A group's model is held against the rows of its own group, if the table has any.
    """
    if where is None:
        where = model.where
    table = with_columns_of(model, table)
    outputs = [name for name in model.outputs if name in table] or model.outputs
    table = repeated(table, formulas_behind(model.formulas, [name for name in outputs if name not in table]))
    measured = {name: table[name] for name in outputs}
    x = model.inputs_from(table)
    kept = passing(table, where)
    if not kept.any():
        raise InputError(tr("No row meets the filter “{text}”.", text=where))
    group = ""
    if model.group and (is_own := own_group(model, table)) is not None:
        kept, group = kept & is_own, " = ".join(model.group)
    checks = [_check_output(model, name, x, y, kept) for name, y in measured.items()]
    return [replace(check, group=group).against(tolerance) for check in checks]
