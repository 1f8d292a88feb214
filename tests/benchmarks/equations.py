"""Equations with no starting values: a million rows beside SciPy, the library's ranking, and how often it is right."""

import sys
from functools import partial
from pathlib import Path

import numpy as np
from scipy.optimize import curve_fit
from timing import timed

from splinefit_gui import fit

sys.path.insert(0, str(Path(__file__).parents[2]))
from tests.fitting.equation_trials import LIBRARY_LAWS, TYPED_LAWS, draw, is_among_first_three, reaches_the_truth

LARGE = {
    "A*exp(-k*x) + c": (lambda x, a, k, c: a * np.exp(-k * x) + c, (3, 0.5, 1)),
    "y0 + A*exp(-(x - m)^2/(2*s^2))": (
        lambda x, y0, a, m, s: y0 + a * np.exp(-((x - m) ** 2) / (2 * s**2)),
        (1, 3, 4, 0.7),
    ),
    "A*exp(-k*x)*sin(w*x + p)": (lambda x, a, k, w, p: a * np.exp(-k * x) * np.sin(w * x + p), (2, 0.3, 3, 0.5)),
    "b + (t - b)/(1 + (C/x)^n)": (lambda x, b, t, c, n: b + (t - b) / (1 + (c / x) ** n), (1, 4, 3, 2.5)),
}


def large():
    random = np.random.default_rng(0)
    x = random.uniform(0.1, 10, 1_000_000)
    for text, (law, truth) in LARGE.items():
        y = law(x, *truth) + random.normal(0, 0.05, len(x))
        ours, theirs = partial(fit, x, y, method="equation", equation=text), partial(curve_fit, law, x, y, truth)
        squares = np.sum((ours().model.predict(x) - y) ** 2) / np.sum((law(x, *theirs()[0]) - y) ** 2)
        times = [timed(each)[0] for each in (ours, partial(ours, validation=0), theirs)]
        print(
            f"{text}: {times[0]:.3f} s, {times[1]:.3f} s untested, curve_fit {times[2]:.3f} s; squares x {squares:.9f}"
        )


def ranking():
    times = []
    for k, law in enumerate(LIBRARY_LAWS[::5]):
        trial = draw(law, np.random.default_rng(k), 200)
        times.append(timed(partial(fit, trial.x, trial.y, method="equation"), 1)[0])
    print(f"The library on 200 rows: median {np.median(times):.2f} s, most {max(times):.2f} s")


def share(holds, laws, seeds, **options):
    missed = [
        law.given
        for seed in seeds
        for k, law in enumerate(laws)
        if not holds(law, draw(law, np.random.default_rng([seed, k]), **options))
    ]
    print(f"{holds.__name__}: {len(laws) * len(seeds) - len(missed)} of {len(laws) * len(seeds)}", *missed)


if __name__ == "__main__":
    large()
    ranking()
    if "--shares" in sys.argv:
        share(reaches_the_truth, LIBRARY_LAWS + TYPED_LAWS, range(100, 120))
        share(is_among_first_three, LIBRARY_LAWS, range(100, 103), rows=200, units=False)
