"""A document as a list of blocks, and as HTML that both browsers and Qt lay out. All text is escaped here."""

from collections.abc import Callable, Collection, Sequence
from html import escape
from typing import Any, NamedTuple


class Heading(NamedTuple):
    text: str
    level: int = 2


class Paragraph(NamedTuple):
    text: str
    style: str = ""  # muted or code; or good, warning or bad for a tinted box


class Grid(NamedTuple):
    """Without `headings`, the first cell of each row is its label."""

    rows: Sequence[Sequence[str]]
    headings: Sequence[str] = ()
    flagged: Collection[int] = ()  # rows to be tinted


class Plots(NamedTuple):
    """The place of some figures. Only the window can draw them, so this says what they are to show."""

    subject: Any


Block = Heading | Paragraph | Grid | Plots

STYLE = """
body { color: #1b2330; }
h1 { font-size: 20pt; font-weight: 600; margin-top: 0; margin-bottom: 2px; }
h2 { font-size: 13pt; font-weight: 600; color: #1d4ed8; margin-top: 22px; margin-bottom: 6px; }
h3 { font-size: 10pt; font-weight: 600; margin-top: 16px; margin-bottom: 4px; }
p { margin-top: 4px; margin-bottom: 4px; white-space: pre-wrap; }
table { border-collapse: collapse; margin-top: 4px; margin-bottom: 4px; }
th, td { padding: 3px 12px 3px 0; text-align: left; vertical-align: top; }
th { font-weight: 600; border-bottom: 1px solid #1b2330; }
td.cell, td.label { border-bottom: 1px solid #e3e7ee; }
td.label, p.muted { color: #5b6678; }
td.good, td.warning, td.bad, td.code { padding: 8px 10px; white-space: pre-wrap; }
td.good { background-color: #e2f5e9; }
td.warning { background-color: #fdf1d7; }
td.bad { background-color: #fde5e7; }
td.code { background-color: #f3f5f8; font-family: Consolas, Menlo, 'Liberation Mono', 'DejaVu Sans Mono', monospace; font-size: 8pt; }
table.wide td, table.wide th { font-size: 7pt; padding: 2px 5px 2px 0; }
"""
_MOST_PLAIN_COLUMNS = 7


def _grid(grid: Grid) -> str:
    def cell(k: int, text: str) -> str:
        opening = '<td class="cell">' if k or grid.headings else '<td class="label" width="30%">'
        return f"{opening}{escape(text)}</td>"

    head = "".join(f'<th align="left">{escape(text)}</th>' for text in grid.headings)
    body = ""
    for position, row in enumerate(grid.rows):
        body += '<tr bgcolor="#fdf1d7">' if position in grid.flagged else "<tr>"
        body += "".join(cell(*each) for each in enumerate(row)) + "</tr>"
    kind = "wide" if len(grid.headings) > _MOST_PLAIN_COLUMNS else "plain"
    return f'<table class="{kind}" width="100%">{head and f"<thead><tr>{head}</tr></thead>"}{body}</table>'


def _paragraph(paragraph: Paragraph) -> str:
    text, style = escape(paragraph.text).replace("\n", "<br>"), paragraph.style
    if style in ("", "muted"):
        return f'<p class="{style}">{text}</p>'
    return f'<table width="100%"><tr><td class="{style}">{text}</td></tr></table>'


def to_html(blocks: Sequence[Block], figures: Callable[[Plots], str]) -> str:
    parts = []
    for block in blocks:
        if isinstance(block, Heading):
            parts.append(f"<h{block.level}>{escape(block.text)}</h{block.level}>")
        elif isinstance(block, Plots):
            parts.append(figures(block))
        else:
            parts.append(_grid(block) if isinstance(block, Grid) else _paragraph(block))
    return "\n".join(parts)
