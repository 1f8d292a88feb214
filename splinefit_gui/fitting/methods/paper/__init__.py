"""`spline-paper`: the weights-and-structure determination of Yang, Zhong, Li and Zhang (2014), reconstructed."""

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.language import phrase
from splinefit_gui.fitting.core.method import Levels, Method
from splinefit_gui.fitting.core.settings import AUTO, SCALING, Setting, Settings
from splinefit_gui.fitting.core.steps import BETWEEN_NODES
from splinefit_gui.fitting.core.watching import Chart, Watching
from splinefit_gui.fitting.methods.descents import MOST_EPOCHS, diagnose_descent
from splinefit_gui.fitting.methods.paper.search import search
from splinefit_gui.models.cores.core import Core
from splinefit_gui.models.cores.paper import PaperNetwork

SETTINGS = (
    Setting(
        "start", phrase("First n"), phrase("The first grid has n + 1 lines in x and n + 3 in y."),
        "int", 5, limits=(1, 300), slider=(1, 60),
    ),
    Setting(
        "rounds", phrase("Rounds"), phrase("How many grids to try, each one line finer than the last."),
        "int", 50, limits=(1, 300), slider=(1, 100), applies=lambda s: s["solver"] == "direct",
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


def _chart(settings: Settings) -> Chart:
    threshold = "ε", settings["epsilon"]
    if settings["solver"] == "iterative":
        return Chart(2000, phrase("step"), threshold=threshold)
    return Chart(12, threshold=threshold, marked=("n_max", "n_max"), apart=(BETWEEN_NODES,))


def _own_grid(core: Core) -> tuple[Array, Array] | None:
    return (core.x_nodes, core.y_nodes) if isinstance(core, PaperNetwork) else None


METHOD = Method(
    "spline-paper",
    phrase("Spline network (paper)"),
    phrase(
        "The 2014 paper's method, for two inputs on a full grid. Its weights are exact, but it predicts one value for each cell."
    ),
    "n",
    SETTINGS,
    search,
    scales_data=lambda settings: settings["scaling"],
    diagnose=diagnose_descent,
    levels=lambda _: Levels.REFUSED,
    has_bands=False,
    validates_itself=True,
    watching=Watching(_chart, own_grid=_own_grid),
)
