"""What tells runs apart, so that they can be named by it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from splinefit_gui.base.language import tr
from splinefit_gui.data.domain import parse_domain, ranges_text
from splinefit_gui.data.problem import TableSource
from splinefit_gui.fitting.core.settings import PROBLEM_SETTINGS, as_text
from splinefit_gui.fitting.methods.table import METHODS, complete_settings
from splinefit_gui.project.document import Run
from splinefit_gui.reporting.numbers import number


class Difference(NamedTuple):
    heading: str
    texts: list[str]  # for each run; empty where it does not apply
    speaks_for_itself: bool = False  # as a file's name does, and a number does not


def _of_data(run: Run) -> dict[str, str]:
    source, report = run.problem.source, run.result.summary
    if isinstance(source, TableSource):
        name = tr("{name}, edited", name=source.table.name) if source.edited else source.table.name
        return {
            tr("Data"): name,
            tr("Inputs"): ", ".join(report.inputs),
            tr("Output"): ", ".join(source.selection.outputs),
        }
    return {tr("Data"): source.formula}


def _of_sampling(run: Run) -> dict[str, str]:
    source, facts = run.problem.source, {}
    if isinstance(source, TableSource):
        facts[tr("Range")] = ", ".join(
            f"{name} {number(low)}:{number(high)}" for name, low, high in source.selection.ranges
        ) or tr("all")
        facts |= {tr("Filter"): source.selection.where or tr("all"), **source.selection.roles.given}
    else:
        facts = {tr("Domain"): ranges_text(source.domain), tr("Noise"): as_text(source.noise)}
        facts |= {name: number(value) for name, value in parse_domain(source.domain, source.formula).letters.items()}
        facts[tr("Random points")] = tr("yes") if source.scattered else tr("no")
    return {**facts, tr("Rows"): f"{run.result.summary.rows:,}"}


def _of_request(run: Run, with_own_settings: bool) -> dict[str, str]:
    request = run.request
    settings = complete_settings(request.method, request.settings)
    own = METHODS[request.method].settings if with_own_settings else ()
    declared = sorted(own, key=lambda each: each.kind != "choice")  # a choice says more than a number
    facts = {
        tr(each.label): each.shown(settings[each.name])
        for each in (*declared, *PROBLEM_SETTINGS)
        if each.applies(settings)
    }
    return {**facts, tr("Seed"): str(request.seed)}


def differences(runs: Sequence[Run]) -> list[Difference]:
    """From the broadest. Other data makes its sampling beside the point, as another method does its settings."""

    def differing(facts_of: Callable[[Run], dict[str, str]], speaks: bool = False) -> list[Difference]:
        facts = list(map(facts_of, runs))
        headings = dict.fromkeys(heading for own in facts for heading in own)
        found = [Difference(heading, [own.get(heading, "") for own in facts], speaks) for heading in headings]
        return [each for each in found if len(set(each.texts)) > 1]

    methods = differing(lambda run: {tr("Method"): tr(METHODS[run.request.method].label)}, speaks=True)
    data = differing(_of_data, speaks=True) or differing(_of_sampling)
    worded = {
        tr(each.label)
        for run in runs[:1]
        for each in METHODS[run.request.method].settings
        if each.words and not each.advanced
    }
    settings = [
        each._replace(speaks_for_itself=each.heading in worded)
        for each in differing(lambda run: _of_request(run, with_own_settings=not methods))
    ]
    return [*data, *methods, *settings]


def distinct_names(runs: Sequence[Run]) -> list[str]:
    """For each run, the few differences that tell it from the others; or the name that the user gave it."""
    found, names = differences(runs), []
    for k, run in enumerate(runs):
        alike, parts = set(range(len(runs))) - {k}, list[str]()
        while len(parts) < 2:
            telling = [(each, {other for other in alike if each.texts[other] != each.texts[k]}) for each in found]
            best, told = max(telling, key=lambda pair: len(pair[1]) * bool(pair[0].texts[k]), default=(None, set()))
            if not (best and told and best.texts[k]):
                break
            parts.append(best.texts[k] if best.speaks_for_itself else f"{best.heading} {best.texts[k]}")
            alike -= told
        names.append(run.name or ", ".join(parts) or run.title)
    return names


def listed_names(runs: Sequence[Run]) -> dict[Run, str]:
    """Each run's title, with what tells it from others of that title; and its file, if they have several."""
    files = {run: run.problem.source.table.name for run in runs if isinstance(run.problem.source, TableSource)}
    names = {}
    for title in {run.title for run in runs}:
        same = [run for run in runs if run.title == title]
        for run, name in zip(same, distinct_names(same) if len(same) > 1 else [title], strict=True):
            names[run] = title if name == title else f"{title}: {name}"
            if len(set(files.values())) > 1 and not run.name and files.get(run, "") not in names[run]:
                names[run] += f", {files[run]}"
    return names
