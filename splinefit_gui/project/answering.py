"""Putting the document's questions to the fit that it holds."""

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.dataset import Dataset
from splinefit_gui.project.document import GroupRun, Run
from splinefit_gui.reporting.answers.answer import Answer
from splinefit_gui.reporting.answers.kinds import answer, answer_for_groups
from splinefit_gui.reporting.answers.question import Question


def answer_of(question: Question, fit: Run | GroupRun, shown: str | None = None) -> Answer:
    """Of several groups, the marks are for the one that is `shown`."""
    if isinstance(fit, Run):
        return answer(question, fit.result.model, fit.problem.dataset())
    if question.group is not None:
        if (run := fit.run_of(question.group)) is None:
            raise InputError(tr("The group {name} has no fit.", name=question.group))
        return answer(question, run.result.model, run.problem.dataset(), (fit.grouped.by, question.group))
    rows = {name: data for name, data in fit.problem.groups().items() if isinstance(data, Dataset)}
    fitted = {name: (result.model, rows.get(name)) for name, result in fit.grouped.fitted.items()}
    return answer_for_groups(question, fit.grouped.by, fitted, shown)
