"""Answers along one input: the output, the input, slopes, areas and peaks."""

import math
from dataclasses import replace

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.models.questions.calculus import area_under, mean_slope, slopes_along
from splinefit_gui.models.questions.estimates import Estimate
from splinefit_gui.models.questions.inverse import Roots, solve_rows
from splinefit_gui.models.questions.lines import Line
from splinefit_gui.models.questions.peak_finding import MOST_PEAKS, peaks_along
from splinefit_gui.models.uncertainty import CONFIDENCE, PREDICTION
from splinefit_gui.reporting.answers.answer import Answer, Cell, Column, Marks, note_columns
from splinefit_gui.reporting.answers.asking import Asking, band_name
from splinefit_gui.reporting.answers.pasted import has_header, pasted
from splinefit_gui.reporting.answers.question import numbers_in, span_in
from splinefit_gui.reporting.numbers import interval

_MOST_MARKS, _MOST_LEVELS = 200, 8
_SLOPE_ROWS = 10
_DECADE = 10


def _estimates(asking: Asking, points: Array, kind: str) -> list[Estimate]:
    values = asking.model.predict_columns(points)[:, asking.output]
    band = asking.model.band_columns(points, kind)
    ends = np.full((2, len(points)), np.nan) if band is None else band[..., asking.output]
    return list(map(Estimate, values.tolist(), *ends.tolist()))


def _typed_points(asking: Asking) -> tuple[Array, list[Column]]:
    """With the columns that only label them."""
    model, text = asking.model, asking.question.values
    if len(model.inputs) == 1 and not model.categories and not has_header(asking):
        return numbers_in(text, bool(model.dates))[:, None], []
    if not text.strip():
        return asking.point(None)[None], []
    if not (rows := pasted(asking)).inputs:
        raise InputError(tr("Each row needs a value for each of: {names}.", names=", ".join(model.inputs)))
    return rows.points, rows.labels


def _marked_rows(line: Line, points: Array) -> list[int]:
    """The first of those that lie on the line, and so can be shown on its plot."""
    is_on_line = (line.at(points[:, line.along]) == points).all(axis=1)
    return list(map(int, np.flatnonzero(is_on_line)[:_MOST_MARKS]))


def _invitation(name: str) -> str:
    return tr("Type or paste values of {name}, or click the plot.", name=name)


def predictions(asking: Asking) -> Answer:
    model = asking.model
    points, labels = _typed_points(asking)
    along = asking.along
    title = tr("{output} for given inputs", output=asking.output_name)
    line = Line(model, along, points[0] if len(points) else asking.point(None), asking.output)
    if not len(points):
        return Answer(title, notes=[_invitation(line.name)], marks=Marks(line))
    true, measured = (_estimates(asking, points, kind) for kind in (CONFIDENCE, PREDICTION))
    inputs = [asking.input_column(k, values) for k, values in enumerate(points.T)]
    outputs = [Column(asking.output_name, true, band_name(CONFIDENCE)), Column("", measured, band_name(PREDICTION))]
    marked = [(points[k, along], measured[k]) for k in _marked_rows(line, points)]
    marks = Marks(line, marked, [(x, y.low, x, y.high) for x, y in marked])
    remarks = asking.remarks(points)
    # Among many inputs, the answer goes first, or it would be out of sight.
    columns = [*inputs, *outputs, *remarks] if len(inputs) < 3 else [*remarks, *outputs, *inputs]
    return Answer(title, [*labels, *columns], (), marks, model.dates)


def _reach(line: Line) -> str:
    x = line.nodes(2048)
    heights = line.values(x[line.model.in_range(line.at(x))])
    name = line.model.outputs[line.output]
    if not np.isfinite(heights).any():
        return tr("No data supports this point.")
    return tr(
        "Within the data, {name} runs from {range}.", name=name, range=interval(np.nanmin(heights), np.nanmax(heights))
    )


def _root_cells(roots: Roots, counts: Array, wanted: Array) -> tuple[list[Cell], list[str]]:
    """A cell and a remark for each root, and for each value that has none."""
    found = map(Estimate, roots.x.tolist(), roots.low.tolist(), roots.high.tolist())
    cells: list[Cell] = []
    remarks = []
    for count, value in zip(counts.tolist(), wanted.tolist(), strict=True):
        if not count:
            cells.append(math.nan)
            remarks.append(tr("no reading") if math.isnan(value) else tr("none in range"))
        for _ in range(count):
            cells.append(next(found))
            remarks.append(tr("one of {count}", count=count) if count > 1 else "")
    return cells, remarks


