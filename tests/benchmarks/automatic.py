"""How long Auto takes, how honest its validation figure is, and how well the spline's bands cover."""

import statistics
import time

import numpy as np
from timing import franke, rmse

from splinefit_gui import fit
from splinefit_gui.data.dataset import from_arrays
from splinefit_gui.fitting.driver import Request, run


def random_function(inputs, random):
    """A sum of waves and one bump, of random size and place."""
    waves, phases = random.normal(size=(inputs, 4)) * 5 / np.sqrt(inputs), random.uniform(0, 6.3, 4)
    centre, width = random.random(inputs), random.uniform(0.08, 0.4) * np.sqrt(inputs)
    return lambda x: np.sin(x @ waves + phases).sum(axis=1) / 2 + np.exp(-((x - centre) ** 2).sum(axis=1) / width**2)


def problem(rows, inputs, noise, seed):
    random = np.random.default_rng(seed)
    function, x = random_function(inputs, random), random.random((rows + 5000, inputs))
    y = function(x) + noise * random.standard_normal(len(x))
    return x[:rows], y[:rows], x[rows:], y[rows:], function


def speed(rows, inputs):
    x, y, fresh, _, function = problem(rows, inputs, 0.1, 0)
    start, first = time.perf_counter(), None
    for update in run(from_arrays(x, y), Request(), lambda: 1 << 30):
        first = first or (update.model and time.perf_counter() - start)
        model = update.model
    print(
        f"{rows:>9,} x {inputs}: first fit {first:.2f} s, done {time.perf_counter() - start:.1f} s, error {rmse(model.predict(fresh) - function(fresh)):.4f}, {model.core.label}"
    )


def honesty(name, rows, method, **settings):
    ratios = []
    for seed in range(150 if settings else 60):
        x, y, fresh, measured, _ = problem(rows, 1 if settings else 1 + seed % 3, 0.15, seed)
        result = fit(x, y, method, **settings)
        errors = (result.model.predict(fresh) - measured)[result.model.in_range(fresh)]
        ratios.append(result.report["validation_rmse"] / rmse(errors))
    print(f"{name}, {rows} rows: reported / true error, median {statistics.median(ratios):.3f}")


def coverage():
    shares = {1: [], 2: []}
    for seed in range(120):
        inputs = 1 + seed % 2
        x, y, fresh, _, function = problem(
            (100, 300, 1000)[seed % 3] * inputs, inputs, (0.05, 0.2)[seed // 6 % 2], seed
        )
        low, high = fit(x, y, "spline", validation=0).model.band(fresh)
        shares[inputs].append(np.mean((low <= function(fresh)) & (function(fresh) <= high)))
    print(f"95% bands cover the truth: curves {np.mean(shares[1]):.1%}, surfaces {np.mean(shares[2]):.1%}")


if __name__ == "__main__":
    warm = np.random.default_rng(0).random((40_000, 2))
    fit(warm, franke(warm), "spline")
    coverage()
    for size in (
        (500, 1),
        (500, 2),
        (500, 3),
        (500, 8),
        (2000, 2),
        (2000, 3),
        (2000, 8),
        (10_000, 8),
        (10**6, 2),
        (10**6, 8),
    ):
        speed(*size)
    honesty("auto", 50, "auto")
    honesty("auto", 300, "auto")
    honesty("spline", 50, "spline")
    honesty("bp", 50, "bp")
    honesty("spline through the noise", 50, "spline", smoothing=0, degree=1)
    honesty("cubic spline through the noise", 200, "spline", smoothing=0)
