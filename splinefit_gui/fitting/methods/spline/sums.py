"""A spline of many inputs: a regularised plane, a curve for each input that bends, and surfaces for a few pairs."""

import math
from copy import copy
from dataclasses import replace
from itertools import combinations

import numpy as np

from splinefit_gui.base.arrays import Array, blocks
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.base.parallel import Batch, checkpoint
from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.core.robust import outlier_weights
from splinefit_gui.fitting.core.settings import AUTO
from splinefit_gui.fitting.core.steps import Outcome, Step, Steps
from splinefit_gui.fitting.methods.spline.ridges import Ridged, fit_ridges, strong_columns, within_cone
from splinefit_gui.fitting.methods.spline.terms import Margin, Term, curve_term, pair_margin, pair_term
from splinefit_gui.fitting.samples import Samples
from splinefit_gui.models.cores.additive import Additive, Piece
from splinefit_gui.models.cores.bspline import BSpline
from splinefit_gui.models.spreads import Variants, few_directions
from splinefit_gui.reporting.report import Figure, StopReason

_OF_ONE_SURFACE = ("tolerance", "smoothing", "penalty", "shrinkage", "knots", "knot_places", "adaptive", "noise")
_SCREENED_ROWS, _BLOCK_ROWS = 3000, 2048
_MOST_CURVES, _MOST_PAIRED_INPUTS = 24, 30
_PAIRS_IN_ROUND, _ROUNDS = 4, 2
_MOST_MONOTONE_PAIRS = 3  # for one input; each multiplies its constraints by up to six
_SURPRISE = 3.5  # −log of the chance that any idle term of a kind gets in
_IDLE = 0.2  # effective coefficients, below which a term is not worth its code


