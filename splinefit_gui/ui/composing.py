"""Which rows and which model are on show, given the document and whatever is going on."""

from dataclasses import replace
from typing import NamedTuple

from splinefit_gui.data.problem import Problem, TableSource, usable_groups
from splinefit_gui.fitting.core.steps import SampleUpdate
from splinefit_gui.fitting.driver import Update
from splinefit_gui.models.model import Model
from splinefit_gui.project.document import GroupRun, Run, State
from splinefit_gui.ui.scene import Scene, cloud_of, own_cloud
from splinefit_gui.ui.tasks import FitTask


class Carried(NamedTuple):
    """A fit that stays up over changed rows, so that the curve does not blink."""

    problem: Problem
    scene: Scene
    held: bool = False  # the hand is still on it
    followed: bool = False  # it has followed the hand, and so is nearer to the end than a new run's first steps are


class Moment(NamedTuple):
    task: FitTask | None
    update: Update | None
    carried: Carried | None
    scrubbed: tuple[int, Model] | None
    sample: SampleUpdate | None
    compared: tuple[int, ...]
    groups: GroupRun | None
    group: str | None  # the one that is open


def _with_fit_of(scene: Scene, other: Scene) -> Scene:
    return replace(scene, model=other.model, result=other.result, history=other.history, request=other.request)


def _with_run(scene: Scene, run: Run, others: list[Run]) -> Scene:
    """Runs are drawn together if they have the same columns, whatever their rows."""
    model, source = run.result.model, scene.problem.source
    scene = replace(scene, model=model, result=run.result, history=run.result.history, request=run.request)
    alike = [
        other
        for other in others
        if (other.result.model.inputs, other.result.model.outputs) == (model.inputs, model.outputs)
    ]
    if len(alike) < 2:
        return scene
    if (
        isinstance(source, TableSource)
        and source.selection.ranges
        and any(other.problem.source != source for other in alike)
    ):
        scene = replace(
            scene, cloud=cloud_of(Problem(replace(source, selection=replace(source.selection, ranges=()))).all_rows())
        )
    return replace(scene, compared=tuple(alike))


def _with_floors(scene: Scene) -> Scene:
    if (model := scene.model) is None:
        return scene
    inputs = model.support.scales if scene.method.has_own_inputs else model.scaling.inputs
    return replace(scene, floors=tuple(scale.log_floor for scale in (*inputs, model.scaling.outputs[scene.output])))


def _of_group(state: State, moment: Moment, output: int) -> Scene:
    """The group that is open; or else the first, for the tabs that show one at a time."""
    problem, groups = state.problem, moment.groups
    assert problem
    usable = usable_groups(problem.source)
    name = moment.group if moment.group in usable else next(iter(usable))
    scene = Scene(problem.of_group(name), cloud_of(usable[name]), output, request=state.request, groups=groups)
    if run := groups and groups.run_of(name):
        return _with_run(scene, run, [])
    return scene


def compose(state: State, moment: Moment, before: Scene | None, output: int) -> Scene | None:
    task, update, carried = moment.task, moment.update, moment.carried
    problem = carried.problem if carried and carried.held else state.problem
    if problem is None or problem.is_blank:
        return None
    if state.problem and state.problem.by and not (carried and carried.held):
        return _with_floors(_of_group(state, moment, output))
    scene = Scene(problem, cloud_of(problem.all_rows()), output, request=state.request)
    if carried and carried.problem.source != problem.source:
        carried = None
    # A curve that has followed the hand stays up until the new fit is done, unless the user pauses that.
    is_under_way = task and update and not (update.result or task.paused)
    stays_up = carried and carried.followed and is_under_way
    if task and update and not stays_up:
        scene = replace(
            scene,
            model=update.model,
            result=update.result,
            history=task.history(),
            request=task.request,
            iteration=update.step.iteration,
            running=True,
            paused=task.paused,
            midway=task.paused and not update.result,
        )
    elif carried:
        scene = replace(_with_fit_of(scene, carried.scene), held=carried.held)
    elif task and before and before.problem.source == problem.source:  # until the new fit has a model
        scene = _with_fit_of(scene, before)
    elif (run := state.run) and run.problem.source == problem.source:
        scene = _with_run(scene, run, [other for other in state.runs if other.number in moment.compared])
    if moment.scrubbed:
        scene = replace(scene, iteration=moment.scrubbed[0], model=moment.scrubbed[1], midway=True, compared=())
    elif moment.sample and scene.model:
        scene = replace(scene, sample=moment.sample, model=replace(scene.model, core=moment.sample.after))
    if (model := scene.model) is None:
        return scene
    if (cloud := own_cloud(scene.cloud, scene.request.method, model)) is not scene.cloud:
        scene = replace(scene, problem=Problem(problem.source), cloud=cloud, own_grid=True)
    return _with_floors(scene)
