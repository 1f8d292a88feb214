"""A question together with the model that it is put to."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.dataset import Dataset
from splinefit_gui.models.model import Model
from splinefit_gui.models.questions.importance import central_row, typical_rows
from splinefit_gui.models.questions.lines import Line, position_of, value_of
from splinefit_gui.models.uncertainty import BAND_NAMES, USUAL_LEVEL
from splinefit_gui.reporting.answers.answer import Cell, Column, note_columns
from splinefit_gui.reporting.answers.question import Question, span_in
from splinefit_gui.reporting.numbers import digits_for, level_of, place

_SAMPLED_POINTS, _STAND_IN_ROWS = 2000, 500  # only some of those that are sampled are supported


def band_name(kind: str) -> str:
    return tr(BAND_NAMES[kind], level=100 * USUAL_LEVEL)


@dataclass(frozen=True, eq=False)
class Asking:
    question: Question
    model: Model
    data: Dataset | None = None  # the rows that were fitted, if they are at hand
    group: tuple[str, str] | None = None  # the column that names the groups, and this one's name

    @cached_property
    def output(self) -> int:
        return position_of(self.question.output or None, self.model.outputs)

    @property
    def output_name(self) -> str:
        return self.model.outputs[self.output]

    @cached_property
    def rows(self) -> Array:
        if self.data is not None:
            return typical_rows(self.data)
        sampled = self.model.support.sample(_SAMPLED_POINTS, np.random.default_rng(0))
        return np.vstack([sampled, self.model.support.low])[:_STAND_IN_ROWS]

    @cached_property
    def given(self) -> dict[str, str]:
        names = (*self.model.inputs, *self.model.outputs)
        return {names[position_of(name, names)]: text for name, text in self.question.given.items() if text.strip()}

    def span(self, name: str) -> tuple[float, float]:
        if name in self.model.categories:
            return (value_of(self.model, name, self.given[name]),) * 2
        return span_in(self.given[name], name in self.model.dates)

    @cached_property
    def along(self) -> int:
        model = self.model
        if self.question.along:
            return position_of(self.question.along, model.inputs)
        numbers = [k for k in model.scaling.used if model.inputs[k] not in model.categories]
        not_given = [k for k in numbers if model.inputs[k] not in self.given]
        return (not_given or numbers or [0])[0]

    def point(self, free: int | None) -> Array:
        """An input that is not given takes the value of a typical row. The answer's title says so."""
        point = central_row(self.rows).copy()
        for k, name in enumerate(self.model.inputs):
            if k != free and name in self.given:
                point[k], high = self.span(name)
                if point[k] != high:
                    raise InputError(tr("{name} needs one value here, not a range.", name=name))
        return point

    @cached_property
    def line(self) -> Line:
        name, support = self.model.inputs[self.along], self.model.support
        if name in self.model.categories or support.low[self.along] == support.high[self.along]:
            raise InputError(
                tr("This needs an input whose values are numbers that vary. {name} is not one.", name=name)
            )
        return Line(self.model, self.along, self.point(self.along), self.output)

    def titled(self, title: str, varied: Collection[int] = ()) -> str:
        """With the inputs that the line holds."""
        model = self.model
        held = [k for k in range(len(model.inputs)) if k not in (self.along, *varied)]
        names = [model.inputs[k] for k in held]
        where = place(names, self.line.point[held].tolist(), model.dates, digits=7, categories=model.categories)
        return tr("{title}, at {place}", title=title, place=where) if held else title

    def input_column(self, k: int, values: Array, digits: int = 7) -> Column:
        """`digits` count from the size of the input's range, however far from zero that lies."""
        name = self.model.inputs[k]
        cells: list[Cell] = values.tolist()
        if levels := self.model.categories.get(name):
            cells = [level_of(code, levels) for code in values]
        low, high = self.model.support.low[k], self.model.support.high[k]
        return Column(name, cells, digits=min(digits + digits_for(low, high) - 3, 14) if high > low else digits)

    def remarks(self, points: Array) -> list[Column]:
        """A column for the points that the data does not support, if there are any."""
        words = tr("outside the data")
        return note_columns(["" if is_inside else words for is_inside in self.model.in_range(points)])
