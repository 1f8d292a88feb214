"""Equations by name. An entry is only a text: it gets the same search as one that is typed.

Two fields keep a text's digits where the data lies far from zero. `{t}` is x, or x less its start; `{u}` is x, or x
centred and scaled. Either is plain x wherever that is accurate, so that the parameters mean what they usually do.
"""

import math
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from splinefit_gui.base.language import phrase, tr

_MOST_LOST_DIGITS = 5
_LARGEST_POWER = 60  # of ten, up or down, that a term may reach
_FAR = 5  # spans from zero

POLYNOMIALS, RATIONALS, EXPONENTIALS = phrase("Polynomials"), phrase("Rationals and powers"), phrase("Exponentials")
GROWTH, PEAKS, WAVES = phrase("Growth and dose-response"), phrase("Peaks"), phrase("Waves")
LAWS, SURFACES = phrase("Enzymes and physical laws"), phrase("Two inputs")


class Entry(NamedTuple):
    name: str
    group: str
    label: str  # a phrase, which may hold {count}
    text: str
    typical: Sequence[float]  # values that show its shape for x from 0.1 to 10, in the order of the text
    order: int = 1  # its degree, or its number of terms
    kelvin: str = ""  # "x" or "y", if that must be an absolute temperature

    @property
    def title(self) -> str:
        return tr(self.label, count=self.order)

    @property
    def inputs(self) -> int:
        return 2 if self.group == SURFACES else 1

    def filled(self, spans: Sequence[tuple[float, float]]) -> str:
        names = ["x"] if self.inputs == 1 else ["x1", "x2"]
        fields = {f"u{name[1:]}": _centred(name, *span, self.order) for name, span in zip(names, spans, strict=True)}
        return self.text.format(**fields, t=shifted(names[0], *spans[0]))


def _less(name: str, value: float, span: float) -> str:
    value = round(value, 1 - math.floor(math.log10(span)))
    return f"({name} {'-' if value > 0 else '+'} {abs(value):.15g})" if value else name


def shifted(name: str, low: float, high: float) -> str:
    return _less(name, low, high - low) if 0 < _FAR * (high - low) < min(abs(low), abs(high)) else name


def _centred(name: str, low: float, high: float, degree: int) -> str:
    if high <= low:
        return name
    size = max(abs(low), abs(high))
    keeps_digits = degree * math.log10(4 * size / (high - low)) <= _MOST_LOST_DIGITS
    stays_in_range = degree * abs(math.log10(size)) < _LARGEST_POWER
    if keeps_digits and stays_in_range:
        return name
    return f"({_less(name, (low + high) / 2, high - low)}/{(high - low) / 2:.2g})"


def _times(base: str, power: int) -> str:
    return {0: "", 1: f"*{base}"}.get(power, f"*{base}^{power}")


def _polynomial(degree: int) -> Entry:
    text = " + ".join(f"a{k}{_times('{u}', k)}" for k in range(degree + 1))
    # The start of a sine's series, for one wiggle more with each degree
    typical = [(0.2 + 0.055 * degree) ** k / math.factorial(k) * (1, 1, -1, -1)[k % 4] for k in range(degree + 1)]
    return Entry(f"poly{degree}", POLYNOMIALS, phrase("Polynomial of degree {count}"), text, typical, degree)


def _surface(degree: int) -> Entry:
    powers = [(total - j, j) for total in range(degree + 1) for j in range(total + 1)]
    text = " + ".join(f"a{i}{j}{_times('{u1}', i)}{_times('{u2}', j)}" for i, j in powers)
    typical = [(-1) ** (i + 2 * j + i * j) * 0.35 ** (i + j) / math.factorial(max(i, j)) for i, j in powers]
    return Entry(f"surface{degree}", SURFACES, phrase("Surface of degree {count}"), text, typical, degree)


def _fourier(count: int) -> Entry:
    terms = [f"a{k}*cos({k}*w*{{t}}) + b{k}*sin({k}*w*{{t}})".replace("(1*", "(") for k in range(1, count + 1)]
    typical = [1, 1, 1.3, 0.8, *(0.9 / k * sign for k in range(2, count + 1) for sign in (0.6, -1))]
    return Entry(
        f"fourier{count}",
        WAVES,
        phrase("Fourier series, {count} harmonics"),
        " + ".join(["a0", *terms]),
        typical,
        count,
    )


