"""What the benchmarks share."""

import statistics
import time

import numpy as np


def timed(function, repeats=5):
    """The median time of `function` after one call to warm up, and its last result."""
    function()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return statistics.median(times), result


def franke(points):
    x, y = 9 * points[..., 0], 9 * points[..., 1]
    return (
        0.75 * np.exp(-((x - 2) ** 2 + (y - 2) ** 2) / 4)
        + 0.75 * np.exp(-((x + 1) ** 2) / 49 - (y + 1) / 10)
        + 0.5 * np.exp(-((x - 7) ** 2 + (y - 3) ** 2) / 4)
        - 0.2 * np.exp(-((x - 4) ** 2) - (y - 7) ** 2)
    )


def noisy_franke(rows, noise=0.05, seed=0):
    random = np.random.default_rng(seed)
    x = random.random((rows, 2))
    return x, franke(x) + noise * random.standard_normal(rows)


def rmse(errors):
    return float(np.sqrt(np.mean(np.square(errors))))
