"""What the data says of the parameters: their errors and intervals, and where it says too little."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from splinefit_gui.base.arrays import Array, thinned
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import phrase, tr
from splinefit_gui.data.table import listed
from splinefit_gui.expressions.calculus import derivative
from splinefit_gui.expressions.equation import read_derived
from splinefit_gui.expressions.tree import Evaluator, Name, names_in, substituted
from splinefit_gui.fitting.methods.equation.polishing import column_sizes, on_bounds
from splinefit_gui.fitting.methods.equation.solving import Solved, require_parameters
from splinefit_gui.models.uncertainty import USUAL_LEVEL
from splinefit_gui.reporting.findings import Finding, Remedy, Severity, declare
from splinefit_gui.reporting.numbers import place
from splinefit_gui.reporting.report import Figure, Parameter

FIXED, ON_BOUND, UNDETERMINED = phrase("fixed"), phrase("on its bound"), phrase("not determined")

_SINGULAR = 1e-11  # of the largest singular value
_INVOLVED = 1e-3  # a parameter's share in a direction that the data does not see
TRADING = 0.995
VAGUE = 0.5  # a standard error, as a share of the value
_UNDERSTATED = 1.5  # how much larger an error must truly be, to be worth a doubt
_BEYOND_CHANCE = 0.002
_MOST_LEVERAGE = 0.9
_ROUNDING = 1e-7  # of the largest value: smaller residuals are no noise
_FEWEST_SPARE, _MOST_WEIGHED = 10, 5000  # rows, to tell uneven noise

_DOUBT = Severity.DOUBT
_NO_SAY = declare(
    "no say",
    _DOUBT,
    phrase("The data cannot determine {names}: the curve does not depend on that here."),
    "undetermined",
)
_ONLY_TOGETHER = declare(
    "only together",
    _DOUBT,
    phrase("The data cannot determine {names} apart: a change in one is undone by the others. Fix one of them."),
    "undetermined",
)
_BARELY = declare(
    "barely determined",
    _DOUBT,
    phrase("The data barely determines {names}, whose error exceeds the value. Fix it, or use a simpler equation."),
    "undetermined",
)
_TRADE_OFF = declare(
    "trade off",
    _DOUBT,
    phrase("{a} and {b} trade off (correlation {correlation:.4f}), so neither is well known alone."),
    "undetermined",
)
_CORRELATED = declare(
    "correlated",
    Severity.NOTE,
    phrase("{a} and {b} trade off (correlation {correlation:.4f}), so round neither alone."),
)
_MAY_BE_ZERO = declare("may be zero", Severity.NOTE, phrase("The data does not tell {names} from zero."))
_AT_BOUND = declare(
    "at bound", _DOUBT, phrase("{names} sits on its bound, so the bound and not the data has set it."), "bound"
)
_AMBIGUOUS = declare(
    "ambiguous",
    _DOUBT,
    phrase("Other values fit about as well: {values}. Bounds or a start would choose between them."),
)
_LEFT_START = declare(
    "left start", Severity.NOTE, phrase("The start that you gave leads to a worse fit than the search found.")
)
_NO_SPARE = declare(
    "no spare rows", _DOUBT, phrase("There are no more rows than parameters, so nothing shows their errors."), "few"
)
UNEVEN_NOISE = declare(
    "uneven noise for parameters",
    _DOUBT,
    phrase(
        "The rows that decide {names} scatter more than the others, so the true error is about {factor:.1f} times"
        " the stated one. Give each row's σ, or let relative errors count."
    ),
    "uneven",
)


def estimates(names: Sequence[str], values: Array, errors: Array, freedoms: Array) -> list[list[Parameter]]:
    """With Student's intervals. `values` and `errors` are (fits, names)."""
    from scipy.special import stdtrit

    distinct, places = np.unique(freedoms, return_inverse=True)
    halves = stdtrit(distinct, (1 + USUAL_LEVEL) / 2)[places, None] * errors
    figures = np.stack([values, errors, values - halves, values + halves], axis=-1).tolist()
    return [[Parameter(name, *own) for name, own in zip(names, fit, strict=True)] for fit in figures]


def equation_figures(text: str, squares: list[float], correlations: list[Any] | None = None) -> list[Figure]:
    figures = [
        Figure("equation", None, text),
        Figure("sum_of_squares", phrase("Sum of squares"), squares if len(squares) > 1 else squares[0]),
    ]
    if correlations is not None:
        figures.append(Figure("correlations", None, correlations))
    return figures


