"""What calamine does not tell about an OpenDocument spreadsheet."""

import io
import re
from itertools import product

from lxml import etree

from tipeline.tables.common import limits
from tipeline.tables.common.addresses import MAX_SHEET_COLUMNS, Area
from tipeline.tables.common.grid import EPOCH_1900
from tipeline.tables.common.number_formats import format_showing, has_meaning
from tipeline.tables.formats.sheet_details import Findings
from tipeline.tables.xlsx.package import Element, XlsxPackage

MAIN = "content.xml"

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_STYLE = "{urn:oasis:names:tc:opendocument:xmlns:style:1.0}"
_CALC_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][\d,.]*)(?:[.,]\d+)?")
_ERROR = re.compile(r"#[A-Z/0]+[!?]?|Err:\d+")


class OdsDetails:
    """It looks at all sheets at once, since calamine loads them all and none may be too large."""

    epoch = EPOCH_1900

    def __init__(self, package: XlsxPackage) -> None:
        self._name = package.name
        self._sheets, titles = [Findings()], []
        self._row = self._right = self._filled = 0
        self._struck: set[str | None] = set()
        tags = (f"{_TABLE}table-row", f"{_TABLE}table", f"{_STYLE}style", f"{_TABLE}table-column")
        self._columns: list[str | None] = []
        for _, element in etree.iterparse(io.BytesIO(package.read(MAIN)), tag=tags, resolve_entities=False):
            if element.tag == tags[0]:
                self._add_row(element, self._sheets[-1])
            elif element.tag == tags[2]:
                if any(each.get(f"{_STYLE}text-line-through-style", "none") != "none" for each in element):
                    self._struck.add(element.get(f"{_STYLE}name"))
            elif element.tag == tags[3]:
                count = min(
                    int(element.get(f"{_TABLE}number-columns-repeated", 1)),
                    MAX_SHEET_COLUMNS - len(self._columns),
                )
                self._columns += [element.get(f"{_TABLE}default-cell-style-name")] * count
            else:
                self._columns = []
                titles.append(element.get(f"{_TABLE}name"))
                self._sheets.append(Findings())
                self._row = self._right = self._filled = 0
            element.clear()
        settings = package.tree("settings.xml").iter("{*}config-item") if "settings.xml" in package.parts() else ()
        active = next((item.text for item in settings if "ActiveTable" in item.values()), None)
        self.active = titles.index(active) if active in titles else 0

    def findings(self, index: int) -> Findings:
        return self._sheets[index]

    def _add_row(self, row: Element, found: Findings) -> None:
        rows = range(self._row, self._row + int(row.get(f"{_TABLE}number-rows-repeated", 1)))
        self._row, left = rows.stop, 0
        for cell in row:
            columns = range(left, left := left + int(cell.get(f"{_TABLE}number-columns-repeated", 1)))
            if len(cell) or cell.get(f"{_OFFICE}value-type") or cell.get(f"{_TABLE}formula"):
                self._right, self._filled = max(self._right, columns.stop), self._filled + 1
                limits.check_sheet(self._name, rows.stop, self._right, self._filled)
                _add_cell(cell, rows, columns, found)
                if (
                    cell.get(f"{_TABLE}style-name") or next(iter(self._columns[columns[0] : left]), "")
                ) in self._struck:
                    found.struck.update(product(rows, columns))
        if row.get(f"{_TABLE}visibility") == "filter" and rows.stop <= limits.MAX_CELLS:
            found.hidden.update(rows)
            found.filters = [range(rows.stop)]


def _add_cell(cell: Element, rows: range, columns: range, found: Findings) -> None:
    down, across = (int(cell.get(f"{_TABLE}number-{way}-spanned", 1)) for way in ("rows", "columns"))
    if down * across > 1:
        found.merged.append(Area(rows[0], columns[0], rows[0] + down - 1, columns[0] + across - 1))
    formula, is_number = cell.get(f"{_TABLE}formula"), cell.get(f"{_OFFICE}value-type") in ("float", "currency")
    if cell.get(f"{_OFFICE}value-type") == "percentage":
        found.formats |= dict.fromkeys(product(rows, columns), "0%")
    if not formula and not is_number:
        return
    if not len(cell) and not cell.get(f"{_OFFICE}value-type"):
        found.uncalculated.append((rows[0], columns[0]))
    shown = "".join(text for line in cell.iterfind("{*}p") for text in line.itertext())
    if formula and (cell.get(_CALC_TYPE) == "error" or _ERROR.fullmatch(shown)):
        found.errors |= dict.fromkeys(product(rows, columns), shown)
    elif is_number and not _PLAIN_NUMBER.fullmatch(shown) and has_meaning(format_ := format_showing(shown)):
        found.formats |= dict.fromkeys(product(rows, columns), format_)
    if formula:
        found.formulas[rows[0], columns[0]] = re.sub(r"\[([^\]]*)\]", _reference, formula.partition("=")[2])


def _reference(written: re.Match[str]) -> str:
    """[.C2:.C9] is C2:C9. Where on another sheet a cell is does not matter."""
    return written[1].replace(".", "") if written[1].startswith(".") else "Other!A1"
