"""Make the manual's screenshots and the README's animation again. Needs a display of 2560 × 1520 or more, such as Xvfb's."""

import os
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageQt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QWidget

from splinefit_gui.project.document import State
from splinefit_gui.project.examples import EXAMPLES
from splinefit_gui.reporting.answers.question import Question
from splinefit_gui.ui.app.application import prepare_application
from splinefit_gui.ui.app.self_test import pause, wait_until
from splinefit_gui.ui.app.window import MainWindow
from splinefit_gui.ui.dialogs.figure import FigureDialog
from splinefit_gui.ui.preferences import remember
from splinefit_gui.ui.tabs.sweep import SweepTab
from splinefit_gui.ui.teaching import open_example

IMAGES = Path(__file__).parent / "images"
FILM_SIZE = (1120, 608)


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


def motor_file() -> str:
    """A made-up motor: its losses grow with the torque and with the speed."""
    random, path = np.random.default_rng(0), Path(tempfile.mkdtemp(), "motor.csv")
    speed, torque = random.uniform((300, 5), (6000, 200), (600, 2)).T
    power = speed * torque / 9.55
    efficiency = 100 * power / (power + 0.1 * torque**2 + 6e-5 * speed**2 + 150) + random.normal(0, 0.15, 600)
    header = "Speed (rpm),Torque (N m),Efficiency (%)"
    np.savetxt(path, np.column_stack([speed, torque, efficiency]), "%.2f", ",", header=header, comments="")
    return str(path)


class Film:
    def __init__(self, window: MainWindow) -> None:
        self.window, self.frames, self.times = window, list[Image.Image](), list[int]()

    def take(self, milliseconds: int, over: QWidget | None = None) -> None:
        picture = self.window.grab()
        if over:
            with QPainter(picture) as painter:
                painter.fillRect(self.window.rect(), QColor(0, 0, 0, 90))
                painter.drawPixmap(self.window.rect().center() - over.rect().center(), over.grab())
        frame = ImageQt.fromqpixmap(picture).convert("RGB").resize(FILM_SIZE, Image.Resampling.LANCZOS)
        self.frames.append(frame.quantize(kmeans=3, dither=Image.Dither.NONE))
        self.times.append(milliseconds)

    def settled(self, milliseconds: int) -> None:
        wait_until(lambda: not self.window.session.tasks)
        pause(200)
        self.take(milliseconds)

    def save(self) -> None:
        self.frames[0].save(
            IMAGES / "overview.gif", save_all=True, append_images=self.frames[1:], duration=self.times, loop=0
        )


def film_a_job(window: MainWindow) -> None:
    film, session = Film(window), window.session
    film.settled(1200)
    window.opener.open(motor_file())
    wait_until(lambda: session.state.run)
    film.settled(900)
    camera = window.workspace.stage.picture.camera
    for _ in range(8):
        camera.nudge(3)
        film.take(90)
    session.view.update(tab="Ask", ask="best")
    session.add_question(Question("best"))
    film.settled(1800)
    session.document.change(questions=(Question("best", along="Speed (rpm)"),))
    film.settled(2200)
    shoot(window, "ask")
    window.commands.actions["picture"].trigger()
    pause(300)
    dialog = window.findChild(FigureDialog)
    film.take(2800, dialog)
    dialog.grab().save(str(IMAGES / "figure.png"))
    dialog.reject()
    film.save()
    session.begin_anew(State(), {})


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
    film_a_job(window)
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
