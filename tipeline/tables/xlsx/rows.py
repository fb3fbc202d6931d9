"""The row and cell elements of a sheet's XML, found by their place and kept in order, as Excel insists."""

from bisect import bisect_left
from collections.abc import Iterator

from lxml import etree

from tipeline.tables.common.addresses import MAX_SHEET_COLUMNS, Area, address
from tipeline.tables.xlsx.cached_values import position
from tipeline.tables.xlsx.package import Element, detach


def is_full_width(area: Area) -> bool:
    return area.left == 0 and area.right == MAX_SHEET_COLUMNS - 1


class SheetRows:
    def __init__(self, data: Element) -> None:
        self._data = data
        self._namespace = etree.QName(data).namespace
        self._cells: dict[int, dict[int, Element]] = {}
        self.elements: dict[int, Element] = {}
        number = 0
        for row in data.iterchildren("{*}row"):
            number = int(row.get("r") or number + 1)
            row.set("r", str(number))
            self.elements[number - 1] = row
        self.numbers = sorted(self.elements)

    def tag(self, name: str) -> str:
        return f"{{{self._namespace}}}{name}"

    def cells(self, row: int) -> dict[int, Element]:
        if row not in self.elements:
            return {}
        if row not in self._cells:
            self._cells[row] = {position(cell)[1]: cell for cell in self.elements[row].iterchildren("{*}c")}
            for column, cell in self._cells[row].items():
                cell.set("r", address(row, column))
        return self._cells[row]

    def between(self, top: int, bottom: int) -> list[int]:
        return self.numbers[bisect_left(self.numbers, top) : bisect_left(self.numbers, bottom + 1)]

    def within(self, area: Area) -> Iterator[tuple[int, int]]:
        for row in self.between(area.top, area.bottom):
            yield from ((row, column) for column in self.cells(row) if area.left <= column <= area.right)

    def made(self, row: int, column: int) -> Element:
        cell = self.cells(row).get(column)
        if cell is None:
            name = address(row, column)
            cell = etree.SubElement(self._made_row(row), self.tag("c"), r=name)
            self._place(row, column, cell)
        return cell

    def drop(self, area: Area) -> None:
        """Takes cells out with their styles, and the rows that are then left without any."""
        for row, column in list(self.within(area)):
            detach(self._cells[row].pop(column))
        rows = self.between(area.top, area.bottom)
        for row in rows:
            if not self.cells(row):
                del self._cells[row]
                detach(self.elements.pop(row))
        start = bisect_left(self.numbers, area.top)
        self.numbers[start : start + len(rows)] = [row for row in rows if row in self.elements]

    def move(self, area: Area, down: int) -> None:
        """Of an area that reaches the bottom of the sheet, to where there are no cells. Whole rows keep heights."""
        if not is_full_width(area):
            cells = [(row, column, self._cells[row].pop(column)) for row, column in list(self.within(area))]
            for row, column, cell in cells:
                cell.set("r", address(row + down, column))
                self._made_row(row + down).append(cell)
                self._place(row + down, column, cell)
            return
        rows = self.between(area.top, area.bottom)
        for row in rows:
            for column, cell in self.cells(row).items():
                cell.set("r", address(row + down, column))
        for row, element, its_cells in [(row, self.elements.pop(row), self._cells.pop(row)) for row in rows]:
            element.set("r", str(row + down + 1))
            self.elements[row + down], self._cells[row + down] = element, its_cells
        self.numbers[len(self.numbers) - len(rows) :] = [row + down for row in rows]

    def _made_row(self, row: int) -> Element:
        if row not in self.elements:
            at = bisect_left(self.numbers, row)
            self.elements[row] = etree.SubElement(self._data, self.tag("row"), r=str(row + 1))
            self._cells[row] = {}
            if at < len(self.numbers):
                self.elements[self.numbers[at]].addprevious(self.elements[row])
            self.numbers.insert(at, row)
        self.cells(row)
        return self.elements[row]

    def _place(self, row: int, column: int, last_child: Element) -> None:
        cells = self._cells[row]
        if (following := min(filter(column.__lt__, cells), default=None)) is not None:
            cells[following].addprevious(last_child)
        cells[column] = last_child
        self.elements[row].attrib.pop("spans", None)
