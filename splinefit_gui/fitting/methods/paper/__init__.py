"""`spline-paper`: the weights-and-structure determination of Yang, Zhong, Li and Zhang (2014), reconstructed."""

from splinefit_gui.base.language import phrase
from splinefit_gui.fitting.core.method import Method
from splinefit_gui.fitting.core.settings import AUTO, SCALING, Setting
from splinefit_gui.fitting.methods.descents import MOST_EPOCHS, diagnose_descent
from splinefit_gui.fitting.methods.paper.search import search

SETTINGS = (
    Setting(
        "start", phrase("First n"), phrase("The first grid has n + 1 lines in x and n + 3 in y."),
        "int", 5, limits=(1, 300), slider=(1, 60),
    ),
    Setting(
        "rounds", phrase("Rounds"), phrase("How many grids to try, each one line finer than the last."),
        "int", 50, limits=(1, 300), slider=(1, 100),
    ),
    Setting(
        "epsilon", phrase("Threshold ε"), phrase("A grid passes if its total error at the nodes is no larger."),
        "float", 1e-23, limits=(0, 1e30), slider=(1e-30, 1), log=True,
    ),
    Setting(
        "basis", phrase("Basis"),
        phrase("Jump is the paper's truncated cube, which is 1 at its knot. Plain is the textbook one."),
        "choice", "jump", choices=(phrase("jump"), phrase("plain")),
    ),
    Setting(
        "solver", phrase("Solver"),
        phrase("Direct uses the pseudo-inverse. Iterative approaches the same weights by gradient steps, on the first grid only."),
        "choice", "direct", choices=(phrase("direct"), phrase("iterative")),
    ),
    Setting(
        "learning_rate", phrase("Learning rate"),
        phrase("The size of each gradient step. Auto takes 1/‖X‖², which always converges; the paper's 1 diverges."),
        "float", AUTO, limits=(1e-12, 1e6), slider=(1e-4, 1), log=True, applies=lambda s: s["solver"] == "iterative",
    ),
    Setting(
        "epochs", phrase("Most steps"), phrase("The iterative solver gives up after this many steps."),
        "int", 20_000, limits=(1, MOST_EPOCHS), slider=(10, 10**6), log=True, applies=lambda s: s["solver"] == "iterative",
    ),
    SCALING,
)  # fmt: skip

METHOD = Method(
    "spline-paper",
    phrase("Spline network (paper)"),
    phrase("The 2014 paper's method, for two inputs on a full grid. Exact at its nodes, rough between them."),
    phrase("n, or step"),
    SETTINGS,
    search,
    scales_data=lambda settings: settings["scaling"],
    diagnose=diagnose_descent,
    has_bands=False,
    validates_itself=True,
)
