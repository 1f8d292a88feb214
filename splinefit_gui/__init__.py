"""SplineFit: curves and surfaces from back-propagation and spline networks."""

from importlib import import_module
from typing import Any

__version__ = "2.0.0"

# Loaded on first use, so that `splinefit --help` need not wait for NumPy.
_HOMES = {
    "fit": "api.fitting",
    "sweep": "api.fitting",
    "fit_groups": "api.groups",
    "check": "api.groups",
    "load_model": "project.models",
    "read_table": "data.reading",
    "read_tables": "data.reading",
    "export_model": "export",
    "InputError": "base.errors",
    "FitError": "base.errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*_HOMES, "__version__"]
