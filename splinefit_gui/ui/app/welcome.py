"""The first screen: a place to drop a file, and the examples as pictures."""

from collections.abc import Callable, Mapping
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QAction, QImage, QPainter, QPainterPath, QPaintEvent, QPolygonF, QResizeEvent
from PySide6.QtWidgets import QGridLayout, QLabel, QPushButton, QWidget

from splinefit_gui.base.arrays import grid_points
from splinefit_gui.base.language import tr
from splinefit_gui.project.examples import EXAMPLES, Example
from splinefit_gui.ui.flow import Flow
from splinefit_gui.ui.plotting.colours import ColourScale
from splinefit_gui.ui.preferences import preference
from splinefit_gui.ui.session import Session
from splinefit_gui.ui.teaching import open_example
from splinefit_gui.ui.theme import colour, icon, pen, theme
from splinefit_gui.ui.widgets import button, column, frame, label, named, row, scrolled

_NODES = 110  # of a card's picture, along each input
_BANDS = 14  # of colour, on a surface


class ExampleCard(QPushButton):
    def __init__(self, example: Example, session: Session) -> None:
        super().__init__()
        self.example = example
        line = self.fontMetrics().height()
        self.setObjectName("example")
        self.setAutoDefault(True)  # so that Enter opens it
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setMinimumSize(14 * line, 12 * line)
        self.setLayout(
            column(
                None,
                label(tr(example.title), "heading", wrap=True),
                caption := label(tr(example.caption), "muted", wrap=True),
                spacing=2,
                margin=10,
            )
        )
        caption.setFixedHeight(3 * line + 2)
        caption.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.clicked.connect(lambda: open_example(session, example))
        named(self, tr(example.title))

    @cached_property
    def picture(self) -> QImage | tuple[np.ndarray, np.ndarray]:
        """A surface's image; or a curve and its noisy points, in a unit square."""
        data = self.example.source.dataset()
        assert data.truth
        low, high = data.x.min(axis=0), data.x.max(axis=0)
        x = grid_points(list(np.linspace(low, high, _NODES).T))
        y = data.truth(x)[:, 0]
        if len(low) == 2:
            bands = np.floor((y - y.min()) / np.ptp(y) * (_BANDS - 0.01)).reshape(_NODES, _NODES).T[::-1]
            pixels = np.ascontiguousarray(ColourScale(0, _BANDS - 1).colours(bands))
            return QImage(pixels.data, _NODES, _NODES, 3 * _NODES, QImage.Format.Format_RGB888).copy()
        corner, size = np.array([low[0], data.y.min()]), np.array([high[0] - low[0], np.ptp(data.y)])
        dots = np.hstack([data.x, data.y]) if data.noise else np.empty((0, 2))
        return (np.column_stack([x, y]) - corner) / size, (dots - corner) / size

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        area = QRectF(8, 8, self.width() - 16, self.height() - 4.3 * self.fontMetrics().height() - 22)
        outline = QPainterPath()
        outline.addRoundedRect(area, 6, 6)
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            painter.fillPath(outline, colour(theme().hover))
            painter.setClipPath(outline)
            if isinstance(self.picture, QImage):
                painter.drawImage(area, self.picture)
                return
            inner = area.adjusted(10, 10, -10, -10)
            curve, dots = (
                [
                    QPointF(inner.left() + x * inner.width(), inner.bottom() - y * inner.height())
                    for x, y in part.tolist()
                ]
                for part in self.picture
            )
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colour(theme().data, 0.6))
            for dot in dots:
                painter.drawEllipse(dot, 2, 2)
            painter.setPen(pen(theme().accent, 2.4))
            painter.drawPolyline(QPolygonF(curve))


class Welcome(QWidget):
    def __init__(
        self,
        session: Session,
        commands: Mapping[str, QAction],
        open_path: Callable[[str], None],
    ) -> None:
        super().__init__()
        picture = QLabel()
        picture.setPixmap(icon("drop", theme().accent, 128).pixmap(QSize(44, 44), self.devicePixelRatioF()))
        words = column(
            label(tr("Drop a file here to fit it"), "title", wrap=True),
            label(
                tr("CSV or other text, Excel, MATLAB, NumPy, Parquet and JSON files, as they are"), "muted", wrap=True
            ),
            spacing=2,
        )
        others = (button(commands[name].text(), commands[name].trigger) for name in ("paste", "formula", "blank"))
        actions = frame(Flow(button(tr("Open a file…"), commands["open"].trigger, "primary"), *others))
        drop = frame(row(picture, (column(words, actions, spacing=12), 1), spacing=20, margin=(32, 20, 24, 20)), "drop")
        recent = [
            button(Path(path).name.replace("&", "&&")[:28], partial(open_path, path), tip=path)
            for path in preference("recent", [])[:4]
        ]
        self.grid = grid = QGridLayout()
        grid.setSpacing(12)
        self.cards = {name: ExampleCard(example, session) for name, example in EXAMPLES.items()}
        self._columns = 0
        self._arrange(4)
        history = [frame(Flow(label(tr("Recent"), "muted"), *recent))] if recent else []
        page = frame(
            column(
                None,
                drop,
                *history,
                label(tr("Or start from an example"), "heading"),
                grid,
                None,
                spacing=10,
                margin=12,
            )
        )
        page.setMaximumWidth(68 * self.fontMetrics().height())
        self.setLayout(column(scrolled(frame(row(None, (page, 50), None)))))

    def _arrange(self, columns: int) -> None:
        if columns != self._columns:
            self._columns = columns
            for position, card in enumerate(self.cards.values()):
                self.grid.removeWidget(card)
                self.grid.addWidget(card, *divmod(position, columns))

    def resizeEvent(self, _: QResizeEvent) -> None:
        self._arrange(4 if self.width() > 62 * self.fontMetrics().height() else 2)
