"""Small curves and sums of curves beside mgcv, the kernel network beside scikit-learn, and one point beside SciPy."""

import subprocess
import sys
import tempfile
import timeit
import warnings
from pathlib import Path

import numpy as np
from scipy.interpolate import make_interp_spline
from timing import rmse, timed

from splinefit_gui import fit

# Fits each set of rows in turn. Prints the median time, and writes the predictions.
MGCV = """
suppressMessages(library(mgcv))
read <- function(name, columns) as.data.frame(matrix(readBin(name, "double", 1e8), ncol = columns, byrow = TRUE))
times <- predicted <- c()
for (k in 0:({sets} - 1)) {{
  rows <- read(paste0("rows", k), {inputs} + 1)
  names(rows)[{inputs} + 1] <- "y"
  model <- {call}
  start <- Sys.time()
  model <- {call}
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
  predicted <- c(predicted, predict(model, read("fresh", {inputs})))
}}
cat(median(times))
writeBin(as.vector(predicted), "predicted")
"""


def beside_mgcv(name, call, sets, fresh, **settings):
    """`sets` holds x, y, and the truth at the `fresh` points."""
    with tempfile.TemporaryDirectory() as folder:
        for k, (x, y, _) in enumerate(sets):
            np.column_stack([x, y]).tofile(Path(folder, f"rows{k}"))
        fresh.tofile(Path(folder, "fresh"))
        script = MGCV.format(sets=len(sets), inputs=fresh.shape[1], call=call)
        theirs = float(subprocess.run(["Rscript", "-e", script], cwd=folder, capture_output=True, check=True).stdout)
        predicted = np.fromfile(Path(folder, "predicted")).reshape(len(sets), -1)
    runs = [timed(lambda x=x, y=y: fit(x, y, "spline", validation=0, **settings), 3) for x, y, _ in sets]
    ours = np.median([seconds for seconds, _ in runs])
    ratios = [
        rmse(result.model.predict(fresh) - truth) / rmse(their - truth)
        for (_, result), their, (*_, truth) in zip(runs, predicted, sets, strict=True)
    ]
    error = np.exp(np.mean(np.log(ratios)))
    print(f"{name}: {ours * 1e3:.1f} ms, mgcv {theirs * 1e3:.1f} ms: {theirs / ours:.1f}x, at {error:.2f} of its error")


def curves():
    shapes = (
        lambda x: np.sin(7 * x),
        lambda x: 2 * np.exp(-4 * x),
        lambda x: np.tanh(9 * (x - 0.4)),
        lambda x: 1 / (1 + 60 * (x - 0.6) ** 2) + x,
    )
    random, fresh = np.random.default_rng(0), np.linspace(0.03, 0.97, 500)
    for rows in (30, 300, 3000):
        sets = [(x := random.random(rows), f(x) + random.normal(0, 0.1, rows), f(fresh)) for f in shapes * 8]
        beside_mgcv(f"curve, {rows} rows", 'gam(y ~ s(V1, k = 20), data = rows, method = "REML")', sets, fresh[:, None])


def additive(x):
    return (
        np.sin(6 * x[:, 0]) + 4 * (x[:, 1] - 0.5) ** 2 + np.exp(x[:, 2]) + np.tanh(8 * x[:, 3] - 4) + x[:, 4] - x[:, 5]
    )


def sums():
    random = np.random.default_rng(0)
    fresh, terms = random.random((3000, 8)), " + ".join(f"s(V{k})" for k in range(1, 9))
    sets = [
        (x := random.random((10_000, 8)), additive(x) + random.normal(0, 0.2, len(x)), additive(fresh))
        for _ in range(5)
    ]
    beside_mgcv("sum, 10,000 x 8", f"bam(y ~ {terms}, data = rows, discrete = TRUE)", sets, fresh, terms="sum")


def kernel():
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

    random = np.random.default_rng(0)
    x, fresh = random.random((1000, 8)), random.random((3000, 8))
    y, truth = (additive(each) + np.sin(3 * each[:, 0] * each[:, 6]) for each in (x, fresh))
    y += random.normal(0, 0.2, len(y))
    peer = GaussianProcessRegressor(ConstantKernel() * Matern(np.ones(8), nu=2.5) + WhiteKernel(0.1), normalize_y=True)
    ours, result = timed(lambda: fit(x, y, "kernel", shape="matern52", validation=0))
    with warnings.catch_warnings(action="ignore"):
        theirs = timeit.timeit(lambda: peer.fit(x, y), number=1)
    error = rmse(result.model.predict(fresh) - truth) / rmse(peer.predict(fresh) - truth)
    print(
        f"kernel, 1,000 x 8: {ours:.2f} s, scikit-learn {theirs:.1f} s: {theirs / ours:.1f}x, at {error:.2f} of its error"
    )


def point():
    x = np.linspace(0, 6, 200)
    model, spline = fit(x, np.sin(x), "spline").model, make_interp_spline(x, np.sin(x))
    ours, theirs = (min(timeit.repeat(lambda f=f: f(1.234), number=10_000)) * 100 for f in (model.predict, spline))
    print(f"one point: {ours:.1f} µs, SciPy {theirs:.1f} µs: {theirs / ours:.1f}x")


if __name__ == "__main__":
    for name in sys.argv[1:] or ("curves", "sums", "kernel", "point"):
        globals()[name]()
