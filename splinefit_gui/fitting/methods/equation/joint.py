"""One equation for several sets of rows at once, with some of its parameters in common."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.fitting.core.steps import finish
from splinefit_gui.fitting.methods.equation.form import Form, Task, form_of
from splinefit_gui.fitting.methods.equation.polishing import Solution, polish
from splinefit_gui.fitting.methods.equation.solving import EQUALLY_GOOD, Solved, solve

_MOST_TRIED_SETS = 3


def marked(name: str, label: str) -> str:
    return f"{name} ({label})"


class JointForm(Form):
    """Names a shared parameter once, and any other once for each label. It has no tree to search."""

    def __init__(self, own: Form, shared: Collection[str], labels: Sequence[str]) -> None:
        def spread(names: list[str]) -> list[str]:
            return [
                each for name in names for each in ([name] if name in shared else [marked(name, n) for n in labels])
            ]

        self.own, self.linear, self.bent = own, spread(own.linear), spread(own.bent)
        self.names = [*self.linear, *self.bent]
        known = {name: k for k, name in enumerate(self.names)}
        # (labels, own names)
        self.places = np.array(
            [[known[n if n in shared else marked(n, label)] for n in own.names] for label in labels], int
        )


@dataclass(frozen=True, eq=False)
class JointTask(Task):
    form: JointForm
    sets: Array = field(default_factory=lambda: np.empty(0, int))  # of each row

    def take(self, rows: Array | slice) -> "JointTask":
        own = super().take(rows)
        return replace(self, inputs=own.inputs, y=own.y, roots=own.roots, sets=self.sets[rows])

    def linearised(self, values: Array) -> Array:
        places, table = self.form.places[self.sets].T, np.zeros((len(values) + 1, len(self.y)))
        own = self.weighed(self.form.own, values[places])
        table[places, np.arange(len(self.y))], table[-1] = own[:-1], own[-1]
        return table


def joined(tasks: Sequence[Task], shared: Collection[str], labels: Sequence[str]) -> JointTask:
    first, form = tasks[0], JointForm(tasks[0].form, shared, labels)
    low, high = np.empty((2, len(form.names)))
    low[form.places], high[form.places] = first.low, first.high
    return JointTask(
        form,
        {name: np.concatenate([task.inputs[name] for task in tasks]) for name in first.inputs},
        np.concatenate([task.y for task in tasks]),
        None if first.roots is None else np.concatenate([np.asarray(task.roots) for task in tasks]),
        first.fixed,
        low,
        high,
        first.is_logged,
        np.repeat(np.arange(len(tasks)), [len(task.y) for task in tasks]),
    )


def polish_jointly(task: JointTask, starts: Array) -> Solution:
    """`starts` is (sets, own names), and must agree on what is shared."""
    values = np.empty(len(task.form.names))
    values[task.form.places] = starts
    return finish(polish(task, values))


def _around(task: Task, start: Array, held: Array, seed: int, effort: float) -> Array:
    """`start`, with the parameters that are not `held` fitted again."""
    names, known = task.form.names, dict(zip(task.form.names, start.tolist(), strict=True))
    form = form_of(task.form.tree, tuple(name for name, is_held in zip(names, held, strict=True) if not is_held))
    if not form.names or len(form.names) > len(task.y):
        return start
    free = [names.index(name) for name in form.names]
    fixed = {**task.fixed, **{name: known[name] for name in names if name not in form.names}}
    narrow = replace(task, form=form, fixed=fixed, low=task.low[free], high=task.high[free])
    values = start.copy()
    if effort:
        values[free] = finish(solve(narrow, {}, seed, effort, is_robust=False)).best.values
    else:
        values[free] = finish(polish(narrow, start[free], 1e-2)).values
    return values


def _proposals(apart: Sequence[Solved | None], pooled: Solved) -> Iterator[Array]:
    """Values from which to take the shared ones."""
    own = sorted((each for each in apart if each), key=lambda each: -len(each.task.y))
    yield pooled.best.values
    if len(own) > 2:
        yield np.median([each.best.values for each in own], axis=0)
    yield from (each.best.values for each in own[:_MOST_TRIED_SETS])


def solve_jointly(
    joint: JointTask, tasks: Sequence[Task], apart: Sequence[Solved | None], pooled: Solved, seed: int
) -> Solution:
    """From the fits of each set alone, where it had rows enough, and of all as one."""
    held = (joint.form.places == joint.form.places[0]).all(axis=0)
    own = np.array([(each or pooled).best.values for each in apart])

    def attempt(shared: Array, effort: float) -> Solution:
        pairs = zip(tasks, np.where(held, shared, own), strict=True)
        return polish_jointly(joint, np.array([_around(task, start, held, seed, effort) for task, start in pairs]))

    solutions = [polish_jointly(joint, np.tile(pooled.best.values, (len(tasks), 1)))]
    solutions += [attempt(shared, 0.0) for shared in _proposals(apart, pooled)]
    best, floor = min(solutions, key=lambda each: each.cost), sum(each.best.cost for each in apart if each)
    if best.cost > floor * (1 + EQUALLY_GOOD * own.size / len(joint.y)):  # either sharing costs much, or it is stuck
        best = min(best, attempt(best.values[joint.form.places[0]], 1.0), key=lambda each: each.cost)
    return best
