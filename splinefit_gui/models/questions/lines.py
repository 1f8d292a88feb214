"""One output along one input, with the others held: what most questions are asked of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from splinefit_gui.base.arrays import Array, round_values
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.categories import find_level, level_name
from splinefit_gui.data.dataset import as_columns
from splinefit_gui.data.reading.cells import label
from splinefit_gui.data.table import listed, names_only
from splinefit_gui.data.typing_in import parse_value
from splinefit_gui.models.cores.blend import parts_of
from splinefit_gui.models.scaling import Scale

if TYPE_CHECKING:
    from splinefit_gui.models.model import Model

_NODES_A_KNOT = 8
_MOST_ROUGH_NODES = 256  # whoever asks for so few has many lines to cover


def position_of(name: str | None, names: Sequence[str]) -> int:
    """Forgiving letter case and a missing unit. None means the first."""
    return 0 if name is None else names.index(names_only(names).resolve(str(name)))


def value_of(model: "Model", name: str, given: Any) -> float:
    """A number, a date or a level, as the model's arrays hold it."""
    if levels := model.categories.get(name):
        code = find_level(levels, given if isinstance(given, str) else label(given))
        if code is None and given not in levels.values():
            names = listed(map(level_name, levels))
            raise InputError(
                tr("{name} has no level “{text}”. Choose from: {names}.", name=name, text=given, names=names)
            )
        return float(given if code is None else code)
    if isinstance(given, str) or hasattr(given, "isoformat"):
        return parse_value(str(given))
    value = float(as_columns([given], name)[0, 0])
    if np.isnan(value):
        raise InputError(tr("“{text}” is not a number.", text=given))
    return value


def held_values(model: "Model", hold: Mapping[str, Any] | None) -> dict[int, float]:
    places = {position_of(name, model.inputs): given for name, given in (hold or {}).items()}
    return {k: value_of(model, model.inputs[k], given) for k, given in places.items()}


def knots_of(model: "Model", k: int, output: int) -> Array:
    """The knots along input k, in the user's units."""
    if k in model.scaling.used:
        position = model.scaling.used.index(k)
        for core, share in parts_of(model.core):
            if share[output % len(share)] and len(knots := core.knots(position)):
                return model.scaling.inputs[k].from_scaled(knots)
    return np.empty(0)


def ruler_of(model: "Model", k: int) -> Scale:
    """Even steps on it are even in the input; or in its logarithm, where the rows are spread that way."""
    return Scale(log_floor=model.support.scales[k].log_floor)


def free_input(model: "Model", known: Sequence[int]) -> int:
    """The one input that is left to vary. One that was constant in the data need not be held."""
    support = model.support
    free = [k for k in range(len(model.inputs)) if k not in known and support.high[k] > support.low[k]]
    if len(free) != 1:
        names = listed(model.inputs[k] for k in free or range(len(model.inputs)))
        raise InputError(tr("Exactly one input must be left to vary. Hold all but one of: {names}.", names=names))
    if model.inputs[free[0]] in model.categories:
        raise InputError(tr("{name} is a category, so it must be held at a level.", name=model.inputs[free[0]]))
    return free[0]


@dataclass(frozen=True, eq=False)
class Line:
    model: "Model"
    along: int
    point: Array  # its entry for `along` does not count
    output: int = 0

    @classmethod
    def of(cls, model: "Model", hold: Mapping[str, Any] | None, output: str | None) -> "Line":
        held = held_values(model, hold)
        point = model.support.low.copy()
        point[list(held)] = list(held.values())
        return cls(model, free_input(model, list(held)), point, position_of(output, model.outputs))

    @property
    def name(self) -> str:
        return self.model.inputs[self.along]

    @property
    def ends(self) -> tuple[float, float]:
        return float(self.model.support.low[self.along]), float(self.model.support.high[self.along])

    @cached_property
    def ruler(self) -> Scale:
        return ruler_of(self.model, self.along)

    @cached_property
    def knots(self) -> Array:
        return knots_of(self.model, self.along, self.output)

    def at(self, x: Array) -> Array:
        points = np.tile(self.point, (len(x), 1))
        points[:, self.along] = x
        return points

    def values(self, x: Array) -> Array:
        return self.model.predict_columns(self.at(x))[:, self.output]

    def slopes(self, x: Array) -> Array:
        model = self.model
        return model.gradient(self.at(x)).reshape(len(x), len(model.outputs), -1)[:, self.output, self.along]

    def evenly(self, count: int, ends: tuple[float, float] | None = None) -> Array:
        low, high = ends or self.ends
        start, end = self.ruler.to_scaled(np.array([low, high]))
        x = self.ruler.from_scaled(np.linspace(start, end, count))
        x[[0, -1]] = low, high
        return x

    def round_places(self, count: int, ends: tuple[float, float] | None = None) -> Array:
        """About `count` of them."""
        low, high = ends or self.ends
        if not self.ruler.log_floor or high < 10 * low:
            return round_values(low, high, count)
        x = np.unique([float(f"{value:.2g}") for value in self.evenly(count, ends)])
        return x[(x >= low) & (x <= high)]

    @cached_property
    def _landmarks(self) -> Array:
        """Where rows were measured; and ever nearer to the extreme ones, whose peak may be of any width."""
        if self.model.origin is None:
            return np.empty(0)
        rows = np.array(self.model.origin.landmarks)[:, self.along]
        steps = np.ptp(self.ends) * 0.5 ** np.arange(10, 28)
        least, most = rows[2 * self.output : 2 * self.output + 2]
        return np.unique(np.concatenate([rows, least - steps, least + steps, most - steps, most + steps]))

    def nodes(self, count: int, ends: tuple[float, float] | None = None, between: int = _NODES_A_KNOT) -> Array:
        """At least `count` rising places, and enough `between` the knots and the rows to miss no turn."""
        x = self.evenly(count, ends)
        for marks in (self.knots, self._landmarks if count > _MOST_ROUGH_NODES else np.empty(0)):
            if len(marks):
                more = np.interp(np.arange(0, len(marks) - 1, 1 / between), np.arange(len(marks)), marks)
                x = np.concatenate([more[(more > x.min()) & (more < x.max())], x])
        x = np.unique(x)
        is_apart = np.diff(self.ruler.to_scaled(x)) > 1e-9 * np.ptp(self.ruler.to_scaled(x))
        return x[np.append(is_apart, True)]
