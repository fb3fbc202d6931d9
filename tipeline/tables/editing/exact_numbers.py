"""The cells of a table as exact numbers."""

import re
from datetime import timedelta
from decimal import ROUND_HALF_UP, Decimal

from tipeline.sdk import Value, number_parser
from tipeline.sdk.durations import clock_seconds, clock_text
from tipeline.tables.common.cell_values import native
from tipeline.tables.common.grid import Grid
from tipeline.tables.common.prices import as_amount
from tipeline.tables.common.profile import cell_at
from tipeline.tables.reading.reader import FoundTable


class CellFigures:
    def __init__(self, table: FoundTable, whole: Grid | None = None) -> None:
        """`whole` also has the cells beside the table."""
        self._grid = whole or table.grid
        self.mark: number_parser.Mark = table.conventions.mark or _mark_of(table)

    def number(self, value: Value) -> Decimal | None:
        """A duration counts as its hours."""
        if (seconds := clock_seconds(native(value))) is not None:
            return Decimal(seconds) / 3600
        if isinstance(value, str):
            other: number_parser.Mark = "," if self.mark == "." else "."
            readings = (number_parser.parse(as_amount(value.strip()), mark) for mark in (self.mark, other))
            value = next((number for number in readings if number is not None), None)
        return Decimal(f"{value:.15g}") if type(value) in (int, float) else None

    def at(self, row: int, column: int) -> Decimal | None:
        """Negative if its format shows it as a debit."""
        figure = self.number(cell_at(self._grid.rows[row], column)) if row < len(self._grid.rows) else None
        sign = self._grid.signs.get(column, {}).get(row)
        return abs(figure) * side if figure and sign and (side := number_parser.side_of(sign)) else figure

    def like(self, row: int, column: int, figure: Decimal) -> Value:
        """A number, or a duration if that cell holds one."""
        cell = cell_at(self._grid.rows[row], column) if row < len(self._grid.rows) else None
        if clock_seconds(native(cell)) is None:
            return as_number(figure)
        seconds = round(figure * 3600)
        return clock_text(seconds) if isinstance(cell, str) else timedelta(seconds=seconds)


def as_number(value: Decimal) -> float:
    return number_parser.whole_if_possible(float(value))


def rounds_to(exact: Decimal, shown: Decimal) -> bool:
    return abs(exact - shown) <= Decimal("0.005")


def rounded_like(exact: Decimal, like: Decimal) -> Decimal:
    """To cents, unless the other has more places."""
    return exact.quantize(Decimal(1).scaleb(min(int(like.as_tuple().exponent), -2)), ROUND_HALF_UP)


def _mark_of(table: FoundTable) -> number_parser.Mark:
    """Where the rows have no decimals, a total such as 3,00 tells."""
    cells = (cell for at in table.layout.totals for cell in table.grid.rows[at] if type(cell) is str)
    return "," if any(re.search(r"\d,\d\d?(?!\d)", cell) for cell in cells) else "."
