"""A record on A4 pages. Qt lays out the text, and the figures are then painted into the places kept for them."""

from collections.abc import Callable, Iterator, Sequence

from PySide6.QtCore import QBuffer, QPointF, QRectF, QSizeF, Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QFont,
    QGuiApplication,
    QImage,
    QPainter,
    QTextBlock,
    QTextCursor,
    QTextDocument,
    QTextFormat,
)

from splinefit_gui.reporting.blocks import STYLE, Block, Plots, to_html
from splinefit_gui.ui.printing.figure import FAMILIES, paint_figure, paper_font
from splinefit_gui.ui.printing.files import pdf_writer
from splinefit_gui.ui.record.studio import TEXT_WIDTH, Figure

_PAPER = QSizeF(210, 297)
_TOP, _BOTTOM, _GUTTER = 18, 22, 2  # millimetres
_PLACE = "figures"


def _blocks(document: QTextDocument) -> Iterator[QTextBlock]:
    block = document.begin()
    while block.isValid():
        yield block
        block = block.next()


def _top(block: QTextBlock) -> float:
    return block.document().documentLayout().blockBoundingRect(block).top() + block.layout().lineAt(0).y()


def _keep_headings_with_their_text(document: QTextDocument) -> None:
    height = document.pageSize().height()
    for block in [block for block in _blocks(document) if block.blockFormat().headingLevel()]:
        after = block.next()
        while after.blockFormat().headingLevel() or (after.isValid() and not after.text()):
            after = after.next()
        document.pageCount()  # lays it out again
        if (
            after.isValid()
            and (_top(after) + 0.04 * height) // height > _top(block) // height
            and _top(block) % height > 0.1 * height
        ):
            style = block.blockFormat()
            style.setPageBreakPolicy(QTextFormat.PageBreakFlag.PageBreak_AlwaysBefore)
            QTextCursor(block).setBlockFormat(style)


def pdf_of(blocks: Sequence[Block], title: str, figures: Callable[[Plots], list[list[Figure]]]) -> bytes:
    pdf, rows = pdf_writer(buffer := QBuffer(), _PAPER, title), list[list[Figure]]()
    millimetre, pixels = pdf.resolution() / 25.4, QGuiApplication.primaryScreen().logicalDotsPerInchY() / 25.4

    def places(plots: Plots) -> str:
        rows.extend(own := figures(plots))
        return "".join(
            f'<p><img src="{_PLACE}" width="10" height="{row[0][1].height * pixels:.0f}"></p>' for row in own
        )

    document, font = QTextDocument(), QFont(FAMILIES, 9)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    blank = QImage(1, 1, QImage.Format.Format_RGB32)
    blank.fill("white")
    document.documentLayout().setPaintDevice(pdf)
    document.setUseDesignMetrics(True)
    document.setDefaultFont(font)
    document.setDocumentMargin(0)
    document.setDefaultStyleSheet(STYLE)
    document.setHtml(f"<body>{to_html(blocks, places)}</body>")
    document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(_PLACE), blank)
    document.setPageSize(size := QSizeF(TEXT_WIDTH, _PAPER.height() - _TOP - _BOTTOM) * millimetre)
    _keep_headings_with_their_text(document)
    count = document.pageCount()
    tops = [_top(block) for block in _blocks(document) if block.begin().fragment().charFormat().isImageFormat()]
    with QPainter(pdf) as painter:
        for page in range(count):
            if page:
                pdf.newPage()
            area = QRectF(QPointF(0, page * size.height()), size)
            painter.resetTransform()
            painter.translate((_PAPER.width() - TEXT_WIDTH) / 2 * millimetre, _TOP * millimetre - area.top())
            document.drawContents(painter, area)
            for top, row in zip(tops, rows, strict=True):
                for k, (drawing, own) in enumerate(row if area.top() <= top + 1 < area.bottom() else ()):
                    corner = QPointF(k * (own.width + _GUTTER) * millimetre, top)
                    paint_figure(painter, drawing, own, QRectF(corner, QSizeF(own.width, own.height) * millimetre))
            painter.setFont(paper_font(2.6 * millimetre))
            painter.setPen(QColor("#5b6678"))
            foot = QRectF(0, area.bottom() + 7 * millimetre, size.width(), 6 * millimetre)
            painter.drawText(
                foot, painter.fontMetrics().elidedText(title, Qt.TextElideMode.ElideRight, round(0.85 * foot.width()))
            )
            painter.drawText(foot, Qt.AlignmentFlag.AlignRight, f"{page + 1} / {count}")
    return bytes(buffer.data().data())
