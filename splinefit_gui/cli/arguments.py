"""The commands and their options."""

import argparse
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from splinefit_gui import __version__
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import LANGUAGES

_CODE = ("python", "c", "matlab", "excel")
_DASHED_VALUES = ("--where", "--formula", "--missing", "--breakpoints")  # their values may well begin with a minus sign


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._negative_number_matcher = re.compile(r"-\.?\d")  # argparse itself takes -1e-3 for an option

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def _add_reading(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading a file (each is found automatically)")
    group.add_argument("--table", metavar="NAME", help="which table or sheet, by name or number")
    group.add_argument("--header-row", type=int, metavar="N", help="the line with the column names; 0 for none")
    group.add_argument("--separator", metavar="CHAR", help="a character, tab or space")
    group.add_argument("--decimal", metavar="MARK", help=". or ,")
    group.add_argument("--encoding", metavar="NAME", help="such as utf-8, gb18030 or cp1252")
    group.add_argument("--missing", metavar="VALUE", help="a marker for missing values, such as -200")
    group.add_argument("--date-order", choices=("dmy", "mdy"))
    group.add_argument("--rows-follow", metavar="NAME", help="the vector that runs down the rows of a square grid")


def _add_c_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--prefix", default="model", help="begins the names in C; {group} in it stands for the group")
    parser.add_argument("--precision", choices=("double", "float"), default="double", help="of the C code")


def _add_language(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--language", choices=LANGUAGES, default="en", help="of the record and the messages")


def _add_question(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("kind", choices=("output", "input", "slope", "area", "peaks", "best", "importance"))
    parser.add_argument("values", nargs="*", metavar="VALUE", help="where to ask; for an area, its two ends")
    parser.add_argument(
        "--along", default="", metavar="INPUT", help="the one that varies; for best, one point for each value"
    )
    parser.add_argument(
        "--given",
        action="append",
        default=[],
        metavar="CONDITION",
        help="age=28; for best, also cement<350 or water=150:200",
    )
    parser.add_argument("--output", default="", metavar="NAME", help="the one that is asked about")
    parser.add_argument("--choice", default="", metavar="WORD", help="target for input; dips for peaks; min for best")


def parse_question(text: str) -> argparse.Namespace:
    parser = _Parser(prog="splinefit ask")
    _add_question(parser)
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise InputError(f"--ask {text}: {error}.") from error
    return parser.parse_intermixed_args(words)


def _add_fitting(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", nargs="*", metavar="DATA", help="a text file, workbook, .json, .parquet, .mat or .npz")
    parser.add_argument(
        "--x", action="append", default=[], metavar="A,B", help="input columns (default: all but the output)"
    )
    parser.add_argument(
        "--y", action="append", default=[], metavar="Z,W", help="output columns (default: the last numeric one)"
    )
    parser.add_argument("--sheets", action="store_true", help="take all the sheets, as if each were a file")
    parser.add_argument(
        "--category", action="append", default=[], metavar="A,B", help="numeric columns that only name things"
    )
    parser.add_argument("--column", action="append", default=[], metavar="NAME=FORMULA", help="add a calculated column")
    parser.add_argument("--where", default="", metavar="CONDITION", help="fit only the rows that meet it")
    parser.add_argument("--weights", metavar="COLUMN", help="a column of weights")
    parser.add_argument("--sigma", metavar="COLUMN", help="a column of standard deviations")
    parser.add_argument("--hold-out-by", metavar="COLUMN", help="test on whole groups of rows, such as batches")
    parser.add_argument("--order-by", metavar="COLUMN", help="when each row was measured; tests on whole stretches")
    parser.add_argument(
        "--range", action="append", default=[], metavar="A=LO:HI", help="fit only the rows in this range"
    )
    parser.add_argument(
        "--exclude", default="", metavar="ROWS", help="rows to leave out, counted from 1 and through all files: 3,7-9"
    )
    parser.add_argument("--formula", metavar="TEXT", help="fit a formula instead of a file")
    parser.add_argument("--domain", default="", metavar="x=LO:HI,...", help="with a=VALUE for each other letter")
    parser.add_argument("--samples", type=int, metavar="N", help="how many points of the formula, in all")
    parser.add_argument("--noise", type=float, default=0.0, metavar="SD", help="noise added to the formula")
    parser.add_argument("--scattered", action="store_true", help="random points instead of a grid")
    parser.add_argument("--example", metavar="NAME", help="tutorial-sine, paper-1, paper-2, franke, runge, ...")
    parser.add_argument("--method", metavar="M", help="auto by default; `splinefit settings` lists them all")
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="a setting; see `splinefit settings`"
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    _add_reading(parser)


def _parser() -> tuple[_Parser, set[str]]:
    parser = _Parser(
        prog="splinefit",
        usage="splinefit [FILE] | splinefit COMMAND ...",
        description="Fit curves and surfaces. With no command, opens the window, with a data or project FILE if given.",
    )
    parser.add_argument("--version", action="version", version=f"SplineFit {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", prog="splinefit")
    commands.add_parser("window").add_argument("files", nargs="*")
    commands.add_parser("probe-opengl")
    commands.add_parser("warm-up")

    fit = commands.add_parser("fit", help="fit a file, a formula or an example")
    _add_fitting(fit)
    fit.add_argument(
        "--by", metavar="COLUMN",
        help="a fit for each value of a column; or for each of the outputs, sheet or file (the default with several; none pools them)",
    )  # fmt: skip
    fit.add_argument(
        "--out", metavar="MODEL.json", help="save the model; for groups, a folder for all models and a summary"
    )
    fit.add_argument("--to", choices=("model", *_CODE), default="model", help="what --out writes (default: model)")
    fit.add_argument("--summary", metavar="FILE", help="for groups: a row for each, as .xlsx or .csv")
    fit.add_argument("--report", metavar="FILE", help="write a record of the fit, as .pdf or .html")
    fit.add_argument("--ask", action="append", default=[], metavar="QUESTION", help="as for `ask`, such as 'input 3.2'")
    _add_c_options(fit)
    _add_language(fit)

    sweep = commands.add_parser("sweep", help="fit over a range of settings")
    _add_fitting(sweep)
    sweep.add_argument(
        "--vary",
        action="append",
        required=True,
        metavar="KEY=A,B,C",
        help="a setting, samples or added_noise; write two layers or axes as 20x10",
    )
    sweep.add_argument("--repeats", type=int, default=1, metavar="N", help="seeds for each combination")
    sweep.add_argument("--out", metavar="MODEL.json", help="save the best model")

    predict = commands.add_parser("predict", help="add a model's predictions to a table")
    predict.add_argument("model", metavar="MODEL", help="a model or a project")
    predict.add_argument("data", metavar="DATA")
    predict.add_argument("--out", metavar="OUT.csv", help="a .csv or .xlsx file (default: standard output)")
    predict.add_argument(
        "--band", choices=("prediction", "confidence", "both", "none"), default="prediction",
        help="the interval to add: for a new measurement (default), or for the true function",
    )  # fmt: skip
    predict.add_argument("--level", type=float, default=0.95, metavar="P", help="of the interval (default: 0.95)")
    _add_reading(predict)

    solve = commands.add_parser("solve", help="add the inputs that give a table's measured outputs")
    solve.add_argument("model", metavar="MODEL", help="a model or a project")
    solve.add_argument("data", metavar="DATA")
    solve.add_argument("--out", metavar="OUT.csv", help="a .csv or .xlsx file (default: standard output)")
    solve.add_argument("--along", metavar="INPUT", help="the one to find (default: the one that DATA lacks)")
    solve.add_argument("--given", action="append", default=[], metavar="INPUT=VALUE", help="for one that DATA lacks")
    solve.add_argument("--output", metavar="NAME", help="which output was measured")
    solve.add_argument("--level", type=float, default=0.95, metavar="P", help="of the interval (default: 0.95)")
    solve.add_argument(
        "--readings", type=float, default=1, metavar="N", help="how many each value is the mean of; inf if exact"
    )
    _add_reading(solve)

    ask = commands.add_parser("ask", help="ask a model for an output, input, slope, area, peak or best point")
    ask.add_argument("model", metavar="MODEL", help="a model or a project")
    _add_question(ask)
    ask.add_argument("--out", metavar="OUT.csv", help="save the answer with every digit, as .csv or .xlsx")

    report = commands.add_parser("report", help="write a record of a project's fit, figures and answers")
    report.add_argument("model", metavar="PROJECT")
    report.add_argument("--out", required=True, metavar="FILE", help=".pdf or .html")
    _add_language(report)

    check = commands.add_parser("check", help="hold a model against new measurements")
    check.add_argument("model", metavar="MODEL", help="a model or a project")
    check.add_argument("data", metavar="DATA")
    check.add_argument("--tolerance", type=float, metavar="T", help="exit with 1 if a row's error is beyond this")
    check.add_argument("--where", metavar="CONDITION", help="in place of the filter that the model was fitted with")
    check.add_argument("--json", action="store_true")
    _add_reading(check)

    inspect = commands.add_parser("inspect", help="show how a file is read")
    inspect.add_argument("data", metavar="DATA")
    inspect.add_argument("--json", action="store_true")
    _add_reading(inspect)

    export = commands.add_parser("export", help="write a model as code, a workbook or a look-up table")
    export.add_argument("model", metavar="MODEL", help="a model or a project")
    export.add_argument("--to", required=True, choices=(*_CODE, "table"))
    export.add_argument("--out", required=True, metavar="FILE", help="for a table: .csv, .xlsx, .c or .h")
    _add_c_options(export)
    export.add_argument(
        "--breakpoints",
        nargs="+",
        default=[],
        metavar="SPEC",
        help="counts to place (16x16), or your own (speed=0,100,500)",
    )
    export.add_argument("--even", action="store_true", help="space counted breakpoints evenly")
    export.add_argument("--round", action="store_true", help="give counted breakpoints round values")
    export.add_argument("--data", metavar="DATA", help="measurements to state a table's error against")
    _add_reading(export)

    commands.add_parser("settings", help="list the settings of each method").add_argument("method", nargs="?")

    test = commands.add_parser("self-test", help="drive the real window through both source examples")
    test.add_argument("--screenshots", metavar="DIR")
    test.add_argument("--data", metavar="DATA", help="also fit this file in the window")
    test.add_argument("--method", default="auto", metavar="M", help="the method for that file")
    test.add_argument("--seeds", type=int, default=1, metavar="N", help="how many times")
    return parser, set(commands.choices)


def parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    parser, commands = _parser()
    words: list[str] = []
    for word in argv[argv[:1] == ["--%"] :]:  # meant for PowerShell; cmd.exe passes it on
        if words and words[-1] in _DASHED_VALUES and word.startswith("-") and not word.startswith("--"):
            words[-1] += "=" + word
        else:
            words.append(word)
    if not words or not (words[0] in commands or words[0].startswith("-")):
        if len(words) > 1 and not Path(words[0]).exists():
            parser.error(f"there is no command “{words[0]}”")
        words.insert(0, "window")
    return parser.parse_args(words)
