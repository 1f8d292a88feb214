"""The command line, or the Python, that repeats a fit."""

import math
import os
import re
import shlex
from dataclasses import asdict
from typing import Any

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.data.problem import Problem, TableSource
from splinefit_gui.data.sampling import FormulaSource
from splinefit_gui.data.stacking import FILE, file_names
from splinefit_gui.fitting.core.settings import as_text
from splinefit_gui.fitting.driver import Request
from splinefit_gui.fitting.methods.table import settings_of


def _changed(request: Request) -> dict[str, Any]:
    defaults = {setting.name: setting.default for setting in settings_of(request.method)}
    return {name: value for name, value in request.settings.items() if value != defaults[name]}


def _paths(source: TableSource) -> tuple[str, ...]:
    """Rows that no file holds have to be saved under this name first."""
    return ("edited.csv",) if source.edited else source.files or ("pasted.csv",)


def _read_options(source: TableSource) -> dict[str, Any]:
    return {name: value for name, value in asdict(source.options).items() if value is not None and not source.edited}


def _formulas(source: TableSource) -> dict[str, str]:
    return {} if source.edited else source.table.formulas


def _stacks_sheets(source: TableSource) -> bool:
    """One file may also be stacked alone, as a single group."""
    return source.table.stacked_by not in (None, FILE) and bool(source.path) and not source.edited


def row_spans(ids: Array) -> str:
    runs = np.split(ids + 1, np.flatnonzero(np.diff(ids) > 1) + 1)
    return ",".join(str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs if len(run))


def _range_text(name: str, low: float, high: float) -> str:
    return f"{name}=" + ":".join(as_text(end) if math.isfinite(end) else "" for end in (low, high))


def joined_for_windows(words: list[str]) -> str:
    """One line for both cmd.exe and PowerShell. After `--%`, which our own parser skips, PowerShell expands nothing."""

    def quoted(word: str) -> str:
        if re.fullmatch(r"[\w-]+|\w[\w.=:\\/-]*", word):
            return word
        return '"' + re.sub(r'(\\*)("|$)', r"\1\1\2\2", word) + '"'

    program, *arguments = words
    if any(re.search('["$`“”„]', word) for word in words):
        program += " --%"
    return " ".join([program, *map(quoted, arguments)])


def command_line(problem: Problem, request: Request) -> str:
    source, words = problem.source, ["splinefit", "fit"]
    options: list[tuple[str, Any]] = []
    if isinstance(source, FormulaSource):
        options += [
            ("formula", source.formula),
            ("domain", source.domain),
            ("samples", source.samples),
            ("noise", source.noise or None),
        ]
        if source.scattered:
            words.append("--scattered")
    else:
        chosen = source.selection
        words += _paths(source)
        options += [(name.replace("_", "-"), value) for name, value in _read_options(source).items()]
        options += [*(("x", name) for name in chosen.inputs), *(("y", name) for name in chosen.outputs)]
        options += [
            *((role.replace("_", "-"), name) for role, name in chosen.roles.given.items()),
            *(("range", _range_text(*span)) for span in chosen.ranges),
            *(("category", name) for name in chosen.categories),
            *(("column", f"{name} = {text}") for name, text in _formulas(source).items()),
            ("where", chosen.where or None),
        ]
        if _stacks_sheets(source):
            words.append("--sheets")
        is_pooled = source.table.stacked_by not in (None, *chosen.inputs) and not source.edited
        options.append(("by", chosen.by or ("none" if is_pooled else None)))
    options += [("exclude", row_spans(problem.excluded) or None), ("method", request.method)]
    options += [("set", f"{name}={as_text(value)}") for name, value in _changed(request).items()]
    for name, value in [*options, ("seed", request.seed or None), ("out", "models" if problem.by else "model.json")]:
        if value is not None:
            words += [f"--{name}={value}"] if str(value).startswith("-") else [f"--{name}", str(value)]
    return joined_for_windows(words) if os.name == "nt" else shlex.join(words)


def _python_reading(source: TableSource) -> tuple[str, list[str]]:
    """The expression that reads the rows, and the names that it needs."""
    paths = _paths(source)
    options = [f"{name}={value!r}" for name, value in _read_options(source).items()]

    def one_table(path: str) -> str:
        return f"read_table({', '.join([repr(path), *options])})"

    if _stacks_sheets(source):
        if not options:
            return f"read_tables({paths[0]!r})", ["read_tables"]
        return f"read_tables({paths[0]!r}, ReadOptions({', '.join(options)}))", ["read_tables", "ReadOptions"]
    if not source.table.stacked_by or source.edited:
        return one_table(paths[0]), ["read_table"]
    if not options:
        return repr(list(paths)), []
    tables = (f"{name!r}: {one_table(path)}" for name, path in zip(file_names(paths), paths, strict=True))
    return "{" + ", ".join(tables) + "}", ["read_table"]


def python_code(problem: Problem, request: Request) -> str:
    source = problem.source
    if isinstance(source, FormulaSource):
        keywords = asdict(source)
        first = repr(keywords.pop("formula"))
        readers: list[str] = []
    else:
        chosen = source.selection
        first, readers = _python_reading(source)
        ranges = {name: [end if math.isfinite(end) else repr(end) for end in ends] for name, *ends in chosen.ranges}
        keywords = {
            "x": list(chosen.inputs),
            "y": list(chosen.outputs),
            **chosen.roles.given,
            "ranges": ranges,
            "categories": list(chosen.categories),
            "columns": _formulas(source),
            "where": chosen.where,
            "by": chosen.by,
        }
    keywords |= {"exclude": problem.excluded.tolist(), "method": request.method, "seed": request.seed}
    keywords = {name: value for name, value in keywords.items() if value} | _changed(request)
    lines = [f"    {first},", *(f"    {name}={value!r}," for name, value in keywords.items())]
    function = "fit_groups" if problem.by else "fit"
    shown = "result.summary()" if problem.by else 'result.report["validation_rmse"]'
    public = [name for name in readers if name != "ReadOptions"]
    opening = f"from splinefit_gui import {', '.join([function, *public])}"
    if "ReadOptions" in readers:
        opening += "\nfrom splinefit_gui.data.reading.options import ReadOptions"
    return "\n".join([opening, "", f"result = {function}(", *lines, ")", f"print({shown})", ""])
