"""Categories, for a method that knows only numbers: as indicator inputs, or as offsets and a fit for each level."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from splinefit_gui.base.arrays import Array, thinned
from splinefit_gui.data.categories import MOST_LEVELS
from splinefit_gui.fitting.comparing import compare_levels, smooth_design
from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.core.settings import Settings
from splinefit_gui.fitting.core.steps import Outcome, Step, Steps, finish, relay
from splinefit_gui.fitting.samples import Samples
from splinefit_gui.models.cores.blend import blend
from splinefit_gui.models.cores.core import Core
from splinefit_gui.models.cores.encodings import Combinations, Encoding
from splinefit_gui.models.cores.levels import ByLevel, Encoded
from splinefit_gui.models.cores.network import Network
from splinefit_gui.models.scaling import Scale
from splinefit_gui.models.spreads import Independent, Level, Mixed, OfEncoded, OfLevels, Spread
from splinefit_gui.reporting.report import StopReason

Run = Callable[[Job], Steps[Outcome]]

# Among a fold's settings: the categories that part the rows, and the settings of each cell's own fit
_SPLIT, _OWN = "split by", "for each level"
_MOST_OFFSET_ROWS = 20_000
_PULL_UPDATES = 12
_MOST_ROUNDS = 4
_WORTH_A_ROUND = 0.9  # of the mean square error
_WORTH_TRYING = 0.15  # as a p-value; lenient, since what is only noise is then shrunk away
_SPARE_POINTS = 4  # beyond the number of inputs, for a level to get a fit of its own
_LEAST_SHARE, _MOST_SHARE = 0.2, 0.9  # of the levels' own fits; beyond these, the simpler model is as good


def pooled_job(job: Job) -> Job:
    """Without its categories."""
    numbers = job.samples.numbers
    return replace(
        job,
        samples=job.samples.pooled,
        scaling=replace(job.scaling, used=tuple(job.scaling.used[k] for k in numbers)),
        names=tuple(job.names[k] for k in numbers),
        level_names={},
        splitter=None,
    )


def encoding_of(samples: Samples) -> Encoding:
    return Encoding.of(samples.u, samples.numbers, samples.categories)


def encoded_samples(samples: Samples) -> Samples:
    return Samples(samples.y, encoding_of(samples).apply(samples.u), samples.weights)


def encoded_job(job: Job) -> Job:
    encoding, pooled = encoding_of(job.samples), pooled_job(job)
    names = [f"{job.names[k]} = {job.level_names[k][level]}" for k, own in encoding.indicated.items() for level in own]
    inputs = (*job.scaling.inputs, *[Scale()] * len(names))
    used = (*pooled.scaling.used, *range(len(job.scaling.inputs), len(inputs)))
    return replace(
        pooled,
        samples=encoded_samples(job.samples),
        settings={**job.settings, "monotone": [*pooled.per_input("monotone"), *["none"] * len(names)]},
        scaling=replace(job.scaling, inputs=inputs, used=used),
        names=(*pooled.names, *names),
        owners=tuple(encoding.owners),
    )


def _wrapped_step(wrap: Callable[[Core], Core], step: Step) -> Step:
    best = step.best and replace(step.best, core=wrap(step.best.core), spread=None)
    return replace(step, core=step.core and wrap(step.core), best=best, next_samples=None)


def run_on_indicators(run: Run, job: Job) -> Steps[Outcome]:
    wrap = partial(Encoded, encoding := encoding_of(job.samples))
    outcome = yield from relay(run(encoded_job(job)), partial(_wrapped_step, wrap))
    return replace(outcome, core=wrap(outcome.core), spread=outcome.spread and OfEncoded(encoding, outcome.spread))


def _offsets(samples: Samples, y: Array, allows_for_curve: bool) -> tuple[Encoded, float]:
    """Each level's offset, drawn towards zero as far as the evidence says; and their effective number."""
    rows, encoding = thinned(len(y), _MOST_OFFSET_ROWS), Encoding.of(samples.u, (), samples.categories)
    roots = np.ones(len(rows)) if samples.weights is None else np.sqrt(samples.weights[rows])
    indicators, owners = encoding.apply(samples.u[rows]) * roots[:, None], np.array(encoding.owners, int)
    u, y = samples.pooled.u[rows], y[rows]
    if not allows_for_curve:
        u = u[:, :0]  # the curve is then a constant
    within = y - indicators @ np.linalg.lstsq(indicators, y * roots[:, None])[0] / roots[:, None]
    directions, sizes, _ = np.linalg.svd(smooth_design(u, within, roots, (len(y) - len(owners)) / 3), False)
    curve = directions[:, sizes > 1e-9 * sizes[0]]
    indicators, y = (table - curve @ (curve.T @ table) for table in (indicators, y * roots[:, None]))
    gram = indicators.T @ indicators
    pulls = np.full(len(owners), 1e-3)
    offsets, used = np.zeros((len(owners), y.shape[1])), np.zeros(len(owners))
    for _ in range(_PULL_UPDATES if len(owners) else 0):  # MacKay's updates of the pull on each category
        inverse = np.linalg.inv(gram + np.diag(pulls))
        offsets, used = inverse @ (indicators.T @ y), 1 - pulls * inverse.diagonal()
        noise = np.sum((y - indicators @ offsets) ** 2) / max(len(y) - curve.shape[1] - used.sum(), 1)
        sizes = np.bincount(owners, np.sum(offsets**2, axis=1)) + 1e-300
        pulls = np.clip(noise * np.bincount(owners, used) / sizes, 1e-9 * len(y), 1e9)[owners]
    plane = Network((len(owners), y.shape[1]), "tanh", np.vstack([offsets, np.zeros(y.shape[1])]).ravel())
    return Encoded(encoding, plane), float(used.sum())


