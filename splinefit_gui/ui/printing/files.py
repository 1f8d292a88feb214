"""Anything that can be painted, as PNG, TIFF, SVG or PDF. Qt's own writers do it: pyqtgraph's fail on some versions."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QRectF, QSize, QSizeF
from PySide6.QtGui import QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator

from splinefit_gui import __version__
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.base.paths import replacing
from splinefit_gui.project.looks import Page

Paint = Callable[[QPainter, QRectF], None]

KINDS = {".pdf": "PDF", ".svg": "SVG", ".png": "PNG", ".tif": "TIFF"}
INCH = 25.4  # millimetres
_MOST_PIXELS = 100_000_000
_VECTOR_DPI = 1270  # fifty to the millimetre
_METRE_IN_INCHES = 1 / 0.0254


def _painted(device: QPaintDevice, area: QRectF, paint: Paint) -> None:
    with QPainter(device) as painter:
        paint(painter, area)


def image_of(page: Page, paint: Paint) -> QImage:
    width, height = page.pixels
    if not 0 < width * height <= _MOST_PIXELS:
        raise InputError(
            tr("A picture may have up to {most:,} pixels. Lower the dpi, or save it as PDF or SVG.", most=_MOST_PIXELS)
        )
    # On an opaque image, text gets coloured fringes.
    image = QImage(width, height, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill("white")
    _painted(image, QRectF(image.rect()), paint)
    image.setDotsPerMeterX(round(page.dpi * _METRE_IN_INCHES))
    image.setDotsPerMeterY(round(page.dpi * _METRE_IN_INCHES))
    return image.convertToFormat(QImage.Format.Format_RGB888)


def svg_of(page: Page, paint: Paint) -> bytes:
    buffer, svg = QBuffer(), QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # the first version that can clip
    size = QSize(round(page.width * _VECTOR_DPI / INCH), round(page.height * _VECTOR_DPI / INCH))
    svg.setOutputDevice(buffer)
    svg.setResolution(_VECTOR_DPI)
    svg.setSize(size)
    area = QRectF(0, 0, size.width(), size.height())
    svg.setViewBox(area)
    svg.setTitle("SplineFit")
    _painted(svg, area, paint)
    return bytes(buffer.data().data())


def pdf_writer(buffer: QBuffer, millimetres: QSizeF, title: str = "") -> QPdfWriter:
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    pdf = QPdfWriter(buffer)
    pdf.setResolution(_VECTOR_DPI)
    pdf.setCreator(f"SplineFit {__version__}")
    pdf.setTitle(title)
    pdf.setPageSize(QPageSize(millimetres, QPageSize.Unit.Millimeter, "", QPageSize.SizeMatchPolicy.ExactMatch))
    pdf.setPageMargins(QMarginsF())
    return pdf


def save_figure(path: str, page: Page, paint: Paint) -> None:
    suffix = Path(path).suffix.lower()
    with replacing(path) as scratch:
        if suffix == ".svg":
            scratch.write_bytes(svg_of(page, paint))
        elif suffix == ".pdf":
            buffer = QBuffer()
            pdf = pdf_writer(buffer, QSizeF(page.width, page.height))
            _painted(pdf, QRectF(0, 0, pdf.width(), pdf.height()), paint)
            scratch.write_bytes(buffer.data().data())
        else:
            from PIL import Image

            image = image_of(page, paint)
            pixels = Image.frombuffer("RGB", page.pixels, bytes(image.constBits()), "raw", "RGB", image.bytesPerLine())
            pixels.save(scratch, KINDS[suffix], dpi=(page.dpi, page.dpi), compression="tiff_lzw")
