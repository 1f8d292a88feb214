"""The real window: frame rates, Stop, live refits, a million rows and memory. Run it under Xvfb for Mesa's renderer."""

import gc
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from timing import noisy_franke

from splinefit_gui.base import kernels  # noqa: F401 - keeps the user's kernel cache when the home moves
from splinefit_gui.data.problem import Problem, TableSource
from splinefit_gui.data.selection import choose_columns
from splinefit_gui.data.table import Table
from splinefit_gui.fitting.driver import Request, fit_dataset
from splinefit_gui.fitting.methods.table import complete_settings
from splinefit_gui.project.examples import EXAMPLES
from splinefit_gui.ui.app.application import prepare_application
from splinefit_gui.ui.app.self_test import pause, wait_until
from splinefit_gui.ui.app.stage import TABS
from splinefit_gui.ui.app.window import MainWindow
from splinefit_gui.ui.teaching import open_example


class Frames(QObject):
    """Counts the times that the window was painted with a new model."""

    def __init__(self):
        super().__init__()
        self.count, self.model = 0, None
        window.installEventFilter(self)

    def eventFilter(self, _, event):
        if event.type() == QEvent.UpdateRequest and session.scene and session.scene.model is not self.model:
            self.count, self.model = self.count + 1, session.scene.model
        return False


def settle():
    wait_until(lambda: not session.tasks)
    pause(30)


def load(inputs, rows, method, **settings):
    x, y = noisy_franke(rows)
    columns = (
        {"x": x[:, 0].copy(), "y": x[:, 1].copy(), "z": y}
        if inputs == 2
        else {"x": x[:, 0].copy(), "z": np.sin(12 * x[:, 0]) + x[:, 1] / 3}
    )
    table = Table("benchmark", columns)
    session.open(
        Problem(TableSource(table, choose_columns(table))), Request(method, complete_settings(method, settings))
    )


def until(condition):
    start = time.perf_counter()
    while not condition():
        pause(2)
    return time.perf_counter() - start


def streaming(name, inputs, mode, **settings):
    session.view["surface"] = mode
    load(inputs, 1000, "bp", early_stopping=False, validation=0, restarts=1, **settings)
    settle()
    rates, costs = [], []
    for _ in range(3):
        alone = fit_dataset(session.state.problem.dataset(), session.state.request).report["seconds"]
        before = frames.count
        session.fit()
        watched = until(lambda: not session.fitting)
        rates.append((frames.count - before) / watched)
        costs.append(watched / alone - 1)
    print(
        f"{name}: {statistics.median(rates):.0f} frames a second; the fit takes {statistics.median(costs):+.0%} longer than its {alone:.1f} s alone"
    )


def stopping(inputs, rows, method, **settings):
    load(inputs, rows, method, **settings)
    settle()
    whole, waits = session.state.run.result.report["seconds"], []
    for share in (0.1, 0.3, 0.5, 0.7, 0.9):
        session.fit()
        pause(round(1000 * share * min(whole, 3)))
        session.stop()
        waits.append(until(lambda: not session.fitting))
    print(
        f"Stop, {method} on {rows:,} rows: median {statistics.median(waits) * 1e3:.0f} ms, longest {max(waits) * 1e3:.0f} ms"
    )


def sliding(name, setting, first_frame=False):
    settle()
    slider, waits = window.workspace.method.editors[setting].slider, []
    slider.setSliderDown(True)
    for position in range(80, 140, 4):
        before, start = session.scene.model, time.perf_counter()
        slider.setValue(position)
        until(lambda: frames.model is not before and (first_frame or session.scene.result))  # noqa: B023
        QApplication.processEvents()
        waits.append(time.perf_counter() - start)
        pause(60)
    slider.setSliderDown(False)
    session.stop()
    print(f"{name}: {statistics.median(waits) * 1e3:.0f} ms from the slider to the fit on screen")


