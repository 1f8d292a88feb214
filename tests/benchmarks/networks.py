"""Gradient descent beside FANN (Debian: libfann-dev), and Levenberg-Marquardt beside SciPy."""

import ctypes
import ctypes.util
import statistics
import time

import numpy as np
from scipy.optimize import least_squares
from timing import franke, rmse, timed

from splinefit_gui import fit
from splinefit_gui.fitting.methods.bp.training import first_weights

ROWS, EPOCHS = 1000, 2000
FANN_LINEAR, FANN_SIGMOID, FANN_INCREMENTAL = 0, 3, 0


def fann_trainer(x, y, hidden, rate):
    fann = ctypes.CDLL(ctypes.util.find_library("doublefann"))
    fann.fann_create_standard_array.restype = fann.fann_create_train.restype = ctypes.c_void_p
    network = ctypes.c_void_p(fann.fann_create_standard_array(3, (ctypes.c_uint * 3)(x.shape[1], hidden, 1)))
    fann.fann_set_training_algorithm(network, FANN_INCREMENTAL)
    fann.fann_set_activation_function_hidden(network, FANN_SIGMOID)
    fann.fann_set_activation_function_output(network, FANN_LINEAR)
    fann.fann_set_train_error_function(network, 0)
    fann.fann_set_learning_rate(network, ctypes.c_float(rate))

    class Rows(ctypes.Structure):
        _fields_ = [
            ("error", ctypes.c_char * 24),
            ("counts", ctypes.c_uint * 3),
            ("x", ctypes.POINTER(ctypes.c_void_p)),
            ("y", ctypes.POINTER(ctypes.c_void_p)),
        ]

    data = ctypes.c_void_p(fann.fann_create_train(len(x), x.shape[1], 1))
    rows = Rows.from_address(data.value)
    ctypes.memmove(rows.x[0], x.ctypes.data, x.nbytes)
    ctypes.memmove(rows.y[0], y.ctypes.data, y.nbytes)

    def train(epochs):
        for _ in range(epochs):
            fann.fann_train_epoch(network, data)

    return train


def descent(inputs, hidden):
    x = np.random.default_rng(0).uniform(-1, 1, (ROWS, inputs))
    y = np.sin(x.sum(axis=1))
    settings = {"hidden": hidden, "optimizer": "sgd", "activation": "logsig", "learning_rate": 0.01, "epochs": EPOCHS}
    (short, few), (ours, many) = (
        timed(lambda count=count: fit(x, y, "bp", validation=0, **settings | {"epochs": count}).report["iterations"])
        for count in (EPOCHS // 10, EPOCHS)
    )
    train = fann_trainer(x, y, hidden, 0.01)
    theirs = timed(lambda: train(many), 3)[0] / many / ROWS * 1e9
    # Early stopping sets about 15% of the rows aside. FANN finds no bands, range or verdict, so those count apart.
    each, whole = (
        seconds / epochs / (0.85 * ROWS) * 1e9 for seconds, epochs in ((ours - short, many - few), (ours, many))
    )
    print(
        f"{inputs}-{hidden}-1: {each:.0f} ns an update, FANN {theirs:.0f} ns: {theirs / each:.1f}x; the whole fit {theirs / whole:.1f}x"
    )


class Reached(Exception):
    pass


def scipy_time(u, y, hidden, seed, target):
    start = first_weights([u.shape[1], hidden, 1], "tanh", "nguyen-widrow", np.random.default_rng([seed, 0])).weights
    u, split = np.column_stack([u, np.ones(len(u))]), (u.shape[1] + 1) * hidden

    def residuals(w):
        errors = np.tanh(u @ w[:split].reshape(-1, hidden)) @ w[split:-1] + w[-1] - y
        if rmse(errors) <= target:
            raise Reached
        return errors

    def jacobian(w):
        a = np.tanh(u @ w[:split].reshape(-1, hidden))
        slopes = (1 - a * a) * w[split:-1]
        return np.hstack([(u[:, :, None] * slopes[:, None, :]).reshape(len(u), -1), a, u[:, -1:]])

    began = time.perf_counter()
    try:
        least_squares(
            residuals, start, jacobian, method="lm", x_scale=1, max_nfev=2000, ftol=1e-15, xtol=1e-15, gtol=1e-15
        )
    except Reached:
        return time.perf_counter() - began
    return np.inf


def marquardt(name, x, y, hidden, target):
    u = (x - (x.max(axis=0) + x.min(axis=0)) / 2) / (np.ptp(x, axis=0) / 2)
    ours, theirs = [], []
    for seed in range(10):
        settings = {
            "hidden": hidden,
            "optimizer": "lm",
            "regularization": 0,
            "restarts": 1,
            "epochs": 2000,
            "goal": target**2 / 2,
        }
        seconds, result = timed(lambda: fit(x, y, "bp", seed, validation=0, log_inputs=False, **settings), 1)  # noqa: B023
        ours.append(seconds if result.report["train_rmse"] <= target else np.inf)
        theirs.append(scipy_time(u, (y - y.mean()) / y.std(), hidden, seed, target / y.std()))
    ours, theirs = statistics.median(ours), statistics.median(theirs)
    print(f"{name} to RMSE {target:g}: {ours * 1e3:.1f} ms, SciPy {theirs * 1e3:.0f} ms: {theirs / ours:.1f}x")


if __name__ == "__main__":
    for size in ((1, 20), (6, 100)):
        descent(*size)
    t = np.arange(1, 1001)[:, None] / 100
    marquardt("sine, 1-20-1", t, np.sin(t[:, 0]), 20, 1e-4)
    points = np.random.default_rng(0).random((2000, 2))
    marquardt("Franke, 2-30-1", points, franke(points), 30, 2e-3)
