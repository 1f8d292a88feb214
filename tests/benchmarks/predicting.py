"""`splinefit predict` on a million rows, start-up included, beside a script of pandas and SciPy."""

import subprocess
import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from timing import franke

from splinefit_gui import fit

PEER = """
import numpy as np, pandas as pd
from scipy.interpolate import NdBSpline
knots = np.r_[0, 0, 0, np.linspace(0, 1, 18), 1, 1, 1]
spline = NdBSpline((knots, knots), np.random.default_rng(0).random((20, 20)), 3)
frame = pd.read_csv("data.csv")
frame["z"] = spline(frame.to_numpy())
frame.to_csv("theirs.csv", index=False)
"""


def main():
    x = np.random.default_rng(0).random((1_000_000, 2))
    frame = pd.DataFrame(x, columns=["a", "b"])
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(Path(folder, "data.csv"), index=False, float_format="%.6f")
        noisy = franke(x[:5000]) + np.random.default_rng(1).normal(0, 0.05, 5000)
        fit(frame[:5000], noisy, "spline", grid=20).model.save(Path(folder, "model.json"))
        ours = ["-m", "splinefit_gui", "predict", "model.json", "data.csv", "--out", "ours.csv"]
        for name, words in (("with bands", ours), ("no bands", [*ours, "--band", "none"]), ("peer", ["-c", PEER])):
            run = partial(subprocess.run, [sys.executable, *words], cwd=folder, check=True)
            print(f"{name}: {min(timeit.repeat(run, number=1, repeat=2)):.2f} s")


if __name__ == "__main__":
    main()