def solutions(asking: Asking) -> Answer:
    line, name = asking.line, asking.output_name
    is_exact = asking.question.choice == "target"
    is_headed = has_header(asking)
    if is_headed:
        points, inputs, wanted, labels = pasted(asking, line.along)
    else:
        wanted = numbers_in(asking.question.values)
        points = line.at(np.zeros(len(wanted)))
        inputs, labels = [], []
    title = asking.titled(tr("{input} for a given {output}", input=line.name, output=name), inputs)
    if not len(wanted):
        return Answer(title, notes=[] if is_headed else [_invitation(name)], marks=Marks(line))

    roots = solve_rows(line, wanted, points if inputs else None, readings=math.inf if is_exact else 1)
    counts = np.bincount(roots.owners, minlength=len(wanted))
    cells, remarks = _root_cells(roots, counts, wanted)
    rows = np.repeat(np.arange(len(wanted)), np.maximum(counts, 1))  # for each cell, the value that it answers
    columns = [
        *(Column(label.name, [label.cells[row] for row in rows.tolist()]) for label in labels),
        *(asking.input_column(k, points[rows, k]) for k in inputs),
        Column(name, wanted[rows].tolist(), digits=12),
        Column(line.name, cells, band_name(CONFIDENCE if is_exact else PREDICTION)),
        *note_columns(remarks),
    ]

    line = replace(line, point=points[0])
    marked = [(x, wanted[rows[k]]) for k in _marked_rows(line, points[rows]) if isinstance(x := cells[k], Estimate)]
    levels = wanted.tolist() if len(wanted) <= _MOST_LEVELS and not inputs else ()
    marks = Marks(line, marked, [(x.low, y, x.high, y) for x, y in marked], levels)
    is_any_out_of_reach = np.isfinite(wanted[counts == 0]).any()
    notes = [_reach(line)] if is_any_out_of_reach and not inputs else []
    return Answer(title, columns, notes, marks, asking.model.dates)


def _has_exponent(line: Line, x: Array) -> bool:
    """Whether a slope on logarithmic axes means something here."""
    low, high = line.ends
    return bool(low > 0 and high > _DECADE * low and (x > 0).all() and (line.values(x) > 0).all())


def _per_second(asking: Asking) -> list[str]:
    name = asking.line.name
    return [tr("{name} is counted in seconds.", name=name)] if name in asking.model.dates else []


def slopes(asking: Asking) -> Answer:
    line = asking.line
    typed = numbers_in(asking.question.values, line.name in asking.model.dates)
    x = typed if len(typed) else line.round_places(_SLOPE_ROWS)
    values, halves = slopes_along(line, x)
    heights = line.values(x)
    heading = band_name(CONFIDENCE)
    columns = [
        asking.input_column(line.along, x),
        Column(tr("Slope"), list(map(Estimate.around, values, halves)), heading),
    ]
    if _has_exponent(line, x):
        logged = list(map(Estimate.around, values * x / heights, halves * x / heights))
        columns.append(Column(tr("Log-log slope"), logged, heading))
    title = asking.titled(tr("Slope of {output} along {input}", output=asking.output_name, input=line.name))
    marks = Marks(line, list(zip(typed[:_MOST_MARKS], heights, strict=False)), has_slopes=True)
    return Answer(title, [*columns, *asking.remarks(line.at(x))], _per_second(asking), marks, asking.model.dates)


def area(asking: Asking) -> Answer:
    line, text = asking.line, asking.question.values
    low, high = span_in(text, line.name in asking.model.dates) if text.strip() else line.ends
    ends = np.sort(np.where(np.isinf([low, high]), line.ends, [low, high]))
    if ends[0] == ends[1]:
        raise InputError(tr("An area needs two different ends, such as 1 to 5."))
    found = area_under(line, *ends)
    width = ends[1] - ends[0]
    figures = {
        tr("Area"): found,
        tr("Mean value"): Estimate(found / width, found.low / width, found.high / width),
        tr("Mean slope"): mean_slope(line, ends, is_logged=False),
    }
    if _has_exponent(line, ends):
        figures[tr("Log-log slope")] = mean_slope(line, ends, is_logged=True)
    notes = _per_second(asking)
    if not asking.model.in_range(line.at(line.evenly(200, (ends[0], ends[1])))).all():
        notes.append(tr("Part of this range lies outside the data."))
    start, end = Answer("", [asking.input_column(line.along, ends)], dates=asking.model.dates).rows()
    names = {"output": asking.output_name, "input": line.name, "low": start[0], "high": end[0]}
    title = asking.titled(tr("{output} over {input} from {low} to {high}", **names))
    columns = [
        Column(tr("Quantity"), list(figures)),
        Column(tr("Value"), list(figures.values()), band_name(CONFIDENCE)),
    ]
    return Answer(title, columns, notes, Marks(line, stretch=(ends[0], ends[1])))


def peaks(asking: Asking) -> Answer:
    line = asking.line
    sign = -1 if asking.question.choice == "dips" else 1
    found = peaks_along(line, sign)
    heading = band_name(CONFIDENCE)
    names = {"output": asking.output_name, "input": line.name}
    title = asking.titled(
        tr("Peaks of {output} along {input}", **names) if sign > 0 else tr("Dips of {output} along {input}", **names)
    )
    if not found:
        return Answer(
            title, notes=[tr("None stands clear of the noise. The ends of the curve do not count.")], marks=Marks(line)
        )
    columns = [
        Column(line.name, [peak.x for peak in found], heading),
        Column(asking.output_name, [peak.height for peak in found], heading),
        Column(tr("Width"), [peak.width for peak in found], heading),
    ]
    notes = [
        tr("The width is taken halfway from the peak to the ground around it."),
        *_per_second(asking),
    ]
    if len(found) == MOST_PEAKS:
        notes.append(tr("These are the {count} most prominent.", count=MOST_PEAKS))
    halves = [peak.height - sign * peak.prominence / 2 for peak in found]
    bars = [(peak.left, half, peak.right, half) for peak, half in zip(found, halves, strict=True)]
    return Answer(
        title, columns, notes, Marks(line, [(peak.x, peak.height) for peak in found], bars), asking.model.dates
    )
