"""Answers: their speed beside SciPy on the same model, and with --coverage how often their intervals hold the truth."""

import sys

import numpy as np
from scipy import integrate, optimize
from timing import timed

from splinefit_gui import fit

METHODS = {
    "auto": {},
    "spline": {},
    "kernel": {},
    "bp": {},
    "equation": {"equation": "a*exp(-((x-b)/c)^2) + d*x"},
}
RANDOM = np.random.default_rng(0)


def truth(x):
    return np.exp(-((x - 4) ** 2) / 2) + 0.1 * x


def curve(method, rows):
    x = np.linspace(0, 10, rows)
    return fit(x, truth(x) + RANDOM.normal(0, 0.02, rows), method, **METHODS[method]).model


def speed_on_curves():
    unknowns = RANDOM.uniform(0.05, 1.3, 100_000)
    for method in METHODS:
        model = curve(method, 500)
        works = {
            "solve": lambda m=model: m.solve(0.5),
            "area": lambda m=model: m.integral(1, 8),
            "quad": lambda m=model: integrate.quad(lambda x: m.predict(x)[0], 1, 8, limit=500),
            "peaks": model.peaks,
            "best": model.optimum,
            "100,000 unknowns": lambda m=model: m.solve(unknowns),
            "1,000 by brentq": lambda m=model: [
                optimize.brentq(lambda x, y=y: m.predict(x)[0] - y, 0, 4) for y in unknowns[:1000]
            ],
        }
        print(method, *(f"{name} {1000 * timed(work, 3)[0]:.1f} ms" for name, work in works.items()), sep="; ")


def speed_on_eight_inputs():
    x = RANDOM.random((1000, 8))
    y = (
        np.sin(3 * x[:, 0] * x[:, 1])
        - 3 * (x[:, 2] - 0.5) ** 2
        + x[:, 3]
        - x[:, 4] * x[:, 5]
        + RANDOM.normal(0, 0.05, 1000)
    )
    for method in ("auto", "kernel", "bp", "spline"):
        result = fit(x, y, method)
        model, (seconds, best) = result.model, timed(result.model.optimum, 3)

        def cost(points, model=model):
            return np.where(model.in_range(points.T), -model.predict(points.T), 1e3)

        box = np.column_stack([model.support.low, model.support.high])
        options = {"vectorized": True, "updating": "deferred", "polish": False, "tol": 1e-6, "rng": 0}
        peer_seconds, peer = timed(lambda c=cost, b=box, o=options: optimize.differential_evolution(c, b, **o), 1)
        chance = model.predict(model.support.sample(200_000, RANDOM)[:100_000]).max()
        print(
            f"{method}: best {best.value:.5f} in {seconds:.2f} s; SciPy {-peer.fun:.5f} in {peer_seconds:.2f} s;",
            f"random points {chance:.5f}; importance {1000 * timed(result.importance)[0]:.0f} ms",
        )


def coverage(repeats=150):
    area, top = integrate.quad(truth, 1, 8)[0], optimize.minimize_scalar(lambda x: -truth(x), (3, 4, 5)).x
    for method in METHODS:
        held = {name: [] for name in ("input", "area", "slope", "peak's place", "peak's height")}
        for _ in range(repeats):
            model, unknown = curve(method, 60), RANDOM.uniform(1.5, 3.3, 20)
            for x, roots in zip(unknown, model.solve(truth(unknown) + RANDOM.normal(0, 0.02, 20)), strict=True):
                held["input"].append(any(root.low <= x <= root.high for root in roots))
            at, peak = RANDOM.uniform(1, 9), max(model.peaks(), key=lambda each: each.prominence)
            answers = model.integral(1, 8), model.slope(at), peak.x, peak.height
            truths = area, (truth(at + 1e-6) - truth(at)) / 1e-6, top, truth(top)
            for name, answer, true in zip(list(held)[1:], answers, truths, strict=True):
                held[name].append(answer.low <= true <= answer.high)
        print(method, *(f"{name} {np.mean(values):.1%}" for name, values in held.items()), sep="; ")


if __name__ == "__main__":
    if "--coverage" in sys.argv:
        coverage()
    else:
        speed_on_curves()
        speed_on_eight_inputs()
