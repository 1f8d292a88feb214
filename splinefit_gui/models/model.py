"""The envelope around every core: names, units, limits and the supported region."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from splinefit_gui.base.arrays import Array, blocks
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.base.parallel import in_parallel
from splinefit_gui.base.paths import PathLike, read_bytes, write_text
from splinefit_gui.data.calculating import formulas_behind, repeated
from splinefit_gui.data.categories import codes_for, column_codes, translated
from splinefit_gui.data.dataset import Levels, as_columns, default_names
from splinefit_gui.data.frames import has_names, is_pandas, named_columns, with_index
from splinefit_gui.data.reading.options import ReadOptions
from splinefit_gui.data.reading.records import named_table
from splinefit_gui.data.table import Table, column_of, names_only
from splinefit_gui.models.cores import additive, blend, bspline, equation, kernel, levels, network, paper  # noqa: F401 - a core loads once it is imported
from splinefit_gui.models.cores.basis import BLOCK_ROWS
from splinefit_gui.models.cores.core import Core, finite_array, load_core, save_core
from splinefit_gui.models.migration import migrated
from splinefit_gui.models.origin import Origin
from splinefit_gui.models.points import PointFunction, one_point, point_function
from splinefit_gui.models.questions import calculus, inverse, optima, peak_finding
from splinefit_gui.models.scaling import Scaling, load_scales
from splinefit_gui.models.support import Support
from splinefit_gui.models.uncertainty import BAND_NAMES, CONFIDENCE, PREDICTION, USUAL_LEVEL, Uncertainty

FORMAT = "splinefit-model"
FORMAT_VERSION = 4
# What reading a mangled document can raise, short of a bug in the reader.
DAMAGE = (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError, RecursionError)


@dataclass(frozen=True, eq=False)
class Model:
    """A fitted function in the user's units.

    Wherever a method takes `x`, that is (rows, inputs), or one point, or for one input a vector or a number.
    It may also be a pandas frame or a table from `read_table`, whose columns are matched by name.

    Attributes
    ----------
    inputs, outputs : tuple of str
        The columns' names, in the order that arrays hold them.
    categories : dict
        For each input that is a category, the code of each level. An array may hold either.
    """

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    scaling: Scaling
    support: Support
    core: Core
    flat_output: bool = True
    uncertainty: Uncertainty | None = None
    dates: frozenset[str] = frozenset()  # the inputs that are seconds since 1970
    categories: Mapping[str, Levels] = field(default_factory=dict)
    formulas: Mapping[str, str] = field(default_factory=dict)  # of calculated columns, which new data may lack
    where: str = ""  # the filter that the fitted rows had passed
    group: tuple[str, str] | None = None  # if they were one group of a table: its column, and their label there
    bounds: Array | None = None  # (2, outputs), scaled: what keeps a network tame where it has no data
    origin: Origin | None = None

    solve = inverse.solve
    slope = calculus.slope
    integral = calculus.integral
    peaks = peak_finding.peaks
    optimum = optima.optimum
    optima_along = optima.optima_along

    def bounded(self, scaled: Array) -> Array:
        return scaled if self.bounds is None else np.clip(scaled, self.bounds[0], self.bounds[1])

    def inputs_from(self, table: Table) -> Array:
        """(rows, inputs), by name. Where the model or the table has no names of its own, order is all there is."""
        is_unnamed = self.inputs == default_names("x", len(self.inputs)) and len(table.columns) == len(self.inputs)
        if is_unnamed and not any(name in table for name in (*self.inputs, *self.outputs)):
            return np.column_stack(list(table.columns.values()))
        table = repeated(table, formulas_behind(self.formulas, [n for n in self.inputs if n not in table.order]))
        return np.column_stack(
            [
                column_codes(table, table.resolve_any(name), self.categories[name])
                if name in self.categories
                else column_of(table, name)
                for name in self.inputs
            ]
        )

    def recoded(self, points: Array, categories: Mapping[str, Levels]) -> Array:
        """`points`, whose categories have the codes of another table, in the model's own codes."""
        for name, own in self.categories.items():
            if not own.items() <= categories.get(name, own).items():
                points, k = points.copy(), self.inputs.index(name)
                points[:, k] = translated(points[:, k], categories[name], own)
        return points

    def _with_codes(self, x: Any) -> Array:
        """For an array that holds the names of levels."""
        cells = np.array(x, object, order="C")
        rows = cells.reshape(-1, len(self.inputs)) if cells.shape[-1:] == (len(self.inputs),) else cells.reshape(-1, 1)
        for column, name in zip(rows.T, self.inputs, strict=False):
            if name in self.categories:
                is_text = np.array([isinstance(cell, str) for cell in column], bool)
                column[is_text] = codes_for(self.categories[name], column[is_text])
        return cells

    def _table_of(self, frame: Any) -> Table:
        """Text is slow to examine, so only columns that could be inputs are."""
        wanted = names_only(self.inputs)
        kept = [dtype.kind != "O" or bool(self.formulas) or str(name) in wanted for name, dtype in frame.dtypes.items()]
        return named_table("", named_columns(frame.loc[:, kept]), ReadOptions(), "")

    def _points(self, x: Any) -> Array:
        if is_pandas(x) and x.ndim == 1 and all(name in x.index for name in self.inputs):
            x = x.to_frame().T  # one row of a frame
        if has_names(x) and x.ndim == 2:
            x = self._table_of(with_index(x, self.inputs))
        if isinstance(x, Table):
            return self.inputs_from(x)
        if self.categories and np.asarray(x).dtype.kind in "OU":
            x = self._with_codes(x)
        points = as_columns([x] if np.ndim(x) == 0 else x, "X")
        if np.ndim(x) == 1 and len(points) == len(self.inputs):
            points = points.T
        if points.shape[1] != len(self.inputs):
            names = ", ".join(self.inputs)
            raise InputError(
                tr("The model's inputs are {names}, but X has {count} columns.", names=names, count=points.shape[1])
            )
        return points

    def _shaped(self, values: Array) -> Array:
        return values[:, 0] if self.flat_output else values

    def predict_columns(self, points: Array) -> Array:
        """(rows, inputs) to (rows, outputs). A row with a missing input gives NaN."""
        outputs = np.empty((len(points), len(self.outputs)))

        def fill(block: slice) -> None:
            with np.errstate(all="ignore"):
                u = self.scaling.scale_inputs(points[block])
                self.scaling.to_user(self.bounded(self.core.predict(u)), outputs[block])
            if not np.isfinite(u).all():
                outputs[block][~np.isfinite(u).all(axis=1)] = np.nan

        in_parallel(fill, blocks(len(points), 4 * BLOCK_ROWS))
        return outputs

    @cached_property
    def _point_function(self) -> PointFunction | None:
        return point_function(self.core, self.scaling, self.bounds)

    def predict(self, x: Any) -> Array:
        """Predict the outputs.

        Parameters
        ----------
        x : array_like, shape (rows, inputs)

        Returns
        -------
        ndarray, shape (rows,) or (rows, outputs)
            Shaped like the `y` that was fitted. A row with a missing input gives NaN.
        """
        if (point := one_point(x, len(self.inputs))) and (function := self._point_function):
            values = function.predict(point)
            return np.array(values if self.flat_output else [values])
        return self._shaped(self.predict_columns(self._points(x)))

    def predict_grid(self, axes: Sequence[Array]) -> Array:
        """Predictions at every node of a grid: (len(axes[0]), len(axes[1]), …, outputs)."""
        used = self.scaling.used
        scaled = self.core.predict_grid([self.scaling.inputs[k].to_scaled(np.asarray(axes[k], float)) for k in used])
        scaled = self.bounded(scaled)
        shape = [len(axis) if k in used else 1 for k, axis in enumerate(axes)]
        values = self.scaling.to_user(scaled, scaled).reshape(*shape, -1)
        return values if len(used) == len(axes) else np.broadcast_to(values, [*map(len, axes), len(self.outputs)])

    def gradient(self, x: Any) -> Array:
        """Differentiate the outputs with respect to the inputs.

        Parameters
        ----------
        x : array_like, shape (rows, inputs)

        Returns
        -------
        ndarray, shape (rows, inputs), or (rows, outputs, inputs) if `y` had columns
            Zero where a limit holds the prediction.
        """
        points, scaling = self._points(x), self.scaling
        y = self.predict_columns(points)
        slopes = np.zeros((*y.shape, len(self.inputs)))
        slopes[:, :, scaling.used] = self.core.gradient(scaling.scale_inputs(points))
        if self.bounds is not None:
            free = self.core.predict(scaling.scale_inputs(points))
            slopes[self.bounded(free) != free] = 0
        for k, scale in enumerate(scaling.inputs):
            slopes[:, :, k] /= scale.stretch(points[:, k, None])
            if scale.is_clipped:
                slopes[np.abs(scale.to_scaled(points[:, k])) >= 1, :, k] = 0
        for k, scale in enumerate(scaling.outputs):
            slopes[:, k] *= scale.spread * (y[:, k, None] if scale.log_floor else 1)
        slopes[(y <= scaling.lower_limit) | (y >= scaling.upper_limit)] = 0
        slopes[np.isnan(y)] = np.nan
        return self._shaped(slopes)

    def _plain_band(self, points: Array, kind: str, level: float) -> Array:
        bounds, uncertainty = np.empty((2, len(points), len(self.outputs))), self.uncertainty
        assert uncertainty

        def fill(block: slice) -> None:
            with np.errstate(all="ignore"):
                u = self.scaling.scale_inputs(points[block])
                centre = self.bounded(self.core.predict(u))
                half = uncertainty.half_widths(u, centre, kind, level)
                half[~np.isfinite(u).all(axis=1)] = np.nan
                bounds[:, block] = self.scaling.to_user(centre - half), self.scaling.to_user(centre + half)

        in_parallel(fill, blocks(len(points), BLOCK_ROWS))
        return bounds

    def band_columns(self, points: Array, kind: str, level: float = USUAL_LEVEL) -> Array | None:
        """(rows, inputs) to lower and upper bounds, (2, rows, outputs)."""
        if kind not in BAND_NAMES or not 0 < level < 1:
            raise InputError(tr("A band is “confidence” or “prediction”, at a level between 0 and 1."))
        if self.uncertainty is None:
            return None
        bounds = self._plain_band(points, kind, level)
        for k in self.support.categories:  # a level that was never seen may be like any of those that were
            codes = self.support.scales[k].codes
            rows = np.flatnonzero(~np.isin(points[:, k], codes) & np.isfinite(points[:, k]))
            for code in codes if len(rows) else ():
                known = points[rows]
                known[:, k] = code
                low, high = self._plain_band(known, kind, level)
                bounds[:, rows] = np.minimum(bounds[0, rows], low), np.maximum(bounds[1, rows], high)
        return bounds

    def band(self, x: Any, kind: str = CONFIDENCE, level: float = USUAL_LEVEL) -> tuple[Array, Array] | None:
        """Bound the true function, or a new measurement.

        Parameters
        ----------
        x : array_like, shape (rows, inputs)
        kind : {"confidence", "prediction"}
            A confidence band holds the true function. A prediction band holds a new measurement, noise and all.
        level : float
            The share of points at which it should do so.

        Returns
        -------
        low, high : ndarray
            Shaped like the result of `predict`. None instead, for the paper's network, and where the rows
            were too few to leave any residual.
        """
        bounds = self.band_columns(self._points(x), kind, level)
        return None if bounds is None else (self._shaped(bounds[0]), self._shaped(bounds[1]))

    def in_range(self, x: Any) -> Array:
        """Tell whether the data supports each point: whether it is near the rows, in all inputs at once.

        Parameters
        ----------
        x : array_like, shape (rows, inputs)

        Returns
        -------
        ndarray of bool, shape (rows,)
        """
        return self.support.contains(self._points(x))

    def to_json(self) -> dict[str, Any]:
        scaling = self.scaling
        return {
            "format": FORMAT,
            "version": FORMAT_VERSION,
            "inputs": [{"name": name, **vars(scale)} for name, scale in zip(self.inputs, scaling.inputs, strict=True)],
            "outputs": [
                {"name": name, **vars(scale)} for name, scale in zip(self.outputs, scaling.outputs, strict=True)
            ],
            "used_inputs": list(scaling.used),
            "limits": [limit if math.isfinite(limit) else None for limit in (scaling.lower_limit, scaling.upper_limit)],
            "flat_output": self.flat_output,
            "dates": sorted(self.dates),
            "categories": {name: dict(own) for name, own in self.categories.items()},
            "formulas": dict(self.formulas),
            "where": self.where,
            "group": self.group and {"by": self.group[0], "name": self.group[1]},
            "bounds": None if self.bounds is None else self.bounds.tolist(),
            "support": self.support.to_json(),
            "core": save_core(self.core),
            "uncertainty": self.uncertainty and self.uncertainty.to_json(),
            "origin": self.origin and asdict(self.origin),
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        saved = migrated(saved)
        inputs, outputs = (tuple(str(column["name"]) for column in saved[side]) for side in ("inputs", "outputs"))
        lower, upper = saved["limits"]
        scaling = Scaling(
            load_scales(saved["inputs"]),
            load_scales(saved["outputs"]),
            tuple(range(len(inputs))[k] for k in saved["used_inputs"]),
            -math.inf if lower is None else float(lower),
            math.inf if upper is None else float(upper),
        )
        support, core = Support.from_json(saved["support"]), load_core(saved["core"])
        uncertainty = Uncertainty.from_json(saved["uncertainty"]) if saved["uncertainty"] is not None else None
        model = cls(
            inputs,
            outputs,
            scaling,
            support,
            core,
            bool(saved["flat_output"]),
            uncertainty,
            frozenset(saved["dates"]),
            {name: {label: float(code) for label, code in own.items()} for name, own in saved["categories"].items()},
            {name: str(text) for name, text in saved["formulas"].items()},
            str(saved["where"]),
            (str(group["by"]), str(group["name"])) if (group := saved.get("group")) else None,
            None if saved["bounds"] is None else finite_array(saved["bounds"], 2, len(outputs)),
            saved["origin"] and Origin.from_json(saved["origin"]),
        )
        model.require_whole()
        return model

    def require_whole(self) -> None:
        """Raise now, for a damaged file, whatever using the model would raise later."""
        corner = self.support.low[None]
        slopes = self.core.gradient(self.scaling.scale_inputs(corner))
        if slopes.shape != (1, len(self.outputs), len(self.scaling.used)):
            raise ValueError("the core does not match the names")
        codes = {self.inputs[k]: self.support.scales[k].codes for k in self.support.categories}
        if codes != {name: tuple(own.values()) for name, own in self.categories.items()}:
            raise ValueError("the levels do not match their codes")
        if self.origin:
            if not len(self.origin.errors) == len(self.origin.measured) == len(self.outputs):
                raise ValueError("the errors do not match the outputs")
            if len(finite_array(self.origin.landmarks, -1, len(self.inputs))) < 2 * len(self.outputs):
                raise ValueError("an output lacks its extreme rows")
        self.in_range(corner)
        self.band_columns(corner, PREDICTION)

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, for `load_model`.

        Parameters
        ----------
        path : path-like
            An existing file is replaced only once the new one is whole.
        """
        write_text(path, json.dumps(self.to_json(), ensure_ascii=False, allow_nan=False) + "\n")


def require_version(saved: dict[str, Any], name: str, newest: int, path: PathLike) -> None:
    if saved["format"] != name or saved["version"] < 1:
        raise ValueError("another kind of file")
    if saved["version"] > newest:
        raise NewerFormat(tr("{path} was saved by a newer SplineFit. Update the app to open it.", path=path))


class NewerFormat(InputError):
    """The file is sound, but this version cannot know what it means."""


def read_model_file(path: PathLike) -> Model:
    content = read_bytes(path)
    try:
        saved = json.loads(content)
        require_version(saved, FORMAT, FORMAT_VERSION, path)
        return Model.from_json(saved)
    except NewerFormat:
        raise
    except DAMAGE as error:
        raise InputError(tr("{path} is damaged or is not a SplineFit model.", path=path)) from error
