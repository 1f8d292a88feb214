import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

SHARED = Path(__file__).parents[2] / "shared" / "data"

# Compiled kernels outlive a test run; everything else goes to a folder of each test's own.
os.environ.setdefault("NUMBA_CACHE_DIR", str(Path(tempfile.gettempdir(), "splinefit-test-kernels")))


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("SPLINEFIT_HOME", str(tmp_path / "home"))


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def stick(monkeypatch, tmp_path, random):
    """Lists the toy method, which is all that adding a method takes, and gives a file that suits it."""
    from toy_method import METHOD

    from splinefit_gui.fitting.methods.table import METHODS

    monkeypatch.setitem(METHODS, METHOD.name, METHOD)
    x = random.uniform(1000, 6000, 150)
    y = 50 + 0.04 * np.maximum(x - 3200, 0) + random.normal(0, 0.3, 150)
    np.savetxt(tmp_path / "stick.csv", np.column_stack([x, y]), delimiter=",", header="load,strain", comments="")
    return tmp_path / "stick.csv"


@pytest.fixture
def public_data():
    def load(name, folder="fit"):
        path = SHARED / folder / f"{name}.csv"
        if not path.exists():
            pytest.skip("the public data sets are not beside the checkout")
        rows = np.loadtxt(path, delimiter=",", skiprows=1)
        return rows[:, :-1], rows[:, -1]

    return load


@pytest.fixture(scope="session")
def application():
    """On Linux the tests get a virtual screen of their own, so that nothing else can take the focus."""
    from splinefit_gui.ui.app.application import prepare_application

    if sys.platform == "linux":
        if not shutil.which("Xvfb"):
            pytest.skip("Xvfb is not installed")
        # With -terminate it ends when its last client, this process, does.
        screen = subprocess.Popen(
            ["Xvfb", "-displayfd", "1", "-screen", "0", "1920x1080x24", "-terminate"],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        os.environ.update(DISPLAY=f":{int(screen.stdout.readline())}", QT_QPA_PLATFORM="xcb")
    return prepare_application()
