"""The cells of one sheet, changed within its XML."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from functools import cached_property

from lxml import etree

from tipeline.sdk import DataError, Value, display
from tipeline.tables.common.addresses import Area, address, find_area, parse_area
from tipeline.tables.common.stored_values import serial, storable
from tipeline.tables.xlsx import formulas
from tipeline.tables.xlsx.cached_values import formula_cells, has_value, position
from tipeline.tables.xlsx.cell_formula import Formula
from tipeline.tables.xlsx.package import Element, XlsxPackage, damaged, detach
from tipeline.tables.xlsx.rows import SheetRows
from tipeline.tables.xlsx.styles import Styles
from tipeline.tables.xlsx.tables import ExcelTable

_NOT_IN_XML = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_SPACE = "{http://www.w3.org/XML/1998/namespace}space"


class Sheet:
    def __init__(self, package: XlsxPackage, styles: Styles, title: str, part: str) -> None:
        self.package = package
        self.styles = styles
        self.title = title
        self.part = part
        self.written: dict[tuple[int, int], Value] = {}
        """What was put into cells since the file was opened."""
        self.changed: set[tuple[int, int]] = set()
        """The cells whose effect on formulas is still to be worked out."""
        self.recent: set[tuple[int, int]] = set()
        """The cells written since a row was last appended."""
        self.has_moved_cells = False

    @cached_property
    def formulas(self) -> dict[tuple[int, int], Formula]:
        if not re.search(rb"[<:]f[\s>/]", self.package.read(self.part)):
            return {}  # A sheet that is not edited either then need not be parsed.
        found = {}
        shared: dict[str | None, tuple[str, int, int]] = {}
        for cell in formula_cells(self.package.tree(self.part)):
            element, (row, column) = next(cell.iterfind("{*}f")), position(cell)
            text, area = element.text or "", Area(row, column, row, column)
            if element.get("t") == "shared":
                first, top, left = shared.setdefault(element.get("si"), (text, row, column))
                text = text or formulas.shifted(first, row - top, column - left)
            elif element.get("ref"):
                area = parse_area(element.get("ref", ""))
            found[row, column] = Formula(cell, text, area)
        return found

    @cached_property
    def tables(self) -> list[ExcelTable]:
        return [ExcelTable(self.package, part) for part in self.package.related(self.part, "table")]

    @cached_property
    def rows(self) -> SheetRows:
        data = self.package.tree(self.part).find("{*}sheetData")
        if data is None:
            raise damaged(self.package.name, f"The sheet “{self.title}” has no cells.")
        return SheetRows(data)

    @cached_property
    def blocks(self) -> list[Formula]:
        """The array formulas that fill several cells."""
        return [formula for formula in self.formulas.values() if formula.is_block]

    @cached_property
    def merged(self) -> dict[int, list[Area]]:
        """By row."""
        by_row: dict[int, list[Area]] = {}
        for merge in self.package.tree(self.part).iterfind("{*}mergeCells/{*}mergeCell"):
            area = parse_area(merge.get("ref", ""))
            for row in range(area.top, area.bottom + 1):
                by_row.setdefault(row, []).append(area)
        return by_row

    def forget_merged(self) -> None:
        """After the merged ranges were changed in the XML."""
        self.__dict__.pop("merged", None)

    def formula_over(self, row: int, column: int) -> Formula | None:
        return self.formulas.get((row, column)) or next((f for f in self.blocks if f.area.holds(row, column)), None)

    def cell(self, row: int, column: int) -> Element | None:
        return self.rows.cells(row).get(column)

    def style(self, row: int, column: int) -> int:
        """That of the cell, or else of its row or column."""
        if (cell := self.cell(row, column)) is not None:
            return int(cell.get("s", 0))
        element = self.rows.elements.get(row)
        if element is not None and element.get("customFormat") in ("1", "true"):
            return int(element.get("s", 0))
        return next((style for first, last, style in self._column_styles if first <= column <= last), 0)

    def is_filled(self, row: int, column: int) -> bool:
        cell = self.cell(row, column)
        return cell is not None and (has_value(cell) or cell.find("{*}f") is not None)

    def filled(self, area: Area | None = None) -> Iterator[tuple[int, int]]:
        """The cells that hold a value or a formula, from the last row up."""
        for row in reversed(self.rows.between(area.top, area.bottom) if area else self.rows.numbers):
            for column in self.rows.cells(row):
                if (area is None or area.left <= column <= area.right) and self.is_filled(row, column):
                    yield row, column

    def labels(self, row: int, column: int) -> list[str]:
        """The typed texts to the left of a cell or, without any, the one above it."""
        left = [self._text(row, at) for _, at in self.filled(Area(row, 0, row, column))]
        return list(filter(None, left)) or [self._text(row - 1, column)]

    def _text(self, row: int, column: int) -> str:
        cell = self.cell(row, column)
        if cell is not None and cell.get("t") == "s":
            return "".join(self._shared_texts[int(cell.findtext("{*}v", "0"))].itertext("{*}t"))
        return "" if cell is None else "".join(cell.itertext("{*}t"))

    @cached_property
    def _shared_texts(self) -> list[Element]:
        parts = self.package.related(self.package.main, "sharedStrings")
        return [text for part in parts for text in self.package.tree(part).iterfind("{*}si")]

    def write(self, row: int, column: int, value: Value, style: int | None = None) -> None:
        """Text is always stored as text, whatever it begins with."""
        value = storable(value)
        if value is None and not style and self.cell(row, column) is None:
            return
        style = self.styles.suited(self.style(row, column) if style is None else style, value)
        cell = self._emptied(row, column, value, style)
        if isinstance(value, str):
            cell.set("t", "inlineStr")
            text = etree.SubElement(etree.SubElement(cell, self.rows.tag("is")), self.rows.tag("t"))
            text.text = _NOT_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
            if value != value.strip():
                text.set(_SPACE, "preserve")
        elif isinstance(value, bool):
            self.store(row, column, "b", str(int(value)))
        elif value is not None:
            number = serial(value, self.package.epoch) if isinstance(value, date | timedelta) else value
            etree.SubElement(cell, self.rows.tag("v")).text = repr(number).removesuffix(".0")

    def write_all(self, cells: list[tuple[int, int, Value]]) -> None:
        """All of them, or none if one is refused."""
        for row, column, value in cells:
            self._check_writable(row, column, storable(value))
        for row, column, value in cells:
            self.write(row, column, value)

    def write_formula(
        self,
        row: int,
        column: int,
        text: str,
        style: int | None = None,
        *,
        array: bool = False,
        mark: str | None = None,
    ) -> None:
        """`mark` is the number under which the workbook describes dynamic arrays."""
        old = self.formulas.get((row, column))
        if old is not None and old.is_block and old.is_dynamic:
            self.clear(old.area)
        cell = self._emptied(row, column, f"={text}", self.style(row, column) if style is None else style)
        element = etree.SubElement(cell, self.rows.tag("f"))
        element.text = text
        if array or mark:
            element.attrib.update({"t": "array", "ref": address(row, column)})
        if mark:
            cell.set("cm", mark)
        self.formulas[row, column] = Formula(cell, text, Area(row, column, row, column))

    def reword(self, formula: Formula, text: str) -> None:
        self.package.edit(self.part)
        self._unshare(formula)
        formula.text = formula.element.text = text
        formula.__dict__.pop("lowest_row", None)

    def refit(self, formula: Formula, area: Area) -> None:
        """Has an array formula fill other cells, which get no values yet."""
        for row, column in formula.area.cells():
            self.store(row, column, None, None)
        self.blocks[:] = [block for block in self.blocks if block is not formula]
        formula.area = area
        formula.element.set("ref", area.short())
        if formula.is_block:
            self.blocks.append(formula)
            self.rows.made(area.bottom, area.right)

    def store(self, row: int, column: int, kind: str | None, text: str | None) -> None:
        """Set the value that is kept for a formula, or with None take it away."""
        self.package.edit(self.part)
        cell = self.rows.made(row, column)
        cell.attrib.pop("t", None)
        cell.attrib.pop("vm", None)
        for old in list(cell.iterchildren("{*}v", "{*}is")):
            cell.remove(old)
        if text is not None:
            cell.insert(len(cell.findall("{*}f")), value := cell.makeelement(self.rows.tag("v")))
            value.text = text
            if kind:
                cell.set("t", kind)

    def clear(self, area: Area) -> None:
        """Styles stay. An array formula goes if all of it is in the area."""
        self.blocks[:] = [f for f in self.blocks if not (area.holds(*f.area[:2]) and area.holds(*f.area[2:]))]
        self.write_all([(*cell, None) for cell in self.rows.within(area) if len(self.rows.made(*cell))])

    def reset(self) -> None:
        """Take away all values, and the merges, links and hidden rows that belonged to them."""
        for element in list(self.package.edit(self.part).iterchildren("{*}mergeCells", "{*}hyperlinks")):
            detach(element)
        self.forget_merged()
        for row in self.rows.elements.values():
            row.attrib.pop("hidden", None)
        self.clear(parse_area("A:XFD"))

    def move(self, area: Area, down: int) -> None:
        """Only the cells. What refers to them is the caller's to change."""
        self.package.edit(self.part)
        self.has_moved_cells = True
        cells = list(self.rows.within(area))
        for cell in filter(self.formulas.__contains__, cells):
            self._unshare(self.formulas[cell])
        moved = [self.formulas.pop(cell) for cell in cells if cell in self.formulas]
        self.rows.move(area, down)
        self.written |= {
            (row + down, at): self.written.pop((row, at)) for row, at in cells if (row, at) in self.written
        }
        self.changed |= {(row + down, column) for row, column in cells if (row, column) in self.changed}
        for formula in moved:
            formula.area = formula.area._replace(top=formula.area.top + down, bottom=formula.area.bottom + down)
            if formula.element.get("ref"):
                formula.element.set("ref", formula.area.short())
            self.formulas[formula.area[:2]] = formula

    def update_extent(self) -> None:
        """Some readers look no further than the extent that a sheet declares."""
        declared = self.package.edit(self.part).find("{*}dimension")
        if declared is not None:
            old = find_area(declared.get("ref", "")) or Area(0, 0, 0, 0)
            rows, columns = zip(old[:2], old[2:], *self.changed, *(f.area[2:] for f in self.blocks), strict=True)
            bottom = max(self.rows.numbers[-1:], default=0)
            declared.set("ref", str(Area(min(*rows, bottom), min(columns), bottom, max(columns))))

    def _emptied(self, row: int, column: int, value: Value, style: int) -> Element:
        self._check_writable(row, column, value)
        if (old := self.formulas.get((row, column))) is not None:
            self._unshare(old)
            del self.formulas[row, column]
        self.package.edit(self.part)
        cell = self.rows.made(row, column)
        cell.clear()
        cell.set("r", address(row, column))
        if style:
            cell.set("s", str(style))
        self.written[row, column] = value
        self.changed.add((row, column))
        self.recent.add((row, column))
        return cell

    def _check_writable(self, row: int, column: int, value: Value) -> None:
        name = address(row, column)

        def refusal(what: str, fix: str) -> DataError:
            return DataError(f"{name} on the sheet “{self.title}” is {what}.", fix=fix)

        for formula in self.blocks:
            if formula.area.holds(row, column):
                raise refusal(f"part of the array formula in {formula.area}", "Clear that whole range first.")
        for area in self.merged.get(row, ()):
            if value is not None and area.holds(row, column) and (row, column) != area[:2]:
                raise refusal(f"hidden in the merged cells {area}", f"Write to {address(*area[:2])}, or unmerge them.")
        for table in self.tables:
            if table.heading_at(row, column) not in (None, display(value)):
                raise refusal(f"a heading of the Excel table “{table.name}”", "Rename the column in Excel.")

    def _unshare(self, formula: Formula) -> None:
        """Cells that were filled from one formula store it once. Before one of them changes, each gets its own."""
        if formula.element.get("t") == "shared":
            for other in self.formulas.values():
                if (element := other.element).get("t") == "shared":
                    element.attrib.clear()
                    element.text = other.text

    @cached_property
    def _column_styles(self) -> list[tuple[int, int, int]]:
        columns = self.package.tree(self.part).iterfind("{*}cols/{*}col")
        return [(int(c.get("min", 1)) - 1, int(c.get("max", 1)) - 1, int(c.get("style", 0))) for c in columns]
