"""Several outputs, for a method that fits one at a time. They differ in noise and detail, so each gets its own search."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.core.simplest import fit_plane
from splinefit_gui.fitting.core.steps import Outcome, Step, Steps, delayed, relay
from splinefit_gui.models.cores.blend import blend
from splinefit_gui.models.cores.core import Core
from splinefit_gui.models.spreads import Mixed

_FOR_EACH_OUTPUT = "for each output"  # among a fold's settings: what each output's own search chose


def _output_job(job: Job, k: int) -> Job:
    probe = job.probe and job.probe.output(k)
    return replace(
        job,
        samples=job.samples.output(k),
        settings={**job.settings, **(job.settings[_FOR_EACH_OUTPUT][k] if _FOR_EACH_OUTPUT in job.settings else {})},
        probe=probe,
        scaling=replace(job.scaling, outputs=job.scaling.outputs[k : k + 1]),
    )


def fit_each_output(fit: Callable[[Job], Steps[Outcome]], job: Job) -> Steps[Outcome]:
    count = job.samples.y.shape[1]
    if count == 1:
        return (yield from fit(job))
    # Those still waiting show as their mean.
    cores: list[Core] = [
        fit_plane(job.samples.thinned(1000).output(k), [False] * job.samples.inputs) for k in range(count)
    ]
    outcomes: list[Outcome] = []

    def within_all(step: Step) -> Step:
        k, done = len(outcomes), sum(outcome.iterations for outcome in outcomes)
        core = step.core and blend([*cores[:k], step.core, *cores[k + 1 :]], np.eye(count))
        return replace(delayed(step, done), core=core, best=None, progress=(k + step.progress) / count)

    for k in range(count):
        outcomes.append((yield from relay(fit(_output_job(job, k)), within_all)))
        cores[k] = outcomes[k].core
    agree = all(outcome.chosen == outcomes[0].chosen for outcome in outcomes)
    spreads = tuple(outcome.spread for outcome in outcomes if outcome.spread)
    noises = [outcome.noise for outcome in outcomes if outcome.noise is not None]
    return Outcome(
        blend(cores, np.eye(count)),
        max((outcome.stop_reason for outcome in outcomes), key=lambda reason: reason.gravity),
        sum(outcome.iterations for outcome in outcomes),
        outcomes[0].chosen if agree else {},
        {_FOR_EACH_OUTPUT: [outcome.fold_settings for outcome in outcomes]},
        spread=Mixed(spreads, np.eye(count)) if spreads else None,
        freedom=np.ravel([outcome.freedom for outcome in outcomes]).tolist(),
        noise=max(noises, default=None),
        findings=[finding for outcome in outcomes for finding in outcome.findings],
    )
