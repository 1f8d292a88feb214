"""`splinefit self-test`: drives the real window through its controls, and checks the pixels."""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.errors import FitError
from splinefit_gui.fitting.methods.table import method_named
from splinefit_gui.project.document import Run
from splinefit_gui.ui.app.application import prepare_application
from splinefit_gui.ui.app.parts import every_part
from splinefit_gui.ui.app.stage import TABS
from splinefit_gui.ui.app.window import MainWindow
from splinefit_gui.ui.plotting.colours import ColourScale, rgb
from splinefit_gui.ui.theme import theme


def pixels_of(widget: QWidget) -> Array:
    image = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGBX8888)
    return np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4)[..., :3].astype(int)


def count_near(pixels: Array, tone: Array, tolerance: int = 30) -> int:
    return int((np.abs(pixels - tone).max(axis=2) < tolerance).sum())


def pause(milliseconds: int) -> None:
    """Unlike QTest's wait, a real event loop lets go of the GIL."""
    loop = QEventLoop()
    timer = QTimer(singleShot=True)
    timer.timeout.connect(loop.quit)
    timer.start(milliseconds)
    loop.exec()


def wait_until(condition: Callable[[], object], seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise FitError("self-test: the window did not answer in time.")
        pause(5)


class _Trial:
    def __init__(self, window: MainWindow, screenshots: str | None) -> None:
        self.window, self.session, self.screenshots = window, window.session, screenshots
        self.frames = 0
        self.session.scene_changed.connect(self._count_frame)

    def _count_frame(self) -> None:
        self.frames += bool(self.session.scene and self.session.scene.running)

    def check(self, passed: object, claim: str) -> None:
        print("ok  " if passed else "FAIL", claim, flush=True)
        if not passed:
            raise FitError(f"self-test failed: {claim}. {self.session.failure}")

    def fitted(self, start: Callable[[], object]) -> Run:
        before = self.session.state.run
        self.frames = 0
        start()
        wait_until(lambda: not self.session.tasks)
        run = self.session.state.run
        if run is None or run is before:
            raise FitError(f"self-test: no fit came. {self.session.failure or self.window.notice.text.text()}")
        return run

    def shoot(self, name: str) -> None:
        if self.screenshots:
            Path(self.screenshots).mkdir(parents=True, exist_ok=True)
            self.check(self.window.grab().save(str(Path(self.screenshots, f"{name}.png"))), f"saved {name}.png")

    def check_picture(self, name: str) -> None:
        assert self.session.scene
        pixels = pixels_of(self.window.workspace.picture)
        if self.session.scene.inputs == 2:  # leave out the colour bar, which would show these colours by itself
            right = pixels[:, pixels.shape[1] // 2 : pixels.shape[1] * 7 // 8]
            drawn = sum(count_near(right, tone) for tone in ColourScale(0, 1).table[32::48]) > 3000
        else:
            drawn = count_near(pixels, rgb(theme().accent), 60) > 300
        self.check(drawn, f"{name} is drawn")
        self.shoot(name)

    def examples(self) -> None:
        self.shoot("welcome")
        for name in ("tutorial-sine", "paper-1"):
            run = self.fitted(self.window.commands.actions[name].trigger)
            report = run.result.report
            self.check(
                report["stop_reason"] == "goal" and self.frames > 5,
                f"{name} reached its goal in {report['iterations']} iterations and {self.frames} frames",
            )
            self.check_picture(name)
        print("    ", self.window.graphics.problem or "OpenGL works.")
        for tab in (*list(TABS)[1:], "Fit"):
            self.window.show_tab(tab)
            wait_until(lambda: not self.session.tasks)
            self.check(
                pixels_of(self.window.workspace.stage.pages.currentWidget()).std() > 3, f"the {tab} tab is drawn"
            )

    def files(self, folder: Path) -> None:
        x = np.linspace(0, 5, 60)
        lines = ["温度;压力", *(f"{a:.4f};{np.sin(a):.5f}".replace(".", ",") for a in x)]
        (folder / "data.csv").write_bytes("\n".join(lines).encode("gb18030"))
        run = self.fitted(lambda: self.window.opener.open(str(folder / "data.csv")))
        self.check(run.result.model.inputs == ("温度",) and run.result.error < 1e-2, "a file opens and fits")
        for claim, passed in every_part(self.window, folder):
            self.check(passed, claim)

    def own_data(self, path: str, method: str, seeds: int) -> None:
        self.session.live = False
        self.window.opener.open(path)
        wait_until(lambda: self.window.opener.task not in self.session.tasks)
        self.session.configure({}, method_named(method).name)
        errors, frames = [], 0
        for seed in range(seeds):
            self.window.workspace.method.seed.setValue(seed)
            errors.append(self.fitted(self.window.commands.actions["fit"].trigger).result.error)
            frames += self.frames
        self.check(
            frames,
            f"{Path(path).name} with {method}: median validation RMSE {statistics.median(errors):.4g} over {seeds} seeds, {frames} frames",
        )
        self.check_picture(Path(path).stem)


def self_test(screenshots: str | None, data: str | None, method: str, seeds: int) -> int:
    from splinefit_gui.base import kernels  # noqa: F401 - settles on the user's kernel cache before the home moves

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        os.environ["SPLINEFIT_HOME"] = scratch  # leaves the user's preferences and recent files alone
        prepare_application()
        errors: list[BaseException] = []

        def record(kind: type[BaseException], error: BaseException, trace: object) -> None:
            errors.append(error)
            sys.__excepthook__(kind, error, error.__traceback__)

        sys.excepthook = record
        window = MainWindow()
        window.show()
        trial = _Trial(window, screenshots)
        try:
            trial.examples()
            trial.files(Path(scratch))
            if data:
                trial.own_data(data, method, seeds)
            trial.check(not errors, "nothing went wrong on the way")
        finally:
            window.session.document.saved_state = window.session.state
            window.close()
    return 0
