"""A range formatted as a table in Excel. Its part must agree with the cells, or Excel calls the file damaged."""

import re

from tipeline.tables.common.addresses import Area, parse_area
from tipeline.tables.xlsx.package import XlsxPackage, add_child, detach


class ExcelTable:
    def __init__(self, package: XlsxPackage, part: str) -> None:
        self._package = package
        self.part = part
        root = package.tree(part)
        self.name = root.get("displayName", "")
        self.area = parse_area(root.get("ref", ""))
        self.has_headings = root.get("headerRowCount") != "0"
        self.has_totals = root.get("totalsRowCount", "0") != "0"
        self.columns = [
            re.sub("_x([0-9a-fA-F]{4})_", lambda code: chr(int(code[1], 16)), column.get("name", ""))
            for column in root.iterfind("{*}tableColumns/{*}tableColumn")
        ]

    def heading_at(self, row: int, column: int) -> str | None:
        is_heading = self.has_headings and row == self.area.top and self.area.holds(row, column)
        return self.columns[column - self.area.left] if is_heading else None

    def column_formula(self, column: int) -> tuple[str, bool] | None:
        """The formula of a calculated column as it stands in the first row, and whether it is an array formula."""
        if not self.area.left <= column <= self.area.right:
            return None
        entry = self._package.tree(self.part).findall("{*}tableColumns/{*}tableColumn")[column - self.area.left]
        formula = entry.find("{*}calculatedColumnFormula")
        return (formula.text, formula.get("array") in ("1", "true")) if formula is not None and formula.text else None

    def forget_formula(self, column: int) -> None:
        if self.column_formula(column):
            entry = self._package.edit(self.part).findall("{*}tableColumns/{*}tableColumn")[column - self.area.left]
            detach(next(entry.iterfind("{*}calculatedColumnFormula")))

    def add_column(self, name: str) -> None:
        entries = next(self._package.edit(self.part).iterfind("{*}tableColumns"))
        number = max(int(entry.get("id", 0)) for entry in entries) + 1
        add_child(entries, "tableColumn", id=str(number), name=name.replace("\n", "_x000a_"))
        entries.set("count", str(len(entries)))
        self.columns.append(name)
        self.cover(self.area._replace(right=self.area.right + 1))

    def cover(self, area: Area) -> None:
        if area == self.area:
            return
        self.area = area
        root = self._package.edit(self.part)
        root.set("ref", str(area))
        root.attrib.pop("insertRow", None)
        for filtered in root.iterfind("{*}autoFilter"):
            filtered.set("ref", str(area._replace(bottom=area.bottom - self.has_totals)))
        for last_sort in root.findall(".//{*}sortState"):
            detach(last_sort)
