"""The cells of one sheet, changed within its XML."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from lxml import etree

from tipeline.actions._tabular.addresses import Area, address, find_area, parse_area
from tipeline.actions._tabular.cells import serial, storable
from tipeline.actions._tabular.xlsx import formulas
from tipeline.actions._tabular.xlsx.package import Element, Package, damaged, detach
from tipeline.actions._tabular.xlsx.scanning import formula_cells, has_value, position
from tipeline.actions._tabular.xlsx.styles import Styles
from tipeline.actions._tabular.xlsx.tables import ExcelTable
from tipeline.sdk import DataError, Value, display

_NOT_IN_XML = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_SPACE = "{http://www.w3.org/XML/1998/namespace}space"


@dataclass(eq=False)
class Formula:
    cell: Element
    text: str
    area: Area
    """The cells that it fills: more than its own only for an array formula."""


class Sheet:
    def __init__(self, package: Package, styles: Styles, title: str, part: str) -> None:
        self.package = package
        self.styles = styles
        self.title = title
        self.part = part
        self.written: dict[tuple[int, int], Value] = {}
        """What was put into cells since the file was opened."""
        self.changed: set[tuple[int, int]] = set()
        """The cells whose effect on formulas is still to be worked out."""
        self._cells: dict[int, dict[int, Element]] = {}
        self._was_reset = False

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

    def formula_over(self, row: int, column: int) -> Formula | None:
        return self.formulas.get((row, column)) or next((f for f in self._arrays if f.area.holds(row, column)), None)

    def cell(self, row: int, column: int) -> Element | None:
        return self._cells_of(row).get(column) if row in self._rows else None

    def style(self, row: int, column: int) -> int:
        """That of the cell, or else of its row or column."""
        if (cell := self.cell(row, column)) is not None:
            return int(cell.get("s", 0))
        if row in self._rows and self._rows[row].get("customFormat") in ("1", "true"):
            return int(self._rows[row].get("s", 0))
        return next((style for first, last, style in self._column_styles if first <= column <= last), 0)

    def filled(self) -> Iterator[tuple[int, int]]:
        """The cells that hold a value or a formula, from the last row up."""
        for row in reversed(self._row_numbers):
            for column, cell in self._cells_of(row).items():
                if has_value(cell) or cell.find("{*}f") is not None:
                    yield row, column

    def write(self, row: int, column: int, value: Value, style: int | None = None) -> None:
        """Text is always stored as text, whatever it begins with."""
        value = storable(value)
        if value is None and not style and self.cell(row, column) is None:
            return
        style = self.styles.suited(self.style(row, column) if style is None else style, value)
        cell = self._emptied(row, column, value, style)
        if isinstance(value, str):
            cell.set("t", "inlineStr")
            text = etree.SubElement(etree.SubElement(cell, self._tag("is")), self._tag("t"))
            text.text = _NOT_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
            if value != value.strip():
                text.set(_SPACE, "preserve")
        elif isinstance(value, bool):
            self.store(row, column, "b", str(int(value)))
        elif value is not None:
            number = serial(value, self.package.epoch) if isinstance(value, date) else value
            etree.SubElement(cell, self._tag("v")).text = repr(number).removesuffix(".0")

    def write_all(self, cells: list[tuple[int, int, Value]]) -> None:
        """All of them, or none if one is refused."""
        for row, column, value in cells:
            self._check_writable(row, column, storable(value))
        for row, column, value in cells:
            self.write(row, column, value)

    def write_formula(self, row: int, column: int, text: str, style: int | None = None) -> None:
        cell = self._emptied(row, column, f"={text}", self.style(row, column) if style is None else style)
        etree.SubElement(cell, self._tag("f")).text = text
        self.formulas[row, column] = Formula(cell, text, Area(row, column, row, column))

    def store(self, row: int, column: int, kind: str | None, text: str | None) -> None:
        """Set the value that is kept for a formula, or with None take it away."""
        self.package.edit(self.part)
        cell = self._made(row, column)
        cell.attrib.pop("t", None)
        cell.attrib.pop("vm", None)
        for old in list(cell.iterchildren("{*}v", "{*}is")):
            cell.remove(old)
        if text is not None:
            cell.insert(len(cell.findall("{*}f")), value := cell.makeelement(self._tag("v")))
            value.text = text
            if kind:
                cell.set("t", kind)

    def clear(self, area: Area) -> None:
        """Styles stay. An array formula goes if all of it is in the area."""
        self._arrays[:] = [f for f in self._arrays if not (area.holds(*f.area[:2]) and area.holds(*f.area[2:]))]
        self.write_all([(*cell, None) for cell in self._within(area) if len(self._made(*cell))])

    def reset(self) -> None:
        """Take away all values, and the merges, links and hidden rows that belonged to them."""
        for element in list(self.package.edit(self.part).iterchildren("{*}mergeCells", "{*}hyperlinks")):
            detach(element)
        self._merged.clear()
        for row in self._rows.values():
            row.attrib.pop("hidden", None)
        self.clear(parse_area("A:XFD"))
        self._was_reset = True

    def update_extent(self) -> None:
        """Some readers look no further than the extent that a sheet declares."""
        declared = self.package.edit(self.part).find("{*}dimension")
        while self._was_reset and len(self._row_numbers) > 1 and self._is_emptied(self._row_numbers[-1]):
            self._cells.pop(self._row_numbers[-1])
            detach(self._rows.pop(self._row_numbers.pop()))
        if declared is not None:
            old = find_area(declared.get("ref", "")) or Area(0, 0, 0, 0)
            rows, columns = zip(old[:2], old[2:], *self.changed, strict=True)
            bottom = self._row_numbers[-1] if self._was_reset and self._row_numbers else max(rows)
            declared.set("ref", str(Area(min(*rows, bottom), min(columns), bottom, max(columns))))

    def _is_emptied(self, row: int) -> bool:
        """What is left of a longer table would read as rows without values in other programs."""
        cells = self._cells_of(row)
        return any((row, column) in self.written for column in cells) and not any(map(len, cells.values()))

    def _within(self, area: Area) -> Iterator[tuple[int, int]]:
        numbers = self._row_numbers
        for row in numbers[bisect_left(numbers, area.top) : bisect_left(numbers, area.bottom + 1)]:
            yield from ((row, column) for column in self._cells_of(row) if area.left <= column <= area.right)

    def _emptied(self, row: int, column: int, value: Value, style: int) -> Element:
        self._check_writable(row, column, value)
        if (old := self.formulas.get((row, column))) is not None:
            self._unshare(old)
            del self.formulas[row, column]
        self.package.edit(self.part)
        cell = self._made(row, column)
        cell.clear()
        cell.set("r", address(row, column))
        if style:
            cell.set("s", str(style))
        self.written[row, column] = value
        self.changed.add((row, column))
        return cell

    def _check_writable(self, row: int, column: int, value: Value) -> None:
        name = address(row, column)

        def refusal(what: str, fix: str) -> DataError:
            return DataError(f"{name} on the sheet “{self.title}” is {what}.", fix=fix)

        for formula in self._arrays:
            if formula.area.holds(row, column):
                raise refusal(f"part of the array formula in {formula.area}", "Clear that whole range first.")
        for area in self._merged.get(row, ()):
            if value is not None and area.holds(row, column) and (row, column) != area[:2]:
                raise refusal(f"hidden in the merged cells {area}", f"Write to {address(*area[:2])}, or unmerge them.")
        for table in self.tables:
            if table.heading_at(row, column) not in (None, display(value)):
                raise refusal(f"a heading of the Excel table “{table.name}”", "Rename the column in Excel.")

    def _unshare(self, formula: Formula) -> None:
        """Cells that were filled from one formula store it once. Before that one goes, each gets its own."""
        element = next(formula.cell.iterfind("{*}f"))
        if element.get("t") == "shared" and element.text:
            group = element.get("si")
            for place in self._within(parse_area(element.get("ref") or "A:XFD")):
                other = self._made(*place).find("{*}f")
                if other is not None and other.get("t") == "shared" and other.get("si") == group:
                    other.attrib.clear()
                    other.text = self.formulas[place].text

    def _made(self, row: int, column: int) -> Element:
        """Excel insists that rows and cells are in order."""
        name = address(row, column)
        if row not in self._rows:
            at = bisect_left(self._row_numbers, row)
            self._rows[row] = etree.SubElement(self._data, self._tag("row"), r=str(row + 1))
            if at < len(self._row_numbers):
                self._rows[self._row_numbers[at]].addprevious(self._rows[row])
            self._row_numbers.insert(at, row)
        cells = self._cells_of(row)
        if column not in cells:
            following = min(filter(column.__lt__, cells), default=None)
            cells[column] = etree.SubElement(self._rows[row], self._tag("c"), r=name)
            if following is not None:
                cells[following].addprevious(cells[column])
            self._rows[row].attrib.pop("spans", None)
        return cells[column]

    def _cells_of(self, row: int) -> dict[int, Element]:
        if row not in self._cells:
            self._cells[row] = {position(cell)[1]: cell for cell in self._rows[row].iterchildren("{*}c")}
            for column, cell in self._cells[row].items():
                cell.set("r", address(row, column))
        return self._cells[row]

    @cached_property
    def _data(self) -> Element:
        data = self.package.tree(self.part).find("{*}sheetData")
        if data is None:
            raise damaged(self.package.name, f"The sheet “{self.title}” has no cells.")
        return data

    @cached_property
    def _rows(self) -> dict[int, Element]:
        rows, number = {}, 0
        for row in self._data.iterchildren("{*}row"):
            number = int(row.get("r") or number + 1)
            row.set("r", str(number))
            rows[number - 1] = row
        return rows

    @cached_property
    def _row_numbers(self) -> list[int]:
        return sorted(self._rows)

    @cached_property
    def _arrays(self) -> list[Formula]:
        return [formula for formula in self.formulas.values() if formula.area[:2] != formula.area[2:]]

    @cached_property
    def _merged(self) -> dict[int, list[Area]]:
        by_row: dict[int, list[Area]] = {}
        for merge in self.package.tree(self.part).iterfind("{*}mergeCells/{*}mergeCell"):
            area = parse_area(merge.get("ref", ""))
            for row in range(area.top, area.bottom + 1):
                by_row.setdefault(row, []).append(area)
        return by_row

    @cached_property
    def _column_styles(self) -> list[tuple[int, int, int]]:
        columns = self.package.tree(self.part).iterfind("{*}cols/{*}col")
        return [(int(c.get("min", 1)) - 1, int(c.get("max", 1)) - 1, int(c.get("style", 0))) for c in columns]

    @cached_property
    def _namespace(self) -> str | None:
        return etree.QName(self._data).namespace

    def _tag(self, name: str) -> str:
        return f"{{{self._namespace}}}{name}"
