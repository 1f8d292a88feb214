"""How an equation's error changes with its parameters."""

from typing import NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.fitting.samples import Samples
from splinefit_gui.models.cores.equation import Equation

_STEPS = 61
_SHOWN_ERRORS = 5  # standard errors on either side


class ParameterMap(NamedTuple):
    across: Array
    up: Array
    errors: Array  # (across, up)


def reaches(core: Equation, u: Array, output: int) -> Array:
    """For each parameter, a change that moves the curve by about half its height."""
    with np.errstate(all="ignore"):
        heights = np.nan_to_num(core.predict(u)[:, output], posinf=0, neginf=0)
        reach = (np.ptp(heights) or np.abs(heights).max()) / 2 / np.abs(core.sensitivities(u)[:, output]).max(axis=0)
    sizes = np.abs(core.values[output])
    return np.where((reach > 0) & np.isfinite(reach), reach, np.where(sizes > 0, sizes, 1))


def parameter_map(
    core: Equation, rows: Samples, output: int, pair: tuple[int, int], errors: Array, path: Array
) -> ParameterMap:
    """The RMSE over two parameters, with the others held. It takes in their standard `errors`, and the `path` nearby."""
    centre, reach, axes = core.values[output], reaches(core, rows.u, output), []
    near = path[(np.abs(path - centre) <= 4 * reach)[:, pair].all(axis=1)]
    for k in pair:
        half = min(_SHOWN_ERRORS * errors[k], 4 * reach[k]) if errors[k] > 1e-6 * reach[k] else reach[k]
        low, high = near[:, k].min(initial=centre[k] - half), near[:, k].max(initial=centre[k] + half)
        axes.append(np.linspace(low - (high - low) / 10, high + (high - low) / 10, _STEPS))
    across, up = (core.parameters[k] for k in pair)
    table = np.empty((_STEPS, _STEPS))
    with np.errstate(all="ignore"):
        for line, value in zip(table, axes[0].tolist(), strict=True):
            checkpoint()
            misses = core.varied(rows.u, output, {across: value, up: axes[1][:, None]}) - rows.y[:, output]
            line[:] = np.sqrt(np.average(misses**2, axis=-1, weights=rows.weights))
    return ParameterMap(axes[0], axes[1], table)
