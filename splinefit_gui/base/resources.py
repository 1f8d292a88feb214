"""Where the icons, styles and translations are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
# Wheels and bundles carry the resources inside the package; a checkout keeps them beside it.
RESOURCES = _PACKAGE / "resources" if (_PACKAGE / "resources").is_dir() else _PACKAGE.parent / "resources"
