"""`bp`: feed-forward networks trained by back-propagation."""

from splinefit_gui.base.language import phrase
from splinefit_gui.fitting.core.method import Ability, Levels, Method
from splinefit_gui.fitting.core.settings import AUTO, SCALING, Setting, Settings
from splinefit_gui.fitting.core.watching import Chart, Watching
from splinefit_gui.fitting.methods.bp.candidates import network_candidates
from splinefit_gui.fitting.methods.bp.following import follow_network
from splinefit_gui.fitting.methods.bp.search import search
from splinefit_gui.fitting.methods.descents import MOST_EPOCHS, diagnose_descent


def _descends(settings: Settings) -> bool:
    return settings["optimizer"] in ("sgd", "momentum", "adam")


def _abilities(settings: Settings) -> set[Ability]:
    return {Ability.WEIGHTS, Ability.GROUPS} | (set() if _descends(settings) else {Ability.ROBUST})


def _chart(settings: Settings) -> Chart:
    goal = (phrase("goal"), settings["goal"]) if settings["goal"] else None
    return Chart(150 if _descends(settings) else 20, half_squares=goal is not None, threshold=goal)


SETTINGS = (
    Setting(
        "hidden", phrase("Hidden neurons"),
        phrase("More neurons follow more detail. Write 20,10 for two layers. Auto grows the network while that helps."),
        "int", AUTO, limits=(1, 2000), slider=(1, 100), log=True, most=2,
    ),
    Setting(
        "activation", phrase("Activation"), phrase("Each neuron's curve: an S (tanh, logistic), or a ramp that is smooth (softplus) or has a corner (ReLU)."),
        "choice", "tanh", choices=("tanh", "logsig", "softplus", "relu"), words={"logsig": phrase("logistic"), "relu": "ReLU"},
    ),
    Setting(
        "optimizer", phrase("Optimiser"),
        phrase("Levenberg-Marquardt is the most accurate, Adam suits large networks, and gradient descent is the tutorial's."),
        "choice", AUTO, choices=("lm", "adam", "momentum", "sgd"),
        words={"lm": "Levenberg-Marquardt", "adam": "Adam", "momentum": phrase("momentum"), "sgd": phrase("gradient descent")},
    ),
    Setting(
        "learning_rate", phrase("Learning rate"), phrase("The size of each step. Too small crawls; too large diverges."),
        "float", AUTO, limits=(1e-12, 1e6), slider=(1e-4, 2), log=True, applies=_descends,
    ),
    Setting(
        "epochs", phrase("Epochs"), phrase("The most passes over the data."),
        "int", AUTO, limits=(1, MOST_EPOCHS), slider=(1, 10**5), log=True,
    ),
    Setting(
        "regularization", phrase("Regularisation"),
        phrase("Pulls weights towards zero, which smooths the fit. With Levenberg-Marquardt, Auto infers the amount from the data."),
        "float", AUTO, limits=(0, 1e9), slider=(1e-8, 100), log=True, advanced=True,
    ),
    Setting(
        "goal", phrase("Goal"), phrase("Training stops once the mean of ½e², in your units, is below this."),
        "float", 0.0, limits=(0, 1e300), slider=(1e-10, 1), log=True, advanced=True, absolute=True,
    ),
    Setting(
        "samples_per_epoch", phrase("Samples per epoch"), phrase("How many shuffled rows each epoch trains on. Auto takes all."),
        "int", AUTO, limits=(1, 10**9), slider=(10, 10**4), log=True, advanced=True, applies=_descends,
    ),
    Setting(
        "early_stopping", phrase("Early stopping"),
        phrase("Sets some rows aside, and returns to the weights that did best on them. Auto does so unless something else prevents overfitting."),
        "bool", AUTO, advanced=True,
    ),
    Setting(
        "restarts", phrase("Restarts"), phrase("Trains this many times from different weights, on all cores."),
        "int", AUTO, limits=(1, 100), slider=(1, 16), advanced=True,
    ),
    Setting(
        "combine", phrase("Keep"), phrase("Keeps the best restart, or averages the good ones: larger, but steadier on noisy data."),
        "choice", "best", choices=(phrase("best"), phrase("average")), advanced=True,
    ),
    Setting(
        "initial_weights", phrase("First weights"),
        phrase("Nguyen-Widrow spreads the neurons over the data. Uniform draws from 0 to 1, as the tutorial does. Ones and zeros show why the start must be random."),
        "choice", "nguyen-widrow", choices=("nguyen-widrow", phrase("uniform"), phrase("ones"), phrase("zeros")),
        words={"nguyen-widrow": "Nguyen-Widrow"}, advanced=True,
    ),
    Setting(
        "screening", phrase("Leave out idle inputs"),
        phrase("Trains only on the inputs that a quick search finds to matter. That helps when there are very many."),
        "bool", False, advanced=True,
    ),
    SCALING,
)  # fmt: skip

METHOD = Method(
    "bp",
    phrase("Back-propagation network"),
    phrase("A neural network with one or two hidden layers, for any number of inputs."),
    phrase("epoch"),
    SETTINGS,
    search,
    abilities=_abilities,
    scales_data=lambda settings: settings["scaling"],
    candidates=network_candidates,
    diagnose=diagnose_descent,
    is_tamed=lambda job: job.settings["scaling"],
    levels=lambda _: Levels.AS_INPUTS,
    watching=Watching(_chart, follow_network, stepping={"optimizer": "sgd"}),
)
