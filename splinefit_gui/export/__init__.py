"""A model as code or a workbook that needs nothing of SplineFit."""

from typing import TYPE_CHECKING, NamedTuple

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import phrase, tr
from splinefit_gui.base.paths import PathLike

if TYPE_CHECKING:
    from splinefit_gui.models.model import Model


class Target(NamedTuple):
    label: str
    suffix: str


TARGETS = {
    "python": Target(phrase("Python function"), ".py"),
    "c": Target(phrase("C function"), ".c"),
    "matlab": Target(phrase("MATLAB or Octave function"), ".m"),
    "excel": Target(phrase("Excel workbook"), ".xlsx"),
}


def export_model(
    model: "Model", to: str, path: PathLike, *, prefix: str = "model", precision: str = "double"
) -> list[str]:
    """Write a model as code or a workbook that needs nothing of SplineFit.

    Parameters
    ----------
    model : Model
    to : {"python", "c", "matlab", "excel"}
    path : path-like
        For MATLAB, the file's name is also the function's.
    prefix : str
        Begins every name in the C code.
    precision : {"double", "float"}
        Of the C code's tables and arithmetic.

    Returns
    -------
    list of str
        Sentences for the user, such as the size of the C code's tables.

    Raises
    ------
    InputError
        If the language cannot express the model, or the file cannot be written.
    """
    from splinefit_gui.export.code import c, excel, matlab, python
    from splinefit_gui.export.program import lower

    if to not in TARGETS:
        raise InputError(tr("There is no export “{name}”. Choose from: {names}.", name=to, names=", ".join(TARGETS)))
    program = lower(model)
    if to == "c":
        return c.write(program, path, prefix, precision)
    {"python": python.write, "matlab": matlab.write, "excel": excel.write}[to](program, path)
    return []
