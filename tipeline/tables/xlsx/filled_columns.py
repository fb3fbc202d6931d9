"""Columns in which every row has a formula, and which new rows therefore fill."""

import re
from dataclasses import dataclass
from itertools import pairwise

from tipeline.tables.common.addresses import Area
from tipeline.tables.xlsx import formulas
from tipeline.tables.xlsx.cell_formula import Formula
from tipeline.tables.xlsx.sheet import Sheet

_ROWS_LOOKED_AT = 20
_TO_THIS_ROW = re.compile(r"\$\d+:\$?[A-Z]+\d|:[\w.]*\[(?:\[#This Row\]|@)")
_WITH_CONDITION = re.compile(r"[A-Z]IFS?\(")


@dataclass(frozen=True)
class ColumnFormula:
    text: str
    row: int
    """The one that the text is for."""
    above: str = ""
    is_array: bool = False
    mark: str | None = None

    @classmethod
    def like(cls, formula: Formula, above: str = "") -> "ColumnFormula":
        return cls(formula.text, formula.area.top, above, formula.is_array, formula.cell.get("cm"))

    def uses_row_above(self, sheet: Sheet, column: int) -> bool:
        return Area(self.row - 1, column, self.row - 1, column) in formulas.areas_on(self.text, sheet.title)

    def is_cumulative(self, sheet: Sheet) -> bool:
        """Such as SUM($B$2:B4), but not a sum for the row's own customer: SUMIF($A$2:A4,A4,$B$2:B4)."""
        cells = (area for area in formulas.areas_on(self.text, sheet.title) if area.top == area.bottom == self.row)
        return bool(_TO_THIS_ROW.search(self.text)) and not (_WITH_CONDITION.search(self.text) and list(cells))

    def fits(self, formula: Formula) -> bool:
        return formulas.pattern(formula.text) == formulas.pattern(self.text)

    def text_for(self, row: int) -> str:
        return formulas.continued(self.above, self.text, row - self.row)

    def fill(self, sheet: Sheet, row: int, column: int, style: int | None) -> None:
        sheet.write_formula(row, column, self.text_for(row), style, array=self.is_array, mark=self.mark)


def column_formula(sheet: Sheet, column: int, first: int, last: int) -> ColumnFormula | None:
    """That of the last rows. One row's exception, such as a value typed over the formula, is passed over."""
    rows = range(last, max(first, last - _ROWS_LOOKED_AT) - 1, -1)
    found = [formula for row in rows if (formula := sheet.formulas.get((row, column))) and not formula.is_block]
    found = [formula for formula in found if not is_mere_arithmetic(formula.text)]
    table = next((table for table in sheet.tables if table.area.holds(first, column)), None)
    if table and (declared := table.column_formula(column)):
        # The table's own text is for its first row, which matters only where it names cells.
        model = ColumnFormula(declared[0], first, is_array=declared[1])
        found = [formula for formula in found if model.fits(formula)]
        if not found:
            return model
    else:
        is_usual = len(found) * 2 >= sum(1 for _ in sheet.filled(Area(last - len(rows) + 1, column, last, column)))
        if not found or not is_usual or (len(found) == 1 and found[0].area.top < last):
            return None
    for formula, above in pairwise(found):
        if above.area.top + 1 == formula.area.top and formulas.pattern(above.text) == formulas.pattern(formula.text):
            return ColumnFormula.like(formula, above.text)
    return ColumnFormula.like(found[0])


def is_mere_arithmetic(text: str) -> bool:
    """Such as 12.5+3, which is one row's amount."""
    return not any(t["area"] or t["columns"] or t["name"] or t["function"] for t in formulas.tokens(text))
