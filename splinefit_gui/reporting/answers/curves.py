"""Answers along one input: the output, the input, slopes, areas and peaks."""

import math
from collections.abc import Sequence

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.table import Table
from splinefit_gui.models.questions.calculus import area_under, mean_slope, slopes_along
from splinefit_gui.models.questions.estimates import Estimate
from splinefit_gui.models.questions.inverse import solve_rows
from splinefit_gui.models.questions.lines import Line, value_of
from splinefit_gui.models.questions.peak_finding import MOST_PEAKS, peaks_along
from splinefit_gui.models.uncertainty import CONFIDENCE, PREDICTION
from splinefit_gui.reporting.answers.answer import Answer, Cell, Column, Marks
from splinefit_gui.reporting.answers.asking import Asking, band_name
from splinefit_gui.reporting.answers.question import cells_in, numbers_in, span_in
from splinefit_gui.reporting.numbers import interval

_MOST_MARKS = 200
_SLOPE_ROWS = 10
_DECADE = 10


def _estimates(asking: Asking, points: Array, kind: str) -> list[Estimate]:
    values, band = asking.model.predict_columns(points)[:, asking.output], asking.model.band_columns(points, kind)
    ends = np.full((2, len(points)), np.nan) if band is None else band[..., asking.output]
    return list(map(Estimate, values.tolist(), *ends.tolist()))


def _pasted_rows(asking: Asking, lines: list[str]) -> Array:
    """A cell for each input, in their order; or under a header, for those that it names."""
    model = asking.model
    rows = [
        line.split("\t") if "\t" in line else cells_in(line, bool(model.dates or model.categories)) for line in lines
    ]
    known = Table("", dict.fromkeys(model.inputs, np.empty(0)))
    names: Sequence[str | None] = [known.find(cell) for cell in rows[0]]
    names, rows = (names, rows[1:]) if any(names) else (list(model.inputs), rows)
    if any(len(row) != len(names) for row in rows):
        raise InputError(tr("Each row needs a value for each of: {names}.", names=", ".join(filter(None, names))))
    points = np.tile(asking.point(None), (len(rows), 1))
    for name, cells in zip(names, zip(*rows, strict=True), strict=False):
        if name is not None:
            is_level = name in model.categories
            values = (
                [value_of(model, name, cell) for cell in cells]
                if is_level
                else numbers_in("\n".join(cells), name in model.dates)
            )
            if len(values) != len(rows):
                raise InputError(tr("Each row needs a value for each of: {names}.", names=name))
            points[:, model.inputs.index(name)] = values
    return points


def _typed_points(asking: Asking) -> Array:
    model, text = asking.model, asking.question.values
    if len(model.inputs) == 1 and not model.categories:
        return numbers_in(text, bool(model.dates))[:, None]
    lines = [line for line in text.splitlines() if line.strip()]
    return _pasted_rows(asking, lines) if lines else asking.point(None)[None]


def predictions(asking: Asking) -> Answer:
    model, points, along = asking.model, _typed_points(asking), asking.along
    title = tr("{output} for given inputs", output=asking.output_name)
    line = Line(model, along, points[0] if len(points) else asking.point(None), asking.output)
    if not len(points):
        return Answer(
            title, notes=[tr("Type or paste values of {name}, or click the plot.", name=line.name)], marks=Marks(line)
        )
    true, measured = (_estimates(asking, points, kind) for kind in (CONFIDENCE, PREDICTION))
    inputs = [asking.input_column(k, values) for k, values in enumerate(points.T)]
    outputs = [Column(asking.output_name, true, band_name(CONFIDENCE)), Column("", measured, band_name(PREDICTION))]
    on_line = np.flatnonzero((line.at(points[:, along]) == points).all(axis=1))[:_MOST_MARKS]
    marked = [(points[k, along], measured[k]) for k in on_line]
    marks = Marks(line, marked, [(x, y.low, x, y.high) for x, y in marked])
    columns = [*inputs, *outputs] if len(inputs) < 3 else [*outputs, *inputs]
    remarks = asking.remarks(points)
    return Answer(title, [*columns, *remarks] if len(inputs) < 3 else [*remarks, *columns], (), marks, model.dates)


