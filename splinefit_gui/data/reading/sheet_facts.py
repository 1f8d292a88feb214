"""What an .xlsx or .ods file says of its sheets, and the library that reads their cells does not pass on."""

import re
import zipfile
from collections.abc import Sequence
from typing import NamedTuple
from xml.etree import ElementTree

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.data.reading.options import MOST_SHEET_CELLS, require_at_most

_EXTENT = re.compile(rb'<(?:\w+:)?dimension ref="(?:\w+:)?([A-Z]{1,3})([0-9]{1,10})"')
_HIDDEN_ROW = re.compile(rb'<row [^>]*hidden="(?:1|true)"')
_UNCALCULATED = re.compile(rb'<c r="([A-Z]+)([0-9]+)"(?![^>]*t="str")[^>]*><f[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>')
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_SMALL_SHEET = 2_000_000  # cells


Place = tuple[int, int]


class SheetFacts(NamedTuple):
    hidden_rows: int = 0
    uncalculated: Sequence[Place] = ()  # rows and columns, from 0
    merged: Sequence[tuple[Place, Place]] = ()  # first and last cells, where the library does not give them


def _column_number(letters: bytes) -> int:
    return int(sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters))))


def _require_compact(name: str, xml: bytes) -> None:
    """A sheet is loaded as a full rectangle, so one cell in a far corner could exhaust the memory."""
    if extent := _EXTENT.search(xml[:8192]):
        cells = _column_number(extent[1]) * int(extent[2])
        require_at_most(cells, MOST_SHEET_CELLS, tr("cells"))
        if cells > max(_SMALL_SHEET, len(xml)):
            message = tr(
                "The sheet “{name}” is nearly empty, but reaches to cell {cell}. Delete the stray cells there.",
                name=name,
                cell=(extent[1] + extent[2]).decode(),
            )
            raise InputError(message)


def _facts(name: str, xml: bytes) -> SheetFacts:
    _require_compact(name, xml)
    cells = _UNCALCULATED.findall(xml) if b"<f" in xml else ()
    hidden = len(_HIDDEN_ROW.findall(xml)) if b" hidden=" in xml else 0
    return SheetFacts(hidden, [(int(line) - 1, _column_number(letters) - 1) for letters, line in cells])


def _open_document_sheet(sheet: ElementTree.Element) -> SheetFacts:
    merged, hidden, line = [], 0, 0
    for row in sheet.iter(_ODS + "table-row"):
        place, count = 0, int(row.get(_ODS + "number-rows-repeated", 1))
        for cell in row:
            if (height := int(cell.get(_ODS + "number-rows-spanned", 1))) > 1:
                merged.append(((line, place), (line + height - 1, place)))
            place += int(cell.get(_ODS + "number-columns-repeated", 1))
        hidden += count * (row.get(_ODS + "visibility", "visible") != "visible")
        line += count
    return SheetFacts(hidden, merged=merged)


def _open_document_facts(xml: bytes) -> dict[str, SheetFacts]:
    if b"rows-spanned" not in xml and b":visibility=" not in xml:
        return {}
    sheets = ElementTree.fromstring(xml).iter(_ODS + "table")
    return {sheet.get(_ODS + "name", ""): _open_document_sheet(sheet) for sheet in sheets}


def sheet_facts(archive: zipfile.ZipFile) -> dict[str, SheetFacts]:
    """By the sheets' names. Other kinds of workbook give nothing."""
    if "content.xml" in archive.namelist():
        return _open_document_facts(archive.read("content.xml"))
    if "xl/workbook.xml" not in archive.namelist():
        return {}
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    members = {link.get("Id"): "xl/" + link.get("Target", "").removeprefix("/").removeprefix("xl/") for link in links}
    facts = {}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        if members.get(link) in archive.namelist():
            facts[sheet.attrib["name"]] = _facts(sheet.attrib["name"], archive.read(members[link]))
    return facts
