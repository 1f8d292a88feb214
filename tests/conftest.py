import os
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
def public_data():
    def load(name):
        path = SHARED / "fit" / f"{name}.csv"
        if not path.exists():
            pytest.skip("the public data sets are not beside the checkout")
        rows = np.loadtxt(path, delimiter=",", skiprows=1)
        return rows[:, :-1], rows[:, -1]

    return load
