"""The table of questions. The window's form follows from it; `cli/arguments.py` repeats its names."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import phrase, tr
from splinefit_gui.base.parallel import checkpoint, one_blas_thread
from splinefit_gui.data.dataset import Dataset
from splinefit_gui.data.table import listed
from splinefit_gui.models.model import Model
from splinefit_gui.reporting.answers import curves, regions
from splinefit_gui.reporting.answers.answer import Answer, Cell, Column
from splinefit_gui.reporting.answers.asking import Asking
from splinefit_gui.reporting.answers.question import Question

Fitted = tuple[Model, Dataset | None]
_MOST_NOTES = 12


class Kind(NamedTuple):
    label: str
    help: str
    answer: Callable[[Asking], Answer]
    choices: Mapping[str, str] = {}
    is_along_a_line: bool = True  # with every other input held
    needs_values: bool = False


KINDS = {
    "output": Kind(phrase("Output"), phrase("The output for inputs that you type or paste."), curves.predictions, needs_values=True),
    "input": Kind(
        phrase("Input"), phrase("Every input that gives an output, with its calibration interval."), curves.solutions,
        {"reading": phrase("One measurement"), "target": phrase("An exact target")}, needs_values=True,
    ),
    "slope": Kind(phrase("Slope"), phrase("The derivative as a curve, and its value where you ask."), curves.slopes),
    "area": Kind(phrase("Area"), phrase("The area, the mean and the mean slope over a range that you drag or type."), curves.area),
    "peaks": Kind(
        phrase("Peaks"), phrase("Each peak's place, height and width."), curves.peaks,
        {"peaks": phrase("Peaks"), "dips": phrase("Dips")},
    ),
    "best": Kind(
        phrase("Best"), phrase("The highest or lowest point within the data, under your conditions."), regions.best,
        {"max": phrase("Highest"), "min": phrase("Lowest")}, is_along_a_line=False,
    ),
    "importance": Kind(
        phrase("What matters"), phrase("The inputs ranked, with the effect of each."), regions.importance, is_along_a_line=False
    ),
}  # fmt: skip


def answer(
    question: Question, model: Model, data: Dataset | None = None, group: tuple[str, str] | None = None
) -> Answer:
    """Raises InputError if the question cannot be read, or does not suit the model."""
    kind = KINDS[question.kind]
    if question.choice and question.choice not in kind.choices:
        raise InputError(
            tr("There is no choice “{name}”. Choose from: {names}.", name=question.choice, names=listed(kind.choices))
        )
    asking = Asking(question, model, data, group)
    with one_blas_thread():
        found = replace(kind.answer(asking), output=asking.output)
    if found.columns and model.uncertainty is None:
        return replace(found, notes=[*found.notes, tr("This model has no bands, so the answer has no interval.")])
    if found.columns and model.origin and model.origin.verdict != "good":
        return replace(found, notes=[*found.notes, tr("The fit is in doubt, and so is this answer. See its verdict.")])
    return found


def _stacked_columns(answers: Collection[Answer]) -> list[Column]:
    """Every column that any of them has, with blanks for those that lack it."""
    patterns = {(column.name, column.interval): column for each in answers for column in each.columns}
    columns = []
    for key, pattern in patterns.items():
        cells: list[Cell] = []
        for each in answers:
            own = (column.cells for column in each.columns if (column.name, column.interval) == key)
            cells += next(own, [""] * len(each))
        columns.append(pattern._replace(cells=cells))
    return columns


def answer_for_groups(question: Question, by: str, groups: Mapping[str, Fitted], shown: str | None) -> Answer:
    """One table for them all, with the marks of the group that is `shown`."""
    answers = {}
    notes: dict[str, list[str]] = {}  # each with the groups that it is about
    for name, (model, data) in groups.items():
        checkpoint()
        try:
            answers[name] = answer(question, model, data, (by, name))
            own_notes = answers[name].notes
        except InputError as error:
            own_notes = [str(error)]
        for note in own_notes:
            notes.setdefault(note, []).append(name)
    if not answers:
        raise InputError(next(iter(notes)))

    marked = answers.get(shown or "", max(answers.values(), key=len))
    title = marked.title
    labels = [name for name, each in answers.items() for _ in range(len(each))]
    columns = [Column(by, labels), *_stacked_columns(answers.values())]
    if any(each.title != title for each in answers.values()):  # as where each group has its own range or typical row
        columns.append(Column(tr("Question"), [answers[name].title for name in labels]))
        title = tr(KINDS[question.kind].label)
    said = [note if len(names) == len(groups) else f"{listed(names, 5)}: {note}" for note, names in notes.items()]
    return replace(marked, title=title, columns=columns if labels else (), notes=said[:_MOST_NOTES])
