"""A Python module that needs only NumPy."""

import textwrap
from collections.abc import Callable
from typing import Any

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.paths import PathLike, write_text
from splinefit_gui.export.code import printing
from splinefit_gui.export.code.equations import Language, identifiers
from splinefit_gui.export.program import Program
from splinefit_gui.expressions.functions import TRIGONOMETRIC
from splinefit_gui.models.cores.paper import ON_LINE
from splinefit_gui.models.operations import CellMeans, Expression, Formulas, Layer, Spline
from splinefit_gui.models.support import Balls

_NUMPY = printing.Dialect(
    "np.log np.exp np.maximum np.minimum np.abs np.tanh np.sqrt", lambda name, k: f"{name}[:, {k}]"
)
_EQUATIONS = Language(
    {
        **{f"a{name}": f"np.arc{name}" for name in TRIGONOMETRIC},
        **{name: f"np.vectorize(math.{name}, otypes=[float])" for name in ("erf", "erfc")},
        "atan2": "np.arctan2", "min": "np.minimum", "max": "np.maximum", "^": "np.power", "if": "np.where",
    },
    "np.where({}, 1.0, 0.0)",
    "np.{}".format,
)  # fmt: skip
_USAGE = [
    "predict(x) and in_range(x) take an array of shape (rows, inputs), or a single point.",
    "Run this file to check it against SplineFit's own results.",
]

_ROWS = """
def _rows(x):
    x = np.atleast_1d(np.asarray(x, float))
    if x.ndim == 1:
        x = x[:, None] if len(INPUTS) == 1 else x[None, :]
    if x.ndim != 2 or x.shape[1] != len(INPUTS):
        raise ValueError("x needs a column for each of " + ", ".join(INPUTS))
    return x
"""

_HELPERS = {
    Spline: '''
def _basis(u, knots, degree):
    """The first non-zero B-spline and the values of all that are, continued linearly past the ends."""
    clamped = np.clip(u, knots[degree], knots[-degree - 1])
    first = np.searchsorted(knots[degree + 1 : -degree - 1], clamped, "right")
    values = [1.0]
    for level in range(1, degree + 1):
        at = clamped if level < degree else clamped + degree * (u - clamped)
        carry = 0.0
        for r in range(level):
            low, high = knots[first + degree + r + 1 - level], knots[first + degree + r + 1]
            share = values[r] * (at - low) / (high - low)
            values[r], carry = carry + (values[r] - share), share
        values.append(carry)
    return first, values


def _spline(u, knots, degrees, coefficients):
    bases = [_basis(*axis) for axis in zip(u.T, knots, degrees)]
    total = np.zeros(len(u))
    for offsets in np.ndindex(*(degree + 1 for degree in degrees)):
        term = coefficients[tuple(first + r for (first, _), r in zip(bases, offsets))]
        for (_, values), r in zip(bases, offsets):
            term = term * values[r]
        total += term
    return total[:, None]
''',
    CellMeans: f'''
def _paper(u, x_nodes, y_nodes, jump, weights, on_line={ON_LINE}):
    """Inside: the mean of the outputs at the cell's corners. Outside: the hidden layer times the nearest column."""

    def hidden(x):
        offsets = x[:, None] - x_nodes[1:-1]
        cubes = np.where(jump & (np.abs(offsets) <= on_line), 1, np.maximum(offsets, 0) ** 3)
        return np.hstack([np.vander(x, 4, increasing=True), cubes])

    corners = np.tensordot(hidden(x_nodes), weights, 1)
    i, j = np.searchsorted(x_nodes[1:-1], u[:, 0] + on_line), np.searchsorted(y_nodes[1:-1], u[:, 1] + on_line)
    y = (corners[i, j] + corners[i + 1, j] + corners[i, j + 1] + corners[i + 1, j + 1]) / 4
    low, high = np.array([x_nodes[[0, -1]], y_nodes[[0, -1]]]).T
    outside = ((u < low - on_line) | (u > high + on_line)).any(axis=1)
    nearest = np.searchsorted((y_nodes[1:] + y_nodes[:-1]) / 2, u[outside, 1] + on_line)
    y[outside] = np.einsum("rn,nro->ro", hidden(u[outside, 0]), weights[:, nearest])
    return y
''',
}

