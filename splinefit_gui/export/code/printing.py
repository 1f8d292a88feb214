"""What all languages print alike: the scalar formulas around the steps, lists of numbers and the opening comment."""

import json
import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.export.program import Program
from splinefit_gui.export.provenance import provenance
from splinefit_gui.expressions.printing import Notation
from splinefit_gui.models.operations import Expression
from splinefit_gui.models.scaling import LARGEST_EXPONENT, Scale
from splinefit_gui.models.support import Cells, Support

ACTIVATIONS = {
    None: "{z}",
    "tanh": "{tanh}({z})",
    "logsig": "{half} + {half} * {tanh}({half} * {z})",
    "softplus": "{max}({z}, 0) + {log}(1 + {exp}(-{abs}({z})))",
    "relu": "{max}({z}, 0)",
    # Of a squared distance, which rounding can leave just below zero
    "gaussian": "{exp}(-{half} * {z})",
    "matern32": "(1 + {sqrt}({abs}({z}))) {times} {exp}(-{sqrt}({abs}({z})))",
    "matern52": "(1 + {sqrt}({abs}({z})) + {z} / 3) {times} {exp}(-{sqrt}({abs}({z})))",
}


def require_function_name(name: str) -> None:
    """63 characters are as many as both C and MATLAB tell apart."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,62}", name):
        raise InputError(tr("“{name}” cannot name a function. Use a letter, then letters, digits or _.", name=name))


def literal(value: float) -> str:
    """The shortest digits that give the same double."""
    return repr(float(value))


@dataclass(frozen=True)
class Dialect:
    functions: str  # this language's spellings of: log exp max min abs tanh sqrt
    element: Callable[[str, int], str]  # of a vector, counted from 0
    number: Callable[[float], str] = literal
    half: str = "0.5"
    equals: str = "=="
    times: str = "*"  # of two vectors, element by element

    def _fill(self, formula: str, **fields: str | float) -> str:
        names = dict(zip(("log", "exp", "max", "min", "abs", "tanh", "sqrt"), self.functions.split(), strict=True))
        texts = {key: value if isinstance(value, str) else self.number(value) for key, value in fields.items()}
        return (
            formula.format(**names, **texts, half=self.half, times=self.times).replace("- -", "+ ").replace("+ -", "- ")
        )

    def activation(self, name: str | None, z: str) -> str:
        return self._fill(ACTIVATIONS[name], z=z)

    def scaled(self, scale: Scale, k: int) -> str:
        """Input `k` on `scale`, in the order of operations of Scale.to_scaled."""
        x = self.element("x", k)
        if scale.codes:
            tests = (f"{place} * ({x} {self.equals} {literal(code)})" for place, code in enumerate(scale.codes, 1))
            # The product keeps a missing value missing.
            return f"{' + '.join(tests)} - 1 + 0 * {x}"
        if scale.log_floor:
            x = self._fill("{log}({max}({x}, {floor})) + {min}({x} / {floor} - 1, 0)", x=x, floor=scale.log_floor)
        u = self._fill("({x} - {centre}) * {gain}", x=x, centre=scale.centre, gain=1 / scale.spread)
        return self._fill("{min}({max}({u}, -1), 1)", u=u) if scale.is_clipped else u

    def inputs(self, program: Program) -> list[str]:
        scaling = program.model.scaling
        return [self.scaled(scaling.inputs[k], k) for k in scaling.used]

    def support_inputs(self, support: Support) -> list[str]:
        """The vector s, which the supported regions work with."""
        return [self.scaled(scale, k) for k, scale in enumerate(support.scales)]

    def gaps(self, support: Support) -> list[tuple[str, str, str]]:
        """For each switch: the input, and the ends of the open interval that it must not be in."""
        return [
            (self.element("x", k), self.number(support.gap(k)[0]), self.number(support.gap(k)[1]))
            for k in support.switches
        ]

    def level_tests(self, support: Support) -> list[str]:
        """Conditions that must all hold: each level is known, and was measured so far."""
        tests = [f"{self.element('s', k)} >= 0" for k in support.categories]
        for category, code, k, low, high in support.reaches:
            x, is_level = self.element("x", k), f"({self.element('x', category)} {self.equals} {literal(code)})"
            # Not (at this level, and too low or too high), in arithmetic that every language spells alike
            tests.append(f"2 * {is_level} + ({x} < {self.number(low)}) + ({x} > {self.number(high)}) < 3")
        return tests

    def cell(self, region: Cells, rounded_down: str) -> str:
        """The place, from 0, of s in the region's digits. `rounded_down` is a formula that rounds {} down."""
        count = len(region.supported)
        clamped = (
            self._fill("{min}({max}({s}, 0), {last})", s=self.element("s", k), last=str(count - 1))
            for k in region.inputs
        )
        return f" * {count} + ".join(map(rounded_down.format, clamped))

    def outputs(self, program: Program) -> list[str]:
        scaling, formulas = program.model.scaling, []
        for output, (scale, terms) in enumerate(zip(scaling.outputs, program.sums, strict=True)):
            parts = [
                ("" if share == 1 else f"{self.number(share)} * ") + self.element(source, k)
                for share, source, k in terms
            ]
            total = " + ".join(parts) or program.constants[output]
            if (bounds := program.model.bounds) is not None:
                total = self._fill(
                    "{min}({max}({y}, {low}), {high})", y=total, low=bounds[0, output], high=bounds[1, output]
                )
            y = self._fill("({total}) * {spread} + {centre}", total=total, spread=scale.spread, centre=scale.centre)
            if scale.log_floor:
                y = self._fill("{exp}({min}({y}, {most}))", y=y, most=LARGEST_EXPONENT)
            if math.isfinite(scaling.lower_limit):
                y = self._fill("{max}({y}, {to})", y=y, to=scaling.lower_limit)
            if math.isfinite(scaling.upper_limit):
                y = self._fill("{min}({y}, {to})", y=y, to=scaling.upper_limit)
            formulas.append(y)
        return formulas