def dragging(method, **settings):
    """From the mouse's move to the end of the paint that shows the new curve."""
    load(1, 200, method, **settings)
    settle()
    session.set_mode(tool="draw")
    settle()
    plot, data, waits = window.workspace.picture.plot, session.scene.data, []
    spot = plot.mapFromScene(plot.box.mapViewToScene(QPointF(data.x[0, 0], data.y[0, 0])))
    QTest.mousePress(plot.viewport(), Qt.LeftButton, pos=spot)
    for step in range(3, 60):
        pause(15)
        before, start = session.scene.model, time.perf_counter()
        QTest.mouseMove(plot.viewport(), spot + QPoint(step, 2 * step * (1 if spot.y() < plot.height() / 2 else -1)))
        for _ in range(2):
            QApplication.processEvents()
        waits.append(time.perf_counter() - start)
        assert frames.model is session.scene.model is not before
    QTest.mouseRelease(plot.viewport(), Qt.LeftButton, pos=spot)
    session.set_mode(tool="")
    label = session.scene.model.core.label
    print(
        f"Dragging a point, {label}: median {np.median(waits) * 1e3:.0f} ms, 90% within {np.quantile(waits, 0.9) * 1e3:.0f} ms"
    )


def answer_time(action):
    start = time.perf_counter()
    action()
    for _ in range(2):
        QApplication.processEvents()
    elapsed = time.perf_counter() - start
    settle()
    return f"{elapsed * 1e3:.0f}"


def million(inputs):
    session.view["surface"] = "contours"
    load(inputs, 1_000_000, "spline")
    settle()
    view = window.workspace.picture
    marks = view.marks if inputs == 1 else view.marks[0]
    times = {
        name: answer_time(lambda key=key: QTest.keyClick(marks.plot, key))
        for name, key in (("zoom", Qt.Key_Plus), ("pan", Qt.Key_Left))
    }
    session.set_mode(tool="exclude")
    for position, corner in enumerate([(0.1, -2), (0.5, -2), (0.5, 2)]):
        marks.plot.box.dragged(QPointF(*corner), position == 0, False)
    times["lasso"] = answer_time(lambda: marks.plot.box.dragged(QPointF(0.1, 2), False, True))
    session.set_mode(tool="")
    times |= {name: answer_time(lambda name=name: window.show_tab(name)) for name in (*list(TABS)[1:], "Fit")}
    print(f"1e6 rows x {inputs}, in ms:", ", ".join(f"{name} {value}" for name, value in times.items()))


def memory(refits):
    def megabytes():
        gc.collect()
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6

    load(1, 300, "spline", grid=20)
    for count in range(refits + 200):
        if count == 200:
            before = megabytes()
        session.configure({"smoothing": 0.01 + count * 1e-6})
        until(lambda: not session.fitting)
    print(f"{refits:,} refits: memory grew by {megabytes() - before:.1f} MB")


if __name__ == "__main__":
    os.environ["SPLINEFIT_HOME"] = tempfile.mkdtemp()
    prepare_application()
    window = MainWindow()
    session, frames = window.session, Frames()
    window.resize(1280, 720)
    window.show()
    if "memory" in sys.argv:
        memory(10_000)
    elif "dragging" in sys.argv:
        dragging("spline")
        dragging("bp", hidden=20)
    else:
        streaming("curve, sgd", 1, "", optimizer="sgd", epochs=25_000)
        streaming("curve, lm", 1, "", optimizer="lm", hidden=100, regularization=0, epochs=300)
        streaming("contours", 2, "contours", optimizer="sgd", epochs=25_000)
        streaming("3-D", 2, "side", optimizer="sgd", epochs=25_000)
        load(1, 10_000, "spline")
        sliding("spline curve, 10,000 rows", "smoothing")
        load(2, 10_000, "spline", grid="20x20")
        sliding("20x20 surface, 10,000 rows", "smoothing")
        open_example(session, EXAMPLES["tutorial-sine"])
        sliding("tutorial network", "learning_rate", first_frame=True)
        million(1)
        million(2)
        stopping(2, 5000, "auto")
        stopping(2, 100_000, "bp", hidden=30)
        stopping(2, 10_000_000, "spline")
    session.document.saved_state = session.state
    window.close()
