"""The spline network beside mgcv (Debian: r-cran-mgcv, libopenblas0) and SciPy."""

import subprocess
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
from scipy.interpolate import NdBSpline, RectBivariateSpline
from timing import franke, noisy_franke, rmse, timed

from splinefit_gui import fit

# bam's defaults (cubic regression basis, one thread of its own) were its fastest here.
# Prints the median time of three fits, then writes the predictions.
MGCV = """
suppressMessages(library(mgcv))
read <- function(name, columns) matrix(readBin(name, "double", 1e8), ncol = columns, byrow = TRUE)
rows <- setNames(as.data.frame(read("rows", 3)), c("x", "y", "z"))
times <- numeric(3)
for (k in 1:3) times[k] <- system.time(
  model <- bam(z ~ te(x, y, k = c(20, 20)), data = rows, discrete = TRUE))[["elapsed"]]
cat(median(times))
writeBin(as.vector(predict(model, setNames(as.data.frame(read("fresh", 2)), c("x", "y")))), "predicted")
"""


def scattered(rows):
    x, y = noisy_franke(rows)
    fresh = np.random.default_rng(1).random((20_000, 2))
    with tempfile.TemporaryDirectory() as folder:
        np.column_stack([x, y]).tofile(Path(folder, "rows"))
        fresh.tofile(Path(folder, "fresh"))
        theirs = float(subprocess.run(["Rscript", "-e", MGCV], cwd=folder, capture_output=True, check=True).stdout)
        their_error = rmse(np.fromfile(Path(folder, "predicted")) - franke(fresh))
    print(f"{rows:>9,} rows: mgcv {theirs * 1e3:.0f} ms, error {their_error:.5f}")
    for name, settings in (("20x20", {"grid": "20x20", "validation": 0}), ("defaults", {})):
        ours, result = timed(lambda: fit(x, y, "spline", **settings))  # noqa: B023
        print(
            f"  {name:>9}: {ours * 1e3:.0f} ms, error {rmse(result.model.predict(fresh) - franke(fresh)):.5f}: {theirs / ours:.1f}x"
        )


def interpolation():
    axis = np.linspace(0, 1, 2000)
    values = franke(np.stack(np.meshgrid(axis, axis, indexing="ij"), axis=-1))
    ours, result = timed(lambda: fit((axis, axis), values, "spline", smoothing=0, validation=0))
    theirs, spline = timed(lambda: RectBivariateSpline(axis, axis, values))
    points = np.random.default_rng(0).random((1000, 2))
    gap = np.abs(result.model.predict(points) - spline.ev(*points.T)).max()
    print(
        f"2000x2000 grid: {ours * 1e3:.0f} ms, SciPy {theirs * 1e3:.0f} ms: {theirs / ours:.1f}x, differing by {gap:.0e}"
    )


def evaluation(name, axis):
    values = franke(np.stack(np.meshgrid(axis, axis, indexing="ij"), axis=-1))
    model, spline = (
        fit((axis, axis), values, "spline", smoothing=0, validation=0).model,
        RectBivariateSpline(axis, axis, values),
    )
    general = NdBSpline(spline.get_knots(), spline.get_coeffs().reshape(values.shape), 3)
    points = np.random.default_rng(0).random((1_000_000, 2))
    ours, predicted = timed(lambda: model.predict(points), 9)
    theirs = min(timed(lambda: spline.ev(*points.T), 3)[0], timed(lambda: general(points), 3)[0])
    gap = np.abs(predicted - general(points)).max()
    print(
        f"1e6 points, {name} knots: {ours * 1e3:.1f} ms, SciPy {theirs * 1e3:.0f} ms: {theirs / ours:.1f}x, differing by {gap:.0e}"
    )


def tolerance():
    seconds, result = timed(
        lambda: fit("y*sin(x+y)*exp(-y^2)+1", domain="x=-1:1,y=-1:1", method="spline", tolerance=1e-10)
    )
    print(
        f"tolerance 1e-10: {seconds * 1e3:.0f} ms, {result.report['model']}, largest error {result.report['validation_max_error']:.1e}"
    )


def ten_million():
    x, y = noisy_franke(10_000_000)
    seconds, _ = timed(lambda: fit(x, y, "spline"), 1)
    tracemalloc.start()
    fit(x, y, "spline")
    share = 1 + tracemalloc.get_traced_memory()[1] / (x.nbytes + y.nbytes)
    print(f"1e7 rows: {seconds:.1f} s, at most {share:.2f}x the arrays' memory, themselves included")


if __name__ == "__main__":
    for count in (10**3, 10**4, 10**5, 10**6):
        scattered(count)
    interpolation()
    evaluation("even", np.linspace(0, 1, 50))
    evaluation("uneven", np.linspace(0, 1, 50) ** 2)
    tolerance()
    ten_million()
