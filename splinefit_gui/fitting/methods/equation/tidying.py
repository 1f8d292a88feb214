"""Among values that give the very same curve, those that people expect: positive widths, plain phases, peaks in order."""

from collections import defaultdict
from itertools import combinations

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.expressions.printing import Notation
from splinefit_gui.expressions.tree import Name, names_in, substituted
from splinefit_gui.fitting.methods.equation.form import Task, terms_of
from splinefit_gui.fitting.methods.equation.swarm import project


def _twins(task: Task) -> list[list[list[int]]]:
    """Sets of terms that differ only in their own parameters. For each term, those parameters' positions."""
    form, terms = task.form, terms_of(task.form.tree)
    counts = [name for term in terms for name in names_in(term)]
    shapes = defaultdict(list)
    for term in terms:
        own = [name for name in names_in(term) if name in form.names and counts.count(name) == 1]
        if set(own) & set(form.bent):
            shape = Notation().print(substituted(term, {name: Name(f"#{k}") for k, name in enumerate(own)}))
            shapes[shape].append([form.names.index(name) for name in own])
    return [places for places in shapes.values() if len(places) > 1]


def tidied(task: Task, values: Array, keep: set[str]) -> Array:
    """Every change is tried on the rows, and stands only if no prediction moves. Parameters in `keep` stay as they are."""
    form, linear = task.form, len(task.form.linear)
    phases = [form.names.index(name) for name in form.phases]
    if not form.bent or ((values[linear:] > 0).all() and not phases and len(form.terms) < 2):
        return values
    residuals, kept = task.linearised(values)[-1], [form.names.index(name) for name in keep & set(form.names)]
    slack = 1e-7 * np.abs(residuals).max() + 1e-12 * np.abs(task.y * (1 if task.roots is None else task.roots)).max()

    def attempt(changes: dict[int, float]) -> bool:
        trial = values.copy()
        trial[list(changes)] = list(changes.values())
        is_allowed = (trial[kept] == values[kept]).all() and ((trial >= task.low) & (trial <= task.high)).all()
        if is_same := is_allowed and np.abs(task.linearised(trial)[-1] - residuals).max() <= slack:
            values[:] = trial
        return bool(is_same)

    values = values.copy()
    for k in range(linear, len(values)):
        if values[k] < 0 and k not in phases:
            sharing = {
                name for term in terms_of(form.tree) if form.names[k] in names_in(term) for name in names_in(term)
            }
            others = [
                j
                for j, name in enumerate(form.names)
                if name in sharing and j != k and (j < linear or j in phases or values[j] < 0)
            ][:6]
            companies = (company for count in range(4) for company in combinations(others, count))
            is_mended = any(attempt({j: -values[j] for j in (k, *company)}) for company in companies)
            if linear and not is_mended:  # the linear ones may have to change places, as the two ends of a step do
                mirrored = values[linear:] * np.where(np.arange(linear, len(values)) == k, -1, 1)
                attempt(dict(enumerate(project(task, mirrored[None]).values(0).tolist())))
    for k in phases:
        for j in range(linear):  # half a turn makes a negative amplitude positive
            if values[j] < 0 and attempt({j: -values[j], k: values[k] + np.pi}):
                break
        attempt({k: (values[k] + np.pi) % (2 * np.pi) - np.pi})
    for twins in _twins(task):
        ordered = sorted(twins, key=lambda places: values[next(k for k in places if k >= linear)])
        attempt(
            {
                k: values[j]
                for places, moved in zip(twins, ordered, strict=True)
                for k, j in zip(places, moved, strict=True)
            }
        )
    return values
