"""Settling `auto` settings, growing the network, and restarts."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import phrase, tr
from splinefit_gui.base.parallel import Batch
from splinefit_gui.data.table import listed
from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.core.settings import AUTO, PROBLEM_SETTINGS, as_list, as_value, significant
from splinefit_gui.fitting.core.steps import Outcome, Step, Steps, delayed, finish, relay
from splinefit_gui.fitting.methods.bp.descent import descend
from splinefit_gui.fitting.methods.bp.laplace import network_spread
from splinefit_gui.fitting.methods.bp.marquardt import marquardt
from splinefit_gui.fitting.methods.bp.minibatch import batch_size, train_in_batches
from splinefit_gui.fitting.methods.bp.screening import only_inputs, useful_inputs, widened
from splinefit_gui.fitting.methods.bp.training import EQUAL_STARTS, Trained, first_weights
from splinefit_gui.fitting.samples import Samples
from splinefit_gui.models.cores.blend import blend, parts_of
from splinefit_gui.models.cores.core import Core
from splinefit_gui.models.cores.network import Network, weight_count
from splinefit_gui.models.spreads import Level, Variants
from splinefit_gui.reporting.findings import Remedy, Severity, declare
from splinefit_gui.reporting.report import Figure, StopReason

MOST_LM_WEIGHTS = 3000
MOST_WEIGHTS = 1_000_000
_COMFORTABLE_LM_WEIGHTS = 1200
_GROWTH_WORK = 2.5e9  # rows × weights² that an automatic size may reach
_WORTH_DOUBLING = 0.94  # times the mean square error
_WORTH_AVERAGING = 1.7  # times the best restart's

_SCREENED = declare("screened", Severity.NOTE, phrase("Only these inputs were found to matter: {names}."))
_EQUAL_NEURONS = declare(
    "equal neurons",
    Severity.NOTE,
    phrase("Neurons that start equal get equal updates, so the whole layer can do no more than one neuron."),
)

_OPTIMISERS: dict[str, Callable[[Job, Network, np.random.Generator], Steps[Trained]]] = {
    "lm": marquardt, "adam": train_in_batches, "momentum": train_in_batches, "sgd": descend,
}  # fmt: skip


def sizes_for(samples: Samples, hidden: list[int]) -> list[int]:
    return [samples.inputs, *hidden, samples.y.shape[1]]


def iteration_work(samples: Samples, hidden: list[int]) -> float:
    """Roughly the floating-point operations in one Levenberg-Marquardt iteration."""
    weights = weight_count(sizes_for(samples, hidden))
    return (min(len(samples), 20_000) * samples.y.shape[1] + weights) * (weights + 60.0) ** 2


def _first_size(samples: Samples) -> int:
    return int(np.clip(len(samples) // (2 * (samples.inputs + 2)), 3, 12))


def _stable_rate(job: Job, hidden: list[int]) -> float:
    """Plain descent is stable only while the rate is below about 1/Σa², which grows with the layer."""
    sizes, settings = sizes_for(job.samples, hidden), job.settings
    network = first_weights(sizes, settings["activation"], settings["initial_weights"], np.random.default_rng(0))
    signals = network.forward(job.samples.thinned(200).u.T)[:-1]
    return significant(min(0.05, 0.4 / max(float(np.sum(signal**2, axis=0).max()) for signal in signals)), 1)


def _settle(job: Job, hidden: list[int]) -> dict[str, Any]:
    """The job's settings with every `auto` replaced, except Bayesian regularisation."""
    settings, rows = {**job.settings, "hidden": as_value(hidden)}, len(job.samples)
    weights = weight_count(sizes_for(job.samples, hidden))

    def default(name: str, value: Any) -> Any:
        settings[name] = value if settings[name] == AUTO else settings[name]
        return settings[name]

    fits_lm = weights <= _COMFORTABLE_LM_WEIGHTS and job.samples.y.size * weights**2 <= 1e12
    optimiser = default("optimizer", "lm" if fits_lm or settings["robust"] else "adam")
    if weights > (most := MOST_LM_WEIGHTS if optimiser == "lm" else MOST_WEIGHTS):
        raise InputError(
            tr(
                "This network has {count:,} weights; {optimiser} handles at most {most:,}.",
                count=weights,
                optimiser=optimiser,
                most=most,
            )
        )
    if optimiser == "lm":
        work = iteration_work(job.samples, hidden)
        default("epochs", int(np.clip(1e11 / work, 100, 300)))
        default("early_stopping", False)
        default("restarts", 4 if work < 2e7 else 2)
        return settings
    per_epoch = min(default("samples_per_epoch", rows), rows)
    if settings["learning_rate"] == AUTO:
        settings["learning_rate"] = 0.02 if optimiser == "adam" else _stable_rate(job, hidden)
    updates = 4_000_000 if optimiser == "sgd" else 12_000 * batch_size(rows)
    default("epochs", int(np.clip(updates // per_epoch, 10, 10_000)))
    default("early_stopping", job.truth is None and not settings["goal"])
    default("regularization", 0.0)
    default("restarts", 1)
    return settings


def _train(job: Job, restart: int) -> Steps[Trained]:
    settings = job.settings
    random = np.random.default_rng([job.seed, restart])
    sizes = sizes_for(job.samples, as_list(settings["hidden"]))
    network = first_weights(sizes, settings["activation"], settings["initial_weights"], random)
    return _OPTIMISERS[settings["optimizer"]](job, network, random)


def _restarts(job: Job, done: int, best: Outcome | None) -> Steps[list[Trained]]:
    """All restarts, in order. The first is streamed while the others run beside it."""
    quiet = job.unwatched()

    def place(step: Step) -> Step:
        return replace(delayed(step, done), best=best or step.best) if done else step

    with Batch(lambda restart: finish(_train(quiet, restart)), range(1, job.settings["restarts"])) as others:
        first = yield from relay(_train(job, 0), place)
        return [first, *others]


def _outcome(job: Job, runs: list[Trained], requested: Any) -> Outcome:
    best = min(runs, key=lambda run: run.score)
    good = (
        [run for run in runs if run.score <= _WORTH_AVERAGING * best.score]
        if job.settings["combine"] == "average"
        else [best]
    )
    core = blend([run.network for run in good], np.full((len(good), best.network.sizes[-1]), 1 / len(good)))
    shared = {setting.name for setting in PROBLEM_SETTINGS}
    chosen = {name: value for name, value in job.settings.items() if requested[name] == AUTO and name not in shared}
    figures = [Figure("still_improving", None, best.still_improving)]
    first = best.network.layers[0]
    has_stayed_equal = (
        job.settings["initial_weights"] in EQUAL_STARTS and first.shape[1] > 1 and np.allclose(first.T, first[:, 0])
    )
    remedy = Remedy(phrase("Start from random weights"), {"initial_weights": "uniform"})
    findings = [_EQUAL_NEURONS(remedy)] if has_stayed_equal else []
    return Outcome(core, best.reason, best.iterations, chosen, findings=findings, figures=figures)


def _grow(job: Job) -> Steps[tuple[Outcome, Trained]]:
    """The outcome, and its best network."""
    automatic = job.settings["hidden"] == AUTO
    hidden = as_list(job.settings["hidden"])
    if automatic:
        hidden = [_first_size(job.samples) if job.settings["optimizer"] in (AUTO, "lm") else 20]
    found: tuple[Outcome, Trained] | None = None
    done = 0
    while True:
        settled = replace(job, settings=_settle(job, hidden))
        runs = yield from _restarts(settled, done, found and found[0])
        done += runs[0].iterations
        best = min(runs, key=lambda run: run.score)
        if found and best.score > _WORTH_DOUBLING * found[1].score:
            return found
        found = _outcome(settled, runs, job.settings), best
        hidden = [2 * hidden[0]]
        # A network that has put most of its weights to use, or is far from the data, may need more.
        is_strained = best.used_share > 0.5 or best.score > 0.3
        wants_more = is_strained and best.score > 1e-9 and best.reason != StopReason.GOAL
        has_rows = weight_count(sizes_for(job.samples, hidden)) < job.samples.y.size
        room = has_rows and iteration_work(job.samples, hidden) < _GROWTH_WORK
        if not (automatic and settled.settings["optimizer"] == "lm" and wants_more and room):
            return found


def _train_networks(job: Job) -> Steps[Outcome]:
    outcome, best = yield from _grow(job)
    if not job.delivered or outcome.stop_reason == StopReason.DIVERGED:
        return outcome
    spread, freedom = network_spread(best, job.samples)
    return replace(outcome, spread=spread or Level((freedom / len(job.samples)) ** 0.5), freedom=freedom)


def search(job: Job) -> Steps[Outcome]:
    if not job.settings["screening"]:
        return (yield from _train_networks(job))
    kept = useful_inputs(job.samples)

    def widen(core: Core) -> Any:
        networks, shares = zip(*parts_of(core), strict=True)
        return blend([widened(network, kept, job.samples.inputs) for network in networks], np.array(shares))

    def widen_step(step: Step) -> Step:
        best = step.best and replace(step.best, core=widen(step.best.core))
        return replace(step, core=step.core and widen(step.core), best=best, next_samples=None)

    narrow = replace(job, samples=only_inputs(job.samples, kept), probe=job.probe and only_inputs(job.probe, kept))
    outcome = yield from relay(_train_networks(narrow), widen_step)
    spread = outcome.spread
    if isinstance(spread, Variants):
        spread = Variants(widen(spread.centre), tuple(map(widen, spread.variants)), spread.gain)
    note = _SCREENED(names=listed(job.names[k] for k in kept))
    return replace(outcome, core=widen(outcome.core), spread=spread, findings=[*outcome.findings, note])
