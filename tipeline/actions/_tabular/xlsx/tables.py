"""A range formatted as a table in Excel. Its part must agree with the cells, or Excel calls the file damaged."""

import re

from tipeline.actions._tabular.addresses import parse_area
from tipeline.actions._tabular.xlsx.package import Package, detach
from tipeline.sdk import DataError


class ExcelTable:
    def __init__(self, package: Package, part: str) -> None:
        self._package = package
        self._part = part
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

    def end_at(self, bottom: int) -> None:
        """Excel wants at least one row under the headings."""
        area = self.area._replace(bottom=max(bottom, self.area.top + 1))
        if area == self.area:
            return
        if self.has_totals:
            raise DataError(
                f"The Excel table “{self.name}” has a total row, so its length cannot be changed.",
                fix="Turn off its Total Row in Excel, or put the totals above the table.",
            )
        self.area = area
        root = self._package.edit(self._part)
        for ranged in (root, *root.iterfind("{*}autoFilter")):
            ranged.set("ref", str(area))
        for last_sort in root.findall(".//{*}sortState"):
            detach(last_sort)
