"""A record on A4 pages. Qt lays out the text, and the figures are then painted into the places kept for them."""

from collections.abc import Callable, Iterator, Sequence

from PySide6.QtCore import QBuffer, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QGuiApplication,
    QPainter,
    QPdfWriter,
    QTextBlock,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextOption,
)

from splinefit_gui.reporting.blocks import STYLE, Block, Plots, to_html
from splinefit_gui.ui.printing.figure import FAMILIES, paint_figure, paper_font
from splinefit_gui.ui.printing.files import INCH, pdf_writer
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
    """The lower edge of its first line."""
    return block.document().documentLayout().blockBoundingRect(block).top() + block.layout().lineAt(0).rect().bottom()


def _last_to_keep_with(block: QTextBlock) -> QTextBlock:
    """The first line after any headings; or the last of a short table that begins there."""
    while block.next().isValid() and (block.blockFormat().headingLevel() or not block.text()):
        block = block.next()
    table = QTextCursor(block).currentTable()
    if table is None:
        return block
    last_row = table.rows() - 1 if table.rows() <= _SHORT_TABLE else 2
    return table.cellAt(last_row, 0).firstCursorPosition().block()


def _break_pages(document: QTextDocument) -> None:
    """So that no heading ends a page, and no short table is split."""
    height, before = document.pageSize().height(), QTextFormat.PageBreakFlag.PageBreak_AlwaysBefore
    for block in list(_blocks(document)):
        table = QTextCursor(block).currentTable()
        starts_table = table is not None and table.firstPosition() == block.position()
        if not (starts_table or block.blockFormat().headingLevel()):
            continue
        document.pageCount()  # lays it out again
        kept_until = _foot(_last_to_keep_with(block)) + _LEAST_AFTER * height
        if kept_until // height == _foot(block) // height:  # on the same page
            continue
        if starts_table:
            table_format = table.format()
            table_format.setPageBreakPolicy(before)
            table.setFormat(table_format)
        else:
            block_format = block.blockFormat()
            block_format.setPageBreakPolicy(before)
            QTextCursor(block).setBlockFormat(block_format)


def _laid_out(html: str, pdf: QPdfWriter) -> QTextDocument:
    font = QFont(FAMILIES, 9)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    document = QTextDocument()
    document.documentLayout().setPaintDevice(pdf)
    document.setUseDesignMetrics(True)
    document.setDefaultFont(font)
    document.setDocumentMargin(0)
    wrapping = document.defaultTextOption()
    wrapping.setWrapMode(QTextOption.WrapMode.WordWrap)  # a narrow column would otherwise break inside a number
    document.setDefaultTextOption(wrapping)
    document.setDefaultStyleSheet(STYLE)
    document.setHtml(f"<body>{html}</body>")
    document.setPageSize(QSizeF(TEXT_WIDTH, _PAPER.height() - _TOP - _BOTTOM) * (pdf.resolution() / INCH))
    _break_pages(document)
    return document


def _place_for(row: list[Figure]) -> str:
    """An empty line as high as the figures. Qt takes its height in pixels of the screen."""
    _, page = row[0]
    pixels = page.height * (QGuiApplication.primaryScreen().logicalDotsPerInchY() / INCH)
    return f'<p style="line-height: {pixels:.0f}px; -qt-line-height-type: minimum">&nbsp;</p>'


def _paint_row(painter: QPainter, row: list[Figure], foot: float, millimetre: float) -> None:
    for k, (drawing, page) in enumerate(row):
        corner = QPointF(k * (page.width + _GUTTER) * millimetre, foot - page.height * millimetre)
        paint_figure(painter, drawing, page, QRectF(corner, QSizeF(page.width, page.height) * millimetre))


def _paint_footer(painter: QPainter, above: QRectF, title: str, page_number: str, millimetre: float) -> None:
    strip = QRectF(0, above.bottom() + 7 * millimetre, above.width(), 6 * millimetre)
    painter.setFont(paper_font(2.6 * millimetre))
    painter.setPen(QColor("#5b6678"))
    shortened = painter.fontMetrics().elidedText(title, Qt.TextElideMode.ElideRight, round(0.85 * strip.width()))
    painter.drawText(strip, shortened)
    painter.drawText(strip, Qt.AlignmentFlag.AlignRight, page_number)


def pdf_of(blocks: Sequence[Block], title: str, figures: Callable[[Plots], list[list[Figure]]]) -> bytes:
    buffer = QBuffer()
    pdf = pdf_writer(buffer, _PAPER, title)
    millimetre = pdf.resolution() / INCH
    rows: list[list[Figure]] = []

    def keep_places(plots: Plots) -> str:
        own = figures(plots)
        rows.extend(own)
        return "".join(map(_place_for, own))

    document = _laid_out(to_html(blocks, keep_places), pdf)
    size, count = document.pageSize(), document.pageCount()
    feet = [_foot(block) for block in _blocks(document) if block.blockFormat().lineHeight()]  # only the places have one
    with QPainter(pdf) as painter:
        for page in range(count):
            if page:
                pdf.newPage()
            area = QRectF(QPointF(0, page * size.height()), size)
            painter.resetTransform()
            painter.translate((_PAPER.width() - TEXT_WIDTH) / 2 * millimetre, _TOP * millimetre - area.top())
            document.drawContents(painter, area)
            for foot, row in zip(feet, rows, strict=True):
                if area.top() < foot <= area.bottom() + 1:
                    _paint_row(painter, row, foot, millimetre)
            _paint_footer(painter, area, title, f"{page + 1} / {count}", millimetre)
    return bytes(buffer.data().data())
