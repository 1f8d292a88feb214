import statistics
import tracemalloc

import numpy as np
import pytest

from splinefit_gui import fit
from splinefit_gui.fitting.core.steps import finish
from splinefit_gui.fitting.driver import Request, fit_dataset, run
from splinefit_gui.fitting.methods.bp.descent import Descent, explain_update
from splinefit_gui.fitting.methods.bp.training import first_weights
from splinefit_gui.fitting.samples import Samples
from splinefit_gui.models.cores.network import ACTIVATIONS
from splinefit_gui.project.examples import EXAMPLES

TUTORIAL = EXAMPLES["tutorial-sine"]


def one_update(network, u, target, rate):
    state = Descent(Samples(target[None], u[None]), network, rate, 1, 0)
    state.advance(1, np.ones(len(target)), 0.0, np.inf)
    return state.network


def test_the_tutorial_reaches_its_goal_for_every_seed():
    data = TUTORIAL.source.dataset()
    reports = [fit_dataset(data, Request("bp", TUTORIAL.settings, seed)).report for seed in range(20)]
    assert {report["stop_reason"] for report in reports} == {"goal"}
    assert 550 <= statistics.median(report["iterations"] for report in reports) <= 900


def test_one_update_equals_the_tutorials_equations(random):
    network, u, target = (
        first_weights([3, 7, 2], "logsig", "nguyen-widrow", random),
        random.normal(size=3),
        random.normal(size=2),
    )
    (w1, b1), (w2, b2) = ((layer[:-1].T, layer[-1]) for layer in network.layers)
    a = 1 / (1 + np.exp(-(w1 @ u + b1)))
    e = target - (w2 @ a + b2)
    delta = a * (1 - a) * (w2.T @ e)
    expected = [
        np.vstack([(w1 + 0.1 * np.outer(delta, u)).T, b1 + 0.1 * delta]),
        np.vstack([(w2 + 0.1 * np.outer(e, a)).T, b2 + 0.1 * e]),
    ]
    for layer, wanted in zip(one_update(network, u, target, 0.1).layers, expected, strict=True):
        np.testing.assert_allclose(layer, wanted, atol=1e-14)


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("sizes", [[2, 9, 1], [3, 5, 11, 2]])
def test_the_kernel_the_shared_gradient_and_finite_differences_agree(activation, sizes, random):
    network, u, target = (
        first_weights(sizes, activation, "nguyen-widrow", random),
        random.normal(size=sizes[0]),
        random.normal(size=sizes[-1]),
    )

    def loss(weights):
        return 0.5 * np.sum((target - network.with_weights(weights).predict(u[None])) ** 2)

    differences = (
        np.array([loss(network.weights - step) - loss(network.weights + step) for step in 1e-6 * np.eye(network.size)])
        / 2e-6
    )
    signals = network.forward(u[:, None])
    shared, jacobian = network.weight_gradient(signals, target[:, None] - signals[-1]), np.empty((network.size, 1))
    network.jacobian(signals, target[:, None] - signals[-1], jacobian)
    np.testing.assert_allclose(shared, differences, atol=1e-7)
    np.testing.assert_allclose(jacobian[:, 0], shared, atol=1e-14)
    np.testing.assert_allclose(one_update(network, u, target, 1.0).weights - network.weights, shared, atol=1e-13)


def test_an_epoch_draws_rows_evenly_and_without_repeats(random):
    state = Descent(
        Samples(np.zeros((10, 1)), np.zeros((10, 1))), first_weights([1, 2, 1], "tanh", "uniform", random), 0.1, 4, 5
    )
    picks = state.picks(40_000).reshape(-1, 4)
    assert (np.diff(np.sort(picks), axis=1) > 0).all()
    np.testing.assert_allclose(np.bincount(picks.ravel()), 4000, rtol=0.05)


def test_single_samples_lead_to_the_next_epochs_weights(random):
    state = Descent(
        Samples(random.normal(size=(6, 1)), random.normal(size=(6, 2))),
        first_weights([2, 3, 1], "tanh", "uniform", random),
        0.1,
        6,
        5,
    )
    last = explain_update(state, 5)
    state.advance(6, np.ones(1), 0.0, np.inf)
    np.testing.assert_allclose(last.after.weights, state.network.weights, atol=1e-14)


