"""A formula in a cell."""

import re
from dataclasses import dataclass
from functools import cached_property

from tipeline.tables.common.addresses import Area
from tipeline.tables.xlsx.package import Element


@dataclass(eq=False)
class Formula:
    cell: Element
    text: str
    area: Area
    """The cells that it fills: more than its own only for an array formula."""

    @property
    def element(self) -> Element:
        return next(self.cell.iterfind("{*}f"))

    @property
    def is_array(self) -> bool:
        return self.element.get("t") == "array"

    @property
    def is_dynamic(self) -> bool:
        """Whether it fills as many cells as its result needs."""
        return "cm" in self.cell.attrib

    @property
    def is_block(self) -> bool:
        return self.area[:2] != self.area[2:]

    @cached_property
    def lowest_row(self) -> int:
        """No reference of it goes further down. Only for passing over formulas quickly."""
        return max(map(int, re.findall(r"[0-9]{1,7}", self.text)), default=0) - 1
