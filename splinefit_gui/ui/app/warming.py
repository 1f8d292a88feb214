"""Getting ready for the first fit. On a first launch, another process compiles the kernels while this one builds the window."""

import gc
from contextlib import suppress
from pathlib import Path

from splinefit_gui import __version__
from splinefit_gui.base import processes
from splinefit_gui.base.paths import user_folder


def _mark() -> Path:
    return user_folder("cache") / "kernels" / f"{__version__}.compiled"


def start_compiler() -> None:
    with suppress(OSError):
        _mark().parent.mkdir(parents=True, exist_ok=True)
        if not _mark().exists():
            processes.compiler = processes.start_own("warm-up")


def warm_up() -> int:
    """Load what a first fit and its picture need."""
    import numpy as np

    from splinefit_gui.models.cores.basis import Axis
    from splinefit_gui.models.cores.bspline import BSpline

    x = np.linspace(0, 1, 12)
    BSpline((Axis(x, 1),), x).predict_grid([x])  # first, since the window would wait for these
    from splinefit_gui.api.fitting import fit

    fit(x, np.sin(9 * x), "spline", grid=6, validation=0)
    gc.freeze()  # see `launching`
    with suppress(OSError):
        _mark().touch()
    return 0
