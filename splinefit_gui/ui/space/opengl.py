"""Whether OpenGL works here. A broken driver can abort its process, so a child process finds out."""

import json
import os
import subprocess
import sys
from contextlib import suppress

from PySide6.QtGui import QGuiApplication

from splinefit_gui import __version__
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import phrase, tr
from splinefit_gui.base.paths import user_folder, write_text
from splinefit_gui.base.processes import start_own

_ENVIRONMENT = (
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "SESSIONNAME",
    "LIBGL",
    "GALLIUM",
    "MESA",
    "__GLX",
    "QT_XCB_GL",
    "QT_OPENGL",
)
_PATIENCE_SECONDS = 20
NO_OPENGL = phrase("This display has no working OpenGL, so surfaces are shown as maps.")


def probe_here() -> int:
    """The child's side: render one triangle, and succeed only if it shows."""
    application = QGuiApplication([])
    from splinefit_gui.ui.space.renderer import Renderer

    works = Renderer().draws_a_triangle()
    application.quit()
    return 0 if works else 1


def opengl_problem(platform: str) -> str:
    """Why 3-D views cannot be drawn, or nothing if they can. Only success is remembered, as drivers get mended."""
    if os.environ.get("SPLINEFIT_NO_OPENGL"):
        return tr("3-D views are turned off by SPLINEFIT_NO_OPENGL, so surfaces are shown as maps.")
    cache = user_folder("cache") / "opengl.json"
    key = json.dumps(
        [
            __version__,
            sys.executable,
            platform,
            sorted(item for item in os.environ.items() if item[0].startswith(_ENVIRONMENT)),
        ]
    )
    with suppress(OSError, ValueError):
        if cache.read_text(encoding="utf-8") == key:
            return ""
    with suppress(OSError), start_own("probe-opengl", {**os.environ, "QT_QPA_PLATFORM": platform}) as child:
        with suppress(subprocess.TimeoutExpired):
            child.wait(_PATIENCE_SECONDS)
        child.kill()
        if child.returncode == 0:
            with suppress(OSError, InputError):
                cache.parent.mkdir(parents=True, exist_ok=True)
                write_text(cache, key)
            return ""
    return tr(NO_OPENGL)
