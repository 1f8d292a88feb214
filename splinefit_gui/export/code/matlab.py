"""A function file for MATLAB and Octave, with no toolbox."""

import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.base.paths import PathLike, write_text
from splinefit_gui.export.code import printing
from splinefit_gui.export.code.equations import Language, identifiers
from splinefit_gui.export.program import Program
from splinefit_gui.expressions.functions import NAMED
from splinefit_gui.models.operations import Expression, Formulas, Layer, Spline
from splinefit_gui.models.support import Balls

_MATLAB = printing.Dialect("log exp max min abs tanh sqrt", lambda name, k: f"{name}(:, {k + 1})", times=".*")
_EQUATIONS = Language(
    {"cbrt": "nthroot({0}, 3)", "^": "({0} .^ {1})", "if": "splinefit_if"},
    "double({})",
    signs={"*": ".*", "/": "./", "!=": "~="},
)

_KEYWORDS = [
    "break",
    "case",
    "catch",
    "classdef",
    "continue",
    "do",
    "else",
    "elseif",
    "end",
    "endfor",
    "endfunction",
    "endif",
    "endwhile",
    "for",
    "function",
    "global",
    "if",
    "otherwise",
    "parfor",
    "persistent",
    "return",
    "spmd",
    "switch",
    "try",
    "until",
    "while",
]
# Those that the file calls, itself or through interp1, and those that the caller's own code can least do without.
_FUNCTIONS = [
    "abs",
    "all",
    "any",
    "assert",
    "diff",
    "disp",
    "double",
    "error",
    "exp",
    "false",
    "feval",
    "find",
    "floor",
    "interp1",
    "isempty",
    "isequal",
    "isfinite",
    "kron",
    "length",
    "log",
    "max",
    "mean",
    "mfilename",
    "min",
    "nargin",
    "NaN",
    "numel",
    "ones",
    "plot",
    "repmat",
    "reshape",
    "size",
    "sort",
    "sqrt",
    "sum",
    "tanh",
    "true",
    "zeros",
]

_SPLINE = """
function total = splinefit_spline(u, knots, degrees, strides, coefficients)
    index = ones(size(u, 1), 1);
    products = index;
    for k = 1:numel(degrees)
        [first, values] = splinefit_basis(u(:, k), knots{k}, degrees(k));
        old = repmat(1:size(index, 2), 1, degrees(k) + 1);
        new = kron(0:degrees(k), ones(1, size(index, 2)));
        index = index(:, old) + (first + new) * strides(k);
        products = products(:, old) .* values(:, new + 1);
    end
    total = sum(products .* reshape(coefficients(index), size(index)), 2);
end

function [first, values] = splinefit_basis(u, knots, degree)
% The first non-zero B-spline (from 0) and the values of all that are, continued linearly past the ends.
    breaks = knots(degree + 1:end - degree);
    clamped = min(max(u, breaks(1)), breaks(end));
    first = min(interp1(breaks, (0:numel(breaks) - 1)', clamped, 'previous'), numel(breaks) - 2);
    values = ones(numel(u), degree + 1);
    for level = 1:degree
        at = clamped + (level == degree) * degree * (u - clamped);
        carry = 0;
        for r = 1:level
            low = knots(first + degree + r + 1 - level);
            high = knots(first + degree + r + 1);
            share = values(:, r) .* (at - low) ./ (high - low);
            values(:, r) = carry + (values(:, r) - share);
            carry = share;
        end
        values(:, level + 1) = carry;
    end
end
"""
_CHOICE = """
function y = splinefit_if(test, y, other)
    none = zeros(size(test + y + other));
    y = y + none;
    other = other + none;
    y(test + none == 0) = other(test + none == 0);
end
"""


def _matrix(name: str, values: Array) -> str:
    """A vector becomes a column."""
    numbers = printing.wrapped(map(printing.literal, values.ravel(order="F")), ending=" ...")
    return f"{name} = reshape([ ...\n{numbers}], {len(values)}, []);"


def _layer(step: Layer) -> list[str]:
    lines = [_matrix("weights", step.weights.T), f"{step.name} = [{step.source}, ones(rows, 1)] * weights;"]
    if step.activation:
        lines.append(f"{step.name} = {_MATLAB.activation(step.activation, step.name)};")
    return lines


def _spline(step: Spline) -> list[str]:
    return [
        "knots = {};",
        *(_matrix(f"knots{{{k}}}", knots) for k, knots in enumerate(step.knots, 1)),
        _matrix("coefficients", step.coefficients.ravel()),
        f"{step.name} = splinefit_spline({step.source}, knots, {list(step.degrees)}, {step.strides}, coefficients);",
    ]


def _expression(step: Expression) -> list[str]:
    given = ", ".join(_MATLAB.element("u", k) for k in range(len(step.inputs)))
    return [
        f"{step.name} = zeros(rows, 1) + splinefit_{step.name}({given});",
        f"{step.name}(imag({step.name}) ~= 0) = NaN;  % where the equation is undefined, MATLAB gives complex numbers",
        f"{step.name} = real({step.name});",
    ]


