"""Which models answer for a table, and holding them against it off the GUI thread."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtWidgets import QWidget

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.problem import Problem
from splinefit_gui.data.table import Table
from splinefit_gui.models.model import Model
from splinefit_gui.models.questions.checking import check_model, present_groups, with_columns_of
from splinefit_gui.ui.session import Session


class Subject(NamedTuple):
    model: Model
    fitted: Problem | None  # the rows that it was made from, if they are at hand


class Candidates(NamedTuple):
    shown: Subject | None  # none while all groups are on show
    groups: Sequence[Subject] = ()

    @property
    def any_model(self) -> Model:
        return (self.shown or self.groups[0]).model

    def for_table(self, table: Table) -> list[Subject]:
        """The groups that have rows in it, the one on show first; or else the one on show, for all its rows."""
        self.any_model.inputs_from(with_columns_of(self.any_model, table))  # raises if an input is missing
        present = present_groups([each.model for each in self.groups], table) if self.groups else []
        if subjects := [each for each in self.groups if each.model in present]:
            return sorted(subjects, key=lambda each: each.model is not self.any_model)
        if self.shown is None:
            raise InputError(tr("The file does not say which group its rows belong to. Pick a group first."))
        return [self.shown]


def candidates_of(session: Session) -> Candidates:
    run = None if session.shows_all_groups else session.run_on_show
    shown = Subject(run.result.model, run.problem) if run else None
    if not (groups := session.groups):
        return Candidates(shown)
    fitted = groups.grouped.fitted.items()
    return Candidates(shown, [Subject(result.model, groups.problem.of_group(name)) for name, result in fitted])


def open_check(parent: QWidget, session: Session, candidates: Candidates, table: Table) -> None:
    from splinefit_gui.ui.dialogs.check import CheckDialog, Checked

    def check() -> list[Checked]:
        return [
            Checked(model, fitted, each)
            for model, fitted in candidates.for_table(table)
            for each in check_model(model, table)
        ]

    session.attempt(check, lambda checks: CheckDialog(parent, session, table, checks).open())
