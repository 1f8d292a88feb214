"""Calculated columns and filters: formulas in the names of a table's columns."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.base.units import without_unit
from splinefit_gui.data.categories import coded, find_level, level_name
from splinefit_gui.data.reading.dates import parse_date
from splinefit_gui.data.table import ROW_NUMBER, Table, column_of, listed
from splinefit_gui.expressions.functions import COMPARISONS
from splinefit_gui.expressions.parser import parse_condition
from splinefit_gui.expressions.tree import Call, Evaluator, Name, Node, Number, call, names_in, rewritten

MOST_FORMULAS = 100

_DATE = re.compile(
    r"""(?<![\w"'.])(["']?)([0-9]{4}[-/][0-9]{1,2}[-/][0-9]{1,2}|[0-9]{1,2}([-/.])[0-9]{1,2}\3[0-9]{4})"""
    r"""([ T][0-9]{1,2}:[0-9:.]+)?\1(?![\w"'])"""
)
_DAY = 86400.0
_TYPO = 0.75  # how alike a label must be to a level to be taken for a slip
_MOST_SPELT_LEVELS = 10_000


class _Formula:
    """One text, read against one table."""

    def __init__(self, table: Table, text: str) -> None:
        self.table = table
        self.values: dict[str, Any] = {}  # of the level tests, under names that no column can have
        self.absent: list[str] = []  # a sentence for each level that is named, but that no row has
        self._days: set[float] = set()  # the dates that were written without a time
        self.text = _DATE.sub(self._seconds, text) if table.dates else text
        self.tree = rewritten(parse_condition(self.text, self._spellings()), self._with_tests)

    def _seconds(self, match: re.Match[str]) -> str:
        """Left alone, 2024-01-31 would be a subtraction."""
        written = match[2] + (match[4] or "")
        readings = {seconds for order in ("dmy", "mdy") if (seconds := parse_date(written, order)) is not None}
        if len(readings) != 1:
            raise InputError(tr("“{text}” is not a date. Write it as year-month-day.", text=written))
        if not match[4]:
            self._days |= readings
        return f"({min(readings)!r})"

    def _spellings(self) -> set[str]:
        """The names and levels that stand in the text, in its own letter case, so that each is read whole."""
        names = {ROW_NUMBER, *self.table.order, *map(without_unit, self.table.order)}
        for name in self.table.texts:
            if without_unit(name).casefold() in self.text.casefold():
                names.update(list(coded(self.table, name).levels)[:_MOST_SPELT_LEVELS])
        found = (re.findall(re.escape(name), self.text, re.I if len(name) > 1 else 0) for name in names if name)
        return {spelt for spellings in found for spelt in spellings}

    def _text_column(self, node: Node) -> str | None:
        found = self.table.find_any(node.name) if isinstance(node, Name) else None
        return found if found in self.table.texts else None

    def _level_test(self, name: str, label: str, is_equal: bool) -> Name:
        """`state = treated` becomes a name for its outcome in each row. The next file may well lack the level."""
        codes, levels, _ = coded(self.table, name)
        if (code := find_level(levels, label)) is None:
            sentence = tr(
                "{name} has no level “{level}”. It has: {names}.",
                name=name,
                level=label,
                names=listed(map(level_name, levels), 8),
            )
            letters = {re.sub("[0-9]", "", each).casefold() for each in levels}
            if get_close_matches(own := re.sub("[0-9]", "", label).casefold(), letters - {own}, 1, _TYPO):
                raise InputError(sentence)
            self.absent.append(sentence)
        key = f"\0{len(self.values)}"
        self.values[key] = 1.0 * ((codes == code) == is_equal)
        return Name(key)

    def _with_tests(self, node: Node) -> Node:
        if not isinstance(node, Call):
            return node
        if node.function in ("and", "or") and any(isinstance(each, Number) for each in node.operands):
            raise InputError(tr("Each side of “and” or “or” must be a whole condition, as in x = 1 or x = 10."))
        for side, other in (node.operands, node.operands[::-1]) if node.function in COMPARISONS else ():
            if node.function in ("==", "!=") and (name := self._text_column(side)) and not isinstance(other, Call):
                label = other.name if isinstance(other, Name) else other.symbol or f"{other.value:.15g}"
                return self._level_test(name, label, node.function == "==")
            if isinstance(other, Number) and other.value in self._days:  # a date with no time is the whole day
                day = call("*", call("floor", call("/", side, Number(_DAY))), Number(_DAY))
                return Call(node.function, tuple(day if each is side else each for each in node.operands))
        return node

    def _column(self, name: str) -> Array:
        found = self.table.find_any(name)
        if found in self.table.texts:
            raise InputError(tr("{name} holds text. Compare it with a level, as in {name} = “level”.", name=found))
        if found is None and name.casefold() == ROW_NUMBER:
            return column_of(self.table, ROW_NUMBER)
        if found is None and (guesses := get_close_matches(name, self.table.order, 1)):
            raise InputError(tr("There is no column “{name}”. Did you mean {guess}?", name=name, guess=guesses[0]))
        return self.table[name]

    def evaluate(self) -> Array:
        """NaN where it is undefined."""
        columns = {name: self._column(name) for name in names_in(self.tree) if name not in self.values}
        with np.errstate(all="ignore"):
            values = np.zeros(len(self.table)) + Evaluator([self.tree])(self.values | columns)[0]
        return np.where(np.isfinite(values), values, np.nan)


def read_definition(text: str) -> tuple[str, str]:
    """The name and the formula of `power (W) = U*I`."""
    match = re.fullmatch(r"\s*(.+?)\s*(?<![<>!=])[=＝](?!=)\s*(\S.*?)\s*", text, re.S)
    if not match:
        raise InputError(tr("Write a calculated column as name = formula, not “{text}”.", text=text.strip()))
    return " ".join(match[1].strip("\"'“”`").split()), match[2]


def calculated(table: Table, formulas: Mapping[str, str]) -> Table:
    """With these calculated columns in place of any that it had. A formula may use those before it."""
    if not (formulas or table.formulas):
        return table
    if len(formulas) > MOST_FORMULAS:
        raise InputError(tr("A table may have at most {most} calculated columns.", most=MOST_FORMULAS))
    table = replace(
        table,
        columns={name: values for name, values in table.columns.items() if name not in table.formulas},
        order=tuple(name for name in table.order if name not in table.formulas),
        formulas={},
    )
    for name, text in formulas.items():
        if name in table.order or not name:
            raise InputError(tr("The table already has a column “{name}”. Choose another name.", name=name))
        values = _Formula(table, text).evaluate()
        if len(values) and np.isnan(values).all():
            raise InputError(tr("{name} = {formula} has no value in any row.", name=name, formula=text))
        table = replace(
            table,
            columns={**table.columns, name: values},
            order=(*table.order, name),
            formulas={**table.formulas, name: text},
        )
    return table


def repeated(table: Table, formulas: Mapping[str, str]) -> Table:
    """With those of `formulas` that the table has no column for, as new data does not."""
    lacking = {name: text for name, text in formulas.items() if name not in table.order}
    return calculated(table, {**table.formulas, **lacking}) if lacking else table


def mentions(text: str, name: str) -> bool:
    """Whether a formula may use this column. It errs towards yes."""
    name = without_unit(name)
    return bool(re.search(rf"(?<![^\W\d]){re.escape(name)}(?!\w)", text, re.I if len(name) > 1 else 0))


def formulas_behind(formulas: Mapping[str, str], texts: Iterable[str]) -> dict[str, str]:
    """The calculated columns that these names or formulas rest on."""
    needed, found = list(texts), {}
    for name, text in reversed(list(formulas.items())):
        if any(mentions(each, name) for each in needed):
            found[name] = text
            needed.append(text)
    return dict(reversed(found.items()))


def passing(table: Table, condition: str) -> Array:
    """A mask of the rows that meet `condition`. One that lacks a value for it does not."""
    if not condition.strip():
        return np.ones(len(table), bool)
    if ("passing", condition) not in table.memo:
        formula = _Formula(table, condition)
        values = np.nan_to_num(formula.evaluate())
        if formula.absent and not values.any():
            raise InputError(formula.absent[0])
        if not np.isin(values, (0, 1)).all():
            raise InputError(tr("A filter must be a condition, such as x > 0, but “{text}” is not.", text=condition))
        table.memo["passing", condition] = values == 1
    return np.array(table.memo["passing", condition])


def absent_levels(table: Table, condition: str) -> list[str]:
    """A sentence for each level that the filter or a calculated column names, but that no row has."""
    texts = filter(str.strip, (condition, *table.formulas.values())) if table.texts else ()
    return [sentence for text in texts for sentence in _Formula(table, text).absent]
