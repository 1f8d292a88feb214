"""An equation where some inputs are categories. Each level has its own parameters, but for those that are shared."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import phrase, tr
from splinefit_gui.data.categories import MOST_LEVELS
from splinefit_gui.data.table import listed
from splinefit_gui.expressions.equation import read_equation
from splinefit_gui.expressions.printing import Notation
from splinefit_gui.fitting.comparing import COMPARISONS, SIGNIFICANT, Fit, FTest, f_test
from splinefit_gui.fitting.core.job import Job
from splinefit_gui.fitting.core.levels import pooled_job
from splinefit_gui.fitting.core.method import Alike, LevelFailed
from splinefit_gui.fitting.core.steps import Outcome, Step, Steps, finish
from splinefit_gui.fitting.methods.equation.form import Task
from splinefit_gui.fitting.methods.equation.inference import Inference, equation_figures
from splinefit_gui.fitting.methods.equation.joint import joined, marked, polish_jointly, solve_jointly
from splinefit_gui.fitting.methods.equation.solving import (
    STARTS,
    Solved,
    core_of,
    derived_texts,
    make_task,
    output_mark,
    require_rows,
    solve,
)
from splinefit_gui.models.cores.encodings import Combinations
from splinefit_gui.models.cores.equation import Equation
from splinefit_gui.models.cores.levels import ByLevel
from splinefit_gui.models.spreads import OfLevels, Propagated
from splinefit_gui.reporting.findings import Finding, Remedy, Severity, declare
from splinefit_gui.reporting.report import Figure, Parameter, StopReason

_MOST_JOINT_PARAMETERS = 600

_MAY_SHARE = declare(
    "may share", Severity.NOTE, phrase("The data agrees with one value of {names} for every {name}: {test}.")
)
_MAY_NOT_SHARE = declare(
    "may not share",
    Severity.DOUBT,
    phrase("The data speaks against one value of {names} for every {name}: {test}."),
    "shared",
)
_SHARED = declare("shared", Severity.NOTE, phrase("All groups share {names}, and were fitted together."))
_OF_LEVEL = declare("of a level", Severity.DOUBT, "{level}: {sentence}", "undetermined")


class _Found(NamedTuple):
    """For one output."""

    inferences: list[Inference]  # for each level; the same one for all, if they share anything
    meanings: list[dict[str, str]]  # for each level, the name that each parameter has in its inference
    tests: dict[tuple[str, ...], FTest]  # by what the simpler fit shares; nothing stands for the whole curve

    def values(self, level: int) -> dict[str, float]:
        inference = self.inferences[level]
        return {name: inference.by_name[meant] for name, meant in self.meanings[level].items()}

    @property
    def distinct(self) -> list[Inference]:
        return list(dict.fromkeys(self.inferences))


def _fit_of(solutions: list[Solved]) -> Fit:
    return Fit(
        sum(each.best.cost for each in solutions), sum(len(each.task.y) - len(each.best.values) for each in solutions)
    )


class LevelFit:
    def __init__(self, job: Job) -> None:
        self.job, self.pooled = job, pooled_job(job)
        if not self.pooled.names:
            raise InputError(tr("An equation needs an input that is no category."))
        self.cells, of_rows = Combinations.of(job.samples.u, job.samples.categories)
        if len(self.cells.shares) > MOST_LEVELS:
            raise InputError(tr("An equation can be fitted to at most {most} levels at once.", most=MOST_LEVELS))
        self.name = ", ".join(job.names[k] for k in self.cells.categories)
        self.labels = [
            ", ".join(job.level_names[k][level] for k, level in zip(self.cells.categories, levels, strict=True))
            for levels in self.cells.levels.tolist()
        ]
        rows = (self.pooled.samples.take(np.flatnonzero(of_rows == cell)) for cell in range(len(self.labels)))
        self.jobs = [replace(self.pooled, samples=own) for own in rows]

    @property
    def largest(self) -> Job:
        return self.jobs[int(self.cells.shares.argmax())]

    def _solve(self, task: Task, start: dict[str, float], label: str, is_known: bool) -> Solved:
        effort, settings = float(self.job.settings["search"] and not is_known), self.job.settings
        try:
            return finish(solve(task, start, self.job.seed, effort, settings["robust"]))
        except InputError as error:
            advice = " " + tr("Check its label, or leave it out.") if len(task.y) < len(task.form.names) else ""
            raise LevelFailed(label, str(error) + advice) from error

    def _fit_output(self, text: str, output: int) -> Steps[_Found]:
        job, reading = self.job, read_equation(text, self.pooled.names, self.job.output_names)
        for name in set(reading.parameters) & set(job.names):
            message = tr(
                "{name} is a category, whose levels each get their own parameters. Leave it out of the equation.",
                name=name,
            )
            raise InputError(message)
        whole, start = make_task(self.pooled, reading, job.settings, output)
        tasks = [make_task(own, reading, job.settings, output)[0] for own in self.jobs]
        asked = (job.settings["shared"] or ()) if len(tasks) > 1 else ()
        shared = tuple(name for name in whole.form.names if name in asked)
        known = job.settings[STARTS][output] if STARTS in job.settings else {}
        apart: list[Solved | None] = []
        for task, label in zip(tasks, self.labels, strict=True):
            is_wanted = not shared or (job.delivered and len(task.y) >= len(task.form.names))
            given = {name: value for name, value in known.get(label, start).items() if name in task.form.names}
            apart.append(self._solve(task, given, label, label in known) if is_wanted else None)
            yield Step(len(apart), 0.9 * len(apart) / len(tasks))
        solved = [each for each in apart if each]
        tasks = [each.task if each else task for each, task in zip(apart, tasks, strict=True)]
        same = {name: name for name in reading.parameters}
        if not (shared or job.delivered):
            return _Found([Inference(each, None) for each in solved], [same] * len(tasks), {})

        joint = joined(tasks, shared, self.labels)
        whole = replace(whole, inputs=joint.inputs, y=joint.y, roots=joint.roots)  # without discounted rows
        pooled = finish(solve(whole, start, job.seed, 1.0, is_robust=False)) if job.delivered else None
        simpler = {}  # the fits to test against the fullest, by what they share
        if shared:
            require_rows(joint)
            if len(joint.form.names) > _MOST_JOINT_PARAMETERS:
                raise InputError(
                    tr("A fit that shares parameters may have at most {most} in all.", most=_MOST_JOINT_PARAMETERS)
                )
            if pooled:
                best = solve_jointly(joint, tasks, apart, pooled, job.seed)
            else:
                best = polish_jointly(
                    joint, np.array([[known[n][name] for name in whole.form.names] for n in self.labels])
                )
            together = Solved(joint, best, [])
            meanings = [
                same | dict(zip(whole.form.names, (joint.form.names[k] for k in own), strict=True))
                for own in joint.form.places
            ]
            inferences = [Inference(together, job.unit_sigma)] * len(tasks)
            fullest = solved if len(solved) == len(tasks) else [together]
            if len(shared) < len(whole.form.names):
                simpler[shared] = [together]
        else:
            inferences = [Inference(each, job.unit_sigma) for each in solved]
            meanings, fullest = [same] * len(tasks), solved
        simpler[()] = [pooled] if pooled else fullest
        rounding = 1e-22 * float(joint.y @ joint.y)
        tests = {key: f_test(_fit_of(simple), _fit_of(fullest), rounding) for key, simple in simpler.items()}
        return _Found(inferences, meanings, {key: test for key, test in tests.items() if test})

    def _core(self, text: str, name: str, found: list[_Found]) -> tuple[ByLevel, list[Equation]]:
        cores = (core_of(self.pooled, text, name, [each.values(k) for each in found]) for k in range(len(self.labels)))
        parts = [replace(core, inputs=self.job.names) for core in cores]
        return ByLevel(self.cells, tuple(parts)), parts

    def _estimates(self, found: _Found, mark: str) -> tuple[list[Parameter], list[Parameter]]:
        """The parameters and the derived quantities. One that is the same for every level stands once."""

        def for_levels(own: list[Parameter], name: str) -> list[Parameter]:
            if len(own) > 1 and len({each[1:] for each in own}) == 1:
                return [own[0]._replace(name=name + mark)]
            return [each._replace(name=marked(name, n) + mark) for each, n in zip(own, self.labels, strict=True)]

        levels, parameters, derived = list(zip(found.inferences, found.meanings, strict=True)), [], []
        for name in found.meanings[0]:
            parameters += for_levels([inference.parameter(meanings[name]) for inference, meanings in levels], name)
        for text in derived_texts(self.job):
            own = [inference.derived(text, meanings) for inference, meanings in levels]
            derived += for_levels(own, own[0].name)
        return parameters, derived

    def comparisons(self, found: _Found) -> Iterator[Finding]:
        for shared, test in found.tests.items():
            values = {"names": listed(shared), "name": self.name, "test": test.text}
            if not shared:
                yield test.of_curves(self.name)
            elif test.p < SIGNIFICANT:
                yield _MAY_NOT_SHARE(Remedy(phrase("Share nothing"), {"shared": None}), **values)
            else:
                yield _MAY_SHARE(**values)

    def _findings(self, found: _Found) -> Iterator[Finding]:
        yield from self.comparisons(found)
        if len(found.distinct) == 1:
            yield from found.distinct[0].findings()
            return
        pairs = zip(found.inferences, self.labels, strict=True)
        doubts = [(label, each) for own, label in pairs for each in own.findings() if each.severity >= Severity.DOUBT]
        yield from (_OF_LEVEL(level=label, sentence=each.sentence) for label, each in doubts[:3])

    def _concerns(self, level: int, finding: Finding) -> bool:
        """Whether it names this level, or none."""
        named = [label for label in self.labels if marked("", label) in finding.sentence]
        return self.labels[level] in named or not named

    def of_groups(self, text: str, name: str) -> Alike:
        """Where the levels are groups, and have one output. Only if they share anything does each take its part."""
        found = finish(self._fit_output(text, 0))
        shared, outcomes = [n for n in found.meanings[0] if n in (self.job.settings["shared"] or ())], []
        findings = list(found.inferences[0].findings()) if shared else []
        for k, (inference, meanings) in enumerate(zip(found.inferences, found.meanings, strict=True)):
            values, rows = found.values(k), self.jobs[k].samples
            core, texts = core_of(self.pooled, text, name, [values]), derived_texts(self.job)
            # On its own, a group's weights have a mean of 1.
            root = inference.root_of(list(meanings.values()))
            if rows.weights is not None:
                root = root * rows.weights.mean() ** 0.5
            misses = self.job.scaling.to_user(rows.y) - self.job.scaling.to_user(core.predict(rows.u))
            fixed = {**(self.job.settings["fixed"] or {}), **{each: values[each] for each in shared}}
            outcome = Outcome(
                core,
                StopReason.CONVERGED,
                1,
                refit={STARTS: [values], "fixed": fixed},
                spread=Propagated(core, root[None]),
                freedom=inference.rank / len(self.jobs),
                findings=[_SHARED(names=listed(shared)), *filter(partial(self._concerns, k), findings)],
                figures=equation_figures(Notation().print(core.tree), [float(np.sum(misses**2))]),
                parameters=[inference.parameter(meant)._replace(name=own) for own, meant in meanings.items()],
                derived=[inference.derived(each, meanings) for each in texts],
            )
            outcomes.append(outcome if shared else None)
        tests = [test.to_json(list(names) or None) for names, test in found.tests.items()]
        return Alike(outcomes, findings=list(self.comparisons(found)), comparisons=tests)

    def run(self, text: str, name: str) -> Steps[Outcome]:
        job, found, outputs = self.job, [], self.job.samples.y.shape[1]
        for output in range(outputs):
            found.append((yield from self._fit_output(text, output)))
        core, parts = self._core(text, name, found)
        starts = [{label: each.values(k) for k, label in enumerate(self.labels)} for each in found]
        if not job.delivered:
            return Outcome(core, StopReason.CONVERGED)
        yield Step(len(parts) + 1, 1.0, core)
        marks = [output_mark(job, output) for output in range(outputs)]
        parameters, derived = zip(*map(self._estimates, found, marks), strict=True)
        spreads = tuple(
            Propagated(part, np.array([each.inferences[k].root_of(list(each.meanings[k].values())) for each in found]))
            for k, part in enumerate(parts)
        )
        squares = [sum(inference.solved.plain_squares for inference in each.distinct) for each in found]
        tests = [test.to_json(list(shared) or None) for each in found for shared, test in each.tests.items()]
        figures = [*equation_figures(Notation().print(parts[0].tree), squares), Figure(COMPARISONS, None, tests)]
        if job.unit_sigma:
            cost = sum(inference.solved.best.cost for inference in found[0].distinct)
            figures.append(Figure("chi_squared", "χ²", cost / job.unit_sigma**2))
        return Outcome(
            core,
            StopReason.CONVERGED,
            refit={STARTS: starts},
            spread=OfLevels(self.cells, spreads),
            freedom=[sum(inference.rank for inference in each.distinct) for each in found],
            findings=[finding for each in found for finding in self._findings(each)],
            figures=figures,
            parameters=[each for own in parameters for each in own],
            derived=[each for own in derived for each in own],
        )