def _peaks(name: str, label: str, shape: str, sloped: bool = False) -> Callable[[int], Entry]:
    def entry(count: int) -> Entry:
        marks = [""] if count == 1 else list(map(str, range(1, count + 1)))
        text = " + ".join(["y0 + s*{t}" if sloped else "y0", *(shape.replace("#", mark) for mark in marks)])
        typical = [0.5, 0.15] if sloped else [0.5]
        for k in range(count):
            typical += [3.0 - k % 2, 10 * (k + 0.9) / (count + 0.9), 1.1 / (count + 0.5)]  # height, place and width
            if "eta" in shape:
                typical.append(0.5)
        return Entry(f"{name}{count}", PEAKS, label, text, typical, count)

    return entry


_GAUSSIAN, _LORENTZIAN = "A#*exp(-(x - mu#)^2/(2*sigma#^2))", "A#/(1 + ((x - mu#)/gamma#)^2)"
_VOIGT = "A#*(2^(-((x - mu#)/w#)^2)*(1 - eta#) + eta#/(1 + ((x - mu#)/w#)^2))"
# Each takes a number from 1 to its most, and the library lists some of those.
_FAMILIES: dict[str, tuple[Callable[[int], Entry], int, Sequence[int]]] = {
    "poly": (_polynomial, 20, (2, 3, 4, 5, 6, 10)),
    "gaussian": (_peaks("gaussian", phrase("Gaussian peaks: {count}"), _GAUSSIAN), 9, (1, 2, 3)),
    "sloped-gaussian": (
        _peaks("sloped-gaussian", phrase("Gaussian peaks on a slope: {count}"), _GAUSSIAN, True),
        9,
        (1,),
    ),
    "lorentzian": (_peaks("lorentzian", phrase("Lorentzian peaks: {count}"), _LORENTZIAN), 9, (1, 2)),
    "voigt": (_peaks("voigt", phrase("Pseudo-Voigt peaks: {count}"), _VOIGT), 9, (1, 2)),
    "fourier": (_fourier, 12, (2, 3)),
    "surface": (_surface, 8, (1, 2, 3, 4)),
}
_SINGLES = (
    Entry("line", POLYNOMIALS, phrase("Straight line"), "a + b*x", (1, 0.5)),
    Entry("proportional", POLYNOMIALS, phrase("Line through the origin"), "b*x", (0.5,)),
    Entry("broken-line", POLYNOMIALS, phrase("Broken line"), "y0 + b1*min(x - x0, 0) + b2*max(x - x0, 0)", (2, 0.1, 6, 1)),
    Entry("reciprocal", RATIONALS, phrase("Reciprocal"), "a + b/x", (1, 0.5)),
    Entry("rational11", RATIONALS, phrase("Rational, 1 over 1"), "(a0 + a1*{t})/(1 + b1*{t})", (4, 0.5, 0.7)),
    Entry("rational22", RATIONALS, phrase("Rational, 2 over 2"), "(a0 + a1*{t} + a2*{t}^2)/(1 + b1*{t} + b2*{t}^2)", (1, 1.5, 0.05, -0.3, 0.15)),
    Entry("power", RATIONALS, phrase("Power law"), "a*x^b", (1, 1.7)),
    Entry("power-offset", RATIONALS, phrase("Power law with an offset"), "a*x^b + c", (2, 0.4, 3)),
    Entry("logarithm", RATIONALS, phrase("Logarithm"), "a + b*ln(x)", (3, 1)),
    Entry("exponential", EXPONENTIALS, phrase("Exponential growth or decay"), "A*exp(k*{t})", (1, 0.3)),
    Entry("decay", EXPONENTIALS, phrase("Decay to a level"), "A*exp(-k*{t}) + c", (3, 0.5, 1)),
    Entry("rise", EXPONENTIALS, phrase("Rise to a plateau"), "A*(1 - exp(-k*{t}))", (3, 0.5)),
    Entry("double-decay", EXPONENTIALS, phrase("Two decays"), "A1*exp(-k1*{t}) + A2*exp(-k2*{t}) + c", (2, 0.25, 4, 2.5, 0.5)),
    Entry("stretched", EXPONENTIALS, phrase("Stretched exponential"), "A*exp(-(x/tau)^beta)", (3, 2, 0.6)),
    Entry("absorption", EXPONENTIALS, phrase("Absorption and elimination"), "A*(exp(-ke*x) - exp(-ka*x))", (4, 0.25, 1.5)),
    Entry("logistic", GROWTH, phrase("Logistic growth"), "L/(1 + exp(-k*(x - x0)))", (3, 1.2, 5)),
    Entry("boltzmann", GROWTH, phrase("Sigmoid between two levels"), "y0 + A/(1 + exp(-(x - x0)/w))", (3, -2, 5, 0.7)),
    Entry("gompertz", GROWTH, phrase("Gompertz growth"), "L*exp(-exp(-k*(x - x0)))", (3, 0.8, 3.5)),
    Entry("weibull", GROWTH, phrase("Weibull growth"), "L*(1 - exp(-(x/tau)^beta))", (3, 5, 3)),
    Entry("hill", GROWTH, phrase("Hill"), "Vmax/(1 + (K/x)^n)", (3, 3, 2.5)),
    Entry("4pl", GROWTH, phrase("Dose-response, 4 parameters"), "y0 + (yinf - y0)/(1 + (EC50/x)^n)", (1, 4, 3, 3)),
    Entry("5pl", GROWTH, phrase("Dose-response, 5 parameters"), "y0 + (yinf - y0)/(1 + (C/x)^n)^s", (1, 4, 5, 7, 0.25)),
    Entry("michaelis-menten", LAWS, "Michaelis-Menten", "Vmax*x/(Km + x)", (3, 1.5)),
    Entry("substrate-inhibition", LAWS, phrase("Substrate inhibition"), "Vmax*x/(Km + x + x^2/Ki)", (5, 1.5, 3)),
    Entry("arrhenius", LAWS, phrase("Arrhenius, x in kelvin"), "A*exp(-Ea/(8.314462618*x))", (9, 120), kelvin="x"),
    Entry("thermistor-beta", LAWS, phrase("Thermistor's resistance, x in kelvin"), "R25*exp(B*(1/x - 1/298.15))", (2, 0.4), kelvin="x"),
    Entry("steinhart-hart", LAWS, phrase("Steinhart-Hart, in kelvin"), "1/(A + B*ln(x) + C*ln(x)^3)", (0.5, 0.08, 0.01), kelvin="y"),
    Entry("sine", WAVES, phrase("Sine"), "A*sin(w*{t} + phi) + c", (2, 1.9, 0.5, 1)),
    Entry("damped-sine", WAVES, phrase("Damped sine"), "A*exp(-k*{t})*sin(w*{t} + phi) + c", (2, 0.3, 3, 0.5, 1)),
    Entry("spot", SURFACES, phrase("Gaussian spot"), "z0 + A*exp(-(x1 - mu1)^2/(2*sigma1^2) - (x2 - mu2)^2/(2*sigma2^2))", (0.5, 3, 4, 1.5, 6, 2)),
    Entry("power-product", SURFACES, phrase("Product of powers"), "a*x1^b*x2^c", (1, 0.7, 1.4)),
)  # fmt: skip
_GROUPS = (POLYNOMIALS, RATIONALS, EXPONENTIALS, GROWTH, LAWS, PEAKS, WAVES, SURFACES)
LIBRARY = sorted(
    [*_SINGLES, *(make(count) for make, _, counts in _FAMILIES.values() for count in counts)],
    key=lambda entry: _GROUPS.index(entry.group),
)


def entry_named(text: str) -> Entry | None:
    """Also those of a family that the library does not list, such as `gaussian5`."""
    name = re.sub(r"[\s_]+", "-", text.strip().lower())
    if (match := re.fullmatch(r"([a-z-]+?)-?([0-9]{0,2})", name)) and match[1] in _FAMILIES:
        make, most, _ = _FAMILIES[match[1]]
        return make(count) if 1 <= (count := int(match[2] or 1)) <= most else None
    return next((entry for entry in _SINGLES if entry.name == name), None)
