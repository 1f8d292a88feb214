"""Where the icons, styles, translations and the manual are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
# Wheels and bundles carry these inside the package; a checkout keeps them beside it.
_HOME = _PACKAGE if (_PACKAGE / "resources").is_dir() else _PACKAGE.parent
RESOURCES, MANUAL = _HOME / "resources", _HOME / "docs"
