import shutil
import subprocess
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from scipy.interpolate import RegularGridInterpolator

from splinefit_gui import fit, read_table
from splinefit_gui.base.arrays import grid_points
from splinefit_gui.base.errors import InputError
from splinefit_gui.data.dataset import from_arrays
from splinefit_gui.export.tables.lookup import make_lookup, parse_breakpoints, write_lookup

MOTOR_MAP = Path(__file__).parents[3] / "shared" / "data" / "fit" / "motor_efficiency_map.csv"


@pytest.fixture(scope="module")
def data():
    x = np.random.default_rng(0).uniform(0, 1, (1500, 2))
    x = x[x.sum(axis=1) < 1.3]
    return from_arrays(x, 100 * (1 - np.exp(-12 * x[:, 0])) * (1 - 0.3 * x[:, 1] ** 2))


@pytest.fixture(scope="module")
def model(data):
    return fit(data.x, data.y[:, 0], method="spline", validation=0).model


def largest_error(lookup, model):
    points = grid_points([np.linspace(axis[0], axis[-1], 400) for axis in lookup.axes])
    points = points[model.in_range(points)]
    return np.abs(RegularGridInterpolator(lookup.axes, lookup.values[..., 0])(points) - model.predict(points)).max()


def test_breakpoints_as_typed(model):
    assert [parse_breakpoints(text, model) for text in ("", "9", "8 × 5", "X2=4")] == [
        [16, 16],
        [9, 9],
        [8, 5],
        [16, 4],
    ]
    first, second = parse_breakpoints("x2=0:0.3:0.1,1; x1=0,0.5,2", model)
    assert (list(first), list(second)) == ([0, 0.5, 2], [0, 0.1, 0.2, 0.3, 1])


@pytest.mark.parametrize("text", ["1x5", "2x2x2", "x1=3,2,1", "z=4", "x1=0:1:0", "x1=0:1:1e-12", "9999x9999", "x1=a,b"])
def test_bad_breakpoints(model, text):
    with pytest.raises(InputError):
        parse_breakpoints(text, model)


def test_placing_halves_the_error_and_the_notes_state_it(model, data):
    placed, even = (make_lookup(model, [12, 8], data, spacing) for spacing in ("placed", "even"))
    assert placed.values.shape == (12, 8, 1)
    assert largest_error(placed, model) < largest_error(even, model) / 2
    assert float(placed.notes[0].split()[-1][:-1]) == pytest.approx(largest_error(placed, model), rel=0.1)
    misfit = RegularGridInterpolator(placed.axes, placed.values)(data.x) - data.y
    assert f"{np.sqrt(np.mean(misfit**2)):.3g} (RMS)" in placed.notes[1]


def test_unsupported_cells_are_flagged_and_tame(model, data):
    axis = np.linspace(0.01, 3, 30)
    lookup = make_lookup(model, [axis, axis])
    exact = model.predict_grid(lookup.axes)
    assert lookup.supported[2, 2] and not lookup.supported[9, 9]
    np.testing.assert_allclose(lookup.values[lookup.supported], exact[lookup.supported])
    assert exact.min() < 0 < lookup.values.min() and lookup.values.max() < 101
    assert f"{np.count_nonzero(~lookup.supported)} of 900" in lookup.notes[-1]


@pytest.mark.skipif(not MOTOR_MAP.is_file(), reason="the motor map is not beside the project")
def test_a_real_motor_map():
    model = fit(read_table(MOTOR_MAP), method="spline", lower_limit=0, upper_limit=100, validation=0).model
    placed, even = (make_lookup(model, [16, 16], spacing=spacing) for spacing in ("placed", "even"))
    assert 0 <= placed.values.min() <= placed.values.max() <= 100
    assert largest_error(placed, model) <= largest_error(even, model) / 2


def test_csv_and_workbook_read_back(cases, tmp_path):
    lookup = make_lookup(cases["surface"].model, [5, 4])
    for name in ("t.csv", "t.xlsx"):
        write_lookup(lookup, tmp_path / name)
    tables = (
        read_table(tmp_path / "t.csv"),
        *(read_table(tmp_path / "t.xlsx", table=name) for name in ("Cells", "Matrix")),
    )
    for table in tables:
        np.testing.assert_array_equal(table["=1+1"], np.repeat(lookup.axes[0], 4))
        np.testing.assert_array_equal(table["=y"], lookup.values.ravel())
    np.testing.assert_array_equal(tables[0]["supported"], lookup.supported.ravel())
    matrix = openpyxl.load_workbook(tmp_path / "t.xlsx")["Matrix"]
    assert [[not cell.font.italic for cell in row] for row in matrix["B3:E7"]] == lookup.supported.tolist()


@pytest.mark.skipif(not shutil.which("gcc"), reason="gcc is not installed")
@pytest.mark.parametrize(("name", "precision"), [("mixed", "double"), ("curve", "float"), ("four_axes", "double")])
def test_c_arrays_interpolate(cases, tmp_path, name, precision):
    model, x = cases[name].model, cases[name].x[:-1]
    lookup = make_lookup(model, [5] * x.shape[1], spacing="even")
    write_lookup(lookup, tmp_path / "table.h", precision=precision)
    (tmp_path / "main.c").write_text(
        f'#include <stdio.h>\n#include "table.h"\nint main(void) {{ double x[{x.shape[1]}], y[{len(model.outputs)}];\n'
        'while (fread(x, sizeof x, 1, stdin)) { model_lookup(x, y); printf("%.17g\\n", y[sizeof y / 8 - 1]); } }\n'
    )
    subprocess.run(["gcc", "-std=c99", "-Wall", "-Wextra", "-Werror", "main.c", "-o", "main"], cwd=tmp_path, check=True)
    printed = subprocess.run([tmp_path / "main"], input=x.tobytes(), capture_output=True, check=True).stdout
    expected = RegularGridInterpolator(lookup.axes, lookup.values)(np.clip(x, model.support.low, model.support.high))
    np.testing.assert_allclose(
        np.array(printed.split(), float), expected[:, -1], 1e-6 if precision == "float" else 1e-12
    )


@pytest.mark.skipif(not shutil.which("g++"), reason="g++ is not installed")
def test_a_header_may_be_included_twice_from_cpp_but_not_with_a_narrow_double(cases, tmp_path):
    write_lookup(make_lookup(cases["logsig"].model, [5], spacing="even"), tmp_path / "table.h", precision="float")
    (tmp_path / "main.cpp").write_text('#include "table.h"\n#include "table.h"\nint main() { return 0; }\n')
    command = ["g++", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "main.cpp"]
    subprocess.run(command, cwd=tmp_path, check=True)
    (tmp_path / "float.h").write_text("#define DBL_DIG 6\n")  # as on an 8-bit processor
    assert b"64-bit double" in subprocess.run([*command, "-I."], cwd=tmp_path, capture_output=True).stderr


def test_round_breakpoints_keep_most_of_what_placing_gains():
    x = np.append(0, np.geomspace(1e-9, 9.3e-5, 60))
    model = fit(x, 100 * x / (x + 2e-7), "spline").model
    placed, rounded = (make_lookup(model, [12], spacing=spacing) for spacing in ("placed", "round"))
    assert [float(f"{value:.2g}") for value in rounded.axes[0]] == rounded.axes[0].tolist() and rounded.axes[0][
        -1
    ] >= 9.3e-5
    assert (
        np.abs(rounded.predict(x[:, None])[:, 0] - model.predict(x)).max()
        < 3 * np.abs(placed.predict(x[:, None])[:, 0] - model.predict(x)).max()
    )
