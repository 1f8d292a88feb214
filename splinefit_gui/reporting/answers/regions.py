"""Answers over all inputs at once: the best point, and which inputs matter."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from splinefit_gui.base.language import tr
from splinefit_gui.data.categories import level_name
from splinefit_gui.models.questions.estimates import Estimate
from splinefit_gui.models.questions.importance import effects
from splinefit_gui.models.questions.lines import Line
from splinefit_gui.models.questions.optima import Optimum
from splinefit_gui.models.uncertainty import CONFIDENCE, PREDICTION
from splinefit_gui.reporting.answers.answer import Answer, Cell, Column, Marks
from splinefit_gui.reporting.answers.asking import Asking, band_name
from splinefit_gui.reporting.answers.question import cells_in, numbers_in
from splinefit_gui.reporting.numbers import interval, moment, number

_PLACE_DIGITS = 5  # more would claim a place that a flat top does not have


def _conditions(asking: Asking, free: str) -> tuple[dict[str, Any], dict[str, tuple[float, float]], list[str]]:
    """What is held, what is bounded, and both in words."""
    model, hold, within, words = asking.model, dict[str, Any](), {}, []
    for name in (name for name in asking.given if name != free or name not in model.categories):
        low, high = asking.span(name)
        ends = [moment(end) if name in model.dates else number(end, 12) for end in (low, high)]
        if low == high and name in model.inputs:
            hold[name] = asking.given[name] if name in model.categories else low
            words.append(f"{name} = {hold[name] if name in model.categories else ends[0]}")
        else:
            within[name] = low, high
            words.append(
                f"{name} ≥ {ends[0]}"
                if high == math.inf
                else f"{ends[0]} ≤ " * (low > -math.inf) + f"{name} ≤ {ends[1]}"
            )
    return hold, within, words


def _cautions(asking: Asking, found: Sequence[Optimum], sign: int) -> Iterator[str]:
    model, k, best = asking.model, asking.output, max(found, key=lambda each: sign * each.value)
    if len(found) == 1 and best.at_edge:
        yield tr("It lies where the data ends, so a better point may lie beyond.")
    if model.origin:
        low, high = model.origin.measured[k]
        measured, doubt = high if sign > 0 else low, np.nan_to_num((best.high - best.low) / 4)
        if sign * (best.value - measured) > max(doubt, 0.02 * (high - low)):
            yield tr(
                "No measurement is this good: the best was {value}. Confirm it with a trial.", value=number(measured, 5)
            )
    if not model.gradient(best.point[None]).reshape(len(model.outputs), -1)[k].any() and len(model.categories) < len(
        model.inputs
    ):
        yield tr("The model is flat here, so other points give the same value.")


def best(asking: Asking) -> Answer:
    model, question, name = asking.model, asking.question, asking.output_name
    sense, sign = ("min", -1) if question.choice == "min" else ("max", 1)
    each = model.inputs[asking.along] if question.along else ""
    hold, within, words = _conditions(asking, each)
    title = tr("Highest {name}", name=name) if sign > 0 else tr("Lowest {name}", name=name)
    if each:
        typed = (
            cells_in(question.values, True)
            if each in model.categories
            else numbers_in(question.values, each in model.dates).tolist()
        )
        found = model.optima_along(each, typed or None, sense, hold, within, output=name)
        title = tr("{title} for each {name}", title=title, name=each)
    else:
        typed, found = [], [model.optimum(sense, hold, within, output=name)]
    points, notes = np.array([one.point for one in found]), list(_cautions(asking, found, sign))
    if len(found) < len(typed):
        notes.append(
            tr("At {count} of the values, no supported point meets the conditions.", count=len(typed) - len(found))
        )
    inputs = [asking.input_column(k, values, _PLACE_DIGITS) for k, values in enumerate(points.T)]
    values = [
        Column(name, [Estimate(one.value, one.low, one.high) for one in found], band_name(CONFIDENCE)),
        Column("", [one.prediction for one in found], band_name(PREDICTION)),
        *(Column(other, [one.outputs[other] for one in found]) for other in model.outputs if other != name),
    ]
    columns = [*values, *inputs]
    if each:
        edges: list[Cell] = [tr("where the data ends") if one.at_edge else "" for one in found]
        columns = [inputs.pop(asking.along), *inputs, *values, *[Column(tr("Note"), edges)] * any(edges)]
    top = max(found, key=lambda one: sign * one.value)
    free = [asking.along] * bool(each)
    free += [k for k in model.scaling.used if model.inputs[k] not in (*hold, *model.categories, each)]
    along = free[0] if free else asking.along
    line, marked = Line(model, along, top.point, asking.output), [(one.point[along], one) for one in found]
    dots, bars = [(x, one.value) for x, one in marked], [(x, one.low, x, one.high) for x, one in marked]
    title = tr("{title}, with {conditions}", title=title, conditions=", ".join(words)) if words else title
    return Answer(title, columns, notes, Marks(line, dots, bars, points=points, free=free, within=within), model.dates)


def importance(asking: Asking) -> Answer:
    model, ranked = asking.model, effects(asking.model, asking.output, asking.rows)

    def move(k: int, ends: tuple[float, float]) -> str:
        if levels := model.categories.get(model.inputs[k]):
            low, high = (next(level_name(label) for label, code in levels.items() if code == end) for end in ends)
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
    notes += [tr("Without the fitted rows, points from all over the supported region stand in for them.")] * (
        asking.data is None
    )
    return Answer(tr("Which inputs matter for {name}", name=asking.output_name), columns, notes, Marks(effects=ranked))
