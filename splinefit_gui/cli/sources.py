"""From the options to the rows and the request."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path

from splinefit_gui.base.errors import InputError
from splinefit_gui.data.calculating import calculated, read_definition
from splinefit_gui.data.dataset import Roles
from splinefit_gui.data.problem import Problem, TableSource
from splinefit_gui.data.reading import choose_table, read_tables
from splinefit_gui.data.reading.options import ReadOptions
from splinefit_gui.data.sampling import FormulaSource
from splinefit_gui.data.selection import choose_columns
from splinefit_gui.data.stacking import FILE, SHEET, read_files, stacked, stacked_sheets
from splinefit_gui.data.table import Table
from splinefit_gui.data.typing_in import parse_ranges, parse_rows
from splinefit_gui.fitting.driver import Request
from splinefit_gui.fitting.methods.table import DEFAULT_METHOD
from splinefit_gui.project.examples import example_named

_POOLED = "none"  # as --by, for one fit of several files
_OF_COLUMNS = ("x", "y", "range", "category", "column", "where", "by")


def _options(arguments: Namespace) -> ReadOptions:
    return ReadOptions(**{each.name: getattr(arguments, each.name) for each in fields(ReadOptions)})


def tables_of(arguments: Namespace) -> list[Table]:
    return read_tables(arguments.data, _options(arguments))


def table_of(arguments: Namespace) -> Table:
    return choose_table(tables_of(arguments), arguments.table)


def _columns(table: Table, given: Sequence[str]) -> list[str]:
    """A name may itself hold a comma."""
    return [name for text in given for name in ([text] if table.find_any(text) else map(str.strip, text.split(",")))]


def pairs_of(texts: Sequence[str]) -> dict[str, str]:
    for text in texts:
        if "=" not in text:
            raise InputError(f"Write “{text}” as KEY=VALUE.")
    return {key.strip().replace("-", "_"): value for key, _, value in (text.partition("=") for text in texts)}


def _fitted_table(arguments: Namespace, by: str | None) -> Table:
    paths = arguments.data
    if len(paths) > 1:
        return read_files(paths, _options(arguments))
    tables = read_tables(paths[0], _options(arguments))
    table = choose_table(tables, arguments.table)
    if arguments.sheets or (by == SHEET and table.find_any(by) is None):
        return stacked_sheets(tables)
    return stacked({Path(paths[0]).name: table}, FILE) if by == FILE and table.find_any(by) is None else table


def _roles(arguments: Namespace) -> Roles:
    return Roles(**{role.name: getattr(arguments, role.name) for role in fields(Roles)})


def _table_problem(arguments: Namespace) -> Problem:
    by = getattr(arguments, "by", None)
    table = calculated(_fitted_table(arguments, by), dict(map(read_definition, arguments.column)))
    inputs, outputs, categories = (_columns(table, names) for names in (arguments.x, arguments.y, arguments.category))
    if by is None and "by" in arguments and table.stacked_by not in (*inputs, *categories):
        by = table.stacked_by
    if by == _POOLED and by not in table.order:
        by = None
    ranges = parse_ranges(",".join(arguments.range))
    selection = choose_columns(table, inputs, outputs, _roles(arguments), ranges, categories, arguments.where, by)
    if len(arguments.data) == 1:
        source = TableSource(table, selection, arguments.data[0], _options(arguments))
    else:
        source = TableSource(table, selection, options=_options(arguments), paths=tuple(arguments.data))
    return Problem(source, parse_rows(arguments.exclude, len(table)))


def problem_of(arguments: Namespace) -> tuple[Problem, Request]:
    sources = [arguments.data or None, arguments.formula, arguments.example]
    if sum(source is not None for source in sources) != 1:
        raise InputError("Give one source: a data file, --formula with --domain, or --example.")
    method = arguments.method or DEFAULT_METHOD
    settings = pairs_of(arguments.set)
    if arguments.data:
        return _table_problem(arguments), Request(method, settings, arguments.seed)
    if _roles(arguments).given or any(getattr(arguments, name, None) for name in _OF_COLUMNS):
        raise InputError("Options that name a column, such as --x and --sigma, apply to a data file only.")
    if arguments.example is None:
        source = FormulaSource(
            arguments.formula, arguments.domain, arguments.samples, arguments.noise, arguments.scattered
        )
    else:
        example = example_named(arguments.example)
        source = example.source
        method = arguments.method or example.method
        settings = example.settings_for(method) | settings
    data = Problem(source).all_rows()
    excluded = parse_rows(arguments.exclude, len(data) + data.dropped)
    return Problem(source, excluded), Request(method, settings, arguments.seed)