class _Apart:
    """One curve with an offset for each level; and, as far as the levels differ beyond that, a curve for each."""

    def __init__(self, run: Run, job: Job) -> None:
        self.run, self.job, self.samples, self.pooled = run, job, job.samples, pooled_job(job)
        self.offsets, self.offset_count = _offsets(job.samples, job.samples.y, allows_for_curve=True)
        self.outputs = job.samples.y.shape[1]

    @property
    def shifted(self) -> Samples:
        return replace(self.pooled.samples, y=self.samples.y - self.offsets.predict(self.samples.u))

    def alone(self, core: Core) -> ByLevel:
        return ByLevel(Combinations((), np.empty((1, 0), int), np.ones(1)), (core,), self.samples.numbers, self.offsets)

    def residuals(self, core: Core) -> Array:
        return self.samples.y - core.predict(self.samples.u)

    def fit_common(self) -> Steps[Outcome]:
        """The first offsets allowed only for a polynomial. Where they were off, the curve and they take turns."""
        steps = self.run(replace(self.pooled, samples=self.shifted))
        common = yield from relay(steps, partial(_wrapped_step, self.alone))
        for _ in range(_MOST_ROUNDS):
            left = self.samples.y - common.core.predict(self.pooled.samples.u)
            offsets, count = _offsets(self.samples, left, allows_for_curve=False)
            before, after = (left - each.predict(self.samples.u) for each in (self.offsets, offsets))
            if not self.samples.mean_square(after) < _WORTH_A_ROUND * self.samples.mean_square(before):
                break
            self.offsets, self.offset_count = offsets, count
            common = finish(self.run(self.pooled.unwatched(samples=self.shifted)))
        return common

    def split_by(self, common: Outcome) -> tuple[int, ...]:
        """The category, or all of them, along which the residuals differ most; none if chance explains that."""
        samples, every = self.samples, self.samples.categories
        if _SPLIT in self.job.settings:
            return tuple(self.job.settings[_SPLIT])
        if common.stop_reason in (StopReason.GOAL, StopReason.TOLERANCE_MISSED) or not samples.numbers:
            return every if common.stop_reason == StopReason.TOLERANCE_MISSED else ()
        residuals = self.residuals(self.alone(common.core))
        gains: dict[tuple[int, ...], float] = {(): 0.0}
        for categories in dict.fromkeys([*((k,) for k in every), every]):
            cells = Combinations.of(samples.u, categories)[1]
            test = compare_levels(self.pooled.samples.u, residuals, samples.weights, cells)
            if test and test.p < _WORTH_TRYING and cells.max() < MOST_LEVELS:
                gains[categories] = test.explained
        return max(gains, key=gains.__getitem__)

    def fit_cell(self, rows: Samples, settings: Settings | None) -> Outcome | None:
        """None for rows too slight for a curve of their own."""
        if settings is None or rows.replicates[-1] + 1 < rows.inputs + _SPARE_POINTS or not np.ptp(rows.u, 0).all():
            return None
        given = {name: value for name, value in self.job.settings.items() if name not in (_SPLIT, _OWN)}
        return finish(self.run(self.pooled.unwatched(samples=rows, settings={**given, **settings})))

    def own_share(self, common: Outcome, apart: ByLevel, freedom: float) -> float:
        """James and Stein's: 1 − 1/F is the share of the difference between two nested fits that is not noise."""
        squares = [self.samples.mean_square(self.residuals(core)) for core in (self.alone(common.core), apart)]
        extra = max(freedom - self.offset_count - float(common.freedoms(self.outputs).mean()), 1)
        noise = squares[1] / max(len(self.samples) - freedom, 1)
        share = 1 - noise * extra / (squares[0] - squares[1]) if squares[0] > squares[1] else 0.0
        if share > _MOST_SHARE or common.stop_reason == StopReason.TOLERANCE_MISSED:
            return 1.0
        return share if share > _LEAST_SHARE else 0.0

    def spread(self, cells: Combinations, parts: list[Spread], share: float) -> Spread:
        """A level's own curve already answers for its offset."""
        spreads: list[Spread] = [
            OfLevels(cells, tuple(OfEncoded(Encoding(self.samples.numbers, {}), part) for part in parts))
        ]
        for k in self.samples.categories:
            levels = Combinations.of(self.samples.u, (k,))[0]
            left = 1 - share if k in cells.categories else 1
            errors = np.sqrt((1 / levels.shares - 1) / len(self.samples)) * left**0.5
            spreads.append(OfLevels(levels, tuple(map(Level, errors.tolist()))))
        return Independent(tuple(spreads))


