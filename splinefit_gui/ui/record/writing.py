"""Writing a record, from the window or with no display at all."""

import sys
from base64 import b64encode
from collections.abc import Callable, Sequence
from html import escape
from pathlib import Path

from PySide6.QtWidgets import QApplication
from shiboken6 import delete

from splinefit_gui.base.paths import replacing
from splinefit_gui.project.document import State
from splinefit_gui.project.record import record_of, require_record_name
from splinefit_gui.reporting.blocks import STYLE, Block, Heading, Plots, to_html
from splinefit_gui.ui.printing.figure import FAMILIES, paint_figure
from splinefit_gui.ui.printing.files import svg_of
from splinefit_gui.ui.record.pages import pdf_of
from splinefit_gui.ui.record.studio import TEXT_WIDTH, Figure, Studio

_BROWSER_STYLE = f"""
body {{ font: 10pt/1.4 {", ".join(map(repr, FAMILIES))}, sans-serif; max-width: 200mm; margin: 14mm auto; padding: 0 6mm; }}
td {{ overflow-wrap: anywhere; font-variant-numeric: tabular-nums; }}
h2, h3 {{ break-after: avoid; }}
img {{ margin-right: 1%; }}
"""


def _image(figure: Figure) -> str:
    drawing, page = figure
    svg = svg_of(page, lambda painter, area: paint_figure(painter, drawing, page, area))
    name = escape(" / ".join(quantity.name for quantity in drawing.quantities[::-1]))
    return f'<img alt="{name}" style="width:{page.width / TEXT_WIDTH:.1%}" src="data:image/svg+xml;base64,{b64encode(svg).decode()}">'


def _html_of(blocks: Sequence[Block], title: str, figures: Callable[[Plots], list[list[Figure]]]) -> bytes:
    body = to_html(blocks, lambda plots: "".join(f"<div>{''.join(map(_image, row))}</div>" for row in figures(plots)))
    head = f'<meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>{escape(title)}</title>'
    page = f"<!DOCTYPE html>\n<html><head>{head}<style>{STYLE}{_BROWSER_STYLE}</style></head>\n<body>\n{body}\n</body></html>\n"
    return page.encode(errors="replace")


def write_blocks(blocks: Sequence[Block], figures: Callable[[Plots], list[list[Figure]]], path: str) -> None:
    title = next(block.text for block in blocks if isinstance(block, Heading))
    content = (pdf_of if Path(path).suffix.lower() == ".pdf" else _html_of)(blocks, title, figures)
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def write_record(state: State, blocks: Sequence[Block], path: str) -> None:
    """`blocks` are those of `record_of`, which can be worked out on any thread."""
    studio = Studio(state)
    try:
        write_blocks(blocks, lambda plots: studio.figures(plots.subject), path)
    finally:
        studio.session.close()
        delete(studio)


def write_without_window(state: State, path: str) -> None:
    require_record_name(path)
    if QApplication.instance() is None:  # elsewhere than on Linux, only the system's own platform knows the fonts
        QApplication(["splinefit", "-platform", "offscreen"] if sys.platform == "linux" else ["splinefit"])
    write_record(state, record_of(state), path)
