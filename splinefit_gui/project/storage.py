"""`.splinefit` projects: a zip of one JSON document and the NumPy arrays that it names."""

import json
import zipfile
import zlib
from dataclasses import asdict
from tokenize import TokenError
from typing import Any

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.base.paths import PathLike, cannot_open, replacing
from splinefit_gui.data.dataset import Roles
from splinefit_gui.data.problem import Problem, TableSource
from splinefit_gui.data.reading.options import ReadOptions
from splinefit_gui.data.sampling import FormulaSource
from splinefit_gui.data.selection import Selection, column_of
from splinefit_gui.data.table import Table
from splinefit_gui.data.typed import Lines, TypedCells
from splinefit_gui.fitting.driver import Request
from splinefit_gui.fitting.methods.table import complete_settings
from splinefit_gui.fitting.result import OutOfFold, Result
from splinefit_gui.models.model import DAMAGE, Model, NewerFormat, require_version
from splinefit_gui.project.document import Run, State
from splinefit_gui.project.migration import migrate
from splinefit_gui.reporting.as_json import report_from_json, report_to_json

SUFFIX = ".splinefit"
FORMAT = "splinefit-project"
FORMAT_VERSION = 2
_DOCUMENT = "project.json"
_LARGEST_UNPACKED = 8 << 30


class _Writer:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.tables: dict[Table, dict[str, Any]] = {}  # runs share tables, which are written once

    def array(self, values: Array) -> str:
        checkpoint()
        name = f"arrays/{len(self.archive.filelist)}.npy"
        with self.archive.open(name, "w", force_zip64=True) as member:
            np.lib.format.write_array(member, np.asarray(values), allow_pickle=False)
        return name

    def typed(self, typed: TypedCells) -> dict[str, Any]:
        parts = [{**part._asdict(), "text": self.array(np.frombuffer(part.text, np.uint8))} for part in typed.parts]
        return {**vars(typed), "parts": parts}

    def table(self, table: Table) -> int:
        if table not in self.tables:
            self.tables[table] = {
                "name": table.name,
                "columns": {name: self.array(values) for name, values in table.columns.items()},
                "texts": {name: list(map(str, values)) for name, values in table.texts.items()},
                "dates": sorted(table.dates),
                "order": table.order,
                "summary": table.summary,
                "notes": table.notes,
                "typed": table.typed and self.typed(table.typed),
            }
        return list(self.tables).index(table)

    def problem(self, problem: Problem) -> dict[str, Any]:
        source = problem.source
        if isinstance(source, TableSource):
            saved: dict[str, Any] = {
                "table": self.table(source.table),
                "selection": asdict(source.selection),
                "path": source.path,
                "options": asdict(source.options),
            }
            saved["selection"]["ranges"] = [
                [name, repr(low), repr(high)] for name, low, high in source.selection.ranges
            ]
        else:
            saved = asdict(source)
        return {"source": saved, "excluded": self.array(problem.excluded), "example": problem.example}

    def run(self, run: Run) -> dict[str, Any]:
        result = run.result
        return {
            "number": run.number,
            "name": run.name,
            "pinned": run.pinned,
            "problem": self.problem(run.problem),
            "request": asdict(run.request),
            "model": result.model.to_json(),
            "report": report_to_json(result.summary),
            "figure_labels": {figure.key: figure.label for figure in result.summary.figures},
            "history": {name: self.array(rows) for name, rows in result.history.items()},
            "out_of_fold": result.out_of_fold and list(map(self.array, result.out_of_fold)),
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
        (_rows,) = {values.shape for values in (*columns.values(), *texts.values())}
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
        selection = Selection(tuple(chosen["inputs"]), tuple(chosen["outputs"]), Roles(**chosen["roles"]), ranges)
        for name in (*selection.inputs, *selection.outputs):
            column_of(table, name)[excluded]
        return Problem(TableSource(table, selection, source["path"], ReadOptions(**source["options"])), excluded)

    def run(self, saved: dict[str, Any]) -> Run:
        report = report_from_json(saved["report"], saved["figure_labels"])
        history = {name: self.array(member, float).reshape(-1, 2) for name, member in saved["history"].items()}
        out_of_fold = saved["out_of_fold"] and OutOfFold(*map(self.array, saved["out_of_fold"], (int, float)))
        result = Result(Model.from_json(saved["model"]), report, history, out_of_fold)
        return Run(
            int(saved["number"]),
            self.problem(saved["problem"]),
            _request(saved["request"]),
            result,
            str(saved["name"]),
            bool(saved["pinned"]),
        )


def _request(saved: dict[str, Any]) -> Request:
    complete_settings(saved["method"], saved["settings"])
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
            reader = _Reader(archive, saved["tables"])
            problem = reader.problem(saved["problem"]) if saved["problem"] is not None else None
            state = State(problem, _request(saved["request"]), tuple(map(reader.run, saved["runs"])), saved["current"])
            return state, dict(saved["view"])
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
