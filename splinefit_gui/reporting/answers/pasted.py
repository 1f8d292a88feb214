"""Rows that were pasted into a question."""

from typing import NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.categories import find_level
from splinefit_gui.data.editing import read_cell
from splinefit_gui.data.reading.cells import DATE, NUMBER, kind
from splinefit_gui.data.table import names_only
from splinefit_gui.models.questions.lines import value_of
from splinefit_gui.reporting.answers.answer import Column
from splinefit_gui.reporting.answers.asking import Asking
from splinefit_gui.reporting.answers.question import cells_in


class Pasted(NamedTuple):
    points: Array  # (rows, inputs); an input that the rows lack is as the question gives it
    inputs: list[int]  # those that they have
    measured: Array  # of the output that is asked about; NaN where there is none
    labels: list[Column]  # the other columns, such as the samples' names


def _rows(asking: Asking) -> list[list[str]]:
    """The first line decides what divides the cells."""
    lines = [line for line in asking.question.values.splitlines() if line.strip()]
    first = lines[0] if lines else ""
    if "\t" in first:
        return [[cell.strip() for cell in line.split("\t")] for line in lines]
    keep_spaces = bool(asking.model.dates or asking.model.categories) or "," in first
    if len(cells_in(first, keep_spaces)) > 1:
        return [cells_in(line, keep_spaces) for line in lines]
    return [[line.strip()] for line in lines]


def _names(asking: Asking, first: list[str]) -> list[str | None]:
    known = names_only((*asking.model.inputs, asking.output_name))
    return [known.find(cell) for cell in first]


def has_header(asking: Asking) -> bool:
    first = asking.question.values.strip().partition("\n")[0]
    return any(_names(asking, [first.strip(), *first.split("\t"), *cells_in(first, keep_spaces=True)]))


def _of_own_group(asking: Asking, heading: list[str], rows: list[list[str]]) -> tuple[list[list[str]], int | None]:
    """And the place of the column that names the groups."""
    if asking.group is None or not (by := names_only(heading).find(asking.group[0])):
        return rows, None
    k = heading.index(by)
    return [row for row in rows if find_level({asking.group[1]: 0}, row[k]) is not None], k


def _number(cell: str, is_date: bool, may_lack: bool) -> float:
    return np.nan if may_lack and kind(cell) not in (NUMBER, DATE) else read_cell(cell, is_date)


def pasted(asking: Asking, free: int | None = None) -> Pasted:
    """Under a header, the columns that it names; or else a cell for each input, in their order."""
    model = asking.model
    rows = _rows(asking)
    is_headed = has_header(asking)
    heading = rows.pop(0) if is_headed else list(model.inputs)
    if any(len(row) != len(heading) for row in rows):
        raise InputError(tr("Each row needs a value for each of: {names}.", names=", ".join(heading)))
    rows, by = _of_own_group(asking, heading, rows)
    found = Pasted(np.tile(asking.point(free), (len(rows), 1)), [], np.full(len(rows), np.nan), [])
    for place, name in enumerate(_names(asking, heading)):
        cells = [row[place] for row in rows]
        if name == asking.output_name:
            found.measured[:] = [_number(cell, is_date=False, may_lack=True) for cell in cells]
        elif name and (k := model.inputs.index(name)) != free:
            if name in model.categories:
                found.points[:, k] = [value_of(model, name, cell) for cell in cells]
            else:
                found.points[:, k] = [_number(cell, name in model.dates, may_lack=is_headed) for cell in cells]
            found.inputs.append(k)
        elif place != by and not name:
            found.labels.append(Column(heading[place], cells))
    return found