@pytest.mark.parametrize(
    "changes", [{}, {"learning_rate": 50}, {"early_stopping": True, "regularization": 0.01, "epochs": 80}]
)
def test_the_size_of_a_step_never_changes_descent(changes):
    data, request = TUTORIAL.source.dataset(), Request("bp", {**TUTORIAL.settings, **changes})
    weights = [finish(run(data, request, stride)).model.core.weights for stride in (None, lambda: 1, lambda: 7)]
    assert np.array_equal(weights[0], weights[1]) and np.array_equal(weights[0], weights[2])


@pytest.mark.parametrize("optimizer", ["lm", "adam", "momentum", "sgd"])
@pytest.mark.parametrize(("hidden", "activation"), [(10, "logsig"), ((8, 5), "tanh"), (12, "softplus"), (12, "relu")])
def test_every_optimiser_learns(optimizer, hidden, activation, random):
    x = random.uniform(0, 4, 200)
    result = fit(
        x,
        np.sin(x) + random.normal(0, 0.05, 200),
        "bp",
        optimizer=optimizer,
        hidden=hidden,
        activation=activation,
        epochs=400,
        validation=0,
    )
    assert np.sqrt(np.mean((result.model.predict(x) - np.sin(x)) ** 2)) < 0.08


def test_early_stopping_restores_the_best_weights(random):
    x = random.uniform(0, 6, 60)
    y, settings = (
        np.sin(x) + random.normal(0, 0.3, 60),
        {"hidden": 25, "regularization": 0, "restarts": 1, "validation": 0},
    )
    stopped, free = (fit(x, y, "bp", early_stopping=flag, **settings) for flag in (True, False))
    best = int(stopped.history["validation"][:, 1].argmin())
    assert stopped.report["stop_reason"] == "early stopping" and best < stopped.report["iterations"] - 1
    np.testing.assert_array_equal(
        stopped.model.core.weights, fit(x, y, "bp", early_stopping=True, epochs=best + 1, **settings).model.core.weights
    )
    assert np.abs(stopped.model.predict(x) - np.sin(x)).mean() < np.abs(free.model.predict(x) - np.sin(x)).mean()


def test_the_goal_is_in_the_users_units():
    x = np.linspace(0, 3, 100)
    report = fit(x, 1e4 * np.sin(x), "bp", goal=50, validation=0).report
    assert report["stop_reason"] == "goal" and 0.1 < report["train_rmse"] < 10


def test_a_network_too_large_for_lm_gets_adam(random):
    x = random.random((100, 3))
    assert (
        fit(x, x.sum(axis=1), "bp", hidden=(60, 40), epochs=2, validation=0).report["settings"]["optimizer"] == "adam"
    )


def test_lm_never_holds_the_whole_jacobian(random):
    x = random.random((60_000, 3))
    fit(x[:100], x[:100, 0], "bp", hidden=2, epochs=1, validation=0)
    tracemalloc.start()
    result = fit(x, np.sin(x.sum(axis=1)), "bp", hidden=60, epochs=3, restarts=1, validation=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(x) * result.report["weights"] * 8 / 3


def test_motorcycle_data(public_data):
    x, y = public_data("mcycle")
    assert statistics.median(fit(x, y, "bp", seed).report["validation_rmse"] for seed in range(5)) < 28


def test_the_history_is_the_same_at_any_pace_and_begins_at_epoch_0():
    example = EXAMPLES["tutorial-sine"]
    slow, quick = (finish(run(example.problem.dataset(), example.request, lambda k=k: k)).history for k in (2, 500))
    for name, rows in slow.items():
        np.testing.assert_array_equal(rows, quick[name])
        assert rows[0, 0] == 0


@pytest.mark.parametrize("start", ["ones", "zeros"])
def test_neurons_that_start_equal_stay_equal_and_the_report_says_so(start):
    result = fit("sin(x)", domain="x=0:6", method="bp", optimizer="sgd", epochs=20, initial_weights=start)
    assert np.ptp(result.model.core.layers[0], axis=1).max() < 1e-9 and "start equal" in " ".join(
        result.report["notes"]
    )


def test_screening_keeps_the_note_on_equal_neurons(random):
    x = random.random((60, 4))
    settings = {"hidden": 3, "initial_weights": "ones", "optimizer": "sgd", "epochs": 20}
    notes = " ".join(fit(x, x[:, 0] ** 2, "bp", screening=True, **settings).report["notes"])
    assert "start equal" in notes and "found to matter" in notes
