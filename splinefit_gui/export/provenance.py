"""What every export says about its model."""

from datetime import date

from splinefit_gui import __version__
from splinefit_gui.models.model import Model


def provenance(model: Model, what: str) -> list[str]:
    """Users' names are in these lines, so code must quote them."""
    origin = (
        model.origin.lines(model.outputs) if model.origin else ["The model's file does not say what it was fitted to."]
    )
    return [f"{what} exported by SplineFit {__version__} on {date.today()}.", *origin]
