"""`.splinefit` projects: a zip of one JSON document and the arrays and timelines that it names."""

import json
import zipfile
import zlib
from dataclasses import asdict, replace
from tokenize import TokenError
from typing import Any

import numpy as np
import orjson

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.base.paths import PathLike, cannot_open, replacing
from splinefit_gui.data.dataset import Roles
from splinefit_gui.data.problem import Problem, TableSource
from splinefit_gui.data.reading.options import ReadOptions
from splinefit_gui.data.sampling import FormulaSource
from splinefit_gui.data.selection import Selection
from splinefit_gui.data.table import Table, column_of
from splinefit_gui.data.typed import Lines, TypedCells
from splinefit_gui.fitting.driver import Request
from splinefit_gui.fitting.groups.grouped import Grouped
from splinefit_gui.fitting.methods.table import complete_settings
from splinefit_gui.fitting.result import OutOfFold, Result
from splinefit_gui.fitting.sweep import Cell, Sweep
from splinefit_gui.models.cores.core import load_core, save_core
from splinefit_gui.models.model import DAMAGE, Model, NewerFormat, require_version
from splinefit_gui.project.document import GroupRun, Run, State, Swept
from splinefit_gui.project.looks import Looks
from splinefit_gui.project.migration import migrate
from splinefit_gui.reporting.answers.kinds import KINDS
from splinefit_gui.reporting.answers.question import Question
from splinefit_gui.reporting.as_json import report_from_json, report_to_json
from splinefit_gui.reporting.findings import Finding
from splinefit_gui.reporting.report import Report

SUFFIX = ".splinefit"
FORMAT = "splinefit-project"
FORMAT_VERSION = 5
_DOCUMENT = "project.json"
_LARGEST_UNPACKED = 8 << 30


def _report(report: Report) -> dict[str, Any]:
    return {"report": report_to_json(report), "figure_labels": {figure.key: figure.label for figure in report.figures}}


class _Writer:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.tables: dict[Table, dict[str, Any]] = {}  # runs share tables, which are written once
        self._columns: dict[int, str] = {}  # as edited tables share columns

    def array(self, values: Array) -> str:
        checkpoint()
        name = f"arrays/{len(self.archive.filelist)}.npy"
        with self.archive.open(name, "w", force_zip64=True) as member:
            np.lib.format.write_array(member, np.asarray(values), allow_pickle=False)
        return name

    def column(self, values: Array) -> str:
        if id(values) not in self._columns:
            self._columns[id(values)] = self.array(values)
        return self._columns[id(values)]

    def timeline(self, run: Run) -> str | None:
        """The earlier models' cores; all else is the final model's."""
        kept = [(iteration, model) for iteration, model in run.checkpoints if model.scaling == run.result.model.scaling]
        if not kept:
            return None
        checkpoint()
        name = f"timelines/{len(self.archive.filelist)}.json"
        cores = [[iteration, save_core(model.core)] for iteration, model in kept]
        self.archive.writestr(name, orjson.dumps(cores), zipfile.ZIP_DEFLATED, 1)
        return name

    def sweep(self, swept: Swept) -> dict[str, Any]:
        glimpses = [cell.glimpse for cell in swept.cells if cell.glimpse is not None]
        return {
            "problem": self.problem(swept.problem),
            **asdict(swept.plan),
            "cells": [
                {"place": cell.place, "failure": cell.failure, **(_report(cell.summary) if cell.summary else {})}
                for cell in swept.cells
            ],
            "glimpses": self.array(np.array(glimpses)) if glimpses else None,
        }

    def typed(self, typed: TypedCells) -> dict[str, Any]:
        parts = [{**part._asdict(), "text": self.array(np.frombuffer(part.text, np.uint8))} for part in typed.parts]
        return {**vars(typed), "parts": parts}

    def table(self, table: Table) -> int:
        if table not in self.tables:
            self.tables[table] = {
                "name": table.name,
                "columns": {name: self.column(values) for name, values in table.columns.items()},
                "texts": {name: list(map(str, values)) for name, values in table.texts.items()},
                "dates": sorted(table.dates),
                "order": table.order,
                "summary": table.summary,
                "notes": table.notes,
                "typed": table.typed and self.typed(table.typed),
                "formulas": table.formulas,
                "stacked_by": table.stacked_by,
                "unread": table.unread,
                "checksums": table.checksums,
            }
        return list(self.tables).index(table)

    def problem(self, problem: Problem) -> dict[str, Any]:
        source = problem.source
        if isinstance(source, TableSource):
            saved: dict[str, Any] = {
                "table": self.table(source.table),
                "selection": asdict(source.selection),
                "path": source.path,
                "paths": source.paths,
                "options": asdict(source.options),
                "edited": source.edited,
            }
            saved["selection"]["ranges"] = [
                [name, repr(low), repr(high)] for name, low, high in source.selection.ranges
            ]
        else:
            saved = asdict(source)
        return {"source": saved, "excluded": self.array(problem.excluded), "example": problem.example}

    def result(self, result: Result) -> dict[str, Any]:
        return {
            "model": result.model.to_json(),
            **_report(result.summary),
            "history": {name: self.array(rows) for name, rows in result.history.items()},
            "out_of_fold": result.out_of_fold and list(map(self.array, result.out_of_fold)),
        }

    def groups(self, groups: GroupRun) -> dict[str, Any]:
        grouped = groups.grouped
        return {
            "problem": self.problem(groups.problem),
            "request": asdict(groups.request),
            "is_whole": groups.is_whole,
            "by": grouped.by,
            "results": {
                name: each if isinstance(each, str) else self.result(each) for name, each in grouped.results.items()
            },
            "findings": [finding.to_json() for finding in grouped.findings],
            "comparisons": list(grouped.comparisons),
        }

    def run(self, run: Run) -> dict[str, Any]:
        return {
            "number": run.number,
            "name": run.name,
            "pinned": run.pinned,
            "problem": self.problem(run.problem),
            "request": asdict(run.request),
            **self.result(run.result),
            "timeline": self.timeline(run),
        }


