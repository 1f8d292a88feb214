"""Make the manual's screenshots again. Needs a display of 2560 × 1520 or more, such as Xvfb's."""

import os
import tempfile
from pathlib import Path

import numpy as np

from splinefit_gui.project.examples import EXAMPLES
from splinefit_gui.ui.app.application import prepare_application
from splinefit_gui.ui.app.self_test import pause, wait_until
from splinefit_gui.ui.app.window import MainWindow
from splinefit_gui.ui.preferences import remember
from splinefit_gui.ui.tabs.sweep import SweepTab
from splinefit_gui.ui.teaching import open_example

IMAGES = Path(__file__).parent / "images"


def shoot(window: MainWindow, name: str) -> None:
    wait_until(lambda: window.session.paused or not window.session.tasks)
    if focused := window.focusWidget():
        focused.clearFocus()
    pause(200)
    window.grab().save(str(IMAGES / f"{name}.png"))


def show_example(window: MainWindow, name: str) -> None:
    window.session.open(EXAMPLES[name].problem, EXAMPLES[name].request)
    wait_until(lambda: not window.session.tasks)


def show_probes(window: MainWindow) -> None:
    """Ten made-up probes, of which one has drifted."""
    folder, random, t = Path(tempfile.mkdtemp()), np.random.default_rng(0), np.linspace(0, 100, 30)
    paths = [str(folder / f"probe{k}.csv") for k in range(1, 11)]
    for k, path in enumerate(paths, 1):
        u = random.normal(4 + (k == 7), 0.1) * (1 - np.exp(-t / random.normal(60, 2))) + random.normal(0, 0.02, len(t))
        np.savetxt(path, np.column_stack([t, u]), "%.4f", ",", header="T (°C),U (mV)", comments="", encoding="utf-8")
    window.opener.open(*paths)
    wait_until(lambda: window.session.groups and not window.session.tasks)
    window.session.configure({"equation": "A*(1 - exp(-x/tau))"}, "equation")


def main() -> None:
    os.environ.update(SPLINEFIT_HOME=tempfile.mkdtemp(), QT_SCALE_FACTOR="1.5")
    prepare_application()
    remember("language", "en")
    remember("theme", "light")
    window = MainWindow()
    window.resize(1400, 760)
    window.show()
    session = window.session
    shoot(window, "welcome")
    for name in ("noisy-curve", "franke"):
        show_example(window, name)
    session.configure({}, "bp")
    wait_until(lambda: not session.tasks)
    session.configure({}, "spline")
    shoot(window, "surface")
    show_example(window, "noisy-curve")
    shoot(window, "curve")

    session.configure({"equation": "A*exp(-x/tau)*sin(w*x) + s*x", "derived": "period = 2*pi/w"}, "equation")
    session.choose_view("progress", "folded")
    shoot(window, "equation")

    show_probes(window)
    shoot(window, "groups")

    window.prefer("theme", "dark")
    open_example(session, EXAMPLES["tutorial-sine"])
    wait_until(lambda: session.scene and (session.scene.iteration or 0) > 450)
    session.pause(True)
    session.view.update(tab="Network", page="update")
    session.redraw()
    shoot(window, "network")

    session.set_pace(None)
    session.pause(False)
    session.configure({"epochs": 1000})
    window.show_tab("Sweep")
    sweep = window.workspace.stage.tabs["Sweep"]
    assert isinstance(sweep, SweepTab)
    sweep.names[1].select("learning_rate")
    for entry, text in zip(sweep.values, ("4:40:10", "0.005:0.3:8"), strict=True):
        entry.setEnabled(True)
        entry.setText(text)
    sweep.start.click()
    shoot(window, "sweep")
    session.document.saved_state = session.state
    window.close()


if __name__ == "__main__":
    main()