def _between(common: Spread, own: Spread, share: float) -> Spread:
    """Of a fit drawn from a level's own towards the common one. It is their variances that mix."""
    return Independent((Mixed((common,), np.array([[(1 - share) ** 0.5]])), Mixed((own,), np.array([[share**0.5]]))))


def _members(common: Outcome, own: Outcome | None, share: float) -> list[Outcome]:
    """The fits that one level's curve is blended from."""
    if own is None:
        return [common]
    return [own] if share == 1 else [common, own]


def run_on_levels(run: Run, job: Job) -> Steps[Outcome]:
    # A fold is told what the common curve chose. The levels' own fits must not inherit that.
    told, outputs = job.settings.get(_OWN), job.samples.y.shape[1]
    fitter = _Apart(run, job.with_settings(told[()] if told else {}))
    common = yield from fitter.fit_common()
    categories = fitter.split_by(common)
    fitter.job = job
    cells, of_rows = Combinations.of(job.samples.u, categories)
    keys, shifted = [tuple(levels) for levels in cells.levels.tolist()], fitter.shifted
    own: list[Outcome | None] = []
    for cell, key in enumerate(keys if categories else ()):
        own.append(fitter.fit_cell(shifted.take(np.flatnonzero(of_rows == cell)), told.get(key) if told else {}))
        yield Step(common.iterations, 0.5 + 0.5 * len(own) / len(keys))
    fitted = [each for each in own if each]
    freedom = sum((each.freedoms(outputs) for each in fitted), np.zeros(outputs)) + len(own) - len(fitted)
    apart = ByLevel(cells, tuple((each or common).core for each in own), job.samples.numbers, fitter.offsets)
    share = fitter.own_share(common, apart, float(freedom.mean())) if fitted else 0.0
    freedom = share * freedom + (1 - share) * (common.freedoms(outputs) + fitter.offset_count)
    if not share:
        core = fitter.alone(common.core)
        spread = common.spread and fitter.spread(core.cells, [common.spread], 0.0)
        refit = {_SPLIT: (), _OWN: {(): common.fold_settings}}
        findings = common.findings if job.samples.numbers else ()  # that no input varies is not true of the levels
        return replace(common, core=core, spread=spread, freedom=freedom.tolist(), refit=refit, findings=findings)

    shares = np.outer([1 - share, share], np.ones(outputs))
    mixed = [_members(common, each, share) for each in own]
    parts = tuple(blend([each.core for each in members], shares) for members in mixed)
    known = [tuple(each.spread for each in members if each.spread) for members in mixed]
    spreads = [
        _between(members[0], members[1], share) if len(members) > 1 else members[0] for members in known if members
    ]
    deciding = [each for members in mixed for each in members]
    settings = {key: each.fold_settings for key, each in zip(keys, own, strict=True) if each}
    return Outcome(
        replace(apart, parts=parts),
        max((each.stop_reason for each in deciding), key=lambda reason: reason.gravity),
        common.iterations,
        refit={_SPLIT: categories, _OWN: {(): common.fold_settings, **settings}},
        spread=fitter.spread(cells, spreads, share) if len(spreads) == len(parts) else None,
        freedom=freedom.tolist(),
        noise=max((each.noise for each in deciding if each.noise is not None), default=None),
        findings=list({finding.kind: finding for each in deciding for finding in each.findings}.values()),
    )