class _Sum:
    """The columns are the inputs, standardised, and then those of each term."""

    def __init__(self, job: Job) -> None:
        self.job, self.samples, self.terms = job, job.samples, list[Term]()
        self.few, self.rows = job.samples.thinned(_SCREENED_ROWS), len(job.samples) / job.drift_span
        owners = np.array(job.owners or range(job.samples.inputs))
        is_number = np.bincount(owners)[owners] == 1
        # All numbers share one ridge, as do the levels of each category.
        self.plane_groups = np.unique(np.where(is_number, -1, owners), return_inverse=True)[1]
        self.gains = np.where(is_number, 1 / (self.few.u.std(axis=0) + 1e-9), 1.0)
        self.numbers = [k for k in np.flatnonzero(is_number).tolist() if np.ptp(self.few.u[:, k])]
        self.pulls = np.ones(self.plane_groups.max() + 1)
        self._pair_margins: dict[int, Margin] = {}

    def _columns(self, rows: Samples) -> Array:
        ones = np.ones((len(rows), 1))
        return np.hstack([rows.u * self.gains, *(term.columns(rows.u) for term in self.terms), rows.y, ones])

    def solve(self) -> None:
        def products(block: slice) -> Array:
            rows = self.samples.take(block)
            table = self._columns(rows)
            if rows.weights is not None:
                table *= np.sqrt(rows.weights)[:, None]
            return table.T @ table

        with Batch(products, blocks(len(self.samples), _BLOCK_ROWS)) as parts:
            total = np.asarray(sum(parts))
        self.means = total[-1, :-1] / total[-1, -1]
        self.products = (total[:-1, :-1] - np.outer(self.means, total[-1, :-1])) / self.job.drift_span
        self._settle()

    def _settle(self) -> None:
        first, widths = self.plane_groups.max() + 1, [term.modes.shape[1] for term in self.terms]
        self.groups = np.concatenate([self.plane_groups, np.repeat(np.arange(len(widths)) + first, widths)]).astype(int)
        pulls = np.append(self.pulls, np.ones(first + len(widths) - len(self.pulls)))
        self.fit: Ridged = fit_ridges(self.products, self.groups, self.rows, pulls)
        self.pulls = self.fit.pulls

    def with_idle_inputs_apart(self) -> "_Sum":
        """If a few numbers explain all that the numbers can, they get a ridge of their own, and the others fade."""
        strong = strong_columns(self.products, self.numbers, self.rows)
        if not 0 < len(strong) <= len(self.numbers) / 2:
            return self
        other = copy(self)
        other.plane_groups, other.pulls = self.plane_groups.copy(), np.ones(len(self.pulls) + 1)
        other.plane_groups[strong] = len(self.pulls)
        other._settle()
        choosing = 2 * math.log(math.comb(len(self.numbers), len(strong)))
        return other if other.fit.cost + choosing < self.fit.cost else self

    def with_smoother_curves(self) -> "_Sum":
        """With the finer waves weighed down, as by a third derivative in place of the second."""
        tilts = [1 / (1 + np.arange(term.modes.shape[1]) / 1.5) for term in self.terms]
        other, factors = copy(self), np.concatenate([np.ones(self.samples.inputs), *tilts, [1]])
        other.terms = [term._replace(modes=term.modes * tilt) for term, tilt in zip(self.terms, tilts, strict=True)]
        other.means, other.products = self.means * factors, self.products * np.outer(factors, factors)
        other._settle()
        return other

    def drop_idle_terms(self) -> None:
        first = self.plane_groups.max() + 1
        is_kept = (self.fit.used > _IDLE) | (np.arange(len(self.pulls)) < first)
        if not is_kept.all():
            columns = np.append(is_kept[self.groups], True)
            self.terms = [term for term, keeps in zip(self.terms, is_kept[first:], strict=True) if keeps]
            self.pulls = self.pulls[is_kept]
            self.means, self.products = self.means[columns], self.products[columns][:, columns]
            self._settle()

    def residuals(self, rows: Samples) -> Array:
        return (rows.y - self.core(self.fit.values).predict(rows.u))[:, 0]

    def promising(self, options: list[Array], most: int) -> list[int]:
        """Of `options`, each a few columns over the screened rows: those that explain more than chance would."""
        from scipy.special import chdtri

        roots = np.ones(len(self.few)) if self.few.weights is None else np.sqrt(self.few.weights)
        residuals, scores = self.residuals(self.few) * roots, []
        noise = residuals @ residuals / max(len(residuals) - self.fit.freedom, 1) * self.job.drift_span + 1e-300
        for columns in options:
            checkpoint()
            columns = (columns - columns.mean(axis=0)) * roots[:, None]
            gram, right = columns.T @ columns, residuals @ columns
            gain = right @ np.linalg.solve(gram + (1e-9 * gram.trace() + 1e-300) * np.eye(len(gram)), right) / noise
            scores.append(gain - chdtri(len(gram), np.exp(-_SURPRISE) / len(options)))
        return [k for k in np.argsort(scores)[::-1][:most].tolist() if scores[k] > 0]

    def add_curves(self) -> None:
        settings = self.job.settings
        count = int(np.clip(2 * self.rows**0.27, 5, 24)) if settings["grid"] == AUTO else int(np.max(settings["grid"]))
        margins = {
            k: Margin(self.few.u[:, k], min(count, 100), 3 if settings["degree"] == AUTO else settings["degree"])
            for k in self.numbers
        }
        curves = [curve_term(k, margin) for k, margin in margins.items() if margin.axis.count > 2]
        if len(curves) > min(_MOST_CURVES, self.rows / 10):
            options = [term.columns(self.few.u)[:, :2] for term in curves]
            curves = [curves[k] for k in self.promising(options, min(_MOST_CURVES, int(self.rows / 10)))]
        self.terms += curves

    def add_pairs(self) -> bool:
        """A pair is straight along a monotone input, which keeps that input's slope simple to hold."""
        directions, taken = self.job.directions, {term.inputs for term in self.terms}
        free = [k for k in range(self.samples.inputs) if np.ptp(self.few.u[:, k])]
        effects = np.abs(self.fit.values[: self.samples.inputs]) + [((k,) in taken) for k in range(self.samples.inputs)]
        free = sorted(sorted(free, key=lambda k: -effects[k])[:_MOST_PAIRED_INPUTS])
        margins = self._pair_margins
        margins.update({k: pair_margin(self.few.u[:, k], bool(directions[k])) for k in free if k not in margins})
        low = {k: own.axis.matrix(self.few.u[:, k]) @ own.modes[:, :2] for k, own in margins.items()}
        owners = self.job.owners or range(self.samples.inputs)
        pairs = [(a, b) for a, b in combinations(free, 2) if (a, b) not in taken and owners[a] != owners[b]]
        options = [(low[a][:, :, None] * low[b][:, None]).reshape(len(self.few), -1) for a, b in pairs]
        before = len(self.terms)
        for pair in (pairs[k] for k in self.promising(options, min(_PAIRS_IN_ROUND, int(self.rows / 15)))):
            crowds = (
                sum(len(term.inputs) > 1 and k in term.inputs for term in self.terms) for k in pair if directions[k]
            )
            if max(crowds, default=0) < _MOST_MONOTONE_PAIRS:
                self.terms.append(pair_term(pair, margins[pair[0]], margins[pair[1]]))
        return len(self.terms) > before

    def discount_outliers(self) -> None:
        given = self.job.samples
        for is_gentle in (True, True, False):
            self.samples = given.reweighted(outlier_weights(given.weighted(self.residuals(given)), is_gentle))
            self.solve()
        self.few = self.samples.thinned(_SCREENED_ROWS)

    def _maps(self) -> list[Array]:
        """For each term, from all the values to its coefficients. A curve's take in its input's slope."""
        maps, first = [], self.plane_groups.max() + 1
        for group, term in enumerate(self.terms, first):
            maps.append(np.zeros((len(term.modes), len(self.groups))))
            maps[-1][:, self.groups == group] = term.modes
            if len(term.inputs) == 1:
                maps[-1][:, term.inputs[0]] = term.axes[0].centres * self.gains[term.inputs[0]]
        return maps

    def core(self, values: Array, level: float = 0.0) -> Additive:
        slopes = values[: self.samples.inputs] * self.gains
        slopes[[term.inputs[0] for term in self.terms if len(term.inputs) == 1]] = 0
        tables = (own @ values for own in self._maps())
        pieces = (
            Piece(term.inputs, BSpline(term.axes, table.reshape([axis.count for axis in term.axes])))
            for term, table in zip(self.terms, tables, strict=True)
        )
        return Additive(np.append(slopes, self.means[-1] - self.means[:-1] @ values + level), tuple(pieces))

    def _slopes(self, k: int) -> Array:
        """Linear forms in the values. Along input `k`, the slope anywhere in the box is a weighted mean of them."""
        forms, pairs = self.gains[k] * np.eye(len(self.groups))[[k]], list[Array]()
        for term, own in zip(self.terms, self._maps(), strict=True):
            if k in term.inputs:
                along = term.inputs.index(k)
                table = np.moveaxis(own.reshape(*(axis.count for axis in term.axes), -1), along, -1)
                steps = np.diff(table) / np.diff(term.axes[along].centres)
                slopes = np.moveaxis(steps, -1, 0).reshape(-1, own.shape[1])
                if len(term.inputs) == 1:
                    forms = slopes
                else:
                    pairs.append(slopes)
        for slopes in pairs:
            forms = (forms[:, None] + slopes).reshape(-1, len(self.groups))
        return forms

    def constrained(self) -> Additive:
        rises = [sign * self._slopes(k) for k, sign in enumerate(self.job.directions) if sign]
        return self.core(within_cone(self.fit, np.vstack(rises)) if rises else self.fit.values)

    def spread(self) -> Variants:
        """The sum is linear in its values, so its variants can be taken about zero."""
        directions = few_directions(self.fit.root).T / self.job.drift_span**0.5
        variants = [self.core(direction, -self.means[-1]) for direction in directions]
        level = Additive(np.append(np.zeros(self.samples.inputs), len(self.samples) ** -0.5), ())
        return Variants(replace(level, plane=0 * level.plane), (*variants, level), 1.0)

    def step(self, number: int, progress: float) -> Step:
        core, training = self.constrained(), np.sqrt(self.fit.squares / self.rows)
        unseen = training / max(1 - self.fit.freedom / self.rows, 0.05)
        return Step(number, progress, core, self.job.errors(number, core, training, unseen))


def fit_sum(is_straight: bool, job: Job) -> Steps[Outcome]:
    """For one output."""
    for name in _OF_ONE_SURFACE:
        if job.settings[name] not in (AUTO, None):
            raise InputError(tr("{name} applies only to one joint surface, which takes up to three inputs.", name=name))
    total, steps = _Sum(job), 0
    for stage in range(1 if is_straight else 2 + _ROUNDS):
        if stage == 1:
            total.add_curves()
        elif stage > 1 and not total.add_pairs():
            break
        total.solve()
        if job.settings["robust"]:
            total.discount_outliers()
        total.drop_idle_terms()
        if stage == 0:
            total = total.with_idle_inputs_apart()
        if stage == 1 and total.terms:
            total = min(total, total.with_smoother_curves(), key=lambda each: each.fit.cost)
        steps += 1
        if job.delivered:
            yield total.step(steps, steps / (2 + _ROUNDS))
    return Outcome(
        total.constrained(),
        StopReason.SOLVED,
        steps,
        spread=total.spread() if job.delivered else None,
        freedom=total.fit.freedom,
        figures=[Figure("effective_weights", None, round(total.fit.freedom, 1))],
    )
