"""Error bars: each row's σ, or the scatter of rows that were measured at the same input."""

from collections.abc import Sequence

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.language import phrase
from splinefit_gui.ui.plotting.curves import Lines
from splinefit_gui.ui.plotting.plot import Plot

Series = tuple[str, Array, Array, Array | None]  # colour, and each row's input, output and σ

KINDS = {
    "": phrase("σ, for up to 200 rows"),
    "sigma": phrase("σ of each row"),
    "deviation": phrase("Mean ± SD of replicates"),
    "error": phrase("Mean ± SEM of replicates"),
    "none": phrase("None"),
}
_MOST_UNASKED = 200
_CAP = 0.006  # of the plot's width, to either side


def bars_of(kind: str, x: Array, y: Array, sigma: Array | None) -> tuple[Array, Array, Array]:
    """Their places, centres and half lengths."""
    if kind in ("deviation", "error"):
        places, owner, counts = np.unique(x, return_inverse=True, return_counts=True)
        means, kept = np.bincount(owner, y, len(places)) / counts, counts > 1
        variances = np.bincount(owner, (y - means[owner]) ** 2, len(places))[kept] / (counts[kept] - 1)
        return places[kept], means[kept], np.sqrt(variances / (counts[kept] if kind == "error" else 1))
    if sigma is None or kind == "none" or (not kind and len(x) > _MOST_UNASKED):
        return x[:0], y[:0], y[:0]
    return x, y, sigma


class ErrorBars:
    def __init__(self, plot: Plot) -> None:
        self.plot, self.lines = plot, Lines(plot, 1.1, depth=1.8)
        plot.has_error_bars = True

    def show(self, series: Sequence[Series]) -> None:
        plot, lines = self.plot, []
        cap = _CAP * np.ptp(plot.box.viewRange()[0]) * np.array([0, 0, 0, -1, 1, 0, -1, 1, 0])
        for tone, *columns in series:
            x, y, half = bars_of(plot.look.error_bars, *columns)  # type: ignore[arg-type]
            if len(x):
                low, high, gap = plot.tame(y - half), plot.tame(y + half), np.full(len(x), np.nan)
                heights = np.column_stack([low, high, gap, low, low, gap, high, high, gap])
                lines.append((tone, (plot.across.to_plot(x)[:, None] + cap).ravel(), heights.ravel()))
        self.lines.show(lines)
