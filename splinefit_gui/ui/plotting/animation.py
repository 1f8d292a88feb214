"""A run's timeline as an animated GIF, which every slide program plays."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QWidget

from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.base.paths import replacing
from splinefit_gui.ui.plotting.pictures import image_of
from splinefit_gui.ui.theme import colour, theme

MOST_FRAMES = 60
_WIDTH = 1100  # pixels
_MILLISECONDS, _LAST_MILLISECONDS = 6000, 2000  # for the whole run, and for its last frame


def frame_of(widget: QWidget, caption: str, size: QSize) -> QImage:
    """`widget` under its caption. `size` is the first frame's, since a legend may come and go."""
    ratio, line = _WIDTH / size.width(), 1.6 * widget.fontMetrics().height()
    frame = QImage(_WIDTH, round((size.height() + line) * ratio), QImage.Format.Format_RGB888)
    frame.setDevicePixelRatio(ratio)
    frame.fill(colour(theme().surface))
    picture, font = image_of(widget, ratio), widget.font()
    font.setBold(True)
    with QPainter(frame) as painter:
        painter.drawImage(QRectF(0, line, widget.width(), widget.height()), picture)
        painter.setFont(font)
        painter.setPen(colour(theme().text))
        painter.drawText(QRectF(0, 0, size.width(), line), Qt.AlignmentFlag.AlignCenter, caption)
    return frame


def save_animation(frames: Sequence[QImage], path: str) -> None:
    from PIL import Image

    pictures = []
    for frame in frames:
        checkpoint()
        picture = Image.frombuffer(
            "RGB", (frame.width(), frame.height()), bytes(frame.constBits()), "raw", "RGB", frame.bytesPerLine()
        )
        pictures.append(picture.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE))
    times = [min(_MILLISECONDS // len(frames), 700)] * (len(frames) - 1) + [_LAST_MILLISECONDS]
    with replacing(path) as scratch:
        pictures[0].save(
            scratch, "GIF", save_all=True, append_images=pictures[1:], duration=times, loop=0, optimize=False
        )
