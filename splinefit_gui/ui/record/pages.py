"""A record on A4 pages. Qt lays out the text, and the figures are then painted into the places kept for them."""

from collections.abc import Callable, Iterator, Sequence

from PySide6.QtCore import QBuffer, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QGuiApplication,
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
_LEAST_AFTER = 0.01  # of a page, for what hangs below a line
_SHORT_TABLE = 14  # rows


def _blocks(document: QTextDocument) -> Iterator[QTextBlock]:
    block = document.begin()
    while block.isValid():
        yield block
        block = block.next()


def _foot(block: QTextBlock) -> float:
    """Of its first line."""
    return block.document().documentLayout().blockBoundingRect(block).top() + block.layout().lineAt(0).rect().bottom()


def _last_to_keep_with(block: QTextBlock) -> QTextBlock:
    """The first line after any headings; or the last of a short table that begins there."""
    while block.next().isValid() and (block.blockFormat().headingLevel() or not block.text()):
        block = block.next()
    table = QTextCursor(block).currentTable()
    if table is None:
        return block
    return table.cellAt(table.rows() - 1 if table.rows() <= _SHORT_TABLE else 2, 0).firstCursorPosition().block()


def _break_pages(document: QTextDocument) -> None:
    """So that no heading ends a page, and no short table is split."""
    height, before = document.pageSize().height(), QTextFormat.PageBreakFlag.PageBreak_AlwaysBefore
    for block in list(_blocks(document)):
        table = QTextCursor(block).currentTable()
        starts_table = table is not None and table.firstPosition() == block.position()
        if not (starts_table or block.blockFormat().headingLevel()):
            continue
        document.pageCount()  # lays it out again
        if (_foot(_last_to_keep_with(block)) + _LEAST_AFTER * height) // height == _foot(block) // height:
            continue
        if starts_table:
            (own := table.format()).setPageBreakPolicy(before)
            table.setFormat(own)
        else:
            (style := block.blockFormat()).setPageBreakPolicy(before)
            QTextCursor(block).setBlockFormat(style)


def pdf_of(blocks: Sequence[Block], title: str, figures: Callable[[Plots], list[list[Figure]]]) -> bytes:
    pdf, rows = pdf_writer(buffer := QBuffer(), _PAPER, title), list[list[Figure]]()
    millimetre, pixels = pdf.resolution() / 25.4, QGuiApplication.primaryScreen().logicalDotsPerInchY() / 25.4

    def places(plots: Plots) -> str:
        rows.extend(own := figures(plots))
        line = '<p style="line-height: {:.0f}px; -qt-line-height-type: minimum">&nbsp;</p>'
        return "".join(line.format(row[0][1].height * pixels) for row in own)

    document, font = QTextDocument(), QFont(FAMILIES, 9)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    document.documentLayout().setPaintDevice(pdf)
    document.setUseDesignMetrics(True)
    document.setDefaultFont(font)
    document.setDocumentMargin(0)
    document.setDefaultStyleSheet(STYLE)
    document.setHtml(f"<body>{to_html(blocks, places)}</body>")
    document.setPageSize(size := QSizeF(TEXT_WIDTH, _PAPER.height() - _TOP - _BOTTOM) * millimetre)
    _break_pages(document)
    count = document.pageCount()
    feet = [_foot(block) for block in _blocks(document) if block.blockFormat().lineHeight()]
    with QPainter(pdf) as painter:
        for page in range(count):
            if page:
                pdf.newPage()
            area = QRectF(QPointF(0, page * size.height()), size)
            painter.resetTransform()
            painter.translate((_PAPER.width() - TEXT_WIDTH) / 2 * millimetre, _TOP * millimetre - area.top())
            document.drawContents(painter, area)
            for foot, row in zip(feet, rows, strict=True):
                for k, (drawing, own) in enumerate(row if area.top() < foot <= area.bottom() + 1 else ()):
                    corner = QPointF(k * (own.width + _GUTTER) * millimetre, foot - own.height * millimetre)
                    paint_figure(painter, drawing, own, QRectF(corner, QSizeF(own.width, own.height) * millimetre))
            painter.setFont(paper_font(2.6 * millimetre))
            painter.setPen(QColor("#5b6678"))
            strip = QRectF(0, area.bottom() + 7 * millimetre, size.width(), 6 * millimetre)
            painter.drawText(
                strip, painter.fontMetrics().elidedText(title, Qt.TextElideMode.ElideRight, round(0.85 * strip.width()))
            )
            painter.drawText(strip, Qt.AlignmentFlag.AlignRight, f"{page + 1} / {count}")
    return bytes(buffer.data().data())
