"""Child processes of this same program."""

import os
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress

_NICENESS = 10

compiler: subprocess.Popen[bytes] | None = None  # one that is filling the cache of kernels


def start_own(command: str, environment: Mapping[str, str] | None = None) -> subprocess.Popen[bytes]:
    """Silently, with no console window, and behind this one in the queue for the cores."""
    words = [sys.executable, *([] if getattr(sys, "frozen", False) else ["-m", "splinefit_gui"]), command]
    nowhere, flags = subprocess.DEVNULL, getattr(subprocess, "CREATE_NO_WINDOW", 0)
    child = subprocess.Popen(words, env=environment, stdin=nowhere, stdout=nowhere, stderr=nowhere, creationflags=flags)
    if sys.platform != "win32":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, child.pid, _NICENESS)
    return child
