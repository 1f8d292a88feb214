"""One C99 file: no allocation, no state, and only <math.h>."""

import textwrap
from collections.abc import Callable
from typing import Any

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.base.paths import PathLike, write_text
from splinefit_gui.export.code import printing
from splinefit_gui.export.code.equations import Language, identifiers
from splinefit_gui.export.code.single import float_error
from splinefit_gui.export.program import Program
from splinefit_gui.expressions.tree import names_in
from splinefit_gui.models.operations import Expression, Formulas, Layer, Spline
from splinefit_gui.models.support import Balls

_DOUBLE = printing.Dialect("log exp fmax fmin fabs tanh sqrt", "{}[{}]".format)
_FLOAT = printing.Dialect("logf expf fmaxf fminf fabsf tanhf sqrtf", "{}[{}]".format, half="0.5f")
_EQUATIONS = Language(
    {"abs": "fabs", "min": "fmin", "max": "fmax", "round": "nearbyint", "^": "pow", "if": "({0} != 0 ? {1} : {2})"},
    "({} ? 1.0 : 0.0)",
)
_MOST_FLOAT_ERROR = 0.01  # of an output's range
_TYPES = {"double": np.float64, "float": np.float32, "unsigned char": np.uint8}

# In these templates $ stands for the prefix and REAL for the type.
_LAYER = """
// Each neuron's weights are followed by its bias.
static void $_layer(const REAL *weights, const REAL *in, int inputs, REAL *out, int neurons)
{
    for (int i = 0; i < neurons; i++, weights += inputs + 1) {
        REAL sum = weights[inputs];
        for (int j = 0; j < inputs; j++) sum += weights[j] * in[j];
        out[i] = sum;
    }
}
"""
_BASIS = """
// Fills in the non-zero B-splines at u, continued linearly past the ends, and returns the index of the first.
static long $_basis(const REAL *knots, long count, int degree, REAL u, REAL *values)
{
    long cell = degree, end = count - degree - 1;
    const REAL clamped = u < knots[cell] ? knots[cell] : u > knots[end] ? knots[end] : u;
    while (end - cell > 1) {
        const long middle = (cell + end) / 2;
        if (clamped < knots[middle]) end = middle; else cell = middle;
    }
    values[0] = 1;
    for (int level = 1; level <= degree; level++) {
        const REAL at = level < degree ? clamped : clamped + (REAL)degree * (u - clamped);
        REAL carry = 0;
        for (int r = 0; r < level; r++) {
            const REAL low = knots[cell + r + 1 - level], high = knots[cell + r + 1];
            const REAL share = values[r] * (at - low) / (high - low);
            values[r] = carry + (values[r] - share);
            carry = share;
        }
        values[level] = carry;
    }
    return cell - degree;
}
"""


class CFile:
    """The constant tables of a C file, and their size."""

    def __init__(self, prefix: str, precision: str) -> None:
        printing.require_function_name(prefix)
        if precision not in ("double", "float"):
            raise InputError(tr("The precision must be “double” or “float”."))
        self.prefix, self.real = prefix, precision
        self.tables: list[str] = []
        self.size = 0

    def table(self, name: str, values: Array, kind: str | None = None) -> str:
        """Declare a table, and return its name."""
        kind = kind or self.real
        with np.errstate(over="ignore"):
            stored: Array = values.astype(_TYPES[kind]).ravel()
        if not np.isfinite(stored).all():
            raise InputError(tr("The numbers are too large for float. Use double."))
        self.size += stored.nbytes
        suffix = "f" if kind == "float" else ""
        numbers = printing.wrapped(str(value) + suffix for value in stored)
        self.tables.append(f"static const {kind} {self.prefix}_{name}[{stored.size}] = {{\n{numbers}\n}};")
        return f"{self.prefix}_{name}"

    def require_wide_double(self, low: Array, high: Array) -> str:
        """On some small processors a double is only a float, which cannot tell apart inputs such as timestamps."""
        is_needed = bool((np.maximum(np.abs(low), np.abs(high)) > 100 * (high - low))[high > low].any())
        check = '#if DBL_DIG < 15\n#error "This model needs a 64-bit double."\n#endif'
        return f"#include <float.h>\n{check}" if is_needed or self.real == "double" else ""

    def narrowed(self, formula: str) -> str:
        """A double, as the file's own type."""
        return f"(float)({formula})" if self.real == "float" else formula

    def fill(self, template: str) -> str:
        return template.strip().replace("REAL", self.real).replace("$", self.prefix)


def braced(opening: str, lines: list[str], apart: str = " ") -> str:
    return f"{opening}{apart}{{\n".lstrip() + textwrap.indent("\n".join(lines), "    ") + "\n}"


