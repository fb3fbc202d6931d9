"""A quick look through a sheet's XML for error values, formulas without a value, and an unreasonable extent."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from lxml import etree

from tipeline.actions._tabular import limits
from tipeline.actions._tabular.addresses import address, column_number, parse_cell
from tipeline.actions._tabular.grid import listed
from tipeline.actions._tabular.xlsx.package import Element, Package
from tipeline.sdk import StepError

CLOCK = re.compile(rb"(?:TODAY|NOW)\(\)")

_SHEET_DATA = re.compile(rb"<(\w+:|)sheetData")
_CELL_ADDRESS = re.compile(rb"""\sr=["']([A-Z]+)([0-9]+)["']""")
_FAR_RIGHT = re.compile(rb' r="([A-Z]{2,3})[0-9]+"[^>]*(?<!/)>')


@dataclass
class Findings:
    errors: dict[tuple[int, int], str] = field(default_factory=dict)
    uncalculated: list[tuple[int, int]] = field(default_factory=list)
    uses_clock: bool = False


def scan(package: Package, title: str) -> Findings:
    """Parsing takes many times longer than searching the bytes, so it is done only where the search finds cause."""
    part = package.sheet_parts()[title]
    xml = package.read(part)
    prefix = found[1] if (found := _SHEET_DATA.search(xml)) else b""
    _check_extent(package.name, xml, prefix)
    distrusted = asks_for_calculation(package)
    valueless = rb"(?:[^>]*/>|[^>]*>[^<]*</%bf>)(?!\s*<%bv>[^<])" % (prefix, prefix)
    suspect = re.compile(rb"<%bf(?=[\s/>])%b" % (prefix, b"" if distrusted else valueless))
    has_formulas = re.search(rb"<%bf[\s>]" % prefix, xml) is not None
    others = (package.read(other) for other in package.sheet_parts().values() if other)
    findings = Findings(uses_clock=has_formulas and any(map(CLOCK.search, others)))
    if (has_formulas and suspect.search(xml)) or b't="e"' in xml or b"t='e'" in xml:
        tree = package.tree(part)
        for cell in formula_cells(tree):
            if distrusted or not has_value(cell):
                findings.uncalculated.append(position(cell))
        untrusted = set(findings.uncalculated)
        for cell in tree.iterfind("{*}sheetData/{*}row/{*}c[@t='e']"):
            if position(cell) not in untrusted:
                findings.errors[position(cell)] = cell.findtext("{*}v") or "#N/A"
    return findings


def asks_for_calculation(package: Package) -> bool:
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


def not_calculated(sheet: str, cells: Sequence[tuple[int, int]]) -> StepError:
    return StepError(
        f"{sheet} has formulas that are not calculated, in {listed([address(*cell) for cell in cells])}.",
        cause="No current value is stored for them, and LibreOffice is not installed or does not know the function.",
        fix="Open the workbook in Excel and save it, or install LibreOffice.",
    )


def _check_extent(name: str, xml: bytes, prefix: bytes) -> None:
    """calamine sets aside memory for every cell up to the last one, so one stray cell can ask for gigabytes."""
    last_value = max(xml.rfind(b"</%bv>" % prefix), xml.rfind(b"</%bis>" % prefix), 0)
    last = _CELL_ADDRESS.search(xml, max(xml.rfind(b"<%bc " % prefix, 0, last_value), 0), last_value)
    rows = int(last[2]) if last else 0
    if rows * limits.MAX_SHEET_COLUMNS > limits.MAX_CELLS:
        columns = {column_number(name.decode()) + 1 for name in set(_FAR_RIGHT.findall(xml))}
        limits.check_cells(name, rows, max(columns, default=1))
