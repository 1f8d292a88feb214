import subprocess
import sys

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent

from splinefit_gui.ui.app import launching


def test_what_loads_on_another_thread_is_free_of_qt():
    imports = "".join(f"import splinefit_gui.{name}\n" for name in launching._ENGINE)
    subprocess.run([sys.executable, "-c", imports + "import sys; assert 'PySide6' not in sys.modules"], check=True)


def test_a_file_that_is_dropped_on_the_bare_window_is_fitted(user, monkeypatch):
    monkeypatch.setattr(launching, "start_compiler", lambda: None)
    monkeypatch.setattr(launching.gc, "freeze", lambda: None)
    launch, content = launching.Launch([]), QMimeData()
    content.setUrls([QUrl.fromLocalFile(str(user.csv(1)))])
    assert launch.window.isVisible() and not launch.window.is_furnished
    launch.window.dropEvent(QDropEvent(QPointF(9, 9), Qt.CopyAction, content, Qt.LeftButton, Qt.NoModifier))
    user.wait(lambda: launch.window.is_furnished and launch.window.session.state.run and not launch._timer.isActive())
    assert launch.window.session.state.run.result.model.inputs == ("a",)
    launch.window.session.document.saved_state = launch.window.session.state
    launch.window.close()
    launch.end()
