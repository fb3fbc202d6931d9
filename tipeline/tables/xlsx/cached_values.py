"""Which formulas of a workbook have a value that can be trusted."""

import re
from collections.abc import Iterator

from lxml import etree

from tipeline.tables.common.addresses import parse_cell
from tipeline.tables.xlsx.package import Element, XlsxPackage

CLOCK = re.compile(rb"(?:TODAY|NOW)\(\)")


def asks_for_calculation(package: XlsxPackage) -> bool:
    """Programs that cannot calculate store a 0 or an old value, and leave this request for Excel."""
    settings = package.tree(package.main).find("{*}calcPr")
    if settings is None:
        return False
    saved_by_hand = settings.get("calcMode") == "manual" and settings.get("calcOnSave") in ("0", "false")
    unfinished = settings.get("calcCompleted") in ("0", "false")
    return saved_by_hand or unfinished or settings.get("fullCalcOnLoad") in ("1", "true")


def formula_cells(sheet: Element) -> Iterator[Element]:
    for formula in sheet.iter(etree.QName(etree.QName(sheet).namespace, "f").text):
        if (cell := formula.getparent()) is not None:
            yield cell


def has_value(cell: Element) -> bool:
    stored = cell.findtext("{*}v")
    return bool(stored) or (stored is not None and cell.get("t") == "str") or cell.find("{*}is") is not None


def position(cell: Element) -> tuple[int, int]:
    """A cell or row without an address follows the one before it."""
    row = cell.getparent()
    if cell.get("r") or row is None:
        return parse_cell(cell.get("r", ""))
    number = row.get("r") or sum(1 for _ in row.itersiblings(preceding=True)) + 1
    return int(number) - 1, row.index(cell)
