"""A model from any file that holds one."""

import zipfile

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.base.paths import PathLike
from splinefit_gui.data.problem import Problem
from splinefit_gui.models.model import Model, read_model_file


def load_model(path: PathLike) -> Model:
    """Read a model that this or any earlier version saved.

    Parameters
    ----------
    path : path-like
        A model file; or a project, which gives the model that it was showing.

    Returns
    -------
    Model

    Raises
    ------
    InputError
        If the file is missing, damaged, or from a newer version.
    """
    return load_fit(path)[0]


def load_fit(path: PathLike) -> tuple[Model, Problem | None]:
    """With the problem that it was fitted to, if the file is a project."""
    if not zipfile.is_zipfile(path):
        return read_model_file(path), None
    from splinefit_gui.project.storage import load_project  # it brings in every method

    state, view = load_project(path)
    run = state.run
    if state.problem and state.problem.by:
        run = state.groups.run_of(view.get("group")) if state.groups else None
        if run is None:
            raise InputError(
                tr("The project {path} shows many groups. Open one of them, and save it again.", path=path)
            )
    if run is None:
        raise InputError(tr("The project {path} holds no fit.", path=path))
    return run.result.model, run.problem
