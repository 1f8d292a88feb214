"""Whatever the data and the settings: a finite model that keeps its promises, or a clear refusal."""

import json
import os

import numpy as np
import pytest

from splinefit_gui import InputError, fit
from splinefit_gui.base.arrays import grid_points
from splinefit_gui.models.model import Model

OPTIONS = {
    "spline": {
        "grid": [2, 3, 4, 9], "degree": [1, 2, 4, 5], "smoothing": [0, 1e-4, 0.05, 1e6], "tolerance": [1e-3, 0.5], "knots": ["data"],
        "penalty": ["second", "fourth", "field2", "field3"], "adaptive": [True], "monotone": ["rising"], "robust": [True], "drift": [True],
    },
    "bp": {"hidden": [1, (3, 2)], "optimizer": ["sgd", "adam"], "regularization": [0, 5], "robust": [True], "early_stopping": [True], "goal": [1e9]},
    "auto": {"monotone": ["falling"], "robust": [True], "validation": [0, 0.5], "drift": [True]},
    "spline-paper": {"start": [1, 2], "solver": ["iterative"], "basis": ["plain"]},
}  # fmt: skip


def awkward_data(random):
    inputs, rows = random.choice([1, 1, 2, 2, 3, 4]), random.choice([3, 5, 8, 20, 60])
    x = [
        random.normal(size=(rows, inputs)),
        random.integers(0, 3, (rows, inputs)).astype(float),
        np.exp(4 * random.normal(size=(rows, inputs))),
        grid_points([np.arange(random.integers(1, 24 // inputs + 1), dtype=float) for _ in range(inputs)]),
        random.normal(size=(rows, 1)) ** np.arange(1, inputs + 1),
    ][random.integers(5)]
    shapes = [
        np.tanh(x[:, 0]),
        random.normal(size=len(x)),
        x.sum(axis=1),
        1.0 * (np.arange(len(x)) == 1),
        np.full(len(x), 3.0),
    ]
    y = np.column_stack([shapes[k] for k in random.choice(5, random.choice([1, 1, 2]))])
    return x * random.choice([1, 1e-9]), y * random.choice([1, 1, 1e-12, 1e12])


def may_be_refused(x, method, settings):
    """Only for a limit that the manual states."""
    varying = np.count_nonzero(np.ptp(x, axis=0))
    if method == "spline-paper":
        return True  # it takes only a full grid of two inputs, which test_paper.py covers
    if method == "bp":
        return "robust" in settings and "optimizer" in settings
    return varying > 3 and (method == "spline" or "monotone" in settings)


@pytest.mark.parametrize("seed", range(int(os.environ.get("SPLINEFIT_TRIALS", 150))))
def test_a_finite_model_or_a_clear_refusal(seed):
    random = np.random.default_rng(seed)
    (x, y), method = awkward_data(random), str(random.choice(list(OPTIONS), p=[0.65, 0.15, 0.15, 0.05]))
    settings = {
        name: values[random.integers(len(values))] for name, values in OPTIONS[method].items() if random.random() < 0.25
    }
    settings |= {"epochs": 20} if method.startswith(("bp", "spline-")) else {}
    try:
        result = fit(
            x, y, method, weights=random.uniform(0.01, 1, len(x)) if random.random() < 0.2 else None, **settings
        )
    except InputError as error:
        assert str(error).endswith(".") and may_be_refused(x, method, settings), error
        return
    json.dumps(result.report, allow_nan=False)
    model = Model.from_json(json.loads(json.dumps(result.model.to_json(), allow_nan=False)))
    assert np.isfinite(model.predict(x)).all() and model.in_range(x).all()
    if band := model.band(x, "prediction"):
        assert (band[0] <= model.predict(x)).all() and (model.predict(x) <= band[1]).all()
    else:
        assert (
            method == "spline-paper"
            or len(np.unique(x, axis=0)) <= x.shape[1] + 2
            or result.report["validation_kind"] is None
        )
    if result.report["stop_reason"] == "goal" and "tolerance" in settings and "robust" not in settings:
        assert np.abs(model.predict(x) - y).max() <= settings["tolerance"]
    if "monotone" in settings:
        line = np.linspace(x.min(axis=0), x.max(axis=0), 200)
        rises = np.diff(model.predict(line), axis=0) * (1 if settings["monotone"] == "rising" else -1)
        assert rises.min() >= -1e-9 * np.abs(y).max()
