"""For each example: what to watch, and things to try. Each starts afresh from the example, so any order works."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from splinefit_gui.base.language import phrase
from splinefit_gui.data.problem import Problem
from splinefit_gui.fitting.core.settings import Settings
from splinefit_gui.fitting.driver import Request
from splinefit_gui.fitting.methods.table import complete_settings
from splinefit_gui.project.examples import Example

View = Mapping[str, Any]


@dataclass(frozen=True)
class Experiment:
    label: str
    moral: str  # what to see in it
    variants: Sequence[Settings] = ({},)  # changes to the settings; several are fitted in turn, and compared
    view: View = field(default_factory=dict)
    sampling: Mapping[str, Any] = field(default_factory=dict)
    sweep: Mapping[str, Sequence[Any]] | None = None
    repeats: int = 1
    paused: bool = False
    drawing: bool = False

    def problem(self, example: Example) -> Problem:
        return Problem(replace(example.source, **self.sampling)) if self.sampling else example.problem

    def requests(self, example: Example) -> list[Request]:
        requests = []
        for variant in self.variants:
            changes = dict(variant)
            method = changes.pop("method", example.method)
            requests.append(Request(method, complete_settings(method, example.settings_for(method) | changes)))
        return requests


@dataclass(frozen=True)
class Lesson:
    text: str
    experiments: Sequence[Experiment]
    view: View = field(default_factory=dict)


def _network(page: str) -> View:
    return {"tab": "Network", "page": page}


_OPTIMISERS: Sequence[Settings] = (
    {"epochs": 2000},
    {"optimizer": "momentum", "learning_rate": 0.05, "epochs": 2000},
    {"optimizer": "adam", "learning_rate": 0.05, "epochs": 2000},
    {"optimizer": "lm", "epochs": 2000},
)
_TUTORIAL = Lesson(
    phrase("Twenty neurons learn a sine, one sample at a time. Watch E linger, fall, and stop at the goal."),
    (
        Experiment(
            phrase("Target, output and error"), phrase("The tutorial's own figure. The error is the target less the output."),
            view={"together": True},
        ),
        Experiment(
            phrase("Work through one update"),
            phrase("From epoch 0, follow one sample forward and its error back, then take the next."),
            view=_network("update"), paused=True,
        ),
        Experiment(
            phrase("Start from ones"), phrase("Equal neurons get equal updates, and so stay equal. Twenty act as one."),
            [{"initial_weights": "ones", "epochs": 600}], _network("neurons"),
        ),
        Experiment(
            phrase("Compare learning rates"), phrase("A small rate crawls. A large one jumps about, and may never settle."),
            [{"learning_rate": rate, "epochs": 2000} for rate in (0.005, 0.1, 0.3)],
        ),
        Experiment(
            phrase("Make it diverge"), phrase("Take a few samples: each update overshoots, so the error changes sign and grows. It overflows within the first epoch."),
            [{"learning_rate": 2.5}], _network("update"), paused=True,
        ),
        Experiment(
            phrase("Race four optimisers"), phrase("All four start alike, and stop at the goal or after 2,000 epochs. No optimiser is best everywhere. The map is a slice through the first path, so the others may seem to climb."),
            _OPTIMISERS, _network("landscape"),
        ),
    ),
    {"bands": False},
)  # fmt: skip
_PAPER = Lesson(
    phrase("Each round adds a grid line and a neuron, and solves for the weights at once. The search keeps the largest n whose total error is under ε."),
    (
        Experiment(
            phrase("The network (figure 1)"), phrase("There are n + 3 neurons, and a column of output weights for each y line."),
            view=_network("figure"),
        ),
        Experiment(
            phrase("The samples (table 1)"), phrase("The network sees only these (n + 1) × (n + 3) values."), view=_network("samples"),
        ),
        Experiment(
            phrase("Both targets (table 2)"), phrase("A total error near 1e-25 does not make a prediction that exact."),
            view=_network("targets"),
        ),
        Experiment(
            phrase("The error outside the domain"), phrase("Outside, the paper uses the nearest y line's weights, and errs far more."),
            view={"surface": "error", "beyond": True},
        ),
        Experiment(
            phrase("Beside a B-spline network"), phrase("The same samples, and one colour scale. Smooth neurons in both inputs err far less."),
            view=_network("beside"),
        ),
        Experiment(
            phrase("The textbook basis"), phrase("Without the paper's jump, rounding soon lifts the total error over ε."),
            [{"basis": "plain"}],
        ),
        Experiment(
            phrase("Weights by iteration"), phrase("Gradient steps reach the same weights, but take thousands of steps at n = 5."),
            [{"solver": "iterative"}],
        ),
    ),
)  # fmt: skip
LESSONS = {
    "tutorial-sine": _TUTORIAL,
    "paper-1": _PAPER,
    "paper-2": _PAPER,
    "franke": Lesson(
        phrase("Each trial is another grid or penalty, scored on points that it left out. Drag the surface to turn it."),
        (
            Experiment(
                phrase("Too little smoothing"), phrase("The surface chases the noise."), [{"grid": 24, "smoothing": 0.003}],
            ),
            Experiment(phrase("Too much smoothing"), phrase("The peaks are flattened."), [{"grid": 24, "smoothing": 0.2}]),
            Experiment(
                phrase("Against a network"), phrase("The map shows where the two methods disagree."),
                [{}, {"method": "bp"}], {"surface": "error"},
            ),
            Experiment(
                phrase("More samples, or less noise"), phrase("Four times the samples do about as much as half the noise."),
                view={"tab": "Sweep"}, sweep={"samples": [100, 400, 1600], "added_noise": [0.01, 0.02, 0.04, 0.08]},
            ),
        ),
    ),
    "runge": Lesson(
        phrase("Polynomials swing wildly on this curve. A spline adds knots where it errs, until the tolerance holds."),
        (
            Experiment(phrase("A loose tolerance"), phrase("A few knots are enough."), [{"tolerance": 1e-2}]),
            Experiment(
                phrase("Place four knots by hand"), phrase("Drag the knots towards the peak, and watch the error shrink."),
                [{"tolerance": None, "smoothing": 0, "degree": 3, "knot_places": [-0.6, -0.2, 0.2, 0.6]}],
            ),
            Experiment(
                phrase("The neurons"), phrase("Each is a bump over a few knots. The curve is their weighted sum."),
                view=_network("basis"),
            ),
        ),
        {"knots": True, "bands": False},
    ),
    "noisy-curve": Lesson(
        phrase("The dark band should hold the true curve, and the pale one a new point, 95 times in 100."),
        (
            Experiment(
                phrase("Move a point"), phrase("Drag a point, click to add one, or sketch. The fit moves only nearby."), drawing=True,
            ),
            Experiment(
                phrase("Three amounts of smoothing"), phrase("Less smoothing always lowers the training error, but not the other."),
                [{"grid": 80, "smoothing": smoothing} for smoothing in (0.001, 0.012, 0.08)],
            ),
            Experiment(
                phrase("Ten times the points"), phrase("The dark band shrinks. The pale one cannot: it is the noise."),
                sampling={"samples": 1500},
            ),
        ),
    ),
    "overfitting": Lesson(
        phrase("The training error only falls. The validation error makes a U: after a few epochs, the network is learning the noise. Rewind to its lowest point."),
        (
            Experiment(
                phrase("The U over the size"), phrase("Too few neurons miss the curve; too many follow the noise."),
                view={"tab": "Sweep"}, sweep={"hidden": [1, 2, 3, 5, 8, 12, 20, 30]}, repeats=3,
            ),
            Experiment(
                phrase("Regularise"), phrase("A pull on the weights leaves most neurons idle."), [{"regularization": "auto"}],
            ),
            Experiment(
                phrase("Stop early"), phrase("A few points are set aside, and the weights that did best on them are kept."),
                [{"early_stopping": True}],
            ),
            Experiment(
                phrase("Ten times the points"), phrase("The same network now has too many points to memorise."),
                sampling={"samples": 300},
            ),
        ),
        {"bands": False, "log iterations": True},
    ),
    "motor-map": Lesson(
        phrase("Auto tests each candidate on the same held-out rows. Click one under Result to open it."),
        (
            Experiment(phrase("As a map"), phrase("The fit beside the true efficiency."), view={"surface": "contours"}),
            Experiment(phrase("Find the best point"), phrase("Choose an input under “For each value of” to get a line of best points."), view={"tab": "Ask", "ask": "best"}),
        ),
    ),
}  # fmt: skip
