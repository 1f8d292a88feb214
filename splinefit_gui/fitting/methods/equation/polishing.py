"""From near an optimum to its last digits, on all rows: Levenberg-Marquardt on the Jacobian's triangular factor."""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array, blocks, thinned
from splinefit_gui.base.parallel import checkpoint, in_parallel
from splinefit_gui.fitting.methods.equation.form import Task

RANK_TOLERANCE = 1e-13
_BLOCK_ROWS, _SHARE_ROWS = 16_384, 1 << 17
_MOST_STEPS = 200
_FINISHED = 1e-7  # of a standard error, for a step
_WELL_CONDITIONED = 1e-8  # the least eigenvalue of scaled normal equations that still leaves eight digits


class Solution(NamedTuple):
    values: Array
    factor: Array  # R, with RᵀR = [J e]ᵀ[J e]

    @property
    def cost(self) -> float:
        cost = float(self.factor[:, -1] @ self.factor[:, -1])
        return cost if np.isfinite(cost) else np.inf


def _finite_slopes(table: Array) -> Array:
    slopes = table[:-1]
    slopes[~np.isfinite(slopes)] = 0  # 0 × ∞, as for x^n at x = 0
    return table


def _triangle(table: Array) -> Array:
    factor = np.linalg.qr(table.T, "r") if np.isfinite(table).all() else np.full((1, len(table)), np.inf)
    return np.vstack([factor, np.zeros((len(table) - len(factor), len(table)))])


def _quick_factor(task: Task, values: Array) -> Array | None:
    """From the normal equations, which are many times quicker to sum; None if they have lost too many digits."""

    def products(share: slice) -> Array:
        total = np.zeros((len(values) + 1,) * 2)
        with np.errstate(all="ignore"):
            for block in blocks(share.stop - share.start, _BLOCK_ROWS):
                table = task.take(slice(share.start + block.start, share.start + block.stop)).linearised(values)
                part = np.array([table @ row for row in table])
                total += part if np.isfinite(part).all() else _finite_slopes(table) @ table.T
        return total

    total = np.sum(in_parallel(products, blocks(len(task.y), _SHARE_ROWS)), axis=0)
    sizes = np.sqrt(total.diagonal())
    scaled = total / sizes / sizes[:, None]
    is_accurate = np.isfinite(scaled).all() and np.linalg.eigvalsh(scaled)[0] > _WELL_CONDITIONED
    return np.linalg.cholesky(scaled).T * sizes if is_accurate else None


def evaluate(task: Task, values: Array) -> Solution:
    checkpoint()
    if len(task.y) <= _BLOCK_ROWS:
        return Solution(values, _triangle(_finite_slopes(task.linearised(values))))
    if (factor := _quick_factor(task, values)) is None:
        parts = [evaluate(task.take(block), values).factor for block in blocks(len(task.y), _BLOCK_ROWS)]
        factor = _triangle(np.vstack(parts).T)
    return Solution(values, factor)


def column_sizes(columns: Array) -> Array:
    """Their lengths, without overflow; 1 for one of zeros."""
    largest = np.abs(columns).max(axis=0, initial=1e-300)
    sizes = largest * np.linalg.norm(columns / largest, axis=0)
    return np.where(sizes > 0, sizes, 1.0)


def on_bounds(task: Task, solution: Solution) -> Array:
    """Which parameters press against a bound."""
    pulls = solution.factor[:, :-1].T @ solution.factor[:, -1]
    return ((solution.values <= task.low) & (pulls <= 0)) | ((solution.values >= task.high) & (pulls >= 0))


def _step(task: Task, solution: Solution, moving: Array, damping: Array) -> tuple[Array, float]:
    """New values, and by how much the linearised cost falls on the way to them."""
    columns, residuals = solution.factor[:, :-1][:, moving], solution.factor[:, -1]
    sizes, change = column_sizes(columns), np.zeros(len(moving))
    system = np.vstack([columns / sizes, np.diag(np.sqrt(damping[moving]))])
    change[moving] = (
        np.linalg.lstsq(system, np.concatenate([residuals, np.zeros(len(sizes))]), rcond=RANK_TOLERANCE)[0] / sizes
    )
    moved = columns @ change[moving]
    return np.clip(solution.values + change, task.low, task.high), float(moved @ moved)


def polish(
    task: Task, values: Array, precision: float = _FINISHED, effort: float = 1.0
) -> Generator[Solution, None, Solution]:
    """Yields each better solution. A failed step gets a second chance, with its linear parameters solved for anew."""
    has_many_rows = len(task.y) > 4 * _BLOCK_ROWS
    if has_many_rows:  # most of the way is cheaper on a sample
        values = (yield from polish(task.take(thinned(len(task.y), _BLOCK_ROWS)), values, 0.1)).values
        precision = max(precision, 1e-2)
    elif not task.form.bent:  # one more step costs little, and gives the last digits
        precision *= 1e-4
    best, damping = evaluate(task, values), 0.0
    if not (len(values) and best.cost < np.inf):
        return best
    is_bent = np.arange(len(values)) >= len(task.form.linear)
    spare = max(len(task.y) - len(values), 1)
    for _ in range(round(_MOST_STEPS * effort**2)):
        moving = ~on_bounds(task, best)
        values, promised = _step(task, best, moving, damping * (is_bent | task.is_logged | task.is_bounded))
        if promised <= precision**2 * best.cost / spare or damping > 1e8 or (values == best.values).all():
            break
        if has_many_rows and not damping and promised <= best.cost / spare:
            # Among so many rows, the equation is straight over one standard error, and a pass would only confirm it.
            factor = best.factor.copy()
            factor[:, -1] -= factor[:, :-1] @ (values - best.values)
            return Solution(values, factor)
        trial = evaluate(task, values)
        rounding = 1e-12 * best.cost
        if best.cost <= trial.cost < np.inf and (moving & ~is_bent).any() and promised > rounding:
            trial = evaluate(task, _step(task, trial, moving & ~is_bent, np.zeros(len(values)))[0])
        # Within rounding the cost says nothing, but the step, which comes from the residuals themselves, still does.
        is_last = promised <= rounding
        if trial.cost < best.cost or (is_last and trial.cost <= best.cost * (1 + 1e-10)):
            has_stalled = trial.cost > best.cost * (1 - 1e-14)
            best = trial
            damping = damping / 10 if damping > 1e-15 else 0.0
            yield best
            if has_stalled:
                break
        elif is_last or best.cost <= (4e-16 * np.abs(task.y[:1000]).max()) ** 2 * len(task.y):
            break
        else:
            damping = max(30 * damping, 1e-9)
    return best
