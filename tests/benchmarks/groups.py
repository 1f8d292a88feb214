"""Many groups beside a loop of lmfit (`pip install lmfit`), many outputs beside separate fits, and the memory."""

import tracemalloc

import lmfit
import numpy as np
import pandas as pd
from timing import timed

from splinefit_gui import fit, fit_groups

X = np.linspace(0, 5, 50)


def decays(count):
    random = np.random.default_rng(0)
    truth = random.uniform([1, 0.3, 0], [5, 2, 2], (count, 3))
    y = truth[:, :1] * np.exp(-truth[:, 1:2] * X) + truth[:, 2:] + random.normal(0, 0.05, (count, len(X)))
    return truth, y, pd.DataFrame({"g": np.repeat(np.arange(count), len(X)), "x": np.tile(X, count), "y": y.ravel()})


def grouped(frame, **settings):
    return fit_groups(frame, by="g", x="x", y="y", method="equation", equation="a*exp(-k*x) + c", **settings)


def beside_lmfit():
    (truth, y, frame), model = decays(1000), lmfit.Model(lambda x, a, k, c: a * np.exp(-k * x) + c)
    starts = [dict(zip("akc", own, strict=True)) for own in truth]
    theirs, peers = timed(lambda: [model.fit(own, x=X, **start) for own, start in zip(y, starts, strict=True)], 3)
    for settings in ({"validation": 0}, {}):
        ours, results = timed(lambda settings=settings: grouped(frame, **settings), 3)
        squares = np.array([each.report["train_rmse"] ** 2 * len(X) for each in results.values()])
        excess = np.max(squares / [peer.chisqr for peer in peers] - 1)
        print(
            f"1,000 groups, {settings}: {ours:.2f} s, lmfit {theirs:.2f} s: {theirs / ours:.1f}x, excess {excess:.0e}"
        )


def outputs():
    y = decays(48)[1]
    for method in ("auto", "spline"):
        together = timed(lambda method=method: fit(X, y.T, method), 3)[0]
        apart = timed(lambda method=method: [fit(X, own, method) for own in y], 3)[0]
        print(f"48 outputs, {method}: {together:.2f} s, separately {apart:.2f} s")


def memory():
    for count in (250, 1000, 4000):
        frame = decays(count)[2]
        tracemalloc.start()
        grouped(frame, validation=0)
        print(f"{count} groups: at most {tracemalloc.get_traced_memory()[1] / count / 1000:.0f} kB each")
        tracemalloc.stop()


if __name__ == "__main__":
    beside_lmfit()
    outputs()
    memory()