_NAMED_LEVELS = """
def _with_codes(x):
    if np.asarray(x).dtype.kind not in "OU":
        return x
    x = np.array(x, object, order="C")
    for name, codes in LEVELS.items():
        column = x.reshape(-1, len(INPUTS))[:, INPUTS.index(name)]
        column[:] = [codes.get(c, min(0, *codes.values()) - 1) if isinstance(c, str) else c for c in column]
    return x
"""

_CHECK = """
if __name__ == "__main__":
    error = np.max(np.abs(predict(TEST_X).reshape(TEST_Y.shape) - TEST_Y) / OUTPUT_RANGES)
    print(f"Largest error: {error:.1e} of the output's range")
    raise SystemExit(0 if error <= 1e-9 and (in_range(TEST_X) == TEST_IN_RANGE).all() else 1)
"""


def _array(name: str, values: Array) -> str:
    shape = f".reshape{values.shape}" if values.ndim > 1 else ""
    return f"{name} = np.array([\n{printing.wrapped(map(repr, values.ravel().tolist()))}\n]){shape}"


Printed = tuple[dict[str, Array], list[str]]  # an operation's tables and its statements


def _layer(step: Layer, table: str) -> Printed:
    lines = [f"{step.name} = {step.source} @ {table}[:, :-1].T + {table}[:, -1]"]
    if step.activation:
        lines.append(f"{step.name} = {_NUMPY.activation(step.activation, step.name)}")
    return {table: step.weights}, lines


def _spline(step: Spline, table: str) -> Printed:
    knots = {f"{table}_KNOTS{k}": values for k, values in enumerate(step.knots)}
    call = f"_spline({step.source}, [{', '.join(knots)}], {list(step.degrees)}, {table})"
    return {**knots, table: step.coefficients}, [f"{step.name} = {call}"]


def _cell_means(step: CellMeans, table: str) -> Printed:
    tables = {f"{table}_X": step.x_nodes, f"{table}_Y": step.y_nodes, table: step.weights}
    return tables, [f"{step.name} = _paper(u, {table}_X, {table}_Y, {step.jump}, {table})"]


def _expression(step: Expression, _: str) -> Printed:
    return {}, [f"{step.name} = np.zeros((len(x), 1)) + _{step.name}(*u.T[:, :, None])"]


def _formulas(step: Formulas, _: str) -> Printed:
    lines = [f"{step.name}[:, {k}] = {text}" for k, text in enumerate(_EQUATIONS.values(step, _NUMPY.element))]
    quietly = ['with np.errstate(all="ignore"):', *("    " + line for line in lines)] if lines else []
    return {}, [f"{step.name} = np.empty((len(x), {len(lines)}))", *quietly]


def _equation(step: Expression) -> str:
    names = identifiers([*step.inputs, *step.parameters])
    lines = [f"{names[name]} = np.float64({value!r})" for name, value in step.parameters.items()]
    body = "\n".join([*lines, 'with np.errstate(all="ignore"):', f"    return {_EQUATIONS.write(step, names)}"])
    return f"def _{step.name}({', '.join(names[name] for name in step.inputs)}):\n{textwrap.indent(body, '    ')}"


_PRINTERS: dict[type, Callable[[Any, str], Printed]] = {
    Layer: _layer,
    Spline: _spline,
    CellMeans: _cell_means,
    Expression: _expression,
    Formulas: _formulas,
}


def _function(name: str, purpose: str, lines: list[str]) -> str:
    body = "\n".join([f'"""{purpose}"""', "x = _rows(x)", *lines])
    return f"def {name}(x):\n{textwrap.indent(body, '    ')}"


