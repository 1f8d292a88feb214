"""For `self-test`: every module, method, reader and export is used once, so that one left out of a package shows."""

import dis
import importlib
import json
import pkgutil
import sys
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from types import CodeType

import numpy as np

import splinefit_gui
from splinefit_gui.api.fitting import fit
from splinefit_gui.api.groups import fit_groups
from splinefit_gui.base.resources import MANUAL
from splinefit_gui.data.reading import read_table
from splinefit_gui.data.table import Table
from splinefit_gui.export import TARGETS, export_model
from splinefit_gui.export.tables.lookup import make_lookup, write_lookup
from splinefit_gui.export.tables.unknowns import solve_table
from splinefit_gui.export.tables.writing import write_table
from splinefit_gui.fitting.methods.table import METHODS
from splinefit_gui.project.document import State
from splinefit_gui.project.record import SUFFIXES, record_of
from splinefit_gui.project.storage import load_project, save_project
from splinefit_gui.reporting.answers.kinds import KINDS, answer
from splinefit_gui.reporting.answers.question import Question
from splinefit_gui.ui.app.window import MainWindow
from splinefit_gui.ui.plotting.animation import frame_of, save_animation
from splinefit_gui.ui.printing import files
from splinefit_gui.ui.printing.panels import main_panel, painting_of
from splinefit_gui.ui.record.writing import write_record

Claim = tuple[str, object]  # and whether it holds

_HAS_MAT_IO = sys.version_info < (3, 14)
_SPREADSHEET = "application/vnd.oasis.opendocument.spreadsheet"


def _imported_by(code: CodeType) -> Iterator[str]:
    """Within functions too."""
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "IMPORT_NAME")
    for inner in (constant for constant in code.co_consts if isinstance(constant, CodeType)):
        yield from _imported_by(inner)


def _modules() -> Iterator[Claim]:
    own = [
        each.name
        for each in pkgutil.walk_packages(splinefit_gui.__path__, "splinefit_gui.")
        if "__main__" not in each.name
    ]
    codes = [importlib.import_module(name).__spec__.loader.get_code(name) for name in own]  # type: ignore[union-attr]
    wanted = {name for code in codes for name in _imported_by(code)} - {"" if _HAS_MAT_IO else "matio"}
    yield f"{len(own)} modules and all that they import are there", own and all(map(importlib.import_module, wanted))
    yield "the manual is there", (MANUAL / "tour.md").exists()


def _methods() -> Iterator[Claim]:
    axis = np.linspace(0, 1, 24)
    for name in METHODS:
        report = fit((axis, axis), np.add.outer(axis, axis**2), name).report
        yield f"{name} fits a grid", report["r_squared"] > 0.9
    points = np.random.default_rng(1).random((90, 5))
    for name, settings in (("bp", {"optimizer": "adam"}), ("spline", {"monotone": "rising"}), ("auto", {})):
        result = fit(points, points.sum(axis=1) ** 2, name, **settings)  # type: ignore[arg-type]
        yield f"{name} fits five inputs, with bands", result.report["r_squared"] > 0.9 and result.model.band(points)
    wave = fit(5 * axis, np.sin(5 * axis), "equation", equation="a*sin(w*x) + b*erf(x)").report["parameters"]
    yield "an equation needs no starting values", abs(wave[1]["value"] - 1) < 1e-6


def _write_ods(path: Path, rows: list[list[float]]) -> None:
    cell = '<table:table-cell office:value-type="float" office:value="{}"/>'
    lines = "".join(f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>" for row in rows)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", _SPREADSHEET)
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml", f'<office:spreadsheet><table:table table:name="a">{lines}</table:table></office:spreadsheet>'
        )


def _readers(folder: Path) -> Iterator[Claim]:
    from arro3.core import Array
    from arro3.core import Table as ArrowTable
    from arro3.io import write_parquet

    columns = {"x": np.linspace(0, 5, 30), "y": np.linspace(1, 2, 30) ** 2}
    rows = np.column_stack(list(columns.values()))
    for suffix in ("csv", "xlsx"):
        write_table(Table("", columns), folder / f"read.{suffix}")
    _write_ods(folder / "read.ods", rows.tolist())  # the same library reads .xls and .xlsb
    np.save(folder / "read.npy", rows)
    np.savez(folder / "read.npz", rows=rows)
    (folder / "read.json").write_text(json.dumps([{"x": x, "y": y} for x, y in rows.tolist()]))
    write_parquet(
        ArrowTable.from_pydict({name: Array.from_numpy(values) for name, values in columns.items()}),
        folder / "read.parquet",
    )
    if _HAS_MAT_IO:
        from matio import save_to_mat

        for version in ("v7", "v7.3"):
            save_to_mat(str(folder / f"read.{version}.mat"), columns, version=version)
    for path in sorted(folder.glob("read.*")):
        yield f"{path.name.removeprefix('read')} is read", np.allclose(list(read_table(path).columns.values()), rows.T)


def _exports(state: State, folder: Path) -> Iterator[Claim]:
    assert state.run
    model, data = state.run.result.model, state.run.problem.dataset()
    for name, target in TARGETS.items():
        export_model(model, name, path := folder / f"model{target.suffix}")
        yield f"the model exports to {name}", path.stat().st_size > 1000
    for suffix in ("csv", "xlsx", "c"):
        write_lookup(make_lookup(model, [8], data), path := folder / f"table.{suffix}")
        yield f"a look-up table is written as .{suffix}", path.stat().st_size > 100
    solved = solve_table({"": model}, Table("", {model.outputs[0]: np.array([0.5])}))[0]
    yield "unknowns are solved", solved["solutions"][0] == 2
    yield "every question is answered", all(len(answer(Question(kind, "0.5 1"), model, data)) for kind in KINDS)
    groups = fit_groups([folder / "read.csv", folder / "read.xlsx"], method="equation", equation="poly2")
    yield "groups are fitted and saved", len(groups.save(folder / "groups")) == 3
    save_project(folder / "project.splinefit", state, {})
    reopened = load_project(folder / "project.splinefit")[0].run
    yield "a project reopens", reopened and np.array_equal(reopened.result.model.predict(data.x), model.predict(data.x))


def _pictures(window: MainWindow, folder: Path) -> Iterator[Claim]:
    state = replace(window.session.state, questions=(Question("peaks"),))
    paint = painting_of(main_panel(window.workspace.picture), state.looks.page)
    for suffix in files.KINDS:
        files.save_figure(str(path := folder / f"figure{suffix}"), state.looks.page, paint)
        yield f"a figure is saved as {suffix}", path.stat().st_size > 5000
    for suffix in SUFFIXES:
        write_record(state, record_of(state), str(path := folder / f"report{suffix}"))
        yield f"a report is written as {suffix}", path.stat().st_size > 10_000
    save_animation([frame_of(window, "", window.size())] * 2, str(path := folder / "plot.gif"))
    yield "an animation is saved", path.read_bytes().startswith(b"GIF")


def every_part(window: MainWindow, folder: Path) -> Iterator[Claim]:
    """The window must show a fit of one period of a sine."""
    for claims in (
        _modules(),
        _methods(),
        _readers(folder),
        _exports(window.session.state, folder),
        _pictures(window, folder),
    ):
        yield from claims
