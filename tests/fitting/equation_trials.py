"""Made-up measurements of known equations, in all kinds of units."""

from typing import NamedTuple

import numpy as np

from splinefit_gui import fit
from splinefit_gui.expressions.equation import read_equation
from splinefit_gui.expressions.library import LIBRARY
from splinefit_gui.expressions.tree import Evaluator


class Law(NamedTuple):
    given: str  # what the user would type
    text: str
    typical: tuple
    inputs: int = 1
    shifts: bool = False  # whether a shifted x gives a curve of the same family
    scales: bool = True  # likewise for other units of x and y
    spread: float = 0.25


_SHIFTING = ("poly", "line", "broken", "rational", "exponential", "decay", "double", "logistic", "boltzmann", "gompertz",
             "gaussian", "sloped", "lorentzian", "voigt", "fourier", "sine", "damped", "surface", "spot")  # fmt: skip
_IN_KELVIN = ("thermistor-beta", "steinhart-hart")
LIBRARY_LAWS = [
    Law(
        entry.name, entry.filled([(-1, 1)] * entry.inputs), tuple(entry.typical), entry.inputs,
        entry.name.startswith(_SHIFTING), entry.name not in _IN_KELVIN, 0.1 if entry.group == "Peaks" else 0.25,
    )
    for entry in LIBRARY
]  # fmt: skip
TYPED_LAWS = [
    Law(text, text, typical, 2 if "x2" in text else 1, shifts)
    for text, typical, shifts in (
        ("a*tanh((x - b)/c) + d", (2, 5, 1, 1), True),
        ("a*erf((x - m)/s) + b", (2, 4, 1.5, 3), True),
        ("a*atan(k*(x - c)) + b", (1, 2, 6, 0.5), True),
        ("A/sqrt((1 - (x/f)^2)^2 + (2*z*x/f)^2)", (1, 5, 0.08), False),
        ("a*x^b*exp(-c*x)", (3, 2, 0.8), False),
        ("a/(x^5*(exp(b/x) - 1))", (500, 12), False),
        ("a*exp(-(ln(x/m))^2/(2*s^2))/x", (4, 3, 0.5), False),
        ("a*sin(w1*x + p1) + b*sin(w2*x + p2)", (2, 1.7, 0.3, 1, 4.3, 1), False),
        ("a*sin(w*x + r*x^2 + p)", (2, 1, 0.1, 0.5), False),
        ("a*sin(k*(x - c))/(k*(x - c)) + b", (3, 2.5, 5, 1), True),
        ("a*(exp(x/v) - 1) + x/r", (0.01, 1.6, 5), False),
        ("if(x < t, a, a + b*(1 - exp(-(x - t)/tau)))", (3, 1, 2, 1.5), True),
        ("a*(q + (x - c)/g)^2/(1 + ((x - c)/g)^2)", (1, 1.5, 5, 0.6), True),
        ("a*ln(1 + b*x) + c", (2, 1.5, 1), False),
        ("a*cosh((x - b)/c) + d", (1, 4, 2.5, 2), True),
        ("a*x/(b + x) + c*x/(d + x)", (2, 0.3, 4, 6), False),
        ("A/(1 + v*exp(-k*(x - m)))^(1/v)", (3, 0.5, 1, 4), True),
        ("a*exp(-b*x1)*sin(c*x2) + d", (2, 0.3, 1.2, 1), False),
        ("V*x1/(K*(1 + x2/I) + x1)", (3, 1, 4), False),
    )
]


class Trial(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    truth: np.ndarray


def draw(law, random, rows=None, units=True, noise=None):
    """The curve is made for x up to 10, and then measured in other units, from another zero."""
    rows = rows or int(random.integers(60, 300))
    names = ("x",) if law.inputs == 1 else ("x1", "x2")
    reading, x = read_equation(law.text, names), random.uniform(0.1, 10, (rows, law.inputs))
    values = np.array(law.typical) * np.exp(random.uniform(-law.spread, law.spread, len(law.typical)))
    known = dict(zip((*names, *reading.parameters), (*x.T, *values.tolist()), strict=True))
    truth = Evaluator([reading.tree])(known)[0]
    if units and law.shifts and random.random() < 0.5:
        x = x + 10 ** random.uniform(2, 6)
    if units and law.scales:
        x, truth = x * 10 ** random.uniform(-12, 12, law.inputs), truth * 10 ** random.uniform(-12, 12)
    return Trial(x, truth + (noise or 10 ** random.uniform(-3, -1)) * truth.std() * random.standard_normal(rows), truth)


def reaches_the_truth(law, trial):
    model = fit(trial.x, trial.y, method="equation", equation=law.given, validation=0).model
    return np.sum((model.predict(trial.x) - trial.y) ** 2) <= np.sum((trial.truth - trial.y) ** 2)


def is_among_first_three(law, trial):
    """Or an equivalent is: an entry with no more parameters, whose curve lies within a third of the noise of this one's."""
    board = fit(trial.x, trial.y, method="equation", validation=0).summary.leaderboard
    first = [entry for entry in board if entry.method == "equation"][:3]
    if law.given in (entry.label for entry in first):
        return True

    def curve(name):
        return fit(trial.x, trial.y, method="equation", equation=name, validation=0).model.predict(trial.x)

    own, noise = curve(law.given), np.std(trial.y - trial.truth)
    return any(entry.size <= len(law.typical) and np.std(curve(entry.label) - own) < noise / 3 for entry in first)