def _predict(program: Program, statements: list[str]) -> str:
    model = program.model
    lines = [f"u = np.empty((len(x), {len(model.scaling.used)}))"]
    lines += [f"u[:, {k}] = {formula}" for k, formula in enumerate(_NUMPY.inputs(program))]
    lines += ["known = np.isfinite(u).all(axis=1)", "u[~known] = 0", *statements]
    lines += [f"y = np.empty((len(x), {len(model.outputs)}))"]
    lines += [f"y[:, {k}] = {formula}" for k, formula in enumerate(_NUMPY.outputs(program))]
    lines += ["y[~known] = np.nan", "return y[:, 0]" if model.flat_output else "return y"]
    return _function(
        "predict", f"Predictions, of shape {'(rows,)' if model.flat_output else '(rows, outputs)'}.", lines
    )


def _in_range(program: Program) -> tuple[list[str], str]:
    support = program.model.support
    tables = [_array("_LOW", support.low), _array("_HIGH", support.high)]
    lines = ["inside = ((x >= _LOW) & (x <= _HIGH)).all(axis=1)"]
    lines += [f"inside &= ({x} <= {start}) | ({x} >= {end})" for x, start, end in _NUMPY.gaps(support)]
    if support.needs_scaled:
        lines += ["x = np.where(inside[:, None], x, _LOW)", "s = np.empty(x.shape)"]
        lines += [f"s[:, {k}] = {formula}" for k, formula in enumerate(_NUMPY.support_inputs(support))]
    lines += [f"inside &= {test}" for test in _NUMPY.level_tests(support)]
    for number, region in enumerate(support.regions):
        if isinstance(region, Balls):
            tables += [_array("_CENTRES", region.centres), _array("_RADII", region.radii)]
            if region.turn is not None:
                tables.append(_array("_TURN", region.turn))
                lines.append("s = s @ _TURN")
            lines.append("inside &= np.any([((s - c) ** 2).sum(axis=1) <= r * r for c, r in zip(_CENTRES, _RADII)], 0)")
        else:
            digits = "\n".join(f'    "{part}"' for part in textwrap.wrap(region.digits, 96))
            tables.append(f'_MASK{number} = np.array(list(\n{digits}\n)) == "1"')
            lines.append(f"inside &= _MASK{number}[{_NUMPY.cell(region, '{}.astype(int)')}]")
    purpose = "Whether each row lies in the region that the data supports."
    return tables, _function("in_range", purpose, [*lines, "return inside"])


def write(program: Program, path: PathLike) -> None:
    steps = [printer(step, "_" + step.name.upper()) for step, printer in program.paired(_PRINTERS, "Python")]
    regions, in_range = _in_range(program)
    tests = dict(zip(("TEST_X", "TEST_Y", "TEST_IN_RANGE"), program.test_points, strict=True))
    arrays = {name: np.asarray(values) for tables, _ in steps for name, values in tables.items()}
    arrays |= tests | {"OUTPUT_RANGES": program.output_ranges}
    opening = printing.comment("#", printing.description(program, _NUMPY.element, _USAGE))
    equations = [_equation(step) for step in program.operations if isinstance(step, Expression)]
    imports = "import numpy as np"
    if any("(math." in text for text in equations):
        imports = "import math\n\n" + imports
    codes = {name: dict(own) for name, own in program.model.categories.items()}
    levels = f"\nLEVELS = {codes!r}" if codes else ""
    parts = [
        f"{opening}\n\n{imports}\n\nINPUTS = {program.model.inputs!r}\nOUTPUTS = {program.model.outputs!r}{levels}",
        *equations,
        _predict(program, [line for _, lines in steps for line in lines]),
        in_range,
        *([_ROWS.replace("asarray(x,", "asarray(_with_codes(x),"), _NAMED_LEVELS] if codes else [_ROWS]),
        *(code for kind, code in _HELPERS.items() if program.has(kind)),
        "\n".join([*regions, *(_array(name, values) for name, values in arrays.items())]),
        _CHECK,
    ]
    write_text(path, "\n\n\n".join(part.strip() for part in parts) + "\n")
