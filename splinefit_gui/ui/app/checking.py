"""Holding a model against a table, off the GUI thread."""

from PySide6.QtWidgets import QWidget

from splinefit_gui.data.problem import Problem
from splinefit_gui.data.table import Table
from splinefit_gui.models.model import Model
from splinefit_gui.models.questions.checking import check_model
from splinefit_gui.ui.session import Notice, Session
from splinefit_gui.ui.tasks import Task, describe


def open_check(parent: QWidget, session: Session, model: Model, table: Table, fitted: Problem | None) -> None:
    from splinefit_gui.ui.dialogs.check import CheckDialog

    def done(task: Task) -> None:
        if task.error:
            session.noticed.emit(Notice(describe(task.error)))
        elif task.value:
            CheckDialog(parent, session, model, table, task.value, fitted).open()

    session.start(lambda _: check_model(model, table), done)