def _equation(step: Expression) -> str:
    names = identifiers([*step.inputs, *step.parameters])
    lines = [f"{names[name]} = {value!r};" for name, value in step.parameters.items()]
    body = textwrap.indent("\n".join([*lines, f"result = {_EQUATIONS.write(step, names)};"]), "    ")
    return f"\nfunction result = splinefit_{step.name}({', '.join(names[name] for name in step.inputs)})\n{body}\nend"


def _formulas(step: Formulas) -> list[str]:
    lines = [f"{step.name}(:, {k}) = {text};" for k, text in enumerate(_EQUATIONS.values(step, _MATLAB.element), 1)]
    return [f"{step.name} = zeros(rows, {len(lines)});", *lines]


_PRINTERS: dict[type, Callable[[Any], list[str]]] = {
    Layer: _layer,
    Spline: _spline,
    Expression: _expression,
    Formulas: _formulas,
}


def _predict(program: Program) -> list[str]:
    model = program.model
    return [
        f"known = all(isfinite(x(:, {[k + 1 for k in model.scaling.used]})), 2);",
        f"u = zeros(rows, {len(model.scaling.used)});",
        *(f"u(:, {k}) = {formula};" for k, formula in enumerate(_MATLAB.inputs(program), 1)),
        "u(~known, :) = 0;",
        *(line for step, printer in program.paired(_PRINTERS, "MATLAB") for line in printer(step)),
        f"y = zeros(rows, {len(model.outputs)});",
        *(f"y(:, {k}) = {formula};" for k, formula in enumerate(_MATLAB.outputs(program), 1)),
        "y(~known, :) = NaN;",
    ]


def _in_balls(region: Balls) -> list[str]:
    turning = [] if region.turn is None else [_matrix("turn", region.turn), "s = s * turn;"]
    return [
        *turning,
        _matrix("centres", region.centres),
        _matrix("radii", region.radii),
        "nearby = false(rows, 1);",
        "for k = 1:numel(radii)",
        "    nearby = nearby | sum((s - centres(k, :)) .^ 2, 2) <= radii(k) ^ 2;",
        "end",
        "in_range = in_range & nearby;",
    ]


def _in_range(program: Program) -> list[str]:
    support = program.model.support
    lines = [_matrix("low", support.low[None]), _matrix("high", support.high[None])]
    lines.append("in_range = all(x >= low & x <= high, 2);")
    lines += [f"in_range = in_range & ({x} <= {start} | {x} >= {end});" for x, start, end in _MATLAB.gaps(support)]
    if support.needs_scaled:
        lines.append("s = x;")
        lines += [f"s(:, {k}) = {formula};" for k, formula in enumerate(_MATLAB.support_inputs(support), 1)]
    lines += [f"in_range = in_range & ({test});" for test in _MATLAB.level_tests(support)]
    for region in support.regions:
        if isinstance(region, Balls):
            lines += _in_balls(region)
        else:
            digits = printing.wrapped((f"'{part}'" for part in textwrap.wrap(region.digits, 96)), ending=" ...")
            position = _MATLAB.cell(region, "floor({})")
            lines += [f"mask = ([ ...\n{digits}] == '1')';", f"in_range = in_range & mask({position} + 1);"]
    return lines


def _check(program: Program) -> str:
    x, y, inside = program.test_points
    lines = [
        *map(_matrix, ("x", "expected", "inside", "ranges"), (x, y, inside, program.output_ranges[None])),
        "[y, in_range] = feval(mfilename, x);",
        "y = max(max(abs(y - expected) ./ ranges));",
        "assert(y <= 1e-9 && isequal(in_range, inside == 1), 'The results differ from those of SplineFit.');",
        "return",
    ]
    return "if nargin == 0\n" + textwrap.indent("\n".join(lines), "    ") + "\nend"


def write(program: Program, path: PathLike) -> None:
    name, inputs = Path(path).stem, len(program.model.inputs)
    printing.require_function_name(name)
    if name in _KEYWORDS or name in (*_FUNCTIONS, *NAMED, "imag", "real", "nthroot"):
        raise InputError(
            tr("“{name}” is a word of MATLAB's own, which the file would hide. Choose another name.", name=name)
        )
    usage = [
        f"[y, in_range] = {name}(x) takes one row of x for each point.",
        f"{name}() checks itself against SplineFit's own results, and returns the error as a share of the range.",
    ]
    shape = "x = x(:);" if inputs == 1 else f"assert(size(x, 2) == {inputs}, 'x needs {inputs} columns.');"
    body = [_check(program), shape, "x = double(x);", "rows = size(x, 1);", "", *_predict(program)]
    equations = [_equation(step) for step in program.operations if isinstance(step, Expression)]
    parts = [
        f"function [y, in_range] = {name}(x)",
        printing.comment("%", printing.description(program, _MATLAB.element, usage)),
        textwrap.indent("\n".join([*body, "", *_in_range(program)]), "    "),
        "end",
        *equations,
        _CHOICE if any("splinefit_if" in text for text in (*equations, *body)) else "",
        _SPLINE if program.has(Spline) else "",
    ]
    write_text(path, "\n".join(parts))