class Inference:
    """From the singular values of the Jacobian, with its columns scaled to one length."""

    def __init__(self, solved: Solved, sigma: float | None) -> None:
        self.solved, self.names, self.values = solved, solved.task.form.names, solved.best.values
        self.held = on_bounds(solved.task, solved.best)
        columns = solved.best.factor[:, :-1] * ~self.held
        sizes = column_sizes(columns)
        _, singular, directions = np.linalg.svd(columns / sizes, full_matrices=False)
        is_seen = singular > _SINGULAR * singular.max(initial=0)
        self.rank = int(is_seen.sum())
        inverses = np.divide(1, singular, out=np.zeros(len(singular)), where=is_seen)
        root = (directions * inverses[:, None]).T / sizes[:, None]
        self.root = np.nan_to_num(root, posinf=1e300, neginf=-1e300)  # of the covariance, for noise of 1
        self.unseen = directions[~is_seen].T / sizes[:, None]
        self.is_lost = (np.abs(directions[~is_seen]).max(axis=0, initial=0) > _INVOLVED) & ~self.held
        self.is_idle = ~columns.any(axis=0) & ~self.held
        self.is_known = ~self.is_lost & ~self.held
        self.spare = len(solved.task.y) - self.rank
        self.noise = np.sqrt(solved.best.cost / self.spare) if self.spare else np.nan
        self.freedom = float(self.spare)
        # A stated σ is believed, unless the rows clearly scatter more.
        if sigma and not self.noise**2 > sigma**2 * (1 + 3 * np.sqrt(2 / max(self.spare, 1))):
            self.noise, self.freedom = sigma, np.inf

    @cached_property
    def by_name(self) -> dict[str, float]:
        """The values, with the fixed ones."""
        return {**self.solved.task.fixed, **dict(zip(self.names, self.values.tolist(), strict=True))}

    @cached_property
    def errors(self) -> Array:
        return self.noise * column_sizes(self.root.T) * self.root.any(axis=1)

    @cached_property
    def correlations(self) -> Array:
        units = self.root / column_sizes(self.root.T)[:, None]
        return np.clip(units @ units.T, -1, 1)

    def root_of(self, names: Sequence[str]) -> Array:
        """A square matrix that times its transpose is their covariance, for noise of 1. A fixed one has zeros."""
        rows = np.zeros((len(names), max(len(self.names), len(names))))
        for row, name in zip(rows, names, strict=True):
            if name in self.names:
                row[: len(self.names)] = self.root[self.names.index(name)]
        return rows if rows.shape[1] == len(names) else np.linalg.qr(rows.T).R.T

    def _estimate(self, name: str, value: float, error: float, state: str = "") -> Parameter:
        if state or not np.isfinite(error):
            return Parameter(name, value, state=state or UNDETERMINED)
        return estimates([name], np.array([[value]]), np.array([[error]]), np.array([self.freedom]))[0][0]

    def parameter(self, name: str) -> Parameter:
        if name not in self.names:
            return Parameter(name, self.solved.task.fixed[name], state=FIXED)
        k = self.names.index(name)
        state = ""
        if self.held[k]:
            state = ON_BOUND
        elif self.is_lost[k]:
            state = UNDETERMINED
        return self._estimate(name, float(self.values[k]), float(self.errors[k]), state)

    def derived(self, text: str, meanings: Mapping[str, str]) -> Parameter:
        """A formula such as `half_life = ln(2)/k`, with its error to first order.

        `meanings` gives, for each of the equation's parameters, the name that it has here.
        """
        title, tree = read_derived(text, meanings)
        require_parameters(names_in(tree), meanings)
        tree = substituted(tree, {name: Name(meant) for name, meant in meanings.items()})
        evaluator = Evaluator([tree, *(derivative(tree, name) for name in self.names)])
        value, *slopes = np.array(evaluator(self.by_name), float)
        if not np.isfinite(value):
            raise InputError(tr("{text} has no value for the fitted parameters.", text=text.strip()))
        # It may be known though its parts are not, as a·b is where a and b trade off exactly.
        parts = np.array(slopes)[:, None] * self.unseen * ~self.held[:, None]
        moves_unseen = (np.abs(parts.sum(axis=0)) > _INVOLVED * np.abs(parts).sum(axis=0)).any()
        is_lost = moves_unseen and np.array(slopes)[self.is_lost].any()
        error = float(self.noise * np.linalg.norm(slopes @ self.root))
        return self._estimate(title, float(value), error, UNDETERMINED if is_lost else "")

    def _listed(self, chosen: Array) -> str:
        return listed([self.names[k] for k in np.flatnonzero(chosen)], 8)

    def _vagueness(self) -> Iterator[Finding]:
        """A linear parameter that may be zero is only a term that is not needed. So is a centre near zero."""
        task, is_known = self.solved.task, self.is_known
        is_bent = np.arange(len(self.names)) >= len(task.form.linear)
        # Whether a change of one standard error would bend the curve far from how the errors assume.
        is_loose = np.zeros(len(self.names), bool)
        for k in np.flatnonzero(is_bent & is_known & (self.errors > VAGUE * np.abs(self.values))):
            step = self.root @ self.root[k] * (self.noise**2 / self.errors[k])
            rises = [
                np.sum(task.linearised(self.values + sign * step)[-1] ** 2) - self.solved.best.cost for sign in (1, -1)
            ]
            is_loose[k] = not all(0.4 < rise / self.noise**2 < 2.5 for rise in rises)
        pairs = np.abs(np.triu(self.correlations * np.outer(is_known, is_known), 1))
        eligible = pairs * np.logical_or.outer(is_loose, is_loose) if is_loose.any() else pairs
        a, b = np.unravel_index(eligible.argmax(), pairs.shape)
        is_trading = pairs[a, b] > TRADING
        pair = {"a": self.names[a], "b": self.names[b], "correlation": float(self.correlations[a, b])}
        if is_trading and is_loose.any():
            yield _TRADE_OFF(**pair)
        elif (vague := is_loose & (self.errors > np.abs(self.values))).any():
            yield _BARELY(names=self._listed(vague))
        elif is_trading:
            yield _CORRELATED(**pair)
        if (idle := ~is_bent & is_known & (2 * self.errors > np.abs(self.values))).any() and not is_loose.any():
            yield _MAY_BE_ZERO(names=self._listed(idle))

    def _uneven_noise(self) -> Iterator[Finding]:
        """The usual errors assume one noise for all rows. Sandwich errors do not, and should then be about the same."""
        from scipy.special import chdtrc

        task = self.solved.task
        table = task.take(thinned(len(task.y), _MOST_WEIGHED)).linearised(self.values)
        directions = self.root.T @ table[:-1]
        pulls = (self.root @ directions)[self.is_known] ** 2  # of each row on each parameter
        pulls /= pulls.sum(axis=1, keepdims=True)
        leverages = np.minimum(np.sum(directions**2, axis=0), _MOST_LEVERAGE)
        ratios = pulls @ (table[-1] ** 2 / (1 - leverages)) / self.noise**2
        deciding_rows = 1 / np.sum(pulls**2, axis=1)
        is_understated = (ratios > _UNDERSTATED**2) & (
            chdtrc(deciding_rows, deciding_rows * ratios) < _BEYOND_CHANCE / max(len(ratios), 1)
        )
        if is_understated.any() and self.noise > _ROUNDING * np.abs(task.y).max():
            chosen = self.is_known.copy()
            chosen[self.is_known] = is_understated
            can_log = task.y.min() > 0 and not task.is_logged and task.roots is None
            remedy = Remedy(phrase("Let relative errors count"), {"log_output": True}) if can_log else None
            yield UNEVEN_NOISE(remedy, names=self._listed(chosen), factor=float(np.sqrt(ratios[is_understated].max())))

    def findings(self) -> Iterator[Finding]:
        if self.is_idle.any():
            yield _NO_SAY(names=self._listed(self.is_idle))
        if (together := self.is_lost & ~self.is_idle).any():
            yield _ONLY_TOGETHER(names=self._listed(together))
        if self.held.any():
            yield _AT_BOUND(names=self._listed(self.held))
        if self.solved.has_left_start:
            yield _LEFT_START()
        if not np.isfinite(self.noise):
            yield _NO_SPARE()
        if not (self.names and np.isfinite(self.noise) and self.noise):
            return
        yield from self._vagueness()
        for rival in self.solved.rivals:
            differs = (np.abs(rival - self.values) > 3 * self.errors + 1e-4 * np.abs(self.values)) & ~self.is_lost
            if differs.any():
                names = [self.names[k] for k in np.flatnonzero(differs)]
                yield _AMBIGUOUS(values=place(names, rival[differs].tolist(), digits=4, most=4))
                break
        if self.spare >= _FEWEST_SPARE:
            yield from self._uneven_noise()