def wrapped(items: Iterable[str], indent: str = "    ", ending: str = "") -> str:
    """Items with commas, on indented lines of about 110 characters."""
    lines = [""]
    for item in items:
        if lines[-1] and len(lines[-1]) + len(item) > 104:
            lines.append("")
        lines[-1] += item + ", "
    return f"{ending}\n".join(indent + line.rstrip() for line in lines).removesuffix(",")


def quoted(name: str) -> str:
    """A name that is safe within a one-line comment: it cannot break the line or end it with a backslash."""
    return json.dumps("".join(letter if letter.isprintable() else " " for letter in name), ensure_ascii=False)


def harmless(sentence: str) -> str:
    """Safe as a line of a comment. In C, a last ??/ would join the next line to it, as a backslash does."""
    return quoted(sentence)[1:-1].rstrip("\\/ ")


def comment(mark: str, lines: Iterable[str]) -> str:
    return "\n".join(f"{mark} {line}".rstrip() for line in lines)


def description(program: Program, element: Callable[[str, int], str], usage: Sequence[str]) -> list[str]:
    model = program.model
    ranges = zip(model.inputs, model.support.low, model.support.high, strict=True)
    equations = [quoted(Notation().print(step.tree)) for step in program.operations if isinstance(step, Expression)]
    kind = "an equation" if equations else model.core.label.replace("×", "x")
    inputs = []
    for k, (name, low, high) in enumerate(ranges):
        if name in model.categories:
            inputs.append(f"  {element('x', k)}  {quoted(name)}, as a code. Any other stands for an average level.")
            inputs += [f"          {code:.15g} for {quoted(label)}" for label, code in model.categories[name].items()]
        else:
            inputs.append(f"  {element('x', k)}  {quoted(name)}, {low:.12g} to {high:.12g}")
    return [
        *map(harmless, provenance(model, f"A model ({kind})")),
        *(f"The equation is {text}." for text in dict.fromkeys(equations)),
        "",
        *usage,
        "",
        "All values are in the data's own units; dates are seconds since 1970.",
        *inputs,
        *(f"  {element('y', k)}  {quoted(name)}" for k, name in enumerate(model.outputs)),
        *(f"{quoted(name)} was calculated as {quoted(text)}." for name, text in model.formulas.items()),
    ]
