"""A workbook of live formulas, with no macros and no function newer than Excel 2007.

Each row is one whole calculation: inputs, outputs, and then a working column for every intermediate value.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from xlsxwriter.utility import xl_col_to_name, xl_range_abs, xl_rowcol_to_cell

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.language import tr
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.base.paths import PathLike
from splinefit_gui.data.categories import are_amounts, level_name, unseen_code
from splinefit_gui.data.reading.cells import NUMBER, kind
from splinefit_gui.export.code import printing
from splinefit_gui.export.code.equations import Language, identifiers
from splinefit_gui.export.program import Program
from splinefit_gui.export.provenance import provenance
from splinefit_gui.export.sheets import (
    DATE_FORMAT,
    DAY,
    DAY_OF_1970,
    FIRST_DATE,
    Exact,
    add_notes,
    require_room,
    serial_day,
    workbook,
    write_names,
)
from splinefit_gui.models.model import Model
from splinefit_gui.models.operations import INPUTS, Expression, Formulas, Layer, Spline
from splinefit_gui.models.support import Balls
from splinefit_gui.reporting.numbers import level_of

_ROW = "@"  # stands for the row number in a formula
_FIRST_ROW = 2
_TOLERANCE = 1e-6  # of an output's range
_EQUATIONS = Language(
    {
        "log": "LN", "log2": "LOG({0},2)", "^": "POWER", "floor": "INT", "ceil": "(-INT(-{0}))", "round": "ROUND({0},0)",
        "exp": "EXP(MIN({0},700))",  # a spreadsheet has no infinity to divide by
        "cbrt": "(SIGN({0})*POWER(ABS({0}),1/3))", "atan2": "ATAN2({1},{0})", "hypot": "SQRT(SUMSQ({0},{1}))",
        "erf": "(2*NORMSDIST({0}*SQRT(2))-1)", "erfc": "(2*NORMSDIST(-{0}*SQRT(2)))",
    },
    "IF({},1,0)",
    str.upper,
    {"==": "=", "!=": "<>"},
)  # fmt: skip


class _Calculation:
    """The formulas of one row, and the sheets of numbers that they refer to."""

    def __init__(self, program: Program, book: Any, first_column: int) -> None:
        self.book, self.first_column = book, first_column
        self.weights, self.tables = book.add_worksheet("Weights"), book.add_worksheet("Tables")
        self.weight_rows = self.table_columns = 0
        self.working: list[tuple[str, str]] = []
        model = program.model
        given = [f"${xl_col_to_name(k)}{_ROW}" for k in range(len(model.inputs))]
        self.vectors = {"x": [self._input(model, name, cell) for name, cell in zip(model.inputs, given, strict=True)]}
        self.constant = cache(lambda value: self._weights("constant", [value], 0, 0))
        self.dialect = printing.Dialect(
            "LN EXP MAX MIN ABS TANH SQRT", lambda name, k: self.vectors[name][k], self.constant, equals="="
        )
        self.vectors[INPUTS] = [self._column(INPUTS, formula) for formula in self.dialect.inputs(program)]
        printers: dict[type, Callable[[Any], list[str]]] = {
            Layer: self._layer,
            Spline: self._spline,
            Expression: self._expression,
            Formulas: self._formulas,
        }
        for step, printer in program.paired(printers, "Excel"):
            self.vectors[step.name] = printer(step)
        results = [*self.dialect.outputs(program), self._in_range(program)]
        levels = [cell for name, cell in zip(model.inputs, given, strict=True) if name in model.categories]
        filled = f"COUNT({given[0]}:{given[-1]})" + "".join(f"+ISTEXT({cell})" for cell in levels)
        self.results = [f'IF({filled}<{len(given)},"",{formula})' for formula in results]

    def _input(self, model: Model, name: str, cell: str) -> str:
        """As the model takes it: a date in seconds, and a level as its code."""
        if name in model.dates:
            # Rounding undoes the error of holding a date in days, so that the data's own last date is in range.
            return self._column("seconds", f"ROUND(({cell}-{DAY_OF_1970})*{DAY},5)")
        if name not in model.categories:
            return cell
        k, levels = model.inputs.index(name) + 1, model.categories[name]
        labels = self._table(f"levels_of_input{k}", np.array(list(map(level_name, levels)), object))
        codes, unseen = self._table(f"codes_of_input{k}", np.array(list(levels.values()))), f"({unseen_code(levels)!r})"
        # MATCH would take ? and * in a name for wildcards.
        named = f"SUMPRODUCT(EXACT({labels},{cell})*({codes}-{unseen}))+{unseen}"
        # Where some labels are numbers themselves, a number that is typed can only mean one of those.
        takes_codes = are_amounts(levels) or NUMBER not in map(kind, levels)
        return self._column("code", f"IF(ISNUMBER({cell}),{cell},{named})" if takes_codes else named)

    def _formulas(self, step: Formulas) -> list[str]:
        return [self._column(step.name, text) for text in _EQUATIONS.values(step, self.dialect.element)]

    def _column(self, name: str, formula: str) -> str:
        self.working.append((name, formula))
        require_room(1, self.first_column + len(self.working))
        return f"${xl_col_to_name(self.first_column + len(self.working) - 1)}{_ROW}"

    def _weights(self, name: str, values: Any, first: int, last: int) -> str:
        """Store a row of numbers, and refer to those from `first` to `last`."""
        row = self.weight_rows
        self.weight_rows += 1
        self.weights.write_string(row, 0, name)
        for column, value in enumerate(values, 1):
            self.weights.write_number(row, column, Exact(value))
        return "Weights!" + xl_range_abs(row, first + 1, row, last + 1)

    def _table(self, name: str, values: Array) -> str:
        """Store a column under a defined name."""
        column = self.table_columns
        self.table_columns += 1
        require_room(len(values) + 1, column + 1)
        self.tables.write_string(0, column, name)
        for row, value in enumerate(values.tolist(), 1):
            if isinstance(value, str):
                self.tables.write_string(row, column, value)
            else:
                self.tables.write_number(row, column, Exact(value))
        self.book.define_name(name, "=Tables!" + xl_range_abs(1, column, len(values), column))
        return name

    def _layer(self, step: Layer) -> list[str]:
        source, neurons = self.vectors[step.source], []
        if not source:
            return [self._column(step.name, self.constant(bias)) for (bias,) in step.weights.tolist()]
        for row in step.weights:
            weights = self._weights(step.name, row, 0, len(source) - 1)
            bias = "Weights!" + xl_rowcol_to_cell(self.weight_rows - 1, len(row), True, True)
            total = f"(SUMPRODUCT({source[0]}:{source[-1]},{weights})+{bias})"
            neurons.append(self._column(step.name, self.dialect.activation(step.activation, total)))
        return neurons

    def _expression(self, step: Expression) -> list[str]:
        """Each parameter is a named cell, so that a change to it takes effect."""
        mark = step.name.removeprefix("equation").removeprefix("1")
        names = {old: new + mark for old, new in identifiers(step.parameters, strict=True).items()}
        for name, value in step.parameters.items():
            self.book.define_name(names[name], "=" + self._weights(name, [value], 0, 0))
        names |= zip(step.inputs, self.vectors["x"], strict=True)
        return [self._column(step.name, _EQUATIONS.write(step, names))]

    def _basis(self, name: str, u: str, values: Array, degree: int) -> tuple[str, list[str]]:
        knots, end = self._table(name, values), len(values) - degree
        clamped = self._column("clamped", f"MIN(MAX({u},INDEX({knots},{degree + 1})),INDEX({knots},{end}))")
        first = self._column("first", f"MAX(MIN(MATCH({clamped},{knots},1),{end - 1})-{degree + 1},0)")
        basis = ["1"]
        for level in range(1, degree + 1):
            at = clamped if level < degree else f"{clamped}+{degree}*({u}-{clamped})"
            shares = []
            for r, value in enumerate(basis):
                low, high = (f"INDEX({knots},{first}+{degree + r + 2 - back})" for back in (level, 0))
                shares.append(self._column("share", f"{value}*({at}-{low})/({high}-{low})"))
            parts = zip(["0", *shares], basis, shares, strict=False)
            basis = [*(self._column("basis", f"{carry}+{value}-{share}") for carry, value, share in parts), shares[-1]]
        return first, basis

    def _spline(self, step: Spline) -> list[str]:
        axes = enumerate(zip(self.vectors[step.source], step.knots, step.degrees, strict=True), 1)
        firsts, bases = zip(*(self._basis(f"{step.name}_knots{k}", *axis) for k, axis in axes), strict=True)
        start = self._column("start", "+".join(f"{f}*{stride}" for f, stride in zip(firsts, step.strides, strict=True)))
        table = self._table(f"{step.name}_coefficients", step.coefficients.ravel())

        def total(axis: int, offset: int) -> str:
            if axis == len(bases):
                return f"INDEX({table},{start}+{offset + 1})"
            terms = "+".join(
                f"{b}*{total(axis + 1, offset + r * step.strides[axis])}" for r, b in enumerate(bases[axis])
            )
            # Two axes to a column keep a formula within Excel's 8,192 characters.
            return f"({terms})" if axis and axis == len(bases) - 1 else self._column(step.name, terms)

        return [total(0, 0)]

    def _in_balls(self, region: Balls) -> str:
        point = self.vectors["s"]
        if region.turn is not None:
            point = self._layer(Layer("turned", "s", np.column_stack([region.turn.T, np.zeros(len(point))]), None))
        gaps = (f"({self._table(f'support_centres{k}', region.centres[:, k])}-{at})^2" for k, at in enumerate(point))
        return f"SUMPRODUCT(1*({'+'.join(gaps)}<={self._table('support_radii', region.radii)}^2))>0"

    def _in_range(self, program: Program) -> str:
        support = program.model.support
        bounds = zip(self.vectors["x"], support.low, support.high, strict=True)
        tests = [f"AND({x}>={self.constant(low)},{x}<={self.constant(high)})" for x, low, high in bounds]
        tests += [f"OR({x}<={start},{x}>={end})" for x, start, end in self.dialect.gaps(support)]
        if support.needs_scaled:
            self.vectors["s"] = [self._column("s", formula) for formula in self.dialect.support_inputs(support)]
        tests += self.dialect.level_tests(support)
        for region in support.regions:
            if isinstance(region, Balls):
                tests.append(self._in_balls(region))
            else:
                digits = self._weights("mask", [], 0, 0)
                self.weights.write_string(self.weight_rows - 1, 1, region.digits)
                tests.append(f'MID({digits},{self.dialect.cell(region, "INT({})")}+1,1)="1"')
        columns = [self._column("inside", f"IF({test},1,0)") for test in tests]
        return f"MIN({columns[0]}:{columns[-1]})=1"


def _write_row(sheet: Any, row: int, calculation: _Calculation, results: list[Any]) -> None:
    """`results` are stored for viewers that do not calculate; an empty one makes a spreadsheet calculate it."""
    cells = list(enumerate(zip(calculation.results, results, strict=True), len(calculation.vectors["x"])))
    cells += enumerate(((formula, "") for _, formula in calculation.working), calculation.first_column)
    for column, (formula, value) in cells:
        sheet.write_formula(row, column, formula.replace(" ", "").replace(_ROW, str(row + 1)), None, value)
    checkpoint()


def _verdict(program: Program) -> str:
    """The formula that compares the Check sheet's results with the expected ones."""
    inputs, outputs = len(program.model.inputs), len(program.model.outputs)
    last = _FIRST_ROW + len(program.test_points[0]) - 1
    tests = []
    for k, span in enumerate(program.output_ranges):
        got, expected = (xl_range_abs(_FIRST_ROW, at, last, at) for at in (inputs + k, inputs + outputs + 1 + k))
        tests.append(f"SUMPRODUCT(1*(ABS({got}-{expected})>{Exact(_TOLERANCE * span)}))")
    return f'IF({"+".join(tests)}=0,"PASSED","FAILED")'


