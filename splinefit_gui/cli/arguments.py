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
from splinefit_gui.export import TARGETS

# The keys of reporting.answers.kinds.KINDS, which would bring in NumPy before the arguments are read.
QUESTION_KINDS = ("output", "input", "slope", "area", "peaks", "best", "importance")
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


def _add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model or a project")


def _add_language(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--language", choices=LANGUAGES, default="en", help="of the record and the messages")


def _add_question(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("kind", choices=QUESTION_KINDS)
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


def _declare_fit(parser: argparse.ArgumentParser) -> None:
    _add_fitting(parser)
    parser.add_argument(
        "--by", metavar="COLUMN",
        help="a fit for each value of a column; or for each of the outputs, sheet or file (the default with several; none pools them)",
    )  # fmt: skip
    parser.add_argument(
        "--out", metavar="MODEL.json", help="save the model; for groups, a folder for all models and a summary"
    )
    parser.add_argument("--to", choices=("model", *TARGETS), default="model", help="what --out writes (default: model)")
    parser.add_argument("--summary", metavar="FILE", help="for groups: a row for each, as .xlsx or .csv")
    parser.add_argument("--report", metavar="FILE", help="write a record of the fit, as .pdf or .html")
    parser.add_argument(
        "--ask", action="append", default=[], metavar="QUESTION", help="as for `ask`, such as 'input 3.2'"
    )
    _add_c_options(parser)
    _add_language(parser)


def _declare_sweep(parser: argparse.ArgumentParser) -> None:
    _add_fitting(parser)
    parser.add_argument(
        "--vary",
        action="append",
        required=True,
        metavar="KEY=A,B,C",
        help="a setting, samples or added_noise; write two layers or axes as 20x10",
    )
    parser.add_argument("--repeats", type=int, default=1, metavar="N", help="seeds for each combination")
    parser.add_argument("--out", metavar="MODEL.json", help="save the best model")


def _declare_predict(parser: argparse.ArgumentParser) -> None:
    _add_model(parser)
    parser.add_argument("data", metavar="DATA")
    parser.add_argument("--out", metavar="OUT.csv", help="a .csv or .xlsx file (default: standard output)")
    parser.add_argument(
        "--band", choices=("prediction", "confidence", "both", "none"), default="prediction",
        help="the interval to add: for a new measurement (default), or for the true function",
    )  # fmt: skip
    parser.add_argument("--level", type=float, default=0.95, metavar="P", help="of the interval (default: 0.95)")
    _add_reading(parser)


def _declare_solve(parser: argparse.ArgumentParser) -> None:
    _add_model(parser)
    parser.add_argument("data", metavar="DATA")
    parser.add_argument("--out", metavar="OUT.csv", help="a .csv or .xlsx file (default: standard output)")
    parser.add_argument("--along", metavar="INPUT", help="the one to find (default: the one that DATA lacks)")
    parser.add_argument("--given", action="append", default=[], metavar="INPUT=VALUE", help="for one that DATA lacks")
    parser.add_argument("--output", metavar="NAME", help="which output was measured")
    parser.add_argument("--level", type=float, default=0.95, metavar="P", help="of the interval (default: 0.95)")
    parser.add_argument(
        "--readings", type=float, default=1, metavar="N", help="how many each value is the mean of; inf if exact"
    )
    _add_reading(parser)


def _declare_ask(parser: argparse.ArgumentParser) -> None:
    _add_model(parser)
    _add_question(parser)
    parser.add_argument("--out", metavar="OUT.csv", help="save the answer with every digit, as .csv or .xlsx")


def _declare_report(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="PROJECT")
    parser.add_argument("--out", required=True, metavar="FILE", help=".pdf or .html")
    _add_language(parser)


def _declare_check(parser: argparse.ArgumentParser) -> None:
    _add_model(parser)
    parser.add_argument("data", metavar="DATA")
    parser.add_argument("--tolerance", type=float, metavar="T", help="exit with 1 if a row's error is beyond this")
    parser.add_argument("--where", metavar="CONDITION", help="in place of the filter that the model was fitted with")
    parser.add_argument("--json", action="store_true")
    _add_reading(parser)


def _declare_inspect(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA")
    parser.add_argument("--json", action="store_true")
    _add_reading(parser)


def _declare_export(parser: argparse.ArgumentParser) -> None:
    _add_model(parser)
    parser.add_argument("--to", required=True, choices=(*TARGETS, "table"))
    parser.add_argument("--out", required=True, metavar="FILE", help="for a table: .csv, .xlsx, .c or .h")
    _add_c_options(parser)
    parser.add_argument(
        "--breakpoints",
        nargs="+",
        default=[],
        metavar="SPEC",
        help="counts to place (16x16), or your own (speed=0,100,500)",
    )
    parser.add_argument("--even", action="store_true", help="space counted breakpoints evenly")
    parser.add_argument("--round", action="store_true", help="give counted breakpoints round values")
    parser.add_argument("--data", metavar="DATA", help="measurements to state a table's error against")
    _add_reading(parser)


def _declare_self_test(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--screenshots", metavar="DIR")
    parser.add_argument("--data", metavar="DATA", help="also fit this file in the window")
    parser.add_argument("--method", default="auto", metavar="M", help="the method for that file")
    parser.add_argument("--seeds", type=int, default=1, metavar="N", help="how many times")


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

    _declare_fit(commands.add_parser("fit", help="fit a file, a formula or an example"))
    _declare_sweep(commands.add_parser("sweep", help="fit over a range of settings"))
    _declare_predict(commands.add_parser("predict", help="add a model's predictions to a table"))
    _declare_solve(commands.add_parser("solve", help="add the inputs that give a table's measured outputs"))
    _declare_ask(commands.add_parser("ask", help="ask a model for an output, input, slope, area, peak or best point"))
    _declare_report(commands.add_parser("report", help="write a record of a project's fit, figures and answers"))
    _declare_check(commands.add_parser("check", help="hold a model against new measurements"))
    _declare_inspect(commands.add_parser("inspect", help="show how a file is read"))
    _declare_export(commands.add_parser("export", help="write a model as code, a workbook or a look-up table"))
    commands.add_parser("settings", help="list the settings of each method").add_argument("method", nargs="?")
    _declare_self_test(commands.add_parser("self-test", help="drive the real window through both source examples"))
    return parser, set(commands.choices)


def parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    parser, commands = _parser()
    if argv[:1] == ["--%"]:  # meant for PowerShell; cmd.exe passes it on
        argv = argv[1:]
    words: list[str] = []
    for word in argv:
        if words and words[-1] in _DASHED_VALUES and word.startswith("-") and not word.startswith("--"):
            words[-1] += "=" + word
        else:
            words.append(word)
    if not words or not (words[0] in commands or words[0].startswith("-")):
        if len(words) > 1 and not Path(words[0]).exists():
            parser.error(f"there is no command “{words[0]}”")
        words.insert(0, "window")
    return parser.parse_args(words)