def solutions(asking: Asking) -> Answer:
    line, name, wanted = asking.line, asking.output_name, numbers_in(asking.question.values)
    is_exact = asking.question.choice == "target"
    title = asking.titled(tr("{input} for a given {output}", input=line.name, output=name))
    if not len(wanted):
        return Answer(
            title, notes=[tr("Type or paste values of {name}, or click the plot.", name=name)], marks=Marks(line)
        )
    roots = solve_rows(line, wanted, readings=math.inf if is_exact else 1)
    counts, found = np.bincount(roots.owners, minlength=len(wanted)), map(Estimate, *(c.tolist() for c in roots[1:]))
    cells: list[Cell] = []
    remarks = []
    for count in counts.tolist():
        cells += [next(found) for _ in range(count)] or [math.nan]
        remarks += [tr("one of {count}", count=count) if count > 1 else ""] * count or [tr("none in range")]
    y = np.repeat(wanted, np.maximum(counts, 1)).tolist()
    columns = [Column(name, y), Column(line.name, cells, band_name(CONFIDENCE if is_exact else PREDICTION))]
    notes = []
    if not counts.all():
        x = line.nodes(2048)
        heights = line.values(x[asking.model.in_range(line.at(x))])
        reach = interval(np.nanmin(heights), np.nanmax(heights)) if np.isfinite(heights).any() else ""
        notes.append(
            tr("Within the data, {name} runs from {range}.", name=name, range=reach)
            if reach
            else tr("No data supports this point.")
        )
    marked = [(x, height) for x, height in zip(cells[:_MOST_MARKS], y, strict=False) if isinstance(x, Estimate)]
    marks = Marks(line, marked, [(x.low, height, x.high, height) for x, height in marked], wanted[:8].tolist())
    return Answer(title, columns + [Column(tr("Note"), remarks)] * any(remarks), notes, marks, asking.model.dates)


def _has_exponent(line: Line, x: Array) -> bool:
    """Whether a slope on logarithmic axes means something here."""
    low, high = line.ends
    return bool(low > 0 and high > _DECADE * low and (x > 0).all() and (line.values(x) > 0).all())


def _per_second(asking: Asking) -> list[str]:
    return [tr("{name} is counted in seconds.", name=asking.line.name)] * (asking.line.name in asking.model.dates)


def slopes(asking: Asking) -> Answer:
    line = asking.line
    typed = numbers_in(asking.question.values, line.name in asking.model.dates)
    x = typed if len(typed) else line.round_places(_SLOPE_ROWS)
    values, halves = slopes_along(line, x)
    heights, heading = line.values(x), band_name(CONFIDENCE)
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
    found, width = area_under(line, *ends), ends[1] - ends[0]
    figures = {
        tr("Area"): found,
        tr("Mean value"): Estimate(found / width, found.low / width, found.high / width),
        tr("Mean slope"): mean_slope(line, ends, False),
    }
    if _has_exponent(line, ends):
        figures[tr("Log-log slope")] = mean_slope(line, ends, True)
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
    line, sign, heading = asking.line, -1 if asking.question.choice == "dips" else 1, band_name(CONFIDENCE)
    found, names = peaks_along(line, sign), {"output": asking.output_name, "input": line.name}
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
    notes += [tr("These are the {count} most prominent.", count=MOST_PEAKS)] * (len(found) == MOST_PEAKS)
    halves = [peak.height - sign * peak.prominence / 2 for peak in found]
    bars = [(peak.left, half, peak.right, half) for peak, half in zip(found, halves, strict=True)]
    return Answer(
        title, columns, notes, Marks(line, [(peak.x, peak.height) for peak in found], bars), asking.model.dates
    )
