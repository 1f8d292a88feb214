"""Nothing is overwritten, rewritten or left running."""

import csv
import errno
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from splinefit_gui import fit, load_model, read_table
from splinefit_gui.base.parallel import CORES, Batch, Stopped, checkpoint
from splinefit_gui.base.paths import write_text
from splinefit_gui.cli import main
from splinefit_gui.project.storage import load_project

SAMPLES = Path(__file__).parent / "samples"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data.csv").write_text("x,y\n" + "".join(f"{k},{2 * k}\n" for k in range(9)))
    fit(read_table("data.csv"), method="spline").model.save("model.json")
    return tmp_path


@pytest.mark.parametrize(
    "words",
    [
        "fit data.csv --out ./data.csv",
        "sweep data.csv --vary robust=yes,no --out link.csv",
        "predict model.json data.csv --out link.csv",
        "export model.json --to python --out model.json",
        "export model.json --to table --data data.csv --out data.csv",
    ],
)
def test_an_input_is_never_the_output(folder, capsys, words):
    os.link("data.csv", "link.csv")
    before = {path: path.read_bytes() for path in folder.glob("*.*")}
    assert main(words.split()) == 2 and "is an input" in capsys.readouterr().err
    assert before == {path: path.read_bytes() for path in folder.glob("*.*")}


@pytest.mark.parametrize(("separator", "rows"), [(",", 4), (";", 4), (",", 6000), ("\t", 6000)])
def test_predict_passes_cells_through_as_typed(folder, separator, rows):
    typed = [
        [f"{k:05}", str(1234567890123456789 + k), "10:31:15", "11%", "ERR" if k == 2 else "1.50", "-1e-3", f"{k % 8}.0"]
        for k in range(rows)
    ]
    typed.insert(0, ["lot", "serial", "clock", "share", "reading", "offset", "x"])
    Path("new.csv").write_text("\r\n".join(map(separator.join, typed)))
    assert main(["predict", "model.json", "new.csv", "--out", "out.csv"]) == 0
    written = list(csv.reader(Path("out.csv").read_text().splitlines()))
    assert [row[:7] for row in written] == typed
    np.testing.assert_allclose([float(row[7]) for row in written[1:]], np.arange(rows) % 8 * 2, atol=1e-6)


def test_a_workbook_of_predictions_keeps_labels_and_early_dates(folder):
    Path("new.csv").write_text("lot;serial;day;x\n00121;1234567890123456789;1850-01-01;1,5\n7;2;2024-01-31;2,5\n")
    assert main(["predict", "model.json", "new.csv", "--out", "out.xlsx"]) == 0
    _, first, second = openpyxl.load_workbook("out.xlsx").active.iter_rows(max_col=4, values_only=True)
    assert first == ("00121", "1234567890123456789", "1850-01-01", 1.5) and str(second[2]).startswith("2024-01-31")


def test_a_project_works_as_a_model_and_a_model_is_not_data(folder, capsys):
    project = SAMPLES / "project-1.splinefit"
    assert load_model(project).to_json() == load_project(project)[0].run.result.model.to_json()
    assert main(["export", str(project), "--to", "python", "--out", "model.py"]) == 0
    assert main(["fit", "model.json"]) == 2 and "SplineFit model" in capsys.readouterr().err


def test_a_share_that_refuses_chmod_and_fsync_is_written_to(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOTSUP, "Operation not supported")

    (tmp_path / "a.txt").write_text("old")
    monkeypatch.setattr(shutil, "copymode", refuse)
    monkeypatch.setattr(os, "fsync", refuse)
    write_text(tmp_path / "a.txt", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["new"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="this system has no device that is always full")
def test_a_full_disk_under_the_output_gives_one_line(folder):
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "splinefit_gui", "inspect", "data.csv"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, f"splinefit: {os.strerror(errno.ENOSPC)}\n")


def test_kernels_outlive_a_damaged_or_full_cache_and_leave_numba_as_it_was(tmp_path, monkeypatch):
    import numba

    from splinefit_gui.base import kernels

    def double(value):
        return 2 * value

    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr(kernels, "_CACHE_FOLDER", str(tmp_path))
    assert kernels.kernel()(double)(1) == 2 and numba.config.CACHE_DIR == ""
    for pattern in ("*.nbi", "*.nbc"):
        next(tmp_path.rglob(pattern)).write_bytes(b"")
        assert kernels.kernel()(double)(2) == 4 and next(tmp_path.rglob(pattern)).stat().st_size
    monkeypatch.setattr(numba.core.caching.IndexDataCacheFile, "save", refuse)
    assert kernels.kernel()(double)(1.5) == 3


@pytest.mark.skipif(CORES < 2, reason="with one core, nothing runs beside the caller")
def test_an_interrupt_stops_the_jobs_under_way():
    started, stopped = threading.Event(), []

    def job(_):
        started.set()
        try:
            for _ in range(2000):
                checkpoint()
                threading.Event().wait(0.005)
        except Stopped:
            stopped.append(True)

    with pytest.raises(KeyboardInterrupt), Batch(job, [0]):
        started.wait()
        raise KeyboardInterrupt
    assert stopped