def _write_inputs(sheet: Any, row: int, model: Model, point: Array, is_blank: bool, styles: tuple[Any, Any]) -> None:
    """A blank row still gets the formats that `point` would. `styles` are for a number and for a date."""
    plain, dated = styles
    for column, (name, value) in enumerate(zip(model.inputs, point.tolist(), strict=True)):
        style = dated if name in model.dates and value >= FIRST_DATE else plain
        if is_blank:
            sheet.write(row, column, None, style)
        elif name in model.categories and not are_amounts(model.categories[name]):
            sheet.write_string(row, column, level_of(value, model.categories[name]), style)
        else:
            sheet.write(row, column, Exact(serial_day(value) if name in model.dates else value), style)


def write(program: Program, path: PathLike) -> None:
    model = program.model
    x, y, inside = program.test_points
    names = [*model.inputs, *model.outputs, "in_range"]
    expected = [f"{name}_expected" for name in model.outputs]
    with workbook(path) as book:
        predict, check = book.add_worksheet("Predict"), book.add_worksheet("Check")
        calculation = _Calculation(program, book, len(names) + len(expected) + 1)
        entry, grey = book.add_format({"bg_color": "#FFF8DC"}), book.add_format({"font_color": "#808080"})
        predict.write_string(0, 0, tr("Type inputs into the shaded cells. For more rows, copy whole rows down."))
        dated = book.add_format({"bg_color": "#FFF8DC", "num_format": DATE_FORMAT})
        check.write_formula(0, 0, _verdict(program), book.add_format({"bold": True}), "")
        check.write_string(
            0, 1, tr("Cell A1 says whether the formulas match SplineFit. If it is empty, nothing has been calculated.")
        )
        ready = max(10, min(100, 10_000 // max(len(calculation.working), 1)))
        for sheet, rows, filled, heading in ((predict, ready, 1, names), (check, len(x), len(x), names + expected)):
            write_names(book, sheet, heading, _FIRST_ROW - 1)
            for column, (name, _) in enumerate(calculation.working, calculation.first_column):
                sheet.write_string(_FIRST_ROW - 1, column, name, grey)
                sheet.set_column(column, column, 10, grey)
            for k in range(rows):
                _write_inputs(sheet, _FIRST_ROW + k, model, x[min(k, filled - 1)], k >= filled, (entry, dated))
                is_stored = k < filled and sheet is predict  # a stored result would let the check pass uncalculated
                results = [*y[k].tolist(), bool(inside[k])] if is_stored else [""] * len(calculation.results)
                _write_row(sheet, _FIRST_ROW + k, calculation, results)
        for column in model.support.categories:
            choice = {"validate": "list", "source": f"=levels_of_input{column + 1}", "show_error": False}
            predict.data_validation(_FIRST_ROW, column, _FIRST_ROW + ready - 1, column, choice)
        for k, values in enumerate(y.tolist()):
            check.write_row(_FIRST_ROW + k, len(names), map(Exact, values))
        add_notes(book, "About", provenance(model, f"A model ({model.core.label})"))