def save_project(path: PathLike, state: State, view: dict[str, Any]) -> None:
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        writer = _Writer(archive)
        saved = {
            "format": FORMAT,
            "version": FORMAT_VERSION,
            "problem": state.problem and writer.problem(state.problem),
            "request": asdict(state.request),
            "runs": [writer.run(run) for run in state.runs],
            "current": state.current,
            "sweep": state.sweep and writer.sweep(state.sweep),
            "groups": state.groups and writer.groups(state.groups),
            "notes": state.notes,
            "lesson": state.lesson,
            "questions": list(map(asdict, state.questions)),
            "looks": asdict(state.looks),
            "view": view,
            "tables": list(writer.tables.values()),
        }
        archive.writestr(_DOCUMENT, json.dumps(saved, ensure_ascii=False), zipfile.ZIP_DEFLATED, 1)


class _Reader:
    def __init__(self, archive: zipfile.ZipFile, tables: list[dict[str, Any]]) -> None:
        self.archive = archive
        self.tables = [self.table(saved) for saved in tables]

    def array(self, name: str, kind: type) -> Array:
        checkpoint()
        with self.archive.open(name) as member:
            values = np.lib.format.read_array(member, allow_pickle=False)
            member.read()  # reaching the end is what checks the checksum
        return values.astype(kind, casting="same_kind", copy=False)

    def typed(self, saved: dict[str, Any]) -> TypedCells:
        parts = (Lines(**{**part, "text": self.array(part["text"], np.uint8).tobytes()}) for part in saved["parts"])
        return TypedCells(tuple(parts), dict(saved["places"]), str(saved["decimal"]))

    def table(self, saved: dict[str, Any]) -> Table:
        columns = {name: self.array(member, float) for name, member in saved["columns"].items()}
        texts = {name: np.array(list(map(str, values)), dtype=object) for name, values in saved["texts"].items()}
        if len({values.shape for values in (*columns.values(), *texts.values())}) != 1:
            raise ValueError("the columns differ in length")
        if sorted(saved["order"]) != sorted([*columns, *texts]):
            raise ValueError("the columns do not match their order")
        return Table(
            str(saved["name"]),
            columns,
            frozenset(saved["dates"]),
            texts,
            tuple(saved["order"]),
            str(saved["summary"]),
            saved["typed"] and self.typed(saved["typed"]),
            notes=tuple(map(str, saved["notes"])),
            formulas={name: str(text) for name, text in saved["formulas"].items()},
            stacked_by=saved["stacked_by"],
            unread={name: str(reason) for name, reason in saved["unread"].items()},
            checksums={name: str(checksum) for name, checksum in saved["checksums"].items()},
        )

    def problem(self, saved: dict[str, Any]) -> Problem:
        source, excluded = saved["source"], self.array(saved["excluded"], np.int32).ravel()
        if "formula" in source:
            numbers = source["samples"] and int(source["samples"]), float(source["noise"]), bool(source["scattered"])
            return Problem(
                FormulaSource(str(source["formula"]), str(source["domain"]), *numbers), excluded, saved["example"]
            )
        table, chosen = self.tables[source["table"]], source["selection"]
        ranges = tuple((name, float(low), float(high)) for name, low, high in chosen["ranges"])
        inputs, outputs, categories = (tuple(chosen[key]) for key in ("inputs", "outputs", "categories"))
        selection = Selection(
            inputs, outputs, Roles(**chosen["roles"]), ranges, categories, str(chosen["where"]), chosen["by"]
        )
        for name in (*inputs, *outputs):  # a missing column or row must fail now, and not when it is fitted
            (table.texts[name] if name in table.texts else column_of(table, name))[excluded]
        options, paths = ReadOptions(**source["options"]), tuple(map(str, source["paths"]))
        return Problem(TableSource(table, selection, source["path"], options, bool(source["edited"]), paths), excluded)

    def timeline(self, name: str, final: Model) -> list[tuple[int, Model]]:
        cores = [(int(k), load_core(core)) for k, core in orjson.loads(self.archive.read(name))]
        kept = [(iteration, replace(final, core=core, uncertainty=None)) for iteration, core in cores]
        for _, model in kept:
            model.require_whole()
        return kept

    def sweep(self, saved: dict[str, Any]) -> Swept:
        plan = Sweep(_request(saved["base"]), dict(saved["values"]), int(saved["repeats"]))
        plan.check()
        glimpses = iter(self.array(saved["glimpses"], float) if saved["glimpses"] else ())
        cells = []
        for cell in saved["cells"]:
            place = tuple(range(length)[k] for k, length in zip(cell["place"], plan.shape, strict=True))
            report = report_from_json(cell["report"], cell["figure_labels"]) if "report" in cell else None
            glimpse = next(glimpses, None) if report else None
            cells.append(Cell(place, plan.request(place), report, str(cell["failure"]), glimpse))
        return Swept(self.problem(saved["problem"]), plan, cells)

    def result(self, saved: dict[str, Any], group: str | None = None) -> Result:
        report = report_from_json(saved["report"], saved["figure_labels"])
        history = {name: self.array(member, float).reshape(-1, 2) for name, member in saved["history"].items()}
        out_of_fold = saved["out_of_fold"] and OutOfFold(*map(self.array, saved["out_of_fold"], (int, float)))
        return Result(Model.from_json(saved["model"]), report, history, out_of_fold, group)

    def groups(self, saved: dict[str, Any]) -> GroupRun:
        results = {n: each if isinstance(each, str) else self.result(each, n) for n, each in saved["results"].items()}
        findings = list(map(Finding.from_json, saved["findings"]))
        grouped = Grouped(str(saved["by"]), results, findings, list(saved["comparisons"]))
        return GroupRun(self.problem(saved["problem"]), _request(saved["request"]), grouped, bool(saved["is_whole"]))

    def run(self, saved: dict[str, Any]) -> Run:
        result = self.result(saved)
        return Run(
            int(saved["number"]),
            self.problem(saved["problem"]),
            _request(saved["request"]),
            result,
            str(saved["name"]),
            bool(saved["pinned"]),
            self.timeline(saved["timeline"], result.model) if saved["timeline"] else (),
        )

    def state(self, saved: dict[str, Any]) -> State:
        questions = tuple(map(Question.from_json, saved["questions"]))
        if any(question.kind not in KINDS for question in questions):
            raise ValueError("an unknown question")
        return State(
            problem=None if saved["problem"] is None else self.problem(saved["problem"]),
            request=_request(saved["request"]),
            runs=tuple(map(self.run, saved["runs"])),
            current=saved["current"],
            sweep=saved["sweep"] and self.sweep(saved["sweep"]),
            notes=str(saved["notes"]),
            lesson=saved["lesson"] and str(saved["lesson"]),
            groups=saved["groups"] and self.groups(saved["groups"]),
            questions=questions,
            looks=Looks.from_json(saved["looks"]),
        )


def _request(saved: dict[str, Any]) -> Request:
    complete_settings(saved["method"], saved["settings"])  # raises for any that are damaged
    return Request(saved["method"], saved["settings"], int(saved["seed"]))


def load_project(path: PathLike) -> tuple[State, dict[str, Any]]:
    """The state, and the view as the window described it."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.filelist) > _LARGEST_UNPACKED:
                raise ValueError("too large")
            saved = json.loads(archive.read(_DOCUMENT))
            require_version(saved, FORMAT, FORMAT_VERSION, path)
            migrate(saved)
            return _Reader(archive, saved["tables"]).state(saved), dict(saved["view"])
    except NewerFormat:
        raise
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise cannot_open(path, error) from error
    except (
        *DAMAGE,
        OSError,
        EOFError,
        MemoryError,
        RuntimeError,
        SyntaxError,
        TokenError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise InputError(
            tr("{path} is damaged or is not a SplineFit project. It has not been changed.", path=path)
        ) from error
