"""The tutorial over 10 sizes, 10 learning rates and 3 seeds, on one core and on two."""

import os
import subprocess
import sys

import numpy as np
from timing import timed

from splinefit_gui.fitting.driver import Request
from splinefit_gui.fitting.sweep import Sweep
from splinefit_gui.project.examples import EXAMPLES


def seconds():
    example = EXAMPLES["tutorial-sine"]
    values = {"hidden": list(range(4, 41, 4)), "learning_rate": np.geomspace(0.005, 0.12, 10).tolist()}
    plan = Sweep(Request("bp", {**example.settings, "epochs": 1000}), values, 3)
    return timed(lambda: list(plan.run(example.problem.dataset())), 1)[0]


if __name__ == "__main__":
    if "once" in sys.argv:
        print(seconds())
    else:
        one, two = (
            float(
                subprocess.check_output(
                    [sys.executable, __file__, "once"], env={**os.environ, "SPLINEFIT_THREADS": count}
                )
            )
            for count in "12"
        )
        print(f"300 runs: {two:.2f} s on two cores, {one:.2f} s on one: {one / two:.2f}x")