def _layer(step: Layer, file: CFile) -> list[str]:
    name, (neurons, width) = step.name, step.weights.shape
    weights = file.table(name, step.weights)
    lines = [
        f"{file.real} {name}[{neurons}];",
        f"{file.prefix}_layer({weights}, {step.source}, {width - 1}, {name}, {neurons});",
    ]
    if step.activation:
        formula = (_FLOAT if file.real == "float" else _DOUBLE).activation(step.activation, f"{name}[i]")
        lines.append(f"for (int i = 0; i < {neurons}; i++) {name}[i] = {formula};")
    return lines


def _spline(step: Spline, file: CFile) -> list[str]:
    lines = [f"{file.real} {', '.join(f'b{k}[{degree + 1}]' for k, degree in enumerate(step.degrees))};"]
    for k, (knots, degree) in enumerate(zip(step.knots, step.degrees, strict=True)):
        table = file.table(f"{step.name}_knots{k}", knots)
        lines.append(
            f"const long first{k} = {file.prefix}_basis({table}, {len(knots)}, {degree}, {step.source}[{k}], b{k});"
        )
    index = " + ".join(f"(first{k} + i{k}) * {stride}" for k, stride in enumerate(step.strides)).removesuffix(" * 1")
    loops: list[str] = []
    term = f"{file.table(step.name, step.coefficients)}[{index}]"
    for k, degree in reversed(list(enumerate(step.degrees))):
        loop = braced(f"for (int i{k} = 0; i{k} <= {degree}; i{k}++)", [*loops, f"sum{k} += b{k}[i{k}] * {term};"])
        loops, term = [f"{file.real} sum{k} = 0;", loop], f"sum{k}"
    return [f"{file.real} {step.name}[1];", braced("", [*lines, *loops, f"{step.name}[0] = sum0;"])]


def _expression(step: Expression, file: CFile) -> list[str]:
    given = ", ".join(f"x[{k}]" for k, name in enumerate(step.inputs) if name in names_in(step.tree))
    return [f"const double {step.name}[1] = {{{file.prefix}_{step.name}({given})}};"]


def _equation(step: Expression, file: CFile) -> str:
    """In double at either precision: it has no tables to shrink."""
    names = identifiers([*step.inputs, *step.parameters])
    taken = ", ".join(f"double {names[name]}" for name in step.inputs if name in names_in(step.tree)) or "void"
    lines = [f"const double {names[name]} = {value!r};" for name, value in step.parameters.items()]
    return braced(
        f"static double {file.prefix}_{step.name}({taken})", [*lines, f"return {_EQUATIONS.write(step, names)};"], "\n"
    )


def _formulas(step: Formulas, file: CFile) -> list[str]:
    lines = [
        f"{step.name}[{k}] = {file.narrowed(text)};" for k, text in enumerate(_EQUATIONS.values(step, _DOUBLE.element))
    ]
    return [f"{file.real} {step.name}[{max(len(lines), 1)}] = {{0}};", *lines]


_PRINTERS: dict[type, Callable[[Any, CFile], list[str]]] = {
    Layer: _layer,
    Spline: _spline,
    Expression: _expression,
    Formulas: _formulas,
}


def _predict(program: Program, file: CFile) -> list[str]:
    used, lines = program.model.scaling.used, ["(void)x;"]
    if used:
        unknown = " || ".join(f"!isfinite(x[{k}])" for k in used)
        lines = [braced(f"if ({unknown})", [f"for (int i = 0; i < {len(program.sums)}; i++) y[i] = NAN;", "return;"])]
    if used and not all(isinstance(step, Expression) for step in program.operations):
        # Scaling stays in double: a float cannot tell timestamps that are a minute apart.
        lines += [f"{file.real} u[{len(used)}];"]
        lines += [f"u[{k}] = {file.narrowed(formula)};" for k, formula in enumerate(_DOUBLE.inputs(program))]
    for step, printer in program.paired(_PRINTERS, "C"):
        lines += printer(step, file)
    return lines + [f"y[{k}] = {formula};" for k, formula in enumerate(_DOUBLE.outputs(program))]


def _in_balls(region: Balls, file: CFile) -> list[str]:
    count, inputs = region.centres.shape
    centres, radii = file.table("centres", region.centres, "double"), file.table("radii", region.radii, "double")
    lines, point = [], "s"
    if region.turn is not None:
        turn, point = file.table("turn", region.turn, "double"), "z"
        each = f"for (int k = 0; k < {inputs}; k++) z[k] += s[i] * {turn}[i * {inputs} + k];"
        lines = [f"double z[{inputs}] = {{0}};", braced(f"for (int i = 0; i < {inputs}; i++)", [each])]
    gap = [f"const double gap = {point}[k] - {centres}[i * {inputs} + k];", "square += gap * gap;"]
    ball = [
        "double square = 0;",
        braced(f"for (int k = 0; k < {inputs}; k++)", gap),
        f"nearby = square <= {radii}[i] * {radii}[i];",
    ]
    search = braced(f"for (int i = 0; i < {count} && !nearby; i++)", ball)
    return [*lines, "int nearby = 0;", search, "if (!nearby) return 0;"]


