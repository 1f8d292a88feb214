"""Launch times, seen from outside: `startup.py dist/splinefit/splinefit`. Needs a display and xdotool.

The window counts as shown when X maps it. The first fit's time comes from the app's log.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path

import numpy as np
from timing import noisy_franke, timed


def launch(program, home, data):
    log = Path(home, "log", "splinefit.log")
    log.unlink(missing_ok=True)
    start = time.time()
    app = subprocess.Popen([*program, data], env={**os.environ, "SPLINEFIT_HOME": home})
    while subprocess.run(["xdotool", "search", "--onlyvisible", "--pid", str(app.pid)], capture_output=True).returncode:
        time.sleep(0.02)
    shown = time.time() - start
    while "First fit" not in (text := log.read_text()):
        assert "ERROR" not in text, text
        time.sleep(0.1)
    time.sleep(4)  # lets it fill the kernel cache
    app.kill()
    app.wait()
    stamp = next(line for line in text.splitlines() if "First fit" in line)[:23]
    return shown, datetime.strptime(stamp, "%Y-%m-%d %H:%M:%S,%f").timestamp() - start


if __name__ == "__main__":
    program = sys.argv[1:]
    print(f"--help: {timed(lambda: subprocess.run([*program, '--help'], capture_output=True, check=True))[0]:.2f} s")
    for inputs in (1, 2):
        x, y = noisy_franke(500)
        times = []
        for _ in range(2):
            with tempfile.TemporaryDirectory() as home:
                np.savetxt(data := f"{home}/data.csv", np.column_stack([x[:, :inputs], y]), delimiter=",")
                times.append([launch(program, home, data) for _ in range(2)])
        for name, pairs in zip(("first launch", "later launch"), zip(*times, strict=True), strict=True):
            shown, fitted = map(statistics.mean, zip(*pairs, strict=True))
            print(f"{inputs} inputs, {name}: window after {shown:.2f} s, fit after {fitted:.2f} s")
