"""Holding a model against a table, off the GUI thread."""

from PySide6.QtWidgets import QWidget

from splinefit_gui.data.problem import Problem
from splinefit_gui.data.table import Table
from splinefit_gui.models.model import Model
from splinefit_gui.models.questions.checking import check_model
from splinefit_gui.ui.session import Session


def open_check(parent: QWidget, session: Session, model: Model, table: Table, fitted: Problem | None) -> None:
    from splinefit_gui.ui.dialogs.check import CheckDialog

    session.attempt(
        lambda: check_model(model, table),
        lambda checks: CheckDialog(parent, session, model, table, checks, fitted).open(),
    )
