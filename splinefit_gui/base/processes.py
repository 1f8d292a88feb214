"""Child processes of this same program."""

import subprocess
import sys
from collections.abc import Mapping

compiler: subprocess.Popen[bytes] | None = None  # one that is filling the cache of kernels


def start_own(command: str, environment: Mapping[str, str] | None = None) -> subprocess.Popen[bytes]:
    """Silently, and with no console window."""
    words = [sys.executable, *([] if getattr(sys, "frozen", False) else ["-m", "splinefit_gui"]), command]
    nowhere, flags = subprocess.DEVNULL, getattr(subprocess, "CREATE_NO_WINDOW", 0)
    return subprocess.Popen(words, env=environment, stdin=nowhere, stdout=nowhere, stderr=nowhere, creationflags=flags)
