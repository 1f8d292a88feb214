"""Columns whose values are names, not amounts. Each level has a code, which stands for it in arrays and exports."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.dataset import Levels
from splinefit_gui.data.reading.cells import MISSING_MARKS
from splinefit_gui.data.table import Table

MOST_LEVELS = 100
MOST_LEVELS_IN_ALL = 300
_FEWEST_ROWS_IN_LEVEL = 3  # on average; with fewer, a text column only labels its rows
_SHORTEST_FOLDED = 3  # letters. In shorter labels the case is often the meaning: mA and MA, Aa and aa.


class Coded(NamedTuple):
    codes: Array  # for each row
    levels: Levels
    are_amounts: bool = False  # whether each code is the number that names its level


def level_name(label: str) -> str:
    return label or tr("(blank)")


def _in_natural_order(labels: Iterable[str]) -> list[str]:
    """Probe 2 comes before probe 10."""

    def key(label: str) -> tuple[list[str], str]:
        return [part.zfill(24) if part.isdigit() else part for part in re.split("([0-9]+)", label.casefold())], label

    return sorted(labels, key=key)


def _spellings(counts: Counter[str]) -> dict[str, str]:
    """For each label, the usual way of writing it: `Treated` and `treated ` are one level."""
    alike = defaultdict(list)
    for label, _ in counts.most_common():
        alike[" ".join(label.split()).casefold()].append(label)
    usual: dict[str, str] = {}
    for folded, labels in alike.items():
        plain = [" ".join(label.split()) for label in labels]
        forms = (folded, folded.upper(), folded.title(), folded.capitalize())
        is_one = len(folded) >= _SHORTEST_FOLDED and all(label in forms for label in plain)
        usual |= zip(labels, plain[:1] * len(plain) if is_one else plain, strict=True)
    return usual


def _number_label(value: float, is_date: bool) -> str:
    if is_date:
        return str(np.datetime64(round(value), "s")).removesuffix("T00:00:00").replace("T", " ")
    return repr(value + 0.0).removesuffix(".0")


def typed_labels(table: Table, name: str) -> list[str]:
    """A numeric column's cells as they stood in the file, or nothing if that is not known."""
    return table.typed.column(name) if table.typed and name in table.typed.places else []


def _code(table: Table, name: str) -> Coded:
    if name in table.texts:
        texts = table.texts[name].tolist()
    else:
        values = table.columns[name]
        distinct, texts = np.unique(values[np.isfinite(values)]).tolist(), typed_labels(table, name)
        # Read as numbers, lot 1.10 would be lot 1.1, and a stray word among them would be missing.
        if len(set(texts) - {"", *MISSING_MARKS}) <= len(distinct) or name in table.dates:
            return Coded(values, {_number_label(value, name in table.dates): value for value in distinct}, True)
    usual = _spellings(Counter(texts))
    levels = {label: float(code) for code, label in enumerate(_in_natural_order(set(usual.values())))}
    codes = {text: levels[label] for text, label in usual.items()}
    return Coded(np.fromiter(map(codes.__getitem__, texts), float, len(texts)), levels)


def coded(table: Table, name: str) -> Coded:
    """Text gets the codes 0, 1, 2…, and a blank is a level like any other. A number is its own code."""
    if ("coded", name) not in table.memo:
        table.memo["coded", name] = _code(table, name)
    found: Coded = table.memo["coded", name]
    return found


def amounts_of(table: Table, name: str) -> Levels:
    """Each level's number, if the column has one for every level."""
    return coded(table, name).levels if name in table.columns and coded(table, name).are_amounts else {}


def are_amounts(levels: Levels) -> bool:
    return all(label == _number_label(code, is_date=False) for label, code in levels.items())


def why_no_category(table: Table, name: str, rows: Array) -> str:
    """Why a text column is not taken as an input unasked, or nothing. `rows` is a mask of those to be fitted."""
    texts = table.texts[name]
    if len(set(texts[: 20 * MOST_LEVELS].tolist())) > 10 * MOST_LEVELS:  # spares the sorting of a million labels
        return tr("a label")
    codes, levels, _ = coded(table, name)
    counts = np.bincount(codes[rows].astype(int), minlength=len(levels))
    present, total = np.count_nonzero(counts), counts.sum()
    if "" in levels and 2 * counts[int(levels[""])] > total:
        return tr("mostly empty")
    if present < 2:
        return tr("constant")
    if present * _FEWEST_ROWS_IN_LEVEL > total:
        return tr("a label")
    return tr("more than {count} levels", count=MOST_LEVELS) if present > MOST_LEVELS else ""


def require_few_levels(categories: Mapping[str, Levels]) -> None:
    for name, levels in categories.items():
        if len(levels) > MOST_LEVELS:
            message = tr(
                "{name} has {count:,} levels, but a category may have at most {most}. Fit a group for each instead.",
                name=name,
                count=len(levels),
                most=MOST_LEVELS,
            )
            raise InputError(message)
    if sum(map(len, categories.values())) > MOST_LEVELS_IN_ALL:
        raise InputError(tr("The categories may have at most {most} levels in all.", most=MOST_LEVELS_IN_ALL))


def unseen_code(levels: Levels) -> float:
    return min([0.0, *levels.values()]) - 1


def find_level(levels: Levels, label: str) -> float | None:
    """The code of `label`, forgiving its letter case where that leaves no doubt."""
    label = " ".join(label.split())
    if label in levels:
        return levels[label]
    alike = [code for own, code in levels.items() if own.casefold() == label.casefold()]
    return alike[0] if len(alike) == 1 and len(label) >= _SHORTEST_FOLDED else None


def codes_for(levels: Levels, labels: Iterable[str]) -> Array:
    """A label that is not among the `levels` gets a code that none of them has."""
    labels, unseen = list(labels), unseen_code(levels)
    found = {label: find_level(levels, label) for label in set(labels)}
    return np.array([unseen if found[label] is None else found[label] for label in labels], float)


def translated(codes: Array, own: Levels, others: Levels) -> Array:
    """From the codes of one set of levels to those of another. A missing code stays missing."""
    places = np.searchsorted(list(own.values()), codes)
    return np.append(codes_for(others, own), np.nan)[places]


def column_codes(table: Table, name: str, levels: Levels) -> Array:
    """A table's column in the codes of `levels`, which came from another table."""
    codes = translated(*coded(table, name)[:2], levels)
    if name in table.columns and not are_amounts(levels) and (labels := typed_labels(table, name)):
        # Alone, labels such as 007 or 10 mg were read as numbers.
        as_typed = codes_for(levels, labels)
        return np.where(np.isin(as_typed, list(levels.values())), as_typed, codes)
    return codes
