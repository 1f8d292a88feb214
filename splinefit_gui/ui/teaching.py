"""Opening an example with its lesson, and carrying out one of its experiments."""

from splinefit_gui.fitting.sweep import Sweep
from splinefit_gui.project.examples import Example
from splinefit_gui.project.lessons import LESSONS, Experiment
from splinefit_gui.ui.scene import chart_of
from splinefit_gui.ui.session import Session

_START = {"tab": "Fit", "surface": "side"}


def open_example(session: Session, example: Example) -> None:
    session.noticed.emit(None)
    view = {**_START, **LESSONS[example.name].view}
    session.open(example.problem, example.request, example.pace, lesson=example.name, view=view)


def try_out(session: Session, example: Example, experiment: Experiment) -> None:
    problem, (request, *others) = experiment.problem(example), experiment.requests(example)
    view = {**_START, **LESSONS[example.name].view, **experiment.view, "experiment": experiment.label}
    state = session.state
    is_on_show = (
        state.problem
        and state.problem.same_rows(problem)
        and state.request == request
        and (state.is_fitted or session.fitting)
    )
    if is_on_show and not (experiment.paused or others or session.compared):
        session.view = view
        session.set_mode(tool="")
        session.redraw()
    else:
        is_alike = chart_of(request).pace == chart_of(example.request).pace
        pace = example.pace if is_alike else chart_of(request).pace
        is_watched = not (experiment.sweep or experiment.drawing)
        session.open(
            problem, request, pace if is_watched else None, lesson=example.name, view=view, paused=experiment.paused
        )
    if others:
        session.compare([request, *others])
    if experiment.sweep:
        session.start_batch(Sweep(request, experiment.sweep, experiment.repeats))
    if experiment.drawing:
        session.set_mode(tool="draw")
