"""The search for the least sum of squares, with no starting values: guess many, improve the best, and guess again."""

from collections.abc import Generator
from dataclasses import replace

import numpy as np

from splinefit_gui.base.arrays import Array, thinned
from splinefit_gui.fitting.methods.equation.form import Task
from splinefit_gui.fitting.methods.equation.guessing import Guesser, frequencies
from splinefit_gui.fitting.methods.equation.swarm import Swarm, improve, joined, project

_SEARCHED_ROWS, _EXTREME_ROWS = 300, 40
_HEARD_ROWS = 50_000
_GUESSES, _STARTS, _FINALISTS, _KEPT = 120, 14, 4, 6
_FIRST_STEPS, _LAST_STEPS = 5, 30
_SAME = 1e-4  # costs nearer than this share are one optimum
_STALLED = 1e-6


def searched_rows(task: Task, most: int) -> Task:
    """A sample in the order of the first input, with its ends and the rows that stand out: a peak may be narrow."""
    if task.is_logged:  # to first order, the same errors
        roots = 1 / task.y if task.roots is None else task.roots / task.y
        task = replace(task, roots=roots, is_logged=False)
    if len(task.y) <= most:
        rows = np.arange(len(task.y))
    else:
        rows = thinned(len(task.y), most - _EXTREME_ROWS)
        every = np.arange(0, len(task.y), len(task.y) // _HEARD_ROWS + 1)
        offsets, pool = np.abs(task.y[every] - np.median(task.y[rows])), 4 * _EXTREME_ROWS
        oddest = every[np.argpartition(-offsets, pool % len(every))[:pool:4]]
        ends = [end(column) for column in task.inputs.values() for end in (np.argmin, np.argmax)]
        rows = np.unique(np.concatenate([rows, oddest, ends]))
    return task.take(rows[np.argsort(next(iter(task.inputs.values()))[rows], kind="stable")])


def look_like_noise(task: Task, swarm: Swarm) -> Array:
    """For each start: whether it leaves nothing that another could explain."""
    residuals, roots = swarm.table[:, -1], np.ones(task.y.shape) if task.roots is None else task.roots
    whole, rows = task.y * roots, np.count_nonzero(roots, axis=-1)
    squares = np.sum(whole**2, axis=-1)
    spread = np.sum((whole - (whole.sum(axis=-1) / rows)[..., None] * (roots > 0)) ** 2, axis=-1)
    likeness = np.einsum("sr,sr->s", residuals[:, 1:], residuals[:, :-1])
    is_noise = (likeness < swarm.costs * 1.5 / np.sqrt(rows)) & (swarm.costs < 0.5 * spread)
    return is_noise | (swarm.costs <= 1e-22 * squares)


def distinct(swarm: Swarm, most: int) -> Swarm:
    swarm = swarm.best(len(swarm.costs))
    return swarm.take(np.flatnonzero(np.concatenate([[True], swarm.costs[1:] > swarm.costs[:-1] * (1 + _SAME)]))[:most])


class Search:
    """`effort` scales its patience. `start` holds a value or NaN for each bent parameter."""

    def __init__(self, whole: Task, start: Array, seed: int, effort: float = 1.0) -> None:
        self.task = searched_rows(whole, round(_SEARCHED_ROWS * min(effort + 0.2, 1)))
        self.start, self.effort = start, effort
        self.heard = whole.take(thinned(len(whole.y), _HEARD_ROWS)) if whole.form.waves else whole
        self.random, self.least = np.random.default_rng(seed), np.inf

    def _waves(self, found: Swarm | None, count: int) -> dict[str, Array]:
        """Half from the data, and half from what the best fit so far leaves of it."""
        if not self.task.form.waves:
            return {}
        signals = [self.heard.y]
        if found is not None:
            signals.append(np.nan_to_num(self.heard.linearised(found.values(0))[-1], posinf=0, neginf=0))
        return {
            name: np.concatenate([frequencies(x, signal, 2 * count // len(signals), self.random) for signal in signals])
            for name, x in self.heard.inputs.items()
        }

    def _guesses(self, found: Swarm | None, count: int) -> tuple[Array, Array]:
        """Guesses, and a kind for each. After the first round, most keep all but one term, or some, of the best values."""
        task, terms, random = self.task, self.task.form.terms, self.random
        kept = np.full((count, len(self.start)), np.nan)
        kinds = np.zeros(count, int)  # 0 keeps nothing, 1 keeps some values, and 2 + k keeps all but term k
        signal = task.y - np.median(task.y)
        if found is None:
            kept[: count // 2], kinds[: count // 2] = self.start, ~np.isnan(self.start).all()
        elif len(self.start) > 1:
            signal = found.table[0, -1]
            kinds = random.integers(len(terms) + 2 if len(terms) > 1 else 2, size=count)
            is_kept = (kinds == 1)[:, None] & (random.random(kept.shape) < 0.5)
            is_kept[np.arange(count), random.integers(len(self.start), size=count)] = False
            for kind, term in enumerate(terms, 2):
                is_kept[kinds == kind] = ~np.isin(np.arange(len(self.start)), term)
            kept[is_kept] = np.broadcast_to(found.bent[0], kept.shape)[is_kept]
        focus = (signal / (np.abs(signal).max() or 1)) ** 2
        return Guesser(task, focus + focus.mean() + 1e-300, kept, self._waves(found, count), random).guesses(), kinds

    def descend(self, swarm: Swarm, steps: int) -> Generator[Array, None, Swarm]:
        """Yields each new best. It ends early once every start has stalled."""
        idle = np.zeros(len(swarm.costs), int)
        for _ in range(steps):
            before, swarm = swarm.costs, improve(self.task, swarm)
            if swarm.costs[best := int(swarm.costs.argmin())] < self.least * (1 - _SAME):
                self.least = swarm.costs[best]
                yield swarm.values(best)
            gain = before - swarm.costs
            idle = np.where(gain > _STALLED * before, 0, idle + np.where(gain > 0, 2, 1))
            if idle.min() >= 4:
                break
        return swarm.best(len(swarm.costs))

    def _round(self, found: Swarm | None) -> Generator[Array, None, Swarm]:
        bent = len(self.start)
        guesses, kinds = self._guesses(found, round(_GUESSES * min(bent, 3) * (0.5 + self.effort / 2)))
        swarm = project(self.task, guesses)
        each = max(round(_STARTS * min(bent, 3) / 3) // (kinds.max() + 1), 2)
        starts = joined(*(swarm.take(np.flatnonzero(kinds == kind)).best(each) for kind in np.unique(kinds)))
        starts = yield from self.descend(starts, _FIRST_STEPS)
        return (yield from self.descend(starts.best(_FINALISTS), round(_LAST_STEPS * (0.5 + self.effort / 2))))

    def run(self) -> Generator[Array, None, Swarm]:
        """Returns the distinct optima that it found, best first. It goes on for longer while a pattern is left."""
        bent = len(self.start)
        is_rugged = bool(self.task.form.waves or self.task.form.jumping)  # and so has many false optima
        found, idle = None, 0
        for _ in range(round((6 + 5 * bent) * self.effort)):
            finalists = yield from self._round(found if found is None or np.isfinite(found.costs[0]) else None)
            has_gained = found is None or finalists.costs[0] < found.costs[0] * (1 - 10 * _SAME)
            found = distinct(finalists if found is None else joined(found, finalists), _KEPT)
            idle = 0 if has_gained else idle + 1
            is_agreed = len(finalists.costs) > 2 and finalists.costs[2] < found.costs[0] * (1 + _SAME)
            if look_like_noise(self.task, found)[0]:
                patience = (0 if is_agreed and bent <= 2 else 1) + (bent > 4) + is_rugged
            else:
                patience = 1 + bent + 2 * is_rugged
            if np.isfinite(found.costs[0]) and idle >= int(patience * self.effort + 0.4):
                break
        assert found is not None
        return found
