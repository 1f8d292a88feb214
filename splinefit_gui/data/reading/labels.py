"""A label before each run of rows, such as `Vg=1`, becomes a column."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.data.reading.blocks import Block, Row
from splinefit_gui.data.reading.cells import TEXT, VALUES, number
from splinefit_gui.data.reading.columns import column_kinds

_SETTING = re.compile(
    r"(?P<name>[^\W\d]\w*(?=\W)|[^\W\d]*) ?[=:#]? ?(?P<value>[-+]?[0-9]+(?:[.,][0-9]+)?(?:[eE][-+]?[0-9]+)?)"
    r"(?P<unit>(?:[^\W\d]|°)*(?: (?:[^\W\d]|°){1,4}\b(?! ?[=:0-9]))?)"
)
_PREFIXES = {"p": 1e-12, "n": 1e-9, "u": 1e-6, "µ": 1e-6, "m": 1e-3, "": 1, "k": 1e3, "K": 1e3, "Meg": 1e6, "G": 1e9}


class Labelled(NamedTuple):
    block: Block  # without the labels
    labels: list[Row]


def _among_rows(block: Block) -> list[Row]:
    """Labels such as `speed,100`, which pass for rows with a spoiled first cell."""
    first = block.rows[0]
    if first.shape[0] != TEXT or column_kinds(block.rows, 1) not in VALUES:
        return []
    labels = [row for row in block.rows if row.cells[0] == first.cells[0]]
    return labels if len({row.text for row in labels}) > 1 else []


def _between_rows(block: Block) -> list[Row]:
    above = [row for row in block.above if row.shape]
    later = [rows[-1] for rows in block.breaks if not any(rows[-1].cells == row.cells for row in above[:-1])]
    if not (above and later) or len({row.text for row in (above[-1], *later)}) < 2:
        return []
    first = above[-1]
    is_headed = any(map(block.names_in, above[:-1]))
    # Labels are worded alike; or they are single words, under a header.
    if is_headed and all(row.shape == TEXT for row in (first, *later)):
        return [first, *later]
    alike = [row for row in later if row.wording == first.wording]
    return [first, *alike] if 2 * len(alike) > len(later) else []


def find_labels(block: Block) -> Labelled:
    if labels := _among_rows(block):
        lines = {row.line for row in labels}
        return Labelled(block.with_rows(row for row in block.rows if row.line not in lines), labels)
    if labels := _between_rows(block):
        return Labelled(replace(block, above=[row for row in block.above if row is not labels[0]]), labels)
    return Labelled(block, [])


def _setting(matches: tuple[re.Match[str], ...]) -> tuple[str, list[float]] | None:
    """The name and the values of one number that every label has, unless they are in unlike units."""
    name, units = matches[0]["name"] or "block", [match["unit"].strip() for match in matches]
    endings = (units[0][start:] for start in range(len(units[0]) + 1))
    shared = next(ending for ending in endings if all(unit.endswith(ending) for unit in units))
    factors = [_PREFIXES.get(unit.removesuffix(shared), 0) for unit in units]
    values = [number(match["value"], ".") * factor for match, factor in zip(matches, factors, strict=True)]
    return (f"{name} ({shared})" if shared else name, values) if all(factors) else None


def label_columns(block: Block, labels: list[Row]) -> dict[str, Array]:
    """A column for each `name=number` that varies, or else for the first number that does, or else for the text."""
    if not labels:
        return {}
    which = np.searchsorted([row.line for row in labels], block.line_numbers()) - 1
    settings = {}
    if len({row.wording for row in labels}) == 1:
        found = list(zip(*(_SETTING.finditer(row.text) for row in labels), strict=False))
        varying = [matches for matches in found if len({match[0] for match in matches}) > 1]
        assigned = [matches for matches in varying if "=" in matches[0][0]]
        settings = dict(filter(None, map(_setting, assigned or varying[:1])))
    if settings:
        return {name: np.array(values)[which] for name, values in settings.items()}
    return {"block": np.array([row.text for row in labels], object)[which]}
