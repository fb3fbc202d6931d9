"""Whether a reference to one cell, such as Cash!E7 on a summary, means whichever row of the table is the last."""

from collections.abc import Collection
from dataclasses import dataclass

from tipeline.tables.common.addresses import Area, find_area
from tipeline.tables.common.questions import Asker
from tipeline.tables.xlsx import formulas
from tipeline.tables.xlsx.book import Book
from tipeline.tables.xlsx.row_change import RowChange
from tipeline.tables.xlsx.sheet import Sheet


@dataclass
class LastRow:
    book: Book
    sheet: Sheet
    change: RowChange
    running: Collection[int]
    """The columns with a running balance."""
    ask: Asker | None

    def is_meant(self, cell: Area, where: str, *, asks: bool = True) -> bool:
        table = self.change.table
        if self.ask is None or not table.holds(*cell[:2]):
            return False
        is_last, is_lost = cell.top == table.bottom, self.change.loses(cell.top)
        is_balance = is_last and cell.left in self.running
        if is_balance and not (asks and self._picks_other_rows(cell.left)):
            return True
        choices = {"last": "Have it use the new last row"} if is_last else {}
        if not is_lost or not self.change.down:
            choices["keep"] = f"Leave it at {cell.short()}" + ", which will be empty" * is_lost
        if not (asks and choices and (is_balance or is_lost)):
            return False
        message = f"The table on “{self.sheet.title}” gets another length, and {where} uses its cell {cell.short()}."
        return self.ask(where.removeprefix("the "), message, choices, ()) == "last"

    def _picks_other_rows(self, column: int) -> bool:
        """As a list of each month's closing balance does."""
        table = self.change.table._replace(bottom=self.change.end)
        inner = Area(table.top + 1, column, self.change.table.bottom - 1, column)
        return any(
            (formulas.sheets_in(token) or [home.title])[0].casefold() == self.sheet.title.casefold()
            and (area := find_area(token["area"])) is not None
            and inner.holds(*area[:2])
            for home, formula in self.book.formulas()
            if not (home is self.sheet and table.holds(*formula.area[:2]))
            for token in formulas.tokens(formula.text)
            if token["area"] and ":" not in token["area"]
        )
