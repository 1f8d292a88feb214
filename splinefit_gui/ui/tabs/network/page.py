"""One way of looking into a model."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtWidgets import QWidget

from splinefit_gui.base.arrays import Array
from splinefit_gui.models.model import Model
from splinefit_gui.ui.scene import Scene
from splinefit_gui.ui.session import Session


def joined(across: Array, curves: Array) -> tuple[Array, Array]:
    """The columns of `curves` as one line with breaks."""
    return np.tile(np.append(across, np.nan), curves.shape[1]), np.vstack([curves, curves[:1] * np.nan]).T.ravel()


class Page(QWidget):
    def __init__(self, session: Session, refresh: Callable[[], None]) -> None:
        super().__init__()
        self.session, self.refresh = session, refresh
        self.picture: QWidget = self  # what Export takes

    def draw(self, scene: Scene, model: Model, core: Any) -> None:
        """`core` is the part of the model on show."""
        raise NotImplementedError
