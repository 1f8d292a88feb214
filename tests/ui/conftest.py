import os
import sys
import threading

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox, QFileDialog, QLineEdit, QMessageBox, QPlainTextEdit, QWidget
from shiboken6 import delete

from splinefit_gui.ui.app.self_test import count_near, pause, pixels_of, wait_until
from splinefit_gui.ui.app.window import MainWindow
from splinefit_gui.ui.plotting.colours import rgb
from splinefit_gui.ui.space import graphics
from splinefit_gui.ui.space.opengl import opengl_problem


@pytest.fixture(scope="session")
def probed(application, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPLINEFIT_HOME", str(tmp_path_factory.mktemp("probe")))
        return opengl_problem(application.platformName())


class User:
    """Works the window as a person would: by names, clicks and keys."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.monkeypatch = folder, monkeypatch
        self.window = MainWindow()
        self.session = self.window.session
        self.window.resize(1280, 720)
        self.window.show()
        self.window.activateWindow()
        QTest.qWaitForWindowExposed(self.window)

    wait = staticmethod(wait_until)

    def settle(self):
        for _ in range(2):
            pause(1)
            wait_until(lambda: not self.session.tasks)
        return self.session.state.run

    def find(self, name, *kinds):
        pause(1)
        found = [
            w
            for kind in kinds or [QWidget]
            for w in self.window.findChildren(kind)
            if w.accessibleName() == name and w.isVisible()
        ]
        assert found, f"no visible control is named {name}"
        return found[0]

    def click(self, name):
        widget = self.find(name)
        assert widget.isEnabled()
        QTest.mouseClick(widget, Qt.LeftButton, pos=QPoint(8, widget.height() // 2))

    def type(self, name, text):
        entry = self.find(name, QLineEdit, QPlainTextEdit)
        entry.setFocus()
        entry.selectAll()
        QTest.keyClicks(entry, text)
        QTest.keyClick(entry, Qt.Key_Return)

    def choose(self, name, text):
        box = self.find(name, QComboBox)
        assert box.findText(text) >= 0
        box.setCurrentIndex(box.findText(text))
        box.activated.emit(box.currentIndex())

    def menu(self, name):
        action = self.window.commands.actions[name]
        assert action.isEnabled()
        action.trigger()

    def tab(self, name):
        self.menu(f"tab {name}")
        self.settle()
        return self.window.workspace.stage.tabs[name]

    def example(self, name):
        self.menu(name)
        self.window.toolbar.pace.setValue(self.window.toolbar.pace.maximum())
        return self.settle()

    def csv(self, inputs, rows=120):
        random, path = np.random.default_rng(inputs), self.folder / f"data{inputs}.csv"
        x = random.uniform(0, 4, (rows, inputs))
        y = np.sin(x[:, 0]) + 0.3 * x[:, 1:].sum(axis=1) + random.normal(0, 0.03, rows)
        np.savetxt(path, np.column_stack([x, y]), "%.5f", ",", header=",".join([*"abcde"[:inputs], "z"]), comments="")
        return path

    def drop(self, *paths):
        content = QMimeData()
        content.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        self.window.dropEvent(QDropEvent(QPointF(300, 300), Qt.CopyAction, content, Qt.LeftButton, Qt.NoModifier))
        return self.settle()

    def will_open(self, path):
        self.monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
        self.monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(path)], ""))

    def open(self, path):
        self.will_open(path)
        self.menu("open")
        return self.settle()

    def will_save_as(self, name):
        self.monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(self.folder / name), ""))
        return self.folder / name

    def will_answer(self, answer):
        asked = []
        self.monkeypatch.setattr(QMessageBox, "question", lambda *words: asked.append(words) or answer)
        return asked

    @staticmethod
    def spot(plot, x, y):
        return plot.mapFromScene(plot.box.mapViewToScene(QPointF(x, y)))

    def click_plot(self, plot, x, y):
        QTest.mouseMove(plot.viewport(), self.spot(plot, x, y))
        QTest.mouseClick(plot.viewport(), Qt.LeftButton, pos=self.spot(plot, x, y))

    @staticmethod
    def drag(widget, *spots):
        QTest.mousePress(widget, Qt.LeftButton, pos=spots[0])
        for spot in spots[1:]:
            pause(15)
            QTest.mouseMove(widget, spot)
        QTest.mouseRelease(widget, Qt.LeftButton, pos=spots[-1])

    @staticmethod
    def painted(widget, tone):
        return count_near(pixels_of(widget), rgb(tone), 60)

    @property
    def sentence(self):
        return self.window.workspace.result.sentence.text()

    @property
    def notice(self):
        return self.window.notice.text.text()

    def leave(self):
        self.will_answer(QMessageBox.Discard)
        self.window.close()
        delete(self.window)


@pytest.fixture
def new_user(application, probed, tmp_path, monkeypatch):
    """Fails the test on any exception in a slot or paint event, leaked thread or leaked window."""
    errors, users = [], []
    monkeypatch.setattr(sys, "excepthook", lambda _, error, __: errors.append(error))
    monkeypatch.setattr(
        graphics, "opengl_problem", lambda name: opengl_problem(name) if "SPLINEFIT_NO_OPENGL" in os.environ else probed
    )
    yield lambda: users.append(User(tmp_path, monkeypatch)) or users[-1]
    for each in users:
        each.leave()
    if errors:
        raise errors[0]
    assert not [thread for thread in threading.enumerate() if thread.name == "splinefit-task"]
    assert not [
        widget for widget in application.topLevelWidgets() if widget.isVisible() and widget.windowType() != Qt.ToolTip
    ]


@pytest.fixture
def user(new_user):
    return new_user()
