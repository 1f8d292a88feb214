"""Every export is really run, and compared with the app inside and outside the data."""

import shutil
import subprocess
import sys
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import openpyxl
import pytest

from splinefit_gui import fit
from splinefit_gui.base.errors import InputError
from splinefit_gui.export import export_model

GCC = ["gcc", "-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror"]
DRIVER = """
#include <stdio.h>
#include "model.c"
int main(void) {
    double x[INPUTS], y[OUTPUTS];
    while (fread(x, sizeof x, 1, stdin)) {
        model_predict(x, y);
        for (int k = 0; k < OUTPUTS; k++) printf("%.17g ", y[k]);
        printf("%d\\n", model_in_range(x));
    }
    return 0;
}
"""
WITHOUT_SPLINEFIT = """
import runpy, sys
sys.modules.update(splinefit_gui=None, scipy=None, numba=None)
import numpy as np
for name in sys.argv[1:]:
    module, x = runpy.run_path(name + ".py"), np.load(name + ".npy")
    np.savez(name, y=module["predict"](x), inside=module["in_range"](x), one=module["predict"](x[0]), names=module["INPUTS"])
runpy.run_path(name + ".py", run_name="__main__")
"""


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def run(folder, *command, given=None):
    done = subprocess.run(command, cwd=folder, input=given, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done.stdout.decode()


def run_c(folder, model, x):
    (folder / "driver.c").write_text(DRIVER)
    run(
        folder,
        *GCC,
        f"-DINPUTS={len(model.inputs)}",
        f"-DOUTPUTS={len(model.outputs)}",
        "driver.c",
        "-lm",
        "-o",
        "driver",
    )
    results = np.loadtxt(run(folder, folder / "driver", given=x.tobytes()).splitlines())
    return results[:, :-1], results[:, -1]


@pytest.fixture(scope="module")
def paper():
    return fit("sin(x)*y", domain="x=0:2,y=0:1", method="spline-paper", rounds=1).model


def test_python(cases, paper, tmp_path):
    points = np.random.default_rng(0).uniform(-0.3, 2.3, (200, 2))
    cases = {"paper": type(cases["plane"])(paper, np.vstack([points, [[0, 0], [2, 1]]])), **cases}
    for name, case in cases.items():
        export_model(case.model, "python", tmp_path / f"{name}.py")
        np.save(tmp_path / name, case.x)
    assert "Largest error" in run(tmp_path, sys.executable, "-I", "-W", "error", "-c", WITHOUT_SPLINEFIT, *cases)
    for name, case in cases.items():
        with np.load(tmp_path / f"{name}.npz") as saved:
            case.check(saved["y"], saved["inside"])
            assert saved["y"].shape == case.model.predict(case.x).shape
            assert saved["one"].shape == case.model.predict(case.x[0]).shape
            assert tuple(saved["names"]) == case.model.inputs


@needs("gcc")
@pytest.mark.parametrize(("precision", "tolerance"), [("double", 1e-9), ("float", 1e-5)])
def test_c(cases, tmp_path, precision, tolerance):
    for case in cases.values():
        export_model(case.model, "c", tmp_path / "model.c", precision=precision)
        case.check(*run_c(tmp_path, case.model, case.x), tolerance)


@needs("gcc")
@pytest.mark.parametrize("method", ["bp", "spline"])
def test_a_fit_to_timestamps_in_float_states_its_error(tmp_path, method):
    x = 1.7e9 + np.linspace(0, 600, 200)[:, None]
    y = 1e5 + np.sin((x[:, 0] - 1.7e9) / 50)
    model = fit(x, y, method=method, validation=0).model
    stated = float(export_model(model, "c", tmp_path / "model.c", precision="float")[1].split()[7])
    x = 1.7e9 + np.linspace(-60, 660, 2000)[:, None]
    error = np.abs(run_c(tmp_path, model, x)[0][:, 0] - model.predict(x)).max() / np.ptp(y)
    assert error < 1e-5 and stated / 3 < error < stated * 3


@needs("gcc")
def test_c_states_its_size_and_tests_itself(cases, tmp_path):
    model, path = cases["logsig"].model, tmp_path / "pump.c"
    (size,) = export_model(model, "c", path, prefix="pump")
    assert f" {8 * (model.core.size + 2 + 2 * 2)} bytes" in size  # the weights, the box, and two intervals
    run(tmp_path, *GCC, "-DPUMP_SELF_TEST", "pump.c", "-lm", "-o", "pump")
    run(tmp_path, tmp_path / "pump")
    path.write_text(path.read_text(encoding="utf-8").replace("tanh(", "sin("), encoding="utf-8")
    run(tmp_path, *GCC, "-DPUMP_SELF_TEST", "pump.c", "-lm", "-o", "pump")
    assert subprocess.run([tmp_path / "pump"]).returncode == 1


@needs("octave")
def test_octave(cases, tmp_path):
    script = []
    for name, case in cases.items():
        export_model(case.model, "matlab", tmp_path / f"fit_{name}.m")
        np.savetxt(tmp_path / f"{name}.in", case.x)
        script += [
            f"fit_{name}(); x = load('{name}.in'); [y, inside] = fit_{name}(x);",
            f"assert(fit_{name}(x(1, :)), y(1, :), -1e-12); dlmwrite('{name}.out', [y, inside], 'precision', 17);",
        ]
    run(tmp_path, "octave", "--no-gui", "--norc", "--no-history", "--quiet", "--eval", "\n".join(script))
    for name, case in cases.items():
        results = np.loadtxt(tmp_path / f"{name}.out", delimiter=",")
        case.check(results[:, :-1], results[:, -1])


@needs("soffice")
def test_excel_recalculated_by_libreoffice(cases, tmp_path, tmp_path_factory):
    rows = 10
    for name, case in cases.items():
        export_model(case.model, "excel", tmp_path / f"{name}.xlsx")
        book = openpyxl.load_workbook(tmp_path / f"{name}.xlsx")  # saving it again drops every stored result
        for (row, column), value in np.ndenumerate(case.x[:rows]):
            book["Predict"].cell(row + 3, column + 1, value)
        book.save(tmp_path / f"typed_{name}.xlsx")
    profile = f"-env:UserInstallation={(tmp_path_factory.getbasetemp() / 'office').as_uri()}"
    files = ["mixed.xlsx", *(f"typed_{name}.xlsx" for name in cases)]
    run(tmp_path, "soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "out", *files)
    for name, case in cases.items():
        book = openpyxl.load_workbook(tmp_path / "out" / f"typed_{name}.xlsx", data_only=True)
        inputs, outputs = len(case.model.inputs), len(case.model.outputs)
        names, *cells = book["Predict"].iter_rows(2, rows + 2, 1, inputs + outputs + 1, values_only=True)
        assert names == (*case.model.inputs, *case.model.outputs, "in_range")
        results = np.array(cells, float)
        case.check(results[:, inputs:-1], results[:, -1], rows=slice(rows))
        checks = np.array(
            list(book["Check"].iter_rows(3, None, inputs + 1, inputs + 2 * outputs + 1, values_only=True))
        )
        np.testing.assert_allclose(checks[:, :outputs], checks[:, -outputs:], rtol=1e-9, atol=1e-9)
    # Opened as it was written, no working cell may keep a placeholder that a later edit would build on.
    as_written, typed = (
        openpyxl.load_workbook(tmp_path / "out" / name, data_only=True) for name in files[:: len(cases)]
    )
    first_rows = ([cell.value or 0 for cell in book["Check"][3]] for book in (as_written, typed))
    np.testing.assert_allclose(*first_rows, rtol=1e-9, atol=1e-12)


def test_refusals_write_nothing(cases, paper, tmp_path):
    model = cases["plane"].model
    for cause, arguments, options in [
        ("fortran", (model, "fortran", "a.f"), {}),
        ("cannot be exported to C", (paper, "c", "a.c"), {}),
        ("my model", (model, "matlab", "my model.m"), {}),
        ("2x", (model, "c", "a.c"), {"prefix": "2x"}),
        ("precision", (model, "c", "a.c"), {"precision": "half"}),
        ("Cannot write", (model, "excel", "absent/a.xlsx"), {}),
    ]:
        with pytest.raises(InputError, match=cause):
            export_model(*arguments[:2], tmp_path / arguments[2], **options)
    assert not list(tmp_path.iterdir())


@needs("soffice")
def test_excel_takes_typed_dates_and_passes_only_when_calculated(cases, tmp_path, tmp_path_factory):
    plain = cases["logsig"].model
    model, moment = replace(plain, dates=frozenset(plain.inputs)), datetime(2023, 11, 14, 22, 40)
    export_model(model, "excel", tmp_path / "a.xlsx")
    stored = openpyxl.load_workbook(tmp_path / "a.xlsx", data_only=True)["Check"]
    assert not (stored["A1"].value or stored["B3"].value) and stored["D3"].value
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    book["Predict"]["A3"] = moment
    book.save(tmp_path / "typed.xlsx")
    book["Check"]["D3"] = 1.001 * stored["D3"].value
    book.save(tmp_path / "wrong.xlsx")
    profile = f"-env:UserInstallation={(tmp_path_factory.getbasetemp() / 'office').as_uri()}"
    run(
        tmp_path,
        "soffice",
        profile,
        "--headless",
        "--convert-to",
        "xlsx",
        "--outdir",
        "out",
        "typed.xlsx",
        "wrong.xlsx",
    )
    typed, wrong = (openpyxl.load_workbook(tmp_path / "out" / f"{n}.xlsx", data_only=True) for n in ("typed", "wrong"))
    assert typed["Predict"]["B3"].value == pytest.approx(
        model.predict(moment.replace(tzinfo=UTC).timestamp())[0], abs=1e-8
    )
    assert (typed["Check"]["A1"].value, wrong["Check"]["A1"].value) == ("PASSED", "FAILED")


@pytest.mark.parametrize("name", ["end.m", "max.m"])
def test_matlabs_own_words_are_refused(cases, tmp_path, name):
    with pytest.raises(InputError, match="MATLAB's own"):
        export_model(cases["plane"].model, "matlab", tmp_path / name)