def _in_range(program: Program, file: CFile) -> list[str]:
    support = program.model.support
    low, high = file.table("low", support.low, "double"), file.table("high", support.high, "double")
    lines = [
        braced(
            f"for (int i = 0; i < {len(support.low)}; i++)",
            [f"if (!(x[i] >= {low}[i] && x[i] <= {high}[i])) return 0;"],
        )
    ]
    lines += [f"if ({x} > {start} && {x} < {end}) return 0;" for x, start, end in _DOUBLE.gaps(support)]
    if support.needs_scaled:
        lines.append(f"double s[{len(support.low)}];")
        lines += [f"s[{k}] = {formula};" for k, formula in enumerate(_DOUBLE.support_inputs(support))]
    lines += [f"if (!({test})) return 0;" for test in _DOUBLE.level_tests(support)]
    for number, region in enumerate(support.regions):
        if isinstance(region, Balls):
            lines += _in_balls(region, file)
        else:
            bits = file.table(f"mask{number}", np.packbits(region.supported, bitorder="little"), "unsigned char")
            lines.append(f"const int bit{number} = {_DOUBLE.cell(region, '(int){}')};")
            lines.append(f"if (!(({bits}[bit{number} / 8] >> (bit{number} % 8)) & 1)) return 0;")
    return [*lines, "return 1;"]


def _self_test(program: Program, prefix: str, tolerance: float) -> str:
    x, y, inside = program.test_points
    file = CFile("test", "double")
    for name, values in (("x", x), ("y", y), ("inside", inside), ("ranges", program.output_ranges)):
        file.table(name, values)
    outputs = y.shape[1]
    close = f"fabs(y[k] - test_y[i * {outputs} + k]) <= {tolerance:.1e} * test_ranges[k]"
    checks = [
        f"double y[{outputs}];",
        f"{prefix}_predict(test_x + i * {x.shape[1]}, y);",
        f"if ({prefix}_in_range(test_x + i * {x.shape[1]}) != test_inside[i]) return 1;",
        braced(f"for (int k = 0; k < {outputs}; k++)", [f"if (!({close})) return 1;"]),
    ]
    main = braced(
        "int main(void)", [*file.tables, braced(f"for (int i = 0; i < {len(x)}; i++)", checks), "return 0;"], "\n"
    )
    return f"#ifdef {prefix.upper()}_SELF_TEST\n{main}\n#endif"


def write(program: Program, path: PathLike, prefix: str, precision: str) -> list[str]:
    file = CFile(prefix, precision)
    if program.has(Expression):
        file.real = "double"
    functions = {
        f"void {prefix}_predict(const double *x, double *y)": _predict(program, file),
        f"int {prefix}_in_range(const double *x)": _in_range(program, file),
    }
    notes = [tr("The constant tables take {size:,} bytes.", size=file.size)]
    usage = [
        f"{prefix}_predict writes the outputs to y. {prefix}_in_range tells whether the data supports x.",
        f"With -D{prefix.upper()}_SELF_TEST, this is a program that returns 0 if it matches SplineFit's own results.",
        f"The constant tables take {file.size} bytes.",
    ]
    tolerance = 1e-9
    if precision == "float" and program.has(Expression):
        notes.append(tr("An equation is worked out in double at either precision."))
    elif precision == "float":
        error = float_error(program)
        if error > _MOST_FLOAT_ERROR:
            raise InputError(tr("This model needs more digits than float has. Use double."))
        tolerance = max(1e-5, 4 * error)
        notes.append(tr("In float, the largest error found is {error:.1e} of the output's range.", error=error))
        usage.append(f"In float, the largest error found is {error:.1e} of the output's range.")
    helpers = [code for kind, code in ((Layer, _LAYER), (Spline, _BASIS)) if program.has(kind)]
    parts = [
        printing.comment("//", printing.description(program, _DOUBLE.element, usage)),
        "#include <math.h>",
        file.require_wide_double(program.model.support.low, program.model.support.high),
        "\n".join(f"{signature};" for signature in functions),
        "\n".join(file.tables),
        *map(file.fill, helpers),
        *(_equation(step, file) for step in program.operations if isinstance(step, Expression)),
        *(braced(signature, lines, "\n") for signature, lines in functions.items()),
        _self_test(program, prefix, tolerance),
    ]
    write_text(path, "\n\n".join(filter(None, parts)) + "\n")
    return notes
