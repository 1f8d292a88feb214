"""Answers over all inputs at once: the best point, and which inputs matter."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.language import tr
from splinefit_gui.models.questions.estimates import Estimate
from splinefit_gui.models.questions.importance import effects
from splinefit_gui.models.questions.lines import Line
from splinefit_gui.models.questions.optima import Optimum
from splinefit_gui.models.uncertainty import CONFIDENCE, PREDICTION
from splinefit_gui.reporting.answers.answer import Answer, Column, Marks, note_columns
from splinefit_gui.reporting.answers.asking import Asking, band_name
from splinefit_gui.reporting.answers.question import cells_in, numbers_in
from splinefit_gui.reporting.numbers import interval, level_of, moment, number

_PLACE_DIGITS = 5  # more would claim a place that a flat top does not have
_NOTABLE_GAIN = 0.02  # of the measured range, by which a best point must beat the data to be worth a caution


def _value_text(value: float, is_date: bool) -> str:
    return moment(value) if is_date else number(value, 12)


def _bounds_text(name: str, low: float, high: float, is_date: bool) -> str:
    start, end = _value_text(low, is_date), _value_text(high, is_date)
    if high == math.inf:
        return f"{name} ≥ {start}"
    return f"{name} ≤ {end}" if low == -math.inf else f"{start} ≤ {name} ≤ {end}"


def _conditions(asking: Asking, stepped: str) -> tuple[dict[str, Any], dict[str, tuple[float, float]], list[str]]:
    """What is held, what is bounded, and both in words. A category that is `stepped` through is not held."""
    model = asking.model
    hold: dict[str, Any] = {}
    within, words = {}, []
    for name, text in asking.given.items():
        if name == stepped and name in model.categories:
            continue
        low, high = asking.span(name)
        if name in model.categories:
            hold[name] = text
            words.append(f"{name} = {text}")
        elif low == high and name in model.inputs:
            hold[name] = low
            words.append(f"{name} = {_value_text(low, name in model.dates)}")
        else:
            within[name] = low, high
            words.append(_bounds_text(name, low, high, name in model.dates))
    return hold, within, words


def _cautions(asking: Asking, top: Optimum, sign: int) -> Iterator[str]:
    model = asking.model
    if model.origin:
        low, high = model.origin.measured[asking.output]
        measured = high if sign > 0 else low
        standard_error = np.nan_to_num((top.high - top.low) / 4)
        if sign * (top.value - measured) > max(standard_error, _NOTABLE_GAIN * (high - low)):
            yield tr(
                "No measurement is this good: the best was {value}. Confirm it with a trial.", value=number(measured, 5)
            )
    slopes = model.gradient(top.point[None]).reshape(len(model.outputs), -1)[asking.output]
    has_numeric_inputs = len(model.categories) < len(model.inputs)
    if has_numeric_inputs and not slopes.any():
        yield tr("The model is flat here, so other points give the same value.")


def _typed_values(asking: Asking, name: str) -> list[Any]:
    text = asking.question.values
    if name in asking.model.categories:
        return cells_in(text, keep_spaces=True)
    return list(numbers_in(text, name in asking.model.dates).tolist())


def _best_columns(asking: Asking, found: Sequence[Optimum], points: Array) -> list[Column]:
    name = asking.output_name
    inputs = [asking.input_column(k, values, _PLACE_DIGITS) for k, values in enumerate(points.T)]
    outputs = [
        Column(name, [Estimate(one.value, one.low, one.high) for one in found], band_name(CONFIDENCE)),
        Column("", [one.prediction for one in found], band_name(PREDICTION)),
        *(Column(other, [one.outputs[other] for one in found]) for other in asking.model.outputs if other != name),
    ]
    if not asking.question.along:
        return [*outputs, *inputs]
    stepped = inputs.pop(asking.along)
    edges = [tr("where the data ends") if one.at_edge else "" for one in found]
    return [stepped, *inputs, *outputs, *note_columns(edges)]


def best(asking: Asking) -> Answer:
    """One point; or, along an input, one for each of its values."""
    model, question, name = asking.model, asking.question, asking.output_name
    sense, sign = ("min", -1) if question.choice == "min" else ("max", 1)
    stepped = model.inputs[asking.along] if question.along else ""
    hold, within, words = _conditions(asking, stepped)
    title = tr("Highest {name}", name=name) if sign > 0 else tr("Lowest {name}", name=name)
    typed = _typed_values(asking, stepped) if stepped else []
    if stepped:
        found = model.optima_along(stepped, typed or None, sense, hold, within, output=name)
        title = tr("{title} for each {name}", title=title, name=stepped)
    else:
        found = [model.optimum(sense, hold, within, output=name)]
    if words:
        title = tr("{title}, with {conditions}", title=title, conditions=", ".join(words))
    top = max(found, key=lambda one: sign * one.value)
    points = np.array([one.point for one in found])

    notes = []
    if len(found) == 1 and top.at_edge:
        notes.append(tr("It lies where the data ends, so a better point may lie beyond."))
    notes += _cautions(asking, top, sign)
    if len(found) < len(typed):
        notes.append(
            tr("At {count} of the values, no supported point meets the conditions.", count=len(typed) - len(found))
        )

    free = [k for k in model.scaling.used if model.inputs[k] not in (*hold, *model.categories, stepped)]
    if stepped:
        free.insert(0, asking.along)
    along = free[0] if free else asking.along
    dots = [(one.point[along], one.value) for one in found]
    bars = [(one.point[along], one.low, one.point[along], one.high) for one in found]
    marks = Marks(Line(model, along, top.point, asking.output), dots, bars, points=points, free=free, within=within)
    return Answer(title, _best_columns(asking, found, points), notes, marks, model.dates)


def importance(asking: Asking) -> Answer:
    model = asking.model
    ranked = effects(model, asking.output, asking.rows)

    def move(k: int, ends: tuple[float, float]) -> str:
        if levels := model.categories.get(model.inputs[k]):
            low, high = (level_of(end, levels) for end in ends)
            return tr("{low} to {high}", low=low, high=high)
        return interval(*ends, model.inputs[k] in model.dates)

    percents = [Estimate(*(round(100 * part, 1) for part in (e.share, e.share.low, e.share.high))) for e in ranked]
    columns = [
        Column(tr("Input"), [model.inputs[each.position] for each in ranked]),
        Column(tr("Share (%)"), percents, tr("95% interval")),
        Column(tr("Going from"), [move(each.position, each.ends) for each in ranked]),
        Column(tr("Mean change"), [each.change for each in ranked], band_name(CONFIDENCE)),
    ]
    notes = [
        tr("A share counts what an input does alone and with others. Inputs that rise and fall together split theirs.")
    ]
    if asking.data is None:
        notes.append(tr("Without the fitted rows, points from all over the supported region stand in for them."))
    return Answer(tr("Which inputs matter for {name}", name=asking.output_name), columns, notes, Marks(effects=ranked))
