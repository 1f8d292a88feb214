"""Many starts at once. Each is damped Gauss-Newton on the bent parameters, with the linear ones solved for.

The task's columns may have a row for each start, which makes each a problem of its own: a group, or a fold.
"""

from typing import NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.fitting.methods.equation.form import Task

_RIDGE = 1e-14
_FIRST_DAMPING = 1e-2
_HOLDING = 1e16  # a damping under which a parameter stays where it is


class Swarm(NamedTuple):
    """One entry of each array for each start."""

    bent: Array
    linear: Array
    costs: Array  # infinite where the equation is undefined
    table: Array  # (starts, linear + 1, rows): the weighted basis, and under it the weighted residuals
    damping: Array

    def take(self, starts: Array | slice) -> "Swarm":
        return Swarm(*(part[starts] for part in self))

    @property
    def all_values(self) -> Array:
        """(starts, parameters), in the order of the form's names."""
        return np.hstack([self.linear, self.bent])

    def values(self, start: int) -> Array:
        return np.concatenate([self.linear[start], self.bent[start]])

    def best(self, count: int) -> "Swarm":
        order = np.argsort(self.costs, kind="stable")[:count]
        return self.take(order[np.isfinite(self.costs[order]) | (np.arange(len(order)) == 0)])


def joined(*swarms: Swarm) -> Swarm:
    return Swarm(*map(np.concatenate, zip(*swarms, strict=True)))


def _solve(products: Array, damping: Array | float) -> Array:
    """Normal equations (starts, n, n + 1), with the right-hand side last. Each is scaled to a unit diagonal."""
    count = products.shape[1]
    products[~np.isfinite(products).all(axis=(1, 2))] = 0
    sizes = np.sqrt(np.einsum("sii->si", products[:, :, :count]))
    sizes[sizes < 1e-150] = np.inf
    if count == 1:
        return products[:, :, 1] / sizes / sizes / (1 + damping)
    matrices = products[:, :, :count] / sizes[:, :, None] / sizes[:, None, :]
    np.einsum("sii->si", matrices)[:] = 1 + _RIDGE * count + damping
    return np.linalg.solve(matrices, (products[:, :, count] / sizes)[..., None])[..., 0] / sizes


def _table(task: Task, results: list[Array], starts: int) -> Array:
    table = np.empty((starts, len(results), task.y.shape[-1]))
    for position, result in enumerate(results):
        table[:, position] = result
    return table


def project(task: Task, bent: Array) -> Swarm:
    """The best linear parameters for each row of `bent`."""
    form, count = task.form, len(task.form.linear)
    *basis, rest = form.basis(task.known(form.bent, bent.T[..., None]))
    table, linear = _table(task, [*basis, task.y - rest], len(bent)), np.empty((len(bent), 0))
    if task.roots is not None:
        table *= task.roots[..., None, :]
    if count:
        products = table[:, :count] @ table.transpose(0, 2, 1)
        linear = _solve(products, 0.0)
        clipped = np.clip(linear, task.low[:count], task.high[:count]) if task.is_bounded else linear
        if task.is_bounded and (held := clipped != linear).any():
            # Once more, for the others, with those that left their bounds held there.
            products[:, :, count] -= (products[:, :, :count] @ clipped[..., None])[..., 0]
            linear = np.clip(clipped + _solve(products, _HOLDING * held), task.low[:count], task.high[:count])
        table[:, count] -= (linear[:, None] @ table[:, :count])[:, 0]
    costs = np.einsum("sr,sr->s", table[:, count], table[:, count])
    costs[np.isnan(costs)] = np.inf
    return Swarm(bent, linear, costs, table, np.full(len(bent), _FIRST_DAMPING))


def improve(task: Task, swarm: Swarm) -> Swarm:
    """One step for each start. Damping the bent parameters alone makes it Kaufman's step of variable projection."""
    checkpoint()
    form, count = task.form, len(task.form.linear)
    slopes = _table(task, form.bent_slopes(task.known(form.names, swarm.all_values.T[..., None])), len(swarm.costs))
    slopes[~np.isfinite(slopes)] = 0
    if task.roots is not None:
        slopes *= task.roots[..., None, :]
    table = np.concatenate([swarm.table[:, :count], slopes, swarm.table[:, count:]], axis=1)
    damping = np.zeros((len(table), len(form.names)))
    damping[:, count:] = swarm.damping[:, None]
    if task.is_bounded:
        values, pulls = swarm.all_values, np.einsum("spr,sr->sp", table[:, :-1], table[:, -1])
        damping[((values <= task.low) & (pulls < 0)) | ((values >= task.high) & (pulls > 0))] = _HOLDING
    bent = swarm.bent + _solve(table[:, :-1] @ table.transpose(0, 2, 1), damping)[:, count:]
    trial = project(task, np.clip(bent, task.low[count:], task.high[count:]) if task.is_bounded else bent)
    worse = ~(trial.costs < swarm.costs)
    for new, old in zip(trial, swarm, strict=True):
        new[worse] = old[worse]
    return trial._replace(damping=np.clip(swarm.damping * np.where(worse, 12.0, 0.12), 1e-14, 1e12))


def settle(task: Task, bent: Array, precision: float, most_steps: int = 40) -> tuple[Swarm, Array]:
    """Improves each start until its cost falls by less than the share `precision`. Also says which got so far."""
    swarm = project(task, bent)
    swarm = swarm._replace(damping=swarm.damping / 100)
    is_settled = np.full(len(bent), not task.form.bent)
    moving = np.flatnonzero(~is_settled & np.isfinite(swarm.costs))
    for _ in range(most_steps):
        if not len(moving):
            break
        before = swarm.take(moving)
        after = improve(task.of_starts(moving), before)
        for whole, part in zip(swarm, after, strict=True):
            whole[moving] = part
        # A step that fails may only have been too long. If even a short one fails, the start has arrived.
        gains = before.costs - after.costs
        is_settled[moving] = np.where(
            gains > 0, (gains < precision * before.costs) & (before.damping < 1), before.damping > 0.1
        )
        moving = moving[~is_settled[moving]]
    return swarm, is_settled & np.isfinite(swarm.costs)
